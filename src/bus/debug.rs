//! Where the agent stops, and what the user does there.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Item, Reply};
use crate::config::{ProtocolChoice, Server, Think};
use crate::locale::t;

/// A change to where the agent stops. It counts at once, whatever the agent is doing.
#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    /// Whether to stop before each request and action, for the rest of this turn.
    Stepping(bool),
    /// Whether to stop before each request and action, in every turn.
    StepMode(bool),
    Break(String),
    /// Removes the breakpoint that is named, or else all of them.
    Unbreak(Option<String>),
    /// Sets the command that runs after each change, or ends that.
    Watch(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebuggerState {
    pub step_mode: bool,
    pub stepping: bool,
    pub breakpoints: Vec<String>,
    pub watch: Option<String>,
}

/// The model, the protocol and the level of reasoning to use from the next request on. What is `None`
/// stays as it is.
#[derive(Debug, Default, PartialEq)]
pub struct Switch {
    pub server: Option<Server>,
    /// `NAME`, or `PROVIDER:NAME`.
    pub model: Option<String>,
    pub protocol: Option<ProtocolChoice>,
    pub think: Option<Think>,
}

/// A pause in which the debugger waits for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub before: Point,
    /// The step that is about to be asked for, or that the action is of.
    pub step: u32,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Point {
    Request,
    Action,
}

/// What the user does to a step at a stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Intervention {
    /// The action that waits runs with these arguments.
    Call {
        args: Map<String, Value>,
    },
    /// The model gets `text` as the result of the latest step's action `id`.
    Observation {
        id: String,
        text: String,
    },
    Note {
        text: String,
    },
    /// The action that waits does not run.
    Skip,
    /// The model is asked anew. The latest reply is `withdrawn` from the conversation unless
    /// something has come of it, which is for the agent to say.
    Again {
        withdrawn: bool,
    },
    Switch {
        to: String,
    },
    /// The model no longer gets `item`.
    Drop {
        item: Item,
    },
    /// Whether `item` is kept whole when the context shrinks.
    Pin {
        item: Item,
        on: bool,
    },
    /// This sample stands for the next reply, and the model is not asked.
    Sample {
        reply: Box<Reply>,
    },
}

impl Intervention {
    /// Whether it drops or pins an item, which needs no stop and no turn.
    pub fn is_of_item(&self) -> bool {
        matches!(self, Self::Drop { .. } | Self::Pin { .. })
    }

    /// What the user did and, on further lines, with what.
    pub fn describe(&self) -> String {
        match self {
            Self::Call { args } => format!("{}\n{}", t!("intervention-call"), json!(args)),
            Self::Observation { text, .. } => t!("intervention-observation") + "\n" + text,
            Self::Note { text } => t!("intervention-note") + "\n" + text,
            Self::Skip => t!("intervention-skip"),
            Self::Again { withdrawn: true } => t!("intervention-withdrew"),
            Self::Again { withdrawn: false } => t!("intervention-again"),
            Self::Switch { to } => t!("intervention-switch", to),
            Self::Drop { item } => t!("intervention-drop", item = item.describe()),
            Self::Pin { item, on: true } => t!("intervention-pin", item = item.describe()),
            Self::Pin { item, on: false } => t!("intervention-unpin", item = item.describe()),
            Self::Sample { .. } => t!("intervention-sample"),
        }
    }
}

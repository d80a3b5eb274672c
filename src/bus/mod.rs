//! All that the agent and a front end know of each other: commands one way, events the other.
//!
//! The channels are unbounded so that neither side ever waits for the other. What flows through
//! them is bounded at its source: a reply has a size limit, and command output is sampled.

mod event;
mod reply;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use event::{
    Action, Briefing, Decider, Delta, Ending, Event, ModelInfo, Proposal, Side, Verdict,
};
pub use reply::{Finish, Reply, ToolCall, Usage};

pub use crate::workspace::{Change, DiffRow, FileChange};

#[derive(Debug, PartialEq)]
pub enum Command {
    Prompt(String),
    /// Answers the proposal with this id. One for any other id is ignored.
    Decide {
        id: u64,
        accept: bool,
    },
    /// Goes on from a stop in step mode.
    Continue,
    Cancel,
}

/// Closing either end means "stop": the agent cancels its turn and exits.
pub struct FrontEnd {
    pub commands: UnboundedSender<Command>,
    pub events: UnboundedReceiver<Event>,
}

pub struct AgentEnd {
    pub commands: UnboundedReceiver<Command>,
    pub events: UnboundedSender<Event>,
}

pub fn connect() -> (FrontEnd, AgentEnd) {
    let (commands, agent_commands) = unbounded_channel();
    let (agent_events, events) = unbounded_channel();
    let agent = AgentEnd { commands: agent_commands, events: agent_events };
    (FrontEnd { commands, events }, agent)
}

/// A question about past sessions. It is answered even while a turn runs, or with no model.
#[derive(Debug, PartialEq)]
pub enum Query {
    Sessions,
    Trace(String),
}

#[derive(Debug)]
pub enum Found {
    Sessions(Vec<SessionSummary>),
    Trace(Vec<Event>),
}

#[derive(Clone, Debug)]
pub struct SessionSummary {
    pub id: String,
    pub project: String,
    /// The first prompt.
    pub task: String,
    pub updated: jiff::Timestamp,
}

impl SessionSummary {
    pub fn local_time(&self) -> String {
        let local = self.updated.to_zoned_datetime(jiff::tz::TimeZone::system());
        local.strftime("%Y-%m-%d %H:%M").to_string()
    }
}

//! What a finished reply asks for.

use crate::bus::{Action, Defect, ToolCall};
use crate::tools::{Call, Repairs};

/// A finished reply, with its calls checked.
#[derive(Default)]
pub struct ParsedReply {
    pub thought: String,
    pub remark: String,
    pub repairs: Repairs,
    /// Whether it is an ordinary step, where a short question was asked.
    pub is_unfocused: bool,
    /// What it asks for, in order. There is always something.
    pub intents: Vec<Intent>,
}

/// One thing that a reply asks for.
pub enum Intent {
    Answer(String),
    /// A valid call, with its id.
    Call(String, Call),
    /// A write of this file, whose content is still to be asked for, or asked for again with an objection.
    Write(String, Option<Objection>),
    /// What to tell the model of its reply, or of one call in it.
    Fault(String, Option<ToolCall>),
    /// The label of the option that the model has chosen.
    Choice(String),
    /// Why the reply to a short question is of no use.
    Discard(Defect),
}

/// What is wrong with the content that the model gave for a file.
pub struct Objection {
    /// What the model is told.
    pub(super) text: String,
    /// Whether the content leaves out definitions that the file has.
    pub(super) is_omission: bool,
}

impl Intent {
    /// The action that it is, if it is a valid call.
    pub fn action(&self) -> Option<Action> {
        if let Self::Call(id, call) = self { Some(call.action(id.clone())) } else { None }
    }

    /// Asks again for the content of `path`, and tells the model `text`.
    pub(super) fn write_again(path: &str, text: String) -> Self {
        Self::Write(path.into(), Some(Objection { text, is_omission: false }))
    }
}

//! Lines of a file that stand somewhere in the conversation.

use crate::bus::Seen;

#[derive(Clone)]
pub struct ShownLines {
    pub seen: Seen,
    pub source: Source,
}

/// The part of its entry that holds the lines.
#[derive(Clone, Default, PartialEq)]
pub enum Source {
    Briefing,
    /// Ahead of a prompt, or as a message after a step.
    Attachment,
    /// The result of the call with this index.
    Result(usize),
    /// What the model was told of its reply, with its index.
    Feedback(usize),
    /// The model wrote all of the file.
    Written,
    /// The model edited the version with this hash. It knows the new one only while it knows that one.
    Edited(Option<String>),
    /// Text that is not tracked, and so counts for nothing.
    #[default]
    Elsewhere,
}

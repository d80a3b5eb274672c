//! Why a reply cannot be read.

/// A mistake that has no single meaning, so the model is asked to send its reply again.
#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// A call that does not end.
    CutOff,
    /// How a call is wrong.
    Malformed(String),
    /// The reply stops inside its thinking.
    OnlyThinking,
}

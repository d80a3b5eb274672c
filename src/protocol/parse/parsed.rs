//! What the parser finds in a reply, and why it may find nothing.

use serde_json::{Map, Value};

use crate::plain;
use crate::tools::{RawCall, Repairs};

/// The parts of one reply.
#[derive(Debug, Default)]
pub struct Parsed {
    pub thought: String,
    /// The answer or, beside calls, a remark.
    pub said: String,
    pub calls: Vec<RawCall>,
    /// What is wrong with the reply after the last of `calls`.
    pub flaw: Option<Flaw>,
    pub repairs: Repairs,
    /// Whether the model went on to make up a result.
    pub invented: bool,
    /// Whether `said` was marked as the final answer.
    pub answered: bool,
}

/// A mistake that has no single meaning, so the model is asked to send its reply again.
#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// A call does not end.
    CutOff,
    /// A call is wrong, for this reason.
    Malformed(String),
    /// The reply stops inside its thinking.
    OnlyThinking,
}

impl Flaw {
    /// Tells the model what went wrong and what to do. `at_limit` says that the server stopped the reply.
    pub fn explain(&self, at_limit: bool) -> String {
        let text = match self {
            Self::CutOff if at_limit => "it was cut off at the length limit. Do less in one call.",
            Self::CutOff => "it is cut off before its end. Send it again, whole.",
            Self::Malformed(cause) => {
                &format!("{cause}. Send it again, with its arguments as one JSON object.")
            }
            Self::OnlyThinking => {
                "your reply ended inside its thinking. Think less, then act or answer."
            }
        };
        text.into()
    }
}

/// Fails with [`Flaw::Malformed`].
pub fn malformed<T>(cause: impl Into<String>) -> Result<T, Flaw> {
    Err(Flaw::Malformed(cause.into()))
}

/// Adds an argument or a member of an object. A second value for one key is a flaw.
pub fn insert(members: &mut Map<String, Value>, key: String, value: Value) -> Result<(), Flaw> {
    if members.get(&key).is_some_and(|earlier| *earlier != value) {
        return malformed(format!("`{}` is given twice", plain::one_line(&key, 40)));
    }
    members.insert(key, value);
    Ok(())
}

/// Takes one object that was given alone as the call's named arguments.
pub fn flatten(call: &mut RawCall) -> Result<(), Flaw> {
    if let [Value::Object(object)] = call.unnamed.as_mut_slice() {
        for (name, value) in std::mem::take(object) {
            insert(&mut call.named, name, value)?;
        }
        call.unnamed.clear();
    }
    Ok(())
}

//! What the parser finds in a reply.

use serde_json::{Map, Value};

use super::flaw::Flaw;
use super::literal;
use crate::tools::Repairs;

/// A call as written: neither its name nor its arguments have been checked.
#[derive(Debug, Default)]
pub struct Written {
    pub name: String,
    pub unnamed: Vec<Value>,
    pub named: Map<String, Value>,
}

impl Written {
    /// One object given alone holds the named arguments.
    pub fn flatten(&mut self) -> Result<(), Flaw> {
        if let [Value::Object(object)] = self.unnamed.as_mut_slice() {
            for (name, value) in std::mem::take(object) {
                literal::insert(&mut self.named, name, value)?;
            }
            self.unnamed.clear();
        }
        Ok(())
    }
}

/// The parts of one reply.
#[derive(Debug, Default)]
pub struct Parsed {
    pub thought: String,
    /// The answer or, beside calls, a remark.
    pub said: String,
    pub calls: Vec<Written>,
    /// What is wrong with the reply after the last of `calls`.
    pub flaw: Option<Flaw>,
    pub repairs: Repairs,
    /// The model went on to make up a result.
    pub invented: bool,
    /// `said` was marked as the final answer.
    pub answered: bool,
}

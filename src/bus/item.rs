//! The parts of a request that the user can take out of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::locale::t;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Item {
    /// The result of a call, which is counted from 1 in its step.
    Result {
        step: u32,
        call: u32,
    },
    /// The files that go with the prompt whose first step this is.
    Attachments {
        step: u32,
    },
    /// A file such as AGENTS.md.
    Instructions {
        path: String,
    },
    Map,
}

impl Item {
    pub fn describe(&self) -> String {
        match self {
            Self::Result { .. } => t!("item-result", name = self.to_string()),
            Self::Attachments { step } => t!("item-attachments", step = *step),
            Self::Instructions { path } => path.clone(),
            Self::Map => t!("item-map"),
        }
    }
}

/// Reads the name that it has on the command line. The number of a step stands for its first result.
impl From<String> for Item {
    fn from(name: String) -> Self {
        let (step, rest) = name.split_once('.').unwrap_or((&name, "1"));
        match (step.parse(), rest.parse()) {
            (Ok(step), Ok(call)) => Self::Result { step, call },
            (Ok(step), _) if rest == "files" => Self::Attachments { step },
            _ if name == "map" => Self::Map,
            _ => Self::Instructions { path: name },
        }
    }
}

/// Shows the name that it has on the command line.
impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Result { step, call } => write!(formatter, "{step}.{call}"),
            Self::Attachments { step } => write!(formatter, "{step}.files"),
            Self::Instructions { path } => formatter.write_str(path),
            Self::Map => formatter.write_str("map"),
        }
    }
}

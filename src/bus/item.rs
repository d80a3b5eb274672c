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

    /// Whether the user means it by `name`. The number of a step stands for its first result.
    pub fn is_called(&self, name: &str) -> bool {
        let own = self.to_string();
        own == name || matches!(self, Self::Result { .. }) && own.strip_suffix(".1") == Some(name)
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

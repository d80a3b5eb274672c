//! What the model is told and asked with, besides the conversation itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Price;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub provider: String,
    pub name: String,
    pub quantization: Option<String>,
    /// The context window in tokens, where it is known.
    pub window: Option<u32>,
    pub protocol: String,
    /// Why that protocol.
    pub reason: String,
    /// Those that it is offered besides our own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mcp_tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Briefing {
    pub text: String,
    /// The files that the prompt names, whether or not they exist.
    pub named: Vec<String>,
    /// The files whose content is in `text`.
    pub shown: Vec<String>,
    /// Every file of the project, if there are few.
    pub files: Option<Vec<String>>,
}

impl Briefing {
    pub fn describe(&self) -> String {
        match self.shown.as_slice() {
            [] => "sent the list of files".into(),
            shown => format!("sent the list of files, and the text of {}", shown.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub path: String,
    /// Of all its bytes.
    pub hash: String,
    /// Counted from 0.
    pub lines: std::ops::Range<usize>,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    pub text: String,
    pub status: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Todo,
    Doing,
    Done,
}

impl Goal {
    /// `[x] write the test`
    pub fn describe(&self) -> String {
        let mark = match self.status {
            Progress::Todo => ' ',
            Progress::Doing => '>',
            Progress::Done => 'x',
        };
        format!("[{mark}] {}", self.text)
    }
}

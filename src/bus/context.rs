//! What the model is told and asked with, besides the conversation itself.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Price, Think};
use crate::locale::{self, t};
use crate::workspace::Version;

/// The model that a session uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub provider: String,
    pub name: String,
    pub quantization: Option<String>,
    /// The context window in tokens, where it is known.
    pub window: Option<u32>,
    pub protocol: String,
    pub reason: ProtocolReason,
    /// How much the model is asked to reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub think: Option<Think>,
    /// The level that the model gets instead, as it lacks that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest_level: Option<String>,
    /// A hash of stepglass's own instructions and of the tools, to which signed reasoning is bound.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub preamble: String,
    /// The MCP tools that the model is offered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mcp_tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    /// The agent that asks the model, if that is not stepglass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentInfo>,
}

/// Another agent: one that stepglass runs, or one whose log it has imported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentInfo {
    pub name: String,
    pub version: String,
    /// The value of `--agent`. An imported log has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its own id for the session, while it knows all of the conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

impl ModelInfo {
    /// That of an `agent`, which stands for its `model` where it does not name one.
    pub fn of_agent(agent: AgentInfo, model: Option<&str>) -> Self {
        Self {
            provider: agent.name.clone(),
            name: crate::plain::one_line(model.unwrap_or(&agent.name), 100),
            protocol: if agent.command.is_some() { "acp" } else { "imported" }.into(),
            agent: Some(agent),
            ..Self::default()
        }
    }

    pub fn describe(&self) -> String {
        if let Some(AgentInfo { name, version, .. }) = &self.agent {
            let agent = format!("{name} {version}").trim_end().to_owned();
            let agent = if self.name == *name {
                agent
            } else {
                t!("event-model-of-agent", name = &self.name, agent)
            };
            return agent
                + &self.window.map_or(String::new(), |window| t!("event-agent-window", window));
        }
        let Self { name, provider, protocol, reason, .. } = self;
        t!("event-model-on-provider", name, provider, protocol, reason = reason.describe())
            + &self.think_note()
    }

    /// What a description of it ends with, if the user has set a level of reasoning.
    pub(super) fn think_note(&self) -> String {
        match (
            self.think.filter(|&think| think != Think::Auto).map(Think::name),
            &self.nearest_level,
        ) {
            (None, _) => String::new(),
            (Some(level), None) => format!("; {}", t!("status-think", level)),
            (Some(level), Some(nearest)) => {
                format!("; {}", t!("event-think-nearest", level, nearest))
            }
        }
    }
}

/// Why a protocol was chosen. The log has it in English words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ProtocolReason {
    #[serde(rename = "as set")]
    Configured,
    #[serde(rename = "the model has native tools")]
    HasTools,
    #[serde(rename = "the model has no native tools")]
    NoTools,
    #[serde(rename = "the model has no native tools, and the server can hold it to a schema")]
    NoToolsButSchema,
    #[serde(rename = "the model has no native tools, and the server refused a schema")]
    NoToolsAndSchemaRefused,
    #[serde(rename = "the server refused native tools")]
    ToolsRefused,
    #[serde(rename = "the server refused native tools, and the server can hold it to a schema")]
    ToolsRefusedButSchema,
    #[serde(rename = "the server refused native tools, and the server refused a schema")]
    ToolsAndSchemaRefused,
    #[default]
    #[serde(rename = "the default", other)]
    Default,
}

impl ProtocolReason {
    pub fn describe(self) -> String {
        locale::text(match self {
            Self::Configured => "protocol-configured",
            Self::HasTools => "protocol-has-tools",
            Self::NoTools => "protocol-no-tools",
            Self::NoToolsButSchema => "protocol-no-tools-but-schema",
            Self::NoToolsAndSchemaRefused => "protocol-no-tools-and-schema-refused",
            Self::ToolsRefused => "protocol-tools-refused",
            Self::ToolsRefusedButSchema => "protocol-tools-refused-but-schema",
            Self::ToolsAndSchemaRefused => "protocol-tools-and-schema-refused",
            Self::Default => "protocol-default",
        })
    }
}

/// The files that a small model is shown with a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Briefing {
    pub text: String,
    /// The files that the prompt names, whether or not they exist.
    pub named: Vec<String>,
    /// The further files that define a name from the prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defining: Vec<String>,
    /// The files whose content is in `text`.
    pub shown: Vec<String>,
    /// The long files of which `text` has single definitions, which may be written again by themselves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excerpted: Vec<String>,
    /// Every file of the project, if there are few.
    pub files: Option<Vec<String>>,
}

impl Briefing {
    /// The files that the prompt is about.
    pub fn targets(&self) -> impl Iterator<Item = &String> + Clone {
        self.named.iter().chain(&self.defining)
    }

    pub fn describe(&self) -> String {
        let parts = self.excerpted.iter().map(|path| t!("event-part-of-file", path));
        match Vec::from_iter(self.shown.iter().cloned().chain(parts)).as_slice() {
            [] => t!("event-file-list"),
            shown => t!("event-file-list-and-texts", files = shown.join(", ")),
        }
    }
}

/// Where and when the model works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// What the model is told, which has more than the other fields.
    pub text: String,
    pub folder: String,
    pub date: String,
    pub branch: Option<String>,
}

/// The lines of a file that the model has been shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub path: String,
    /// The hash of the whole file.
    pub hash: String,
    /// The lines, counted from 0.
    pub lines: std::ops::Range<usize>,
    pub total: usize,
}

impl Seen {
    pub fn is_whole(&self) -> bool {
        self.lines == (0..self.total)
    }
}

/// An undo, a redo or a take-back, as the model is told of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restoration {
    pub text: String,
    /// What each file became.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Option<Version>>,
    /// Where it is of the work of a session that this one was forked from: that session, and how
    /// many of its restorations need no more telling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherited: Option<(String, usize)>,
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

//! A valid call, and what its observation says of it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub id: String,
    pub tool: String,
    pub args: Map<String, Value>,
}

impl Action {
    /// The arguments that best say what a call is about, best first.
    pub const TARGETS: [&str; 8] =
        ["command", "query", "path", "glob", "name", "action", "question", "reason"];

    /// As TOML, in which code keeps its lines, unless that cannot say them.
    pub fn arguments(&self) -> String {
        toml::to_string_pretty(&self.args)
            .unwrap_or_else(|_| format!("{:#}", Value::Object(self.args.clone())))
    }

    pub fn target(&self) -> &str {
        let given = |name: &&str| self.args.get(*name)?.as_str();
        Self::TARGETS.iter().find_map(given).unwrap_or("")
    }
}

/// The observation of an action that was under way when stepglass ended.
pub const BROKEN_OFF: &str =
    "stepglass was stopped before this finished. It may have taken effect.";

/// Leads the observation of a command that the user has edited. Further lines of the command are indented.
pub const COMMAND_EDITED: &str = "The user changed the command, and ran this: ";

/// Whether `observation` is of an action that never got to its own result. Stored logs have only
/// these words to say so, so the words are part of the format.
pub fn is_unfinished(observation: &str) -> bool {
    let mut lines = observation.split('\n');
    let status = match lines.next() {
        Some(first) if first.starts_with(COMMAND_EDITED) => {
            lines.find(|line| !line.starts_with("  "))
        }
        first => first,
    };
    ["Not done: ", "Stopped: the ", "The user stopped it", "stepglass was stopped"]
        .iter()
        .any(|start| status.is_some_and(|status| status.starts_with(start)))
}

/// Whether [`Event::Masked`] touches a result of this length. A shorter one is not worth it.
pub fn is_masked(length: usize, keep: usize) -> bool {
    length > keep.saturating_add(240)
}

//! A tool call that has been checked and can run.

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

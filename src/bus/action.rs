//! A tool call that has been checked and can run.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::locale::t;
use crate::plain;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub id: String,
    pub tool: String,
    pub args: Map<String, Value>,
}

impl Action {
    /// The arguments that best say what a call is about, best first.
    pub const TARGETS: [&str; 10] =
        ["command", "query", "path", "glob", "name", "action", "question", "reason", "url", "task"];
    /// The names that agents give to the argument with a file's path.
    pub const PATHS: [&str; 3] = ["path", "file_path", "filePath"];
    /// Further targets in the tools of other agents.
    const OTHER_TARGETS: [&str; 6] =
        ["cmd", "pattern", "file_path", "filePath", "description", "title"];

    /// The arguments as TOML, in which code keeps its lines, or as JSON if TOML cannot hold them.
    pub fn arguments(&self) -> String {
        toml::to_string_pretty(&self.args)
            .unwrap_or_else(|_| format!("{:#}", Value::Object(self.args.clone())))
    }

    /// Reads arguments as [`Self::arguments`] gives them, or as JSON.
    pub fn parse_arguments(text: &str) -> Result<Map<String, Value>, String> {
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(text)
                .map_err(|error| t!("arguments-not-json", cause = error.to_string()));
        }
        toml::from_str(text).map_err(|error| {
            let line = plain::line_at(text.as_bytes(), error.span().map_or(0, |span| span.start));
            t!("arguments-not-toml", line, cause = error.message())
        })
    }

    /// The tool and its target in one line, such as `read_file a.py` or `job 2 stop`.
    pub fn headline(&self) -> String {
        format!("{} {}", self.tool, self.subject())
    }

    /// What follows the tool's name in the headline.
    pub fn subject(&self) -> String {
        let job = self.args.get("id").filter(|_| self.tool == "job").map(|id| format!("{id} "));
        let to = self.args.get("to").and_then(Value::as_str).filter(|_| self.tool == "move_file");
        let to = to.map(|to| format!(" → {}", plain::first_line(to, 200)));
        job.unwrap_or_default() + &plain::first_line(self.target(), 200) + &to.unwrap_or_default()
    }

    pub fn is_command(&self) -> bool {
        self.tool == "execute_command"
    }

    /// Whether other agents work for it.
    pub fn is_subagent(&self) -> bool {
        self.tool == "subagent" || self.tool == super::Try::TOOL
    }

    /// The file that it names, if that is likely to hold secrets.
    pub fn secret_file(&self) -> Option<&str> {
        let path = Self::PATHS.iter().find_map(|name| self.args.get(*name)?.as_str());
        path.filter(|path| crate::workspace::is_likely_secret(path.as_ref()))
    }

    /// Keeps only the path if that is a secret file's. Another agent knows what is in one, and stepglass may not.
    pub fn without_secret_input(mut self) -> Self {
        if self.secret_file().is_some() {
            self.args.retain(|name, _| Self::PATHS.contains(&name.as_str()));
        }
        self
    }

    pub fn target(&self) -> &str {
        let given = |name: &&str| self.args.get(*name)?.as_str();
        Self::TARGETS.iter().chain(&Self::OTHER_TARGETS).find_map(given).unwrap_or("")
    }
}

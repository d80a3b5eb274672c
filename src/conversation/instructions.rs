//! What the model has been told to keep to.

use std::collections::BTreeMap;

use crate::bus::Surroundings;

#[derive(Clone, Default)]
pub struct Instructions {
    /// The user's system prompt. It replaces the built-in one, unless it is empty.
    pub system: String,
    pub files: Vec<InstructionFile>,
    /// What each MCP server says of its tools.
    pub servers: BTreeMap<String, String>,
    /// What each hook has said at the start of the session, by its command.
    pub hook_notes: BTreeMap<String, String>,
    pub plan_mode: bool,
    /// The map of the project. It is `None` until the first request settles it.
    pub map: Option<String>,
    /// Where the model was as the session began, and what it has been told of that since.
    pub surroundings: Option<Surroundings>,
    pub later_surroundings: Option<Surroundings>,
}

impl Instructions {
    /// Adds `new` in place of any file with its path. An empty one only removes that.
    pub(super) fn set_file(&mut self, new: InstructionFile) {
        match self.files.iter_mut().find(|file| file.path == new.path) {
            Some(old) => *old = new,
            None => self.files.push(new),
        }
        self.files.retain(|file| !file.text.is_empty());
    }

    /// Sets the instructions of an MCP server. An empty `text` removes them.
    pub(super) fn set_server(&mut self, server: &str, text: &str) {
        self.servers.insert(server.into(), text.into());
        self.servers.retain(|_, text| !text.is_empty());
    }

    /// Forgets what was told along with a prompt, so that it is told again where it still holds.
    pub(super) fn forget_attached(&mut self) {
        self.files.retain(|file| !file.nested);
        self.plan_mode = false;
        self.later_surroundings = None;
    }
}

/// A file such as AGENTS.md. A `nested` one is for some paths, and is no part of the system prompt.
#[derive(Clone)]
pub struct InstructionFile {
    pub path: String,
    pub text: String,
    pub nested: bool,
    pub paths: Vec<String>,
}

impl InstructionFile {
    pub fn for_model(&self) -> String {
        let scope = match self.paths.join(", ") {
            _ if !self.nested => String::new(),
            none if none.is_empty() => ", for the files in its folder".into(),
            globs => format!(", for the files that match {globs}"),
        };
        format!("Keep to these conventions from {}{scope}:\n{}", self.path, self.text)
    }
}

//! What language servers say of a change, and how a front end asks for that.

use serde::{Deserialize, Serialize};

use super::Change;

/// An error that a change adds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub path: String,
    /// The line in the file as the change leaves it, counted from 1.
    pub line: usize,
    pub message: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub code: String,
    /// The name of the language server.
    pub server: String,
}

impl Diagnostic {
    /// The message with its code.
    pub fn text(&self) -> String {
        let Self { message, code, .. } = self;
        if code.is_empty() { message.clone() } else { format!("{message} [{code}]") }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}", self.path, self.line, self.text())
    }
}

#[derive(Debug, PartialEq)]
pub enum LspCommand {
    /// Asks for the errors that the `taken` parts of `change` would add. It supersedes any earlier one.
    Check {
        serial: u64,
        change: Change,
        taken: Vec<bool>,
    },
    /// Turns a server on or off in this project.
    Enable {
        name: String,
        on: bool,
    },
    List,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LspUpdate {
    /// How far one server is with the check that has this serial.
    Check {
        serial: u64,
        server: String,
        state: CheckState,
    },
    /// This server is installed and could check a change, but the user has not been asked about it.
    Offered(LanguageServer),
    /// A server has been given up on, for this reason.
    Failed(String),
    Listed(Vec<LanguageServer>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum CheckState {
    Running,
    /// Unless it `is_complete`, some files were not checked, and may have more errors.
    Done {
        errors: Vec<Diagnostic>,
        is_complete: bool,
    },
    Failed,
}

/// A server that the settings name, or that is installed.
#[derive(Clone, Debug, PartialEq)]
pub struct LanguageServer {
    pub name: String,
    pub program: String,
    pub is_on: bool,
}

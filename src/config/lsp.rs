//! One `[lsp.NAME]` table.

use std::num::NonZeroU64;
use std::time::Duration;

use serde::Deserialize;

use super::{Glob, duration, mcp};

/// The settings of one language server.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Table")]
pub struct LspServer {
    pub command: String,
    pub args: Vec<String>,
    /// The files that it checks.
    pub glob: Glob,
    /// How long it may take to start and to check a change.
    pub timeout: Duration,
    /// How long it keeps running with nothing to do.
    pub idle_timeout: Duration,
}

/// The table as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    glob: Glob,
    timeout: Option<NonZeroU64>,
    idle_timeout: Option<NonZeroU64>,
}

impl LspServer {
    /// A server with the usual time limits.
    pub fn new(command: String, args: Vec<String>, glob: Glob) -> Self {
        Table { command, args, glob, timeout: None, idle_timeout: None }.into()
    }
}

impl From<Table> for LspServer {
    fn from(Table { command, args, glob, timeout, idle_timeout }: Table) -> Self {
        let (command, args) = mcp::program_and_arguments(command, args);
        let (timeout, idle_timeout) = (duration(timeout, 30), duration(idle_timeout, 120));
        Self { command, args, glob, timeout, idle_timeout }
    }
}

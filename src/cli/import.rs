//! `stepglass import`: another agent's log as a read-only session.

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::config::Folders;
use crate::host;
use crate::import::{Destination, import};

#[derive(Args)]
pub struct Import {
    /// A .jsonl log of Claude Code, Codex or pi, or an ATIF file
    file: PathBuf,
}

impl Import {
    pub fn execute(self, only_read: bool) -> anyhow::Result<u8> {
        let folders = Folders::find()?;
        let home = host::project_id(&host::project()?, &folders).home();
        let report = import(&self.file, &Destination { folders, home }, only_read)?;
        print::note(&format!("{}\n", report.describe()));
        Ok(print::finish(if only_read { String::new() } else { format!("{}\n", report.id) }))
    }
}

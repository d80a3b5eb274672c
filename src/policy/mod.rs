//! What may go ahead unasked.

use std::path::{Path, PathBuf};

use crate::bus::{Decider, FileChange, Proposal};
use crate::config::Approve;

pub struct Policy {
    pub approve: Approve,
    pub dry_run: bool,
    /// Somebody is at the keyboard.
    pub attended: bool,
    /// stepglass's own settings and sessions, relative to the project, where it contains them.
    pub own_folders: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Allow,
    Ask,
    Refuse(Decider),
}

impl Policy {
    pub fn rule(&self, proposal: &Proposal) -> Ruling {
        let unasked = match proposal {
            Proposal::Change(change) => {
                self.approve != Approve::None && !change.files.iter().any(|it| self.guards(it))
            }
            Proposal::Command { .. } => self.approve == Approve::All,
        };
        if self.dry_run {
            Ruling::Refuse(Decider::DryRun)
        } else if unasked {
            Ruling::Allow
        } else if self.attended {
            Ruling::Ask
        } else {
            Ruling::Refuse(Decider::Headless)
        }
    }

    /// A git hook or a changed setting turns an edit into a command, so these always ask.
    fn guards(&self, file: &FileChange) -> bool {
        let path: &Path = file.path.as_ref();
        let guarded = |name: &std::ffi::OsStr| {
            name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(".stepglass.toml")
        };
        path.iter().any(guarded) || self.own_folders.iter().any(|own| path.starts_with(own))
    }
}

//! Decides what may go ahead without approval, and who is asked about the rest.

mod programs;
mod rules;
mod scripts;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::bus::{Decider, Proposal, Run, Target};
use crate::config::{Approve, PROJECT_FILE};
use crate::shell::{self, Prefix};
use crate::workspace::Workspace;
use rules::Rules;

/// An agent's modes and rules for approval.
pub struct Policy {
    pub approve: Approve,
    pub dry_run: bool,
    /// Whether the model may only read.
    pub plan_mode: bool,
    /// Whether somebody is at the keyboard.
    pub attended: bool,
    /// Whether the user's config names a command that decides when nobody is.
    pub has_reviewer: bool,
    pub allowed: Vec<Prefix>,
    /// The MCP tools that need no approval, each as its server's name and its own.
    pub allowed_tools: Vec<(String, String)>,
    /// Whether commands that run without approval are to be confined.
    pub wants_sandbox: bool,
    /// Whether they are to be confined, and this system cannot do that.
    pub lacks_sandbox: bool,
    /// The paths, relative to the project, of stepglass's own settings and sessions and of git's data.
    pub guarded: Vec<PathBuf>,
    pub workspace: Arc<Workspace>,
}

/// Who has made the call that a proposal comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Model,
    /// The model, in a session that broke off while the user was being asked. They are asked again, in any mode.
    Resumed,
    /// The user, with `stepglass tool`. It is ruled on as a model's call would be.
    Manual,
    /// The user, who has typed the command and so needs no asking.
    Typed,
}

/// Who is to decide on a proposal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ruling {
    Allow(Decider),
    AskUser,
    AskReviewer,
    Refuse(Decider),
}

impl Ruling {
    /// Whether somebody has to be asked.
    pub fn asks(self) -> bool {
        matches!(self, Self::AskUser | Self::AskReviewer)
    }
}

impl Policy {
    /// Says who is to decide on `proposal`.
    pub fn rule(&self, proposal: &Proposal, caller: Caller) -> Ruling {
        let unasked = match proposal {
            _ if caller == Caller::Resumed || self.is_guarded(proposal) => None,
            Proposal::Change(_) => (self.approve != Approve::None).then_some(Decider::Approve),
            Proposal::Command(run) => self.lets_run(run),
            Proposal::Read { .. } => None,
        };
        let has_effect = !matches!(proposal, Proposal::Read { .. });
        match unasked {
            _ if self.dry_run && has_effect => Ruling::Refuse(Decider::DryRun),
            _ if caller == Caller::Typed => Ruling::Allow(Decider::User),
            _ if self.plan_mode && has_effect => Ruling::Refuse(Decider::Plan),
            Some(by) => Ruling::Allow(by),
            None if self.attended => Ruling::AskUser,
            None if self.has_reviewer && !self.dry_run => Ruling::AskReviewer,
            None => Ruling::Refuse(Decider::Headless),
        }
    }

    /// What lets `run` go ahead without approval, if anything does.
    fn lets_run(&self, run: &Run) -> Option<Decider> {
        let (is_allowed, is_confined) = match &run.to {
            Target::Shell if self.lacks_sandbox => return None,
            Target::Shell => {
                let is_guarded = &|path: &Path| self.guards(path);
                let rules =
                    Rules { allowed: &self.allowed, workspace: &self.workspace, is_guarded };
                (rules.cover(&run.command, run.folder.as_ref()), true)
            }
            Target::Commit(_) => return None,
            Target::Job { .. } => (false, run.sandboxed),
            Target::Server { server, tool } => {
                (self.allowed_tools.contains(&(server.clone(), tool.clone())), false)
            }
        };
        let by_mode = self.approve == Approve::All && (is_confined || !self.wants_sandbox);
        by_mode.then_some(Decider::Approve).or(is_allowed.then_some(Decider::Rule))
    }

    /// The rules that let `proposal` run, as they were written.
    pub fn rules_for(&self, proposal: &Proposal) -> String {
        let Proposal::Command(run) = proposal else { return String::new() };
        if let Target::Server { server, tool } = &run.to {
            return format!("{server}: {tool}");
        }
        let commands = shell::simple_commands(&run.command).unwrap_or_default();
        let is_used = |prefix: &&Prefix| commands.iter().any(|command| prefix.starts(command));
        self.allowed.iter().filter(is_used).map(|prefix| &prefix.text).join(", ")
    }

    /// Whether `proposal` needs approval in every mode. A git hook or a changed setting turns an edit
    /// into a command.
    pub fn is_guarded(&self, proposal: &Proposal) -> bool {
        let Proposal::Change(change) = proposal else { return false };
        let mut written =
            change.files.iter().flat_map(|file| file.links.inside.iter().chain([&file.path]));
        written.any(|path| self.guards(path.as_ref()))
    }

    fn guards(&self, path: &Path) -> bool {
        let is_special =
            |name: &OsStr| [".git", PROJECT_FILE].iter().any(|own| name.eq_ignore_ascii_case(own));
        path.iter().any(is_special) || self.guarded.iter().any(|guarded| path.starts_with(guarded))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_sandbox_to_be_had_no_command_runs_unasked() {
        let command = Proposal::Command(Run { command: "ls".into(), ..Run::default() });
        let mut policy = Policy {
            approve: Approve::All,
            dry_run: false,
            plan_mode: false,
            attended: true,
            has_reviewer: false,
            allowed: vec!["ls".to_owned().try_into().unwrap()],
            allowed_tools: Vec::new(),
            wants_sandbox: true,
            lacks_sandbox: false,
            guarded: Vec::new(),
            workspace: Arc::new(Workspace::open(&std::env::temp_dir()).unwrap()),
        };
        assert_eq!(policy.rule(&command, Caller::Model), Ruling::Allow(Decider::Approve));
        policy.lacks_sandbox = true;
        assert_eq!(policy.rule(&command, Caller::Model), Ruling::AskUser);
    }
}

//! What may go ahead unasked, and who is asked about the rest.

mod programs;
mod rules;
mod scripts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bus::{Decider, Proposal, Run, Target};
use crate::config::{Approve, PROJECT_FILE};
use crate::shell::{self, Prefix};
use crate::workspace::Workspace;
use rules::Rules;

pub struct Policy {
    pub approve: Approve,
    pub dry_run: bool,
    /// The model may only read.
    pub plan_mode: bool,
    /// Somebody is at the keyboard.
    pub attended: bool,
    /// The user's config names a command that decides when nobody is.
    pub has_reviewer: bool,
    pub allowed: Vec<Prefix>,
    /// Each an MCP server and one of its tools.
    pub allowed_tools: Vec<(String, String)>,
    /// Unasked commands are to be confined.
    pub wants_sandbox: bool,
    /// And this system cannot do that.
    pub lacks_sandbox: bool,
    /// stepglass's own settings and sessions, and where git keeps its own, relative to the project.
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

impl Policy {
    pub fn rule(&self, proposal: &Proposal, caller: Caller) -> Ruling {
        let unasked = match proposal {
            _ if caller == Caller::Resumed || self.is_guarded(proposal) => None,
            Proposal::Change(_) => (self.approve != Approve::None).then_some(Decider::Approve),
            Proposal::Command(run) => self.lets_run(run),
            Proposal::Read { .. } => None,
        };
        match unasked {
            _ if self.dry_run && !matches!(proposal, Proposal::Read { .. }) => {
                Ruling::Refuse(Decider::DryRun)
            }
            _ if caller == Caller::Typed => Ruling::Allow(Decider::User),
            _ if self.plan_mode && !matches!(proposal, Proposal::Read { .. }) => {
                Ruling::Refuse(Decider::Plan)
            }
            Some(by) => Ruling::Allow(by),
            None if self.attended => Ruling::AskUser,
            None if self.has_reviewer && !self.dry_run => Ruling::AskReviewer,
            None => Ruling::Refuse(Decider::Headless),
        }
    }

    fn lets_run(&self, run: &Run) -> Option<Decider> {
        let (is_allowed, is_confined) = match &run.to {
            Target::Shell if self.lacks_sandbox => return None,
            Target::Shell => {
                let rules = Rules {
                    allowed: &self.allowed,
                    workspace: &self.workspace,
                    is_guarded: &|path| self.guards(path),
                };
                (rules.cover(&run.command, run.folder.as_ref()), true)
            }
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
        match proposal {
            Proposal::Command(Run { to: Target::Server { server, tool }, .. }) => {
                format!("{server}: {tool}")
            }
            Proposal::Command(run) => {
                let commands = shell::simple_commands(&run.command).unwrap_or_default();
                let used = self
                    .allowed
                    .iter()
                    .filter(|prefix| commands.iter().any(|command| prefix.starts(command)));
                Vec::from_iter(used.map(|prefix| prefix.text.as_str())).join(", ")
            }
            Proposal::Change(_) | Proposal::Read { .. } => String::new(),
        }
    }

    /// A git hook or a changed setting turns an edit into a command, so these always ask.
    pub fn is_guarded(&self, proposal: &Proposal) -> bool {
        let Proposal::Change(change) = proposal else { return false };
        let mut written =
            change.files.iter().flat_map(|file| file.links.inside.iter().chain([&file.path]));
        written.any(|path| self.guards(path.as_ref()))
    }

    fn guards(&self, path: &Path) -> bool {
        let is_special = |name: &std::ffi::OsStr| {
            name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(PROJECT_FILE)
        };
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

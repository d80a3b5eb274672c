//! Decides what may go ahead without approval, and who is asked about the rest.

mod checks;
mod folders;
mod programs;
mod reading;
mod rules;
mod scripts;
mod wildcards;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

pub use reading::{Environment, Reading, read_reason};

use crate::bus::{Decider, Proposal, Run, Scope, Target};
use crate::config::{Approve, Host, PROJECT_FILE};
use crate::shell::{Command, Join, Prefix};
use crate::web;
use crate::workspace::Workspace;
use rules::Rules;

/// An agent's modes and rules for approval.
#[derive(Clone)]
pub struct Policy {
    pub approve: Approve,
    pub dry_run: bool,
    /// Whether the model may only read.
    pub plan_mode: bool,
    /// Whether it is a subagent's, which may never do more than read.
    pub is_read_only: bool,
    /// Whether somebody is at the keyboard.
    pub attended: bool,
    /// Whether the user's config names a command that decides when nobody is.
    pub has_reviewer: bool,
    pub allowed: Vec<Prefix>,
    pub allowed_hosts: Vec<Host>,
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
        let may_write =
            has_effect && !matches!(proposal, Proposal::Command(run) if run.to.is_web());
        match unasked {
            _ if self.dry_run && has_effect => Ruling::Refuse(Decider::DryRun),
            _ if caller == Caller::Typed => Ruling::Allow(Decider::User),
            Some(Decider::Reads) => Ruling::Allow(Decider::Reads),
            _ if self.is_read_only && may_write => Ruling::Refuse(Decider::ReadOnly),
            _ if self.plan_mode && may_write => Ruling::Refuse(Decider::Plan),
            Some(by) => Ruling::Allow(by),
            None if self.attended => Ruling::AskUser,
            None if self.has_reviewer && !self.dry_run => Ruling::AskReviewer,
            None => Ruling::Refuse(Decider::Headless),
        }
    }

    /// What lets `run` go ahead without approval, if anything does.
    fn lets_run(&self, run: &Run) -> Option<Decider> {
        let (is_allowed, is_confined) = match &run.to {
            // The sandbox only limits writing, so a read does not need one.
            Target::Shell if run.only_reads() => return Some(Decider::Reads),
            Target::Shell if self.lacks_sandbox => return None,
            Target::Agent { scope: Scope::Files, .. } => {
                return (self.approve != Approve::None).then_some(Decider::Approve);
            }
            Target::Agent { scope: Scope::Unknown, .. } => (false, false),
            Target::Agent { scope: Scope::Guarded, .. }
            | Target::Commit(_)
            | Target::Tries
            | Target::Web { caution: Some(_), .. } => {
                return None;
            }
            Target::Web { host, .. } => {
                (self.allowed_hosts.iter().any(|rule| web::covers(&rule.0, host)), true)
            }
            Target::Shell => (self.covers(&self.allowed, run), true),
            Target::Job { .. } => (false, run.sandboxed),
            Target::Server { server, tool } => {
                (self.allowed_tools.contains(&(server.clone(), tool.clone())), false)
            }
        };
        let by_mode = self.approve == Approve::All && (is_confined || !self.wants_sandbox);
        by_mode.then_some(Decider::Approve).or(is_allowed.then_some(Decider::Rule))
    }

    fn covers(&self, allowed: &[Prefix], run: &Run) -> bool {
        Rules { allowed, workspace: &self.workspace, is_guarded: &|path| self.guards(path) }
            .cover(run)
    }

    /// The prefixes of the project's tests in `run`, if allowing them would let it run unasked from now on.
    pub fn offer(&self, run: &Run) -> Vec<Prefix> {
        let root = self.workspace.root();
        let tests = prefixes(run, &self.workspace, |command, folder| {
            checks::test_prefix(command, folder, root)
        });
        if tests.is_empty() || self.lacks_sandbox {
            return Vec::new();
        }
        let mut offer = [prefixes(run, &self.workspace, checks::activation), tests].concat();
        offer.retain(|prefix| !self.allowed.contains(prefix));
        if self.covers(&[&self.allowed[..], &offer].concat(), run) { offer } else { Vec::new() }
    }

    /// The rules that let `proposal` run, as they were written.
    pub fn rules_for(&self, proposal: &Proposal) -> String {
        let Proposal::Command(run) = proposal else { return String::new() };
        match &run.to {
            Target::Server { server, tool } => return format!("{server}: {tool}"),
            Target::Web { host, .. } => return host.clone(),
            _ => {}
        }
        let commands = Vec::from_iter(run.commands().iter().map(Command::texts));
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

/// Whether `run` only reads, tests, builds or lints, and so writes nothing that anybody would miss.
pub fn is_routine(run: &Run, workspace: &Workspace) -> bool {
    let root = workspace.root();
    let allowed = prefixes(run, workspace, |command, folder| {
        let test = checks::test_prefix(command, folder, root);
        test.or_else(|| checks::build_prefix(command, folder, root))
            .or_else(|| checks::activation(command, folder))
    });
    run.only_reads() || Rules { allowed: &allowed, workspace, is_guarded: &|_| false }.cover(run)
}

/// Whether `run` starts the project's tests, and goes on with a command whose exit status hides theirs.
pub fn hides_test_status(run: &Run, workspace: &Workspace) -> bool {
    let (folder, root) = (run.folder.as_ref(), workspace.root());
    let is_test = |command: &Command| checks::test_prefix(command, folder, root).is_some();
    run.commands().iter().tuple_windows().any(|(one, next)| is_test(one) && next.join != Join::And)
}

/// The prefixes that `recognise` finds among the commands of `run`, each in a folder where that may run.
fn prefixes(
    run: &Run,
    workspace: &Workspace,
    recognise: impl Fn(&Command, &Path) -> Option<Prefix>,
) -> Vec<Prefix> {
    let commands = run.commands();
    let folders = folders::of(&commands, run.folder.as_ref(), workspace).unwrap_or_default();
    let found = commands.iter().zip(folders).filter_map(|(command, folders)| {
        folders.iter().find_map(|folder| recognise(command, folder))
    });
    found.unique_by(|prefix| prefix.text.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bus::Caution;

    fn allowing_all() -> Policy {
        Policy {
            approve: Approve::All,
            dry_run: false,
            plan_mode: false,
            is_read_only: false,
            attended: true,
            has_reviewer: false,
            allowed: vec!["ls".to_owned().try_into().unwrap()],
            allowed_hosts: vec![Host("a.test".into())],
            allowed_tools: Vec::new(),
            wants_sandbox: true,
            lacks_sandbox: false,
            guarded: Vec::new(),
            workspace: Arc::new(Workspace::open(&std::env::temp_dir()).unwrap()),
        }
    }

    #[test]
    fn with_no_sandbox_to_be_had_no_command_runs_unasked() {
        let command = Proposal::Command(Run { command: "ls".into(), ..Run::default() });
        let mut policy = allowing_all();
        assert_eq!(policy.rule(&command, Caller::Model), Ruling::Allow(Decider::Approve));
        policy.lacks_sandbox = true;
        assert_eq!(policy.rule(&command, Caller::Model), Ruling::AskUser);
    }

    #[test]
    fn a_fetch_goes_unasked_only_by_its_host_or_the_mode_for_all_and_never_with_a_caution() {
        let rule = |approve, host: &str, caution| {
            let to = Target::Web { host: host.into(), from: None, caution };
            let policy = Policy { approve, plan_mode: true, is_read_only: true, ..allowing_all() };
            policy.rule(&Proposal::Command(Run { to, ..Run::default() }), Caller::Model)
        };
        assert_eq!(rule(Approve::All, "b.test", None), Ruling::Allow(Decider::Approve));
        assert_eq!(rule(Approve::Edits, "b.test", None), Ruling::AskUser);
        assert_eq!(rule(Approve::None, "a.test", None), Ruling::Allow(Decider::Rule));
        for caution in [Caution::LinkLocal, Caution::PrivateRedirect] {
            assert_eq!(rule(Approve::All, "a.test", Some(caution)), Ruling::AskUser);
        }
    }
}

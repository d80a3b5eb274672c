//! Gets a proposal decided: by the policy, by the user, or by the command that reviews for them.

use futures_util::future::LocalBoxFuture;

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Choice, Command, Decider, Decision, Event, Proposal, Run, Verdict};
use crate::config::{self, Host, Settings};
use crate::locale::t;
use crate::plain;
use crate::policy::{Caller, Policy, Ruling};
use crate::process::{self, Exit, Invocation, Output, Owner};
use crate::shell::Prefix;

const COMMENT_BYTES: usize = 2000;

/// Whatever decides on proposals. A replay has its own, which repeats the recorded decisions.
pub trait Approver {
    /// Whether somebody is at the keyboard.
    fn is_attended(&self) -> bool;

    /// Whether nothing is to be carried out.
    fn is_dry_run(&self) -> bool {
        false
    }

    /// Whether `proposal` writes where it is asked for in every mode.
    fn is_guarded(&self, proposal: &Proposal) -> bool;

    /// The prefixes to offer to the user along with `run`.
    fn offer(&self, _: &Run) -> Vec<Prefix> {
        Vec::new()
    }

    /// Takes in what the user has allowed, or stopped allowing, since this was last called.
    fn update_permissions(&mut self, _: &mut AgentIo) -> Result<(), Abort> {
        Ok(())
    }

    /// Says who is to decide on `proposal`.
    fn rule(
        &mut self,
        io: &mut AgentIo,
        proposal: &Proposal,
        caller: Caller,
    ) -> Result<Ruling, Abort>;

    /// Gets the decision on the proposal `id` from whoever `ruling` names.
    fn decide<'a>(
        &'a mut self,
        io: &'a mut AgentIo,
        id: u64,
        ruling: Ruling,
        proposal: &'a Proposal,
    ) -> LocalBoxFuture<'a, Result<Decision, Abort>>;
}

/// Decides by the user's policy, and asks about the rest.
pub struct PolicyApprover {
    policy: Policy,
    settings: Settings,
    /// The owner of the reviewer's processes.
    owner: Owner,
}

impl PolicyApprover {
    pub fn new(policy: Policy, settings: Settings, owner: Owner) -> Self {
        Self { policy, settings, owner }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Forgets the prefixes and hosts that were allowed only for the session that is being left.
    pub fn leave_session(&mut self) {
        self.policy.allowed.clone_from(&self.settings.commands.allow);
        self.policy.allowed_hosts.clone_from(&self.settings.allowed_hosts);
    }

    /// Runs the reviewer command. Only exit status 0 accepts. What the reviewer prints is its reason for a rejection.
    /// Only a headless run has a reviewer, so its input is always in English.
    async fn ask_reviewer(&self, proposal: &Proposal) -> Choice {
        let (kind, input) = match proposal {
            Proposal::Change(change) => ("change", change.patch()),
            Proposal::Command(run) => {
                let notes = plain::one_line(&format!("{}. {}", run.setting(), run.coverage), 2000);
                let kind = if run.to.takes_line() {
                    "command"
                } else if run.to.is_web() {
                    "fetch"
                } else {
                    "call"
                };
                (kind, format!("# {notes}\n{}\n", run.command))
            }
            Proposal::Read { path, reason } => ("read", format!("# {reason}\n{path}\n")),
        };
        let (command, limit) =
            (self.settings.reviewer.as_deref().unwrap_or("false"), self.settings.reviewer_timeout);
        let invocation = Invocation {
            input: Some(&input),
            variables: &[("STEPGLASS_KIND", kind.as_ref())],
            ..Invocation::new(&self.owner, command, self.policy.workspace.root(), limit)
        };
        let mut output = Output::default();
        let exit = process::run(invocation, &mut output, |_| {}).await;
        match (exit, output.take_unsent(COMMENT_BYTES, None).trim()) {
            (Ok(Exit::Code(0)), _) => Choice::Accepted,
            (Ok(Exit::Code(_)), "") => Choice::Rejected,
            (Ok(Exit::Code(_)), said) => Choice::Comment(said.into()),
            (Ok(exit), _) => Choice::Comment(format!("no answer. {}", exit.describe(limit))),
            (Err(error), _) => Choice::Comment(format!("the reviewer could not be run: {error}")),
        }
    }

    /// Names the user, the mode, the rule or the reviewer that has decided.
    fn who(&self, decider: Decider, proposal: &Proposal) -> String {
        match decider {
            Decider::User => login(),
            Decider::Approve => format!("approve {}", self.policy.approve.name()),
            Decider::Rule => self.policy.rules_for(proposal),
            Decider::Reviewer => self.settings.reviewer.clone().unwrap_or_default(),
            Decider::Reads
            | Decider::DryRun
            | Decider::Plan
            | Decider::ReadOnly
            | Decider::Unasked
            | Decider::Imported
            | Decider::Headless => String::new(),
        }
    }
}

impl Approver for PolicyApprover {
    fn update_permissions(&mut self, io: &mut AgentIo) -> Result<(), Abort> {
        let status = io.inbox.status();
        self.policy.plan_mode = status.plan_mode;
        if std::mem::replace(&mut self.policy.approve, status.approve) != status.approve {
            io.journal.record(Event::Mode { approve: status.approve })?;
        }
        for (prefix, for_good) in io.inbox.take_allowed() {
            let saved = for_good
                .then(|| config::allow(&self.settings.config_file, "commands", &prefix.text));
            let for_good = matches!(saved, Some(Ok(())));
            io.journal.record(Event::Allowed { prefix: prefix.text.clone(), for_good })?;
            self.settings.commands.allow.extend(for_good.then(|| prefix.clone()));
            self.policy.allowed.push(prefix);
            warn_if_unsaved(io, saved)?;
        }
        for (host, for_good) in io.inbox.take_allowed_hosts() {
            let saved = for_good.then(|| config::allow(&self.settings.config_file, "web", &host));
            let for_good = matches!(saved, Some(Ok(())));
            io.journal.record(Event::AllowedHost { host: host.clone(), for_good })?;
            self.settings.allowed_hosts.extend(for_good.then(|| Host(host.clone())));
            self.policy.allowed_hosts.push(Host(host));
            warn_if_unsaved(io, saved)?;
        }
        Ok(())
    }

    fn is_attended(&self) -> bool {
        self.policy.attended
    }

    fn is_dry_run(&self) -> bool {
        self.policy.dry_run
    }

    fn is_guarded(&self, proposal: &Proposal) -> bool {
        self.policy.is_guarded(proposal)
    }

    fn offer(&self, run: &Run) -> Vec<Prefix> {
        self.policy.offer(run)
    }

    fn rule(
        &mut self,
        io: &mut AgentIo,
        proposal: &Proposal,
        caller: Caller,
    ) -> Result<Ruling, Abort> {
        self.update_permissions(io)?;
        Ok(self.policy.rule(proposal, caller))
    }

    fn decide<'a>(
        &'a mut self,
        io: &'a mut AgentIo,
        id: u64,
        ruling: Ruling,
        proposal: &'a Proposal,
    ) -> LocalBoxFuture<'a, Result<Decision, Abort>> {
        let answer = move |command| match command {
            Command::Decide(decision) if decision.id == id => Some(decision),
            _ => None,
        };
        Box::pin(async move {
            let decision = match ruling {
                Ruling::Refuse(by) => Decision::whole(id, Verdict::Rejected, by),
                Ruling::Allow(by) => {
                    io.inbox.check().map(|()| Decision::whole(id, Verdict::Accepted, by))?
                }
                Ruling::AskUser => io.inbox.wait_for(answer).await?,
                Ruling::AskReviewer => {
                    let choice = io.inbox.unless_cancelled(self.ask_reviewer(proposal)).await?;
                    Decision::of_parts(id, Decider::Reviewer, vec![choice], None)
                }
            };
            let who = self.who(decision.by, proposal);
            // A prefix that was allowed along with the decision goes in the log ahead of it.
            self.update_permissions(io)?;
            Ok(Decision { who, ..decision })
        })
    }
}

fn warn_if_unsaved(io: &mut AgentIo, saved: Option<anyhow::Result<()>>) -> Result<(), Abort> {
    let Some(Err(error)) = saved else { return Ok(()) };
    io.journal.warn(t!("warning-allowed-for-session", cause = format!("{error:#}")))
}

/// The name of the user's account.
pub(super) fn login() -> String {
    let name = ["USER", "LOGNAME"].into_iter().find_map(|variable| std::env::var(variable).ok());
    name.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}

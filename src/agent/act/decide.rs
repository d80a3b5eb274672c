//! Gets a proposal decided: by the policy, by the user, or by the command that reviews for them.

use crate::agent::{Abort, Agent};
use crate::bus::{Choice, Command, Decider, Decision, Event, Proposal, Verdict};
use crate::policy::Ruling;
use crate::process::{self, Exit, Invocation, Output};

const COMMENT_BYTES: usize = 2000;

impl Agent {
    /// Takes in what the user has allowed, or stopped allowing, since this was last called.
    pub(in crate::agent) fn adopt_permissions(&mut self) -> Result<(), Abort> {
        for command in self.inbox.permissions() {
            match command {
                Command::Approve(approve) => {
                    self.policy.approve = approve;
                    self.journal.record(Event::Mode { approve })?;
                }
                Command::SetPlanMode(on) => self.policy.plan_mode = on,
                Command::Allow { prefix, for_good } => {
                    let saved = for_good
                        .then(|| crate::config::allow(&self.settings.config_file, &prefix.text));
                    let for_good = matches!(saved, Some(Ok(())));
                    self.journal
                        .record(Event::Allowed { prefix: prefix.text.clone(), for_good })?;
                    if for_good {
                        self.settings.commands.allow.push(prefix.clone());
                    }
                    self.policy.allowed.push(prefix);
                    if let Some(Err(error)) = saved {
                        self.journal.record(Event::Warning {
                            text: format!("Allowed for this session only: {error:#}"),
                        })?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn ruling(&mut self, proposal: &Proposal) -> Result<Ruling, Abort> {
        self.inbox.check()?;
        self.adopt_permissions()?;
        Ok(if self.recorded.is_some() { Ruling::AsRecorded } else { self.policy.rule(proposal) })
    }

    pub(super) async fn decide(&mut self, proposal: Proposal) -> Result<Decision, Abort> {
        let ruling = self.ruling(&proposal)?;
        self.decide_by(ruling, proposal).await
    }

    /// The proposal and the decision are in the log when this returns.
    pub(super) async fn decide_by(
        &mut self,
        ruling: Ruling,
        proposal: Proposal,
    ) -> Result<Decision, Abort> {
        // One that comes back keeps its id.
        let id =
            self.journal.conversation().proposals.wrapping_add(u64::from(!self.policy.asks_anyway));
        if !matches!(ruling, Ruling::Refuse(_)) {
            self.settle_snapshot().await;
        }
        let waits = ruling == Ruling::AskUser;
        self.journal.record(Event::Proposal {
            id,
            waits,
            guarded: self.policy.is_guarded(&proposal),
            proposal: proposal.clone(),
        })?;
        let answer = |command| match command {
            Command::Decide(decision) if decision.id == id => Some(decision),
            _ => None,
        };
        let decided = match ruling {
            Ruling::Refuse(by) => Ok(Decision::whole(id, Verdict::Rejected, by)),
            Ruling::Allow(by) => {
                self.inbox.check().map(|()| Decision::whole(id, Verdict::Accepted, by))
            }
            Ruling::AskUser => self.inbox.wait_for(answer).await,
            Ruling::AskReviewer => self.ask_reviewer(id, &proposal).await,
            Ruling::AsRecorded => {
                let recorded = self.recorded.as_mut().and_then(|it| it.pop_front());
                Ok(recorded.unwrap_or(Decision::whole(id, Verdict::Rejected, Decider::Headless)))
            }
        };
        if waits && decided.is_err() && self.inbox.is_deserted() {
            return Err(Abort::Left);
        }
        self.policy.asks_anyway = false;
        let mut decision = decided
            .as_ref()
            .map_or(Decision::whole(id, Verdict::Cancelled, Decider::User), Clone::clone);
        decision.who = match decision.by {
            Decider::User => ["USER", "LOGNAME"]
                .into_iter()
                .find_map(|name| std::env::var(name).ok())
                .unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw())),
            Decider::Approve => format!("approve {}", self.policy.approve.name()),
            Decider::Rule => self.policy.rules_for(&proposal),
            Decider::Reviewer => self.settings.reviewer.clone().unwrap_or_default(),
            Decider::DryRun | Decider::Plan | Decider::Headless => String::new(),
        };
        self.adopt_permissions()?;
        self.journal.record(Event::Decision(decision))?;
        decided
    }

    /// Only exit status 0 accepts. What the reviewer prints is its reason for a rejection.
    async fn ask_reviewer(&mut self, id: u64, proposal: &Proposal) -> Result<Decision, Abort> {
        let (kind, input) = match proposal {
            Proposal::Change(change) => ("change", change.patch()),
            Proposal::Command(run) => {
                let notes =
                    crate::plain::one_line(&format!("{}. {}", run.setting(), run.coverage), 2000);
                (
                    if run.to.is_shell() { "command" } else { "call" },
                    format!("# {notes}\n{}\n", run.command),
                )
            }
            Proposal::Read { path, is } => ("read", format!("# {is}\n{path}\n")),
        };
        let command = format!(
            "export STEPGLASS_KIND={kind}\n{}",
            self.settings.reviewer.as_deref().unwrap_or("false")
        );
        let limit = self.settings.reviewer_timeout;
        let invocation = Invocation {
            input: Some(&input),
            ..Invocation::new(&command, self.workspace.root(), limit)
        };
        let mut output = Output::default();
        let exit =
            self.inbox.unless_cancelled(process::run(invocation, &mut output, |_| {})).await?;
        let choice = match (exit, output.news(COMMENT_BYTES, None).trim()) {
            (Ok(Exit::Code(0)), _) => Choice::Accepted,
            (Ok(Exit::Code(_)), "") => Choice::Rejected,
            (Ok(Exit::Code(_)), said) => Choice::Comment(said.into()),
            (Ok(exit), _) => Choice::Comment(format!("no answer. {}", exit.describe(limit))),
            (Err(error), _) => Choice::Comment(format!("the reviewer could not be run: {error}")),
        };
        Ok(Decision::of_parts(id, Decider::Reviewer, vec![choice], None))
    }
}

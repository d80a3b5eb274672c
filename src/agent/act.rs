//! One action: run the tool, get a decision on what it proposes, carry that out, and observe.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Agent, Stop};
use crate::bus::{Action, Change, Command, Decider, Delta, Event, Proposal, Verdict};
use crate::policy::Ruling;
use crate::process::{self, Exit, Output};
use crate::tools::{Call, Context, Outcome, Refusal};

/// In bytes. Between these, one observation may take about a quarter of the window.
const BUDGETS: (usize, usize) = (2 << 10, 32 << 10);

/// The text of an observation, for an action that succeeded or one that did not.
type Observed = Result<String, String>;

impl Agent {
    /// Every action gets its observation, also when the turn is cancelled or the log fails.
    /// `calls` is how many its reply has.
    pub(super) async fn act(&mut self, id: String, call: Call, calls: usize) -> Result<(), Stop> {
        // The results of one reply have to fit in the window together.
        let budget = (self.budget() * 3 / 2 / calls).clamp(BUDGETS.0 / 4, self.budget());
        let (observed, stop) = match self.perform(id, call, budget).await {
            Ok(observed) => (observed, Ok(())),
            Err(Stop::Cancelled) => (Err("Not done: the user cancelled.".into()), Ok(())),
            Err(stop) => (Err("Not done: the session could not be saved.".into()), Err(stop)),
        };
        let ok = observed.is_ok();
        let (Ok(text) | Err(text)) = observed;
        let recorded = self.journal.record(Event::Observation { ok, text });
        stop.and(recorded)
    }

    async fn perform(&mut self, id: String, call: Call, budget: usize) -> Result<Observed, Stop> {
        let Call { name, args, tool } = call;
        let path = args.get("path").and_then(|path| path.as_str());
        let recalled = path.and_then(|path| self.journal.conversation().outputs.get(path)).cloned();
        self.journal.record(Event::Action(Action { id, tool: name.into(), args }))?;
        self.pause(|| name.into()).await?;
        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let context = Context {
            workspace: Arc::clone(&self.workspace),
            budget,
            recalled,
            command_timeout_seconds: self.settings.command_timeout.as_secs(),
            cancelled,
        };
        let running = tokio::task::spawn_blocking(move || tool.run(&context));
        let proposal = match self.inbox.unless_cancelled(running).await? {
            Ok(Ok(Outcome::Propose(proposal))) => proposal,
            Ok(Ok(Outcome::Text(text))) => return Ok(Ok(text)),
            Ok(Err(Refusal(text))) => return Ok(Err(text)),
            Err(crash) => return Ok(Err(format!("{name} failed: {crash}"))),
        };
        if let Some(by) = self.refusal_of(&proposal).await? {
            return Ok(Err(refusal(&proposal, by)));
        }
        Ok(match proposal {
            Proposal::Change(change) => self.write(&change),
            Proposal::Command { command, folder, timeout_seconds } => {
                self.execute(&command, folder.as_ref(), timeout_seconds, budget).await
            }
        })
    }

    /// Who refused the proposal, if anyone did. The decision is in the log when this returns.
    async fn refusal_of(&mut self, proposal: &Proposal) -> Result<Option<Decider>, Stop> {
        let id = self.journal.conversation().proposals.wrapping_add(1);
        let ruling = self.policy.rule(proposal);
        let waits = ruling == Ruling::Ask;
        self.journal.record(Event::Proposal { id, waits, proposal: proposal.clone() })?;
        let answer = |command| match command {
            Command::Decide { id: answered, accept } if answered == id => Some(accept),
            _ => None,
        };
        let (verdict, by) = match ruling {
            Ruling::Refuse(by) => (Verdict::Rejected, by),
            Ruling::Allow if self.inbox.check().is_ok() => (Verdict::Accepted, Decider::Approve),
            Ruling::Allow | Ruling::Ask => match self.inbox.wait_for(answer).await {
                Ok(true) => (Verdict::Accepted, Decider::User),
                Ok(false) => (Verdict::Rejected, Decider::User),
                Err(_) => (Verdict::Cancelled, Decider::User),
            },
        };
        self.journal.record(Event::Decision { id, verdict, by })?;
        match verdict {
            Verdict::Accepted => Ok(None),
            Verdict::Rejected => Ok(Some(by)),
            Verdict::Cancelled => Err(Stop::Cancelled),
        }
    }

    fn write(&self, change: &Change) -> Observed {
        match self.workspace.apply(change) {
            Ok(()) => Ok(format!("Accepted and applied: {}", change.summary())),
            Err(error) => Err(error.to_string()),
        }
    }

    async fn execute(
        &mut self,
        command: &str,
        folder: &Path,
        seconds: u64,
        budget: usize,
    ) -> Observed {
        let mut output = Output::new(budget);
        let watch = |output: &Output| self.journal.show(Delta::Output(output.glimpse()));
        let running =
            process::run(command, folder, Duration::from_secs(seconds), &mut output, watch);
        let exit = self.inbox.unless_cancelled(running).await;
        let heading = match &exit {
            Ok(Ok(Exit::Code(code))) => format!("Exit status {code}"),
            Ok(Ok(Exit::Signal(signal))) => format!("Killed by signal {signal}"),
            Ok(Ok(Exit::TimedOut)) => format!("Timed out after {seconds} s, and was stopped"),
            Ok(Err(cause)) => format!("Could not run the command: {cause}"),
            Err(_) => "Stopped: the user cancelled".into(),
        };
        let text = match output.text().trim_end() {
            "" => format!("{heading}. No output."),
            output => format!("{heading}\n{output}"),
        };
        if matches!(exit, Ok(Ok(Exit::Code(0)))) { Ok(text) } else { Err(text) }
    }

    pub(super) fn budget(&self) -> usize {
        let window = self.window().map_or(usize::MAX, |tokens| tokens as usize);
        window.clamp(BUDGETS.0, BUDGETS.1)
    }
}

fn refusal(proposal: &Proposal, by: Decider) -> String {
    let (what, effect) = match proposal {
        Proposal::Change(_) => ("change", "Nothing was written"),
        Proposal::Command { .. } => ("command", "It was not run"),
    };
    match by {
        Decider::DryRun => format!("This is a dry run, so the {what} was only shown. {effect}."),
        Decider::Headless => format!(
            "Refused: this {what} needs approval, and nobody is there to give it. {effect}. Do not try it again."
        ),
        Decider::User | Decider::Approve => format!("The user rejected this {what}. {effect}."),
    }
}

//! Finds what an agent has written, and which of that it had asked for.

use serde_json::Map;

use super::Relay;
use super::calls::Running;
use crate::agent_io::Abort;
use crate::bus::{
    Action, Cause, Change, Decider, Decision, Event, Finish, Observation, Proposal, Run, Verdict,
};
use crate::config::LONGEST_WAIT_SECONDS;
use crate::executor::record_effects;
use crate::external::CallKind;
use crate::locale::t;
use crate::undo::{Effects, Origin, Program, Writer};

/// Changes that no call has asked for.
pub struct Strays(Effects);

impl Strays {
    pub fn into_event(self) -> Event {
        changed(Cause::Unasked, self.0)
    }
}

fn changed(by: Cause, Effects { change, more, ignored, .. }: Effects) -> Event {
    Event::Changed { by, change, more, ignored }
}

fn unsaved(error: std::io::Error) -> Abort {
    Abort::Failed(t!("agent-no-checkpoint", cause = error.to_string()))
}

impl Relay<'_> {
    /// Takes a checkpoint, and watches the project from there on.
    pub(super) async fn begin_watching(&mut self) -> Result<(), Abort> {
        let (io, environment) = (&mut self.own.io, self.own.executor.environment());
        let taking = environment.in_change_log(|log| log.checkpoints().take());
        let checkpoint = io.inbox.unless_cancelled(taking).await??.map_err(unsaved)?;
        if checkpoint.root.is_none() && self.steps.prompts == 1 {
            io.journal.warn(t!(
                "agent-unwatched",
                why = environment.services.change_log.checkpoints().too_large()
            ))?;
        }
        let (origin, activity) = (io.journal.origin(), self.external.activity.clone());
        let program = Program { origin, cause: Cause::Command, command: None, activity };
        self.watch = Some(
            environment
                .in_change_log(|log| log.watch(program, checkpoint))
                .await?
                .map_err(unsaved)?,
        );
        Ok(())
    }

    /// Records the last changes. From here on the agent is watched as a job is, if it still runs.
    pub(super) async fn end_watching(&mut self) -> Result<(), Abort> {
        let Some(mut watch) = self.watch.take() else { return Ok(()) };
        watch.assign_to(self.own.io.journal.origin());
        let closing = self
            .own
            .executor
            .environment()
            .in_change_log(|log| log.close(watch, &Change::default()));
        let effects = self.own_effects(closing.await?.map_err(unsaved)?);
        self.record_strays(effects.map(Strays))
    }

    /// Logs the effects of jobs, and gives the agent's if it has had any.
    fn own_effects(&mut self, effects: Vec<Effects>) -> Option<Effects> {
        let (jobs, mut own): (Vec<_>, Vec<_>) =
            effects.into_iter().partition(|it| it.cause == Cause::Job);
        record_effects(&mut self.own.io.journal, jobs);
        own.pop().filter(|own| !own.change.files.is_empty() || !own.ignored.is_empty())
    }

    /// Records all that has changed since the last checkpoint, and gives what none of the calls accounts for.
    /// `ending` is the call that has just ended, whose action is in the log.
    pub(super) async fn settle(&mut self, ending: Option<usize>) -> Result<Option<Strays>, Abort> {
        let Some(mut watch) = self.watch.take() else { return Ok(None) };
        let mut origin = self.own.io.journal.origin();
        let written = self.record_allowed_edits(&origin).await;
        origin.call += u32::from(!self.calls.is_open());
        watch.assign_to(origin);
        let known = written.clone().unwrap_or_default();
        let renewing =
            self.own.executor.environment().in_change_log(move |log| log.renew(watch, &known));
        let (watch, effects) = renewing.await?.map_err(unsaved)?;
        self.watch = Some(watch);
        let effects = self.own_effects(effects);
        written?;
        let may_write = |running: &Running| matches!(&running.grant, Some((Proposal::Command(run), _)) if !run.only_reads());
        let allowed = ending
            .into_iter()
            .chain(0..self.calls.running.len())
            .find(|index| may_write(&self.calls.running[*index]));
        let unasked = ending.filter(|index| self.calls.running[*index].grant.is_none());
        let Some(effects) = effects else { return Ok(None) };
        match (allowed, unasked) {
            (_, Some(index))
                if allowed.is_none()
                    || self.calls.running[index].call.kind() == CallKind::Write =>
            {
                let call = &self.calls.running[index].call;
                let command = (call.kind() == CallKind::Execute)
                    .then(|| call.action("".as_ref()).target().to_owned());
                self.record_unasked(effects, command)?
            }
            (Some(index), _) => {
                self.calls.running[index].changes.push(changed(Cause::Command, effects))
            }
            _ => return Ok(Some(Strays(effects))),
        }
        Ok(None)
    }

    /// Keeps what the user has saved during a review, if there was one, apart from the work of the call.
    pub(super) async fn settle_review(&mut self) -> Result<Option<Strays>, Abort> {
        let decision =
            self.own.io.journal.conversation().exchange().and_then(|exchange| exchange.decision);
        let (Some((_, Decider::User | Decider::Reviewer)), Some(watch)) =
            (decision, &mut self.watch)
        else {
            return Ok(None);
        };
        let is_at_work = |Running { call, grant, .. }: &Running| {
            let may_write = matches!(call.kind(), CallKind::Execute | CallKind::Other);
            grant.is_some() || may_write && call.is_in_progress() && !self.calls.is_open_one(call)
        };
        if !self.calls.running.iter().any(is_at_work) {
            watch.note_waiting();
        }
        self.settle(None).await
    }

    /// Enters the allowed changes that have reached the disk in the ledger, and gives them.
    async fn record_allowed_edits(&mut self, origin: &Origin) -> Result<Change, Abort> {
        let mut all = Change::default();
        for running in self.calls.running.iter_mut() {
            let Some((Proposal::Change(change), _)) =
                running.grant.clone().filter(|_| !running.has_written)
            else {
                continue;
            };
            let is_gone = self.interruption.is_some() || self.external.session.is_none();
            let writer = match running.call.is_over() {
                true if !running.call.has_failed() => Writer::Succeeded,
                false if !is_gone => Writer::Running,
                _ => Writer::Stopped,
            };
            let origin = origin.clone();
            let recording = self
                .own
                .executor
                .environment()
                .in_change_log(move |log| log.record_written(&origin, change, writer));
            let change = recording.await?.map_err(unsaved)?;
            if !change.files.is_empty() {
                all.files.extend(change.files.iter().cloned());
                running.has_written = true;
                running.changes.insert(
                    0,
                    Event::Changed { by: Cause::Edit, change, more: 0, ignored: Vec::new() },
                );
            }
        }
        Ok(all)
    }

    /// Logs `strays` as a call of their own.
    pub(super) fn record_strays(&mut self, strays: Option<Strays>) -> Result<(), Abort> {
        let Some(Strays(effects)) = strays else { return Ok(()) };
        self.record_remark(Finish::Complete)?;
        self.record_action(Action {
            id: String::new(),
            tool: "unannounced_write".into(),
            args: Map::new(),
        })?;
        let recorded = self.record_unasked(effects, None);
        self.observe(Ok(Observation::ok("These files changed, and no call of the agent says so.")))
            .and(recorded)
    }

    /// Logs what the open call has written without asking, which may be by a `command`.
    fn record_unasked(
        &mut self,
        mut effects: Effects,
        command: Option<String>,
    ) -> Result<(), Abort> {
        let folder =
            self.own.executor.environment().services.workspace.root().to_string_lossy().into();
        let run = command.map(|command| Run {
            command,
            folder,
            timeout_seconds: LONGEST_WAIT_SECONDS,
            ..Run::default()
        });
        let (proposal, by) = match run {
            Some(run) => (Proposal::Command(run), Cause::Command),
            None => (Proposal::Change(effects.change.clone()), Cause::Edit),
        };
        self.record_decided(proposal, Decision::whole(0, Verdict::Accepted, Decider::Unasked))?;
        // The event of an edit has no words in which to name the ignored files.
        let ignored =
            if by == Cause::Edit { std::mem::take(&mut effects.ignored) } else { Vec::new() };
        let rest = (!ignored.is_empty()).then(|| Event::Changed {
            by: Cause::Unasked,
            change: Change::default(),
            more: 0,
            ignored,
        });
        self.own.io.journal.record_all([changed(by, effects)].into_iter().chain(rest))
    }

    /// Logs a proposal that nobody has to be asked about any more.
    pub(super) fn record_decided(
        &mut self,
        proposal: Proposal,
        decision: Decision,
    ) -> Result<(), Abort> {
        let id = self.own.io.journal.conversation().latest.proposal.wrapping_add(1);
        let proposal = Event::Proposal { id, waits: false, guarded: false, review: None, proposal };
        self.own.io.journal.record_all([proposal, Event::Decision(Decision { id, ..decision })])
    }
}

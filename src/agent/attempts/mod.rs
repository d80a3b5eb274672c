//! `--attempts`: tries from one start in a scratch copy, until one passes the check. Each is a whole agent,
//! whose events are logged as a subagent's are. Only the winner's change is proposed for the project.

mod series;
mod tampering;

use serde_json::{Map, json};

use super::{Agent, Turn};
use crate::agent_io::Abort;
use crate::bus::{Action, Approve, Event, Observation, Status, StopReason, Try, Verdict};
use crate::conversation::Conversation;
use crate::executor::{self, Approver, EarlyEnd};
use crate::locale::t;
use crate::locate;
use crate::policy::Caller;
use crate::tools::{Outcome, Repairs};
use series::{Finished, Series};

impl Agent {
    /// The conversation as it is ahead of a turn, if that may have several tries.
    pub(super) fn ahead_of_series(&self) -> Option<Conversation> {
        (self.settings().attempts > 1).then(|| self.io.journal.conversation().clone())
    }

    /// The tries to make for the turn that has followed `earlier`, if it is to have them.
    pub(super) fn series_for(&self, earlier: Conversation) -> Option<Series> {
        let (settings, status) = (self.settings(), self.io.inbox.status());
        let prompt =
            &self.io.journal.conversation().prompt().filter(|_| self.unfinished.is_none())?.text;
        let may_write = !status.plan_mode && !self.approver.policy().dry_run;
        // A question may be a polite task. Where edits are reviewed, nothing is lost if it is.
        let is_question =
            status.approve == Approve::None && locate::is_question(&locate::prose(prompt));
        let is_due = may_write && !is_question;
        Some(Series {
            check: settings.check.clone().filter(|_| is_due)?,
            most: settings.attempts,
            prompt: prompt.into(),
            earlier,
            author: self.context.author(),
        })
    }

    /// Makes the tries, and proposes the winner. If the user does not want them, the turn is an ordinary one.
    pub(super) async fn run_series(
        &mut self,
        series: Series,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        self.approver.update_permissions(&mut self.io)?;
        let model = self.models.current()?;
        model.refresh(&mut self.io, true).await?;
        model.announce(&mut self.io.journal, true)?;
        let (model, policy) = (model.clone(), self.approver.policy().clone());
        let args = Map::from_iter([
            ("command".into(), json!(series.check)),
            ("tries".into(), json!(series.most)),
        ]);
        let budget = self.begin_users_action(Try::TOOL, args)?;
        turn.guard.count_step();
        let Self { io, approver, executor, .. } = self;
        executor.begin_reply(io, false);
        let mut context = executor.begin(io, approver, &mut turn.snapshot, Caller::Model, budget);
        let mut tries = Vec::new();
        let made = series.make_tries(&mut context, &model, &policy, &mut tries).await;
        let is_declined = matches!(made, Err(EarlyEnd::Observed(_)));
        let table = || {
            let passed = tries.iter().filter(|it| it.result.has_passed()).count();
            Observation::ok(format!("{passed} of {} tries in a scratch copy passed.", tries.len()))
        };
        executor::carry_out(
            &mut context,
            Err(made.map_or_else(|end| end, |()| EarlyEnd::Observed(table()))),
        )
        .await?;
        self.io.inbox.check()?;
        if is_declined {
            return self.run_loop(turn).await;
        }
        if let Some(only) = tries.last().filter(|it| it.is_mere_answer) {
            return self.io.journal.record(Event::Answer { text: only.answer.clone() });
        }
        let passed = || tries.iter().filter(|it| it.result.has_passed());
        let doubtful = passed().next().filter(|_| self.approver.is_attended());
        match passed().find(|it| it.result.tampered.is_empty()).or(doubtful) {
            Some(winner) => self.propose(winner, budget, turn).await,
            None => Err(Abort::Stopped(no_winner(&tries))),
        }
    }

    async fn propose(
        &mut self,
        winner: &Finished,
        budget: usize,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        let Finished { result, change, answer, .. } = winner;
        let Self { io, approver, executor, .. } = self;
        if !change.files.is_empty() {
            let id = format!("call_{}_2", io.journal.conversation().latest.step);
            let args = Map::from_iter([("name".into(), format!("try {}", result.number).into())]);
            io.journal.record(Event::Action(Action { id, tool: Try::WINNER_TOOL.into(), args }))?;
            // One that has changed the check is asked for in every mode.
            executor.begin_reply(io, !result.tampered.is_empty());
            let mut context =
                executor.begin(io, approver, &mut turn.snapshot, Caller::Model, budget);
            let outcome = Outcome::Change { change: change.clone(), repairs: Repairs::default() };
            executor::carry_out(&mut context, Ok(outcome)).await?;
            io.inbox.check()?;
            turn.guard.note_step(&io.journal);
            self.watch_step().await?;
        }
        let Self { io, approver, .. } = self;
        let conversation = io.journal.conversation();
        let is_written = conversation.exchange().is_some_and(|it| {
            it.status == Status::Ok
                && it.decision.is_none_or(|(verdict, _)| verdict != Verdict::Partial)
        });
        if conversation.current.focusing.task != conversation.prompt().map_or("", |it| &it.text) {
            // The user has said something of it, which the model is to hear.
            return self.run_loop(turn).await;
        }
        let unwritten = t!("try-not-written", number = result.number);
        match (is_written, approver.is_attended()) {
            (true, _) => io.journal.record(Event::Answer { text: answer.clone() }),
            (false, true) => io.journal.record(Event::Answer { text: unwritten }),
            (false, false) => Err(Abort::Failed(unwritten)),
        }
    }
}

/// Names the try that has come closest: by the tests that fail, and with a change before one with none.
fn no_winner(tries: &[Finished]) -> StopReason {
    let distance = |Finished { result, change, .. }: &&Finished| {
        let tests = result.check.as_ref().and_then(|check| check.tests).filter(|it| it.failed > 0);
        let failed = tests.map(|tests| (std::cmp::Reverse(tests.passed), tests.failed));
        (!result.tampered.is_empty(), change.files.is_empty(), failed.is_none(), failed)
    };
    let closest = tries.iter().min_by_key(distance).map(|it| it.result.clone()).unwrap_or_default();
    StopReason::NoTryPassed {
        tries: tries.len() as u32,
        closest: closest.number,
        session: closest.session,
    }
}

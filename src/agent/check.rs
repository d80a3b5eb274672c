//! Holds the model's answer back until the user's check has passed, and their hooks let it through.

use std::time::Duration;

use super::{Agent, Next, Turn};
use crate::agent_io::Abort;
use crate::bus::{Event, Finish, HookEvent, StopReason};
use crate::executor::{self, Approver};
use crate::locale::t;
use crate::locate;
use crate::policy::Caller;

/// How often a check may fail in one turn. The short questions of a try are so cheap that only the step limit ends them.
const MOST_FAILURES: u32 = 4;
/// How often hooks may send the model back in one turn.
const MOST_OBJECTIONS: u32 = 5;
/// Many guesses at a line make a loop endless. So the check of one may take only this many times as long as the
/// longest so far, and a little more.
const GUESS_PATIENCE: u32 = 10;
const GUESS_GRACE: Duration = Duration::from_secs(2);

impl Agent {
    /// Ends the turn with the answer `text`, unless the check or a hook has the model go on.
    pub(super) async fn conclude(
        &mut self,
        text: String,
        finish: Finish,
        turn: &mut Turn,
    ) -> Result<Next, Abort> {
        if let Some(command) = self.due_check() {
            let (budget, limit) = (self.output_budget(), self.check_limit());
            let Self { io, approver, executor, .. } = self;
            let mut context =
                executor.begin(io, approver, &mut turn.snapshot, Caller::Model, budget);
            let check = executor::run_check(&mut context, &command, limit).await?;
            if check.unrunnable {
                let cause = check.output.clone();
                self.io.journal.record(Event::Checked(check))?;
                return Err(Abort::Failed(t!("check-not-run", cause)));
            }
            let current = &self.io.journal.conversation().current;
            let is_focused = !current.focusing.is_left;
            let is_cheap = is_focused && current.focusing.try_number > 0;
            let goes_on = !check.passed
                && (is_cheap || current.checks.failures + 1 < MOST_FAILURES)
                && (!is_focused || current.checks.is_outdated);
            let remark = (goes_on && !is_focused).then(|| Event::Remark { text: text.clone() });
            self.io.journal.record_all(remark.into_iter().chain([Event::Checked(check)]))?;
            if goes_on {
                return Ok(Next::Step);
            }
        }
        if self.failed_check().is_none() && self.is_sent_back(&text, turn).await? {
            return Ok(Next::Step);
        }
        turn.guard.answer(&mut self.io.journal, text, finish)?;
        self.failed_check().map_or(Ok(Next::Answered), |reason| Err(Abort::Stopped(reason)))
    }

    /// Runs the hooks for the `answer`, and says whether one has the model go on.
    async fn is_sent_back(&mut self, answer: &str, turn: &mut Turn) -> Result<bool, Abort> {
        let objections = self.io.journal.conversation().current.times_sent_back;
        if !self.has_hooks(HookEvent::Stop) {
            return Ok(false);
        } else if objections >= MOST_OBJECTIONS {
            return self
                .io
                .journal
                .warn(t!("hook-too-many-objections", count = objections))
                .map(|()| false);
        }
        let heard =
            executor::hooks::stop(&mut self.context_for(turn), answer, objections > 0).await;
        let goes_on = match heard {
            Ok(findings) => findings.objection.is_some(),
            // The turn is at its end anyway, and its answer must not be lost.
            Err(Abort::Cancelled | Abort::Stopped(_)) => false,
            Err(abort) => return Err(abort),
        };
        self.io
            .journal
            .record_all(goes_on.then(|| Event::Remark { text: answer.into() }))
            .map(|()| goes_on)
    }

    fn check_limit(&self) -> Duration {
        let (current, usual) =
            (&self.io.journal.conversation().current, self.settings().check_timeout);
        let piece = current.focusing.samples.last().and_then(|sample| sample.focus.piece());
        let is_guess =
            !current.focusing.is_left && piece.is_some_and(|piece| piece.extent.is_guess());
        let longest = current.checks.longest_ms.filter(|_| is_guess).map(Duration::from_millis);
        longest.map_or(usual, |longest| {
            usual.min(longest.saturating_mul(GUESS_PATIENCE) + GUESS_GRACE)
        })
    }

    /// Why the turn has failed, if its latest check has.
    pub(super) fn failed_check(&self) -> Option<StopReason> {
        let checks = &self.io.journal.conversation().current.checks;
        checks.is_failing.then_some(StopReason::CheckFailed { runs: checks.failures })
    }

    /// The check, if it has not seen the latest changes. A script also wants to hear of a task for which nothing was changed.
    fn due_check(&self) -> Option<String> {
        let (conversation, policy) = (self.io.journal.conversation(), self.approver.policy());
        let (checks, is_try) =
            (&conversation.current.checks, conversation.current.focusing.try_number > 0);
        let is_task = || !locate::is_question(&locate::prose(&conversation.current.focusing.task));
        let is_unproven =
            checks.failures == 0 && (is_try || !self.approver.is_attended()) && is_task();
        let may_run = !policy.plan_mode && !policy.dry_run && !policy.is_read_only;
        self.settings().check.clone().filter(|_| may_run && (checks.is_outdated || is_unproven))
    }
}

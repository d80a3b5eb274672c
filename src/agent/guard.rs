//! Notices a turn that is getting nowhere.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::agent_io::{Abort, Journal};
use crate::bus::{
    Action, CommandState, Decider, Detail, Event, Finish, Status, StopReason, Verdict,
};
use crate::conversation::{Exchange, Step};
use crate::plain;
use crate::tools::{ToolKind, ToolSet};

/// The longest cycle that counts as one.
const CYCLE: usize = 5;
/// After this many steps in a row that only repeat recent ones the model is told. One more stops it.
const REPEATS: u32 = 2;
const LISTED: usize = 12;
const UNUSABLE: u32 = 4;
const FAILURES: u32 = 6;
const REPEATING: &str = "You are repeating calls that you have already made, with the same results. Do something different, or answer now.";

#[derive(Clone, Default)]
pub struct Guard {
    recent: VecDeque<u64>,
    repeats: u32,
    unusable: u32,
    failures: u32,
    steps: usize,
    commands: usize,
    failed_to_write: bool,
    changed: BTreeSet<String>,
    /// Each call, and how it failed if it did.
    tried: Vec<String>,
}

impl Guard {
    pub fn count_step(&mut self) {
        self.steps += 1;
    }

    pub fn has_steps(&self) -> bool {
        self.steps > 0
    }

    /// Looks at the latest step, and warns the model or stops the turn if that gets nowhere.
    /// `has_acted` is whether the step held a valid call.
    pub fn judge(&mut self, journal: &mut Journal, has_acted: bool) -> Result<(), Abort> {
        let Some(step) = journal.conversation().turn().next() else { return Ok(()) };
        self.note(step);
        self.unusable = if has_acted { 0 } else { self.unusable + 1 };
        if has_acted {
            self.count_failures_and_repeats(step);
        }
        Err(Abort::Stopped(if self.unusable >= UNUSABLE {
            StopReason::UnusableReplies { count: UNUSABLE }
        } else if self.repeats > REPEATS {
            StopReason::Repeating
        } else if self.failures >= FAILURES {
            StopReason::Failures { count: FAILURES }
        } else if has_acted && self.repeats == REPEATS {
            return journal.record(Event::Correction { text: REPEATING.into(), call: None });
        } else {
            return Ok(());
        }))
    }

    /// Records the model's answer. Models often claim success after edits that failed, so the user is warned of that.
    pub fn answer(&self, journal: &mut Journal, text: String, finish: Finish) -> Result<(), Abort> {
        journal.record(Event::Answer { text })?;
        if self.failed_to_write && self.changed.is_empty() && self.commands == 0 {
            journal.warn("The model's edits failed, and no file was changed.".into())?;
        }
        if finish == Finish::Length {
            Err(Abort::Stopped(StopReason::AnswerCutOff))
        } else {
            Ok(())
        }
    }

    fn note(&mut self, step: &Step) {
        self.changed.extend(step.changed.iter().cloned());
        for exchange in step.exchanges.iter().filter(|exchange| exchange.call.name != "give_up") {
            let args = serde_json::from_str(&exchange.call.arguments).unwrap_or_default();
            let call = Action { id: String::new(), tool: exchange.call.name.clone(), args };
            let failure = (!exchange.is_ok()).then(|| {
                format!(" ({})", plain::one_line(exchange.result.lines().next().unwrap_or(""), 80))
            });
            self.tried.push(format!(
                "{} {}{}",
                call.tool,
                plain::first_line(call.target(), 80),
                failure.unwrap_or_default()
            ));
            let ran =
                exchange.is_command() && matches!(exchange.decision, Some((Verdict::Accepted, _)));
            self.commands += usize::from(ran);
            let is_edit = ToolSet::built_in()
                .find(&call.tool)
                .is_some_and(|tool| tool.kind == ToolKind::Edit);
            self.failed_to_write |=
                is_edit && exchange.decision.is_none() && exchange.status == Status::Failed;
        }
    }

    fn count_failures_and_repeats(&mut self, step: &Step) {
        let exchanges = || step.exchanges.iter();
        // While the user decides on each step, the user is the guard against failures.
        let is_attended =
            exchanges().any(|exchange| matches!(exchange.decision, Some((_, Decider::User))));
        self.failures =
            if is_attended || exchanges().any(Exchange::is_ok) { 0 } else { self.failures + 1 };
        let mut hasher = DefaultHasher::new();
        for Exchange { call, result, .. } in exchanges() {
            (&call.name, &call.arguments, result).hash(&mut hasher);
        }
        // To look again and again at a job that is still silent is no loop. The step limit ends it.
        let is_waiting = exchanges().all(|exchange| {
            let is_running = matches!(
                exchange.detail,
                Some(Detail::Command { state: CommandState::Running, .. })
            );
            is_running && !exchange.is_command()
        });
        self.repeats = if self.recent.contains(&hasher.finish()) && !is_waiting {
            self.repeats + 1
        } else {
            0
        };
        self.recent.push_front(hasher.finish());
        self.recent.truncate(CYCLE);
    }

    /// Tells the user that the model gave up for `reason` in the step `last`, and what it had tried.
    pub fn describe_giving_up(&self, reason: &str, last: Option<&Step>) -> String {
        let mut all = self.clone();
        if let Some(step) = last {
            all.note(step);
        }
        let earlier = all.tried.len().saturating_sub(LISTED);
        let skipped = (earlier > 0).then(|| plain::counted(earlier, "earlier call"));
        let tried: String =
            skipped.iter().chain(&all.tried[earlier..]).map(|call| format!("\n- {call}")).collect();
        let changed = plain::join_truncated(&Vec::from_iter(all.changed), LISTED);
        let or_nothing =
            |text: String| if text.trim().is_empty() { " nothing".into() } else { text };
        format!(
            "The model gave up: {}\nIt tried:{}\nIt changed:{}",
            plain::clip(reason, 2000),
            or_nothing(tried),
            or_nothing(format!(" {changed}"))
        )
    }

    /// Tells the user why the turn was stopped, and what it had done.
    pub fn describe_stop(&self, reason: &StopReason) -> String {
        let changed = Vec::from_iter(self.changed.iter().map(String::as_str)).join(", ");
        format!(
            "Stopped: {}. In {} it changed {} and ran {}. To go on, send another prompt (headless: --continue).",
            reason,
            plain::counted(self.steps, "step"),
            if changed.is_empty() { "no file".into() } else { plain::clip(&changed, 400) },
            plain::counted(self.commands, "command"),
        )
    }
}

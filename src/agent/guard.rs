//! Notices a turn that is getting nowhere.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;

use crate::agent_io::{Abort, Journal};
use crate::bus::{
    Action, CommandState, Decider, Detail, Event, Finish, Status, StopReason, Unusable, Verdict,
};
use crate::conversation::{Exchange, Step};
use crate::locale::t;
use crate::plain;
use crate::tools::ToolKind;

/// The longest cycle that counts as one.
const CYCLE: usize = 5;
/// After this many steps in a row that only repeat recent ones the model is told. One more stops it.
const REPEATS: u32 = 2;
/// The same where a command is among them. To run one again and again is how a flaky test is caught.
const RERUNS: u32 = 10;
const LISTED: usize = 12;
const UNUSABLE: u32 = 4;
const FAILURES: u32 = 6;
const REPEATING: &str = "You are repeating calls that you have already made, with the same results. Do something different, or answer now.";

/// What a turn has done so far, and the signs that it is stuck.
#[derive(Default)]
pub struct Guard {
    recent: VecDeque<u64>,
    repeats: u32,
    /// Whether a command has run in one of the steps that repeat, and whether the model has been told of them.
    has_rerun: bool,
    is_warned: bool,
    /// Where the model has said that it stands, at the step limit.
    pub last_words: String,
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
    /// `flaw` is what was wrong with the step, if it held no valid call.
    pub fn judge(&mut self, journal: &mut Journal, flaw: Option<Unusable>) -> Result<(), Abort> {
        let has_acted = flaw.is_none();
        self.note_step(journal);
        let Some(step) = journal.conversation().turn().next() else { return Ok(()) };
        self.unusable = if has_acted { 0 } else { self.unusable + 1 };
        if has_acted {
            self.count_failures_and_repeats(step);
        }
        let is_repeating =
            has_acted && self.repeats >= if self.has_rerun { RERUNS } else { REPEATS };
        if let Some(last) = flaw.filter(|_| self.unusable >= UNUSABLE) {
            Err(Abort::Stopped(StopReason::UnusableReplies { count: UNUSABLE, last }))
        } else if is_repeating && self.is_warned {
            Err(Abort::Stopped(StopReason::Repeating))
        } else if self.failures >= FAILURES {
            Err(Abort::Stopped(StopReason::Failures { count: FAILURES }))
        } else if is_repeating {
            self.is_warned = true;
            journal.record(Event::Correction { text: REPEATING.into(), call: None })
        } else {
            Ok(())
        }
    }

    /// Records the model's answer. Models often claim success after edits that failed, so the user is warned of that.
    pub fn answer(&self, journal: &mut Journal, text: String, finish: Finish) -> Result<(), Abort> {
        journal.record(Event::Answer { text })?;
        if self.failed_to_write && self.changed.is_empty() && self.commands == 0 {
            journal.warn(t!("warning-edits-failed"))?;
        }
        match finish {
            Finish::Length => Err(Abort::Stopped(StopReason::AnswerCutOff)),
            _ => Ok(()),
        }
    }

    /// Takes note of what the latest step has tried and changed.
    pub fn note_step(&mut self, journal: &Journal) {
        let Some(step) = journal.conversation().turn().next() else { return };
        self.changed.extend(step.changed.iter().cloned());
        let tries = step.exchanges.iter().filter(|tried| tried.kind() != Some(ToolKind::GiveUp));
        for exchange in tries {
            let args = serde_json::from_str(&exchange.call.arguments).unwrap_or_default();
            let call = Action { id: String::new(), tool: exchange.call.name.clone(), args };
            let mut tried = format!("{} {}", call.tool, plain::first_line(call.target(), 80));
            if !exchange.is_ok() {
                let failure = exchange.result.lines().next().unwrap_or("");
                tried += &format!(" ({})", plain::one_line(failure, 80));
            }
            self.tried.push(tried);
            let is_accepted = matches!(exchange.decision, Some((Verdict::Accepted, _)));
            self.commands += usize::from(exchange.is_command() && is_accepted);
            let is_edit = exchange.kind().is_some_and(|kind| kind.changes_files());
            self.failed_to_write |=
                is_edit && exchange.decision.is_none() && exchange.status == Status::Failed;
        }
    }

    fn count_failures_and_repeats(&mut self, step: &Step) {
        let exchanges = || step.exchanges.iter();
        // While the user decides on each step, the user is the guard against failures.
        let is_attended =
            exchanges().any(|exchange| matches!(exchange.decision, Some((_, Decider::User))));
        // A test that fails has run all the same. The shell gives 126 and 127 for a command that has not.
        let has_run = exchanges().any(|exchange| {
            exchange.is_command() && matches!(exchange.detail, Some(Detail::Command { state: CommandState::Exited(code), .. }) if !matches!(code, 126 | 127))
        });
        self.failures = if is_attended || has_run || exchanges().any(Exchange::is_ok) {
            0
        } else {
            self.failures + 1
        };
        let mut hasher = DefaultHasher::new();
        for exchange @ Exchange { call, result, pictures, .. } in exchanges() {
            // Its first line has its number.
            let is_subagent = exchange.kind() == Some(ToolKind::Subagent);
            let result = result
                .split_once('\n')
                .filter(|_| is_subagent)
                .map_or(&**result, |(_, answer)| answer);
            let pictures = pictures.iter().map(|placed| placed.picture.content.hash());
            (&call.name, &call.arguments, result, Vec::from_iter(pictures)).hash(&mut hasher);
        }
        // To look again and again at a job that is still silent is no loop. The step limit ends it.
        let is_waiting = exchanges().all(|exchange| {
            matches!(exchange.detail, Some(Detail::Command { state: CommandState::Running, .. }))
                && !exchange.is_command()
        });
        let is_repeat = self.recent.contains(&hasher.finish()) && !is_waiting;
        self.repeats = if is_repeat { self.repeats + 1 } else { 0 };
        self.has_rerun = is_repeat && (self.has_rerun || has_run);
        self.is_warned &= is_repeat;
        self.recent.push_front(hasher.finish());
        self.recent.truncate(CYCLE);
    }

    /// Tells the user that the model gave up for `reason`, and what it had tried.
    pub fn describe_giving_up(&self, reason: &str) -> String {
        let count = self.tried.len().saturating_sub(LISTED);
        let earlier = (count > 0).then(|| t!("turn-earlier-calls", count));
        let tried = earlier.iter().chain(&self.tried[count..]).map(|call| format!("\n- {call}"));
        let changed = plain::join_truncated(&Vec::from_iter(self.changed.iter().cloned()), LISTED);
        let [tried, changed] = [tried.collect(), format!(" {changed}")]
            .map(|text| if text.trim().is_empty() { t!("turn-nothing") } else { text });
        t!("turn-given-up", reason = plain::clip(reason, 2000), tried, changed)
    }

    /// Tells the user why the turn was stopped, and what it had done.
    pub fn describe_stop(&self, reason: &StopReason) -> String {
        if let StopReason::NoTryPassed { .. } = reason {
            return reason.to_string();
        }
        let changed = match plain::clip(&self.changed.iter().join(", "), 400) {
            none if none.is_empty() => t!("turn-no-file"),
            files => files.into_owned(),
        };
        let Self { steps, commands, .. } = self;
        let words = (!self.last_words.is_empty()).then(|| {
            format!("\n{}", t!("turn-last-words", words = plain::clip(&self.last_words, 2000)))
        });
        t!("turn-stopped", reason = reason.to_string(), steps, changed, commands)
            + &words.unwrap_or_default()
    }
}

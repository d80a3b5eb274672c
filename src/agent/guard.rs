//! Notices a turn that is getting nowhere.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::conversation::Step;
use crate::bus::{Action, Decider, Verdict};
use crate::plain;

/// The longest cycle that counts as one.
const CYCLE: usize = 5;
/// After this many steps in a row that only repeat recent ones the model is told. One more stops it.
const REPEATS: u32 = 2;
const LISTED: usize = 12;
const UNUSABLE: u32 = 4;
const FAILURES: u32 = 6;

#[derive(Clone, Default)]
pub struct Guard {
    recent: VecDeque<u64>,
    repeats: u32,
    unusable: u32,
    failures: u32,
    pub steps: usize,
    commands: usize,
    failed_to_write: bool,
    changed: BTreeSet<String>,
    /// Each call, and how it failed if it did.
    tried: Vec<String>,
}

pub enum Finding {
    Fine,
    /// For the model.
    Warn(String),
    /// For the user.
    Abort(String),
}

impl Guard {
    /// `acted` is whether the step held a valid call.
    pub fn after(&mut self, step: &Step, acted: bool) -> Finding {
        self.note(step);
        self.judge(step, acted)
    }

    fn note(&mut self, step: &Step) {
        self.changed.extend(step.changed.iter().cloned());
        for exchange in step.exchanges.iter().filter(|it| it.call.name != "give_up") {
            let args = serde_json::from_str(&exchange.call.arguments).unwrap_or_default();
            let call = Action { id: String::new(), tool: exchange.call.name.clone(), args };
            let failure = (!exchange.ok).then(|| {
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
            self.failed_to_write |= exchange.decision.is_none()
                && exchange.result != super::act::SKIPPED
                && ["write_file", "edit_file", "replace_pattern"].contains(&&*exchange.call.name);
        }
    }

    fn judge(&mut self, step: &Step, acted: bool) -> Finding {
        self.unusable = if acted { 0 } else { self.unusable + 1 };
        if self.unusable >= UNUSABLE {
            return Finding::Abort(format!(
                "{UNUSABLE} replies in a row could not be used; try another --protocol, or a stronger model"
            ));
        } else if !acted {
            return Finding::Fine;
        }

        // While the user decides on each step, the user is the guard against failures.
        let attended =
            step.exchanges.iter().any(|it| matches!(it.decision, Some((_, Decider::User))));
        let failed = !attended && step.exchanges.iter().all(|it| !it.ok);
        self.failures = if failed { self.failures + 1 } else { 0 };
        let mut hasher = DefaultHasher::new();
        step.exchanges
            .iter()
            .for_each(|it| (&it.call.name, &it.call.arguments, &it.result).hash(&mut hasher));
        let print = hasher.finish();
        // To look again and again at a job that is still silent is no loop. The step limit ends it.
        let is_waiting = step
            .exchanges
            .iter()
            .all(|it| it.call.name == "job" && it.result.contains(" is running"));
        self.repeats =
            if self.recent.contains(&print) && !is_waiting { self.repeats + 1 } else { 0 };
        self.recent.push_front(print);
        self.recent.truncate(CYCLE);

        if self.repeats > REPEATS {
            Finding::Abort("the model kept repeating the same calls with the same results".into())
        } else if self.failures >= FAILURES {
            Finding::Abort(format!("{FAILURES} steps in a row ended in errors"))
        } else if self.repeats >= REPEATS {
            Finding::Warn("You are repeating calls that you have already made, with the same results. Do something different, or answer now.".into())
        } else {
            Finding::Fine
        }
    }

    /// Models often claim success after that.
    pub fn only_failed_to_write(&self) -> bool {
        self.failed_to_write && self.changed.is_empty() && self.commands == 0
    }

    /// The model has given up for `reason`, in the step `last`.
    pub fn surrender(&self, reason: &str, last: Option<&Step>) -> String {
        let mut all = self.clone();
        last.into_iter().for_each(|step| all.note(step));
        let earlier = all.tried.len().saturating_sub(LISTED);
        let skipped = (earlier > 0).then(|| plain::counted(earlier, "earlier call"));
        let tried: String =
            skipped.iter().chain(&all.tried[earlier..]).map(|it| format!("\n- {it}")).collect();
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

    /// A stop for `cause`, with what the turn has done.
    pub fn report(&self, cause: &str) -> String {
        let changed = Vec::from_iter(self.changed.iter().map(String::as_str)).join(", ");
        format!(
            "Stopped: {}. In {} it changed {} and ran {}. To go on, send another prompt (headless: --continue).",
            cause.trim_end_matches('.'),
            plain::counted(self.steps, "step"),
            if changed.is_empty() { "no file".into() } else { plain::clip(&changed, 400) },
            plain::counted(self.commands, "command"),
        )
    }
}

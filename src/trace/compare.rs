//! Two sessions, from where they part.

use super::{StepRecord, Trace};
use crate::bus::Comparison;
use crate::page::Block;
use crate::plain;
use crate::timeline::Tally;

pub fn compare(both: [&Trace; 2]) -> Comparison {
    // A fork's copy of a step keeps its times.
    let mark = |step: StepRecord| {
        (step.number(), step.moment().at, step.sent().map(|sent| sent.hash.clone()))
    };
    let pairs = both[0].steps().zip(both[1].steps());
    let shared = pairs.take_while(|(one, other)| mark(*one) == mark(*other)).count();
    let longest = both[0].steps().len().max(both[1].steps().len());
    let [mut left, mut right] =
        both.map(|trace| trace.steps().skip(shared).map(StepRecord::in_brief));
    let steps =
        (shared..longest).map(|_| [left.next(), right.next()].map(Option::unwrap_or_default));
    Comparison {
        ids: both.map(|trace| trace.id.clone()),
        shared: match shared {
            0 => "They share no step.".into(),
            _ if shared == longest => "Neither has a step of its own yet.".into(),
            _ => format!("They part after step {shared}."),
        },
        rows: [both.map(|trace| vec![totals(trace, shared)])].into_iter().chain(steps).collect(),
    }
}

fn totals(recording: &Trace, shared: usize) -> Block {
    let own = recording.steps().skip(shared).map(StepRecord::step);
    let tally: Tally = own.clone().map(|step| &step.tally).sum();
    let time = own.map(|step| step.timing.total()).fold(0, u64::saturating_add);
    let counts = [(tally.steps, "step"), (tally.repairs, "repair"), (tally.errors, "error")];
    let counts = counts.map(|(count, noun)| plain::counted(count as usize, noun)).join(", ");
    let tokens = tally.tokens();
    Block::text(
        format!("Session {}", recording.id),
        format!("{counts}, {tokens} tokens, {}", plain::span(time)),
    )
}

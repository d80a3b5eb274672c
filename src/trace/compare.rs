//! Two sessions, from where they part.

use super::{StepRecord, Tally, Trace};
use crate::bus::{Block, Comparison};
use crate::plain;

pub fn compare(both: [&Trace; 2]) -> Comparison {
    // A fork's copy of a step keeps its times.
    let mark =
        |step: StepRecord| (step.number(), step.moment().at, step.sent().map(|it| it.hash.clone()));
    let pairs = both[0].steps().zip(both[1].steps());
    let shared = pairs.take_while(|(one, other)| mark(*one) == mark(*other)).count();
    let longest = both[0].steps().len().max(both[1].steps().len());
    let [mut left, mut right] = both.map(|it| it.steps().skip(shared).map(StepRecord::in_brief));
    let steps =
        (shared..longest).map(|_| [left.next(), right.next()].map(Option::unwrap_or_default));
    Comparison {
        ids: both.map(|it| it.id.clone()),
        shared: match shared {
            0 => "They share no step.".into(),
            _ if shared == longest => "Neither has a step of its own yet.".into(),
            _ => format!("They part after step {shared}."),
        },
        rows: [both.map(|it| vec![totals(it, shared)])].into_iter().chain(steps).collect(),
    }
}

fn totals(recording: &Trace, shared: usize) -> Block {
    let (mut tally, own) = (Tally::default(), recording.steps().skip(shared));
    own.clone().flat_map(StepRecord::events).for_each(|it| tally.apply(&it.event));
    let time = own.map(|step| step.timing().total()).fold(0, u64::saturating_add);
    let counts = [(tally.steps, "step"), (tally.repairs, "repair"), (tally.errors, "error")];
    let counts = counts.map(|(count, noun)| plain::counted(count as usize, noun)).join(", ");
    let tokens = tally.input_tokens + tally.output_tokens;
    Block::text(
        format!("Session {}", recording.id),
        format!("{counts}, {tokens} tokens, {}", plain::span(time)),
    )
}

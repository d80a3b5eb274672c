//! Compares two sessions, from the step at which they diverge.

use itertools::{Itertools, chain};

use super::{StepRecord, Trace, totals};
use crate::bus::Comparison;
use crate::locale::t;
use crate::page::Block;
use crate::timeline::Tally;

pub fn compare(both: [&Trace; 2]) -> Comparison {
    // A fork's copy of a step keeps its times.
    let identity = |step: StepRecord| {
        (step.number(), step.moment().at, step.sent().map(|sent| sent.hash.clone()))
    };
    let pairs = both[0].steps().zip(both[1].steps());
    let shared = pairs.take_while(|(one, other)| identity(*one) == identity(*other)).count();
    let [left, right] = both.map(|trace| trace.steps().skip(shared).map(StepRecord::in_brief));
    let steps = left.zip_longest(right).map(|pair| pair.or_default().into());
    let rows = Vec::from_iter(chain([both.map(|trace| vec![summary(trace, shared)])], steps));
    let shared = match (shared, rows.len()) {
        (0, _) => t!("page-compare-unrelated"),
        (_, 1) => t!("page-compare-same"),
        (step, _) => t!("page-compare-diverge", step),
    };
    Comparison { ids: both.map(|trace| trace.id.clone()), shared, rows }
}

/// Sums up the steps of `trace` that follow the `shared` ones.
fn summary(trace: &Trace, shared: usize) -> Block {
    let (tally @ Tally { steps, repairs, errors, .. }, time) = totals(trace.steps().skip(shared));
    let text = t!("page-compare-totals", steps, repairs, errors, tokens = tally.tokens(), time);
    Block::text(t!("page-compare-session", id = &trace.id), text)
}

//! The page on what a session has cost, turn by turn.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::locale::t;
use crate::page::{Block, Body};
use crate::plain;
use crate::timeline::Step;
use crate::trace::Trace;

/// What some steps have taken.
#[derive(Default)]
struct Spent {
    steps: u32,
    input: u64,
    cached: u64,
    output: u64,
    dollars: Option<f64>,
    milliseconds: u64,
    /// The requests whose tokens the server did not count.
    uncounted: u32,
    /// Those that were counted, and have no price.
    unpriced: u32,
}

impl Spent {
    fn of<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut sum = Self::default();
        for step @ Step { tally, timing, sent, cost, .. } in steps {
            sum.steps += tally.steps;
            sum.input += tally.input_tokens;
            sum.cached += step.cached;
            sum.output += tally.output_tokens;
            sum.dollars =
                sum.dollars.into_iter().chain(tally.cost).reduce(|one, other| one + other);
            sum.milliseconds = sum.milliseconds.saturating_add(timing.total());
            sum.uncounted += u32::from(sent.is_some() && cost.is_some() && tally.tokens() == 0);
            sum.unpriced += u32::from(tally.tokens() > 0 && tally.cost.is_none());
        }
        sum
    }

    /// Returns its cells. A figure that is not known is a question mark, and one that lacks a part has a plus.
    fn cells(&self) -> [String; 6] {
        let figure = |known: Option<String>, gaps: u32| match (known, gaps) {
            (Some(figure), 0) => figure,
            (Some(figure), _) => figure + "+",
            (None, 0) => "–".into(),
            (None, _) => "?".into(),
        };
        let is_counted = self.input + self.output > 0;
        let tokens = |count: u64| figure(is_counted.then(|| count.to_string()), self.uncounted);
        let share = (100 * self.cached.min(self.input)).checked_div(self.input);
        [
            self.steps.to_string(),
            tokens(self.input),
            share.map_or_else(|| figure(None, self.uncounted), |share| format!("{share}%")),
            tokens(self.output),
            figure(self.dollars.map(plain::dollars), self.uncounted + self.unpriced),
            plain::span(self.milliseconds),
        ]
    }
}

pub fn session(trace: &Trace) -> Vec<Block> {
    let all = || trace.steps().map(|step| step.step()).chain([trace.timeline().next_step()]);
    let total = Spent::of(all());
    let heading = [
        t!("page-spent.steps"),
        t!("page-spent.input"),
        t!("page-spent.cached"),
        t!("page-spent.output"),
        t!("page-spent.cost"),
        t!("page-spent.time"),
    ];
    let mut rows = vec![(String::new(), heading)];
    rows.push((t!("page-spent.all"), total.cells()));
    let is_first = |step: &crate::trace::StepRecord| {
        step.turn().next().is_some_and(|first| first.number() == step.number())
    };
    for (turn, first) in (1..).zip(trace.steps().filter(is_first)) {
        let cells = Spent::of(first.turn().map(|step| step.step())).cells();
        rows.push((format!("{turn} {}", plain::one_line(first.task(), 20)), cells));
    }
    let mut blocks = vec![Block::new(t!("page-spent"), table(rows))];

    let unpriced = all().filter(|step| step.tally.tokens() > 0 && step.tally.cost.is_none());
    let models = unpriced.filter_map(|step| Some(&step.model.as_ref()?.name)).unique();
    let mut gaps = Vec::from_iter(models.map(|model| t!("page-spent.unpriced", model)));
    gaps.extend((total.uncounted > 0).then(|| t!("page-spent.uncounted", count = total.uncounted)));
    blocks.extend((!gaps.is_empty()).then(|| Block::text(t!("page-unknown"), gaps.join("\n"))));
    blocks
}

/// Lines up the figures of `rows`, each of which has a label before them.
fn table(rows: Vec<(String, [String; 6])>) -> Body {
    let widest = |column: usize| rows.iter().map(|row| row.1[column].width()).fold(0, usize::max);
    let widths: [usize; 6] = std::array::from_fn(widest);
    let line = |(label, cells): (String, [String; 6])| {
        let aligned = |(cell, width): (&String, usize)| " ".repeat(width - cell.width()) + cell;
        let figures = cells.iter().zip(widths).map(aligned).join("   ");
        (label, figures)
    };
    Body::Facts(rows.into_iter().map(line).collect())
}

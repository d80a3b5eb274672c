//! The pages on what fills the context window, and on where a turn's time and tokens went.

use itertools::Itertools;

use crate::bus::{Event, Usage};
use crate::locale::{self, t};
use crate::page::{Bar, Block, Body};
use crate::plain;
use crate::timeline::Step;
use crate::trace::{StepRecord, totals};

/// The name and the shade of each part of a step's timing.
const TIME_PARTS: [(&str, usize); 4] = [
    ("page-time.waiting", 3),
    ("page-time.first", 2),
    ("page-time.generation", 0),
    ("page-time.tool", 1),
];
/// A chart of a turn has this many steps on either side of the one that is inspected.
const REACH: u32 = 100;

/// Creates a bar of one shade, with the message `id` as its label.
fn bar(id: &str, shade: usize, share: f64, note: String) -> Bar {
    Bar { label: locale::text(id), parts: vec![(shade, share)], note, is_current: false }
}

pub fn context(step: StepRecord) -> Vec<Block> {
    if step.step().agent().is_some() {
        return vec![growth(step)];
    }
    let no_request = || Block::text(t!("page-window"), t!("page-window.no-request"));
    let compactions = step.compactions().filter(|(from, _)| *from <= step.number()).rev();
    let mut compactions =
        compactions.map(|(step, event)| t!("page-compactions.line", step, what = event.describe()));
    let compactions = Some(compactions.join("\n")).filter(|text| !text.is_empty());
    let compactions = compactions.unwrap_or(t!("page-compactions.none"));
    let mut blocks = vec![window(step).unwrap_or_else(no_request)];
    blocks.push(Block::text(t!("page-compactions"), compactions));
    let past = step.past().iter().rev().map(|line| &line.event);
    // Only the latest text of each file counts, and only the latest system prompt.
    let loaded = past.clone().filter_map(|event| match event {
        Event::Conventions { path, text, .. } => {
            Some((Some(path), t!("page-conventions", path), text))
        }
        Event::SystemPrompt { path, text } => Some((None, t!("page-system-prompt", path), text)),
        _ => None,
    });
    let loaded = Vec::from_iter(loaded.unique_by(|(path, ..)| *path));
    blocks.extend(loaded.into_iter().rev().map(|(_, title, text)| Block::text(title, text)));
    blocks.retain(Block::has_body);
    blocks.extend(past.clone().find_map(|event| match event {
        Event::Map { text } if !text.is_empty() => Some(Block::text(t!("page-map"), text)),
        _ => None,
    }));
    let mut turn = past.take_while(|event| !matches!(event, Event::Prompt { .. }));
    blocks.extend(turn.find_map(|event| match event {
        Event::Briefing(briefing) => Some(Block::text(t!("page-briefing"), &briefing.text)),
        _ => None,
    }));
    blocks
}

/// Charts the size of each request around `step`. That is all that another agent tells of its context.
fn growth(step: StepRecord) -> Block {
    let near = step.trace.steps().filter(|other| {
        other.number().abs_diff(step.number()) <= REACH && other.step().usage().input > 0
    });
    let bars = chart(near, step.number(), |other| {
        let Usage { input, cached, .. } = other.usage();
        let percent =
            other.context.and_then(|used| used.percent()).map(|percent| format!(" {percent:3}%"));
        let parts = [(3, cached.min(input)), (2, input.saturating_sub(cached))];
        (
            parts.map(|(shade, tokens)| (shade, f64::from(tokens))).into(),
            format!("{input:7}{}", percent.unwrap_or_default()),
        )
    });
    Some(Block::new(t!("page-growth"), bars))
        .filter(Block::has_body)
        .unwrap_or_else(|| Block::text(t!("page-window"), t!("page-growth.unknown")))
}

/// Charts what fills the context window in the request of `step`, if it has one.
pub fn window(step: StepRecord) -> Option<Block> {
    let (fill, step) = (step.sent()?.fill, step.step());
    let parts = [
        ("page-window.instructions", f64::from(fill.instructions)),
        ("page-window.conventions", f64::from(fill.conventions)),
        ("page-window.tools", f64::from(fill.tools)),
        ("page-window.map", f64::from(fill.map)),
        ("page-window.history", f64::from(fill.history)),
        ("page-window.observations", f64::from(fill.observations)),
    ];
    let estimate = f64::from(fill.total().max(1));
    let used = step.context?;
    let (total, size) = (f64::from(used.tokens), used.window);
    let full = size.map_or(total, f64::from).max(total);
    let sized = |id, shade, tokens: f64| {
        bar(id, shade, tokens / full, format!("{tokens:6.0} {:3.0}%", 100.0 * tokens / full))
    };
    let mut bars = Vec::from(parts.map(|(id, tokens)| sized(id, 0, tokens / estimate * total)));
    let pictures = f64::from(fill.pictures) / estimate * total;
    bars.extend((fill.pictures > 0).then(|| sized("page-window.pictures", 0, pictures)));
    bars.extend(size.map(|_| sized("page-window.free", 3, full - total)));
    let method =
        if used.is_counted { t!("page-window.counted") } else { t!("page-window.estimated") };
    let title = match size.zip(used.percent()) {
        Some((size, percent)) => {
            t!("page-window.title", tokens = used.tokens, size, percent, method)
        }
        None => t!("page-window.title-without-size", tokens = total as u64, method),
    };
    Some(Block::new(title, Body::Bars(bars)))
}

pub fn time(step: StepRecord) -> Vec<Block> {
    let timing = step.step().timing;
    let own = TIME_PARTS.iter().zip(timing.parts()).map(|(&(id, shade), time)| {
        bar(id, shade, time as f64 / timing.total().max(1) as f64, plain::span(time))
    });
    let about = plain::span(timing.total());
    let own =
        Block::new(t!("page-step-about", step = step.number(), about), Body::Bars(own.collect()));

    let near = step.turn().filter(|other| other.number().abs_diff(step.number()) <= REACH);
    // A long wait at a review must not shrink all the work to nothing.
    let work = near.clone().map(|other| other.step().timing.work()).fold(1, u64::max);
    let times = chart(near.clone(), step.number(), |other| {
        let parts = TIME_PARTS.iter().zip(other.timing.waiting_at_most(work).parts());
        let parts = parts.map(|(&(_, shade), time)| (shade, time as f64));
        (parts.collect(), plain::span(other.timing.total()))
    });
    let tokens = chart(near, step.number(), |other| {
        let Usage { input, cached, output, .. } = other.usage();
        let parts = [(3, cached.min(input)), (2, input.saturating_sub(cached)), (0, output)];
        let parts = parts.map(|(shade, tokens)| (shade, f64::from(tokens)));
        (parts.into(), t!("page-tokens.bar", input, output))
    });

    let (tally, time) = totals(step.turn());
    let cost = tally.cost.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    let times = Block::new(t!("page-time.turn", time), times);
    vec![own, times, Block::new(t!("page-tokens.turn", tokens = tally.tokens(), cost), tokens)]
}

/// Charts `steps`, of which `measure` gives the parts and the note. The longest bar is a full one.
fn chart<'a>(
    steps: impl Iterator<Item = StepRecord<'a>>,
    current: u32,
    measure: impl Fn(&Step) -> (Vec<(usize, f64)>, String),
) -> Body {
    let (mut bars, mut longest) = (Vec::new(), 1.0f64);
    for step in steps {
        let (parts, note) = measure(step.step());
        longest = longest.max(parts.iter().map(|(_, length)| length).sum());
        let is_current = step.number() == current;
        let mark = if is_current { '▸' } else { ' ' };
        let label = format!("{mark}{} {}", step.number(), plain::one_line(&step.subject().0, 16));
        bars.push(Bar { label, parts, note, is_current });
    }
    for (_, length) in bars.iter_mut().flat_map(|bar| &mut bar.parts) {
        *length /= longest;
    }
    Body::Bars(bars)
}

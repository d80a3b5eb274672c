//! What fills the window, and where a turn's time and tokens went.

use std::collections::HashSet;

use crate::bus::{Event, TokenBreakdown, Usage};
use crate::page::{Bar, Block, Body};
use crate::plain;
use crate::timeline::{Tally, Timing};
use crate::trace::StepRecord;

/// The shade of each of [`Timing::NAMES`].
const SHADES: [usize; 4] = [3, 2, 0, 1];
/// A timeline has this many steps on either side of the one that is looked at.
const REACH: u32 = 100;

fn bar(label: &str, shade: usize, share: f64, note: String) -> Bar {
    Bar { label: label.into(), parts: vec![(shade, share)], note }
}

pub fn context(step: StepRecord) -> Vec<Block> {
    let mut blocks =
        vec![step.sent().map_or(
            Block::text("The window", "The log holds no request for this step."),
            |sent| window(step, sent.fill),
        )];
    let shrunk = step.shrinkings().filter(|(from, _)| *from <= step.number());
    let mut shrunk = Vec::from_iter(
        shrunk.map(|(from, event)| format!("For step {from}: {}", event.describe())),
    );
    shrunk.reverse();
    shrunk.extend(shrunk.is_empty().then(|| "Nothing: the conversation is sent whole.".into()));
    blocks.push(Block::text("Masked or summarised", shrunk.join("\n")));
    let past = || step.past().iter().rev().map(|line| &line.event);
    let mut named = HashSet::new();
    let loaded = past().filter_map(|event| match event {
        Event::Conventions { path, text, .. } => {
            named.insert(path.as_str()).then(|| Block::text(format!("Conventions: {path}"), text))
        }
        Event::SystemPrompt { path, text } => {
            named.insert("").then(|| Block::text(format!("System prompt: {path}"), text))
        }
        _ => None,
    });
    blocks.extend(
        Vec::from_iter(loaded)
            .into_iter()
            .rev()
            .filter(|block| block.body != Body::Text(String::new())),
    );
    blocks.extend(past().find_map(|event| match event {
        Event::Map { text } if !text.is_empty() => Some(Block::text("The map", text)),
        _ => None,
    }));
    blocks.extend(past().take_while(|event| !matches!(event, Event::Prompt { .. })).find_map(
        |event| match event {
            Event::Briefing(briefing) => Some(Block::text("Sent with the prompt", &briefing.text)),
            _ => None,
        },
    ));
    blocks
}

pub fn window(step: StepRecord, fill: TokenBreakdown) -> Block {
    let TokenBreakdown { instructions, conventions, tools, map, history, observations } = fill;
    let parts = [
        ("instructions", instructions),
        ("conventions", conventions),
        ("tools", tools),
        ("map", map),
        ("history", history),
        ("observations", observations),
    ];
    let guessed: f64 = parts.iter().map(|(_, tokens)| f64::from(*tokens)).sum::<f64>().max(1.0);
    // A count far below the guess is of some other thing, such as only the uncached part.
    let counted = step
        .step()
        .cost
        .map(|cost| f64::from(cost.usage.input))
        .filter(|&count| count >= guessed / 3.0);
    let total = counted.unwrap_or(guessed);
    let window = step.step().model.as_ref().and_then(|model| model.window).map(f64::from);
    let full = window.unwrap_or(total).max(total);
    let sized = |label, shade, tokens: f64| {
        bar(label, shade, tokens / full, format!("{tokens:6.0} {:3.0}%", 100.0 * tokens / full))
    };
    let mut bars =
        Vec::from(parts.map(|(name, tokens)| sized(name, 0, f64::from(tokens) / guessed * total)));
    bars.extend(window.map(|_| sized("free", 3, full - total)));
    let method = if counted.is_some() {
        "the total is the server's, the parts are estimates"
    } else {
        "all estimates"
    };
    let title = match window {
        Some(window) => format!("{total:.0} tokens of {window} ({method})"),
        None => format!("{total:.0} tokens; the window's size is not known ({method})"),
    };
    Block::new(title, Body::Bars(bars))
}

pub fn time(step: StepRecord) -> Vec<Block> {
    let timing = step.step().timing;
    let own = Timing::NAMES.iter().zip(SHADES).zip(timing.parts());
    let own = own.map(|((name, shade), time)| {
        bar(name, shade, time as f64 / timing.total().max(1) as f64, plain::span(time))
    });
    let near = || step.turn().filter(|other| other.number().abs_diff(step.number()) <= REACH);
    let label = |other: StepRecord| {
        let mark = if other.number() == step.number() { "▸" } else { " " };
        format!("{mark}{} {}", other.number(), plain::one_line(other.subject().0, 16))
    };
    // A coffee break at a review must not shrink all the work to nothing.
    let work = near().map(|other| other.step().timing.work()).fold(1, u64::max);
    let drawn = |other: StepRecord| other.step().timing.waiting_at_most(work);
    let longest = near().map(|other| drawn(other).total()).fold(1, u64::max) as f64;
    let times = near().map(|other| Bar {
        label: label(other),
        parts: SHADES
            .into_iter()
            .zip(drawn(other).parts().map(|time| time as f64 / longest))
            .collect(),
        note: plain::span(other.step().timing.total()),
    });
    let usage = |other: StepRecord| other.step().cost.map(|cost| cost.usage).unwrap_or_default();
    let largest = f64::from(near().map(|other| usage(other).total()).fold(1, u32::max));
    let tokens = near().map(|other| {
        let Usage { input, cached, output, .. } = usage(other);
        let parts = [(3, cached), (2, input.saturating_sub(cached)), (0, output)];
        Bar {
            label: label(other),
            parts: parts.map(|(shade, tokens)| (shade, f64::from(tokens) / largest)).into(),
            note: format!("{input} in, {output} out"),
        }
    });
    let turn = step.turn().map(StepRecord::step);
    let spent = turn.clone().map(|step| step.timing.total()).fold(0, u64::saturating_add);
    let tally: Tally = turn.map(|step| &step.tally).sum();
    let (used, cost) = (tally.tokens(), tally.cost.map(|cost| format!(", ${cost:.4}")));
    let legend = Vec::from_iter(
        Timing::NAMES
            .iter()
            .zip(SHADES)
            .map(|(name, shade)| format!("{} {name}", Bar::SHADES[shade])),
    )
    .join("  ");
    vec![
        Block::new(
            format!("Step {}: {}", step.number(), plain::span(timing.total())),
            Body::Bars(own.collect()),
        ),
        Block::new(
            format!("The turn: {}   {legend}", plain::span(spent)),
            Body::Bars(times.collect()),
        ),
        Block::new(
            format!(
                "Its tokens: {used}{}   ░ cached  ▒ other input  █ output",
                cost.unwrap_or_default()
            ),
            Body::Bars(tokens.collect()),
        ),
    ]
}

//! What fills the window, and where a turn's time and tokens went.

use std::collections::HashSet;

use crate::bus::{Bar, Block, Body, Event, TokenBreakdown, Usage};
use crate::plain;
use crate::trace::StepRecord;
use crate::trace::timing::Timing;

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
    let past = || step.past().iter().rev().map(|it| &it.event);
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
        Vec::from_iter(loaded).into_iter().rev().filter(|it| it.body != Body::Text(String::new())),
    );
    blocks.extend(past().find_map(|event| match event {
        Event::Map { text } if !text.is_empty() => Some(Block::text("The map", text)),
        _ => None,
    }));
    blocks.extend(past().take_while(|it| !matches!(it, Event::Prompt { .. })).find_map(|event| {
        match event {
            Event::Briefing(briefing) => Some(Block::text("Sent with the prompt", &briefing.text)),
            _ => None,
        }
    }));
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
    let counted =
        step.reply().map(|reply| f64::from(reply.usage.input)).filter(|&it| it >= guessed / 3.0);
    let total = counted.unwrap_or(guessed);
    let window = step.model().and_then(|model| model.window).map(f64::from);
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
    let timing = step.timing();
    let own = Timing::NAMES.iter().zip(SHADES).zip(timing.parts());
    let own = own.map(|((name, shade), time)| {
        bar(name, shade, time as f64 / timing.total().max(1) as f64, plain::span(time))
    });
    let steps = Vec::from_iter(
        step.turn().map(|it| (it, it.timing(), it.reply().map(|it| it.usage).unwrap_or_default())),
    );
    let near = || steps.iter().filter(|(it, ..)| it.number().abs_diff(step.number()) <= REACH);
    let label = |it: StepRecord| {
        format!(
            "{}{} {}",
            if it.number() == step.number() { "▸" } else { " " },
            it.number(),
            plain::one_line(it.deed().0, 16)
        )
    };
    // A coffee break at a review must not shrink all the work to nothing.
    let work =
        near().map(|(_, timing, _)| timing.total() - timing.waiting).max().unwrap_or(0).max(1);
    let drawn = |timing: &Timing| Timing { waiting: timing.waiting.min(work), ..*timing };
    let longest =
        near().map(|(_, timing, _)| drawn(timing).total()).max().unwrap_or(0).max(1) as f64;
    let times = near().map(|(it, timing, _)| Bar {
        label: label(*it),
        parts: SHADES
            .into_iter()
            .zip(drawn(timing).parts().map(|time| time as f64 / longest))
            .collect(),
        note: plain::span(timing.total()),
    });
    let largest = f64::from(near().map(|(.., usage)| usage.total()).max().unwrap_or(0).max(1));
    let tokens = near().map(|&(it, _, Usage { input, cached, output, .. })| Bar {
        label: label(it),
        parts: [(3, cached), (2, input.saturating_sub(cached)), (0, output)]
            .map(|(shade, tokens)| (shade, f64::from(tokens) / largest))
            .into(),
        note: format!("{input} in, {output} out"),
    });
    let spent = steps.iter().map(|(_, timing, _)| timing.total()).fold(0, u64::saturating_add);
    let used: u64 =
        step.turn().flat_map(StepRecord::usages).map(|usage| u64::from(usage.total())).sum();
    let cost = steps
        .iter()
        .filter_map(|(it, ..)| it.cost())
        .reduce(|a, b| a + b)
        .map(|it| format!(", ${it:.4}"));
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

//! A subagent's steps, as the trace lists them under its call.

use ratatui::text::Span;

use super::brief::{self, Cursor};
use crate::locale::t;
use crate::plain;
use crate::ui::panes::pad;
use crate::ui::text::{Budget, Row, Styled};
use crate::ui::theme;
use crate::ui::transcript::{Activity, Entry, Standing, Subagent};

/// The most rows that one subagent's steps take. They are its latest.
const MOST_ROWS: usize = 6;

/// Lays out the `subagents` that `entry` shows, in `height` rows if they can do with that. `indent`
/// is the width of the numbers of steps.
pub fn rows(
    subagents: &[&Subagent],
    entry: Entry,
    indent: usize,
    (width, height): (usize, usize),
    budget: &mut Budget,
) -> Vec<Row> {
    let most =
        (height.saturating_sub(3) / subagents.len().max(1)).saturating_sub(2).clamp(1, MOST_ROWS);
    let (room, mut rows) = (width.saturating_sub(indent + 2), Vec::new());
    for subagent in subagents {
        let is_working = subagent.transcript.activity != Activity::Idle;
        if !subagent.is_of(entry) {
            let (sign, style) = if is_working { Standing::Open } else { Standing::Good }.sign();
            let head = Styled::new(&" ".repeat(indent), theme::TEXT)
                .and(sign, style)
                .and("subagent ", theme::ACTION);
            rows.push(head.and(subagent.task(), theme::TEXT).row(width));
        }
        let (steps, hidden) = latest_rows(subagent, most, room, budget);
        let last = figures(subagent, hidden).row(room);
        let leads = std::iter::repeat_n("│ ", steps.len()).chain(["└ "]);
        for (mut row, lead) in steps.into_iter().chain([last]).zip(leads) {
            pad(&mut row, room, theme::TEXT);
            let style = if is_working { theme::ACCENT } else { theme::BORDER };
            row.spans.insert(0, Span::styled(format!("{}{lead}", " ".repeat(indent)), style));
            rows.push(row);
        }
    }
    rows
}

/// The rows of the latest entries of `subagent`, and how many entries are not wholly in them.
fn latest_rows(
    subagent: &Subagent,
    most: usize,
    width: usize,
    budget: &mut Budget,
) -> (Vec<Row>, usize) {
    let transcript = &subagent.transcript;
    let digits = transcript.steps.len().to_string().len();
    let (mut rows, mut hidden) = (Vec::new(), transcript.entry_count());
    while rows.len() < most
        && let Some(entry) = hidden.checked_sub(1).and_then(|index| transcript.entry(index))
    {
        rows.splice(..0, brief::numbered_rows(entry, Cursor::Elsewhere, digits, width, budget));
        hidden -= 1;
    }
    (rows.split_off(rows.len().saturating_sub(most)), hidden)
}

/// Its steps, tokens and cost so far.
fn figures(subagent: &Subagent, hidden: usize) -> Styled {
    let tally = subagent.tally();
    let parts = [
        Some(match subagent.try_number {
            Some(number) => t!("trace-of-try", number),
            None => t!("trace-of-subagent", number = subagent.number),
        }),
        Some(t!("trace-subagent-steps", steps = tally.steps)),
        (tally.tokens() > 0).then(|| format!("{} tok", tally.tokens())),
        tally.cost.map(plain::dollars),
        (hidden > 0).then(|| t!("trace-subagent-earlier", count = hidden)),
    ];
    Styled::new(&Vec::from_iter(parts.into_iter().flatten()).join(" · "), theme::DIM)
}

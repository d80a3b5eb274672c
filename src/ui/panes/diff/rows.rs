//! Turns one row of a [`DiffLayout`] into rows of cells on the screen.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{errors, files, marks};
use crate::bus::Choice;
use crate::locale::t;
use crate::plain;
use crate::ui::panes::{band, pad};
use crate::ui::review::Review;
use crate::ui::text::{Budget, Row, Styled, Wrap, fitted};
use crate::ui::theme;
use crate::ui::transcript::{Cell, DiffLayout, LayoutRow, Sign};

/// In a narrower pane a line has one number: its new one, unless it is removed.
const FOR_BOTH_NUMBERS: usize = 100;

/// Returns the sign and the colour for the decision on a part.
pub fn choice_sign(choice: Option<&Choice>) -> (&'static str, Style) {
    match choice {
        None | Some(Choice::Unasked) => ("○", theme::DIM),
        Some(Choice::Accepted | Choice::Edited) => ("✓", theme::GOOD),
        Some(Choice::Rejected | Choice::Comment(_)) => ("✗", theme::BAD),
    }
}

pub fn lay_out(
    layout: &DiffLayout,
    index: usize,
    review: Option<&Review>,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    match &layout.rows[index] {
        LayoutRow::Heading(text) => Styled::new(text, theme::STRONG).rows(width, Wrap::Words),
        LayoutRow::File(file) => {
            let line =
                files::line(file, &file.path, theme::STRONG).beside(&file.state, theme::ACCENT);
            let rows = Styled::plain(" ").then(line).rows(width, Wrap::Anywhere);
            let rows = rows.into_iter().map(|row| band("", row, width, theme::SELECTED));
            (index > 0).then(Row::default).into_iter().chain(rows).collect()
        }
        LayoutRow::Text(text) => Styled::plain(text).rows(width, Wrap::Words),
        LayoutRow::Offer(text) => Styled::new(text, theme::ACCENT).rows(width, Wrap::Words),
        LayoutRow::Note(text) => Styled::new(text, theme::DIM).rows(width, Wrap::Words),
        LayoutRow::Warning(text) => {
            let mark = Span::styled("! ", theme::INLINE_CODE);
            Styled::new(text, theme::INLINE_CODE).hanging(&[mark], width, Wrap::Words)
        }
        LayoutRow::Part { part, total, choice, within } => {
            let in_review = review.and_then(|review| review.parts().get(*part)?.choice.as_ref());
            part_rows((*part, *total), within, choice.as_ref().or(in_review), review, width)
        }
        LayoutRow::Code(cell @ Cell { numbers: [old, new], .. }) => {
            let numbers =
                if width < FOR_BOTH_NUMBERS { &[new.or(*old)][..] } else { &cell.numbers };
            let mut rows = cell_rows(layout, cell, numbers, width, budget);
            let gutter = numbers.len() * (digits(layout) + 1);
            rows.extend(errors::under(layout, cell, review, gutter, width));
            rows
        }
        LayoutRow::Pair(cells) => {
            let half = width.saturating_sub(1) / 2;
            let [mut left, right] = [0, 1].map(|side| match &cells[side] {
                Some(cell) => cell_rows(layout, cell, &[cell.numbers[side]], half, budget),
                None => Vec::new(),
            });
            left.resize(left.len().max(right.len()), Row::default());
            let mut right = right.into_iter();
            for row in &mut left {
                pad(row, half, theme::TEXT);
                row.push_span(Span::styled("│", theme::BORDER));
                row.extend(right.next().unwrap_or_default().spans);
            }
            let new = cells[1].iter();
            left.extend(new.flat_map(|cell| errors::under(layout, cell, review, half + 1, width)));
            left
        }
    }
}

/// Lays out the rule above a part, with its number and the decision on it.
fn part_rows(
    (part, total): (usize, usize),
    within: &str,
    choice: Option<&Choice>,
    review: Option<&Review>,
    width: usize,
) -> Vec<Row> {
    let (mark, style, rule, rule_style) = match review {
        Some(review) if review.current() == part && total > 1 => {
            ("▸ ", theme::ATTENTION, "━", theme::INLINE_CODE)
        }
        _ => ("  ", theme::DIM, "─", theme::BORDER),
    };
    let mut line = match total {
        1 => Styled::new("──", rule_style),
        _ => Styled::new(mark, style).and(&t!("diff-hunk", number = part + 1, total), style),
    };
    if let Some(choice) = choice {
        let is_written = review.is_some_and(|review| review.plan().is_some());
        let words = match choice {
            Choice::Accepted if is_written => t!("diff-hunk-kept"),
            Choice::Accepted => t!("diff-hunk-accepted"),
            Choice::Edited => t!("diff-hunk-edited"),
            Choice::Rejected if is_written => t!("diff-hunk-reverted"),
            Choice::Rejected => t!("diff-hunk-rejected"),
            Choice::Unasked => t!("decision-unasked"),
            Choice::Comment(text) => t!("diff-hunk-comment", text = plain::one_line(text, 600)),
        };
        let (sign, style) = choice_sign(Some(choice));
        line = line.beside(&format!("{sign} {words}"), style);
    }
    let room = width.saturating_sub(line.width() + 6);
    let within = if room < 8 { String::new() } else { fitted(within, room) };
    let mut rows = line.beside(&within, theme::ACCENT).rows(width, Wrap::Words);
    if let Some(last) = rows.last_mut().filter(|last| last.width() + 1 < width) {
        let rule = rule.repeat(width - last.width() - 1);
        last.push_span(Span::styled(format!(" {rule}"), rule_style));
    }
    rows
}

fn digits(layout: &DiffLayout) -> usize {
    layout.last_line.to_string().len().max(2)
}

/// Lays out a segment of code, after these line `numbers`.
fn cell_rows(
    layout: &DiffLayout,
    cell: &Cell,
    numbers: &[Option<usize>],
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let (mark, mark_style, background, marked) = match cell.sign {
        Sign::Same => ("  ", theme::TEXT, theme::TEXT, theme::TEXT),
        Sign::Removed if layout.is_void(cell) => ("- ", theme::DIM, theme::DIM, theme::DIM),
        Sign::Added if layout.is_void(cell) => ("+ ", theme::DIM, theme::DIM, theme::DIM),
        Sign::Removed => ("- ", theme::BAD, theme::REMOVED, theme::REMOVED_WORD),
        Sign::Added => ("+ ", theme::GOOD, theme::ADDED, theme::ADDED_WORD),
        Sign::Shell if cell.segment == 0 => ("$ ", theme::ATTENTION, theme::CODE, theme::TEXT),
        Sign::Shell | Sign::Input => ("> ", theme::ATTENTION, theme::CODE, theme::TEXT),
    };
    let code = &layout.codes[cell.code];
    let segment = code.lines.get(cell.segment);
    let is_growing = cell.segment >= code.lines.closed().len();
    let mut line = if layout.is_void(cell) {
        Styled::new(&segment.text, theme::DIM)
    } else if cell.sign == Sign::Same || is_growing {
        code.segment(cell.segment, budget)
    } else {
        let partner = cell.partner.map(|(code, other)| &layout.codes[code].lines.get(other).text);
        let changed = || partner.map_or(Vec::new(), |other| marks::changed(&segment.text, other));
        let changed = cell.marks.get_or_init(changed);
        marks::paint(&segment.text, &code.runs(cell.segment, budget), changed, marked)
    };
    if let Some(ending) = cell.ending {
        line = line.and(" ", theme::TEXT).and(ending, theme::SPELLED);
    }
    let digits = digits(layout);
    let number = |line: &Option<usize>| match line {
        _ if matches!(cell.sign, Sign::Shell | Sign::Input) => String::new(),
        Some(line) => format!("{:>digits$} ", line + 1),
        None => " ".repeat(digits + 1),
    };
    let numbers: String = numbers.iter().map(number).collect();
    // A wrapped line must not pass for two, least of all in a command.
    let wrapped = [Span::styled(format!("{}↳ ", " ".repeat(numbers.len())), theme::DIM)];
    let mut rows = line.code_rows(width.saturating_sub(numbers.len() + 2));
    let first = [Span::styled(numbers, theme::DIM), Span::styled(mark, mark_style)];
    for (index, row) in rows.iter_mut().enumerate() {
        let gutter = if index == 0 && !segment.continued { &first[..] } else { &wrapped };
        row.spans.splice(..0, gutter.iter().cloned());
    }
    rows.into_iter().map(|row| band("", row, width, background)).collect()
}

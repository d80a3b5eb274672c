//! One row of a sheet as cells on the screen.

use ratatui::style::Style;
use ratatui::text::Span;

use super::marks;
use crate::bus::Choice;
use crate::locale::tr;
use crate::ui::panes::{band, pad};
use crate::ui::review::Review;
use crate::ui::text::{Budget, Code, Row, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Cell, Sheet, SheetRow, Sign};

/// A sign, words and a colour for what became of a part.
pub fn fate(choice: Option<&Choice>, takes_back: bool) -> (&'static str, String, Style) {
    match choice {
        None => ("·", String::new(), theme::DIM),
        Some(Choice::Accepted) => {
            ("✓", if takes_back { "kept" } else { "accepted" }.into(), theme::GOOD)
        }
        Some(Choice::Edited) => ("✓", "accepted as edited".into(), theme::GOOD),
        Some(Choice::Rejected) => {
            ("✗", if takes_back { "to be taken back" } else { "rejected" }.into(), theme::BAD)
        }
        Some(Choice::Comment(comment)) => {
            ("✗", format!("rejected: {}", crate::plain::one_line(comment, 600)), theme::BAD)
        }
    }
}

pub fn lay_out(
    sheet: &Sheet,
    index: usize,
    review: Option<&Review>,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let digits = sheet.last_line.to_string().len().max(2);
    let Sheet { rows, codes, .. } = sheet;
    match &rows[index] {
        SheetRow::Heading(text) => Styled::said(text, theme::STRONG).rows(width, Wrap::Words),
        SheetRow::File(text) => {
            let rows = Styled::said(text, theme::STRONG).rows(width, Wrap::Anywhere);
            rows.into_iter().map(|row| band(row, width, theme::STATUS).into()).collect()
        }
        SheetRow::Note(text) => Styled::said(text, theme::DIM).rows(width, Wrap::Words),
        SheetRow::Warning(text) => Styled::said(text, theme::INLINE_CODE).hanging(
            &[Span::styled("! ", theme::INLINE_CODE)],
            width,
            Wrap::Words,
        ),
        SheetRow::Part { part, label, choice } => {
            let choice = review.map_or(choice, |review| {
                review.parts().get(*part).map_or(&None, |slot| &slot.choice)
            });
            let is_current = review.is_some_and(|review| review.current() == *part);
            let (sign, words, style) =
                fate(choice.as_ref(), review.is_some_and(|review| review.plan().is_some()));
            let mut line = match is_current {
                true => Styled::new(&format!("▸ {}", tr(label)), theme::ATTENTION),
                false => Styled::said(&format!("  {label}"), theme::DIM),
            };
            if choice.is_some() {
                line.push(&format!("  {sign} {}", tr(&words)), style);
            }
            let mut rows = line.rows(width, Wrap::Words);
            if let Some(last) = rows.last_mut().filter(|last| last.width() + 1 < width) {
                let rule = format!(
                    " {}",
                    if is_current { "━" } else { "─" }.repeat(width - last.width() - 1)
                );
                last.push_span(Span::styled(
                    rule,
                    if is_current { theme::INLINE_CODE } else { theme::BORDER },
                ));
            }
            rows
        }
        SheetRow::Code(cell) => {
            cell_rows(cell, &[cell.old, cell.new], digits, codes, width, budget)
        }
        SheetRow::Pair(cells) => {
            let half = width.saturating_sub(1) / 2;
            let [mut left, mut right] = [0, 1].map(|side| {
                let rows = |cell: &Cell| {
                    cell_rows(cell, &[[cell.old, cell.new][side]], digits, codes, half, budget)
                };
                cells[side].as_ref().map(rows).unwrap_or_default().into_iter()
            });
            let joined = |_| {
                let mut row = left.next().unwrap_or_default();
                pad(&mut row, half, theme::TEXT);
                row.push_span(Span::styled("│", theme::BORDER));
                row.extend(right.next().unwrap_or_default().spans);
                row
            };
            (0..usize::MAX).map(joined).take_while(|row| row.spans.len() > 2).collect()
        }
    }
}

fn cell_rows(
    cell: &Cell,
    numbers: &[Option<usize>],
    digits: usize,
    codes: &[Code],
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let (mark, mark_style, background, marked) = match cell.sign {
        Sign::Same => ("  ", theme::TEXT, theme::TEXT, theme::TEXT),
        Sign::Removed => ("- ", theme::BAD, theme::REMOVED, theme::REMOVED_WORD),
        Sign::Added => ("+ ", theme::GOOD, theme::ADDED, theme::ADDED_WORD),
        Sign::Shell if cell.segment == 0 => ("$ ", theme::ATTENTION, theme::CODE, theme::TEXT),
        Sign::Shell | Sign::Input => ("> ", theme::ATTENTION, theme::CODE, theme::TEXT),
    };
    let runs = codes[cell.code].runs(cell.segment, budget);
    let segment = codes[cell.code].lines.get(cell.segment);
    let changed = |(code, other): (usize, usize)| {
        marks::changed(&segment.text, &codes[code].lines.get(other).text)
    };
    let is_growing = cell.segment >= codes[cell.code].lines.closed().len();
    let line = match cell.sign == Sign::Same || is_growing {
        true => Styled::of_runs(&segment.text, &runs),
        false => marks::paint(
            &segment.text,
            &runs,
            cell.marks.get_or_init(|| cell.partner.map(changed).unwrap_or_default()),
            marked,
        ),
    };
    let line = cell
        .ending
        .into_iter()
        .fold(line, |line, ending| line.and(" ", theme::TEXT).and(ending, theme::SPELLED));
    let number = |line: &Option<usize>| match line {
        _ if matches!(cell.sign, Sign::Shell | Sign::Input) => String::new(),
        Some(line) => format!("{:>digits$} ", line + 1),
        None => " ".repeat(digits + 1),
    };
    let gutter = [
        Span::styled(numbers.iter().map(number).collect::<String>(), theme::DIM),
        Span::styled(mark, mark_style),
    ];
    let mut rows = line.hanging(&gutter, width, Wrap::Anywhere);
    // A wrapped line must not pass for two, least of all in a command.
    let wrapped = Span::styled(format!("{}↳ ", " ".repeat(gutter[0].width())), theme::DIM);
    for (index, row) in rows.iter_mut().enumerate().skip(usize::from(!segment.continued)) {
        row.spans.splice(..if index == 0 { 2 } else { 1 }, [wrapped.clone()]);
    }
    rows.into_iter().map(|row| band(row, width, background).into()).collect()
}

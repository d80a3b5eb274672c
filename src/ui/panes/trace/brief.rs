//! An entry as the trace lists it: its thought in a few rows, and its call in one.

use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use crate::locale::t;
use crate::plain;
use crate::timeline::Cost;
use crate::ui::panes::{band, pad};
use crate::ui::text::{Budget, Row, Styled, Wrap, fitted};
use crate::ui::theme;
use crate::ui::transcript::{Call, Entry, Kind, Section, Standing};

/// Reasoning has more rows while it streams, so that it can be read before it scrolls away.
const LIVE_THOUGHT_ROWS: usize = 10;
/// Below this width a row has only what it cannot do without.
const ROOMY: usize = 44;
/// The column at which results line up, where there is room for that.
const RESULT_COLUMN: usize = 40;

/// Whether an entry is the selected one.
#[derive(Clone, Copy, PartialEq)]
pub enum Cursor {
    Elsewhere,
    Shown,
    /// It is, and the pane has the keyboard.
    Focused,
}

/// How a kind of section is shown in the list.
pub struct Look {
    pub style: Style,
    sign: &'static str,
    /// The most rows that it takes. With only one, a long line is cut and not wrapped.
    rows: usize,
}

pub fn look(kind: Kind) -> Look {
    let (style, sign, rows) = match kind {
        Kind::Model => (theme::DIM, "· ", 2),
        Kind::Context | Kind::Plan | Kind::Outcome => (theme::DIM, "· ", 1),
        Kind::Retry
        | Kind::Discarded
        | Kind::Repaired
        | Kind::Setting
        | Kind::Warning
        | Kind::Adapted => (theme::INLINE_CODE, "! ", 2),
        Kind::Changed => (theme::DIM, "  ", 1),
        Kind::Asked | Kind::Decision => (theme::ACCENT, "· ", 1),
        Kind::Thought => (theme::THOUGHT, "∴ ", 3),
        Kind::HiddenThought => (theme::DIM, "∴ ", 2),
        Kind::Action => (theme::ACTION, "● ", 1),
        Kind::You => (theme::KEY, "› ", 2),
        Kind::Intervention => (theme::ATTENTION, "◆ ", 2),
        Kind::Output => (theme::OBSERVATION, "  ", 12),
        Kind::Observed => (theme::OBSERVATION, "· ", 1),
        Kind::Failed => (theme::OBSERVATION.patch(theme::BAD), "✗ ", 1),
        Kind::Hook => (theme::DIM, "↪ ", 1),
        Kind::HookObjected => (theme::INLINE_CODE, "↪ ", 2),
        Kind::Passed | Kind::Green => (theme::GOOD, "✓ ", 1),
        Kind::NotPassed | Kind::Red => (theme::BAD, "✗ ", 1),
        Kind::Told => (theme::BAD, "✗ ", 2),
        Kind::Answer => (theme::TEXT, "» ", 1),
        Kind::Stopped | Kind::Paused => (theme::INLINE_CODE, "■ ", 1),
        Kind::Raw => (theme::DIM, "", 0),
    };
    Look { style, sign, rows }
}

/// Whether the list shows the `word` of `entry`, as it is in the call's target or in a short thought.
pub fn shows(entry: Entry, word: &str) -> bool {
    entry.sections().iter().any(|section| {
        let text = section.text().to_lowercase();
        let start = match section.kind {
            Kind::Action => text.lines().next().unwrap_or(""),
            Kind::Thought => &text,
            _ => return false,
        };
        start[..start.floor_char_boundary(120)].contains(word)
    })
}

/// Lays out `entry`, under its prompt if it is the first of a turn. `digits` is the width of the largest step number.
pub fn rows(
    entry: Entry,
    cursor: Cursor,
    digits: usize,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let mut rows = numbered_rows(entry, cursor, digits, width, budget);
    if let Some(task) = entry.step.task.as_ref().filter(|_| entry.place == 0) {
        let task = Span::styled(fitted(task, width.saturating_sub(4)) + " ", theme::DIM);
        let rule = Span::styled("─".repeat(width.saturating_sub(task.width())), theme::BORDER);
        rows.insert(0, Row::from(vec![task, rule]));
    }
    rows
}

/// Lays out `entry` itself, behind the number of its step.
pub fn numbered_rows(
    entry: Entry,
    cursor: Cursor,
    digits: usize,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let (room, is_first) = (width.saturating_sub(digits + 2), entry.place == 0);
    let cost = entry.step.cost.filter(|_| is_first && room >= ROOMY).map(brief_cost);
    let cost = cost.unwrap_or_default();
    let (mut rows, main) = body(entry, room, cost.len(), budget);
    if rows.is_empty() {
        rows.push(Span::styled(t!("trace-waiting"), theme::DIM).into());
    }
    // The result of a call matters more than the cost of its step.
    if let Some(first) = rows.first_mut().filter(|first| first.width() + cost.len() <= room) {
        pad(first, room - cost.len(), theme::TEXT);
        first.push_span(Span::styled(cost, theme::DIM));
    }
    for (index, row) in rows.iter_mut().enumerate() {
        let is_marked = index == main && cursor != Cursor::Elsewhere;
        let mark = if is_marked { '▸' } else { ' ' };
        let number = (index == 0 && is_first).then(|| entry.step.number.to_string());
        let gutter = format!("{mark}{:>digits$} ", number.unwrap_or_default());
        let style = match entry.step.is_green {
            Some(true) => theme::GOOD.patch(theme::STRONG),
            Some(false) => theme::BAD.patch(theme::STRONG),
            None if cursor == Cursor::Elsewhere => theme::DIM,
            None => theme::KEY,
        };
        row.spans.insert(0, Span::styled(gutter, style));
        if is_marked && cursor == Cursor::Focused {
            row.style = theme::SELECTED;
            row.spans.iter_mut().for_each(|span| span.style.bg = None);
        }
    }
    rows
}

/// Lays out the sections of `entry`, with `spared` cells free in the first row unless that is the
/// call's. Returns the rows, and the index of the one that stands for the entry.
fn body(entry: Entry, width: usize, spared: usize, budget: &mut Budget) -> (Vec<Row>, usize) {
    let sections = entry.sections();
    let is_action = |section: &Section| section.kind == Kind::Action && !section.is_live();
    let call = entry.call.zip(sections.iter().rposition(is_action));
    let (mut rows, mut main) = (Vec::new(), 0);
    for (index, section) in sections.iter().enumerate() {
        match (call, section.kind) {
            (Some((call, at)), _) if index == at => {
                main = rows.len();
                rows.push(call_row(call, width));
                rows.extend(call.comments().map(|comment| {
                    let comment = format!("  “{}”", plain::one_line(comment, 4 * width));
                    Styled::new(&comment, theme::ACCENT).row(width)
                }));
            }
            (Some(_), Kind::Decision | Kind::Observed | Kind::Failed) => {}
            _ => {
                let width = if rows.is_empty() { width.saturating_sub(spared) } else { width };
                rows.extend(section_rows(section, width, budget));
            }
        }
    }
    (rows, main)
}

/// Lays out a call: its sign, its tool, its target and its result.
pub fn call_row(call: Call, width: usize) -> Row {
    let (action, standing) = (&call.call.action, call.standing());
    let (sign, sign_style) = standing.sign();
    let (tool_style, style) = match call.is_void() {
        true => (theme::DIM, theme::DIM),
        false => (theme::ACTION, theme::TEXT),
    };
    let tool = if action.is_command() { "$" } else { &action.tool };
    let head = Styled::new(sign, sign_style).and(tool, tool_style).and(" ", style);
    let (target, mut result) = (action.subject(), call.result());
    let room = width.saturating_sub(head.width());
    let is_plain = standing == Standing::Good && !call.has_tests() || standing == Standing::Asking;
    if width < ROOMY && is_plain {
        result = Styled::default();
    }
    let for_result = if result.width() == 0 { 0 } else { result.width() + 2 };
    // A long result gives way to the target, as far as a third of the row.
    let for_target = room.saturating_sub(for_result).max(room / 3);
    let is_path = action.args.get("path").is_some_and(|path| path == action.target());
    let target = if is_path { keep_end(&target, for_target) } else { fitted(&target, for_target) };
    let mut row = head.and(&target, style).row(width);
    if for_result > 0 {
        let column = RESULT_COLUMN.min(width.saturating_sub(result.width())).max(row.width() + 2);
        pad(&mut row, column.min(width), theme::TEXT);
        let result = result.on(theme::OBSERVATION);
        if column < width {
            row.extend(result.row(width - column).spans);
        }
    }
    row
}

/// Shortens a path to `width` by leaving out its folders, and then its end.
fn keep_end(path: &str, width: usize) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    fitted(if path.width() > width { name } else { path }, width)
}

/// Lays out a section behind its sign. One that is not the model's own work has its label too.
fn section_rows(section: &Section, width: usize, budget: &mut Budget) -> Vec<Row> {
    use Kind::{Action, Changed, HiddenThought, Output, Thought};
    let Look { style, sign, .. } = look(section.kind);
    let lead = match section.kind {
        Thought | HiddenThought | Action | Output | Changed => sign.to_owned(),
        _ if width < ROOMY - 16 => sign.to_owned(),
        kind => format!("{sign}{}  ", kind.label()),
    };
    let (blank, room) = (" ".repeat(lead.width()), width.saturating_sub(lead.width()));
    let lead_style = Style { bg: None, ..if style.fg.is_some() { style } else { theme::STRONG } };
    let mut lead = Some(lead);
    let fill = if style.bg.is_some() { room } else { 0 };
    let banded = |row| {
        let lead = lead.take().unwrap_or_else(|| blank.clone());
        band(Span::styled(lead, lead_style), row, fill, style)
    };
    excerpt(section, room, budget).into_iter().map(banded).collect()
}

/// Lays out the first rows of a section or, while it grows, the last.
fn excerpt(section: &Section, width: usize, budget: &mut Budget) -> Vec<Row> {
    let most = match look(section.kind).rows {
        0 => return Vec::new(),
        _ if section.is_live() && section.kind == Kind::Thought => LIVE_THOUGHT_ROWS,
        most => most,
    };
    let wraps = most > 1 && section.kind != Kind::Output;
    let count = section.lines().len();
    let from_end = section.is_live() && most > 1;
    let reach = if from_end { usize::MAX } else { 4 * (width + 1) * most };
    let (mut rows, mut taken) = (Vec::new(), 0);
    // It reads a few more segments than it has rows, since blank ones are left out.
    while taken < count.min(4 * most) && rows.len() < most {
        let index = if from_end { count - 1 - taken } else { taken };
        taken += 1;
        let text = &section.lines().get(index).text;
        if text.trim().is_empty() {
            continue;
        }
        let end = text.floor_char_boundary(reach);
        let line = section.painted(index, budget).unwrap_or_else(|| Styled::plain(&text[..end]));
        let laid_out = match wraps {
            true => line.rows(width.saturating_sub(2), Wrap::Words),
            false => vec![line.row(width)],
        };
        let at = if from_end { 0 } else { rows.len() };
        rows.splice(at..at, laid_out);
    }
    if from_end {
        return rows.split_off(rows.len().saturating_sub(most));
    }
    let has_more = rows.len() > most || (taken < count && most > 1);
    rows.truncate(most);
    if let Some(last) = rows.last_mut().filter(|last| has_more && last.width() + 2 <= width) {
        last.push_span(Span::styled(" …", theme::DIM));
    }
    rows
}

fn brief_cost(cost: Cost) -> String {
    match cost.usage.total() {
        0 => format!("  {:.1}s", cost.seconds),
        tokens => format!("  {tokens} tok {:.1}s", cost.seconds),
    }
}

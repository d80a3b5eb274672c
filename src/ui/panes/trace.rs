//! Every step in brief, or one step in full.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Canvas, Panel, band, pad};
use crate::bus::{Detail, Goal, Progress};
use crate::locale::{padded, tr};
use crate::timeline::Cost;
use crate::ui::text::{Budget, Motion, Row, Scroll, Styled, Window, Wrap, fitted};
use crate::ui::theme;
use crate::ui::transcript::{Kind, Section, Step};

const LABEL_WIDTH: usize = 9;

pub struct TracePane {
    /// `None` follows the latest step.
    pub selected: Option<usize>,
    list: Scroll,
    /// The selected step is shown in full.
    expanded: Option<Scroll>,
}

impl Default for TracePane {
    fn default() -> Self {
        Self { selected: None, list: Scroll::following(), expanded: None }
    }
}

impl TracePane {
    pub fn is_expanded(&self) -> bool {
        self.expanded.is_some()
    }

    pub fn scroll(&mut self) -> &mut Scroll {
        self.expanded.as_mut().unwrap_or(&mut self.list)
    }

    /// The list shows only the start of each part, so there it is whole steps that are searched and selected.
    pub fn seek(&mut self, text: &str, by: isize, steps: &[Step]) {
        if let Some(scroll) = &mut self.expanded {
            return scroll.seek(text, by);
        }
        let (text, count) = (text.to_lowercase(), steps.len());
        let start = self.selected.unwrap_or(if by < 0 { count } else { 0 }) + count;
        let order = (by.unsigned_abs()..count + by.unsigned_abs())
            .map(|far| if by < 0 { start - far } else { start + far } % count);
        self.list.found = order
            .map(|index| (index, 0))
            .find(|&(index, _)| steps[index].text().to_lowercase().contains(&text));
        if let Some((index, _)) = self.list.found {
            self.selected = Some(index);
            self.list.reveal(index..index + 1);
        }
    }

    pub fn toggle(&mut self, steps: usize) {
        if self.expanded.take().is_none() && steps > 0 {
            self.selected.get_or_insert(steps - 1);
            self.expanded = Some(Scroll::from_top());
        }
    }

    pub fn shift(&mut self, motion: Motion, steps: usize) {
        match (&mut self.expanded, motion) {
            (Some(scroll), _) => scroll.shift(motion),
            (None, Motion::Rows(by)) => self.select(by, steps),
            (None, Motion::Top) => self.select(isize::MIN, steps),
            (None, Motion::Bottom) => *self = Self::default(),
            (None, Motion::Pages(_)) => self.list.shift(motion),
        }
    }

    /// At the last step it follows the latest again.
    pub fn go_to(&mut self, index: usize, steps: usize) {
        self.selected = Some(index);
        self.select(isize::from(index + 1 == steps), steps);
    }

    pub fn select(&mut self, by: isize, steps: usize) {
        let Some(last) = steps.checked_sub(1) else {
            return;
        };
        let wanted = self.selected.unwrap_or(last).saturating_add_signed(by);
        if wanted > last && !self.is_expanded() {
            *self = Self::default();
            return;
        }
        self.selected = Some(wanted.min(last));
        self.list.reveal(wanted.min(last)..wanted.min(last) + 1);
        self.expanded = self.expanded.as_ref().map(|_| Scroll::from_top());
    }

    pub fn draw(&mut self, canvas: &mut Canvas, panel: &Panel, steps: &[Step], plan: &[Goal]) {
        let (width, height) = panel.size();
        let mut pinned =
            if self.is_expanded() { Vec::new() } else { plan_rows(plan, width, height / 2) };
        let (height, budget) = (height - pinned.len(), &mut canvas.budget);
        let mut title = panel.title("Trace");
        let current = self.selected.unwrap_or(steps.len().saturating_sub(1));
        let mut window = match (steps.get(current), &mut self.expanded) {
            (None, _) => {
                let hint =
                    Styled::said("Each thought, action and observation appears here.", theme::DIM);
                Window { rows: hint.rows(width, Wrap::Words), ..Window::default() }
            }
            (Some(step), Some(scroll)) => {
                title.push(
                    &tr(&format!("  step {} in full  {}", step.number, full_cost(step))),
                    theme::DIM,
                );
                in_full(step, scroll, width, height, budget)
            }
            (Some(_), None) => {
                let digits = steps.last().map_or(1, |last| last.number.to_string().len());
                let lay_out =
                    |index: usize| in_brief(&steps[index], index == current, digits, width, budget);
                self.list.window(steps.len(), height, lay_out)
            }
        };
        pinned.append(&mut window.rows);
        panel.draw(canvas.buffer, &title, &Window { rows: pinned, ..window });
    }
}

/// In at most `most` rows, around the first goal that is not done.
fn plan_rows(plan: &[Goal], width: usize, most: usize) -> Vec<Row> {
    let shown = most.saturating_sub(1).min(plan.len());
    let current = plan.iter().position(|goal| goal.status != Progress::Done).unwrap_or(plan.len());
    let done = plan.iter().filter(|goal| goal.status == Progress::Done).count();
    let row = |(index, goal): (usize, &Goal)| {
        let (sign, style) = match goal.status {
            Progress::Done => ("✓", theme::DIM),
            Progress::Doing => ("▸", theme::ATTENTION),
            Progress::Todo => ("○", theme::TEXT),
        };
        let label = if index == 0 { format!("Plan {done}/{}", plan.len()) } else { String::new() };
        Styled::new(&padded(&tr(&label), 12), theme::HEADING)
            .and(&format!("{sign} {}", goal.text), style)
            .row(width)
    };
    let first = current.saturating_sub(shown / 3).min(plan.len() - shown);
    let rule = (shown > 0).then(|| Span::styled("─".repeat(width), theme::BORDER).into());
    plan[first..first + shown].iter().enumerate().map(row).chain(rule).collect()
}

/// A section's style, and how many rows it may take in the list.
fn look(kind: Kind) -> (Style, usize) {
    match kind {
        Kind::Model => (theme::DIM, 2),
        Kind::Context | Kind::Plan | Kind::Outcome => (theme::DIM, 1),
        Kind::Retry | Kind::Repaired | Kind::Changed | Kind::Setting | Kind::Warning => {
            (theme::INLINE_CODE, 2)
        }
        Kind::Asked => (theme::ACCENT, 1),
        Kind::Thought => (theme::THOUGHT, 3),
        Kind::Action => (theme::ACTION, 1),
        Kind::Decision => (theme::ACCENT, 3),
        Kind::You => (theme::KEY, 2),
        Kind::Intervention => (theme::ATTENTION, 2),
        Kind::Output => (theme::OBSERVATION, 5),
        Kind::Observed => (theme::OBSERVATION, 3),
        Kind::Failed => (theme::OBSERVATION.patch(theme::BAD), 3),
        Kind::Told => (theme::BAD, 3),
        Kind::Answer => (theme::TEXT, 1),
        Kind::Stopped | Kind::Paused => (theme::INLINE_CODE, 1),
        Kind::Raw => (theme::DIM, 0),
    }
}

fn in_brief(
    step: &Step,
    selected: bool,
    digits: usize,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let cost = match step.cost {
        None => String::new(),
        Some(Cost { usage, milliseconds: ms }) if usage.total() == 0 => {
            format!("  {:.1}s", ms as f64 / 1000.0)
        }
        Some(Cost { usage, milliseconds: ms }) => {
            format!("  {} tok {:.1}s", usage.total(), ms as f64 / 1000.0)
        }
    };
    let room = width.saturating_sub(digits + 2);
    let first_room = room.saturating_sub(cost.len());
    let mut rows = Vec::new();
    for section in &step.sections {
        let room = if rows.is_empty() { first_room } else { room };
        rows.extend(labelled(
            section.kind,
            true,
            excerpt(section, room.saturating_sub(LABEL_WIDTH), budget),
            room,
        ));
    }
    if rows.is_empty() {
        rows.push(Span::styled(tr("waiting for the model…"), theme::DIM).into());
    }
    pad(&mut rows[0], first_room, theme::TEXT);
    rows[0].push_span(Span::styled(cost, theme::DIM));
    for (index, row) in rows.iter_mut().enumerate() {
        let lead = match (index, selected) {
            (0, true) => Span::styled(format!("▸{:>digits$} ", step.number), theme::KEY),
            (0, false) => Span::styled(format!(" {:>digits$} ", step.number), theme::DIM),
            _ => Span::raw(" ".repeat(digits + 2)),
        };
        row.spans.insert(0, lead);
    }
    if let Some(task) = &step.task {
        let mut rule = Row::from(Span::styled(
            format!("{} ", fitted(task, width.saturating_sub(4))),
            theme::DIM,
        ));
        rule.push_span(Span::styled("─".repeat(width.saturating_sub(rule.width())), theme::BORDER));
        rows.insert(0, rule);
    }
    rows
}

/// The first rows of a section or, while it grows, the last.
fn excerpt(section: &Section, width: usize, budget: &mut Budget) -> Vec<Row> {
    let has_hits = matches!(section.detail(), Some(Detail::Hits { .. }));
    let most = look(section.kind).1 + if has_hits { 2 } else { 0 };
    if most == 0 {
        return Vec::new();
    }
    let count = section.lines().len();
    let from_end = section.is_live() && most > 1;
    let mut rows = Vec::new();
    let mut taken = 0;
    // Of a command, the status and then the end, where errors are.
    let is_output = matches!(section.detail(), Some(Detail::Command { .. }));
    // A few more segments than rows, since blank ones are passed over.
    while taken < count.min(if is_output { most } else { 4 * most }) && rows.len() < most {
        let index = match taken {
            _ if from_end => count - 1 - taken,
            1.. if is_output && count > most => (count - most + taken).min(count - 1),
            _ => taken,
        };
        let text = &section.lines().get(index).text;
        let reach = 4 * (width + 1) * most;
        let end = if from_end { text.len() } else { text.floor_char_boundary(reach) };
        let is_left_out = text.trim().is_empty() || section.is_around_hit(index);
        let painted = (!is_left_out).then(|| section.painted(index, budget)).flatten();
        let styled = painted.unwrap_or_else(|| worded(section.kind, index, &text[..end]));
        let mut wrapped = match section.kind {
            _ if is_left_out => Vec::new(),
            Kind::Action
            | Kind::Context
            | Kind::Asked
            | Kind::Answer
            | Kind::Output
            | Kind::Observed => vec![styled.row(width)],
            Kind::Failed if taken > 0 => vec![styled.row(width)],
            _ => styled.rows(width.saturating_sub(2), Wrap::Words),
        };
        if from_end {
            wrapped.reverse();
        }
        rows.extend(wrapped);
        taken += 1;
    }
    let more = rows.len() > most || (taken < count && most > 1 && !is_output);
    rows.truncate(most);
    if from_end {
        rows.reverse();
    } else if let Some(last) = rows.last_mut().filter(|last| more && last.width() + 2 <= width) {
        last.push_span(Span::styled(" …", theme::DIM));
    }
    rows
}

/// `rows` in the style of `kind`, behind its label if they `begin` the section.
fn labelled(kind: Kind, begin: bool, rows: Vec<Row>, width: usize) -> Vec<Row> {
    let (style, _) = look(kind);
    let label = if kind == Kind::Intervention { "◆ You" } else { &kind.label() };
    let label_style = Style { bg: None, ..if style.fg.is_some() { style } else { theme::STRONG } };
    let lead = |(index, row): (usize, Row)| {
        let label = if begin && index == 0 { label } else { "" };
        let mut led = Row::from(Span::styled(padded(&tr(label), LABEL_WIDTH), label_style));
        let fill = if style.bg.is_some() { width.saturating_sub(LABEL_WIDTH) } else { 0 };
        led.extend(band(row, fill, style));
        led
    };
    rows.into_iter().enumerate().map(lead).collect()
}

fn in_full(
    step: &Step,
    scroll: &mut Scroll,
    width: usize,
    height: usize,
    budget: &mut Budget,
) -> Window {
    let mut sections: Vec<&Section> = step.sections.iter().collect();
    sections.sort_by_key(|section| section.kind == Kind::Raw);
    let count = sections.iter().map(|section| section.lines().len()).sum();
    scroll.window(count, height, |mut index| {
        for section in &sections {
            if index < section.lines().len() {
                return segment_rows(section, index, width, budget);
            }
            index -= section.lines().len();
        }
        Vec::new()
    })
}

fn segment_rows(section: &Section, index: usize, width: usize, budget: &mut Budget) -> Vec<Row> {
    let (kind, begins) = (section.kind, index == 0);
    let styled = section
        .painted(index, budget)
        .unwrap_or_else(|| worded(kind, index, &section.lines().get(index).text));
    let rows = styled.rows(width.saturating_sub(LABEL_WIDTH), Wrap::Words);
    // Arguments are plain, under their bold call.
    labelled(if kind == Kind::Action && !begins { Kind::Answer } else { kind }, begins, rows, width)
}

/// A segment as it is shown. The first line of some kinds is stepglass's own. All else is shown as the model wrote it or got it.
fn worded(kind: Kind, index: usize, text: &str) -> Styled {
    use Kind::*;
    let is_own = index == 0
        && matches!(
            kind,
            Model
                | Context
                | Retry
                | Repaired
                | Asked
                | Decision
                | Changed
                | Intervention
                | Setting
                | Stopped
        );
    if is_own { Styled::said(text, theme::TEXT) } else { Styled::new(text, theme::TEXT) }
}

fn full_cost(step: &Step) -> String {
    match step.cost {
        None => String::new(),
        Some(Cost { usage, milliseconds: ms }) => {
            format!("{} tok in, {} out, {:.1}s", usage.input, usage.output, ms as f64 / 1000.0)
        }
    }
}

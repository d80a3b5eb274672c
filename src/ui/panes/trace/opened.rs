//! An entry of the trace in full: all of its thought, its call's arguments, and the whole result.

use ratatui::style::Style;
use ratatui::text::Span;

use super::brief;
use crate::locale::{padded, t};
use crate::ui::panes::band;
use crate::ui::text::{Budget, Row, Scroll, Styled, Window, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Entry, Kind, Section};

const LABEL_WIDTH: usize = 9;

#[derive(Default)]
pub struct Opened {
    pub scroll: Scroll,
    /// Whether it has been scrolled to where it opens.
    is_placed: bool,
}

impl Opened {
    /// Creates one that opens at the first line with `word`.
    pub fn at(word: &str) -> Self {
        let mut scroll = Scroll::default();
        scroll.seek(word, 0);
        Self { scroll, is_placed: true }
    }

    /// Lays out the rows in view. The call's own row stays above them.
    pub fn window(&mut self, entry: Entry, size: (usize, usize), budget: &mut Budget) -> Window {
        let (width, height) = size;
        let sections = shown_sections(entry);
        let length = |section: &&Section| section.lines().len();
        if !std::mem::replace(&mut self.is_placed, true) {
            match entry.call {
                Some(call) if call.has_output() => self.scroll = Scroll::following(),
                Some(_) => {
                    let is_own = |kind| matches!(kind, Kind::Thought | Kind::Action);
                    let before = sections.iter().take_while(|section| !is_own(section.kind));
                    self.scroll.put_on_top(before.map(length).sum());
                }
                None => {}
            }
        }
        let rule = Row::from(Span::styled("─".repeat(width), theme::BORDER));
        let head =
            entry.call.filter(|_| height > 4).map(|call| [brief::call_row(call, width), rule]);
        let head = Vec::from_iter(head.into_iter().flatten());
        let found = self.scroll.found.map(|(item, _)| item);
        let count = sections.iter().map(length).sum();
        let mut window = self.scroll.window(count, height - head.len(), |item| {
            let mut index = item;
            for section in &sections {
                if index < length(section) {
                    return segment_rows(section, index, found == Some(item), width, budget);
                }
                index -= length(section);
            }
            Vec::new()
        });
        // A line that this frame has found is marked in the next.
        budget.ran_out |= self.scroll.found.map(|(item, _)| item) != found;
        window.rows.splice(..0, head);
        window
    }
}

/// Returns the sections to show. The raw reply is worth its rows only if it has no call or a flaw.
fn shown_sections(entry: Entry<'_>) -> Vec<&Section> {
    let mut sections = Vec::from_iter(entry.sections());
    let is_flaw = |section: &&Section| matches!(section.kind, Kind::Repaired | Kind::Told);
    if entry.call.is_none() {
        sections.sort_by_key(|section| section.kind == Kind::Raw);
    } else if !sections.iter().any(is_flaw) {
        sections.retain(|section| section.kind != Kind::Raw);
    }
    sections
}

/// Returns what follows the pane's name in its title.
pub fn subtitle(entry: Entry) -> Styled {
    let (step, calls) = (entry.step.number, entry.step.entry_count());
    let place = match calls {
        1 => t!("trace-step-in-full", step),
        _ => t!("trace-call-in-full", step, call = entry.place + 1, calls),
    };
    let cost = entry.step.cost.map(|cost| {
        let (usage, seconds) = (cost.usage, format!("{:.1}", cost.seconds));
        match usage.total() {
            0 => seconds + "s",
            input if usage.output == 0 => format!("{}, {seconds}s", t!("agent-tokens", input)),
            _ => t!("trace-cost", input = usage.input, output = usage.output, seconds),
        }
    });
    Styled::default().beside(&place, theme::DIM).beside(&cost.unwrap_or_default(), theme::DIM)
}

fn segment_rows(
    section: &Section,
    index: usize,
    is_found: bool,
    width: usize,
    budget: &mut Budget,
) -> Vec<Row> {
    let (kind, begins) = (section.kind, index == 0);
    let text = &section.lines().get(index).text;
    let line = section.painted(index, budget).unwrap_or_else(|| Styled::plain(text));
    let line = if is_found { line.on(theme::HIT) } else { line };
    let style = match kind {
        // Arguments are plain under their bold call, and so is the rest of a failure.
        Kind::Action if !begins => theme::TEXT,
        Kind::Failed if !begins => theme::OBSERVATION,
        _ => brief::look(kind).style,
    };
    let mark = if kind == Kind::Intervention { "◆ " } else { "" };
    let mut label = begins.then(|| format!("{mark}{}", kind.label()));
    let label_style = Style { bg: None, ..if style.fg.is_some() { style } else { theme::STRONG } };
    // The output of programs is made for 80 columns, so in a narrow pane its label stands above it.
    let is_output = style.bg.is_some();
    let indent = if is_output && width < 100 { 0 } else { LABEL_WIDTH };
    let above =
        label.take_if(|_| indent == 0).map(|label| Row::from(Span::styled(label, label_style)));
    let room = width.saturating_sub(indent);
    let fill = if style.bg.is_some() { room } else { 0 };
    let mut lead = || match indent {
        0 => Span::default(),
        _ => Span::styled(padded(&label.take().unwrap_or_default(), indent), label_style),
    };
    let rows = if is_output { line.code_rows(room) } else { line.rows(room, Wrap::Words) };
    above.into_iter().chain(rows.into_iter().map(|row| band(lead(), row, fill, style))).collect()
}

//! The trace pane, which lists every step with a row for each call, or shows one call in full.
//!
//! What can be selected is an entry: a call with the lines around it, or a step that has no call.

mod brief;
mod nested;
mod opened;

use ratatui::text::Span;

use super::{Canvas, Panel};
use crate::bus::{Goal, Progress};
use crate::locale::{padded, t};
use crate::ui::text::{Motion, Row, Scroll, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Entry, Kind, Transcript};
use brief::Cursor;
use opened::Opened;

pub struct TracePane {
    /// The index of the selected entry, or `None` to follow the latest.
    pub selected: Option<usize>,
    list: Scroll,
    /// The selected entry, while that is shown in full.
    opened: Option<Opened>,
}

impl Default for TracePane {
    fn default() -> Self {
        Self { selected: None, list: Scroll::following(), opened: None }
    }
}

impl TracePane {
    pub fn is_expanded(&self) -> bool {
        self.opened.is_some()
    }

    pub fn scroll(&mut self) -> &mut Scroll {
        self.opened.as_mut().map_or(&mut self.list, |opened| &mut opened.scroll)
    }

    /// Searches for `text`. The list leaves much out, so there it searches and selects whole entries.
    pub fn seek(&mut self, text: &str, by: isize, transcript: &Transcript) {
        if let Some(opened) = &mut self.opened {
            return opened.scroll.seek(text, by);
        }
        let text = text.to_lowercase();
        let has_text = |index| transcript.entry(index).is_some_and(|entry| entry.contains(&text));
        let found = self.find(by, transcript, has_text);
        self.list.found = found.map(|index| (index, 0));
    }

    /// Selects the next entry with an error, or the previous one. Returns whether there is any.
    pub fn go_to_error(&mut self, by: isize, transcript: &Transcript) -> bool {
        let has_error = |index| transcript.entry(index).is_some_and(|entry| entry.has_error());
        self.find(by, transcript, has_error).is_some()
    }

    /// Selects the nearest entry that `fits`, going round from the selected one. With `by` 0, that one counts.
    fn find(
        &mut self,
        by: isize,
        transcript: &Transcript,
        fits: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let count = transcript.entry_count();
        let first = if self.selected.is_some() || by < 0 { by.unsigned_abs() } else { 0 };
        let start = self.selected.unwrap_or(0) + count;
        let at = |distance| if by < 0 { start - distance } else { start + distance } % count;
        let found = (first..count + first).map(at).find(|&index| fits(index))?;
        self.select(found);
        Some(found)
    }

    /// Selects the entry that a search of sessions has found, and opens it at the hit unless that is
    /// in sight already. `texts` are what to look for, the best first.
    pub fn go_to_hit(&mut self, texts: &[String], transcript: &Transcript) {
        let Some((index, text)) = transcript.find_hit(texts) else { return };
        self.select(index);
        let is_hidden = |entry: Entry| entry.contains(&text) && !brief::shows(entry, &text);
        self.opened = transcript.entry(index).is_some_and(is_hidden).then(|| Opened::at(&text));
    }

    pub fn toggle(&mut self, transcript: &Transcript) {
        if self.opened.take().is_none()
            && let Some(last) = transcript.entry_count().checked_sub(1)
        {
            self.selected.get_or_insert(last);
            self.opened = Some(Opened::default());
        }
    }

    pub fn shift(&mut self, motion: Motion, transcript: &Transcript) {
        match (&mut self.opened, motion) {
            (Some(opened), _) => opened.scroll.shift(motion),
            (None, Motion::Rows(by)) => self.move_by(by, transcript),
            (None, Motion::Top) => self.move_by(isize::MIN, transcript),
            (None, Motion::Bottom) => *self = Self::default(),
            (None, Motion::Pages(_)) => self.list.shift(motion),
        }
    }

    /// Selects the step with this index. From the last step on, the pane follows the latest again.
    pub fn go_to(&mut self, step: usize, transcript: &Transcript) {
        let Some(last) = transcript.steps.len().checked_sub(1) else { return };
        match step >= last && !self.is_expanded() {
            true => *self = Self::default(),
            false => self.select(transcript.entries_of(step.min(last)).start),
        }
    }

    /// Moves by whole steps, or by entries while one is open.
    pub fn next_step(&mut self, by: isize, transcript: &Transcript) {
        let Some(last) = transcript.steps.len().checked_sub(1) else { return };
        let selected = self.selected.and_then(|index| transcript.entry(index));
        match selected.map_or(last, |entry| entry.step_index).saturating_add_signed(by) {
            _ if self.is_expanded() => self.move_by(by, transcript),
            step if step > last => *self = Self::default(),
            step => self.select(transcript.entries_of(step).start),
        }
    }

    fn move_by(&mut self, by: isize, transcript: &Transcript) {
        let Some(last) = transcript.entry_count().checked_sub(1) else { return };
        match self.selected.unwrap_or(last).saturating_add_signed(by) {
            wanted if wanted > last && !self.is_expanded() => *self = Self::default(),
            wanted => self.select(wanted.min(last)),
        }
    }

    pub fn select(&mut self, index: usize) {
        self.selected = Some(index);
        self.list.reveal(index..index + 1);
        self.opened = self.is_expanded().then(Opened::default);
    }

    /// Draws `transcript`, which is that of the `subagent` with this number if there is one.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        transcript: &Transcript,
        subagent: Option<u32>,
    ) {
        let (width, height) = panel.size();
        let title = panel.title(&t!("trace-title"));
        let name = subagent.map(|number| t!("trace-of-subagent", number));
        let title = title.beside(&name.unwrap_or_default(), theme::ATTENTION);
        let count = transcript.entry_count();
        let current = self.selected.unwrap_or(count.saturating_sub(1));
        if let Some((opened, entry)) = self.opened.as_mut().zip(transcript.entry(current)) {
            let window = opened.window(entry, (width, height), &mut canvas.budget);
            return panel.draw(canvas.buffer, &title.then(opened::subtitle(entry)), &window);
        }
        let pinned = plan_rows(&transcript.plan, width, height / 2);
        let Some(last) = transcript.steps.last() else {
            let hint = Styled::new(&t!("trace-empty"), theme::DIM).rows(width, Wrap::Words);
            return panel.draw_all(canvas.buffer, &title, [pinned, hint].concat());
        };
        let digits = last.number.to_string().len();
        let cursor = if panel.has_focus() { Cursor::Focused } else { Cursor::Shown };
        let mut window = self.list.window(count, height - pinned.len(), |index| {
            let cursor = if index == current { cursor } else { Cursor::Elsewhere };
            let rows = |entry| {
                let mut rows = brief::rows(entry, cursor, digits, width, &mut canvas.budget);
                let subagents = transcript.subagents_of(entry);
                let nested = nested::rows(
                    &subagents,
                    entry,
                    digits + 2,
                    (width, height),
                    &mut canvas.budget,
                );
                // The end of the turn comes after them.
                let is_end = entry.sections().last().is_some_and(|last| last.kind == Kind::Stopped);
                let at = rows.len().saturating_sub(is_end.into());
                rows.splice(at..at, nested);
                rows
            };
            transcript.entry(index).map(rows).unwrap_or_default()
        });
        window.rows.splice(..0, pinned);
        panel.draw(canvas.buffer, &title, &window);
    }
}

/// Lays out the model's plan in at most `most` rows, around the first goal that is not done.
fn plan_rows(plan: &[Goal], width: usize, most: usize) -> Vec<Row> {
    let total = plan.len();
    let shown = most.saturating_sub(1).min(total);
    let current = plan.iter().position(|goal| goal.status != Progress::Done).unwrap_or(total);
    let done = plan.iter().filter(|goal| goal.status == Progress::Done).count();
    let row = |(index, goal): (usize, &Goal)| {
        let (sign, style) = match goal.status {
            Progress::Done => ("✓", theme::DIM),
            Progress::Doing => ("▸", theme::ATTENTION),
            Progress::Todo => ("○", theme::TEXT),
        };
        let label = if index == 0 { t!("trace-plan", done, total) } else { String::new() };
        let label = Styled::new(&padded(&label, 12), theme::HEADING);
        label.and(&format!("{sign} {}", goal.text), style).row(width)
    };
    let first = current.saturating_sub(shown / 3).min(total - shown);
    let rule = (shown > 0).then(|| Span::styled("─".repeat(width), theme::BORDER).into());
    plan[first..first + shown].iter().enumerate().map(row).chain(rule).collect()
}

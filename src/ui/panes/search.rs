//! The search in a pane: its line, in the status bar's place, and the marks on what it finds.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Modifier;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::prompt::Prompt;
use super::{draw_rows, pad};
use crate::ui::text::Styled;
use crate::ui::theme;

const VERDICT_CELLS: usize = 12;

#[derive(Default)]
pub struct Search {
    pub field: Prompt,
    /// Enter has ended the typing, and keys move among the matches.
    pub is_settled: bool,
    /// What was last looked for.
    pub text: String,
}

impl Search {
    /// Gives the caret.
    pub fn draw(
        &self,
        buffer: &mut Buffer,
        line: Rect,
        is_found: bool,
        keys: &dyn Fn(usize) -> Styled,
    ) -> Position {
        let width = usize::from(line.width);
        let lead = Styled::said(" Search: ", theme::KEY);
        // A long text loses its start, so that the caret and the verdict stay in view.
        let (before, room) =
            (self.field.before_caret(), width.saturating_sub(lead.width() + VERDICT_CELLS));
        let mut cells = 0;
        let hidden = before.char_indices().rev().find(|(_, it)| {
            cells += it.width().unwrap_or(2);
            cells > room
        });
        let start = hidden.map_or(0, |(at, it)| at + it.len_utf8());
        let caret =
            lead.clone().and(&before[start..], theme::TEXT).width().min(width.saturating_sub(1));
        let verdict = if is_found || self.text.is_empty() { "" } else { "   No match" };
        let mut row = lead
            .and(self.text.get(start..).unwrap_or(""), theme::STRONG)
            .say(verdict, theme::BAD)
            .row(width);
        let keys = keys(width.saturating_sub(row.width() + 3));
        pad(&mut row, width.saturating_sub(keys.width() + 1), theme::TEXT);
        row.extend(keys.row(width).spans);
        draw_rows(buffer, line, &[row.style(theme::STATUS)]);
        Position::new(line.x + caret as u16, line.y)
    }

    pub fn mark(&self, buffer: &mut Buffer, area: Rect) {
        let wanted = self.text.to_lowercase();
        for y in area.top()..area.bottom() {
            // Each cell's column, with where its text starts in the row's.
            let (mut text, mut starts, mut x) = (String::new(), Vec::new(), area.left());
            while x < area.right() {
                let symbol = buffer[(x, y)].symbol();
                starts.push((text.len(), x));
                text += &symbol.to_lowercase();
                x += symbol.width().max(1) as u16;
            }
            for (at, found) in text.match_indices(&wanted).filter(|_| !wanted.is_empty()) {
                for (_, x) in
                    starts.iter().filter(|(start, _)| (at..at + found.len()).contains(start))
                {
                    buffer[(*x, y)].set_style(
                        theme::badge(theme::ATTENTION).remove_modifier(Modifier::REVERSED),
                    );
                }
            }
        }
    }
}

//! The search in a pane or a layer: its line, which replaces the status bar, and its highlights.
//! It lies over the whole stack, since it moves whatever is beneath it.

use crossterm::event::KeyCode::{Down, Up};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Modifier;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::ui::keymap::KeyAction::{self, ConfirmSearch, Move, NextMatch};
use crate::ui::keymap::shared::{ENTER, ESC, PAGING};
use crate::ui::keymap::{Binding, KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{draw_rows, pad};
use crate::ui::text::{Motion, Styled};
use crate::ui::theme;

const VERDICT_CELLS: usize = 12;

pub static TYPING: Keymap =
    Keymap::new(Letters::Text, &[&[bind(&[ENTER], ConfirmSearch, "done")], MATCHES, PAGING]);

/// No other key counts while a search is open, so that `n` never rejects a hunk.
#[rustfmt::skip]
pub static CONFIRMED: Keymap = Keymap::new(Letters::Commands, &[&[
    bind(&[letter('n'), ENTER], NextMatch(1), "next"),
    bind(&[letter('N'), letter('p')], NextMatch(-1), "previous"),
    bind(&[letter('k')], Move(Motion::Rows(-1)), "scroll up"),
    bind(&[letter('j')], Move(Motion::Rows(1)), "scroll down"),
    bind(&[letter('/')], KeyAction::Search, "search this pane").hint("search"),
], MATCHES, PAGING]);

static MATCHES: &[Binding] = &[
    bind(&[key(Down), control('s')], NextMatch(1), "next"),
    bind(&[key(Up), control('r')], NextMatch(-1), "previous"),
    bind(&[control('l')], KeyAction::Redraw, "redraw the screen"),
    bind(&[ESC, control('c')], KeyAction::CloseSearch, "close"),
];

#[derive(Default)]
pub struct Search {
    field: Prompt,
    /// Enter has ended the typing, and keys now move among the matches.
    is_confirmed: bool,
    /// The text that was last looked for.
    text: String,
}

impl Search {
    pub fn bindings(&self) -> KeyContext {
        if self.is_confirmed { CONFIRMED.context() } else { TYPING.context() }
    }

    pub fn confirm(&mut self) {
        self.is_confirmed = true;
    }

    /// Returns false if the search no longer takes text.
    pub fn type_in(&mut self, typed: Typed) -> bool {
        if !self.is_confirmed {
            self.field.type_in(typed);
        }
        !self.is_confirmed
    }

    /// The text to look for. With `by` 0 there is one only if the field has changed.
    pub fn next_text(&mut self, by: isize) -> Option<String> {
        let old = std::mem::replace(&mut self.text, self.field.text());
        (!self.text.is_empty() && (by != 0 || old != self.text)).then(|| self.text.clone())
    }

    /// Draws the search line, and returns the caret while the user is typing.
    pub fn draw(
        &self,
        buffer: &mut Buffer,
        line: Rect,
        is_found: bool,
        keys: &dyn Fn(usize) -> Styled,
    ) -> Option<Position> {
        let width = usize::from(line.width);
        let lead = Styled::said(" Search: ", theme::KEY);
        // A long text loses its start, so that the caret and the verdict stay in view.
        let (before, room) =
            (self.field.before_caret(), width.saturating_sub(lead.width() + VERDICT_CELLS));
        let mut cells = 0;
        let hidden = before.char_indices().rev().find(|(_, character)| {
            cells += character.width().unwrap_or(2);
            cells > room
        });
        let start = hidden.map_or(0, |(at, character)| at + character.len_utf8());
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
        (!self.is_confirmed).then(|| Position::new(line.x + caret as u16, line.y))
    }

    /// Highlights the matches in what has been drawn in `area`.
    pub fn highlight(&self, buffer: &mut Buffer, area: Rect) {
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

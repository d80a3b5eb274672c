//! The search in a pane or a layer: its line, which replaces the status bar, and its highlights.
//! It lies over the whole stack, since it moves whatever is beneath it.

use crossterm::event::KeyCode::{Down, Up};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Modifier;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::locale::t;
use crate::ui::keymap::KeyAction::{self, Back, Confirm, Move, NextMatch};
use crate::ui::keymap::shared::{ENTER, ESC, PAGING};
use crate::ui::keymap::{Binding, KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{draw_rows, pad};
use crate::ui::text::{Motion, Styled};
use crate::ui::theme;

const VERDICT_CELLS: usize = 12;

pub static TYPING: Keymap =
    Keymap::new(Letters::Text, &[&[bind(&[ENTER], Confirm, "key-done")], MATCHES, PAGING]);

/// The keys after Enter. No other key counts while a search is open, so that `n` never rejects a hunk.
#[rustfmt::skip]
pub static CONFIRMED: Keymap = Keymap::new(Letters::Commands, &[&[
    bind(&[letter('n'), ENTER], NextMatch(1), "key-next"),
    bind(&[letter('N'), letter('p')], NextMatch(-1), "key-previous"),
    bind(&[letter('k')], Move(Motion::Rows(-1)), "key-scroll-up"),
    bind(&[letter('j')], Move(Motion::Rows(1)), "key-scroll-down"),
    bind(&[letter('/')], KeyAction::Search, "key-search"),
], MATCHES, PAGING]);

static MATCHES: &[Binding] = &[
    bind(&[key(Down), control('s')], NextMatch(1), "key-next"),
    bind(&[key(Up), control('r')], NextMatch(-1), "key-previous"),
    bind(&[control('l')], KeyAction::Redraw, "key-redraw"),
    bind(&[ESC, control('c')], Back, "key-close"),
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

    /// Types into the search. Returns false if it no longer takes text.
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
    pub fn draw(&self, buffer: &mut Buffer, line: Rect, is_found: bool) -> Option<Position> {
        let width = usize::from(line.width);
        let lead = Styled::new(&format!(" {} ", t!("search-lead")), theme::KEY);
        // A long text loses its start, so that the caret and the verdict stay in view.
        let before = self.field.before_caret();
        let room = width.saturating_sub(lead.width() + VERDICT_CELLS);
        let mut cells = 0;
        let hidden = before.char_indices().rev().find(|(_, character)| {
            cells += character.width().unwrap_or(2);
            cells > room
        });
        let start = hidden.map_or(0, |(at, character)| at + character.len_utf8());
        let caret = lead.clone().and(&before[start..], theme::TEXT).width() as u16;
        let mut text = lead.and(self.text.get(start..).unwrap_or(""), theme::STRONG);
        if !is_found && !self.text.is_empty() {
            text.push(&format!("   {}", t!("search-no-match")), theme::BAD);
        }
        let mut row = text.row(width);
        let actions = [Back, NextMatch(1), NextMatch(-1), Confirm];
        let keys = self.bindings().hints(&actions, width.saturating_sub(row.width() + 3));
        pad(&mut row, width.saturating_sub(keys.width() + 1), theme::TEXT);
        row.extend(keys.row(width).spans);
        draw_rows(buffer, line, &[row.style(theme::STATUS)]);
        (!self.is_confirmed).then(|| Position::new(line.x + caret.min(line.width - 1), line.y))
    }

    /// Highlights the matches in what has been drawn in `area`.
    pub fn highlight(&self, buffer: &mut Buffer, area: Rect) {
        let wanted = self.text.to_lowercase();
        let style = theme::badge(theme::ATTENTION).remove_modifier(Modifier::REVERSED);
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
                let range = at..at + found.len();
                for (_, x) in starts.iter().filter(|(start, _)| range.contains(start)) {
                    buffer[(*x, y)].set_style(style);
                }
            }
        }
    }
}

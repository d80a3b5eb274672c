//! The list above the prompt: commands after a slash, paths after an @, or earlier prompts.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{pad, selection, view};
use crate::locale::{padded, t};
use crate::plain;
use crate::ui::text::{Styled, Window};
use crate::ui::theme;

const MOST_ROWS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Command,
    Path,
    History,
}

/// One choice in the list.
#[derive(Default)]
pub struct Item {
    pub text: String,
    /// The arguments that a command takes.
    pub arguments: String,
    pub meaning: String,
    pub key: String,
}

pub struct Completion {
    pub kind: Kind,
    /// The word that is being completed.
    pub word: String,
    pub items: Vec<Item>,
    pub selected: usize,
    /// Whether `items` are still those of an earlier word.
    pub is_stale: bool,
}

impl Completion {
    /// Draws the list at the bottom of `area`.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, keys: &dyn Fn(usize) -> Styled) {
        let height = (self.items.len().clamp(1, MOST_ROWS) as u16 + 2).min(area.height);
        let panel = view(buffer, Rect { y: area.bottom() - height, height, ..area });
        let (width, height) = panel.size();
        let name =
            |item: &Item| format!("{} {}", plain::first_line(&item.text, 400), item.arguments);
        let widest = || self.items.iter().map(|item| name(item).width()).fold(0, usize::max);
        let (title, column) = match self.kind {
            Kind::Command => (t!("completion-commands"), widest().min(width / 3)),
            Kind::Path => (t!("completion-paths"), 0),
            Kind::History => (t!("completion-history"), 0),
        };
        let row = |index: usize| {
            let item = &self.items[index];
            let (mark, style) = selection(index == self.selected);
            let line =
                Styled::new(mark, theme::KEY).and(&padded(&name(item), column), theme::STRONG);
            let room = width.saturating_sub(item.key.width() + 1);
            let mut row = line.and(" ", theme::TEXT).and(&item.meaning, theme::TEXT).row(room);
            pad(&mut row, room + 1, theme::TEXT);
            row.extend(Styled::new(&item.key, theme::KEY).row(width).spans);
            row.style(style)
        };
        let first = (self.selected + 1).saturating_sub(height);
        let mut window = Window::of(self.items.len(), first, height, row);
        if self.items.is_empty() {
            window.rows.push(Styled::new(&t!("completion-no-match"), theme::DIM).row(width));
        }
        panel.draw(buffer, &Styled::new(&title, theme::STRONG), &window);
        panel.footnote(buffer, &keys(width.saturating_sub(9)), 9);
    }
}

//! This project's past sessions, to open one of them in the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::overlay;
use crate::bus::SessionSummary;
use crate::ui::text::{Motion, Scroll, Styled, Wrap};
use crate::ui::theme;

const PAGE: isize = 10;

pub struct Picker {
    sessions: Vec<SessionSummary>,
    /// Shown in place of an empty list, or above a full one.
    message: String,
    selected: usize,
    scroll: Scroll,
}

impl Picker {
    pub fn loading() -> Self {
        Self {
            sessions: Vec::new(),
            message: "Looking…".into(),
            selected: 0,
            scroll: Scroll::from_top(),
        }
    }

    pub fn list(&mut self, sessions: Vec<SessionSummary>) {
        self.message =
            if sessions.is_empty() { "No past sessions in this project yet." } else { "" }.into();
        (self.sessions, self.selected) = (sessions, 0);
    }

    pub fn fail(&mut self, message: String) {
        self.message = message;
        self.scroll.shift(Motion::Top);
    }

    pub fn chosen(&self) -> Option<&SessionSummary> {
        self.sessions.get(self.selected)
    }

    pub fn shift(&mut self, motion: Motion) {
        if self.sessions.is_empty() {
            return;
        }
        let by = match motion {
            Motion::Rows(rows) => rows,
            Motion::Pages(pages) => pages * PAGE,
            Motion::Top => isize::MIN,
            Motion::Bottom => isize::MAX,
        };
        self.selected = self.selected.saturating_add_signed(by).min(self.sessions.len() - 1);
        self.message.clear();
        self.scroll.reveal(self.selected..self.selected + 1);
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect) {
        let rows = self.sessions.len().min(20) + if self.message.is_empty() { 0 } else { 3 };
        let panel = overlay(buffer, area, 100, rows as u16 + 2);
        let (width, height) = panel.size();
        let messages = usize::from(!self.message.is_empty());
        let window = self.scroll.window(messages + self.sessions.len(), height, |item| {
            let Some(index) = item.checked_sub(messages) else {
                return Styled::new(&self.message, theme::INLINE_CODE).rows(width, Wrap::Words);
            };
            let session = &self.sessions[index];
            let (mark, style) = if index == self.selected {
                ("▸ ", theme::SELECTED)
            } else {
                ("  ", theme::TEXT)
            };
            let line = Styled::new(mark, theme::KEY)
                .and(&format!("{}  {}  ", session.id, session.local_time()), theme::DIM)
                .and(&session.task, theme::TEXT);
            vec![line.row(width).style(style)]
        });
        let title = Styled::new("Past sessions", theme::STRONG)
            .and("  Enter opens, Esc closes", theme::DIM);
        panel.draw(buffer, &title, &window);
    }
}

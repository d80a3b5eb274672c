//! The keys that are active just now.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::overlay;
use crate::ui::text::{Scroll, Styled, Wrap};
use crate::ui::theme;

pub fn draw(buffer: &mut Buffer, area: Rect, bindings: &[(String, &str)], scroll: &mut Scroll) {
    let column = bindings.iter().map(|(keys, _)| keys.chars().count()).max().unwrap_or(0) + 2;
    let panel = overlay(
        buffer,
        area,
        if area.width > 90 { 74 } else { area.width },
        bindings.len() as u16 + 2,
    );
    let (width, height) = panel.size();
    let window = scroll.window(bindings.len(), height, |index| {
        let (keys, meaning) = &bindings[index];
        let keys = Span::styled(format!("{keys:column$}"), theme::KEY);
        Styled::said(meaning, theme::TEXT).hanging(&[keys], width, Wrap::Words)
    });
    let title = Styled::said("Keys", theme::STRONG).say("  Esc closes this", theme::DIM);
    panel.draw(buffer, &title, &window);
}

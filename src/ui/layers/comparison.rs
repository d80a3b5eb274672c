//! Two sessions side by side, from where they part.

use std::cell::{RefCell, RefMut};

use itertools::Itertools;
use ratatui::layout::Position;
use ratatui::text::Span;

use super::titled;
use crate::bus::Comparison;
use crate::locale::t;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::{Effect, Layer, Scene};
use crate::ui::panes::{Canvas, document, pad, view};
use crate::ui::text::{Row, Scroll};
use crate::ui::theme;

struct ComparisonView {
    comparison: Comparison,
    scroll: RefCell<Scroll>,
}

pub fn open(comparison: Comparison) -> Effect {
    Effect::Push(Box::new(ComparisonView { comparison, scroll: RefCell::default() }))
}

impl Layer for ComparisonView {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let Self { comparison, scroll } = self;
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let half = width.saturating_sub(3) / 2;
        let rule = Span::styled(format!("{0}─┼─{0}", "─".repeat(half)), theme::BORDER);
        let window = scroll.borrow_mut().window(comparison.rows.len(), height, |index| {
            let sides = comparison.rows[index].each_ref();
            let [left, right] = sides.map(|side| document::rows(side, half, &mut canvas.budget));
            let mut rows = Vec::from_iter((index > 0).then(|| Row::from(rule.clone())));
            for pair in left.into_iter().zip_longest(right) {
                let (mut row, right) = pair.or_default();
                pad(&mut row, half, theme::TEXT);
                row.push_span(Span::styled(" │ ", theme::BORDER));
                row.extend(right.spans);
                rows.push(row);
            }
            rows
        });
        let [one, other] = &comparison.ids;
        let title = titled(t!("comparison-title", one, other), comparison.shared.clone());
        panel.draw(canvas.buffer, &title, &window);
        let hints = (scene.hints)(&[KeyAction::Back, KeyAction::Search], width.saturating_sub(9));
        panel.footnote(canvas.buffer, &hints, 9);
        None
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.scroll.borrow_mut())
    }
}

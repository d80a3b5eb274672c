//! Two sessions side by side, from where they part.

use std::cell::{RefCell, RefMut};

use ratatui::layout::Position;
use ratatui::text::Span;

use crate::bus::Comparison;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::{Effect, Layer, Scene};
use crate::ui::panes::{Canvas, document, pad, view};
use crate::ui::text::{Row, Scroll, Styled};
use crate::ui::theme;

struct ComparisonView {
    comparison: Comparison,
    scroll: RefCell<Scroll>,
}

pub fn open(comparison: Comparison) -> Effect {
    Effect::Push(Box::new(ComparisonView { comparison, scroll: Scroll::from_top().into() }))
}

impl Layer for ComparisonView {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let Self { comparison, scroll } = self;
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let half = width.saturating_sub(3) / 2;
        let window = scroll.borrow_mut().window(comparison.rows.len(), height, |index| {
            let [left, right] = comparison.rows[index]
                .each_ref()
                .map(|blocks| document::rows(blocks, half, &mut canvas.budget));
            let rule = (index > 0).then(|| {
                Span::styled(format!("{0}─┼─{0}", "─".repeat(half)), theme::BORDER).into()
            });
            let joined = (0..left.len().max(right.len())).map(|at| {
                let mut row: Row = left.get(at).cloned().unwrap_or_default();
                pad(&mut row, half, theme::TEXT);
                row.push_span(Span::styled(" │ ", theme::BORDER));
                row.extend(right.get(at).into_iter().flat_map(|row| row.spans.clone()));
                row
            });
            rule.into_iter().chain(joined).collect()
        });
        let [one, other] = &comparison.ids;
        let title = Styled::said(&format!("{one} and {other}"), theme::STRONG)
            .say(&format!("  {}", comparison.shared), theme::DIM);
        panel.draw(canvas.buffer, &title, &window);
        let hints = (scene.hints)(&[KeyAction::Back, KeyAction::Search], width.saturating_sub(9));
        panel.footnote(canvas.buffer, &hints, 9);
        None
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.scroll.borrow_mut())
    }
}

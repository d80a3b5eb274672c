//! Two sessions side by side, from where they part.

use ratatui::layout::Position;
use ratatui::text::Span;

use super::{Canvas, Overlaid, Scene, document, pad, view};
use crate::bus::Comparison;
use crate::ui::text::{Row, Scroll, Styled};
use crate::ui::theme;

pub struct ComparisonPane {
    comparison: Comparison,
    scroll: Scroll,
}

impl ComparisonPane {
    pub fn new(comparison: Comparison) -> Self {
        Self { comparison, scroll: Scroll::from_top() }
    }
}

impl Overlaid for ComparisonPane {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (Self { comparison, scroll }, &Scene { area, keys, .. }) = (self, scene);
        let panel = view(canvas.buffer, area);
        let (width, height) = panel.size();
        let half = width.saturating_sub(3) / 2;
        let window = scroll.window(comparison.rows.len(), height, |index| {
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
                row.extend(right.get(at).into_iter().flat_map(|it| it.spans.clone()));
                row
            });
            rule.into_iter().chain(joined).collect()
        });
        let [one, other] = &comparison.ids;
        let title = Styled::said(&format!("{one} and {other}"), theme::STRONG)
            .say(&format!("  {}", comparison.shared), theme::DIM);
        panel.draw(canvas.buffer, &title, &window);
        panel.footnote(canvas.buffer, &keys(width.saturating_sub(9)), 9);
        None
    }

    fn scroll(&mut self) -> Option<&mut Scroll> {
        Some(&mut self.scroll)
    }
}

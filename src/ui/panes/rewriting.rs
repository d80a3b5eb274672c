//! The box for editing a call or an observation at a stop.

use ratatui::layout::Position;

use super::prompt::Prompt;
use super::{Canvas, Overlaid, Scene, view};
use crate::ui::text::Styled;
use crate::ui::theme;

/// A call or an observation, as the user is rewriting it.
pub struct Rewriting {
    /// The action whose observation it is.
    pub observation: Option<String>,
    pub field: Prompt,
    /// Why it was not taken.
    pub objection: Option<String>,
}

impl Overlaid for Rewriting {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let &Scene { area, keys, .. } = scene;
        let panel = view(canvas.buffer, area);
        let title = match (&self.objection, &self.observation) {
            (Some(objection), _) => {
                Styled::said(&crate::plain::one_line(objection, 400), theme::BAD)
            }
            (None, Some(_)) => {
                Styled::said("The observation, as the model is to get it", theme::STRONG)
            }
            (None, None) => Styled::said("The call's arguments, as TOML or JSON", theme::STRONG),
        };
        let caret =
            self.field.lay_out(area.width, panel.size().1).draw(canvas, &panel, &title, "  ");
        panel.footnote(canvas.buffer, &keys(panel.size().0.saturating_sub(9)), 9);
        Some(caret)
    }

    fn field(&mut self) -> Option<&mut Prompt> {
        Some(&mut self.field)
    }
}

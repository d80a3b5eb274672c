//! The keys that are active just now.

use ratatui::layout::Position;
use ratatui::text::Span;

use super::{Canvas, Overlaid, Scene, overlay};
use crate::ui::keymap::{self, Situation};
use crate::ui::text::{Scroll, Styled, Wrap};
use crate::ui::theme;

const SIGNS: [(&str, &str); 3] =
    [("/", "the commands"), ("@", "attach a file"), ("!", "run a command of your own")];

pub struct Help {
    bindings: Vec<(String, &'static str)>,
    scroll: Scroll,
}

impl Help {
    pub fn of(situation: &Situation) -> Self {
        let signs = SIGNS.into_iter().filter(|_| situation.typing);
        let signs = signs.map(|(sign, meaning)| (sign.into(), meaning));
        Self {
            bindings: signs.chain(keymap::active(situation)).collect(),
            scroll: Scroll::from_top(),
        }
    }
}

impl Overlaid for Help {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (Self { bindings, scroll }, buffer, area) = (self, &mut *canvas.buffer, scene.area);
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
        None
    }

    fn scroll(&mut self) -> Option<&mut Scroll> {
        Some(&mut self.scroll)
    }
}

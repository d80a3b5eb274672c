//! The list of the keys that are active.

use std::cell::{RefCell, RefMut};

use ratatui::layout::Position;
use ratatui::text::Span;

use super::titled;
use crate::locale::t;
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, shared};
use crate::ui::layer::{Context, Effect, Layer, Placement, Scene};
use crate::ui::panes::{Canvas, popup};
use crate::ui::text::{Scroll, Styled, Wrap};
use crate::ui::theme;

pub static KEYMAP: Keymap = shared::POPUP.extend(&[shared::SEARCH]);

pub struct Help {
    /// The names of the keys, and what they do.
    bindings: Vec<(String, String)>,
    scroll: RefCell<Scroll>,
}

impl Help {
    pub fn new(keys: KeyContext, is_at_prompt: bool) -> Self {
        let signs = [("/", t!("help-slash")), ("@", t!("help-at")), ("!", t!("help-bang"))];
        let signs = signs.into_iter().filter(|_| is_at_prompt);
        let signs = signs.map(|(sign, meaning)| (sign.into(), meaning));
        Self { bindings: signs.chain(keys.help()).collect(), scroll: RefCell::default() }
    }
}

impl Layer for Help {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let Self { bindings, scroll } = self;
        let column = bindings.iter().map(|(keys, _)| keys.chars().count()).max().unwrap_or(0) + 2;
        let width = if scene.area.width > 90 { 74 } else { scene.area.width };
        let panel = popup(canvas.buffer, scene.area, width, bindings.len() as u16 + 2);
        let (width, height) = panel.size();
        let window = scroll.borrow_mut().window(bindings.len(), height, |index| {
            let (keys, meaning) = &bindings[index];
            let keys = Span::styled(format!("{keys:column$}"), theme::KEY);
            Styled::new(meaning, theme::TEXT).hanging(&[keys], width, Wrap::Words)
        });
        panel.draw(canvas.buffer, &titled(t!("help-title"), t!("help-title.note")), &window);
        None
    }

    fn placement(&self) -> Placement {
        Placement::Popup
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, _: Context) -> Vec<Effect> {
        vec![if action == KeyAction::Help { Effect::Close } else { Effect::Key(action) }]
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.scroll.borrow_mut())
    }
}

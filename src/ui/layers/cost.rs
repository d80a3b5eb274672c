//! What the session on screen has cost, turn by turn.

use std::cell::RefMut;

use ratatui::layout::Position;

use super::titled;
use crate::bus::{Event, Query, QueryResult};
use crate::locale::t;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::Scroll;

pub struct Cost {
    session: String,
    document: Document,
    is_stale: bool,
}

impl Cost {
    pub fn new(session: String) -> Self {
        Self { session, document: Document::default(), is_stale: true }
    }
}

impl Layer for Cost {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let window = self.document.window(panel.size(), false, &mut canvas.budget);
        let title = titled(t!("page-cost"), t!("inspector-session", session = &self.session));
        panel.draw(canvas.buffer, &title, &window);
        panel.footnote(canvas.buffer, &(scene.hints)(&[KeyAction::Back], panel.size().0), 9);
        None
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.document.scroll())
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        self.is_stale |= event.usage().is_some();
        None
    }

    fn poll(&mut self) -> Option<Effect> {
        std::mem::take(&mut self.is_stale).then(|| Effect::Ask(Query::Cost(self.session.clone())))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        match response {
            Response::Query(Ok(QueryResult::Cost(blocks))) => self.document.fill(blocks),
            Response::Query(Err(error)) => return vec![Effect::error(&error)],
            _ => {}
        }
        Vec::new()
    }
}

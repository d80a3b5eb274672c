//! Every file of instructions, skill, command, hook and MCP server, with what has become of each.

use std::cell::RefMut;

use ratatui::layout::Position;

use super::titled;
use crate::bus::{Delta, Event, Query, QueryResult, ServerStatus};
use crate::locale::t;
use crate::page::Block;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::Scroll;

pub struct Extensions {
    servers: Vec<ServerStatus>,
    document: Document,
    is_stale: bool,
}

impl Extensions {
    pub fn new(servers: Vec<ServerStatus>) -> Self {
        Self { servers, document: Document::default(), is_stale: true }
    }
}

impl Layer for Extensions {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let window = self.document.window(panel.size(), false, &mut canvas.budget);
        panel.draw(canvas.buffer, &titled(t!("page-extensions"), t!("extensions-note")), &window);
        let hints = (scene.hints)(&[KeyAction::Search, KeyAction::Back], panel.size().0);
        panel.footnote(canvas.buffer, &hints, 9);
        None
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.document.scroll())
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        if let Event::Live(Delta::Server(status)) = event {
            self.servers.insert(0, status.clone());
            self.is_stale = true;
        }
        None
    }

    fn poll(&mut self) -> Option<Effect> {
        std::mem::take(&mut self.is_stale)
            .then(|| Effect::Ask(Query::Extensions(self.servers.clone())))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        match response {
            Response::Query(Ok(QueryResult::Extensions(blocks))) if blocks.is_empty() => self
                .document
                .fill(vec![Block::text(t!("extensions-none"), t!("extensions-none.where"))]),
            Response::Query(Ok(QueryResult::Extensions(blocks))) => self.document.fill(blocks),
            Response::Query(Err(error)) => return vec![Effect::error(&error)],
            _ => {}
        }
        Vec::new()
    }
}

//! What the agent has stopped ahead of, in the diff pane's place.

use ratatui::layout::Rect;

use super::document::Document;
use super::{Canvas, Panel, draw_rows};
use crate::bus::{Point, Stop};
use crate::page::{Block, Body, Mood};
use crate::ui::text::{Scroll, Styled};
use crate::ui::theme;
use crate::ui::transcript::Unsent;

#[derive(Default)]
pub struct StopPane {
    document: Document,
    /// The revision of the stop that it shows.
    shown: Option<usize>,
}

impl StopPane {
    pub fn scroll(&mut self) -> &mut Scroll {
        self.document.scroll_mut()
    }

    /// Draws the stop, with two rows of hints.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        stop: &Stop,
        unsent: &Unsent,
        keys: [Styled; 2],
    ) {
        if self.shown.replace(unsent.revision) != Some(unsent.revision) {
            self.document = Document::default();
            self.document.fill(blocks(stop, unsent));
        }
        let (width, height) = panel.size();
        let keys = Vec::from_iter(
            keys.iter()
                .filter(|hints| hints.width() > 0)
                .map(|hints| hints.row(width).style(theme::SELECTED)),
        );
        let window = self.document.window(
            (width, height.saturating_sub(keys.len())),
            false,
            &mut canvas.budget,
        );
        let title = panel
            .title(&format!("Before {}", unsent.next(stop)))
            .say(&format!("  {}", stop.why), theme::ATTENTION);
        panel.draw(canvas.buffer, &title, &window);
        let (inner, rows) = (panel.inner(), keys.len().min(height) as u16);
        draw_rows(canvas.buffer, Rect { y: inner.bottom() - rows, height: rows, ..inner }, &keys);
    }
}

fn blocks(stop: &Stop, unsent: &Unsent) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some(call) = unsent.calls.last().filter(|_| stop.before == Point::Action) {
        let edited = if call.is_edited { ", as you edited it" } else { "" };
        let title = format!("About to run {}{edited}", call.action.tool);
        let arguments = Body::Code("toml", call.action.arguments());
        blocks.push(Block::new(title, arguments).in_mood(Mood::Action));
    }
    for call in unsent.calls {
        let edited = if call.edited_result.is_some() { ", as you edited it" } else { "" };
        let title = format!("The model will get this from {}{edited}", call.action.tool);
        blocks.extend(call.result().map(|text| Block::text(title, text)));
    }
    for text in unsent.told {
        blocks.push(Block::text("The model will be told", text).in_mood(Mood::Trouble));
    }
    for text in unsent.notes {
        blocks.push(Block::text("The model will get this from you", text).in_mood(Mood::User));
    }
    if blocks.is_empty() {
        blocks
            .push(Block::text("The request has not gone out", "It holds the conversation so far."));
    }
    blocks
}

//! The pane that takes the diff pane's place at a stop. It shows what the agent is about to do.

use super::document::Document;
use super::{Canvas, Panel, draw_rows, split_bottom};
use crate::bus::{Point, Stop};
use crate::locale::{self, Language, t};
use crate::page::{Block, BlockKind};
use crate::ui::text::{Scroll, Styled};
use crate::ui::theme;
use crate::ui::transcript::Pending;

#[derive(Default)]
pub struct StopPane {
    document: Document,
    /// The revision of the stop that `document` shows, and its language.
    shown: Option<(usize, Language)>,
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
        pending: &Pending,
        hints: [Styled; 2],
    ) {
        let wanted = (pending.revision, locale::language());
        if self.shown.replace(wanted) != Some(wanted) {
            self.document = Document::default();
            self.document.fill(blocks(stop, pending));
        }
        let row = |line: &Styled| line.row(panel.size().0).style(theme::SELECTED);
        let hints = Vec::from_iter(hints.iter().filter(|line| line.width() > 0).map(row));
        let (body, footer) = split_bottom(panel.inner(), hints.len() as u16);
        let size = (body.width.into(), body.height.into());
        let window = self.document.window(size, false, &mut canvas.budget);
        let title = panel.title(&t!("stop-pane-title", next = pending.next(stop)));
        panel.draw(canvas.buffer, &title.beside(&stop.why, theme::ATTENTION), &window);
        draw_rows(canvas.buffer, footer, &hints);
    }
}

fn blocks(stop: &Stop, pending: &Pending) -> Vec<Block> {
    let red = |text| Block::text(t!("stop-pane-red"), text).with_kind(BlockKind::Problem);
    let mut blocks = Vec::from_iter(pending.watch_failure.map(red));
    if let Some(call) = pending.calls.last().filter(|_| stop.before == Point::Action) {
        let (action, edited) = (&call.action, u8::from(call.is_edited));
        let title = t!("stop-pane-call", tool = &action.tool, edited);
        blocks.push(Block::code(title, "toml", action.arguments()).with_kind(BlockKind::Action));
    }
    for call in pending.calls {
        let edited = u8::from(call.edited_result.is_some());
        let title = t!("stop-pane-result", tool = &call.action.tool, edited);
        blocks.extend(call.result().map(|text| Block::text(title, text)));
    }
    for text in pending.feedback {
        blocks.push(Block::text(t!("stop-pane-feedback"), text).with_kind(BlockKind::Problem));
    }
    for text in pending.notes {
        blocks.push(Block::text(t!("stop-pane-note"), text).with_kind(BlockKind::User));
    }
    if blocks.is_empty() {
        blocks.push(Block::text(t!("stop-pane-request"), t!("stop-pane-request.text")));
    }
    blocks
}

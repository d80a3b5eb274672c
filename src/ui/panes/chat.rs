//! The chat pane, which shows the conversation.

use ratatui::text::Span;

use super::{Canvas, Panel, band};
use crate::locale::{padded, t};
use crate::ui::markdown::{Piece, prose};
use crate::ui::text::{Row, Scroll, Segment, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Block, Chat, Note, Tone};

pub fn draw(canvas: &mut Canvas, panel: &Panel, chat: &Chat, scroll: &mut Scroll) {
    let (width, height) = panel.size();
    let unfinished = chat.unfinished();
    let Chat { blocks, codes, .. } = chat;
    let budget = &mut canvas.budget;
    let window = scroll.window(blocks.len() + unfinished.len(), height, |index| {
        let piece = match blocks.get(index) {
            None => &unfinished[index - blocks.len()],
            Some(Block::Markdown(piece)) => piece,
            Some(Block::Prompt(segment)) => return prompt_rows(segment, width),
            Some(Block::Notes(write)) => {
                return write().iter().flat_map(|note| note_rows(note, width)).collect();
            }
            Some(&Block::Code { code, segment, indent }) => {
                return code_rows(&codes[code].segment(segment, budget), indent, width);
            }
        };
        match piece {
            Piece::Gap => vec![Row::default()],
            Piece::Prose { indent, source } => prose(source, *indent, width),
            Piece::Fence { language, .. } if language.is_empty() => Vec::new(),
            Piece::Fence { indent, language } => {
                code_rows(&Styled::new(language, theme::DIM), *indent, width)
            }
            Piece::CodeLine { indent, text } => {
                let line = codes.last().map(|code| code.as_next(text, budget));
                code_rows(&line.unwrap_or_default(), *indent, width)
            }
        }
    });
    panel.draw(canvas.buffer, &panel.title(&t!("chat-title")), &window);
}

fn prompt_rows(segment: &Segment, width: usize) -> Vec<Row> {
    let is_first = segment.line == 0 && !segment.continued;
    let label = if is_first { t!("chat-you") } else { String::new() };
    let label = Span::styled(padded(&label, 5), theme::KEY);
    Styled::new(&segment.text, theme::STRONG).hanging(&[label], width, Wrap::Words)
}

fn note_rows((tone, text): &Note, width: usize) -> Vec<Row> {
    let (mark, style) = match tone {
        Tone::Good => ("✓ ", theme::GOOD),
        Tone::Bad => ("✗ ", theme::BAD),
        Tone::Warning => ("! ", theme::INLINE_CODE),
        Tone::Quiet => ("– ", theme::DIM),
    };
    Styled::new(text, style).hanging(&[Span::styled(mark, style)], width, Wrap::Words)
}

fn code_rows(line: &Styled, indent: usize, width: usize) -> Vec<Row> {
    let room = width - indent.min(width / 2);
    let rows = line.hanging(&[Span::raw(" ")], room, Wrap::Anywhere);
    rows.into_iter().map(|row| band(" ".repeat(width - room), row, room, theme::CODE)).collect()
}

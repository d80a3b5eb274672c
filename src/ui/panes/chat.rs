//! The conversation.

use ratatui::text::Span;

use super::{Canvas, Panel, band};
use crate::locale::{padded, tr};
use crate::ui::markdown::{Piece, prose};
use crate::ui::text::{Row, Scroll, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Block, Chat, Tone};

pub fn draw(canvas: &mut Canvas, panel: &Panel, chat: &Chat, scroll: &mut Scroll) {
    let (width, height) = panel.size();
    let unsettled = chat.unsettled();
    let Chat { blocks, codes, .. } = chat;
    let budget = &mut canvas.budget;
    let window = scroll.window(blocks.len() + unsettled.len(), height, |index| {
        let piece = match blocks.get(index) {
            None => &unsettled[index - blocks.len()],
            Some(Block::Markdown(piece)) => piece,
            Some(Block::Prompt(segment)) => {
                let label = padded(
                    &tr(if segment.line == 0 && !segment.continued { "you" } else { "" }),
                    5,
                );
                let text = Styled::new(&segment.text, theme::STRONG);
                return text.hanging(&[Span::styled(label, theme::KEY)], width, Wrap::Words);
            }
            Some(Block::Note(tone, text)) => return note(*tone, text, width),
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
    panel.draw(canvas.buffer, &panel.title("Chat"), &window);
}

fn note(tone: Tone, text: &str, width: usize) -> Vec<Row> {
    let (mark, style) = match tone {
        Tone::Good => ("✓ ", theme::GOOD),
        Tone::Bad => ("✗ ", theme::BAD),
        Tone::Warning => ("! ", theme::INLINE_CODE),
        Tone::Quiet => ("– ", theme::DIM),
    };
    Styled::said(text, style).hanging(&[Span::styled(mark, style)], width, Wrap::Words)
}

fn code_rows(line: &Styled, indent: usize, width: usize) -> Vec<Row> {
    let indent = indent.min(width / 2);
    let inset = |row| {
        let mut inset = Row::from(" ".repeat(indent));
        inset.extend(band(row, width - indent, theme::CODE));
        inset
    };
    let rows = line.hanging(&[Span::raw(" ")], width - indent, Wrap::Anywhere);
    rows.into_iter().map(inset).collect()
}

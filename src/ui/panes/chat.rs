//! The chat pane, which shows the conversation.

use ratatui::text::Span;

use super::{Canvas, Panel, band};
use crate::locale::{padded, t};
use crate::ui::markdown::{Piece, prose};
use crate::ui::text::{Lines, Row, Scroll, Segment, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Block, Chat, Note, Tone, Transcript};

/// The most rows that the line on a call takes.
const CALL_ROWS: usize = 6;

/// What the chat shows besides its own blocks.
#[derive(Default)]
pub struct Extras<'a> {
    /// The session whose calls its lines tell of.
    pub transcript: Option<&'a Transcript>,
    /// The block that tells of the call that is selected in the trace.
    pub marked: Option<usize>,
    /// What the user has sent, and the model has not had yet.
    pub queued: &'a [String],
}

pub fn draw(
    canvas: &mut Canvas,
    panel: &Panel,
    chat: &Chat,
    Extras { transcript, marked, queued }: Extras,
    scroll: &mut Scroll,
) {
    let (width, height) = panel.size();
    let Chat { blocks, codes, .. } = chat;
    let unfinished = chat.unfinished();
    let said = blocks.len() + unfinished.len();
    let budget = &mut canvas.budget;
    let window = scroll.window(said + queued.len(), height, |index| {
        let line = |sign, line: Styled| {
            let mut rows = line.hanging(&[sign], width, Wrap::Words);
            rows.truncate(CALL_ROWS);
            let style = if marked == Some(index) { theme::SELECTED } else { theme::TEXT };
            Vec::from_iter(rows.into_iter().map(|row| row.style(style)))
        };
        let piece = match blocks.get(index) {
            None if index >= said => return queued_rows(&queued[index - said], width),
            None => &unfinished[index - blocks.len()],
            Some(&Block::Call((step, place))) => {
                let Some(call) = transcript.and_then(|all| all.call(step, place)) else {
                    return Vec::new();
                };
                let (sign, style) = call.standing().sign();
                return line(Span::styled(sign, style), call.line());
            }
            Some(Block::Looks(looks)) => {
                let words = Styled::new(&looks.describe(), theme::DIM);
                return line(Span::styled("· ", theme::DIM), words);
            }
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

fn queued_rows(text: &str, width: usize) -> Vec<Row> {
    let lines = Lines::of(&crate::plain::clip(text, 2000));
    let rows = lines.closed().iter().flat_map(|segment| prompt_rows(segment, width));
    let note = Styled::new(&format!("     {}", t!("chat-queued")), theme::DIM).row(width);
    [Row::default()].into_iter().chain(rows).chain([note]).collect()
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
    let rows = line.hanging(&[Span::raw(" ")], room, Wrap::Code);
    rows.into_iter().map(|row| band(" ".repeat(width - room), row, room, theme::CODE)).collect()
}

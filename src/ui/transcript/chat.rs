//! The conversation as a flat list of small blocks. The source is kept, never the layout, so a
//! resize has nothing to invalidate.

use crate::ui::markdown::{Piece, Stream};
use crate::ui::text::{Code, Lines, Segment};

/// How a note is marked and coloured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Quiet,
}

/// A line in stepglass's own words.
pub type Note = (Tone, String);

pub enum Block {
    Prompt(Segment),
    /// Notes that are written each time they are drawn, so that they follow the language.
    Notes(Box<dyn Fn() -> Vec<Note>>),
    /// Any piece but a line of code.
    Markdown(Piece),
    /// A segment of one of the chat's `codes`.
    Code {
        code: usize,
        segment: usize,
        indent: usize,
    },
}

#[derive(Default)]
pub struct Chat {
    pub blocks: Vec<Block>,
    pub codes: Vec<Code>,
    live: Option<Live>,
}

/// A reply that is still arriving.
struct Live {
    stream: Stream,
    text: String,
    /// How many blocks and codes there were before it.
    earlier: (usize, usize),
}

impl Chat {
    pub(super) fn add_prompt(&mut self, text: &str) {
        self.separate();
        self.blocks.extend(Lines::of(text).closed().iter().cloned().map(Block::Prompt));
    }

    /// Adds a note that is in words already.
    pub fn note(&mut self, tone: Tone, text: &str) {
        let note = (tone, text.to_owned());
        self.add_notes(move || vec![note.clone()]);
    }

    pub(super) fn add_notes(&mut self, write: impl Fn() -> Vec<Note> + 'static) {
        self.finish();
        if !matches!(self.blocks.last(), Some(Block::Notes(_))) {
            self.separate();
        }
        self.blocks.push(Block::Notes(Box::new(write)));
    }

    /// Adds a piece of a reply that is still arriving.
    pub fn stream(&mut self, text: &str) {
        let mut live = self.live.take().unwrap_or_else(|| {
            let earlier = (self.blocks.len(), self.codes.len());
            self.separate();
            Live { stream: Stream::default(), text: String::new(), earlier }
        });
        live.text.push_str(text);
        self.add(live.stream.push(text));
        self.live = Some(live);
    }

    /// Adds a whole reply. It replaces the streamed text, which is usually the same.
    pub fn add_markdown(&mut self, text: &str) {
        if self.live.as_ref().is_none_or(|live| live.text.trim() != text.trim()) {
            self.retract();
            self.stream(text);
        }
        self.finish();
    }

    fn finish(&mut self) {
        if let Some(live) = self.live.take() {
            self.add(live.stream.rest());
        }
    }

    /// Takes back streamed text that turned out not to be meant for the user.
    pub fn retract(&mut self) {
        if let Some(Live { earlier: (blocks, codes), .. }) = self.live.take() {
            self.blocks.truncate(blocks);
            self.codes.truncate(codes);
        }
    }

    /// Returns the pieces after `blocks`, which later text may still change.
    pub fn unfinished(&self) -> Vec<Piece> {
        self.live.as_ref().map(|live| live.stream.rest()).unwrap_or_default()
    }

    fn separate(&mut self) {
        if !self.blocks.is_empty() {
            self.blocks.push(Block::Markdown(Piece::Gap));
        }
    }

    fn add(&mut self, pieces: Vec<Piece>) {
        for piece in pieces {
            if let Piece::Fence { language, .. } = &piece {
                self.codes.push(Code::new(language, Lines::default()));
            }
            match (piece, self.codes.len().checked_sub(1)) {
                (Piece::CodeLine { indent, text }, Some(code)) => {
                    let lines = &mut self.codes[code].lines;
                    let first = lines.len();
                    lines.push(&(text + "\n"));
                    let block = |segment| Block::Code { code, segment, indent };
                    self.blocks.extend((first..lines.len()).map(block));
                }
                (piece, _) => self.blocks.push(Block::Markdown(piece)),
            }
        }
    }
}

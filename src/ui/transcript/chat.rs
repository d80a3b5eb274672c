//! The conversation as a flat list of small blocks. The source is kept, never the layout, so a
//! resize has nothing to invalidate.

use std::ops::Range;

use super::looks::{Look, Looks};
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

/// The index of a call's step, and its place in that.
pub type CallId = (usize, usize);

pub enum Block {
    Prompt(Segment),
    /// Notes that are written each time they are drawn, so that they follow the language.
    Notes(Box<dyn Fn() -> Vec<Note>>),
    /// The line on a call, which changes as the call goes on.
    Call(CallId),
    Looks(Looks),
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
    /// The first block of each step. That of a turn's first step is the prompt.
    step_starts: Vec<usize>,
    /// The first block of a prompt that has no step yet.
    prompt_start: Option<usize>,
    /// The block of each call that has one, in order.
    call_blocks: Vec<(CallId, usize)>,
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
        self.prompt_start = Some(self.blocks.len());
        self.blocks.extend(Lines::of(text).closed().iter().cloned().map(Block::Prompt));
    }

    /// Adds a note that is in words already.
    pub fn note(&mut self, tone: Tone, text: &str) {
        let note = (tone, text.to_owned());
        self.add_notes(move || vec![note.clone()]);
    }

    pub(super) fn add_notes(&mut self, write: impl Fn() -> Vec<Note> + 'static) {
        self.add_line(Block::Notes(Box::new(write)));
    }

    /// Adds one of the blocks that stand together with no gap between them.
    fn add_line(&mut self, block: Block) {
        self.finish();
        if !matches!(self.blocks.last(), Some(Block::Notes(_) | Block::Call(_) | Block::Looks(_))) {
            self.separate();
        }
        self.blocks.push(block);
    }

    pub(super) fn begin_step(&mut self) {
        self.step_starts.push(self.prompt_start.take().unwrap_or(self.blocks.len()));
    }

    /// Adds the line on `call`, unless it has one.
    pub(super) fn add_call(&mut self, call: CallId) {
        if self.block_of(call).is_none() {
            self.add_line(Block::Call(call));
            self.call_blocks.push((call, self.blocks.len() - 1));
        }
    }

    /// Counts `call` in the line on reads and searches, which it begins unless the chat ends in one.
    pub(super) fn add_look(&mut self, call: CallId, look: Look, target: &str) {
        if self.block_of(call).is_some() {
            return;
        } else if !matches!(self.blocks.last(), Some(Block::Looks(_))) {
            self.add_line(Block::Looks(Looks::default()));
        }
        if let Some(Block::Looks(looks)) = self.blocks.last_mut() {
            looks.add(look, target);
            self.call_blocks.push((call, self.blocks.len() - 1));
        }
    }

    /// Returns the index of the block that tells of `call`, if one does.
    pub fn block_of(&self, call: CallId) -> Option<usize> {
        let index = self.call_blocks.binary_search_by_key(&call, |(call, _)| *call).ok()?;
        Some(self.call_blocks[index].1)
    }

    /// Returns the blocks to bring into view for `call`: its own line, with all of its step if it is the first.
    pub fn blocks_of(&self, call @ (step, place): CallId) -> Range<usize> {
        let start = |step| self.step_starts.get(step).copied().unwrap_or(self.blocks.len());
        match self.block_of(call) {
            Some(block) if place > 0 => block..block + 1,
            Some(block) => start(step).min(block).max(block.saturating_sub(6))..block + 1,
            None => start(step)..start(step + 1).max(start(step)),
        }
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

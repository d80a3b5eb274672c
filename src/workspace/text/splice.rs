//! Puts new pieces into a text, one after another, in the text's own line endings.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::Text;
use super::diff::line_edits_by;
use super::lines::{LineIndex, split_ending};

/// Builds a new text by replacing ranges of an old one, from left to right.
pub struct Splicer<'a> {
    text: &'a Text,
    has_crlf: bool,
    body: Vec<u8>,
    /// How much of the text has been dealt with.
    copied: usize,
    /// The first newline from the latest piece on, or else the text's last.
    newline: Option<usize>,
    last_newline: Option<usize>,
}

impl Text {
    /// Starts a series of replacements, for when there are too many to collect first.
    pub fn splicer(&self) -> Splicer<'_> {
        let has_crlf = memmem::find(&self.body, b"\r\n").is_some();
        let (newline, last_newline) = (memchr(b'\n', &self.body), memrchr(b'\n', &self.body));
        Splicer { text: self, has_crlf, body: Vec::new(), copied: 0, newline, last_newline }
    }
}

impl Splicer<'_> {
    /// Puts `new` at `place`. `place` has to come after the one before it.
    pub fn replace(&mut self, place: Range<usize>, new: &[u8]) {
        let old = &self.text.body;
        self.body.extend(&old[self.copied..place.start]);
        if self.newline < Some(place.start) && self.newline != self.last_newline {
            let next = memchr(b'\n', &old[place.start..]).map(|gap| place.start + gap);
            self.newline = next.or(self.last_newline);
        }
        match self.newline {
            Some(newline) if new.contains(&b'\n') && (self.has_crlf || new.contains(&b'\r')) => {
                let (_, nearby) = split_ending(&old[..=newline]);
                self.body.extend(keep_endings(&old[place.clone()], new, nearby));
            }
            _ => self.body.extend(new),
        }
        self.copied = place.end;
    }

    pub fn finish(mut self) -> Text {
        self.body.extend(&self.text.body[self.copied..]);
        self.text.with_body(self.body)
    }
}

/// `new`, in which a line that `old` also has keeps its ending there. Any other line takes the
/// ending of the line that it replaces, or else `nearby`.
fn keep_endings(old: &[u8], new: &[u8], nearby: &[u8]) -> Vec<u8> {
    let (old, new) = (LineIndex::of(old), LineIndex::of(new));
    let mut edits = line_edits_by(&old, &new, |line| split_ending(line).0).into_iter().peekable();
    let mut counterpart = 0;
    let mut result = Vec::new();
    for line in 0..new.len() {
        while let Some(passed) = edits.next_if(|edit| edit.new.end <= line) {
            counterpart = passed.old.end;
        }
        let (content, ending) = split_ending(new.line(line));
        result.extend(content);
        if !ending.is_empty() {
            let (_, kept) = split_ending(old.line(counterpart));
            result.extend(if kept.is_empty() { nearby } else { kept });
        }
        counterpart += 1;
    }
    result
}

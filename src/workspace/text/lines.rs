//! A text's lines by number, in four bytes a line: a file may be sixteen million newlines.

use std::ops::Range;

/// The offsets of a text's lines.
pub struct LineIndex<'a> {
    bytes: &'a [u8],
    /// Where each line starts, and then where the last one ends.
    bounds: Vec<u32>,
}

impl<'a> LineIndex<'a> {
    /// Indexes `bytes`. `bytes` has to be under 4 GiB, as every file that is held in memory is.
    pub fn of(bytes: &'a [u8]) -> Self {
        let mut bounds = Vec::with_capacity(count_lines(bytes) + 1);
        bounds.push(0);
        bounds.extend(memchr::memchr_iter(b'\n', bytes).map(|newline| newline as u32 + 1));
        if !matches!(bytes, [] | [.., b'\n']) {
            bounds.push(bytes.len() as u32);
        }
        Self { bytes, bounds }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The line with its ending, counted from 0. It is empty past the last line.
    pub fn line(&self, number: usize) -> &'a [u8] {
        self.get(number..number + 1).unwrap_or_default()
    }

    /// The bytes of all of `lines`.
    pub fn get(&self, lines: Range<usize>) -> Option<&'a [u8]> {
        self.bytes.get(self.offsets(lines)?)
    }

    /// Where `lines` are in the text.
    pub fn offsets(&self, lines: Range<usize>) -> Option<Range<usize>> {
        let [start, end] = [lines.start, lines.end].map(|line| self.bounds.get(line));
        Some(*start? as usize..*end? as usize).filter(|offsets| offsets.start <= offsets.end)
    }
}

pub fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count() + usize::from(!matches!(bytes, [] | [.., b'\n']))
}

/// A line's content and its ending.
pub fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let length = match line {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n'] => 1,
        _ => 0,
    };
    line.split_at(line.len() - length)
}

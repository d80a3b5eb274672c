//! A text file's content, held so that every byte outside an edit comes back as it was.
//!
//! No encoding is guessed. Only a byte-order mark is believed; any other file is a run of bytes
//! that is assumed to agree with ASCII, and edits are spliced into it.

pub(super) mod diff;
pub(super) mod lines;
mod splice;
mod unseen;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::locale::t;
use lines::{LineIndex, count_lines};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const HOLDS_NUL: &str = "The new text holds a NUL byte, and only text can be written.";
const ONLY_ASCII: &str = "The file is not UTF-8, so only ASCII can safely be written to it.";

/// The encoding that a file's byte-order mark gives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Encoding {
    #[default]
    Unmarked,
    Utf8Marked,
    Utf16Little,
    Utf16Big,
}

/// The content of a text file, with its encoding and line endings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    encoding: Encoding,
    /// Whether every line ends in a lone carriage return. The body then has a newline in place of
    /// each.
    returns_only: bool,
    /// The bytes without the byte-order mark, as UTF-8 if the file is UTF-16. Line endings are the
    /// file's own.
    body: Vec<u8>,
    /// Whether the body is not UTF-8. It is cached, as an edit asks for each of its lines.
    is_foreign: bool,
}

impl Text {
    /// The limit on matches. [`Self::find`] stops at one more than this.
    pub const MAX_MATCHES: usize = 1_000_000;

    /// Decodes a file's bytes, or returns `None` for a binary file.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let (pairs, []) = bytes.as_chunks() else { return None };
            let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
            String::from_utf16(&units).ok().map(String::into_bytes)
        };
        let (encoding, body) = match bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] => (Encoding::Utf8Marked, rest.to_vec()),
            [0xff, 0xfe, rest @ ..] => (Encoding::Utf16Little, utf16(rest, u16::from_le_bytes)?),
            [0xfe, 0xff, rest @ ..] => (Encoding::Utf16Big, utf16(rest, u16::from_be_bytes)?),
            _ => (Encoding::Unmarked, bytes.to_vec()),
        };
        let returns_only = body.contains(&b'\r') && !body.contains(&b'\n');
        let body = if returns_only { swapped(&body, b'\r', b'\n') } else { body };
        let is_foreign = str::from_utf8(&body).is_err();
        (!body.contains(&0)).then_some(Self { encoding, returns_only, body, is_foreign })
    }

    pub fn encode(&self) -> Vec<u8> {
        let body =
            if self.returns_only { swapped(&self.body, b'\n', b'\r') } else { self.body.clone() };
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            let text = String::from_utf8_lossy(&body);
            let units = [0xfeff].into_iter().chain(text.encode_utf16());
            units.flat_map(unit).collect()
        };
        match self.encoding {
            Encoding::Unmarked => body,
            Encoding::Utf8Marked => [UTF8_MARK, &body].concat(),
            Encoding::Utf16Little => utf16(u16::to_le_bytes),
            Encoding::Utf16Big => utf16(u16::to_be_bytes),
        }
    }

    pub(super) fn is_encoded_as(&self, other: &Self) -> bool {
        (self.encoding, self.returns_only) == (other.encoding, other.returns_only)
    }

    /// The name of the encoding, for the user.
    pub(super) fn encoding(&self) -> String {
        let name = match self.encoding {
            Encoding::Unmarked => t!("encoding-unmarked"),
            Encoding::Utf8Marked => t!("encoding-utf8-marked"),
            Encoding::Utf16Little => "UTF-16LE".into(),
            Encoding::Utf16Big => "UTF-16BE".into(),
        };
        if self.returns_only { t!("encoding-with-returns", name) } else { name }
    }

    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The text as a model or an editor gets it: [`Self::lossy`], with no CRLF.
    pub fn unix(&self) -> String {
        self.lossy().replace("\r\n", "\n")
    }

    /// Like [`Self::unix`], but fails with the cause if the text is not UTF-8.
    pub fn prose(&self) -> Result<String, String> {
        let Err(error) = str::from_utf8(&self.body) else { return Ok(self.unix()) };
        let line = self.line_at(error.valid_up_to());
        Err(format!(
            "line {line} is not UTF-8. Convert the text from its encoding, as with `iconv -f GBK -t UTF-8` or `iconv -f LATIN1 -t UTF-8`"
        ))
    }

    /// What to add to a file's name when a model is shown [`Self::lossy`].
    pub fn encoding_note(&self) -> &'static str {
        if self.is_foreign { ", not UTF-8: other bytes show as \u{fffd}" } else { "" }
    }

    /// The text for display, with U+FFFD for bytes that are not UTF-8.
    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Whether the text is Unicode. Only ASCII can safely be added to a file in an older encoding.
    pub fn is_unicode(&self) -> bool {
        !self.is_foreign
    }

    pub fn lines(&self) -> LineIndex<'_> {
        LineIndex::of(&self.body)
    }

    pub fn line_count(&self) -> usize {
        count_lines(&self.body)
    }

    pub(super) fn with_body(&self, body: Vec<u8>) -> Self {
        Self { is_foreign: str::from_utf8(&body).is_err(), body, ..*self }
    }

    /// The body with LF for each CRLF, and the way from an offset in that to the one in the body.
    pub fn without_returns(&self) -> (Vec<u8>, impl Fn(usize) -> usize) {
        let (mut plain, mut copied) = (Vec::with_capacity(self.body.len()), 0);
        // The offsets in `plain` of the newlines that lost a carriage return.
        let mut shortened = Vec::new();
        for ending in memmem::find_iter(&self.body, b"\r\n") {
            plain.extend(&self.body[copied..ending]);
            shortened.push(plain.len() as u32);
            copied = ending + 1;
        }
        plain.extend(&self.body[copied..]);
        (plain, move |at: usize| at + shortened.partition_point(|&newline| (newline as usize) < at))
    }

    /// Where `wanted` occurs, left to right without overlap, with CRLF and LF counted as the same.
    /// The flag tells whether a further occurrence overlaps the first.
    pub fn find(&self, wanted: &str) -> (Vec<Range<usize>>, bool) {
        let wanted = wanted.replace("\r\n", "\n");
        let wanted = if self.returns_only { wanted.replace('\r', "\n") } else { wanted };
        let (plain, original) = self.without_returns();
        let finder = memmem::Finder::new(&wanted);
        let starts: Vec<usize> = finder.find_iter(&plain).take(Self::MAX_MATCHES + 1).collect();
        let overlaps = starts.first().is_some_and(|&first| {
            let next = plain.get(first + 1..).and_then(|rest| finder.find(rest));
            next.is_some_and(|gap| gap + 1 < wanted.len())
        });
        let place = |&start: &usize| original(start)..original(start + wanted.len());
        (starts.iter().map(place).collect(), overlaps)
    }

    /// Why `new` cannot go into this file, if it cannot.
    pub fn refuses(&self, new: &str) -> Option<&'static str> {
        if new.contains('\0') {
            Some(HOLDS_NUL)
        } else {
            (self.is_foreign && !new.is_ascii()).then_some(ONLY_ASCII)
        }
    }

    /// The bytes to write for `typed` at `place`. In a file that is not UTF-8, what it repeats as it
    /// was shown gets the file's own bytes back.
    pub fn bytes_for(&self, place: Range<usize>, typed: &str) -> Result<Vec<u8>, &'static str> {
        match self.refuses(typed) {
            None => Ok(typed.into()),
            Some(_) if typed.contains('\0') => Err(HOLDS_NUL),
            Some(_) => unseen::restore(&self.body[place], typed),
        }
    }

    /// Whether one of `offsets`, which are in order, may be inside a character of an older encoding.
    pub fn may_split_character(&self, offsets: impl IntoIterator<Item = usize>) -> bool {
        self.is_foreign && unseen::may_split(&self.body, offsets)
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        crate::plain::line_at(&self.body, offset)
    }

    /// This text with each piece in its place. The places are in order and do not overlap.
    pub fn replaced(&self, pieces: &[(Range<usize>, impl AsRef<[u8]>)]) -> Self {
        let mut splicer = self.splicer();
        for (place, new) in pieces {
            splicer.replace(place.clone(), new.as_ref());
        }
        splicer.finish()
    }

    /// This text with `new` for the lines in `range`, counted from 0. Whether they end in a newline
    /// stays as it was, and a line that `new` repeats as it was shown keeps its very bytes.
    pub fn retyped(&self, range: Range<usize>, new: &str) -> Result<Self, &'static str> {
        self.retyped_at(&[(range, new)])
    }

    /// Like [`Self::retyped`] for several ranges, which are in order and do not overlap.
    pub fn retyped_at(
        &self,
        runs: &[(Range<usize>, impl AsRef<str>)],
    ) -> Result<Self, &'static str> {
        let (lines, mut pieces) = (self.lines(), Vec::new());
        for (range, new) in runs {
            let place = lines.offsets(range.clone()).ok_or("The file has no such lines.")?;
            let mut typed = String::from_iter(new.as_ref().lines().flat_map(|line| [line, "\n"]));
            let is_open =
                place.end == self.body.len() && !matches!(self.body[..], [] | [.., b'\n']);
            if is_open && typed.pop().is_some() && place.is_empty() {
                typed.insert(0, '\n');
            }
            pieces.push((place.clone(), self.bytes_for(place, &typed)?));
        }
        Ok(self.replaced(&pieces))
    }

    /// `content` in this file's encoding and line endings.
    pub fn rewritten(&self, content: &str) -> Result<Self, &'static str> {
        let content = match self.encoding {
            Encoding::Unmarked => content,
            _ => content.trim_start_matches('\u{feff}'),
        };
        let whole = 0..self.body.len();
        Ok(self.replaced(&[(whole.clone(), self.bytes_for(whole, content)?)]))
    }
}

fn swapped(bytes: &[u8], from: u8, to: u8) -> Vec<u8> {
    bytes.iter().map(|&byte| if byte == from { to } else { byte }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(before: &[u8], old: &str, new: &str) -> Vec<u8> {
        let text = Text::decode(before).unwrap();
        text.replaced(&Vec::from_iter(text.find(old).0.into_iter().map(|place| (place, new))))
            .encode()
    }

    #[test]
    fn new_lines_take_the_endings_of_the_file() {
        assert_eq!(edited(b"a\r\nb\r\n", "a", "x\ny"), b"x\r\ny\r\nb\r\n");
        assert_eq!(edited(b"a\r\nb", "b", "b\nc"), b"a\r\nb\r\nc");
        assert_eq!(edited(b"a\r\nb\r\n", "\nb", "\nc"), b"a\r\nc\r\n");
        assert_eq!(edited(b"a\nb\n", "a\r\nb", "a\r\nc"), b"a\nc\n");
    }

    #[test]
    fn mixed_endings_stay_with_their_lines() {
        let after = edited(b"a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "z\na\nb\nc\nD");
        assert_eq!(after, b"z\na\nb\r\nc\nD\r\n");
    }

    #[test]
    fn marks_and_foreign_bytes_survive() {
        assert_eq!(edited(b"\xef\xbb\xbfa", "a", "b"), b"\xef\xbb\xbfb");
        assert_eq!(edited(b"\xff\xfea\0", "a", "ß"), b"\xff\xfe\xdf\0");
        assert_eq!(edited(b"\xfe\xff\0a", "a", "b"), b"\xfe\xff\0b");
        assert_eq!(edited(b"\xb6\xa8 x=1", "x=1", "x=2"), b"\xb6\xa8 x=2");
    }

    #[test]
    fn overlapping_occurrences_are_noticed() {
        let text = Text::decode(b"ha ha ha").unwrap();
        assert!(text.find("ha ha").1);
        assert!(!text.find("ha").1);
    }

    #[test]
    fn binary_and_broken_utf16_are_not_text() {
        for bytes in [&b"a\0b"[..], b"\xff\xfea", b"\xff\xfe\x00\xd8"] {
            assert_eq!(Text::decode(bytes), None);
        }
    }
}

//! A text file's content, held so that every byte outside an edit comes back as it was.
//!
//! No encoding is guessed. Only a byte-order mark is believed; any other file is a run of bytes
//! that is assumed to agree with ASCII, and edits are spliced into it.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::change::line_edits;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Encoding {
    #[default]
    Unmarked,
    Utf8Marked,
    Utf16Little,
    Utf16Big,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    encoding: Encoding,
    /// Without the mark, and as UTF-8 if the file is UTF-16. Line endings are the file's own.
    body: Vec<u8>,
}

impl Text {
    /// `None` for a binary file.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let (pairs, []) = bytes.as_chunks() else {
                return None;
            };
            let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
            String::from_utf16(&units).ok().map(String::into_bytes)
        };
        let (encoding, body) = match bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] => (Encoding::Utf8Marked, rest.to_vec()),
            [0xff, 0xfe, rest @ ..] => (Encoding::Utf16Little, utf16(rest, u16::from_le_bytes)?),
            [0xfe, 0xff, rest @ ..] => (Encoding::Utf16Big, utf16(rest, u16::from_be_bytes)?),
            _ => (Encoding::Unmarked, bytes.to_vec()),
        };
        (!body.contains(&0)).then_some(Self { encoding, body })
    }

    pub fn encode(&self) -> Vec<u8> {
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            let text = self.lossy();
            let units = [0xfeff].into_iter().chain(text.encode_utf16());
            units.flat_map(unit).collect()
        };
        match self.encoding {
            Encoding::Unmarked => self.body.clone(),
            Encoding::Utf8Marked => [UTF8_MARK, &self.body].concat(),
            Encoding::Utf16Little => utf16(u16::to_le_bytes),
            Encoding::Utf16Big => utf16(u16::to_be_bytes),
        }
    }

    /// For showing only: bytes that are not UTF-8 become U+FFFD.
    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// False for a file in some older encoding, which only ASCII can safely be added to.
    pub fn is_unicode(&self) -> bool {
        str::from_utf8(&self.body).is_ok()
    }

    /// Each line with its ending.
    pub(super) fn lines(&self) -> Vec<&[u8]> {
        lines(&self.body)
    }

    pub(super) fn with_body(&self, body: Vec<u8>) -> Self {
        let encoding = self.encoding;
        Self { encoding, body }
    }

    /// Where `wanted` occurs, left to right without overlap, with CRLF and LF counted as the same.
    /// The flag tells whether a further occurrence overlaps the first.
    pub fn find(&self, wanted: &str) -> (Vec<Range<usize>>, bool) {
        let wanted = wanted.replace("\r\n", "\n");
        let mut plain = Vec::with_capacity(self.body.len());
        // The offsets in `plain` of the newlines that lost a carriage return.
        let mut shortened = Vec::new();
        for line in self.lines() {
            let (content, ending) = split_ending(line);
            plain.extend(content);
            if ending == b"\r\n" {
                shortened.push(plain.len());
            }
            plain.extend(ending.last());
        }
        let original = |at: usize| at + shortened.partition_point(|&newline| newline < at);
        let finder = memmem::Finder::new(&wanted);
        let starts: Vec<usize> = finder.find_iter(&plain).collect();
        let overlaps = starts.first().is_some_and(|&first| {
            let next = plain.get(first + 1..).and_then(|rest| finder.find(rest));
            next.is_some_and(|gap| gap + 1 < wanted.len())
        });
        let place = |&start: &usize| original(start)..original(start + wanted.len());
        (starts.iter().map(place).collect(), overlaps)
    }

    /// In GBK, Big5 and Shift-JIS the second byte of a character may look like ASCII.
    pub fn may_split_character(&self, places: &[Range<usize>]) -> bool {
        let doubtful = |place: &Range<usize>| {
            matches!(
                self.body[..place.end].get(place.start.wrapping_sub(1)..),
                Some([0x80..=0xff, 0x30..=0x7e, ..])
            )
        };
        places.iter().any(doubtful) && !self.is_unicode()
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.body[..offset]).count() + 1
    }

    /// This text with `new` in each of `places`, which are in order and do not overlap.
    pub fn replaced(&self, places: &[Range<usize>], new: &str) -> Self {
        let has_crlf = memmem::find(&self.body, b"\r\n").is_some();
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', &self.body).collect();
        let mut body = Vec::with_capacity(self.body.len());
        let mut copied = 0;
        for place in places {
            body.extend(&self.body[copied..place.start]);
            let next = newlines.partition_point(|&newline| newline < place.start);
            match newlines.get(next).or(newlines.last()) {
                Some(&newline) if has_crlf || new.contains('\r') => {
                    let (_, nearby) = split_ending(&self.body[..=newline]);
                    body.extend(keep_endings(&self.body[place.clone()], new, nearby));
                }
                _ => body.extend(new.as_bytes()),
            }
            copied = place.end;
        }
        body.extend(&self.body[copied..]);
        self.with_body(body)
    }

    /// `content` in this file's encoding and line endings.
    pub fn rewritten(&self, content: &str) -> Self {
        let content = match self.encoding {
            Encoding::Unmarked => content,
            _ => content.trim_start_matches('\u{feff}'),
        };
        let whole = 0..self.body.len();
        self.replaced(&[whole], content)
    }
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let length = match line {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n'] => 1,
        _ => 0,
    };
    line.split_at(line.len() - length)
}

/// `new`, in which a line that `old` also has keeps its ending there. Any other line takes the
/// ending of the line that it replaces, or else `nearby`.
fn keep_endings(old: &[u8], new: &str, nearby: &[u8]) -> Vec<u8> {
    let (old, old_endings): (Vec<_>, Vec<_>) = lines(old).into_iter().map(split_ending).unzip();
    let new_lines = lines(new.as_bytes());
    let (new, new_endings): (Vec<_>, Vec<_>) = new_lines.into_iter().map(split_ending).unzip();
    let mut edits = line_edits(&old, &new).into_iter().peekable();
    let mut counterpart = 0;
    let mut result = Vec::new();
    for (index, content) in new.iter().enumerate() {
        while let Some(passed) = edits.next_if(|edit| edit.new.end <= index) {
            counterpart = passed.old.end;
        }
        result.extend(*content);
        if !new_endings[index].is_empty() {
            let kept = old_endings.get(counterpart).filter(|it| !it.is_empty());
            result.extend(kept.copied().unwrap_or(nearby));
        }
        counterpart += 1;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(before: &[u8], old: &str, new: &str) -> Vec<u8> {
        let text = Text::decode(before).unwrap();
        text.replaced(&text.find(old).0, new).encode()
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

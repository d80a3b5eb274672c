//! Finds the places where Markdown can be cut: blank lines, list items, and every line of a fenced
//! block. What lies between them is left to the real parser.

use crate::ui::text::{Lines, Segment};

/// Prose with no natural cut is cut after this many bytes.
const PROSE_BYTES: usize = 6 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Gap,
    /// A paragraph, heading, table, quote or list item, with `indent` taken off its lines.
    Prose {
        indent: usize,
        source: String,
    },
    /// A fenced block begins.
    Fence {
        indent: usize,
        language: String,
    },
    CodeLine {
        indent: usize,
        text: String,
    },
}

#[derive(Default)]
pub struct Stream {
    source: Lines,
    splitter: Splitter,
}

impl Stream {
    /// Appends `text`, and returns the pieces that it completes.
    pub fn push(&mut self, text: &str) -> Vec<Piece> {
        let read = self.source.closed().len();
        self.source.push(text);
        for segment in &self.source.closed()[read..] {
            self.splitter.take(segment);
        }
        std::mem::take(&mut self.splitter.pieces)
    }

    /// Returns the remaining pieces, if the text were to end here.
    pub fn rest(&self) -> Vec<Piece> {
        let mut splitter = self.splitter.clone();
        // Half of a fence would flicker.
        let undecided = |open: &Segment| open.text.trim().bytes().all(|byte| byte == b'`');
        if let Some(open) = self.source.open().filter(|open| !undecided(open)) {
            splitter.take(open);
        }
        splitter.end_prose();
        splitter.pieces
    }
}

#[derive(Clone, Default)]
struct Splitter {
    pieces: Vec<Piece>,
    prose: String,
    /// The indent of the open prose or fence.
    indent: usize,
    /// The run of backticks or tildes that opened the block that we are in.
    fence: Option<String>,
    in_list: bool,
    started: bool,
    gap_due: bool,
}

impl Splitter {
    fn take(&mut self, segment: &Segment) {
        let line = segment.text.as_str();
        let content = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - content.len();
        if let Some(fence) = &self.fence {
            let closes = content.starts_with(fence)
                && content.trim_end().chars().all(|sign| fence.starts_with(sign));
            if closes && indent < self.indent + 4 {
                self.fence = None;
            } else {
                let text = line[indent.min(self.indent)..].into();
                self.pieces.push(Piece::CodeLine { indent: self.indent, text });
            }
            return;
        }
        if content.is_empty() {
            self.end_prose();
            self.gap_due = self.started;
            return;
        }
        let marker = list_marker(content).filter(|_| !segment.continued);
        let after_marker = content[marker.unwrap_or(0)..].trim_start();
        let fence = fence(after_marker);
        if marker.is_some() || fence.is_some() || segment.continued {
            self.end_prose();
        } else if self.prose.len() > PROSE_BYTES {
            self.cut_prose();
        }
        if self.prose.is_empty() {
            self.started = true;
            self.in_list = marker.is_some() || (self.in_list && indent > 0);
            self.indent = if self.in_list || fence.is_some() { indent } else { 0 };
            self.pieces.extend(std::mem::take(&mut self.gap_due).then_some(Piece::Gap));
        }
        match fence {
            Some((run, language)) => {
                self.prose.push_str(&content[..marker.unwrap_or(0)]);
                self.end_prose();
                self.indent = line.len() - after_marker.len();
                self.fence = Some(run.into());
                self.pieces.push(Piece::Fence { indent: self.indent, language: language.into() });
            }
            None => self.prose.extend([&line[indent.min(self.indent)..], "\n"]),
        }
    }

    fn end_prose(&mut self) {
        if !self.prose.is_empty() {
            let source = std::mem::take(&mut self.prose);
            self.pieces.push(Piece::Prose { indent: self.indent, source });
        }
    }

    /// Ends prose that has grown too long. A table goes on under a copy of its header, as it would on a new page.
    fn cut_prose(&mut self) {
        let lines: Vec<&str> = self.prose.split_inclusive('\n').collect();
        let has_only_rule = |line: &str| line.chars().all(|sign| "|:- \n".contains(sign));
        let is_rule = |line: &str| line.contains('|') && line.contains('-') && has_only_rule(line);
        let header = lines.windows(2).find(|pair| is_rule(pair[1])).map(<[_]>::concat);
        self.end_prose();
        if let Some(header) = header.filter(|header| header.len() < PROSE_BYTES / 2) {
            self.pieces.push(Piece::Gap);
            self.prose = header;
        }
    }
}

/// Returns the length of the marker that `content` starts with, such as `- ` or `12. `.
fn list_marker(content: &str) -> Option<usize> {
    let digits = content.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, &content.as_bytes()[digits..]) {
        (0, [b'-' | b'*' | b'+', b' ', ..]) | (1..10, [b'.' | b')', b' ', ..]) => Some(digits + 2),
        _ => None,
    }
}

/// Returns the run that opens a fenced block, and the language named after it.
fn fence(content: &str) -> Option<(&str, &str)> {
    let sign = content.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
    let info = content.trim_start_matches(sign);
    let run = &content[..content.len() - info.len()];
    let language = info.trim().split([' ', ',', ':', '{']).next().unwrap_or("");
    (run.len() >= 3 && !info.contains('`')).then_some((run, language))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pieces<'a>(chunks: impl IntoIterator<Item = &'a str>) -> Vec<Piece> {
        let mut stream = Stream::default();
        let mut pieces: Vec<_> = chunks.into_iter().flat_map(|chunk| stream.push(chunk)).collect();
        pieces.extend(stream.rest());
        pieces
    }

    #[test]
    fn a_fence_in_a_list_is_code_until_its_own_close() {
        let prose = |indent, source: &str| Piece::Prose { indent, source: source.into() };
        let line = |text: &str| Piece::CodeLine { indent: 3, text: text.into() };
        assert_eq!(
            pieces(["1. Run:\n   ````md\n   ```\n\n    - x\n   ````\n   Then\n\nEnd"]),
            [
                prose(0, "1. Run:\n"),
                Piece::Fence { indent: 3, language: "md".into() },
                line("```"),
                line(""),
                line(" - x"),
                prose(3, "Then\n"),
                Piece::Gap,
                prose(0, "End\n"),
            ]
        );
    }

    #[test]
    fn the_unfinished_part_stays_small_whatever_is_streamed() {
        let table = "a | b\n--|--\n";
        for (opening, repeated) in [
            ("", "word "),
            ("", "line\n"),
            ("", "- item\n"),
            ("", "> quote\n"),
            ("```\n", "code\n"),
            (table, "1 | 2\n"),
        ] {
            let mut stream = Stream::default();
            stream.push(opening);
            for _ in 0..40 {
                stream.push(&repeated.repeat(500));
                assert!(format!("{:?}", stream.rest()).len() < 3 * PROSE_BYTES, "{repeated}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn chunking_changes_nothing_and_any_piece_lays_out(
            chunks in prop::collection::vec("```|~~~|\n|\n\n|- |1\\. |  |\t|> |# |\\[x\\] |\\||--|\\*\\*|`|<b>|中|word", 0..60),
            width in 0..30usize,
        ) {
            let streamed = pieces(chunks.iter().map(String::as_str));
            prop_assert_eq!(&streamed, &pieces([chunks.concat().as_str()]));
            for piece in streamed {
                if let Piece::Prose { indent, source } = piece {
                    let rows = crate::ui::markdown::prose(&source, indent, width);
                    prop_assert!(width < 12 || rows.iter().all(|row| row.width() <= width));
                }
            }
        }
    }
}

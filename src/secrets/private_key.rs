//! The base64 of private keys in PEM. Output may hold only a part of one, or have something in front
//! of each line, as `grep` and `diff` do. Code that only names the first or last line is left alone.

use std::ops::Range;

use memchr::memmem;

use crate::plain::runs;

/// How many lines with no base64, such as the headers of an encrypted key, may lie inside a key.
const MAX_OTHER_LINES: usize = 4;
const SHORTEST_RUN: usize = 20;
/// The widths of a key's lines, in PEM and in OpenSSH's format.
const WIDTHS: [usize; 2] = [64, 70];
/// How the base64 of an OpenSSH key and of a one-line Ed25519 key starts.
const OPENINGS: [&[u8]; 2] = [b"b3BlbnNzaC1rZXktdjE", b"MC4CAQAwBQYDK2VwBCIEI"];

/// A line of the text, or one of a string with `\n` in it.
struct Line<'a> {
    start: usize,
    text: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Begin,
    End,
    /// The first or last line of something that is no secret, such as a certificate.
    Public,
}

/// Where `text` has the base64 of a private key.
pub fn find(text: &[u8]) -> Vec<Range<usize>> {
    let has_long_run = || runs(text, is_base64).any(|run| run.len() >= WIDTHS[0]);
    if memmem::find(text, b"PRIVATE KEY").is_none() && !has_long_run() {
        return Vec::new();
    }
    let lines = lines(text);
    let mut found = unmarked(&lines);
    for (index, line) in lines.iter().enumerate() {
        match line.marker() {
            Some(Marker::Begin) => found.extend(body(lines[index + 1..].iter(), Marker::Begin)),
            Some(Marker::End) => found.extend(body(lines[..index].iter().rev(), Marker::End)),
            _ => continue,
        }
        found.extend(line.unfolded_key());
    }
    found
}

fn lines(text: &[u8]) -> Vec<Line<'_>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b'\n', b'\\', text) {
        if text[at] == b'\n' || text.get(at + 1) == Some(&b'n') {
            lines.push(Line { start, text: &text[start..at] });
            start = at + if text[at] == b'\n' { 1 } else { 2 };
        }
    }
    lines.push(Line { start, text: &text[start..] });
    lines
}

/// The key in the `lines` that lead away from the marker `from`.
fn body<'a>(lines: impl Iterator<Item = &'a Line<'a>>, from: Marker) -> Vec<Range<usize>> {
    let (mut found, mut others) = (Vec::new(), 0);
    // A key's last line may be too short to be told by its look.
    let mut last_line = None;
    for (distance, line) in lines.take_while(|line| line.marker().is_none()).enumerate() {
        let dense = Vec::from_iter(line.dense_runs());
        if !dense.is_empty() {
            found.extend(last_line.take().filter(|_| distance == 1).into_iter().chain(dense));
            others = 0;
        } else if from == Marker::Begin && others == 0 && line.is_bare() {
            found.extend(line.last_run());
        } else if others < MAX_OTHER_LINES {
            last_line = line.last_run().filter(|_| from == Marker::End && distance == 0);
            others += 1;
        } else {
            break;
        }
    }
    found
}

/// Lines from the middle of a key: two or more of a key's width, with no public marker next to them.
fn unmarked(lines: &[Line]) -> Vec<Range<usize>> {
    let full = Vec::from_iter(lines.iter().map(Line::full_run));
    let is_public = |line: &Line| line.marker() == Some(Marker::Public);
    let (mut found, mut start) = (Vec::new(), 0usize);
    for block in full.chunk_by(|one, next| one.is_some() == next.is_some()) {
        let end = start + block.len();
        let around = &lines[start.saturating_sub(2)..lines.len().min(end + 3)];
        let first = lines[start].text;
        let opens_key = || OPENINGS.iter().any(|opening| memmem::find(first, opening).is_some());
        if block[0].is_some() && (block.len() > 1 && !around.iter().any(is_public) || opens_key()) {
            found.extend(block.iter().flatten().cloned());
        }
        start = end;
    }
    found
}

impl Line<'_> {
    fn marker(&self) -> Option<Marker> {
        memchr::memchr(b'-', self.text)?;
        let has = |words: &str| memmem::find(self.text, words.as_bytes()).is_some();
        match (has("-----BEGIN "), has("-----END ")) {
            (false, false) => None,
            _ if !has("PRIVATE KEY") => Some(Marker::Public),
            (true, _) => Some(Marker::Begin),
            (false, true) => Some(Marker::End),
        }
    }

    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        runs(self.text, is_base64).map(|run| {
            // The sign of a diff's added line has to stay.
            let is_sign = run.start == 0 && self.text[0] == b'+' && !WIDTHS.contains(&run.len());
            self.start + run.start + usize::from(is_sign)..self.start + run.end
        })
    }

    fn bytes(&self, run: &Range<usize>) -> &[u8] {
        &self.text[run.start - self.start..run.end - self.start]
    }

    /// The runs that look like base64. Base64 has far more capitals and digits than names and paths
    /// have, and a hash has no capitals.
    fn dense_runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs().filter(|run| {
            let is_mark = |byte: &&u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
            run.len() >= SHORTEST_RUN
                && self.bytes(run).iter().any(u8::is_ascii_uppercase)
                && self.bytes(run).iter().filter(is_mark).count() * 4 >= run.len()
        })
    }

    fn last_run(&self) -> Option<Range<usize>> {
        self.runs().last().filter(|run| !run.is_empty())
    }

    /// Whether it is base64 and nothing else.
    fn is_bare(&self) -> bool {
        let text = self.text.trim_ascii();
        text.len() >= 4 && text.iter().all(|&byte| is_base64(byte))
    }

    /// The base64 of a key's width that it ends with. A hash has no letters of both cases.
    fn full_run(&self) -> Option<Range<usize>> {
        self.last_run().filter(|run| {
            WIDTHS.contains(&run.len())
                && run.end == self.start + self.text.trim_ascii_end().len()
                && self.bytes(run).iter().any(u8::is_ascii_uppercase)
                && self.bytes(run).iter().any(u8::is_ascii_lowercase)
        })
    }

    /// A key whose line breaks have become spaces, as `echo $KEY` prints it.
    fn unfolded_key(&self) -> Vec<Range<usize>> {
        let mut found = Vec::from_iter(self.dense_runs());
        if let Some(first) = found.first().map(|run| run.start) {
            let ends_key = |run: &Range<usize>| {
                self.text[run.end - self.start..].trim_ascii_start().starts_with(b"-----END")
            };
            found.extend(self.runs().filter(|run| run.start > first && ends_key(run)));
        }
        found
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

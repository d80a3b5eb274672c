//! Puts a template in the place of each match of a pattern, those inside other matches too.

use std::ops::Range;

use crate::workspace::{FILE_LIMIT, Text};

/// Matches inside matches are written by recursion.
const DEEPEST: usize = 200;
/// How far back the start of a line is looked for.
const LONGEST_LINE: usize = 4096;

pub struct Template<'a> {
    /// Text, and then the variable that follows it.
    parts: Vec<(&'a str, Option<&'a str>)>,
}

pub struct Match {
    pub place: Range<usize>,
    /// For each variable of the template in turn, what it holds.
    pub captures: Vec<Capture>,
    /// A token, such as `async`, that the pattern passed over.
    pub skipped: Option<Range<usize>>,
}

pub struct Capture {
    pub place: Range<usize>,
    /// It is a `$$$` variable.
    pub is_list: bool,
}

/// What a rewrite needs to know of a file's syntax. Each list is in order, outer ones first.
#[derive(Default)]
pub struct Matches {
    pub matches: Vec<Match>,
    pub comments: Vec<Range<usize>>,
    /// The outermost strings that span lines, whose indentation is part of their text.
    pub strings: Vec<Range<usize>>,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_name =
            |next: char| next.is_ascii_uppercase() || next.is_ascii_digit() || next == '_';
        let (mut parts, mut copied, mut searched) = (Vec::new(), 0, 0);
        while let Some(start) = text[searched..].find('$').map(|gap| searched + gap) {
            let rest = text[start..].trim_start_matches('$');
            let name = rest.split(|next| !is_name(next)).next().unwrap_or("");
            searched = text.len() - rest.len() + name.len();
            if name.starts_with(|first: char| !first.is_ascii_digit()) {
                parts.push((&text[copied..start], Some(name)));
                copied = searched;
            }
        }
        parts.push((&text[copied..], None));
        Self { parts }
    }

    pub fn variables(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|(_, variable)| *variable)
    }

    /// `text` with every match rewritten. The error is for the model.
    pub fn apply(&self, text: &Text, found: &Matches) -> Result<Text, String> {
        let mut writer = Writer { template: self, text, found, output: Vec::new() };
        let (mut splicer, mut copied) = (text.splicer(), 0);
        for (index, outer) in found.matches.iter().enumerate() {
            if outer.place.start >= copied {
                writer.output.extend(&text.body()[copied..outer.place.start]);
                let start = writer.output.len();
                writer.write_match(index, 0)?;
                splicer.replace(outer.place.clone(), &writer.output[start..]);
                copied = outer.place.end;
            }
        }
        Ok(splicer.finish())
    }
}

struct Writer<'a> {
    template: &'a Template<'a>,
    text: &'a Text,
    found: &'a Matches,
    /// The new file so far.
    output: Vec<u8>,
}

/// The indentation that lines have, and the one that they get in its place.
type Shift<'a> = (&'a [u8], Vec<u8>);

/// That of the last line of `bytes`.
fn indentation(bytes: &[u8]) -> &[u8] {
    let near = &bytes[bytes.len().saturating_sub(LONGEST_LINE)..];
    let line = match memchr::memrchr(b'\n', near) {
        Some(newline) => &near[newline + 1..],
        None if near.len() == bytes.len() => near,
        None => &[],
    };
    &line[..line.iter().take_while(|byte| b" \t".contains(byte)).count()]
}

impl<'a> Writer<'a> {
    fn write_match(&mut self, index: usize, depth: usize) -> Result<(), String> {
        let (body, found) = (self.text.body(), &self.found.matches[index]);
        self.check(found, depth)?;
        let base = indentation(&self.output).to_vec();
        let mut is_next_trimmed = false;
        for (number, (literal, _)) in self.template.parts.iter().enumerate() {
            let literal = if is_next_trimmed { literal.trim_start() } else { literal };
            let mut lines = literal.split('\n');
            self.output.extend(lines.next().unwrap_or("").bytes());
            for line in lines {
                self.output.push(b'\n');
                self.output.extend(base.iter().copied().chain(line.bytes()));
            }
            if self.output.len() as u64 > FILE_LIMIT {
                return Err("It would become too large.".into());
            }
            let Some(capture) = found.captures.get(number) else { continue };
            let next = self.template.parts.get(number + 1).map_or("", |part| part.0);
            let place = self.with_layout(capture, &found.place, next);
            let shift = match place.start < capture.place.start {
                true => (indentation(&body[..found.place.start]), base.clone()),
                false => (indentation(&body[..place.start]), indentation(&self.output).to_vec()),
            };
            if place.start < capture.place.start {
                self.output.truncate(self.output.trim_ascii_end().len());
            }
            self.write_span(place.clone(), index + 1, &shift, depth)?;
            is_next_trimmed = place.end > capture.place.end;
            if self.ends_in_line_comment(&place) && !next.starts_with(['\n', '\r']) {
                self.output.push(b'\n');
                self.output.extend(&base);
            }
        }
        Ok(())
    }

    /// A list that stands on lines of its own keeps them, if the template has the same marks round it.
    fn with_layout(&self, capture: &Capture, outer: &Range<usize>, next: &str) -> Range<usize> {
        let (body, Range { start, end }) = (self.text.body(), capture.place.clone());
        if !capture.is_list || start == end || start < outer.start || end > outer.end {
            return start..end;
        }
        let ahead = body[outer.start..start].trim_ascii_end();
        let wider = outer.start + ahead.len();
        if !body[wider..start].contains(&b'\n')
            || ahead.last() != self.output.trim_ascii_end().last()
        {
            return start..end;
        }
        let behind = body[end..outer.end].trim_ascii_start();
        let is_closed_alike =
            !behind.is_empty() && behind.first() == next.trim_start().as_bytes().first();
        wider..if is_closed_alike { outer.end - behind.len() } else { end }
    }

    fn ends_in_line_comment(&self, place: &Range<usize>) -> bool {
        let comments = &self.found.comments;
        let last = comments.get(comments.partition_point(|comment| comment.end < place.end));
        last.is_some_and(|comment| {
            let text = &self.text.body()[comment.clone()];
            comment.end == place.end
                && !place.is_empty()
                && !text.ends_with(b"*/")
                && !text.ends_with(b"\n")
        })
    }

    /// Refuses a match whose rewrite would lose something that the query did not name.
    fn check(&self, found: &Match, depth: usize) -> Result<(), String> {
        let comments = &self.found.comments;
        let first = comments.partition_point(|comment| comment.start < found.place.start);
        let mut inside =
            comments[first..].iter().take_while(|comment| comment.start < found.place.end);
        let is_kept = |comment: &Range<usize>| {
            found.captures.iter().any(|capture| capture.place.contains(&comment.start))
        };
        let line = |offset| self.text.line_at(offset);
        if depth > DEEPEST {
            Err(format!(
                "Matches are nested over {DEEPEST} deep at line {}.",
                line(found.place.start)
            ))
        } else if let Some(comment) = inside.find(|comment| !is_kept(comment)) {
            Err(format!(
                "The comment at line {} would be lost. Keep it in a $$$ variable, or change that place with edit_file first.",
                line(comment.start)
            ))
        } else if let Some(token) = &found.skipped {
            Err(format!(
                "The `{}` at line {} is not in the query, and would be lost. Replace that form first, with a query that has it.",
                String::from_utf8_lossy(&self.text.body()[token.clone()]),
                line(token.start)
            ))
        } else {
            Ok(())
        }
    }

    /// Writes `place`, in which the matches from the one at `first` on are rewritten.
    fn write_span(
        &mut self,
        place: Range<usize>,
        first: usize,
        shift: &Shift,
        depth: usize,
    ) -> Result<(), String> {
        let matches = &self.found.matches;
        let mut copied = place.start;
        let mut next = first;
        loop {
            next += matches[next..].partition_point(|inner| inner.place.start < copied);
            let Some(inner) = matches.get(next).filter(|inner| inner.place.start < place.end)
            else {
                break;
            };
            // One that reaches past the variable shares code with the match round it.
            if inner.place.end <= place.end {
                self.copy(copied..inner.place.start, shift);
                self.write_match(next, depth + 1)?;
                copied = inner.place.end;
            }
            next += 1;
        }
        self.copy(copied..place.end, shift);
        Ok(())
    }

    fn copy(&mut self, place: Range<usize>, (from, to): &Shift) {
        let (body, strings) = (self.text.body(), &self.found.strings);
        let mut offset = place.start;
        for line in body[place.clone()].split_inclusive(|&byte| byte == b'\n') {
            let string = strings.get(strings.partition_point(|string| string.end <= offset));
            let is_text = string.is_some_and(|string| string.start < offset);
            let is_blank = line.ends_with(b"\n") && line.trim_ascii().is_empty();
            match line.strip_prefix(*from).filter(|_| offset > place.start && !is_text && !is_blank)
            {
                Some(rest) => self.output.extend(to.iter().chain(rest)),
                None => self.output.extend(line),
            }
            offset += line.len();
        }
        // What follows starts its line, at the margin.
        if from.is_empty() && body[place.clone()].ends_with(b"\n") {
            self.output.extend(to);
        }
    }
}

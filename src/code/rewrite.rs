//! Puts a template in the place of each match of a pattern, those inside other matches too.

use std::collections::HashSet;
use std::ops::Range;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::grouping::is_whole;
use crate::syntax;
use crate::workspace::{FILE_LIMIT, Text};

/// The deepest nesting of matches, which are written by recursion.
const MAX_DEPTH: usize = 200;
/// How far back the start of a line is looked for.
const LONGEST_LINE: usize = 4096;
/// How often a file is written and parsed to find the places that need parentheses.
const ROUNDS: usize = 8;

/// A replacement, split at its variables.
pub struct Template<'a> {
    /// Text, and then the variable that follows it.
    parts: Vec<(&'a str, Option<&'a str>)>,
}

/// One match of a pattern.
pub struct Match {
    pub place: Range<usize>,
    /// For each variable of the template in turn, what it holds.
    pub captures: Vec<Capture>,
    /// A token, such as `async`, that the pattern passed over.
    pub skipped: Option<Range<usize>>,
    /// Whether it is part of a larger expression.
    pub is_operand: bool,
}

/// The code that one variable matched.
pub struct Capture {
    pub place: Range<usize>,
    /// Whether it is a `$$$` variable.
    pub is_list: bool,
    /// Whether it is one expression that an operator beside it could take apart.
    pub is_loose: bool,
    /// Whether it is one call, member or index.
    pub is_postfix: bool,
    /// Whether it has an item, and no comma after its last one.
    pub needs_comma: bool,
}

/// The index of a match, and that of one of its variables or none for its whole replacement.
type Piece = (usize, Option<usize>);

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

    /// Whether the variable at `number` is one of two items in parentheses that are not a call's.
    fn is_in_pair(&self, number: usize) -> bool {
        let (ahead, behind) = self.parts.split_at(number + 1);
        let [ahead, behind] =
            [ahead, behind].map(|parts| parts.iter().map(|part| part.0).join("_"));
        let (Some((callee, first)), Some((last, _))) =
            (ahead.rsplit_once('('), behind.split_once(')'))
        else {
            return false;
        };
        !callee.ends_with(|ch: char| ch.is_alphanumeric() || "_)]>!".contains(ch))
            && !first.contains(')')
            && first.matches(',').chain(last.matches(',')).count() == 1
    }

    /// `text` with every match rewritten, and with parentheses round what would not stay one
    /// expression. The error is for the model, and there is none if the result could not be parsed.
    pub fn apply(
        &self,
        language: SupportLang,
        text: &Text,
        found: &Matches,
        stop: &dyn Fn() -> bool,
    ) -> Result<Text, Option<String>> {
        let has_tuples = matches!(language, SupportLang::Python | SupportLang::Rust);
        let (mut grouped, mut round) = (HashSet::new(), 0);
        loop {
            let mut writer = Writer {
                template: self,
                text,
                found,
                output: Vec::new(),
                has_tuples,
                grouped: &grouped,
                written: Vec::new(),
            };
            let after = writer.write_file()?;
            let Writer { output, mut written, .. } = writer;
            if !written.is_empty() {
                let source = super::masked(&output, '?');
                let tree = syntax::parse_patiently(language, &source, stop).ok_or(None)?;
                written.retain(|(_, place)| stop() || !is_whole(&tree, &source, place));
            }
            let Some(((first, _), _)) = written.first() else { return Ok(after) };
            let mut loose = Vec::from_iter(
                written.iter().map(|entry| entry.0).filter(|piece| !grouped.contains(piece)),
            );
            round += 1;
            if stop() {
                return Err(None);
            } else if loose.is_empty() || round == ROUNDS {
                return Err(Some(format!(
                    "At line {} the replacement would not be one expression, even in parentheses. Change that place with edit_file first.",
                    text.line_at(found.matches[*first].place.start)
                )));
            }
            // Parentheses round the variables often make those round the whole needless.
            if loose.iter().any(|piece| piece.1.is_some()) {
                loose.retain(|piece| piece.1.is_some());
            }
            grouped.extend(loose);
        }
    }
}

struct Writer<'a> {
    template: &'a Template<'a>,
    text: &'a Text,
    found: &'a Matches,
    /// The new file so far.
    output: Vec<u8>,
    has_tuples: bool,
    /// The pieces that get parentheses.
    grouped: &'a HashSet<Piece>,
    /// Where the pieces that have to be one node are in the output.
    written: Vec<(Piece, Range<usize>)>,
}

/// The indentation that lines have, and the one that they get in its place.
type Shift<'a> = (&'a [u8], Vec<u8>);

/// The indentation of the last line of `bytes`.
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
    fn write_file(&mut self) -> Result<Text, String> {
        let (body, mut splicer, mut copied) = (self.text.body(), self.text.splicer(), 0);
        for (index, outer) in self.found.matches.iter().enumerate() {
            if outer.place.start >= copied {
                self.output.extend(&body[copied..outer.place.start]);
                let start = self.output.len();
                self.write_match(index, 0)?;
                splicer.replace(outer.place.clone(), self.output.get(start..).unwrap_or(&[]));
                copied = outer.place.end;
            }
        }
        self.output.extend(&body[copied..]);
        Ok(splicer.finish())
    }

    /// Starts a piece, and gives where.
    fn open(&mut self, piece: Piece) -> usize {
        let start = self.output.len();
        self.output.extend(self.grouped.contains(&piece).then_some(b'('));
        start
    }

    fn close(&mut self, piece: Piece, start: usize, is_checked: bool) {
        self.output.extend(self.grouped.contains(&piece).then_some(b')'));
        self.written.extend(is_checked.then_some((piece, start..self.output.len())));
    }

    fn write_match(&mut self, index: usize, depth: usize) -> Result<(), String> {
        let (body, found) = (self.text.body(), &self.found.matches[index]);
        self.check(found, depth)?;
        let base = indentation(&self.output).to_vec();
        let (mut is_next_trimmed, mut has_comma) = (false, false);
        let start = self.open((index, None));
        for (number, (literal, _)) in self.template.parts.iter().enumerate() {
            let literal = if is_next_trimmed { literal.trim_start() } else { literal };
            let rest = literal.trim_start().strip_prefix(',').filter(|_| has_comma);
            let literal = match rest {
                Some(rest) if self.output.ends_with(b",") => rest,
                Some(rest) => rest.trim_start_matches(' '),
                None => literal,
            };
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
            has_comma = !capture.needs_comma && capture.is_list;
            if has_comma && capture.place.is_empty() {
                self.omit_list(found, number, start, next)?;
            }
            let place = self.with_layout(capture, &found.place, next);
            let shift = match place.start < capture.place.start {
                true => (indentation(&body[..found.place.start]), base.clone()),
                false => (indentation(&body[..place.start]), indentation(&self.output).to_vec()),
            };
            if place.start < capture.place.start {
                self.output.truncate(self.output.trim_ascii_end().len());
            }
            let opened = self.open((index, Some(number)));
            self.write_span(place.clone(), index + 1, &shift, depth)?;
            let is_checked =
                capture.is_loose || capture.is_postfix && self.is_match(&capture.place);
            self.close((index, Some(number)), opened, is_checked);
            is_next_trimmed = place.end > capture.place.end;
            if self.ends_in_line_comment(&place) && !next.starts_with(['\n', '\r']) {
                self.output.push(b'\n');
                self.output.extend(&base);
            }
        }
        self.close((index, None), start, found.is_operand);
        Ok(())
    }

    fn is_match(&self, place: &Range<usize>) -> bool {
        let matches = &self.found.matches;
        let later = &matches[matches.partition_point(|found| found.place.start < place.start)..];
        later
            .iter()
            .take_while(|found| found.place.start == place.start)
            .any(|found| found.place == *place)
    }

    /// Drops the comma ahead of an empty list that comes last, in the replacement begun at `start`.
    fn omit_list(
        &mut self,
        found: &Match,
        number: usize,
        start: usize,
        next: &str,
    ) -> Result<(), String> {
        if self.has_tuples && self.template.is_in_pair(number) {
            return Err(format!(
                "A $$$ variable is empty at line {}, so the tuple would become a single value. Change that place with edit_file first.",
                self.text.line_at(found.place.start)
            ));
        }
        let ahead =
            self.output.get(start..).and_then(|own| own.trim_ascii_end().strip_suffix(b","));
        if let Some(ahead) = ahead.filter(|_| !next.trim_start().starts_with(',')) {
            self.output.truncate(start + ahead.len());
        }
        Ok(())
    }

    /// The range to copy for `capture`. A list that stands on lines of its own keeps them, if the
    /// template has the same marks round it.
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
        if depth > MAX_DEPTH {
            Err(format!(
                "Matches are nested over {MAX_DEPTH} deep at line {}.",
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

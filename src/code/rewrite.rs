//! Puts a template in the place of each match of a pattern, those inside other matches too.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::grouping::is_whole;
use super::reading::masked;
use crate::syntax::{self, Stop};
use crate::workspace::{FILE_LIMIT, Text};

/// The deepest nesting of matches, which are written by recursion.
const MAX_DEPTH: usize = 200;
/// How far back the start of a line is looked for.
const LONGEST_LINE: usize = 4096;
/// How often a file is written and parsed to find the places that need parentheses.
const ROUNDS: usize = 8;
pub const TOO_LARGE: &str = "It would become too large.";
pub const UNPARSED: &str =
    "It has the text, and could not be parsed and matched within the limits of size and time.";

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

impl Match {
    /// Whether a variable of the template holds the byte at `offset`.
    pub fn keeps(&self, offset: usize) -> bool {
        self.captures.iter().any(|capture| capture.place.contains(&offset))
    }
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_name = |next| matches!(next, 'A'..='Z' | '0'..='9' | '_');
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
        let mut literals = self.parts.iter().map(|(literal, _)| literal);
        let (ahead, behind) = (literals.by_ref().take(number + 1).join("_"), literals.join("_"));
        let Some((callee, first)) = ahead.rsplit_once('(') else { return false };
        let Some((last, _)) = behind.split_once(')') else { return false };
        !callee.ends_with(|ch: char| ch.is_alphanumeric() || "_)]>!".contains(ch))
            && !first.contains(')')
            && first.matches(',').chain(last.matches(',')).count() == 1
    }

    /// `text` with every match rewritten, and with parentheses round what would not stay one
    /// expression. It is the file at `path`. The error is for the model.
    pub fn apply(
        &self,
        path: &Path,
        text: &Text,
        found: &Matches,
        stop: Stop,
    ) -> Result<Text, String> {
        let has_tuples =
            matches!(syntax::language(path), Some(SupportLang::Python | SupportLang::Rust));
        let (output, grouped, written) = Default::default();
        let mut writer =
            Writer { template: self, text, found, has_tuples, output, grouped, written };
        let mut round = 0;
        loop {
            let after = writer.write_file()?;
            let mut split = writer.split_pieces(path, stop).ok_or(UNPARSED)?;
            let Some(&(first, _)) = split.first() else { return Ok(after) };
            split.retain(|piece| !writer.grouped.contains(piece));
            round += 1;
            if split.is_empty() || round == ROUNDS {
                let line = text.line_at(found.matches[first].place.start);
                return Err(format!(
                    "At line {line} the replacement would not be one expression, even in parentheses. Change that place with edit_file first."
                ));
            }
            // Parentheses round the variables often make those round the whole needless.
            let has_variable = split.iter().any(|(_, variable)| variable.is_some());
            split.retain(|(_, variable)| variable.is_some() == has_variable);
            writer.grouped.extend(split);
        }
    }
}

/// Writes one file with its matches rewritten.
struct Writer<'a> {
    template: &'a Template<'a>,
    text: &'a Text,
    found: &'a Matches,
    /// The new file so far.
    output: Vec<u8>,
    /// Whether the language tells `(a,)` from `(a)`.
    has_tuples: bool,
    /// The pieces that get parentheses.
    grouped: HashSet<Piece>,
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
        self.output.clear();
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

    /// The pieces just written that are not one node each. `None` if the file could not be parsed.
    fn split_pieces(&mut self, path: &Path, stop: Stop) -> Option<Vec<Piece>> {
        let mut written = std::mem::take(&mut self.written);
        if !written.is_empty() {
            let source = masked(&self.output, '?');
            let tree = syntax::parse_code(path, &source, stop)?;
            written.retain(|(_, place)| stop() || !is_whole(&tree, &source, place));
        }
        (written.is_empty() || !stop())
            .then(|| written.into_iter().map(|(piece, _)| piece).collect())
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
        let new_line = format!("\n{}", String::from_utf8_lossy(&base));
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
            self.output.extend(literal.replace('\n', &new_line).bytes());
            if self.output.len() as u64 > FILE_LIMIT {
                return Err(TOO_LARGE.into());
            }
            let Some(capture) = found.captures.get(number) else { continue };
            let next = self.template.parts.get(number + 1).map_or("", |part| part.0);
            has_comma = !capture.needs_comma && capture.is_list;
            if has_comma && capture.place.is_empty() {
                if self.has_tuples && self.template.is_in_pair(number) {
                    let line = self.text.line_at(found.place.start);
                    return Err(format!(
                        "A $$$ variable is empty at line {line}, so the tuple would become a single value. Change that place with edit_file first."
                    ));
                }
                self.drop_comma(start, next);
            }
            let place = self.with_layout(capture, &found.place, next);
            let mut shift = (indentation(&body[..place.start]), indentation(&self.output).to_vec());
            if place.start < capture.place.start {
                shift = (indentation(&body[..found.place.start]), base.clone());
                self.output.truncate(self.output.trim_ascii_end().len());
            }
            let opened = self.open((index, Some(number)));
            self.write_span(place.clone(), index + 1, &shift, depth)?;
            let is_checked =
                capture.is_loose || capture.is_postfix && self.is_match(&capture.place);
            self.close((index, Some(number)), opened, is_checked);
            is_next_trimmed = place.end > capture.place.end;
            if self.ends_in_line_comment(&place) && !next.starts_with(['\n', '\r']) {
                self.output.extend(new_line.bytes());
            }
        }
        self.close((index, None), start, found.is_operand);
        Ok(())
    }

    /// Whether all of `place` is itself a match.
    fn is_match(&self, place: &Range<usize>) -> bool {
        let matches = &self.found.matches;
        let later = &matches[matches.partition_point(|found| found.place.start < place.start)..];
        let mut same_start = later.iter().take_while(|found| found.place.start == place.start);
        same_start.any(|found| found.place == *place)
    }

    /// Drops the comma ahead of an empty list that comes last, in the replacement begun at `start`.
    fn drop_comma(&mut self, start: usize, next: &str) {
        let ahead = self.output.get(start..).unwrap_or(&[]).trim_ascii_end().strip_suffix(b",");
        if let Some(ahead) = ahead.filter(|_| !next.trim_start().starts_with(',')) {
            self.output.truncate(start + ahead.len());
        }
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
        let is_opened_alike = ahead.last() == self.output.trim_ascii_end().last();
        if !body[wider..start].contains(&b'\n') || !is_opened_alike {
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
        let last = last.filter(|comment| comment.end == place.end && !place.is_empty());
        let text = last.map(|comment| &self.text.body()[comment.clone()]);
        text.is_some_and(|text| !text.ends_with(b"*/") && !text.ends_with(b"\n"))
    }

    /// Refuses a match whose rewrite would lose something that the query did not name.
    fn check(&self, found: &Match, depth: usize) -> Result<(), String> {
        let comments = &self.found.comments;
        let first = comments.partition_point(|comment| comment.start < found.place.start);
        let starts = comments[first..].iter().map(|comment| comment.start);
        let mut inside = starts.take_while(|&start| start < found.place.end);
        if depth > MAX_DEPTH {
            let line = self.text.line_at(found.place.start);
            Err(format!("Matches are nested over {MAX_DEPTH} deep at line {line}."))
        } else if let Some(comment) = inside.find(|&start| !found.keeps(start)) {
            let line = self.text.line_at(comment);
            Err(format!(
                "The comment at line {line} would be lost. Keep it in a $$$ variable, or change that place with edit_file first."
            ))
        } else if let Some(token) = &found.skipped {
            let line = self.text.line_at(token.start);
            let token = String::from_utf8_lossy(&self.text.body()[token.clone()]);
            Err(format!(
                "The `{token}` at line {line} is not in the query, and would be lost. Replace that form first, with a query that has it."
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
        let skip = |next: usize, offset| {
            next + matches[next..].partition_point(|inner| inner.place.start < offset)
        };
        let (mut copied, mut next) = (place.start, skip(first, place.start));
        while let Some(inner) = matches.get(next).filter(|inner| inner.place.start < place.end) {
            // One that reaches past the variable shares code with the match round it.
            if inner.place.end <= place.end {
                self.copy(copied..inner.place.start, shift);
                self.write_match(next, depth + 1)?;
                copied = inner.place.end;
            }
            next = skip(next + 1, copied);
        }
        self.copy(copied..place.end, shift);
        Ok(())
    }

    /// Writes `place` as it is, but for its indentation.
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

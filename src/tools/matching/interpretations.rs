//! What a model may have meant by `old` and `new`. Each is tried only if those before it are not in
//! the file, so text that really has numbers or backslashes in it is taken as it is.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::syntax::{self, Syntax};
use crate::tools::{Repair, Repairs};
use crate::workspace::Text;

/// `  12→`, `12: `, `12 | ` or `12` and a tab. A blank line may have lost all but its number.
static NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^ *(\d{1,9})(?:\t|→| *[|│>] ?|: ?| *$)").ok());

/// Text with more lines than this is not looked at for pasted numbers.
const MAX_LINES: usize = 100_000;

/// One interpretation of an edit's `old` and `new`.
pub struct Interpretation {
    /// The text to find. Like `new`, it has no CRLF.
    pub old: String,
    pub new: String,
    pub repair: Option<Repair>,
}

impl Interpretation {
    fn new(old: &str, new: &str, repair: Option<Repair>) -> Self {
        Self { old: unix(old), new: unix(new), repair }
    }

    /// Whether `old` must match whole lines.
    pub fn whole_lines(&self) -> bool {
        self.repair == Some(Repair::LineNumbers)
    }
}

/// The interpretations of `old` and `new`, the likeliest first.
pub fn of(old: &str, new: &str) -> impl Iterator<Item = Interpretation> {
    let repaired =
        [without_numbers, without_escapes].into_iter().filter_map(move |repair| repair(old, new));
    [Interpretation::new(old, new, None)].into_iter().chain(repaired)
}

fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Undoes a second layer of escapes. `None` unless `old` is one line that has some.
fn without_escapes(old: &str, new: &str) -> Option<Interpretation> {
    let plain = Some(unescaped(old)).filter(|plain| plain != old && !old.contains('\n'))?;
    let new = if new.contains('\n') { new } else { &unescaped(new) };
    Some(Interpretation::new(&plain, new, Some(Repair::DoubleEscaped)))
}

/// A line that starts with a number.
struct Numbered<'a> {
    number: usize,
    /// How many blanks are ahead of the number.
    indent: usize,
    /// The sign after the number, without blanks.
    mark: &'a str,
    rest: &'a str,
}

fn numbered(line: &str) -> Option<Numbered<'_>> {
    let found = NUMBER.as_ref()?.captures(line)?;
    let (digits, end) = (found.get(1)?, found.get_match().end());
    let (mark, rest) = (line[digits.end()..end].trim(), &line[end..]);
    Some(Numbered { number: digits.as_str().parse().ok()?, indent: digits.start(), mark, rest })
}

/// Strips pasted line numbers. `None` unless every line of `old` has a number, each one more than
/// the last.
fn without_numbers(old: &str, new: &str) -> Option<Interpretation> {
    let (old, new) = (unix(old), unix(new));
    let lines: Vec<_> = old.lines().take(MAX_LINES + 1).map(numbered).collect::<Option<_>>()?;
    let is_in_order = lines.windows(2).all(|pair| pair[1].number == pair[0].number + 1);
    if !is_in_order || lines.len().max(new.lines().count()) > MAX_LINES {
        return None;
    }
    // Where the file's own lines start with numbers, a pasted line has two.
    let has_own_numbers = lines.iter().all(|line| numbered(line.rest).is_some());
    let first = lines.first()?;
    let range = first.number..=first.number + lines.len() + new.lines().count();
    // A line that the model adds among numbered ones often has none, and may itself start like `1: "one",`.
    let is_alike = |line: &Numbered| {
        range.contains(&line.number)
            && line.indent <= first.indent
            && lines.iter().take(8).any(|pasted| pasted.mark == line.mark)
            && (!has_own_numbers || numbered(line.rest).is_some())
    };
    let mut pasted = new.lines().filter(|line| numbered(line).as_ref().is_some_and(is_alike));
    let new_is_numbered = pasted.any(|line| line.trim().parse::<usize>().is_err());
    let new = stripped(&new, |line| new_is_numbered && is_alike(line));
    let old = Some(stripped(&old, |_| true)).filter(|old| !old.trim().is_empty())?;
    Some(Interpretation::new(&old, &new, Some(Repair::LineNumbers)))
}

/// `text` without the numbers of the lines that `is_pasted` accepts.
fn stripped(text: &str, is_pasted: impl Fn(&Numbered) -> bool) -> String {
    let strip = |line| numbered(line).filter(&is_pasted).map_or(line, |line| line.rest);
    text.split('\n').map(strip).join("\n")
}

/// What `content` means in the place of all of `present`, the file at `path`, and the repair that
/// this takes, if any.
pub fn of_whole_file(path: &str, present: &Text, content: &str) -> (String, Repairs) {
    let shares = |text: &str| {
        let lines = HashSet::<&str>::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        present.lossy().lines().any(|line| lines.contains(line))
    };
    let meant = of(content, content).nth(1).filter(|meant| match meant.whole_lines() {
        true => numbers_are_pasted(path, present, None, content, &meant.new),
        false => !shares(content),
    });
    or_as_given(meant.filter(|meant| shares(&meant.new)), content)
}

/// What `new` means in the place of the `lines` of `present`, which are counted from 0. It loses
/// its line numbers if they are pasted ones.
pub fn of_lines(path: &str, present: &Text, lines: Range<usize>, new: &str) -> (String, Repairs) {
    let is_meant =
        |meant: &Interpretation| numbers_are_pasted(path, present, Some(lines), new, &meant.new);
    or_as_given(without_numbers(new, new).filter(is_meant), new)
}

fn or_as_given(meant: Option<Interpretation>, given: &str) -> (String, Repairs) {
    let Some(meant) = meant else { return (given.into(), Repairs::default()) };
    (meant.new, Repairs::from_iter(meant.repair))
}

/// The number that `text` starts with, unless it is indented and has a colon, as a key is.
fn first_number(text: &str) -> Option<usize> {
    let first = numbered(text.lines().next()?)?;
    (first.indent == 0 || first.mark != ":").then_some(first.number)
}

/// Whether the line numbers in `given` are a mistake, where it is to replace `lines` or else all of
/// `present`. No tool shows a file with numbers that could be copied. So they are taken as meant unless
/// they are those of the lines, and the file's grammar rejects the result with them and accepts it without.
fn numbers_are_pasted(
    path: &str,
    present: &Text,
    lines: Option<Range<usize>>,
    given: &str,
    stripped: &str,
) -> bool {
    let verdict = |new| {
        let after = lines
            .clone()
            .map_or_else(|| present.rewritten(new), |lines| present.retyped(lines, new));
        syntax::compare(path, &present.lossy(), &after.ok()?.lossy())
    };
    first_number(given) == Some(lines.as_ref().map_or(0, |lines| lines.start) + 1)
        && matches!(verdict(given), Some(Syntax::NewError(_)))
        && matches!(verdict(stripped), Some(Syntax::Ok | Syntax::NoNewError))
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && "ntr\"'\\".contains(*next));
        plain.push(match escaped {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            other => other.unwrap_or(character),
        });
    }
    plain
}

//! What a model may have meant by `old` and `new`. Each is tried only if those before it are not in
//! the file, so text that really has numbers or backslashes in it is taken as it is.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

/// `  12→`, `12: `, `12 | ` or `12` and a tab. A blank line may have lost all but its number.
static NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^ *(\d{1,9})(?:\t|→| *[|│>] ?|: ?| *$)").ok());

pub struct Reading {
    /// With no CRLF, as `new` is.
    pub old: String,
    pub new: String,
    pub repair: Option<&'static str>,
    /// `old` cannot be a part of a line.
    pub whole_lines: bool,
}

pub fn of(old: &str, new: &str) -> impl Iterator<Item = Reading> {
    let unix = |text: &str| text.replace("\r\n", "\n");
    let reading = move |(old, new): (String, String), repair, whole_lines| Reading {
        old: unix(&old),
        new: unix(&new),
        repair,
        whole_lines,
    };
    let given = reading((old.into(), new.into()), None, false);
    let numbered = move || {
        Some(reading(
            without_numbers(&unix(old), &unix(new))?,
            Some("left out pasted line numbers"),
            true,
        ))
    };
    let escaped = move || {
        let new = if new.contains('\n') { new.into() } else { unescaped(new) };
        let plain = Some(unescaped(old)).filter(|plain| plain != old && !old.contains('\n'))?;
        Some(reading((plain, new), Some("undid a second layer of escapes"), false))
    };
    let later = std::iter::once_with(numbered).chain(std::iter::once_with(escaped));
    [given].into_iter().chain(later.flatten())
}

/// `None` unless every line of `old` has a number, each one more than the last.
fn without_numbers(old: &str, new: &str) -> Option<(String, String)> {
    let pattern = NUMBER.as_ref()?;
    // A line's number, with what stands before and after the digits.
    let parts = |line: &str| {
        let found = pattern.captures(line)?;
        let (digits, whole) = (found.get(1)?, found.get_match());
        Some((
            digits.as_str().parse::<usize>().ok()?,
            digits.start(),
            line[digits.end()..whole.end()].trim().to_owned(),
        ))
    };
    let numbered: Vec<_> = old.lines().map(parts).collect::<Option<_>>()?;
    let (first, lead, _) = *numbered.first()?;
    let range = first..=first + numbered.len() + new.lines().count();
    // A line that the model adds among numbered ones often has none, and may itself start like `1: "one",`.
    let is_alike = |line: &&str| {
        parts(line).is_some_and(|(number, ahead, mark)| {
            range.contains(&number)
                && ahead <= lead
                && numbered.iter().take(8).any(|it| it.2 == mark)
        })
    };
    let stripped = |line: &str| pattern.replace(line, "").into_owned();
    let is_numbered =
        new.lines().filter(is_alike).any(|line| line.trim().parse::<usize>().is_err());
    let new = new
        .split('\n')
        .map(|line| if is_numbered && is_alike(&line) { stripped(line) } else { line.into() });
    let old = Some(Vec::from_iter(old.split('\n').map(stripped)).join("\n"))
        .filter(|old| !old.trim().is_empty())?;
    numbered
        .windows(2)
        .all(|pair| pair[1].0 == pair[0].0 + 1)
        .then(|| (old, Vec::from_iter(new).join("\n")))
}

/// What `content` means in the place of `present`, if it has not one line of that as it stands, and
/// has some once a slip is undone.
pub fn of_whole_file(present: &str, content: &str) -> Option<Reading> {
    let known: HashSet<&str> = present.lines().filter(|line| !line.trim().is_empty()).collect();
    let shares = |text: &str| text.lines().any(|line| known.contains(line));
    (!shares(content)).then(|| of(content, content).find(|reading| shares(&reading.new))).flatten()
}

/// `new` without its numbers, if they are those of the lines from `first` on, and `present` has none.
pub fn of_lines(present: &str, first: usize, new: &str) -> Option<Reading> {
    let pattern = NUMBER.as_ref()?;
    let fits = pattern.captures(new.lines().next()?)?[1] == first.to_string()
        && !present.lines().any(|it| pattern.is_match(it));
    of(new, new).find(|reading| fits && reading.whole_lines)
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        plain.push(
            match characters.next_if(|next| character == '\\' && "ntr\"'\\".contains(*next)) {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some(literal) => literal,
                None => character,
            },
        );
    }
    plain
}

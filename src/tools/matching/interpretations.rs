//! What a model may have meant by `old` and `new`. Each is tried only if those before it are not in
//! the file, so text that really has numbers or backslashes in it is taken as it is.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::syntax::{self, Syntax};
use crate::tools::Repair;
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
    /// Whether `old` must match whole lines.
    pub whole_lines: bool,
}

pub fn of(old: &str, new: &str) -> impl Iterator<Item = Interpretation> {
    let unix = |text: &str| text.replace("\r\n", "\n");
    let interpretation = move |(old, new): (String, String), repair, whole_lines| Interpretation {
        old: unix(&old),
        new: unix(&new),
        repair,
        whole_lines,
    };
    let given = interpretation((old.into(), new.into()), None, false);
    let numbered = move || {
        Some(interpretation(
            without_numbers(&unix(old), &unix(new))?,
            Some(Repair::LineNumbers),
            true,
        ))
    };
    let escaped = move || {
        let new = if new.contains('\n') { new.into() } else { unescaped(new) };
        let plain = Some(unescaped(old)).filter(|plain| plain != old && !old.contains('\n'))?;
        Some(interpretation((plain, new), Some(Repair::DoubleEscaped), false))
    };
    let later = std::iter::once_with(numbered).chain(std::iter::once_with(escaped));
    [given].into_iter().chain(later.flatten())
}

/// Strips pasted line numbers. `None` unless every line of `old` has a number, each one more than
/// the last.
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
    let numbered: Vec<_> = old.lines().take(MAX_LINES + 1).map(parts).collect::<Option<_>>()?;
    if numbered.len().max(new.lines().count()) > MAX_LINES {
        return None;
    }
    let stripped = |line: &str| pattern.replace(line, "").into_owned();
    // Where the file's own lines start with numbers, a pasted line has two.
    let has_own_numbers = old.lines().all(|line| parts(&stripped(line)).is_some());
    let (first, lead, _) = *numbered.first()?;
    let range = first..=first + numbered.len() + new.lines().count();
    // A line that the model adds among numbered ones often has none, and may itself start like `1: "one",`.
    let is_alike = |line: &&str| {
        parts(line).is_some_and(|(number, ahead, mark)| {
            range.contains(&number)
                && ahead <= lead
                && numbered.iter().take(8).any(|line| line.2 == mark)
                && (!has_own_numbers || parts(&stripped(line)).is_some())
        })
    };
    let is_numbered =
        new.lines().filter(is_alike).any(|line| line.trim().parse::<usize>().is_err());
    let new = new
        .split('\n')
        .map(|line| if is_numbered && is_alike(&line) { stripped(line) } else { line.into() });
    let old =
        Some(old.split('\n').map(stripped).join("\n")).filter(|old| !old.trim().is_empty())?;
    numbered
        .windows(2)
        .all(|pair| pair[1].0 == pair[0].0 + 1)
        .then(|| (old, Vec::from_iter(new).join("\n")))
}

/// What `content` means in the place of all of `present`, the file at `path`, if that is not what
/// it says.
pub fn of_whole_file(path: &str, present: &Text, content: &str) -> Option<Interpretation> {
    let interpretation = of(content, content).nth(1)?;
    let shown = present.lossy();
    let shares = |text: &str| {
        let lines = HashSet::<&str>::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        shown.lines().any(|line| lines.contains(line))
    };
    let is_meant = match interpretation.whole_lines {
        true => {
            first_number(content) == Some(1)
                && only_numbers_break(path, present, content, &interpretation, |new| {
                    present.rewritten(new)
                })
        }
        false => !shares(content),
    };
    (is_meant && shares(&interpretation.new)).then_some(interpretation)
}

/// `new` without its numbers, if they are pasted numbers of the `lines` that it is to replace, which
/// are counted from 0.
pub fn of_lines(
    path: &str,
    present: &Text,
    lines: Range<usize>,
    new: &str,
) -> Option<Interpretation> {
    let interpretation = of(new, new).find(|interpretation| interpretation.whole_lines)?;
    let is_pasted = first_number(new) == Some(lines.start + 1)
        && only_numbers_break(path, present, new, &interpretation, |new| {
            present.retyped(lines.clone(), new)
        });
    is_pasted.then_some(interpretation)
}

/// The number that `text` starts with, unless it is indented and has a colon, as a key is.
fn first_number(text: &str) -> Option<usize> {
    let found = NUMBER.as_ref()?.captures(text.lines().next()?)?;
    let is_key = found[0].starts_with(' ') && found[0].contains(':');
    found[1].parse().ok().filter(|_| !is_key)
}

/// Whether the line numbers in `given` are a mistake. No tool shows a file with numbers that could
/// be copied, so numbers are taken as meant unless the file's grammar rejects the result with them
/// and accepts it without.
fn only_numbers_break(
    path: &str,
    present: &Text,
    given: &str,
    stripped: &Interpretation,
    apply: impl Fn(&str) -> Result<Text, &'static str>,
) -> bool {
    let verdict = |new| syntax::compare(path, &present.lossy(), &apply(new).ok()?.lossy());
    matches!(verdict(given), Some(Syntax::NewError(_)))
        && matches!(verdict(&stripped.new), Some(Syntax::Ok | Syntax::NoNewError))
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

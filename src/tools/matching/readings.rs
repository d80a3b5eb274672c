//! What a model may have meant by `old` and `new`. Each is tried only if those before it are not in
//! the file, so text that really has numbers or backslashes in it is taken as it is.

use std::sync::LazyLock;

use regex::Regex;

/// `  12→`, `12: `, `12 | ` or `12` and a tab. A blank line may have lost all but its number.
static NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^ *(\d{1,9})(?:\t|→| *[|│] ?|: ?| *$)").ok());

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
    let number = |line: &str| pattern.captures(line)?[1].parse::<usize>().ok();
    let numbers: Vec<_> = old.lines().map(number).collect::<Option<_>>()?;
    let strip = |text: &str| {
        Vec::from_iter(text.split('\n').map(|line| pattern.replace(line, ""))).join("\n")
    };
    // A line that the model adds among numbered ones often has no number.
    let is_numbered = new.lines().any(|line| {
        number(line).is_some_and(|it| numbers.contains(&it))
            && line.trim().parse::<usize>().is_err()
    });
    let old = Some(strip(old)).filter(|old| !old.trim().is_empty())?;
    numbers
        .windows(2)
        .all(|pair| pair[1] == pair[0] + 1)
        .then(|| (old, if is_numbered { strip(new) } else { new.into() }))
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

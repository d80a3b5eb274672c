//! Finds names in the text of source code, with no syntax tree.

use std::ops::Range;

use crate::workspace::Text;

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

/// Whether `byte` may be part of a name in any encoding.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The name that `text` starts with.
pub fn first_part(text: &str) -> &str {
    text.split(|ch| !is_name_character(ch)).next().unwrap_or("")
}

/// The name that `path` ends with: `c` in `a.b.c` or `a::b::c`.
pub fn last_part(path: &str) -> &str {
    trailing_path(path, "?")
}

/// The path that `text` starts with, whose parts are joined by any of `separators`.
pub fn leading_path<'a>(text: &'a str, separators: &str) -> &'a str {
    text.split(|ch| !is_name_character(ch) && !separators.contains(ch)).next().unwrap_or("")
}

/// The path that `text` ends with, whose parts are joined by any of `separators`.
pub fn trailing_path<'a>(text: &'a str, separators: &str) -> &'a str {
    text.rsplit(|ch| !is_name_character(ch) && !separators.contains(ch)).next().unwrap_or("")
}

/// The bare name in `given`: `save` in `User.save()`, `User::save` or `def save`.
pub fn last_name(given: &str) -> &str {
    let head = given.split(['(', '<']).next().unwrap_or(given);
    let mut parts = head.rsplit(|ch: char| ch.is_ascii() && !is_name_character(ch));
    parts.find(|part| !part.is_empty()).unwrap_or("")
}

/// The longest name in `query` that is not a pattern's variable.
pub fn longest_name(query: &str) -> Option<&str> {
    let names = query.split(|ch| !is_name_character(ch));
    names.filter(|name| !name.is_empty() && !name.starts_with('$')).max_by_key(|name| name.len())
}

/// Whether `name` is one of the names in `code`.
pub fn has_name(code: &str, name: &str) -> bool {
    code.split(|ch| !is_name_character(ch)).any(|found| found == name)
}

/// Whether `word` occurs anywhere in `text`, and not only in code.
pub fn has_word(text: &Text, word: &str) -> bool {
    word_starts(text.body(), word).next().is_some()
}

/// The offsets at which `body` has `word` as a whole word.
pub fn word_starts<'a>(body: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(body, word)
        .filter(|&start| is_whole_word(body, start..start + word.len()))
}

pub fn is_whole_word(body: &[u8], place: Range<usize>) -> bool {
    let mut neighbours = body[..place.start].last().into_iter().chain(body.get(place.end));
    !neighbours.any(|&byte| byte.is_ascii() && is_name_byte(byte))
}

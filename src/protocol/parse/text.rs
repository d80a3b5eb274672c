//! Ways to cut text that the whole parser uses.

/// Splits `text` ahead of its first newline.
pub fn split_line(text: &str) -> (&str, &str) {
    text.split_at(text.find('\n').unwrap_or(text.len()))
}

/// Splits `text` after the characters at its start that `belongs` accepts.
pub fn split_run(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(belongs).len())
}

/// What follows the first of `prefixes` that `text` starts with.
pub fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// At most `bytes` bytes from the start of `text`. Looking no further keeps the parser linear.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Whether `character` can be part of an ASCII identifier.
pub fn is_identifier(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

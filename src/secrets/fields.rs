//! Names with their values, wherever they stand in a line of JSON, YAML, a header or the like.

use super::is_word_byte;
use super::names::may_name_secret;

const LONGEST_NAME: usize = 100;
const QUOTES: [char; 2] = ['"', '\''];

/// The fields in `text` whose names may be a secret's. The text need not be valid in any format.
pub fn of(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut end = 0;
    text.match_indices(['=', ':', ',']).filter_map(move |(at, separator)| {
        let name =
            name_before(text.as_bytes(), at).filter(|name| at >= end && may_name_secret(name))?;
        let mut rest = text[at + 1..].trim_start_matches([' ', '\t', '>']);
        if separator == "," {
            // As in `"--token", "value"` and `define('DB_PASSWORD', 'value')`.
            let is_constant = text[..at].trim_end_matches(QUOTES).strip_suffix(name)?;
            let is_constant = is_constant.trim_end_matches(['"', '\'', ' ']).ends_with("define(");
            rest = Some(rest.trim_start()).filter(|_| name.starts_with('-') || is_constant)?;
        }
        let (inside, closers): (_, &[char]) = match rest.chars().next()? {
            '{' => return None,
            '"' => (&rest[1..], &['"', '\n']),
            '\'' => (&rest[1..], &['\'', '\n']),
            '[' => (&rest[1..], &[']', '{', '\n']),
            _ => (without_scheme(rest), &[' ', '\t', '\r', '\n', ',', ';', '&', '}', '"', '\'']),
        };
        let mut closes = inside.match_indices(closers).map(|(at, _)| at);
        let length = closes.find(|&at| !inside[..at].ends_with('\\')).unwrap_or(inside.len());
        end = text.len() - inside.len() + length;
        Some((name, inside[..length].trim_matches(QUOTES)))
    })
}

/// The name that ends at `at`, or before the blanks and the quote there.
pub fn name_before(text: &[u8], at: usize) -> Option<&str> {
    let gap =
        text[..at].iter().rev().take(LONGEST_NAME).take_while(|byte| b" \t\"'\\".contains(byte));
    let end = at - gap.count();
    let is_name_byte = |byte: &&u8| is_word_byte(**byte) || **byte == b'-';
    let mut start =
        end - text[..end].iter().rev().take(LONGEST_NAME).take_while(is_name_byte).count();
    // An escape such as `\n` is no part of it.
    start += usize::from(text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]));
    str::from_utf8(text.get(start..end)?).ok().filter(|name| !name.is_empty())
}

/// The value of an `Authorization` header, without the word that says what kind it is.
pub fn without_scheme(value: &str) -> &str {
    let schemes = ["Bearer ", "bearer ", "Basic ", "Token ", "token "];
    schemes.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value)
}

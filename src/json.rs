//! Reads JSON that another program has written, where a field may be missing or of another type.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

pub trait Lenient {
    /// The string that it is, or else an empty one.
    fn text(&self) -> &str;

    /// The items of the list that it is, or else none.
    fn items(&self) -> &[Value];

    /// The count that it is, or else 0.
    fn count(&self) -> u32;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or("")
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u32 {
        self.as_f64().map_or(0, |count| count as u32)
    }
}

/// A line of a stream that has one value a line.
pub enum Line {
    Whole(Vec<u8>),
    /// It has been skipped.
    TooLong,
}

/// Reads the next line that is not blank, unless the input has ended.
pub fn next_line(input: &mut impl BufRead, longest: u64) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    while input.take(longest).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == longest && !line.ends_with(b"\n") {
            return input.skip_until(b'\n').map(|_| Some(Line::TooLong));
        } else if !line.trim_ascii().is_empty() {
            return Ok(Some(Line::Whole(line)));
        }
        line.clear();
    }
    Ok(None)
}

/// Parses `bytes`. JavaScript writes half of a surrogate pair where it has cut a string, and that is read as U+FFFD.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    static ESCAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})").ok()
    });
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let whole = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
    serde_json::from_str(text).or_else(|error| {
        serde_json::from_str(&ESCAPE.as_ref().ok_or(error)?.replace_all(text, whole))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_half_a_pair_is_replaced() {
        let parsed = super::parse(br#""\ud83d\ude00 \\ud83d \ud83d \uDE00""#);
        assert_eq!(parsed.unwrap(), "😀 \\ud83d \u{fffd} \u{fffd}");
    }
}

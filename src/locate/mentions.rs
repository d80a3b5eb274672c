//! The files that the user names with an @.

use super::fences::unfenced;
use crate::plain;

/// The most files that are attached to one prompt.
pub const MOST_MENTIONS: usize = 32;

/// The words after an @, as in `@a.py`, `@"my notes.md"` and `@a.py:10-20`. An email address has none,
/// and nor has a fenced block, such as piped input.
pub fn mentions(text: &str) -> Vec<String> {
    let is_in_address = |last: char| last.is_ascii_alphanumeric() || "_.-/\\".contains(last);
    let mut found = Vec::new();
    for line in unfenced(text) {
        let signs = line.match_indices('@').filter(|(at, _)| !line[..*at].ends_with(is_in_address));
        for (at, _) in signs.take(MOST_MENTIONS + 1) {
            let word = path_at_start(&plain::clip(&line[at + 1..], 4096));
            found.extend(Some(word).filter(|word| !word.is_empty() && !found.contains(word)));
        }
        found.truncate(MOST_MENTIONS + 1);
    }
    found
}

/// The path that `text` starts with: in quotes, or up to a blank or a Chinese punctuation mark.
fn path_at_start(text: &str) -> String {
    // A terminal escapes the blanks of a file that is dropped on it.
    let text = text.replace("\\ ", "\0");
    let quoted = |mark| Some(text.strip_prefix(mark)?.split_once(mark)?.0);
    let mut words =
        text.split(|next: char| next.is_whitespace() || "，。；？！、）".contains(next));
    quoted('"').or(quoted('\'')).or(words.next()).unwrap_or("").replace('\0', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_counts_outside_addresses_and_fenced_blocks() {
        let text = "@a.py me@b.org @\"my notes.md\"\n```\n@c.py\n``` @d\\ e.py @a.py\n";
        assert_eq!(mentions(text), ["a.py", "my notes.md", "d e.py"]);
    }
}

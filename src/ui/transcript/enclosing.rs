//! Names the definition or the section that a hunk is in. It goes by indentation and first words,
//! as a parse of each file would hold up the frame.

use crate::plain;
use crate::workspace::LineIndex;

/// How many lines above a hunk are looked at.
const REACH: usize = 3000;
const KEYWORDS: &str =
    "def class fn func function fun impl trait struct enum interface module mod sub";

/// Returns the number and the text of the line that opens what `line` of the file at `path` is in.
pub fn enclosing(path: &str, lines: &LineIndex, line: usize) -> Option<(usize, String)> {
    let text = |number| {
        let bytes = lines.line(number);
        (number, String::from_utf8_lossy(&bytes[..bytes.len().min(300)]))
    };
    let mut above = (line.saturating_sub(REACH)..line.min(lines.len())).rev().map(text);
    let (number, found) = if path.ends_with(".md") {
        above.find(|(_, text)| text.starts_with('#'))?
    } else {
        let indent = |text: &str| text.len() - text.trim_start().len();
        let own = (line..lines.len()).take(20).map(text).find(|(_, text)| !text.trim().is_empty());
        let mut depth = indent(&own?.1);
        above.find(|(_, text)| {
            // A line that starts with a bracket ends a signature, and does not begin one.
            let is_outer =
                indent(text) < depth && text.trim_start().starts_with(char::is_alphabetic);
            depth = if is_outer { indent(text) } else { depth };
            let mut words = text.split_whitespace().take(4).take_while(|word| !word.contains('='));
            is_outer && (depth == 0 || words.any(|word| plain::is_listed(KEYWORDS, word)))
        })?
    };
    Some((number, plain::one_line(found.trim().trim_end_matches([':', '{', '(', ' ']), 60)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Text;

    #[test]
    fn the_nearest_definition_above_is_named() {
        let code = "class Cart:\n    def total(\n        self,\n    ):\n        if self:\n            return 1\n    size = 2\nlast = 3\n";
        let text = Text::decode(code.as_bytes()).unwrap();
        let name = |path, line| enclosing(path, &text.lines(), line).map(|(_, name)| name);
        assert_eq!(name("a.py", 5).as_deref(), Some("def total"));
        assert_eq!(name("a.py", 6).as_deref(), Some("class Cart"));
        assert_eq!([name("a.py", 7), name("a.py", 99), name("a.md", 5)], [None, None, None]);
    }
}

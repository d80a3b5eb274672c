//! The places and the messages of the errors that a prompt has pasted in.

use std::sync::LazyLock;

use regex::Regex;

/// A frame of a Python traceback with its line of code, a place as other languages print it, and an error's message.
static PATTERNS: LazyLock<Option<[Regex; 3]>> = LazyLock::new(|| {
    let patterns = [
        r#"File "([^"\n]+)", line (\d+)(?:, in (\S+))?(?:\n {4,}(.+))?"#,
        r"([\w@./-]+\.[A-Za-z]\w{0,3})(?::\[?(\d+)|\((\d+),\d+\):)",
        r"(?:Error|Exception|error|panic): +(.{8,200})",
    ];
    patterns.map(Regex::new).into_iter().collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
});

/// A place that an error names.
pub struct Frame {
    pub path: String,
    /// The line, counted from 0.
    pub line: usize,
    pub function: Option<String>,
    pub code: Option<String>,
}

/// The innermost comes first.
pub fn frames(prompt: &str) -> Vec<Frame> {
    let Some([python, other, _]) = &*PATTERNS else { return Vec::new() };
    let text = |found: &regex::Captures, group| Some(found.get(group)?.as_str().trim().to_owned());
    let place = |found: &regex::Captures| {
        let line = text(found, 2).or(text(found, 3))?.parse::<usize>().ok()?.saturating_sub(1);
        Some(Frame { path: text(found, 1)?, line, function: None, code: None })
    };
    let frame =
        |found| Some(Frame { function: text(&found, 3), code: text(&found, 4), ..place(&found)? });
    let mut frames = Vec::from_iter(python.captures_iter(prompt).filter_map(frame));
    frames.reverse();
    frames.extend(other.captures_iter(prompt).filter_map(|found| place(&found)));
    frames.truncate(32);
    frames
}

pub fn messages(prompt: &str) -> impl Iterator<Item = String> {
    let found = PATTERNS.iter().flat_map(|[.., message]| message.captures_iter(prompt));
    found.map(|found| found[1].trim().to_owned())
}

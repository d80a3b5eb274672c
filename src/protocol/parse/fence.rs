//! Code fences: round a call, round a file's text, or round an example that is no call.

use super::flaw::Flaw;
use super::marker::{self, Marker};
use super::name;

/// `text` past an opening fence and its language, or an opening backtick.
pub fn inside(text: &str) -> &str {
    let text = text.trim_start();
    let past_ticks = text.trim_start_matches(if text.starts_with("~~~") { '~' } else { '`' });
    match text.len() - past_ticks.len() {
        0..3 => past_ticks,
        _ => past_ticks
            .trim_start_matches(|character: char| {
                character.is_ascii_alphanumeric() || character == '_'
            })
            .trim_start(),
    }
}

pub fn past_close(text: &str, fenced: bool) -> &str {
    if fenced { text.trim_start().trim_start_matches(['`', '~']) } else { text }
}

/// The content of the fenced block that `text` starts with, and what follows it.
///
/// A fence inside it that names a language is paired with the next bare one. Two bare fences in a
/// row could end the block or lie within it: in a file that `holds_fences` they lie within.
pub fn block(text: &str, holds_fences: bool) -> Option<Result<(&str, &str), Flaw>> {
    let text = text.trim_start();
    let ticks = &text[..text.len() - text.trim_start_matches('`').len()];
    if ticks.len() < 3 {
        return None;
    }
    let (language, body) = text[ticks.len()..].split_once('\n').unwrap_or_default();
    if language.trim().contains(' ') {
        return Some(Err(Flaw::Malformed("text stands on the line of its opening fence".into())));
    }
    let (mut depth, mut at, mut found) = (0, 0, None);
    for line in body.split_inclusive('\n') {
        let (start, end) = (at, at + line.len());
        at = end;
        let language = line.strip_prefix(ticks).map(|rest| {
            rest.trim_matches(|character: char| character == '`' || character.is_whitespace())
        });

        match (language, found) {
            (None, Some(_)) if opens_step(&body[start..]) => break,
            (None, _) => {}
            (Some(""), None) if depth == 0 => found = Some((&body[..start], &body[end..])),
            (Some(""), None) => depth -= 1,
            (Some(""), Some(_)) if holds_fences => found = None,
            (Some(""), Some(_)) => {
                let cause =
                    "it is not clear where its code block ends. Fence the file with four backticks";
                return Some(Err(Flaw::Malformed(cause.into())));
            }
            (Some(_), None) if start == 0 && !holds_fences => {
                return Some(Err(Flaw::Malformed("its code block opens twice".into())));
            }
            (Some(_), None) => depth += 1,
            (Some(_), Some(_)) => break,
        }
    }
    Some(found.ok_or(Flaw::CutOff))
}

/// The block that `text` starts with, as the content of the file at `path`. In a reply that the
/// server cut short, no fence can be trusted to be the last unless another step follows it.
pub fn file<'a>(
    text: &'a str,
    path: &str,
    at_limit: bool,
) -> Option<Result<(&'a str, &'a str), Flaw>> {
    let name = path.to_lowercase();
    let holds_fences =
        [".md", ".mdx", ".markdown", "readme"].iter().any(|ending| name.ends_with(ending));
    let is_whole = |(_, after): &(&str, &str)| !at_limit || opens_step(after.trim_start());
    block(text, holds_fences)
        .map(|block| block.and_then(|block| is_whole(&block).then_some(block).ok_or(Flaw::CutOff)))
}

/// Stricter than elsewhere: a line of YAML in the file may well read `action: deploy`.
fn opens_step(text: &str) -> bool {
    match marker::at(text) {
        Some((Marker::Action, length)) => {
            name::is_call(&text[length..], crate::tools::ToolSet::built_in())
        }
        Some((Marker::Input, _)) | None => false,
        Some(_) => !text.starts_with(|first: char| first.is_ascii_lowercase() || first == ' '),
    }
}

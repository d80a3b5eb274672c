//! Code fences: round a call, round a file's text, or round an example that is no call.

use super::marker::{self, Marker};
use super::name;
use super::parsed::{Flaw, malformed};
use super::text::{is_identifier, split_run};
use crate::tools::ToolSet;

/// The content of a fenced block, and what follows the block.
type Block<'a> = (&'a str, &'a str);

const AMBIGUOUS_END: &str =
    "it is not clear where its code block ends. Fence the file with four backticks";

/// `text` past an opening fence and its language, or an opening backtick.
pub fn inside(text: &str) -> &str {
    let text = text.trim_start();
    let past_ticks = text.trim_start_matches(if text.starts_with("~~~") { '~' } else { '`' });
    match text.len() - past_ticks.len() {
        0..3 => past_ticks,
        _ => past_ticks.trim_start_matches(is_identifier).trim_start(),
    }
}

/// `text` past a closing fence, if the value before it was `fenced`.
pub fn past_close(text: &str, fenced: bool) -> &str {
    if fenced { text.trim_start().trim_start_matches(['`', '~']) } else { text }
}

/// The fenced block that `text` starts with, if there is one.
///
/// A fence inside it that names a language is paired with the next bare one. Two bare fences in a
/// row could end the block or lie within it: in a file that `holds_fences` they lie within.
pub fn block(text: &str, holds_fences: bool) -> Result<Option<Block<'_>>, Flaw> {
    let (ticks, rest) = split_run(text.trim_start(), |character| character == '`');
    let (language, body) = rest.split_once('\n').unwrap_or_default();
    if ticks.len() < 3 {
        return Ok(None);
    } else if language.trim().contains(' ') {
        return malformed("text stands on the line of its opening fence");
    }
    let (mut depth, mut end, mut found) = (0, 0, None);
    for line in body.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let is_bare = |rest: &str| rest.chars().all(|next| next == '`' || next.is_whitespace());
        match (line.strip_prefix(ticks).map(is_bare), found) {
            (None, Some(_)) if opens_step(&body[start..]) => break,
            (None, _) => {}
            (Some(true), None) if depth == 0 => found = Some((&body[..start], &body[end..])),
            (Some(true), None) => depth -= 1,
            (Some(true), Some(_)) if holds_fences => found = None,
            (Some(true), Some(_)) => return malformed(AMBIGUOUS_END),
            (Some(false), None) if start > 0 || holds_fences => depth += 1,
            (Some(false), None) => return malformed("its code block opens twice"),
            (Some(false), Some(_)) => break,
        }
    }
    found.map(Some).ok_or(Flaw::CutOff)
}

/// The block that `text` starts with, as the content of the file at `path`. In a reply that the
/// server cut short, no fence can be trusted to be the last unless another step follows it.
pub fn file<'a>(text: &'a str, path: &str, at_limit: bool) -> Result<Option<Block<'a>>, Flaw> {
    let name = path.to_lowercase();
    let holds_fences = [".md", ".mdx", ".markdown", "readme"].iter().any(|end| name.ends_with(end));
    match block(text, holds_fences)? {
        Some((_, after)) if at_limit && !opens_step(after.trim_start()) => Err(Flaw::CutOff),
        block => Ok(block),
    }
}

/// Whether `text` starts another step. This is strict, as a line of YAML in the file may well read `action: deploy`.
fn opens_step(text: &str) -> bool {
    match marker::at(text) {
        Some((Marker::Action, rest)) => name::is_call(rest, ToolSet::built_in()),
        Some((Marker::Input, _)) | None => false,
        Some(_) => !text.starts_with(|first: char| first.is_ascii_lowercase() || first == ' '),
    }
}

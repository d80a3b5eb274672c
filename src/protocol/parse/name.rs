//! Recognises a tool's name, and the marker for its input.

use super::marker::{self, Marker};
use crate::tools::ToolSet;

/// The punctuation that models put around a name.
pub const DRESSING: [char; 7] = [' ', '`', '*', '"', '\'', '[', ']'];

/// The name that `text` starts with, less its dressing, and what follows.
pub fn name_at(text: &str) -> (&str, &str) {
    let text = text.trim_start().trim_start_matches(DRESSING);
    let end = text
        .find(|character: char| !character.is_ascii_alphanumeric() && !"_-.".contains(character));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    (
        name.trim_end_matches('.'),
        rest.trim_start_matches([' ', '`', '*', '"', '\'', ']', ',', '\r']),
    )
}

/// Whether `text` starts with a name and some input for it.
pub fn is_call(text: &str, tools: &ToolSet) -> bool {
    let (name, rest) = name_at(text);
    !name.is_empty()
        && (input_at(rest).is_some()
            || (rest.starts_with(['(', '{']) && tools.find(name).is_some()))
}

/// What follows the marker for an input, if `text` starts with one.
pub fn input_at(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(|character: char| {
        character.is_whitespace() || "。，；;".contains(character)
    });
    let marked = marker::at(text)
        .filter(|(marker, _)| *marker == Marker::Input)
        .map(|(_, length)| &text[length..]);
    marked.or(["Input:", "Arguments:", "Args:", "Parameters:", "参数："]
        .iter()
        .find_map(|marker| text.strip_prefix(marker)))
}

/// Whether `name` is one of the made-up tools that models call to give their answer. The schema
/// protocol asks them to.
pub fn is_answer(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', ' ', '-'], "");
    ["finalanswer", "answer", "finish", "respond", "最终答案"].contains(&name.as_str())
}

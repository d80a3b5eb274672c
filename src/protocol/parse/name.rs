//! Recognises a tool's name, and the marker for its input.

use super::marker::{self, Marker};
use super::text::{is_identifier, split_run, strip_any};
use crate::tools::ToolSet;

/// The punctuation that models put around a name.
pub const DRESSING: [char; 7] = [' ', '`', '*', '"', '\'', '[', ']'];

/// The name that `text` starts with, less its dressing, and what follows.
pub fn name_at(text: &str) -> (&str, &str) {
    let text = text.trim_start().trim_start_matches(DRESSING);
    let (name, rest) = split_run(text, |next| is_identifier(next) || "-.".contains(next));
    let rest = rest.trim_start_matches([' ', '`', '*', '"', '\'', ']', ',', '\r']);
    (name.trim_end_matches('.'), rest)
}

/// Whether `text` starts with a name and some input for it.
pub fn is_call(text: &str, tools: &ToolSet) -> bool {
    let (name, rest) = name_at(text);
    let has_arguments = rest.starts_with(['(', '{']) && tools.find(name).is_some();
    !name.is_empty() && (has_arguments || input_at(rest).is_some())
}

/// What follows the marker for an input, if `text` starts with one.
pub fn input_at(text: &str) -> Option<&str> {
    let (_, text) = split_run(text, |next| next.is_whitespace() || "。，；;".contains(next));
    match marker::at(text) {
        Some((Marker::Input, rest)) => Some(rest),
        _ => strip_any(text, &["Input:", "Arguments:", "Args:", "Parameters:", "参数："]),
    }
}

/// Whether `name` is one of the made-up tools that models call to give their answer. The schema
/// protocol asks them to.
pub fn is_answer(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', ' ', '-'], "");
    ["finalanswer", "answer", "finish", "respond", "最终答案"].contains(&name.as_str())
}

//! The words that open the sections of a text step, however a model dresses them.

use super::text::{head, strip_any};

/// A section of a step in the text protocol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    Thought,
    Action,
    Input,
    Observation,
    Answer,
}

/// Each marker with its words in lower case. A longer word stands ahead of one that it starts with.
const WORDS: [(Marker, &[&str]); 5] = [
    (Marker::Thought, &["thought", "思考", "想法"]),
    (Marker::Input, &["action input", "action_input", "actioninput", "行动输入", "动作输入"]),
    (Marker::Action, &["action", "行动", "动作"]),
    (Marker::Observation, &["observation", "观察结果", "观察"]),
    (Marker::Answer, &["final answer", "final_answer", "最终答案", "最终回答"]),
];

/// No marker is longer than this, with all its dressing.
const LONGEST: usize = 40;
/// The signs that may stand ahead of a marker, besides digits.
const LEADING: &str = " \t#*_-.";

/// The marker that `text` starts with, and what follows it: `Action:`, `**action 2**:`, `### 行动：`.
pub fn at(text: &str) -> Option<(Marker, &str)> {
    let head = head(text, LONGEST);
    let bare = past_dressing(head, LEADING);
    let starts =
        |word: &&&str| bare.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let (marker, word) =
        WORDS.iter().find_map(|(marker, words)| Some((*marker, words.iter().find(starts)?)))?;
    let after_word = past_dressing(&bare[word.len()..], " ");
    let after_stars = after_word.trim_start_matches(['*', '_']);
    let is_heading =
        head.starts_with('#') && matches!(marker, Marker::Action | Marker::Input | Marker::Answer);
    // Stars after the colon are the marker's only if it opened some and has not closed them.
    let has_open_stars =
        head[..head.len() - bare.len()].ends_with(['*', '_']) && after_stars == after_word;
    let rest = match after_stars.strip_prefix([':', '：']) {
        Some(rest) if has_open_stars => strip_any(rest, &["**", "__", "*", "_"]).unwrap_or(rest),
        Some(rest) => rest,
        None if is_heading && after_stars.starts_with(['\r', '\n']) => after_stars,
        None => return None,
    };
    Some((marker, &text[head.len() - rest.len()..]))
}

/// Whether more text could still make `start` a marker.
pub fn may_begin(start: &str) -> bool {
    let bare = past_dressing(start, LEADING).to_ascii_lowercase();
    let is_dressing = |rest| past_dressing(rest, " *_").is_empty();
    let leads =
        |word: &&str| word.starts_with(&bare) || bare.strip_prefix(word).is_some_and(is_dressing);
    start.len() < LONGEST && WORDS.iter().flat_map(|(_, words)| *words).any(leads)
}

/// `text` past the digits and the `signs` that it starts with.
fn past_dressing<'a>(text: &'a str, signs: &str) -> &'a str {
    text.trim_start_matches(|next: char| next.is_ascii_digit() || signs.contains(next))
}

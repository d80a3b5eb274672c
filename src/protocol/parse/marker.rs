//! The words that open the sections of a text step, however a model dresses them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    Thought,
    Action,
    Input,
    Observation,
    Answer,
}

/// A longer word stands ahead of one that it starts with.
const WORDS: [(&str, Marker); 18] = [
    ("thought", Marker::Thought),
    ("action input", Marker::Input),
    ("action_input", Marker::Input),
    ("actioninput", Marker::Input),
    ("action", Marker::Action),
    ("observation", Marker::Observation),
    ("final answer", Marker::Answer),
    ("final_answer", Marker::Answer),
    ("思考", Marker::Thought),
    ("想法", Marker::Thought),
    ("行动输入", Marker::Input),
    ("动作输入", Marker::Input),
    ("行动", Marker::Action),
    ("动作", Marker::Action),
    ("观察结果", Marker::Observation),
    ("观察", Marker::Observation),
    ("最终答案", Marker::Answer),
    ("最终回答", Marker::Answer),
];

/// No marker is longer than this, with all its dressing.
pub const LONGEST: usize = 40;

/// The marker that `text` starts with, and its length: `Action:`, `**action 2**:`, `### 行动：`.
pub fn at(text: &str) -> Option<(Marker, usize)> {
    let head = &text[..text.floor_char_boundary(LONGEST)];
    let bare = undressed(head);
    let starts =
        |word: &str| bare.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let (word, marker) = WORDS.into_iter().find(|(word, _)| starts(word))?;
    let after_word = bare[word.len()..]
        .trim_start_matches(|character: char| character == ' ' || character.is_ascii_digit());
    let after_stars = after_word.trim_start_matches(['*', '_']);
    let is_heading =
        head.starts_with('#') && matches!(marker, Marker::Action | Marker::Input | Marker::Answer);
    if is_heading && after_stars.starts_with(['\r', '\n']) {
        return Some((marker, head.len() - after_stars.len()));
    }
    let mut rest = after_stars.strip_prefix([':', '：'])?;
    // Stars after the colon are the marker's only if it opened some and has not closed them.
    if head[..head.len() - bare.len()].ends_with(['*', '_'])
        && after_stars.len() == after_word.len()
    {
        rest =
            ["**", "__", "*", "_"].iter().find_map(|mark| rest.strip_prefix(mark)).unwrap_or(rest);
    }
    Some((marker, head.len() - rest.len()))
}

/// Whether more text could still make `start` a marker.
pub fn may_begin(start: &str) -> bool {
    let bare = undressed(start).to_ascii_lowercase();
    let dressing = |rest: &str| {
        rest.chars().all(|character| character.is_ascii_digit() || " *_".contains(character))
    };
    let leads = |(word, _): &(&str, _)| {
        word.starts_with(&bare) || bare.strip_prefix(word).is_some_and(dressing)
    };
    start.len() < LONGEST && WORDS.iter().any(leads)
}

fn undressed(text: &str) -> &str {
    text.trim_start_matches(|character: char| {
        character.is_ascii_digit() || " \t#*_-.".contains(character)
    })
}

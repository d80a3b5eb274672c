//! Highlights within a changed line: the words that differ, and the characters that are invisible.

use std::ops::Range;

use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use crate::bus::edits;
use crate::ui::text::Styled;
use crate::ui::theme;

/// Returns the bytes of `line` that `other` does not have, or none if the two have too little in common.
pub fn changed(line: &str, other: &str) -> Vec<Range<usize>> {
    let (ours, theirs) = (words(line), words(other));
    let mut starts = vec![0];
    for (index, word) in ours.iter().enumerate() {
        starts.push(starts[index] + word.len());
    }
    let edits = edits(&ours, &theirs).into_iter().filter(|edit| !edit.old.is_empty());
    let ranges = Vec::from_iter(edits.map(|edit| starts[edit.old.start]..starts[edit.old.end]));
    let visible = |text: &str| text.chars().filter(|sign| !sign.is_whitespace()).count();
    let differing: usize = ranges.iter().map(|range| visible(&line[range.clone()])).sum();
    let is_alike = 4 * (visible(line) - differing) >= visible(line).max(visible(other));
    if is_alike { ranges } else { Vec::new() }
}

/// Splits `line` into words and single other graphemes. Each Chinese or Japanese character is a word.
fn words(line: &str) -> Vec<&str> {
    let is_letter = |sign: char| sign == '_' || (sign.is_alphanumeric() && sign < '\u{2e80}');
    let (mut words, mut start, mut in_word) = (Vec::new(), 0, false);
    for (at, grapheme) in line.grapheme_indices(true) {
        let was_in_word = std::mem::replace(&mut in_word, grapheme.chars().all(is_letter));
        if !(in_word && was_in_word) && at > start {
            words.push(&line[start..at]);
            start = at;
        }
    }
    words.extend(Some(&line[start..]).filter(|last| !last.is_empty()));
    words
}

/// Whether this is a joiner or the like. These have their uses in emoji and in some scripts. Next to ASCII they only hide.
fn is_joiner(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

/// Styles a line that is added, removed or to be run, from its `runs` of syntax colour.
pub fn paint(text: &str, runs: &[(usize, Style)], marks: &[Range<usize>], marked: Style) -> Styled {
    let trailing = text.trim_end().len();
    let (mut styled, mut runs, mut previous) = (Styled::default(), runs.iter().peekable(), ' ');
    for (at, character) in text.char_indices() {
        while runs.next_if(|(end, _)| *end <= at).is_some() {}
        let next_mark = marks.get(marks.partition_point(|mark| mark.end <= at));
        let mark = next_mark.filter(|mark| mark.start <= at);
        let colour = runs.peek().map_or(theme::TEXT, |(_, style)| *style);
        let style = if mark.is_some() { colour.patch(marked) } else { colour };
        let shows_blanks =
            at >= trailing || mark.is_some_and(|mark| text[mark.clone()].trim().is_empty());
        let is_hidden = match character {
            '\u{3000}' => shows_blanks,
            '\u{200d}' => previous.is_ascii(),
            _ if is_joiner(character) => previous.is_ascii() || is_joiner(previous),
            _ => character.is_whitespace() && !character.is_ascii(),
        };
        match character {
            ' ' if shows_blanks => styled.push("·", style.patch(theme::INLINE_CODE)),
            '\t' if shows_blanks => styled.push("───→", style.patch(theme::INLINE_CODE)),
            _ if is_hidden => {
                styled.push(&format!("<U+{:04X}>", u32::from(character)), theme::SPELLED);
                continue;
            }
            _ => styled.push(character.encode_utf8(&mut [0; 4]), style),
        }
        previous = character;
    }
    styled
}

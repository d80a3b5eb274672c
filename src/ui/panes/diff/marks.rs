//! Makes the difference within a line seen: the words that changed, and what has no shape of its own.

use std::ops::Range;

use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use crate::bus::edits;
use crate::ui::text::Styled;
use crate::ui::theme;

/// The bytes of `line` that `other` does not have. None if the two have too little in common.
pub fn changed(line: &str, other: &str) -> Vec<Range<usize>> {
    let (ours, theirs) = (words(line), words(other));
    let mut starts = vec![0];
    starts.extend(ours.iter().scan(0, |at, word| {
        *at += word.len();
        Some(*at)
    }));
    let ranges =
        edits(&ours, &theirs).into_iter().map(|edit| starts[edit.old.start]..starts[edit.old.end]);
    let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    let visible = |text: &str| text.chars().filter(|sign| !sign.is_whitespace()).count();
    let shared =
        visible(line) - ranges.iter().map(|range| visible(&line[range.clone()])).sum::<usize>();
    if 4 * shared >= visible(line).max(visible(other)) { ranges } else { Vec::new() }
}

fn words(line: &str) -> Vec<&str> {
    let is_word = |grapheme: &str| {
        grapheme.chars().all(|sign| sign == '_' || (sign.is_alphanumeric() && sign < '\u{2e80}'))
    };
    let mut words: Vec<&str> = Vec::new();
    let mut start = 0;
    for (at, grapheme) in line.grapheme_indices(true) {
        if !(is_word(grapheme) && line[start..at].graphemes(true).next_back().is_some_and(is_word))
            && at > start
        {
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
        let mark =
            marks.get(marks.partition_point(|mark| mark.end <= at)).filter(|mark| mark.start <= at);
        let style = runs
            .peek()
            .map_or(theme::TEXT, |(_, style)| *style)
            .patch(mark.map_or(theme::TEXT, |_| marked));
        let shows_blanks =
            at >= trailing || mark.is_some_and(|mark| text[mark.clone()].trim().is_empty());
        let is_odd_blank = character.is_whitespace()
            && !character.is_ascii()
            && (character != '\u{3000}' || shows_blanks);
        match character {
            ' ' if shows_blanks => styled.push("·", style.patch(theme::INLINE_CODE)),
            '\t' if shows_blanks => styled.push("───→", style.patch(theme::INLINE_CODE)),
            _ if is_odd_blank
                || (is_joiner(character)
                    && (previous.is_ascii() || is_joiner(previous) && character != '\u{200d}')) =>
            {
                styled.push(&format!("<U+{:04X}>", u32::from(character)), theme::SPELLED);
                continue;
            }
            _ => styled.push(character.encode_utf8(&mut [0; 4]), style),
        }
        previous = character;
    }
    styled
}

//! Matching that overlooks the blanks at either end of a line and the shape of quotes, and then fits
//! the new text to what the file really has. A line that the edit only repeats keeps the file's bytes.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use memchr::memmem::Finder;

use super::indent::{self, Reindent, Style};
use super::interpretations::Interpretation;
use super::{Miss, TOO_LARGE, is_blank, lines};
use crate::tools::{Repair, Repairs};
use crate::workspace::{Text, origins};

/// The most bytes that are compared. Only text that repeats itself for megabytes gets near it, and
/// then has no single place.
const MAX_COMPARED: usize = 32 << 20;
/// An edit of more lines than this has to match exactly.
const MAX_LINES: usize = 500_000;
const BLANKS: [char; 2] = [' ', '\t'];

/// A file, prepared for loose matching.
pub struct Loose<'a> {
    text: &'a Text,
    /// The file as the model was shown it, with what is overlooked left out.
    plain: String,
    /// For each byte of `plain`, where its character is in the file.
    places: Vec<Range<u32>>,
    style: OnceCell<Style>,
}

/// The straight quote for a curly one. Any other character stays.
fn straight(character: char) -> char {
    match character {
        '‘' | '’' | '‚' => '\'',
        '“' | '”' | '„' => '"',
        other => other,
    }
}

/// A character as it is compared. NUL, which no text holds, stands for U+FFFD in a third of the room.
fn folded(character: char) -> char {
    if character == '\u{fffd}' { '\0' } else { straight(character) }
}

fn is_quote(character: &char) -> bool {
    matches!(straight(*character), '\'' | '"')
}

impl<'a> Loose<'a> {
    pub fn of(text: &'a Text) -> Self {
        let places = Vec::with_capacity(text.body().len() + 1);
        let mut loose = Self { text, plain: String::new(), places, style: OnceCell::new() };
        let mut line_start = 0;
        for line in lines(text) {
            let ending =
                if line.ends_with(b"\r\n") { 2 } else { usize::from(line.ends_with(b"\n")) };
            let content = &line[..line.len() - ending];
            let lead = content.iter().take_while(is_blank).count();
            let trail = content[lead..].iter().rev().take_while(is_blank).count();
            let mut at = line_start + lead;
            for chunk in content[lead..content.len() - trail].utf8_chunks() {
                let valid = chunk.valid().chars().map(|next| (next, next.len_utf8()));
                let invalid =
                    (!chunk.invalid().is_empty()).then_some(('\u{fffd}', chunk.invalid().len()));
                for (character, length) in valid.chain(invalid) {
                    loose.push(folded(character), at..at + length);
                    at += length;
                }
            }
            // A last line with no newline gets one that takes no room in the file.
            loose.push('\n', line_start + content.len()..line_start + line.len());
            line_start += line.len();
        }
        loose
    }

    fn push(&mut self, character: char, place: Range<usize>) {
        self.plain.push(character);
        self.places.resize(self.plain.len(), place.start as u32..place.end as u32);
    }

    /// Like [`Text::find`], with loose matching.
    pub fn find(&self, meant: &Interpretation) -> (Vec<Range<usize>>, bool) {
        let old = without_last_indent(meant).0;
        if old.contains('\0') || old.lines().count() + meant.new.lines().count() > MAX_LINES {
            return (Vec::new(), false);
        }
        let wanted = old.split('\n').map(|line| line.trim_matches(BLANKS)).join("\n");
        let wanted: String = wanted.chars().map(folded).collect();
        if wanted.trim().is_empty() || old.ends_with(BLANKS) && wanted.ends_with('\n') {
            return (Vec::new(), false);
        }
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let from_start = meant.whole_lines() || old.starts_with(BLANKS);
        let to_end = (meant.whole_lines() || old.ends_with(BLANKS)) && !wanted.ends_with('\n');
        let place = |start: usize| {
            let end = start + wanted.len();
            let (ahead, behind) = (&self.plain[..start], &self.plain[end..]);
            let at_start = ahead.is_empty() || ahead.ends_with('\n');
            let splits_word = ahead.ends_with(is_word) && wanted.starts_with(is_word)
                || wanted.ends_with(is_word) && behind.starts_with(is_word);
            if splits_word || from_start && !at_start || to_end && !behind.starts_with('\n') {
                return None;
            }
            // A match from the start of a line takes in that line's indentation.
            let after_newline = start.checked_sub(1).map_or(0, |newline| self.places[newline].end);
            let first = if at_start { after_newline } else { self.places[start].start };
            let last = if to_end { self.places[end].start } else { self.places[end - 1].end };
            Some(first as usize..last as usize)
        };
        let (finder, mut from, mut compared) = (Finder::new(&wanted), 0, 0);
        let (mut places, mut overlaps): (Vec<Range<usize>>, _) = (Vec::new(), false);
        while let Some(start) = finder.find(&self.plain.as_bytes()[from..]).map(|gap| from + gap) {
            from = start + 1;
            compared += meant.old.len();
            if compared > MAX_COMPARED {
                return (Vec::new(), false);
            }
            match place(start) {
                Some(place) if places.last().is_some_and(|last| place.start < last.end) => {
                    overlaps = true
                }
                found => places.extend(found),
            }
            if places.len() > Text::MAX_MATCHES {
                break;
            }
            // Once that is known, looking inside each match again would only take time.
            if overlaps {
                from = start + wanted.len();
            }
        }
        (places, overlaps)
    }

    /// What is to stand at `place`, one of those that [`Self::find`] gave. Its new lines are taken out
    /// of `room`, as the file's indentation can make them any number of times longer than they were typed.
    pub fn fit(
        &self,
        place: Range<usize>,
        meant: &Interpretation,
        room: &mut usize,
        repairs: &mut Repairs,
    ) -> Result<Vec<u8>, Miss> {
        let body = self.text.body();
        let (mut old, mut new) = without_last_indent(meant);
        if old.ends_with('\n') && !body[..place.end].ends_with(b"\n") {
            repairs.note(Repair::NoFinalNewline);
            (old, new) = (&old[..old.len() - 1], new.strip_suffix('\n').unwrap_or(new));
        }
        let found = String::from_utf8_lossy(&body[place.clone()]);
        let found =
            Vec::from_iter(found.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)));
        let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split('\n')));
        let pairs = || old_lines.iter().copied().zip(found.iter().copied());
        let trail = |line: &str| line.len() - line.trim_end_matches(BLANKS).len();
        let trails_differ = pairs().any(|(old, found)| trail(old) != trail(found));
        repairs.note_if(trails_differ, Repair::TrailingBlanks);
        let requoted = requoted(old, &found.concat(), new);
        repairs.note_if(requoted.is_some(), Repair::Requoted);
        let has_invalid = old.contains('\u{fffd}') && !self.text.is_unicode();
        repairs.note_if(has_invalid, Repair::KeptInvalidUtf8);

        let filled = |(old, _): &(&str, &str)| !old.trim_matches(BLANKS).is_empty();
        let indents = |skipped| {
            let lines = pairs().skip(skipped).filter(filled);
            Vec::from_iter(lines.map(|(old, found)| (indent::of(old), indent::of(found))))
        };
        let style = *self.style.get_or_init(|| Style::of(&self.text.lossy()));
        let between = |skipped| Reindent::between(indents(skipped), [old, new], style);
        // The model may have begun at the first word of the first line, or in the middle of it.
        let may_lack_indent = !old.starts_with(BLANKS) && !meant.whole_lines();
        let is_inside = !matches!(body[..place.start], [] | [.., b'\n']);
        let rest_is_right = indents(1).iter().all(|(typed, found)| typed == found);
        let began_at_a_word = is_inside || (may_lack_indent && rest_is_right);
        let whole = between(0).filter(|_| !began_at_a_word);
        let skips_first = whole.is_none();
        let reindent =
            whole.or_else(|| between(1).filter(|_| may_lack_indent)).ok_or(Miss::Nesting)?;
        repairs.note_if(reindent.changes, Repair::Reindented);

        let mut lines = Vec::new();
        let typed = requoted.as_deref().unwrap_or(new).split('\n');
        for (index, (line, origin)) in typed.zip(origins(&old_lines, &new_lines)).enumerate() {
            if let Some(kept) = origin.and_then(|origin| found.get(origin)) {
                lines.push(kept.to_string());
                continue;
            }
            let fitted = match found.first() {
                _ if line.trim_matches(BLANKS).is_empty() => String::new(),
                Some(first) if index == 0 && skips_first => [indent::of(first), line].concat(),
                _ => reindent.apply(line).ok_or(Miss::Nesting)?,
            };
            *room = room.checked_sub(fitted.len()).ok_or(TOO_LARGE)?;
            lines.push(fitted);
        }
        self.text.bytes_for(place, &lines.join("\n")).map_err(Miss::Unsafe)
    }
}

/// The old and the new text, without the next line's indentation if both end in it.
fn without_last_indent(meant: &Interpretation) -> (&str, &str) {
    let (old, new) = (meant.old.trim_end_matches(BLANKS), meant.new.trim_end_matches(BLANKS));
    let same_blanks = meant.old[old.len()..] == meant.new[new.len()..];
    let is_shared = same_blanks && old.ends_with('\n') && new.ends_with('\n');
    if is_shared { (old, new) } else { (&meant.old, &meant.new) }
}

/// `new` with the quotes that the file has where `old` has others. `None` if there is no such place.
fn requoted(old: &str, found: &str, new: &str) -> Option<String> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.chars()));
    let mut quotes = found.chars().filter(is_quote);
    let in_file = |typed: &char| is_quote(typed).then(|| quotes.next()).flatten().unwrap_or(*typed);
    let really = Vec::from_iter(old.iter().map(in_file));
    // A model that curls the file's straight quotes does so in its new text too.
    let is_curled = |(typed, real): &(&char, &char)| typed != real && straight(**real) == **real;
    let curled: HashSet<_> =
        old.iter().zip(&really).filter(is_curled).map(|(typed, _)| typed).collect();
    let fitted = |(character, origin): (&char, Option<usize>)| match origin {
        Some(origin) => really[origin],
        None if curled.contains(character) => straight(*character),
        None => *character,
    };
    (really != old).then(|| new.iter().zip(origins(&old, &new)).map(fitted).collect())
}

//! Matching that overlooks the blanks at either end of a line and the shape of quotes, and then fits
//! the new text to what the file really has. A line that the edit only repeats keeps the file's bytes.

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;
use memchr::memmem::Finder;

use super::indent::{self, Reindent, Style};
use super::interpretations::Interpretation;
use super::{Miss, TOO_LARGE, is_blank};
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
        for line in text.body().split_inclusive(|&byte| byte == b'\n') {
            let ending =
                if line.ends_with(b"\r\n") { 2 } else { usize::from(line.ends_with(b"\n")) };
            let content = &line[..line.len() - ending];
            let lead = content.iter().take_while(is_blank).count();
            let trail = content[lead..].iter().rev().take_while(is_blank).count();
            let mut at = line_start + lead;
            for chunk in content[lead..content.len() - trail].utf8_chunks() {
                let foreign = Some(chunk.invalid().len())
                    .filter(|&length| length > 0)
                    .map(|length| ('\u{fffd}', length));
                for (character, length) in
                    chunk.valid().chars().map(|ch| (ch, ch.len_utf8())).chain(foreign)
                {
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
    pub fn find(&self, interpretation: &Interpretation) -> (Vec<Range<usize>>, bool) {
        let old = without_last_indent(interpretation).0;
        if old.contains('\0')
            || old.lines().count() + interpretation.new.lines().count() > MAX_LINES
        {
            return (Vec::new(), false);
        }
        let wanted: String = old.split('\n').map(|line| line.trim_matches(BLANKS)).join("\n");
        let wanted: String = wanted.chars().map(folded).collect();
        if wanted.trim().is_empty() || old.ends_with(BLANKS) && wanted.ends_with('\n') {
            return (Vec::new(), false);
        }
        let is_word = |ch: char| ch.is_alphanumeric() && ch.is_ascii() || ch == '_';
        let from_start = interpretation.whole_lines || old.starts_with(BLANKS);
        let to_end =
            (interpretation.whole_lines || old.ends_with(BLANKS)) && !wanted.ends_with('\n');
        let place = |start: usize| {
            let end = start + wanted.len();
            let (ahead, behind) = (&self.plain[..start], &self.plain[end..]);
            let at_start = ahead.is_empty() || ahead.ends_with('\n');
            let splits_word = ahead.ends_with(is_word) && wanted.starts_with(is_word)
                || wanted.ends_with(is_word) && behind.starts_with(is_word);
            if splits_word || from_start && !at_start || to_end && !behind.starts_with('\n') {
                return None;
            }
            let first = match start.checked_sub(1) {
                _ if !at_start => self.places[start].start,
                Some(newline) => self.places[newline].end,
                None => 0,
            };
            let last = if to_end { self.places[end].start } else { self.places[end - 1].end };
            Some(first as usize..last as usize)
        };
        let (finder, mut from, mut compared) = (Finder::new(&wanted), 0, 0);
        let (mut places, mut overlaps): (Vec<Range<usize>>, _) = (Vec::new(), false);
        while let Some(start) = finder.find(&self.plain.as_bytes()[from..]).map(|gap| from + gap) {
            from = start + 1;
            compared += interpretation.old.len();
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
        interpretation: &Interpretation,
        room: &mut usize,
        repairs: &mut Repairs,
    ) -> Result<Vec<u8>, Miss> {
        let mut note_if = |applies: bool, repair| {
            if applies {
                repairs.note(repair);
            }
        };
        let body = self.text.body();
        let (mut old, mut new) = without_last_indent(interpretation);
        if old.ends_with('\n') && !body[..place.end].ends_with(b"\n") {
            note_if(true, Repair::NoFinalNewline);
            (old, new) = (&old[..old.len() - 1], new.strip_suffix('\n').unwrap_or(new));
        }
        let raw: Vec<&[u8]> = body[place.clone()]
            .split(|&byte| byte == b'\n')
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
            .collect();
        let found: Vec<_> = raw.iter().map(|line| String::from_utf8_lossy(line)).collect();
        let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
            (old.split('\n').collect(), new.split('\n').collect());
        let pairs = || old_lines.iter().copied().zip(found.iter().map(AsRef::<str>::as_ref));
        let trail = |line: &str| line.len() - line.trim_end_matches(BLANKS).len();
        note_if(pairs().any(|(old, found)| trail(old) != trail(found)), Repair::TrailingBlanks);
        let requoted = requoted(old, &found.concat(), new);
        note_if(requoted.is_some(), Repair::Requoted);
        note_if(old.contains('\u{fffd}') && !self.text.is_unicode(), Repair::KeptInvalidUtf8);

        let filled = |(old, _): &(&str, &str)| !old.trim_matches(BLANKS).is_empty();
        let indents = |skipped| {
            Vec::from_iter(
                pairs()
                    .skip(skipped)
                    .filter(filled)
                    .map(|(old, found)| (indent::of(old), indent::of(found))),
            )
        };
        let style = *self.style.get_or_init(|| Style::of(&self.text.lossy()));
        let between = |skipped| Reindent::between(indents(skipped), [old, new], style);
        // The model may have begun at the first word of the first line, or in the middle of it.
        let may_lack_indent = !old.starts_with(BLANKS) && !interpretation.whole_lines;
        let is_inside = !matches!(body[..place.start], [] | [.., b'\n']);
        let rest_is_right = indents(1).iter().all(|(typed, found)| typed == found);
        let began_at_a_word = is_inside || (may_lack_indent && rest_is_right);
        let whole = between(0).filter(|_| !began_at_a_word);
        let skips_first = whole.is_none();
        let reindent =
            whole.or_else(|| between(1).filter(|_| may_lack_indent)).ok_or(Miss::Nesting)?;
        note_if(reindent.changes, Repair::Reindented);

        let mut lines = Vec::new();
        let typed = requoted.as_deref().unwrap_or(new).split('\n');
        for (index, (line, origin)) in typed.zip(origins(&old_lines, &new_lines)).enumerate() {
            if let Some(kept) = origin.and_then(|origin| found.get(origin)) {
                lines.push(kept.to_string());
                continue;
            }
            let fitted = match found.first() {
                _ if line.trim_matches(BLANKS).is_empty() => String::new(),
                Some(first) if index == 0 && skips_first => {
                    format!("{}{line}", indent::of(first))
                }
                _ => reindent.apply(line).ok_or(Miss::Nesting)?,
            };
            *room = room.checked_sub(fitted.len()).ok_or(TOO_LARGE)?;
            lines.push(fitted);
        }
        self.text.bytes_for(place, &lines.join("\n")).map_err(Miss::Unsafe)
    }
}

/// The old and the new text, without the next line's indentation if both end in it.
fn without_last_indent(interpretation: &Interpretation) -> (&str, &str) {
    let (old, new) =
        (interpretation.old.trim_end_matches(BLANKS), interpretation.new.trim_end_matches(BLANKS));
    let is_shared = old.ends_with('\n')
        && new.ends_with('\n')
        && interpretation.old[old.len()..] == interpretation.new[new.len()..];
    if is_shared { (old, new) } else { (&interpretation.old, &interpretation.new) }
}

/// `new` with the quotes that the file has where `old` has others. `None` if there is no such place.
fn requoted(old: &str, found: &str, new: &str) -> Option<String> {
    let (old, new): (Vec<char>, Vec<char>) = (old.chars().collect(), new.chars().collect());
    let mut quotes = found.chars().filter(is_quote);
    let really: Vec<char> = old
        .iter()
        .map(|ch| if is_quote(ch) { quotes.next().unwrap_or(*ch) } else { *ch })
        .collect();
    // A model that curls the file's straight quotes does so in its new text too.
    let curled =
        old.iter().zip(&really).filter(|(typed, real)| typed != real && straight(**real) == **real);
    let curled: std::collections::BTreeSet<char> = curled.map(|(typed, _)| *typed).collect();
    let fitted = |(character, origin): (&char, Option<usize>)| match origin {
        Some(origin) => really[origin],
        None if curled.contains(character) => straight(*character),
        None => *character,
    };
    (really != old).then(|| new.iter().zip(origins(&old, &new)).map(fitted).collect())
}

//! Finds the text that an edit means. A model's usual slips are repaired where only one place and
//! one result can be meant, and each repair is named. Any other difference is a miss.

mod closest;
mod indent;
mod interpretations;
mod loose;

use std::cell::LazyCell;
use std::ops::Range;

use itertools::Itertools;

pub use closest::closest;
pub use interpretations::{of_lines, of_whole_file};

use crate::tools::{Repair, Repairs};
use crate::workspace::{FILE_LIMIT, Text};
use interpretations::Interpretation;
use loose::Loose;

/// The edit that the model asked for.
pub struct EditRequest<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub all: bool,
    /// Lines, counted from 1, that say which of several places is meant.
    pub within: Option<Range<usize>>,
}

/// A file after an edit, with the repairs that the edit needed.
pub struct Edited {
    pub text: Text,
    pub repairs: Repairs,
}

/// Why an edit cannot be applied.
pub enum Miss {
    Nowhere,
    /// The text occurs more than once. It holds the first few lines where it starts.
    Several(Vec<usize>),
    /// It is there, but its lines are nested in another way.
    Nesting,
    Unsafe(&'static str),
}

const TOO_LARGE: Miss = Miss::Unsafe("That would make the file too large.");
const TOO_OFTEN: Miss = Miss::Unsafe(
    "`old` occurs over a million times. Add neighbouring lines, or use replace_pattern for all.",
);

/// Applies the edit to `text`, by the first interpretation that is found there.
pub fn edit(text: &Text, wanted: &EditRequest) -> Result<Edited, Miss> {
    let loose = LazyCell::new(|| Loose::of(text));
    for meant in interpretations::of(wanted.old, wanted.new) {
        let (mut places, overlaps) = text.find(&meant.old);
        if places.len() > Text::MAX_MATCHES {
            return Err(TOO_OFTEN);
        }
        places.retain(|place| !meant.whole_lines() || is_whole_lines(text, place));
        if !places.is_empty() {
            let places = chosen(text, (places, overlaps), wanted)?;
            let is_shifted =
                meant.new.trim_end().contains('\n') && any_starts_inside_indent(text, &places);
            let shifted = is_shifted.then(|| loosely(text, &loose, &meant, wanted).ok().flatten());
            return shifted.flatten().map_or_else(|| exactly(text, places, &meant), Ok);
        } else if let Some(edited) = loosely(text, &loose, &meant, wanted)? {
            return Ok(edited);
        }
    }
    Err(Miss::Nowhere)
}

/// Puts the new text at `places`, which hold exactly the old text.
fn exactly(text: &Text, places: Vec<Range<usize>>, meant: &Interpretation) -> Result<Edited, Miss> {
    // Every place holds the same bytes.
    let first = places.first().cloned().unwrap_or_default();
    let new = text.bytes_for(first, &meant.new).map_err(Miss::Unsafe)?;
    let deletes_lines = meant.new.is_empty() && meant.old.ends_with('\n');
    let (mut pieces, mut repairs) = (Vec::new(), Repairs::from_iter(meant.repair.clone()));
    for mut place in places {
        // Left behind, the indentation of a deleted line would be added to the next one's.
        if deletes_lines && let Some(indent @ 1..) = indent_ahead(text, place.start) {
            repairs.note(Repair::Reindented);
            place.start -= indent;
        }
        pieces.push((place, &new));
    }
    Ok(Edited { text: text.replaced(&pieces), repairs })
}

/// Applies the edit where the old text matches loosely. `None` if it does so nowhere.
fn loosely(
    text: &Text,
    loose: &Loose,
    meant: &Interpretation,
    wanted: &EditRequest,
) -> Result<Option<Edited>, Miss> {
    let found = loose.find(meant);
    if found.0.is_empty() {
        return Ok(None);
    }
    let (mut pieces, mut repairs) = (Vec::new(), Repairs::from_iter(meant.repair.clone()));
    let mut room = FILE_LIMIT as usize;
    for place in chosen(text, found, wanted)? {
        pieces.push((place.clone(), loose.fit(place, meant, &mut room, &mut repairs)?));
    }
    Ok(Some(Edited { text: text.replaced(&pieces), repairs }))
}

/// The places to change, of those that were found.
fn chosen(
    text: &Text,
    (mut places, overlaps): (Vec<Range<usize>>, bool),
    wanted: &EditRequest,
) -> Result<Vec<Range<usize>>, Miss> {
    if places.len() > Text::MAX_MATCHES {
        return Err(TOO_OFTEN);
    }
    if let Some(within) = wanted.within.as_ref().filter(|_| places.len() > 1) {
        let offset =
            |line: usize| lines(text).take(line.saturating_sub(1)).map(<[u8]>::len).sum::<usize>();
        let bytes = offset(within.start)..offset(within.end);
        places.retain(|place| bytes.contains(&place.start));
    }
    if places.is_empty() {
        Err(Miss::Nowhere)
    } else if (places.len() > 1 || overlaps) && !wanted.all {
        let lines = places.iter().take(8).map(|place| text.line_at(place.start));
        Err(Miss::Several(lines.dedup().collect()))
    } else if text.may_split_character(places.iter().map(|place| place.start)) {
        Err(Miss::Unsafe(
            "The file is not UTF-8, and `old` may start in the middle of one of its characters. Start it with a space, or at the start of a line.",
        ))
    } else if places.len().saturating_mul(wanted.new.len()) as u64 > FILE_LIMIT {
        Err(TOO_LARGE)
    } else {
        Ok(places)
    }
}

fn is_whole_lines(text: &Text, place: &Range<usize>) -> bool {
    let body = text.body();
    matches!(body[..place.start], [] | [.., b'\n'])
        && (body[..place.end].ends_with(b"\n")
            || matches!(body[place.end..], [] | [b'\r' | b'\n', ..]))
}

/// Whether one of `places` starts inside a line's indentation. The model's indentation is then
/// only a part of the line's, so it is wrong for any further lines.
fn any_starts_inside_indent(text: &Text, places: &[Range<usize>]) -> bool {
    let mut end = 0;
    lines(text).any(|line| {
        let (start, blanks) = (end, line.iter().take_while(is_blank).count());
        end += line.len();
        let next = places.get(places.partition_point(|place| place.start <= start));
        next.is_some_and(|place| place.start < start + blanks)
    })
}

fn lines(text: &Text) -> impl Iterator<Item = &[u8]> {
    text.body().split_inclusive(|&byte| byte == b'\n')
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// How many blanks there are ahead of `offset` in its line, if there is nothing else.
fn indent_ahead(text: &Text, offset: usize) -> Option<usize> {
    let ahead = &text.body()[..offset];
    let blanks = ahead.iter().rev().take_while(is_blank).count();
    matches!(ahead[..offset - blanks], [] | [.., b'\n']).then_some(blanks)
}

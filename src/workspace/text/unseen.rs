//! Bytes that are not UTF-8. A model is shown U+FFFD in their place, so it can neither read nor
//! write them: they are put back where it repeats that sign, and no edit may lose them.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use itertools::Itertools;

use super::diff::{line_edits, line_edits_by, origins_of};
use super::lines::{LineIndex, split_ending};
use super::{ONLY_ASCII, Text};

/// How many lines that look alike are compared, to find the one that a typed line came from.
const CANDIDATES: usize = 32;
const AMBIGUOUS: &str = "The file is not UTF-8, and there is no telling which of its bytes a \u{fffd} \
    stands for. Change one line at a time.";
const WOULD_BE_LOST: &str = "has bytes that are not UTF-8, shown as \u{fffd}, and they would be lost. \
    Keep each \u{fffd} and the letter after it as shown. To remove the line, delete all of it with an \
    edit_file of its own.";

/// Each longest stretch of bytes that are not ASCII.
fn runs(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    crate::plain::runs(bytes, |byte| !byte.is_ascii())
}

/// How a line's runs are shown, with a blank after each.
fn outline(line: &[u8]) -> String {
    runs(line).map(|run| String::from_utf8_lossy(&line[run]) + " ").collect()
}

/// How many bytes the two start and end with alike, ignoring indentation.
fn likeness(old: &[u8], typed: &[u8]) -> usize {
    let old = String::from_utf8_lossy(old);
    let (old, typed) = (old.as_bytes().trim_ascii(), typed.trim_ascii());
    let is_same = |(old, typed): &(&u8, &u8)| old == typed;
    old.iter().zip(typed).take_while(is_same).count()
        + old.iter().rev().zip(typed.iter().rev()).take_while(is_same).count()
}

/// `typed` with the bytes of `old` wherever it repeats what was shown for them.
pub(super) fn restore(old: &[u8], typed: &str) -> Result<Vec<u8>, &'static str> {
    let (old_lines, typed_lines) = (LineIndex::of(old), LineIndex::of(typed.as_bytes()));
    let shown = |line| String::from_utf8_lossy(split_ending(line).0);
    let edits = line_edits_by(&old_lines, &typed_lines, shown);
    let mut changed: HashMap<String, VecDeque<u32>> = HashMap::new();
    for line in edits.iter().flat_map(|edit| edit.old.clone()) {
        if !old_lines.line(line).is_ascii() {
            changed.entry(outline(old_lines.line(line))).or_default().push_back(line as u32);
        }
    }
    let by_look = std::cell::LazyCell::new(|| runs_by_look(old));
    let mut restored = Vec::with_capacity(typed.len());
    for (number, origin) in origins_of(edits, old_lines.len()).enumerate() {
        let line = typed_lines.line(number);
        if line.is_ascii() {
            restored.extend(line);
            continue;
        }
        let origin = origin.or_else(|| {
            let alike = changed.get_mut(&outline(line))?;
            let score = |&index: &usize| likeness(old_lines.line(alike[index] as usize), line);
            let best = match alike.len() {
                1 => 0,
                count => (0..count.min(CANDIDATES)).rev().max_by_key(score)?,
            };
            Some(alike.remove(best)? as usize)
        });
        let source = origin.map_or(&[][..], |origin| old_lines.line(origin));
        let (mut source_runs, mut copied) = (runs(source), 0);
        for run in runs(line) {
            restored.extend(&line[copied..run.start]);
            restored.extend(match source_runs.next() {
                Some(own) => &source[own],
                None => {
                    let look = String::from_utf8_lossy(&line[run.clone()]);
                    by_look.get(&*look).ok_or(ONLY_ASCII)?.ok_or(AMBIGUOUS)?
                }
            });
            copied = run.end;
        }
        restored.extend(&line[copied..]);
    }
    Ok(restored)
}

/// The bytes of each run by how it is shown, or `None` where different runs are shown alike.
fn runs_by_look(bytes: &[u8]) -> HashMap<String, Option<&[u8]>> {
    let mut by_look = HashMap::new();
    for run in runs(bytes).map(|run| &bytes[run]) {
        let known = by_look.entry(String::from_utf8_lossy(run).into_owned()).or_insert(Some(run));
        *known = known.filter(|known| *known == run);
    }
    by_look
}

/// The runs of `line` that are not UTF-8, each with the next byte if that may end its last character.
fn unseen(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    runs(line).filter(|run| str::from_utf8(&line[run.clone()]).is_err()).map(|run| {
        let is_open = may_split(&line[run.start..], [run.len()]);
        &line[run.start..run.end + usize::from(is_open)]
    })
}

/// Whether one of the sorted `offsets` may be inside a character. In GBK, Big5 and Shift-JIS a
/// second byte may look like ASCII.
pub(super) fn may_split(bytes: &[u8], offsets: impl IntoIterator<Item = usize>) -> bool {
    // Whether a character is open at `read`, if all high bytes lead one, and if Shift-JIS's kana do not.
    let (mut open, mut read) = ([false; 2], 0);
    offsets.into_iter().any(|offset| {
        for byte in &bytes[read..offset] {
            let leads = [!byte.is_ascii(), matches!(byte, 0x80..=0xa0 | 0xe0..)];
            open = [leads[0] && !open[0], leads[1] && !open[1]];
        }
        read = offset;
        open.contains(&true)
            && matches!(bytes[offset..], [0x30..=0x39 | 0x40..=0x7e | 0x80..=0xff, ..])
    })
}

impl Text {
    /// Refuses `after` if it lacks some of the bytes that could not be shown. An edit that does
    /// nothing but delete whole lines is taken as meant, where `may_delete_lines` is set.
    pub fn check_unseen_kept(&self, after: &Self, may_delete_lines: bool) -> Result<(), String> {
        if self.is_unicode() {
            return Ok(());
        }
        let (old, new) = (self.lines(), after.lines());
        let edits = line_edits(&old, &new);
        if may_delete_lines && edits.iter().all(|edit| edit.new.is_empty()) {
            return Ok(());
        }
        let new_lines = edits.iter().flat_map(|edit| edit.new.clone());
        let mut written = new_lines.flat_map(|line| unseen(new.line(line))).counts();
        for line in edits.iter().flat_map(|edit| edit.old.clone()) {
            for bytes in unseen(old.line(line)) {
                let Some(count @ 1..) = written.get_mut(bytes) else {
                    return Err(format!("Line {} {WOULD_BE_LOST}", line + 1));
                };
                *count -= 1;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retyped(old: &[u8], typed: &str) -> Result<Vec<u8>, &'static str> {
        restore(old, &typed.replace('*', "\u{fffd}"))
    }

    #[test]
    fn bytes_follow_their_line_when_it_changes_or_moves() {
        assert_eq!(retyped(b"a = 1 # \xf6\xdf\n", "a = 2 # **\n").unwrap(), b"a = 2 # \xf6\xdf\n");
        let old = b"one = '\xe4'\ntwo = '\xf6'\n";
        assert_eq!(
            retyped(old, "two = '*';\none = '*';\n").unwrap(),
            b"two = '\xf6';\none = '\xe4';\n"
        );
        assert_eq!(retyped(b"f(\xe4, \xf6\xf6)", "f(*,\n**)").unwrap(), b"f(\xe4,\n\xf6\xf6)");
    }

    #[test]
    fn what_was_not_shown_or_cannot_be_told_apart_is_refused() {
        assert_eq!(retyped(b"\xe4", "ä"), Err(ONLY_ASCII));
        assert_eq!(retyped(b"\xe4", "**"), Err(ONLY_ASCII));
        assert_eq!(retyped(b"f(\xe4, \xf6)", "f(*,\n*)"), Err(AMBIGUOUS));
    }

    #[test]
    fn only_a_deletion_of_whole_lines_may_lose_them() {
        let before = Text::decode(b"a # gr\xf6\xdfer\nb # \x81a\nc\n").unwrap();
        let keeps = |after: &[u8], may_delete| {
            before.check_unseen_kept(&Text::decode(after).unwrap(), may_delete).is_ok()
        };
        assert!(keeps(b"b # \x81a\nc\nA # gr\xf6\xdfer\n", false));
        assert!(keeps(b"b # \x81a\nc\n", true) && !keeps(b"b # \x81a\nc\n", false));
        assert!(!keeps(b"b # \x81a\nC\n", true));
        assert!(!keeps(b"a # gr??er\nb # \x81a\nc\n", true));
        assert!(!keeps(b"a # gr\xf6\xdfer\nb # \x81b\nc\n", true));
    }
}

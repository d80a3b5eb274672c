//! What differs between two sequences, found in bounded time and memory.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::lines::LineIndex;

/// The time limit for finding the shortest diff. After it the diff is still correct.
const DIFF_TIME: Duration = Duration::from_millis(200);
/// How many items of each side are compared at a time, as the algorithm takes tens of bytes an
/// item.
const WINDOW: usize = 1 << 19;

/// Items `old` of the one side become items `new` of the other, counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// What turns `old` into `new`, in order, with something unchanged between any two.
pub fn edits<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Edit> {
    windowed((old.len(), |index| &old[index]), (new.len(), |index| &new[index]), WINDOW)
}

/// Like [`edits`], for the lines of two texts.
pub fn line_edits(old: &LineIndex, new: &LineIndex) -> Vec<Edit> {
    line_edits_by(old, new, |line| line)
}

/// Like [`line_edits`], but lines are compared by their `key`.
pub fn line_edits_by<'a, T: Hash + Eq>(
    old: &LineIndex<'a>,
    new: &LineIndex<'a>,
    key: impl Fn(&'a [u8]) -> T,
) -> Vec<Edit> {
    windowed((old.len(), |at| key(old.line(at))), (new.len(), |at| key(new.line(at))), WINDOW)
}

/// Compares two sides, `window` items at a time. Each is given as its length and a way to get an item.
fn windowed<T: Hash + Eq>(
    (mut old_end, old_item): (usize, impl Fn(usize) -> T),
    (mut new_end, new_item): (usize, impl Fn(usize) -> T),
    window: usize,
) -> Vec<Edit> {
    let is_large = old_end.max(new_end) > window;
    let (mut old_at, mut new_at, mut deadline) = (0, 0, None);
    let mut edits: Vec<Edit> = Vec::new();
    while old_at < old_end || new_at < new_end {
        if is_large {
            let is_same = |&(old, new): &(usize, usize)| old_item(old) == new_item(new);
            let lead = (old_at..old_end).zip(new_at..new_end).take_while(is_same).count();
            (old_at, new_at) = (old_at + lead, new_at + lead);
            let backwards = (old_at..old_end).rev().zip((new_at..new_end).rev());
            let trail = backwards.take_while(is_same).count();
            (old_end, new_end) = (old_end - trail, new_end - trail);
        }
        if old_at == old_end || new_at == new_end {
            add(&mut edits, Edit { old: old_at..old_end, new: new_at..new_end });
            break;
        }
        let old = Vec::from_iter((old_at..old_end).take(window).map(&old_item));
        let new = Vec::from_iter((new_at..new_end).take(window).map(&new_item));
        let deadline = Some(*deadline.get_or_insert_with(|| Instant::now() + DIFF_TIME));
        let operations =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        let is_last = old_at + old.len() == old_end && new_at + new.len() == new_end;
        // What differs at the end of a window may only have been cut off, so the next one starts
        // there, unless that would be too little progress.
        let last_equal = operations.iter().rposition(|operation| {
            operation.tag() == DiffTag::Equal
                && operation.old_range().end + operation.new_range().end >= window / 2
        });
        let taken = last_equal.filter(|_| !is_last).map_or(operations.len(), |index| index + 1);
        // Positions are summed from lengths, so that edits always tile both sides.
        for operation in &operations[..taken] {
            let (tag, old, new) = operation.as_tag_tuple();
            let edit = Edit { old: old_at..old_at + old.len(), new: new_at..new_at + new.len() };
            (old_at, new_at) = (edit.old.end, edit.new.end);
            if tag != DiffTag::Equal {
                add(&mut edits, edit);
            }
        }
    }
    edits
}

/// Appends `edit`, or joins it to the last one if they touch.
fn add(edits: &mut Vec<Edit>, edit: Edit) {
    match edits.last_mut() {
        _ if edit.old.is_empty() && edit.new.is_empty() => {}
        Some(last) if last.old.end == edit.old.start => {
            (last.old.end, last.new.end) = (edit.old.end, edit.new.end)
        }
        _ => edits.push(edit),
    }
}

/// For each item of `new`, the item of `old` that it is a copy of.
pub fn origins<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    Vec::from_iter(origins_of(edits(old, new), old.len()))
}

/// Like [`origins`], given the edits and the length of the old side.
pub fn origins_of(edits: Vec<Edit>, old_count: usize) -> impl Iterator<Item = Option<usize>> {
    let end = Edit { old: old_count..old_count, new: 0..0 };
    let mut copied = 0;
    edits.into_iter().chain([end]).flat_map(move |edit| {
        let kept = std::mem::replace(&mut copied, edit.old.end)..edit.old.start;
        kept.map(Some).chain(edit.new.map(|_| None))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn in_windows(old: &[u8], new: &[u8], window: usize) -> Vec<Edit> {
        windowed((old.len(), |index| old[index]), (new.len(), |index| new[index]), window)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn edits_found_in_windows_make_the_new_side(old in "[abc]{0,60}", new in "[abc]{0,60}", window in 1..20usize) {
            let (old, new) = (old.as_bytes(), new.as_bytes());
            let edits = in_windows(old, new, window);
            prop_assert!(edits.windows(2).all(|pair| pair[0].old.end < pair[1].old.start));
            let origins = origins_of(edits, old.len()).enumerate();
            let made = Vec::from_iter(origins.map(|(index, origin)| origin.map_or(new[index], |origin| old[origin])));
            prop_assert_eq!(made, new);
        }
    }

    #[test]
    fn edits_that_are_windows_apart_stay_small() {
        let old = Vec::from_iter(0..200);
        let new = [&[255], &old[..150], &old[151..]].concat();
        let expected = [Edit { old: 0..0, new: 0..1 }, Edit { old: 150..151, new: 151..151 }];
        assert_eq!(in_windows(&old, &new, 16), expected);
    }
}

//! Changes that build on each other: the one change that they add up to, and each one's share of it.
//!
//! A share is cut from the joined change, and is not the original change again. So text that one
//! change adds and a later one removes, which no review shows, is never written.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::hunk::Hunk;
use super::{Change, FileChange, ProjectPath, Version};

/// Changes in order, each made to the files as those before it leave them.
#[derive(Clone, Default)]
pub struct Series {
    count: usize,
    /// The changes of each file, with their numbers. Files come in the order of their first change.
    files: Vec<Vec<(usize, FileChange)>>,
    positions: HashMap<ProjectPath, usize>,
}

/// What one change of a [`Series`] is to write, once the joined change has been reviewed.
#[derive(Default)]
pub struct Share {
    /// It starts from the files as the taken parts of the earlier shares leave them.
    pub change: Change,
    /// For each of its parts, the part of the reviewed change that it comes from.
    pub parts: Vec<usize>,
    /// The parts of the reviewed change that it has lines in, and that an earlier share writes.
    pub joint: Vec<usize>,
}

impl Series {
    pub fn push(&mut self, change: Change) {
        for file in change.files {
            let position = *self.positions.entry(file.path.clone()).or_insert(self.files.len());
            self.files.resize_with(self.files.len().max(position + 1), Vec::new);
            self.files[position].push((self.count, file));
        }
        self.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The number of the first change to the file at `path`.
    pub fn first_to_change(&self, path: &ProjectPath) -> Option<usize> {
        Some(self.changes_of(path).first()?.0)
    }

    fn changes_of(&self, path: &ProjectPath) -> &[(usize, FileChange)] {
        self.positions.get(path).map_or(&[], |&position| &self.files[position])
    }

    /// What each changed path holds in the end.
    pub(super) fn results(&self) -> BTreeMap<ProjectPath, Option<Version>> {
        let last = self.files.iter().filter_map(|changes| changes.last());
        last.map(|(_, file)| (file.path.clone(), file.after.clone())).collect()
    }

    /// The one change that they add up to. A file that ends as it began is not in it.
    pub fn joined(&self) -> Change {
        let moves = self.moves();
        let join = |changes: &Vec<(usize, FileChange)>| {
            let (first, last) = (&changes.first()?.1, &changes.last()?.1);
            let halves = moves.get(&first.path);
            match &changes[..] {
                _ if let Some(half) = halves => Some(half.clone()),
                // Half a move shows no lines, and has to once it stands alone.
                [_] if first.moved.is_none()
                    && (first.after.is_some() || first.hunk_count() > 0) =>
                {
                    Some(first.clone())
                }
                _ if first.before == last.after => None,
                _ => Some(
                    FileChange::between(
                        first.path.clone(),
                        first.before.clone(),
                        last.after.clone(),
                    )
                    .compared()
                    .parsed(),
                ),
            }
        };
        Change { files: self.files.iter().filter_map(join).collect() }
    }

    /// The halves of each move that is still one in the end, by their paths.
    fn moves(&self) -> HashMap<ProjectPath, FileChange> {
        let ends = |path: &ProjectPath| {
            let changes = self.changes_of(path);
            Some((changes.first()?.1.before.clone(), changes.last()?.1.after.clone()))
        };
        let halves = |(_, arrival): &(usize, FileChange)| match (
            ends(arrival.source()?)?,
            ends(&arrival.path)?,
        ) {
            ((Some(was), None), (None, Some(arrives))) => Some(FileChange::moving(
                arrival.source()?.clone(),
                arrival.path.clone(),
                was,
                arrives,
            )),
            _ => None,
        };
        let all = self
            .files
            .iter()
            .filter_map(|changes| halves(changes.first()?))
            .unique_by(|[departure, _]| departure.path.clone());
        all.flatten().map(|half| (half.path.clone(), half)).collect()
    }

    /// Gives each change its share of `reviewed`, which is [`Self::joined`] with any edits and splits.
    /// `taken` says which of its parts are to be written.
    pub fn shares(&self, reviewed: &Change, taken: &[bool]) -> Vec<Share> {
        let mut shares = Vec::from_iter((0..self.count).map(|_| Share::default()));
        let mut first_part = 0;
        for (_, file) in reviewed.shown() {
            let parts = first_part..first_part + file.hunk_count().max(1);
            first_part = parts.end;
            let changes = self.changes_of(&file.path);
            let Some(((first, _), later)) = changes.split_first() else { continue };
            let is_divisible = !later.is_empty() && file.hunk_count() > 0 && file.is_divisible();
            if is_divisible {
                divide(file, changes, parts.start, taken, &mut shares);
                continue;
            }
            shares[*first].change.files.push(file.clone());
            shares[*first].parts.extend(parts.clone());
            let of_source = file.source().map_or(&[][..], |source| self.changes_of(source));
            for (number, _) in later.iter().chain(of_source).filter(|(number, _)| number != first) {
                shares[*number].joint.extend(parts.clone());
            }
        }
        // The old path of a move goes with its new one, and so does a folder with what is in it.
        let shown: HashSet<_> = reviewed.shown().map(|(index, _)| index).collect();
        let arrivals: HashMap<_, _> =
            reviewed.files.iter().filter_map(|file| Some((file.source()?, &file.path))).collect();
        for (_, file) in
            reviewed.files.iter().enumerate().filter(|(index, _)| !shown.contains(index))
        {
            if let Some(number) =
                self.first_to_change(arrivals.get(&file.path).unwrap_or(&&file.path))
            {
                shares[number].change.files.push(file.clone());
            }
        }
        shares
    }
}

/// A run of edits in one hunk that one change writes.
struct Piece {
    hunk: Hunk,
    part: usize,
    owner: usize,
}

/// Shares out the edits of `file`, each to the first of the `changes` that had a hand in it.
fn divide(
    file: &FileChange,
    changes: &[(usize, FileChange)],
    first_part: usize,
    taken: &[bool],
    shares: &mut [Share],
) {
    let touched = Vec::from_iter((0..changes.len()).map(|index| original_lines(changes, index)));
    let mut pieces: Vec<Piece> = Vec::new();
    for (part, hunk) in (first_part..).zip(&file.hunks) {
        for edit in &hunk.edits {
            // A diff may put an edit a little off the lines that a change named, so the nearest counts.
            let authors =
                (0..changes.len()).min_set_by_key(|&at| distance(&edit.old, &touched[at]));
            let mut authors = authors.into_iter().map(|index| changes[index].0);
            let Some(owner) = authors.next() else { continue };
            authors.for_each(|author| shares[author].joint.push(part));
            match pieces.last_mut() {
                Some(last) if (last.part, last.owner) == (part, owner) => {
                    last.hunk.edits.push(edit.clone())
                }
                _ => pieces.push(Piece { hunk: Hunk { edits: vec![edit.clone()] }, part, owner }),
            }
        }
    }
    let hunks = pieces.iter().map(|piece| piece.hunk.clone()).collect();
    let cut = FileChange { hunks, ..file.clone() };
    for &(number, _) in changes {
        let parts = pieces.iter().filter(|piece| piece.owner == number).map(|piece| piece.part);
        let parts = Vec::from_iter(parts);
        let share = &mut shares[number];
        if !parts.is_empty() {
            let is_written = |piece: &Piece| taken.get(piece.part) == Some(&true);
            share.change.files.extend(rebased(&cut, &pieces, number, is_written));
            share.parts.extend(parts);
        } else if share.joint.last().is_none_or(|&part| part < first_part) {
            share.joint.extend(first_part..first_part + file.hunk_count());
        }
    }
}

/// The change that the pieces of `owner` make, after those of earlier owners that are written.
/// The hunks of `file` are those of `pieces`.
fn rebased(
    file: &FileChange,
    pieces: &[Piece],
    owner: usize,
    is_written: impl Fn(&Piece) -> bool,
) -> Option<FileChange> {
    let is_done = |piece: &Piece| piece.owner < owner && is_written(piece);
    let is_included = |piece: &Piece| is_done(piece) || piece.owner == owner;
    let mut share = file.with_hunks(|index| is_included(&pieces[index]))?;
    share.before = file.with_hunks(|index| is_done(&pieces[index]))?.after;
    let (hunks, mut shift) = (std::mem::take(&mut share.hunks), 0isize);
    for (piece, mut hunk) in pieces.iter().filter(|piece| is_included(piece)).zip(hunks) {
        if is_done(piece) {
            let growth =
                hunk.edits.iter().map(|edit| edit.new.len() as isize - edit.old.len() as isize);
            shift += growth.sum::<isize>();
            continue;
        }
        for edit in &mut hunk.edits {
            let moved = |line: usize| line.saturating_add_signed(shift);
            edit.old = moved(edit.old.start)..moved(edit.old.end);
        }
        share.hunks.push(hunk);
    }
    Some(share)
}

/// The lines that the change with this index replaces, as lines of the file before the first change.
fn original_lines(changes: &[(usize, FileChange)], index: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::from_iter(changes[index].1.edits().map(|edit| edit.old.clone()));
    for (_, earlier) in changes[..index].iter().rev() {
        let edits = Vec::from_iter(earlier.edits());
        for range in &mut ranges {
            let before_start =
                edits[..edits.partition_point(|edit| edit.new.start <= range.start)].last();
            let start = before_start.map_or(range.start, |edit| {
                let past = range.start.checked_sub(edit.new.end);
                past.map_or(edit.old.start, |past| edit.old.end + past)
            });
            let before_end =
                edits[..edits.partition_point(|edit| edit.new.start < range.end)].last();
            let end = before_end
                .map_or(range.end, |edit| edit.old.end + range.end.saturating_sub(edit.new.end));
            *range = start..end.max(start);
        }
    }
    ranges
}

/// How far `lines` are from the nearest of `others`, which are in order. It is 0 if they overlap.
fn distance(lines: &Range<usize>, others: &[Range<usize>]) -> usize {
    let gap = |other: &Range<usize>| {
        let (start, end) = (lines.start.max(other.start), lines.end.min(other.end));
        let is_insertion = lines.is_empty() || other.is_empty();
        if start < end || start == end && is_insertion { 0 } else { start - end + 1 }
    };
    let next = others.partition_point(|other| other.end < lines.start);
    others.iter().skip(next.saturating_sub(1)).take(3).map(gap).min().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::workspace::Blob;

    /// The series that leads through `texts`, in which each character is a line.
    fn series(texts: &[impl AsRef<str>]) -> Series {
        let version = |text: &str| {
            let lines = String::from_iter(text.chars().flat_map(|line| [line, '\n']));
            Some(Version::file(Blob::new(lines.into_bytes()), 0o644))
        };
        let mut series = Series::default();
        for pair in texts.windows(2) {
            let [before, after] = [0, 1].map(|side| version(pair[side].as_ref()));
            let file = FileChange::between(ProjectPath::new("a"), before, after).compared();
            series.push(Change { files: vec![file] });
        }
        series
    }

    fn shown(version: &Option<Version>) -> String {
        version.as_ref().unwrap().text().unwrap().lossy().replace('\n', "")
    }

    fn steps(texts: &[&str], taken: &[bool]) -> Vec<String> {
        let series = series(texts);
        let describe = |share: Share| match &share.change.files[..] {
            [file] => format!("{} > {}", shown(&file.before), shown(&file.after)),
            _ => format!("with {:?}", share.joint),
        };
        series.shares(&series.joined(), taken).into_iter().map(describe).collect()
    }

    #[test]
    fn each_change_writes_its_own_lines_on_top_of_those_that_were_taken() {
        let texts = ["abcdefghijk", "XYbcdefghijk", "XYbcdefghijZ"];
        assert_eq!(steps(&texts, &[true; 2])[1], "XYbcdefghijk > XYbcdefghijZ");
        assert_eq!(steps(&texts, &[false, true])[1], "abcdefghijk > abcdefghijZ");
        let in_one_hunk = steps(&["abcd", "Xbcd", "XbcZ"], &[true]);
        assert_eq!(in_one_hunk, ["abcd > Xbcd", "Xbcd > XbcZ"]);
    }

    #[test]
    fn text_that_a_later_change_replaces_is_never_written() {
        assert_eq!(steps(&["abc", "a!c", "aZc"], &[true]), ["abc > aZc", "with [0]"]);
        assert!(series(&["abc", "a!c", "abc"]).joined().files.is_empty());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_shares_write_exactly_what_was_taken(
            start in "[a-t]{0,60}",
            splices in proptest::collection::vec((0..60usize, 0..4usize, "[a-dX-Z]{0,3}"), 2..7),
            picks in proptest::collection::vec(any::<bool>(), 16),
        ) {
            let mut texts = vec![start];
            for (at, removed, added) in splices {
                let mut text = texts.last().unwrap().clone();
                text.replace_range(at.min(text.len())..(at + removed).min(text.len()), &added);
                texts.push(text);
            }
            let (series, mut on_disk) = (series(&texts), texts[0].clone());
            let joined = series.joined();
            for share in series.shares(&joined, &picks) {
                prop_assert_eq!(share.parts.len(), share.change.parts().len());
                let taken = Vec::from_iter(share.parts.iter().map(|&part| picks[part]));
                for file in share.change.only(&taken).files {
                    prop_assert_eq!(shown(&file.before), on_disk);
                    on_disk = shown(&file.after);
                }
            }
            let wanted = joined.only(&picks).files.first().map(|file| shown(&file.after));
            prop_assert_eq!(on_disk, wanted.unwrap_or(texts[0].clone()));
        }
    }
}

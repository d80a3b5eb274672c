//! Where the lines of a file have gone since the model read it. All the line numbers of one reply
//! refer to the file as it was then.

use std::collections::HashMap;
use std::ops::Range;

use crate::bus::Seen;
use crate::workspace::{Change, Edit, FileChange, Text, edits};

/// For each file that the calls of one reply have changed, the lines that the model had seen and the changes.
#[derive(Clone, Default)]
pub struct Shifts(HashMap<String, (Range<usize>, Vec<FileChange>)>);

/// The changes to one file, each as the edits that it made to what the one before had left.
#[derive(Clone, Default)]
pub struct FileShifts {
    /// The lines that the model had seen before the first change, counted from 0.
    pub seen: Range<usize>,
    changes: Vec<Vec<Edit>>,
}

impl Shifts {
    /// Notes a `change`. `known` is what the model knew of each file ahead of it.
    pub fn add(&mut self, change: &Change, known: &HashMap<String, Seen>) {
        let (arrivals, others): (Vec<_>, Vec<_>) =
            change.files.iter().partition(|file| file.moved.is_some());
        for file in arrivals.into_iter().chain(others) {
            let path = file.source().unwrap_or(&file.path).as_str();
            let (seen, mut changes) =
                self.0.remove(path).unwrap_or_else(|| (seen_lines(path, known), Vec::new()));
            if file.versions().count() == 2 || file.moved.is_some() {
                changes
                    .extend((file.before.is_some() || file.hunk_count() > 0).then(|| file.clone()));
                self.0.insert(file.path.to_string(), (seen, changes));
            }
        }
    }

    /// The text of the file at `path` before the reply changed it, if it has.
    pub fn original(&self, path: &str) -> Option<Text> {
        Some(self.0.get(path)?.1.first()?.texts()?.0)
    }

    pub fn of(&self, path: &str, known: &HashMap<String, Seen>) -> FileShifts {
        let Some((seen, files)) = self.0.get(path) else {
            return FileShifts { seen: seen_lines(path, known), changes: Vec::new() };
        };
        let all = || vec![Edit { old: 0..usize::MAX, new: 0..usize::MAX }];
        let made =
            |file: &FileChange| file.texts().map_or_else(all, |(old, new)| between(&old, &new));
        FileShifts { seen: seen.clone(), changes: files.iter().map(made).collect() }
    }
}

fn seen_lines(path: &str, known: &HashMap<String, Seen>) -> Range<usize> {
    known.get(path).map_or(0..0, |seen| seen.lines.clone())
}

/// The edits that turn `old` into `new`. Lines that were added or removed among equal ones could have
/// been at several places, so such an edit covers all of those.
pub(super) fn between(old: &Text, new: &Text) -> Vec<Edit> {
    let [old, new] =
        [old, new].map(|text| Vec::from_iter(text.body().split_inclusive(|&byte| byte == b'\n')));
    between_items(&old, &new)
}

/// Like [`between`], for any items.
pub(super) fn between_items<T: std::hash::Hash + Eq>(old: &[T], new: &[T]) -> Vec<Edit> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    let moved = |lines: Range<usize>| lines.start + start..lines.end + start;
    let mut all: Vec<Edit> = Vec::new();
    let mut found =
        edits(&old[start..old.len() - end], &new[start..new.len() - end]).into_iter().peekable();
    while let Some(edit) = found.next() {
        let (was, now) = (moved(edit.old), moved(edit.new));
        let (lines, own) = if was.is_empty() { (new, &now) } else { (old, &was) };
        let slides = was.is_empty() || now.is_empty();
        let above = was.start - all.last().map_or(0, |last| last.old.end);
        let below = found.peek().map_or(old.len(), |next| next.old.start + start) - was.end;
        let up = (1..=above)
            .take_while(|by| slides && lines[own.start - by] == lines[own.end - by])
            .count();
        let down = (0..below)
            .take_while(|by| slides && lines[own.start + by] == lines[own.end + by])
            .count();
        all.push(Edit { old: was.start - up..was.end + down, new: now.start - up..now.end + down });
    }
    all
}

impl FileShifts {
    /// These shifts, followed by a change that makes `edits`.
    pub fn then(mut self, edits: Vec<Edit>) -> Self {
        self.changes.push(edits);
        self
    }

    /// Where `lines` are now, or `None` if one of the changes has touched them.
    pub fn follow(&self, mut lines: Range<usize>) -> Option<Range<usize>> {
        for edits in &self.changes {
            let (above, below) =
                edits.split_at(edits.partition_point(|edit| edit.old.end <= lines.start));
            if below.first().is_some_and(|edit| edit.old.start < lines.end) {
                return None;
            }
            if let Some(Edit { old, new }) = above.last() {
                let moved = |line: usize| (line - old.end).saturating_add(new.end);
                lines = moved(lines.start)..moved(lines.end);
            }
        }
        Some(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_never_taken_for_its_twin() {
        let text = |lines: &str| Text::decode(lines.replace(' ', "\n").as_bytes()).unwrap();
        let follow = |old, new, line| {
            FileShifts::default().then(between(&text(old), &text(new))).follow(line..line + 1)
        };
        assert_eq!(follow("a b ", "b b ", 1), Some(1..2));
        assert_eq!([1, 2].map(|line| follow("x @ f ", "x @ g @ f ", line)), [None, Some(4..5)]);
    }

    #[test]
    fn lines_are_followed_through_each_change_unless_one_touches_them() {
        let edit = |old, new| Edit { old, new };
        let shifts = FileShifts::default()
            .then(vec![edit(1..2, 1..4), edit(8..8, 10..11)])
            .then(vec![edit(0..1, 0..0)]);
        let followed = [2..4, 6..8, 8..9, 1..1, 1..3, 7..9].map(|lines| shifts.follow(lines));
        assert_eq!(followed, [Some(3..5), Some(7..9), Some(10..11), Some(0..0), None, None]);
    }
}

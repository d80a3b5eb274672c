//! A proposed change as a value. What is previewed, what is written and what an undo needs all
//! come from it, so they cannot disagree.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::{Blob, FileError, ProjectPath, Text};

/// Unchanged lines shown around an edit. Edits whose context would touch share a hunk.
const CONTEXT: usize = 3;
/// After this the diff is still right, only not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: ProjectPath,
    /// `None` if the file is new.
    pub before: Option<Blob>,
    /// `None` if the file is deleted.
    pub after: Option<Blob>,
    hunks: Vec<Hunk>,
}

/// The unit of a decision: each can be taken or left whatever happens to the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hunk {
    edits: Vec<Edit>,
}

/// Lines `old` of the file before become lines `new` of the file after, counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// One row of a unified diff. Lines are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffRow {
    Hunk(usize),
    Same { old: usize, new: usize },
    Removed { old: usize },
    Added { new: usize },
}

impl Change {
    /// `a.py +3 −1, b.py +2 −0`
    pub fn summary(&self) -> String {
        let describe = |file: &FileChange| {
            let (added, removed) = file.counts();
            let gone = if file.after.is_none() { " deleted" } else { "" };
            format!("{}{gone} +{added} −{removed}", file.path)
        };
        let files: Vec<String> = self.files.iter().map(describe).collect();
        files.join(", ")
    }
}

impl FileChange {
    pub fn new(
        path: ProjectPath,
        before: Option<&Text>,
        after: Option<&Text>,
    ) -> Result<Self, FileError> {
        let stays = after.is_some();
        let bytes = after.map(Text::encode).unwrap_or_default();
        super::within_limit(&path, bytes.len() as u64)?;
        // Hunks are applied to what a later read gives, so they are measured on that too.
        let after = Text::decode(&bytes).ok_or_else(|| FileError::Binary(path.to_string()))?;
        let old_lines = before.map(Text::lines).unwrap_or_default();
        let mut hunks: Vec<Hunk> = Vec::new();
        let mut reach = 0;
        for edit in line_edits(&old_lines, &after.lines()) {
            let joins = edit.old.start <= reach;
            reach = edit.old.end + 2 * CONTEXT;
            match hunks.last_mut() {
                Some(hunk) if joins => hunk.edits.push(edit),
                _ => hunks.push(Hunk { edits: vec![edit] }),
            }
        }
        Ok(Self {
            path,
            before: before.map(|text| Blob::new(text.encode())),
            after: stays.then(|| Blob::new(bytes)),
            hunks,
        })
    }

    pub fn hunk_count(&self) -> usize {
        self.hunks.len()
    }

    /// Lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        let edits = self.hunks.iter().flat_map(|hunk| &hunk.edits);
        edits.fold((0, 0), |(added, removed): (usize, usize), edit| {
            let added = added.saturating_add(edit.new.len());
            (added, removed.saturating_add(edit.old.len()))
        })
    }

    /// The file before and after. `None` if the content store has lost either.
    pub fn texts(&self) -> Option<(Text, Text)> {
        let text =
            |blob: &Option<Blob>| Text::decode(blob.as_ref().map_or(Some(&[][..]), Blob::bytes)?);
        Some((text(&self.before)?, text(&self.after)?))
    }

    /// The bytes of the file with only the hunks that `accepted` picks.
    pub fn result(&self, accepted: impl Fn(usize) -> bool) -> Option<Vec<u8>> {
        let (before, after) = self.texts()?;
        let (old, new) = (before.lines(), after.lines());
        let mut lines = Vec::new();
        let mut copied = 0;
        let hunks = self.hunks.iter().enumerate();
        for (_, hunk) in hunks.filter(|(index, _)| accepted(*index)) {
            for edit in &hunk.edits {
                lines.extend_from_slice(old.get(copied..edit.old.start)?);
                lines.extend_from_slice(new.get(edit.new.clone())?);
                copied = edit.old.end;
            }
        }
        lines.extend_from_slice(old.get(copied..)?);
        Some(after.with_body(lines.concat()).encode())
    }

    /// The unified diff, given how many lines each side has. No row points past them.
    pub fn rows(&self, old_lines: usize, new_lines: usize) -> Vec<DiffRow> {
        let same = |old: Range<usize>, new: usize| {
            let pairs = (old.start..old.end.min(old_lines)).zip(new..new_lines);
            pairs.map(|(old, new)| DiffRow::Same { old, new })
        };
        let mut rows = Vec::new();
        for (index, hunk) in self.hunks.iter().enumerate() {
            let Some(first) = hunk.edits.first() else {
                continue;
            };
            rows.push(DiffRow::Hunk(index));
            let lead = CONTEXT.min(first.old.start).min(first.new.start);
            let (mut old, mut new) = (first.old.start - lead, first.new.start - lead);
            for edit in &hunk.edits {
                rows.extend(same(old..edit.old.start, new));
                (old, new) = (edit.old.end.min(old_lines), edit.new.end.min(new_lines));
                rows.extend((edit.old.start..old).map(|old| DiffRow::Removed { old }));
                rows.extend((edit.new.start..new).map(|new| DiffRow::Added { new }));
            }
            rows.extend(same(old..old + CONTEXT, new));
        }
        rows
    }
}

pub(super) fn line_edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut edits: Vec<Edit> = Vec::new();
    // Positions are summed from lengths, so that edits always tile both files.
    let (mut old_at, mut new_at) = (0, 0);
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (old_at..old_at + old.len(), new_at..new_at + new.len());
        (old_at, new_at) = (old.end, new.end);
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start => {
                (last.old.end, last.new.end) = (old_at, new_at)
            }
            _ => edits.push(Edit { old, new }),
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn change(before: &str, after: &str) -> FileChange {
        let path = serde_json::from_str("\"a.txt\"").unwrap();
        let text = |content: &str| Text::decode(content.as_bytes()).unwrap();
        FileChange::new(path, Some(&text(before)), Some(&text(after))).unwrap()
    }

    #[test]
    fn far_edits_are_separate_hunks_that_apply_alone() {
        let change = change("a\n1\n2\n3\n4\n5\n6\n7\nb", "A\n1\n2\n3\n4\n5\n6\n7\nB\nC");
        assert_eq!(change.hunk_count(), 2);
        assert_eq!(change.counts(), (3, 2));
        let second = change.result(|hunk| hunk == 1).unwrap();
        assert_eq!(second, b"a\n1\n2\n3\n4\n5\n6\n7\nB\nC");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn all_hunks_give_after_and_none_give_before(
            before in "([abc]?\r?\n){0,40}[ab]?",
            after in "([abc]?\r?\n){0,40}[ab]?",
        ) {
            let change = change(&before, &after);
            prop_assert_eq!(change.result(|_| true).unwrap(), after.as_bytes());
            prop_assert_eq!(change.result(|_| false).unwrap(), before.as_bytes());
            let old: Vec<&str> = before.split_inclusive('\n').collect();
            let new: Vec<&str> = after.split_inclusive('\n').collect();
            for row in change.rows(old.len(), new.len()) {
                if let DiffRow::Same { old: left, new: right } = row {
                    prop_assert_eq!(old[left], new[right]);
                }
            }
        }
    }
}

//! Groups the edits of one file into hunks.

use serde::{Deserialize, Serialize};

use super::text::diff::{Edit, line_edits};
use super::text::lines::LineIndex;

/// Unchanged lines shown around an edit. Edits whose context would touch share a hunk.
pub const CONTEXT: usize = 3;
/// A group of nearby edits, which can be accepted or rejected independently of the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hunk {
    pub edits: Vec<Edit>,
}

pub(super) fn hunks(old: &LineIndex, new: &LineIndex, divisible: bool) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut reach = 0;
    for edit in line_edits(old, new) {
        let joins = edit.old.start <= reach || !divisible;
        reach = edit.old.end + 2 * CONTEXT;
        match hunks.last_mut() {
            Some(hunk) if joins => hunk.edits.push(edit),
            _ => hunks.push(Hunk { edits: vec![edit] }),
        }
    }
    hunks
}

impl Hunk {
    pub fn reversed(&self) -> Self {
        let reversed = |edit: &Edit| Edit { old: edit.new.clone(), new: edit.old.clone() };
        Self { edits: self.edits.iter().map(reversed).collect() }
    }

    pub fn changed_lines(&self) -> usize {
        let lengths = self.edits.iter().flat_map(|edit| [edit.old.len(), edit.new.len()]);
        lengths.fold(0, usize::saturating_add)
    }

    pub fn span(&self) -> Option<Edit> {
        let (first, last) = (self.edits.first()?, self.edits.last()?);
        Some(Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end })
    }
}

//! Groups the edits of one file into hunks.

use std::ops::Range;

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

/// The hunks that turn `old` into `new`. Unless the change is `divisible`, there is at most one.
pub(super) fn hunks(old: &LineIndex, new: &LineIndex, divisible: bool) -> Vec<Hunk> {
    let joins = |one: &Edit, next: &Edit| !divisible || next.old.start - one.old.end <= 2 * CONTEXT;
    line_edits(old, new).chunk_by(joins).map(|edits| Hunk { edits: edits.to_vec() }).collect()
}

/// The lines of one of `hunks`, with up to `context` on either side that no other hunk changes.
/// The old side has `length` lines.
pub(super) fn widened(hunks: &[Hunk], index: usize, context: usize, length: usize) -> Option<Edit> {
    let span = |index: usize| hunks.get(index)?.span();
    let Edit { old, new } = span(index)?;
    let floor = index.checked_sub(1).and_then(span).map_or(0, |span| span.old.end);
    let ceiling = span(index + 1).map_or(length, |span| span.old.start);
    let lead = context.min(old.start.saturating_sub(floor)).min(new.start);
    let trail = context.min(ceiling.saturating_sub(old.end));
    let widen = |range: Range<usize>| range.start - lead..range.end.saturating_add(trail);
    Some(Edit { old: widen(old), new: widen(new) })
}

impl Hunk {
    pub fn reversed(&self) -> Self {
        let reversed = |edit: &Edit| Edit { old: edit.new.clone(), new: edit.old.clone() };
        Self { edits: self.edits.iter().map(reversed).collect() }
    }

    /// The lines from the first edit to the last.
    pub fn span(&self) -> Option<Edit> {
        let (first, last) = (self.edits.first()?, self.edits.last()?);
        Some(Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end })
    }
}

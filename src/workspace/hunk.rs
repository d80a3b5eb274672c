//! The lines that differ in one file: finding them, showing them, and taking only some.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use super::text::diff::{Edit, edits, origins};
use super::text::diff::{edits_by, line_edits};
use super::text::lines::{LineIndex, split_lines};
use super::{FileChange, Text};

/// Unchanged lines shown around an edit. Edits whose context would touch share a hunk.
pub const CONTEXT: usize = 3;
/// Of a file's removed, added and unchanged lines, a diff shows about this many each.
const MOST_SHOWN: usize = 200_000;
/// Past that, an edit still shows this many lines of either side.
const LEAST_SHOWN: usize = 3;

/// Each can be taken or left whatever happens to the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hunk {
    edits: Vec<Edit>,
}

/// One row of a unified diff. Lines are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffRow {
    Hunk(usize),
    Same { old: usize, new: usize },
    Removed { old: usize },
    Added { new: usize },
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

/// How many removed and added lines of a file have been shown.
#[derive(Default)]
struct Allowance([usize; 2]);

impl Allowance {
    /// The part of the file's next edit that is shown.
    fn shown(&mut self, edit: &Edit) -> Edit {
        let mut take = |side: usize, lines: &Range<usize>| {
            let count = lines.len().min(MOST_SHOWN.saturating_sub(self.0[side]).max(LEAST_SHOWN));
            self.0[side] += count;
            lines.start..lines.start + count
        };
        Edit { old: take(0, &edit.old), new: take(1, &edit.new) }
    }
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

    fn span(&self) -> Option<Edit> {
        let (first, last) = (self.edits.first()?, self.edits.last()?);
        Some(Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end })
    }
}

impl FileChange {
    pub fn hunk_count(&self) -> usize {
        self.hunks.len()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.hunks.iter().flat_map(|hunk| &hunk.edits)
    }

    /// Lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        self.edits().fold((0, 0), |(added, removed): (usize, usize), edit| {
            (added.saturating_add(edit.new.len()), removed.saturating_add(edit.old.len()))
        })
    }

    /// For each hunk, what to say of it if it has something that is not easily seen.
    pub fn natures(&self) -> Vec<Option<&'static str>> {
        fn content(line: &[u8]) -> &[u8] {
            let last = line.iter().rposition(|byte| !b"\r\n".contains(byte));
            &line[..last.map_or(0, |last| last + 1)]
        }
        fn ink(bytes: &[u8]) -> impl Iterator<Item = &u8> {
            bytes.iter().filter(|byte| !byte.is_ascii_whitespace())
        }
        let (before, after) = self.texts().unwrap_or_default();
        let (old, new) = (before.lines(), after.lines());
        let mut allowance = Allowance::default();
        let nature = |hunk: &Hunk| {
            if hunk.edits.iter().filter(|edit| allowance.shown(edit) != **edit).count() > 0 {
                return Some("too many lines change to show them all");
            }
            let span = hunk.span()?;
            let (old, new) = (old.get(span.old)?, new.get(span.new)?);
            match split_lines(old).map(content).eq(split_lines(new).map(content)) {
                true => Some("only line endings change"),
                false => ink(old).eq(ink(new)).then_some("only whitespace changes"),
            }
        };
        self.hunks.iter().map(nature).collect()
    }

    /// The change that only the hunks that `taken` picks make.
    pub(super) fn with_hunks(&self, taken: impl Fn(usize) -> bool) -> Option<Self> {
        let (before, after) = self.texts()?;
        let (old, new) = (before.lines(), after.lines());
        let (mut body, mut hunks) = (Vec::new(), Vec::new());
        // Lines of `old` that have been dealt with, and lines that `body` has.
        let (mut copied, mut written) = (0, 0);
        for (_, hunk) in self.hunks.iter().enumerate().filter(|(index, _)| taken(*index)) {
            let mut hunk = hunk.clone();
            for edit in &mut hunk.edits {
                body.extend(old.get(copied..edit.old.start)?);
                body.extend(new.get(edit.new.clone())?);
                let start = written + (edit.old.start - copied);
                written = start + edit.new.len();
                (edit.new, copied) = (start..written, edit.old.end);
            }
            hunks.push(hunk);
        }
        body.extend(old.get(copied..old.len())?);
        let mut part = self.becoming(&after.with_body(body), hunks);
        // A new mode comes only with all of the hunks.
        part.after.as_mut()?.mode = self.before.as_ref()?.mode;
        Some(part)
    }

    fn becoming(&self, text: &Text, hunks: Vec<Hunk>) -> Self {
        let after = self.after.as_ref().map(|after| after.holding(text));
        Self {
            hunks,
            impact: self.impact.clone(),
            ..Self::between(self.path.clone(), self.before.clone(), after)
        }
    }

    /// Makes a hunk of each run of changed lines in `hunk`, and gives how many there are.
    pub fn split(&mut self, hunk: usize) -> usize {
        let Some(whole) = self.hunks.get(hunk).filter(|_| self.is_divisible()).cloned() else {
            return 1;
        };
        let count = whole.edits.len();
        self.hunks.splice(hunk..=hunk, whole.edits.into_iter().map(|it| Hunk { edits: vec![it] }));
        count
    }

    /// `hunk` with up to `context` lines on either side that no other hunk changes.
    fn surroundings(&self, hunk: usize, context: usize, old_lines: usize) -> Option<Edit> {
        let span = |index: usize| self.hunks.get(index)?.span();
        let Edit { old, new } = span(hunk)?;
        let floor = hunk.checked_sub(1).and_then(span).map_or(0, |it| it.old.end);
        let ceiling = span(hunk + 1).map_or(old_lines, |it| it.old.start);
        let lead = context.min(old.start.saturating_sub(floor)).min(new.start);
        let trail = context.min(ceiling.saturating_sub(old.end));
        let widened = |range: Range<usize>| range.start - lead..range.end.saturating_add(trail);
        Some(Edit { old: widened(old), new: widened(new) })
    }

    /// What `hunk` and its context would read, for the user to edit. `None` if it has no such text.
    pub fn draft(&self, hunk: usize) -> Option<String> {
        let (before, after) = self.texts().filter(|_| self.after.iter().any(|it| it.is_file()))?;
        let place = self.surroundings(hunk, CONTEXT, before.line_count())?;
        Some(after.with_body(after.lines().get(place.new)?.to_vec()).unix())
    }

    /// How many lines of context its [`Self::draft`] starts with.
    pub fn lead(&self, hunk: usize) -> usize {
        let start =
            |context| self.surroundings(hunk, context, usize::MAX).map_or(0, |it| it.new.start);
        start(0) - start(CONTEXT)
    }

    /// With `text` in the place of [`Self::draft`]. `None` if that leaves nothing of the hunk.
    pub fn redrafted(&self, hunk: usize, text: &str) -> Result<Option<Self>, &'static str> {
        let no_text = "This has no text to edit.";
        let (before, after) = self.texts().ok_or(no_text)?;
        let old = before.lines();
        let place = self.surroundings(hunk, CONTEXT, old.len()).ok_or(no_text)?;
        let edited = after.retyped(place.new.clone(), text)?;
        let (new, earlier) = (edited.lines(), after.line_count());
        let moved = |line: usize| line + new.len() - earlier;
        let lines = place.new.start..moved(place.new.end);
        old.get(place.old.clone()).and(new.get(lines.clone())).ok_or(no_text)?;
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let placed = |edit: Edit| Edit {
            old: shift(edit.old, place.old.start),
            new: shift(edit.new, place.new.start),
        };
        let mut hunks = self.hunks.clone();
        let found = edits_by(
            (place.old.len(), |line| old.line(place.old.start + line)),
            (lines.len(), |line| new.line(lines.start + line)),
        );
        hunks[hunk].edits = found.into_iter().map(placed).collect();
        for edit in hunks[hunk + 1..].iter_mut().flat_map(|later| &mut later.edits) {
            edit.new = moved(edit.new.start)..moved(edit.new.end);
        }
        Ok((!hunks[hunk].edits.is_empty()).then(|| self.becoming(&edited, hunks).parsed()))
    }

    /// The unified diff, given how many lines each side has. No row points past them. A hunk of
    /// which some lines are left out says so among the [`Self::natures`].
    pub fn rows(&self, context: usize, old_lines: usize, new_lines: usize) -> Vec<DiffRow> {
        let same = |old: Range<usize>, new: usize| {
            let pairs = (old.start..old.end.min(old_lines)).zip(new..new_lines);
            pairs.map(|(old, new)| DiffRow::Same { old, new })
        };
        let widest = (MOST_SHOWN / self.hunks.len().max(1)).max(CONTEXT);
        let context = if old_lines > MOST_SHOWN { context.min(widest) } else { context };
        let (mut rows, mut shown, mut allowance) = (Vec::new(), 0usize, Allowance::default());
        for (index, hunk) in self.hunks.iter().enumerate() {
            let Some(place) = self.surroundings(index, context, old_lines) else {
                continue;
            };
            rows.push(DiffRow::Hunk(index));
            let repeated = shown.saturating_sub(place.old.start);
            let (mut old, mut new) =
                (place.old.start + repeated, place.new.start.saturating_add(repeated));
            for edit in &hunk.edits {
                // A change that cannot be divided may have any number of lines between its edits.
                let gap = edit.old.start.saturating_sub(old);
                let skipped = if rows.len() + gap > 3 * MOST_SHOWN {
                    gap.saturating_sub(2 * CONTEXT)
                } else {
                    0
                };
                rows.extend(same(old + skipped..edit.old.start, new.saturating_add(skipped)));
                (old, new) = (edit.old.end.min(old_lines), edit.new.end.min(new_lines));
                let Edit { old: removed, new: added } = allowance.shown(edit);
                let (removed, added) =
                    (removed.start..removed.end.min(old), added.start..added.end.min(new));
                rows.extend(removed.map(|old| DiffRow::Removed { old }));
                rows.extend(added.map(|new| DiffRow::Added { new }));
            }
            // Lines that two hunks could both show are shared out between them.
            let next = self.hunks.get(index + 1).and_then(Hunk::span);
            let middle = next.map_or(usize::MAX, |next| old.midpoint(next.old.start));
            shown = place.old.end.min(middle);
            rows.extend(same(old..shown, new));
        }
        rows
    }
}

//! The lines that differ in one file: finding them, showing them, and taking only some.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::{FileChange, Text};

/// Unchanged lines shown around an edit. Edits whose context would touch share a hunk.
pub const CONTEXT: usize = 3;
/// After this the diff is still right, only not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

/// Each can be taken or left whatever happens to the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hunk {
    edits: Vec<Edit>,
}

/// Items `old` of the one side become items `new` of the other, counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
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

/// What turns `old` into `new`, in order, with something unchanged between any two.
pub fn edits<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Edit> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut edits: Vec<Edit> = Vec::new();
    // Positions are summed from lengths, so that edits always tile both sides.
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

/// For each item of `new`, the item of `old` that it is a copy of.
pub fn origins<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let (mut origins, mut copied) = (Vec::with_capacity(new.len()), 0);
    for edit in edits(old, new) {
        origins.extend((copied..edit.old.start).map(Some).chain(edit.new.map(|_| None)));
        copied = edit.old.end;
    }
    origins.extend((copied..old.len()).map(Some));
    origins
}

pub(super) fn hunks(old: &[&[u8]], new: &[&[u8]], divisible: bool) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut reach = 0;
    for edit in edits(old, new) {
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

    /// For each hunk, what to say of it if it has nothing that is easily seen.
    pub fn natures(&self) -> Vec<Option<&'static str>> {
        let (before, after) = self.texts().unwrap_or_default();
        let (old, new) = (before.lines(), after.lines());
        let nature = |hunk: &Hunk| {
            let span = hunk.span()?;
            let (old, new) = (old.get(span.old)?, new.get(span.new)?);
            let ink = |lines: &[&[u8]]| {
                Vec::from_iter(lines.concat().into_iter().filter(|it| !it.is_ascii_whitespace()))
            };
            let content = |line: &&[u8]| {
                line.iter().rposition(|it| !b"\r\n".contains(it)).map(|last| line[..=last].to_vec())
            };
            match old.iter().map(content).eq(new.iter().map(content)) {
                true => Some("only line endings change"),
                false => (ink(old) == ink(new)).then_some("only whitespace changes"),
            }
        };
        self.hunks.iter().map(nature).collect()
    }

    /// The change that only the hunks that `taken` picks make.
    pub(super) fn with_hunks(&self, taken: impl Fn(usize) -> bool) -> Option<Self> {
        let (before, after) = self.texts()?;
        let (old, new) = (before.lines(), after.lines());
        let (mut lines, mut hunks, mut copied) = (Vec::new(), Vec::new(), 0);
        for (_, hunk) in self.hunks.iter().enumerate().filter(|(index, _)| taken(*index)) {
            let mut hunk = hunk.clone();
            for edit in &mut hunk.edits {
                lines.extend_from_slice(old.get(copied..edit.old.start)?);
                let start = lines.len();
                lines.extend_from_slice(new.get(edit.new.clone())?);
                (edit.new, copied) = (start..lines.len(), edit.old.end);
            }
            hunks.push(hunk);
        }
        lines.extend_from_slice(old.get(copied..)?);
        let mut part = self.becoming(&after.with_body(lines.concat()), hunks);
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
        let place = self.surroundings(hunk, CONTEXT, before.lines().len())?;
        Some(after.with_body(after.lines().get(place.new)?.concat()).unix())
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
        let (new, earlier) = (edited.lines(), after.lines().len());
        let moved = |line: usize| line + new.len() - earlier;
        let lines = new.get(place.new.start..moved(place.new.end)).ok_or(no_text)?;
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let placed = |edit: Edit| Edit {
            old: shift(edit.old, place.old.start),
            new: shift(edit.new, place.new.start),
        };
        let mut hunks = self.hunks.clone();
        let found = edits(old.get(place.old.clone()).ok_or(no_text)?, lines);
        hunks[hunk].edits = found.into_iter().map(placed).collect();
        for edit in hunks[hunk + 1..].iter_mut().flat_map(|later| &mut later.edits) {
            edit.new = moved(edit.new.start)..moved(edit.new.end);
        }
        Ok((!hunks[hunk].edits.is_empty()).then(|| self.becoming(&edited, hunks).parsed()))
    }

    /// The unified diff, given how many lines each side has. No row points past them.
    pub fn rows(&self, context: usize, old_lines: usize, new_lines: usize) -> Vec<DiffRow> {
        let same = |old: Range<usize>, new: usize| {
            let pairs = (old.start..old.end.min(old_lines)).zip(new..new_lines);
            pairs.map(|(old, new)| DiffRow::Same { old, new })
        };
        let (mut rows, mut shown) = (Vec::new(), 0usize);
        for (index, hunk) in self.hunks.iter().enumerate() {
            let Some(place) = self.surroundings(index, context, old_lines) else {
                continue;
            };
            rows.push(DiffRow::Hunk(index));
            let repeated = shown.saturating_sub(place.old.start);
            let (mut old, mut new) =
                (place.old.start + repeated, place.new.start.saturating_add(repeated));
            for edit in &hunk.edits {
                rows.extend(same(old..edit.old.start, new));
                (old, new) = (edit.old.end.min(old_lines), edit.new.end.min(new_lines));
                rows.extend((edit.old.start..old).map(|old| DiffRow::Removed { old }));
                rows.extend((edit.new.start..new).map(|new| DiffRow::Added { new }));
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

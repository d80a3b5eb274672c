//! What a reviewer can do with a change: take only some hunks, split one, or edit one.

use std::collections::HashSet;
use std::ops::Range;

use super::hunk::{self, CONTEXT, Hunk};
use super::text::diff::{Edit, line_edits};
use super::text::lines::LineIndex;
use super::{Change, FileChange, Text, Version};

impl Change {
    /// The change that only the `taken` ones among [`Self::parts`] make.
    pub fn only(&self, taken: &[bool]) -> Self {
        let mut picks = vec![Vec::new(); self.files.len()];
        let takes = taken.iter().copied().chain(std::iter::repeat(false));
        for (part, take) in self.parts().iter().zip(takes) {
            picks[part.file].push(take);
        }
        let touched = self.files.iter().zip(&picks).filter(|(_, picks)| picks.contains(&true));
        let touched = Vec::from_iter(touched.map(|(file, _)| file));
        let sources = touched.iter().filter_map(|file| file.source());
        let paths = touched.iter().map(|file| &file.path).chain(sources.clone());
        // These have no part of their own.
        let carried: HashSet<_> =
            paths.flat_map(|path| path.folders()).chain(sources.cloned()).collect();
        let picked = |(file, picks): (&FileChange, Vec<bool>)| match picks.contains(&true) {
            _ if picks.is_empty() => carried.contains(&file.path).then(|| file.clone()),
            true if picks.contains(&false) => file.with_hunks(|hunk| picks[hunk]),
            true => Some(file.clone()),
            false => None,
        };
        Self { files: self.files.iter().zip(picks).filter_map(picked).collect() }
    }
}

impl FileChange {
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
                edit.new = start..written;
                copied = edit.old.end;
            }
            hunks.push(hunk);
        }
        body.extend(old.get(copied..old.len())?);
        let mut part = self.becoming(&after.with_body(body), hunks);
        // A new mode comes only with all of the hunks.
        part.after.as_mut()?.mode = self.before.as_ref()?.mode;
        Some(part)
    }

    /// Finds `line` of the file as only the `taken` hunks leave it. Gives its number on the old side or,
    /// if a hunk adds it, on the new side. Also gives that hunk.
    pub fn locate(&self, taken: &[bool], line: usize) -> ([Option<usize>; 2], Option<usize>) {
        // Where the latest edit that is taken ends, on the old side and in the file with `line`.
        let (mut old_end, mut end) = (0, 0);
        for (index, hunk) in self.hunks.iter().enumerate() {
            for edit in hunk.edits.iter().filter(|_| taken.get(index) == Some(&true)) {
                let start = end + edit.old.start.saturating_sub(old_end);
                if line < start {
                    return ([Some(old_end + line - end), None], None);
                } else if line < start + edit.new.len() {
                    return ([None, Some(edit.new.start + line - start)], Some(index));
                }
                (old_end, end) = (edit.old.end, start + edit.new.len());
            }
        }
        ([Some(old_end + line - end), None], None)
    }

    /// This change with `text` as its new side, which `hunks` lead to.
    fn becoming(&self, text: &Text, hunks: Vec<Hunk>) -> Self {
        let after = self.after.as_ref().map(|after| after.holding(text));
        let change = Self::between(self.path.clone(), self.before.clone(), after);
        Self { hunks, impact: self.impact.clone(), moved: self.moved.clone(), ..change }
    }

    /// Makes a hunk of each run of changed lines in `hunk`, and gives how many there are.
    pub fn split(&mut self, hunk: usize) -> usize {
        let Some(whole) = self.hunks.get(hunk).filter(|_| self.is_divisible()) else { return 1 };
        let parts = Vec::from_iter(whole.edits.chunks(1).map(|edit| Hunk { edits: edit.into() }));
        let count = parts.len();
        self.hunks.splice(hunk..=hunk, parts);
        count
    }

    /// The new text of `hunk` with its context, for the user to edit. `None` if it has no such
    /// text.
    pub fn draft(&self, hunk: usize) -> Option<String> {
        let (before, after) = self.texts().filter(|_| self.after.iter().any(Version::is_file))?;
        let place = hunk::widened(&self.hunks, hunk, CONTEXT, before.line_count())?;
        Some(after.with_body(after.lines().get(place.new)?.to_vec()).unix())
    }

    /// How many lines of context its [`Self::draft`] starts with.
    pub fn lead(&self, hunk: usize) -> usize {
        let place = |context| hunk::widened(&self.hunks, hunk, context, usize::MAX);
        place(0).zip(place(CONTEXT)).map_or(0, |(own, wide)| own.new.start - wide.new.start)
    }

    /// This change with `text` in place of [`Self::draft`]. `None` if that leaves nothing of the
    /// hunk.
    pub fn redrafted(&self, hunk: usize, text: &str) -> Result<Option<Self>, &'static str> {
        let no_text = "This has no text to edit.";
        let (before, after) = self.texts().ok_or(no_text)?;
        let old = before.lines();
        let place = hunk::widened(&self.hunks, hunk, CONTEXT, old.len()).ok_or(no_text)?;
        let edited = after.retyped(place.new.clone(), text)?;
        let (new, earlier) = (edited.lines(), after.line_count());
        let moved = |line: usize| line + new.len() - earlier;
        let sides = old.get(place.old.clone()).zip(new.get(place.new.start..moved(place.new.end)));
        let (old_lines, new_lines) = sides.ok_or(no_text)?;
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let placed = |edit: Edit| Edit {
            old: shift(edit.old, place.old.start),
            new: shift(edit.new, place.new.start),
        };
        let mut hunks = self.hunks.clone();
        let found = line_edits(&LineIndex::of(old_lines), &LineIndex::of(new_lines));
        hunks[hunk].edits = found.into_iter().map(placed).collect();
        for edit in hunks[hunk + 1..].iter_mut().flat_map(|later| &mut later.edits) {
            edit.new = moved(edit.new.start)..moved(edit.new.end);
        }
        Ok((!hunks[hunk].edits.is_empty()).then(|| self.becoming(&edited, hunks).parsed()))
    }
}

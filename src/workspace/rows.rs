//! Lays out a file's hunks as the rows of a unified diff, with a limit on their number.

use std::ops::Range;

use super::FileChange;
use super::hunk::{self, CONTEXT, Hunk};
use super::text::diff::Edit;
use crate::locale::t;

/// About how many removed, added and unchanged lines of a file a diff shows, each.
const MAX_SHOWN: usize = 200_000;
/// How many lines of either side an edit still shows beyond that limit.
const MIN_SHOWN: usize = 3;

/// One row of a unified diff. Lines are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffRow {
    Hunk(usize),
    Same { old: usize, new: usize },
    Removed { old: usize },
    Added { new: usize },
}

/// How many removed and added lines of a file have been shown.
#[derive(Default)]
struct Allowance([usize; 2]);

impl Allowance {
    /// The part of the file's next edit that is shown.
    fn shown(&mut self, edit: &Edit) -> Edit {
        let mut take = |side: usize, lines: &Range<usize>| {
            let count = lines.len().min(MAX_SHOWN.saturating_sub(self.0[side]).max(MIN_SHOWN));
            self.0[side] += count;
            lines.start..lines.start + count
        };
        Edit { old: take(0, &edit.old), new: take(1, &edit.new) }
    }
}

impl FileChange {
    /// For each hunk, a note on what is hard to see in it, such as a change of whitespace only.
    pub fn hunk_notes(&self) -> Vec<Option<String>> {
        let (before, after) = self.texts().unwrap_or_default();
        let (old, new) = (before.lines(), after.lines());
        let mut allowance = Allowance::default();
        let note = |hunk: &Hunk| {
            if hunk.edits.iter().filter(|edit| allowance.shown(edit) != **edit).count() > 0 {
                return Some(t!("hunk-too-long"));
            }
            let span = hunk.span()?;
            let (old, new) = (old.get(span.old)?, new.get(span.new)?);
            match without_endings(old).eq(without_endings(new)) {
                true => Some(t!("hunk-only-line-endings")),
                false => non_blank(old).eq(non_blank(new)).then(|| t!("hunk-only-whitespace")),
            }
        };
        self.hunks.iter().map(note).collect()
    }

    /// The unified diff, given how many lines each side has. No row points past them. A hunk of
    /// which some lines are left out says so among the [`Self::hunk_notes`].
    pub fn rows(&self, context: usize, old_lines: usize, new_lines: usize) -> Vec<DiffRow> {
        let same = |old: Range<usize>, new: usize| {
            let pairs = (old.start..old.end.min(old_lines)).zip(new..new_lines);
            pairs.map(|(old, new)| DiffRow::Same { old, new })
        };
        let widest = (MAX_SHOWN / self.hunks.len().max(1)).max(CONTEXT);
        let context = if old_lines > MAX_SHOWN { context.min(widest) } else { context };
        let (mut rows, mut shown, mut allowance) = (Vec::new(), 0usize, Allowance::default());
        for (index, hunk) in self.hunks.iter().enumerate() {
            let Some(place) = hunk::widened(&self.hunks, index, context, old_lines) else {
                continue;
            };
            rows.push(DiffRow::Hunk(index));
            let repeated = shown.saturating_sub(place.old.start);
            let mut old = place.old.start + repeated;
            let mut new = place.new.start.saturating_add(repeated);
            for edit in &hunk.edits {
                // A change that cannot be divided may have any number of lines between its edits.
                let gap = edit.old.start.saturating_sub(old);
                let is_full = rows.len() + gap > 3 * MAX_SHOWN;
                let skipped = if is_full { gap.saturating_sub(2 * CONTEXT) } else { 0 };
                rows.extend(same(old + skipped..edit.old.start, new.saturating_add(skipped)));
                (old, new) = (edit.old.end.min(old_lines), edit.new.end.min(new_lines));
                let Edit { old: removed, new: added } = allowance.shown(edit);
                let removed = removed.start..removed.end.min(old);
                let added = added.start..added.end.min(new);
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

/// Each line of `text`, without the CRs and the LF at its end.
fn without_endings(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
        &line[..line.len() - ending.count()]
    })
}

fn non_blank(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| !byte.is_ascii_whitespace())
}

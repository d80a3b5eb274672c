//! The rows that the diff pane shows for a change, a command or a preview. They do not depend on the
//! pane's width, and name their text by its place in a [`Code`].

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;

use super::sides::{Sides, is_changed, line_on};
use crate::bus::{
    CONTEXT, Change, Choice, Commit, Decider, Decision, DiffRow, Fate, FileChange, Proposal, Run,
    Target, Verdict,
};
use crate::locale::t;
use crate::timeline::Proposed;
use crate::ui::state::review_keys;
use crate::ui::text::{Code, Lines};

/// The index of each side of a change, in an array of two.
pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;
/// The most lines of a file that are all kept for colouring. Of a longer one, only those that are shown are.
const MOST_KEPT_LINES: usize = 100_000;
/// The definition that a hunk is in is looked up for this many hunks of a file.
const MOST_NAMED: usize = 50;

/// What kind of line a [`Cell`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Same,
    Removed,
    Added,
    Shell,
    /// Input for a job or a server.
    Input,
}

/// A segment of one of the layout's `codes`.
#[derive(Clone)]
pub struct Cell {
    pub code: usize,
    pub segment: usize,
    pub sign: Sign,
    /// Its old and its new line number, counted from 0.
    pub numbers: [Option<usize>; 2],
    /// The code and the segment that this one replaces, or is replaced by.
    pub partner: Option<(usize, usize)>,
    /// The bytes that differ from the partner's, worked out when it is first drawn.
    pub marks: OnceCell<Vec<Range<usize>>>,
    /// Its line ending, where the partner has another.
    pub ending: Option<&'static str>,
}

pub enum LayoutRow {
    Heading(String),
    File(FileBand),
    Text(String),
    Note(String),
    Warning(String),
    /// What a key would allow.
    Offer(String),
    /// The start of one of a change's `total` parts. During a review, the review has the `choice`.
    Part {
        part: usize,
        total: usize,
        choice: Option<Choice>,
        /// The definition that it is in.
        within: String,
    },
    Code(Cell),
    /// The old and the new line, side by side.
    Pair(Box<[Option<Cell>; 2]>),
}

/// A file of a change in brief.
pub struct FileBand {
    /// `R` if it is moved, `A` if it is new, `D` if it is deleted, and otherwise `M`.
    pub letter: char,
    pub path: String,
    /// The lines that are added and removed, if it has lines.
    pub counts: Option<(usize, usize)>,
    /// What has become of it.
    pub state: String,
}

impl FileBand {
    pub fn of(file: &FileChange) -> Self {
        let letter = match file.sides() {
            _ if file.source().is_some() => 'R',
            [None, _] => 'A',
            [_, None] => 'D',
            _ => 'M',
        };
        let path = format!("{}{}", file.path, if file.is_folder() { "/" } else { "" });
        let counts = (file.hunk_count() > 0).then(|| file.counts());
        Self { letter, path, counts, state: String::new() }
    }
}

/// The user's settings for how a change is laid out.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub context: usize,
    pub side_by_side: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { context: CONTEXT, side_by_side: false }
    }
}

#[derive(Default)]
pub struct DiffLayout {
    pub rows: Vec<LayoutRow>,
    pub codes: Vec<Code>,
    /// The highest line number that may appear.
    pub last_line: usize,
    /// The codes of the changes that were rejected or have been undone.
    void: Vec<Range<usize>>,
    view: View,
    /// Each part that is laid out, with its first row.
    parts: Vec<(usize, usize)>,
    /// The index of each file that is laid out, after that of its first code.
    files: Vec<(usize, usize)>,
    /// Each file that is laid out, without its content, after its first row.
    changes: Vec<(usize, FileChange)>,
}

impl Cell {
    /// Creates a cell at these old and new line numbers. It keeps those of the sides that it is on.
    pub fn new(code: usize, segment: usize, sign: Sign, [old, new]: [usize; 2]) -> Self {
        let is_on = |own| sign == own || sign == Sign::Same;
        let numbers = [is_on(Sign::Removed).then_some(old), is_on(Sign::Added).then_some(new)];
        Self { code, segment, sign, numbers, partner: None, marks: OnceCell::new(), ending: None }
    }
}

impl DiffLayout {
    /// A layout holds this many files of a change. A review turns to the next page as it gets there.
    pub const FILES_PER_PAGE: usize = 40;

    pub fn of_review(proposal: &Proposal, page: usize, view: View) -> Self {
        let mut layout = Self { view, ..Self::default() };
        layout.add(proposal, page, None);
        if let Proposal::Command(run) = proposal {
            layout.add_offer(run);
        }
        layout
    }

    /// Lays out the proposals of a step, with what became of each.
    pub fn of_step(proposals: &[&Proposed], view: View) -> Self {
        let mut layout = Self { view, ..Self::default() };
        for proposed @ Proposed { proposal, conflict, .. } in proposals {
            if let (Some(saved), Proposal::Change(change)) = (conflict, proposal) {
                layout.add_conflict(saved, change);
                continue;
            }
            let is_undone = proposed.fate.is_some_and(|fate| fate != Fate::Kept);
            let decision = proposed.decision.as_ref().filter(|decision| {
                decision.verdict != Verdict::Cancelled && !decision.choices.is_empty()
            });
            if proposals.len() > 1 {
                layout.rows.push(match proposal {
                    Proposal::Change(change)
                        if let Ok((_, only)) = change.shown().exactly_one() =>
                    {
                        LayoutRow::File(FileBand { state: proposed.state(), ..FileBand::of(only) })
                    }
                    _ => {
                        LayoutRow::Heading(format!("{}  {}", proposal.summary(), proposed.state()))
                    }
                });
            }
            let first_code = layout.codes.len();
            layout.add(proposal, 0, decision.filter(|_| !is_undone));
            for event in proposed.side_effects() {
                layout.rows.push(LayoutRow::Heading(t!("diff-then", what = event.describe())));
                layout.add_change(event.change().unwrap_or(&Change::default()), 0, None);
            }
            let is_rejected = !proposed.is_allowed()
                && proposed.decision.iter().any(|decision| decision.by == Decider::User);
            let is_void = is_rejected || proposed.fate == Some(Fate::Undone);
            layout.void.extend(is_void.then_some(first_code..layout.codes.len()));
        }
        layout
    }

    /// The first changed line from the row `first` on, or else the last line before: its file, its number,
    /// and whether that counts in the new version. It does only if the change `may_be_written`, and stands.
    pub fn changed_line(
        &self,
        first: usize,
        may_be_written: bool,
    ) -> Option<(FileChange, usize, bool)> {
        let cells = self.rows.iter().enumerate().flat_map(|(index, row)| {
            let cells = match row {
                LayoutRow::Code(cell) => [Some(cell), None],
                LayoutRow::Pair(pair) => pair.each_ref().map(Option::as_ref),
                _ => [None, None],
            };
            cells.into_iter().flatten().map(move |cell| (index, cell))
        });
        let cells = Vec::from_iter(cells.filter(|(_, cell)| cell.numbers != [None, None]));
        let changed = cells.iter().position(|(row, cell)| *row >= first && cell.sign != Sign::Same);
        let at = changed.or(cells.len().checked_sub(1))?;
        let (row, cell) = cells[at];
        let (top, file) = self.changes.iter().rfind(|(top, _)| *top <= row)?;
        let is_new = may_be_written && !self.void.iter().any(|codes| codes.contains(&cell.code));
        let number = |(_, cell): &(usize, &Cell)| cell.numbers[if is_new { NEW } else { OLD }];
        let end =
            self.changes.iter().map(|(top, _)| *top).find(|next| next > top).unwrap_or(usize::MAX);
        let later = cells[at..].iter().take_while(|(row, _)| *row < end).find_map(number);
        let earlier =
            || cells[..at].iter().rev().take_while(|(row, _)| row >= top).find_map(number);
        Some((file.clone(), later.or_else(earlier).unwrap_or(0), is_new))
    }

    fn add(&mut self, proposal: &Proposal, page: usize, decision: Option<&Decision>) {
        match proposal {
            Proposal::Change(change) => self.add_change(change, page, decision),
            Proposal::Command(run @ Run { to: Target::Commit(commit), .. }) => {
                self.add_commit(run, commit)
            }
            Proposal::Command(run) => self.add_command(run),
            Proposal::Read { path, reason } => {
                self.rows.push(LayoutRow::Heading(path.clone()));
                self.rows
                    .push(LayoutRow::Warning(t!("diff-read-warning", reason = reason.describe())));
            }
        }
    }

    fn add_command(&mut self, run: &Run) {
        self.rows.push(LayoutRow::Note(run.setting()));
        if !run.coverage.is_empty() {
            self.rows.push(LayoutRow::Warning(run.coverage.clone()));
        }
        // A carriage return is part of the word before it, so it has to be seen.
        let lines = Lines::of(&run.command.replace("\r\n", "\r\r\n"));
        let sign = if run.to.takes_line() { Sign::Shell } else { Sign::Input };
        for segment in 0..lines.len() {
            self.rows.push(LayoutRow::Code(Cell::new(self.codes.len(), segment, sign, [0; 2])));
        }
        if run.command.trim().is_empty() {
            self.rows.push(LayoutRow::Heading(t!("diff-only-enter")));
        }
        let language = match run.to {
            Target::Server { .. } => "json",
            Target::Agent { .. } => "diff",
            Target::Web { .. } => "txt",
            _ => "sh",
        };
        self.codes.push(Code::new(language, lines));
    }

    /// Adds a commit, whose message is the text of `run`.
    fn add_commit(&mut self, run: &Run, commit: &Commit) {
        self.rows.push(LayoutRow::Note(run.setting()));
        self.rows.extend(commit.warnings.iter().cloned().map(LayoutRow::Warning));
        let (code, lines) = (self.codes.len(), Lines::of(&run.command));
        let line = |segment| LayoutRow::Code(Cell::new(code, segment, Sign::Input, [0; 2]));
        self.rows.extend((0..lines.len()).map(line));
        self.codes.push(Code::new("txt", lines));
        self.rows.push(LayoutRow::Text(String::new()));
        self.rows.extend(commit.files.iter().cloned().map(LayoutRow::Text));
        self.rows.extend(commit.notes.iter().cloned().map(LayoutRow::Note));
    }

    /// Says what the key that takes the offer of `run` allows, and for how long.
    fn add_offer(&mut self, run: &Run) {
        let key = review_keys::offer_key();
        let prefixes = run.offer.iter().map(|prefix| format!("`{}`", prefix.text)).join(", ");
        let offer =
            (!run.offer.is_empty() && !key.is_empty()).then(|| t!("allow-offer", key, prefixes));
        self.rows.extend(offer.map(LayoutRow::Offer));
    }

    /// Adds each file that the user `saved`, and what was `proposed` for it.
    fn add_conflict(&mut self, saved: &Change, proposed: &Change) {
        for file in saved.files.iter().take(Self::FILES_PER_PAGE) {
            self.rows.push(LayoutRow::Warning(t!("diff-conflict", path = file.path.as_str())));
            self.add_change(&Change { files: vec![file.clone()] }, 0, None);
            self.rows.push(LayoutRow::Warning(t!("diff-conflict-proposed")));
            let files = proposed.files.iter().filter(|other| other.path == file.path);
            self.add_change(&Change { files: files.cloned().collect() }, 0, None);
        }
    }

    /// Adds one page of the files of `change`.
    fn add_change(&mut self, change: &Change, page: usize, decision: Option<&Decision>) {
        let (listed, total) = (change.shown().count(), change.parts().len());
        let skipped = page * Self::FILES_PER_PAGE;
        let mut files = change.shown();
        let part_count = |file: &FileChange| file.hunk_count().max(1);
        let mut first_part: usize =
            files.by_ref().take(skipped).map(|(_, file)| part_count(file)).sum();
        for (index, file) in files.by_ref().take(Self::FILES_PER_PAGE) {
            let mut top = self.rows.len();
            self.rows.extend((listed > 1).then(|| LayoutRow::File(FileBand::of(file))));
            self.files.push((self.codes.len(), index));
            self.changes.push((top, file.bare()));
            self.rows.extend(
                file.source().map(|path| LayoutRow::Note(t!("remark-moved", path = path.as_str()))),
            );
            self.rows.extend(
                [file.remarks(), file.impact.clone()].concat().into_iter().map(LayoutRow::Warning),
            );
            for (hunk, within, rows) in self.hunks(file) {
                let part = first_part + hunk;
                let choice = decision.map(|decision| decision.choice(part));
                self.parts.push((part, top));
                let has_rule = total > 1 || !within.is_empty();
                self.rows.extend(has_rule.then_some(LayoutRow::Part {
                    part,
                    total,
                    choice,
                    within,
                }));
                self.rows.extend(rows);
                top = self.rows.len();
            }
            first_part += part_count(file);
        }
        if let count @ 1.. = files.count() {
            self.rows.push(LayoutRow::Note(t!("diff-more-files", count)));
        }
    }

    /// Adds both sides of `file` to the codes, and returns the index of each hunk, the definition
    /// that it is in, and its rows. A file that has no hunks counts as one.
    fn hunks(&mut self, file: &FileChange) -> Vec<(usize, String, Vec<LayoutRow>)> {
        if file.hunk_count() == 0 {
            return vec![(0, String::new(), Vec::new())];
        }
        let Some((before, after)) = file.texts() else {
            return vec![(0, String::new(), vec![LayoutRow::Note(t!("diff-content-missing"))])];
        };
        let lines = [before.lines(), after.lines()];
        let diff = file.rows(self.view.context, lines[OLD].len(), lines[NEW].len());
        let first_code = self.codes.len();
        for (side, text) in [(OLD, &before), (NEW, &after)] {
            let shown = diff.iter().filter_map(|row| line_on(side, row)).sorted().dedup();
            let kept = match lines[side].len() > MOST_KEPT_LINES {
                true => Lines::sparse(shown.map(|number| (number, lines[side].line(number)))),
                false => Lines::of(&text.lossy()),
            };
            self.codes.push(Code::new(file.path.as_str(), kept));
            self.last_line = self.last_line.max(lines[side].len());
        }
        let has_endings = !file.versions().all(|version| version.is_link());
        let sides = Sides { codes: &self.codes, first_code, lines, has_endings };
        let notes = file.hunk_notes();
        let mut hunks = Vec::new();
        for hunk in diff.chunk_by(|_, next| !matches!(next, DiffRow::Hunk(_))) {
            let [DiffRow::Hunk(index), body @ ..] = hunk else { continue };
            let note = notes.get(*index).cloned().flatten();
            let mut rows = Vec::from_iter(note.map(LayoutRow::Warning));
            for run in body.chunk_by(|one, next| is_changed(one) && is_changed(next)) {
                rows.extend(sides.rows(run, self.view.side_by_side));
            }
            let within = (hunks.len() < MOST_NAMED)
                .then(|| sides.within(file.path.as_str(), body))
                .flatten();
            hunks.push((*index, within.unwrap_or_default(), rows));
        }
        hunks
    }

    /// Whether `cell` is of a change that is not in the files, and will not be.
    pub fn is_void(&self, cell: &Cell) -> bool {
        self.void.iter().any(|codes| codes.contains(&cell.code))
    }

    /// Returns the index in the change of the file that `cell` is a line of.
    pub fn file_of(&self, cell: &Cell) -> Option<usize> {
        self.files.iter().rfind(|(first_code, _)| *first_code <= cell.code).map(|(_, file)| *file)
    }

    /// Returns the part nearest to `current` that has its heading or a changed line among `rows`.
    pub fn nearest_part(&self, rows: Range<usize>, current: usize) -> usize {
        let is_changed = |cell: &Cell| cell.sign != Sign::Same;
        let shows_part = |&row: &usize| match &self.rows[row] {
            LayoutRow::Code(cell) => is_changed(cell),
            LayoutRow::Pair(cells) => cells.iter().flatten().any(is_changed),
            other => matches!(other, LayoutRow::Part { .. }),
        };
        let part_of = |row| self.parts[..self.parts.partition_point(|part| part.1 <= row)].last();
        let parts = rows.filter(shows_part).filter_map(part_of).map(|&(part, _)| part);
        parts.minmax().into_option().map_or(current, |(first, last)| current.clamp(first, last))
    }

    pub fn rows_of(&self, part: usize) -> Option<Range<usize>> {
        let index = self.parts.iter().position(|&(shown, _)| shown == part)?;
        Some(self.parts[index].1..self.parts.get(index + 1).map_or(self.rows.len(), |next| next.1))
    }
}

//! What the diff pane shows, row by row: a change, a command, or a preview.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::bus::{CONTEXT, Change, Choice, DiffRow, FileChange, Proposal, Target};
use crate::ui::text::{Code, Lines};

/// Lines are matched up by likeness only among this many pairs.
const MOST_PAIRS: usize = 400;
/// Of a file with more lines than this, only those that are shown are kept for colouring.
const MOST_KEPT_LINES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Same,
    Removed,
    Added,
    Shell,
    /// For a job or a server.
    Input,
}

/// A segment of one of the sheet's `codes`, with its line numbers, counted from 0.
#[derive(Clone)]
pub struct Cell {
    pub code: usize,
    pub segment: usize,
    pub sign: Sign,
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// The code and the segment that this one replaces, or is replaced by.
    pub partner: Option<(usize, usize)>,
    /// The bytes that differ from the partner's, worked out when it is first drawn.
    pub marks: OnceCell<Vec<Range<usize>>>,
    /// Its line ending, where the partner has another.
    pub ending: Option<&'static str>,
}

pub enum SheetRow {
    Heading(String),
    File(String),
    Note(String),
    Warning(String),
    /// Opens a part of a change. In a review its `choice` is the review's.
    Part {
        part: usize,
        label: String,
        choice: Option<Choice>,
    },
    Code(Cell),
    /// Old and new, side by side.
    Pair(Box<[Option<Cell>; 2]>),
}

/// How a change is laid out.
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
pub struct Sheet {
    pub rows: Vec<SheetRow>,
    pub codes: Vec<Code>,
    /// The highest line number that may appear.
    pub last_line: usize,
    /// Each part that is on the sheet, with its first row.
    pub parts: Vec<(usize, usize)>,
}

impl Cell {
    pub fn new(
        code: usize,
        segment: usize,
        sign: Sign,
        old: Option<usize>,
        new: Option<usize>,
    ) -> Self {
        Self { code, segment, sign, old, new, partner: None, marks: OnceCell::new(), ending: None }
    }
}

impl Sheet {
    /// Of a change, only the `files` in that range of those listed. `choice` gives each part's fate.
    pub fn add(
        &mut self,
        proposal: &Proposal,
        files: Range<usize>,
        view: View,
        choice: &dyn Fn(usize) -> Option<Choice>,
    ) {
        match proposal {
            Proposal::Change(change) => self.add_change(change, files, view, choice),
            Proposal::Command(run) => {
                // A carriage return is part of the word before it, so it has to be seen.
                let lines = Lines::of(&run.command.replace("\r\n", "\r\r\n"));
                let sign = if run.to.is_shell() { Sign::Shell } else { Sign::Input };
                let row = |segment| {
                    SheetRow::Code(Cell::new(self.codes.len(), segment, sign, None, None))
                };
                self.rows.push(SheetRow::Note(run.setting()));
                self.rows.extend(
                    (!run.coverage.is_empty()).then(|| SheetRow::Warning(run.coverage.clone())),
                );
                self.rows.extend((0..lines.len()).map(row));
                self.rows.extend(
                    run.command.trim().is_empty().then(|| SheetRow::Heading("Only Enter".into())),
                );
                self.codes.push(Code::new(
                    if matches!(run.to, Target::Server { .. }) { "json" } else { "sh" },
                    lines,
                ));
            }
            Proposal::Read { path, reason } => self.rows.extend([
                SheetRow::Heading(path.clone()),
                SheetRow::Warning(format!(
                    "This is {reason}. What is read goes to the model, and into the session's log."
                )),
            ]),
        }
    }

    pub fn add_change(
        &mut self,
        change: &Change,
        files: Range<usize>,
        view: View,
        choice: &dyn Fn(usize) -> Option<Choice>,
    ) {
        let (listed, total) = (change.listed().count(), change.parts().len());
        let mut first_part = 0;
        for (index, (_, file)) in change.listed().enumerate().take(files.end) {
            if index >= files.start {
                let top = self.rows.len();
                self.rows.extend((listed > 1).then(|| SheetRow::File(file.summary())));
                let mut remarks = [file.remarks(), file.impact.clone()].concat();
                let mut open = |sheet: &mut Self, hunk: usize, nature: Option<&str>| {
                    let part = first_part + hunk;
                    sheet.parts.push((part, if hunk == 0 { top } else { sheet.rows.len() }));
                    let label = format!("hunk {}/{total}", part + 1);
                    sheet.rows.extend((total > 1).then(|| SheetRow::Part {
                        part,
                        label,
                        choice: choice(part),
                    }));
                    sheet.rows.extend(
                        remarks.drain(..).chain(nature.map(String::from)).map(SheetRow::Warning),
                    );
                };
                self.add_file(file, view, &mut open);
            }
            first_part += file.hunk_count().max(1);
        }
        if let more @ 1.. = listed.saturating_sub(files.end) {
            self.rows
                .push(SheetRow::Note(format!("and {} more", crate::plain::counted(more, "file"))));
        }
    }

    /// The parts that have a changed line, or else their heading, among `rows`.
    pub fn parts_in(&self, rows: Range<usize>) -> Vec<usize> {
        let is_changed = |cell: &Cell| cell.sign != Sign::Same;
        let tells = |&row: &usize| match &self.rows[row] {
            SheetRow::Code(cell) => is_changed(cell),
            SheetRow::Pair(cells) => cells.iter().flatten().any(is_changed),
            other => matches!(other, SheetRow::Part { .. }),
        };
        let part = |row| {
            Some(
                self.parts
                    [self.parts.partition_point(|&(_, start)| start <= row).checked_sub(1)?]
                .0,
            )
        };
        rows.filter(tells).filter_map(part).collect()
    }

    pub fn rows_of(&self, part: usize) -> Option<Range<usize>> {
        let index = self.parts.iter().position(|&(shown, _)| shown == part)?;
        Some(self.parts[index].1..self.parts.get(index + 1).map_or(self.rows.len(), |next| next.1))
    }

    fn add_file(
        &mut self,
        file: &FileChange,
        view: View,
        open: &mut dyn FnMut(&mut Self, usize, Option<&str>),
    ) {
        let Some((before, after)) = file.texts().filter(|_| file.hunk_count() > 0) else {
            if file.hunk_count() > 0 {
                self.rows.push(SheetRow::Note("Its content is missing from the store.".into()));
            }
            return open(self, 0, None);
        };
        let hunk_notes = file.hunk_notes();
        let texts = [before.lines(), after.lines()];
        let rows = file.rows(view.context, texts[0].len(), texts[1].len());
        let mut lines = [BTreeMap::new(), BTreeMap::new()];
        for &row in &rows {
            let (side, number) = match row {
                DiffRow::Hunk(_) => continue,
                DiffRow::Removed { old } => (0, old),
                DiffRow::Added { new } | DiffRow::Same { new, .. } => (1, new),
            };
            lines[side].insert(number, texts[side].line(number));
        }
        let sides = Sides { codes: [self.codes.len(), self.codes.len() + 1], lines };
        for (side, text) in [&before, &after].into_iter().enumerate() {
            let shown = sides.lines[side].iter().map(|(&number, &line)| (number, line));
            let lines = match texts[side].len() > MOST_KEPT_LINES {
                true => Lines::sparse(shown),
                false => Lines::of(&text.lossy()),
            };
            self.codes.push(Code::new(file.path.as_str(), lines));
            self.last_line = self.last_line.max(texts[side].len());
        }
        let is_link = file.versions().all(|version| version.is_link());
        let is_changed =
            |row: &DiffRow| matches!(row, DiffRow::Removed { .. } | DiffRow::Added { .. });
        for run in rows.chunk_by(|one, next| is_changed(one) && is_changed(next)) {
            let (mut removed, mut added) = (Vec::new(), Vec::new());
            for &row in run {
                match row {
                    DiffRow::Hunk(hunk) => {
                        open(self, hunk, hunk_notes.get(hunk).and_then(Option::as_deref))
                    }
                    DiffRow::Removed { old } => removed.push(old),
                    DiffRow::Added { new } => added.push(new),
                    DiffRow::Same { old, new } => {
                        let segments = self.codes[sides.codes[1]].lines.segments_of(new);
                        let cells = segments.map(|segment| {
                            Cell::new(sides.codes[1], segment, Sign::Same, Some(old), Some(new))
                        });
                        self.rows.extend(cells.map(|cell| match view.side_by_side {
                            true => SheetRow::Pair([Some(cell.clone()), Some(cell)].into()),
                            false => SheetRow::Code(cell),
                        }));
                    }
                }
            }
            self.add_edit(&sides, [&removed, &added], view, !is_link);
        }
    }

    fn add_edit(&mut self, sides: &Sides, numbers: [&[usize]; 2], view: View, has_endings: bool) {
        let partners = sides.partners(numbers);
        let cells = |side: usize| {
            let mut cells = Vec::new();
            for &line in numbers[side] {
                let pair = partners
                    .binary_search_by_key(&line, |pair| pair[side])
                    .ok()
                    .map(|index| partners[index][1 - side]);
                let segments =
                    |side: usize, line| self.codes[sides.codes[side]].lines.segments_of(line);
                let mut others = pair.map(|other| segments(1 - side, other)).unwrap_or_default();
                let sign = [Sign::Removed, Sign::Added][side];
                cells.extend(segments(side, line).map(|segment| Cell {
                    partner: others.next().map(|other| (sides.codes[1 - side], other)),
                    ..Cell::new(
                        sides.codes[side],
                        segment,
                        sign,
                        (side == 0).then_some(line),
                        (side == 1).then_some(line),
                    )
                }));
                let own = ending(sides.lines[side][&line]);
                if let Some(last) = cells.last_mut().filter(|_| has_endings) {
                    let other = pair.map(|other| ending(sides.lines[1 - side][&other]));
                    last.ending = Some(own).filter(|&own| {
                        own == NO_ENDING
                            || other.is_some_and(|other| other != own && other != NO_ENDING)
                    });
                }
            }
            cells.into_iter()
        };
        let (mut removed, mut added) = (cells(0), cells(1));
        if view.side_by_side {
            let count = removed.len().max(added.len());
            self.rows
                .extend((0..count).map(|_| SheetRow::Pair([removed.next(), added.next()].into())));
        } else {
            self.rows.extend(removed.chain(added).map(SheetRow::Code));
        }
    }
}

const NO_ENDING: &str = "<no newline>";

fn ending(line: &[u8]) -> &'static str {
    match line {
        [.., b'\r', b'\n'] => "<CRLF>",
        [.., b'\n'] => "<LF>",
        _ => NO_ENDING,
    }
}

/// One file before and after.
struct Sides<'a> {
    codes: [usize; 2],
    /// The lines that are shown, by number.
    lines: [BTreeMap<usize, &'a [u8]>; 2],
}

impl Sides<'_> {
    /// Which removed line each added one is a new form of, in order.
    fn partners(&self, [removed, added]: [&[usize]; 2]) -> Vec<[usize; 2]> {
        if removed.len() == added.len() || removed.len() * added.len() > MOST_PAIRS {
            return removed.iter().zip(added).map(|(&old, &new)| [old, new]).collect();
        }
        // The share of the longer line, in hundredths, that the two start or end with.
        let likeness = |old: usize, new: usize| {
            let (old, new) = (self.lines[0][&old].trim_ascii(), self.lines[1][&new].trim_ascii());
            let start = old.iter().zip(new).take_while(|(one, other)| one == other).count();
            let end = old[start..]
                .iter()
                .rev()
                .zip(new[start..].iter().rev())
                .take_while(|(one, other)| one == other)
                .count();
            100 * (start + end + 1) / (old.len().max(new.len()) + 1)
        };
        let (mut pairs, mut free) = (Vec::new(), 0);
        for &old in removed {
            let best = (free..added.len()).rev().max_by_key(|&index| likeness(old, added[index]));
            if let Some(index) = best.filter(|&index| likeness(old, added[index]) >= 35) {
                pairs.push([old, added[index]]);
                free = index + 1;
            }
        }
        pairs
    }
}

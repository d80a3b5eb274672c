//! Pairs the old and the new lines of a file, and turns them into rows of a layout.

use std::ops::Range;

use itertools::Itertools;

use super::diff_layout::{Cell, LayoutRow, NEW, OLD, Sign};
use super::enclosing::enclosing;
use crate::bus::DiffRow;
use crate::ui::text::Code;
use crate::workspace::LineIndex;

/// Lines are paired by similarity only among this many pairs.
const MOST_PAIRS: usize = 400;
const NO_ENDING: &str = "<no newline>";

pub fn is_changed(row: &DiffRow) -> bool {
    matches!(row, DiffRow::Removed { .. } | DiffRow::Added { .. })
}

/// Returns the number of the line that `row` shows of this side. Context is shown from the new side.
pub fn line_on(side: usize, row: &DiffRow) -> Option<usize> {
    match (side, *row) {
        (OLD, DiffRow::Removed { old }) => Some(old),
        (NEW, DiffRow::Added { new } | DiffRow::Same { new, .. }) => Some(new),
        _ => None,
    }
}

/// One file before and after a change.
pub struct Sides<'a> {
    pub codes: &'a [Code],
    /// The index in `codes` of the old side, which the new side follows.
    pub first_code: usize,
    pub lines: [LineIndex<'a>; 2],
    /// Whether line endings are worth showing, which they are not in the target of a link.
    pub has_endings: bool,
}

impl Sides<'_> {
    /// Names the definition that the hunk with these `rows` is in, unless they show its first line.
    pub fn within(&self, path: &str, rows: &[DiffRow]) -> Option<String> {
        let lead = rows.iter().position(is_changed)?;
        let (side, line) =
            [OLD, NEW].into_iter().find_map(|side| Some((side, line_on(side, &rows[lead])?)))?;
        let (number, name) = enclosing(path, &self.lines[side], line)?;
        (number + lead < line).then_some(name)
    }

    /// Lays out `run`, which is one line of context or adjacent changed lines.
    pub fn rows(&self, run: &[DiffRow], side_by_side: bool) -> Vec<LayoutRow> {
        let [left, right] = match *run {
            [DiffRow::Same { old, new }] => {
                let cells = self.cells(NEW, Sign::Same, [old, new]);
                [if side_by_side { cells.clone() } else { Vec::new() }, cells]
            }
            _ => self.changed_cells(run),
        };
        if !side_by_side {
            return left.into_iter().chain(right).map(LayoutRow::Code).collect();
        }
        let pairs = left.into_iter().zip_longest(right);
        pairs.map(|pair| LayoutRow::Pair(Box::new(pair.left_and_right().into()))).collect()
    }

    fn segments(&self, side: usize, line: usize) -> Range<usize> {
        self.codes[self.first_code + side].lines.segments_of(line)
    }

    /// Returns the cells for the line that `numbers` names on this side.
    fn cells(&self, side: usize, sign: Sign, numbers: [usize; 2]) -> Vec<Cell> {
        let cell = |segment| Cell::new(self.first_code + side, segment, sign, numbers);
        self.segments(side, numbers[side]).map(cell).collect()
    }

    /// Returns the cells of the removed lines and those of the added ones.
    fn changed_cells(&self, run: &[DiffRow]) -> [Vec<Cell>; 2] {
        let lines_on = |side| run.iter().filter_map(|row| line_on(side, row)).collect();
        let lines = [OLD, NEW].map(lines_on);
        let pairs = self.pairs(&lines);
        let cells = |side: usize, line: usize| {
            let pair = pairs.binary_search_by_key(&line, |pair| pair[side]).ok();
            self.changed_line(side, line, pair.map(|index| pairs[index][1 - side]))
        };
        [OLD, NEW].map(|side| lines[side].iter().flat_map(|&line| cells(side, line)).collect())
    }

    /// Returns the cells of a removed or an added line. `partner` is its form on the other side.
    fn changed_line(&self, side: usize, line: usize, partner: Option<usize>) -> Vec<Cell> {
        let (sign, other) = if side == OLD { (Sign::Removed, NEW) } else { (Sign::Added, OLD) };
        let mut cells = self.cells(side, sign, [line; 2]);
        let segments = partner.map_or(0..0, |partner| self.segments(other, partner));
        for (cell, segment) in cells.iter_mut().zip(segments) {
            cell.partner = Some((self.first_code + other, segment));
        }
        let ours = self.ending(side, line);
        let theirs = partner.map_or(ours, |partner| self.ending(other, partner));
        let is_telling = ours == NO_ENDING || theirs != ours && theirs != NO_ENDING;
        if let Some(last) = cells.last_mut().filter(|_| self.has_endings && is_telling) {
            last.ending = Some(ours);
        }
        cells
    }

    fn ending(&self, side: usize, line: usize) -> &'static str {
        match self.lines[side].line(line) {
            [.., b'\r', b'\n'] => "<CRLF>",
            [.., b'\n'] => "<LF>",
            _ => NO_ENDING,
        }
    }

    /// Pairs each removed line with the added line that is its new form, in order.
    fn pairs(&self, [removed, added]: &[Vec<usize>; 2]) -> Vec<[usize; 2]> {
        if removed.len() == added.len() || removed.len() * added.len() > MOST_PAIRS {
            return removed.iter().zip(added).map(|(&old, &new)| [old, new]).collect();
        }
        let (mut pairs, mut free) = (Vec::new(), 0);
        for &old in removed {
            let new = |index: usize| self.lines[NEW].line(added[index]);
            let score = |index: &usize| similarity(self.lines[OLD].line(old), new(*index));
            let best = (free..added.len()).rev().max_by_key(score);
            if let Some(index) = best.filter(|index| score(index) >= 35) {
                pairs.push([old, added[index]]);
                free = index + 1;
            }
        }
        pairs
    }
}

/// Returns the percentage of the longer line that the two start or end with.
fn similarity(old: &[u8], new: &[u8]) -> usize {
    let (old, new) = (old.trim_ascii(), new.trim_ascii());
    let start = old.iter().zip(new).take_while(|(one, other)| one == other).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(one, other)| one == other).count();
    100 * (start + end + 1) / (old.len().max(new.len()) + 1)
}

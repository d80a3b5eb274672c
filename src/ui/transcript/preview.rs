//! The diff of a change that is still being written. Rows are only ever added, each at a fixed
//! cost, so it is an approximation: the real diff replaces it before anything is decided.

use super::diff_layout::{Cell, DiffLayout, LayoutRow, NEW, OLD, Sign};
use crate::bus::Side;
use crate::ui::text::{Code, Lines};

/// How far ahead in the old file a new line is looked for.
const LOOK_AHEAD: usize = 40;
/// A shorter line, such as a lone brace, is too common to skip ahead to.
const SHORTEST_ANCHOR: usize = 8;

pub struct Preview {
    pub path: String,
    pub layout: DiffLayout,
    pub added: usize,
    first_line: usize,
    /// Whether the old side is the whole file, and only what the new side passes over is removed.
    whole: bool,
    /// How many segments of each side have rows.
    placed: [usize; 2],
    /// Whether the last row is for a line that has not ended.
    has_open_row: bool,
}

impl Preview {
    pub fn new(path: String, first_line: usize, whole: bool) -> Self {
        let mut layout = DiffLayout::default();
        layout.codes = [OLD, NEW].map(|_| Code::new(&path, Lines::default())).into();
        Self { path, layout, added: 0, first_line, whole, placed: [0, 0], has_open_row: false }
    }

    pub fn push(&mut self, side: Side, text: &str) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.has_open_row) {
            self.layout.rows.pop();
        }
        let (code, sign) = match side {
            Side::Old => (OLD, Sign::Removed),
            Side::New => (NEW, Sign::Added),
        };
        if side == Side::New && self.lines(NEW).len() == 0 {
            self.layout.codes[OLD].lines.close();
        }
        self.layout.codes[code].lines.push(text);
        let last_line = self.first_line + self.lines(code).line_count() + 1;
        self.layout.last_line = self.layout.last_line.max(last_line);
        if !self.whole {
            self.remove_up_to(self.lines(OLD).closed().len());
        }
        while self.placed[NEW] < self.lines(NEW).closed().len() {
            self.place_new();
            self.placed[NEW] += 1;
        }
        if let Some(open) = self.lines(code).open().filter(|_| code == NEW || !self.whole) {
            let same =
                code == NEW && self.expected().is_some_and(|old| old.starts_with(&open.text));
            // An edit's old line has its row already.
            self.has_open_row = self.whole || !same;
            if self.has_open_row {
                self.add_row(if same { Sign::Same } else { sign });
            }
        }
    }

    fn lines(&self, code: usize) -> &Lines {
        &self.layout.codes[code].lines
    }

    /// Returns the old line that the next new one may repeat. An edit repeats old lines only until it
    /// has added one.
    fn expected(&self) -> Option<&String> {
        let old = self.lines(OLD).closed().get(self.placed[if self.whole { OLD } else { NEW }]);
        old.filter(|_| self.whole || self.added == 0).map(|old| &old.text)
    }

    /// Gives the next new segment its row.
    fn place_new(&mut self) {
        let text = &self.lines(NEW).get(self.placed[NEW]).text;
        if !self.whole && self.expected() == Some(text) {
            if let Some(LayoutRow::Code(cell)) = self.layout.rows.get_mut(self.placed[NEW]) {
                cell.sign = Sign::Same;
                cell.numbers[NEW] = cell.numbers[OLD];
            }
            return;
        }
        let reach = if text.trim().len() < SHORTEST_ANCHOR { 1 } else { LOOK_AHEAD };
        let mut ahead = self.lines(OLD).closed()[self.placed[OLD]..].iter().take(reach);
        match ahead.position(|old| old.text == *text) {
            Some(skipped) => {
                self.remove_up_to(self.placed[OLD] + skipped);
                self.add_row(Sign::Same);
                self.placed[OLD] += 1;
            }
            None => {
                self.add_row(Sign::Added);
                self.added += 1;
            }
        }
    }

    fn remove_up_to(&mut self, end: usize) {
        while self.placed[OLD] < end {
            self.add_row(Sign::Removed);
            self.placed[OLD] += 1;
        }
    }

    fn add_row(&mut self, sign: Sign) {
        let number = |code: usize| self.first_line + self.lines(code).get(self.placed[code]).line;
        let numbers = [OLD, NEW].map(number);
        let code = if sign == Sign::Removed { OLD } else { NEW };
        self.layout.rows.push(LayoutRow::Code(Cell::new(code, self.placed[code], sign, numbers)));
    }
}

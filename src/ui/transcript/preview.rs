//! The diff of a change that is still being written. Rows are only ever added, each at a fixed
//! cost, so it is an approximation: the real diff replaces it before anything is decided.

use super::{Cell, Sheet, SheetRow, Sign};
use crate::bus::Side;
use crate::ui::text::{Code, Lines, Segment};

const OLD: usize = 0;
const NEW: usize = 1;
/// How far ahead in the old file a new line is looked for.
const LOOK_AHEAD: usize = 40;
/// A shorter line, such as a lone brace, is too common to skip ahead to.
const TELLING_BYTES: usize = 8;

pub struct Preview {
    pub path: String,
    pub sheet: Sheet,
    pub added: usize,
    first_line: usize,
    /// The old side is the whole file, and only what the new side passes over is removed.
    whole: bool,
    /// How many segments of each side have rows.
    placed: [usize; 2],
    /// The last row is for a line that has not ended.
    has_open_row: bool,
}

impl Preview {
    pub fn new(path: String, first_line: usize, whole: bool) -> Self {
        let codes = [OLD, NEW].map(|_| Code::new(&path, Lines::default())).into();
        let sheet = Sheet { codes, ..Sheet::default() };
        Self { path, sheet, added: 0, first_line, whole, placed: [0, 0], has_open_row: false }
    }

    pub fn push(&mut self, side: Side, text: &str) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.has_open_row) {
            self.sheet.rows.pop();
        }
        let (code, sign) = match side {
            Side::Old => (OLD, Sign::Removed),
            Side::New => (NEW, Sign::Added),
        };
        if side == Side::New && self.lines(NEW).len() == 0 {
            self.sheet.codes[OLD].lines.close();
        }
        self.sheet.codes[code].lines.push(text);
        self.sheet.last_line =
            self.sheet.last_line.max(self.first_line + self.lines(code).line_count() + 1);
        if !self.whole {
            self.remove_up_to(self.lines(OLD).closed().len());
        }
        while self.placed[NEW] < self.lines(NEW).closed().len() {
            self.place_new();
        }
        if let Some(open) = self.lines(code).open().filter(|_| code == NEW || !self.whole) {
            let expected = if self.whole {
                self.lines(OLD).closed().get(self.placed[OLD])
            } else {
                self.repeatable()
            };
            let same = code == NEW && expected.is_some_and(|old| old.text.starts_with(&open.text));
            // An edit's old line has its row already.
            self.has_open_row = self.whole || !same;
            if self.has_open_row {
                self.add_row(if same { Sign::Same } else { sign });
            }
        }
    }

    fn lines(&self, code: usize) -> &Lines {
        &self.sheet.codes[code].lines
    }

    /// An edit often starts by repeating its old lines. This is the next, while it does.
    fn repeatable(&self) -> Option<&Segment> {
        self.lines(OLD).closed().get(self.placed[NEW]).filter(|_| !self.whole && self.added == 0)
    }

    fn place_new(&mut self) {
        let text = &self.lines(NEW).get(self.placed[NEW]).text;
        if self.repeatable().is_some_and(|old| old.text == *text) {
            if let Some(SheetRow::Code(Cell { sign, old, new, .. })) =
                self.sheet.rows.get_mut(self.placed[NEW])
            {
                *sign = Sign::Same;
                *new = *old;
            }
            self.placed[NEW] += 1;
            return;
        }
        let reach = if text.trim().len() < TELLING_BYTES { 1 } else { LOOK_AHEAD };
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
        self.placed[NEW] += 1;
    }

    fn remove_up_to(&mut self, end: usize) {
        while self.placed[OLD] < end {
            self.add_row(Sign::Removed);
            self.placed[OLD] += 1;
        }
    }

    fn add_row(&mut self, sign: Sign) {
        let number = |code: usize| self.first_line + self.lines(code).get(self.placed[code]).line;
        let old = (sign != Sign::Added).then(|| number(OLD));
        let new = (sign != Sign::Removed).then(|| number(NEW));
        let code = if sign == Sign::Removed { OLD } else { NEW };
        self.sheet.rows.push(SheetRow::Code(Cell::new(code, self.placed[code], sign, old, new)));
    }
}

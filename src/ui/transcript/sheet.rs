//! What the diff pane shows, row by row: a change, a command, or a draft.

use crate::bus::{DiffRow, FileChange, Proposal};
use crate::ui::text::{Code, Lines};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Same,
    Removed,
    Added,
    Shell,
}

pub enum SheetRow {
    Heading(String),
    Note(String),
    /// A segment of one of the sheet's `codes`, with its line numbers, counted from 0.
    Code {
        code: usize,
        segment: usize,
        sign: Sign,
        old: Option<usize>,
        new: Option<usize>,
    },
}

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<SheetRow>,
    pub codes: Vec<Code>,
    /// The highest line number that may appear.
    pub last_line: usize,
}

impl Sheet {
    pub fn add(&mut self, proposal: &Proposal) {
        match proposal {
            Proposal::Change(change) => {
                for file in &change.files {
                    if change.files.len() > 1 {
                        self.rows.push(SheetRow::Heading(file.path.to_string()));
                    }
                    self.add_file(file);
                }
            }
            Proposal::Command { command, folder, timeout_seconds } => {
                // A carriage return is part of the word before it, so it has to be seen.
                let lines = Lines::of(&command.replace("\r\n", "\r\r\n"));
                let code = self.codes.len();
                let row = |segment| SheetRow::Code {
                    code,
                    segment,
                    sign: Sign::Shell,
                    old: None,
                    new: None,
                };
                self.rows
                    .push(SheetRow::Note(format!("in {folder}, for up to {timeout_seconds} s")));
                self.rows.extend((0..lines.len()).map(row));
                self.codes.push(Code::new("sh", lines));
            }
        }
    }

    fn add_file(&mut self, file: &FileChange) {
        let Some((before, after)) = file.texts() else {
            self.rows.push(SheetRow::Note("Its content is missing from the store.".into()));
            return;
        };
        let texts = [before.lossy(), after.lossy()];
        let (old_code, new_code) = (self.codes.len(), self.codes.len() + 1);
        self.codes.extend(texts.iter().map(|text| Code::new(file.path.as_str(), Lines::of(text))));
        let counts = [old_code, new_code].map(|code| self.codes[code].lines.line_count());
        self.last_line = self.last_line.max(counts[0]).max(counts[1]);
        if file.hunk_count() == 0 {
            self.rows.push(SheetRow::Note("No lines.".into()));
        }
        for row in file.rows(counts[0], counts[1]) {
            let (sign, side, line, old, new) = match row {
                DiffRow::Hunk(0) => continue,
                DiffRow::Hunk(index) => {
                    self.rows.push(SheetRow::Note(format!(
                        "⋮ hunk {}/{}",
                        index + 1,
                        file.hunk_count()
                    )));
                    continue;
                }
                DiffRow::Same { old, new } => (Sign::Same, 1, new, Some(old), Some(new)),
                DiffRow::Removed { old } => (Sign::Removed, 0, old, Some(old), None),
                DiffRow::Added { new } => (Sign::Added, 1, new, None, Some(new)),
            };
            let code = old_code + side;
            let segments = self.codes[code].lines.segments_of(line);
            self.rows.extend(segments.map(|segment| SheetRow::Code {
                code,
                segment,
                sign,
                old,
                new,
            }));
            if sign != Sign::Same && line + 1 == counts[side] && !texts[side].ends_with('\n') {
                self.rows.push(SheetRow::Note("no newline at the end of the file".into()));
            }
        }
    }
}

//! What a command prints, as lines. The latest ones can still be drawn over, as on a terminal, so a
//! progress bar leaves only its last state. Older ones go to the spool as plain text.

use std::collections::VecDeque;

use vte::{Params, Parser, Perform};

use super::spool::{Mark, Spool};
use crate::bus::{Colour, StyledLine, TestRun, TextStyle};

/// How far up the cursor can go.
const ROWS: usize = 40;
/// The longest line. A longer one goes to the spool in pieces.
const COLUMNS: usize = 8192;
const TAIL_COLUMNS: usize = 400;

/// A command's output, as a small terminal emulator sees it.
#[derive(Default)]
pub struct Output {
    parser: Parser,
    screen: Screen,
    /// How much of it the model has been sent.
    sent: Mark,
}

/// The latest rows, and the cursor in them.
#[derive(Default)]
struct Screen {
    rows: VecDeque<Vec<(char, TextStyle)>>,
    /// How many of the rows are in the spool already, and are kept only to be shown.
    spooled: usize,
    row: usize,
    column: usize,
    style: TextStyle,
    spool: Spool,
    /// Whether the program has asked where the cursor is, and waits for the answer.
    asked: bool,
    /// A buffer for the row that is being spooled.
    scratch: String,
}

impl Output {
    pub fn spooling(spool: Spool) -> Self {
        Self { screen: Screen { spool, ..Screen::default() }, ..Self::default() }
    }

    /// Takes in more output, and returns what a terminal would answer, if anything.
    pub fn push(&mut self, bytes: &[u8]) -> Option<&'static [u8]> {
        for &byte in bytes {
            // CAN ends an escape sequence, which would otherwise swallow all the lines that follow.
            if byte == b'\n' {
                self.parser.advance(&mut self.screen, 0x18);
            }
            self.parser.advance(&mut self.screen, byte);
        }
        std::mem::take(&mut self.screen.asked).then_some(b"\x1b[1;1R")
    }

    /// The last lines, for a live view.
    pub fn tail(&self) -> Vec<StyledLine> {
        let styled = |row: &Vec<(char, TextStyle)>| {
            let runs = row[..row.len().min(TAIL_COLUMNS)].chunk_by(|one, next| one.1 == next.1);
            runs.map(|run| (run[0].1, run.iter().map(|cell| cell.0).collect())).collect()
        };
        let filled =
            self.screen.rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1);
        self.screen.rows.iter().take(filled).map(styled).collect()
    }

    /// The line that the cursor is in, up to it.
    pub fn prompt(&self) -> String {
        let cells = self.screen.rows.get(self.screen.row).into_iter().flatten();
        cells.take(self.screen.column).map(|cell| cell.0).collect()
    }

    /// All output so far. The lines from the cursor on are included as they stand, and may yet
    /// change.
    pub fn spool(&mut self) -> Spool {
        let screen = &mut self.screen;
        for row in screen.spooled..screen.row {
            screen.commit(row, "\n");
        }
        screen.spooled = screen.row;
        let mut spool = screen.spool.clone();
        let open = screen.rows.iter().skip(screen.row);
        let open = open.map(|row| String::from_iter(row.iter().map(|cell| cell.0)));
        for line in open.filter(|line| !line.trim().is_empty()) {
            spool.push(&format!("{}\n", line.trim_end()));
        }
        spool
    }

    /// What [`Self::take_unsent`] would give in `most` bytes, if `budget` is too little for it.
    pub fn uncut(&mut self, budget: usize, most: usize) -> Option<String> {
        Some(self.spool().excerpt(self.sent, most, None)).filter(|text| text.len() > budget)
    }

    /// Takes the verdict of the tests that have ended since the last call.
    pub fn take_tests(&mut self) -> Option<TestRun> {
        let tests = self.spool().verdict.result();
        self.screen.spool.verdict = Default::default();
        tests
    }

    /// Takes the output that has come since the last call. See [`Spool::excerpt`].
    pub fn take_unsent(&mut self, budget: usize, name: Option<&str>) -> String {
        let text = self.spool().excerpt(self.sent, budget, name);
        self.sent = self.screen.spool.end();
        text.trim_end().into()
    }
}

impl Screen {
    /// Adds a row to the spool.
    fn commit(&mut self, row: usize, ending: &str) {
        self.scratch.clear();
        self.scratch.extend(self.rows.get(row).into_iter().flatten().map(|cell| cell.0));
        self.scratch.push_str(ending);
        self.spool.push(&self.scratch);
    }

    /// The row that the cursor is in.
    fn line(&mut self) -> &mut Vec<(char, TextStyle)> {
        if self.rows.len() <= self.row {
            self.rows.resize(self.row + 1, Vec::new());
        }
        &mut self.rows[self.row]
    }

    fn line_feed(&mut self) {
        self.line();
        self.row += 1;
        self.column = 0;
        if self.row >= ROWS {
            match self.spooled.checked_sub(1) {
                Some(fewer) => self.spooled = fewer,
                None => self.commit(0, "\n"),
            }
            self.rows.rotate_left(1);
            if let Some(last) = self.rows.back_mut() {
                last.clear();
            }
            self.row -= 1;
        }
    }

    fn set_style(&mut self, params: &Params) {
        let mut codes = params.iter().flatten().map(|&code| code as u8);
        while let Some(code) = codes.next() {
            match code {
                0 => self.style = TextStyle::default(),
                1 => self.style.bold = true,
                2 => self.style.dim = true,
                22 => self.style = TextStyle { bold: false, dim: false, ..self.style },
                30..=37 => self.style.colour = Some(Colour::Indexed(code - 30)),
                90..=97 => self.style.colour = Some(Colour::Indexed(code - 82)),
                39 => self.style.colour = None,
                38 | 48 => {
                    let mut next = || codes.next().unwrap_or(0);
                    let colour = match next() {
                        5 => Colour::Indexed(next()),
                        _ => Colour::Rgb(next(), next(), next()),
                    };
                    self.style.colour = Some(colour).filter(|_| code == 38).or(self.style.colour);
                }
                _ => {}
            }
        }
    }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        if self.column >= COLUMNS {
            for row in self.spooled..=self.row {
                self.commit(row, if row < self.row { "\n" } else { "" });
            }
            self.line().clear();
            self.spooled = self.row;
            self.column = 0;
        }
        let (column, cell) = (self.column, (character, self.style));
        let line = self.line();
        line.resize(line.len().max(column + 1), (' ', TextStyle::default()));
        line[column] = cell;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.line_feed(),
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            8 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: char) {
        let given = params.iter().flatten().next().map_or(0, |&value| usize::from(value));
        let (count, column, row) = (given.clamp(1, 200), self.column, self.row);
        match action {
            _ if !intermediates.is_empty() => {}
            'm' => self.set_style(params),
            'n' => self.asked |= given == 6,
            'A' | 'F' => {
                self.row = row.saturating_sub(count).max(self.spooled);
                self.column = if action == 'F' { 0 } else { column };
            }
            'B' | 'E' => {
                for _ in 0..count.min(ROWS) {
                    self.line_feed();
                }
                self.column = if action == 'E' { 0 } else { column };
            }
            'C' => self.column = (column + count).min(COLUMNS),
            'D' => self.column = column.saturating_sub(count),
            'G' => self.column = count - 1,
            // A program that places its text all over the screen gets a line for each piece.
            'H' | 'f' if !self.line().is_empty() => self.line_feed(),
            'K' if given == 0 => self.line().truncate(column),
            'K' => self.line().clear(),
            'J' if given == 0 => {
                self.line().truncate(column);
                self.rows.truncate(row + 1);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn plain(bytes: &str) -> String {
        let mut output = Output::default();
        output.push(bytes.as_bytes());
        output.take_unsent(1000, None)
    }

    #[test]
    fn progress_bars_leave_their_last_state_and_colours_nothing() {
        assert_eq!(
            plain("10%\r55%\r100%\r\n\x1b[1;31mfailed\x1b[0m\x1b]0;title\x07\t中"),
            "100%\nfailed\t中"
        );
        assert_eq!(
            plain("a: 1\nb: 1\n\x1b[2Aa: done\x1b[K\n\x1b[2Kb: done\n|\x08/\x08\x1b[K"),
            "a: done\nb: done"
        );
    }

    #[test]
    fn an_escape_that_never_ends_costs_only_its_line() {
        assert_eq!(plain("a\x1b]x\nERROR\x1bPy\nlast"), "a\nERROR\nlast");
    }

    #[test]
    fn a_prompt_is_told_again_with_its_answer() {
        let mut output = Output::default();
        output.push(b"one\nname? ");
        assert_eq!(output.take_unsent(100, None), "one\nname?");
        output.push(b"ann\ntwo\n");
        assert_eq!(output.take_unsent(100, None), "name? ann\ntwo");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn plain_lines_come_through_whole(lengths in prop::collection::vec(prop::sample::select(vec![0, 1, 70, 9000]), 0..60), pause in 0..60usize) {
            let lines: Vec<String> = lengths.iter().map(|&length| "é".repeat(length) + "x\n").collect();
            let (mut output, mut sent) = (Output::default(), Vec::new());
            for (index, line) in lines.iter().enumerate() {
                output.push(line.as_bytes());
                sent.extend((index == pause || line.len() > 1000).then(|| output.take_unsent(1 << 16, None)));
            }
            sent.push(output.take_unsent(1 << 16, None));
            sent.retain(|text| !text.is_empty());
            prop_assert!(sent.join("\n") == lines.concat().trim_end());
        }

        #[test]
        fn no_escape_gets_through_or_breaks_it(bytes in "(\x1b\\[[0-9;?]{0,6}[A-Kfmn]|[\r\n\x08\x1bab]){0,200}") {
            prop_assert!(!plain(&bytes).contains(['\x1b', '\r']));
        }
    }
}

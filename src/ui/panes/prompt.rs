//! A text field, such as the prompt. tui-textarea edits the text, and no other file uses that crate.
//! It cannot wrap lines, so the drawing is done here.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;

use crossterm::event::KeyCode::{Backspace, Char, Delete, Down, Left, Right, Up};
use crossterm::event::{KeyEvent, KeyModifiers};
use ratatui::layout::Position;
use ratatui::text::Span;
use tui_textarea::{CursorMove, TextArea};
use unicode_segmentation::UnicodeSegmentation;

use super::{Canvas, Panel};
use crate::locale::t;
use crate::plain;
use crate::ui::text::{Row, Styled, Window, Wrap, breaks};
use crate::ui::theme;

/// The borders and their padding, the lead, and a cell for the caret after a full row.
const UNUSABLE_WIDTH: u16 = 7;
/// How much of a longer line is laid out on either side of the caret.
const REACH: usize = 4096;
/// A paste with more lines or bytes than these is folded into a label.
const MOST_PASTED_LINES: usize = 10;
const MOST_PASTED_BYTES: usize = 1000;
const ALT: KeyModifiers = KeyModifiers::ALT;
const CONTROL: KeyModifiers = KeyModifiers::CONTROL;

#[derive(Default)]
pub struct Prompt {
    editor: TextArea<'static>,
    /// The width of the text when it was last laid out.
    width: Cell<usize>,
    /// Each long paste, after the label that stands for it.
    folded: Vec<(String, String)>,
    /// Whether a `!` was typed at the very start.
    has_typed_bang: bool,
    /// Whether the last key cut a word, so that the next one adds to what Ctrl+Y brings back.
    is_killing: bool,
}

/// Input that is not bound to any action.
#[derive(Clone, Copy)]
pub enum Typed<'a> {
    Key(KeyEvent),
    Paste(&'a str),
}

/// The rows around the caret.
pub struct Layout {
    window: Window,
    /// The caret's row in the window, and its column in cells.
    caret: (usize, usize),
}

impl Prompt {
    /// Creates a field with `text`, and the caret at its end. Tab types a tab if `text` has one.
    pub fn with_text(text: &str) -> Self {
        let mut editor = TextArea::from(text.lines());
        editor.set_hard_tab_indent(text.contains('\t'));
        editor.move_cursor(CursorMove::Bottom);
        editor.move_cursor(CursorMove::End);
        Self { editor, ..Self::default() }
    }

    /// Moves the caret to the end of `line`, counted from 0, or of the last line.
    pub fn go_to_line(&mut self, line: usize) {
        self.editor.move_cursor(CursorMove::Jump(line as u16, u16::MAX));
    }

    pub fn is_empty(&self) -> bool {
        self.editor.is_empty()
    }

    pub fn text(&self) -> String {
        let typed = self.editor.lines().join("\n");
        self.folded.iter().fold(typed, |text, (label, paste)| text.replace(label, paste))
    }

    fn first_line(&self) -> &str {
        &self.editor.lines()[0]
    }

    /// Whether the text is a shell command. Markdown and notebooks start with `!` too, so a paste counts only if it is one plain line.
    pub fn is_command(&self) -> bool {
        let is_plain = self.editor.lines().len() == 1 && !self.first_line().starts_with("![");
        self.first_line().starts_with('!') && (self.has_typed_bang || is_plain)
    }

    /// Returns the text of the caret's line, and the caret's column in characters.
    fn current_line(&self) -> (&str, usize) {
        let (line, column) = self.editor.cursor();
        (&self.editor.lines()[line], column)
    }

    /// Returns the text of the caret's line, up to the caret.
    pub fn before_caret(&self) -> &str {
        let (text, column) = self.current_line();
        &text[..text.char_indices().nth(column).map_or(text.len(), |(at, _)| at)]
    }

    /// Puts `text` in place of the last `count` characters before the caret.
    pub fn retype(&mut self, count: usize, text: &str) {
        for _ in 0..count {
            self.editor.delete_char();
        }
        self.insert(text);
    }

    pub fn set(&mut self, text: &str) {
        self.take();
        self.insert(text);
    }

    /// Inserts a paste. A long one is shown as a label, which moves and is deleted as one character.
    pub fn paste(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.lines().count();
        if lines <= MOST_PASTED_LINES && text.len() <= MOST_PASTED_BYTES {
            return self.insert(&text);
        }
        let number = self.folded.len() + 1;
        let label = t!("prompt-paste", number, lines, size = plain::size(text.len() as u64));
        self.insert(&label);
        self.folded.push((label, text));
    }

    /// Returns the columns of the labels in the caret's line.
    fn labels(&self) -> Vec<Range<usize>> {
        let (text, _) = self.current_line();
        let column = |at: usize| text[..at].chars().count();
        let places = self.folded.iter().flat_map(|(label, _)| text.match_indices(label.as_str()));
        places.map(|(at, label)| column(at)..column(at + label.len())).collect()
    }

    /// Moves the caret up or down a row. Returns false if it is on the first or the last row already.
    pub fn go_by_row(&mut self, by: isize) -> bool {
        let before = self.editor.cursor();
        self.edit(if by < 0 { Up } else { Down }.into());
        self.editor.cursor() != before
    }

    pub fn take(&mut self) -> String {
        let text = self.text();
        *self = Self { width: self.width.clone(), ..Self::default() };
        text
    }

    /// Empties the field, so that Ctrl+Y restores the text.
    pub fn clear(&mut self) {
        let text = self.take();
        self.editor.set_yank_text(text);
    }

    /// Inserts `text` at the caret. Terminals paste a newline as a carriage return.
    pub fn insert(&mut self, text: &str) {
        self.has_typed_bang &= self.editor.cursor() != (0, 0);
        self.editor.insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// Puts `text` ahead of whatever has been typed since.
    pub fn restore(&mut self, text: &str) {
        let typed = self.take();
        self.insert(&[text, &typed].join(if typed.is_empty() { "" } else { "\n" }));
    }

    pub fn type_in(&mut self, typed: Typed) {
        match typed {
            Typed::Key(key) => self.edit(key),
            Typed::Paste(text) => self.insert(text),
        }
    }

    pub fn edit(&mut self, key: KeyEvent) {
        let (before, labels) = (self.editor.cursor(), self.labels());
        if before == (0, 0) {
            self.has_typed_bang = key.code == Char('!');
        }
        let was_killing = std::mem::take(&mut self.is_killing);
        let is_deleted = |label: &&Range<usize>| match (key.code, key.modifiers) {
            (Backspace, _) | (Char('w' | 'h'), CONTROL) => label.end == before.1,
            (Delete, _) | (Char('d'), CONTROL | ALT) => label.start == before.1,
            _ => false,
        };
        if let Some(label) = labels.iter().find(is_deleted) {
            self.go_to_column(label.end);
            for _ in label.clone() {
                self.editor.delete_char();
            }
            return;
        }
        match self.word_motion(key, &labels) {
            Some((column, true)) => self.kill_to(column, was_killing),
            Some((column, false)) => self.go_to_column(column),
            None => self.handle_key(key),
        }
        let after = self.editor.cursor();
        let is_around = |label: &Range<usize>| label.start < after.1 && after.1 < label.end;
        if let Some(label) = self.labels().into_iter().find(is_around) {
            self.go_to_column(if after < before { label.start } else { label.end });
        }
    }

    /// For one of readline's word keys, returns the column that it reaches and whether it cuts the text.
    fn word_motion(&self, key: KeyEvent, labels: &[Range<usize>]) -> Option<(usize, bool)> {
        let (way, is_kill) = match (key.code, key.modifiers) {
            (Char('w'), CONTROL) | (Backspace, ALT) => (-1, true),
            (Char('d') | Delete, ALT) => (1, true),
            (Char('b'), ALT) | (Left, ALT | CONTROL) => (-1, false),
            (Char('f'), ALT) | (Right, ALT | CONTROL) => (1, false),
            _ => return None,
        };
        let is_word = |character: &&char| match key.code {
            Char('w') => !character.is_whitespace(),
            _ => character.is_alphanumeric(),
        };
        let (text, column) = self.current_line();
        let text = Vec::from_iter(text.chars());
        let first = column.checked_add_signed(way.min(0));
        let ahead = std::iter::successors(first, |at| at.checked_add_signed(way))
            .take_while(|at| !is_kill || !labels.iter().any(|label| label.contains(at)))
            .map_while(|at| text.get(at));
        let gap = ahead.clone().take_while(|character| !is_word(character)).count();
        let count = gap + ahead.skip(gap).take_while(is_word).count();
        (count > 0).then_some((column.saturating_add_signed(count as isize * way), is_kill))
    }

    /// Cuts the text between the caret and `column`. It is added to the last cut if `continues` is set.
    fn kill_to(&mut self, column: usize, continues: bool) {
        let (_, caret) = self.current_line();
        let earlier = if continues { self.editor.yank_text() } else { String::new() };
        self.go_to_column(column.min(caret));
        self.editor.delete_str(column.abs_diff(caret));
        let cut = self.editor.yank_text();
        self.editor.set_yank_text(if column < caret { cut + &earlier } else { earlier + &cut });
        self.is_killing = true;
    }

    fn handle_key(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers) {
            // Terminals send Ctrl+_ as Ctrl+7.
            (Char('_' | '7' | '-'), CONTROL) => _ = self.editor.undo(),
            (Left, ALT) => self.editor.move_cursor(CursorMove::WordBack),
            (Right, ALT) => self.editor.move_cursor(CursorMove::WordForward),
            (Up, _) => self.move_by_row(-1, CursorMove::Up),
            (Down, _) => self.move_by_row(1, CursorMove::Down),
            (Char('u'), CONTROL) => _ = self.editor.delete_line_by_head(),
            // With Shift a movement would select, unseen, and the next key would replace that.
            (code, held) => _ = self.editor.input(KeyEvent::new(code, held - KeyModifiers::SHIFT)),
        }
    }

    /// Moves the caret by one wrapped row, or by `otherwise` if that leaves its line.
    fn move_by_row(&mut self, by: isize, otherwise: CursorMove) {
        let (text, caret) = (self.current_line().0, self.before_caret().len());
        let rows = breaks(text, self.width.get(), Wrap::Words);
        let current = rows.partition_point(|row| row.start <= caret) - 1;
        let Some(target) = current.checked_add_signed(by).and_then(|index| rows.get(index)) else {
            return self.editor.move_cursor(otherwise);
        };
        let offset = text[rows[current].start..caret].graphemes(true).count();
        let starts = text[target.clone()].grapheme_indices(true).map(|(at, _)| target.start + at);
        let places = starts.chain(Some(target.end).filter(|&end| end == text.len()));
        self.go_to_column(text[..places.take(offset + 1).last().unwrap_or(caret)].chars().count());
    }

    /// Moves the caret within its line. `CursorMove::Jump` cannot reach past column 65,535.
    fn go_to_column(&mut self, column: usize) {
        let (_, caret) = self.current_line();
        let way = if column < caret { CursorMove::Back } else { CursorMove::Forward };
        for _ in 0..column.abs_diff(caret) {
            self.editor.move_cursor(way);
        }
    }

    /// Lays out at most `most` rows around the caret, for a panel of `width`.
    pub fn lay_out(&self, width: u16, most: usize) -> Layout {
        let width = width.saturating_sub(UNUSABLE_WIDTH).into();
        self.width.set(width);
        let lines = self.editor.lines();
        let (line, _) = self.editor.cursor();
        let first = line.saturating_sub(most);
        let (mut rows, mut caret) = (Vec::new(), (0, 0));
        for (index, text) in lines.iter().enumerate().take(line + most + 1).skip(first) {
            let at = match index.cmp(&line) {
                Ordering::Less => text.len(),
                Ordering::Equal => self.before_caret().len(),
                Ordering::Greater => 0,
            };
            let start = text.floor_char_boundary((at / REACH).saturating_sub(1) * REACH);
            let before = Styled::plain(&text[start..at]);
            let offset = before.text().len();
            let styled = before.and(&text[at..text.floor_char_boundary(at + REACH)], theme::TEXT);
            for range in breaks(styled.text(), width, Wrap::Words) {
                if index == line && range.start <= offset {
                    let left = Row::from(styled.spans(range.start..offset.min(range.end)));
                    caret = (rows.len(), left.width().min(width));
                }
                rows.push(Row::from(styled.spans(range)));
            }
        }
        let top = (caret.0 + 1).saturating_sub(most);
        let window = Window::of(rows.len(), top, most, |index| rows[index].clone());
        Layout { window, caret: (caret.0 - top, caret.1) }
    }
}

impl Layout {
    /// Returns the height of the panel that it needs, with the borders.
    pub fn height(&self) -> u16 {
        self.window.rows.len() as u16 + 2
    }

    /// Draws the rows after `lead`, which is two cells wide. Returns the caret.
    pub fn draw(self, canvas: &mut Canvas, panel: &Panel, title: &Styled, lead: &str) -> Position {
        let Self { mut window, caret: (row, column) } = self;
        for (index, row) in window.rows.iter_mut().enumerate() {
            let lead = if index == 0 { lead } else { "  " };
            row.spans.insert(0, Span::styled(lead.to_owned(), theme::KEY));
        }
        panel.draw(canvas.buffer, title, &window);
        let inner = panel.inner();
        Position::new(inner.x + (lead.len() + column) as u16, inner.y + row as u16)
    }
}

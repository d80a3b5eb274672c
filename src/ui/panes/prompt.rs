//! Where the user types. tui-textarea edits the text; it does not wrap, so the drawing is ours.
//! No other file knows of it.

use std::cell::Cell;
use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Position;
use ratatui::text::Span;
use tui_textarea::{CursorMove, TextArea};
use unicode_segmentation::UnicodeSegmentation;

use super::{Canvas, Panel};
use crate::locale::tr;
use crate::plain;
use crate::ui::text::{Row, Styled, Window, Wrap, breaks};
use crate::ui::theme;

/// The borders and their padding, the lead, and a cell for the caret after a full row.
const UNUSABLE_WIDTH: u16 = 7;
/// How much of a longer line is laid out on either side of the caret.
const REACH: usize = 4096;
/// A paste with more lines or bytes than these is folded.
const UNFOLDED: (usize, usize) = (10, 1000);

#[derive(Default)]
pub struct Prompt {
    editor: TextArea<'static>,
    /// The width of the text when it was last laid out.
    width: Cell<usize>,
    /// Each long paste, after the label that stands for it.
    folded: Vec<(String, String)>,
    /// A `!` was typed at the very start.
    has_typed_bang: bool,
    /// The last key cut a word, so that the next one adds to what Ctrl+Y brings back.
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
    pub rows: Vec<Row>,
    caret: (usize, usize),
    more_above: bool,
    more_below: bool,
}

impl Prompt {
    /// Creates a field with `text`, and the caret at its end. Tab types a tab if `text` has one.
    pub fn holding(text: &str) -> Self {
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
        self.folded
            .iter()
            .fold(self.editor.lines().join("\n"), |text, (label, paste)| text.replace(label, paste))
    }

    pub fn start(&self) -> &str {
        &self.editor.lines()[0]
    }

    /// Whether the text is a shell command. Markdown and notebooks start with `!` too, so a paste counts only if it is one plain line.
    pub fn is_command(&self) -> bool {
        let is_plain = self.editor.lines().len() == 1 && !self.start().starts_with("![");
        self.start().starts_with('!') && (self.has_typed_bang || is_plain)
    }

    /// The text of the caret's line, up to the caret.
    pub fn before_caret(&self) -> &str {
        let (line, column) = self.editor.cursor();
        let text = &self.editor.lines()[line];
        &text[..byte_at(text, column)]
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
        if lines <= UNFOLDED.0 && text.len() <= UNFOLDED.1 {
            return self.insert(&text);
        }
        let size =
            if lines > 1 { plain::counted(lines, "line") } else { plain::size(text.len() as u64) };
        let label = tr(&format!("[Pasted text #{}: {size}]", self.folded.len() + 1)).into_owned();
        self.insert(&label);
        self.folded.push((label, text));
    }

    /// The columns of the labels in the caret's line.
    fn labels(&self) -> Vec<Range<usize>> {
        let text = &self.editor.lines()[self.editor.cursor().0];
        let places = self.folded.iter().flat_map(|(label, _)| text.match_indices(label.as_str()));
        places
            .map(|(at, label)| text[..at].chars().count()..text[..at + label.len()].chars().count())
            .collect()
    }

    /// Moves the caret up or down a row. Returns false if it is on the first or the last row already.
    pub fn go_by_row(&mut self, by: isize) -> bool {
        let before = self.editor.cursor();
        self.edit(if by < 0 { KeyCode::Up } else { KeyCode::Down }.into());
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
            self.has_typed_bang = key.code == KeyCode::Char('!');
        }
        let was_killing = std::mem::take(&mut self.is_killing);
        let is_held = |letter, held| (key.code, key.modifiers) == (KeyCode::Char(letter), held);
        let goes_back = key.code == KeyCode::Backspace
            || is_held('w', KeyModifiers::CONTROL)
            || is_held('h', KeyModifiers::CONTROL);
        let goes_on = key.code == KeyCode::Delete
            || is_held('d', KeyModifiers::CONTROL)
            || is_held('d', KeyModifiers::ALT);
        if let Some(label) = labels
            .iter()
            .find(|label| goes_back && label.end == before.1 || goes_on && label.start == before.1)
        {
            self.move_caret(if goes_back { -(label.len() as isize) } else { 0 });
            for _ in label.clone() {
                self.editor.delete_next_char();
            }
            return;
        }
        match self.word_reach(key, &labels) {
            Some((count, is_kill)) => self.go_by_word(count, is_kill, was_killing),
            None => self.handle_key(key),
        }
        let (line, column) = self.editor.cursor();
        if let Some(label) =
            self.labels().into_iter().find(|label| label.start < column && column < label.end)
        {
            let edge = if (line, column) < before { label.start } else { label.end };
            self.move_caret(edge as isize - column as isize);
        }
    }

    /// For one of readline's word keys: how many characters on it reaches, and whether it cuts them.
    fn word_reach(&self, key: KeyEvent, labels: &[Range<usize>]) -> Option<(isize, bool)> {
        use KeyCode::{Backspace, Char, Delete, Left, Right};
        const ALT: KeyModifiers = KeyModifiers::ALT;
        const CONTROL: KeyModifiers = KeyModifiers::CONTROL;
        let (way, is_kill) = match (key.code, key.modifiers) {
            (Char('w'), CONTROL) | (Backspace, ALT) => (-1, true),
            (Char('d') | Delete, ALT) => (1, true),
            (Char('b'), ALT) | (Left, ALT | CONTROL) => (-1, false),
            (Char('f'), ALT) | (Right, ALT | CONTROL) => (1, false),
            _ => return None,
        };
        let is_word = |character: &char| {
            if key.code == Char('w') {
                !character.is_whitespace()
            } else {
                character.is_alphanumeric()
            }
        };
        let (line, column) = self.editor.cursor();
        let text = Vec::from_iter(self.editor.lines()[line].chars());
        let places = std::iter::successors(column.checked_add_signed(way.min(0)), |at| {
            at.checked_add_signed(way)
        });
        let ahead = places
            .take_while(|at| !is_kill || !labels.iter().any(|label| label.contains(at)))
            .map_while(|at| text.get(at));
        let gap = ahead.clone().take_while(|character| !is_word(character)).count();
        let count = gap + ahead.skip(gap).take_while(|character| is_word(character)).count();
        (count > 0).then_some((count as isize * way, is_kill))
    }

    fn go_by_word(&mut self, count: isize, is_kill: bool, was_killing: bool) {
        if count < 0 || !is_kill {
            self.move_caret(count);
        }
        if is_kill {
            let earlier = if was_killing { self.editor.yank_text() } else { String::new() };
            self.editor.delete_str(count.unsigned_abs());
            let cut = self.editor.yank_text();
            self.editor.set_yank_text(if count < 0 { cut + &earlier } else { earlier + &cut });
            self.is_killing = true;
        }
    }

    fn handle_key(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers) {
            // Terminals send Ctrl+_ as Ctrl+7.
            (KeyCode::Char('_' | '7' | '-'), KeyModifiers::CONTROL) => drop(self.editor.undo()),
            (KeyCode::Left, KeyModifiers::ALT) => self.editor.move_cursor(CursorMove::WordBack),
            (KeyCode::Right, KeyModifiers::ALT) => self.editor.move_cursor(CursorMove::WordForward),
            (KeyCode::Up, _) => self.move_by_row(-1, CursorMove::Up),
            (KeyCode::Down, _) => self.move_by_row(1, CursorMove::Down),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => drop(self.editor.delete_line_by_head()),
            // With Shift a movement would select, unseen, and the next key would replace that.
            (code, modifiers) => {
                self.editor.input(KeyEvent::new(code, modifiers - KeyModifiers::SHIFT));
            }
        }
    }

    /// Moves the caret by one wrapped row, or by `otherwise` if that leaves its line.
    fn move_by_row(&mut self, by: isize, otherwise: CursorMove) {
        let (line, column) = self.editor.cursor();
        let text = &self.editor.lines()[line];
        let rows = breaks(text, self.width.get(), Wrap::Words);
        let caret = byte_at(text, column);
        let current = rows.partition_point(|row| row.start <= caret) - 1;
        let Some(target) = current.checked_add_signed(by).and_then(|index| rows.get(index)) else {
            return self.editor.move_cursor(otherwise);
        };
        let offset = text[rows[current].start..caret].graphemes(true).count();
        let starts = text[target.clone()].grapheme_indices(true).map(|(at, _)| target.start + at);
        let places = starts.chain(Some(target.end).filter(|&end| end == text.len()));
        let wanted = text[..places.take(offset + 1).last().unwrap_or(caret)].chars().count();
        self.move_caret(wanted as isize - column as isize);
    }

    /// Moves the caret by this many characters.
    fn move_caret(&mut self, by: isize) {
        for _ in 0..by.abs() {
            self.editor.move_cursor(if by < 0 { CursorMove::Back } else { CursorMove::Forward });
        }
    }

    /// Lays out at most `most` rows around the caret, for a panel of `width`.
    pub fn lay_out(&self, width: u16, most: usize) -> Layout {
        let width = width.saturating_sub(UNUSABLE_WIDTH).into();
        self.width.set(width);
        let lines = self.editor.lines();
        let (line, column) = self.editor.cursor();
        let first = line.saturating_sub(most);
        let (mut rows, mut caret) = (Vec::new(), (0, 0));
        for (index, text) in lines.iter().enumerate().take(line + most + 1).skip(first) {
            let at = match index.cmp(&line) {
                std::cmp::Ordering::Less => text.len(),
                std::cmp::Ordering::Equal => byte_at(text, column),
                std::cmp::Ordering::Greater => 0,
            };
            let start = text.floor_char_boundary((at / REACH).saturating_sub(1) * REACH);
            let before = Styled::new(&text[start..at], theme::TEXT);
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
        Layout {
            more_above: top > 0,
            more_below: rows.len() > top + most,
            rows: rows.into_iter().skip(top).take(most).collect(),
            caret: (caret.0 - top, caret.1),
        }
    }
}

impl Layout {
    /// Draws the rows after `lead`, which is two cells wide. Returns the caret.
    pub fn draw(
        self,
        canvas: &mut Canvas,
        panel: &Panel,
        title: &Styled,
        lead: &'static str,
    ) -> Position {
        let Self { mut rows, caret, more_above, more_below } = self;
        for (index, row) in rows.iter_mut().enumerate() {
            row.spans.insert(0, Span::styled(if index == 0 { lead } else { "  " }, theme::KEY));
        }
        panel.draw(
            canvas.buffer,
            title,
            &Window { rows, more_above, more_below, ..Window::default() },
        );
        let inner = panel.inner();
        Position::new(inner.x + (lead.len() + caret.1) as u16, inner.y + caret.0 as u16)
    }
}

fn byte_at(text: &str, column: usize) -> usize {
    text.char_indices().nth(column).map_or(text.len(), |(at, _)| at)
}

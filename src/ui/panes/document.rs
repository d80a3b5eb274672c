//! Blocks, one below the other, of which only those in view are laid out.

use std::cell::{Cell, RefCell, RefMut};

use ratatui::style::Modifier;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::{band, selection};
use crate::locale::{padded, t};
use crate::page::{Bar, Block, BlockKind, Body, UNSURE};
use crate::plain;
use crate::ui::text::{Budget, Code, Lines, Row, Scroll, Styled, Window, Wrap, fitted};
use crate::ui::theme;

const INDENT: &str = "  ";

/// A scrollable page. Each title and each line of a body is one item of its [`Scroll`].
#[derive(Default)]
pub struct Document {
    parts: Vec<Part>,
    scroll: RefCell<Scroll>,
    /// The selected block, which is kept in view.
    selected: Cell<usize>,
}

/// A block, with what its layout needs.
struct Part {
    block: Block,
    /// The item that is its title.
    first_item: usize,
    /// The lines of a body that is text.
    code: Code,
    label_width: usize,
    note_width: usize,
}

impl Part {
    fn new(block: Block, first_item: usize) -> Self {
        let (code, bars) = match &block.body {
            Body::Text(text) => (Code::new("", Lines::of(text)), &[][..]),
            Body::Code(language, text) => (Code::new(language, Lines::of(text)), &[][..]),
            Body::Facts(_) | Body::Shaded(_) => Default::default(),
            Body::Bars(bars) => (Code::default(), &bars[..]),
        };
        let note_width = bars.iter().map(|bar| bar.note.width()).fold(0, usize::max);
        Self { first_item, code, label_width: block.body.label_width(), note_width, block }
    }

    fn line_count(&self) -> usize {
        match &self.block.body {
            Body::Facts(facts) => facts.len(),
            Body::Bars(bars) => bars.len(),
            Body::Shaded(lines) => lines.len(),
            Body::Text(_) | Body::Code(..) => self.code.lines.len(),
        }
    }

    fn title_rows(&self, mark: &'static str, width: usize) -> Vec<Row> {
        let style = match self.block.kind {
            BlockKind::Plain => theme::STRONG,
            BlockKind::Thought => theme::THOUGHT,
            BlockKind::Action => theme::ACTION,
            BlockKind::User => theme::KEY,
            BlockKind::Problem => theme::BAD.patch(theme::STRONG),
        };
        let title = Styled::new(&plain::clip(&self.block.title, 600), style);
        title.hanging(&[Span::styled(mark, theme::ATTENTION)], width, Wrap::Words)
    }

    /// Lays out one line of the body.
    fn line_rows(&self, index: usize, width: usize, budget: &mut Budget) -> Vec<Row> {
        let indent = [Span::raw(INDENT)];
        let mut code = || self.code.segment(index, budget);
        match &self.block.body {
            Body::Facts(facts) => {
                let (name, value) = &facts[index];
                let name = padded(Styled::plain(name).text(), self.label_width);
                let name = Span::styled(format!("{INDENT}{name}  "), theme::DIM);
                Styled::plain(value).hanging(&[name], width, Wrap::Words)
            }
            Body::Bars(bars) => vec![self.bar_row(&bars[index], width)],
            Body::Shaded(lines) => {
                let shaded = |line: Styled, (text, probability): &(String, f32)| match *probability
                {
                    low if low < UNSURE / 2.0 => {
                        line.and(text, theme::REMOVED_WORD.add_modifier(Modifier::UNDERLINED))
                    }
                    low if low < UNSURE => {
                        line.and(text, theme::HIT.add_modifier(Modifier::UNDERLINED))
                    }
                    _ => line.and(text, theme::TEXT),
                };
                lines[index].iter().fold(Styled::default(), shaded).hanging(
                    &indent,
                    width,
                    Wrap::Anywhere,
                )
            }
            Body::Code("diff", _) => diff_rows(&self.code.lines, index, width),
            Body::Code(..) => code().hanging(&indent, width, Wrap::Anywhere),
            Body::Text(_) => code().hanging(&indent, width, Wrap::Words),
        }
    }

    fn bar_row(&self, bar: &Bar, width: usize) -> Row {
        let room = width.saturating_sub(self.label_width + self.note_width + 6).min(80);
        let style = if bar.is_current { theme::STRONG } else { theme::TEXT };
        let label = padded(&bar.label, self.label_width);
        let mut line = Styled::new(&format!("{INDENT}{label}  "), style);
        let styles = [theme::ACCENT, theme::GOOD, theme::INLINE_CODE, theme::DIM];
        let mut spare = room + 2;
        for (shade, count) in bar.cells(room) {
            line.push(&Bar::SHADES[shade].repeat(count), styles[shade]);
            spare -= count;
        }
        line.and(&" ".repeat(spare), theme::TEXT).and(&bar.note, style).row(width)
    }
}

/// Lays out one segment of a unified diff, on the colour of its line.
fn diff_rows(lines: &Lines, index: usize, width: usize) -> Vec<Row> {
    let segment = lines.get(index);
    let style = match lines.get(lines.segments_of(segment.line).start).text.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => theme::DIM,
        [b'+', ..] => theme::ADDED,
        [b'-', ..] => theme::REMOVED,
        [b' ', ..] => theme::TEXT,
        _ => theme::DIM,
    };
    let room = width.saturating_sub(INDENT.len());
    let rows = Styled::plain(&segment.text).rows(room, Wrap::Anywhere);
    rows.into_iter().map(|row| band(INDENT, row, room, style)).collect()
}

/// Lays out all of `blocks`, which have to be short.
pub fn rows(blocks: &[Block], width: usize, budget: &mut Budget) -> Vec<Row> {
    let mut rows = Vec::new();
    for block in blocks {
        let part = Part::new(block.clone(), 0);
        rows.extend(part.title_rows("", width));
        rows.extend((0..part.line_count()).flat_map(|index| part.line_rows(index, width, budget)));
    }
    rows
}

impl Document {
    /// Replaces the blocks, and keeps the scroll position.
    pub fn fill(&mut self, blocks: Vec<Block>) {
        self.parts.clear();
        for block in blocks {
            self.parts.push(Part::new(block, self.item_count()));
        }
    }

    /// Adds `text` to the last block if that is called `title`, or else to a new one.
    pub fn stream(&mut self, title: &str, text: &str) {
        if self.parts.last().is_none_or(|last| last.block.title != title) {
            self.parts.push(Part::new(Block::text(title, ""), self.item_count()));
        }
        if let Some(last) = self.parts.last_mut()
            && let Body::Text(whole) = &mut last.block.body
        {
            whole.push_str(text);
            last.code.lines.push(text);
        }
    }

    fn item_count(&self) -> usize {
        self.parts.last().map_or(0, |last| last.first_item + 1 + last.line_count())
    }

    pub fn scroll(&self) -> RefMut<'_, Scroll> {
        self.scroll.borrow_mut()
    }

    pub fn scroll_mut(&mut self) -> &mut Scroll {
        self.scroll.get_mut()
    }

    /// Moves the selection by this many blocks, and scrolls it to the top.
    pub fn select(&mut self, by: isize) {
        let last = self.parts.len().saturating_sub(1);
        self.selected.update(|selected| selected.saturating_add_signed(by).min(last));
        let part = self.parts.get(self.selected.get());
        self.scroll().put_on_top(part.map_or(0, |part| part.first_item));
    }

    /// Returns a name and the text of the whole page, or else of the selected block.
    pub fn text(&self, whole: bool) -> Option<(String, String)> {
        let titled = |Part { block, .. }: &Part| {
            format!("{}\n{}\n\n", block.title, block.body.as_text().trim_end())
        };
        let selected = &self.parts.get(self.selected.get())?.block;
        Some(match whole {
            true => (t!("page-name-when-copied"), self.parts.iter().map(titled).collect()),
            false => (format!("“{}”", fitted(&selected.title, 24)), selected.body.as_text()),
        })
    }

    /// Lays out the rows in view. If `marks` is set, the selected block has a mark.
    pub fn window(&self, size: (usize, usize), marks: bool, budget: &mut Budget) -> Window {
        let (width, height) = size;
        let part_of = |item: usize| self.parts.partition_point(|part| part.first_item <= item) - 1;
        let window = self.scroll().window(self.item_count(), height, |item| {
            let index = part_of(item);
            let part = &self.parts[index];
            if item > part.first_item {
                return part.line_rows(item - part.first_item - 1, width, budget);
            }
            let mark = if marks { selection(index == self.selected.get()).0 } else { "" };
            (index > 0).then(Row::default).into_iter().chain(part.title_rows(mark, width)).collect()
        });
        if !window.items.is_empty() {
            let (first, last) = (part_of(window.items.start), part_of(window.items.end - 1));
            let in_view = self.selected.get().clamp(first, last);
            budget.ran_out |= self.selected.replace(in_view) != in_view;
        }
        window
    }
}

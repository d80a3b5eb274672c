//! Blocks, one below the other, of which only those in view are laid out.

use std::cell::{Cell, RefCell, RefMut};

use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use crate::locale::{padded, tr};
use crate::page::{Bar, Block, Body, Mood};
use crate::ui::text::{Budget, Code, Lines, Row, Scroll, Styled, Window, Wrap, fitted};
use crate::ui::theme;

const INDENT: &str = "  ";

pub struct Document {
    parts: Vec<Part>,
    /// The item that is each part's title, and then the number of items.
    starts: Vec<usize>,
    scroll: RefCell<Scroll>,
    /// The selected block, which is kept in view.
    selected: Cell<usize>,
}

struct Part {
    block: Block,
    /// The lines of a body that is text.
    code: Code,
    /// The widest name or label, and the widest note.
    columns: (usize, usize),
}

impl Part {
    fn new(mut block: Block) -> Self {
        let translate = |text: &mut String| *text = tr(text).into();
        match &mut block.body {
            Body::Facts(facts) => {
                for (name, value) in facts {
                    if !["Task", "Comment", "Project", "Changed"].contains(&name.as_str()) {
                        translate(value);
                    }
                    translate(name);
                }
            }
            Body::Bars(bars) => {
                for bar in bars {
                    translate(&mut bar.label);
                    translate(&mut bar.note);
                }
            }
            Body::Text(_) | Body::Code(..) => {}
        }
        let code = match &block.body {
            Body::Text(text) | Body::Code("diff", text) => Code::new("", Lines::of(text)),
            Body::Code(language, text) => Code::new(language, Lines::of(text)),
            Body::Facts(_) | Body::Bars(_) => Code::default(),
        };
        let widest = |texts: Vec<&String>| texts.iter().map(|text| text.width()).max().unwrap_or(0);
        let columns = match &block.body {
            Body::Facts(facts) => (widest(facts.iter().map(|(name, _)| name).collect()), 0),
            Body::Bars(bars) => (
                widest(bars.iter().map(|bar| &bar.label).collect()),
                widest(bars.iter().map(|bar| &bar.note).collect()),
            ),
            Body::Text(_) | Body::Code(..) => (0, 0),
        };
        Self { block, code, columns }
    }

    fn len(&self) -> usize {
        match &self.block.body {
            Body::Facts(facts) => facts.len(),
            Body::Bars(bars) => bars.len(),
            Body::Text(_) | Body::Code(..) => self.code.lines.len(),
        }
    }

    fn title(&self, mark: &'static str, width: usize) -> Vec<Row> {
        let style = match self.block.mood {
            Mood::Plain => theme::STRONG,
            Mood::Thought => theme::THOUGHT,
            Mood::Action => theme::ACTION,
            Mood::User => theme::KEY,
            Mood::Trouble => theme::BAD.patch(theme::STRONG),
        };
        Styled::said(&crate::plain::clip(&self.block.title, 600), style).hanging(
            &[Span::styled(mark, theme::ATTENTION)],
            width,
            Wrap::Words,
        )
    }

    /// Lays out one line of the body. `indent` leads each row.
    fn rows(
        &self,
        index: usize,
        indent: &'static str,
        width: usize,
        budget: &mut Budget,
    ) -> Vec<Row> {
        let (column, lead) = (self.columns.0, [Span::raw(indent)]);
        match &self.block.body {
            Body::Facts(facts) => {
                let name = padded(&fitted_in_place(&facts[index].0, column), column);
                let name = Span::styled(format!("{indent}{name}  "), theme::DIM);
                Styled::new(&facts[index].1, theme::TEXT).hanging(&[name], width, Wrap::Words)
            }
            Body::Bars(bars) => vec![bar(&bars[index], self.columns, width)],
            Body::Code("diff", _) => {
                let lines = &self.code.lines;
                let start = lines.segments_of(lines.get(index).line).start;
                let style = diff_style(&lines.get(start).text);
                let room = width.saturating_sub(indent.len());
                let rows =
                    Styled::new(&lines.get(index).text, theme::TEXT).rows(room, Wrap::Anywhere);
                let banded =
                    |row| Row::from([lead.to_vec(), super::band(row, room, style)].concat());
                rows.into_iter().map(banded).collect()
            }
            Body::Code(..) => {
                self.code.segment(index, budget).hanging(&lead, width, Wrap::Anywhere)
            }
            Body::Text(_) => Styled::new(&self.code.lines.get(index).text, theme::TEXT).hanging(
                &lead,
                width,
                Wrap::Words,
            ),
        }
    }
}

/// Cuts `text` to `width`, and keeps its leading spaces.
fn fitted_in_place(text: &str, width: usize) -> String {
    Styled::new(text, theme::TEXT).row(width).to_string()
}

fn diff_style(line: &str) -> Style {
    match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => theme::DIM,
        [b'+', ..] => theme::ADDED,
        [b'-', ..] => theme::REMOVED,
        [b' ', ..] => theme::TEXT,
        _ => theme::DIM,
    }
}

fn bar(bar: &Bar, (labels, notes): (usize, usize), width: usize) -> Row {
    let room = width.saturating_sub(labels + notes + 6).min(80);
    let style = if bar.label.starts_with('▸') { theme::STRONG } else { theme::TEXT };
    let mut line = Styled::new(
        &format!("{INDENT}{}  ", padded(&fitted_in_place(&bar.label, labels), labels)),
        style,
    );
    let cells = bar.cells(room);
    let styles = [theme::ACCENT, theme::GOOD, theme::INLINE_CODE, theme::DIM];
    for &(shade, count) in &cells {
        line.push(&Bar::SHADES[shade].repeat(count), styles[shade]);
    }
    line.push(
        &" ".repeat(room + 2 - cells.iter().map(|(_, count)| count).sum::<usize>()),
        theme::TEXT,
    );
    line.and(&fitted_in_place(&bar.note, notes), style).row(width)
}

/// Lays out all of `blocks`, which have to be short.
pub fn rows(blocks: &[Block], width: usize, budget: &mut Budget) -> Vec<Row> {
    let mut rows = Vec::new();
    for part in blocks.iter().cloned().map(Part::new) {
        rows.extend(part.title("", width));
        rows.extend((0..part.len()).flat_map(|index| part.rows(index, INDENT, width, budget)));
    }
    rows
}

impl Default for Document {
    fn default() -> Self {
        Self {
            parts: Vec::new(),
            starts: vec![0],
            scroll: Scroll::from_top().into(),
            selected: Cell::new(0),
        }
    }
}

impl Document {
    /// Replaces the blocks, and keeps the scroll position.
    pub fn fill(&mut self, blocks: Vec<Block>) {
        self.parts = blocks.into_iter().map(Part::new).collect();
        self.count();
    }

    /// Adds `text` to the last block if that is called `title`, or else to a new one.
    pub fn stream(&mut self, title: &str, text: &str) {
        if self.parts.last().is_none_or(|last| last.block.title != title) {
            self.parts.push(Part::new(Block::text(title, "")));
        }
        if let Some(Part { block: Block { body: Body::Text(whole), .. }, code, .. }) =
            self.parts.last_mut()
        {
            whole.push_str(text);
            code.lines.push(text);
        }
        self.count();
    }

    fn count(&mut self) {
        let ends = self.parts.iter().scan(0, |end, part| {
            *end += 1 + part.len();
            Some(*end)
        });
        self.starts = [0].into_iter().chain(ends).collect();
    }

    pub fn scroll(&self) -> RefMut<'_, Scroll> {
        self.scroll.borrow_mut()
    }

    pub fn scroll_mut(&mut self) -> &mut Scroll {
        self.scroll.get_mut()
    }

    pub fn select(&mut self, by: isize) {
        let last = self.parts.len().saturating_sub(1);
        self.selected.update(|selected| selected.saturating_add_signed(by).min(last));
        self.scroll().put_on_top(self.starts[self.selected.get()]);
    }

    /// The selected block's title and text, or else those of the whole.
    pub fn text(&self, whole: bool) -> Option<(String, String)> {
        let spelled = |part: &Part| {
            format!("{}\n{}\n\n", part.block.title, part.block.body.as_text().trim_end())
        };
        let selected = &self.parts.get(self.selected.get())?.block;
        Some(match whole {
            true => ("this page".into(), self.parts.iter().map(spelled).collect()),
            false => (format!("“{}”", fitted(&selected.title, 24)), selected.body.as_text()),
        })
    }

    /// Lays out the rows in view. If `marks` is set, the selected block has a mark.
    pub fn window(
        &self,
        (width, height): (usize, usize),
        marks: bool,
        budget: &mut Budget,
    ) -> Window {
        let Self { parts, starts, scroll, selected } = self;
        let part_of = |item: usize| starts.partition_point(|&start| start <= item) - 1;
        let window = scroll.borrow_mut().window(starts[parts.len()], height, |item| {
            let part = part_of(item);
            match item - starts[part] {
                0 => {
                    let (mark, _) = super::selection(part == selected.get());
                    let title = parts[part].title(if marks { mark } else { "" }, width);
                    (part > 0).then(Row::default).into_iter().chain(title).collect()
                }
                line => parts[part].rows(line - 1, INDENT, width, budget),
            }
        });
        if !window.items.is_empty() {
            let in_view =
                selected.get().clamp(part_of(window.items.start), part_of(window.items.end - 1));
            budget.ran_out |= selected.replace(in_view) != in_view;
        }
        window
    }
}

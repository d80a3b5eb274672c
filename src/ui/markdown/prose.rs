//! Lays out one piece of Markdown.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use super::table::Table;
use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;

pub fn prose(source: &str, indent: usize, width: usize) -> Vec<Row> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut renderer = Renderer { width, ..Renderer::default() };
    renderer.margins.push(Margin::item(" ".repeat(indent)));
    for event in Parser::new_ext(source, options) {
        renderer.handle(event);
    }
    renderer.end_block();
    if renderer.rows.is_empty() {
        // A link definition, which the parser swallows. The links to it are in other pieces.
        return Styled::new(source.trim_end(), theme::DIM).rows(width, Wrap::Words);
    }
    renderer.rows
}

/// Turns the parser's events into rows.
#[derive(Default)]
struct Renderer {
    width: usize,
    rows: Vec<Row>,
    text: Styled,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, or `None` for bullets.
    lists: Vec<Option<u64>>,
    /// Each open link's address, and where its text starts.
    links: Vec<(String, usize)>,
    table: Option<Table>,
}

/// What leads the next row of a quote or list item, and what leads those after it.
struct Margin {
    next: Span<'static>,
    later: Span<'static>,
}

impl Margin {
    fn item(marker: String) -> Self {
        let next = Span::styled(marker, theme::ACCENT);
        Self { later: Span::raw(" ".repeat(next.width())), next }
    }
}

impl Renderer {
    fn handle(&mut self, event: Event) {
        let style = self.styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(tag) => {
                let added = self.start(tag);
                self.styles.push(style.patch(added));
            }
            Event::End(tag) => {
                self.styles.pop();
                self.end(tag);
            }
            Event::Code(code) => self.text.push(&code, style.patch(theme::INLINE_CODE)),
            Event::InlineHtml(tag) if ["<br>", "<br/>", "<br />"].contains(&&*tag) => {
                self.text.push("\n", style)
            }
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.text.push(&text, style),
            // Models mean their line breaks, as people do in a comment box.
            Event::SoftBreak | Event::HardBreak => self.text.push("\n", style),
            Event::TaskListMarker(done) => {
                self.margins.pop();
                self.margins.push(Margin::item(if done { "[✓] " } else { "[ ] " }.into()));
            }
            Event::Rule => self.add(vec![Row::styled("─".repeat(self.room()), theme::BORDER)]),
        }
    }

    /// Opens an element. Returns the style that it adds to its text.
    fn start(&mut self, tag: Tag) -> Style {
        match tag {
            Tag::Emphasis => return Modifier::ITALIC.into(),
            Tag::Strong | Tag::TableHead => return theme::STRONG,
            Tag::Strikethrough => return Modifier::CROSSED_OUT.into(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.text.text().len()));
                return theme::LINK;
            }
            _ => self.end_block(),
        }
        match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => {
                return theme::HEADING.add_modifier(Modifier::UNDERLINED);
            }
            Tag::Heading { .. } => return theme::HEADING,
            Tag::CodeBlock(_) => return theme::INLINE_CODE,
            Tag::BlockQuote(_) => {
                let bar = Span::styled("▎ ", theme::DIM);
                self.margins.push(Margin { next: bar.clone(), later: bar });
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => self.margins.push(Margin::item(match self.lists.last_mut() {
                Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                _ => "• ".into(),
            })),
            Tag::Table(alignments) => self.table = Some(Table::new(alignments)),
            _ => {}
        }
        theme::TEXT
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {}
            TagEnd::Link | TagEnd::Image => {
                let (address, start) = self.links.pop().unwrap_or_default();
                if self.text.text().get(start..) != Some(&address) {
                    self.text.push(&format!(" ({address})"), theme::DIM);
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.text);
                if let Some(table) = &mut self.table {
                    table.cells.push(cell);
                }
            }
            TagEnd::Table => {
                let rows = self.table.take().map(|table| table.rows(self.room()));
                self.add(rows.unwrap_or_default());
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.end_block();
                // An empty item still shows its marker.
                if self.margins.last().is_some_and(|margin| margin.next != margin.later) {
                    self.add(vec![Row::default()]);
                }
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            _ => self.end_block(),
        }
    }

    fn end_block(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.text().is_empty() {
            let mut rows = text.rows(self.room(), Wrap::Words);
            rows.pop_if(|_| text.text().ends_with('\n'));
            self.add(rows);
        }
    }

    /// Returns how many margins are drawn, and how wide they are. Deep nesting stops at half the width.
    fn margin(&self) -> (usize, usize) {
        let totals = self.margins.iter().scan(0, |total, margin| {
            *total += margin.later.width();
            Some(*total)
        });
        let fitting = totals.take_while(|&total| total <= self.width / 2);
        (1..).zip(fitting).last().unwrap_or((0, 0))
    }

    fn room(&self) -> usize {
        self.width - self.margin().1
    }

    fn add(&mut self, rows: Vec<Row>) {
        let (drawn, _) = self.margin();
        for mut row in rows {
            let lead =
                |margin: &mut Margin| std::mem::replace(&mut margin.next, margin.later.clone());
            row.spans.splice(..0, self.margins[..drawn].iter_mut().map(lead));
            self.rows.push(row);
        }
    }
}

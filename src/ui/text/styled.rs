//! Styled text, made safe on the way in and wrapped by display width on the way out.

use std::ops::Range;

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Row;
use crate::bus::{Colour, StyledLine};
use crate::plain;
use crate::ui::theme;

/// Terminals disagree on whether this makes the sign before it two cells wide, so it is not drawn.
const AS_EMOJI: char = '\u{fe0f}';

#[derive(Clone, Copy, PartialEq)]
pub enum Wrap {
    Words,
    /// Breaks after a space, or else after punctuation. No space vanishes at the end of a row.
    Code,
    /// Breaks at any cell.
    Anywhere,
}

#[derive(Clone, Default)]
pub struct Styled {
    /// The text, which holds no control character but the newline.
    text: String,
    /// Where each run of one style ends.
    runs: Vec<(usize, Style)>,
}

impl Styled {
    pub fn new(text: &str, style: Style) -> Self {
        Self::default().and(text, style)
    }

    /// Creates text with no style.
    pub fn plain(text: &str) -> Self {
        Self::new(text, theme::TEXT)
    }

    /// Creates text from `runs`, each of which says where its style ends.
    pub fn of_runs(text: &str, runs: &[(usize, Style)]) -> Self {
        let (mut styled, mut start) = (Self::default(), 0);
        for &(end, style) in runs {
            let end = text.floor_char_boundary(end).max(start);
            styled.push(&text[start..end], style);
            start = end;
        }
        styled.and(&text[start..], Style::new())
    }

    /// Creates text from a line of a command's output, with its colours.
    pub fn of_output(line: &StyledLine) -> Self {
        let mut styled = Self::default();
        for (style, text) in line {
            let fg = style.colour.map(|colour| match colour {
                Colour::Indexed(index) => Color::Indexed(index),
                Colour::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
            });
            let dimmed = if style.dim { Style::new().dim() } else { theme::TEXT };
            styled.push(text, Style { fg, ..if style.bold { theme::STRONG } else { dimmed } });
        }
        styled
    }

    pub fn then(mut self, other: Self) -> Self {
        self.runs.extend(other.runs.into_iter().map(|(end, style)| (self.text.len() + end, style)));
        self.text.push_str(&other.text);
        self
    }

    /// Puts `base` under every style in the text.
    pub fn on(mut self, base: Style) -> Self {
        for (_, style) in &mut self.runs {
            *style = base.patch(*style);
        }
        self
    }

    pub fn and(mut self, text: &str, style: Style) -> Self {
        self.push(text, style);
        self
    }

    /// Adds `text` after a gap of two cells, unless it is empty.
    pub fn beside(self, text: &str, style: Style) -> Self {
        if text.is_empty() { self } else { self.and("  ", style).and(text, style) }
    }

    pub fn push(&mut self, text: &str, style: Style) {
        let is_special = |sign| sign == '\t' || sign == AS_EMOJI || plain::is_hidden(sign);
        let mut rest = text;
        while let Some(at) = rest.find(is_special) {
            let (special, after) = rest[at..].split_at(rest[at..].ceil_char_boundary(1));
            self.run(&rest[..at], style);
            match special {
                "\t" => self.run("    ", style),
                _ if special.starts_with(AS_EMOJI) => {}
                _ => self.run(&plain::visible(special), theme::SPELLED),
            }
            rest = after;
        }
        self.run(rest, style);
    }

    fn run(&mut self, text: &str, style: Style) {
        self.text.push_str(text);
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some((end, last)) if *last == style => *end = self.text.len(),
            _ => self.runs.push((self.text.len(), style)),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn width(&self) -> usize {
        self.text.graphemes(true).map(str::width).sum()
    }

    pub fn spans(&self, range: Range<usize>) -> Vec<Span<'static>> {
        let mut start = range.start;
        let first = self.runs.partition_point(|(end, _)| *end <= start);
        let mut spans = Vec::new();
        for &(end, style) in &self.runs[first..] {
            if start >= range.end {
                break;
            }
            let end = end.min(range.end);
            spans.push(Span::styled(self.text[start..end].to_owned(), style));
            start = end;
        }
        spans
    }

    /// Wraps the text to `width`. There is always at least one row.
    pub fn rows(&self, width: usize, wrap: Wrap) -> Vec<Row> {
        let row = |range: Range<usize>| {
            let kept = match wrap {
                Wrap::Words => self.text[range.clone()].trim_end_matches(' ').len(),
                Wrap::Code | Wrap::Anywhere => range.len(),
            };
            Row::from(self.spans(range.start..range.start + kept))
        };
        breaks(&self.text, width, wrap).into_iter().map(row).collect()
    }

    /// Wraps a line of code. The rows after the first are indented a little further than it is.
    pub fn code_rows(&self, width: usize) -> Vec<Row> {
        let first = breaks(&self.text, width, Wrap::Code).swap_remove(0);
        let (at, mut rows) = (first.end, vec![Row::from(self.spans(first))]);
        let indent = (self.text.len() - self.text.trim_start_matches(' ').len() + 2).min(width / 3);
        if at < self.text.len() {
            rows.extend(breaks(&self.text[at..], width - indent, Wrap::Code).into_iter().map(
                |row| {
                    let spans = self.spans(at + row.start..at + row.end);
                    Row::from_iter([Span::raw(" ".repeat(indent))].into_iter().chain(spans))
                },
            ));
        }
        rows
    }

    /// Wraps the text with a hanging indent: `first` leads the first row, and blanks lead the others.
    pub fn hanging(&self, first: &[Span<'static>], width: usize, wrap: Wrap) -> Vec<Row> {
        let indent: usize = first.iter().map(Span::width).sum();
        let blank = [Span::raw(" ".repeat(indent))];
        let mut rows = self.rows(width.saturating_sub(indent), wrap);
        for (index, row) in rows.iter_mut().enumerate() {
            let lead = if index == 0 { first } else { &blank };
            row.spans.splice(..0, lead.iter().cloned());
        }
        rows
    }

    /// Cuts the text to one row, which ends in an ellipsis if there was more.
    pub fn row(&self, width: usize) -> Row {
        let rows = breaks(&self.text, width, Wrap::Anywhere);
        if rows.len() == 1 {
            return Row::from(self.spans(0..self.text.len()));
        }
        let start = &self.text[rows[0].clone()];
        let kept = breaks(start, width.saturating_sub(1), Wrap::Anywhere).swap_remove(0);
        let mut row = Row::from(self.spans(kept));
        row.push_span(Span::styled("…", theme::DIM));
        row
    }
}

/// Cuts `text` to one row of at most `width` cells.
pub fn fitted(text: &str, width: usize) -> String {
    Styled::plain(&plain::one_line(text, 4 * width + 4)).row(width).to_string()
}

/// Returns the byte range of each row. With [`Wrap::Words`], spaces at a break stay on the row before it,
/// past `width` if need be; Chinese and Japanese break between any two characters.
pub fn breaks(text: &str, width: usize, wrap: Wrap) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used) = (0, 0);
    // The latest place where the row could end, and the width used up to there.
    let mut chance = None;
    let (mut may_break, mut is_at_space, mut has_word, mut previous) = (false, false, false, "");
    for (at, grapheme) in text.grapheme_indices(true) {
        if grapheme == "\n" {
            rows.push(start..at);
            (start, used, chance) = (at + 1, 0, None);
            continue;
        }
        let cells = if grapheme.len() == 1 { 1 } else { grapheme.width() };
        let hangs = wrap == Wrap::Words && grapheme == " ";
        let closes = cells > 1 && "，。、；：！？）》」』】".contains(grapheme);
        if wrap == Wrap::Words && !hangs && !closes && (may_break || cells > 1) && used > 0 {
            chance = Some((at, used));
        }
        if wrap == Wrap::Code && grapheme != " " {
            let is_after_space = previous == " " && has_word;
            let is_after_sign = matches!(previous, "," | "(" | "[" | "{" | "." | "/" | "=");
            // A space is the better place, unless it would leave most of the row empty.
            let has_space = is_at_space && chance.is_some_and(|(_, taken)| 2 * taken > width);
            if used > 0 && (is_after_space || (is_after_sign || cells > 1) && !has_space) {
                (chance, is_at_space) = (Some((at, used)), is_after_space);
            }
            has_word = true;
        }
        previous = grapheme;
        while !hangs && used > 0 && used + cells > width {
            let (end, taken) = chance.take().unwrap_or((at, used));
            rows.push(start..end);
            (start, used) = (end, used - taken);
        }
        used += cells;
        may_break = hangs || cells > 1;
    }
    rows.push(start..text.len());
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        let rows = Styled::new(text, theme::TEXT).rows(width, Wrap::Words);
        rows.iter().map(Row::to_string).collect()
    }

    #[test]
    fn words_stay_whole_where_they_can() {
        assert_eq!(wrapped("one two three\nfourteen", 7), ["one two", "three", "fourtee", "n"]);
    }

    #[test]
    fn wide_characters_count_double_and_punctuation_stays_with_its_word() {
        assert_eq!(wrapped("⚠\u{fe0f}x", 2), ["⚠x"]);
        assert_eq!(wrapped("用户服务。好", 8), ["用户服", "务。好"]);
        assert_eq!(wrapped("👩‍🔬👩‍🔬👩‍🔬", 5), ["👩‍🔬👩‍🔬", "👩‍🔬"]);
    }

    #[test]
    fn code_wraps_between_words_under_its_own_indent() {
        let rows = |text, width| {
            Styled::plain(text).code_rows(width).into_iter().map(|row| row.to_string())
        };
        assert!(
            rows("    total = price(item, count)", 24)
                .eq(["    total = price(item, ", "      count)"])
        );
        assert!(rows("first.second.third", 14).eq(["first.second.", "  third"]));
        assert!(rows("  abcdefghijkl", 9).eq(["  abcdefg", "   hijkl"]));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn rows_fit_and_lose_nothing(text in "[ab 中。😀\t\x1b\u{301}]{0,60}", width in 2..20usize) {
            let styled = Styled::new(&text, theme::TEXT);
            let code = styled.rows(width, Wrap::Code);
            prop_assert_eq!(code.iter().map(Row::to_string).collect::<String>(), styled.text());
            let rows = styled.rows(width, Wrap::Anywhere);
            prop_assert_eq!(rows.iter().map(Row::to_string).collect::<String>(), styled.text());
            prop_assert!(!styled.text().contains(char::is_control));
            for row in rows.iter().chain(&styled.rows(width, Wrap::Words)) {
                prop_assert!(row.width() <= width);
            }
        }
    }
}

//! Fits a Markdown table into a width.

use pulldown_cmark::Alignment;
use ratatui::text::Span;

use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;

const SEPARATOR: &str = " │ ";
const NARROWEST_COLUMN: usize = 4;

pub struct Table {
    alignments: Vec<Alignment>,
    /// The cells, row by row, with the header first. The parser fills short rows up.
    pub cells: Vec<Styled>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn rows(&self, width: usize) -> Vec<Row> {
        let Some(widths) = self.widths(width) else {
            return self.records(width);
        };
        let mut rows = Vec::new();
        for (index, cells) in self.cells.chunks(widths.len()).enumerate() {
            rows.extend(self.row(cells, &widths));
            if index == 0 {
                let rules: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
                rows.push(Span::styled(rules.join("─┼─"), theme::BORDER).into());
            }
        }
        rows
    }

    /// Chooses the column widths, narrowing the widest first. Returns `None` if the columns cannot stand side by side.
    fn widths(&self, width: usize) -> Option<Vec<usize>> {
        let columns = self.alignments.len();
        let room = width.checked_sub(3 * columns.checked_sub(1)?)?;
        let mut wanted = vec![1; columns];
        for (index, cell) in self.cells.iter().enumerate() {
            wanted[index % columns] = cell.width().max(wanted[index % columns]);
        }
        let capped = |cap: usize| wanted.iter().map(move |&width| width.min(cap));
        let cap =
            (NARROWEST_COLUMN..=room).rev().find(|&cap| capped(cap).sum::<usize>() <= room)?;
        Some(capped(cap).collect())
    }

    fn row(&self, cells: &[Styled], widths: &[usize]) -> Vec<Row> {
        let wrap = |(cell, &width): (&Styled, &usize)| cell.rows(width, Wrap::Words);
        let columns: Vec<_> = cells.iter().zip(widths).map(wrap).collect();
        let mut rows = vec![Row::default(); columns.iter().map(Vec::len).max().unwrap_or(0)];
        for (index, mut column) in columns.into_iter().enumerate() {
            column.resize(rows.len(), Row::default());
            for (row, part) in rows.iter_mut().zip(column) {
                let spare = widths[index].saturating_sub(part.width());
                let before = match self.alignments[index] {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                row.extend((index > 0).then(|| Span::styled(SEPARATOR, theme::BORDER)));
                row.push_span(" ".repeat(before));
                row.extend(part.spans);
                row.push_span(" ".repeat(spare - before));
            }
        }
        rows
    }

    /// Lays out each row as `heading: value` lines.
    fn records(&self, width: usize) -> Vec<Row> {
        let mut records = self.cells.chunks(self.alignments.len().max(1));
        let headings = records.next().unwrap_or_default();
        let mut rows = Vec::new();
        for record in records {
            for (heading, cell) in headings.iter().zip(record).filter(|(_, cell)| cell.width() > 0)
            {
                let field = heading.clone().and(": ", theme::DIM).and(cell.text(), theme::TEXT);
                rows.extend(field.rows(width, Wrap::Words));
            }
            rows.push(Row::default());
        }
        rows
    }
}

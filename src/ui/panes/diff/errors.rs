//! Draws the errors that a change under review would add.

use ratatui::text::Span;

use crate::locale::t;
use crate::plain;
use crate::ui::checks::{Checks, Placed, Progress};
use crate::ui::review::Review;
use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Cell, DiffLayout};

const MESSAGE_ROWS: usize = 4;
const MOST_ON_A_LINE: usize = 5;

/// Lays out the errors on the line that `cell` begins, `indent` cells from the left.
pub fn under(
    layout: &DiffLayout,
    cell: &Cell,
    review: Option<&Review>,
    indent: usize,
    width: usize,
) -> Vec<Row> {
    let errors = review.map_or(&[][..], |review| review.checks.errors());
    let is_first = !errors.is_empty() && !layout.codes[cell.code].lines.get(cell.segment).continued;
    let Some(file) = layout.file_of(cell).filter(|_| is_first) else { return Vec::new() };
    let rows = |Placed { diagnostic, .. }: &Placed| {
        let badge = Span::styled(
            format!(" ✗ {} ", plain::one_line(&diagnostic.server, 16)),
            theme::badge(theme::BAD),
        );
        let lead = [Span::raw(" ".repeat(indent)), badge, Span::raw(" ")];
        let message = Styled::new(&plain::one_line(&diagnostic.message, 600), theme::BAD);
        message.hanging(&lead, width, Wrap::Words).into_iter().take(MESSAGE_ROWS)
    };
    let own = errors.iter().filter(|error| error.is_on(file, cell.numbers));
    own.take(MOST_ON_A_LINE).flat_map(rows).collect()
}

/// Lists in at most `most` rows the errors that may be out of sight: all if the diff `scrolls`, and
/// otherwise those on lines that the change does not add.
pub fn list(checks: &Checks, scrolls: bool, width: usize, most: usize) -> Vec<Row> {
    let is_elsewhere = |error: &&Placed| scrolls || error.part().is_none();
    let errors = Vec::from_iter(checks.errors().iter().filter(is_elsewhere));
    let row = |(index, Placed { diagnostic, .. }): (usize, &&Placed)| {
        let more = Some(errors.len() - index - 1).filter(|&count| count > 0 && index + 1 == most);
        let more = more.map_or(String::new(), |count| t!("diff-more-errors", count));
        let place = format!("{}:{} ", diagnostic.path, diagnostic.line);
        let line = Styled::new("✗ ", theme::BAD).and(&place, theme::STRONG);
        let line = line.and(&plain::one_line(&diagnostic.message, 600), theme::BAD);
        let more = Styled::default().beside(&more, theme::ATTENTION);
        let mut row = line.row(width.saturating_sub(more.width()));
        row.extend(more.row(width).spans);
        row
    };
    errors.iter().take(most).enumerate().map(row).collect()
}

/// Sums up the checks for the pane's title.
pub fn summary(checks: &Checks) -> Styled {
    let names =
        |progress| Some(checks.servers(progress).join(", ")).filter(|names| !names.is_empty());
    let (words, style) = match checks.errors().len() {
        count @ 1.. => {
            (format!("✗ {}", t!("diff-new-errors", count)), theme::BAD.patch(theme::STRONG))
        }
        _ if let Some(names) = names(Progress::Running) => (t!("diff-checking", names), theme::DIM),
        _ if let Some(names) = names(Progress::Partial) => {
            (t!("diff-checked-in-part", names), theme::DIM)
        }
        _ if let Some(names) = names(Progress::Complete) => {
            (t!("diff-no-new-errors", names), theme::GOOD)
        }
        _ => return Styled::default(),
    };
    Styled::default().beside(&words, style)
}

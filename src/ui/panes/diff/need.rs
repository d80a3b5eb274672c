//! How much room the diff pane could use, which the screen asks before it places the panes.

use super::{DiffPane, header, rows};
use crate::ui::review::Review;
use crate::ui::text::{Budget, Styled};
use crate::ui::transcript::Transcript;

const FEW_WRAPPED: usize = 3;
/// Stands for the hint of a key, which is not known while the panes are placed.
const KEY_ROOM: &str = "Key its hint here";

/// What the pane's content takes at some width, without the border.
#[derive(Clone, Copy, Default)]
pub struct Need {
    pub rows: usize,
    /// The further rows for a box in which the user is typing.
    pub typing: usize,
    /// Whether more than a few lines have to be wrapped.
    pub wraps: bool,
}

impl DiffPane {
    /// Measures the proposals of `entry`, as far as `most` rows.
    pub fn need(
        &mut self,
        transcript: &Transcript,
        entry: Option<usize>,
        (width, most): (usize, usize),
    ) -> Need {
        if transcript.preview.is_some() {
            return Need { rows: most, ..Need::default() };
        }
        self.show_step(&transcript.proposals(entry));
        self.measure(width, most)
    }

    /// Measures `review` with its header and its hints, as far as `most` rows.
    pub fn need_for_review(
        &mut self,
        review: &Review,
        thought: &str,
        (width, most): (usize, usize),
    ) -> Need {
        self.follow(review);
        let body = self.measure(width, most);
        let header =
            header::rows(review, thought, &Styled::plain(KEY_ROOM), body.rows, (width, most)).len();
        let body = Need { rows: body.rows + 2 * review.checks.errors().len(), ..body };
        let typed = review.entry().map(|entry| entry.field.lay_out(width as u16 + 2, most));
        // The header may take only half of the rows, and the box three fifths.
        let typing = typed.map_or(0, |typed| usize::from(typed.height()) * 5 / 3);
        Need { rows: (header + body.rows + 1).max(2 * header), typing, ..body }
    }

    fn measure(&mut self, width: usize, most: usize) -> Need {
        let count = self.layout.rows.len();
        if count >= most {
            return Need { rows: most, ..Need::default() };
        }
        let known = self.measured.filter(|&(at, _)| at == width).map(|(_, rows)| rows);
        let rows = known.unwrap_or_else(|| {
            let budget = &mut Budget::default();
            let height = |index| rows::lay_out(&self.layout, index, None, width, budget).len();
            (0..count).map(height).sum()
        });
        self.measured = Some((width, rows));
        Need { rows: rows.clamp(1, most.max(1)), typing: 0, wraps: rows > count + FEW_WRAPPED }
    }
}

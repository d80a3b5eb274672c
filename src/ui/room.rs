//! Decides how much of the screen the diff pane gets. The chat and the trace share the rest.

use ratatui::layout::Rect;

use super::keymap::Pane;
use super::panes::diff::Need;
use super::state::State;

/// The width that the chat and the trace keep beside a large change.
const NARROWEST_SIDE: u16 = 30;
/// The width at which a line of 100 columns does not wrap.
const FOR_CODE: u16 = 116;
/// The rows that another pane keeps above a review.
const FEWEST_ABOVE: u16 = 6;

/// Where the diff pane stands while all three panes are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Room {
    /// It has this many rows under the trace.
    Below(u16),
    /// It has the whole height and this many columns, and the trace is under the chat.
    Beside(u16),
}

/// Returns the pane's room in `area`, and whether the next frame is to give it no less. `column` is
/// the part of `area` that the pane shares with the trace, unless it stands beside it.
pub fn in_columns(state: &State, area: Rect, column: Rect) -> (Room, bool) {
    let share = |percent: u32| (u32::from(area.height) * percent / 100) as u16;
    let view = state.shown();
    let beside = || {
        let wanted = if view.diff().view().side_by_side { u16::MAX } else { FOR_CODE };
        Room::Beside(wanted.min(area.width.saturating_sub(NARROWEST_SIDE)).max(column.width))
    };
    if let Some(review) = state.review() {
        let need = review_need(state, column);
        let (rows, most) = (boxed(need.rows), area.height.saturating_sub(FEWEST_ABOVE));
        let is_large = match review.change() {
            Some(_) => need.wraps || rows > share(60),
            None => rows > most,
        };
        let below = Room::Below(boxed(need.rows + need.typing).min(most));
        return (if is_large { beside() } else { below }, false);
    } else if state.stop().is_some() {
        return (Room::Below(share(50)), true);
    }
    let rows = boxed(view.diff_need(inside(column)).rows);
    let held = state.layout.held();
    let is_read = state.layout.focus() == Pane::Diff && (state.shows_past() || !state.is_busy());
    if is_read && (rows > share(45) || matches!(held, Some(Room::Beside(_)))) {
        return (beside(), true);
    } else if view.is_step_expanded() {
        return (Room::Below(rows.min(share(25))), false);
    }
    // A pane that shrank and grew with each step would make the trace jump about.
    let is_steady = view.has_selection() || state.is_busy() && !state.shows_past();
    let least = match held {
        Some(Room::Below(rows)) if is_steady => rows.min(share(50)),
        _ => 0,
    };
    (Room::Below(rows.min(share(45)).max(least)), is_steady)
}

/// Where the panes are tabs, returns the rows of `area` that the one in front takes, if it leaves
/// some to another. A short review does, and so does a pane that has come forward by itself.
pub fn in_tabs(state: &State, area: Rect) -> Option<u16> {
    let layout = &state.layout;
    let rows = match (layout.front(), state.review()) {
        _ if layout.is_zoomed() || state.stop().is_some() => return None,
        (Pane::Diff, Some(_)) => {
            let need = review_need(state, area);
            boxed(need.rows + need.typing)
        }
        (front, _) if front != layout.focus() => area.height / 2,
        _ => return None,
    };
    (rows >= 3 && rows.saturating_add(FEWEST_ABOVE) <= area.height).then_some(rows)
}

fn review_need(state: &State, area: Rect) -> Need {
    let thought = state.live.transcript.thought();
    let need = |review| state.live.diff().need_for_review(review, &thought, inside(area));
    state.review().map(need).unwrap_or_default()
}

/// Returns the width inside a pane that takes all of `area`, and more rows than it has.
fn inside(area: Rect) -> (usize, usize) {
    (area.width.saturating_sub(4).into(), area.height.into())
}

/// Returns the height of a pane with so many `rows` inside its border.
fn boxed(rows: usize) -> u16 {
    u16::try_from(rows + 2).unwrap_or(u16::MAX)
}

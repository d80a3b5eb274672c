//! Which pane has the focus, and how the panes are arranged.

use ratatui::layout::{Position, Rect};

use crate::ui::keymap::Pane;
use crate::ui::room::Room;

#[derive(Default)]
pub struct Layout {
    /// When the chat has the focus, the prompt has the keyboard.
    focus: Pane,
    /// The pane that is shown where only one fits. A change brings the diff forward unfocused.
    front: Pane,
    is_zoomed: bool,
    /// The user moved the focus to a stop in this turn.
    has_focused_stop: bool,
    /// Where each pane or its tab was last drawn.
    areas: Vec<(Pane, Rect)>,
    /// The room that the diff pane had then, if it is to keep that.
    held: Option<Room>,
}

impl Layout {
    pub fn focus(&self) -> Pane {
        self.focus
    }

    pub fn front(&self) -> Pane {
        self.front
    }

    pub fn is_zoomed(&self) -> bool {
        self.is_zoomed
    }

    pub fn set_zoomed(&mut self, is_zoomed: bool) {
        self.is_zoomed = is_zoomed;
    }

    pub fn focus_on(&mut self, pane: Pane) {
        self.focus = pane;
        self.front = pane;
    }

    pub fn focus_next(&mut self, by: isize) {
        self.focus_on(Pane::ALL[(self.focus as isize + by).rem_euclid(3) as usize]);
    }

    /// Shows `pane` where only one fits, and leaves the focus where it is.
    pub fn bring_forward(&mut self, pane: Pane) {
        self.front = pane;
    }

    pub fn show_focused(&mut self) {
        self.front = self.focus;
    }

    pub fn focus_stop(&mut self) {
        self.has_focused_stop = true;
        self.focus_on(Pane::Diff);
    }

    /// Returns the focus to the prompt if the user moved it to a stop of the turn that has ended.
    pub fn end_turn(&mut self) {
        if self.focus == Pane::Diff && std::mem::take(&mut self.has_focused_stop) {
            self.focus_on(Pane::Chat);
        }
    }

    /// Takes in where a frame put the panes.
    pub fn drawn(&mut self, areas: Vec<(Pane, Rect)>, held: Option<Room>) {
        self.areas = areas;
        self.held = held;
    }

    pub fn held(&self) -> Option<Room> {
        self.held
    }

    pub fn pane_at(&self, position: Position) -> Option<Pane> {
        self.areas.iter().find(|(_, area)| area.contains(position)).map(|(pane, _)| *pane)
    }
}

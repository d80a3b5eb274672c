//! The focus rule. A proposal takes the keyboard only when the prompt is empty and it has been on
//! screen for half a second with no key pressed; otherwise it waits for Tab. So a key that was
//! meant for something else never decides anything.

use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gate {
    /// Nothing waits, or the answer has been sent.
    Shut,
    /// A proposal has come, and has not been drawn yet.
    Unseen,
    OpensAt(Instant),
    WaitsForTab,
    Open,
}

impl Gate {
    /// After a frame. `free` is whether the proposal was in it, and the prompt empty.
    pub fn drawn(&mut self, free: bool, now: Instant) {
        *self = match (*self, free) {
            (Self::Unseen, true) => Self::OpensAt(now + QUIET),
            (Self::Unseen | Self::OpensAt(_), false) => Self::WaitsForTab,
            (unchanged, _) => unchanged,
        };
    }

    /// A key or a paste came.
    pub fn disturb(&mut self) {
        if matches!(self, Self::Unseen | Self::OpensAt(_)) {
            *self = Self::WaitsForTab;
        }
    }

    pub fn deadline(self) -> Option<Instant> {
        match self {
            Self::OpensAt(deadline) => Some(deadline),
            _ => None,
        }
    }
}

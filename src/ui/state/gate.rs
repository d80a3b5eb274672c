//! The focus rule. A proposal takes the keyboard only when the prompt is empty and it has been on
//! screen for half a second with no key pressed; otherwise it waits for Tab. So a key that was
//! meant for something else never decides anything, and nothing is decided unseen.

use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gate {
    /// Nothing waits, or the answer has been sent.
    Shut,
    /// A proposal has come, and no frame or key has since.
    Fresh,
    /// It is not on screen, so not even Tab opens the gate.
    Unseen,
    OpensAt(Instant),
    WaitsForTab,
    Open,
}

impl Gate {
    /// Moves the gate on after a frame. `seen` is whether the proposal was in it.
    pub fn drawn(&mut self, seen: bool, prompt_empty: bool, now: Instant) {
        *self = match *self {
            Self::Fresh | Self::OpensAt(_) if !seen => Self::Unseen,
            Self::Fresh if prompt_empty => Self::OpensAt(now + QUIET),
            Self::Fresh | Self::Unseen if seen => Self::WaitsForTab,
            unchanged => unchanged,
        };
    }

    /// Notes a key or a paste, which stops the gate from opening by itself.
    pub fn disturb(&mut self) {
        match self {
            Self::Fresh => *self = Self::Unseen,
            Self::OpensAt(_) => *self = Self::WaitsForTab,
            _ => {}
        }
    }

    pub fn open(&mut self) {
        if matches!(self, Self::OpensAt(_) | Self::WaitsForTab) {
            *self = Self::Open;
        }
    }

    pub fn deadline(self) -> Option<Instant> {
        match self {
            Self::OpensAt(deadline) => Some(deadline),
            _ => None,
        }
    }
}

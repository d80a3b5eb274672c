//! What both sides of the bus have to read from the events in the same way.

use super::Event;

/// Whether there is a turn to go on with, as a fold over the events.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TurnState {
    is_open: bool,
    was_open_before_prompt: bool,
    is_by_hand: bool,
    is_preparing: bool,
}

impl TurnState {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Prompt { .. } => {
                *self =
                    Self { is_open: true, was_open_before_prompt: self.is_open, ..Self::default() }
            }
            Event::ByHand => {
                self.is_open = self.was_open_before_prompt;
                self.is_by_hand = true;
            }
            Event::Preparing => {
                (self.is_open, self.is_preparing) = (self.was_open_before_prompt, true)
            }
            Event::Prepared => (self.is_open, self.is_preparing) = (true, false),
            Event::Resumed => self.is_preparing = false,
            Event::Answer { .. } => self.is_open = false,
            Event::End { .. } | Event::Forked { .. } => {
                (self.is_by_hand, self.is_preparing) = (false, false)
            }
            _ => {}
        }
    }

    /// Whether the latest prompt for the model has no answer. The user's own commands and summaries do not change that.
    pub fn is_open(self) -> bool {
        self.is_open
    }

    /// Whether the latest prompt is not ready for the model yet.
    pub fn is_preparing(self) -> bool {
        self.is_preparing
    }

    /// Whether the user's own call is under way.
    pub fn is_by_hand(self) -> bool {
        self.is_by_hand
    }
}

/// Whether the session that holds `events` was left in plan mode.
pub fn ends_in_plan_mode(events: &[Event]) -> bool {
    let latest = events.iter().rfind(|event| matches!(event, Event::Planning { .. }));
    matches!(latest, Some(Event::Planning { on: true }))
}

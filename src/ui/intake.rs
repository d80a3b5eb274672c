//! When the agent's events reach the screen. They are held until then, so the frame that echoes a
//! key has no new text to lay out, colour and scroll.

use std::time::{Duration, Instant};

use crate::bus::{Delta, Event};

pub const FRAME: Duration = Duration::from_millis(12);
/// The time between frames while only tokens arrive. The end of a reply does not wait for this.
const STREAMING_FRAME: Duration = Duration::from_millis(60);

/// The events that wait for their frame.
pub struct Intake {
    held: Vec<Event>,
    /// Something other than a token is held.
    is_urgent: bool,
    /// The soonest that tokens, and that other events, may next be released.
    next_tokens: Instant,
    next_urgent: Instant,
}

impl Intake {
    pub fn new(now: Instant) -> Self {
        Self { held: Vec::new(), is_urgent: false, next_tokens: now, next_urgent: now }
    }

    pub fn hold(&mut self, event: Event) {
        use Delta::{PreviewText, Received, Text, Thought};
        let is_token =
            |delta: &Delta| matches!(delta, Received(_) | Text(_) | Thought(_) | PreviewText(..));
        self.is_urgent |= match &event {
            Event::Live(Delta::Subagent(_, delta)) => !is_token(delta),
            Event::Live(delta) => !is_token(delta),
            _ => true,
        };
        self.held.push(event);
    }

    /// Whether one more event could bring the release forward.
    pub fn can_be_hurried(&self) -> bool {
        !self.is_urgent
    }

    /// When the held events are to be released, or `None` if nothing is held.
    pub fn due(&self) -> Option<Instant> {
        let due = if self.is_urgent { self.next_urgent } else { self.next_tokens };
        (!self.held.is_empty()).then_some(due)
    }

    /// Takes all held events, in order.
    pub fn release(&mut self, now: Instant) -> Vec<Event> {
        if std::mem::take(&mut self.is_urgent) {
            self.next_urgent = now + FRAME;
        }
        self.next_tokens = now + STREAMING_FRAME;
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_wait_for_their_frame_unless_another_event_follows() {
        let token = || Event::Live(Delta::Text("word".into()));
        let end = || Event::Live(Delta::Streamed);
        let start = Instant::now();
        let mut intake = Intake::new(start);
        assert_eq!(intake.due(), None);
        intake.hold(token());
        assert_eq!((intake.due(), intake.release(start)), (Some(start), vec![token()]));

        intake.hold(token());
        assert_eq!(intake.due(), Some(start + STREAMING_FRAME));
        intake.hold(end());
        assert_eq!((intake.due(), intake.release(start)), (Some(start), vec![token(), end()]));

        intake.hold(end());
        assert_eq!(intake.due(), Some(start + FRAME));
    }
}

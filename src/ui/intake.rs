//! When the agent's events reach the screen. They are held until then, so the frame that echoes a
//! key has no new text to lay out, colour and scroll.

use std::time::{Duration, Instant};

use crate::bus::{Delta, Event};

pub const FRAME: Duration = Duration::from_millis(12);
/// While nothing comes but tokens. The end of a reply does not wait for this.
const STREAMING_FRAME: Duration = Duration::from_millis(60);
/// Between looks for such an end. They cost less than being woken for each token.
const LOOK: Duration = Duration::from_millis(4);

pub struct Intake {
    held: Vec<Event>,
    looked: Instant,
    released: Instant,
}

impl Intake {
    pub fn new(now: Instant) -> Self {
        Self { held: Vec::new(), looked: now, released: now }
    }

    pub fn hold(&mut self, event: Event) {
        self.held.push(event);
    }

    /// When to ask for a release. `None` if nothing is held.
    pub fn due(&self) -> Option<Instant> {
        (!self.held.is_empty()).then(|| (self.looked + LOOK).max(self.released + FRAME))
    }

    /// All that is held, in order, or nothing if it can wait.
    pub fn release(&mut self, now: Instant) -> Vec<Event> {
        self.looked = now;
        if now < self.released + STREAMING_FRAME && self.held.iter().all(is_token) {
            return Vec::new();
        }
        self.released = now;
        std::mem::take(&mut self.held)
    }
}

fn is_token(event: &Event) -> bool {
    use Delta::{PreviewText, Received, Text, Thought};
    matches!(event, Event::Live(Received(_) | Text(_) | Thought(_) | PreviewText(..)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_wait_for_their_frame_unless_another_event_follows() {
        let token = || Event::Live(Delta::Text("word".into()));
        let other = || Event::Warning { text: "late".into() };
        let start = Instant::now();
        let mut intake = Intake::new(start);
        assert_eq!(intake.due(), None);

        intake.hold(token());
        assert_eq!(intake.due(), Some(start + FRAME));
        assert_eq!(intake.release(start + FRAME), []);
        assert_eq!(intake.due(), Some(start + FRAME + LOOK));
        assert_eq!(intake.release(start + STREAMING_FRAME), [token()]);

        intake.hold(token());
        intake.hold(other());
        assert_eq!(intake.release(start + STREAMING_FRAME + FRAME), [token(), other()]);
        assert_eq!(intake.due(), None);
    }
}

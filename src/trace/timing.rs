//! Where a step's time went.

use super::StepRecord;
use crate::bus::{Decider, Decision, Event};

/// In milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// For the user, for a retry, and for whatever led up to the request.
    pub waiting: u64,
    pub first_token: u64,
    pub generation: u64,
    pub tool: u64,
}

impl Timing {
    pub const NAMES: [&str; 4] = ["waiting", "first token", "generation", "tool"];

    pub fn parts(self) -> [u64; 4] {
        [self.waiting, self.first_token, self.generation, self.tool]
    }

    pub fn total(self) -> u64 {
        self.parts().into_iter().fold(0, u64::saturating_add)
    }
}

impl StepRecord<'_> {
    pub fn timing(self) -> Timing {
        let (mut timing, mut total) = (Timing::default(), 0u64);
        let (mut in_action, mut is_waiting) = (false, false);
        for [this, next] in self.events().array_windows() {
            match &this.event {
                Event::Action(_) | Event::Observation(_) => {
                    (in_action, is_waiting) = (matches!(this.event, Event::Action(_)), false)
                }
                Event::Paused(_) | Event::Question { .. } | Event::Proposal { waits: true, .. } => {
                    is_waiting = true
                }
                Event::Continued | Event::Decision(_) => is_waiting = false,
                _ => {}
            }
            // No turn was running then.
            if matches!(next.event, Event::Prompt { .. } | Event::Resumed | Event::Forked { .. })
                || matches!(this.event, Event::End { .. } | Event::Forked { .. })
            {
                continue;
            }
            let spent = next.at.saturating_sub(this.at).max(0).unsigned_abs();
            let is_reviewed =
                matches!(next.event, Event::Decision(Decision { by: Decider::Reviewer, .. }));
            total = total.saturating_add(spent);
            if in_action && !is_waiting && !is_reviewed {
                timing.tool = timing.tool.saturating_add(spent);
            }
        }
        if let Some(reply) = self.reply() {
            let is_silent = reply.as_sent().is_empty() && reply.thinking.is_empty();
            timing.first_token = if is_silent { reply.total_ms } else { reply.first_token_ms };
            timing.generation = reply.total_ms.saturating_sub(timing.first_token);
        }
        Timing { waiting: total.saturating_sub(timing.total()), ..timing }
    }
}

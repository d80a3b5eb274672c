//! Where a step's time went.

use crate::bus::Reply;

/// The parts of a step's time, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timing {
    elapsed: u64,
    first_token: u64,
    generation: u64,
    tool: u64,
}

impl Timing {
    pub(super) fn add(&mut self, elapsed: u64, is_tool_time: bool) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
        if is_tool_time {
            self.tool = self.tool.saturating_add(elapsed);
        }
    }

    pub(super) fn note_reply(&mut self, reply: &Reply) {
        let is_silent =
            reply.text.trim().is_empty() && reply.calls.is_empty() && reply.thinking.is_empty();
        self.first_token = if is_silent { reply.total_ms } else { reply.first_token_ms };
        self.generation = reply.total_ms.saturating_sub(self.first_token);
    }

    /// Returns the time in which the model or a tool was at work.
    pub fn work(self) -> u64 {
        self.first_token.saturating_add(self.generation).saturating_add(self.tool)
    }

    pub fn total(self) -> u64 {
        self.elapsed.max(self.work())
    }

    /// Returns the times of waiting, of the first token, of generation and of tools.
    /// Waiting is for the user, for a retry, and for whatever led up to the request.
    pub fn parts(self) -> [u64; 4] {
        [self.total() - self.work(), self.first_token, self.generation, self.tool]
    }

    /// Returns the timing with at most `limit` milliseconds of waiting.
    pub fn waiting_at_most(self, limit: u64) -> Self {
        Self { elapsed: self.elapsed.min(self.work().saturating_add(limit)), ..self }
    }
}

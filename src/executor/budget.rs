//! How many bytes the result of a call may take. The results of one reply have to fit in the window together.

use crate::conversation::Conversation;
use crate::tools::output_budget;

/// The window that is reckoned with where none is known.
const ASSUMED_WINDOW: u32 = 128_000;
/// Code has more, and rows of numbers fewer.
const BYTES_PER_TOKEN: usize = 2;

/// What the results of one reply may take.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub window: Option<u32>,
    /// The tokens of the request that the reply answers.
    pub prompt: u32,
    pub calls: usize,
}

impl Budget {
    /// What a call may take alone.
    pub fn whole(self) -> usize {
        output_budget(self.window)
    }

    /// What the next call of the latest step of `conversation` may take.
    pub fn next(self, conversation: &Conversation) -> usize {
        let done = conversation.turn().next().map_or(&[][..], |step| &step.exchanges);
        self.after(done.len(), done.iter().map(|exchange| exchange.result.len()).sum())
    }

    /// What a call may take after so many others, whose results have `spent` bytes. That is as much
    /// as alone while the window has room, and never less than an even share of half as much again.
    fn after(self, done: usize, spent: usize) -> usize {
        let share = (self.whole() * 3 / 2 / self.calls.max(1)).clamp(512, self.whole());
        let free =
            (self.window.unwrap_or(ASSUMED_WINDOW) / 4 * 3).saturating_sub(self.prompt) as usize;
        let for_later = share * self.calls.saturating_sub(done + 1);
        (free * BYTES_PER_TOKEN).saturating_sub(spent + for_later).clamp(share, self.whole())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_cut_for_its_company_only_once_the_window_fills() {
        let budget = |prompt| Budget { window: Some(128_000), prompt, calls: 6 };
        assert_eq!([budget(2000).after(0, 0), budget(2000).after(4, 120_000)], [32 << 10; 2]);
        assert_eq!([budget(90_000).after(0, 0), budget(60_000).after(3, 90_000)], [8 << 10; 2]);
    }
}

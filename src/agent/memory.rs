//! Free memory, where the model runs on this machine. Once that swaps, everything stalls.

use std::time::{Duration, Instant};

use super::{Abort, Agent};
use crate::bus::{Command, Delta, Event};
use crate::memory::Memory;
use crate::plain;

const LOOK_EVERY: Duration = Duration::from_secs(1);

fn available() -> Option<u64> {
    Memory::now().map(|it| it.free)
}

impl Agent {
    /// Warns of a model that will not fit, and holds the next request while memory is short.
    pub(super) async fn mind_memory(&mut self) -> Result<(), Abort> {
        let Some(free) = self.client.endpoint().is_local().then(available).flatten() else {
            return Ok(());
        };
        let needed = self.facts.as_mut().and_then(|facts| facts.bytes_to_load.take());
        if let Some(needed) = needed.filter(|&needed| needed > free) {
            let (needed, free) = (plain::size(needed), plain::size(free));
            self.journal.record(Event::Warning { text: format!(
                "The model needs over {needed} of memory, and {free} is free. Unless it fits on a GPU, close other programs, or use a smaller model or quantization."
            )})?;
        }
        let least = self.settings.min_free_memory;
        if free >= least {
            return Ok(());
        }
        let shortage = format!("only {} of memory is free", plain::size(free));
        self.journal.record(Event::Warning {
            text: format!("Paused: {shortage}. Close other programs, and it goes on."),
        })?;
        self.journal.show(Delta::WaitingForMemory);
        let gives_up = Instant::now() + self.settings.server_start_timeout;
        while available().is_some_and(|free| free < least) {
            if !self.policy.attended && Instant::now() >= gives_up {
                return Err(Abort::Guard(format!(
                    "{shortage}; free some, or lower min_free_memory"
                )));
            }
            let told = self.inbox.wait_for(|command| (command == Command::Continue).then_some(()));
            if let Ok(told) = tokio::time::timeout(LOOK_EVERY, told).await {
                return told;
            }
        }
        Ok(())
    }
}

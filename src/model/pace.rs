//! Reads a very fast stream in batches, because waking up for a token costs several times as much
//! as reading it.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;

/// A stream is fast once this many tokens have each woken the thread within `SOON`.
const QUICK_WAKES: u32 = 64;
const SOON: Duration = Duration::from_millis(3);
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Pace {
    quick_wakes: u32,
}

impl Pace {
    /// Awaits `next`. It pauses only when it has caught up with the server, so it never slows a
    /// stream down.
    pub async fn read<T>(&mut self, next: impl Future<Output = T>) -> T {
        let parks = || Handle::current().metrics().worker_park_count(0);
        let (parked, began) = (parks(), Instant::now());
        let frame = next.await;
        if parks() != parked && began.elapsed() < SOON {
            self.quick_wakes = self.quick_wakes.saturating_add(1);
            if self.quick_wakes > QUICK_WAKES {
                // In the runtime's own sleep, each packet would still wake the thread.
                std::thread::sleep(PAUSE);
            }
        }
        frame
    }
}

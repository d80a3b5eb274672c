//! When a failed request is worth sending again, and after how long.

use std::time::Duration;

use tokio::time::Instant;

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Event, Reply};
use crate::config::Settings;
use crate::model::Remedy;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The pauses at a rate limit that names no wait, in seconds. The first four outlast a limit per minute.
const QUOTA_PAUSES: [u64; 5] = [1, 4, 16, 45, 60];
const POLL: Duration = Duration::from_millis(250);

/// The retries that one request has left.
pub struct Backoff {
    most_retries: u32,
    start_timeout: Duration,
    loading_timeout: Duration,
    /// A server that asks for a longer wait is better reported than waited for.
    longest_asked: Duration,
    retries: u32,
    /// What has been waited for, each with its deadline.
    deadlines: Vec<(Remedy, Instant)>,
}

/// The pause before a request is sent again.
pub struct Wait {
    pause: Duration,
    /// What the user is to see counting down, unless that is running already.
    countdown: Option<Duration>,
    is_loading: bool,
}

impl Wait {
    pub const NONE: Self =
        Self { pause: Duration::ZERO, countdown: Some(Duration::ZERO), is_loading: false };

    /// Records that a request failed with `reply`, and waits.
    pub async fn pass(self, io: &mut AgentIo, cause: String, reply: Reply) -> Result<(), Abort> {
        if let Some(countdown) = self.countdown {
            let wait_ms = countdown.as_millis() as u64;
            io.journal.record(Event::Retry { cause, wait_ms, loading: self.is_loading, reply })?;
        }
        io.inbox.unless_cancelled(self.sleep()).await
    }

    pub async fn sleep(self) {
        tokio::time::sleep(self.pause).await
    }
}

impl Backoff {
    pub fn new(settings: &Settings) -> Self {
        Self {
            most_retries: settings.retries,
            start_timeout: settings.server_start_timeout,
            loading_timeout: settings.first_token_timeout,
            longest_asked: settings.rate_limit_timeout,
            retries: 0,
            deadlines: Vec::new(),
        }
    }

    /// The wait before the next try, or `None` if there is to be none.
    pub fn next(&mut self, remedy: Remedy) -> Option<Wait> {
        let is_loading = remedy == Remedy::AwaitLoading;
        let longest = match remedy {
            Remedy::AwaitStart => self.start_timeout,
            Remedy::AwaitLoading => self.loading_timeout,
            Remedy::Retry(asked) | Remedy::AwaitQuota(asked)
                if self.retries < self.most_retries && asked <= Some(self.longest_asked) =>
            {
                let doubled = FIRST_PAUSE
                    .saturating_mul(2u32.saturating_pow(self.retries))
                    .min(LONGEST_PAUSE);
                let for_quota = QUOTA_PAUSES[(self.retries as usize).min(QUOTA_PAUSES.len() - 1)];
                let pause = match remedy {
                    // A limit that others share may be reached again as soon as it lifts.
                    Remedy::AwaitQuota(Some(asked)) if self.retries > 0 => asked.max(doubled),
                    Remedy::AwaitQuota(None) => {
                        Duration::from_secs(for_quota).min(self.longest_asked)
                    }
                    _ => asked.unwrap_or(doubled),
                };
                self.retries += 1;
                return Some(Wait { pause, countdown: Some(pause), is_loading });
            }
            _ => return None,
        };
        let known = self.deadlines.iter().find(|(awaited, _)| *awaited == remedy);
        let wait = Wait { pause: POLL, countdown: known.is_none().then_some(longest), is_loading };
        let deadline = known.map_or(Instant::now() + longest, |(_, deadline)| *deadline);
        if known.is_none() {
            self.deadlines.push((remedy, deadline));
        }
        (Instant::now() < deadline).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_until_the_retries_are_used_up_and_a_very_long_one_is_not_made() {
        let mut backoff = Backoff {
            most_retries: 3,
            start_timeout: Duration::ZERO,
            loading_timeout: Duration::ZERO,
            longest_asked: LONGEST_PAUSE,
            retries: 0,
            deadlines: Vec::new(),
        };
        assert!(backoff.next(Remedy::Retry(Some(2 * LONGEST_PAUSE))).is_none());
        assert!(backoff.next(Remedy::AwaitStart).is_none());
        let pauses =
            std::iter::from_fn(|| Some(backoff.next(Remedy::Retry(None))?.pause.as_millis()));
        assert_eq!(Vec::from_iter(pauses), [500, 1000, 2000]);

        let mut backoff =
            Backoff { most_retries: 4, retries: 0, longest_asked: Duration::MAX, ..backoff };
        let pauses = std::iter::from_fn(|| Some(backoff.next(Remedy::AwaitQuota(None))?.pause));
        assert!(pauses.sum::<Duration>() > Duration::from_secs(60));
    }
}

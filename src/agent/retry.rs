//! When a failed request is worth sending again, and after how long.

use std::time::{Duration, Instant};

use crate::config::Settings;
use crate::model::Remedy;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A server that asks for more than this is better reported than waited for.
const LONGEST_ASKED: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Patience {
    retries: u32,
    /// What has been waited for, each with its deadline.
    waits: Vec<(Remedy, Instant)>,
}

pub struct Wait {
    pub pause: Duration,
    /// What the user is to see counting down, unless that is running already.
    pub countdown: Option<Duration>,
}

impl Wait {
    pub const AT_ONCE: Self = Self { pause: Duration::ZERO, countdown: Some(Duration::ZERO) };
}

impl Patience {
    /// `None` when it has run out.
    pub fn after(&mut self, remedy: Remedy, settings: &Settings) -> Option<Wait> {
        let longest = match remedy {
            Remedy::AwaitStart => settings.server_start_timeout,
            Remedy::AwaitLoading => settings.first_token_timeout,
            Remedy::Retry(asked)
                if self.retries < settings.retries && asked <= Some(LONGEST_ASKED) =>
            {
                let backoff = FIRST_PAUSE
                    .saturating_mul(2u32.saturating_pow(self.retries))
                    .min(LONGEST_PAUSE);
                let pause = asked.unwrap_or(backoff);
                self.retries += 1;
                return Some(Wait { pause, countdown: Some(pause) });
            }
            _ => return None,
        };
        match self.waits.iter().find(|(awaited, _)| *awaited == remedy) {
            Some(&(_, until)) => {
                (Instant::now() < until).then_some(Wait { pause: POLL, countdown: None })
            }
            _ if longest.is_zero() => None,
            _ => {
                self.waits.push((remedy, Instant::now() + longest));
                Some(Wait { pause: POLL, countdown: Some(longest) })
            }
        }
    }
}

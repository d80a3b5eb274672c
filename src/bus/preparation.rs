//! What the engine that stepglass runs has to do before a reply can begin.

use std::time::{Duration, Instant};

use crate::locale::t;
use crate::plain;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Converting,
    Loading,
    /// It reads so many tokens of a prompt.
    Reading(u64),
}

/// How far the engine is with a stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preparation {
    pub stage: Stage,
    pub began: Instant,
    /// How long all of the stage should take, if there is anything to go by.
    pub expected: Option<Duration>,
}

impl Preparation {
    /// What is going on, in a few words.
    pub fn activity(&self) -> String {
        match self.stage {
            Stage::Converting => t!("engine-converting"),
            Stage::Loading => t!("engine-loading"),
            Stage::Reading(tokens) => t!("engine-reading", tokens),
        }
    }

    /// A bar of `cells` with the time that is left, or else the time so far.
    pub fn progress(&self, now: Instant, cells: usize) -> String {
        let elapsed = now.saturating_duration_since(self.began);
        let Some(expected) = self.expected.filter(|expected| *expected > elapsed) else {
            return t!("engine-so-far", seconds = elapsed.as_secs());
        };
        let bar =
            plain::progress_bar(elapsed.as_millis() as u64, expected.as_millis() as u64, cells);
        match (expected - elapsed).as_secs() + 1 {
            seconds @ ..100 => t!("engine-seconds-left", bar, seconds),
            seconds => t!("engine-minutes-left", bar, minutes = seconds.div_ceil(60)),
        }
    }
}

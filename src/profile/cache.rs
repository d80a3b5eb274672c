//! Finds the requests for which a server could not go on from its prompt cache, and why.

use itertools::Itertools;

use crate::bus::{CacheBreak, Event, Intervention, Usage};
use crate::conversation::Conversation;
use crate::locale::t;
use crate::plain;
use crate::timeline::Step;

/// The time for which hosted servers commonly keep a prompt.
const USUAL_LIFETIME_MS: i64 = 5 * 60 * 1000;

#[derive(Default)]
pub struct Breaks {
    pub found: Vec<CacheBreak>,
    /// What has changed earlier text since the latest request.
    causes: Vec<String>,
    /// The time and the tokens of the latest request that had the conversation.
    latest: Option<(i64, Usage)>,
    /// Whether the server has ever said that it used its cache.
    has_cache: bool,
}

impl Breaks {
    /// Takes an event that `conversation` does not have yet.
    pub fn apply(&mut self, event: &Event, conversation: &Conversation) {
        self.causes.push(match event {
            Event::Model(new) => match &conversation.model {
                Some(old) if (&old.provider, &old.name) != (&new.provider, &new.name) => {
                    t!("cache-model", name = &new.name)
                }
                Some(old) if (&old.protocol, &old.preamble) != (&new.protocol, &new.preamble) => {
                    t!("cache-tools")
                }
                Some(old) if old.think != new.think => t!("cache-think"),
                _ => return,
            },
            Event::Masked { .. }
            | Event::PicturesMasked { .. }
            | Event::ReasoningMasked { .. }
            | Event::Summarised { .. }
            | Event::Conventions { nested: false, .. }
            | Event::SystemPrompt { .. }
            | Event::McpInstructions { .. }
            | Event::Skills { .. }
            | Event::Intervened(Intervention::Drop { .. }) => {
                plain::first_line(&event.describe(), 200)
            }
            _ => return,
        })
    }

    /// Takes the request of `step`, which went out `at` that time. A short question has a start of its own.
    pub fn request(&mut self, step: &Step, at: i64, is_question: bool) {
        if is_question {
            return;
        }
        let (usage, causes) = (step.usage(), self.causes.drain(..).unique().join("; "));
        let had_cache = self.has_cache;
        self.has_cache |= usage.cached_percent().is_some();
        let Some((then, earlier)) = self.latest.replace((at, usage)) else { return };
        let has_missed = had_cache && usage.input > 0 && usage.cached < earlier.input / 2;
        let cause = match at.saturating_sub(then) {
            _ if !causes.is_empty() => causes,
            _ if !has_missed => return,
            pause if pause > USUAL_LIFETIME_MS => {
                t!("cache-pause", time = plain::span(pause.unsigned_abs()))
            }
            _ => t!("cache-unknown"),
        };
        let uncached =
            (self.has_cache && usage.input > 0).then(|| usage.input.saturating_sub(usage.cached));
        self.found.push(CacheBreak { step: step.number, cause, uncached });
    }
}

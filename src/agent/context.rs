//! Keeps the conversation inside the window.
//!
//! Any change to earlier text costs the server its prompt cache, so nothing is done until the next
//! request would not fit, and then much is done at once: old results are masked and, if that is not
//! enough, the old steps are summarised.

use super::conversation::{Entry, Step};
use super::summary::{Need, record};
use super::{Abort, Agent};
use crate::bus::{Event, TokenBreakdown};
use crate::model::Request;

const LARGEST_RESERVE: u32 = 16_384;

/// The part of `window` that is kept free for the reply.
pub fn reserve(window: u32) -> u32 {
    (window / 4).min(LARGEST_RESERVE)
}

impl Agent {
    /// Shrinks the conversation if the next request would not leave room for its reply.
    pub(super) async fn make_room(&mut self) -> Result<(), Abort> {
        let Some(window) = self.window() else {
            return Ok(());
        };
        let limit = window - reserve(window);
        if self.tokens() <= limit {
            return Ok(());
        }
        // The latest steps stay whole, as far as they fit in a quarter of the window.
        let steps: Vec<_> = self
            .steps()
            .map(|step| (step.number, self.counter.text(&record(step, usize::MAX))))
            .collect();
        let mut spent = 0;
        let is_old = |(_, tokens): &&(u32, u32)| {
            spent += tokens;
            spent > window / 4
        };
        let latest = steps.last().map(|(number, _)| *number);
        let older = steps
            .iter()
            .rev()
            .filter(is_old)
            .map(|(number, _)| *number)
            .find(|it| Some(*it) != latest);
        // Our count errs on the high side, and the reply may be short: what the model has not seen
        // yet is cut only if even that is not enough.
        let brim = window - reserve(window) / 2;
        if let Some(through) = older {
            self.journal.record(Event::Masked { through, keep: 0 })?;
            let need = if self.tokens() > brim { Need::Required } else { Need::Useful };
            let is_worth_a_try = need == Need::Required
                || self.tokens() > limit * 2 / 3
                    && !self.journal.conversation().current.summary_has_failed;
            if is_worth_a_try && self.tokens_up_to(through) > window / 6 {
                self.summarise(through, window, need).await?;
            }
        }
        if let Some(through) = latest.filter(|_| self.tokens() > brim) {
            let results = self
                .steps()
                .last()
                .into_iter()
                .flat_map(|step| &step.exchanges)
                .map(|it| &it.result);
            let (bytes, tokens) = results.fold((0, 1), |(bytes, tokens), it| {
                (it.len().max(bytes), tokens + self.counter.text(it))
            });
            let keep =
                bytes * tokens.saturating_sub(self.tokens() - limit) as usize / tokens as usize;
            self.journal.record(Event::Masked { through, keep })?;
            if self.tokens() > brim {
                self.summarise(through, window, Need::Required).await?;
            }
        }
        match self.tokens() {
            tokens if tokens <= window => Ok(()),
            tokens => Err(Abort::Failed(format!(
                "The prompt and the instructions take about {tokens} tokens, and the window holds {window}. Shorten the prompt, or raise --context."
            ))),
        }
    }

    pub(super) fn tokens(&self) -> u32 {
        self.counter.request(&self.request())
    }

    /// What `request`, which is the next, is made of.
    pub(super) fn fill(&self, request: &Request) -> TokenBreakdown {
        let (conversation, count) =
            (self.journal.conversation(), |text: &str| self.counter.text(text));
        let specified = request
            .tools
            .iter()
            .map(|tool| count(&tool.description) + count(&tool.schema.to_string()));
        let is_of_tool = |line: &&str| {
            line.strip_prefix("- ")
                .and_then(|it| crate::tools::find(it.split([' ', ':', '(']).next()?))
                .is_some()
        };
        let worded: u32 = request.system.lines().filter(is_of_tool).map(count).sum();
        let map = count(conversation.map.as_deref().unwrap_or(""));
        let briefed = conversation.entries.iter().filter_map(|entry| match entry {
            Entry::Prompt(prompt) if request.tools.is_empty() => {
                prompt.briefing.as_ref().map(|it| count(&it.text))
            }
            _ => None,
        });
        let conventions = |nested| {
            conversation
                .conventions
                .iter()
                .filter(|it| it.nested == nested)
                .map(|it| count(&it.text))
                .sum::<u32>()
        };
        let mut fill = TokenBreakdown {
            instructions: count(&request.system).saturating_sub(worded + map + conventions(false)),
            conventions: conventions(false) + conventions(true),
            tools: worded + specified.sum::<u32>(),
            map: map + briefed.sum::<u32>(),
            observations: self
                .steps()
                .flat_map(|step| &step.exchanges)
                .map(|it| count(&it.result))
                .sum(),
            history: 0,
        };
        fill.history = self.counter.request(request).saturating_sub(
            fill.instructions + fill.conventions + fill.tools + fill.map + fill.observations,
        );
        fill
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.journal.conversation().entries.iter().filter_map(Entry::step)
    }

    fn tokens_up_to(&self, through: u32) -> u32 {
        let old = self.steps().filter(|step| step.number <= through);
        old.map(|step| self.counter.text(&record(step, usize::MAX)) + 30).sum()
    }
}

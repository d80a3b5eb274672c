//! What the turn that is under way has cost.

use std::collections::HashMap;

use crate::bus::{Event, Price, Usage};

#[derive(Clone, Default)]
pub struct Spending {
    pub dollars: f64,
    /// Whether a reply has come whose cost is not known.
    pub is_incomplete: bool,
    /// The estimated tokens of the latest request.
    pub prompt: u32,
    subagents: HashMap<u32, Self>,
}

impl Spending {
    pub(super) fn apply(&mut self, event: &Event, price: Option<Price>) {
        let usage = match event {
            Event::Prompt { .. } | Event::Resumed | Event::End { .. } => {
                return *self = Self::default();
            }
            Event::Subagent { number, event, .. } => {
                let own = self.subagents.entry(*number).or_default();
                let before = own.dollars;
                own.apply(event, price);
                self.is_incomplete |= own.is_incomplete;
                return self.dollars += (own.dollars - before).max(0.0);
            }
            Event::Sent(sent) => return self.prompt = sent.fill.total(),
            // A server that gives no counts, or breaks off ahead of them, charges all the same.
            Event::Reply(reply) | Event::Retry { reply, .. }
                if reply.usage.total() == 0 && !reply.is_empty() =>
            {
                let output = (reply.output_bytes() / 3) as u32 + reply.thinking_tokens();
                Usage { input: self.prompt, output, ..reply.usage }
            }
            other => other.usage().unwrap_or_default(),
        };
        match usage.cost_at(price) {
            Some(cost) => self.dollars += cost,
            None => self.is_incomplete |= usage.total() > 0,
        }
    }
}

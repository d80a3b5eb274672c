//! A model's reply as it came, before any protocol has read it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Price;
use crate::locale::t;
use crate::plain;

/// One reply of the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    /// Reasoning that the server sent apart from the text.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    /// Whether the model has reasoned, and the server has sent none of that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thinking_hidden: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// Signatures and the like, which only the provider that sent them understands and wants back.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub opaque: Value,
    pub finish: Finish,
    /// The server's own words on why its filter has ended the reply.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub filter_reason: String,
    pub usage: Usage,
    /// The time from sending the request to the first token.
    pub first_token_ms: u64,
    pub total_ms: u64,
    /// How sure the model was of each token, if the server has said.
    #[serde(skip)]
    pub tokens: Vec<Token>,
}

/// A token of a reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub text: String,
    pub probability: f32,
    /// The likeliest others, each with its probability.
    pub alternatives: Vec<(String, f32)>,
}

impl Reply {
    /// Whether it has neither words nor calls. It may have reasoning.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty() && self.calls.is_empty()
    }

    /// Whether nothing at all has come of it, not even reasoning.
    pub fn is_empty(&self) -> bool {
        self.is_blank() && self.thinking.is_empty() && !self.thinking_hidden
    }

    /// The bytes of its words and calls.
    pub fn output_bytes(&self) -> usize {
        self.text.len()
            + self.calls.iter().map(|call| call.name.len() + call.arguments.len()).sum::<usize>()
    }

    /// The tokens that its reasoning took: as the server counted them, or else an estimate.
    pub fn thinking_tokens(&self) -> u32 {
        match self.usage.reasoning {
            0 if self.thinking_hidden => {
                self.usage.output.min(1 << 20).saturating_sub(self.output_bytes() as u32 / 4)
            }
            0 => self.thinking.len() as u32 / 3,
            // No window holds more, and sums of these must not overflow.
            counted => counted.min(1 << 20),
        }
    }

    /// Its reasoning or, if that is hidden, the time and the tokens that went into it.
    pub fn describe_thinking(&self) -> String {
        if !self.thinking_hidden {
            return self.thinking.trim().into();
        }
        let time = plain::span(if self.is_blank() { self.total_ms } else { self.first_token_ms });
        match (self.usage.reasoning, self.thinking_tokens()) {
            // A reply that was cut short has only the count that the server began with.
            (0, _) if matches!(self.finish, Finish::Cancelled | Finish::Broken) => {
                t!("thinking-hidden", time)
            }
            (_, 0) => t!("thinking-hidden", time),
            (0, tokens) => t!("thinking-hidden-estimated", time, tokens),
            (_, tokens) => t!("thinking-hidden-counted", time, tokens),
        }
    }

    /// Its text and its calls, unread.
    pub fn as_sent(&self) -> String {
        let calls = self.calls.iter().map(|call| format!("\n{} {}", call.name, call.arguments));
        let cut = (self.finish == Finish::Length).then(|| "\n[cut off at the length limit]".into());
        let text: String = [self.text.clone()].into_iter().chain(calls).chain(cut).collect();
        text.trim().into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments as the model wrote them, which should be a JSON object.
    pub arguments: String,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Complete,
    /// It ran into the output limit or the end of the context window.
    Length,
    /// The server's content filter ended it.
    Filtered,
    Cancelled,
    /// The stream never said that it was done.
    #[default]
    Broken,
}

/// Tokens, as the server counted them; 0 where it did not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The whole prompt, cached part included.
    pub input: u32,
    pub cached: u32,
    /// The part of the prompt that was added to the cache, where that is charged for.
    pub cache_written: u32,
    pub output: u32,
    /// The part of the output that was reasoning.
    #[serde(skip_serializing_if = "is_zero")]
    pub reasoning: u32,
    /// The cost in dollars, if the server states it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

fn is_zero(tokens: &u32) -> bool {
    *tokens == 0
}

impl Usage {
    pub fn total(self) -> u32 {
        self.input.saturating_add(self.output)
    }

    /// The share of the prompt that was read from the cache, if the server has used one.
    pub fn cached_percent(self) -> Option<u32> {
        let share = (u64::from(self.cached) * 100).checked_div(self.input.into())?;
        (self.cached > 0 || self.cache_written > 0).then_some(share.min(100) as u32)
    }

    /// The cost in dollars: as the server stated it, or else at `price`.
    pub fn cost_at(self, price: Option<Price>) -> Option<f64> {
        let fresh = self.input.saturating_sub(self.cached).saturating_sub(self.cache_written);
        let reckon = |price: Price| {
            let price = price.for_prompt(self.input);
            let items = [
                (fresh, price.input),
                (self.cached, price.cached.unwrap_or(price.input)),
                (self.cache_written, price.cache_write.unwrap_or(price.input)),
                (self.output, price.output),
            ];
            items.iter().map(|&(tokens, rate)| f64::from(tokens) * rate / 1e6).sum()
        };
        self.cost.or(price.filter(|_| self.total() > 0).map(reckon))
    }
}

//! What the real servers refuse, in their words and with their errors' shapes. The scripted server
//! holds every request to these. They come from the providers' documentation, SDKs and quoted errors,
//! never from our clients. A rule that depends on the model leaves `scripted` alone.

mod anthropic;
mod chat;
mod gemini;
mod history;
mod mistral;
mod ollama;
mod openai;
mod openrouter;
mod refusal;
mod responses;
mod tests;
mod tools;
mod vendor;

use std::collections::HashSet;

use serde_json::Value;

use super::Wire;
pub use anthropic::{claude_record, seal};
pub use history::results;
use refusal::{Refusal, Verdict, require};
pub use vendor::Vendor;

/// What a server knows besides the request.
pub struct Known<'a> {
    /// Its answers to requests that are not for a chat, by path.
    pub facts: &'a Value,
    /// The first call id of each reply that came with thinking.
    pub thoughtful: &'a HashSet<String>,
}

impl Known<'_> {
    fn thought_before(&self, call: &Value) -> bool {
        self.thoughtful.contains(text(call))
    }
}

/// Gives the status and the body of the answer, if `body` is refused.
pub fn check(wire: Wire, body: &Value, known: &Known) -> Result<(), (u16, Value)> {
    let verdict = || {
        results(body).map_err(Refusal::new)?;
        // Ollama and llama-server have the model go on from its own words.
        let goes_on = body["stop"].is_array() || body["options"]["stop"].is_array();
        require(
            messages(body).last().is_some_and(|last| goes_on || last["role"] != "assistant"),
            "The conversation must end with a user message.",
        )?;
        match wire {
            Wire::Ollama => ollama::check(body, known),
            Wire::OpenAi => chat::check(body, known),
            Wire::Anthropic => anthropic::check(body),
            Wire::Responses => responses::check(body, known),
        }
    };
    verdict().map_err(|refusal| refusal.answer(Vendor::of(wire, model(body))))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn model(body: &Value) -> &str {
    text(&body["model"])
}

fn messages(body: &Value) -> &[Value] {
    items(body.get("messages").unwrap_or(&body["input"]))
}

/// The first of `fields` that `value` has.
fn first_of<'a>(value: &Value, fields: &[&'a str]) -> Option<&'a str> {
    fields.iter().copied().find(|field| value.get(field).is_some())
}

/// The version in a model's name: (4, 5) in `claude-haiku-4-5-20251001`, (6, 0) in `gpt-6-sol`.
fn version(model: &str) -> (u8, u8) {
    let numbers = model.split(['-', '.']).map(|word| word.parse().ok());
    let mut numbers = numbers.skip_while(Option::is_none).map(Option::unwrap_or_default);
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

/// Whether `name` has 1 to `longest` characters, each a letter, a digit or one of `others`.
fn is_name(name: &str, others: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || others.contains(it))
}

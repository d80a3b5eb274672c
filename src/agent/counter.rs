//! How many tokens a request takes.

use crate::bus::Usage;
use crate::model::{Message, Request};

/// Low for prose and about right for code, so that a first request errs on the safe side.
const BYTES_PER_TOKEN: f64 = 3.0;
const MESSAGE_TOKENS: f64 = 6.0;

/// Counts tokens without the model's tokenizer, and learns from what the server reports.
pub struct Counter {
    factor: f64,
}

impl Default for Counter {
    fn default() -> Self {
        Self { factor: 1.0 }
    }
}

impl Counter {
    pub fn request(&self, request: &Request) -> u32 {
        (guess(request) * self.factor) as u32
    }

    pub(super) fn text(&self, text: &str) -> u32 {
        (guess_text(text) * self.factor) as u32
    }

    /// A count far below the guess is of some other thing, such as only the uncached part.
    pub fn learn(&mut self, request: &Request, usage: Usage) {
        let factor = f64::from(usage.input) / guess(request);
        if factor >= 0.5 {
            self.factor = (factor * 1.05).clamp(0.75, 4.0);
        }
    }
}

fn guess(request: &Request) -> f64 {
    let message = |message: &Message| match message {
        Message::User(text) | Message::Result { text, .. } => guess_text(text),
        Message::Assistant { text, calls, opaque, .. } => {
            let calls = calls.iter().map(|call| guess_text(&call.arguments) + 2.0 * MESSAGE_TOKENS);
            guess_text(text)
                + calls.sum::<f64>()
                + guess_text(opaque["reasoning_content"].as_str().unwrap_or(""))
        }
    };
    let tools = request
        .tools
        .iter()
        .map(|tool| guess_text(&tool.description) + guess_text(&tool.schema.to_string()));
    let parts =
        request.messages.iter().map(message).chain(tools).chain([guess_text(&request.system)]);
    parts.map(|tokens| tokens + MESSAGE_TOKENS).sum()
}

/// Many tokenizers spend a token on each digit, and one or two on a Chinese character.
fn guess_text(text: &str) -> f64 {
    let weight = |byte: u8| match byte {
        b'0'..=b'9' => 0.8,
        0x80.. => 0.5,
        _ => 1.0 / BYTES_PER_TOKEN,
    };
    text.bytes().map(weight).sum()
}

//! How many tokens a request takes.

use crate::bus::{Picture, TokenBreakdown, Usage};
use crate::conversation::{Conversation, Entry};
use crate::model::{Message, Request, SectionKind};

/// The tokens that a message or a tool takes besides its text.
const MESSAGE_TOKENS: f64 = 6.0;

/// Counts tokens without the model's tokenizer, and learns from what the server reports.
#[derive(Clone, Default)]
pub struct TokenCounter {
    /// The server's count divided by our guess, once that is known.
    factor: Option<f64>,
}

impl TokenCounter {
    pub fn request(&self, request: &Request) -> u32 {
        self.corrected(guess(request), in_pictures(request))
    }

    fn corrected(&self, guess: f64, pictures: u32) -> u32 {
        ((guess * self.factor.unwrap_or(1.0)) as u32).saturating_add(pictures)
    }

    pub fn text(&self, text: &str) -> u32 {
        (guess_text(text) * self.factor.unwrap_or(1.0)) as u32
    }

    /// What `request`, which is the next of `conversation`, is made of.
    pub fn breakdown(&self, request: &Request, conversation: &Conversation) -> TokenBreakdown {
        let in_system = |kind| {
            let sections = request.system.iter().filter(|section| section.kind == kind);
            sections.map(|section| self.text(&section.text)).sum::<u32>()
        };
        let briefings = conversation.entries.iter().filter_map(|entry| match entry {
            Entry::Prompt(prompt) if request.tools.is_empty() => {
                Some(self.text(&prompt.briefing.as_ref()?.text))
            }
            _ => None,
        });
        let nested = conversation.instructions.files.iter().filter(|file| file.nested);
        let nested = nested.map(|file| self.text(&file.text));
        let exchanges = conversation.all_steps().flat_map(|step| &step.exchanges);
        let instructions = in_system(SectionKind::Instructions);
        let conventions = in_system(SectionKind::Conventions) + nested.sum::<u32>();
        let tools = in_system(SectionKind::Tools)
            + tool_texts(request).map(|text| self.text(&text)).sum::<u32>();
        let map = in_system(SectionKind::Map) + briefings.sum::<u32>();
        let observations = exchanges.map(|exchange| self.text(&exchange.result)).sum();
        let pictures = in_pictures(request);
        let named = instructions + conventions + tools + map + observations + pictures;
        let history = self.request(request).saturating_sub(named);
        TokenBreakdown { instructions, conventions, tools, map, history, observations, pictures }
    }

    /// Corrects the guess by what the server counted. A count far below the guess is of some other
    /// thing, such as only the uncached part. Returns the tokens of `request` as they are now counted.
    pub fn learn(&mut self, request: &Request, usage: Usage) -> u32 {
        let (guess, pictures) = (guess(request), in_pictures(request));
        let factor = f64::from(usage.input.saturating_sub(pictures)) / guess;
        // A model may spend far less on a picture than we guess, which says nothing of its text.
        let least = if pictures == 0 { 0.5 } else { self.factor.unwrap_or(1.0) };
        if factor >= least {
            self.factor = Some((factor * 1.05).clamp(0.75, 4.0));
        }
        self.corrected(guess, pictures)
    }
}

/// The tokens of the pictures that `request` shows, which go by their pixels.
fn in_pictures(request: &Request) -> u32 {
    request.references.pictures().iter().map(Picture::tokens).fold(0, u32::saturating_add)
}

/// Guesses the tokens of all the text in `request`.
fn guess(request: &Request) -> f64 {
    let message = |message: &Message| match message {
        Message::User(content) | Message::Result { content, .. } => guess_text(&content.text()),
        Message::Assistant { text, calls, reasoning_tokens, .. } => {
            let calls = calls.iter().map(|call| guess_text(&call.arguments) + 2.0 * MESSAGE_TOKENS);
            guess_text(text) + calls.sum::<f64>() + f64::from(*reasoning_tokens)
        }
    };
    let texts = tool_texts(request).chain([request.system_text()]);
    let parts = request.messages.iter().map(message).chain(texts.map(|text| guess_text(&text)));
    parts.map(|tokens| tokens + MESSAGE_TOKENS).sum()
}

/// Returns the description and the schema of each tool that `request` offers.
fn tool_texts(request: &Request) -> impl Iterator<Item = String> {
    request.tools.iter().map(|tool| format!("{}{}", tool.description, tool.schema))
}

/// Guesses the tokens of `text`. Three bytes to a token is low for prose and about right for code, so
/// a first request errs on the safe side. Many tokenizers spend a token on each digit, and one or two
/// on a Chinese character.
fn guess_text(text: &str) -> f64 {
    // This reads every byte of every request, and whole numbers add up far faster than fractions.
    let (mut digits, mut non_ascii) = (0, 0);
    for byte in text.bytes() {
        digits += usize::from(byte.is_ascii_digit());
        non_ascii += usize::from(!byte.is_ascii());
    }
    let others = text.len() - digits - non_ascii;
    digits as f64 * 0.8 + non_ascii as f64 * 0.5 + others as f64 / 3.0
}

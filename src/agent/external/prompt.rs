//! What an external agent is sent. It keeps its own conversation, so that is only what it has not heard.

use itertools::{Itertools, chain};
use serde_json::{Value, json};

use crate::acp::text_block;
use crate::bus::{Action, Picture, PlacedPicture};
use crate::conversation::{Conversation, Entry};
use crate::plain;

const RECAP_BYTES: usize = 24 << 10;
const INTERRUPTED: &str = "Your client refused your last call and stopped you, only so that it can tell you what became of that call. Take this in, and go on with the task.";

pub struct Prompt {
    /// The conversation so far, for an agent that has not been there.
    pub recap: String,
    text: String,
    pub pictures: Vec<Picture>,
}

impl Prompt {
    /// What follows from `conversation`, and from the results that are `untold`.
    pub fn of(conversation: &Conversation, untold: Vec<String>) -> Self {
        let entries = &conversation.entries[..];
        let last = entries.iter().rposition(|entry| !entry.is_step() || entry.step().is_some());
        let (earlier, latest) = entries.split_at(last.unwrap_or(0));
        let (earlier, parts, pictures): (_, Vec<String>, &[PlacedPicture]) = match latest.first() {
            Some(Entry::Prompt(prompt)) => (
                earlier,
                chain(prompt.notices.clone(), [prompt.preface() + &prompt.text]).collect(),
                &prompt.pictures,
            ),
            Some(Entry::Step(step)) => (entries, step.messages.clone(), &step.pictures),
            _ => (entries, Vec::new(), &[]),
        };
        let lead = (!untold.is_empty()).then(|| INTERRUPTED.to_owned());
        let text = Some(chain!(lead, untold, parts).join("\n\n")).filter(|text| !text.is_empty());
        let pictures = pictures.iter().map(|placed| placed.picture.clone()).collect();
        Self { recap: recap(earlier), text: text.unwrap_or("Go on.".into()), pictures }
    }

    pub fn into_blocks(self) -> Vec<Value> {
        let image = |picture: &Picture| {
            Some(
                json!({"type": "image", "mimeType": picture.media_type.name(), "data": picture.base64()?}),
            )
        };
        chain([text_block(&(self.recap + &self.text))], self.pictures.iter().filter_map(image))
            .collect()
    }
}

fn recap(entries: &[Entry]) -> String {
    let lines = |entry: &Entry| match entry {
        Entry::Prompt(prompt) => vec![format!("The user: {}", plain::ends(&prompt.text, 4000))],
        Entry::Summary(text) => vec![text.clone()],
        Entry::Step(step) => {
            let words =
                (!step.text.is_empty()).then(|| format!("You: {}", plain::ends(&step.text, 2000)));
            let calls = step.exchanges.iter().map(|exchange| {
                let args = serde_json::from_str(&exchange.call.arguments).unwrap_or_default();
                let action = Action { id: String::new(), tool: exchange.call.name.clone(), args };
                format!(
                    "You called {}: {}",
                    action.headline(),
                    plain::one_line(&exchange.result, 160)
                )
            });
            chain(words, calls).collect()
        }
    };
    match entries.iter().flat_map(lines).join("\n") {
        none if none.is_empty() => none,
        all => format!(
            "This conversation has begun elsewhere. So far it went like this:\n{}\n\nNow:\n",
            plain::fenced(&plain::ends(&all, RECAP_BYTES))
        ),
    }
}

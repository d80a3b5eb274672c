//! The updates that tell an editor of a session's events.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::calls::Calls;
use crate::acp::text_block;
use crate::bus::{Delta, Ending, Event, Goal, Progress};

const MESSAGE: &str = "agent_message_chunk";
const THOUGHT: &str = "agent_thought_chunk";

pub struct Updates {
    calls: Calls,
    /// What has been streamed of the latest reply.
    text: String,
    has_streamed_thought: bool,
    /// Whether the turn has had words before the latest reply, from which its own have to stand apart.
    has_spoken: bool,
    window: Option<u32>,
}

pub fn chunk(kind: &str, text: &str) -> Value {
    json!({"sessionUpdate": kind, "content": text_block(text)})
}

impl Updates {
    pub fn new(root: PathBuf) -> Self {
        Self {
            calls: Calls::new(root),
            text: String::new(),
            has_streamed_thought: false,
            has_spoken: false,
            window: None,
        }
    }

    /// The call that has made the latest proposal.
    pub fn proposed(&self) -> Value {
        self.calls.proposed.clone()
    }

    /// Those for an event of a stored session, of which the editor has not even the user's part.
    pub fn of_past(&mut self, event: &Event) -> Vec<Value> {
        let said = if let Event::Prompt { text } | Event::Message { text } = event {
            Some(text)
        } else {
            None
        };
        said.map(|text| chunk("user_message_chunk", text))
            .into_iter()
            .chain(self.of(event))
            .collect()
    }

    fn say(&mut self, words: &str) -> Vec<Value> {
        if words.is_empty() {
            return Vec::new();
        }
        self.text += words;
        let gap = if std::mem::take(&mut self.has_spoken) { "\n\n" } else { "" };
        vec![chunk(MESSAGE, &format!("{gap}{words}"))]
    }

    /// What has been sent cannot be taken back, so other `words` get a paragraph of their own.
    fn say_apart(&mut self, words: &str) -> Vec<Value> {
        self.has_spoken |= !std::mem::take(&mut self.text).is_empty();
        self.say(words)
    }

    pub fn of(&mut self, event: &Event) -> Vec<Value> {
        let words =
            |kind, text: &str| Vec::from_iter((!text.is_empty()).then(|| chunk(kind, text)));
        match event {
            Event::Request { .. } | Event::Retry { .. } => {
                self.has_streamed_thought = false;
                self.has_spoken |= !std::mem::take(&mut self.text).is_empty();
                Vec::new()
            }
            Event::Prompt { .. } => {
                (self.text, self.has_spoken) = Default::default();
                Vec::new()
            }
            Event::Live(Delta::Text(text)) => self.say(text),
            Event::Live(Delta::Thought(text)) => {
                self.has_streamed_thought = true;
                words(THOUGHT, text)
            }
            Event::Model(model) => {
                self.window = model.window;
                Vec::new()
            }
            Event::Reply(reply) => {
                let mut updates =
                    words(THOUGHT, if self.has_streamed_thought { "" } else { &reply.thinking });
                let used = self.window.filter(|_| reply.usage.input > 0);
                updates.extend(used.map(|size| json!({"sessionUpdate": "usage_update", "used": reply.usage.total(), "size": size})));
                updates
            }
            Event::Thought { text } if !self.has_streamed_thought => words(THOUGHT, text),
            Event::Remark { text } | Event::Answer { text } | Event::Question { text } => {
                match text.trim().strip_prefix(self.text.trim()) {
                    Some(rest) => self.say(rest),
                    None if self.text.contains(text.trim()) => Vec::new(),
                    None => self.say_apart(text),
                }
            }
            Event::Warning { .. } | Event::Checked(_) | Event::Tried(_) | Event::Watched(_) => {
                words(THOUGHT, &format!("\n\nstepglass: {}\n\n", event.describe()))
            }
            Event::End { ending: Ending::Stopped, message, .. } => self.say_apart(message),
            Event::Plan { items } => vec![
                json!({"sessionUpdate": "plan", "entries": Vec::from_iter(items.iter().map(entry))}),
            ],
            event => self.calls.of(event).into_iter().collect(),
        }
    }
}

fn entry(goal: &Goal) -> Value {
    let status = match goal.status {
        Progress::Todo => "pending",
        Progress::Doing => "in_progress",
        Progress::Done => "completed",
    };
    json!({"content": goal.text, "priority": "medium", "status": status})
}

//! The three ways to tell a model of the tools, and to show it the conversation so far. A reply is
//! read in the same way whichever was asked for: see [`ReplyReader`].

#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod live;
mod native;
mod parse;
mod placed;
mod preview;
mod reader;
mod reading;
mod rewrite;
mod schema;
#[cfg(test)]
mod tests;
mod text;

pub use live::LiveReply;
pub use reader::{ReplyReader, words_of};
pub use reading::Intent;

use crate::config::ProtocolChoice;
use crate::conversation::{Conversation, Entry, Prompt};
use crate::model::{Capabilities, Message, Request, Section, SectionKind};
use crate::tools::ToolSet;
use crate::workspace::Workspace;
use placed::Placed;

const SYSTEM: &str = include_str!("../../assets/prompts/system.md");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// The server's own tool calls.
    Native,
    /// Thought / Action / Action Input / Final Answer, in plain text.
    Text,
    /// One JSON step, which the server holds to a schema.
    Schema,
}

/// What the server has turned down, whatever it had said before.
#[derive(Clone, Copy, Default)]
pub struct Refused {
    pub tools: bool,
    pub schema: bool,
}

impl Protocol {
    /// The protocol to use, and why.
    pub fn choose(
        choice: ProtocolChoice,
        facts: &Capabilities,
        refused: Refused,
    ) -> (Self, String) {
        let cause = match (choice, facts.native_tools) {
            (ProtocolChoice::Native, _) => return (Self::Native, "as set".into()),
            (ProtocolChoice::Text, _) => return (Self::Text, "as set".into()),
            (ProtocolChoice::Schema, _) => return (Self::Schema, "as set".into()),
            (ProtocolChoice::Auto, _) if refused.tools => "the server refused native tools",
            (ProtocolChoice::Auto, Some(false)) => "the model has no native tools",
            (ProtocolChoice::Auto, Some(true)) => {
                return (Self::Native, "the model has native tools".into());
            }
            (ProtocolChoice::Auto, None) => return (Self::Native, "the default".into()),
        };
        match (facts.constrains, refused.schema) {
            (true, false) => {
                (Self::Schema, format!("{cause}, and the server can hold it to a schema"))
            }
            (_, true) => (Self::Text, format!("{cause}, and the server refused a schema")),
            (false, false) => (Self::Text, cause.into()),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Text => "text",
            Self::Schema => "schema",
        }
    }

    /// The request for the next step. A small model is offered only the files of `narrow_to`.
    /// The same conversation always gives the same text, and a longer one only adds to it, which
    /// is what lets a server reuse its prompt cache.
    pub fn request(
        self,
        conversation: &Conversation,
        tools: &ToolSet,
        narrow_to: Option<&Workspace>,
    ) -> Request {
        let mut request = match self {
            Self::Native => native::opening(tools),
            Self::Text => text::opening(tools),
            Self::Schema => schema::opening(conversation, tools, narrow_to),
        };
        let instructions = match conversation.instructions.system.trim() {
            // What the schema protocol says of the tools is all that its model is told.
            "" if self == Self::Schema => "",
            "" => SYSTEM,
            users_own => users_own,
        };
        request.system.insert(0, Section::new(SectionKind::Instructions, instructions));
        let conventions = conversation.instructions.files.iter().filter(|file| !file.nested);
        request.system.extend(
            conventions.map(|file| Section::new(SectionKind::Conventions, file.for_model())),
        );
        request.system.extend(
            conversation.instructions.map.iter().map(|map| Section::new(SectionKind::Map, map)),
        );
        let no_prompt = Prompt::default();
        let (mut prompt, mut earlier) = (&no_prompt, Vec::new());
        for entry in &conversation.entries {
            let messages = match (entry, entry.step()) {
                (Entry::Prompt(next), _) => {
                    (prompt, earlier) = (next, Vec::new());
                    vec![Message::user(self.prompt(prompt))]
                }
                (Entry::Summary(text), _) => {
                    vec![Message::user(format!("Your notes on the steps so far:\n{text}"))]
                }
                (_, None) => continue,
                (_, Some(step)) => {
                    let placed = Placed { step, prompt, earlier: &earlier };
                    let messages = match self {
                        Self::Native => native::messages(step),
                        Self::Text => text::messages(&placed),
                        Self::Schema => schema::messages(&placed),
                    };
                    earlier.push(step);
                    messages
                        .into_iter()
                        .chain(step.messages.iter().cloned().map(Message::user))
                        .collect()
                }
            };
            for message in messages {
                push(&mut request.messages, message);
            }
        }
        request
    }

    fn prompt(self, prompt: &Prompt) -> String {
        let mut text = match &prompt.briefing {
            Some(briefing) if self != Self::Native => {
                format!("{}{}Task: {}", briefing.text, prompt.preface(), prompt.text)
            }
            _ => format!("{}{}", prompt.preface(), prompt.text),
        };
        text.extend(prompt.notices.iter().map(|notice| format!("\n\n{notice}")));
        text
    }
}

/// Many chat templates refuse two user messages in a row.
fn push(messages: &mut Vec<Message>, message: Message) {
    match (messages.last_mut(), message) {
        (Some(Message::User(earlier)), Message::User(later)) => earlier.append(later),
        (_, message) => messages.push(message),
    }
}

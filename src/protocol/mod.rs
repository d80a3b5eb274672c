//! The three ways to tell a model of the tools, and to show it the conversation so far. A reply is
//! read in the same way whichever was asked for: see [`ReplyReader`].

mod focused;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod intent;
mod live;
mod native;
mod parse;
mod preview;
mod reader;
mod rewrite;
mod schema;
#[cfg(test)]
mod tests;
mod text;
mod turns;

pub use intent::Intent;
pub use live::LiveReply;
pub use reader::{ReplyReader, words_of};

use crate::bus::{ProtocolChoice, ProtocolReason as Why};
use crate::conversation::{Conversation, Entry, Prompt};
use crate::model::{Capabilities, Content, Message, Part, Request, Section, SectionKind};
use crate::tools::{Audience, ToolSet};
use crate::workspace::Workspace;
use turns::StepInTurn;

const SYSTEM: &str = include_str!("../../assets/prompts/system.md");
const SUBAGENT: &str = include_str!("../../assets/prompts/subagent.md");
const NO_WRITING: &str = "The tools that write or delete a file are not yours, though the examples of the format use them.";

/// How a model is asked to call tools.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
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
    pub pictures: bool,
    /// A request that ends with the first words of the reply.
    pub opening: bool,
    /// A request for the probabilities of tokens.
    pub probabilities: bool,
}

impl Protocol {
    /// The protocol to use, and why.
    pub fn choose(choice: ProtocolChoice, model: &Capabilities, refused: Refused) -> (Self, Why) {
        let has_schema = model.constrains && !refused.schema;
        match (choice, model.native_tools) {
            (ProtocolChoice::Native, _) => (Self::Native, Why::Configured),
            (ProtocolChoice::Text, _) => (Self::Text, Why::Configured),
            (ProtocolChoice::Schema, _) => (Self::Schema, Why::Configured),
            _ if refused.tools && has_schema => (Self::Schema, Why::ToolsRefusedButSchema),
            _ if refused.tools && refused.schema => (Self::Text, Why::ToolsAndSchemaRefused),
            _ if refused.tools => (Self::Text, Why::ToolsRefused),
            (_, Some(false)) if has_schema => (Self::Schema, Why::NoToolsButSchema),
            (_, Some(false)) if refused.schema => (Self::Text, Why::NoToolsAndSchemaRefused),
            (_, Some(false)) => (Self::Text, Why::NoTools),
            (_, Some(true)) => (Self::Native, Why::HasTools),
            (_, None) => (Self::Native, Why::Default),
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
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
        if let Some(focus) = conversation.focus() {
            return focused::request(conversation, focus);
        }
        let tools =
            &tools.fitted(&conversation.wanted_tools, !conversation.skills.offered.is_empty());
        let mut request = match self {
            Self::Native => native::opening(tools),
            Self::Text => text::opening(tools),
            Self::Schema => schema::opening(conversation, tools, narrow_to),
        };
        let instructions = &conversation.instructions;
        let text = match instructions.system.trim() {
            _ if tools.audience == Audience::Subagent => SUBAGENT,
            // What the schema protocol says of the tools is all that its model is told.
            "" if self != Self::Schema => SYSTEM,
            users_own => users_own,
        };
        request.system.insert(0, Section::new(SectionKind::Instructions, text));
        if tools.audience == Audience::Subagent && self != Self::Native {
            request.system.push(Section::new(SectionKind::Tools, NO_WRITING));
        }
        for (server, text) in &instructions.servers {
            let text = format!("The MCP server {server} says of its own tools:\n{text}");
            request.system.push(Section::new(SectionKind::Tools, text));
        }
        let unloaded = tools.unloaded().map(|names| {
            format!(
                "There are also these MCP tools. Load those that you need with load_tools:\n{names}"
            )
        });
        request.system.extend(unloaded.map(|text| Section::new(SectionKind::Tools, text)));
        for file in conversation.standing_instructions() {
            request.system.push(Section::new(SectionKind::Conventions, file.for_model()));
        }
        let notes = instructions
            .hook_notes
            .values()
            .map(|note| format!("A hook of the user's says: {note}"));
        let added = conversation.skills.sections().into_iter().chain(notes);
        request.system.extend(added.map(|text| Section::new(SectionKind::Conventions, text)));
        let map = conversation.map().map(|map| Section::new(SectionKind::Map, map));
        request.system.extend(map);
        // It differs most from one session to the next, so all that a server may have cached is ahead of it.
        let place = instructions.surroundings.as_ref();
        request
            .system
            .extend(place.map(|place| Section::new(SectionKind::Instructions, &place.text)));
        for message in self.messages(conversation) {
            match (request.messages.last_mut(), message) {
                // Many chat templates refuse two user messages in a row.
                (Some(Message::User(earlier)), Message::User(later)) => earlier.append(later),
                (_, message) => request.messages.push(message),
            }
        }
        request
    }

    /// The conversation so far, in this protocol's form.
    fn messages(self, conversation: &Conversation) -> Vec<Message> {
        let (mut messages, mut prompt, mut earlier) = (Vec::new(), &Prompt::default(), Vec::new());
        for entry in &conversation.entries {
            if let Entry::Prompt(next) = entry {
                prompt = next;
                earlier.clear();
                messages.push(Message::User(Content::illustrated(
                    self.prompt(prompt),
                    &prompt.pictures,
                )));
            } else if let Entry::Summary(text) = entry {
                messages.push(Message::user(format!("Your notes on the steps so far:\n{text}")));
            } else if let Some(step) = entry.step() {
                let turn = StepInTurn { step, prompt, earlier: &earlier };
                messages.extend(match self {
                    Self::Native => native::messages(step),
                    Self::Text => text::messages(&turn),
                    Self::Schema => schema::messages(&turn),
                });
                messages.extend(step.messages.iter().cloned().map(Message::user));
                if !step.pictures.is_empty() {
                    let pictures = step.pictures.iter().cloned().map(Part::Picture);
                    messages.push(Message::User(Content(pictures.collect())));
                }
                earlier.push(step);
            }
        }
        messages
    }

    /// The user's prompt, with all that goes along with it.
    fn prompt(self, prompt: &Prompt) -> String {
        let briefing = prompt.briefing.as_ref().filter(|_| self != Self::Native);
        let (files, label) = briefing.map_or(("", ""), |briefing| (&briefing.text, "Task: "));
        let notices: String = prompt.notices.iter().flat_map(|notice| ["\n\n", notice]).collect();
        format!("{files}{}{label}{}{}{notices}", prompt.preface(), prompt.text, prompt.sequel())
    }
}

//! The three ways to tell a model of the tools, and to show it the conversation so far. A reply is
//! read in the same way whichever was asked for: see [`super::reading`].

mod native;
mod schema;
mod text;

use super::conversation::{Conversation, Entry, Prompt, Step};
use crate::config::ProtocolChoice;
use crate::model::{Capabilities, Message, Request};
use crate::workspace::Workspace;

const SYSTEM: &str = include_str!("../../../assets/prompts/system.md");
const GIVE_UP: &str = "\nIf it cannot be done, use give_up {reason}.";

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

/// A step in its place.
struct Placed<'a> {
    step: &'a Step,
    prompt: &'a Prompt,
    /// The earlier steps of its turn.
    earlier: &'a [&'a Step],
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

    /// The same conversation always gives the same text, and a longer one only adds to it, which
    /// is what lets a server reuse its prompt cache.
    pub fn request(self, conversation: &Conversation, narrow_to: Option<&Workspace>) -> Request {
        let mut request = match self {
            Self::Native => native::opening(),
            Self::Text => text::opening(),
            Self::Schema => schema::opening(conversation, narrow_to),
        };
        if !conversation.system.is_empty() {
            // What tells the model how to call tools has to stay.
            let of_tools = request.system.strip_prefix(SYSTEM).unwrap_or(&request.system);
            request.system =
                format!("{}\n\n{of_tools}", conversation.system.trim()).trim_end().into();
        }
        request.system.extend(
            conversation
                .conventions
                .iter()
                .filter(|it| !it.nested)
                .map(|it| format!("\n\n{}", it.worded())),
        );
        request.system.extend(
            conversation.map.iter().filter(|map| !map.is_empty()).map(|map| format!("\n\n{map}")),
        );
        let no_prompt = Prompt::default();
        let (mut prompt, mut earlier) = (&no_prompt, Vec::new());
        for entry in &conversation.entries {
            let messages = match (entry, entry.step()) {
                (Entry::Prompt(next), _) => {
                    (prompt, earlier) = (next, Vec::new());
                    vec![Message::User(self.prompt(prompt))]
                }
                (Entry::Summary(text), _) => {
                    vec![Message::User(format!("Your notes on the steps so far:\n{text}"))]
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
                        .chain(step.messages.iter().cloned().map(Message::User))
                        .collect()
                }
            };
            messages.into_iter().for_each(|it| push(&mut request.messages, it));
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

impl Placed<'_> {
    /// What follows the step's results, for a model that forgets what it was doing.
    fn reminder(&self) -> Option<String> {
        let last = self.step.exchanges.last().filter(|_| self.step.told.is_empty())?;
        if !last.ok || last.paths.is_empty() {
            let has_failed = |step: &&Step| step.exchanges.iter().any(|exchange| !exchange.ok);
            let is_stuck = !last.ok && self.earlier.last().is_some_and(has_failed);
            let way_out = if is_stuck { GIVE_UP } else { "" };
            return Some(format!("Task: {}{way_out}", crate::plain::clip(&self.prompt.text, 300)));
        }
        let steps = self.earlier.iter().chain([&self.step]);
        let proposed: Vec<_> =
            steps.flat_map(|step| &step.exchanges).flat_map(|it| &it.paths).collect();
        let named = self.prompt.briefing.iter().flat_map(|briefing| &briefing.named);
        let left: Vec<&str> =
            named.filter(|path| !proposed.contains(path)).map(String::as_str).collect();
        Some(match left.as_slice() {
            [] => "Is there another file to change? If not, answer.".into(),
            _ => format!(
                "{} is not changed yet. Change it next, if the task needs that.",
                left.join(", ")
            ),
        })
    }

    /// The model's turn as `reply`, and ours as its results, each led by `label`.
    fn as_turns(&self, reply: String, label: &str) -> Vec<Message> {
        let results = self.step.exchanges.iter().map(|it| format!("{label}{}", it.result));
        let ours: Vec<String> =
            results.chain(self.step.told.iter().cloned()).chain(self.reminder()).collect();
        let theirs = (!reply.is_empty()).then(|| Message::assistant(reply));
        theirs
            .into_iter()
            .chain((!ours.is_empty()).then(|| Message::User(ours.join("\n"))))
            .collect()
    }

    /// The fenced file or definition that the step gave when asked for one.
    fn content(&self) -> Option<String> {
        self.earlier.last()?.awaits.as_ref()?;
        let [only] = self.step.exchanges.as_slice() else {
            return None;
        };
        let argument = match only.call.name.as_str() {
            "write_file" => "content",
            "edit_file" if only.argument("start_line").is_some() => "new",
            _ => return None,
        };
        Some(crate::plain::fenced(only.argument(argument)?.as_str()?))
    }
}

/// Many chat templates refuse two user messages in a row.
fn push(messages: &mut Vec<Message>, message: Message) {
    match (messages.last_mut(), message) {
        (Some(Message::User(earlier)), Message::User(text)) => earlier.extend(["\n\n", &text]),
        (_, message) => messages.push(message),
    }
}

//! How a model is told of the tools, and how its reply is read.

pub mod text;

use std::collections::HashSet;

use super::conversation::{Conversation, Entry, Step};
use crate::bus::{Finish, Reply, ToolCall};
use crate::config::ProtocolChoice;
use crate::model::{Message, Request, ToolSpec};
use crate::tools::{Call, TOOLS};

const SYSTEM: &str = include_str!("../../../assets/prompts/system.md");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// The server's own tool calls.
    Native,
    /// Thought / Action / Action Input / Final Answer, in plain text.
    Text,
}

/// A reply, understood.
#[derive(Default)]
pub struct Reading {
    pub thought: String,
    pub remark: String,
    /// In order, and never none.
    pub intents: Vec<Intent>,
}

pub enum Intent {
    Answer(String),
    /// A valid call, with its id.
    Call(String, Call),
    /// What to tell the model of its reply, or of one call in it.
    Fault(String, Option<ToolCall>),
}

impl Protocol {
    /// The protocol to use, and why. `said` is whether the server says that the model has tools.
    pub fn choose(
        choice: ProtocolChoice,
        said: Option<bool>,
        refused: bool,
    ) -> (Self, &'static str) {
        match (choice, said) {
            (ProtocolChoice::Native, _) => (Self::Native, "as set"),
            (ProtocolChoice::Text, _) => (Self::Text, "as set"),
            (ProtocolChoice::Auto, _) if refused => (Self::Text, "the server refused native tools"),
            (ProtocolChoice::Auto, Some(false)) => (Self::Text, "the model has no native tools"),
            (ProtocolChoice::Auto, Some(true)) => (Self::Native, "the model has native tools"),
            (ProtocolChoice::Auto, None) => (Self::Native, "the default"),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Text => "text",
        }
    }

    /// The same conversation always gives the same bytes, and a longer one only adds to them,
    /// which is what lets a server reuse its prompt cache.
    pub fn request(self, conversation: &Conversation) -> Request {
        let spec = |entry: &crate::tools::Entry| {
            let (description, schema) = entry.describe();
            ToolSpec { name: entry.name, description, schema }
        };
        let tools: Vec<_> = TOOLS.iter().map(spec).collect();
        let mut request = Request { system: SYSTEM.into(), ..Request::default() };
        match self {
            Self::Native => request.tools = tools,
            Self::Text => {
                request.system = format!("{SYSTEM}\n{}", text::instructions(&tools));
                request.stop = text::STOP;
            }
        }
        for entry in &conversation.entries {
            let messages = match (entry, self) {
                (Entry::Prompt(text), _) => vec![Message::User(text.clone())],
                (Entry::Step(step), _) if step.is_empty() => continue,
                (Entry::Step(step), Self::Native) => native_messages(step),
                (Entry::Step(step), Self::Text) => text::messages(step),
            };
            messages.into_iter().for_each(|it| push(&mut request.messages, it));
        }
        request
    }

    pub fn read(self, reply: &Reply, step: u32) -> Reading {
        let mut reading = Reading::default();
        let (calls, answer) = match self {
            Self::Text if reply.calls.is_empty() => {
                let parsed = text::parse(&reply.text);
                reading.thought = parsed.thought;
                (parsed.calls, parsed.answer)
            }
            _ => (reply.calls.clone(), reply.text.trim().to_owned()),
        };
        if !calls.is_empty() {
            reading.remark = answer;
            reading.intents = checked(calls, reply.finish, step);
        } else if !answer.is_empty() {
            reading.intents.push(Intent::Answer(answer));
        } else {
            let fault = match self {
                Self::Native => "Your reply was empty. Call a tool, or answer the user.",
                Self::Text => "Your reply had no Action and no Final Answer. Give one of them.",
            };
            reading.intents.push(Intent::Fault(fault.into(), None));
        }
        reading
    }
}

fn checked(calls: Vec<ToolCall>, finish: Finish, step: u32) -> Vec<Intent> {
    let mut ids = HashSet::new();
    let check = |(index, mut call): (usize, ToolCall)| {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = format!("call_{step}_{}", index + 1);
        }
        match Call::check(&call.name, &call.arguments) {
            Ok(valid) => Intent::Call(call.id, valid),
            Err(fault) if finish == Finish::Length => Intent::Fault(
                format!("{fault} Your reply was cut off at its length limit: do less in one call."),
                Some(call),
            ),
            Err(fault) => Intent::Fault(fault, Some(call)),
        }
    };
    calls.into_iter().enumerate().map(check).collect()
}

fn native_messages(step: &Step) -> Vec<Message> {
    let calls: Vec<_> = step.exchanges.iter().map(|it| it.call.clone()).collect();
    let mut messages = Vec::new();
    if !calls.is_empty() || !step.said.trim().is_empty() {
        let (text, opaque) = (step.said.clone(), step.opaque.clone());
        messages.push(Message::Assistant { text, calls, opaque });
    }
    messages.extend(step.exchanges.iter().map(|exchange| Message::Result {
        id: exchange.call.id.clone(),
        tool: exchange.call.name.clone(),
        ok: exchange.ok,
        text: exchange.result.clone(),
    }));
    messages.extend(step.correction.clone().map(Message::User));
    messages
}

/// Many chat templates refuse two user messages in a row.
fn push(messages: &mut Vec<Message>, message: Message) {
    match (messages.last_mut(), message) {
        (Some(Message::User(earlier)), Message::User(text)) => earlier.extend(["\n\n", &text]),
        (_, message) => messages.push(message),
    }
}

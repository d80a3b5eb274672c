//! The parts that the profiler tells apart in a conversation.

use std::borrow::Cow;

use itertools::{Itertools, chain};

use crate::bus::{Action, Item, ProtocolChoice};
use crate::conversation::{Conversation, Entry, Exchange, Step};
use crate::locale::t;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Item(Item),
    System,
    Tools,
    Pictures,
    Skills,
    Summary,
    /// All of a request that is a short question.
    Question,
    /// The prompt that this step is the first to follow.
    Prompt(u32),
    /// What the model said in this step, and was told besides the results.
    Reply(u32),
}

/// Makes the label of a part, which is needed only once.
pub type Label<'a> = &'a dyn Fn() -> String;

/// The text of a part. That of a reply is put together only when it is needed.
pub enum Text<'a> {
    Plain(Cow<'a, str>),
    Reply(&'a Step),
}

impl Part {
    /// Those whose size only the log has.
    pub const FIXED: [Self; 3] = [Self::System, Self::Tools, Self::Pictures];

    pub fn item(&self) -> Option<Item> {
        if let Self::Item(item) = self { Some(item.clone()) } else { None }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Item(item) => item.describe(),
            Self::System => t!("profile-system"),
            Self::Tools => t!("profile-tools"),
            Self::Pictures => t!("page-window.pictures"),
            Self::Skills => t!("profile-skills"),
            Self::Summary => t!("profile-summary"),
            Self::Question => t!("profile-questions"),
            Self::Prompt(step) => t!("profile-prompt", step = *step),
            Self::Reply(step) => t!("profile-reply", step = *step),
        }
    }
}

impl Text<'_> {
    fn pieces(step: &Step) -> impl Iterator<Item = &String> {
        let calls = step
            .exchanges
            .iter()
            .flat_map(|exchange| [&exchange.call.name, &exchange.call.arguments]);
        chain!([&step.text], calls, &step.feedback, &step.messages)
            .filter(|piece| !piece.is_empty())
    }

    /// A size that changes whenever the text does.
    pub fn len(&self) -> usize {
        match self {
            Self::Plain(text) => text.len(),
            Self::Reply(step) => {
                Self::pieces(step).map(String::len).sum::<usize>() + step.reasoning_tokens as usize
            }
        }
    }

    /// The text, and the tokens of any reasoning that goes with it.
    pub fn joined(&self) -> (Cow<'_, str>, u32) {
        match self {
            Self::Plain(text) => (Cow::Borrowed(text), 0),
            Self::Reply(step) => (Self::pieces(step).join("\n").into(), step.reasoning_tokens),
        }
    }
}

/// Calls `take` with each part of the next request that has a text, a way to its label, and that text.
pub fn visit<'a>(conversation: &'a Conversation, mut take: impl FnMut(Part, Label, Text<'a>)) {
    let mut give = |part: Part, label: Option<Label>, text: Text<'a>| {
        if text.len() > 0 {
            take(part.clone(), label.unwrap_or(&|| part.label()), text)
        }
    };
    let borrowed = |text: &'a String| Text::Plain(text.into());
    for file in conversation.standing_instructions() {
        give(
            Part::Item(Item::Instructions { path: file.path.clone() }),
            None,
            borrowed(&file.text),
        );
    }
    give(Part::Skills, None, Text::Plain(conversation.skills.sections().concat().into()));
    if let Some(map) = conversation.map() {
        give(Part::Item(Item::Map), None, borrowed(map));
    }
    let protocol =
        conversation.model.as_ref().and_then(|model| ProtocolChoice::named(&model.protocol));
    for entry in &conversation.entries {
        match entry {
            Entry::Summary(text) => give(Part::Summary, None, borrowed(text)),
            Entry::Prompt(prompt) => {
                let step = prompt.first_step;
                let briefing =
                    prompt.briefing.iter().filter(|_| protocol != Some(ProtocolChoice::Native));
                let files =
                    briefing.map(|it| it.text.as_str()).collect::<String>() + &prompt.preface();
                let label = || t!("profile-attachments");
                give(
                    Part::Item(Item::Attachments { step }),
                    Some(&label),
                    Text::Plain(files.into()),
                );
                give(Part::Prompt(step), None, borrowed(&prompt.text));
            }
            Entry::Step(step) => {
                give(Part::Reply(step.number), None, Text::Reply(step));
                for (call, exchange) in (1..).zip(&step.exchanges) {
                    let part = Part::Item(Item::Result { step: step.number, call });
                    give(part, Some(&|| headline(exchange)), borrowed(&exchange.result));
                }
            }
        }
    }
}

fn headline(Exchange { call, .. }: &Exchange) -> String {
    let args = serde_json::from_str(&call.arguments).unwrap_or_default();
    Action { id: String::new(), tool: call.name.clone(), args }.headline()
}

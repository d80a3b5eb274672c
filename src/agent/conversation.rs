//! What the model is to remember, as a fold over the events. It belongs to no provider or protocol.

use serde_json::{Map, Value};

use crate::bus::{Event, Finish, ModelInfo, ToolCall};
use crate::plain;

#[derive(Default)]
pub struct Conversation {
    pub entries: Vec<Entry>,
    pub model: Option<ModelInfo>,
    /// The number of the latest step.
    pub steps: u32,
    /// The id of the latest proposal.
    pub proposals: u64,
}

pub enum Entry {
    Prompt(String),
    Step(Step),
}

#[derive(Default)]
pub struct Step {
    pub opaque: Value,
    pub thought: String,
    /// The remark or the answer.
    pub said: String,
    pub exchanges: Vec<Exchange>,
    /// What the model was told of a reply that held no call.
    pub correction: Option<String>,
}

/// A call and its result. It is complete from the start, so no crash can leave a call unanswered.
pub struct Exchange {
    pub call: ToolCall,
    pub ok: bool,
    pub result: String,
}

impl Conversation {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Prompt { text } => self.prompt(text),
            Event::Model(model) => self.switch_to(model),
            Event::Request { step, .. } => self.steps = *step,
            Event::Proposal { id, .. } => self.proposals = *id,
            Event::Reply(reply) => {
                let mut step = Step::default();
                if matches!(reply.finish, Finish::Complete | Finish::Length) {
                    step.opaque = reply.opaque.clone();
                }
                self.entries.push(Entry::Step(step));
            }
            Event::Session { .. } | Event::Decision { .. } | Event::End { .. } | Event::Live(_) => {
            }
            Event::Thought { .. }
            | Event::Remark { .. }
            | Event::Answer { .. }
            | Event::Action(_)
            | Event::Correction { .. }
            | Event::Observation { .. } => {
                if let Some(Entry::Step(step)) = self.entries.last_mut() {
                    step.apply(event);
                }
            }
        }
    }

    /// An earlier prompt that got nowhere must not read as part of this one, or go on failing every
    /// request by its size. Sent again as it was, it counts once.
    fn prompt(&mut self, text: &str) {
        while self.entries.pop_if(|it| matches!(it, Entry::Step(step) if step.is_empty())).is_some()
        {
        }
        match self.entries.last_mut() {
            Some(Entry::Prompt(last)) if last == text => return,
            Some(Entry::Prompt(last)) => {
                *last = format!("(Withdrawn before you replied: {})", plain::clip(last, 500));
            }
            _ => {}
        }
        self.entries.push(Entry::Prompt(text.into()));
    }

    /// Signatures mean nothing to another model, and are bound to the instructions and tools.
    fn switch_to(&mut self, model: &ModelInfo) {
        let identity = |it: &ModelInfo| (it.provider.clone(), it.name.clone(), it.protocol.clone());
        if self.model.as_ref().map(identity) != Some(identity(model)) {
            for entry in &mut self.entries {
                if let Entry::Step(step) = entry {
                    step.opaque = Value::Null;
                }
            }
        }
        self.model = Some(model.clone());
    }
}

impl Step {
    /// A request that failed, or was cancelled before the model said anything.
    pub fn is_empty(&self) -> bool {
        self.said.trim().is_empty() && self.exchanges.is_empty() && self.correction.is_none()
    }

    fn apply(&mut self, event: &Event) {
        match event {
            Event::Thought { text } => self.thought.clone_from(text),
            Event::Remark { text } | Event::Answer { text } => self.said.clone_from(text),
            Event::Action(action) => self.exchanges.push(Exchange {
                call: ToolCall {
                    id: action.id.clone(),
                    name: action.tool.clone(),
                    arguments: Value::Object(action.args.clone()).to_string(),
                },
                ok: false,
                result: "stepglass was stopped before this finished. It may have taken effect."
                    .into(),
            }),
            Event::Observation { ok, text } => {
                if let Some(exchange) = self.exchanges.last_mut() {
                    (exchange.ok, exchange.result) = (*ok, text.clone());
                }
            }
            Event::Correction { text, call: None } => self.correction = Some(text.clone()),
            Event::Correction { text, call: Some(call) } => {
                let (call, result) = (replayable(call), text.clone());
                self.exchanges.push(Exchange { call, ok: false, result });
            }
            _ => {}
        }
    }
}

/// Servers refuse a history with broken arguments or an odd name in it, and would go on refusing.
fn replayable(call: &ToolCall) -> ToolCall {
    let arguments: Map<_, _> = serde_json::from_str(&call.arguments).unwrap_or_default();
    let allowed = |it: &char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
    let name: String = call.name.chars().filter(allowed).take(64).collect();
    ToolCall {
        id: call.id.clone(),
        name: if name.is_empty() { "unnamed".into() } else { name },
        arguments: Value::Object(arguments).to_string(),
    }
}

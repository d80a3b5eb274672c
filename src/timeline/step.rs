//! One request to the model, with what led up to it and what came of it.

use std::sync::Arc;

use super::call::ToolCall;
use super::context::ContextUse;
use super::tally::Tally;
use super::timing::Timing;
use crate::bus::{Action, AgentInfo, Event, Intervention, ModelInfo, Usage};

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    /// Its number in the session, counted from 1.
    pub number: u32,
    /// The numbers of its events, in order.
    pub events: Vec<usize>,
    /// The number of its `request` event.
    pub request: usize,
    /// The number of the `sent` event of its latest attempt.
    pub sent: Option<usize>,
    pub model: Option<Arc<ModelInfo>>,
    /// The prompt and the notes that its request is the first to carry.
    pub user_texts: Vec<String>,
    /// What its reply cost, once that has ended.
    pub cost: Option<Cost>,
    /// The size of its request.
    pub context: Option<ContextUse>,
    pub calls: Vec<ToolCall>,
    /// What the model is told in place of a result: corrections, and requests for a file's content.
    pub feedback: Vec<String>,
    /// What the watched command has said of its files, if it fails on them.
    pub watch_failure: Option<String>,
    /// Whether the user has taken its reply out of the conversation.
    pub is_withdrawn: bool,
    /// The tokens that came from the cache, in all the requests that its tally counts.
    pub cached: u64,
    pub tally: Tally,
    pub timing: Timing,
}

/// The tokens and the time of one reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub usage: Usage,
    pub seconds: f64,
}

impl Step {
    pub(super) fn apply(&mut self, event: &Event, index: usize) {
        self.events.push(index);
        self.cached += event.usage().map_or(0, |usage| u64::from(usage.cached));
        self.tally.count(event, self.model.as_ref().and_then(|model| model.price));
        match event {
            Event::Request { step, .. } => {
                self.number = *step;
                self.request = index;
            }
            Event::Sent(sent) if !sent.aside => self.sent = Some(index),
            Event::Reply(reply) => {
                self.cost = Some(Cost { usage: reply.usage, seconds: reply.total_ms as f64 / 1e3 });
                self.timing.note_reply(reply);
            }
            Event::Correction { text, .. } | Event::ContentAsked { text, .. } => {
                self.feedback.push(text.clone())
            }
            Event::Intervened(Intervention::Again { withdrawn }) => self.is_withdrawn |= withdrawn,
            Event::Intervened(Intervention::Observation { id, text }) => {
                for call in self.calls.iter_mut().filter(|call| call.action.id == *id) {
                    call.edited_result = Some(text.clone());
                }
            }
            Event::Action(action) => self.begin_call(action.clone(), index),
            // A damaged log may have lost the action.
            Event::Proposal { .. } | Event::Observation(_)
                if self.calls.last().is_none_or(|call| call.observation.is_some()) =>
            {
                self.begin_call(Action::default(), index)
            }
            _ => {}
        }
        if let Some(call) = self.calls.last_mut() {
            call.apply(event);
        }
    }

    fn begin_call(&mut self, action: Action, index: usize) {
        // Most steps have one call, and a long session has thousands of steps.
        self.calls.reserve_exact(1);
        self.calls.push(ToolCall::new(action, index));
    }

    /// Returns the agent that took it, if that was not stepglass.
    pub fn agent(&self) -> Option<&AgentInfo> {
        self.model.as_ref()?.agent.as_ref()
    }

    /// Returns the tokens of its reply, which are none until that has ended.
    pub fn usage(&self) -> Usage {
        self.cost.map(|cost| cost.usage).unwrap_or_default()
    }

    /// Returns the call that the event with this number is part of.
    pub fn call_at(&self, event: usize) -> Option<&ToolCall> {
        self.calls.iter().rfind(|call| call.first_event <= event)
    }
}

//! One reply of the model with all that came of it.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

use super::shown::ShownLines;
use crate::bus::{
    Decider, Detail, Event, Intervention, Observation, PlacedPicture, Proposal, Status, ToolCall,
    Verdict,
};
use crate::tools::{Shifts, ToolKind};

#[derive(Clone, Default)]
pub struct Step {
    pub number: u32,
    pub opaque: Value,
    /// About how many tokens of reasoning go back with `opaque`.
    pub reasoning_tokens: u32,
    /// Something ahead of it has been masked or summarised since the model wrote it.
    pub prefix_changed: bool,
    pub thought: String,
    /// The remark or the answer.
    pub text: String,
    pub exchanges: Vec<Exchange>,
    /// What the model was told of its reply as a whole.
    pub feedback: Vec<String>,
    /// What the user said after it.
    pub messages: Vec<String>,
    /// The pictures that go with `messages`.
    pub pictures: Vec<PlacedPicture>,
    /// Those of `messages` that tell of an undo or the like, which a summary must not lose.
    pub(super) notices: Vec<String>,
    /// The files that really changed.
    pub changed: Vec<String>,
    /// The parts of files that stand in it.
    pub(super) shown: Vec<ShownLines>,
    /// The file whose content the model was asked for in answer to it.
    pub awaits: Option<String>,
    /// The language that the model has named at the fence with which its reply begins.
    pub fence_language: String,
    /// Whether the model was told that the content which it gave leaves out some definitions.
    pub was_told_of_omission: bool,
    /// How its calls have moved the lines of files.
    pub shifts: Shifts,
}

/// A call and its result. It is complete from the start, so no crash can leave a call unanswered.
#[derive(Clone)]
pub struct Exchange {
    pub call: ToolCall,
    pub status: Status,
    pub result: String,
    pub pictures: Vec<PlacedPicture>,
    pub detail: Option<Detail>,
    /// Where in `result` the note is that stands for what has been masked.
    pub(super) masked: Option<Range<usize>>,
    /// The files that it proposed to change.
    pub paths: Vec<String>,
    pub decision: Option<(Verdict, Decider)>,
    /// The arguments that the user gave it instead.
    pub edited: Option<String>,
}

impl Exchange {
    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    /// What is left of the result after any masking.
    pub fn unmasked_result(&self) -> Cow<'_, str> {
        let around = |note: &Range<usize>| {
            Some((self.result.get(..note.start)?, self.result.get(note.end..)?))
        };
        match self.masked.as_ref().and_then(around) {
            None => Cow::Borrowed(&self.result),
            Some((start, "")) => Cow::Borrowed(start),
            Some((start, end)) => format!("{start}\n[…]{end}").into(),
        }
    }

    /// What its tool does, if that is a built-in one.
    pub fn kind(&self) -> Option<ToolKind> {
        ToolKind::of(&self.call.name)
    }

    pub fn is_command(&self) -> bool {
        self.kind() == Some(ToolKind::Command)
    }

    pub fn argument(&self, name: &str) -> Option<Value> {
        serde_json::from_str::<Map<_, _>>(&self.call.arguments).ok()?.shift_remove(name)
    }

    pub fn path(&self) -> Option<String> {
        Some(self.argument("path")?.as_str()?.into())
    }
}

impl Step {
    /// The files that it was shown, or proposed to change.
    pub fn touched(&self) -> impl Iterator<Item = &String> {
        let proposed = self.exchanges.iter().flat_map(|exchange| &exchange.paths);
        self.shown.iter().map(|shown| &shown.seen.path).chain(proposed)
    }

    /// Whether it has had an effect on the files, on a program or on the user.
    pub fn had_effect(&self) -> bool {
        self.exchanges.iter().any(|exchange| {
            exchange.decision.is_some_and(|(verdict, _)| verdict.allows_effect())
                || exchange.is_ok()
                    && matches!(exchange.kind(), Some(ToolKind::Job | ToolKind::Ask))
        })
    }

    /// Whether the model's words are the last thing in it.
    pub(super) fn ends_with_reply(&self) -> bool {
        self.exchanges.is_empty() && self.feedback.is_empty() && self.messages.is_empty()
    }

    /// Whether its request failed, or was cancelled before the model said anything.
    pub(super) fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.exchanges.is_empty() && self.feedback.is_empty()
    }

    pub(super) fn apply(&mut self, event: &Event) {
        let exchange = |call, Observation { status, text, .. }| Exchange {
            call,
            status,
            result: text.to_string(),
            pictures: Vec::new(),
            detail: None,
            masked: None,
            paths: Vec::new(),
            decision: None,
            edited: None,
        };
        match (event, self.exchanges.last_mut()) {
            (Event::Thought { text }, _) => self.thought.clone_from(text),
            (Event::Remark { text } | Event::Answer { text }, _) => self.text.clone_from(text),
            (Event::Action(action), _) => {
                let arguments = Value::Object(action.args.clone()).to_string();
                let call = ToolCall { id: action.id.clone(), name: action.tool.clone(), arguments };
                self.exchanges.push(exchange(call, Observation::interrupted()));
            }
            (Event::Proposal { proposal: Proposal::Change(change), .. }, Some(last)) => {
                last.paths = change.files.iter().map(|file| file.path.to_string()).collect();
            }
            (Event::Intervened(Intervention::Call { args }), Some(last)) => {
                last.edited = Some(Value::Object(args.clone()).to_string())
            }
            (Event::Decision(decision), Some(last)) => {
                last.decision = Some((decision.verdict, decision.by))
            }
            (Event::Changed { change, .. }, _) => {
                self.changed.extend(change.listed().map(|(_, file)| file.path.to_string()));
            }
            (Event::Observation(observation), Some(last)) => {
                last.status = observation.status;
                last.result = observation.text.to_string();
                last.detail.clone_from(&observation.detail);
            }
            (Event::Correction { text, call: None }, _) => self.feedback.push(text.clone()),
            (Event::Correction { text, call: Some(call) }, _) => {
                self.exchanges.push(exchange(replayable(call), Observation::failed(text)))
            }
            (Event::ContentAsked { path, text, after_omission }, _) => {
                self.was_told_of_omission = *after_omission;
                self.awaits = Some(path.clone());
                self.feedback.push(text.clone());
            }
            _ => {}
        }
    }
}

/// Returns `call` in a form that can be sent back. Servers refuse a history with broken arguments
/// or an odd name in it, and would go on refusing.
fn replayable(call: &ToolCall) -> ToolCall {
    let arguments: Map<_, _> = serde_json::from_str(&call.arguments).unwrap_or_default();
    let allowed =
        |character: &char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    let name: String = call.name.chars().filter(allowed).take(64).collect();
    ToolCall {
        id: call.id.clone(),
        name: if name.is_empty() { "unnamed".into() } else { name },
        arguments: Value::Object(arguments).to_string(),
    }
}

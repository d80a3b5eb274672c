//! What the user can still change at a stop: all that the model has not been sent yet.

use serde_json::{Map, Value};

use crate::bus::{Action, Event, Intervention, Point, Stop};

#[derive(Default)]
pub struct Unsent {
    pub stop: Option<Stop>,
    /// Those of the latest step.
    pub calls: Vec<Call>,
    pub told: Vec<String>,
    /// The prompt and any notes.
    pub notes: Vec<String>,
    /// Counts the changes to all this.
    pub revision: usize,
}

pub struct Call {
    pub action: Action,
    pub observation: Option<String>,
    pub is_edited: bool,
    /// Its observation is the user's.
    pub is_rewritten: bool,
}

impl Call {
    pub fn arguments(&self) -> String {
        self.action.arguments()
    }

    pub fn parse_arguments(text: &str) -> Result<Map<String, Value>, String> {
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(text).map_err(|error| format!("Not JSON: {error}"));
        }
        toml::from_str(text).map_err(|error| {
            let line =
                crate::plain::line_at(text.as_bytes(), error.span().map_or(0, |it| it.start));
            format!("Line {line} is not TOML: {}", error.message())
        })
    }
}

impl Unsent {
    /// `step 3`, or the tool's name.
    pub fn next(&self, stop: &Stop) -> String {
        match (stop.before, self.calls.last()) {
            (Point::Action, Some(call)) => call.action.tool.clone(),
            _ => format!("step {}", stop.step),
        }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Request { .. } | Event::Intervened(Intervention::Again { withdrawn: true }) => {
                *self = Self { revision: self.revision, ..Self::default() }
            }
            Event::Prompt { text } => {
                *self =
                    Self { revision: self.revision, notes: vec![text.clone()], ..Self::default() }
            }
            Event::Paused(stop) => self.stop = Some(stop.clone()),
            Event::Continued | Event::End { .. } | Event::Forked { .. } => self.stop = None,
            Event::Action(action) => self.calls.push(Call {
                action: action.clone(),
                observation: None,
                is_edited: false,
                is_rewritten: false,
            }),
            Event::Observation(crate::bus::Observation { text, .. }) => self
                .calls
                .last_mut()
                .into_iter()
                .for_each(|call| call.observation = Some(text.clone())),
            Event::Correction { text, .. } | Event::ContentAsked { text, .. } => {
                self.told.push(text.clone())
            }
            Event::Intervened(Intervention::Note { text }) => self.notes.push(text.clone()),
            Event::Intervened(Intervention::Call { args }) => self
                .calls
                .last_mut()
                .into_iter()
                .for_each(|call| (call.action.args, call.is_edited) = (args.clone(), true)),
            Event::Intervened(Intervention::Observation { id, text }) => {
                let named = self.calls.iter_mut().filter(|call| call.action.id == *id);
                named.for_each(|call| {
                    (call.observation, call.is_rewritten) = (Some(text.clone()), true)
                })
            }
            _ => return,
        }
        self.revision += 1;
    }
}

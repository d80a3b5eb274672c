//! What the user can still change at a stop: all that the model has not been sent yet.

use crate::bus::{Point, Stop};
use crate::timeline::{Timeline, ToolCall};

pub struct Unsent<'a> {
    pub stop: Option<&'a Stop>,
    /// The calls of the latest step.
    pub calls: &'a [ToolCall],
    /// What the model will be told in place of a result.
    pub told: &'a [String],
    /// The prompt and any notes.
    pub notes: &'a [String],
    /// A number that changes whenever any of this does.
    pub revision: usize,
}

impl<'a> Unsent<'a> {
    pub(super) fn of(timeline: &'a Timeline) -> Self {
        let step = timeline.current_step().filter(|step| !step.is_withdrawn);
        Self {
            stop: timeline.stop(),
            calls: step.map_or(&[], |step| &step.calls),
            told: step.map_or(&[], |step| &step.feedback),
            notes: &timeline.next_step().user_texts,
            revision: timeline.event_count(),
        }
    }

    /// What comes after `stop`: `step 3`, or the tool's name.
    pub fn next(&self, stop: &Stop) -> String {
        match (stop.before, self.calls.last()) {
            (Point::Action, Some(call)) => call.action.tool.clone(),
            _ => format!("step {}", stop.step),
        }
    }
}

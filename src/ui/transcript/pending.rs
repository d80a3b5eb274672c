//! The input that the model has not been sent yet. The user can still change it at a stop.

use crate::bus::{Point, Stop};
use crate::locale::t;
use crate::timeline::{Timeline, ToolCall};

pub struct Pending<'a> {
    pub stop: Option<&'a Stop>,
    /// The calls of the latest step.
    pub calls: &'a [ToolCall],
    /// What the model will be told in place of a result.
    pub feedback: &'a [String],
    /// How the watched command fails after the latest step. The model is not told of that.
    pub watch_failure: Option<&'a str>,
    /// The prompt and any notes.
    pub notes: &'a [String],
    /// The number of the subagent that all this is of.
    pub subagent: Option<u32>,
    /// A number that changes whenever any of this does.
    pub revision: usize,
}

impl<'a> Pending<'a> {
    pub(super) fn of(timeline: &'a Timeline) -> Self {
        let step = timeline.current_step().filter(|step| !step.is_withdrawn);
        Self {
            stop: timeline.stop(),
            calls: step.map_or(&[], |step| &step.calls),
            feedback: step.map_or(&[], |step| &step.feedback),
            watch_failure: step.and_then(|step| step.watch_failure.as_deref()),
            notes: &timeline.next_step().user_texts,
            subagent: None,
            revision: timeline.event_count(),
        }
    }

    /// Names what comes after `stop`: `step 3`, or the tool's name.
    pub fn next(&self, stop: &Stop) -> String {
        let next = match (stop.before, self.calls.last()) {
            (Point::Action, Some(call)) => call.action.tool.clone(),
            _ => t!("stop-pane-step", step = stop.step),
        };
        self.subagent.map_or(next.clone(), |number| t!("stop-pane-in-subagent", next, number))
    }
}

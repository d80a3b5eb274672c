//! The words for each event. The trace pane, a printed run and the inspector all show these, and
//! each adds only what its medium has room for, such as a diff.

use super::{Cause, Change, Ending, Event, Goal, Status};
use crate::plain;

/// What a note on an event is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    You,
    Intervention,
    Setting,
    Model,
    Context,
    Plan,
    Warning,
    Retry,
    Repaired,
    Asked,
    Thought,
    Action,
    Paused,
    Decision,
    Changed,
    /// The last lines of a command that is still running.
    Output,
    Observed,
    Failed,
    /// What the model is told of a reply that could not be used.
    Told,
    Answer,
    Outcome,
    Stopped,
    /// The reply as it came.
    Raw,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::You | Self::Intervention => "You",
            Self::Setting => "Setting",
            Self::Model => "Model",
            Self::Context => "Context",
            Self::Plan => "Plan",
            Self::Warning => "Warning",
            Self::Retry => "Retry",
            Self::Repaired => "Repaired",
            Self::Asked => "Asked",
            Self::Thought => "Thought",
            Self::Action => "Action",
            Self::Paused | Self::Stopped => "Stopped",
            Self::Decision => "Decision",
            Self::Changed => "Changed",
            Self::Output => "Output",
            Self::Observed => "Observed",
            Self::Failed => "Failed",
            Self::Told => "Told",
            Self::Answer => "Answer",
            Self::Outcome => "Outcome",
            Self::Raw => "As sent",
        }
    }
}

impl Event {
    /// What its words are about, or `None` if it has no words of its own.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Prompt { .. } | Self::Message { .. } => Kind::You,
            Self::Intervened(_) | Self::Forked { .. } => Kind::Intervention,
            Self::Mode { .. } | Self::Allowed { .. } | Self::Planning { .. } => Kind::Setting,
            Self::Model(_) => Kind::Model,
            Self::Briefing(_)
            | Self::Map { .. }
            | Self::Conventions { .. }
            | Self::SystemPrompt { .. }
            | Self::Attached { .. }
            | Self::Masked { .. }
            | Self::Summarised { .. }
            | Self::Restored(_)
            | Self::JobEnded { .. } => Kind::Context,
            Self::Plan { .. } => Kind::Plan,
            Self::Warning { .. } | Self::SummaryFailed { .. } => Kind::Warning,
            Self::Retry { .. } => Kind::Retry,
            Self::Repaired { .. } => Kind::Repaired,
            Self::ContentAsked { .. } => Kind::Asked,
            Self::Reply(_) | Self::Thought { .. } | Self::Remark { .. } => Kind::Thought,
            Self::Action(_) => Kind::Action,
            Self::Paused(_) => Kind::Paused,
            Self::Decision(_) => Kind::Decision,
            Self::Changed { by: Cause::Edit, .. } => return None,
            Self::Changed { .. } => Kind::Changed,
            Self::Observation(observation) if observation.status == Status::Failed => Kind::Failed,
            Self::Observation(_) => Kind::Observed,
            Self::Correction { .. } => Kind::Told,
            Self::Answer { .. } => Kind::Answer,
            Self::Outcome(_) => Kind::Outcome,
            Self::End { .. } => Kind::Stopped,
            Self::Session { .. }
            | Self::Resumed
            | Self::ByHand
            | Self::Snapshot { .. }
            | Self::Request { .. }
            | Self::Sent(_)
            | Self::Continued
            | Self::Proposal { .. }
            | Self::Conflict { .. }
            | Self::Question { .. }
            | Self::Job { .. }
            | Self::FullOutput { .. }
            | Self::KeyAt { .. }
            | Self::Seen(_)
            | Self::Live(_) => return None,
        })
    }

    /// Its words, which may be empty. The first line sums them up.
    pub fn describe(&self) -> String {
        match self {
            Self::End { ending: Ending::Cancelled, .. } => "cancelled".into(),
            Self::Prompt { text }
            | Self::Message { text }
            | Self::Warning { text }
            | Self::Retry { cause: text, .. }
            | Self::Thought { text }
            | Self::Remark { text }
            | Self::Correction { text, .. }
            | Self::Answer { text }
            | Self::End { message: text, .. } => text.clone(),
            Self::Intervened(intervention) => intervention.describe(),
            Self::Forked { fork, .. } => fork.describe(),
            Self::Mode { approve } => format!("approve {}: {}", approve.name(), approve.meaning()),
            Self::Allowed { prefix, for_good } => {
                let span = if *for_good { "for good" } else { "in this session" };
                format!("commands that start with `{prefix}` run unasked {span}")
            }
            Self::Planning { on: true } => "plan mode: the model may only read".into(),
            Self::Planning { on: false } => "plan mode is off".into(),
            Self::Model(model) => {
                format!("{}, {} protocol: {}", model.name, model.protocol, model.reason)
            }
            Self::Briefing(briefing) => format!("{}\n{}", briefing.describe(), briefing.text),
            Self::Map { text } if !text.is_empty() => format!("sent a map of the project\n{text}"),
            Self::Conventions { path, text, .. } if text.is_empty() => {
                format!("no longer sends {path}")
            }
            Self::Conventions { path, text, .. } => format!("loaded {path}\n{text}"),
            Self::SystemPrompt { text, .. } if text.is_empty() => {
                "the system prompt is the built-in one".into()
            }
            Self::SystemPrompt { path, text } => format!("the system prompt is {path}\n{text}"),
            Self::Attached { path, text } => format!("attached {path}\n{text}"),
            Self::Masked { through, .. } => format!("masked the results up to step {through}"),
            Self::Summarised { through, text, .. } => {
                format!("summarised the steps up to {through}:\n{text}")
            }
            Self::SummaryFailed { cause, .. } => format!("The summary failed: {cause}."),
            Self::Restored(restoration) => format!("told the model: {}", restoration.text),
            Self::JobEnded { id, how } => format!("Job {id} has ended: {how}."),
            Self::Plan { items } => Vec::from_iter(items.iter().map(Goal::describe)).join("\n"),
            Self::Repaired { repairs } => repairs.join("; "),
            Self::ContentAsked { path, text, .. } => format!("for the content of {path}\n{text}"),
            Self::Reply(reply) => reply.thinking.trim().into(),
            Self::Action(action) => action.headline(),
            Self::Paused(stop) => stop.why.clone(),
            Self::Decision(decision) => decision.describe_fully(),
            Self::Changed { by, change, more, ignored } => changed(*by, change, *more, ignored),
            Self::Observation(observation) => observation.text.read().into_owned(),
            Self::Outcome(outcome) => outcome.describe(),
            _ => String::new(),
        }
    }
}

fn changed(by: Cause, change: &Change, more: usize, ignored: &[String]) -> String {
    let who = match by {
        Cause::Command => "the command",
        Cause::Job => "a job",
        Cause::Formatter => "the formatter",
        Cause::Linter => "the linter",
        _ => "the edit",
    };
    let files = match more {
        0 => change.summary(),
        _ => plain::counted(more.saturating_add(change.files.len()), "file"),
    };
    match plain::join_truncated(ignored, 4) {
        ignored if ignored.is_empty() => format!("{who} changed {files}"),
        ignored if files.is_empty() => format!("{who} changed {ignored} (ignored)"),
        ignored => format!("{who} changed {files}, and {ignored} (ignored)"),
    }
}

//! The words for each event. The trace pane, a printed run and the inspector all show these, and
//! each adds only what its medium has room for, such as a diff.

use itertools::Itertools;

use super::{
    Cause, Change, Check, Ending, Event, Goal, HookRun, HookVerdict, ModelInfo, Skill, Status,
};
use crate::locale::{self, t};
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
    Adapted,
    Repaired,
    Asked,
    Thought,
    /// The time and the tokens of reasoning that the server has not shown.
    HiddenThought,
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
    /// Why a sample was not proposed.
    Discarded,
    /// The verdict of the user's check.
    Passed,
    NotPassed,
    /// The verdict of the watched command.
    Green,
    Red,
    /// A run of a hook that has let things be, and one that has not.
    Hook,
    HookObjected,
    Answer,
    Outcome,
    Stopped,
    /// The reply as it came.
    Raw,
}

impl Kind {
    pub fn label(self) -> String {
        locale::text(match self {
            Self::You | Self::Intervention => "label-you",
            Self::Setting => "label-setting",
            Self::Model => "label-model",
            Self::Context => "label-context",
            Self::Plan => "label-plan",
            Self::Warning => "label-warning",
            Self::Retry => "label-retry",
            Self::Adapted => "label-adapted",
            Self::Repaired => "label-repaired",
            Self::Asked => "label-asked",
            Self::Thought | Self::HiddenThought => "label-thought",
            Self::Action => "label-action",
            Self::Paused | Self::Stopped => "label-stopped",
            Self::Decision => "label-decision",
            Self::Changed => "label-changed",
            Self::Output => "label-output",
            Self::Observed => "label-observed",
            Self::Failed => "label-failed",
            Self::Told => "label-told",
            Self::Discarded => "label-discarded",
            Self::Passed | Self::NotPassed => "label-check",
            Self::Green | Self::Red => "label-watch",
            Self::Hook | Self::HookObjected => "label-hook",
            Self::Answer => "label-answer",
            Self::Outcome => "label-outcome",
            Self::Raw => "label-as-sent",
        })
    }
}

impl Event {
    /// What its words are about, or `None` if it has no words of its own.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Prompt { .. } | Self::Message { .. } => Kind::You,
            Self::Intervened(_) | Self::Forked { .. } => Kind::Intervention,
            Self::Mode { .. }
            | Self::Allowed { .. }
            | Self::AllowedHost { .. }
            | Self::Planning { .. } => Kind::Setting,
            Self::Model(_) => Kind::Model,
            Self::Briefing(_)
            | Self::Map { .. }
            | Self::Conventions { .. }
            | Self::SystemPrompt { .. }
            | Self::McpInstructions { .. }
            | Self::Expanded { .. }
            | Self::Skills { .. }
            | Self::Skill { sent_from: Some(_), .. }
            | Self::Attached { .. }
            | Self::Masked { .. }
            | Self::PicturesMasked { .. }
            | Self::ReasoningMasked { .. }
            | Self::Summarised { .. }
            | Self::Restored(_)
            | Self::Surroundings(_)
            | Self::StepsLeft { .. }
            | Self::Trying { .. }
            | Self::JobEnded { .. } => Kind::Context,
            Self::Hook(HookRun { verdict: HookVerdict::Passed, .. }) => Kind::Hook,
            Self::Hook(_) => Kind::HookObjected,
            Self::Plan { .. } => Kind::Plan,
            Self::Warning { .. } | Self::SummaryFailed { .. } | Self::Diagnostics { .. } => {
                Kind::Warning
            }
            Self::Retry { .. } => Kind::Retry,
            Self::Adapted { .. } => Kind::Adapted,
            Self::Repaired { .. } => Kind::Repaired,
            Self::ContentAsked { .. } | Self::Focused(_) => Kind::Asked,
            Self::Chosen { .. } => Kind::Thought,
            Self::Discarded { .. } => Kind::Discarded,
            Self::Reply(reply) if reply.thinking_hidden => Kind::HiddenThought,
            Self::Reply(_) | Self::Thought { .. } | Self::Remark { .. } => Kind::Thought,
            Self::Action(_) => Kind::Action,
            Self::Paused(_) => Kind::Paused,
            Self::Decision(_) => Kind::Decision,
            Self::Changed { by: Cause::Edit, .. } => return None,
            Self::Changed { .. } => Kind::Changed,
            Self::Observation(observation) if observation.status == Status::Failed => Kind::Failed,
            Self::Observation(_) => Kind::Observed,
            Self::Correction { .. } => Kind::Told,
            Self::Checked(Check { passed: true, .. }) => Kind::Passed,
            Self::Tried(result) if result.has_passed() && result.tampered.is_empty() => {
                Kind::Passed
            }
            Self::Checked(_) | Self::Tried(_) => Kind::NotPassed,
            Self::Watched(watched) if watched.check.passed => Kind::Green,
            Self::Watched(_) => Kind::Red,
            Self::Answer { .. } => Kind::Answer,
            Self::Outcome(_) => Kind::Outcome,
            Self::End { .. } => Kind::Stopped,
            Self::Session { .. }
            | Self::Resumed
            | Self::Unfocused
            | Self::ByHand
            | Self::Preparing
            | Self::Prepared
            | Self::Skill { .. }
            | Self::Snapshot { .. }
            | Self::Request { .. }
            | Self::Sent(_)
            | Self::SideReply { .. }
            | Self::Continued
            | Self::Proposal { .. }
            | Self::Review { .. }
            | Self::Reviewed(_)
            | Self::Conflict { .. }
            | Self::Question { .. }
            | Self::Job { .. }
            | Self::FullOutput { .. }
            | Self::KeyAt { .. }
            | Self::Seen(_)
            | Self::Subagent { .. }
            | Self::Opened(_)
            | Self::Live(_) => return None,
        })
    }

    /// Its words, which may be empty. The first line sums them up.
    pub fn describe(&self) -> String {
        match self {
            Self::End { ending: Ending::Cancelled, .. } => t!("event-cancelled"),
            Self::Retry { cause, wait_ms: wait_ms @ 2000.., loading: false, .. } => {
                t!("event-retry-after", wait = plain::span(*wait_ms), cause)
            }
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
            Self::Allowed { prefix, for_good: true } => t!("event-allowed-always", prefix),
            Self::Allowed { prefix, for_good: false } => t!("event-allowed-for-session", prefix),
            Self::AllowedHost { host, for_good: true } => t!("event-host-allowed-always", host),
            Self::AllowedHost { host, for_good: false } => {
                t!("event-host-allowed-for-session", host)
            }
            Self::Surroundings(surroundings) => {
                t!("event-surroundings") + "\n" + &surroundings.text
            }
            Self::StepsLeft { left, text } => t!("event-steps-left", left) + "\n" + text,
            Self::Planning { on: true } => t!("event-plan-mode-on"),
            Self::Planning { on: false } => t!("event-plan-mode-off"),
            Self::Model(model @ ModelInfo { agent: Some(_), .. }) => model.describe(),
            Self::Model(model @ ModelInfo { name, protocol, reason, .. }) => {
                t!("event-model", name, protocol, reason = reason.describe()) + &model.think_note()
            }
            Self::Briefing(briefing) => briefing.describe() + "\n" + &briefing.text,
            Self::Map { text } if !text.is_empty() => t!("event-map") + "\n" + text,
            Self::Conventions { path, text, .. } if text.is_empty() => t!("event-unloaded", path),
            Self::Conventions { path, text, .. } => t!("event-loaded", path) + "\n" + text,
            Self::Expanded { text, .. } => t!("event-expanded") + "\n" + text,
            Self::Skills { skills } => {
                t!("event-skills", count = skills.len())
                    + "\n"
                    + &skills.iter().map(Skill::line).join("\n")
            }
            Self::Skill { name, text, .. } => t!("event-skill", name) + "\n" + text,
            Self::Hook(run) => run.describe(),
            Self::McpInstructions { server, text } => {
                let path = t!("event-mcp-instructions", server);
                if text.is_empty() {
                    t!("event-unloaded", path)
                } else {
                    t!("event-loaded", path) + "\n" + text
                }
            }
            Self::SystemPrompt { text, .. } if text.is_empty() => t!("event-built-in-prompt"),
            Self::SystemPrompt { path, text } => t!("event-system-prompt", path) + "\n" + text,
            Self::Attached { picture: Some(picture), .. } => {
                t!("event-attached", path = picture.describe())
            }
            Self::Attached { path, text, .. } => t!("event-attached", path) + "\n" + text,
            Self::PicturesMasked { through } => t!("event-pictures-masked", through),
            Self::Masked { through, .. } => t!("event-masked", through),
            Self::ReasoningMasked { through, .. } => t!("event-reasoning-masked", through),
            Self::Adapted { adaptation, .. } => adaptation.describe(),
            Self::Summarised { through, text, .. } => t!("event-summarised", through) + "\n" + text,
            Self::SummaryFailed { cause, .. } => t!("event-summary-failed", cause),
            Self::Restored(restoration) => t!("event-restored", text = &restoration.text),
            Self::JobEnded { id, how } => t!("event-job-ended", id, how),
            Self::Diagnostics { errors } => {
                t!("event-diagnostics", count = errors.len()) + "\n" + &errors.iter().join("\n")
            }
            Self::Plan { items } => items.iter().map(Goal::describe).join("\n"),
            Self::Repaired { repairs } => repairs.join("; "),
            Self::ContentAsked { path, text, .. } => t!("event-content-asked", path) + "\n" + text,
            Self::Focused(focus) => focus.headline() + "\n" + &focus.question,
            Self::Chosen { label } => label.clone(),
            Self::Discarded { defect } => t!("event-discarded", defect = defect.describe()),
            Self::Reply(reply) => reply.describe_thinking(),
            Self::Action(action) => action.headline(),
            Self::Paused(stop) => stop.why.clone(),
            Self::Decision(decision) => decision.describe_fully(),
            Self::Changed { by, change, more, ignored } => changed(*by, change, *more, ignored),
            Self::Observation(observation) => observation.text.read().into_owned(),
            Self::Checked(check) => {
                let verdict = t!(
                    "event-checked",
                    command = plain::one_line(&check.command, 60),
                    verdict = check.verdict()
                );
                format!("{verdict}\n{}", check.output).trim_end().into()
            }
            Self::Watched(watched) => watched.describe(),
            Self::Trying { text, .. } => text.clone(),
            Self::Tried(result) => result.describe(),
            Self::Outcome(outcome) => outcome.describe(),
            _ => String::new(),
        }
    }
}

fn changed(by: Cause, change: &Change, more: usize, ignored: &[String]) -> String {
    let who = locale::text(match by {
        Cause::Command => "cause-command",
        Cause::Job => "cause-job",
        Cause::Formatter => "cause-formatter",
        Cause::Linter => "cause-linter",
        Cause::Hook => "cause-hook",
        Cause::Unasked => "cause-unasked",
        _ => "cause-edit",
    });
    let files = match more {
        0 => change.summary(),
        _ => t!("count-of-files", count = more.saturating_add(change.files.len())),
    };
    match plain::join_truncated(ignored, 4) {
        ignored if ignored.is_empty() => t!("event-changed", who, files),
        ignored if files.is_empty() => t!("event-changed-ignored", who, ignored),
        ignored => t!("event-changed-and-ignored", who, files, ignored),
    }
}

//! Adds to the chat what it shows of each event.

use std::rc::Rc;

use super::chat::{Chat, Note, Tone};
use super::looks::Look;
use crate::bus::{
    CommandState, Commit, Decider, Delta, Detail, Ending, Event, HookEvent, HookRun, HookVerdict,
    Intervention, Kind, Observation, Proposal, Status, StopReason,
};
use crate::locale::t;
use crate::plain;
use crate::syntax::Syntax;
use crate::timeline::{Proposed, Timeline};
use crate::ui::keymap::{self, KeyAction};

/// A turn's outcome names this many files. More would bury the answer, and have their own lines above it.
const FEW_FILES: usize = 4;

/// Applies `event`, which `timeline` has already.
pub fn apply(chat: &mut Chat, event: &Rc<Event>, timeline: &Timeline) {
    let calls = timeline.current_step().map_or(&[][..], |step| &step.calls);
    let latest = (timeline.steps().len().saturating_sub(1), calls.len().saturating_sub(1));
    let proposed = calls.last().and_then(|call| call.proposals.last());
    match &**event {
        Event::Request { .. } => chat.begin_step(),
        Event::Proposal { .. } if !timeline.turn_state().is_by_hand() => chat.add_call(latest),
        // The calls of a joint review repeat its comments.
        Event::Decision(_) if proposed.is_some_and(|proposed| proposed.is_joint) => {}
        Event::Decision(decision) | Event::Reviewed(decision) if decision.by == Decider::User => {
            decision.comments().for_each(|comment| chat.add_prompt(comment))
        }
        Event::Observation(Observation { status: Status::Declined, .. })
            if timeline.turn_state().is_by_hand() =>
        {
            chat.add_notes(|| vec![(Tone::Quiet, t!("chat-declined"))])
        }
        Event::Observation(observation) if timeline.turn_state().is_by_hand() => {
            let (_, output) = observation.summary_and_body();
            if !output.is_empty() {
                chat.add_markdown(&plain::fenced(&output));
            }
            let tone = if observation.is_ok() && !observation.shows_failure() {
                Tone::Good
            } else {
                Tone::Bad
            };
            let summary = summary(observation);
            match calls.last().is_some_and(|call| call.action.tool == Commit::TOOL) {
                true if tone == Tone::Good => {
                    chat.add_notes(move || vec![(tone, t!("chat-committed"))])
                }
                true if !output.is_empty() => {
                    chat.add_notes(move || vec![(tone, t!("chat-not-committed"))])
                }
                _ => chat.add_notes(move || vec![(tone, summary())]),
            }
        }
        Event::Prompt { text }
        | Event::Message { text }
        | Event::Intervened(Intervention::Note { text })
        | Event::Observation(Observation { detail: Some(Detail::Answer { text }), .. }) => {
            chat.add_prompt(text)
        }
        Event::Observation(observation) => {
            match calls.last().map(|call| (Look::of(&call.action), call.action.target())) {
                _ if observation.shows_failure()
                    || matches!(observation.status, Status::Skipped | Status::Declined) =>
                {
                    chat.add_call(latest)
                }
                Some((Some(look), target))
                    if observation.is_ok() && observation.pictures.is_empty() =>
                {
                    chat.add_look(latest, look, target)
                }
                _ => {}
            }
            if let Some(proposed) = proposed {
                report(chat, proposed);
            }
            for picture in observation.pictures.clone() {
                chat.add_notes(move || {
                    vec![(Tone::Quiet, t!("chat-picture", picture = picture.describe()))]
                });
            }
        }
        Event::Live(Delta::Text(text)) => chat.stream(text),
        Event::Question { text } | Event::Remark { text } | Event::Answer { text } => {
            chat.add_markdown(text)
        }
        Event::Correction { .. } => {
            chat.retract();
            chat.add_notes(|| vec![(Tone::Warning, t!("chat-corrected"))]);
        }
        Event::Action(action) if action.is_subagent() => {
            chat.retract();
            chat.add_call(latest)
        }
        // The end of the turn says so.
        Event::Hook(HookRun {
            event: HookEvent::UserPromptSubmit,
            verdict: HookVerdict::Blocked,
            ..
        }) if timeline.turn_state().is_preparing() => {}
        // The answer comes again after what is said of it.
        Event::Hook(HookRun { event: HookEvent::Stop, .. })
        | Event::Checked(_)
        | Event::Warning { .. }
            if !notes_on(event).is_empty() =>
        {
            chat.retract();
            let event = Rc::clone(event);
            chat.add_notes(move || notes_on(&event));
        }
        Event::Action(_) | Event::ContentAsked { .. } | Event::Retry { .. } => chat.retract(),
        _ if notes_on(event).is_empty() => {}
        _ => {
            let event = Rc::clone(event);
            chat.add_notes(move || notes_on(&event));
        }
    }
}

/// Returns the notes that depend on `event` alone.
fn notes_on(event: &Event) -> Vec<Note> {
    vec![match event {
        Event::Intervened(intervention) => {
            let words = intervention.describe();
            (Tone::Quiet, t!("chat-intervened", what = words.lines().next().unwrap_or("")))
        }
        Event::Forked { fork, .. } => (Tone::Quiet, t!("chat-forked", fork = fork.describe())),
        Event::Attached { picture: Some(picture), .. } => {
            (Tone::Quiet, t!("chat-attached", path = picture.describe()))
        }
        Event::Attached { path, .. } => (Tone::Quiet, t!("chat-attached", path)),
        Event::Summarised { through, .. } => (Tone::Quiet, t!("chat-summarised", step = *through)),
        Event::Outcome(outcome) => {
            let tone = if outcome.unchanged.is_empty() { Tone::Quiet } else { Tone::Warning };
            let count = outcome.more.saturating_add(outcome.changed.len());
            if count > FEW_FILES && outcome.unchanged.is_empty() {
                let untested = outcome.untested.then(|| (tone, t!("outcome-untested")));
                return [(tone, t!("chat-many-changed", count))]
                    .into_iter()
                    .chain(untested)
                    .collect();
            }
            return outcome.describe().lines().map(|line| (tone, line.into())).collect();
        }
        Event::Checked(_) | Event::Tried(_) => {
            let tone = if event.kind() == Some(Kind::Passed) { Tone::Quiet } else { Tone::Warning };
            (tone, plain::first_line(&event.describe(), 300))
        }
        Event::Hook(HookRun { verdict: HookVerdict::Passed | HookVerdict::Stopped, .. }) => {
            return Vec::new();
        }
        Event::Hook(run) => (Tone::Warning, plain::one_line(&run.summary(), 400)),
        Event::Skill { name, .. } => (Tone::Quiet, t!("event-skill", name)),
        Event::Diagnostics { .. } => (Tone::Bad, plain::clip(&event.describe(), 600).into()),
        Event::Warning { .. } | Event::JobEnded { .. } | Event::SummaryFailed { .. } => {
            (Tone::Warning, event.describe())
        }
        Event::Adapted { adaptation, .. } if adaptation.is_loss() => {
            (Tone::Warning, event.describe())
        }
        Event::Allowed { .. } | Event::AllowedHost { .. } => {
            (Tone::Warning, t!("chat-allowed", rule = event.describe()))
        }
        Event::End { ending: Ending::Cancelled, .. } => (Tone::Quiet, t!("chat-cancelled")),
        Event::End { reason: Some(StopReason::StepLimit), .. } => {
            let key = keymap::usual_key(KeyAction::CONTINUE);
            return vec![(Tone::Warning, event.describe()), (Tone::Warning, t!("chat-go-on", key))];
        }
        Event::End { ending: Ending::Stopped, .. } => (Tone::Warning, event.describe()),
        Event::End { ending: Ending::Failed, .. } => (Tone::Bad, event.describe()),
        _ => return Vec::new(),
    }]
}

/// Adds what the line on a call has no room for.
fn report(chat: &mut Chat, proposed: &Proposed) {
    let mut written = proposed.written().into_iter().flat_map(|change| &change.files);
    if let Some(file) = written.find(|file| matches!(file.syntax, Some(Syntax::NewError(_))))
        && let Some(Syntax::NewError(line)) = file.syntax
    {
        chat.note(Tone::Warning, &t!("diff-syntax-error-at", path = file.path.as_str(), line));
    }
    // In a dry run no review stops to show the change, and the diff pane may be out of sight.
    if let Proposal::Change(change) = &proposed.proposal
        && proposed.decision.iter().any(|decision| decision.by == Decider::DryRun)
    {
        let hunks: String = change.files.iter().flat_map(|file| file.hunk_texts()).collect();
        let hunks = plain::clip(hunks.trim_end(), 4000);
        chat.add_markdown(&format!("~~~~~~~~diff\n{hunks}\n~~~~~~~~"));
    }
}

/// Returns a function that writes the first line of a result. That line is for the model, so it is
/// in English, but the exit status of a command is put in the user's language.
fn summary(observation: &Observation) -> impl Fn() -> String + use<> {
    let (summary, body) = observation.summary_and_body();
    let exit_code = match observation.detail {
        Some(Detail::Command { state: CommandState::Exited(code), job: None, .. }) => Some(code),
        _ => None,
    };
    let (exit_code, bytes) = (exit_code.filter(|_| observation.status.is_finished()), body.len());
    move || exit_code.map_or_else(|| summary.clone(), |code| t!("chat-exit-status", code, bytes))
}

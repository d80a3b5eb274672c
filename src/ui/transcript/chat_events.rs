//! What the chat says of each event.

use super::chat::{Chat, Tone};
use crate::bus::{
    CommandState, Decider, Delta, Detail, Ending, Event, Intervention, Observation, Proposal,
};
use crate::plain;
use crate::syntax::Syntax;
use crate::timeline::{Proposed, Timeline};

pub fn apply_to_chat(chat: &mut Chat, event: &Event, timeline: &Timeline) {
    match event {
        Event::Prompt { text }
        | Event::Message { text }
        | Event::Intervened(Intervention::Note { text }) => chat.prompt(text),
        Event::Intervened(intervention) => chat.note(
            Tone::Quiet,
            &format!("You {}.", intervention.describe().lines().next().unwrap_or("")),
        ),
        Event::Forked { .. } => {
            chat.note(Tone::Quiet, &format!("From here on a fork: {}.", event.describe()))
        }
        Event::Question { text } => chat.say(text),
        Event::Attached { path, .. } => chat.note(Tone::Quiet, &format!("attached {path}")),
        Event::Summarised { through, .. } => {
            chat.note(Tone::Quiet, &format!("The steps up to {through} are summarised."))
        }
        Event::Observation(observation) if timeline.turn_state().is_by_hand() => {
            let (status, output) = observation.summary_and_body();
            if !output.is_empty() {
                chat.say(&plain::fenced(&output));
            }
            chat.note(if observation.is_ok() { Tone::Good } else { Tone::Bad }, &status);
        }
        Event::Outcome(outcome) => {
            let tone = if outcome.unchanged.is_empty() { Tone::Quiet } else { Tone::Warning };
            for line in outcome.describe().lines() {
                chat.note(tone, line);
            }
        }
        Event::Warning { .. } | Event::JobEnded { .. } | Event::SummaryFailed { .. } => {
            chat.note(Tone::Warning, &event.describe())
        }
        Event::Observation(Observation { detail: Some(Detail::Answer { text }), .. }) => {
            chat.prompt(text)
        }
        Event::Live(Delta::Text(text)) => chat.stream(text),
        Event::Remark { text } | Event::Answer { text } => chat.say(text),
        Event::Action(_)
        | Event::Correction { .. }
        | Event::ContentAsked { .. }
        | Event::Retry { .. } => chat.retract(),
        Event::Allowed { .. } => {
            chat.note(Tone::Warning, &format!("From now on {}.", event.describe()))
        }
        Event::Observation(observation) => {
            let call = timeline.current_step().and_then(|step| step.calls.last());
            if let Some(proposed) = call.and_then(|call| call.proposals.last()) {
                report(chat, proposed, observation);
            }
        }
        Event::End { ending, message, .. } => match ending {
            Ending::Answered => {}
            Ending::Cancelled => chat.note(Tone::Quiet, "Cancelled."),
            Ending::Stopped => chat.note(Tone::Warning, message),
            Ending::Failed => chat.note(Tone::Bad, message),
        },
        _ => {}
    }
}

/// Says what became of a proposal.
fn report(chat: &mut Chat, proposed: &Proposed, observation: &Observation) {
    let (tone, note) = outcome(proposed, observation);
    chat.note(tone, &note);
    let mut written = proposed.written().into_iter().flat_map(|change| &change.files);
    if let Some(file) = written.find(|file| matches!(file.syntax, Some(Syntax::NewError(_))))
        && let Some(syntax) = file.syntax
    {
        chat.note(Tone::Warning, &format!("{}: {}", file.path, syntax.describe()));
    }
    // In a dry run no review stops to show it, and the diff pane may be out of sight.
    if let Proposal::Change(change) = &proposed.proposal
        && proposed.decision.iter().any(|decision| decision.by == Decider::DryRun)
    {
        let hunks: String = change.files.iter().flat_map(|file| file.hunk_texts()).collect();
        chat.say(&format!("~~~~~~~~diff\n{}\n~~~~~~~~", plain::clip(hunks.trim_end(), 4000)));
    }
}

/// One line for the chat on what became of a proposal.
fn outcome(proposed: &Proposed, observation: &Observation) -> (Tone, String) {
    let what =
        proposed.written().map_or_else(|| proposed.proposal.summary(), |change| change.summary());
    let is_plain = proposed.decision.iter().all(|decision| decision.choices.is_empty());
    let (tone, mut note) = match (proposed.is_let_through(), observation.is_ok()) {
        (true, true) if is_plain => (Tone::Good, what),
        (true, true) => (Tone::Good, format!("{what} · {}", proposed.state())),
        (true, false) if proposed.conflict.is_some() => (
            Tone::Bad,
            format!(
                "{what} · not written: you changed the same lines meanwhile. The diff pane shows both."
            ),
        ),
        (true, false) => {
            let (cause, _) = observation.summary_and_body();
            (Tone::Bad, format!("{what} · {}", plain::one_line(&cause, 300)))
        }
        (false, _) => (Tone::Quiet, format!("{what} · {}", proposed.state())),
    };
    if let Some(Detail::Command { state, job: Some(id) }) = observation.detail {
        note.push_str(&match state {
            CommandState::Running => format!(" · job {id} is running"),
            CommandState::WaitingForInput => format!(" · job {id} is waiting for input"),
            CommandState::Exited(_) | CommandState::Killed => format!(" · job {id} has ended"),
        });
    }
    note.extend(proposed.effects().map(|effect| format!(" · {}", effect.description)));
    (tone, note)
}

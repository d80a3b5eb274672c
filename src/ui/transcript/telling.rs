//! What the chat says of each event.

use super::{Activity, Proposed, Tone, Transcript};
use crate::bus::{Decider, Delta, Ending, Event, Intervention, Proposal};
use crate::plain;

impl Transcript {
    pub(super) fn converse(&mut self, event: &Event) {
        let chat = &mut self.chat;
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
            Event::Observation { ok, text } if self.turn.is_by_hand() => {
                let (status, output) = text.split_once('\n').unwrap_or((text, ""));
                (!output.is_empty()).then(|| chat.say(&plain::fenced(output)));
                chat.note(if *ok { Tone::Good } else { Tone::Bad }, status);
            }
            Event::Outcome(outcome) => {
                let tone = if outcome.unchanged.is_empty() { Tone::Quiet } else { Tone::Warning };
                outcome.describe().lines().for_each(|line| chat.note(tone, line));
            }
            Event::JobEnded { .. } | Event::SummaryFailed { .. } => {
                chat.note(Tone::Warning, &event.describe())
            }
            Event::Observation { ok: true, text } if self.activity == Activity::Asking => {
                chat.prompt(text.split_once(": ").map_or(text, |(_, answer)| answer))
            }
            Event::Live(Delta::Text(text)) => chat.stream(text),
            Event::Remark { text } | Event::Answer { text } => chat.say(text),
            Event::Action(_)
            | Event::Correction { .. }
            | Event::ContentAsked { .. }
            | Event::Retry { .. } => chat.retract(),
            Event::Warning { text } => chat.note(Tone::Warning, text),
            Event::Allowed { .. } => {
                chat.note(Tone::Warning, &format!("From now on {}.", event.describe()))
            }
            Event::Observation { ok, text } => {
                let latest = self.steps.last().and_then(|step| step.proposals.last());
                if let Some(proposed) = latest.filter(|proposed| proposed.succeeded.is_none()) {
                    let (tone, note) = outcome(proposed, *ok, text);
                    chat.note(tone, &note);
                    let flaw = proposed.landed.iter().flat_map(|(_, flaw)| flaw);
                    flaw.for_each(|flaw| chat.note(Tone::Warning, flaw));
                    // In a dry run no review stops to show it, and the diff pane may be out of sight.
                    if let Proposal::Change(change) = &proposed.proposal
                        && proposed.decision.iter().any(|it| it.by == Decider::DryRun)
                    {
                        let hunks: String =
                            change.files.iter().flat_map(|file| file.hunk_texts()).collect();
                        chat.say(&format!(
                            "~~~~~~~~diff\n{}\n~~~~~~~~",
                            plain::clip(hunks.trim_end(), 4000)
                        ));
                    }
                }
            }
            Event::End { ending, message } => match ending {
                Ending::Answered => {}
                Ending::Cancelled => chat.note(Tone::Quiet, "Cancelled."),
                Ending::Stopped => chat.note(Tone::Warning, message),
                Ending::Failed => chat.note(Tone::Bad, message),
            },
            _ => {}
        }
    }
}

/// One line for the chat on what became of a proposal.
fn outcome(proposed: &Proposed, ok: bool, observation: &str) -> (Tone, String) {
    let what =
        proposed.landed.as_ref().map_or_else(|| proposed.proposal.summary(), |it| it.0.clone());
    let is_plain = proposed.decision.iter().all(|decision| decision.choices.is_empty());
    let (tone, mut note) = match (proposed.is_let_through(), ok) {
        (true, true) if is_plain => (Tone::Good, what),
        (true, true) => (Tone::Good, format!("{what} · {}", proposed.state())),
        (true, false) if proposed.conflict.is_some() => (
            Tone::Bad,
            format!(
                "{what} · not written: you changed the same lines meanwhile. The diff pane shows both."
            ),
        ),
        (true, false) => {
            let cause = observation
                .lines()
                .find(|line| !line.starts_with("The user changed"))
                .unwrap_or("");
            (Tone::Bad, format!("{what} · {}", plain::gist(cause, 300)))
        }
        (false, _) => (Tone::Quiet, format!("{what} · {}", proposed.state())),
    };
    note.extend(
        observation
            .lines()
            .next()
            .filter(|it| ok && it.starts_with("Job "))
            .map(|it| format!(" · {}", it.split([',', '.']).next().unwrap_or(it).to_lowercase())),
    );
    note.extend(proposed.effects.iter().map(|(words, _)| format!(" · {words}")));
    (tone, note)
}

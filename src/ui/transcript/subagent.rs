//! The subagents of a session, each with a transcript of its own.

use super::{Activity, Chat, Entry, Tone, Transcript};
use crate::bus::{Delta, Event};
use crate::locale::t;
use crate::timeline::Tally;

pub struct Subagent {
    pub number: u32,
    /// Which try it is, if it is one.
    pub try_number: Option<u32>,
    /// The index of the step that it works for, and the id of its call.
    step: usize,
    id: String,
    pub transcript: Transcript,
}

impl Transcript {
    /// Passes `event` on if it is a subagent's, and otherwise gives it back.
    pub(super) fn pass_to_subagent(&mut self, event: Event) -> Option<Event> {
        match event {
            Event::Live(Delta::Subagent(number, delta)) => {
                self.subagent_mut(number)?.transcript.apply(Event::Live(*delta))
            }
            Event::Subagent { number, ref id, .. } => {
                self.timeline.apply(&event, 0);
                self.meter.apply(&event);
                if self.subagent(number).is_none() {
                    let (step, id) = (self.steps.len().saturating_sub(1), id.clone());
                    self.subagents.push(Subagent {
                        number,
                        try_number: None,
                        step,
                        id,
                        transcript: Self::default(),
                    });
                }
                let Event::Subagent { event, .. } = event else { return None };
                let is_known = matches!(*event, Event::Prompt { .. } | Event::Model(_));
                let Subagent { transcript: own, try_number, .. } = self.subagent_mut(number)?;
                if let Event::Trying { number, .. } = *event {
                    *try_number = Some(number);
                }
                let task = if let Event::Prompt { text } = &*event {
                    Some(t!("chat-subagent-task", number, task = text))
                } else {
                    None
                };
                own.apply(*event);
                if let Some(task) = task {
                    // The words are not the user's.
                    own.chat = Chat::default();
                    own.chat.note(Tone::Quiet, &task);
                }
                // The session shows its task and its model already.
                own.next_step.sections.retain(|_| !is_known);
                let waiting =
                    self.subagents.iter().rev().map(|subagent| &subagent.transcript.activity).find(
                        |activity| matches!(activity, Activity::Review | Activity::Paused(_)),
                    );
                self.activity = waiting.cloned().unwrap_or(Activity::Running);
            }
            other => {
                // A log may break off with subagents at work.
                if matches!(other, Event::End { .. }) {
                    let unended = self
                        .subagents
                        .iter_mut()
                        .filter(|subagent| subagent.transcript.activity != Activity::Idle);
                    unended.for_each(|subagent| subagent.transcript.apply(other.clone()));
                }
                return Some(other);
            }
        }
        None
    }

    pub fn subagent(&self, number: u32) -> Option<&Subagent> {
        self.subagents.iter().rfind(|subagent| subagent.number == number)
    }

    fn subagent_mut(&mut self, number: u32) -> Option<&mut Subagent> {
        self.subagents.iter_mut().rfind(|subagent| subagent.number == number)
    }

    /// The subagent that the user is being asked about, or that has stopped for them.
    pub fn waiting_subagent(&self) -> Option<&Subagent> {
        let waits =
            |activity: &Activity| matches!(activity, Activity::Review | Activity::Paused(_));
        self.subagents
            .iter()
            .rev()
            .filter(|_| waits(&self.activity))
            .find(|subagent| waits(&subagent.transcript.activity))
    }

    /// The subagents that `entry` shows: that of its call and, if it is its step's last, those whose calls are still to come.
    pub fn subagents_of(&self, entry: Entry) -> Vec<&Subagent> {
        let first = self.subagents.partition_point(|subagent| subagent.step < entry.step_index);
        let of_step =
            self.subagents[first..].iter().take_while(|subagent| subagent.step == entry.step_index);
        let calls = self.timeline.steps().get(entry.step_index).map_or(&[][..], |step| &step.calls);
        let place = |subagent: &Subagent| {
            calls
                .iter()
                .position(|call| call.action.id == subagent.id)
                .unwrap_or(calls.len().saturating_sub(1))
        };
        let mut shown = Vec::from_iter(of_step.filter(|subagent| place(subagent) == entry.place));
        shown.sort_by_key(|subagent| subagent.number);
        shown
    }
}

impl Subagent {
    /// Whether it works for the call of `entry`.
    pub fn is_of(&self, entry: Entry) -> bool {
        entry.call.is_some_and(|call| call.call.action.id == self.id)
    }

    pub fn task(&self) -> &str {
        let first = self.transcript.steps.first().unwrap_or(&self.transcript.next_step);
        first.task.as_deref().unwrap_or("")
    }

    pub fn tally(&self) -> Tally {
        self.transcript.timeline.tally()
    }
}

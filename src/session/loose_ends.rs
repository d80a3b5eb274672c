//! What a log that breaks off leaves open.

use crate::bus::{
    Action, Decider, Decision, Event, Observation, Proposal, Reply, Status, Target, Verdict,
};

#[derive(Default)]
pub struct LooseEnds<'a> {
    pub in_turn: bool,
    in_request: bool,
    action: Option<&'a Action>,
    /// With its id, and whether the user was asked.
    undecided: Option<(u64, bool, &'a Proposal)>,
    is_let_through: bool,
}

impl<'a> LooseEnds<'a> {
    pub fn of(events: impl DoubleEndedIterator<Item = &'a Event>) -> Self {
        let is_open = |event: &&Event| {
            !matches!(event, Event::End { .. } | Event::Forked { .. } | Event::Session { .. })
        };
        let mut ends = Self::default();
        for event in Vec::from_iter(events.rev().take_while(is_open)).into_iter().rev() {
            ends.in_turn = true;
            match event {
                Event::Prompt { .. } | Event::Reply(_) | Event::Observation(_) => {
                    ends = Self { in_turn: true, ..Self::default() }
                }
                Event::Request { .. } => ends.in_request = true,
                Event::Action(action) => ends.action = Some(action),
                Event::Proposal { id, waits, proposal, .. } => {
                    ends.undecided = Some((*id, *waits, proposal))
                }
                Event::Decision(decision) => {
                    (ends.undecided, ends.is_let_through) = (None, decision.verdict.lets_through())
                }
                _ => {}
            }
        }
        ends
    }

    /// The proposal that the user was being asked about, if it can be asked again.
    pub fn review(&self) -> Option<(&'a Action, &'a Proposal)> {
        let (_, _, proposal) = self.undecided.filter(|(_, waits, _)| *waits)?;
        let can_be_done = match proposal {
            Proposal::Change(change) => change
                .files
                .iter()
                .flat_map(|file| file.versions())
                .all(|it| it.content.bytes().is_some()),
            Proposal::Command(run) => !matches!(run.to, Target::Job { .. }),
            Proposal::Read { .. } => true,
        };
        self.action.zip(can_be_done.then_some(proposal))
    }

    /// The events that end the open request or action.
    pub fn closing(&self) -> Vec<Event> {
        let observation = match self.is_let_through {
            true => Observation::interrupted(),
            false => Observation::new(
                Status::Interrupted,
                "Not done: stepglass was stopped first. Nothing was written or run.",
            ),
        };
        let events = [
            self.in_request.then(|| Event::Reply(Reply::default())),
            self.undecided.map(|(id, ..)| {
                Event::Decision(Decision::whole(id, Verdict::Cancelled, Decider::Headless))
            }),
            self.action.map(|action| {
                Event::Observation(Observation { id: action.id.clone(), ..observation })
            }),
        ];
        events.into_iter().flatten().collect()
    }
}

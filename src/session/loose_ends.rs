//! What a log that breaks off leaves open.

use crate::bus::{
    Action, Decider, Decision, Event, Observation, Proposal, Reply, Status, Target, Verdict,
};
use crate::timeline::{Proposed, Timeline};

/// The turn, request or action that is still open at the end of a log.
pub struct LooseEnds(Timeline);

impl LooseEnds {
    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        Self(Timeline::of(events))
    }

    /// Whether the log ends in the middle of a turn.
    pub fn in_turn(&self) -> bool {
        self.0.is_running()
    }

    /// The proposal that the user was being asked about, if it can be asked again.
    pub fn review(&self) -> Option<(&Action, &Proposal)> {
        let call = self.0.open_call().filter(|_| !self.0.turn_state().is_preparing());
        // An external agent that has asked is gone.
        let is_own = self.0.current_step().is_some_and(|step| step.agent().is_none());
        let call = call.filter(|call| is_own && !call.action.tool.is_empty())?;
        let proposal = &call.undecided().filter(|proposed| proposed.waits)?.proposal;
        let can_be_done = match proposal {
            Proposal::Change(change) => {
                let mut versions = change.files.iter().flat_map(|file| file.versions());
                versions.all(|version| version.content.bytes().is_some())
            }
            Proposal::Command(run) => {
                !matches!(run.to, Target::Job { .. } | Target::Commit(_) | Target::Tries)
            }
            Proposal::Read { .. } => true,
        };
        can_be_done.then_some((&call.action, proposal))
    }

    /// Whether the user was being asked about several edits together, none of which has begun.
    pub fn in_joint_review(&self) -> bool {
        self.0.open_review().is_some_and(|(_, waits)| waits)
    }

    /// The events that end the open request, review or action.
    pub fn closing(&self) -> Vec<Event> {
        if let Some((id, _)) = self.0.open_review() {
            return vec![Event::Reviewed(Decision::whole(
                id,
                Verdict::Cancelled,
                Decider::Headless,
            ))];
        }
        let Some(call) = self.0.open_call() else {
            return Vec::from_iter(self.0.awaits_reply().then(|| Event::Reply(Reply::default())));
        };
        let not_done = "Not done: stepglass was stopped first. Nothing was written or run.";
        let observation = match call.proposals.last().is_some_and(Proposed::is_allowed) {
            true => Observation::interrupted(),
            false => Observation::new(Status::Interrupted, not_done),
        };
        let decision = call.undecided().map(|proposed| {
            Event::Decision(Decision::whole(proposed.id, Verdict::Cancelled, Decider::Headless))
        });
        let observation = Observation { id: call.action.id.clone(), ..observation };
        decision.into_iter().chain([Event::Observation(observation)]).collect()
    }
}

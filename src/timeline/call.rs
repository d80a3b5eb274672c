//! One tool call, from its action to its observation.

use crate::bus::{
    Action, Cause, Change, Decider, Decision, Event, Fate, Intervention, Observation, Proposal,
};
use crate::locale::t;

#[derive(Debug, Default, PartialEq)]
pub struct ToolCall {
    /// The call, with the arguments that it runs with.
    pub action: Action,
    /// Whether the user has edited those arguments.
    pub is_edited: bool,
    /// What it asked to do. There are two if it had to ask to read a file before changing it.
    pub proposals: Vec<Proposed>,
    pub observation: Option<Observation>,
    /// What the user wrote for the model in place of the observation.
    pub edited_result: Option<String>,
    /// The number of its `action` event.
    pub first_event: usize,
    is_question: bool,
}

/// A proposal and what became of it.
#[derive(Debug, PartialEq)]
pub struct Proposed {
    pub id: u64,
    /// Whether the user was asked.
    pub waits: bool,
    /// The proposal, as the user edited it if they did.
    pub proposal: Proposal,
    pub decision: Option<Decision>,
    /// What the user saved meanwhile, if that kept it from being written.
    pub conflict: Option<Change>,
    /// Whether it was decided in one review with the other edits of its reply.
    pub is_joint: bool,
    /// Whether what it wrote is still in place, once that has been looked up.
    pub fate: Option<Fate>,
    /// The `changed` events that followed it.
    changes: Vec<Event>,
    /// Whether its call has ended in an error.
    has_failed: bool,
}

impl ToolCall {
    pub(super) fn new(action: Action, first_event: usize) -> Self {
        Self { action, first_event, ..Self::default() }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Intervened(Intervention::Call { args }) => {
                self.action.args.clone_from(args);
                self.is_edited = true;
            }
            Event::Question { .. } => self.is_question = true,
            Event::Observation(observation) => self.observation = Some(observation.clone()),
            Event::Proposal { id, waits, proposal, review, .. } => {
                // A review that comes back in a resumed session is logged again.
                self.proposals.pop_if(|last| last.id == *id);
                self.proposals.reserve_exact(1);
                self.proposals.push(Proposed {
                    id: *id,
                    waits: *waits,
                    proposal: proposal.clone(),
                    decision: None,
                    conflict: None,
                    is_joint: review.is_some(),
                    fate: None,
                    changes: Vec::new(),
                    has_failed: false,
                });
            }
            _ => {}
        }
        if let Some(proposed) = self.proposals.last_mut() {
            proposed.apply(event);
        }
    }

    /// Returns the proposal that has no decision yet.
    pub fn undecided(&self) -> Option<&Proposed> {
        self.proposals.last().filter(|proposed| proposed.decision.is_none())
    }

    /// Returns the text that the model gets as its result.
    pub fn result(&self) -> Option<String> {
        self.edited_result.clone().or_else(|| Some(self.observation.as_ref()?.text.to_string()))
    }

    /// Whether the tool was at work until `event`, and not waiting for the user or a reviewer.
    pub(super) fn runs_until(&self, event: &Event) -> bool {
        let is_reviewed = matches!(event, Event::Decision(Decision { by: Decider::Reviewer, .. }));
        !self.is_question && !is_reviewed && !self.undecided().is_some_and(|asked| asked.waits)
    }
}

impl Proposed {
    fn apply(&mut self, event: &Event) {
        match event {
            Event::Decision(decision) => {
                let edited = self.decision.insert(decision.clone()).edited.take();
                // It has no files if another call of the same review writes its lines.
                if let Some(edited) =
                    edited.filter(|edited| *edited != Proposal::Change(Change::default()))
                {
                    self.proposal = edited;
                }
            }
            Event::Conflict { saved } => self.conflict = Some(saved.clone()),
            Event::Changed { .. } => self.changes.push(event.clone()),
            Event::Observation(observation) => self.has_failed = !observation.is_ok(),
            _ => {}
        }
    }

    /// Whether all or a part of it was accepted.
    pub fn is_allowed(&self) -> bool {
        self.decision.iter().any(|decision| decision.verdict.allows_effect())
    }

    /// Returns the part of the proposed change that was written.
    pub fn written(&self) -> Option<&Change> {
        self.changes.iter().find(|event| is_edit(event))?.change()
    }

    /// Returns the `changed` events for what programs wrote, such as the command or a formatter.
    pub fn side_effects(&self) -> impl Iterator<Item = &Event> {
        self.changes.iter().filter(|event| !is_edit(event))
    }

    /// Says what became of it, in a few words.
    pub fn state(&self) -> String {
        match (&self.decision, &self.proposal) {
            (None, _) => t!("proposal-undecided"),
            _ if let Some(words) = self.fate.and_then(Fate::describe) => words,
            _ if self.conflict.is_some() => t!("proposal-conflict"),
            (_, Proposal::Change(_)) if self.has_failed && self.is_allowed() => {
                t!("proposal-unwritten")
            }
            (Some(decision), _) => decision.describe(),
        }
    }
}

fn is_edit(event: &Event) -> bool {
    matches!(event, Event::Changed { by: Cause::Edit, .. })
}

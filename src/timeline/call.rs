//! One tool call, from its action to its observation.

use crate::bus::{
    Action, Cause, Change, Decider, Decision, Event, Intervention, Observation, Proposal,
};

#[derive(Debug, Default, PartialEq)]
pub struct ToolCall {
    /// The call, with the arguments that it runs with.
    pub action: Action,
    /// Whether those are the user's.
    pub is_edited: bool,
    /// What it asked to do. There are two if it had to ask to read a file before changing it.
    pub proposals: Vec<Proposed>,
    pub observation: Option<Observation>,
    /// What the user wrote for the model in place of the observation.
    pub edited_result: Option<String>,
    pub(super) first_event: usize,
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
    /// What happened to the project's files afterwards.
    pub changes: Vec<Effect>,
    /// Whether its call succeeded, once that has an observation.
    pub succeeded: Option<bool>,
}

/// A change that really happened on the disk.
#[derive(Debug, PartialEq)]
pub struct Effect {
    pub by: Cause,
    pub change: Change,
    pub description: String,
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
            Event::Proposal { id, waits, proposal, .. } => {
                // A review that comes back in a resumed session is logged again.
                self.proposals.pop_if(|last| last.id == *id);
                self.proposals.reserve_exact(1);
                self.proposals.push(Proposed {
                    id: *id,
                    waits: *waits,
                    proposal: proposal.clone(),
                    decision: None,
                    conflict: None,
                    changes: Vec::new(),
                    succeeded: None,
                });
            }
            _ => {}
        }
        if let Some(proposed) = self.proposals.last_mut() {
            proposed.apply(event);
        }
    }

    /// The proposal that has no decision yet.
    pub fn undecided(&self) -> Option<&Proposed> {
        self.proposals.last().filter(|proposed| proposed.decision.is_none())
    }

    /// The text that the model gets as its result.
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
                let mut decision = decision.clone();
                if let Some(edited) = decision.edited.take() {
                    self.proposal = edited;
                }
                self.decision = Some(decision);
            }
            Event::Conflict { saved } => self.conflict = Some(saved.clone()),
            Event::Changed { by, change, .. } => {
                let description = event.describe();
                self.changes.push(Effect { by: *by, change: change.clone(), description });
            }
            Event::Observation(observation) => self.succeeded = Some(observation.is_ok()),
            _ => {}
        }
    }

    pub fn is_let_through(&self) -> bool {
        self.decision.iter().any(|decision| decision.verdict.allows_effect())
    }

    /// The part of the proposed change that was written.
    pub fn written(&self) -> Option<&Change> {
        self.changes.iter().find(|effect| effect.by == Cause::Edit).map(|effect| &effect.change)
    }

    /// What programs changed, such as the command itself or a formatter.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.changes.iter().filter(|effect| effect.by != Cause::Edit)
    }

    /// What became of it, in a few words.
    pub fn state(&self) -> String {
        match (&self.decision, self.succeeded, &self.proposal) {
            (None, ..) => "undecided".into(),
            _ if self.conflict.is_some() => "conflict, not written".into(),
            (_, Some(false), Proposal::Change(_)) if self.is_let_through() => "not written".into(),
            (Some(decision), ..) => decision.describe(),
        }
    }
}

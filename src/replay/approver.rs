//! Decides as the user did when the session was recorded.

use std::collections::VecDeque;

use futures_util::future::LocalBoxFuture;

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Decider, Decision, Proposal, Verdict};
use crate::executor::Approver;
use crate::policy::{Caller, Ruling};

/// The decisions on one action, in order. A proposal beyond those is rejected.
pub struct RecordedDecisions(pub VecDeque<Decision>);

impl Approver for RecordedDecisions {
    fn is_attended(&self) -> bool {
        false
    }

    fn is_guarded(&self, _: &Proposal) -> bool {
        false
    }

    /// Nobody is asked, so a command is confined as one that runs unasked.
    fn rule(&mut self, _: &mut AgentIo, _: &Proposal, _: Caller) -> Result<Ruling, Abort> {
        Ok(Ruling::Allow(Decider::Approve))
    }

    fn decide<'a>(
        &'a mut self,
        _: &'a mut AgentIo,
        id: u64,
        _: Ruling,
        _: &'a Proposal,
    ) -> LocalBoxFuture<'a, Result<Decision, Abort>> {
        let decision =
            self.0.pop_front().unwrap_or(Decision::whole(id, Verdict::Rejected, Decider::Headless));
        Box::pin(async { Ok(decision) })
    }
}

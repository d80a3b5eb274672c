//! Going on with a session: with the review that was open when it broke off, or with another session.

use std::sync::Arc;

use super::act::Deed;
use super::protocol::Protocol;
use super::reading::{self, Intent};
use super::{Abort, Agent};
use crate::bus::{Action, Delta, Event, Proposal, Reply, ends_in_plan_mode};
use crate::code::Map;
use crate::session::LooseEnds;
use crate::tools::Call;

/// A step that broke off while the user was being asked.
pub struct Unfinished {
    action: Action,
    proposal: Proposal,
    reply: Reply,
}

impl Unfinished {
    pub fn find(events: &[Event]) -> Option<Self> {
        let ends = LooseEnds::of(events);
        let (action, proposal) = ends.review()?;
        let reply = events.iter().rev().find_map(|event| match event {
            Event::Reply(reply) => Some(reply.clone()),
            _ => None,
        })?;
        Some(Self { action: action.clone(), proposal: proposal.clone(), reply })
    }
}

impl Agent {
    /// Asks the user again, whatever the mode is by now, and gives the calls that the reply had besides.
    pub(super) async fn finish(
        &mut self,
        Unfinished { action, proposal, reply }: Unfinished,
    ) -> Result<Vec<Intent>, Abort> {
        self.settle_tools().await?;
        self.policy.asks_anyway = true;
        let deed = match proposal {
            Proposal::Change(change) => Deed::Write(change),
            Proposal::Command(run) => Deed::Execute(run),
            Proposal::Read { .. } => {
                let latest = self.journal.conversation().exchange();
                let edited = latest.and_then(|it| serde_json::from_str(it.edited.as_ref()?).ok());
                Deed::Call(
                    Call::of(&action.tool, &edited.unwrap_or(action.args))
                        .map_err(Abort::Failed)?,
                )
            }
        };
        let acted = self.see_through(deed, 1).await;
        self.policy.asks_anyway = false;
        acted?;
        let conversation = self.journal.conversation();
        let mut steps = conversation.turn();
        let done = steps.next().map_or(0, |step| step.exchanges.len());
        let awaited = steps.next().and_then(|step| step.awaits.as_deref());
        let intents = reading::read(&reply, Protocol::Native, conversation.steps, awaited).intents;
        Ok(intents.into_iter().skip(done).collect())
    }

    pub(super) fn open(&mut self, id: Option<&str>) {
        let left = self.journal.session().to_owned();
        match self.journal.turn_to(id) {
            Ok(events) => {
                self.unfinished = Unfinished::find(&events);
                let (entered, conversation) = (self.journal.session(), self.journal.conversation());
                // A fork goes on with the jobs that its model has started.
                let is_fork = conversation.forebears.last().is_some_and(|(from, _)| *from == left);
                let kept = if is_fork { conversation.jobs } else { 0 };
                self.jobs.change_session(&left, entered, conversation.jobs, kept);
                let is_planning = ends_in_plan_mode(&events);
                self.inbox.leave_session(is_planning);
                self.policy.allowed.clone_from(&self.settings.commands.allow);
                self.policy.plan_mode |= is_planning;
                if id.is_none() {
                    let (map, workspace) = (Arc::new(Map::default()), Arc::clone(&self.workspace));
                    std::mem::replace(&mut self.map, Arc::clone(&map)).abandon();
                    tokio::task::spawn_blocking(move || map.build(&workspace));
                }
                self.journal.show(Delta::Opened(events));
            }
            Err(error) => self.journal.show(Delta::CommandRejected(format!("{error:#}"))),
        }
    }
}

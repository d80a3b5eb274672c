//! Going on with the review that was open when a session broke off.

use crate::agent_io::Abort;
use crate::bus::{Action, Event, Proposal, Reply};
use crate::executor::{self, ActionContext};
use crate::protocol::{Intent, ReplyReader};
use crate::session::LooseEnds;
use crate::tools::{Outcome, Repairs};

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

    /// Asks the user again, whatever the mode is by now, and gives the calls that the reply had besides.
    pub async fn finish(
        self,
        context: &mut ActionContext<'_>,
        reader: &ReplyReader,
    ) -> Result<Vec<Intent>, Abort> {
        let outcome = match self.proposal {
            Proposal::Change(change) => Ok(Outcome::Change { change, repairs: Repairs::default() }),
            Proposal::Command(run) => Ok(Outcome::Command(run)),
            Proposal::Read { .. } => {
                let latest = context.io.journal.conversation().exchange();
                let edited = latest.and_then(|exchange| exchange.edited.as_deref());
                let args = edited.and_then(|edited| serde_json::from_str(edited).ok());
                let call = context.tools.call(&self.action.tool, &args.unwrap_or(self.action.args));
                executor::run_tool(context, call.map_err(Abort::Failed)?).await
            }
        };
        executor::carry_out(context, outcome).await?;
        let conversation = context.io.journal.conversation();
        let done = conversation.turn().next().map_or(0, |step| step.exchanges.len());
        Ok(reader.parse_again(&self.reply, conversation).intents.into_iter().skip(done).collect())
    }
}

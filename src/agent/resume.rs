//! Going on with the review that was open when a session broke off.

use crate::agent_io::Abort;
use crate::bus::{Action, Event, Proposal, Reply};
use crate::executor::{self, ActionContext};
use crate::protocol::{Intent, ReplyReader};
use crate::session::LooseEnds;
use crate::tools::{Outcome, Repairs};

/// A step that broke off while the user was being asked.
pub struct Unfinished {
    /// The call that was asked about. It is `None` for a review of several, which are drafted anew.
    asked: Option<(Action, Proposal)>,
    reply: Reply,
    /// Whether edits of the reply have been in a review together. The user may have rejected some.
    pub has_joint_review: bool,
}

impl Unfinished {
    pub fn find(events: &[Event]) -> Option<Self> {
        let ends = LooseEnds::of(events);
        let asked = ends.review().map(|(action, proposal)| (action.clone(), proposal.clone()));
        if asked.is_none() && !ends.in_joint_review() {
            return None;
        }
        let reply = events.iter().rev().find_map(|event| match event {
            Event::Reply(reply) => Some(reply.clone()),
            _ => None,
        })?;
        let mut since = events.iter().rev().take_while(|event| !matches!(event, Event::Reply(_)));
        let has_joint_review = since.any(|event| matches!(event, Event::Review { .. }));
        Some(Self { asked, reply, has_joint_review })
    }

    /// Asks the user again, whatever the mode is by now, and gives the calls that the reply had besides.
    pub async fn finish(
        self,
        context: &mut ActionContext<'_>,
        reader: &ReplyReader,
    ) -> Result<Vec<Intent>, Abort> {
        if let Some((action, proposal)) = self.asked {
            ask_again(context, action, proposal).await?;
        }
        let conversation = context.io.journal.conversation();
        let done = conversation.turn().next().map_or(0, |step| step.exchanges.len());
        Ok(reader.parse_again(&self.reply, conversation).intents.into_iter().skip(done).collect())
    }
}

async fn ask_again(
    context: &mut ActionContext<'_>,
    action: Action,
    proposal: Proposal,
) -> Result<(), Abort> {
    let outcome = match proposal {
        Proposal::Change(change) => Ok(Outcome::Change { change, repairs: Repairs::default() }),
        Proposal::Command(run) => Ok(Outcome::Command(run)),
        Proposal::Read { .. } => {
            let latest = context.io.journal.conversation().exchange();
            let edited = latest.and_then(|exchange| exchange.edited.as_deref());
            let args = edited.and_then(|edited| serde_json::from_str(edited).ok());
            let call = context.tools.call(&action.tool, &args.unwrap_or(action.args));
            executor::run_tool(context, call.map_err(Abort::Failed)?).await
        }
    };
    executor::carry_out(context, outcome).await
}

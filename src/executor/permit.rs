//! Decides on what an external agent wants to do itself. It takes only yes or no, so stepglass carries out any other outcome.

use super::action::{ActionContext, EarlyEnd};
use super::{command, write};
use crate::bus::{Choice, Decision, Observation, Proposal, Status};
use crate::policy::Ruling;

/// What has come of a request for permission.
pub enum Permit {
    /// The agent may do just what it has asked for.
    Granted(Box<(Proposal, Decision)>),
    /// It must not, and this says why. `is_news` if that is more than a plain no.
    Withheld { observation: Observation, is_news: bool },
}

/// Gets `proposal` decided. If the agent has no option to allow it `once`, a change is written for it.
pub async fn permit(
    context: &mut ActionContext<'_>,
    mut proposal: Proposal,
    once: bool,
) -> Result<Permit, EarlyEnd> {
    let ruling = context.rule(&proposal)?;
    if let Proposal::Command(run) = &mut proposal
        && run.to.is_shell()
        && ruling.asks()
    {
        run.coverage = command::warning(context, run, None).await?;
        run.offer =
            if ruling == Ruling::AskUser { context.approver.offer(run) } else { Vec::new() };
    }
    let decision = match context.approve(ruling, &proposal).await {
        Err(EarlyEnd::Observed(observation)) => {
            return Ok(Permit::Withheld { observation, is_news: context.reply.is_held_back });
        }
        other => other?,
    };
    let workspace = &context.environment.services.workspace;
    let result = match (&proposal, &decision.edited) {
        (Proposal::Change(change), _) => {
            let is_whole = decision.choices.iter().all(|choice| *choice == Choice::Accepted);
            // The agent would write over what the user has saved during the review.
            let is_current = change
                .files
                .iter()
                .all(|file| workspace.version(&file.path).is_ok_and(|now| now == file.before));
            if once && is_whole && is_current {
                return Ok(Permit::Granted((proposal, decision).into()));
            }
            write::write_accepted(context, change, &decision, &[]).await
        }
        (Proposal::Command(run), Some(Proposal::Command(edited)))
            if run.command != edited.command =>
        {
            if run.to.is_shell() {
                command::run_approved(context, run.clone(), decision.edited, None, None).await
            } else {
                let text =
                    format!("Not done. The user wants this in its place:\n{}", edited.command);
                Ok(Observation::new(Status::Skipped, text))
            }
        }
        _ if once => return Ok(Permit::Granted((proposal, decision).into())),
        _ => {
            let text = "Not done: the agent offers no way to allow this only once.";
            return Ok(Permit::Withheld {
                observation: Observation::new(Status::Declined, text),
                is_news: false,
            });
        }
    };
    match result {
        Ok(observation) | Err(EarlyEnd::Observed(observation)) => {
            Ok(Permit::Withheld { observation, is_news: true })
        }
        Err(aborted) => Err(aborted),
    }
}

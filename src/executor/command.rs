//! A command, a job's input or an MCP call: approved, and then run between two checkpoints.

use itertools::Itertools;

use super::action::{ActionContext, EarlyEnd};
use super::{jobs, pictures, watch};
use crate::bus::{Cause, Change, Observation, Proposal, Run, Status, Target};
use crate::mcp::{Answer, Failure};
use crate::plain;
use crate::policy::{Caller, Ruling};
use crate::secrets::MASK;
use crate::workspace::Checkpoint;

const CANCELLED_CALL: &str = "Stopped: the user cancelled. The call may have taken effect.";

/// Gets `run` approved, runs it, and records what it has changed.
pub async fn run(context: &mut ActionContext<'_>, mut run: Run) -> Result<Observation, EarlyEnd> {
    check_no_mask(&run.command)?;
    if let Target::Server { server, .. } = &run.to {
        run.timeout_seconds = context.servers.limit(server).unwrap_or_default().as_secs();
    }
    let (ruling, checkpoint) = prepare(context, &mut run).await?;
    let decision = context.approve(ruling, &Proposal::Command(run.clone())).await?;
    let mut preface = None;
    if let Some(Proposal::Command(edited)) = decision.edited {
        check_no_mask(&edited.command)?;
        let command = edited.command.replace('\n', "\n  ");
        preface = Some(format!("The user changed the command, and ran this: {command}"));
        run.command = edited.command;
    }
    let watch = watch::begin(context, Cause::Command, Some(&run), checkpoint).await?;
    let work = async {
        match &run.to {
            Target::Shell => jobs::start(context, &run, watch.activity()).await,
            Target::Commit(_) => Observation::failed("Not run: only /commit makes a commit."),
            Target::Job { id, .. } => jobs::send_input(context, *id, &run.command).await,
            Target::Server { server, tool } => {
                call_server(context, server, tool, &run.command).await
            }
        }
    };
    let observation = watch::with_heartbeat(&watch, work).await;
    watch::end(context, watch, Change::default()).await?;
    Ok(match preface {
        Some(note) => observation.with_preface(&note),
        None => observation,
    })
}

/// Refuses a command with a mask in it, which would end up in a file or at a server in place of the secret.
fn check_no_mask(command: &str) -> Result<(), EarlyEnd> {
    let refusal = format!(
        "Not run: {MASK} stands for a secret that you are not shown. Use the variable or the file that holds it."
    );
    if command.contains(MASK) { Err(EarlyEnd::failed(refusal)) } else { Ok(()) }
}

/// Rules on `run`, and fills in how it is confined and what undo will cover. A command that goes ahead
/// unasked gets its checkpoint here. For any other that has to wait, as the user may save files while they decide.
async fn prepare(
    context: &mut ActionContext<'_>,
    run: &mut Run,
) -> Result<(Ruling, Option<Checkpoint>), EarlyEnd> {
    let proposal = Proposal::Command(run.clone());
    let checkpoint = match context.rule(&proposal)? {
        Ruling::Allow(_) => Some(watch::checkpoint(context).await?),
        _ => None,
    };
    // A first checkpoint may take long enough for the user to change the mode.
    let ruling = context.rule(&proposal)?;
    match ruling {
        Ruling::Allow(_) => {
            run.coverage =
                checkpoint.as_ref().map(|taken| taken.coverage.clone()).unwrap_or_default();
            let may_confine = run.to.is_shell() && context.caller != Caller::Typed;
            run.sandboxed |= may_confine && context.environment.sandbox.is_some();
            return Ok((ruling, checkpoint));
        }
        Ruling::AskUser | Ruling::AskReviewer => {
            let coverage =
                context.environment.in_change_log(|change_log| change_log.checkpoints().coverage());
            run.coverage = context.io.inbox.unless_cancelled(coverage).await??;
        }
        Ruling::Refuse(_) => {}
    }
    Ok((ruling, None))
}

async fn call_server(
    context: &mut ActionContext<'_>,
    server: &str,
    tool: &str,
    arguments: &str,
) -> Observation {
    let arguments = match serde_json::from_str(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let text = format!("Not called: the arguments are not a JSON object: {error}");
            return Observation::failed(text);
        }
    };
    let call = context.servers.call(server, tool, arguments);
    let (status, Answer { text, images }) = match context.io.inbox.unless_cancelled(call).await {
        Ok(Ok(answer)) => (Status::Ok, answer),
        Ok(Err(Failure::Refused(answer))) => (Status::Failed, answer),
        Ok(Err(Failure::Broke(text))) => {
            context.io.journal.warn_anyway(text.clone());
            return Observation::failed(text);
        }
        Err(_) => return Observation::new(Status::Cancelled, CANCELLED_CALL),
    };
    if text.len() > context.budget {
        context.io.journal.record_full_output(&plain::clip(&text, jobs::FULL_OUTPUT_BYTES));
    }
    let Ok((pictures, labels)) = pictures::receive(context, tool, images).await else {
        return Observation::new(Status::Cancelled, CANCELLED_CALL);
    };
    let text = context.environment.jobs.capped(&text, context.budget);
    let text = [labels, text].into_iter().filter(|part| !part.is_empty()).join("\n");
    Observation { pictures, ..Observation::new(status, text) }
}

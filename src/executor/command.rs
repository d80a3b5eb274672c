//! A command, a job's input or an MCP call: approved, and then run between two checkpoints.

use super::action::{ActionContext, EarlyEnd, Environment};
use super::{jobs, watch};
use crate::bus::{Cause, Change, Event, Observation, Proposal, Run, Status, Target};
use crate::mcp::{Failure, Servers};
use crate::plain;
use crate::policy::{Caller, Ruling};
use crate::secrets::MASK;
use crate::workspace::Checkpoint;

pub async fn run(
    environment: &Environment,
    servers: &mut Servers,
    context: &mut ActionContext<'_>,
    mut run: Run,
) -> Result<Observation, EarlyEnd> {
    check_no_mask(&run.command)?;
    if let Target::Server { server, .. } = &run.to {
        run.timeout_seconds = servers.limit(server).unwrap_or_default().as_secs();
    }
    let (ruling, checkpoint) = prepare(environment, context, &mut run).await?;
    let decision = context.approve(ruling, &Proposal::Command(run.clone())).await?;
    let mut preface = None;
    if let Some(Proposal::Command(edited)) = decision.edited {
        check_no_mask(&edited.command)?;
        preface = Some(format!(
            "The user changed the command, and ran this: {}",
            edited.command.replace('\n', "\n  ")
        ));
        run.command = edited.command;
    }
    let watch =
        watch::begin(environment, context.io, Cause::Command, Some(&run), checkpoint).await?;
    let work = async {
        match &run.to {
            Target::Shell => jobs::start(environment, context, &run, watch.activity()).await,
            Target::Job { id, .. } => {
                jobs::send_input(environment, context, *id, &run.command).await
            }
            Target::Server { server, tool } => {
                call_server(environment, servers, context, (server, tool), &run.command).await
            }
        }
    };
    let observation = watch::with_heartbeat(&watch, work).await;
    watch::end(environment, &mut context.io.journal, watch, Change::default()).await?;
    Ok(match preface {
        Some(note) => observation.with_preface(&note),
        None => observation,
    })
}

/// A mask in a command would end up in a file, or at a server, in place of the secret.
fn check_no_mask(command: &str) -> Result<(), EarlyEnd> {
    match command.contains(MASK) {
        true => Err(EarlyEnd::failed(format!(
            "Not run: {MASK} stands for a secret that you are not shown. Use the variable or the file that holds it."
        ))),
        false => Ok(()),
    }
}

/// Rules on `run`, and fills in how it is confined and what undo will cover. A command that goes ahead
/// unasked gets its checkpoint here. For any other that has to wait, as the user may save files while they decide.
async fn prepare(
    environment: &Environment,
    context: &mut ActionContext<'_>,
    run: &mut Run,
) -> Result<(Ruling, Option<Checkpoint>), EarlyEnd> {
    let proposal = Proposal::Command(run.clone());
    let checkpoint = match context.rule(&proposal)? {
        Ruling::Allow(_) => Some(watch::checkpoint(environment, context.io).await?),
        _ => None,
    };
    // A first checkpoint may take long enough for the user to change the mode.
    let ruling = context.rule(&proposal)?;
    match ruling {
        Ruling::Allow(_) => {
            run.coverage =
                checkpoint.as_ref().map(|taken| taken.coverage.clone()).unwrap_or_default();
            run.sandboxed |= environment.sandbox.is_some()
                && run.to.is_shell()
                && context.caller != Caller::Typed;
            return Ok((ruling, checkpoint));
        }
        Ruling::AskUser | Ruling::AskReviewer => {
            let coverage =
                environment.in_change_log(|change_log| change_log.checkpoints().coverage());
            run.coverage = context.io.inbox.unless_cancelled(coverage).await??;
        }
        Ruling::Refuse(_) => {}
    }
    Ok((ruling, None))
}

async fn call_server(
    environment: &Environment,
    servers: &mut Servers,
    context: &mut ActionContext<'_>,
    (server, tool): (&str, &str),
    arguments: &str,
) -> Observation {
    let arguments = match serde_json::from_str(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            return Observation::failed(format!(
                "Not called: the arguments are not a JSON object: {error}"
            ));
        }
    };
    let (status, text) =
        match context.io.inbox.unless_cancelled(servers.call(server, tool, arguments)).await {
            Ok(Ok(text)) => (Status::Ok, text),
            Ok(Err(Failure::Refused(text))) => (Status::Failed, text),
            Ok(Err(Failure::Broke(text))) => {
                context.io.journal.record_result(Event::Warning { text: text.clone() });
                return Observation::failed(text);
            }
            Err(_) => (
                Status::Cancelled,
                "Stopped: the user cancelled. The call may have taken effect.".into(),
            ),
        };
    if text.len() > context.budget {
        context.io.journal.record_full_output(&plain::clip(&text, jobs::FULL_OUTPUT_BYTES));
    }
    Observation::new(status, environment.jobs.capped(&text, context.budget))
}

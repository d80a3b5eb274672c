//! A command, a job's input or an MCP call: approved, and then run between two checkpoints.
//! A command that only reads needs neither.

use std::sync::Arc;

use itertools::Itertools;

use super::action::{ActionContext, EarlyEnd};
use super::{jobs, pictures, watch};
use crate::agent_io::in_background;
use crate::bus::{Cause, Change, Decider, Delta, Observation, Proposal, Run, Status, Target};
use crate::mcp::{Answer, Failure};
use crate::plain;
use crate::policy::{self, Caller, Environment, Reading, Ruling};
use crate::process::Sandbox;
use crate::secrets::MASK;
use crate::tools::hint_of_outdated;
use crate::undo::Activity;
use crate::workspace::checkpoint::Reach;
use crate::workspace::{Checkpoint, Scratch};

const CANCELLED_CALL: &str = "Stopped: the user cancelled. The call may have taken effect.";

/// Gets `run` approved, runs it, and records what it has changed.
pub async fn run(context: &mut ActionContext<'_>, mut run: Run) -> Result<Observation, EarlyEnd> {
    check_no_mask(&run.command)?;
    if let Target::Server { server, .. } = &run.to {
        run.timeout_seconds = context.servers.limit(server).unwrap_or_default().as_secs();
    }
    let scratch = Scratch::of(&context.environment.services.workspace);
    if let Some(scratch) =
        scratch.filter(|scratch| run.command.contains(&*scratch.path().to_string_lossy()))
    {
        // The folder is made once it is needed. If that fails, the command says so.
        scratch.open();
    }
    let Reading { readers, script } = judge(context, &run).await?;
    run.readers = readers;
    let (ruling, checkpoint) = prepare(context, &mut run).await?;
    let decision = context.approve(ruling, &Proposal::Command(run.clone())).await?;
    // What somebody has approved runs just as they saw it.
    let script = script.filter(|_| matches!(decision.by, Decider::Reads | Decider::Rule));
    if ruling == Ruling::Allow(Decider::Reads) {
        context.io.journal.show(Delta::Output(Vec::new()));
        return Ok(jobs::start(context, &run, script, &Activity::default()).await);
    }
    run_approved(context, run, decision.edited, script, checkpoint).await
}

/// Runs `run`, or what the user has `edited` it into, and records what it changes.
pub(super) async fn run_approved(
    context: &mut ActionContext<'_>,
    mut run: Run,
    edited: Option<Proposal>,
    script: Option<String>,
    checkpoint: Option<Checkpoint>,
) -> Result<Observation, EarlyEnd> {
    let mut preface = None;
    if let Some(Proposal::Command(edited)) = edited {
        check_no_mask(&edited.command)?;
        let command = edited.command.replace('\n', "\n  ");
        preface = Some(format!("The user changed the command, and ran this: {command}"));
        run.command = edited.command;
    }
    let watch = watch::begin(context, Cause::Command, Some(&run), checkpoint).await?;
    let work = async {
        match &run.to {
            Target::Shell => jobs::start(context, &run, script, watch.activity()).await,
            Target::Agent { .. } | Target::Commit(_) | Target::Tries | Target::Web { .. } => {
                Observation::failed("Not run: that is no command.")
            }
            Target::Job { id, .. } => jobs::send_input(context, *id, &run.command).await,
            Target::Server { server, tool } => {
                call_server(context, server, tool, &run.command).await
            }
        }
    };
    let mut observation = watch::with_heartbeat(&watch, work).await;
    let change = watch::end(context, watch, Change::default()).await?;
    let known = &context.io.journal.conversation().known;
    let paths = change.files.iter().map(|file| file.path.to_string());
    let outdated = Vec::from_iter(paths.filter(|path| known.contains_key(path)));
    if !outdated.is_empty() && context.caller == Caller::Model {
        observation.add_line(&hint_of_outdated(&outdated));
    }
    Ok(match preface {
        Some(note) => observation.with_preface(&note),
        None => observation,
    })
}

/// Gets `run` approved, and does not run it. It fails unless the answer is yes.
pub async fn ask_to_run(context: &mut ActionContext<'_>, run: Run) -> Result<(), EarlyEnd> {
    let proposal = Proposal::Command(run);
    let ruling = context.rule(&proposal)?;
    context.approve(ruling, &proposal).await.map(drop)
}

/// Refuses a command with a mask in it, which would end up in a file or at a server in place of the secret.
pub(super) fn check_no_mask(command: &str) -> Result<(), EarlyEnd> {
    let refusal = format!(
        "Not run: {MASK} stands for a secret that you are not shown. Use the variable or the file that holds it."
    );
    if command.contains(MASK) { Err(EarlyEnd::failed(refusal)) } else { Ok(()) }
}

/// Finds the commands of `run` that only read. What the user has typed is not judged.
async fn judge(context: &mut ActionContext<'_>, run: &Run) -> Result<Reading, EarlyEnd> {
    if !run.to.is_shell() || context.caller == Caller::Typed {
        return Ok(Reading::default());
    }
    let (run, workspace) = (run.clone(), Arc::clone(&context.environment.services.workspace));
    let judging = in_background(move || {
        Reading::of(&run.command, run.folder.as_ref(), &workspace, &Environment::current())
    });
    Ok(context.io.inbox.unless_cancelled(judging).await??)
}

/// Rules on `run`, and fills in how it is confined, what is offered with it and what undo will not cover. A command
/// that goes ahead unasked gets its checkpoint here. For any other that has to wait, as the user may save files while they decide.
async fn prepare(
    context: &mut ActionContext<'_>,
    run: &mut Run,
) -> Result<(Ruling, Option<Checkpoint>), EarlyEnd> {
    let proposal = Proposal::Command(run.clone());
    let checkpoint = match context.rule(&proposal)? {
        Ruling::Allow(by) if by != Decider::Reads => Some(watch::checkpoint(context).await?),
        _ => None,
    };
    // A first checkpoint may take long enough for the user to change the mode.
    let ruling = context.rule(&proposal)?;
    if !matches!(ruling, Ruling::Refuse(_) | Ruling::Allow(Decider::Reads)) {
        run.coverage = warning(context, run, checkpoint.clone()).await?;
    }
    // Nothing that a try runs may write in the project, whoever approves it.
    run.sandboxed |=
        run.to.is_shell() && context.environment.sandbox.as_ref().is_some_and(Sandbox::is_of_copy);
    match ruling {
        Ruling::Allow(_) => {
            let may_confine = run.to.is_shell() && context.caller != Caller::Typed;
            run.sandboxed |= may_confine && context.environment.sandbox.is_some();
            return Ok((ruling, checkpoint));
        }
        Ruling::AskUser => run.offer = context.approver.offer(run),
        Ruling::AskReviewer | Ruling::Refuse(_) => {}
    }
    Ok((ruling, None))
}

/// Says what `run` may change that undo would not cover, going by the checkpoint if one has been `taken`.
/// It is empty if nobody would miss any of that.
pub(super) async fn warning(
    context: &mut ActionContext<'_>,
    run: &Run,
    taken: Option<Checkpoint>,
) -> Result<String, EarlyEnd> {
    let (run, workspace) = (run.clone(), Arc::clone(&context.environment.services.workspace));
    let warning = context.environment.in_change_log(move |change_log| {
        let reach = match run.to {
            Target::Shell if policy::is_routine(&run, &workspace) => Reach::default(),
            Target::Shell => change_log.reach(&run.without_readers(), run.folder.as_ref()),
            _ => Reach::unknown(),
        };
        change_log.checkpoints().warning(&reach, taken.as_ref())
    });
    Ok(context.io.inbox.unless_cancelled(warning).await??)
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

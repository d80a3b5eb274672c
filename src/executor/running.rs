//! Runs a call's tool, which changes nothing. The reads and searches of one reply run at the same time.

use std::sync::Arc;

use serde_json::Value;

use super::action::{ActionContext, EarlyEnd};
use super::{hooks, skills};
use crate::bus::{Action, Proposal, ReadReason};
use crate::tools::{self, Call, Context, Outcome, Refusal, SavedOutput, ToolKind};
use crate::workspace::{Scratch, Workspace};

/// How many reads run at once.
const MOST_AHEAD: usize = 8;
const SCRATCH_ADVICE: &str = "\nFor the scratch folder, give a tool its absolute `path`, or use a command. Patches and moves do not reach it.";

/// Starts the reads and searches that `calls` begin with, each with this `budget`. Their results wait for their turn.
pub fn start_reads(context: &mut ActionContext<'_>, calls: &[Action], budget: usize) {
    // A hook has to see a call before it runs.
    let calls = if context.environment.has_tool_hooks() { &[] } else { calls };
    let kind = |action: &&Action| ToolKind::of(&action.tool);
    let run = calls.iter().filter(|action| kind(action) != Some(ToolKind::Plan));
    let run = run.take_while(|action| kind(action).is_some_and(ToolKind::only_looks));
    for action in run.take(MOST_AHEAD) {
        if !context.reply.reads.contains_key(&action.id)
            && !context.io.inbox.is_cancelled()
            && let Ok(call) = context.tools.call(&action.tool, &action.args)
            && context.read_question(&call).is_none()
            && saved_output(context, &call).is_none()
        {
            let reading = call.run(Context { budget, ..context.tool_context() });
            context.reply.reads.insert(action.id.clone(), (budget, Box::pin(reading)));
        }
    }
}

/// Runs the tool of the current action, as far as the user's hooks let it.
pub async fn run_tool(context: &mut ActionContext<'_>, call: Call) -> Result<Outcome, EarlyEnd> {
    context.io.inbox.check()?;
    context.note_ignored(&call);
    let (id, tool) = (context.call_id(), call.name.clone());
    let call = hooks::before_call(context, &id, call).await?;
    let mut outcome = run_screened(context, &id, call).await?;
    hooks::before_proposal(context, &id, &tool, &mut outcome).await.map(|()| outcome)
}

/// Runs the tool of the call `id`. A read outside the project or of a likely secret is approved first.
async fn run_screened(
    context: &mut ActionContext<'_>,
    id: &str,
    call: Call,
) -> Result<Outcome, EarlyEnd> {
    let started = context.reply.reads.remove(id);
    if let Some((_, reading)) = started.filter(|(budget, _)| *budget == context.budget) {
        return context.io.inbox.unless_cancelled(reading).await?.map_err(failed);
    }
    let scratch = scratch_for(context, &call);
    let question = match &scratch {
        Some((_, folder)) => call
            .tool
            .reads()
            .or(call.tool.probes())
            .and_then(|path| tools::read_approval(folder, path)),
        None => context.read_question(&call),
    };
    let mut approved_read = None;
    if let Some(question @ Proposal::Read { path, reason }) = &question {
        let is_of_skill = *reason == ReadReason::Outside && skills::holds(context, path.as_ref());
        if !is_of_skill || context.must_ask {
            let ruling = context.rule(question)?;
            context.approve(ruling, question).await?;
        }
        approved_read = Some(path.into());
    } else if context.must_ask
        && context.tools.find(&call.name).is_some_and(|tool| !tool.proposes())
    {
        let place = context.environment.services.workspace.locate(call.tool.reads().unwrap_or("."));
        let question = Proposal::Read {
            path: place.unwrap_or_default().to_string_lossy().into(),
            reason: ReadReason::Hook,
        };
        let ruling = context.rule(&question)?;
        context.approve(ruling, &question).await?;
    }
    let tool_context =
        Context { output: saved_output(context, &call), approved_read, ..context.tool_context() };
    let Some((scratch, folder)) = scratch else {
        let names_scratch = |scratch: Scratch| {
            call.kind != ToolKind::Command
                && call
                    .args
                    .values()
                    .filter_map(Value::as_str)
                    .any(|text| text.contains(&*scratch.path().to_string_lossy()))
        };
        let advice = if Scratch::of(&tool_context.workspace).is_some_and(names_scratch) {
            SCRATCH_ADVICE
        } else {
            ""
        };
        let outcome = context.io.inbox.unless_cancelled(call.run(tool_context)).await?;
        return outcome.map_err(|Refusal(text)| EarlyEnd::failed(text + advice));
    };
    // What the model has seen is kept only for the project's files.
    let tool_context = Context { workspace: Arc::new(folder), is_manual: true, ..tool_context };
    Ok(
        match context.io.inbox.unless_cancelled(call.draft(tool_context)).await?.map_err(failed)? {
            Outcome::Lines(text, _) => Outcome::Text(text),
            Outcome::Change { mut change, repairs } => {
                scratch.name_fully(&mut change);
                Outcome::Change { change, repairs }
            }
            other => other,
        },
    )
}

/// The scratch folder, if the path of `call` is in it.
pub(super) fn scratch_for(
    context: &ActionContext<'_>,
    call: &Call,
) -> Option<(Scratch, Workspace)> {
    let given =
        call.args.get("path").and_then(Value::as_str).filter(|path| path.starts_with('/'))?;
    let project = &context.environment.services.workspace;
    let scratch = Scratch::of(project).filter(|scratch| scratch.holds(given, project))?;
    let folder = (call.kind != ToolKind::Remote && call.tool.works_in_scratch())
        .then(|| scratch.open())??;
    Some((scratch, folder))
}

fn saved_output(context: &ActionContext<'_>, call: &Call) -> Option<SavedOutput> {
    let path = call.tool.reads()?;
    match context.io.journal.conversation().outputs.get(path) {
        Some(text) => Some(SavedOutput::Masked(text.clone())),
        None => context.environment.jobs.spool(path).map(SavedOutput::Spooled),
    }
}

fn failed(Refusal(text): Refusal) -> EarlyEnd {
    EarlyEnd::failed(text)
}

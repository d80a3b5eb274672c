//! The hooks on either side of a call.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Findings, Occasion, ToolUse, run};
use crate::agent_io::Abort;
use crate::bus::{Change, CommandState, Detail, HookEvent, Observation, Run, Status, Target};
use crate::executor::action::{ActionContext, EarlyEnd};
use crate::executor::after_write;
use crate::plain;
use crate::tools::{Call, Outcome};

const UNFIT_INPUT: &str = "Not done: a hook of the user's has changed its input, which works only for write_file, or for edit_file with `old` and `new`. Use one of those.";

/// What the hooks have said of the calls of one reply. A call may be looked at twice: for a review, and in its turn.
#[derive(Default)]
pub struct Screening {
    /// By the call's id and what they were shown.
    findings: HashMap<(String, String), Findings>,
    /// What the model is to be told along with the result of each call.
    notes: HashMap<String, Vec<String>>,
    /// The edits that have been written, and that the hooks have not heard of yet. Each is a tool's name and its change.
    pub unreported: Vec<(String, Change)>,
}

/// Has the hooks look at the call `id`, ahead of its tool. Gives it as they want it.
pub async fn before_call(
    context: &mut ActionContext<'_>,
    id: &str,
    call: Call,
) -> Result<Call, EarlyEnd> {
    context.tool_use = None;
    let workspace = &context.environment.services.workspace;
    let tool_use = || ToolUse::of_call(&call, workspace);
    let Some(tool_use) = context.environment.has_tool_hooks().then(tool_use).flatten() else {
        return Ok(call);
    };
    let call = match screen(context, id, &tool_use.with_target(workspace), false).await? {
        Some(input) => {
            let changed = context.tools.call(&call.name, &ToolUse::arguments(&call, &input));
            let unfit = |cause| {
                EarlyEnd::failed(format!("A hook of the user's has changed the input. {cause}"))
            };
            let changed = changed.map_err(unfit)?;
            let uses = ToolUse::of_call(&changed, workspace).map(|it| it.with_target(workspace));
            screen(context, id, &uses.unwrap_or_default(), true).await.map(|_| changed)?
        }
        None => call,
    };
    context.tool_use = ToolUse::of_call(&call, workspace);
    Ok(call)
}

/// Has the hooks look at what the call `id` of `tool` proposes, unless [`before_call`] could show them the call itself.
pub async fn before_proposal(
    context: &mut ActionContext<'_>,
    id: &str,
    tool: &str,
    outcome: &mut Outcome,
) -> Result<(), EarlyEnd> {
    if !context.environment.has_tool_hooks() || context.tool_use.is_some() {
        return Ok(());
    }
    match outcome {
        Outcome::Change { change, .. } => {
            let uses = ToolUse::of_change(change, tool, &context.environment.services.workspace);
            screen(context, id, &uses, false)
                .await?
                .map_or(Ok(()), |_| Err(EarlyEnd::observed(Status::Declined, UNFIT_INPUT)))
        }
        Outcome::Command(Run { to: Target::Server { server, tool: name }, command, .. }) => {
            let mut tool_use = ToolUse::of_server(
                server,
                name,
                tool,
                serde_json::from_str(command).unwrap_or_default(),
            );
            if let Some(input) = screen(context, id, std::slice::from_ref(&tool_use), false).await?
            {
                (*command, tool_use.input) = (format!("{input:#}"), input);
            }
            context.tool_use = Some(tool_use);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Fails if a hook blocks one of `uses`. Gives the input that one wants instead, if that is another.
/// Input that has been changed `is_for_rules` alone, as the hooks have had their say.
async fn screen(
    context: &mut ActionContext<'_>,
    id: &str,
    uses: &[ToolUse],
    is_for_rules: bool,
) -> Result<Option<Value>, EarlyEnd> {
    let occasions =
        Vec::from_iter(uses.iter().map(|it| Occasion { is_for_rules, ..it.occasion(None) }));
    let key = (id.to_owned(), String::from_iter(occasions.iter().map(|it| it.fields.to_string())));
    let findings = match context.reply.screening.findings.get(&key) {
        Some(findings) => findings.clone(),
        None => {
            let mut findings = run(context, HookEvent::PreToolUse, id, &occasions, None).await?;
            findings.input.take_if(|input| uses.iter().any(|it| it.input == *input));
            let shown =
                |input: &Value| plain::clip(&input.to_string(), context.budget / 4).into_owned();
            let changed = findings
                .input
                .iter()
                .map(|input| format!("A hook of the user's changed the input to {}", shown(input)));
            let notes =
                Vec::from_iter(changed.chain(findings.context.iter().map(|text| said(text))));
            context.reply.screening.notes.entry(id.into()).or_default().extend(notes);
            context.reply.screening.findings.insert(key, findings.clone());
            findings
        }
    };
    if let Some(why) = findings.objection {
        context.reply.screening.notes.remove(id);
        return Err(EarlyEnd::observed(
            Status::Declined,
            format!("Not done: a hook of the user's blocked it: {why}"),
        ));
    }
    context.must_ask |= findings.asks;
    Ok(findings.input)
}

/// Adds to `observation` what the hooks have said of its call, and runs those that follow one which was no edit.
pub async fn after_call(
    context: &mut ActionContext<'_>,
    observation: &mut Observation,
) -> Result<(), Abort> {
    let id = context.call_id();
    context
        .reply
        .screening
        .notes
        .remove(&id)
        .iter()
        .flatten()
        .for_each(|note| observation.add_line(note));
    let has_run = observation.is_ok()
        || observation.status.is_finished()
            && matches!(observation.detail, Some(Detail::Command { .. }));
    let Some(tool_use) =
        context.tool_use.take().filter(|it| has_run && !matches!(it.name(), "Edit" | "Write"))
    else {
        return Ok(());
    };
    let text = observation.text.read().into_owned();
    let response = match &observation.detail {
        Some(Detail::Command { state, .. }) => {
            let code = if let CommandState::Exited(code) = state { Some(*code) } else { None };
            json!({"stdout": observation.summary_and_body().1, "stderr": "", "interrupted": *state == CommandState::Killed, "exit_code": code})
        }
        _ if tool_use.name().starts_with("mcp__") => json!([{"type": "text", "text": text}]),
        _ => json!({"content": text}),
    };
    let may_write = tool_use.name() == "Bash" || tool_use.name().starts_with("mcp__");
    let findings = run(
        context,
        HookEvent::PostToolUse,
        &id,
        &[tool_use.occasion(Some(response))],
        may_write.then(Change::default),
    )
    .await?;
    report(context, &findings, observation);
    Ok(())
}

/// Runs the hooks that follow edits, for all that the reply has `written` so far. That is kept up to date.
pub async fn after_edits(
    context: &mut ActionContext<'_>,
    written: &mut Change,
    observation: &mut Observation,
) -> Result<(), Abort> {
    let (workspace, mut occasions) = (&context.environment.services.workspace, Vec::new());
    for (tool, mut change) in std::mem::take(&mut context.reply.screening.unreported) {
        change.files.retain(|file| workspace.root().join(&file.path).is_file());
        let occasion = |it: &ToolUse| {
            it.occasion(Some(json!({"filePath": it.input["file_path"], "success": true})))
        };
        occasions.extend(ToolUse::of_change(&change, &tool, workspace).iter().map(occasion));
    }
    // Two formatters must not work on one file at once, so the later edits of a file wait for another round.
    while !occasions.is_empty() {
        let mut files = std::collections::HashSet::new();
        let round =
            Vec::from_iter(occasions.extract_if(.., |it| {
                files.insert(it.fields["tool_input"]["file_path"].to_string())
            }));
        let findings =
            run(context, HookEvent::PostToolUse, &context.call_id(), &round, Some(written.clone()))
                .await?;
        after_write::take_in(written, &findings.changed);
        report(context, &findings, observation);
    }
    Ok(())
}

fn report(context: &ActionContext<'_>, findings: &Findings, observation: &mut Observation) {
    for text in findings.objection.iter().chain(&findings.context) {
        observation.add_line(&said(&plain::ends(text, context.budget / 2)));
    }
    if !findings.changed.files.is_empty() {
        let diff = crate::executor::diff(&findings.changed, context.budget / 4);
        observation
            .add_line(&format!("A hook then changed {}\n{diff}", findings.changed.summary()));
    }
}

fn said(text: &str) -> String {
    format!("A hook of the user's says: {text}")
}

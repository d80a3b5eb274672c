//! Runs the user's hooks, in the way that Claude Code and Codex do. All that match run at once, and each run is logged.

mod calls;
mod reply;
mod tool_use;

use std::cell::OnceCell;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

pub(super) use calls::{Screening, after_call, after_edits, before_call, before_proposal};
pub(super) use tool_use::ToolUse;

use super::action::{ActionContext, Environment};
use super::watch;
use crate::agent_io::Abort;
use crate::bus::{
    Approve, Cause, Change, Delta, Event, HookEvent, HookRun, HookVerdict, StopReason,
};
use crate::extensions::{Hook, HookAction};
use crate::locale::t;
use crate::process::{self, Invocation};
use crate::undo::Activity;
use reply::Reply;

const MOST_AT_ONCE: usize = 16;

/// One thing that hooks may be about.
#[derive(Clone, Default)]
struct Occasion {
    /// What a matcher is held against.
    names: Vec<String>,
    /// The fields that a hook's input has besides the usual ones, and those that differ for a hook of Codex.
    fields: Value,
    codex_fields: Value,
    /// Whether only the rules that deny or ask are held against it.
    is_for_rules: bool,
}

/// What the hooks of one event have come to.
#[derive(Clone, Default)]
pub struct Findings {
    /// Why they object, if any does.
    pub objection: Option<String>,
    pub(super) asks: bool,
    /// The input that one wants the tool to get.
    pub(super) input: Option<Value>,
    /// What the model is to be told.
    pub(super) context: Vec<String>,
    /// What they have written.
    pub(super) changed: Change,
}

/// Runs the hooks for the start of a session, which `source` says the manner of.
pub async fn session_start(context: &mut ActionContext<'_>, source: &str) -> Result<(), Abort> {
    let occasion = Occasion {
        names: vec![source.into()],
        fields: json!({"source": source}),
        ..Occasion::default()
    };
    run(context, HookEvent::SessionStart, "", &[occasion], None).await.map(drop)
}

/// Runs the hooks for what the user has typed.
pub async fn prompt_submit(
    context: &mut ActionContext<'_>,
    prompt: &str,
) -> Result<Findings, Abort> {
    let occasion = Occasion { fields: json!({"prompt": prompt}), ..Occasion::default() };
    run(context, HookEvent::UserPromptSubmit, "", &[occasion], None).await
}

/// Runs the hooks for the model's `answer`. They are `again` if one has sent the model back in this turn.
pub async fn stop(
    context: &mut ActionContext<'_>,
    answer: &str,
    again: bool,
) -> Result<Findings, Abort> {
    let fields = json!({"stop_hook_active": again, "last_assistant_message": answer});
    run(
        context,
        HookEvent::Stop,
        "",
        &[Occasion { fields, ..Occasion::default() }],
        Some(Change::default()),
    )
    .await
}

/// Runs the hooks of `event` that match any of `occasions`, which are of the call `id`. With `written`, which is
/// what they are to work on, their own writes are recorded for undo.
async fn run(
    context: &mut ActionContext<'_>,
    event: HookEvent,
    id: &str,
    occasions: &[Occasion],
    written: Option<Change>,
) -> Result<Findings, Abort> {
    let environment = context.environment;
    let due = |(index, occasion): (usize, &Occasion)| {
        let hooks = environment.programs.hooks.iter().filter(|hook| hook.event == event);
        let hooks = hooks.filter(|hook| {
            !occasion.is_for_rules || matches!(hook.action, HookAction::Deny | HookAction::Ask)
        });
        let hooks =
            hooks.filter(|hook| hook.matches(&occasion.names, &occasion.fields["tool_input"]));
        Vec::from_iter(
            hooks
                .unique_by(|hook| (&hook.command, &hook.folder, hook.action))
                .map(|hook| (hook, index)),
        )
    };
    let due = Vec::from_iter(occasions.iter().enumerate().flat_map(due));
    // In a dry run only the guards run.
    let is_guard = matches!(event, HookEvent::PreToolUse | HookEvent::UserPromptSubmit);
    if due.is_empty() || context.approver.is_dry_run() && !is_guard {
        return Ok(Findings::default());
    }
    context.io.inbox.check()?;
    let watch = match written.is_some() {
        true => watch::begin(context, Cause::Hook, None, None).await.ok(),
        false => None,
    };
    let names = due.iter().map(|(hook, _)| HookRun::name_of(&hook.command)).unique().join(", ");
    context.io.journal.show(Delta::RunningHooks(names));
    let (usual, activity) =
        (usual_fields(context, event, id), watch.as_ref().map(|it| it.activity()));
    // After a cancel, those that have ended are still logged.
    let (replies, start) = (Vec::from_iter(due.iter().map(|_| OnceCell::new())), Instant::now());
    let runs = stream::iter(due.iter().zip(&replies)).for_each_concurrent(
        MOST_AT_ONCE,
        |((hook, index), slot)| async {
            let began = Instant::now();
            let reply =
                ask(hook, input(&usual, hook, &occasions[*index]), environment, activity).await;
            slot.get_or_init(|| (reply, began.elapsed()));
        },
    );
    let running = context.io.inbox.unless_cancelled(runs);
    let ended = match &watch {
        Some(watch) => watch::with_heartbeat(watch, running).await,
        None => running.await,
    };
    let (mut findings, mut stop, mut events) = (Findings::default(), None, Vec::new());
    for ((hook, _), reply) in due.iter().zip(replies) {
        let cancelled =
            || (Reply::new(HookVerdict::Failed, t!("event-cancelled")), start.elapsed());
        let (reply, time) = reply.into_inner().unwrap_or_else(cancelled);
        let total_ms = time.as_millis() as u64;
        let Reply { verdict, reason, context: told, input, message } = reply;
        let (command, source) = (hook.command.clone(), hook.source.clone());
        let run = HookRun {
            event,
            command,
            source,
            id: id.into(),
            verdict,
            reason,
            context: told,
            total_ms,
        };
        let words = || {
            if run.reason.is_empty() { HookRun::name_of(&run.command) } else { run.reason.clone() }
        };
        match verdict {
            HookVerdict::Blocked => {
                findings.objection =
                    Some(findings.objection.take().into_iter().chain([words()]).join("\n"))
            }
            HookVerdict::Stopped => stop = Some(StopReason::Hook { why: words() }),
            HookVerdict::Asked => findings.asks = true,
            HookVerdict::Passed | HookVerdict::Changed | HookVerdict::Failed => {}
        }
        findings.input = input.or(findings.input);
        findings.context.extend(Some(run.context.clone()).filter(|it| !it.is_empty()));
        events.push(Event::Hook(run));
        events.extend(message.map(|text| Event::Warning { text }));
    }
    let recorded = context.io.journal.record_all(events);
    if let Some((watch, written)) = watch.zip(written) {
        findings.changed = watch::end(context, watch, written).await?;
    }
    recorded.and(ended)?;
    stop.map_or(Ok(findings), |reason| Err(Abort::Stopped(reason)))
}

/// The fields that the input of every hook has.
fn usual_fields(context: &ActionContext<'_>, event: HookEvent, id: &str) -> Value {
    let (journal, status) = (&context.io.journal, context.io.inbox.status());
    let mode = match status.approve {
        _ if status.plan_mode => "plan",
        Approve::None => "default",
        Approve::Edits => "acceptEdits",
        Approve::All => "bypassPermissions",
    };
    let mut fields = json!({
        "session_id": journal.session(),
        "transcript_path": journal.log_path().to_string_lossy(),
        "cwd": context.environment.services.workspace.root().to_string_lossy(),
        "hook_event_name": event,
        "permission_mode": mode,
        "prompt_id": format!("{}-{}", journal.session(), journal.conversation().latest.turn),
    });
    if event.is_of_tool() {
        fields["tool_use_id"] = id.into();
    }
    fields
}

fn input(usual: &Value, hook: &Hook, occasion: &Occasion) -> String {
    let layers =
        [Some(usual), Some(&occasion.fields), hook.is_for_codex.then_some(&occasion.codex_fields)];
    let fields = layers.into_iter().flatten().filter_map(Value::as_object).flatten();
    format!(
        "{}\n",
        Value::Object(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
    )
}

async fn ask(
    hook: &Hook,
    input: String,
    environment: &Environment,
    activity: Option<&Activity>,
) -> Reply {
    let root = environment.services.workspace.root();
    // What follows the model's work may well run it, so it is confined as a formatter is.
    let is_confined = matches!(hook.event, HookEvent::PostToolUse | HookEvent::Stop);
    match hook.action {
        HookAction::Deny => {
            return Reply::new(
                HookVerdict::Blocked,
                format!("{} denies {}", hook.source, hook.command),
            );
        }
        HookAction::Ask if hook.scripts.paths().next().is_some() => {
            return Reply::new(HookVerdict::Asked, t!("hook-script-changed"));
        }
        HookAction::Ask => return Reply::new(HookVerdict::Asked, String::new()),
        _ if hook.scripts.changed().is_some() => {
            let verdict = if hook.event == HookEvent::PreToolUse {
                HookVerdict::Asked
            } else {
                HookVerdict::Failed
            };
            return Reply::new(verdict, t!("hook-script-changed"));
        }
        _ if is_confined && environment.lacks_sandbox => {
            return Reply::new(HookVerdict::Failed, t!("hook-no-sandbox"));
        }
        HookAction::Run | HookAction::Notify => {}
    }
    // Scripts for the start of a session append to this file, and fail without it.
    let exports = (hook.event == HookEvent::SessionStart)
        .then(tempfile::NamedTempFile::new)
        .and_then(Result::ok);
    let mut variables = vec![("CLAUDE_PROJECT_DIR", hook.folder.as_os_str())];
    variables.extend(exports.iter().map(|file| ("CLAUDE_ENV_FILE", file.path().as_os_str())));
    let invocation = Invocation {
        input: Some(&input),
        variables: &variables,
        sandbox: environment.sandbox.as_ref().filter(|sandbox| is_confined || sandbox.is_of_copy()),
        activity,
        ..Invocation::new(
            environment.jobs.owner(),
            &hook.command,
            if hook.folder.starts_with(root) { root } else { &hook.folder },
            hook.timeout,
        )
    };
    let mut reply = Reply::of(hook, process::capture(invocation).await);
    let has_exported =
        exports.is_some_and(|file| file.path().metadata().is_ok_and(|it| it.len() > 0));
    reply.message = reply.message.or(has_exported.then(|| t!("hook-exports-unused")));
    match reply {
        reply if hook.action == HookAction::Run || reply.verdict == HookVerdict::Failed => reply,
        reply => Reply { verdict: HookVerdict::Passed, input: None, ..reply },
    }
}

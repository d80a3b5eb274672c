//! The debugger's stops ahead of a request or an action, and what the user does during one.

use super::models::Models;
use crate::agent_io::{Abort, AgentIo, Journal, Received, Trouble};
use crate::bus::{Command, Event, Intervention, Point, Status, Stop, StopReason};
use crate::executor::{self, ActionContext, Approver, EarlyEnd};
use crate::locale::t;
use crate::tools::{Call, Outcome, ToolSet};

const SKIPPED: &str = "Not done: the user skipped this call.";

/// How a stop ends, if the step goes on.
enum Release {
    Run,
    /// The user has edited the call.
    RunInstead(Call),
    Skip,
}

/// The call that waits at a stop: the name of its tool, and the tools to check an edit of it against.
type Waiting<'a> = Option<(&'a str, &'a ToolSet)>;

/// Stops ahead of the next request, if the debugger says so.
pub async fn before_request(
    io: &mut AgentIo,
    models: &mut Models,
    approver: &dyn Approver,
) -> Result<(), Abort> {
    io.inbox.check()?;
    let Some(why) = io.inbox.debugger.reason(None, &[]) else { return Ok(()) };
    match stop(io, models, approver, None, why).await {
        Err(Abort::AskAgain) => ask_again(&mut io.journal),
        other => other.map(drop),
    }
}

/// Runs the tool of `call`, with at most one stop. That is ahead of the tool or, where only its result
/// shows that a breakpoint applies, ahead of the decision.
pub async fn run_tool(
    context: &mut ActionContext<'_>,
    models: &mut Models,
    call: Call,
) -> Result<Outcome, EarlyEnd> {
    context.io.inbox.check()?;
    let (workspace, tools) = (&context.environment.services.workspace, context.tools);
    let (name, args) = (call.name.clone(), call.args.clone());
    let given = ["path", "to", "cwd"].iter().filter_map(|argument| args.get(*argument)?.as_str());
    let paths =
        Vec::from_iter(given.flat_map(|path| workspace.resolve(path)).map(|path| path.to_string()));
    let why = match context.io.inbox.debugger.reason(Some(&name), &paths) {
        Some(why) => why,
        None => {
            let outcome = executor::run_tool(context, call).await?;
            match reason_after(context.io, &outcome) {
                Some(why) => why,
                None => return Ok(outcome),
            }
        }
    };
    // The files may change during the stop, so the tool runs after it in any case.
    context.forget_reads();
    let call = match stop(context.io, models, context.approver, Some((&name, tools)), why).await? {
        Release::Run => tools.call(&name, &args).map_err(Abort::Failed)?,
        Release::RunInstead(edited) => edited,
        Release::Skip => return Err(EarlyEnd::observed(Status::Skipped, SKIPPED)),
    };
    executor::run_tool(context, call).await
}

/// Why to stop ahead of the decision on the change that a tool has proposed.
fn reason_after(io: &mut AgentIo, outcome: &Outcome) -> Option<String> {
    let Outcome::Change { change, repairs } = outcome else { return None };
    if let Some(first) = repairs.phrases().first() {
        io.inbox.debugger.notice(Trouble::Repair, first);
    }
    let paths = Vec::from_iter(change.files.iter().map(|file| file.path.to_string()));
    io.inbox.debugger.reason(None, &paths)
}

/// Waits for the user, and does what they ask meanwhile. With nobody there, the turn ends.
async fn stop(
    io: &mut AgentIo,
    models: &mut Models,
    approver: &dyn Approver,
    waiting: Waiting<'_>,
    why: String,
) -> Result<Release, Abort> {
    if !approver.is_attended() {
        return Err(Abort::Stopped(StopReason::Breakpoint { why }));
    }
    let steps = io.journal.conversation().latest.step;
    let before = if waiting.is_some() { Point::Action } else { Point::Request };
    let step = steps.saturating_add(u32::from(before == Point::Request));
    io.journal.record(Event::Paused(Stop { before, step, why }))?;
    let mut release = Release::Run;
    let result = loop {
        let Received { command, answer } = io.inbox.next_at_stop().await?;
        let has_step = io.journal.conversation().turn().next().is_some();
        let intervention = match command {
            Command::Switch(switch) => {
                models.switch(io, switch, answer).await?;
                continue;
            }
            Command::Continue => {
                answer.give(Ok(()));
                break Ok(release);
            }
            Command::Intervene(Intervention::Again { .. }) if has_step => {
                answer.give(Ok(()));
                break Err(Abort::AskAgain);
            }
            Command::Say(text) => Intervention::Note { text },
            Command::Intervene(intervention) => intervention,
            _ => continue,
        };
        match check(intervention, &io.journal, waiting, &mut release) {
            Ok(intervention) => {
                io.journal.record(Event::Intervened(intervention)).map(|()| answer.give(Ok(())))?
            }
            Err(objection) => answer.give(Err(objection)),
        }
        if matches!(release, Release::Skip) {
            break Ok(release);
        }
    };
    io.journal.record(Event::Continued).and(result)
}

/// Gives `intervention` as it is to be logged, or says why it cannot be done. It may change `release`.
fn check(
    intervention: Intervention,
    journal: &Journal,
    waiting: Waiting,
    release: &mut Release,
) -> Result<Intervention, String> {
    match (&intervention, waiting) {
        (Intervention::Skip, Some(_)) => *release = Release::Skip,
        (Intervention::Call { args }, Some((tool, tools))) => {
            let call = tools.call(tool, args)?;
            let args = call.args.clone();
            *release = Release::RunInstead(call);
            return Ok(Intervention::Call { args });
        }
        (Intervention::Observation { id, .. }, _) if journal.conversation().is_unsent(id) => {}
        (Intervention::Note { .. } | Intervention::Drop { .. } | Intervention::Pin { .. }, _) => {}
        _ => return Err(t!("command-not-at-this-stop")),
    }
    Ok(intervention)
}

/// Records that the user wants the model asked again. A reply that has had an effect stays in the
/// conversation, or the model would not know of that.
pub fn ask_again(journal: &mut Journal) -> Result<(), Abort> {
    let withdrawn = journal.conversation().turn().next().is_some_and(|step| !step.had_effect());
    journal.record(Event::Intervened(Intervention::Again { withdrawn }))
}

//! How long the agent waits for a command, and what the model is then told of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::action::{ActionContext, EarlyEnd, Environment};
use super::watch::follow_job;
use crate::bus::{
    CommandState, Detail, Event, JobCommand, JobState, Observation, Run, Status, Target, TestRun,
};
use crate::locale::t;
use crate::plain;
use crate::policy::{self, Caller};
use crate::process::{Exit, Invocation, Job, OwnShell, State};
use crate::tools::{JobAction, JobCall};
use crate::undo::Activity;

/// The log keeps this much of an output that is too long for an observation.
pub const FULL_OUTPUT_BYTES: usize = 1 << 20;
/// A job has said what it has to say for now once it has been silent for this long.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_WAIT_IN_SILENCE: Duration = Duration::from_secs(2);
const LONGEST_WAIT_FOR_QUIET: Duration = Duration::from_secs(5);
/// A command that waits for input is the user's to answer for this long. Then the model hears of it.
const USERS_TURN: Duration = Duration::from_secs(15);
/// How long the start-up files of the user's own shell may take.
const LONGEST_START_UP: Duration = Duration::from_secs(10);
const LEFT_RUNNING: &str =
    "[Anything that it left running was stopped. Set background to keep a server running.]";
const SANDBOXED: &str =
    "[It ran in a sandbox, which lets it write only in the project and the temp folder.]";

/// Runs a command until it ends, times out, waits for the model's input or goes into the background.
/// The shell gets `script` in the place of the command's own line, if there is one.
pub async fn start(
    context: &mut ActionContext<'_>,
    run: &Run,
    script: Option<String>,
    activity: &Activity,
) -> Observation {
    let Environment { jobs, sandbox, services, .. } = context.environment;
    let limit = Duration::from_secs(run.timeout_seconds);
    // A job ends with its shell, so one that the model has also put in the background is waited for.
    let waits =
        if run.background && has_ampersand(&run.command) { "\nwait $! && wait" } else { "" };
    let command = format!("{}{waits}", script.as_ref().unwrap_or(&run.command));
    let invocation = Invocation {
        sandbox: sandbox.as_ref().filter(|_| run.sandboxed),
        activity: Some(activity),
        is_bare: script.is_some() && run.only_reads(),
        is_typed: context.caller == Caller::Typed,
        ..Invocation::new(jobs.owner(), &command, run.folder.as_ref(), limit)
    };
    let started = match (context.caller == Caller::Typed).then(OwnShell::find).flatten() {
        Some(shell) => start_in(&shell, context, invocation).await,
        None => jobs.start(invocation),
    };
    let job = match started {
        Ok(job) => job,
        Err(cause) => return Observation::failed(format!("Could not run the command: {cause}")),
    };
    job.update(|state| state.view.command.clone_from(&run.command));
    let is_attended = context.approver.is_attended();
    let waited = context.io.inbox.unless_cancelled(async {
        if !run.background {
            return until_models_turn(&job, limit, is_attended).await;
        }
        until_quiet(&job).await;
        true
    });
    let stopped = match waited.await {
        _ if job.state().exit.is_some() => None,
        Err(_) => Some((Status::Cancelled, "Stopped: the user cancelled".into())),
        Ok(false) => Some((Status::Failed, Exit::TimedOut.describe(limit))),
        Ok(true) => {
            let id = jobs.number(&job);
            tokio::spawn(follow_job(
                job.clone(),
                activity.clone(),
                Arc::clone(&services.change_log),
            ));
            context.io.journal.record_result(Event::Job { id, command: run.command.clone() });
            None
        }
    };
    let has_ended_alone = !run.background && job.state().exit.is_some();
    if stopped.is_some() {
        job.stop().await;
    }
    let mut observation = report(context, &job, stopped);
    if let Some(Detail::Command { tests, state: CommandState::Exited(0), .. }) =
        &mut observation.detail
    {
        *tests = match *tests {
            // It may print the log of some earlier run.
            _ if run.only_reads() => None,
            None if policy::hides_test_status(run, &services.workspace) => {
                Some(TestRun { unknown: true, ..TestRun::default() })
            }
            counted => counted,
        };
    }
    let is_detaching = has_ampersand(&run.command) && !run.command.contains("wait");
    if has_ended_alone && (job.state().left_some || is_detaching) {
        observation.add_line(LEFT_RUNNING);
    }
    if run.sandboxed && observation.text.read().contains("Permission denied") {
        observation.add_line(SANDBOXED);
    }
    observation
}

/// Starts a command in the user's own shell. If its start-up files hang, exit or become another
/// program, the usual shell runs the command.
async fn start_in(
    shell: &OwnShell,
    context: &mut ActionContext<'_>,
    invocation: Invocation<'_>,
) -> std::io::Result<Arc<Job>> {
    let jobs = &context.environment.jobs;
    let job = jobs.start(Invocation { own_shell: Some(shell), ..invocation })?;
    let ready = timeout(LONGEST_START_UP, job.until(|state| !state.is_starting));
    let is_cancelled = context.io.inbox.unless_cancelled(ready).await.is_err();
    if is_cancelled || !job.state().is_starting || job.state().is_stopping {
        return Ok(job);
    }
    job.stop().await;
    // It may have begun at the last moment, and must not run twice.
    if !job.state().is_starting {
        return Ok(job);
    }
    job.update(|state| state.view.is_awaited = false);
    let (shell, seconds) = (shell.program().to_string_lossy(), LONGEST_START_UP.as_secs());
    context.io.journal.warn_anyway(t!("warning-own-shell", shell, seconds));
    jobs.start(invocation)
}

/// Waits until the command ends, or wants input that is not the user's to give. Gives false if `limit` came first.
async fn until_models_turn(job: &Job, limit: Duration, is_attended: bool) -> bool {
    let mut deadline = Instant::now() + limit;
    let is_enough = |state: &State| {
        // The time that the user spends in it does not count.
        if state.is_attached {
            deadline = deadline.max(Instant::now() + USERS_TURN);
        }
        let is_the_models_turn = match state.view.state {
            JobState::Waiting { hidden } => {
                !is_attended || !hidden && !state.is_attached && state.active.elapsed() > USERS_TURN
            }
            JobState::Running | JobState::Ended(_) => false,
        };
        is_the_models_turn || Instant::now() > deadline
    };
    job.until(is_enough).await;
    Instant::now() <= deadline
}

/// Waits until a job has said what it has to say for now.
async fn until_quiet(job: &Job) {
    let began = Instant::now();
    let is_enough = |state: &State| match state.view.state {
        JobState::Running if state.has_news => {
            state.active.elapsed() > QUIET || began.elapsed() > LONGEST_WAIT_FOR_QUIET
        }
        JobState::Running => began.elapsed() > LONGEST_WAIT_IN_SILENCE,
        JobState::Waiting { .. } | JobState::Ended(_) => true,
    };
    job.until(is_enough).await;
}

fn find(environment: &Environment, id: u32) -> Result<Arc<Job>, EarlyEnd> {
    environment.jobs.find(|view| view.id == Some(id)).ok_or_else(|| {
        let known = plain::join_truncated(&environment.jobs.list(), 16);
        let known = if known.is_empty() { "none" } else { &known };
        EarlyEnd::failed(format!("There is no job {id}. The jobs are: {known}."))
    })
}

/// The input that `call` sends to a running job, which has to be approved. `None` if it sends none.
pub fn input_for(environment: &Environment, call: &JobCall) -> Result<Option<Run>, EarlyEnd> {
    let job = find(environment, call.id)?;
    let state = job.state();
    let is_input =
        matches!(call.action, JobAction::Input) && !matches!(state.view.state, JobState::Ended(_));
    Ok(is_input.then(|| Run {
        command: call.text.clone().unwrap_or_default(),
        to: Target::Job { id: call.id, command: state.view.command.clone() },
        folder: environment.services.workspace.root().to_string_lossy().into(),
        sandboxed: state.is_sandboxed,
        ..Run::default()
    }))
}

/// Reports on a job, after stopping it if `call` asks for that.
pub async fn inspect(
    context: &mut ActionContext<'_>,
    call: &JobCall,
) -> Result<Observation, EarlyEnd> {
    let job = find(context.environment, call.id)?;
    let has_ended = matches!(job.state().view.state, JobState::Ended(_));
    let has_news = job.state().has_news;
    let mut stopped = None;
    match call.action {
        // Input comes here only if the job has ended.
        JobAction::Input => {
            return Ok(Observation { status: Status::Failed, ..report(context, &job, None) });
        }
        JobAction::Stop if !has_ended => {
            job.stop().await;
            stopped = Some((Status::Ok, format!("Job {} is stopped", call.id)));
        }
        JobAction::Output if !has_news => {
            context.io.inbox.unless_cancelled(until_quiet(&job)).await?
        }
        JobAction::Output | JobAction::Stop => {}
    }
    Ok(report(context, &job, stopped))
}

/// Types `text` into the job `id`, and reports what it says to that.
pub async fn send_input(context: &mut ActionContext<'_>, id: u32, text: &str) -> Observation {
    let Ok(job) = find(context.environment, id) else {
        return Observation::failed(format!("Job {id} has ended."));
    };
    // Enter follows, unless it is there or the text is a key such as Ctrl+C.
    let enter = if text.ends_with(char::is_control) { "" } else { "\r" };
    job.update(|state| {
        state.view.is_awaited = true;
        state.has_news = false;
    });
    let keys = text.replace("\r\n", "\r").replace('\n', "\r") + enter;
    job.handle_command(JobCommand::Keys(keys.into()));
    let _ = context.io.inbox.unless_cancelled(until_quiet(&job)).await;
    report(context, &job, None)
}

/// Gives the job's state and its new output. If stepglass has `stopped` it, that is the status and the first line.
fn report(
    context: &mut ActionContext<'_>,
    job: &Job,
    stopped: Option<(Status, String)>,
) -> Observation {
    job.update(|state| {
        state.view.is_awaited = false;
        state.has_news = false;
    });
    let mut state = job.state();
    state.end_is_told = state.exit.is_some();
    if let Some(whole) = state.output.uncut(context.budget, FULL_OUTPUT_BYTES) {
        context.io.journal.record_full_output(&whole);
    }
    let name = context.environment.jobs.output_name(&state.view);
    let output = state.output.take_unsent(context.budget, Some(&name));
    let tests = state.output.take_tests();
    let was_stopped = stopped.is_some();
    let (status, summary) = stopped.unwrap_or_else(|| describe(&state));
    let text = match (output.is_empty(), state.view.id) {
        (false, _) => format!("{summary}\n{output}"),
        (true, Some(_)) => format!("{summary}. No new output."),
        (true, None) => format!("{summary}. No output."),
    };
    let command_state = match (state.exit, &state.view.state) {
        (Some(Exit::Code(code)), _) if !was_stopped => CommandState::Exited(code),
        (Some(_), _) | (None, JobState::Ended(_)) => CommandState::Killed,
        (None, JobState::Waiting { .. }) => CommandState::WaitingForInput,
        (None, JobState::Running) => CommandState::Running,
    };
    Observation::new(status, text).with_detail(Detail::Command {
        state: command_state,
        job: state.view.id,
        tests,
    })
}

fn describe(state: &State) -> (Status, String) {
    let summary = match (state.view.id, &state.view.state) {
        (Some(id), JobState::Running) => format!("Job {id} is running"),
        (Some(id), JobState::Waiting { hidden: false }) => {
            format!("Job {id} is waiting for input, which the job tool sends")
        }
        (Some(id), JobState::Waiting { hidden: true }) => format!(
            "Job {id} is waiting for a password or the like, which only the user can type, and only on the full screen"
        ),
        (Some(id), JobState::Ended(_)) => {
            format!("Job {id} has ended: {}", state.ending().unwrap_or_default())
        }
        (None, JobState::Ended(_)) if state.is_stopping => {
            return (Status::Cancelled, "The user stopped it".into());
        }
        (None, _) => state.exit.unwrap_or(Exit::TimedOut).describe(Duration::ZERO),
    };
    let is_ok = state.exit.is_none_or(|exit| exit == Exit::Code(0));
    (if is_ok { Status::Ok } else { Status::Failed }, summary)
}

/// Whether an `&` stands alone at the end of a word, and not in `&&`, `2>&1` or a URL.
fn has_ampersand(command: &str) -> bool {
    command
        .split_whitespace()
        .any(|word| word.ends_with('&') && !word.ends_with("&&") && !word.ends_with("|&"))
}

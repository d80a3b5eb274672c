//! Runs the user's own check. They have named it, so it is not asked for.

use std::time::{Duration, Instant};

use super::action::{ActionContext, EarlyEnd};
use super::watch;
use crate::agent_io::Abort;
use crate::bus::{Cause, Change, Check, Delta, Run};
use crate::locale::t;
use crate::process::{self, Exit, Invocation, Output, Sandbox};

/// The most that is read of its output, and the most that the model is given.
const READ_BYTES: usize = 1 << 20;
const TOLD_BYTES: usize = 3000;
/// Python would otherwise trust a cache that is from the same second as an edit.
const PRELUDE: &str = "export PYTHONDONTWRITEBYTECODE=1\n";

/// Runs `command` in the project, between two checkpoints unless that is a scratch copy.
pub async fn run_check(
    context: &mut ActionContext<'_>,
    command: &str,
    limit: Duration,
) -> Result<Check, Abort> {
    let environment = context.environment;
    if environment.lacks_sandbox {
        return Err(Abort::Failed(t!("check-no-sandbox")));
    }
    let root = environment.services.workspace.root();
    let run =
        Run { command: command.into(), folder: root.to_string_lossy().into(), ..Run::default() };
    context.snapshot.finish(context.io).await;
    let watch = match environment.sandbox.as_ref().is_some_and(Sandbox::is_of_copy) {
        true => None,
        false => {
            Some(watch::begin(context, Cause::Command, Some(&run), None).await.map_err(unrun)?)
        }
    };
    let script = format!("{PRELUDE}{command}");
    let invocation = Invocation {
        sandbox: environment.sandbox.as_ref(),
        activity: watch.as_ref().map(|watch| watch.activity()),
        ..Invocation::new(environment.jobs.owner(), &script, root, limit)
    };
    let (mut output, show) = (Output::default(), context.io.journal.deltas());
    show(Delta::Output(Vec::new()));
    let began = Instant::now();
    let running =
        process::run(invocation, &mut output, |so_far| show(Delta::Output(so_far.tail())));
    let running = context.io.inbox.unless_cancelled(running);
    let exit = match &watch {
        Some(watch) => watch::with_heartbeat(watch, running).await,
        None => running.await,
    };
    let elapsed = began.elapsed().as_millis() as u64;
    if let Some(watch) = watch {
        watch::end(context, watch, Change::default()).await?;
    }
    let exit =
        exit?.map_err(|error| Abort::Failed(t!("check-not-run", cause = error.to_string())))?;
    let (passed, tests, printed) =
        (exit == Exit::Code(0), output.take_tests(), output.take_unsent(READ_BYTES, None));
    // The shell could not start it, which is nothing for the model to mend.
    if matches!(exit, Exit::Code(126 | 127)) && printed.lines().count() <= 1 {
        return Err(Abort::Failed(t!("check-not-run", cause = printed.trim())));
    }
    let output =
        process::essentials(if passed { "" } else { &printed }, TOLD_BYTES.min(context.budget));
    Ok(Check {
        command: command.into(),
        passed,
        ending: exit.describe(limit),
        total_ms: (exit != Exit::TimedOut).then_some(elapsed),
        tests,
        output,
    })
}

fn unrun(end: EarlyEnd) -> Abort {
    match end {
        EarlyEnd::Aborted(abort) => abort,
        EarlyEnd::Observed(observation) => Abort::Failed(observation.text.to_string()),
    }
}

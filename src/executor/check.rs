//! Runs the user's own check. They have named it, so it is not asked for.

use std::path::Path;
use std::time::{Duration, Instant};

use super::action::{ActionContext, EarlyEnd};
use super::watch;
use crate::agent_io::Abort;
use crate::bus::{Cause, Change, Check, Delta, Run};
use crate::config::KnownSecrets;
use crate::locale::t;
use crate::process::{self, Exit, Invocation, Output, Sandbox};
use crate::undo::Activity;

/// The most that is read of its output, and the most that the model is given.
const READ_BYTES: usize = 1 << 20;
const TOLD_BYTES: usize = 3000;
/// Python would otherwise trust a cache that is from the same second as an edit.
const PRELUDE: &str = "export PYTHONDONTWRITEBYTECODE=1; ";

/// A run of the check that is still to be made.
#[derive(Clone, Copy)]
pub struct CheckRun<'a> {
    pub command: &'a str,
    pub limit: Duration,
    pub folder: &'a Path,
    pub sandbox: Option<&'a Sandbox>,
}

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
    let (folder, sandbox) = (environment.services.workspace.root(), environment.sandbox.as_ref());
    let planned = CheckRun { command, limit, folder, sandbox };
    if sandbox.is_some_and(Sandbox::is_of_copy) {
        return planned.run(context, None).await;
    }
    context.snapshot.finish(context.io).await;
    let run =
        Run { command: command.into(), folder: folder.to_string_lossy().into(), ..Run::default() };
    let watch = watch::begin(context, Cause::Command, Some(&run), None).await.map_err(unrun)?;
    let check = watch::with_heartbeat(&watch, planned.run(context, Some(watch.activity()))).await;
    watch::end(context, watch, Change::default()).await?;
    check
}

impl CheckRun<'_> {
    /// What it writes is noted in `activity`.
    pub async fn run(
        self,
        context: &mut ActionContext<'_>,
        activity: Option<&Activity>,
    ) -> Result<Check, Abort> {
        let Self { command, limit, folder, sandbox } = self;
        let (script, owner) = (format!("{PRELUDE}{command}"), context.environment.jobs.owner());
        let invocation =
            Invocation { sandbox, activity, ..Invocation::new(owner, &script, folder, limit) };
        let (mut output, show, began) =
            (Output::default(), context.io.journal.deltas(), Instant::now());
        show(Delta::Output(Vec::new()));
        let running =
            process::run(invocation, &mut output, |so_far| show(Delta::Output(so_far.tail())));
        let exit = context.io.inbox.unless_cancelled(running).await?;
        let exit =
            exit.map_err(|error| Abort::Failed(t!("check-not-run", cause = error.to_string())))?;
        let (passed, tests, printed) =
            (exit == Exit::Code(0), output.take_tests(), output.take_unsent(READ_BYTES, None));
        // A secret that has been cut is no longer found.
        context.io.journal.look_for_secrets();
        let printed = KnownSecrets::all().masked(if passed { "" } else { &printed }).into_owned();
        Ok(Check {
            command: command.into(),
            passed,
            ending: exit.describe(limit),
            total_ms: (exit != Exit::TimedOut).then(|| began.elapsed().as_millis() as u64),
            tests,
            output: process::essentials(&printed, TOLD_BYTES.min(context.budget)),
            unrunnable: matches!(exit, Exit::Code(126 | 127)) && printed.lines().count() <= 1,
        })
    }
}

fn unrun(end: EarlyEnd) -> Abort {
    match end {
        EarlyEnd::Aborted(abort) => abort,
        EarlyEnd::Observed(observation) => Abort::Failed(observation.text.to_string()),
    }
}

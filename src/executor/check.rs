//! Runs the user's own check. They have named it, so it is not asked for.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::action::{ActionContext, EarlyEnd};
use super::watch;
use crate::agent_io::Abort;
use crate::bus::{Cause, Change, Check, Delta, Run};
use crate::config::KnownSecrets;
use crate::locale::t;
use crate::process::{self, Exit, Invocation, Output, Owner, Sandbox};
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

impl<'a> CheckRun<'a> {
    /// What it writes is noted in `activity`.
    pub async fn run(
        self,
        context: &mut ActionContext<'_>,
        activity: Option<&Activity>,
    ) -> Result<Check, Abort> {
        let show = context.io.journal.deltas();
        show(Delta::Output(Vec::new()));
        let running = self.execute(context.environment.jobs.owner(), activity, |so_far| {
            show(Delta::Output(so_far.tail()))
        });
        let finished = context.io.inbox.unless_cancelled(running).await?;
        let finished = finished
            .map_err(|error| Abort::Failed(t!("check-not-run", cause = error.to_string())))?;
        // A secret that has been cut is no longer found.
        context.io.journal.look_for_secrets();
        Ok(finished.verdict(context.budget))
    }

    pub(super) async fn execute(
        self,
        owner: &Owner,
        activity: Option<&Activity>,
        show: impl FnMut(&Output),
    ) -> io::Result<Finished<'a>> {
        let script = format!("{PRELUDE}{}", self.command);
        let plain = Invocation::new(owner, &script, self.folder, self.limit);
        let invocation = Invocation { sandbox: self.sandbox, activity, ..plain };
        let (mut output, began) = (Output::default(), Instant::now());
        let exit = process::run(invocation, &mut output, show).await?;
        Ok(Finished { run: self, exit, output, time: began.elapsed() })
    }
}

pub(super) struct Finished<'a> {
    run: CheckRun<'a>,
    exit: Exit,
    output: Output,
    time: Duration,
}

impl Finished<'_> {
    /// Keeps at most `budget` bytes of its output.
    pub(super) fn verdict(self, budget: usize) -> Check {
        let Self { run, exit, mut output, time } = self;
        let (passed, tests, printed) =
            (exit == Exit::Code(0), output.take_tests(), output.take_unsent(READ_BYTES, None));
        let printed = KnownSecrets::all().masked(if passed { "" } else { &printed }).into_owned();
        Check {
            command: run.command.into(),
            passed,
            ending: exit.describe(run.limit),
            total_ms: (exit != Exit::TimedOut).then_some(time.as_millis() as u64),
            tests,
            output: process::essentials(&printed, TOLD_BYTES.min(budget)),
            unrunnable: matches!(exit, Exit::Code(126 | 127)) && printed.lines().count() <= 1,
        }
    }
}

fn unrun(end: EarlyEnd) -> Abort {
    match end {
        EarlyEnd::Aborted(abort) => abort,
        EarlyEnd::Observed(observation) => Abort::Failed(observation.text.to_string()),
    }
}

//! The checkpoints on either side of a program.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};

use super::action::{ActionContext, EarlyEnd};
use crate::agent_io::{Abort, Journal};
use crate::bus::{Cause, Change, Delta, Event, Run};
use crate::locale::t;
use crate::process::Job;
use crate::undo::{Activity, ChangeLog, Effects, Program, Watch};
use crate::workspace::Checkpoint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a job is looked at for new writes, unless a checkpoint takes so long that this would slow the machine.
const JOB_PAUSE: Duration = Duration::from_secs(2);

/// Runs `work`, and meanwhile sends `watch` its heartbeats. After a crash, the last one shows until
/// when the program ran.
pub async fn with_heartbeat<T>(watch: &Watch, work: impl Future<Output = T>) -> T {
    let beating = async {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            watch.heartbeat();
        }
    };
    tokio::select! {
        done = work => done,
        never = beating => never,
    }
}

/// Has what `job` writes recorded as it goes, so that an undo in another terminal knows of it too.
pub async fn follow_job(job: Arc<Job>, activity: Activity, change_log: Arc<ChangeLog>) {
    let (mut pause, mut settled) = (JOB_PAUSE, SystemTime::now());
    loop {
        let has_ended = timeout(pause, job.ended()).await.is_ok();
        if has_ended || activity.is_active_since(settled) {
            let (began, change_log) = (Instant::now(), Arc::clone(&change_log));
            settled = SystemTime::now();
            // If this fails, so does the next try, which an undo makes and reports.
            let _ = tokio::task::spawn_blocking(move || change_log.record_job_changes()).await;
            pause = JOB_PAUSE.max(began.elapsed() * 20);
        }
        if has_ended {
            return;
        }
    }
}

fn unsaved(error: std::io::Error) -> EarlyEnd {
    EarlyEnd::failed(format!(
        "Not run: the checkpoint ahead of it could not be saved: {error}. The user has to free some space in stepglass's data folder."
    ))
}

/// Saves the project as it is now.
pub async fn checkpoint(context: &mut ActionContext<'_>) -> Result<Checkpoint, EarlyEnd> {
    context.io.journal.show(Delta::Checkpointing);
    let taking = context.environment.in_change_log(|log| log.checkpoints().take());
    context.io.inbox.unless_cancelled(taking).await??.map_err(unsaved)
}

/// Starts to watch a program that is about to run. It takes a checkpoint, unless one has just been `taken`.
pub async fn begin(
    context: &mut ActionContext<'_>,
    cause: Cause,
    run: Option<&Run>,
    taken: Option<Checkpoint>,
) -> Result<Watch, EarlyEnd> {
    let before = match taken {
        Some(taken) => taken,
        None => checkpoint(context).await?,
    };
    context.io.journal.show(Delta::Output(Vec::new()));
    let shell_run = run.filter(|run| run.to.is_shell());
    let command = shell_run.map(|run| (run.command.clone(), run.folder.clone().into()));
    let origin = context.io.journal.origin();
    let program = Program { origin, cause, command, activity: Activity::default() };
    context.environment.in_change_log(|log| log.watch(program, before)).await?.map_err(unsaved)
}

/// Records what the program changed, and returns that. `known` is what had just been written for it to work on.
pub async fn end(
    context: &mut ActionContext<'_>,
    watch: Watch,
    known: Change,
) -> Result<Change, Abort> {
    let closed = context.environment.in_change_log(move |log| log.close(watch, &known)).await?;
    let effects = closed.unwrap_or_else(|error| {
        context.io.journal.warn_anyway(t!("warning-not-recorded", cause = error.to_string()));
        Vec::new()
    });
    let own = effects.iter().find(|effects| effects.cause != Cause::Job);
    let change = own.map(|own| own.change.clone()).unwrap_or_default();
    record_effects(&mut context.io.journal, effects);
    Ok(change)
}

/// Records each of `effects` that has changed a file.
pub fn record_effects(journal: &mut Journal, effects: Vec<Effects>) {
    for Effects { cause, change, more, ignored } in effects {
        if !change.files.is_empty() || !ignored.is_empty() {
            journal.record_result(Event::Changed { by: cause, change, more, ignored });
        }
    }
}

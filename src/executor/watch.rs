//! The checkpoints on either side of a program.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};

use super::action::{EarlyEnd, Environment};
use crate::agent_io::{Abort, AgentIo, Journal};
use crate::bus::{Cause, Change, Delta, Event, Run};
use crate::process::Job;
use crate::undo::{Activity, ChangeLog, Effects, Program, Watch};
use crate::workspace::Checkpoint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a job is looked at for new writes, unless a checkpoint takes so long that this would slow the machine.
const JOB_PAUSE: Duration = Duration::from_secs(2);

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
pub async fn follow_job(job: Job, activity: Activity, change_log: Arc<ChangeLog>) {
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

pub async fn checkpoint(
    environment: &Environment,
    io: &mut AgentIo,
) -> Result<Checkpoint, EarlyEnd> {
    io.journal.show(Delta::Checkpointing);
    let taking = environment.in_change_log(|change_log| change_log.checkpoints().take());
    io.inbox.unless_cancelled(taking).await??.map_err(unsaved)
}

/// Starts to watch a program that is about to run. It takes a checkpoint, unless one has just been `taken`.
pub async fn begin(
    environment: &Environment,
    io: &mut AgentIo,
    cause: Cause,
    run: Option<&Run>,
    taken: Option<Checkpoint>,
) -> Result<Watch, EarlyEnd> {
    let before = match taken {
        Some(taken) => taken,
        None => checkpoint(environment, io).await?,
    };
    io.journal.show(Delta::Output(Vec::new()));
    let command = run
        .filter(|run| run.to.is_shell())
        .map(|run| (run.command.clone(), run.folder.clone().into()));
    let program =
        Program { origin: io.journal.origin(), cause, command, activity: Activity::default() };
    environment
        .in_change_log(move |change_log| change_log.watch(program, before))
        .await?
        .map_err(unsaved)
}

/// Records what the program changed, and gives that. `known` is what had just been written for it to work on.
pub async fn end(
    environment: &Environment,
    journal: &mut Journal,
    watch: Watch,
    known: Change,
) -> Result<Change, Abort> {
    let closed =
        environment.in_change_log(move |change_log| change_log.close(watch, &known)).await?;
    let effects = closed.unwrap_or_else(|error| {
        let text = format!("What that changed could not be recorded for undo: {error}. Free some space, and the next start records it.");
        journal.record_result(Event::Warning { text });
        Vec::new()
    });
    let own = effects.iter().find(|effects| effects.cause != Cause::Job);
    let change = own.map(|own| own.change.clone()).unwrap_or_default();
    record_effects(journal, effects);
    Ok(change)
}

pub fn record_effects(journal: &mut Journal, effects: Vec<Effects>) {
    for Effects { cause, change, more, ignored } in effects {
        if !change.files.is_empty() || !ignored.is_empty() {
            journal.record_result(Event::Changed { by: cause, change, more, ignored });
        }
    }
}

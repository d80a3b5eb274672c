//! The checkpoints on either side of a program.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};

use crate::agent::{Abort, Agent};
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
            watch.beat();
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
            let _ = tokio::task::spawn_blocking(move || change_log.settle_jobs()).await;
            pause = JOB_PAUSE.max(began.elapsed() * 20);
        }
        if has_ended {
            return;
        }
    }
}

fn unsaved(error: std::io::Error) -> String {
    format!(
        "Not run: the checkpoint ahead of it could not be saved: {error}. The user has to free some space in stepglass's data folder."
    )
}

impl Agent {
    /// The inner error is for the model.
    pub(super) async fn checkpoint(&mut self) -> Result<Result<Checkpoint, String>, Abort> {
        self.journal.show(Delta::Checkpointing);
        let taking = self.in_change_log(|change_log| change_log.checkpoints().take());
        Ok(self.inbox.unless_cancelled(taking).await??.map_err(unsaved))
    }

    /// Takes a checkpoint, unless one has just been `taken`.
    pub(super) async fn begin_watch(
        &mut self,
        cause: Cause,
        run: Option<&Run>,
        taken: Option<Checkpoint>,
    ) -> Result<Result<Watch, String>, Abort> {
        let checkpoint = match taken {
            Some(taken) => Ok(taken),
            None => self.checkpoint().await?,
        };
        self.journal.show(Delta::Output(Vec::new()));
        let shell = run.filter(|run| run.to.is_shell());
        let command = shell.map(|run| (run.command.clone(), run.folder.clone().into()));
        let program =
            Program { origin: self.origin(), cause, command, activity: Activity::default() };
        self.in_change_log(move |change_log| {
            change_log.watch(program, checkpoint?).map_err(unsaved)
        })
        .await
    }

    /// Records what the program changed, and gives that. `known` is what had just been written for it to work on.
    pub(super) async fn end_watch(
        &mut self,
        watch: Watch,
        known: &Change,
    ) -> Result<Change, Abort> {
        let known = known.clone();
        let closed = self.in_change_log(move |change_log| change_log.close(watch, &known)).await?;
        let effects = closed.unwrap_or_else(|error| {
            let text = format!("What that changed could not be recorded for undo: {error}. Free some space, and the next start records it.");
            self.journal.close(Event::Warning { text });
            Vec::new()
        });
        let own = effects.iter().find(|effects| effects.cause != Cause::Job);
        let change = own.map(|own| own.change.clone()).unwrap_or_default();
        self.log_effects(effects);
        Ok(change)
    }

    pub(in crate::agent) fn log_effects(&mut self, effects: Vec<Effects>) {
        for Effects { cause, change, more, ignored } in effects {
            if !change.files.is_empty() || !ignored.is_empty() {
                self.journal.close(Event::Changed { by: cause, change, more, ignored });
            }
        }
    }
}

//! The checkpoints on either side of a program.

use std::time::Duration;

use crate::agent::{Abort, Agent};
use crate::bus::{Cause, Change, Delta, Event};
use crate::history::{History, Watch};
use crate::workspace::Checkpoint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// The log shows this many of the files that a program changed. The ledger has them all.
const SHOWN_FILES: usize = 200;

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

fn unsaved(error: std::io::Error) -> String {
    format!(
        "Not run: the checkpoint ahead of it could not be saved: {error}. The user has to free some space in stepglass's data folder."
    )
}

impl Agent {
    /// The inner error is for the model.
    pub(super) async fn checkpoint(&mut self) -> Result<Result<Checkpoint, String>, Abort> {
        self.journal.show(Delta::Checkpointing);
        let taking = self.in_history(|history| history.checkpoints().take());
        Ok(self.inbox.unless_cancelled(taking).await??.map_err(unsaved))
    }

    /// Takes a checkpoint, unless one has just been `taken`.
    pub(super) async fn begin_watch(
        &mut self,
        cause: Cause,
        taken: Option<Checkpoint>,
    ) -> Result<Result<Watch, String>, Abort> {
        let checkpoint = match taken {
            Some(taken) => Ok(taken),
            None => self.checkpoint().await?,
        };
        self.journal.show(Delta::Output(Vec::new()));
        Ok(checkpoint
            .and_then(|it| self.history.watch(&self.origin(), cause, &it).map_err(unsaved)))
    }

    /// Records what the program changed, and gives that. `known` is what had just been written for it to work on.
    pub(super) async fn end_watch(
        &mut self,
        watch: Watch,
        by: Cause,
        known: &Change,
    ) -> Result<Change, Abort> {
        let known = known.clone();
        let close = move |history: &History| {
            let mut files = history.close(watch, &known)?.files;
            let more = files.len().saturating_sub(SHOWN_FILES);
            files.truncate(SHOWN_FILES);
            std::io::Result::Ok((history.shown(files), more))
        };
        let (change, more) = self.in_history(close).await?.unwrap_or_else(|error| {
            let text = format!("What that changed could not be recorded for undo: {error}. Free some space, and the next start records it.");
            self.journal.close(Event::Warning { text });
            Default::default()
        });
        if !change.files.is_empty() {
            self.journal.close(Event::Changed { by, change: change.clone(), more });
        }
        Ok(change)
    }
}

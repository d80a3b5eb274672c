//! The project as a turn found it, which a replay starts from. It is taken while the model works.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;

use super::Agent;
use crate::bus::Event;

/// A first checkpoint of a large project may take longer than this, and the turn then has none.
const PATIENCE: Duration = Duration::from_secs(3);
/// For a turn that has only answered.
const BRIEF_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub enum Snapshot {
    Wanted,
    Taking(JoinHandle<Option<blake3::Hash>>),
    #[default]
    Settled,
}

impl Agent {
    pub(super) fn begin_snapshot(&mut self) {
        if let Snapshot::Wanted = self.snapshot {
            let change_log = Arc::clone(&self.change_log);
            self.snapshot =
                Snapshot::Taking(tokio::task::spawn_blocking(move || change_log.snapshot()));
        }
    }

    /// Logs it if it is ready, and waits for nothing.
    pub(super) async fn look_for_snapshot(&mut self) {
        if matches!(&self.snapshot, Snapshot::Taking(taking) if taking.is_finished()) {
            self.settle_snapshot().await;
        }
    }

    /// To be called before anything changes the project, and at the end of the turn.
    pub(super) async fn settle_snapshot(&mut self) {
        self.begin_snapshot();
        let Snapshot::Taking(taking) = std::mem::take(&mut self.snapshot) else {
            return;
        };
        let has_acted = self.journal.conversation().turn().any(|step| !step.exchanges.is_empty());
        let taken = tokio::select! {
            biased;
            taken = tokio::time::timeout(if has_acted { PATIENCE } else { BRIEF_PATIENCE }, taking) => taken,
            _ = self.inbox.wait_for(|_| None::<()>) => return,
        };
        if let Ok(Ok(Some(root))) = taken {
            self.journal.close(Event::Snapshot { root: root.to_string() });
        }
    }
}

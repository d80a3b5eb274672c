//! The project as a turn found it, which a replay starts from. It is taken while the model works.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;

use crate::agent_io::AgentIo;
use crate::bus::Event;
use crate::undo::ChangeLog;

/// How long a turn waits for its snapshot. A first checkpoint of a large project may take longer,
/// and the turn then has none.
const PATIENCE: Duration = Duration::from_secs(3);
/// The same for a turn that has only answered.
const BRIEF_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub enum Snapshot {
    Wanted(Arc<ChangeLog>),
    Taking(JoinHandle<Option<blake3::Hash>>),
    /// It has been logged, or there is to be none.
    #[default]
    Done,
}

impl Snapshot {
    pub fn start(&mut self) {
        if let Self::Wanted(change_log) = self {
            let change_log = Arc::clone(change_log);
            *self = Self::Taking(tokio::task::spawn_blocking(move || change_log.snapshot()));
        }
    }

    pub async fn finish_if_ready(&mut self, io: &mut AgentIo) {
        if matches!(self, Self::Taking(taking) if taking.is_finished()) {
            self.finish(io).await;
        }
    }

    /// Waits for it and logs it. This is called before anything changes the project, and at the end of the turn.
    pub async fn finish(&mut self, io: &mut AgentIo) {
        self.start();
        let Self::Taking(taking) = std::mem::take(self) else { return };
        let has_acted = io.journal.conversation().turn().any(|step| !step.exchanges.is_empty());
        let taken = tokio::select! {
            biased;
            taken = tokio::time::timeout(if has_acted { PATIENCE } else { BRIEF_PATIENCE }, taking) => taken,
            _ = io.inbox.wait_for(|_| None::<()>) => return,
        };
        if let Ok(Ok(Some(root))) = taken {
            io.journal.record_result(Event::Snapshot { root: root.to_string() });
        }
    }
}

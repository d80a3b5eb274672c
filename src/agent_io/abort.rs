//! The reasons for which a turn ends without an answer.

use crate::bus::StopReason;
use crate::model::ModelError;

#[derive(Clone, Debug, PartialEq)]
pub enum Abort {
    Cancelled,
    /// A limit or a guard has stopped the turn.
    Stopped(StopReason),
    /// The server or the log has failed. The message is for the user.
    Failed(String),
    /// The model has given up, for this reason.
    GaveUp(String),
    /// The user has left in the middle of a review. The turn stays open for them.
    Detached,
    /// Only the step ends: the user wants the model asked again.
    AskAgain,
}

impl From<ModelError> for Abort {
    fn from(error: ModelError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Starts `work` at once on a thread where it may block. It goes on even if nobody waits for it.
pub fn in_background<T, F>(work: F) -> impl Future<Output = Result<T, Abort>> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let running = tokio::task::spawn_blocking(work);
    async { running.await.map_err(|crash| Abort::Failed(crash.to_string())) }
}

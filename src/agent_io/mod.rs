//! An agent's two ends: events leave through the [`Journal`], and commands arrive in the [`Inbox`].

mod abort;
mod debugger;
mod inbox;
mod journal;

pub use abort::{Abort, in_background};
pub use debugger::{Breakpoint, Debugger, Trouble};
pub use inbox::{Answer, Inbox, Received};
pub use journal::Journal;

pub struct AgentIo {
    pub journal: Journal,
    pub inbox: Inbox,
}

impl AgentIo {
    /// Runs `work` on a thread where it may block. If the turn is cancelled it goes on, and its result is dropped.
    pub async fn blocking<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Abort> {
        self.inbox.unless_cancelled(in_background(work)).await?
    }
}

//! What can be learnt from stored sessions, and the rewinding of one. The session that is running
//! is looked at in the same way, through its log.

mod catalog;
mod compare;
mod export;
mod masking;
mod pages;
mod recording;
mod rewind;

use std::sync::{Arc, Mutex, PoisonError};

pub use catalog::Catalog;
pub use compare::compare;
pub use export::Withheld;
pub use masking::masked;
pub use recording::{Request, StepRecord, Trace, snapshot_in};
pub use rewind::Rewinding;

use crate::session::Archive;

/// Keeps the latest recording for as long as its log stays as it is.
pub struct TraceCache {
    archive: Archive,
    latest: Mutex<Option<(u64, Arc<Trace>)>>,
}

impl TraceCache {
    pub fn new(archive: Archive) -> Self {
        Self { archive, latest: Mutex::default() }
    }

    pub fn get(&self, id: &str) -> anyhow::Result<Arc<Trace>> {
        let size = self.archive.log_path(id).metadata().map_or(0, |log| log.len());
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let held = match latest.take().filter(|(known, trace)| *known == size && trace.id == id) {
            Some((_, recording)) => recording,
            None => Arc::new(Trace::open(&self.archive, id)?),
        };
        Ok(Arc::clone(&latest.insert((size, held)).1))
    }
}

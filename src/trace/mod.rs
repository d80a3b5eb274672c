//! Reads stored sessions: the inspector's pages, search, comparison and rewind. The session that is
//! running is read in the same way, from its log.

mod blame;
mod catalog;
mod compare;
mod export;
mod masking;
mod pages;
mod record;
mod rewind;
mod story;
mod withheld;

use std::sync::{Arc, Mutex};

pub use blame::blame;
pub use catalog::Catalog;
pub use compare::compare;
pub use masking::masked;
use record::totals;
pub use record::{Request, StepRecord, Trace, snapshot_in};

use crate::os;
use crate::session::Archive;

/// Keeps the latest trace for as long as its log stays as it is.
pub struct TraceCache {
    archive: Archive,
    /// The trace, with the size of the log that it was read from.
    latest: Mutex<Option<(u64, Arc<Trace>)>>,
}

impl TraceCache {
    pub fn new(archive: Archive) -> Self {
        Self { archive, latest: Mutex::default() }
    }

    pub fn get(&self, id: &str) -> anyhow::Result<Arc<Trace>> {
        let size =
            self.archive.log_path(record::split_id(id).0).metadata().map_or(0, |log| log.len());
        let mut latest = os::lock(&self.latest);
        let held = match latest.take().filter(|(known, trace)| *known == size && trace.id == id) {
            Some((_, trace)) => trace,
            None => Arc::new(Trace::open(&self.archive, id)?),
        };
        Ok(Arc::clone(&latest.insert((size, held)).1))
    }
}

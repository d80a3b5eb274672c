//! Stored sessions: one append-only log each, and a content store that they share.
//! docs/sessions.md describes the format.

mod imported;
mod lines;
mod log;
mod loose_ends;
mod migrate;
mod prompts;
mod quotes;
mod read;
pub mod requests;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use imported::ImportedLog;
pub use log::Log;
pub use loose_ends::LooseEnds;
pub use prompts::Prompts;

use crate::bus::Event;
use crate::workspace::Store;

/// The format that this build writes, and the newest that it reads.
const VERSION: u32 = 4;
/// A text of this many bytes is logged only once, and stays in the log until it is looked at.
const LARGE_TEXT: usize = 1024;

/// Every session of this user.
#[derive(Clone)]
pub struct Archive {
    logs: PathBuf,
    store: Store,
}

/// A line of a log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stamped<E = Event> {
    #[serde(flatten)]
    pub event: E,
    /// Milliseconds since 1970.
    #[serde(default)]
    pub at: i64,
}

impl<E> Stamped<E> {
    pub fn now(event: E) -> Self {
        Self { event, at: jiff::Timestamp::now().as_millisecond() }
    }
}

impl Archive {
    /// The sessions in `data_folder`. Nothing is created until a session begins.
    pub fn at(data_folder: &Path) -> Self {
        Self { logs: data_folder.join("sessions"), store: Store::at(data_folder) }
    }

    pub fn log_path(&self, id: &str) -> PathBuf {
        self.logs.join(format!("{id}.jsonl"))
    }
}

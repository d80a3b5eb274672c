//! Stored sessions: one append-only log each, and a content store that they share.
//! docs/sessions.md describes the format.

mod log;
mod read;

use std::path::{Path, PathBuf};

pub use log::Log;

use crate::workspace::Store;

/// The format that this build writes, and the newest that it reads.
const VERSION: u32 = 2;

/// Every session of this user.
#[derive(Clone)]
pub struct Archive {
    logs: PathBuf,
    store: Store,
}

impl Archive {
    /// Nothing is created until a session begins.
    pub fn at(data_folder: &Path) -> Self {
        Self { logs: data_folder.join("sessions"), store: Store::at(data_folder) }
    }

    fn log_path(&self, id: &str) -> PathBuf {
        self.logs.join(format!("{id}.jsonl"))
    }
}

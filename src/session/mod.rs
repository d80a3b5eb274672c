//! Stored sessions: one append-only log each, and a content store that they share.
//! docs/sessions.md describes the format.

mod log;
mod read;
mod store;

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use log::Log;

use store::Store;

/// The format that this build writes, and the newest that it reads.
const VERSION: u32 = 1;

/// Every session of this user.
#[derive(Clone)]
pub struct Archive {
    logs: PathBuf,
    store: Store,
}

impl Archive {
    /// Nothing is created until a session begins.
    pub fn at(data_folder: &Path) -> Self {
        Self { logs: data_folder.join("sessions"), store: Store::at(data_folder.join("store")) }
    }

    fn log_path(&self, id: &str) -> PathBuf {
        self.logs.join(format!("{id}.jsonl"))
    }
}

/// Sessions hold the user's source code, so nobody else may read them.
fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

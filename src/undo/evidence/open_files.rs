//! Which files other programs have open, as far as Linux's `/proc` says.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::os;

/// The files below one folder that are open for writing.
#[derive(Default)]
pub struct OpenFiles {
    pub writable: HashSet<PathBuf>,
    /// The files that are open for writing only, as logs are.
    pub write_only: HashSet<PathBuf>,
}

impl OpenFiles {
    pub fn below(folder: &Path) -> Self {
        let is_process = |entry: &fs::DirEntry| {
            entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit)
        };
        let mut open_files = Self::default();
        let processes = os::list_dir("/proc").filter(is_process);
        for descriptor in processes.flat_map(|process| os::list_dir(process.path().join("fd"))) {
            // The link's own mode says how the file was opened.
            if let Ok(file) = descriptor.path().read_link()
                && file.starts_with(folder)
                && let Ok(link) = descriptor.metadata()
                && link.mode() & 0o200 != 0
            {
                open_files.write_only.extend((link.mode() & 0o400 == 0).then(|| file.clone()));
                open_files.writable.insert(file);
            }
        }
        open_files
    }
}

//! File contents by hash. It holds what each file was before a change, byte for byte.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use crate::workspace::Blob;

#[derive(Clone)]
pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns once the bytes would survive a power cut.
    pub fn save(&self, blob: &Blob) -> io::Result<()> {
        let (Some(hash), Some(bytes)) = (blob.hash(), blob.bytes()) else {
            return Err(io::Error::other("there is no content to save"));
        };
        let path = self.folder.join(hash.to_string());
        if fs::read(&path).is_ok_and(|saved| saved == bytes) {
            return Ok(());
        }
        super::create_private_folder(&self.folder)?;
        let temporary = path.with_extension(std::process::id().to_string());
        let mut options = File::options();
        options.write(true).create(true).truncate(true).mode(0o600);
        let write = || {
            let mut file = options.open(&temporary)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&temporary, &path)?;
            File::open(&self.folder)?.sync_all()
        };
        write().inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    /// Leaves the blob empty if its content is gone or damaged.
    pub fn fill(&self, blob: &mut Blob) {
        let read = |hash: blake3::Hash| fs::read(self.folder.join(hash.to_string())).ok();
        if let Some(bytes) = blob.hash().and_then(read) {
            blob.fill(bytes);
        }
    }
}

//! Writes a checkpoint out as files, in a folder that is not the project.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use blake3::Hash;

use super::Checkpoints;
use super::listing::{self, Stored};
use crate::workspace::version::{self, FOLDER, LINK};
use crate::workspace::{Blob, remove};

impl Checkpoints {
    /// Makes `folder` hold the checkpoint `root`, without its ignored files. Use it only on scratch
    /// folders: everything else in `folder` is removed, except at ignored or uncovered paths. A
    /// link that led into `origin`, where the checkpoint was taken, leads into the copy.
    pub fn copy(&self, root: Hash, origin: &Path, folder: &Path) -> io::Result<()> {
        self.copy_below(root, origin, ".".as_ref(), folder)
    }

    /// Copies one folder of the checkpoint. `up` leads from `folder` to the top of the copy.
    fn copy_below(&self, root: Hash, origin: &Path, up: &Path, folder: &Path) -> io::Result<()> {
        let listing = listing::fetch(&self.store, Some(root))?;
        let names: HashSet<&OsStr> =
            listing::entries(&listing).map(|entry| entry.name.as_ref()).collect();
        fs::create_dir_all(folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !names.contains(&*entry.file_name()) {
                remove(&entry.path())?;
            }
        }
        for entry in listing::entries(&listing).filter(|entry| !entry.is_ignored) {
            let Stored::Content(hash) = entry.stored else { continue };
            let (path, kind) = (folder.join(entry.name), version::kind(entry.mode));
            let mut found = path.symlink_metadata().ok().map(|found| version::kind(found.mode()));
            let is_same = || kind != LINK && hash_of(&path).is_ok_and(|found| found == hash);
            if found.take_if(|found| *found != kind || kind != FOLDER && !is_same()).is_some() {
                remove(&path)?;
            }
            match kind {
                FOLDER => self.copy_below(hash, origin, &up.join(".."), &path)?,
                LINK => {
                    let content = self.store.fetch(&Blob::named(hash))?;
                    let target = Path::new(OsStr::from_bytes(content.bytes().unwrap_or_default()));
                    let inside = target.strip_prefix(origin).ok().filter(|_| target.is_absolute());
                    symlink(inside.map_or(target.into(), |inside| up.join(inside)), &path)?
                }
                _ => {
                    if found.is_none() {
                        self.store.copy(&Blob::named(hash), &mut fs::File::create(&path)?)?;
                    }
                    fs::set_permissions(&path, Permissions::from_mode(entry.mode & 0o777))?;
                }
            }
        }
        Ok(())
    }
}

fn hash_of(path: &Path) -> io::Result<Hash> {
    Ok(blake3::Hasher::new().update_reader(fs::File::open(path)?)?.finalize())
}

//! Puts an approved change on disk. A file is replaced by a rename, so whatever happens it is
//! wholly old or wholly new.

use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::{Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

use super::{Blob, Change, FileChange, FileError, Workspace};

impl Workspace {
    /// Writes nothing unless every file is still as it was when the change was proposed.
    pub fn apply(&self, change: &Change) -> Result<(), FileError> {
        let check = |file| self.check(file);
        let checked: Vec<_> = change.files.iter().map(check).collect::<Result<_, _>>()?;
        for (file, existing) in change.files.iter().zip(checked) {
            let failed = |error| FileError::Io(format!("{} was not written", file.path), error);
            if file.after.is_none() {
                self.folder.remove_file(&file.path).map_err(failed)?;
                continue;
            }
            let bytes = file.result(|_| true);
            let bytes = bytes.ok_or_else(|| failed(io::Error::other("its content is missing")))?;
            self.replace(file.path.as_ref(), &bytes, existing.as_ref()).map_err(failed)?;
        }
        Ok(())
    }

    fn check(&self, file: &FileChange) -> Result<Option<Metadata>, FileError> {
        let path = &file.path;
        let expected = file.before.as_ref().and_then(Blob::bytes);
        if self.resolve(path.as_str())? != *path || self.bytes(path)?.as_deref() != expected {
            return Err(FileError::Changed(path.to_string()));
        }
        let existing = self.metadata(path)?;
        // A rename would succeed, but the mode says that the owner wants the file left alone.
        if existing.iter().any(|it| it.permissions().readonly()) {
            return Err(FileError::ReadOnly(path.to_string()));
        }
        Ok(existing)
    }

    fn replace(&self, path: &Path, bytes: &[u8], existing: Option<&Metadata>) -> io::Result<()> {
        let parent = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        self.folder.create_dir_all(&parent)?;
        let stamp = jiff::Timestamp::now().as_nanosecond();
        let temporary = parent.join(format!(".stepglass-{}-{stamp:x}", std::process::id()));
        let mut options = OpenOptions::new();
        let mode = existing.map_or(0o666, |_| 0o600);
        options.write(true).create_new(true).mode(mode);
        let mut file = self.folder.open_with(&temporary, &options)?;
        let mut fill = || {
            file.write_all(bytes)?;
            if let Some(existing) = existing {
                // Only root may give a file away; for anyone else the group is what matters.
                let (owner, group) = (Some(existing.uid()), Some(existing.gid()));
                let _ = std::os::unix::fs::fchown(&file, owner, group)
                    .or_else(|_| std::os::unix::fs::fchown(&file, None, group));
                file.set_permissions(existing.permissions())?;
            }
            file.sync_all()?;
            self.folder.rename(&temporary, &self.folder, path)
        };
        fill().inspect_err(|_| drop(self.folder.remove_file(&temporary)))
    }
}

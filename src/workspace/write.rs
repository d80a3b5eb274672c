//! Puts a change on disk, in two phases. First every new content is written beside its file, which
//! is where a full disk stops it. Then each is renamed into place. So whenever this ends, each file
//! is wholly old or wholly new.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::fchown;
use std::path::{Path, PathBuf};

use cap_std::fs::{File, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use rustix::fs::XattrFlags;

use super::store::{Check, SYNCED_SINGLY, sync_disk};
use super::{
    Change, FileChange, FileError, ProjectPath, Store, Version, Workspace, io_error, list,
};

/// The largest list of extended attributes, and the largest value, that Linux allows.
const ATTRIBUTE_BYTES: usize = 64 << 10;

/// Why a change was not written, or only in part.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    /// Someone else changed the same lines. It holds their change to each file in conflict.
    #[error("Nothing was written: {} changed meanwhile, at the same lines.", list(.0.files.iter().map(|file| &file.path)))]
    Conflict(Change),
    /// No file was touched.
    #[error(transparent)]
    Untouched(#[from] FileError),
    #[error(
        "{0}. Only some files were written: `stepglass finish` writes the rest, and `stepglass undo` takes them back."
    )]
    Partway(FileError),
}

impl Workspace {
    /// `files` with the folders that they need, each ahead of what is in it.
    pub fn arrange(&self, files: Vec<FileChange>) -> Result<Vec<FileChange>, FileError> {
        let by_path = |file: FileChange| (PathBuf::from(file.path.as_str()), file);
        let mut files: BTreeMap<_, _> = files.into_iter().map(by_path).collect();
        let staying = files.values().filter(|file| file.after.is_some());
        let needed: BTreeSet<ProjectPath> = staying.flat_map(|file| file.path.folders()).collect();
        for folder in needed {
            let key = PathBuf::from(folder.as_str());
            let found = self.version(&folder).or(Err(FileError::NotFolder(folder.to_string())))?;
            match (files.get(&key).map_or(found.clone(), |file| file.after.clone()), &found) {
                (Some(end), _) if end.is_folder() => {}
                (Some(_), _) => return Err(FileError::NotFolder(folder.to_string())),
                (None, Some(found)) if found.is_folder() => drop(files.remove(&key)),
                (None, _) => {
                    let made = Version::folder(0o777 & !self.umask);
                    files.insert(key, FileChange::between(folder, found, Some(made)));
                }
            }
        }
        let replaced = files.iter().filter(|(_, file)| leaves_folder(file) && file.after.is_some());
        for (path, file) in replaced {
            let mut inside = self.folder.read_dir(path).into_iter().flatten().flatten();
            if inside.any(|entry| !files.contains_key(&path.join(entry.file_name()))) {
                return Err(FileError::Folder(file.path.to_string()));
            }
        }
        Ok(files.into_values().collect())
    }

    /// Makes sure that `store` has all that `files` would replace, and all that they bring.
    pub fn keep(&self, files: &[FileChange], store: &Store) -> Result<(), FileError> {
        let batch = store.batch(Check::Content);
        for file in files {
            let Some(found) = self.unchanged(file)? else { continue };
            let saved = match found.content.bytes() {
                Some(bytes) => batch.put(bytes),
                None => self.folder.open(&file.path).and_then(|large| batch.put(large)),
            };
            if Some(saved.map_err(FileError::Unsaved)?) != found.content.hash() {
                return Err(FileError::Changed(file.path.to_string()));
            }
        }
        batch.flush().and_then(|()| store.save(files)).map_err(FileError::Unsaved)
    }

    /// Writes `files` to disk. `files` come from [`Self::arrange`]. `tag` goes into the names of
    /// the temporary files.
    pub fn apply(&self, files: &[FileChange], tag: &str, store: &Store) -> Result<(), ApplyError> {
        let staged = self.stage_all(files, tag, store).map_err(ApplyError::Untouched);
        let outcome =
            staged.and_then(|staged| self.commit(files, &staged).map_err(ApplyError::Partway));
        outcome.inspect_err(|_| self.sweep(files, tag))
    }

    /// Removes the temporary files of an apply that did not end.
    pub fn sweep(&self, files: &[FileChange], tag: &str) {
        for (index, file) in files.iter().enumerate() {
            for folder in file.path.as_ref().ancestors().skip(1) {
                let _ = self.folder.remove_file(temporary(folder, tag, index));
            }
        }
    }

    /// The version on disk. It fails unless that is the one which `file` starts from.
    fn unchanged(&self, file: &FileChange) -> Result<Option<Version>, FileError> {
        let found = self.version(&file.path)?;
        match Version::alike(found.as_ref(), file.before.as_ref()) {
            true => Ok(found),
            false => Err(FileError::Changed(file.path.to_string())),
        }
    }

    /// The first phase. It returns the temporary file of each of `files` that needs one.
    fn stage_all(
        &self,
        files: &[FileChange],
        tag: &str,
        store: &Store,
    ) -> Result<Vec<Option<PathBuf>>, FileError> {
        let (mut staged, is_bulk) = (vec![None; files.len()], files.len() > SYNCED_SINGLY);
        // Hard links that all get the same content stay linked.
        let mut first_of_inode: HashMap<_, PathBuf> = HashMap::new();
        let sources = super::moves::sources(files);
        for (index, file) in files.iter().enumerate() {
            let failed = || io_error(format!("nothing was written, because of {}", file.path));
            let Some(new) = &file.after else { continue };
            if new.is_folder() {
                // A folder that is about to get its write permission back needs it first.
                if let Some(old) = file.before.as_ref().filter(|old| old.is_folder()) {
                    self.set_mode(&file.path, old.mode | (new.mode & 0o700)).map_err(failed())?;
                }
                continue;
            }
            let nearest = self.real_folders(&file.path).last().unwrap_or(ProjectPath::top());
            let path = temporary(nearest.as_ref(), tag, index);
            let inode = self.shared_inode(&file.path);
            let key = inode.map(|(inode, _)| (inode, new.content.hash(), new.mode));
            let source = sources.get(&index).map(|&source| &files[source]);
            // A second name keeps all that a copy would lose: the times, the owner and the other hard links.
            let is_same = |source: &&FileChange| new.is_file() && source.before == file.after;
            if source.filter(is_same).is_some_and(|source| {
                self.folder.hard_link(&source.path, &self.folder, &path).is_ok()
            }) {
                staged[index] = Some(path);
                continue;
            }
            if let Some(first) = key.and_then(|key| first_of_inode.get(&key)) {
                self.folder.hard_link(first, &self.folder, &path).map_err(failed())?;
            } else if let Some(written) =
                self.stage(source.unwrap_or(file), new, &path, store).map_err(failed())?
            {
                first_of_inode.extend(key.map(|key| (key, path.clone())));
                if !is_bulk {
                    written.sync_all().map_err(failed())?;
                }
            }
            staged[index] = Some(path);
        }
        if is_bulk {
            sync_disk(&self.root).map_err(io_error("nothing was written"))?;
        }
        files.iter().try_for_each(|file| self.unchanged(file).map(drop))?;
        Ok(staged)
    }

    /// Writes at `path` the `new` version of what `file` was before. It returns the open file, unless that is a link.
    fn stage(
        &self,
        file: &FileChange,
        new: &Version,
        path: &Path,
        store: &Store,
    ) -> io::Result<Option<File>> {
        if new.is_link() {
            let content = store.fetch(&new.content)?;
            let target = OsStr::from_bytes(content.bytes().unwrap_or_default());
            return self.folder.symlink_contents(target, path).map(|()| None);
        }
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(0o600);
        let mut staged = self.folder.open_with(path, &options)?;
        store.copy(&new.content, &mut staged)?;
        if file.before.as_ref().is_some_and(Version::is_file) {
            inherit(&self.folder.open(&file.path)?, &staged)?;
        }
        // Some file systems have no modes, and refuse to be given one.
        match staged.set_permissions(Permissions::from_mode(new.permissions())) {
            Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(error),
            _ => Ok(Some(staged)),
        }
    }

    /// The second phase. It removes what goes, renames each `staged` file into place, and then gives
    /// folders their modes.
    fn commit(&self, files: &[FileChange], staged: &[Option<PathBuf>]) -> Result<(), FileError> {
        let failed = |file: &FileChange| io_error(format!("{} was not written", file.path));
        for file in files.iter().rev() {
            let leaves_no_file = file.after.iter().all(Version::is_folder);
            if leaves_folder(file) {
                // What is left in a deleted folder is not ours to remove.
                if let Err(error) = self.folder.remove_dir(&file.path)
                    && (error.kind() != io::ErrorKind::DirectoryNotEmpty || file.after.is_some())
                {
                    return Err(failed(file)(error));
                }
            } else if leaves_no_file && file.before.iter().any(|old| !old.is_folder()) {
                self.unchanged(file)?;
                self.folder.remove_file(&file.path).map_err(failed(file))?;
            }
        }
        for (file, staged) in files.iter().zip(staged) {
            if let Some(staged) = staged {
                if !leaves_folder(file) {
                    self.unchanged(file)?;
                }
                self.folder.rename(staged, &self.folder, &file.path).map_err(failed(file))?;
            } else if file.after.is_some() {
                self.folder.create_dir_all(&file.path).map_err(failed(file))?;
            }
        }
        for file in files.iter().rev() {
            if let Some(new) = file.after.as_ref().filter(|new| new.is_folder()) {
                // A new folder keeps the group bit that it has from its parent.
                let made = self.folder.metadata(&file.path).ok().filter(|_| file.before.is_none());
                let group_bit = made.map_or(0, |made| made.mode() & 0o2000);
                let _ = self.set_mode(&file.path, new.mode | group_bit);
            }
        }
        Ok(())
    }

    fn set_mode(&self, path: &ProjectPath, mode: u32) -> io::Result<()> {
        self.folder.set_permissions(path, Permissions::from_mode(mode & 0o7777))
    }
}

/// Whether a folder is deleted, or replaced by something else.
fn leaves_folder(file: &FileChange) -> bool {
    file.before.iter().any(Version::is_folder) && !file.after.iter().any(Version::is_folder)
}

fn temporary(folder: &Path, tag: &str, index: usize) -> PathBuf {
    folder.join(format!(".stepglass-{tag}-{index}"))
}

/// Gives `new` the owner and the extended attributes of `old`, as far as this user may.
fn inherit(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    // Only root may give a file away; for anyone else the group is what matters.
    let (owner, group) = (Some(metadata.uid()), Some(metadata.gid()));
    let _ = fchown(new, owner, group).or_else(|_| fchown(new, None, group));
    let (mut names, mut value) = (vec![0u8; ATTRIBUTE_BYTES], vec![0u8; ATTRIBUTE_BYTES]);
    let listed = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    for name in names[..listed].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        if let Ok(length) = rustix::fs::fgetxattr(old, name, &mut value[..]) {
            let _ = rustix::fs::fsetxattr(new, name, &value[..length], XattrFlags::empty());
        }
    }
    Ok(())
}

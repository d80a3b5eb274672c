//! A copy of a whole project in which it still builds: with its ignored files, its times and its repository,
//! and with nothing that leads back to it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::{ProjectPath, Store, Version, Workspace};

/// A folder that is marked as a cache is left out above this size. Its tool builds it again.
const LARGEST_CACHE: u64 = 2 << 30;
/// The largest file of a Python environment that is searched for the project's path.
const LARGEST_LAUNCHER: u64 = 256 << 10;

pub struct Replica {
    /// The top of the project, and that of the copy.
    origin: PathBuf,
    top: PathBuf,
    /// The copy of the folder that is worked in.
    pub root: PathBuf,
    /// The size and the time of change of each file that is not ignored, as it was copied.
    stamps: HashMap<PathBuf, Stamp>,
    /// When the copying began.
    began: SystemTime,
    folder: TempDir,
}

type Stamp = (u64, i64, i64);

impl Replica {
    /// Copies the repository of `workspace` into the temp folder, unless it is told to `stop`.
    pub fn of(workspace: &Workspace, stop: &dyn Fn() -> bool) -> io::Result<Self> {
        let folder = private_temp_folder()?;
        let origin = workspace.top().to_owned();
        // Some build tools go by the folder's name.
        let name = origin.file_name().unwrap_or("project".as_ref());
        let top = folder.path().canonicalize()?.join("copy").join(name);
        let root = top.join(workspace.root().strip_prefix(&origin).unwrap_or("".as_ref()));
        let mut replica =
            Self { origin, top, root, stamps: HashMap::new(), began: SystemTime::now(), folder };
        fs::create_dir_all(replica.beside("temp"))?;
        replica.copy_folder("".as_ref(), false, stop)?;
        replica.stamps = replica.survey()?;
        Ok(replica)
    }

    /// The folder that holds the copy and all that goes with it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A path for something that is no part of the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// Whether the project's `file` is there, and has not been written since it was copied.
    pub fn has_latest(&self, file: &Path) -> bool {
        file.symlink_metadata()
            .and_then(|found| found.modified())
            .is_ok_and(|time| time < self.began)
    }

    /// `text` with the copy's path wherever it has the project's.
    pub fn redirected(&self, text: &[u8]) -> Vec<u8> {
        let (origin, mut result, mut done) = (self.origin.as_os_str().as_bytes(), Vec::new(), 0);
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        for start in memchr::memmem::find_iter(text, origin) {
            let mut neighbours =
                text[..start].last().into_iter().chain(text.get(start + origin.len()));
            if !neighbours.any(is_in_name) {
                result.extend([&text[done..start], self.top.as_os_str().as_bytes()].concat());
                done = start + origin.len();
            }
        }
        [&result, &text[done..]].concat()
    }

    /// Puts back the files that are not ignored, and those at `also`. They get today's time, so that a
    /// build sees the change. What a build has made stays.
    pub fn reset(&mut self, also: &[PathBuf]) -> io::Result<()> {
        let now = self.survey()?;
        let differs = |path: &&PathBuf| now.get(*path) != self.stamps.get(*path);
        let changed = now.keys().chain(self.stamps.keys()).filter(differs).cloned();
        let also = also
            .iter()
            .filter_map(|path| Some(self.root.join(path).strip_prefix(&self.top).ok()?.into()));
        for path in std::collections::BTreeSet::<PathBuf>::from_iter(changed.chain(also)) {
            // A link that a try has left must not lead a write out of the copy.
            let is_link = |folder: &&Path| self.top.join(folder).is_symlink() && *folder != path;
            let path = path.ancestors().filter(is_link).last().unwrap_or(&path);
            let copy = self.top.join(path);
            remove(&copy)?;
            if let Ok(metadata) = self.origin.join(path).symlink_metadata() {
                fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                self.copy_entry(path, &metadata, false, &|| false)?;
                if metadata.is_file() {
                    File::open(&copy)?.set_modified(SystemTime::now())?;
                }
            }
        }
        self.stamps = self.survey()?;
        Ok(())
    }

    /// Makes `path`, which is relative to the top, hold `version` or nothing. No link is followed.
    pub fn put(
        &self,
        path: &ProjectPath,
        version: Option<&Version>,
        store: &Store,
    ) -> io::Result<()> {
        let (path, to) = (Path::new(path.as_str()), self.top.join(path));
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(());
        }
        let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
        let mut folder = self.top.clone();
        for part in path.parent().into_iter().flatten() {
            folder.push(part);
            match version {
                _ if is_folder(&folder) => {}
                None => return Ok(()),
                Some(_) => remove(&folder).and_then(|()| fs::create_dir(&folder))?,
            }
        }
        if version.is_some_and(Version::is_folder) && is_folder(&to) {
            return Ok(());
        }
        remove(&to)?;
        match version {
            None => Ok(()),
            Some(version) if version.is_folder() => fs::create_dir(&to),
            Some(version) if version.is_link() => {
                let content = store.fetch(&version.content)?;
                let written = OsStr::from_bytes(content.bytes().unwrap_or_default());
                let target = self.target_of(&self.origin.join(path), written.into());
                target.map_or(Ok(()), |target| symlink(target, to))
            }
            Some(version) => {
                let mut file = File::create_new(&to)?;
                store.copy(&version.content, &mut file)?;
                file.set_permissions(fs::Permissions::from_mode(version.permissions() & 0o777))
            }
        }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    fn survey(&self) -> io::Result<HashMap<PathBuf, Stamp>> {
        let whole = Workspace::open(&self.top)?;
        let files = whole.files(&ProjectPath::top(), None).map_err(io::Error::other)?;
        let stamped = |path: PathBuf| {
            let found = self.top.join(&path).symlink_metadata().ok()?;
            Some((path, (found.len(), found.ctime(), found.ctime_nsec())))
        };
        Ok(files.filter_map(stamped).collect())
    }

    fn copy_folder(
        &self,
        path: &Path,
        in_environment: bool,
        stop: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let (from, to) = (self.origin.join(path), self.top.join(path));
        let is_environment = in_environment || from.join("pyvenv.cfg").exists();
        let is_cache = !is_environment && from.join("CACHEDIR.TAG").exists();
        if from == self.folder() || is_cache && !fits(&from, &mut { LARGEST_CACHE }) {
            return Ok(());
        } else if path.ends_with(".git/objects") {
            // git reads them from where they are, and writes only here.
            fs::create_dir_all(to.join("info"))?;
            return fs::write(
                to.join("info/alternates"),
                [from.as_os_str().as_bytes(), b"\n"].concat(),
            );
        }
        fs::create_dir_all(&to)?;
        for entry in fs::read_dir(&from).into_iter().flatten().flatten() {
            if stop() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let Ok(metadata) = entry.metadata() else { continue };
            self.copy_entry(&path.join(entry.file_name()), &metadata, is_environment, stop)?;
        }
        Ok(())
    }

    fn copy_entry(
        &self,
        path: &Path,
        metadata: &Metadata,
        in_environment: bool,
        stop: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let (from, to) = (self.origin.join(path), self.top.join(path));
        if metadata.is_dir() {
            self.copy_folder(path, in_environment, stop)
        } else if metadata.is_symlink() {
            self.target_of(&from, fs::read_link(&from)?)
                .map_or(Ok(()), |target| symlink(target, to))
        } else if path.ends_with(".git")
            && fs::read(&from).is_ok_and(|text| !text.starts_with(b"gitdir: ."))
        {
            copy_work_tree(&from, &to)
        } else if metadata.is_file() && File::open(&from).is_ok() {
            fs::copy(&from, &to)?;
            if in_environment && metadata.len() <= LARGEST_LAUNCHER && is_launcher(path) {
                let text = fs::read(&to)?;
                if !text.contains(&0) && !metadata.permissions().readonly() {
                    fs::write(&to, self.redirected(&text))?;
                }
            }
            File::open(&to)?.set_modified(metadata.modified()?)
        } else {
            Ok(())
        }
    }

    /// Where the copy of a `link` to `written` is to lead. One to a folder that holds the project is left out.
    fn target_of(&self, link: &Path, written: PathBuf) -> Option<PathBuf> {
        let mut plain = PathBuf::new();
        for part in link.with_file_name("").join(&written).components() {
            if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
        }
        let real = link.with_file_name("").join(&written).canonicalize().unwrap_or(plain.clone());
        let is_direct = written.is_relative() && plain.starts_with(&self.origin) && real == plain;
        match real.strip_prefix(&self.origin) {
            _ if is_direct
                && !written.starts_with(
                    Path::new("..").join(self.origin.file_name().unwrap_or_default()),
                ) =>
            {
                Some(written)
            }
            Ok(inside) => Some(self.top.join(inside)),
            Err(_) if self.origin.starts_with(&real) => None,
            // Python finds its environment by the way that it is reached.
            Err(_) => {
                Some(plain.strip_prefix(&self.origin).map_or(plain.clone(), |it| self.top.join(it)))
            }
        }
    }
}

/// Makes a temporary folder that only the user can enter.
pub fn private_temp_folder() -> io::Result<TempDir> {
    let private = fs::Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix("stepglass-").permissions(private).tempdir()
}

/// Gives the copy of a linked work tree its own head and index. `pointer` names the folder that has those.
fn copy_work_tree(pointer: &Path, to: &Path) -> io::Result<()> {
    let text = fs::read_to_string(pointer)?;
    let own = Path::new(text.trim_start_matches("gitdir:").trim());
    fs::create_dir(to)?;
    for name in ["HEAD", "index"].into_iter().filter(|name| own.join(name).is_file()) {
        fs::copy(own.join(name), to.join(name))?;
    }
    let common = own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim());
    fs::write(to.join("commondir"), common.as_os_str().as_bytes())
}

/// Whether a file of a Python environment may name the project, as a script or an editable install does.
fn is_launcher(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.parent().is_some_and(|folder| folder.ends_with("bin"))
        || name.starts_with("__editable__")
        || path
            .extension()
            .is_some_and(|it| [OsStr::new("pth"), OsStr::new("egg-link")].contains(&it))
}

/// Whether all that is in `folder` fits in `room` bytes, which it uses up.
fn fits(folder: &Path, room: &mut u64) -> bool {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).all(|(path, found)| {
        if found.is_dir() {
            fits(&path, room)
        } else {
            room.checked_sub(found.len()).map(|left| *room = left).is_some()
        }
    })
}

/// Removes whatever is at `path`, and follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

//! Which project a folder belongs to. A project is a repository, or else a folder. It keeps its past when
//! it is renamed, and does not pass it on to another that takes its place.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::ledger::{self, LEDGER};
use super::record::Record;
use crate::workspace::checkpoint::some_files;
use crate::workspace::{ProjectPath, Store, Version, Workspace, write_private};
use crate::{git, os};

const IDENTITY_FILE: &str = "project.json";
const VERSION: u32 = 1;
/// How many of a ledger's latest files are looked for, to recognise a project that was copied.
const SAMPLE: usize = 40;

/// A project, and the folder in it that stepglass works in.
#[derive(Clone)]
pub struct ProjectId {
    /// The folder that holds a folder for each project, named by its key.
    projects: PathBuf,
    key: String,
    identity: Identity,
    /// The identity as it is on disk, or `None` if there is none yet.
    saved: Option<Identity>,
    subfolder: ProjectPath,
}

/// How a session names the place where it began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Home {
    /// The folder that stepglass worked in, under its name at that time.
    pub project: String,
    /// The project's key. Without it, the project is the one that was first known at that path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Where that folder is in the project, unless it is the top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subfolder: Option<ProjectPath>,
}

/// The facts by which a project is recognised, as `project.json` holds them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Identity {
    version: u32,
    top: String,
    folder: Option<FolderId>,
    git: Option<FolderId>,
    /// A commit that its repository has.
    commit: Option<String>,
    parts: Vec<Part>,
}

/// A folder's inode and creation time, which a rename keeps. An inode alone is soon reused.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct FolderId {
    inode: u64,
    /// The creation time in nanoseconds since 1970, if the file system keeps it.
    time: Option<u64>,
}

/// A subfolder that was once a project of its own, and so has a ledger of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Part {
    key: String,
    subfolder: ProjectPath,
}

fn key_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].into()
}

fn key_of_path(path: &Path) -> String {
    key_of(path.as_os_str().as_encoded_bytes())
}

impl FolderId {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self { inode: metadata.ino(), time: born.map(|born| born.as_nanos() as u64) })
    }
}

impl Identity {
    fn of(top: &Path) -> Self {
        let (folder, git) = (FolderId::of(top), FolderId::of(&top.join(".git")));
        Self { version: VERSION, top: top.to_string_lossy().into(), folder, git, ..Self::default() }
    }

    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(IDENTITY_FILE)).ok()?).ok()
    }

    /// Whether the two are of the very same folder, under whatever name.
    fn is(&self, other: &Self) -> bool {
        let births = self.git.or(self.folder).zip(other.git.or(other.folder));
        births.is_some_and(|(own, its)| own == its && (own.time.is_some() || self.top == other.top))
    }

    /// Whether the folder of `workspace`, which is not the one that this identifies, holds the same project:
    /// it was restored from a backup, or is on a file system whose inodes do not last.
    fn is_restored_in(&self, workspace: &Workspace, own_folder: &Path) -> bool {
        let mut neighbours = workspace.top().parent().into_iter().flat_map(os::list_dir);
        if neighbours.any(|entry| self.is(&Self::of(&entry.path()))) {
            return false;
        } else if let Some((commit, git)) = self.commit.as_ref().zip(workspace.repository()) {
            return git.has_commit(commit);
        }
        let is_same_folder = self.folder == FolderId::of(workspace.top());
        has_its_files(workspace, own_folder).unwrap_or(is_same_folder)
    }
}

/// Whether `workspace` has files that the ledger in `own_folder` knows: one as a change left it, or half of
/// some that its latest checkpoint has. `None` if it knows of none.
fn has_its_files(workspace: &Workspace, own_folder: &Path) -> Option<bool> {
    let (whole, store) = (workspace.whole().ok()?, Store::at(own_folder.parent()?.parent()?));
    let records = ledger::read(&own_folder.join(LEDGER)).ok()?;
    let is_distinctive = |version: &Version| version.content.hash() != Some(blake3::hash(b""));
    let is_there = |(path, version): &&(ProjectPath, Version)| {
        whole.version(path).is_ok_and(|found| Version::alike(found.as_ref(), Some(version)))
    };
    let changed = Vec::from_iter(records.iter().rev().flat_map(Record::files).take(SAMPLE));
    let left = changed.iter().filter_map(|file| Some((file.path.clone(), file.after.clone()?)));
    let left = Vec::from_iter(left.filter(|(_, version)| is_distinctive(version)));
    let root = records.iter().rev().find_map(Record::root);
    let mut others = root.map(|root| some_files(&store, root, SAMPLE)).unwrap_or_default();
    others.retain(|(path, version)| {
        is_distinctive(version) && changed.iter().all(|file| file.path != *path)
    });
    let has_half = others.iter().filter(is_there).count() >= others.len().div_ceil(2).max(1);
    (!changed.is_empty()).then(|| has_half || left.iter().any(|file| is_there(&file)))
}

/// Whether the ledger in `own_folder`, which has no identity, is of a project that `workspace` has replaced.
fn is_replaced(workspace: &Workspace, own_folder: &Path) -> bool {
    let written = own_folder.join(LEDGER).metadata().and_then(|ledger| ledger.modified());
    let born = workspace.top().metadata().and_then(|folder| folder.created());
    matches!((written, born), (Ok(written), Ok(born)) if born > written)
        && has_its_files(workspace, own_folder) == Some(false)
}

/// The key among `projects` of the one that `workspace` is in, and its saved identity if it has one.
fn look_up(projects: &Path, workspace: &Workspace, here: &Identity) -> (String, Option<Identity>) {
    let by_path = key_of_path(workspace.top());
    let at_path = Identity::read(&projects.join(&by_path));
    if at_path.as_ref().is_some_and(|identity| identity.is(here)) {
        return (by_path, at_path);
    }
    let keys = os::list_dir(projects).filter_map(|entry| entry.file_name().into_string().ok());
    let read = |key: String| Some((Identity::read(&projects.join(&key))?, key));
    let known = Vec::from_iter(keys.filter_map(read));
    let is_restored = |(identity, key): &&(Identity, String)| {
        identity.top == here.top && identity.is_restored_in(workspace, &projects.join(key))
    };
    let renamed = known.iter().find(|(identity, _)| identity.is(here));
    if let Some((identity, key)) = renamed.or_else(|| known.iter().find(is_restored)) {
        return (key.clone(), Some(identity.clone()));
    }
    let is_taken = at_path.is_some() || is_replaced(workspace, &projects.join(&by_path));
    (if is_taken { key_of(&serde_json::to_vec(here).unwrap_or_default()) } else { by_path }, None)
}

impl ProjectId {
    /// Finds the project that `workspace` belongs to. Nothing is written until [`Self::save`].
    pub fn find(data: &Path, workspace: &Workspace) -> Self {
        let (projects, here) = (data.join("projects"), Identity::of(workspace.top()));
        let (key, saved) = look_up(&projects, workspace, &here);
        let Identity { commit, parts, .. } = saved.clone().unwrap_or_default();
        let identity = Identity { commit, parts, ..here };
        Self { projects, key, identity, saved, subfolder: workspace.subfolder() }
    }

    /// The project of a scratch copy at `root`, whose own files go in `folder`.
    pub fn scratch(folder: &Path, root: &Path) -> Self {
        let (identity, subfolder) = (Identity::of(root), ProjectPath::top());
        let (key, saved) = (key_of_path(root), Some(identity.clone()));
        Self { projects: folder.into(), key, identity, saved, subfolder }
    }

    /// Whether it is a repository that is seen for the first time, so that [`Self::adopt`] is to be called.
    pub fn is_new_repository(&self) -> bool {
        self.saved.is_none()
            && self.identity.git.is_some()
            && self.key == key_of_path(self.identity.top.as_ref())
    }

    /// Takes in the ledgers of those `homes` that are subfolders of this project.
    pub fn adopt(&mut self, homes: impl Iterator<Item = Home>) {
        let current = Home { project: self.home().project, ..Home::default() };
        for home in homes.chain([current]).filter(|home| home.subfolder.is_none()) {
            let (key, top) = (home.key(), Path::new(&self.identity.top));
            if key != self.key
                && Path::new(&home.project).starts_with(top)
                && self.identity.parts.iter().all(|part| part.key != key)
                && let Ok(part) = Workspace::open(home.project.as_ref())
                && part.top() == top
            {
                self.identity.parts.push(Part { key, subfolder: part.subfolder() });
            }
        }
    }

    /// Notes what the project is recognised by. `state` is where its repository stands now.
    pub(super) fn save(&self, state: Option<git::State>) -> io::Result<()> {
        let now = Identity::of(self.identity.top.as_ref());
        // If the folder has been renamed meanwhile, whatever has its old name is not this project.
        let git = if now.folder == self.identity.folder { now.git } else { self.identity.git };
        let commit = state.and_then(|state| state.commit).or(self.identity.commit.clone());
        let identity = Identity { commit, git, ..self.identity.clone() };
        if Identity::read(&self.folder()).as_ref() != Some(&identity) {
            let path = self.folder().join(IDENTITY_FILE);
            write_private(&path, &serde_json::to_vec(&identity)?)?;
        }
        Ok(())
    }

    /// Saves what has been found out of a project with a past, so that it is still known after a rename.
    pub fn refresh(&self) {
        if self.saved.as_ref() != Some(&self.identity) && self.folder().join(LEDGER).exists() {
            // If this fails, it is found out again next time.
            let _ = self.save(None);
        }
    }

    /// Where stepglass keeps what it knows of the project.
    pub fn folder(&self) -> PathBuf {
        self.projects.join(&self.key)
    }

    /// Where it keeps what is for one `folder` of the project alone, such as trust in its settings.
    pub fn folder_for(&self, folder: &Path) -> PathBuf {
        match folder == Path::new(&self.identity.top) {
            true => self.folder(),
            false => self.projects.join(key_of_path(folder)),
        }
    }

    /// The ledger of each subfolder that has one.
    pub(super) fn part_ledgers(&self) -> impl Iterator<Item = (PathBuf, &ProjectPath)> {
        let parts = self.identity.parts.iter();
        parts.map(|part| (self.projects.join(&part.key).join(LEDGER), &part.subfolder))
    }

    pub fn subfolder(&self) -> &ProjectPath {
        &self.subfolder
    }

    /// The home of a session that begins now.
    pub fn home(&self) -> Home {
        self.home_in(Some(self.subfolder.clone()))
    }

    /// The home of a session that works in `subfolder`, or else at the top.
    pub fn home_in(&self, subfolder: Option<ProjectPath>) -> Home {
        let subfolder = subfolder.filter(|subfolder| *subfolder != ProjectPath::top());
        let top = Path::new(&self.identity.top);
        let folder = subfolder.as_ref().map_or(top.into(), |subfolder| top.join(subfolder));
        Home { project: folder.to_string_lossy().into(), key: Some(self.key.clone()), subfolder }
    }

    /// Where in this project a session with that `home` works, if it is one of this project's.
    pub fn subfolder_of(&self, home: &Home) -> Option<ProjectPath> {
        let key = home.key();
        if key == self.key {
            return Some(home.subfolder.clone().unwrap_or(ProjectPath::top()));
        }
        Some(self.identity.parts.iter().find(|part| part.key == key)?.subfolder.clone())
    }
}

impl Home {
    fn key(&self) -> String {
        self.key.clone().unwrap_or_else(|| key_of_path(self.project.as_ref()))
    }

    /// The folder in `data` that holds what is known of its project.
    pub(super) fn folder(&self, data: &Path) -> PathBuf {
        let key = Some(self.key()).filter(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit()));
        data.join("projects").join(key.unwrap_or_default())
    }
}

//! Which project a folder belongs to. A project is a repository, or else a folder. It keeps its past when
//! it is renamed, and does not pass it on to another that takes its place.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ledger::{self, LEDGER};
use crate::os;
use crate::workspace::{ProjectPath, Store, Version, Workspace, some_files, write_private};

const CARD: &str = "project.json";
const VERSION: u32 = 1;
/// So many of a ledger's latest files are looked for, to recognise a project that was copied.
const SAMPLE: usize = 40;

/// A project, and the folder in it that stepglass works in.
#[derive(Clone)]
pub struct ProjectId {
    /// Holds a folder for each project, named by its key.
    projects: PathBuf,
    key: String,
    card: Card,
    /// `None` if the project has no card yet.
    saved: Option<Card>,
    subfolder: ProjectPath,
    root: PathBuf,
}

/// How a session names the place where it began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Home {
    /// The folder that stepglass worked in, under its name at that time.
    pub project: String,
    /// Of the project. Without it, that is the one which was first known at that path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Where that folder is in the project, unless it is the top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subfolder: Option<ProjectPath>,
}

/// What a project is recognised by.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Card {
    version: u32,
    top: String,
    folder: Option<Birth>,
    git: Option<Birth>,
    /// One that its repository has.
    commit: Option<String>,
    parts: Vec<Part>,
}

/// Stays the same when a folder is renamed. An inode is soon used again, but not at the same time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Birth {
    inode: u64,
    /// In nanoseconds since 1970, if the file system keeps it.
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

impl Birth {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let born =
            metadata.created().ok().and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok());
        Some(Self { inode: metadata.ino(), time: born.map(|born| born.as_nanos() as u64) })
    }
}

impl Card {
    fn of(top: &Path) -> Self {
        let (folder, git) = (Birth::of(top), Birth::of(&top.join(".git")));
        Self { version: VERSION, top: top.to_string_lossy().into(), folder, git, ..Self::default() }
    }

    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(CARD)).ok()?).ok()
    }

    /// Whether the two are of the very same folder, under whatever name.
    fn is(&self, other: &Self) -> bool {
        let births = self.git.or(self.folder).zip(other.git.or(other.folder));
        births.is_some_and(|(own, its)| own == its && (own.time.is_some() || self.top == other.top))
    }

    /// Whether the folder of `workspace`, which is another than this card's, holds the same project:
    /// it was restored from a backup, or is on a file system whose inodes do not last.
    fn lives_on_in(&self, workspace: &Workspace, own_folder: &Path) -> bool {
        let neighbours = workspace.top().parent().and_then(|parent| fs::read_dir(parent).ok());
        if neighbours.into_iter().flatten().flatten().any(|it| self.is(&Self::of(&it.path()))) {
            return false;
        } else if let Some((commit, git)) = self.commit.as_ref().zip(workspace.repository()) {
            return git.has_commit(commit);
        }
        let is_same_folder = self.folder == Birth::of(workspace.top());
        has_its_files(workspace, own_folder).unwrap_or(is_same_folder)
    }
}

/// Whether `workspace` has files that the ledger in `own_folder` knows: one as a change left it, or half of
/// some that its latest checkpoint has. `None` if it knows of none.
fn has_its_files(workspace: &Workspace, own_folder: &Path) -> Option<bool> {
    let (whole, store) = (workspace.whole().ok()?, Store::at(own_folder.parent()?.parent()?));
    let records =
        Vec::from_iter(ledger::read(&own_folder.join(LEDGER)).ok()?.into_iter().flatten());
    let is_telling = |version: &Version| version.content.hash() != Some(blake3::hash(b""));
    let is_there = |(path, version): &&(ProjectPath, Version)| {
        whole.version(path).is_ok_and(|found| Version::alike(found.as_ref(), Some(version)))
    };
    let changed =
        Vec::from_iter(records.iter().rev().flat_map(|record| record.files()).take(SAMPLE));
    let left = changed.iter().filter_map(|file| Some((file.path.clone(), file.after.clone()?)));
    let left = Vec::from_iter(left.filter(|(_, version)| is_telling(version)));
    let root = records.iter().rev().find_map(|record| record.checkpoint.as_ref()?.parse().ok());
    let mut others = root.map(|root| some_files(&store, root, SAMPLE)).unwrap_or_default();
    others.retain(|(path, version)| {
        is_telling(version) && changed.iter().all(|file| file.path != *path)
    });
    let has_half = others.iter().filter(is_there).count() >= others.len().div_ceil(2).max(1);
    (!changed.is_empty()).then(|| has_half || left.iter().any(|file| is_there(&file)))
}

/// Whether the ledger in `own_folder`, which has no card, is of a project that `workspace` has replaced.
fn is_replaced(workspace: &Workspace, own_folder: &Path) -> bool {
    let written = own_folder.join(LEDGER).metadata().and_then(|ledger| ledger.modified());
    let born = workspace.top().metadata().and_then(|folder| folder.created());
    matches!((written, born), (Ok(written), Ok(born)) if born > written)
        && has_its_files(workspace, own_folder) == Some(false)
}

impl ProjectId {
    /// Nothing is written until [`Self::save`].
    pub fn find(data: &Path, workspace: &Workspace) -> Self {
        let (projects, here) = (data.join("projects"), Card::of(workspace.top()));
        let by_path = key_of_path(workspace.top());
        let at_path = Card::read(&projects.join(&by_path));
        let search = || {
            let keys = os::list_dir(&projects);
            let keys = keys.filter_map(|entry| entry.file_name().into_string().ok());
            let cards = Vec::from_iter(
                keys.filter_map(|key| Some((Card::read(&projects.join(&key))?, key))),
            );
            let is_copy = |(card, key): &&(Card, String)| {
                card.top == here.top && card.lives_on_in(workspace, &projects.join(key))
            };
            cards
                .iter()
                .find(|(card, _)| card.is(&here))
                .or_else(|| cards.iter().find(is_copy))
                .cloned()
        };
        let known = at_path.clone().filter(|card| card.is(&here)).zip(Some(by_path.clone()));
        let (saved, key) = match known.or_else(search) {
            Some((card, key)) => (Some(card), key),
            None if at_path.is_none() && !is_replaced(workspace, &projects.join(&by_path)) => {
                (None, by_path)
            }
            None => (None, key_of(&serde_json::to_vec(&here).unwrap_or_default())),
        };
        let Card { commit, parts, .. } = saved.clone().unwrap_or_default();
        let (subfolder, root) = (workspace.subfolder(), workspace.root().into());
        Self { projects, key, card: Card { commit, parts, ..here }, saved, subfolder, root }
    }

    /// For a scratch copy at `root`, whose own files go in `folder`.
    pub fn scratch(folder: &Path, root: &Path) -> Self {
        let card = Card::of(root);
        let (projects, subfolder) = (folder.into(), ProjectPath::top());
        let key = key_of_path(root);
        Self { projects, key, saved: Some(card.clone()), card, subfolder, root: root.into() }
    }

    /// Whether it is a repository that is seen for the first time, so that [`Self::adopt`] is to be called.
    pub fn is_new_repository(&self) -> bool {
        self.saved.is_none()
            && self.card.git.is_some()
            && self.key == key_of_path(self.card.top.as_ref())
    }

    /// Takes in the past of those `homes` that are its subfolders.
    pub fn adopt(&mut self, homes: impl Iterator<Item = Home>) {
        let current = Home { project: self.root.to_string_lossy().into(), ..Home::default() };
        for home in homes.chain([current]).filter(|home| home.subfolder.is_none()) {
            let (key, top) = (home.key(), Path::new(&self.card.top));
            if key != self.key
                && Path::new(&home.project).starts_with(top)
                && self.card.parts.iter().all(|part| part.key != key)
                && let Ok(part) = Workspace::open(home.project.as_ref())
                && part.top() == top
            {
                self.card.parts.push(Part { key, subfolder: part.subfolder() });
            }
        }
    }

    /// Notes what the project is recognised by. `commit` is one that its repository has now.
    pub(super) fn save(&self, commit: Option<String>) -> io::Result<()> {
        let now = Card::of(self.card.top.as_ref());
        // If the folder has been renamed meanwhile, whatever has its old name is not this project.
        let git = if now.folder == self.card.folder { now.git } else { self.card.git };
        let card = Card { commit: commit.or(self.card.commit.clone()), git, ..self.card.clone() };
        if Card::read(&self.folder()).as_ref() != Some(&card) {
            let path = self.folder().join(CARD);
            write_private(&path, &serde_json::to_vec(&card)?)?;
        }
        Ok(())
    }

    /// Saves what has been found out of a project with a past, so that it is still known after a rename.
    pub fn refresh(&self) {
        if self.saved.as_ref() != Some(&self.card) && self.folder().join(LEDGER).exists() {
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
        match folder == Path::new(&self.card.top) {
            true => self.folder(),
            false => self.projects.join(key_of_path(folder)),
        }
    }

    /// The ledger of each subfolder that has one.
    pub(super) fn part_ledgers(&self) -> impl Iterator<Item = (PathBuf, &ProjectPath)> {
        let parts = self.card.parts.iter();
        parts.map(|part| (self.projects.join(&part.key).join(LEDGER), &part.subfolder))
    }

    pub fn subfolder(&self) -> &ProjectPath {
        &self.subfolder
    }

    /// That of a session which begins now.
    pub fn home(&self) -> Home {
        self.home_in(Some(self.subfolder.clone()))
    }

    /// The same for one that works in another `subfolder`, or else at the top.
    pub fn home_in(&self, subfolder: Option<ProjectPath>) -> Home {
        let subfolder = subfolder.filter(|subfolder| *subfolder != ProjectPath::top());
        let top = Path::new(&self.card.top);
        let folder = subfolder.as_ref().map_or(top.into(), |subfolder| top.join(subfolder));
        Home { project: folder.to_string_lossy().into(), key: Some(self.key.clone()), subfolder }
    }

    /// Where in this project a session with that `home` works, if it is one of this project's.
    pub fn subfolder_of(&self, home: &Home) -> Option<ProjectPath> {
        let key = home.key();
        match key == self.key {
            true => Some(home.subfolder.clone().unwrap_or(ProjectPath::top())),
            false => Some(self.card.parts.iter().find(|part| part.key == key)?.subfolder.clone()),
        }
    }
}

impl Home {
    fn key(&self) -> String {
        self.key.clone().unwrap_or_else(|| key_of_path(self.project.as_ref()))
    }

    /// Its project's folder in `data`.
    pub(super) fn folder(&self, data: &Path) -> PathBuf {
        let key = Some(self.key()).filter(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit()));
        data.join("projects").join(key.unwrap_or_default())
    }
}

//! Keeps up with the `.env` files of a project, ignored ones included. A folder is listed again only
//! if it has changed, and a file read again only if it has.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Secret, dotenv};
use crate::plain::among;
use crate::workspace::{Text, is_likely_secret};

const LARGEST_FILE: u64 = 1 << 20;
/// What has changed this lately may change again and keep its time stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);
/// Other people's code, and what is built from the project's own.
const SKIPPED: &str = ".git .hg .svn node_modules .venv venv site-packages __pycache__ target .tox \
    .next .gradle .terraform .cache .cargo .rustup .npm .local";

/// How far a look goes.
#[derive(Clone, Copy)]
pub enum Reach {
    /// The nearest folders, which takes less than a millisecond.
    Near,
    Far,
}

#[derive(Default)]
pub struct EnvFiles {
    /// The project, and then each folder above it up to the top of its repository.
    roots: Vec<PathBuf>,
    folders: HashMap<PathBuf, Folder>,
    files: HashMap<PathBuf, Stamp>,
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    folders: Vec<PathBuf>,
    env_files: Vec<PathBuf>,
}

/// The inode, and when it last changed.
#[derive(Clone, Copy, PartialEq)]
struct Stamp(u64, i64, i64);

impl Stamp {
    /// `None` if it changed too lately to be relied on.
    fn of(metadata: &Metadata) -> Option<Self> {
        let changed = Duration::from_secs(metadata.ctime().try_into().unwrap_or(0));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        (now.saturating_sub(changed) > CLOCK_STEP)
            .then(|| Self(metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
    }
}

impl EnvFiles {
    pub fn of(project: &Path) -> Self {
        let home = std::env::home_dir();
        let mut above = project.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let depth = above.position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let roots = project.ancestors().take(depth + 1).filter(|folder| folder.is_absolute());
        Self { roots: roots.map(PathBuf::from).collect(), ..Self::default() }
    }

    /// The secrets of the files that are new or changed since the last look.
    pub fn look(&mut self, reach: Reach) -> Vec<Secret> {
        let mut left: usize = match reach {
            Reach::Near => 24,
            Reach::Far => 20_000,
        };
        let mut found = Vec::new();
        for root in self.roots.clone() {
            let mut queue = VecDeque::from([root]);
            // Each root's own files are read even if those before it have used up the count.
            while let Some(path) = queue.pop_front() {
                let folder = self.folders.entry(path.clone()).or_default();
                folder.update(&path);
                for file in &folder.env_files {
                    found.extend(read_if_changed(file, &mut self.files));
                }
                let below = folder.folders.iter().filter(|below| !self.roots.contains(below));
                for below in below.take(left) {
                    queue.push_back(below.clone());
                    left -= 1;
                }
            }
        }
        found
    }
}

impl Folder {
    fn update(&mut self, path: &Path) {
        let stamp = path.metadata().ok().and_then(|metadata| Stamp::of(&metadata));
        if stamp.is_some() && stamp == self.stamp {
            return;
        }
        *self = Self { stamp, ..Self::default() };
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.folders.extend((!among(SKIPPED, &name)).then(|| entry.path()));
            } else if is_env_file(&name) {
                self.env_files.push(entry.path());
            }
        }
    }
}

fn is_env_file(name: &str) -> bool {
    (name.contains(".env") || among(".dev.vars .flaskenv .secrets", name))
        && is_likely_secret(name.as_ref())
}

fn read_if_changed(file: &Path, stamps: &mut HashMap<PathBuf, Stamp>) -> Vec<Secret> {
    let is_readable = |metadata: &Metadata| metadata.is_file() && metadata.len() <= LARGEST_FILE;
    let Some(metadata) = file.metadata().ok().filter(is_readable) else {
        return Vec::new();
    };
    if let Some(stamp) = Stamp::of(&metadata)
        && stamps.insert(file.into(), stamp) == Some(stamp)
    {
        return Vec::new();
    }
    let text = fs::read(file).ok().and_then(|bytes| Text::decode(&bytes)).unwrap_or_default();
    let text = text.lossy();
    let assignments = dotenv::assignments(&text);
    let secrets = assignments.iter().flat_map(|(name, value)| {
        Secret::of_variable(name, value).into_iter().map(|secret| match secret {
            Secret::Anywhere(value) if is_folder_near(file, &value) => {
                Secret::Beside { name: (*name).into(), value }
            }
            other => other,
        })
    });
    secrets.collect()
}

/// A local database's password is often the name of the project or of its package. Masked everywhere,
/// that would leave the model unable to name a file.
fn is_folder_near(file: &Path, value: &str) -> bool {
    let mut places = file.ancestors().skip(1).flat_map(|above| [above.into(), above.join("src")]);
    !value.contains('/') && places.any(|place: PathBuf| place.join(value).is_dir())
}

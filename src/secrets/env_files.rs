//! Keeps up with the `.env` files of a project and its other secret files, ignored ones included.
//! A folder is listed again only if it has changed, and a file read again only if it has.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Secret, dotenv};
use crate::os;
use crate::plain::is_listed;
use crate::workspace::{Text, is_likely_secret};

const LARGEST_FILE: u64 = 1 << 20;
/// The most secret files, other than `.env` files, that are read.
const MAX_OTHERS: usize = 500;
const LARGEST_OTHER: u64 = 64 << 10;
/// Parts of names that a secret file may have. Checking for them is quicker than the full test.
const HINTS: [&str; 12] = [
    ".env", "secret", "cred", "pass", "token", "key", "conf", ".tf", "account", "adminsdk", "mcp",
    "local.",
];
const ENV_NAMES: &str = ".dev.vars .flaskenv .secrets";
/// MCP config files, which are read without approval but may have keys in them.
const MCP_FILES: &str = ".mcp.json mcp.json mcp_config.json claude_desktop_config.json";
/// A file that changed this recently may change again and keep its time stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);
/// Folders of other people's code and of build output.
const SKIPPED: &str = ".git .hg .svn node_modules .venv venv site-packages __pycache__ target .tox \
    .next .gradle .terraform .cache .cargo .rustup .npm .local";

/// How far a scan goes.
#[derive(Clone, Copy)]
pub enum Reach {
    /// The `.env` files of the nearest folders, which takes less than a millisecond.
    Near,
    /// Every secret file, within generous limits.
    Far,
}

/// A scanner for secret files, which remembers what it has read.
#[derive(Default)]
pub struct EnvFiles {
    /// The project, and then each folder above it up to the top of its repository.
    roots: Vec<PathBuf>,
    folders: HashMap<PathBuf, Folder>,
    files: Stamps,
}

/// What a folder held when it was last listed.
#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    folders: Vec<PathBuf>,
    env_files: Vec<PathBuf>,
    /// The secret files of other kinds.
    others: Vec<PathBuf>,
}

/// The stamp that each file had when it was last read.
type Stamps = HashMap<PathBuf, Stamp>;

/// A file's inode, and when that last changed.
#[derive(Clone, Copy, PartialEq)]
struct Stamp(u64, i64, i64);

impl Stamp {
    /// The stamp of a file, or `None` if it changed too recently to be relied on.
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
        let (mut left, mut others_left): (usize, usize) = match reach {
            Reach::Near => (24, 0),
            Reach::Far => (20_000, MAX_OTHERS),
        };
        let mut found = Vec::new();
        for root in self.roots.clone() {
            let mut queue = VecDeque::from([root.clone()]);
            // Each root's own files are read even if those before it have used up the count.
            while let Some(path) = queue.pop_front() {
                let folder = self.folders.entry(path.clone()).or_default();
                folder.update(&path, path.strip_prefix(&root).unwrap_or(&path));
                for file in &folder.env_files {
                    let text = read_if_changed(file, LARGEST_FILE, &mut self.files);
                    found.extend(text.map(|text| of_env_file(file, &text)).unwrap_or_default());
                }
                for file in folder.others.iter().take(others_left) {
                    let text = read_if_changed(file, LARGEST_OTHER, &mut self.files);
                    found.extend(text.map(|text| of_other_file(file, &text)).unwrap_or_default());
                    others_left -= 1;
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

    /// The likely secrets that the looks so far have met, each with its bytes as they are now.
    pub fn contents(&self) -> impl Iterator<Item = (&Path, Vec<u8>)> {
        let lists = self.folders.values().flat_map(|folder| [&folder.env_files, &folder.others]);
        lists.flatten().filter_map(|file| {
            metadata(file, LARGEST_FILE).filter(|_| !is_listed(MCP_FILES, &name_of(file)))?;
            Some((file.as_path(), fs::read(file).ok()?))
        })
    }
}

impl Folder {
    fn update(&mut self, path: &Path, relative: &Path) {
        let stamp = path.metadata().ok().and_then(|metadata| Stamp::of(&metadata));
        if stamp.is_some() && stamp == self.stamp {
            return;
        }
        *self = Self { stamp, ..Self::default() };
        let way = relative.to_string_lossy().to_lowercase();
        let may_be_secret = way.contains('.') || way.contains("secrets");
        for entry in os::list_dir(path) {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let has_hint = || name.starts_with('.') || HINTS.iter().any(|hint| name.contains(hint));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_skipped = is_listed(SKIPPED, &name) && !way.ends_with(".envs");
                self.folders.extend((!is_skipped).then(|| entry.path()));
            } else if !may_be_secret && !has_hint() {
                continue;
            } else if !is_likely_secret(&relative.join(&name)) {
                self.others.extend(is_listed(MCP_FILES, &name).then(|| entry.path()));
            } else if name.contains(".env") || way.contains(".env") || is_listed(ENV_NAMES, &name) {
                self.env_files.push(entry.path());
            } else {
                self.others.push(entry.path());
            }
        }
    }
}

fn name_of(file: &Path) -> Cow<'_, str> {
    file.file_name().unwrap_or_default().to_string_lossy()
}

fn metadata(file: &Path, largest: u64) -> Option<Metadata> {
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= largest)
}

/// The text of `file`, unless it has the same stamp as at the last look.
fn read_if_changed(file: &Path, largest: u64, stamps: &mut Stamps) -> Option<String> {
    if let Some(stamp) = Stamp::of(&metadata(file, largest)?)
        && stamps.insert(file.into(), stamp) == Some(stamp)
    {
        return None;
    }
    Some(Text::decode(&fs::read(file).ok()?)?.lossy().into())
}

fn of_other_file(file: &Path, text: &str) -> Vec<Secret> {
    let (name, whole) = (name_of(file), text.trim());
    let mut found = Secret::of_data(text);
    for (name, value) in dotenv::assignments(text) {
        found.extend(Secret::of_setting(name, &value));
    }
    let words = Vec::from_iter(text.split_whitespace());
    if name.ends_with("netrc") || is_listed(".authinfo .msmtprc .fetchmailrc", &name) {
        let pairs = words.array_windows().filter(|[word, _]| *word == "password");
        found.extend(pairs.flat_map(|[word, value]| Secret::of_setting(word, value)));
    } else if name == ".pgpass" {
        let logins = words.iter().filter_map(|line| line.splitn(4, ':').nth(3)?.split_once(':'));
        found.extend(logins.flat_map(|(user, password)| Secret::labelled(user, password)));
    } else if words.len() == 1 && !whole.trim_end_matches('=').contains(['=', ':', '{', '[']) {
        // The file is the secret, and a search prints it after the file's name.
        found.extend(Secret::labelled(&name, whole));
    }
    found
        .retain(|secret| !matches!(secret, Secret::Anywhere(value) if is_folder_near(file, value)));
    found
}

fn of_env_file(file: &Path, text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for (name, value) in dotenv::assignments(text) {
        found.extend(Secret::of_variable(name, &value).into_iter().map(|secret| match secret {
            Secret::Anywhere(value) if is_folder_near(file, &value) => {
                Secret::Beside { name: name.into(), value }
            }
            other => other,
        }));
    }
    found
}

/// Whether `value` is the name of a folder near `file`. A local database's password is often the
/// name of the project or of its package. Masked everywhere, that would leave the model unable to
/// name a file.
fn is_folder_near(file: &Path, value: &str) -> bool {
    let mut places = file.ancestors().skip(1).flat_map(|above| [above.into(), above.join("src")]);
    !value.contains('/') && places.any(|place: PathBuf| place.join(value).is_dir())
}

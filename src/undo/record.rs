//! One change to a project, as its ledger holds it. docs/sessions.md describes the format.

use std::collections::BTreeMap;
use std::ops::Not;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::git;
use crate::workspace::checkpoint::{Uncovered, UncoveredKind, is_rebuildable};
use crate::workspace::{Blob, FileChange, ProjectPath};

/// The format that this build writes, and the newest that it reads.
pub const VERSION: u32 = 2;

/// The step that a change belongs to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub session: String,
    /// The turn's number in the session.
    pub turn: u32,
    pub step: u32,
    /// The call's number in the step, counted from 1. It is 0 where that is not known.
    #[serde(default)]
    pub call: u32,
    /// The start of the turn's prompt.
    pub task: String,
    /// Whether the turn is the user's own command, and no work of the model.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub by_hand: bool,
}

impl Origin {
    pub(super) fn is_same_turn(&self, other: &Self) -> bool {
        (&self.session, self.turn) == (&other.session, other.turn)
    }
}

/// What made a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    Edit,
    Command,
    /// A command that had gone on running in the background.
    Job,
    Formatter,
    Linter,
    Hook,
    /// An external agent, outside any call that it had asked about. Only the log tells this from a command.
    Unasked,
    /// The user took some hunks back.
    TakeBack,
    Undo,
    Redo,
    /// A rewind. It counts as a turn of the session that it begins, so an undo takes it back.
    Rewind,
    /// The rest of the unfinished record before it.
    Finish,
}

impl Cause {
    /// Whether the user asked to reverse earlier work: by an undo, a redo or taking hunks back.
    pub fn is_restore(self) -> bool {
        matches!(self, Self::Undo | Self::Redo | Self::TakeBack)
    }
}

/// One line of the ledger. Its paths are relative to the top of the project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub id: String,
    /// The time in milliseconds since 1970.
    pub at: i64,
    pub cause: Cause,
    pub origin: Origin,
    /// The changed files as JSON. They are nearly all of a ledger, so they are parsed on demand.
    files: Box<RawValue>,
    /// The project as it was before a program ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<Run>,
    /// The uncovered changes in words, which ledger 1 had in place of `program`.
    #[serde(default, skip_serializing, rename = "beyond")]
    legacy_uncovered: Vec<String>,
    /// Where git stood before the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<git::State>,
    /// Whether some of `files` may not have been written.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unfinished: bool,
    /// Whether it may have replaced what others wrote.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub forced: bool,
    /// Whether it is a redo that left some of its files alone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub partial: bool,
    /// The folder that `checkpoint` covers, if that is not the whole project.
    #[serde(skip)]
    pub subfolder: Option<ProjectPath>,
}

/// What is known of a program's run, besides the files that changed meanwhile.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub marks: BTreeMap<ProjectPath, Mark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<Uncovered>,
    /// What its command line reads that no checkpoint covers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Whether its command line shows all that it reads and writes.
    #[serde(skip_serializing_if = "Not::not")]
    pub transparent: bool,
    /// Whether it may have taken files out of git's stash.
    #[serde(skip_serializing_if = "Not::not")]
    pub unstashes: bool,
    /// Whether it has changed git's index.
    #[serde(skip_serializing_if = "Not::not")]
    pub stages: bool,
    /// Whether it changed nothing but build output and caches, and so is no turn to undo.
    #[serde(skip_serializing_if = "Not::not")]
    pub idle: bool,
    /// Where git stood after it, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_after: Option<git::State>,
}

/// What is special about one of the files that changed while a program ran.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// git ignores it.
    Ignored,
    /// The evidence points to someone else.
    OtherWriter,
    /// It is older than the program, and came from where no checkpoint reaches.
    MovedIn,
}

/// A file or folder of which the program may have made a copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    /// Its path, relative to the top of the project, or absolute if it is outside.
    pub path: String,
    /// The bytes of a file, or the number of entries in a folder.
    pub size: u64,
    /// The files that the same part of the command line wrote.
    pub copies: Vec<ProjectPath>,
}

impl Record {
    /// A record that is made now, and has no files yet.
    pub fn new(origin: &Origin, cause: Cause) -> Self {
        Self {
            version: VERSION,
            id: format!("{:012x}", fastrand::u64(..1 << 48)),
            at: jiff::Timestamp::now().as_millisecond(),
            cause,
            origin: origin.clone(),
            files: raw(&[]),
            ..Self::default()
        }
    }

    /// Upgrades a record of ledger 1, which had only words for what a checkpoint missed.
    pub fn migrated(mut self) -> Self {
        let typed = |text: String| match text.strip_suffix(" (removed or moved)") {
            Some(path) if path.split('/').any(is_rebuildable) => {
                Uncovered::at(UncoveredKind::Rebuildable, ProjectPath::new(path))
            }
            Some(path) => Uncovered::at(UncoveredKind::Removed, ProjectPath::new(path)),
            None => Uncovered { text: Some(text), ..Uncovered::new(UncoveredKind::Described) },
        };
        if !self.legacy_uncovered.is_empty() {
            let uncovered = self.legacy_uncovered.drain(..).map(typed).collect();
            self.program = Some(Run { uncovered, ..Run::default() });
        }
        self
    }

    /// Converts a record from the ledger of `subfolder` to the paths of the whole project.
    pub fn below(mut self, subfolder: &ProjectPath) -> Self {
        let mut files = self.files();
        for file in &mut files {
            file.path = file.path.below(subfolder);
        }
        self.set_files(&files);
        if let Some(Run { marks, uncovered, sources, .. }) = &mut self.program {
            *marks = marks.iter().map(|(path, mark)| (path.below(subfolder), *mark)).collect();
            for source in sources.iter_mut() {
                source.path = subfolder.as_ref().join(&source.path).to_string_lossy().into();
            }
            let copies = sources.iter_mut().flat_map(|source| &mut source.copies);
            for path in uncovered.iter_mut().flat_map(|change| &mut change.path).chain(copies) {
                *path = path.below(subfolder);
            }
        }
        Self { subfolder: Some(subfolder.clone()), ..self }
    }

    pub fn files(&self) -> Vec<FileChange> {
        serde_json::from_str(self.files.get()).unwrap_or_default()
    }

    /// Whether `path` may be among its files. That is far quicker to tell than to parse them.
    pub fn may_name(&self, path: &ProjectPath) -> bool {
        let name = serde_json::Value::from(path.as_str()).to_string();
        self.files.get().contains(&name)
    }

    /// The same for the `content` of a file.
    pub fn may_hold(&self, content: &Blob) -> bool {
        content.hash().is_some_and(|hash| self.files.get().contains(hash.to_hex().as_str()))
    }

    /// The hash of its checkpoint, if it has one that is not damaged.
    pub fn root(&self) -> Option<blake3::Hash> {
        self.checkpoint.as_ref()?.parse().ok()
    }

    pub fn mark(&self, path: &ProjectPath) -> Option<Mark> {
        self.program.as_ref()?.marks.get(path).copied()
    }

    pub fn uncovered(&self) -> &[Uncovered] {
        self.program.as_ref().map_or(&[], |program| &program.uncovered)
    }

    /// Where git stood after the change.
    pub fn git_after(&self) -> Option<&git::State> {
        self.program.as_ref().and_then(|program| program.git_after.as_ref()).or(self.git.as_ref())
    }

    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.at.unsigned_abs())
    }

    pub fn has_files(&self) -> bool {
        self.files.get() != "[]"
    }

    /// Whether it is a program's run that left no work to undo.
    pub fn is_idle(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.idle)
    }

    /// Whether it changed files, other than by an idle run or a rewind.
    pub fn is_work(&self) -> bool {
        self.has_files() && !self.is_idle() && self.cause != Cause::Rewind
    }

    pub fn set_files(&mut self, files: &[FileChange]) {
        self.files = raw(files);
    }
}

fn raw(files: &[FileChange]) -> Box<RawValue> {
    to_raw_value(&Vec::from_iter(files.iter().map(FileChange::bare))).unwrap_or_default()
}

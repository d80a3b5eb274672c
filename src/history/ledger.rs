//! A project's changes, one record a line, only ever appended to. What can be undone and redone is a
//! fold over it. docs/sessions.md describes the format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::History;
use crate::workspace::{FileChange, create_private_folder};

/// The format that this build writes, and the newest that it reads.
const VERSION: u32 = 1;
pub const LEDGER: &str = "changes.jsonl";
/// Exists while the last record is unfinished, so that a start need not read the ledger.
pub const UNFINISHED: &str = "unfinished";

/// The step that a change belongs to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub session: String,
    /// Counted through the session.
    pub turn: u32,
    pub step: u32,
    /// The start of the turn's prompt.
    pub task: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Edit,
    Command,
    Formatter,
    Linter,
    /// The user took some hunks back.
    TakeBack,
    Undo,
    Redo,
    /// It counts as a turn of the session that it begins, so an undo takes it back.
    Rewind,
    /// The rest of the record before it.
    Finish,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub id: String,
    /// Milliseconds since 1970.
    pub at: i64,
    pub cause: Cause,
    pub origin: Origin,
    /// Left unread until they are wanted: they are nearly all of a ledger.
    files: Box<RawValue>,
    /// The project as it was before a program ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// What a program changed that cannot be brought back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beyond: Vec<String>,
    /// Some of `files` may not have been written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

/// Latest last.
#[derive(Default)]
pub struct Turns {
    /// The records of each turn that has changed something.
    pub done: Vec<Vec<Record>>,
    /// The same for each that has been undone, after the record of its undo.
    pub undone: Vec<Vec<Record>>,
}

impl Record {
    pub fn new(origin: &Origin, cause: Cause, files: &[FileChange]) -> Self {
        let now = jiff::Timestamp::now();
        Self {
            version: VERSION,
            id: blake3::hash(format!("{now} {}", std::process::id()).as_bytes()).to_hex()[..12]
                .into(),
            at: now.as_millisecond(),
            cause,
            origin: origin.clone(),
            files: raw(files),
            checkpoint: None,
            beyond: Vec::new(),
            unfinished: false,
        }
    }

    pub fn files(&self) -> Vec<FileChange> {
        serde_json::from_str(self.files.get()).unwrap_or_default()
    }

    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.at.unsigned_abs())
    }

    pub fn has_files(&self) -> bool {
        self.files.get() != "[]"
    }

    pub fn set_files(&mut self, files: &[FileChange]) {
        self.files = raw(files);
    }
}

fn raw(files: &[FileChange]) -> Box<RawValue> {
    serde_json::value::to_raw_value(&Vec::from_iter(files.iter().map(FileChange::bare)))
        .unwrap_or_default()
}

impl Turns {
    pub fn of(records: &[Record]) -> Self {
        let mut turns = Self::default();
        for record in records {
            let Origin { session, turn, .. } = &record.origin;
            let take = |from: &mut Vec<Vec<Record>>| {
                let is_it = |it: &Record| (&it.origin.session, &it.origin.turn) == (session, turn);
                let index = from.iter().rposition(|records| records.first().is_some_and(is_it))?;
                Some(from.remove(index))
            };
            match record.cause {
                Cause::Undo => turns.undone.extend(
                    take(&mut turns.done).map(|turn| [vec![record.clone()], turn].concat()),
                ),
                Cause::Redo => turns.done.extend(
                    take(&mut turns.undone)
                        .map(|mut turn| turn.split_off(1))
                        .filter(|turn| !turn.is_empty()),
                ),
                // It counts as the user's own edit, which no undo reverses. Only a redo does.
                Cause::TakeBack => turns.undone.push(vec![record.clone()]),
                Cause::Finish => {}
                Cause::Edit | Cause::Command | Cause::Formatter | Cause::Linter | Cause::Rewind => {
                    let mut turn = take(&mut turns.done).unwrap_or_default();
                    turn.push(record.clone());
                    turns.done.push(turn);
                    if record.has_files() {
                        turns.undone.clear();
                    }
                }
            }
        }
        turns
    }
}

/// One for each line, and `None` for one that is damaged.
pub fn read(path: &Path) -> anyhow::Result<Vec<Option<Record>>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let mut records = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let record = serde_json::from_slice::<Record>(line).ok();
        let version = record
            .as_ref()
            .map(|it| it.version)
            .or_else(|| Some(serde_json::from_slice::<Versioned>(line).ok()?.version));
        ensure!(
            version <= Some(VERSION),
            "{} was written by a newer stepglass. Upgrade to use it.",
            path.display()
        );
        records.push(record);
    }
    Ok(records)
}

impl History {
    pub(super) fn records(&self) -> anyhow::Result<Vec<Record>> {
        Ok(read(&self.folder.join(LEDGER))?.into_iter().flatten().collect())
    }

    /// As [`Self::records`], where it would not do to take an earlier record for the latest.
    pub(super) fn records_to_the_last(&self) -> anyhow::Result<Vec<Record>> {
        let path = self.folder.join(LEDGER);
        let lines = read(&path)?;
        ensure!(
            lines.last().is_none_or(Option::is_some),
            "the last line of {} is damaged, so the latest change is not known. Remove that line to go on with the earlier ones.",
            path.display()
        );
        Ok(lines.into_iter().flatten().collect())
    }

    pub(super) fn append(&self, record: &Record) -> io::Result<()> {
        create_private_folder(&self.folder)?;
        let open = |name| {
            File::options().create(true).append(true).mode(0o600).open(self.folder.join(name))
        };
        if record.unfinished {
            open(UNFINISHED)?;
        }
        let mut file = open(LEDGER)?;
        // The newline leads, so that a record is never joined to a torn one.
        file.write_all(format!("\n{}", serde_json::to_string(record)?).as_bytes())?;
        file.sync_data()?;
        if !record.unfinished {
            let _ = fs::remove_file(self.folder.join(UNFINISHED));
        }
        Ok(())
    }
}

//! Saves the attempts of an unfinished evaluation, so that it can resume.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use crate::workspace::{Jsonl, open_private};

/// The format of a line. A line in any other is skipped, and its attempt is made again.
const VERSION: u32 = 1;

/// The locked file of one evaluation's attempts.
pub struct Results {
    lines: Jsonl<Line>,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    attempt: Attempt,
}

impl Results {
    /// Opens the file, and returns the attempts that it holds. `setting` is all that an attempt's
    /// result depends on besides its trial.
    pub fn open(data: &Path, setting: &str, fresh: bool) -> anyhow::Result<(Self, Vec<Attempt>)> {
        let name = format!("evals/{}.jsonl", &blake3::hash(setting.as_bytes()).to_hex()[..16]);
        let lines = Jsonl::<Line>::at(data.join(name));
        let failed = || format!("cannot keep the results in {}", lines.path().display());
        let file = open_private(lines.path()).with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another stepglass is running this same evaluation. Wait for it, or stop it.");
        } else if fresh {
            file.set_len(0).with_context(failed)?;
        }
        let earlier = lines.values_from(0).with_context(failed)?.into_iter();
        let attempts = earlier.filter(|line| line.version == VERSION).map(|line| line.attempt);
        Ok((Self { lines, _lock: file }, attempts.collect()))
    }

    pub fn add(&mut self, attempt: &Attempt) -> anyhow::Result<()> {
        let appended = self.lines.append(&Line { version: VERSION, attempt: attempt.clone() });
        appended.map(drop).with_context(|| format!("cannot write {}", self.lines.path().display()))
    }

    /// Removes the file, so that the next run starts over.
    pub fn finish(self) {
        let _ = fs::remove_file(self.lines.path());
    }
}

//! Saves the attempts of an unfinished evaluation, so that it can resume.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Score, Trial};
use crate::workspace::{Jsonl, open_private};

/// The format of a line. A line in any other is skipped, and its attempt is made again.
const VERSION: u32 = 1;

type Earlier = HashMap<Trial, Attempt>;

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
    /// Opens the file of the plan with the hash `plan`, and returns the attempts that it holds.
    pub fn open(data: &Path, plan: blake3::Hash, fresh: bool) -> anyhow::Result<(Self, Earlier)> {
        let lines = Jsonl::<Line>::at(data.join(format!("evals/{}.jsonl", &plan.to_hex()[..16])));
        let failed = || format!("cannot keep the results in {}", lines.path().display());
        let file = open_private(lines.path()).with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another stepglass is running this same evaluation. Wait for it, or stop it.");
        } else if fresh {
            file.set_len(0).with_context(failed)?;
        }
        let saved = lines.values_from(0).with_context(failed)?.into_iter();
        let usable = saved.filter(|line| line.version == VERSION);
        let earlier = usable.map(|line| (line.attempt.trial.clone(), line.attempt)).collect();
        Ok((Self { lines, _lock: file }, earlier))
    }

    /// Saves `attempt`, unless the server failed it: a resumed run makes that one again.
    pub fn add(&self, attempt: &Attempt) -> anyhow::Result<()> {
        if attempt.result != Score::Error {
            let appended = self.lines.append(&Line { version: VERSION, attempt: attempt.clone() });
            appended.with_context(|| format!("cannot write {}", self.lines.path().display()))?;
        }
        Ok(())
    }

    /// Removes the file, so that the next run starts over.
    pub fn remove(self) {
        let _ = fs::remove_file(self.lines.path());
    }
}

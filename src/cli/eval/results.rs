//! The attempts of a run that has not reached its end, one a line, so that it can go on.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;

/// A line of any other is passed over, and its attempt is made again.
const VERSION: u32 = 1;

pub struct Results {
    file: File,
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    attempt: Attempt,
}

impl Results {
    /// `setting` is all that an attempt's result depends on besides its trial.
    pub fn open(data: &Path, setting: &str, afresh: bool) -> anyhow::Result<(Self, Vec<Attempt>)> {
        let folder = data.join("evals");
        let path =
            folder.join(format!("{}.jsonl", &blake3::hash(setting.as_bytes()).to_hex()[..16]));
        let failed = || format!("cannot keep the results in {}", path.display());
        crate::workspace::create_private_folder(&folder).with_context(failed)?;
        let file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another stepglass is running this same evaluation. Wait for it, or stop it.");
        } else if afresh {
            file.set_len(0).with_context(failed)?;
        }
        let bytes = fs::read(&path).with_context(failed)?;
        let lines = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Line>);
        let attempts =
            lines.filter(|line| line.version == VERSION).map(|line| line.attempt).collect();
        Ok((Self { file, path }, attempts))
    }

    pub fn add(&mut self, attempt: &Attempt) -> anyhow::Result<()> {
        // The newline leads, so that a line is never joined to a torn one.
        let line = format!(
            "\n{}",
            serde_json::to_string(&Line { version: VERSION, attempt: attempt.clone() })?
        );
        self.file
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// The next run starts over.
    pub fn finish(self) {
        let _ = fs::remove_file(&self.path);
    }
}

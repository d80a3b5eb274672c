//! One project's prompt history and unsent draft. Neither is worth an error, so failures to read or
//! write are ignored.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::KnownSecrets;
use crate::os;
use crate::workspace::{Jsonl, create_private_folder};

const VERSION: u32 = 1;
/// How much of the end of the history is read.
const REMEMBERED_BYTES: u64 = 256 << 10;
const LONGEST_PROMPT: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    text: String,
}

/// The files that hold a project's prompts.
pub struct Prompts {
    folder: PathBuf,
    /// This process's draft file. It is locked, so an unlocked one was left by a process that has
    /// ended.
    draft: Option<(File, PathBuf)>,
}

impl Line {
    fn masked(text: &str) -> Self {
        Self { version: VERSION, text: KnownSecrets::all().masked(text).into() }
    }
}

/// Opens a draft. It is overwritten in place, so it is not opened for appending.
fn open_draft(path: PathBuf) -> Option<(File, PathBuf)> {
    create_private_folder(path.parent()?).ok()?;
    let file = File::options().create(true).truncate(false).write(true).mode(0o600).open(&path);
    Some((file.ok()?, path))
}

impl Prompts {
    /// The prompts in `folder`, which is where stepglass keeps what it knows of the project.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, draft: None }
    }

    fn sent(&self) -> Jsonl<Line> {
        Jsonl::at(self.folder.join("prompts.jsonl"))
    }

    /// The most recent prompts, oldest first.
    pub fn history(&self) -> Vec<String> {
        let sent = self.sent();
        let lines = sent.values_from(sent.size().saturating_sub(REMEMBERED_BYTES));
        lines.into_iter().flatten().map(|line| line.text).collect()
    }

    /// Adds `text` to the history, unless it is very long.
    pub fn remember(&self, text: &str) {
        if text.len() <= LONGEST_PROMPT {
            let _ = self.sent().append(&Line::masked(text));
        }
    }

    /// Takes over a draft that an earlier process left.
    pub fn adopt_draft(&mut self) -> Option<String> {
        let paths = os::list_dir(self.folder.join("drafts")).map(|entry| entry.path());
        self.draft = paths.filter_map(open_draft).find(|(file, _)| file.try_lock().is_ok());
        let lines = Jsonl::<Line>::at(self.draft.as_ref()?.1.clone()).values_from(0).ok()?;
        Some(lines.into_iter().next()?.text)
    }

    /// Saves `text` as this process's draft, or removes the draft if `text` is empty.
    pub fn save_draft(&mut self, text: &str) {
        if text.is_empty() {
            if let Some((_, path)) = self.draft.take() {
                let _ = fs::remove_file(path);
            }
            return;
        }
        if self.draft.is_none() {
            let path = self.folder.join(format!("drafts/{:016x}.jsonl", fastrand::u64(..)));
            self.draft = open_draft(path).inspect(|(file, _)| _ = file.try_lock());
        }
        if let Some((file, _)) = &self.draft
            && let Ok(line) = serde_json::to_string(&Line::masked(text)).map(|json| json + "\n")
        {
            // Only the first line is read, so a crash before the file is shortened does no harm.
            let written = file.write_all_at(line.as_bytes(), 0);
            let _ = written.and_then(|()| file.set_len(line.len() as u64));
        }
    }
}

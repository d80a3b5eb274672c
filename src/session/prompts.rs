//! What has been typed at one project's prompt: the prompts that were sent, and the draft.
//! None of it is worth an error, so what cannot be read or written is passed over.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::KnownSecrets;

const VERSION: u32 = 1;
/// Of the history, this much of the end is read.
const REMEMBERED_BYTES: u64 = 256 << 10;
const LONGEST_PROMPT: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    text: String,
}

pub struct Prompts {
    folder: PathBuf,
    /// This process's own. It is locked, so one that is not was left by a process that has ended.
    draft: Option<(File, PathBuf)>,
}

fn line(text: &str) -> String {
    serde_json::to_string(&Line { version: VERSION, text: KnownSecrets::all().masked(text).into() })
        .unwrap_or_default()
        + "\n"
}

fn texts(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes
        .split(|&byte| byte == b'\n')
        .flat_map(serde_json::from_slice::<Line>)
        .map(|line| line.text)
}

impl Prompts {
    /// `folder` is where stepglass keeps what it knows of the project.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, draft: None }
    }

    fn open(&self, path: &Path, append: bool) -> Option<File> {
        crate::workspace::create_private_folder(path.parent()?).ok()?;
        File::options().create(true).write(true).append(append).mode(0o600).open(path).ok()
    }

    /// Latest last.
    pub fn history(&self) -> Vec<String> {
        let mut bytes = Vec::new();
        let _ = File::open(self.folder.join("prompts.jsonl")).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(REMEMBERED_BYTES)))?;
            file.read_to_end(&mut bytes)
        });
        texts(&bytes).collect()
    }

    pub fn remember(&self, text: &str) {
        let file = (text.len() <= LONGEST_PROMPT)
            .then(|| self.open(&self.folder.join("prompts.jsonl"), true));
        file.flatten().into_iter().for_each(|mut file| drop(file.write_all(line(text).as_bytes())));
    }

    /// Takes over a draft that an earlier process left.
    pub fn adopt_draft(&mut self) -> Option<String> {
        let mut paths =
            fs::read_dir(self.folder.join("drafts")).ok()?.flatten().map(|it| it.path());
        self.draft = paths.find_map(|path| {
            Some((self.open(&path, false).filter(|it| it.try_lock().is_ok())?, path))
        });
        texts(&fs::read(&self.draft.as_ref()?.1).ok()?).next()
    }

    /// Only the first line is ever read, so the rest of a longer draft does no harm.
    pub fn save_draft(&mut self, text: &str) {
        if text.is_empty() {
            return self.draft.take().into_iter().for_each(|(_, path)| drop(fs::remove_file(path)));
        }
        if self.draft.is_none() {
            let path = self.folder.join(format!(
                "drafts/{}-{}.jsonl",
                jiff::Timestamp::now().as_second(),
                std::process::id()
            ));
            self.draft = self
                .open(&path, false)
                .inspect(|file| drop(file.try_lock()))
                .map(|file| (file, path));
        }
        if let Some(((file, _), line)) = self.draft.as_ref().zip(Some(line(text))) {
            let _ = file
                .write_all_at(line.as_bytes(), 0)
                .and_then(|()| file.set_len(line.len() as u64));
        }
    }
}

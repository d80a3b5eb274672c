//! Appends events to one session's log. A line, once written, is never touched again.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::Serialize;

use super::{Archive, VERSION};
use crate::bus::Event;

pub struct Log {
    archive: Archive,
    id: String,
    project: String,
    /// Opened by the first event, so a launch that asks nothing leaves no session behind.
    file: Option<File>,
    /// The last line may be torn, and the next must not be joined to it.
    torn: bool,
    is_discarded: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    event: &'a Event,
    /// Milliseconds since 1970.
    at: i64,
}

impl Log {
    pub fn new(archive: Archive, project: String) -> Self {
        let seed = format!("{} {}", jiff::Timestamp::now(), std::process::id());
        Self {
            archive,
            id: blake3::hash(seed.as_bytes()).to_hex()[..8].into(),
            project,
            file: None,
            torn: false,
            is_discarded: false,
        }
    }

    /// Goes on with a stored session of this project, and gives what it holds so far.
    pub fn resume(
        archive: Archive,
        project: String,
        id: &str,
    ) -> anyhow::Result<(Self, Vec<Event>)> {
        let id = archive.find(id)?;
        let path = archive.log_path(&id);
        let failed = || format!("cannot open {}", path.display());
        let opened = File::options().read(true).append(true).open(&path);
        let file = opened.with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("session {id} is open in another stepglass. Close that one first.");
        }
        let history = archive.load(&id)?;
        if let Some(Event::Session { project: home, .. }) = history.first()
            && *home != project
        {
            bail!("session {id} belongs to {home}. Start stepglass there to resume it.");
        }
        let mut last = [0];
        let end = file.metadata().with_context(failed)?.len();
        file.read_exact_at(&mut last, end.saturating_sub(1)).with_context(failed)?;
        let log = Self {
            archive,
            id,
            project,
            file: Some(file),
            torn: last != *b"\n",
            is_discarded: false,
        };
        Ok((log, history))
    }

    /// Nothing more is written to it.
    pub fn discard(&mut self) {
        self.is_discarded = true;
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn path(&self) -> PathBuf {
        self.archive.log_path(&self.id)
    }

    /// The event that opens this session.
    pub fn header(&self) -> Event {
        Event::Session { id: self.id.clone(), version: VERSION, project: self.project.clone() }
    }

    /// A change's content goes to the store ahead of the line that names it, and an acceptance is
    /// on the disk before this returns, since its effect comes next.
    pub fn append(&mut self, event: &Event) -> io::Result<()> {
        if self.is_discarded {
            return Ok(());
        }
        if let Some(change) = event.change() {
            self.archive.store.save(&change.files)?;
        }
        let file = match self.file.take() {
            Some(file) => file,
            None => self.create()?,
        };
        let file = self.file.insert(file);
        let separator = if self.torn { "\n" } else { "" };
        let text = format!("{separator}{}", line(event)?);
        self.torn = true;
        file.write_all(text.as_bytes())?;
        self.torn = false;
        match event {
            Event::Decision(decision) if decision.verdict.lets_through() => file.sync_data(),
            _ => Ok(()),
        }
    }

    fn create(&self) -> io::Result<File> {
        crate::workspace::create_private_folder(&self.archive.logs)?;
        let mut options = File::options();
        options.append(true).create_new(true).mode(0o600);
        let mut file = options.open(self.path())?;
        // Some network file systems have no locks. A log is still worth having there.
        let _ = file.try_lock();
        // A log without its header could never be read, and would block the next try.
        file.write_all(line(&self.header())?.as_bytes())
            .inspect_err(|_| drop(std::fs::remove_file(self.path())))?;
        Ok(file)
    }
}

fn line(event: &Event) -> io::Result<String> {
    let at = jiff::Timestamp::now().as_millisecond();
    Ok(serde_json::to_string(&Line { event, at })? + "\n")
}

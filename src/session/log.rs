//! Appends events to one session's log. A line, once written, is never touched again.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use super::quotes::Quotes;
use super::{Archive, LooseEnds, Stamped, VERSION};
use crate::bus::{Ending, Event, Fork, Home};
use crate::undo::ProjectId;
use crate::workspace::{create_private_folder, private_temporary};

/// The log of the session that is under way.
pub struct Log {
    archive: Archive,
    id: String,
    project: ProjectId,
    home: Home,
    /// Opened by the first event, so a launch that asks nothing leaves no session behind.
    file: Option<File>,
    /// The last line may be torn, and the next must not be joined to it.
    torn: bool,
    is_discarded: bool,
    /// `None` in a log that began in format 3, which has no quotes, and after a failed write.
    quotes: Option<Quotes>,
}

impl Log {
    /// The log of a new session. Nothing is written until its first event.
    pub fn new(archive: Archive, project: ProjectId) -> Self {
        Self {
            archive,
            id: format!("{:08x}", fastrand::u32(..)),
            home: project.home(),
            project,
            file: None,
            torn: false,
            quotes: Some(Quotes::default()),
            is_discarded: false,
        }
    }

    /// Gives the log another home, for a session that does not begin in the current folder.
    pub fn with_home(self, home: Home) -> Self {
        Self { home, ..self }
    }

    /// Goes on with a stored session of this project, and gives what it holds so far. A turn that
    /// broke off is closed, unless it did so in a review and the user is there, `attended`, to finish it.
    pub fn resume(
        archive: Archive,
        project: ProjectId,
        id: &str,
        attended: bool,
    ) -> Result<(Self, Vec<Event>)> {
        let id = archive.find(id)?;
        let path = archive.log_path(&id);
        let failed = || format!("cannot open {}", path.display());
        let file = File::options().read(true).append(true).open(&path).with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("session {id} is open in another stepglass. Close that one first.");
        }
        let mut history = archive.events(&id)?;
        let (home, version) = match history.first() {
            Some(Event::Session { imported: Some(imported), .. }) => bail!(imported.refusal(&id)),
            Some(Event::Session { home, version, .. }) => (home.clone(), *version),
            _ => (project.home(), VERSION),
        };
        match project.subfolder_of(&home) {
            Some(subfolder) if subfolder != *project.subfolder() => bail!(
                "session {id} works in another folder of this project. Resume it with `stepglass --resume {id}`."
            ),
            // Without a key, there is no telling whether the folder has only been renamed.
            None if home.key.is_some() || Path::new(&home.project).exists() => bail!(
                "session {id} belongs to another project, which was in {}. Start stepglass in that project to resume it.",
                home.project
            ),
            _ => {}
        }
        let mut last = [0];
        let end = file.metadata().with_context(failed)?.len();
        file.read_exact_at(&mut last, end.saturating_sub(1)).with_context(failed)?;
        let (torn, quotes) = (last != *b"\n", (version > 3).then(Quotes::default));
        let mut log =
            Self { id, home, file: Some(file), torn, quotes, ..Self::new(archive, project) };
        let ends = LooseEnds::of(history.iter());
        let is_in_review = ends.review().is_some() || ends.in_joint_review();
        if ends.in_turn() && !(attended && is_in_review) {
            let message = "stepglass was stopped in the middle of this turn.".into();
            let end = Event::End { ending: Ending::Stopped, message, reason: None };
            for event in ends.closing().into_iter().chain([end]) {
                log.append(&event)
                    .with_context(|| format!("cannot write to {}", path.display()))?;
                history.push(event);
            }
        }
        Ok((log, history))
    }

    /// Resumes the session `id` of the same project, or else starts a new one.
    pub fn sibling(&self, id: Option<&str>, attended: bool) -> Result<(Self, Vec<Event>)> {
        let (archive, project) = (self.archive.clone(), self.project.clone());
        match id {
            Some(id) => Self::resume(archive, project, id, attended),
            None => Ok((Self::new(archive, project), Vec::new())),
        }
    }

    /// The log of this session's subagent with this `number`. It writes nothing, as its events are logged here.
    pub fn of_subagent(&self, number: u32) -> Self {
        let log =
            Self::new(self.archive.clone(), self.project.clone()).with_home(self.home.clone());
        Self { id: format!("{}.{number}", self.id), is_discarded: true, ..log }
    }

    /// Writes the whole log of a fork that starts with `events` to a temporary file. It becomes a
    /// session when it is moved to [`Self::path`].
    pub fn stage_fork<'a>(
        &self,
        fork: Fork,
        events: impl Iterator<Item = &'a Stamped>,
    ) -> io::Result<NamedTempFile> {
        let header = line(&self.header_of(Some(fork)))?;
        let staged = private_temporary(&self.path(), header.as_bytes())?;
        let (mut output, mut quotes) = (io::BufWriter::new(staged), Quotes::default());
        for Stamped { event, at } in events {
            let packed = quotes.pack(event);
            let stamped = Stamped { event: packed.as_ref().unwrap_or(event), at: *at };
            serde_json::to_writer(&mut output, &stamped)?;
            output.write_all(b"\n")?;
        }
        let staged = output.into_inner()?;
        staged.as_file().sync_data().map(|()| staged)
    }

    /// Makes the log drop every further event.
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
        self.header_of(None)
    }

    fn header_of(&self, fork: Option<Fork>) -> Event {
        Event::Session {
            id: self.id.clone(),
            version: VERSION,
            home: self.home.clone(),
            fork,
            imported: None,
        }
    }

    /// Adds `event` to the log. A change's content goes to the store ahead of the line that names
    /// it, and an acceptance is on the disk before this returns, since its effect comes next.
    pub fn append(&mut self, event: &Event) -> io::Result<()> {
        if self.is_discarded {
            return Ok(());
        }
        if let Some(change) = event.change() {
            self.archive.store.save(&change.files)?;
        } else if let Event::FullOutput { output } = event.unwrapped() {
            self.archive.store.add(output)?;
        }
        for picture in event.pictures() {
            self.archive.store.add(&picture.content)?;
        }
        let file = self.file.take().map_or_else(|| self.create(), Ok)?;
        let file = self.file.insert(file);
        let separator = if self.torn { "\n" } else { "" };
        let packed = self.quotes.as_mut().and_then(|quotes| quotes.pack(event));
        let text = format!("{separator}{}", line(packed.as_ref().unwrap_or(event))?);
        self.torn = true;
        // No later line may quote one that is not there.
        file.write_all(text.as_bytes()).inspect_err(|_| self.quotes = None)?;
        self.torn = false;
        match event {
            Event::Decision(decision) if decision.verdict.allows_effect() => file.sync_data(),
            _ => Ok(()),
        }
    }

    fn create(&self) -> io::Result<File> {
        create_private_folder(&self.archive.logs)?;
        let mut file =
            File::options().append(true).create_new(true).mode(0o600).open(self.path())?;
        // Some network file systems have no locks. A log is still worth having there.
        let _ = file.try_lock();
        // A log without its header could never be read, and would block the next try.
        file.write_all(line(&self.header())?.as_bytes())
            .inspect_err(|_| drop(std::fs::remove_file(self.path())))?;
        Ok(file)
    }
}

fn line(event: &Event) -> io::Result<String> {
    Ok(serde_json::to_string(&Stamped::now(event))? + "\n")
}

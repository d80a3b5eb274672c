//! Lists, loads and deletes stored sessions.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, bail};
use blake3::Hash;
use jiff::Timestamp;

use super::quotes::Quotes;
use super::{Archive, Stamped, VERSION, lines};
use crate::bus::{Event, Home, SessionSummary};
use crate::undo::ProjectId;
use crate::{os, plain};

impl Archive {
    /// The sessions of `project`, or of all projects, latest first.
    pub fn list(&self, project: Option<&ProjectId>) -> Result<Vec<SessionSummary>> {
        let ids = self.ids()?.into_iter();
        let mut sessions: Vec<_> = ids.filter_map(|id| self.summary(id)).collect();
        sessions.retain(|session| {
            project.is_none_or(|project| project.subfolder_of(&session.home).is_some())
        });
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated));
        Ok(sessions)
    }

    /// Like [`Self::load`], without the times.
    pub fn events(&self, id: &str) -> Result<Vec<Event>> {
        Ok(self.load(id)?.into_iter().map(|line| line.event).collect())
    }

    /// The content that the sessions since `cutoff` show, and the checkpoints that they began from.
    pub fn content_since(&self, cutoff: Timestamp) -> Result<(HashSet<Hash>, Vec<Hash>)> {
        let (mut hashes, mut snapshots) = (HashSet::new(), Vec::new());
        for session in self.list(None)?.iter().filter(|session| session.updated >= cutoff) {
            for Stamped { mut event, .. } in self.read(session.id.clone())? {
                hashes.extend(event.blobs_mut().iter().filter_map(|blob| blob.hash()));
                if let Event::Snapshot { root } = event {
                    snapshots.extend(root.parse::<Hash>());
                }
            }
        }
        Ok((hashes, snapshots))
    }

    /// Shows `visit` the events whose lines are `wanted`, but no request. It reads what it can.
    pub fn skim(
        &self,
        id: &str,
        wanted: impl Fn(&str) -> bool + Sync,
        mut visit: impl FnMut(Event),
    ) {
        let parse = |line: &[u8]| {
            let is_request = line.starts_with(br#"{"type":"sent""#);
            let text = (!is_request).then(|| String::from_utf8_lossy(line))?;
            let event = wanted(&text).then(|| serde_json::from_str(&text))?.ok()?;
            Some(Stamped { event, at: 0 })
        };
        let _ = lines::read(&self.log_path(id), parse, |line| visit(line.event));
    }

    /// Deletes a session's log. Its forks have copies of their own, and its changes can still be undone.
    pub fn delete(&self, id: &str) -> Result<()> {
        let path = self.log_path(id);
        let failed = || format!("cannot delete {}", path.display());
        let file = File::open(&path).with_context(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("session {id} is open. Leave it first.");
        }
        fs::remove_file(&path).with_context(failed)
    }

    /// Every event of the session whose id starts with `id`. A damaged line costs only that line.
    pub fn load(&self, id: &str) -> Result<Vec<Stamped>> {
        self.read(self.find(id)?)
    }

    /// Reads the session with this whole `id`, so the folder need not be listed.
    fn read(&self, id: String) -> Result<Vec<Stamped>> {
        let path = self.log_path(&id);
        let (mut events, mut quotes) = (Vec::new(), Quotes::default());
        let add = |mut stamped: Stamped| {
            quotes.unpack(&mut stamped.event);
            for blob in stamped.event.blobs_mut() {
                blob.load_from(&self.store);
            }
            events.push(stamped);
        };
        lines::read(&path, |line| serde_json::from_slice(line).ok(), add)
            .with_context(|| format!("cannot read {}", path.display()))?;
        match events.first().map(|line| &line.event) {
            Some(Event::Session { version, .. }) if *version <= VERSION => {}
            Some(Event::Session { version, .. }) => bail!(
                "session {id} is in format {version}, and this stepglass reads up to {VERSION}. \
                 Upgrade stepglass to open it."
            ),
            // The header is damaged.
            Some(_) => {
                let home = Home::default();
                let header =
                    Event::Session { id, version: VERSION, home, fork: None, imported: None };
                events.insert(0, Stamped::now(header));
            }
            None => bail!("{} is not a session log: no line of it can be read", path.display()),
        }
        Ok(events)
    }

    /// The whole id of the one session that `prefix` names.
    pub fn find(&self, prefix: &str) -> Result<String> {
        let mut ids = self.ids()?;
        ids.retain(|id| !prefix.is_empty() && id.starts_with(prefix));
        match ids.as_slice() {
            [id] => Ok(id.clone()),
            [] => bail!("there is no session {prefix:?}. `stepglass sessions` lists them."),
            _ => bail!("{} sessions start with {prefix:?}. Give more of the id.", ids.len()),
        }
    }

    fn ids(&self) -> Result<Vec<String>> {
        let failed = || format!("cannot read {}", self.logs.display());
        let entries = os::if_found(fs::read_dir(&self.logs)).with_context(failed)?;
        let id =
            |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".jsonl")?.into());
        // To open a pipe would never end.
        let files = entries.into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
        Ok(files.filter_map(id).collect())
    }

    /// Describes a session from the first two lines of its log, so a listing does not slow down as sessions grow.
    pub fn summary(&self, id: String) -> Option<SessionSummary> {
        let file = File::open(self.log_path(&id)).ok()?;
        let updated = file.metadata().ok()?.modified().ok()?.try_into().ok()?;
        let mut lines = BufReader::new(file).split(b'\n');
        let mut next = || serde_json::from_slice::<Event>(&lines.next()?.ok()?).ok();
        let (home, fork, imported) = match next() {
            Some(Event::Session { home, fork, imported, .. }) => (home, fork, imported),
            _ => Default::default(),
        };
        let task = match next() {
            Some(Event::Prompt { text }) => plain::one_line(&text, 300),
            _ => String::new(),
        };
        Some(SessionSummary {
            id,
            home,
            task,
            updated,
            fork,
            imported,
            depth: 0,
            digest: None,
            excerpt: None,
            fate: None,
        })
    }
}

//! Lists and loads stored sessions.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};

use anyhow::{Context, bail};

use super::{Archive, VERSION};
use crate::bus::{Event, FileChange, SessionSummary};

impl Archive {
    /// The sessions of `project`, or of all projects, latest first.
    pub fn list(&self, project: Option<&str>) -> anyhow::Result<Vec<SessionSummary>> {
        let ids = self.ids()?.into_iter();
        let mut sessions: Vec<_> = ids.filter_map(|id| self.summary(id)).collect();
        sessions.retain(|session| project.is_none_or(|project| session.project == project));
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated));
        Ok(sessions)
    }

    /// Every event of the session whose id starts with `id`, with the content of its changes.
    pub fn load(&self, id: &str) -> anyhow::Result<Vec<Event>> {
        let mut events = self.events(id)?;
        events
            .iter_mut()
            .filter_map(Event::change_mut)
            .for_each(|it| self.store.fill(&mut it.files));
        Ok(events)
    }

    /// The content that the sessions since `cutoff` show.
    pub fn content_since(&self, cutoff: jiff::Timestamp) -> anyhow::Result<HashSet<blake3::Hash>> {
        let mut hashes = HashSet::new();
        for session in self.list(None)?.iter().filter(|session| session.updated >= cutoff) {
            let events = self.events(&session.id)?;
            let files = events.iter().filter_map(Event::change).flat_map(|change| &change.files);
            hashes.extend(files.flat_map(FileChange::versions).filter_map(|it| it.content.hash()));
        }
        Ok(hashes)
    }

    /// A damaged line costs only that line.
    fn events(&self, id: &str) -> anyhow::Result<Vec<Event>> {
        let path = self.log_path(&self.find(id)?);
        let failed = || format!("cannot read {}", path.display());
        let bytes = fs::read(&path).with_context(failed)?;
        let lines = bytes.split(|&byte| byte == b'\n');
        let events: Vec<Event> = lines.flat_map(serde_json::from_slice).collect();
        match events.first() {
            Some(Event::Session { version, .. }) if *version <= VERSION => {}
            Some(Event::Session { version, .. }) => bail!(
                "session {id} is in format {version}, and this stepglass reads up to {VERSION}. \
                 Upgrade stepglass to open it."
            ),
            _ => bail!("{} is not a session log: its first line is damaged", path.display()),
        }
        Ok(events)
    }

    /// The whole id of the one session that `prefix` names.
    pub(super) fn find(&self, prefix: &str) -> anyhow::Result<String> {
        let mut ids = self.ids()?;
        ids.retain(|id| !prefix.is_empty() && id.starts_with(prefix));
        match ids.as_slice() {
            [id] => Ok(id.clone()),
            [] => bail!("there is no session {prefix:?}. `stepglass sessions` lists them."),
            _ => bail!("{} sessions start with {prefix:?}. Give more of the id.", ids.len()),
        }
    }

    fn ids(&self) -> anyhow::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.logs) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.with_context(|| format!("cannot read {}", self.logs.display()))?,
        };
        let id =
            |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".jsonl")?.into());
        Ok(entries.flatten().filter_map(id).collect())
    }

    /// Reads only the first two lines, so a listing does not slow down as sessions grow.
    fn summary(&self, id: String) -> Option<SessionSummary> {
        let file = File::open(self.log_path(&id)).ok()?;
        let updated = file.metadata().ok()?.modified().ok()?.try_into().ok()?;
        let mut lines = BufReader::new(file).split(b'\n');
        let mut next = || serde_json::from_slice::<Event>(&lines.next()?.ok()?).ok();
        let Event::Session { project, .. } = next()? else {
            return None;
        };
        let task = match next() {
            Some(Event::Prompt { text }) => crate::plain::gist(&text, 300),
            _ => String::new(),
        };
        Some(SessionSummary { id, project, task, updated })
    }
}

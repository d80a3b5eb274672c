//! The logs that other agents keep of a project in their usual folders. Each is imported when it is first opened.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::format::Source;
use super::{Destination, import};
use crate::bus::{Event, Import, Search, SessionSummary};
use crate::config::KnownSecrets;
use crate::session::{Archive, Stamped};
use crate::{os, plain};

/// How many of the latest logs of one agent are offered, and how many of Codex's are looked at for that.
const MOST_OFFERED: usize = 200;
const MOST_LOOKED_AT: usize = 5000;
/// How far into a log its first prompt is looked for, in lines.
const MOST_LINES: usize = 500;

/// The logs that have been found, until they are to be looked for again.
#[derive(Default)]
pub struct Offers(Mutex<Option<Vec<SessionSummary>>>);

impl Offers {
    pub fn forget(&self) {
        os::lock(&self.0).take();
    }

    /// Adds to `hits` the logs that have not been imported, and whose first prompt matches `search`.
    pub fn add_to(
        &self,
        hits: &mut Vec<SessionSummary>,
        search: &Search,
        destination: &Destination,
    ) {
        let (archive, words) =
            (Archive::at(&destination.folders.data), search.words.to_lowercase());
        let is_wanted = |offer: &&SessionSummary| {
            let text =
                format!("{} {}", offer.task, offer.imported.iter().map(|it| &it.agent).join(""))
                    .to_lowercase();
            search.only.is_none()
                && words.split_whitespace().all(|word| text.contains(word))
                && !archive.log_path(&offer.id).exists()
        };
        hits.extend(
            os::lock(&self.0)
                .get_or_insert_with(|| find(destination))
                .iter()
                .filter(is_wanted)
                .cloned(),
        );
        if words.trim().is_empty() {
            hits.sort_by_key(|session| std::cmp::Reverse(session.updated));
        }
    }

    /// Imports the log with this `id`, if it is on offer and has changed since any earlier import.
    pub fn take_up(&self, id: &str, destination: &Destination) -> Result<()> {
        let offer = os::lock(&self.0)
            .iter()
            .flatten()
            .find(|offer| offer.id == id)
            .and_then(|offer| offer.imported.clone());
        let Some(Import { file, .. }) = offer else { return Ok(()) };
        if modified(&Archive::at(&destination.folders.data).log_path(id)) < modified(file.as_ref())
        {
            import(file.as_ref(), destination, false)?;
        }
        Ok(())
    }
}

fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn find(destination: &Destination) -> Vec<SessionSummary> {
    let (Some(home), project) = (&destination.folders.home, &destination.home.project) else {
        return Vec::new();
    };
    let folder = |variable: &str, usual: &str| os::env_path(variable).unwrap_or(home.join(usual));
    let dashed = project.replace(|sign: char| !sign.is_ascii_alphanumeric(), "-");
    let claude = latest(
        &folder("CLAUDE_CONFIG_DIR", ".claude").join("projects").join(dashed),
        1,
        MOST_OFFERED,
    );
    let dashed = format!("--{}--", project.trim_start_matches('/').replace(['/', '\\', ':'], "-"));
    let pi = latest(
        &folder("PI_CODING_AGENT_DIR", ".pi/agent").join("sessions").join(dashed),
        1,
        MOST_OFFERED,
    );
    // Codex keeps the logs of all projects together, by their dates.
    let name = serde_json::Value::from(project.as_str()).to_string();
    let names_project = |path: &PathBuf| {
        os::read_start(path, 4096)
            .is_some_and(|start| memchr::memmem::find(&start, name.as_bytes()).is_some())
    };
    let codex = latest(&folder("CODEX_HOME", ".codex").join("sessions"), 4, MOST_LOOKED_AT)
        .into_iter()
        .filter(names_project);
    Vec::from_iter(chain!(claude, pi, codex.take(MOST_OFFERED)))
        .par_iter()
        .filter_map(|path| summary(path, destination))
        .collect()
}

/// The `most` recent logs that lie up to `depth` levels below `folder`.
fn latest(folder: &Path, depth: usize, most: usize) -> Vec<PathBuf> {
    let walk =
        ignore::WalkBuilder::new(folder).standard_filters(false).max_depth(Some(depth)).build();
    let logs = walk
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.extension() == Some("jsonl".as_ref()));
    logs.sorted_by_cached_key(|path| std::cmp::Reverse(modified(path))).take(most).collect()
}

fn summary(path: &Path, Destination { home, .. }: &Destination) -> Option<SessionSummary> {
    // Two folders may have one name with dashes.
    let source = Source::open(path).ok().filter(|source| {
        source.folder.as_ref().is_none_or(|folder| Path::new(folder).starts_with(&home.project))
    })?;
    let (mut task, mut lines) = (None, 0);
    let mut find_prompt = |events: Vec<Stamped>| {
        let prompt =
            |line: Stamped| if let Event::Prompt { text } = line.event { Some(text) } else { None };
        (task, lines) = (task.take().or(events.into_iter().find_map(prompt)), lines + 1);
        Ok(task.is_none() && lines < MOST_LINES)
    };
    source.read(&mut find_prompt).ok()?;
    Some(SessionSummary {
        task: plain::one_line(&KnownSecrets::all().masked(&task?), 300),
        updated: source.modified.try_into().ok()?,
        imported: Some(Import {
            agent: source.agent.name,
            file: source.path.to_string_lossy().into(),
        }),
        id: source.id,
        home: home.clone(),
        fork: None,
        depth: 0,
        digest: None,
        excerpt: None,
        fate: None,
    })
}

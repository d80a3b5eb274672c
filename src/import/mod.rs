//! Reads the logs of other agents as read-only sessions. A log streams through, so its size costs no memory.
//! None of these formats but ATIF is a promise of its makers, so whatever is not known is skipped and counted.

mod atif;
mod claude;
mod codex;
mod diffs;
mod format;
mod offers;
mod pi;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

pub use offers::Offers;

use crate::bus::{Home, Import};
use crate::config::{Folders, KnownSecrets};
use crate::locale::t;
use crate::plain;
use crate::secrets::{EnvFiles, Reach};
use crate::session::{Archive, ImportedLog, Stamped};
use crate::trace::masked;
use format::Source;

/// The project whose list of sessions an import joins, and where those are kept.
pub struct Destination {
    pub folders: Folders,
    pub home: Home,
}

/// What has come of an import.
pub struct Report {
    pub id: String,
    agent: String,
    steps: u32,
    /// How many lines of each kind were of no use.
    skipped: BTreeMap<String, u64>,
}

impl Report {
    pub fn describe(&self) -> String {
        let summary = t!("import-summary", steps = self.steps, agent = &self.agent);
        let kinds = self.skipped.iter().sorted_by_key(|(_, count)| std::cmp::Reverse(**count));
        let kinds = plain::join_truncated(
            &Vec::from_iter(kinds.map(|(kind, count)| format!("{count} {kind}"))),
            6,
        );
        match self.skipped.values().sum::<u64>() {
            0 => summary,
            count => format!("{summary} {}", t!("import-skipped", count, kinds)),
        }
    }
}

/// Imports the log at `path`, in place of an earlier import of the same. With `only_read`, nothing is stored.
pub fn import(path: &Path, destination: &Destination, only_read: bool) -> Result<Report> {
    const UNSAVED: &str = "cannot save the session";
    let Destination { folders, home } = destination;
    let (source, file) = (Source::open(path)?, path.display().to_string());
    folders.note_secrets();
    for project in [Some(&home.project), source.folder.as_ref()].into_iter().flatten().unique() {
        if Path::new(project).is_absolute() {
            KnownSecrets::note(EnvFiles::of(project.as_ref()).look(Reach::Far));
        }
    }
    let (secrets, agent) = (KnownSecrets::all(), source.agent.name.clone());
    let imported =
        Import { agent: secrets.masked(&agent).into(), file: source.path.to_string_lossy().into() };
    let begin =
        || ImportedLog::begin(&Archive::at(&folders.data), &source.id, home.clone(), imported);
    let mut log = (!only_read).then(begin).transpose().context(UNSAVED)?;
    let mut is_empty = true;
    let mut save = |mut batch: Vec<Stamped>| {
        is_empty &= batch.is_empty();
        batch.par_iter_mut().try_for_each(|line| {
            masked(&line.event, &secrets)?.into_iter().for_each(|event| line.event = event);
            serde_json::Result::Ok(())
        })?;
        if let Some(log) = &mut log {
            batch.iter().try_for_each(|line| log.append(line)).context(UNSAVED)?;
        }
        anyhow::Ok(true)
    };
    let steps = source.read(&mut save).with_context(|| format!("cannot import {file}"))?;
    ensure!(!is_empty, t!("import-no-conversation", file, agent = &agent));
    let report =
        Report { id: source.id.clone(), agent, steps: steps.count, skipped: steps.skipped };
    log.map(|log| log.finish(source.modified)).transpose().context(UNSAVED)?;
    Ok(report)
}

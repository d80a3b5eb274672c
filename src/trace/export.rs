//! A recording as it may leave this machine.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rayon::prelude::*;

use super::{Trace, masked};
use crate::bus::{Blob, Cause, Event, FileChange, Proposal};
use crate::config::{Folders, KnownSecrets};
use crate::secrets::{EnvFiles, Reach};
use crate::session::{Archive, Stamped};
use crate::workspace::Version;

/// A file that starts or ends with a secret file is a copy of it, unless that is shorter than this.
const SHORTEST_PART: usize = 16;

impl Trace {
    /// Opens a session for an export. The secrets that its project and the user's settings have today
    /// are masked too, and it holds no content of the files that [`Withheld`] names.
    pub fn export(folders: &Folders, id: &str) -> anyhow::Result<(Self, Withheld)> {
        folders.note_secrets();
        let mut recording = Self::load(&Archive::at(&folders.data), id)?;
        let mut files = EnvFiles::of(recording.home.project.as_ref());
        let found = files.look(Reach::Far);
        KnownSecrets::note(found.clone());
        recording.keys.extend(found);
        let withheld = Withheld::of(&recording, &files);
        // A request is pieced together from several events, so it is masked once it is whole.
        let lines = recording.events.par_iter_mut();
        lines.filter(|line| !matches!(line.event, Event::Sent(_))).try_for_each(|line| {
            if let Some(event) =
                masked(&line.event, &recording.keys).context("cannot mask a secret")?
            {
                line.event = event;
            }
            anyhow::Ok(())
        })?;
        for change in recording.events.iter_mut().filter_map(|line| line.event.change_mut()) {
            for file in change.files.iter_mut().filter(|file| withheld.covers(file)) {
                *file = file.bare();
            }
        }
        recording.withheld.clone_from(&withheld.paths);
        Ok((recording.folded(), withheld))
    }
}

/// The likely secrets that a session changed, and that nobody agreed to read, and their copies.
pub struct Withheld {
    project: PathBuf,
    /// Those that were read with approval, and those that the model wrote from nothing.
    cleared: HashSet<PathBuf>,
    /// Those that the log names.
    pub paths: BTreeSet<String>,
    /// What such files hold, or held during the session.
    contents: Vec<Blob>,
}

impl Withheld {
    fn of(recording: &Trace, present: &EnvFiles) -> Self {
        let project = PathBuf::from(&recording.home.project);
        let (mut cleared, mut asked) = (HashSet::new(), None);
        let (mut secrets, mut touched) = (Vec::new(), HashSet::new());
        for Stamped { event, .. } in &recording.events {
            match event {
                Event::Proposal { id, proposal: Proposal::Read { path, .. }, .. } => {
                    asked = Some((*id, Path::new(path)))
                }
                Event::Decision(decision) if decision.verdict.allows_effect() => {
                    let read = asked.take().filter(|(id, _)| *id == decision.id);
                    cleared.extend(read.map(|(_, path)| path.to_owned()));
                }
                _ => {}
            }
            for file in files_of(event).filter(|file| file.is_secret()) {
                if !is_models(event) || file.before.is_some() {
                    touched.insert(file.path.to_string());
                }
                secrets.push(file.path.to_string());
            }
        }
        let written = secrets.iter().filter(|path| !touched.contains(*path));
        cleared.extend(written.map(|path| project.join(path)));
        let paths = secrets.into_iter().filter(|path| !cleared.contains(&project.join(path)));
        let paths = paths.collect();
        let unread = present.contents().filter(|(path, _)| !cleared.contains(*path));
        let contents = unread.map(|(_, bytes)| Blob::new(bytes)).collect();
        let mut withheld = Self { paths, project, cleared, contents };
        withheld.add_copies(recording);
        withheld
    }

    /// Follows the content of secret files to other names, through any number of moves and edits.
    fn add_copies(&mut self, recording: &Trace) {
        let events = || recording.events.iter().map(|line| &line.event);
        for file in events().flat_map(files_of) {
            if self.paths.contains(file.path.as_str()) {
                for version in file.versions() {
                    self.add_content(version);
                }
            }
        }
        for event in events() {
            for file in files_of(event) {
                // A secret file often starts as a copy of its sample, which makes no secret of that.
                let holds = |side: &Option<Version>| side.iter().any(|version| self.holds(version));
                let is_overwritten =
                    !is_models(event) && holds(&file.after) && !holds(&file.before);
                if self.covers(file) || is_overwritten && file.is_sample() {
                    self.paths.insert(file.path.to_string());
                    if let Some(version) = &file.after {
                        self.add_content(version);
                    }
                }
            }
        }
    }

    fn add_content(&mut self, version: &Version) {
        if version.is_file() && !self.contents.contains(&version.content) {
            self.contents.push(version.content.clone());
        }
    }

    fn holds(&self, version: &Version) -> bool {
        let bytes = version.content.bytes().unwrap_or_default();
        let mut secrets = self.contents.iter().filter_map(Blob::bytes);
        !bytes.trim_ascii().is_empty()
            && secrets.any(|secret| match secret.len() < SHORTEST_PART {
                true => bytes == secret,
                false => bytes.starts_with(secret) || bytes.ends_with(secret),
            })
    }

    /// Whether an export leaves out the lines of `file`, which may also be one that only the ledger knows of.
    pub fn covers(&self, file: &FileChange) -> bool {
        let is_copy = || {
            !self.contents.is_empty()
                && !file.is_sample()
                && file.versions().any(|version| self.holds(version))
        };
        self.paths.contains(file.path.as_str())
            || !self.cleared.contains(&self.project.join(&file.path))
                && (file.is_secret() || is_copy())
    }
}

fn files_of(event: &Event) -> impl Iterator<Item = &FileChange> {
    event.change().into_iter().flat_map(|change| &change.files)
}

fn is_models(event: &Event) -> bool {
    matches!(event, Event::Proposal { .. } | Event::Changed { by: Cause::Edit, .. })
}

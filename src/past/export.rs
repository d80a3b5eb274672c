//! A recording as it may leave this machine.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::{Recording, masked};
use crate::bus::{Cause, Event, FileChange, Proposal};
use crate::config::{Folders, Keys};
use crate::secrets::{EnvFiles, Reach};
use crate::session::{Archive, Stamped};

impl Recording {
    /// Opens a session for an export. The secrets that its project and the user's settings have today
    /// are masked too, and it holds no content of the files that [`Withheld`] names.
    pub fn export(folders: &Folders, id: &str) -> anyhow::Result<(Self, Withheld)> {
        folders.note_secrets();
        let mut recording = Self::open(&Archive::at(&folders.data), id)?;
        let found = EnvFiles::of(recording.home.project.as_ref()).look(Reach::Far);
        Keys::note(found.clone());
        recording.keys.extend(found);
        let withheld = Withheld::of(&recording);
        // A request is pieced together from several events, so it is masked once it is whole.
        for line in recording.events.iter_mut().filter(|line| !matches!(line.event, Event::Sent(_)))
        {
            if let Some(event) =
                masked(&line.event, &recording.keys).context("cannot mask a secret")?
            {
                line.event = event;
            }
        }
        for change in recording.events.iter_mut().filter_map(|line| line.event.change_mut()) {
            for file in change.files.iter_mut().filter(|file| withheld.covers(file)) {
                *file = file.bare();
            }
        }
        Ok((recording, withheld))
    }
}

/// The likely secrets that a session changed, and that nobody agreed to read.
pub struct Withheld {
    project: PathBuf,
    /// Those that were read with approval, and those that the model wrote from nothing.
    cleared: HashSet<PathBuf>,
    /// Those that the log names.
    pub paths: BTreeSet<String>,
}

impl Withheld {
    fn of(recording: &Recording) -> Self {
        let project = PathBuf::from(&recording.home.project);
        let (mut cleared, mut asked) = (HashSet::new(), None);
        let (mut secrets, mut touched) = (Vec::new(), HashSet::new());
        for Stamped { event, .. } in &recording.events {
            match event {
                Event::Proposal { id, proposal: Proposal::Read { path, .. }, .. } => {
                    asked = Some((*id, Path::new(path)))
                }
                Event::Decision(decision) if decision.verdict.lets_through() => {
                    let read = asked.take().filter(|(id, _)| *id == decision.id);
                    cleared.extend(read.map(|(_, path)| path.to_owned()));
                }
                _ => {}
            }
            let is_models =
                matches!(event, Event::Proposal { .. } | Event::Changed { by: Cause::Edit, .. });
            let files = event.change().into_iter().flat_map(|change| &change.files);
            for file in files.filter(|file| file.is_secret()) {
                if !is_models || file.before.is_some() {
                    touched.insert(file.path.to_string());
                }
                secrets.push(file.path.to_string());
            }
        }
        let written = secrets.iter().filter(|path| !touched.contains(*path));
        cleared.extend(written.map(|path| project.join(path)));
        let paths = secrets.into_iter().filter(|path| !cleared.contains(&project.join(path)));
        Self { paths: paths.collect(), project, cleared }
    }

    /// `file` may also be one that only the ledger knows of.
    pub fn covers(&self, file: &FileChange) -> bool {
        self.paths.contains(file.path.as_str())
            || file.is_secret() && !self.cleared.contains(&self.project.join(&file.path))
    }
}

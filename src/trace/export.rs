//! Prepares a trace for leaving this machine.

use anyhow::Context;
use rayon::prelude::*;

use super::record::split_id;
use super::withheld::Withheld;
use super::{Trace, masked};
use crate::bus::Event;
use crate::config::{Folders, KnownSecrets};
use crate::secrets::{EnvFiles, Reach};
use crate::session::Archive;

impl Trace {
    /// Opens a session for an export. The secrets that its project and the user's settings have today
    /// are masked too, and it holds no content of the files that [`Withheld`] names.
    pub fn export(folders: &Folders, id: &str) -> anyhow::Result<Self> {
        folders.note_secrets();
        let (session, subagent) = split_id(id);
        let mut trace = Self::load(&Archive::at(&folders.data), session)?;
        let Self { home, events, secrets, withheld, .. } = &mut trace;
        let mut files = EnvFiles::of(home.project.as_ref());
        let found = files.look(Reach::Far);
        KnownSecrets::note(found.clone());
        secrets.extend(found);
        *withheld = Withheld::of(events, home.project.clone().into(), &files);
        withheld.strip_calls(events);
        // A request is pieced together from several events, so it is masked once it is whole.
        let lines =
            events.par_iter_mut().filter(|line| !matches!(line.event.unwrapped(), Event::Sent(_)));
        lines.try_for_each(|line| {
            if let Some(event) = masked(&line.event, secrets).context("cannot mask a secret")? {
                line.event = event;
            }
            anyhow::Ok(())
        })?;
        for change in events.iter_mut().filter_map(|line| line.event.change_mut()) {
            for file in change.files.iter_mut().filter(|file| withheld.covers(file)) {
                *file = file.bare();
            }
        }
        trace.folded_or(subagent)
    }
}

//! Finds the files that have changed on disk between two checks. A server caches those that are not open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::os;
use crate::workspace::{ProjectPath, Workspace};

/// The time and the size of each of the project's files, by absolute path.
#[derive(Default)]
pub struct Files(HashMap<PathBuf, (SystemTime, u64)>);

/// The numbers are the protocol's.
#[derive(Clone, Copy)]
pub enum FileEvent {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

impl Files {
    pub fn of(workspace: &Workspace) -> Self {
        let found = Mutex::new(HashMap::new());
        let visit = |path: &Path, _: &Path| {
            let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len())));
            os::lock(&found).extend(stamp.map(|stamp| (path.to_owned(), stamp)));
            true
        };
        // If the project cannot be walked, the server is left to notice changes by itself.
        let _ = workspace.visit(&ProjectPath::top(), None, false, || visit);
        Self(std::mem::take(&mut os::lock(&found)))
    }

    pub fn changes_since<'a>(
        &'a self,
        before: &'a Self,
    ) -> impl Iterator<Item = (&'a PathBuf, FileEvent)> {
        let present = self.0.iter().filter_map(|(path, stamp)| match before.0.get(path) {
            None => Some((path, FileEvent::Created)),
            Some(earlier) => (earlier != stamp).then_some((path, FileEvent::Changed)),
        });
        let gone = before.0.keys().filter(|path| !self.0.contains_key(*path));
        present.chain(gone.map(|path| (path, FileEvent::Deleted)))
    }
}

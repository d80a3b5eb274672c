//! Writes the log of a session that is read from another agent's. It appears whole, or not at all.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::{Archive, Stamped, VERSION};
use crate::bus::{Event, Home, Import};
use crate::workspace::{Store, private_temporary};

pub struct ImportedLog {
    output: BufWriter<NamedTempFile>,
    path: PathBuf,
    store: Store,
}

impl ImportedLog {
    /// Begins the session with this `id`. It will replace an earlier import, and no other session.
    pub fn begin(archive: &Archive, id: &str, home: Home, imported: Import) -> io::Result<Self> {
        if archive.summary(id.into()).is_some_and(|earlier| earlier.imported.is_none()) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let path = archive.log_path(id);
        let output = BufWriter::with_capacity(256 << 10, private_temporary(&path, b"")?);
        let mut log = Self { output, path, store: archive.store.clone() };
        let header = Event::Session {
            id: id.into(),
            version: VERSION,
            home,
            fork: None,
            imported: Some(imported),
        };
        log.append(&Stamped::now(header)).map(|()| log)
    }

    pub fn append(&mut self, line: &Stamped) -> io::Result<()> {
        if let Event::Changed { change, .. } = &line.event {
            let mut versions = change.files.iter().flat_map(|file| file.versions());
            versions.try_for_each(|version| self.store.add(&version.content))?;
        }
        serde_json::to_writer(&mut self.output, line)?;
        self.output.write_all(b"\n")
    }

    /// Saves it as a session that was last worked on at this `time`.
    pub fn finish(self, time: SystemTime) -> io::Result<()> {
        let file = self.output.into_inner()?;
        file.as_file().set_modified(time)?;
        file.persist(self.path).map(drop).map_err(Into::into)
    }
}

//! What a program does to the project, found by a checkpoint on either side of it.

use std::collections::BTreeSet;
use std::io;

use blake3::Hash;

use super::History;
use super::ledger::{Cause, Origin, Record};
use super::pending::Pending;
use crate::workspace::{Change, Checkpoint, Difference, FileChange};

pub struct Watch {
    record: Record,
    /// `None` where there is no checkpoint.
    before: Option<(Hash, Pending)>,
}

impl Watch {
    /// To be called every second or so. After a crash it tells the program's work from the user's.
    pub fn beat(&self) {
        self.before.iter().for_each(|(_, pending)| pending.touch());
    }
}

impl History {
    /// Call this just before the program starts.
    pub fn watch(
        &self,
        origin: &Origin,
        cause: Cause,
        checkpoint: &Checkpoint,
    ) -> io::Result<Watch> {
        let mut record = Record::new(origin, cause, &[]);
        record.checkpoint = checkpoint.root.map(|root| root.to_string());
        let before = checkpoint.root.map(|root| self.begin(&record).map(|pending| (root, pending)));
        Ok(Watch { before: before.transpose()?, record })
    }

    /// Records what the program changed, and gives that. The files that `known` has just written are
    /// looked at too, as a checkpoint may not cover them.
    pub fn close(&self, watch: Watch, known: &Change) -> io::Result<Difference> {
        let Watch { mut record, before } = watch;
        let mut difference = match &before {
            Some((root, _)) => self.checkpoints().since(*root, record.time())?,
            None => Difference::unknown(),
        };
        let covered: BTreeSet<_> = difference.files.iter().map(|file| file.path.clone()).collect();
        for file in &known.files {
            if !covered.contains(&file.path)
                && let Ok(found) = self.workspace.version(&file.path)
                && found != file.after
                && !file.is_folder()
            {
                difference.beyond.retain(|path| path != file.path.as_str());
                difference.files.push(FileChange::between(
                    file.path.clone(),
                    file.after.clone(),
                    found,
                ));
            }
        }
        self.store.save(&difference.files)?;
        record.set_files(&difference.files);
        record.beyond.clone_from(&difference.beyond);
        if !difference.files.is_empty() || !record.beyond.is_empty() {
            self.append(&record)?;
        }
        before.into_iter().for_each(|(_, pending)| pending.end());
        Ok(difference)
    }

    /// `files` with their hunks, as far as they can be shown.
    pub fn shown(&self, mut files: Vec<FileChange>) -> Change {
        self.store.fill(&mut files);
        Change { files: files.into_iter().map(FileChange::compared).collect() }
    }
}

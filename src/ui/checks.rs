//! What the language servers say of the change under review, placed on the lines of its diff.

use std::collections::{BTreeMap, HashMap};

use crate::bus::{Change, CheckState, Diagnostic};

/// The errors that the parts of a review which are not rejected would add.
#[derive(Default)]
pub struct Checks {
    /// What was last asked about. Answers to anything else are stale.
    asked: Option<Asked>,
    servers: BTreeMap<String, Progress>,
    errors: Vec<Placed>,
    /// An installed server that the user may turn on.
    pub offer: Option<String>,
}

struct Asked {
    serial: u64,
    revision: usize,
    taken: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Running,
    Complete,
    /// It has not checked every file.
    Partial,
}

/// An error, and where the diff has its line.
pub struct Placed {
    pub diagnostic: Diagnostic,
    /// It is `None` for a file that the change leaves alone.
    pub place: Option<Place>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub file: usize,
    /// The number of the line on the old side or, if the change adds it, on the new side.
    pub numbers: [Option<usize>; 2],
    /// The part that adds the line, if one does.
    part: Option<usize>,
}

impl Placed {
    /// The part that adds its line, if one does.
    pub fn part(&self) -> Option<usize> {
        self.place?.part
    }

    /// Whether it is on the line of `file` that has these old and new numbers.
    pub fn is_on(&self, file: usize, numbers: [Option<usize>; 2]) -> bool {
        self.place.is_some_and(|place| {
            place.file == file
                && (0..2)
                    .any(|side| numbers[side].is_some() && numbers[side] == place.numbers[side])
        })
    }
}

impl Checks {
    /// Notes that the check `serial` is about to ask about these parts, unless the latest one did.
    pub fn begin(&mut self, serial: u64, revision: usize, taken: &[bool]) -> bool {
        if self
            .asked
            .as_ref()
            .is_some_and(|asked| asked.revision == revision && asked.taken == taken)
        {
            return false;
        }
        let asked = Some(Asked { serial, revision, taken: taken.into() });
        *self = Self { asked, offer: self.offer.take(), ..Self::default() };
        true
    }

    /// Has the same parts checked again, as the servers have changed.
    pub fn renew(&mut self) {
        *self = Self::default();
    }

    /// Takes in how far `server` is with the check `serial` of `change`.
    pub fn update(&mut self, change: &Change, serial: u64, server: String, state: CheckState) {
        let Some(asked) = self.asked.as_ref().filter(|asked| asked.serial == serial) else {
            return;
        };
        let (errors, progress) = match state {
            CheckState::Running => (Vec::new(), Progress::Running),
            CheckState::Done { errors, is_complete: true } => (errors, Progress::Complete),
            CheckState::Done { errors, .. } => (errors, Progress::Partial),
            CheckState::Failed => {
                self.servers.remove(&server);
                return;
            }
        };
        self.servers.insert(server, progress);
        let (mut files, mut first_part) = (HashMap::new(), 0);
        for (index, file) in change.shown() {
            files.insert(file.path.as_str(), (index, file, first_part));
            first_part += file.hunk_count().max(1);
        }
        self.errors.extend(errors.into_iter().map(|diagnostic| {
            let place = files.get(diagnostic.path.as_str()).map(|&(index, file, first_part)| {
                let taken = asked.taken.get(first_part..).unwrap_or_default();
                let (numbers, hunk) = file.locate(taken, diagnostic.line.saturating_sub(1));
                Place { file: index, numbers, part: hunk.map(|hunk| first_part + hunk) }
            });
            Placed { diagnostic, place }
        }));
    }

    pub fn errors(&self) -> &[Placed] {
        &self.errors
    }

    pub fn count_in(&self, file: usize) -> usize {
        self.errors
            .iter()
            .filter(|error| error.place.is_some_and(|place| place.file == file))
            .count()
    }

    /// The names of the servers that have come so far.
    pub fn servers(&self, progress: Progress) -> Vec<&str> {
        self.servers.iter().filter(|(_, own)| **own == progress).map(|(name, _)| &**name).collect()
    }
}

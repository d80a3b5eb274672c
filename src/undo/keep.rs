//! The changes that an undo leaves in place: someone else's, and any that may be the last copy of something.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::record::{Cause, Mark, Record};
use crate::git::Repository;
use crate::workspace::{FileChange, ProjectPath, Uncovered};

/// Why a file is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    OtherWriter,
    MovedIn,
    /// The file may be the last copy of the path that this holds.
    LastCopy(String),
    Stash,
    /// An ignored file that has changed since. It does not hold up the other files.
    ChangedSince,
    Database,
}

impl Reason {
    pub fn describe(&self) -> String {
        match self {
            Self::OtherWriter => "Kept, as another program seems to have written it".into(),
            Self::MovedIn => "Kept, as it was moved in from elsewhere and has no other copy".into(),
            Self::LastCopy(of) => format!("Kept, as it may be all that is left of {of}"),
            Self::Stash => "Kept, as it came from a stash that is gone".into(),
            Self::ChangedSince => "Kept, as it is an ignored file that has changed since".into(),
            Self::Database => {
                "Kept, as the database has changed since or was not saved whole".into()
            }
        }
    }
}

/// Decides which files of one record an undo must keep.
pub struct KeepRules<'a> {
    record: &'a Record,
    /// A path that is gone for good, and of which any new file may be a copy.
    lost: Option<String>,
    /// Existing files that were overwritten by a copy, each with its lost source.
    overwritten: HashMap<&'a ProjectPath, &'a str>,
    /// The files of the stash entries that it may have drawn on, and that are gone.
    unstashed: Vec<Option<HashSet<String>>>,
}

impl<'a> KeepRules<'a> {
    /// A keeper for each of `records`, which are to be reversed together.
    pub fn all(records: &[&'a Record], top: &Path, repository: Option<&Repository>) -> Vec<Self> {
        let git = repository.and_then(Repository::state);
        // A stash that the records made themselves held nothing that they do not bring back.
        let stashes = records.iter().find_map(|record| record.git.as_ref()).map(|git| &git.stashes);
        let is_spent = |stash: &String| {
            stashes.is_some_and(|first| first.contains(stash))
                && git.as_ref().is_some_and(|now| !now.stashes.contains(stash))
        };
        let (mut all_rules, mut removed) = (Vec::new(), None);
        for &record in records.iter().rev() {
            let is_gone = |uncovered: &Uncovered| match uncovered {
                Uncovered::Removed { path } if !top.join(path).exists() => Some(path.to_string()),
                _ => None,
            };
            removed = record.uncovered().iter().find_map(is_gone).or(removed);
            let program = record.program.as_ref();
            let sources = program.iter().flat_map(|program| &program.sources);
            let lost = Vec::from_iter(sources.filter(|source| source.is_lost(top)));
            let may_have_read_any = matches!(record.cause, Cause::Command | Cause::Job)
                && !program.is_some_and(|program| program.transparent);
            all_rules.push(Self {
                record,
                lost: (lost.first().map(|source| source.path.clone()))
                    .or(removed.clone().filter(|_| may_have_read_any)),
                overwritten: (lost.iter())
                    .flat_map(|source| source.copies.iter().map(|copy| (copy, &*source.path)))
                    .collect(),
                unstashed: (record.git.iter().flat_map(|git| &git.stashes))
                    .filter(|stash| program.is_some_and(|run| run.unstashes) && is_spent(stash))
                    .map(|stash| Some(repository?.stashed_paths(stash)?.into_iter().collect()))
                    .collect(),
            });
        }
        all_rules.reverse();
        all_rules
    }

    pub fn record(&self) -> &'a Record {
        self.record
    }

    /// Why the change that the record made to `file` has to stay, if it has to.
    pub fn reason(&self, file: &FileChange) -> Option<Reason> {
        let may_hold = |paths: &Option<HashSet<String>>| {
            paths.as_ref().is_none_or(|paths| paths.contains(file.path.as_str()))
        };
        match self.record.mark(&file.path) {
            Some(Mark::OtherWriter) => Some(Reason::OtherWriter),
            _ if file.after.is_none() || file.is_folder() => None,
            Some(Mark::MovedIn) => Some(Reason::MovedIn),
            _ if self.unstashed.iter().any(may_hold) => Some(Reason::Stash),
            _ if file.before.is_none() => self.lost.clone().map(Reason::LastCopy),
            _ => self.overwritten.get(&file.path).map(|source| Reason::LastCopy((*source).into())),
        }
    }
}

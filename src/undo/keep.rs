//! The changes that an undo leaves in place: someone else's, and any that may be the last copy of something.

use std::collections::{HashMap, HashSet};
use std::iter::repeat;

use super::record::{Cause, Mark, Record, Source};
use crate::git::Repository;
use crate::workspace::checkpoint::UncoveredKind::Removed;
use crate::workspace::{FileChange, ProjectPath, Workspace};

/// Why a file is kept. Each name is an attribute of the message `undo-left`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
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

/// Decides which files of one record an undo must keep.
pub struct KeepRules<'a> {
    record: &'a Record,
    /// A path that is gone for good, and of which any new file may be a copy.
    lost: Option<&'a str>,
    /// Existing files that were overwritten by a copy, each with its lost source.
    overwritten: HashMap<&'a ProjectPath, &'a str>,
    /// The files of the stash entries that it may have drawn on, and that are gone.
    unstashed: Vec<Option<HashSet<String>>>,
}

impl<'a> KeepRules<'a> {
    /// The rules for each of `records`, which are to be reversed together.
    pub fn all(records: &[&'a Record], workspace: &Workspace) -> Vec<Self> {
        let (top, repository) = (workspace.root(), workspace.repository());
        let git = repository.and_then(Repository::state);
        // A stash that the records made themselves held nothing that they do not bring back.
        let stashes = records.iter().find_map(|record| record.git.as_ref()).map(|git| &git.stashes);
        let is_spent = |stash: &String| {
            stashes.is_some_and(|first| first.contains(stash))
                && git.as_ref().is_some_and(|now| !now.stashes.contains(stash))
        };
        let (mut all_rules, mut removed) = (Vec::new(), None);
        for &record in records.iter().rev() {
            let removals = record.uncovered().iter().filter(|change| change.kind == Removed);
            let mut paths = removals.flat_map(|change| &change.path).map(ProjectPath::as_str);
            removed = paths.find(|path| !top.join(path).exists()).or(removed);
            let run = record.program.as_ref();
            let sources = run.into_iter().flat_map(|run| &run.sources);
            let lost = Vec::from_iter(sources.filter(|source| source.is_lost(top)));
            let copies_of = |source: &&'a Source| source.copies.iter().zip(repeat(&*source.path));
            let overwritten = lost.iter().flat_map(copies_of).collect();
            let may_have_read_any = matches!(record.cause, Cause::Command | Cause::Job)
                && !run.is_some_and(|run| run.transparent);
            let lost = lost.first().map(|source| &*source.path);
            let lost = lost.or(removed.filter(|_| may_have_read_any));
            let unstashed = (record.git.iter().flat_map(|git| &git.stashes))
                .filter(|stash| run.is_some_and(|run| run.unstashes) && is_spent(stash))
                .map(|stash| repository?.stashed_paths(stash))
                .collect();
            all_rules.push(Self { record, lost, overwritten, unstashed });
        }
        all_rules.reverse();
        all_rules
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
            _ if file.before.is_none() => self.lost.map(|source| Reason::LastCopy(source.into())),
            _ => self.overwritten.get(&file.path).map(|source| Reason::LastCopy((*source).into())),
        }
    }
}

//! A project's ledger, read for who wrote a line and for how the files stood after a step.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use super::authors::{Author, Authors, Making};
use super::ledger::{LEDGER, read};
use super::record::{Cause, Mark, Origin, Record};
use super::{ChangeLog, Home};
use crate::workspace::{FileChange, ProjectPath, Store, Version};

/// All that has been recorded of a project. Its paths are relative to the top.
pub struct Past {
    records: Vec<Record>,
    store: Store,
}

/// One record's change to one file.
#[derive(Clone)]
pub struct Write {
    pub origin: Origin,
    pub cause: Cause,
    pub file: FileChange,
}

/// Who has written each line of a text.
pub struct Authorship {
    /// The place of each line's write in `writes`, if an agent has written it.
    pub lines: Vec<Author>,
    pub writes: Vec<Write>,
}

/// What stands at each of some paths. `None` is nothing.
pub type Versions = BTreeMap<ProjectPath, Option<Version>>;

/// The files of a project at some time in a session.
#[derive(Clone, Default)]
pub struct FilesThen {
    /// The checkpoint of the session's folder that the turn began from.
    pub snapshot: Option<blake3::Hash>,
    /// What the turn had written by then.
    pub written: Versions,
    /// Each file that the session ever changed, as far as its writes tell.
    pub inferred: Versions,
}

impl FilesThen {
    /// The files after the first `done` of a session's `writes`, of which `snapshot` has the first `held`.
    pub fn of(writes: &[Write], snapshot: Option<blake3::Hash>, held: usize, done: usize) -> Self {
        let after = |write: &Write| (write.file.path.clone(), write.file.after.clone());
        let before = |write: &Write| (write.file.path.clone(), write.file.before.clone());
        let (earlier, later) = writes.split_at(done.min(writes.len()));
        let mut inferred = Versions::new();
        inferred.extend(later.iter().rev().map(before).chain(earlier.iter().map(after)));
        let mut written = Versions::new();
        written.extend(earlier.iter().skip(held).map(after));
        Self { snapshot, written, inferred }
    }

    /// The files as the `next` writes found them, with whatever others had done to those that they changed.
    pub fn before(
        writes: &[Write],
        snapshot: Option<blake3::Hash>,
        held: usize,
        next: Range<usize>,
    ) -> Self {
        let mut files = Self::of(writes, snapshot, held, next.start);
        for Write { file, .. } in writes.get(next).unwrap_or_default().iter().rev() {
            files.written.insert(file.path.clone(), file.before.clone());
        }
        files
    }
}

impl ChangeLog {
    pub fn past(&self) -> anyhow::Result<Past> {
        Ok(Past { records: self.records()?, store: self.store.clone() })
    }
}

impl Past {
    /// That of the project of a session, wherever that is now.
    pub fn of(data: &Path, home: &Home) -> anyhow::Result<Self> {
        Ok(Self { records: read(&home.folder(data).join(LEDGER))?, store: Store::at(data) })
    }

    /// What the steps of `session` have written, in order, but for build output.
    pub fn writes_of(&self, session: &str) -> Vec<Write> {
        let own = self.records.iter().filter(|record| record.origin.session == session);
        let writes = own.filter(|record| !brings_back(record.cause)).flat_map(|record| {
            let is_work = |file: &FileChange| {
                record.cause == Cause::Edit
                    || record.mark(&file.path) != Some(Mark::Ignored)
                        && !file.path.is_named_as_cache()
            };
            record.files().into_iter().filter(is_work).map(|file| write(record, file))
        });
        writes.collect()
    }

    /// The latest step of `session` when the user last took something back in it.
    pub fn step_of_last_undo(&self, session: &str) -> Option<u32> {
        let is_it = |it: &&Record| it.origin.session == session && it.cause.is_restore();
        self.records.iter().rfind(is_it).map(|record| record.origin.step)
    }

    /// Loads the content of `files`.
    pub fn fill(&self, files: &mut [FileChange]) {
        self.store.fill(files);
    }

    fn text_of(&self, version: Option<&Version>) -> Option<String> {
        let Some(version) = version else { return Some(String::new()) };
        let content = self.store.fetch_small(&version.content).filter(|_| version.is_file())?;
        Some(Version { content, ..*version }.text()?.lossy().into())
    }

    /// Who has written each line of `text`, which is what `path` holds now.
    pub fn authorship(&self, path: &ProjectPath, text: &str, now: &Version) -> Authorship {
        self.follow(&self.changes_to(path, Some(now)), text)
    }

    /// The file as `change` left it, with who had written its lines by then, if that change was made.
    /// It may have been made only in part. Of several that are alike, that of `session` is taken.
    pub fn authorship_after(
        &self,
        session: &str,
        change: &FileChange,
    ) -> Option<(String, Authorship)> {
        let changes = self.changes_to(&change.path, None);
        let starts = |(record, file): &(&Record, FileChange)| {
            !brings_back(record.cause)
                && Version::alike(file.before.as_ref(), change.before.as_ref())
        };
        let ends = |(_, file): &(_, FileChange)| {
            Version::alike(file.after.as_ref(), change.after.as_ref())
        };
        let fitting = changes.iter().enumerate().filter(|(_, it)| starts(it));
        let (last, _) = fitting.max_by_key(|(_, it)| (ends(it), it.0.origin.session == session))?;
        let text = self.text_of(changes[last].1.after.as_ref())?;
        let authorship = self.follow(&changes[..=last], &text);
        Some((text, authorship))
    }

    /// The changes to the file at `path`, also under its earlier names, in order. It holds `now`.
    fn changes_to(&self, path: &ProjectPath, now: Option<&Version>) -> Vec<(&Record, FileChange)> {
        let (mut path, mut changes) = (path.clone(), Vec::new());
        let mut rest = self.records.iter().rev();
        let mut names = HashSet::new();
        loop {
            names.insert(path.clone());
            let mut unread = rest.clone();
            while let Some(record) = unread.next() {
                let files = if record.may_name(&path) { record.files() } else { continue };
                let Some(mut file) = files.iter().find(|it| it.path == path).cloned() else {
                    continue;
                };
                if let Some(source) = source_of(&file, &files) {
                    (path, file.before) = (source.path.clone(), source.before.clone());
                }
                changes.push((record, file));
                rest = unread.clone();
            }
            // The user may have renamed it since an earlier change.
            let oldest = changes.last().map_or(now, |(_, file)| file.before.as_ref());
            let earlier = oldest.and_then(|oldest| {
                let mut naming = rest.clone().filter(|record| record.may_hold(&oldest.content));
                naming.find_map(|record| {
                    let is_it =
                        |file: &FileChange| Version::alike(file.after.as_ref(), Some(oldest));
                    record.files().into_iter().find(is_it)
                })
            });
            match earlier.filter(|file| !names.contains(&file.path)) {
                Some(file) => path = file.path,
                None => break,
            }
        }
        changes.reverse();
        changes
    }

    fn follow(&self, changes: &[(&Record, FileChange)], text: &str) -> Authorship {
        const TYPED: Making = Making::Written { moved_since: usize::MAX };
        let (mut authors, mut reached, mut step_start) = (Authors::default(), None, 0);
        // A version that is brought back has the authors that it last had.
        let restores = changes.iter().filter(|(record, _)| brings_back(record.cause));
        let restored = restores.filter_map(|(_, file)| self.text_of(file.after.as_ref()));
        restored.for_each(|text| authors.expect_back(&text));
        for (number, (record, file)) in changes.iter().enumerate() {
            let first = &changes[step_start].0.origin;
            if (&first.session, first.step) != (&record.origin.session, record.origin.step) {
                step_start = number;
            }
            // A version that has been pruned is passed over, and its lines are nobody's.
            let Some(after) = self.text_of(file.after.as_ref()) else { continue };
            if !Version::alike(reached, file.before.as_ref()) {
                let before = self.text_of(file.before.as_ref());
                // What the user has taken out ahead of a step is not moved by that step.
                authors.advance(
                    before.as_ref().unwrap_or(&after),
                    None,
                    TYPED,
                    step_start.saturating_sub(1),
                );
            }
            let is_agents = !record.origin.by_hand
                && !brings_back(record.cause)
                && !is_checkout(record)
                && !matches!(record.mark(&file.path), Some(Mark::OtherWriter | Mark::MovedIn));
            let making = match record.cause {
                Cause::Edit => Making::Written { moved_since: step_start },
                Cause::Formatter | Cause::Linter | Cause::Hook => Making::Formatted,
                Cause::Command | Cause::Job => Making::Copied,
                _ => Making::Restored,
            };
            authors.advance(&after, is_agents.then_some(number), making, number);
            reached = file.after.as_ref();
        }
        authors.advance(text, None, TYPED, changes.len());
        let writes = changes.iter().map(|(record, file)| write(record, file.clone())).collect();
        Authorship { lines: authors.into_authors(), writes }
    }
}

fn write(record: &Record, file: FileChange) -> Write {
    Write { origin: record.origin.clone(), cause: record.cause, file }
}

/// Whether a record with this `cause` only writes what another has written or replaced.
fn brings_back(cause: Cause) -> bool {
    cause.is_restore() || matches!(cause, Cause::Rewind | Cause::Finish)
}

/// Whether the program did nothing in git but go to another branch.
fn is_checkout(record: &Record) -> bool {
    record.git.as_ref().zip(record.git_after()).is_some_and(|(old, new)| {
        old.branch != new.branch
            && old.commit != new.commit
            && new.moves <= old.moves.saturating_add(1)
    })
}

/// The one of `files` that has become the new `file`.
fn source_of<'a>(file: &FileChange, files: &'a [FileChange]) -> Option<&'a FileChange> {
    let is_source = |other: &&FileChange| {
        file.source() == Some(&other.path)
            || Version::alike(other.before.as_ref(), file.after.as_ref())
    };
    files.iter().filter(|other| file.before.is_none() && other.after.is_none()).find(is_source)
}

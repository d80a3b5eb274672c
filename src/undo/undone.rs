//! Finds which of a session's changes have been taken back. Only the ledger knows that: an undo may
//! come after the session's last event, or from another process.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::Home;
use super::ledger::{LEDGER, read};
use super::record::{Cause, Mark, Origin, Record};
use super::turns::Turns;
use crate::locale::t;
use crate::workspace::{FileChange, ProjectPath, Store, Version, edits};

/// What has become of something that was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Kept,
    PartlyUndone,
    Undone,
}

impl Fate {
    /// Returns the fate of a whole that has these `parts`, unless it has none.
    pub fn of(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        parts.into_iter().reduce(|one, other| if one == other { one } else { Self::PartlyUndone })
    }

    /// The words that mark it, unless it is kept.
    pub fn describe(self) -> Option<String> {
        match self {
            Self::Kept => None,
            Self::PartlyUndone => Some(t!("fate-partly-undone")),
            Self::Undone => Some(t!("fate-undone")),
        }
    }
}

/// One write: its session, its step, its path from the session's folder, and the content that it left.
type Key = (String, u32, ProjectPath, Option<blake3::Hash>);

/// The writes of some sessions that are no longer wholly in place.
#[derive(Debug, Default)]
pub struct Undone(HashMap<Key, Fate>);

impl Undone {
    /// Reads from the ledger of `home` what has been taken back of `sessions`.
    pub fn of(sessions: &[String], data: &Path, home: &Home) -> Self {
        let records = read(&home.folder(data).join(LEDGER)).unwrap_or_default();
        let reverses = |record: &Record| record.cause.is_restore() || record.cause == Cause::Rewind;
        let Some(last) = records.iter().rposition(reverses) else { return Self::default() };
        let mut fold =
            Fold { writes: HashMap::new(), reversals: Vec::new(), store: Store::at(data) };
        for record in &records[..=last] {
            match record.cause {
                _ if reverses(record) => fold.reverse(record),
                Cause::Finish => {}
                _ if sessions.contains(&record.origin.session) => fold.add(record),
                _ => {}
            }
        }
        let subfolder = home.subfolder.clone().unwrap_or(ProjectPath::top());
        let marked = fold.writes.into_values().flatten().filter(|write| write.fate != Fate::Kept);
        let entry = |Write { origin, file, fate }: Write| {
            let path = file.path.relative_to(&subfolder);
            ((origin.session.clone(), origin.step, path, content(&file)), fate)
        };
        Self(marked.map(entry).collect())
    }

    /// Returns the fate of the change to `file` in this step of `session`.
    pub fn fate(&self, session: &str, step: u32, file: &FileChange) -> Fate {
        let key = (session.to_owned(), step, file.path.clone(), content(file));
        self.0.get(&key).copied().unwrap_or(Fate::Kept)
    }
}

fn content(file: &FileChange) -> Option<blake3::Hash> {
    file.after.as_ref()?.content.hash()
}

/// Returns the fate of each session of `home` that has a turn undone or a hunk taken back.
pub fn fates_of_sessions(data: &Path, home: &Home) -> HashMap<String, Fate> {
    let records = read(&home.folder(data).join(LEDGER)).unwrap_or_default();
    let Turns { done, undone } = Turns::of(&records);
    let work = done.iter().flatten().filter(|record| record.is_work());
    let with_work: HashSet<_> = work.map(|record| &record.origin.session).collect();
    let undone = undone.iter().filter(|undone| {
        undone.undo.has_files() && undone.turn.iter().all(|record| record.cause != Cause::Rewind)
    });
    let fate = |session: &String| match with_work.contains(session) {
        true => (session.clone(), Fate::PartlyUndone),
        false => (session.clone(), Fate::Undone),
    };
    undone.map(|undone| fate(&undone.undo.origin.session)).collect()
}

struct Write<'a> {
    origin: &'a Origin,
    file: FileChange,
    fate: Fate,
}

/// A fate for the write with this index among those of a path.
type Ruling = (ProjectPath, usize, Fate);

struct Fold<'a> {
    writes: HashMap<ProjectPath, Vec<Write<'a>>>,
    /// The records that can themselves be taken back, each with the fates that it replaced.
    reversals: Vec<(&'a Record, Vec<Ruling>)>,
    store: Store,
}

impl<'a> Fold<'a> {
    fn add(&mut self, record: &'a Record) {
        for file in record.files() {
            if !file.is_folder() && record.mark(&file.path) != Some(Mark::Ignored) {
                let write = Write { origin: &record.origin, file, fate: Fate::Kept };
                self.writes.entry(write.file.path.clone()).or_default().push(write);
            }
        }
    }

    fn reverse(&mut self, record: &'a Record) {
        if self.writes.is_empty() {
            return;
        }
        let files = record.files();
        let paths: HashSet<_> = files.iter().map(|file| &file.path).collect();
        let is_its_object = |(earlier, _): &(&Record, _)| {
            let is_rewind = earlier.cause == Cause::Rewind;
            earlier.origin.is_same_turn(&record.origin)
                && is_rewind == (record.cause == Cause::Undo)
        };
        let object = self.reversals.iter().rposition(is_its_object);
        let rulings = match (record.cause, object) {
            (Cause::Redo, Some(index)) if record.partial => {
                let replaced = &mut self.reversals[index].1;
                replaced.extract_if(.., |(path, ..)| paths.contains(path)).collect()
            }
            (Cause::Redo, Some(index)) => self.reversals.remove(index).1,
            (Cause::Redo, None) => Vec::new(),
            (Cause::Undo, Some(index)) => self.reversals[index].1.clone(),
            (Cause::Undo, None) => self.of_turn(&record.origin, &paths),
            _ => files.iter().flat_map(|file| self.by_content(file, record.cause)).collect(),
        };
        let swap = |(path, index, fate): Ruling| {
            let write = self.writes.get_mut(&path)?.get_mut(index)?;
            Some((path, index, std::mem::replace(&mut write.fate, fate)))
        };
        let replaced = rulings.into_iter().filter_map(swap).collect();
        if record.cause != Cause::Redo {
            self.reversals.push((record, replaced));
        }
    }

    /// Rules on the writes of a turn whose undo has restored `paths`. It had no need to restore a
    /// file that the turn left as it found it.
    fn of_turn(&self, turn: &Origin, paths: &HashSet<&ProjectPath>) -> Vec<Ruling> {
        let mut rulings = Vec::new();
        for (path, writes) in &self.writes {
            let own =
                writes.iter().positions(|write| write.origin.is_same_turn(turn)).collect_vec();
            let Some((&first, &last)) = own.first().zip(own.last()) else { continue };
            if paths.contains(path) || writes[first].file.before == writes[last].file.after {
                rulings.extend(own.into_iter().map(|index| (path.clone(), index, Fate::Undone)));
            }
        }
        rulings
    }

    /// Rules on the writes to a file that a take-back or a rewind has `restored`. Neither record says
    /// whose lines it took, and only a rewind can bring lines back.
    fn by_content(&self, restored: &FileChange, cause: Cause) -> Vec<Ruling> {
        let writes = self.writes.get(&restored.path).map_or(&[][..], Vec::as_slice);
        let is_start =
            |write: &Write| Version::alike(write.file.before.as_ref(), restored.after.as_ref());
        let first_gone = writes.iter().rposition(is_start);
        let ruling = |(index, write): (usize, &Write)| {
            let fate = match first_gone {
                Some(first) if index >= first => Fate::Undone,
                Some(_) if write.fate == Fate::Kept => return None,
                _ => self.by_lines(&write.file, restored)?,
            };
            (cause == Cause::Rewind || fate > write.fate)
                .then(|| (restored.path.clone(), index, fate))
        };
        writes.iter().enumerate().filter_map(ruling).collect()
    }

    /// Returns the fate of `write` after `restored`, if that has touched its lines.
    fn by_lines(&self, write: &FileChange, restored: &FileChange) -> Option<Fate> {
        let mut files = [write.clone(), restored.clone()];
        self.store.fill(&mut files);
        let ((old, new), (before, after)) = (files[0].texts()?, files[1].texts()?);
        let texts = [&old, &new, &before, &after].map(|text| text.lossy());
        let [old, new, before, after] = texts.each_ref().map(|text| text.lines().collect_vec());
        // Blank lines are everywhere, so they say nothing about whose they are.
        let lacking = |lines: &[&str], other: &[&str]| -> HashSet<usize> {
            let lacking = edits(lines, other).into_iter().flat_map(|edit| edit.old);
            lacking.filter(|&number| !lines[number].trim().is_empty()).collect()
        };
        let (added, removed) = (lacking(&new, &old), lacking(&old, &new));
        let in_place = |file: &[&str]| {
            added.difference(&lacking(&new, file)).count()
                + removed.intersection(&lacking(&old, file)).count()
        };
        match in_place(&after) {
            count if count == in_place(&before) => None,
            0 => Some(Fate::Undone),
            count if count == added.len() + removed.len() => Some(Fate::Kept),
            _ => Some(Fate::PartlyUndone),
        }
    }
}

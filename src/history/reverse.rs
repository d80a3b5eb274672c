//! Works out the files that result from taking some records back, or from finishing one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::History;
use super::evidence::Holders;
use super::keep::{Keeper, Reason};
use super::record::{Cause, Mark, Record};
use crate::workspace::{FileChange, ProjectPath, Version};

/// The changes to each file, in the order in which they are to be made.
type Chains = BTreeMap<ProjectPath, Vec<FileChange>>;

#[derive(Default)]
pub struct Reversal {
    pub files: Vec<FileChange>,
    /// Changed since at the same lines.
    pub conflicts: Vec<ProjectPath>,
    /// Databases that a program has open.
    pub in_use: Vec<ProjectPath>,
    pub kept: BTreeSet<(Reason, ProjectPath)>,
    /// The files that no longer hold the change.
    pub missing: Vec<ProjectPath>,
}

impl History {
    /// If `forced`, nothing is kept, and a file in conflict gets the content that it had.
    pub(super) fn reverse(&self, cause: Cause, records: &[&Record], forced: bool) -> Reversal {
        let mut reversal = Reversal::default();
        let (mut chains, mut required, mut firsts) =
            (Chains::new(), HashSet::new(), BTreeMap::new());
        for keeper in Keeper::all(records, self.workspace.root(), self.git_state().as_ref()) {
            let record = keeper.record();
            for file in record.files() {
                if let Some(reason) = keeper.reason(&file).filter(|_| !forced) {
                    reversal.kept.extend((!file.is_folder()).then_some((reason, file.path)));
                    continue;
                } else if record.mark(&file.path) != Some(Mark::Ignored) {
                    required.insert(file.path.clone());
                }
                firsts.entry(file.path.clone()).or_insert(record);
                chains.entry(file.path.clone()).or_default().push(file);
            }
        }
        if cause != Cause::Finish {
            for chain in chains.values_mut() {
                *chain = chain.iter().rev().map(FileChange::reversed).collect();
            }
            if !forced {
                self.reverse_databases(&mut chains, &firsts, &mut reversal);
            }
        }
        for (path, chain) in chains {
            let (Some(first), Some(last)) = (chain.first(), chain.last()) else { continue };
            let found = self.workspace.version(&path).ok();
            let followed = found.clone().and_then(|found| self.follow(&chain, found));
            let end = followed.or_else(|| forced.then(|| last.after.clone()));
            match found.zip(end) {
                Some((found, end)) if found != end => {
                    reversal.files.push(change(&chain, found, end))
                }
                Some(_)
                    if required.contains(&path)
                        && !first.is_folder()
                        && first.before != last.after =>
                {
                    reversal.missing.push(path)
                }
                Some(_) => {}
                None if !required.contains(&path) => {
                    _ = reversal.kept.insert((Reason::ChangedSince, path))
                }
                None => {
                    // Shown as the turn left it. The hunks that are taken back are merged when they land.
                    let whole =
                        FileChange::between(path.clone(), first.before.clone(), last.after.clone());
                    reversal.files.extend((cause == Cause::TakeBack).then_some(whole));
                    reversal.conflicts.push(path);
                }
            }
        }
        let staying: HashSet<_> =
            reversal.kept.iter().flat_map(|(_, path)| path.folders()).collect();
        reversal.files.retain(|file| !(file.after.is_none() && staying.contains(&file.path)));
        self.workspace.note_cut_links(&mut reversal.files);
        reversal.files.sort_by(|one, other| one.path.cmp(&other.path));
        reversal
    }

    /// Takes the files of each database out of `chains`, and deals with them as one.
    fn reverse_databases(
        &self,
        chains: &mut Chains,
        firsts: &BTreeMap<ProjectPath, &Record>,
        reversal: &mut Reversal,
    ) {
        let holders = std::cell::LazyCell::new(|| Holders::below(self.workspace.root()));
        for database in self.databases(chains) {
            let members = Vec::from_iter(database.members());
            let first = members.iter().filter_map(|path| firsts.get(path)).min_by_key(|it| it.at);
            let is_partly_kept = reversal.kept.iter().any(|(_, path)| members.contains(path));
            let files = first
                .filter(|_| !is_partly_kept)
                .and_then(|first| self.reversed_database(&database, chains, first));
            let path = database.path().clone();
            match files {
                None => _ = reversal.kept.insert((Reason::Database, path)),
                Some(files) if files.is_empty() => {}
                Some(_) if holders.writable.contains(&self.workspace.root().join(&path)) => {
                    reversal.in_use.push(path)
                }
                Some(files) => reversal.files.extend(files),
            }
            for member in &members {
                chains.remove(member);
            }
        }
    }

    /// What `found` becomes under each change of `chain` in turn. `None` on a conflict.
    fn follow(&self, chain: &[FileChange], mut found: Option<Version>) -> Option<Option<Version>> {
        let is_at = |side: &Option<Version>| Version::alike(side.as_ref(), found.as_ref());
        // After a crash the file may be anywhere along the chain.
        let passed = match chain.first() {
            Some(first) if is_at(&first.before) => 0,
            _ => chain.iter().rposition(|file| file.after == found).map_or(0, |index| index + 1),
        };
        // Where nobody came between two changes, only their sum has to fit.
        for run in chain[passed..].chunk_by(|one, next| one.after == next.before) {
            let (first, last) = (run.first()?, run.last()?);
            let sum =
                FileChange::between(first.path.clone(), first.before.clone(), last.after.clone());
            found = sum.merged_into(found.as_ref(), &self.store).ok()?;
        }
        Some(found)
    }
}

/// From `found` to `end`. An undo may replace more than fits in memory, so it holds only bytes that the store lacks.
fn change(chain: &[FileChange], found: Option<Version>, end: Option<Version>) -> FileChange {
    let is_stored =
        chain.iter().flat_map(FileChange::versions).any(|it| Some(it) == found.as_ref());
    let is_merged = end.iter().any(|it| it.content.bytes().is_some());
    let path = chain.first().map_or(ProjectPath::top(), |first| first.path.clone());
    let file = FileChange::between(path, found, end);
    if is_stored && !is_merged { file.bare() } else { file }
}

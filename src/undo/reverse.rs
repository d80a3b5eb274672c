//! Works out the files that result from taking some records back, or from finishing one.

use std::collections::{BTreeSet, HashSet};

use super::ChangeLog;
use super::chain::{Chain, Chains, net_change};
use super::evidence::OpenFiles;
use super::keep::{KeepRules, Reason};
use super::record::{Cause, Mark, Record};
use crate::workspace::{FileChange, ProjectPath, Version};

/// The changes that reverse some records, and the files that cannot be reversed.
#[derive(Default)]
pub struct Reversal {
    pub files: Vec<FileChange>,
    /// Files that have changed since at the same lines.
    pub conflicts: Vec<ProjectPath>,
    /// Databases that a program has open.
    pub in_use: Vec<ProjectPath>,
    pub kept: BTreeSet<(Reason, ProjectPath)>,
    /// The files that no longer hold the change.
    pub missing: Vec<ProjectPath>,
}

impl ChangeLog {
    /// Works out how to reverse `records`. If `forced`, nothing is kept, and a file in conflict
    /// gets the content that it had.
    pub(super) fn reverse(&self, cause: Cause, records: &[&Record], forced: bool) -> Reversal {
        let (mut reversal, mut chains) = (Reversal::default(), Chains::new());
        for rules in KeepRules::all(records, self.workspace.root(), self.workspace.repository()) {
            let (record, is_checkout) = (rules.record(), self.switches(rules.record()));
            for file in record.files() {
                if let Some(reason) = rules.reason(&file).filter(|_| !forced) {
                    reversal.kept.extend((!file.is_folder()).then_some((reason, file.path)));
                    continue;
                }
                let chain = chains.entry(file.path.clone()).or_insert_with(|| Chain::new(record));
                chain.is_ignored &= record.mark(&file.path) == Some(Mark::Ignored);
                chain.is_checkout &= is_checkout;
                chain.changes.push(file);
            }
        }
        if cause != Cause::Finish {
            for Chain { changes, .. } in chains.values_mut() {
                *changes = changes.iter().rev().map(FileChange::reversed).collect();
            }
            self.reverse_databases(&mut chains, forced, &mut reversal);
        }
        for chain in chains.values() {
            self.reverse_file(chain, cause, forced, &mut reversal);
        }
        let staying: HashSet<_> =
            reversal.kept.iter().flat_map(|(_, path)| path.folders()).collect();
        reversal.files.retain(|file| !(file.after.is_none() && staying.contains(&file.path)));
        self.workspace.note_cut_links(&mut reversal.files);
        reversal.files.sort_by(|one, other| one.path.cmp(&other.path));
        reversal
    }

    fn reverse_file(&self, chain: &Chain, cause: Cause, forced: bool, reversal: &mut Reversal) {
        let Some(sum) = chain.sum() else { return };
        let outcome = self.workspace.version(&sum.path).ok().and_then(|found| {
            let followed = self.apply_chain(&chain.changes, found.clone());
            Some((found, followed.or_else(|| forced.then(|| sum.after.clone()))?))
        });
        let Some((found, end)) = outcome else {
            if chain.is_ignored {
                reversal.kept.insert((Reason::ChangedSince, sum.path));
            } else {
                reversal.conflicts.push(sum.path.clone());
                // Shown as the turn left it. The hunks that are taken back are merged when they land.
                reversal.files.extend((cause == Cause::TakeBack).then_some(sum));
            }
            return;
        };
        if found != end {
            reversal.files.push(change(&chain.changes, found, end));
        } else if sum.before != sum.after
            && !(sum.is_folder() || chain.is_ignored || chain.is_checkout)
        {
            reversal.missing.push(sum.path);
        }
    }

    /// Takes the files of each database out of `chains`, and deals with them as one.
    fn reverse_databases(&self, chains: &mut Chains, forced: bool, reversal: &mut Reversal) {
        let open_files = std::cell::LazyCell::new(|| OpenFiles::below(self.workspace.root()));
        let kept: HashSet<_> = reversal.kept.iter().map(|(_, path)| path.clone()).collect();
        for database in self.databases(chains) {
            let take = |member| Some((chains.remove(&member)?, member));
            let own: Chains =
                database.members().filter_map(take).map(|(chain, path)| (path, chain)).collect();
            let (path, rollback) = (database.path().clone(), self.roll_back(&database, &own));
            let is_whole =
                rollback.is_as_left && !database.members().any(|member| kept.contains(&member));
            if rollback.is_done {
                continue;
            } else if !is_whole && !forced {
                reversal.kept.insert((Reason::Database, path));
            } else if open_files.writable.contains(&self.workspace.root().join(&path)) {
                reversal.in_use.push(path);
            } else {
                reversal.files.extend(rollback.files);
            }
        }
    }

    /// Applies each change of `chain` to `found` in turn. `None` on a conflict.
    fn apply_chain(
        &self,
        chain: &[FileChange],
        mut found: Option<Version>,
    ) -> Option<Option<Version>> {
        let is_at = |side: &Option<Version>| Version::alike(side.as_ref(), found.as_ref());
        // After a crash the file may be anywhere along the chain.
        let passed = match chain.first() {
            Some(first) if is_at(&first.before) => 0,
            _ => chain.iter().rposition(|file| file.after == found).map_or(0, |index| index + 1),
        };
        // Where nobody came between two changes, only their sum has to fit.
        for run in chain[passed..].chunk_by(|one, next| one.after == next.before) {
            found = net_change(run)?.merged_into(found.as_ref(), &self.store).ok()?;
        }
        Some(found)
    }
}

/// The change from `found` to `end`. An undo may replace more than fits in memory, so it holds only
/// bytes that the store lacks.
fn change(chain: &[FileChange], found: Option<Version>, end: Option<Version>) -> FileChange {
    let is_stored =
        chain.iter().flat_map(FileChange::versions).any(|version| Some(version) == found.as_ref());
    let is_merged = end.iter().any(|version| version.content.bytes().is_some());
    let path = chain.first().map_or(ProjectPath::top(), |first| first.path.clone());
    let file = FileChange::between(path, found, end);
    if is_stored && !is_merged { file.bare() } else { file }
}

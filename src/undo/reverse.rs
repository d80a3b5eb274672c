//! Works out the files that result from taking some records back, or from finishing one.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::chain::{Chain, Chains, net_change};
use super::database::members;
use super::evidence::OpenFiles;
use super::keep::{KeepRules, Reason};
use super::record::{Cause, Mark, Record};
use super::{ChangeLog, RestorePlan, branches};
use crate::workspace::checkpoint::{Uncovered, UncoveredKind};
use crate::workspace::{FileChange, ProjectPath, Version};

/// A plan that is being worked out. `files` and `kept` still have paths from the top of the project.
pub(super) struct Reversal<'a> {
    log: &'a ChangeLog,
    plan: RestorePlan,
    files: Vec<FileChange>,
    kept: BTreeSet<(Reason, ProjectPath)>,
    /// The files that git ignores, and that only programs have changed.
    ignored: HashSet<ProjectPath>,
    /// The files that no longer hold the change which is to be reversed.
    pub missing: Vec<String>,
}

impl ChangeLog {
    /// Plans to reverse `records`, or to finish them if that is the `cause`. If `forced`, nothing is
    /// kept, and a file in conflict gets the content that it had.
    pub(super) fn plan_of(&self, cause: Cause, records: &[&Record], forced: bool) -> RestorePlan {
        self.reverse(cause, records, forced).into_plan()
    }

    /// Plans to show what `records` changed, so that a part can be taken back. It has nothing that
    /// tools wrote for themselves.
    pub(super) fn plan_take_back(&self, records: &[&Record]) -> RestorePlan {
        let mut plan = self.plan_of(Cause::TakeBack, records, false);
        plan.uncovered.retain(|change| {
            !matches!(change.kind, UncoveredKind::Built | UncoveredKind::Unchecked)
        });
        plan
    }

    /// Whether a program of `record` wrote the file at `path` as a cache.
    pub(super) fn is_cache(&self, record: &Record, path: &ProjectPath) -> bool {
        record.cause != Cause::Edit && self.workspace.is_cache(path)
    }

    /// Like [`Self::plan_of`], but it stops before the files' content is loaded.
    pub(super) fn reverse(&self, cause: Cause, records: &[&Record], forced: bool) -> Reversal<'_> {
        let plan = RestorePlan {
            origin: records.last().map(|record| record.origin.clone()).unwrap_or_default(),
            forced,
            uncovered: self.uncovered(records),
            notes: Vec::from_iter(branches::history_note(records)),
            ..RestorePlan::nothing(cause)
        };
        let (files, kept, ignored, missing) = Default::default();
        let mut reversal = Reversal { log: self, plan, files, kept, ignored, missing };
        let mut chains = reversal.chains(records);
        if cause != Cause::Finish {
            for Chain { changes, .. } in chains.values_mut() {
                *changes = changes.iter().rev().map(FileChange::reversed).collect();
            }
            reversal.add_databases(&mut chains);
        }
        for chain in chains.values() {
            reversal.add_file(chain);
        }
        reversal
    }

    /// The changes in `records` that no checkpoint covered, most important first.
    pub(super) fn uncovered(&self, records: &[&Record]) -> Vec<Uncovered> {
        let mut all = records.iter().flat_map(|record| record.uncovered()).cloned().collect_vec();
        // Every run of the tests writes to caches.
        let is_noise = |change: &Uncovered| {
            change.kind == UncoveredKind::Built
                && change.path.as_ref().is_some_and(ProjectPath::is_named_as_cache)
        };
        all.retain(|change| !is_noise(change));
        for path in all.iter_mut().flat_map(|change| &mut change.path) {
            *path = path.relative_to(self.project.subfolder());
        }
        all.into_iter().sorted().dedup().collect()
    }
}

impl Reversal<'_> {
    /// Sorts the changes of `records` by file, but for those that have to be kept.
    fn chains<'r>(&mut self, records: &[&'r Record]) -> Chains<'r> {
        let mut chains = Chains::new();
        for (&record, rules) in records.iter().zip(KeepRules::all(records, &self.log.workspace)) {
            let is_checkout = self.log.switches(record);
            for file in record.files() {
                if self.plan.cause == Cause::TakeBack && self.log.is_cache(record, &file.path) {
                    continue;
                } else if let Some(reason) = rules.reason(&file).filter(|_| !self.plan.forced) {
                    self.kept.extend((!file.is_folder()).then_some((reason, file.path)));
                    continue;
                }
                let is_ignored = record.mark(&file.path) == Some(Mark::Ignored);
                let new = Chain { first: record, changes: Vec::new(), is_ignored, is_checkout };
                let chain = chains.entry(file.path.clone()).or_insert(new);
                chain.is_ignored &= is_ignored;
                chain.is_checkout &= is_checkout;
                chain.changes.push(file);
            }
        }
        chains
    }

    fn add_file(&mut self, chain: &Chain) {
        let Some(sum) = net_change(&chain.changes) else { return };
        let outcome = self.log.workspace.version(&sum.path).ok().and_then(|found| {
            let followed = self.follow(&chain.changes, found.clone());
            Some((found, followed.or_else(|| self.plan.forced.then(|| sum.after.clone()))?))
        });
        self.ignored.extend(chain.is_ignored.then(|| sum.path.clone()));
        let may_be_gone = sum.is_folder() || chain.is_ignored || chain.is_checkout;
        match outcome {
            Some((found, end)) if found != end => {
                self.files.push(lean(FileChange::between(sum.path, found, end), &chain.changes))
            }
            Some(_) if may_be_gone || sum.before == sum.after => {}
            Some(_) => self.missing.push(self.log.name(&sum.path)),
            None if chain.is_ignored => _ = self.kept.insert((Reason::ChangedSince, sum.path)),
            None => {
                self.plan.conflicts.push(self.log.name(&sum.path));
                // Shown as the turn left it. The hunks that are taken back are merged when they land.
                self.files.extend((self.plan.cause == Cause::TakeBack).then_some(sum));
            }
        }
    }

    /// Takes the files of each database out of `chains`, and deals with them as one.
    fn add_databases(&mut self, chains: &mut Chains) {
        let log = self.log;
        let open_files = LazyCell::new(|| OpenFiles::below(log.workspace.root()));
        let kept: HashSet<_> = self.kept.iter().map(|(_, path)| path.clone()).collect();
        for path in log.databases(chains) {
            let own = members(&path).filter_map(|member| chains.remove_entry(&member)).collect();
            let rollback = log.roll_back(&path, &own);
            let is_whole = rollback.is_as_left && !members(&path).any(|file| kept.contains(&file));
            if rollback.is_done {
                continue;
            } else if !is_whole && !self.plan.forced {
                self.kept.insert((Reason::Database, path));
            } else if open_files.writable.contains(&log.absolute(&path)) {
                self.plan.in_use.push(log.name(&path));
            } else {
                self.files.extend(rollback.files);
            }
        }
    }

    pub fn into_plan(self) -> RestorePlan {
        let Self { log, mut plan, mut files, kept, ignored, .. } = self;
        // A folder stays if a file in it does.
        let staying: HashSet<_> = kept.iter().flat_map(|(_, path)| path.folders()).collect();
        files.retain(|file| !(file.after.is_none() && staying.contains(&file.path)));
        log.workspace.note_cut_links(&mut files);
        // The user's own work comes first.
        files.sort_by_cached_key(|FileChange { path, .. }| {
            (log.workspace.is_cache(path), ignored.contains(path), path.clone())
        });
        for (reason, path) in kept {
            plan.kept.entry(reason).or_default().push(log.name(&path));
        }
        RestorePlan { change: log.shown(files), ..plan }
    }

    /// Applies each change of `chain` to `found` in turn. `None` on a conflict.
    fn follow(&self, chain: &[FileChange], mut found: Option<Version>) -> Option<Option<Version>> {
        let is_at = |side: &Option<Version>| Version::alike(side.as_ref(), found.as_ref());
        // After a crash the file may be anywhere along the chain.
        let passed = match chain.first() {
            Some(first) if is_at(&first.before) => 0,
            _ => chain.iter().rposition(|file| file.after == found).map_or(0, |index| index + 1),
        };
        // Where nobody came between two changes, only their sum has to fit.
        for run in chain[passed..].chunk_by(|one, next| one.after == next.before) {
            found = net_change(run)?.merged_into(found.as_ref(), &self.log.store).ok()?;
        }
        Some(found)
    }
}

/// Drops the bytes of `file` if the store has them all, as a part of `chain`. An undo may replace
/// more than fits in memory.
fn lean(file: FileChange, chain: &[FileChange]) -> FileChange {
    let mut stored = chain.iter().flat_map(FileChange::versions);
    let is_stored = stored.any(|version| Some(version) == file.before.as_ref());
    let is_merged = file.after.iter().any(|version| version.content.bytes().is_some());
    if is_stored && !is_merged { file.bare() } else { file }
}

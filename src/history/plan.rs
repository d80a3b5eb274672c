//! Works out what an undo, a redo or the like would write. Each is an ordinary change, merged with
//! whatever the user has done since, so it can be previewed like any other and undone in its turn.

use std::collections::BTreeMap;

use anyhow::{Context, bail};

use super::History;
use super::ledger::{Cause, Origin, Record, Turns};
use crate::plain;
use crate::workspace::{Change, FileChange, ProjectPath, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wish {
    Undo,
    Redo,
    Finish,
    /// All that the latest turn changed, to take back a part of it.
    Turn,
    /// The same for all the turns of its session.
    Session,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub cause: Cause,
    pub origin: Origin,
    pub change: Change,
    /// Files that have been changed since at the same lines. Only a take-back has them in `change`.
    pub conflicts: Vec<String>,
    /// What no checkpoint covered.
    pub beyond: Vec<String>,
    /// What else it does.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn nothing(cause: Cause) -> Self {
        let (origin, change, conflicts, beyond, notes) = Default::default();
        Self { cause, origin, change, conflicts, beyond, notes }
    }

    /// `Undo “fix the cart”`
    pub fn title(&self) -> String {
        let verb = match self.cause {
            Cause::Undo => "Undo",
            Cause::Redo => "Redo",
            Cause::Finish => "Finish",
            Cause::Rewind => return format!("New session: {}", self.origin.task),
            _ => "Changes of",
        };
        format!("{verb} “{}”", plain::clip(&self.origin.task, 80))
    }

    pub fn caveats(&self) -> Vec<String> {
        let conflict = match self.cause {
            Cause::TakeBack => {
                "Shown as it was written; the hunks that you have edited since cannot be taken back"
            }
            _ => "Changed since in a way that conflicts, so left alone",
        };
        let lists = [
            (conflict, &self.conflicts),
            ("No checkpoint covers this, so it is not taken back", &self.beyond),
        ];
        let filled = lists.into_iter().filter(|(_, paths)| !paths.is_empty());
        let listed = filled.map(|(words, paths)| format!("{words}: {}", plain::some_of(paths, 8)));
        listed.chain(self.notes.iter().cloned()).collect()
    }
}

impl History {
    pub fn plan(&self, wish: Wish) -> anyhow::Result<Plan> {
        let records = self.records_to_the_last()?;
        let unfinished = records.last().filter(|last| last.unfinished);
        let Turns { done, undone } = Turns::of(&records);
        let latest =
            || done.last().context("no turn in this project has changes that are still in place");
        let (cause, chosen): (_, Vec<&Record>) = match (wish, unfinished.map(|it| it.cause)) {
            (Wish::Finish, None) => {
                bail!("no change was cut short here, so there is nothing to finish")
            }
            (Wish::Finish, _)
            | (Wish::Undo, Some(Cause::Undo))
            | (Wish::Redo, Some(Cause::Redo)) => (Cause::Finish, unfinished.into_iter().collect()),
            (Wish::Undo, _) => (Cause::Undo, latest().context("nothing to undo")?.iter().collect()),
            (Wish::Redo, _) => {
                let turn = undone
                    .last()
                    .context("nothing to redo: no turn has been undone since the last change")?;
                (Cause::Redo, turn.iter().take(1).collect())
            }
            (Wish::Turn, _) => (Cause::TakeBack, latest()?.iter().collect()),
            (Wish::Session, _) => {
                let session = latest()?.first().map(|record| &record.origin.session);
                (
                    Cause::TakeBack,
                    done.iter()
                        .flatten()
                        .filter(|it| Some(&it.origin.session) == session)
                        .collect(),
                )
            }
        };
        Ok(self.plan_of(cause, &chosen))
    }

    /// Takes back what one step of `session` changed, or else the latest that changed anything.
    pub fn reversal(&self, session: &str, step: Option<u32>) -> anyhow::Result<Plan> {
        let turns = Turns::of(&self.records()?);
        let is_ours = |it: &&Record| {
            it.origin.session == session && it.has_files() && it.cause != Cause::Rewind
        };
        let ours: Vec<&Record> = turns.done.iter().flatten().filter(is_ours).collect();
        let latest = ours.last().context("No step of this session has changed a file.")?;
        let step = step.unwrap_or(latest.origin.step);
        if !ours.iter().any(|record| record.origin.step == step) {
            let describe = |record: &&Record| {
                format!("{} ({})", record.origin.step, super::paths(&record.files()))
            };
            let steps = Vec::from_iter(ours.iter().rev().map(describe));
            bail!(
                "Step {step} changed no file. These did, latest first: {}.",
                plain::some_of(&steps, 12)
            );
        }
        Ok(self.plan_of(
            Cause::Undo,
            &Vec::from_iter(ours.into_iter().filter(|it| it.origin.step == step)),
        ))
    }

    /// What the user has undone, redone or taken back of the work of `session`, but the first `known`.
    pub fn restorations(&self, session: &str, known: usize) -> Vec<(Cause, Change)> {
        let applies = |it: &Record| {
            matches!(it.cause, Cause::Undo | Cause::Redo | Cause::TakeBack)
                && it.origin.session == session
                && it.has_files()
        };
        let records = self.records().unwrap_or_default().into_iter().filter(applies).skip(known);
        records.map(|record| (record.cause, self.shown(record.files()))).collect()
    }

    pub(super) fn plan_of(&self, cause: Cause, records: &[&Record]) -> Plan {
        // A redo reverses the record of an undo.
        let backwards = cause != Cause::Finish;
        let mut chains: BTreeMap<ProjectPath, Vec<FileChange>> = BTreeMap::new();
        for file in records.iter().flat_map(|record| record.files()) {
            chains.entry(file.path.clone()).or_default().push(if backwards {
                file.reversed()
            } else {
                file
            });
        }
        let (mut files, mut conflicts) = (Vec::new(), Vec::new());
        for (path, mut chain) in chains {
            if backwards {
                chain.reverse();
            }
            let Ok(found) = self.workspace.version(&path) else {
                conflicts.push(path.to_string());
                continue;
            };
            let end = self.follow(&chain, found.clone());
            if end.is_none() {
                conflicts.push(path.to_string());
                // Shown as the turn left it. The hunks that are taken back are merged when they land.
                let ends = chain.first().zip(chain.last()).filter(|_| cause == Cause::TakeBack);
                files.extend(ends.map(|(first, last)| {
                    FileChange::between(path.clone(), first.before.clone(), last.after.clone())
                }));
            }
            if let Some(end) = end.filter(|end| *end != found) {
                let is_stored = chain
                    .iter()
                    .flat_map(FileChange::versions)
                    .any(|it| Some(it) == found.as_ref());
                let file = FileChange::between(path.clone(), found, end);
                // An undo may replace more than fits in memory.
                let is_merged = file.after.iter().any(|it| it.content.bytes().is_some());
                files.push(if is_stored && !is_merged { file.bare() } else { file });
            }
        }
        let mut beyond: Vec<_> = records.iter().flat_map(|record| record.beyond.clone()).collect();
        beyond.sort();
        beyond.dedup();
        let origin = records.last().map(|record| record.origin.clone()).unwrap_or_default();
        Plan { cause, origin, change: self.shown(files), conflicts, beyond, notes: Vec::new() }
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

    /// Writes `plan`, and says what that did.
    pub fn carry_out(&self, plan: &Plan) -> anyhow::Result<String> {
        let landed = self.land(&plan.origin, plan.cause, &plan.change)?;
        let verb = match plan.cause {
            Cause::Undo => "Undid",
            Cause::Redo => "Redid",
            Cause::Finish => "Finished",
            _ => "Took back from",
        };
        let task = plain::clip(&plan.origin.task, 80);
        Ok(match landed.change.summary() {
            files if files.is_empty() => {
                format!("There was nothing to write for “{task}”, and it is now passed over.")
            }
            files => format!("{verb} “{task}”: {files}"),
        })
    }
}

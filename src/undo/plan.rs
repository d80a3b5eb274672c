//! Works out what an undo, a redo or the like would write. Each is an ordinary change, merged with
//! whatever the user has done since, so it can be previewed like any other and undone in its turn.

use anyhow::{Context, anyhow, bail};
use itertools::Itertools;

use super::keep::Reason;
use super::record::{Cause, Origin, Record};
use super::reverse::Reversal;
use super::turns::Turns;
use super::{ChangeLog, branches};
use crate::plain;
use crate::workspace::{Change, ProjectPath, Uncovered};

/// What the user asks to restore.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestoreKind {
    Undo,
    Redo,
    /// An undo that also writes the files that it would keep or stop at. A redo brings them back.
    ForcedUndo,
    ForcedRedo,
    Finish,
    /// All that the latest turn changed, to take back a part of it.
    Turn,
    /// All that the latest turn's session changed, to take back a part of it.
    Session,
}

/// What an undo, a redo or a rewind would write, and what it would leave alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestorePlan {
    pub cause: Cause,
    pub origin: Origin,
    pub forced: bool,
    pub change: Change,
    /// Files that have been changed since at the same lines. Only a take-back has them in `change`.
    pub conflicts: Vec<String>,
    /// Databases that it cannot write, as a program has them open.
    pub in_use: Vec<String>,
    /// The files that it leaves as they are on purpose, by reason.
    pub kept: Vec<(Reason, Vec<String>)>,
    /// The changes that no checkpoint covered.
    pub uncovered_paths: Vec<String>,
    /// Further remarks for the user.
    pub notes: Vec<String>,
}

impl RestorePlan {
    pub fn nothing(cause: Cause) -> Self {
        Self { cause, ..Self::default() }
    }

    /// Why only a part of it could be written, as the end of a sentence.
    pub fn obstacle(&self) -> Option<String> {
        if !self.conflicts.is_empty() {
            let files = plain::join_truncated(&self.conflicts, 8);
            Some(format!(
                "because of a conflict: {files} changed since, at the same lines. Resolve that by hand"
            ))
        } else if !self.in_use.is_empty() {
            let files = plain::join_truncated(&self.in_use, 8);
            Some(format!("because a program has the database {files} open. Close that program"))
        } else {
            None
        }
    }

    /// A heading such as `Undo “fix the cart”`.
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

    /// One line for each group of files that the plan leaves alone, and then its notes.
    pub fn caveats(&self) -> Vec<String> {
        let conflict = match self.cause {
            Cause::TakeBack => {
                "Shown as it was written; the hunks that you have edited since cannot be taken back"
            }
            _ => "Changed since in a way that conflicts, so left alone",
        };
        let mut lists = vec![
            (conflict.to_owned(), &self.conflicts),
            ("A program has this database open, so it is left alone".into(), &self.in_use),
        ];
        lists.extend(self.kept.iter().map(|(reason, paths)| (reason.describe(), paths)));
        lists.push((
            "No checkpoint covers this, so it is not taken back".into(),
            &self.uncovered_paths,
        ));
        let filled = lists.into_iter().filter(|(_, paths)| !paths.is_empty());
        let listed =
            filled.map(|(words, paths)| format!("{words}: {}", plain::join_truncated(paths, 8)));
        listed.chain(self.notes.iter().cloned()).collect()
    }
}

impl ChangeLog {
    /// Works out what `kind` would write. It writes nothing to the project.
    pub fn plan(&self, kind: RestoreKind) -> anyhow::Result<RestorePlan> {
        let records = self.current_records()?;
        let unfinished = records.last().filter(|last| last.unfinished);
        let turns = Turns::of(&records);
        let forced = matches!(kind, RestoreKind::ForcedUndo | RestoreKind::ForcedRedo);
        let latest = || {
            turns
                .latest(forced)
                .context("no turn in this project has changes that are still in place")
        };
        let suggest_force = |verb: &'static str| {
            move |error| {
                anyhow!("nothing was written: {error}, or use `{verb} --force` to go ahead anyway.")
            }
        };
        match (kind, unfinished.map(|record| record.cause)) {
            (RestoreKind::Finish, None) => {
                bail!("no change was cut short here, so there is nothing to finish")
            }
            (RestoreKind::Finish, _)
            | (RestoreKind::Undo | RestoreKind::ForcedUndo, Some(Cause::Undo))
            | (RestoreKind::Redo | RestoreKind::ForcedRedo, Some(Cause::Redo)) => {
                Ok(self.plan_of(Cause::Finish, &Vec::from_iter(unfinished), false))
            }
            (RestoreKind::Undo | RestoreKind::ForcedUndo, _) => {
                let (turn, later) = latest().map_err(|error| {
                    let around = self.workspace.enclosing_repository().map(|top| {
                        format!(
                            ". Turns from before this folder had its own .git are undone from {}",
                            top.display()
                        )
                    });
                    anyhow!("nothing to undo: {error}{}", around.unwrap_or_default())
                })?;
                let reversal = self.reverse(Cause::Undo, turn, forced);
                if !forced {
                    let missing = self.names(&reversal.missing);
                    let checked =
                        self.check_branch(turn).and_then(|()| self.check_in_place(turn, &missing));
                    checked.map_err(suggest_force("undo"))?;
                }
                let mut plan = self.to_plan(Cause::Undo, turn, reversal, forced);
                let last_undo = records
                    .iter()
                    .rfind(|record| record.cause == Cause::Undo)
                    .map(|record| record.at);
                let unreported =
                    later.iter().flatten().filter(|record| Some(record.at) > last_undo);
                plan.notes.extend(self.skipped_note(unreported.copied()));
                Ok(plan)
            }
            (RestoreKind::Redo | RestoreKind::ForcedRedo, _) => {
                let undo =
                    &[turns.undone.last().context("nothing to redo: no turn is undone")?.undo];
                if !forced {
                    self.check_branch(undo).map_err(suggest_force("redo"))?;
                }
                Ok(self.plan_of(Cause::Redo, undo, forced))
            }
            (RestoreKind::Turn, _) => Ok(self.plan_of(Cause::TakeBack, latest()?.0, false)),
            (RestoreKind::Session, _) => {
                let session = latest()?.0.first().map(|record| &record.origin.session);
                let own = turns
                    .done
                    .iter()
                    .flatten()
                    .filter(|record| Some(&record.origin.session) == session);
                Ok(self.plan_of(Cause::TakeBack, &Vec::from_iter(own.copied()), false))
            }
        }
    }

    /// Names what changed during the `later` turns, which have no work of their own to undo.
    fn skipped_note<'a>(&self, later: impl Iterator<Item = &'a Record>) -> Option<String> {
        let later = Vec::from_iter(later);
        let files = later.iter().flat_map(|record| record.files()).filter(|file| !file.is_folder());
        let mut names = self.names(&Vec::from_iter(files.map(|file| file.path)));
        names.extend(self.uncovered(&later));
        (!names.is_empty()).then(|| {
            format!(
                "During later turns only build output changed, or files that another program wrote. That stays: {}",
                plain::join_truncated(&names, 8)
            )
        })
    }

    /// Plans to take back one step of `session`, or else its latest step that changed anything.
    pub fn plan_revert(&self, session: &str, step: Option<u32>) -> anyhow::Result<RestorePlan> {
        let records = self.records()?;
        let is_ours = |record: &&Record| {
            record.origin.session == session
                && record.has_files()
                && !record.is_idle()
                && record.cause != Cause::Rewind
        };
        let ours = Vec::from_iter(Turns::of(&records).done.into_iter().flatten().filter(is_ours));
        let latest = ours.last().context("No step of this session has changed a file.")?;
        let step = step.unwrap_or(latest.origin.step);
        if !ours.iter().any(|record| record.origin.step == step) {
            let describe = |record: &&Record| {
                format!(
                    "{} ({})",
                    record.origin.step,
                    super::paths(&self.relative(record.files()).files)
                )
            };
            let steps = Vec::from_iter(ours.iter().rev().map(describe));
            bail!(
                "Step {step} changed no file. These did, latest first: {}.",
                plain::join_truncated(&steps, 12)
            );
        }
        let chosen = Vec::from_iter(ours.into_iter().filter(|record| record.origin.step == step));
        self.check_branch(&chosen)
            .map_err(|error| anyhow!("Step {step} cannot be taken back: {error}."))?;
        Ok(self.plan_of(Cause::Undo, &chosen, false))
    }

    pub(super) fn plan_of(&self, cause: Cause, records: &[&Record], forced: bool) -> RestorePlan {
        self.to_plan(cause, records, self.reverse(cause, records, forced), forced)
    }

    fn to_plan(
        &self,
        cause: Cause,
        records: &[&Record],
        reversal: Reversal,
        forced: bool,
    ) -> RestorePlan {
        let by_reason = reversal.kept.into_iter().chunk_by(|(reason, _)| reason.clone());
        let kept = by_reason
            .into_iter()
            .map(|(reason, group)| (reason, self.names(&group.map(|(_, path)| path).collect_vec())))
            .collect();
        RestorePlan {
            cause,
            origin: records.last().map(|record| record.origin.clone()).unwrap_or_default(),
            forced,
            change: self.shown(reversal.files),
            conflicts: self.names(&reversal.conflicts),
            in_use: self.names(&reversal.in_use),
            kept,
            uncovered_paths: self.uncovered(records),
            notes: Vec::from_iter(branches::history_note(records)),
        }
    }

    fn names(&self, paths: &[ProjectPath]) -> Vec<String> {
        paths.iter().map(|path| path.relative_to(self.project.subfolder()).to_string()).collect()
    }

    /// Describes the changes in `records` that no checkpoint covered, most important first.
    fn uncovered(&self, records: &[&Record]) -> Vec<String> {
        let mut all = Vec::from_iter(records.iter().flat_map(|record| record.uncovered()).cloned());
        for path in all.iter_mut().filter_map(Uncovered::path_mut) {
            *path = path.relative_to(self.project.subfolder());
        }
        all.iter().sorted().dedup().map(Uncovered::describe).collect()
    }

    /// Writes `plan`, and says what that did.
    pub fn execute(&self, plan: &RestorePlan) -> anyhow::Result<String> {
        let mut record = Record::new(&plan.origin, plan.cause, &[]);
        record.forced = plan.forced;
        record.partial =
            plan.cause == Cause::Redo && (plan.obstacle().is_some() || !plan.kept.is_empty());
        let applied = self.apply_as(record, &plan.change)?;
        let verb = match plan.cause {
            Cause::Undo => "Undid",
            Cause::Redo => "Redid",
            Cause::Finish => "Finished",
            _ => "Took back from",
        };
        let task = plain::clip(&plan.origin.task, 80);
        Ok(match applied.change.summary() {
            files if files.is_empty() => {
                format!("Nothing to restore for “{task}”; skipped.")
            }
            files => format!("{verb} “{task}”: {files}"),
        })
    }
}

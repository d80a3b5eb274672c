//! Chooses the records that an undo, a redo or a rewind reverses, and carries the plan out.

use anyhow::{Context, bail};
use itertools::Itertools;

use super::ChangeLog;
use super::plan::{RestorePlan, describe_uncovered};
use super::record::{Cause, Origin, Record};
use super::turns::Turns;
use crate::locale::{self, Language, t};
use crate::plain;
use crate::workspace::{Change, list};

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

/// The moment just before a step, or one of its calls.
#[derive(Clone, Copy)]
pub struct RewindPoint {
    /// The time in milliseconds since 1970.
    pub at: i64,
    pub step: u32,
    /// The number of the call, or 0 for the step itself.
    pub call: u32,
}

impl ChangeLog {
    /// Works out what `kind` would write. It writes nothing to the project.
    pub fn plan(&self, kind: RestoreKind) -> anyhow::Result<RestorePlan> {
        let records = self.current_records()?;
        let unfinished = records.last().filter(|last| last.unfinished);
        let turns = Turns::of(&records);
        let forced = matches!(kind, RestoreKind::ForcedUndo | RestoreKind::ForcedRedo);
        let latest = || turns.latest(false).with_context(|| t!("undo-no-turn"));
        match (kind, unfinished.map(|record| record.cause)) {
            (RestoreKind::Finish, None) => bail!(t!("undo-nothing-to-finish")),
            (RestoreKind::Finish, _)
            | (RestoreKind::Undo | RestoreKind::ForcedUndo, Some(Cause::Undo))
            | (RestoreKind::Redo | RestoreKind::ForcedRedo, Some(Cause::Redo)) => {
                Ok(self.plan_of(Cause::Finish, unfinished.as_slice(), false))
            }
            (RestoreKind::Undo | RestoreKind::ForcedUndo, _) => self.plan_undo(&records, forced),
            (RestoreKind::Redo | RestoreKind::ForcedRedo, _) => {
                let undo = &[turns.undone.last().with_context(|| t!("undo-nothing-to-redo"))?.undo];
                if !forced && let Some(reason) = self.wrong_branch(undo, locale::language()) {
                    bail!(t!("undo-refused", reason, command = "redo"));
                }
                Ok(self.plan_of(Cause::Redo, undo, forced))
            }
            (RestoreKind::Turn, _) => {
                let has_work = |record: &&Record| {
                    let has_more =
                        || record.files().iter().any(|file| !self.is_cache(record, &file.path));
                    !record.is_idle() && (!record.has_files() || has_more())
                };
                let working = turns.done.iter().rfind(|turn| turn.iter().any(has_work));
                Ok(self.plan_take_back(working.unwrap_or(latest()?.0)))
            }
            (RestoreKind::Session, _) => {
                let session = latest()?.0.first().map(|record| &record.origin.session);
                let mut own = turns.done.concat();
                own.retain(|record| Some(&record.origin.session) == session);
                Ok(self.plan_take_back(&own))
            }
        }
    }

    /// Plans the undo of the latest turn among `records` that has work in place.
    fn plan_undo(&self, records: &[Record], forced: bool) -> anyhow::Result<RestorePlan> {
        let turns = Turns::of(records);
        let nothing = || match self.workspace.enclosing_repository() {
            Some(top) => t!("undo-nothing-here", top = top.display().to_string()),
            None => t!("undo-nothing"),
        };
        let (turn, later) = turns.latest(forced).with_context(nothing)?;
        let reversal = self.reverse(Cause::Undo, turn, forced);
        let wrong_branch = || self.wrong_branch(turn, locale::language());
        let refusal = || wrong_branch().or_else(|| self.moved_away(turn, &reversal.missing));
        if !forced && let Some(reason) = refusal() {
            bail!(t!("undo-refused", reason, command = "undo"));
        }
        let mut plan = reversal.into_plan();
        // The later turns have no work of their own. What changed during them is named once.
        let last_undo = records.iter().rfind(|record| record.cause == Cause::Undo);
        let mut skipped = later.concat();
        skipped.retain(|record| last_undo.is_none_or(|undo| record.at > undo.at));
        let files = skipped.iter().flat_map(|record| record.files());
        let files = files.filter(|file| !file.is_folder()).map(|file| self.name(&file.path));
        let uncovered = describe_uncovered(&self.uncovered(&skipped), locale::language());
        let files = list(files.chain(uncovered));
        plan.notes.extend((!files.is_empty()).then(|| t!("undo-later-turns", files)));
        Ok(plan)
    }

    /// Plans to take back one step of `session`, or else its latest step that changed anything.
    /// The errors are for the model.
    pub fn plan_revert(&self, session: &str, step: Option<u32>) -> anyhow::Result<RestorePlan> {
        let records = self.records()?;
        let mut ours = Turns::of(&records).done.concat();
        ours.retain(|record| record.origin.session == session && record.is_work());
        let latest = ours.last().context("No step of this session has changed a file.")?;
        let step = step.unwrap_or(latest.origin.step);
        let (chosen, others): (Vec<_>, Vec<_>) =
            ours.into_iter().partition(|record| record.origin.step == step);
        if chosen.is_empty() {
            let describe = |record: &&Record| {
                let files = list(record.files().iter().map(|file| self.name(&file.path)));
                format!("{} ({files})", record.origin.step)
            };
            let steps = plain::join_truncated(&others.iter().rev().map(describe).collect_vec(), 12);
            bail!("Step {step} changed no file. These did, latest first: {steps}.");
        }
        if let Some(reason) = self.wrong_branch(&chosen, Language::English) {
            bail!("Step {step} cannot be taken back: {reason}.");
        }
        Ok(self.plan_of(Cause::Undo, &chosen, false))
    }

    /// Plans a rewind of the files to `point`. Every later change is reversed, whichever session made
    /// it, so a rewind leads from any fork to any other and keeps the user's own edits. `ours` are
    /// the sessions that the user would expect to lose work from.
    pub fn plan_rewind(&self, point: RewindPoint, ours: &[&str]) -> anyhow::Result<RestorePlan> {
        let records = self.current_records()?;
        let is_earlier = |record: &&Record| {
            (record.at, record.origin.step, record.origin.call) < (point.at, point.step, point.call)
        };
        let is_ours = |record: &Record| ours.contains(&record.origin.session.as_str());
        let mut later = records.iter().skip_while(is_earlier).collect_vec();
        // What other sessions did on other branches is not in these files.
        if let Some(now) = self.git_state() {
            let leads_here = |then| self.continues(then, &now);
            later.retain(|record| is_ours(record) || record.git.as_ref().is_none_or(leads_here));
        }
        if let Some(reason) = self.wrong_branch(&later, locale::language()) {
            bail!(t!("undo-rewind-refused", reason));
        }
        let mut plan = self.plan_of(Cause::Rewind, &later, false);
        plan.origin = Origin::default();
        let foreign = later.iter().filter(|record| {
            !is_ours(record)
                && record.is_work()
                && !matches!(record.cause, Cause::Undo | Cause::Redo)
        });
        let sessions = foreign.map(|record| &record.origin.session).sorted().dedup().collect_vec();
        if !sessions.is_empty() && !plan.change.files.is_empty() {
            plan.notes.push(t!("undo-other-sessions", sessions = list(sessions)));
        }
        Ok(plan)
    }

    /// Writes `plan`, and says what that did.
    pub fn execute(&self, plan: &RestorePlan) -> anyhow::Result<String> {
        let mut record = Record::new(&plan.origin, plan.cause);
        let leaves_files = plan.obstacle().is_some() || !plan.kept.is_empty();
        record.forced = plan.forced;
        record.partial = plan.cause == Cause::Redo && leaves_files;
        let (files, task) =
            (summary_with_caches_counted(self.apply_as(record, &plan.change)?.change), plan.task());
        Ok(match plan.cause {
            _ if files.is_empty() => t!("undo-skipped", task),
            Cause::Undo => t!("undo-undid", task, files),
            Cause::Redo => t!("undo-redid", task, files),
            Cause::Finish => t!("undo-finished", task, files),
            _ => t!("undo-took-back", task, files),
        })
    }
}

/// Names the files of `change`, and only counts those of caches unless it has no others.
fn summary_with_caches_counted(mut change: Change) -> String {
    let all = change.summary();
    let caches = change.files.extract_if(.., |file| file.path.is_named_as_cache());
    match caches.filter(|file| !file.is_folder()).count() {
        count @ 1.. if !change.files.is_empty() => {
            t!("undo-and-caches", files = change.summary(), count)
        }
        _ => all,
    }
}

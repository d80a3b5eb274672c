//! The project's files as they were at some moment: every later change in the ledger is reversed,
//! whichever session made it. So it leads from any branch to any other, and keeps the user's own edits.

use anyhow::anyhow;
use itertools::Itertools;

use super::{Cause, ChangeLog, Origin, RestorePlan};

/// The moment just before a step.
#[derive(Clone, Copy)]
pub struct RewindPoint {
    /// The time in milliseconds since 1970.
    pub at: i64,
    pub step: u32,
}

impl ChangeLog {
    /// Plans a rewind of the files to the moment `point`. `ours` are the sessions that the user would
    /// expect to lose work from.
    pub fn plan_rewind(&self, point: RewindPoint, ours: &[&str]) -> anyhow::Result<RestorePlan> {
        let records = self.current_records()?;
        let first = records
            .iter()
            .position(|record| (record.at, record.origin.step) >= (point.at, point.step));
        let mut later = Vec::from_iter(&records[first.unwrap_or(records.len())..]);
        // What other sessions did on other branches is not in these files.
        if let Some(now) = self.git_state() {
            later.retain(|record| {
                ours.contains(&record.origin.session.as_str())
                    || record.git.as_ref().is_none_or(|then| self.continues(then, &now))
            });
        }
        self.check_branch(&later).map_err(|error| {
            anyhow!("the files cannot be rewound: {error}, or rewind only the conversation.")
        })?;
        let is_work = |cause| !matches!(cause, Cause::Rewind | Cause::Undo | Cause::Redo);
        let working = later
            .iter()
            .filter(|record| record.has_files() && !record.is_idle() && is_work(record.cause));
        let sessions = working.map(|record| record.origin.session.clone());
        let others =
            sessions.filter(|id| !ours.contains(&id.as_str())).sorted().dedup().collect_vec();
        let mut plan = self.plan_of(Cause::Rewind, &later, false);
        plan.origin = Origin::default();
        if !others.is_empty() && !plan.change.files.is_empty() {
            let others = crate::plain::join_truncated(&others, 8);
            plan.notes.push(format!(
                "It also takes back what other sessions have changed since: {others}"
            ));
        }
        Ok(plan)
    }
}

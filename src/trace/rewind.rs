//! Rewinds a session to before a step. The session stays as it is, and a new one goes on from there.

use anyhow::{Context, Result, ensure};

use super::Trace;
use crate::bus::{Cause, Event, Fork, RestorePlan, Rewind};
use crate::locale::t;
use crate::plain;
use crate::session::{Archive, Log, LooseEnds, Stamped};
use crate::undo::{ChangeLog, Origin, RewindPoint};

impl Trace {
    fn fork_for(&self, &Rewind { step, files, conversation, .. }: &Rewind) -> Fork {
        Fork { from: self.id.clone(), step, files, conversation }
    }

    /// Works out what `rewind` would write, without writing it.
    pub fn plan_rewind(&self, rewind: &Rewind, change_log: &ChangeLog) -> Result<RestorePlan> {
        let Self { id, home, events, .. } = self;
        ensure!(
            change_log.project().subfolder_of(home).is_some(),
            "session {id} belongs to another project, which was in {}. Start stepglass in that project to rewind it.",
            home.project
        );
        let ancestors = events.iter().filter_map(|line| match &line.event {
            Event::Forked { fork, .. } => Some(fork.from.as_str()),
            _ => None,
        });
        let end = RewindPoint { at: events.last().map_or(0, |last| last.at), step: u32::MAX };
        let moment = self.step_if_given(rewind.step)?.map_or(end, |step| step.moment());
        let mut plan = match rewind.files {
            true => change_log.plan_rewind(moment, &Vec::from_iter(ancestors.chain([&**id])))?,
            false => RestorePlan::nothing(Cause::Rewind),
        };
        plan.origin.task = self.fork_for(rewind).describe();
        if let Some(first) = rewind.step.filter(|_| rewind.conversation) {
            let last = self.step(None)?.number();
            plan.notes.push(t!("rewind-forgets", later = last.abs_diff(first), first, last, id));
        }
        plan.notes.extend(plan.change.files.is_empty().then(|| t!("rewind-writes-nothing")));
        Ok(plan)
    }

    /// Carries out `plan` and starts the new session. Returns its id, and a report for the user.
    pub fn rewind(
        &self,
        rewind: &Rewind,
        plan: &RestorePlan,
        change_log: &ChangeLog,
        archive: &Archive,
    ) -> Result<(String, String)> {
        let step = self.step_if_given(rewind.step.filter(|_| rewind.conversation))?;
        let kept = &step.map_or(&*self.events, |step| step.past())[1..];
        let files = Vec::from_iter(plan.change.listed().map(|(_, file)| file.path.to_string()));
        let files = plain::join_truncated(&files, 8);
        let told = match rewind.conversation || files.is_empty() {
            true => String::new(),
            false => format!("The user took back the later changes to {files}."),
        };
        let mut own = LooseEnds::of(kept.iter().map(|line| &line.event)).closing();
        own.push(Event::Forked { fork: self.fork_for(rewind), told });
        let own = Vec::from_iter(own.into_iter().map(Stamped::now));
        // The conversation's paths are those of the folder that it began in.
        let project = change_log.project();
        let home = project.home_in(project.subfolder_of(&self.home));
        let log = Log::new(archive.clone(), project.clone()).with_home(home);
        let (id, failed) = (log.id(), "cannot save the new session");
        let staged =
            log.stage_fork(self.fork_for(rewind), kept.iter().chain(&own)).context(failed)?;
        let report = if files.is_empty() {
            t!("rewind-done", id)
        } else {
            let origin = Origin { session: id.into(), ..plan.origin.clone() };
            let applied = change_log.apply(&origin, Cause::Rewind, &plan.change)?;
            t!("rewind-done-with-files", id, files = applied.change.summary())
        };
        // It has to be the latest, also where a clock ticks slowly.
        staged.as_file().set_modified(std::time::SystemTime::now()).context(failed)?;
        staged.persist_noclobber(log.path()).context(failed)?;
        Ok((id.into(), report))
    }
}

//! Rewinds a session to before a step. The session stays as it is, and a new one goes on from there.

use anyhow::{Context, Result, ensure};

use super::Trace;
use crate::bus::{Cause, Event, Fork, RestorePlan, Rewind};
use crate::locale::t;
use crate::plain;
use crate::session::{Archive, Log, LooseEnds, Stamped};
use crate::undo::{ChangeLog, Origin, RewindPoint};

impl Trace {
    fn fork_for(&self, &Rewind { step, call, files, conversation, .. }: &Rewind) -> Fork {
        Fork { from: self.id.clone(), step, call, files, conversation }
    }

    /// The moment that `rewind` goes back to, and the number of the events before it.
    fn target(&self, rewind: &Rewind) -> Result<(RewindPoint, usize)> {
        let Some(step) = self.step_if_given(rewind.step)? else {
            let at = self.events.last().map_or(0, |last| last.at);
            return Ok((RewindPoint { at, step: u32::MAX, call: 0 }, self.events.len()));
        };
        let Some(call) = rewind.call else { return Ok((step.moment(), step.past().len())) };
        let action = step.call(call)?.first_event;
        Ok((RewindPoint { at: self.events[action].at, call, ..step.moment() }, action))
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
        let (moment, _) = self.target(rewind)?;
        let mut plan = match rewind.files {
            true => change_log.plan_rewind(moment, &Vec::from_iter(ancestors.chain([&**id])))?,
            false => RestorePlan::nothing(Cause::Rewind),
        };
        plan.origin.task = self.fork_for(rewind).describe();
        let first = rewind.step.map(|step| step.saturating_add(rewind.call.is_some().into()));
        let last = self.steps().next_back().map_or(0, |step| step.number());
        if let Some(first) = first.filter(|first| rewind.conversation && *first <= last) {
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
        let end = if rewind.conversation { self.target(rewind)?.1 } else { self.events.len() };
        let kept = self.events.get(1..end).unwrap_or_default();
        let files = Vec::from_iter(plan.change.listed().map(|(_, file)| file.path.to_string()));
        let files = plain::join_truncated(&files, 8);
        let told = match rewind.conversation || files.is_empty() {
            true => String::new(),
            false => format!("The user took back the later changes to {files}."),
        };
        let fork = self.fork_for(rewind);
        let mut own = LooseEnds::of(kept.iter().map(|line| &line.event)).closing();
        // A step's verdict may have come after later steps.
        let later = self.events.iter().skip(end).map(|line| &line.event);
        own.extend(
            later
                .filter(|it| matches!(it, Event::Watched(it) if fork.keeps_step(it.step)))
                .cloned(),
        );
        own.push(Event::Forked { fork: fork.clone(), told });
        own.extend(rewind.then.iter().cloned().map(Event::Intervened));
        let own = Vec::from_iter(own.into_iter().map(Stamped::now));
        // The conversation's paths are those of the folder that it began in.
        let project = change_log.project();
        let home = project.home_in(project.subfolder_of(&self.home));
        let log = Log::new(archive.clone(), project.clone()).with_home(home);
        let (id, failed) = (log.id(), "cannot save the new session");
        let staged = log.stage_fork(fork, kept.iter().chain(&own)).context(failed)?;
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

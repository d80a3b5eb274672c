//! Goes back to before a step. The session stays as it is, and a new one goes on from there.

use anyhow::{Context, ensure};

use super::Trace;
use crate::bus::{Cause, Event, Fork, RestorePlan, Rewind};
use crate::plain;
use crate::session::{Archive, Log, LooseEnds, Stamped};
use crate::undo::{ChangeLog, Origin};

pub struct Rewinding<'a> {
    pub archive: &'a Archive,
    pub change_log: &'a ChangeLog,
    pub recording: &'a Trace,
    pub wish: &'a Rewind,
}

impl Rewinding<'_> {
    fn fork(&self) -> Fork {
        let Rewind { step, files, conversation, .. } = *self.wish;
        Fork { from: self.recording.id.clone(), step, files, conversation }
    }

    pub fn plan(&self) -> anyhow::Result<RestorePlan> {
        let Trace { id, home, events, .. } = self.recording;
        ensure!(
            self.change_log.project().subfolder_of(home).is_some(),
            "session {id} belongs to another project, which was in {}. Start stepglass in that project to rewind it.",
            home.project
        );
        let step = self.wish.step.map(|step| self.recording.step(Some(step))).transpose()?;
        let forebears = events.iter().filter_map(|line| match &line.event {
            Event::Forked { fork, .. } => Some(fork.from.as_str()),
            _ => None,
        });
        let moment = step.map_or(self.recording.end(), |step| step.moment());
        let ours = Vec::from_iter(forebears.chain([id.as_str()]));
        let mut plan = match self.wish.files {
            true => self.change_log.plan_rewind(moment, &ours)?,
            false => RestorePlan::nothing(Cause::Rewind),
        };
        plan.origin.task = self.fork().describe();
        let last = self.recording.steps().next_back().map_or(0, |last| last.number());
        plan.notes.extend(self.wish.step.filter(|_| self.wish.conversation).map(|first| {
            let steps = if first == last {
                format!("step {last}")
            } else {
                format!("steps {first} to {last}")
            };
            format!("The model forgets {steps}. Session {id} stays as it is.")
        }));
        plan.notes.extend(plan.change.files.is_empty().then(|| "No file is written.".into()));
        Ok(plan)
    }

    /// Gives the new session's id, and says what was done.
    pub fn execute(&self, plan: &RestorePlan) -> anyhow::Result<(String, String)> {
        let step = self.wish.step.filter(|_| self.wish.conversation);
        let step = step.map(|step| self.recording.step(Some(step))).transpose()?;
        let kept = &step.map_or(&*self.recording.events, |step| step.past())[1..];
        let files = plain::join_truncated(
            &Vec::from_iter(plan.change.listed().map(|(_, file)| file.path.to_string())),
            8,
        );
        let told = match self.wish.conversation || files.is_empty() {
            true => String::new(),
            false => format!("The user took back the later changes to {files}."),
        };
        let closing = LooseEnds::of(kept.iter().map(|line| &line.event)).closing();
        let own = Vec::from_iter(
            closing
                .into_iter()
                .chain([Event::Forked { fork: self.fork(), told }])
                .map(Stamped::now),
        );
        // The conversation's paths are those of the folder that it began in.
        let project = self.change_log.project();
        let home = project.home_in(project.subfolder_of(&self.recording.home));
        let log = Log::new(self.archive.clone(), project.clone()).with_home(home);
        let failed = "cannot save the new session";
        let staged = log.stage_fork(self.fork(), kept.iter().chain(&own)).context(failed)?;
        let origin = Origin { session: log.id().into(), ..plan.origin.clone() };
        let mut said = format!("This is the new session {}.", log.id());
        if !files.is_empty() {
            let landed = self.change_log.apply(&origin, Cause::Rewind, &plan.change)?;
            said.push_str(&format!(
                " Rewound on disk: {}. Undo takes that back.",
                landed.change.summary()
            ));
        }
        // It has to be the latest, also where a clock ticks slowly.
        staged.as_file().set_modified(std::time::SystemTime::now()).context(failed)?;
        staged.persist_noclobber(log.path()).context(failed)?;
        Ok((log.id().into(), said))
    }
}

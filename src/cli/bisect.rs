//! `stepglass bisect`: the step after which a check fails.

use clap::Args;

use super::narrate::unified;
use super::{Flags, NOT_FINISHED, long_work, print};
use crate::bus::{Event, ProgressHandle};
use crate::host::Project;
use crate::locale::t;
use crate::trace::Trace;

#[derive(Args)]
pub struct Bisect {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,
}

impl Bisect {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let project = Project::open(&flags.options())?;
        anyhow::ensure!(
            project.settings.check.is_some() || project.settings.watch.is_some(),
            t!("bisect-no-check")
        );
        let (trace, progress) =
            (Trace::export(&project.folders, &self.id)?, ProgressHandle::default());
        let (outcome, signal) = long_work::run(&progress, project.bisect(&trace, None, &progress))?;
        let Ok(found) = outcome.map_err(print::notice) else {
            return Ok(signal.unwrap_or(NOT_FINISHED));
        };
        let output = if found.output.is_empty() {
            String::new()
        } else {
            format!("{}\n\n", found.output.trim_end())
        };
        let Some(step) = trace.step_if_given(found.step)? else {
            print::note(&output);
            print::notice(found.finding);
            return Ok(NOT_FINISHED);
        };
        let changes = step.events().filter_map(|line| match &line.event {
            Event::Changed { change, .. } => Some(unified(change)),
            _ => None,
        });
        let (diff, number) = (changes.collect::<String>(), step.number());
        let text =
            format!("{}\n{diff}\n{output}{}\nstep {number}\n", step.headline(), found.finding);
        Ok(print::finish(trace.secrets.masked(&text)))
    }
}

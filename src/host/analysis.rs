//! Bisects and resamples a stored session of a project.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Project, Scratch};
use crate::bus::{Bisection, ProgressHandle, Sampling};
use crate::locale::t;
use crate::model::Scripted;
use crate::resample::{self, Sampler};
use crate::trace::Trace;

impl Project {
    /// Finds the step of `trace` that broke `command`, or else the configured check or watch.
    pub async fn bisect(
        &self,
        trace: &Trace,
        command: Option<&str>,
        progress: &ProgressHandle,
    ) -> Result<Bisection> {
        let Self { workspace, change_log, settings, .. } = self;
        let command = command.or(settings.check.as_deref()).or(settings.watch.as_deref());
        let command = command.with_context(|| t!("bisect-no-check"))?;
        crate::bisect::bisect(trace, command, (workspace, change_log), settings, progress).await
    }

    /// Gets `sampling` ready. The `tour`'s replies stand in for any model. The scratch folder has to outlive the sampler.
    pub async fn sampler<'a>(
        &self,
        trace: &'a Trace,
        sampling: &Sampling,
        tour: Option<Scripted>,
    ) -> Result<(Sampler<'a>, Option<Scratch>)> {
        let step = trace.step(Some(sampling.step))?;
        step.request()?;
        let backend = match tour {
            Some(tour) => Box::new(tour),
            None => {
                let endpoint =
                    resample::endpoint_for(step, sampling.model.as_deref(), &self.settings)?;
                let endpoint =
                    crate::process::resolve_key(endpoint.context(super::NO_MODEL)?).await?;
                crate::engine::backend(endpoint, &self.settings)?
            }
        };
        // Where the old files are no longer to be had, today's are the best guess.
        let scratch = resample::needs_files(step)
            .then(|| Scratch::new(self, trace.home.project.as_ref()))
            .transpose()?;
        let scratch = scratch.filter(|scratch| scratch.fill_before(self, step).is_ok());
        let files =
            Arc::clone(&scratch.as_ref().map_or(self, |scratch| &scratch.project).workspace);
        Ok((Sampler::new(step, sampling, backend, self.settings.clone(), files).await?, scratch))
    }
}

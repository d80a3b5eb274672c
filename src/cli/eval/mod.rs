//! `stepglass eval`: tasks × models × protocols × repeats, each in a scratch copy.

mod attempt;
mod report;
mod results;
mod suite;

use std::collections::HashMap;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;

pub use suite::{Suite, suite_file};

use super::{Flags, NOT_FINISHED, print};
use crate::config::{Endpoint, LONGEST_WAIT_SECONDS, ProtocolChoice};
use crate::host::{self, Project, Scratch};
use crate::plain;
use crate::signal::Termination;
use attempt::{Attempt, Score, Setup, Trial};
use report::Report;
use results::Results;

/// After this many server failures in a row, a model is not asked again under that protocol.
const FAILURES: usize = 3;

#[derive(Args)]
pub struct Eval {
    /// A suite's file or folder, or `bundled` for the 30 small tasks that are built in
    suite: PathBuf,

    /// The models to test, each as NAME or PROVIDER:NAME [default: the configured model]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    models: Vec<String>,

    /// The protocols to test [default: the configured protocol]
    #[arg(long, value_delimiter = ',')]
    protocols: Vec<ProtocolChoice>,

    /// How often to try each task
    #[arg(long, value_name = "N", default_value = "1")]
    repeats: NonZeroU16,

    /// Run only the tasks with one of these names or tags
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,

    /// The time limit for one attempt, unless its task sets another
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    timeout: NonZeroU64,

    /// Exit 0 if each model solves at least this percentage of its attempts
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u8).range(..=100))]
    min_solved: u8,

    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,

    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Start over instead of resuming an unfinished run
    #[arg(long)]
    fresh: bool,
}

struct Progress {
    total: usize,
    done: usize,
    /// Those that this process has made, and when it began.
    made: (u32, Instant),
}

impl Progress {
    fn show(&self, trial: &Trial, step: u32) {
        let (made, began) = self.made;
        let left = began
            .elapsed()
            .checked_div(made)
            .map(|each| each.as_secs() * (self.total - self.done) as u64);
        let left = left
            .filter(|&seconds| seconds >= 60)
            .map(|seconds| format!(", about {} min left", seconds.div_ceil(60)))
            .unwrap_or_default();
        let Self { done, total, .. } = *self;
        let bar = plain::progress_bar(done as u64, total as u64, 20);
        print::progress(&format!("{bar} {done}/{total}{left}  {}, step {step}", trial.task));
    }
}

impl Eval {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        ensure!(
            !flags.step_mode && flags.breakpoints.is_empty(),
            "an evaluation cannot be paused. Leave out --step-mode and --break."
        );
        let mut suite = Suite::find(&self.suite)?;
        let is_named =
            |task: &suite::Task, name: &String| task.name == *name || task.tags.contains(name);
        if let Some(unknown) =
            self.only.iter().find(|name| !suite.tasks.iter().any(|task| is_named(task, name)))
        {
            anyhow::bail!("no task in {} has the name or tag {unknown:?}.", suite.name);
        }
        suite.tasks.retain(|task| {
            self.only.is_empty() || self.only.iter().any(|name| is_named(task, name))
        });
        let home = Project::open(&flags.options())?;
        for notice in &home.settings.notices {
            print::notice(notice);
        }
        let variants = self.variants(&home)?;
        let total = variants.len() * suite.tasks.len() * usize::from(self.repeats.get());
        if flags.dry_run {
            let tasks = plain::counted(suite.tasks.len(), "task");
            let total = plain::counted(total, "attempt");
            return Ok(print::finish(format!(
                "{} is valid: {tasks}, {total}. Nothing was run (--dry-run).\n",
                suite.name
            )));
        }
        if let Some(file) = &self.junit {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(file)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        let runtime = host::runtime()?;
        let progress = Progress { total, done: 0, made: (0, Instant::now()) };
        let (attempts, cut_short) =
            runtime.block_on(self.run(&home, flags, &suite, &variants, progress))?;
        let complete =
            cut_short.is_none() && attempts.iter().all(|attempt| attempt.result != Score::Error);
        let report = Report::new(&suite.name, &attempts, complete);
        let printed = print::status(if self.json {
            print::json(&report)
        } else {
            print::out(&report.tables())
        });
        if let Some(file) = &self.junit {
            std::fs::write(file, report.junit())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        if !complete {
            print::notice(
                "the evaluation is not complete. Run the same command to resume it; --fresh starts over.",
            );
        }
        let passes = complete
            && report
                .summary
                .iter()
                .all(|row| row.solved * 100 >= row.tried * usize::from(self.min_solved));
        Ok(cut_short.unwrap_or(if passes { printed } else { NOT_FINISHED }))
    }

    /// Each model as it was named, with a protocol. One model's come together, so that a local server loads it once.
    fn variants(&self, home: &Project) -> anyhow::Result<Vec<(String, Endpoint, ProtocolChoice)>> {
        let settings = &home.settings;
        let models = match self.models.as_slice() {
            [] => {
                vec![host::endpoint(settings).map(|endpoint| (endpoint.model.clone(), endpoint))?]
            }
            names => names
                .iter()
                .map(|name| {
                    Ok((
                        name.trim().to_owned(),
                        crate::process::resolve_key_blocking(settings.endpoint_of(name.trim())?)?,
                    ))
                })
                .collect::<anyhow::Result<_>>()?,
        };
        let mut variants: Vec<(String, Endpoint, ProtocolChoice)> = Vec::new();
        for (name, endpoint) in models {
            for protocol in self
                .protocols
                .iter()
                .copied()
                .chain(self.protocols.is_empty().then_some(settings.protocol))
            {
                if !variants.iter().any(|known| known.0 == name && known.2 == protocol) {
                    variants.push((name.clone(), endpoint.clone(), protocol));
                }
            }
        }
        Ok(variants)
    }

    /// Gives the attempts, and the exit status if a signal ended it.
    async fn run(
        &self,
        home: &Project,
        flags: &Flags,
        suite: &Suite,
        variants: &[(String, Endpoint, ProtocolChoice)],
        mut progress: Progress,
    ) -> anyhow::Result<(Vec<Attempt>, Option<u8>)> {
        let mut termination = Termination::listen()?;
        let reader = Scratch::new(home, Path::new(""))?;
        let sources = suite
            .tasks
            .iter()
            .map(|task| task.from.as_ref().map(|folder| reader.checkpoint_of(folder)).transpose());
        let sources: Vec<_> = sources.collect::<anyhow::Result<_>>()?;
        let settings = &home.settings;
        let servers = Vec::from_iter(variants.iter().map(|(name, endpoint, protocol)| {
            (name, endpoint.provider, endpoint.base.as_str(), protocol)
        }));
        let limits = (
            settings.context,
            &settings.system_prompt,
            settings.max_output,
            settings.max_steps,
            settings.approve,
            &settings.commands,
            (flags.plan, flags.sandbox),
            self.timeout,
            self.repeats,
        );
        let setting = format!(
            "{} {:?} {sources:?} {servers:?} {limits:?}",
            env!("CARGO_PKG_VERSION"),
            suite.tasks
        );
        let (mut results, earlier) = Results::open(&home.folders.data, &setting, self.fresh)?;
        if !earlier.is_empty() {
            print::note(&format!(
                "Going on after {} of {}. --fresh starts over.\n",
                earlier.len(),
                plain::counted(progress.total, "attempt")
            ));
        }
        let mut earlier: HashMap<Trial, Attempt> =
            earlier.into_iter().map(|attempt| (attempt.trial.clone(), attempt)).collect();
        let (mut attempts, mut cut_short) = (Vec::new(), None);
        for (model, endpoint, protocol) in variants {
            let mut failures = 0;
            let rounds = (1..=u32::from(self.repeats.get())).flat_map(|repeat| {
                suite.tasks.iter().zip(&sources).map(move |task| (repeat, task))
            });
            for (repeat, (task, &from)) in rounds {
                let trial = Trial {
                    task: task.name.clone(),
                    model: model.clone(),
                    protocol: protocol.name().into(),
                    repeat,
                };
                let attempt = match earlier.remove(&trial) {
                    Some(attempt) => attempt,
                    None if cut_short.is_some() => continue,
                    None if failures >= FAILURES => Attempt {
                        trial,
                        cause: "not tried, as the server kept failing".into(),
                        ..Attempt::default()
                    },
                    None => {
                        let limit = Duration::from_secs(
                            task.timeout.unwrap_or(self.timeout).get().min(LONGEST_WAIT_SECONDS),
                        );
                        let setup = Setup {
                            home,
                            flags,
                            suite: &suite.name,
                            task,
                            from,
                            endpoint,
                            protocol: *protocol,
                            limit,
                        };
                        let outcome = setup
                            .attempt(trial.clone(), &mut termination, |step| {
                                progress.show(&trial, step)
                            })
                            .await;
                        print::progress("");
                        cut_short = outcome
                            .as_ref()
                            .ok()
                            .and_then(|outcome| outcome.as_ref().err().copied());
                        let Ok(attempt) = outcome? else { continue };
                        failures = if attempt.result == Score::Error {
                            failures + 1
                        } else {
                            results.add(&attempt).map(|()| 0)?
                        };
                        progress.made.0 += 1;
                        let place = format!(
                            "{}/{} {}, {model}, {}",
                            progress.done + 1,
                            progress.total,
                            task.name,
                            trial.protocol
                        );
                        print::note(&format!(
                            "{}: {}\n",
                            plain::one_line(&place, 300),
                            attempt.verdict()
                        ));
                        attempt
                    }
                };
                progress.done += 1;
                attempts.push(attempt);
            }
        }
        if cut_short.is_none() && attempts.iter().all(|attempt| attempt.result != Score::Error) {
            results.finish();
        }
        Ok((attempts, cut_short))
    }
}

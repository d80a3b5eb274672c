//! `stepglass eval`: measures models on a suite of tasks.

use std::fs::{self, File};
use std::num::{NonZeroU16, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use itertools::Itertools;

use super::{Flags, NOT_FINISHED, print};
use crate::config::ProtocolChoice;
use crate::eval::{self, Benchmark, Plan, Progress, Suite, Variant};
use crate::external::ExternalAgent;
use crate::host::{self, Project};
use crate::locale::t;
use crate::plain;

#[derive(Subcommand)]
enum Action {
    /// Turn the checkout of a public benchmark into a suite, without its solutions
    Import {
        benchmark: Benchmark,
        /// The checkout's folder
        path: PathBuf,
        /// A new folder for the suite
        suite: PathBuf,
    },
}

#[derive(Args)]
#[command(subcommand_negates_reqs = true, disable_help_subcommand = true)]
pub struct Eval {
    #[command(subcommand)]
    action: Option<Action>,

    /// A suite's file or folder, or `bundled` for the 30 small tasks that are built in
    #[arg(required = true)]
    suite: Option<PathBuf>,

    /// The models to test, each as NAME or PROVIDER:NAME [default: the configured model]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    models: Vec<String>,

    /// The agents to test, each as for --agent; `stepglass` is the built-in loop [default: the configured agent]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    agents: Vec<String>,

    /// The protocols to test [default: the configured protocol]
    #[arg(long, value_delimiter = ',')]
    protocols: Vec<ProtocolChoice>,

    /// How many times to try each task
    #[arg(long, value_name = "N", default_value = "1")]
    repeats: NonZeroU16,

    /// How many attempts to make at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: u16,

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

    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Start over instead of resuming an unfinished run
    #[arg(long)]
    fresh: bool,
}

impl Eval {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        if let Some(Action::Import { benchmark, path, suite }) = &self.action {
            let tasks =
                plain::counted(eval::import(*benchmark, path, suite, flags.dry_run)?, "task");
            return Ok(print::finish(match flags.dry_run {
                true => {
                    format!("{} has {tasks}. Nothing was written (--dry-run).\n", path.display())
                }
                false => format!("{} has {tasks}. Give it to `stepglass eval`.\n", suite.display()),
            }));
        }
        let mut options = flags.options();
        let attempts = options.settings.attempts.take().map_or(Vec::new(), |attempts| attempts.0);
        ensure!(
            options.settings.check.is_none(),
            "each task has a check of its own, which --attempts gives to the model. Leave out --check."
        );
        let pauses = options.step_mode || !options.breakpoints.is_empty();
        ensure!(!pauses, "an evaluation cannot be paused. Leave out --step-mode and --break.");
        let suite = Suite::load(&self.suite.clone().unwrap_or_default(), &self.only)?;
        let home = Project::open(&options)?;
        home.settings.notices.iter().for_each(print::notice);
        let named = self.agents.iter().unique().map(|name| ExternalAgent::named(name));
        let agents = Vec::from_iter(
            named.chain(self.agents.is_empty().then(|| home.external_agent(&options, &[]))),
        );
        let is_built_in_tested = agents.iter().any(Option::is_none) || !self.models.is_empty();
        ensure!(
            is_built_in_tested || attempts.is_empty(),
            t!("agent-no-such-setting", flag = "--attempts")
        );
        let mut variants: Vec<_> =
            agents.into_iter().flatten().map(Variant::of_agent).try_collect()?;
        if is_built_in_tested {
            variants.extend(Variant::all(
                &home.settings,
                &self.models,
                &self.protocols,
                &attempts,
            )?);
        }
        let Self { repeats, timeout, .. } = self;
        let jobs = NonZeroU16::try_from(self.jobs)?;
        let plan = Plan { home, options, suite, variants, repeats, timeout, jobs };
        if flags.dry_run {
            let tasks = plain::counted(plan.suite.tasks.len(), "task");
            let attempts = plain::counted(plan.attempt_count(), "attempt");
            let valid = format!("{} is valid: {tasks}, {attempts}", plan.suite.name);
            return Ok(print::finish(format!("{valid}. Nothing was run (--dry-run).\n")));
        }
        let cannot_write = |file: &Path| format!("cannot write {}", file.display());
        // A bad path is better found now than after hours of work.
        if let Some(file) = &self.junit {
            File::options().create(true).append(true).open(file).context(cannot_write(file))?;
        }
        let running = eval::run(&plan, self.fresh, progress_printer(plan.attempt_count()));
        let report = host::runtime()?.block_on(running);
        print::progress("");
        let report = report?;
        let printed = if self.json { print::json(&report) } else { print::out(&report.tables()) };
        let printed = print::status(printed);
        if let Some(file) = &self.junit {
            fs::write(file, report.junit(print::escape_markup)).context(cannot_write(file))?;
        }
        if !report.complete {
            print::notice(
                "the evaluation is not complete. Run the same command to resume it; --fresh starts over.",
            );
        }
        let status = if report.passes(self.min_solved.into()) { printed } else { NOT_FINISHED };
        Ok(report.signal_status.unwrap_or(status))
    }
}

/// Returns a function that prints the progress of an evaluation of `total` attempts.
fn progress_printer(total: usize) -> impl FnMut(Progress) {
    // The estimate goes only by the attempts that this process has made.
    let (began, mut made) = (Instant::now(), 0);
    move |progress| match progress {
        Progress::Resumed { done } => {
            let total = plain::counted(total, "attempt");
            print::note(&format!("Going on after {done} of {total}. --fresh starts over.\n"));
        }
        Progress::Step { done, task, step } => {
            let each = began.elapsed().checked_div(made).unwrap_or_default();
            let left = match each.as_secs() * (total - done) as u64 {
                0..60 => String::new(),
                seconds => format!(", about {} min left", seconds.div_ceil(60)),
            };
            let bar = plain::progress_bar(done as u64, total as u64, 20);
            print::progress(&format!("{bar} {done}/{total}{left}  {task}, step {step}"));
        }
        Progress::Finished { done, attempt } => {
            made += 1;
            let trial = &attempt.trial;
            let name = format!("{done}/{total} {}, {}, {}", trial.task, trial.model, trial.way());
            print::progress("");
            print::note(&format!("{}: {}\n", plain::one_line(&name, 300), attempt.verdict()));
        }
    }
}

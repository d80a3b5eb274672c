//! Measures models: each task of a suite is tried by each model under each protocol, in a scratch
//! copy.

mod attempt;
mod plan;
mod report;
mod results;
mod suite;

use std::path::Path;

use itertools::iproduct;

pub use plan::{Plan, Variant};
pub use suite::{Suite, suite_file};

use crate::host::Scratch;
use crate::signal::Termination;
use attempt::{Attempt, Case, Interrupted, Score};
use report::Report;
use results::Results;

/// After this many server failures in a row, a model is not asked again under that protocol.
const MAX_FAILURES: usize = 3;

/// What a running evaluation tells its front end. `done` counts the finished attempts.
pub enum Progress<'a> {
    Resumed { done: usize },
    Step { done: usize, task: &'a str, step: u32 },
    Finished { done: usize, attempt: &'a Attempt },
}

/// Makes the attempts of `plan`. Unless it is to start `fresh`, it resumes an unfinished run.
pub async fn run(
    plan: &Plan,
    fresh: bool,
    mut show: impl FnMut(Progress),
) -> anyhow::Result<Report> {
    let mut termination = Termination::listen()?;
    let reader = Scratch::new(&plan.home, Path::new(""))?;
    let mut sources = Vec::new();
    for task in &plan.suite.tasks {
        sources.push(task.from.as_ref().map(|folder| reader.checkpoint_of(folder)).transpose()?);
    }
    let (results, mut earlier) =
        Results::open(&plan.home.folders.data, plan.hash(&sources), fresh)?;
    if !earlier.is_empty() {
        show(Progress::Resumed { done: earlier.len() });
    }
    let (mut attempts, mut signal_status) = (Vec::new(), None);
    for variant in &plan.variants {
        let mut failures = 0;
        let tasks = plan.suite.tasks.iter().zip(&sources);
        for (repeat, (task, &source)) in iproduct!(1..=plan.repeats.get(), tasks) {
            let case = Case { plan, variant, task, source, repeat };
            let (trial, done) = (case.trial(), attempts.len());
            let on_step = |step| show(Progress::Step { done, task: &task.name, step });
            match earlier.remove(&trial) {
                Some(attempt) => attempts.push(attempt),
                None if signal_status.is_some() => {}
                None if failures >= MAX_FAILURES => {
                    let cause = "not tried, as the server kept failing".into();
                    attempts.push(Attempt { trial, cause, ..Attempt::default() });
                }
                None => match case.attempt(&mut termination, on_step).await {
                    Ok(attempt) => {
                        failures = if attempt.result == Score::Error { failures + 1 } else { 0 };
                        results.add(&attempt)?;
                        show(Progress::Finished { done: done + 1, attempt: &attempt });
                        attempts.push(attempt);
                    }
                    Err(error) => signal_status = Some(error.downcast::<Interrupted>()?.0),
                },
            }
        }
    }
    let report = Report::new(&plan.suite.name, attempts, signal_status);
    if report.complete {
        results.remove();
    }
    Ok(report)
}

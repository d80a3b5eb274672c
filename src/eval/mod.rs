//! Measures models: each task of a suite is tried by each model under each protocol, in a scratch
//! copy.

mod attempt;
mod import;
mod plan;
mod report;
mod results;
mod suite;

use std::cell::{Cell, RefCell};
use std::path::Path;

use futures_util::{StreamExt, stream};
use itertools::iproduct;

pub use import::{Benchmark, import};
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
pub async fn run(plan: &Plan, fresh: bool, show: impl FnMut(Progress)) -> anyhow::Result<Report> {
    let (termination, show) = (RefCell::new(Vec::new()), RefCell::new(show));
    // One listener for each job lasts through the whole run, so that no signal is missed.
    for _ in 0..plan.jobs.get() {
        termination.borrow_mut().push(Termination::listen()?);
    }
    let reader = Scratch::new(&plan.home, Path::new(""))?;
    let mut sources = Vec::new();
    for task in &plan.suite.tasks {
        sources.push(task.from.as_ref().map(|folder| reader.checkpoint_of(folder)).transpose()?);
    }
    let (results, mut earlier) =
        Results::open(&plan.home.folders.data, plan.hash(&sources), fresh)?;
    if !earlier.is_empty() {
        show.borrow_mut()(Progress::Resumed { done: earlier.len() });
    }
    let (mut attempts, signal_status, done) = (Vec::new(), Cell::new(None), Cell::new(0));
    for variant in &plan.variants {
        let failures = Cell::new(0);
        let tasks = plan.suite.tasks.iter().zip(&sources);
        let cases = iproduct!(1..=plan.repeats.get(), tasks).map(|(repeat, (task, &source))| {
            let case = Case { plan, variant, task, source, repeat };
            (earlier.remove(&case.trial()), case)
        });
        let make = async |(place, (earlier, case)): (usize, (Option<Attempt>, Case))| {
            let idle = termination.borrow_mut().pop();
            let mut listener = idle.map_or_else(Termination::listen, Ok)?;
            let on_step = |step| {
                show.borrow_mut()(Progress::Step { done: done.get(), task: &case.task.name, step })
            };
            let attempt = match earlier {
                Some(attempt) => Some(attempt),
                None if signal_status.get().is_some() => None,
                None if failures.get() >= MAX_FAILURES => {
                    let cause = "not tried, as the server kept failing".into();
                    Some(Attempt { trial: case.trial(), cause, ..Attempt::default() })
                }
                None => match case.attempt(&mut listener, on_step).await {
                    Ok(attempt) => {
                        failures.set(if attempt.result == Score::Error {
                            failures.get() + 1
                        } else {
                            0
                        });
                        results.add(&attempt)?;
                        show.borrow_mut()(Progress::Finished {
                            done: done.get() + 1,
                            attempt: &attempt,
                        });
                        Some(attempt)
                    }
                    Err(error) => {
                        signal_status.set(Some(error.downcast::<Interrupted>()?.0));
                        None
                    }
                },
            };
            termination.borrow_mut().push(listener);
            done.set(done.get() + usize::from(attempt.is_some()));
            anyhow::Ok(attempt.map(|attempt| (place, attempt)))
        };
        let mut running =
            stream::iter(cases.enumerate()).map(make).buffer_unordered(plan.jobs.get().into());
        let mut made = Vec::new();
        while let Some(attempt) = running.next().await {
            made.extend(attempt?);
        }
        made.sort_by_key(|(place, _)| *place);
        attempts.extend(made.into_iter().map(|(_, attempt)| attempt));
    }
    let report = Report::new(&plan.suite.name, attempts, signal_status.get());
    if report.complete {
        results.remove();
    }
    Ok(report)
}

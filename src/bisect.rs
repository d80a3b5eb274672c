//! Finds the step of a session after which a check fails, by halving. The check runs in a scratch copy.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::bus::{Bisection, Check, Event, ProgressHandle};
use crate::config::Settings;
use crate::executor::Copy;
use crate::locale::t;
use crate::trace::{StepRecord, Trace};
use crate::undo::{ChangeLog, FilesThen, Past, Write};
use crate::workspace::Workspace;

/// A step that has changed files.
struct Suspect<'a> {
    step: StepRecord<'a>,
    /// The checkpoint that was taken last before it, and how many of the session's writes that has.
    snapshot: (Option<blake3::Hash>, usize),
    /// Its part of the session's writes.
    writes: std::ops::Range<usize>,
}

/// The steps of a session that have changed files, and all that they wrote.
struct Suspects<'a> {
    steps: Vec<Suspect<'a>>,
    writes: Vec<Write>,
}

impl<'a> Suspects<'a> {
    fn of(trace: &'a Trace, past: &Past) -> Self {
        let sessions = trace.steps().map(StepRecord::session).dedup();
        let all = sessions.flat_map(|session| past.writes_of(session));
        let mut by_step =
            all.into_group_map_by(|write| (write.origin.session.clone(), write.origin.step));
        let (mut steps, mut writes, mut snapshot) = (Vec::new(), Vec::new(), (None, 0));
        for step in trace.steps() {
            for line in step.events() {
                match &line.event {
                    Event::Prompt { .. } => snapshot = (None, writes.len()),
                    Event::Snapshot { root } => snapshot = (root.parse().ok(), writes.len()),
                    _ => {}
                }
            }
            let mut own =
                by_step.remove(&(step.session().into(), step.number())).unwrap_or_default();
            // A fork may have only the first calls of a step.
            own.retain(|write| write.origin.call as usize <= step.step().calls.len());
            if own.iter().any(|write| !write.file.is_folder()) {
                steps.push(Suspect {
                    step,
                    snapshot,
                    writes: writes.len()..writes.len() + own.len(),
                });
            }
            writes.append(&mut own);
        }
        Self { steps, writes }
    }

    fn after(&self, suspect: &Suspect) -> FilesThen {
        FilesThen::of(&self.writes, suspect.snapshot.0, suspect.snapshot.1, suspect.writes.end)
    }

    /// The files as `suspect` found them, with whatever the user had done to those that it changed.
    fn before(&self, suspect: &Suspect) -> FilesThen {
        FilesThen::before(
            &self.writes,
            suspect.snapshot.0,
            suspect.snapshot.1,
            suspect.writes.clone(),
        )
    }

    /// Whether somebody else may have changed files between two suspects that follow each other.
    fn has_gap(&self, earlier: &Suspect, later: &Suspect) -> bool {
        let [left, found] = [self.after(earlier), self.before(later)];
        // What the checkpoint has of a file that no step had written is not known here.
        let known = if left.snapshot.is_some() { &left.written } else { &left.inferred };
        let is_as_left = |(path, version)| known.get(path) == Some(version);
        left.snapshot != found.snapshot || !found.written.iter().all(is_as_left)
    }
}

/// The check, with the copy that it runs in.
struct Checker<'a> {
    copy: Arc<Copy>,
    command: &'a str,
    settings: &'a Settings,
    progress: &'a ProgressHandle,
    runs: u64,
    expected_runs: u64,
}

impl Checker<'_> {
    /// Runs the check on `files`, which are those of the time that `when` names.
    async fn run(&mut self, files: FilesThen, when: String) -> Result<Check> {
        self.runs += 1;
        let (run, runs) = (self.runs, self.expected_runs.max(self.runs));
        self.progress.set(&t!("bisect-running", when = &when, run, runs), run - 1, runs);
        let limit = self.settings.check_timeout;
        let checking = self.copy.check_at(files, self.command, limit);
        let check = self.progress.cancelled.run_until_cancelled(checking).await;
        let check = check
            .with_context(|| t!("bisect-stopped"))?
            .with_context(|| t!("bisect-no-files", when = &when))?;
        if check.unrunnable && self.runs == 1 {
            bail!(t!("watch-unrunnable", command = self.command, why = check.output.trim()));
        } else if check.total_ms.is_none() {
            bail!(t!("bisect-hangs", when, seconds = limit.as_secs()));
        }
        Ok(check)
    }
}

/// Bisects `trace`, which has to be a session of the project of `workspace`.
pub async fn bisect(
    trace: &Trace,
    command: &str,
    (workspace, change_log): (&Workspace, &ChangeLog),
    settings: &Settings,
    progress: &ProgressHandle,
) -> Result<Bisection> {
    trace.check_is_session()?;
    let subfolder = change_log.project().subfolder_of(&trace.home);
    let subfolder =
        subfolder.with_context(|| t!("bisect-other-project", project = &trace.home.project))?;
    let past = change_log.past()?;
    let suspects = Suspects::of(trace, &past);
    let nobody = |finding, output| Ok(Bisection { step: None, finding, output });
    let Some((first, last)) = suspects.steps.first().zip(suspects.steps.last()) else {
        return nobody(t!("bisect-no-change"), String::new());
    };
    progress.set(&t!("bisect-copying"), 0, 0);
    let folder = Workspace::open(&workspace.top().join(subfolder))?;
    let copy = Copy::of(&folder, settings, &|| progress.cancelled.is_cancelled());
    let copy = Arc::new(copy.with_context(|| t!("bisect-no-copy"))?);
    let expected_runs = 2 + u64::from(suspects.steps.len().next_power_of_two().ilog2());
    let mut checker = Checker { copy, command, settings, progress, runs: 0, expected_runs };
    let after = |suspect: &Suspect| t!("bisect-after", step = suspect.step.number());
    let before = |suspect: &Suspect| t!("bisect-before", step = suspect.step.number());

    let mut failure = checker.run(suspects.after(last), after(last)).await?;
    if failure.passed {
        return nobody(t!("bisect-passes", step = last.step.number()), String::new());
    }
    let start = checker.run(suspects.before(first), before(first)).await?;
    if !start.passed {
        return nobody(t!("bisect-fails-from-start", verdict = start.verdict()), start.output);
    }
    // The check passes before `low`, and fails after `high`.
    let (mut low, mut high) = (0, suspects.steps.len() - 1);
    // An undo may have mended an earlier break, which is then not the one that is in the files.
    let undone = past.step_of_last_undo(&trace.id);
    if let Some(next) = suspects.steps.iter().position(|it| Some(it.step.number()) > undone)
        && let (1.., suspect) = (next, &suspects.steps[next])
        && checker.run(suspects.before(suspect), before(suspect)).await?.passed
    {
        low = next;
    }
    while low < high {
        let middle = low.midpoint(high);
        let suspect = &suspects.steps[middle];
        match checker.run(suspects.after(suspect), after(suspect)).await? {
            Check { passed: true, .. } => low = middle + 1,
            failed => (high, failure) = (middle, failed),
        }
    }
    let culprit = &suspects.steps[high];
    let step = culprit.step.number();
    if let Some(earlier) = suspects.steps[..high].last().filter(|it| suspects.has_gap(it, culprit))
        && let found @ Check { passed: false, .. } =
            checker.run(suspects.before(culprit), before(culprit)).await?
    {
        return nobody(t!("bisect-between", earlier = earlier.step.number(), step), found.output);
    }
    let (steps, runs) = (suspects.steps.len(), checker.runs);
    let mut finding = t!("bisect-found", step, steps, runs, verdict = failure.verdict());
    if !checker.copy.sandbox.is_enforced() {
        finding.extend([" ", &t!("copy-unconfined")]);
    }
    Ok(Bisection { step: Some(step), finding, output: failure.output })
}

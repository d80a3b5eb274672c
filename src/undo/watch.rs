//! Finds what programs do to the project, by comparing checkpoints from before and after them.
//! While a job runs, the time between two commands is watched too.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::ChangeLog;
use super::attribute::{Effects, Program, Programs, Started, Window};
use super::evidence::{Activity, CommandLine, Sources, Suspect};
use super::pending::Pending;
use super::record::{Cause, Origin, Record};
use crate::os;
use crate::workspace::checkpoint::{Checkpoint, Covered, Difference};
use crate::workspace::{Change, FileChange, ProjectPath, Version};

/// A program that is being watched, from [`ChangeLog::watch`] to [`ChangeLog::close`].
pub struct Watch {
    started: Started,
    /// The period that is watched, and its crash note. `None` if there is no checkpoint.
    window: Option<(Window, Pending)>,
}

/// How far another program is with a change that it may write.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    /// It may be in the middle of writing.
    Running,
    Succeeded,
    /// It has failed, or has been stopped.
    Stopped,
}

impl Watch {
    pub fn activity(&self) -> &Activity {
        &self.started.suspect.activity
    }

    /// Names the step that the changes belong to, where that was not known at the start.
    pub fn assign_to(&mut self, origin: Origin) {
        self.started.origin = origin;
    }

    /// Says that the program has been waiting for the user, so that it takes as much to blame it for a change as to blame a job.
    pub fn note_waiting(&mut self) {
        self.started.suspect.job_since = Some(SystemTime::now());
    }

    /// Notes that the program is still running. Call it about once a second: after a crash it
    /// separates the program's work from the user's.
    pub fn heartbeat(&self) {
        if let Some((_, pending)) = &self.window {
            pending.touch();
        }
    }
}

impl ChangeLog {
    fn window(&self, before: Checkpoint) -> Window {
        let (ledger_length, git) = (self.ledger.size(), self.git_state());
        Window { began: before.began.unwrap_or_else(SystemTime::now), before, ledger_length, git }
    }

    /// Starts to watch `program`. Call this just before the program starts, with a checkpoint that
    /// has just been taken.
    pub fn watch(&self, program: Program, checkpoint: Checkpoint) -> io::Result<Watch> {
        let mut programs = os::lock(&self.programs);
        let Program { origin, cause, command, activity } = program;
        if !programs.turn.is_same_turn(&origin) {
            programs.turn = origin.clone();
            programs.run_times.clear();
        }
        let line = command.map(|(line, folder)| CommandLine::parse(&line, &folder));
        let suspect = Suspect { line: line.unwrap_or_default(), activity, job_since: None };
        let mut started = Started { origin, cause, suspect, sources: Sources::default() };
        let Some(root) = checkpoint.root else { return Ok(Watch { started, window: None }) };
        self.end_background(&mut programs, &checkpoint)?;
        programs.jobs.retain(|job| !job.suspect.activity.is(&started.suspect.activity));
        let top = self.workspace.root();
        let is_at_risk = |path: &Path, metadata: &std::fs::Metadata| {
            let inside = path.strip_prefix(top).ok().and_then(Path::to_str).map(ProjectPath::new);
            inside.is_none_or(|path| self.checkpoints.covered(root, &path) == Covered::No)
                && !programs.is_own(metadata)
        };
        started.sources = Sources::of(&started.suspect.line, top, is_at_risk);
        let mut window = self.window(checkpoint);
        let pending = self.begin(&window.record(&started))?;
        window.began = pending.last_touched()?;
        Ok(Watch { started, window: Some((window, pending)) })
    }

    /// Records what the program changed, and returns all unreported effects, its own last. If it is
    /// still running, it is watched as a job from now on. The files that `known` has just written
    /// are checked too, as a checkpoint may not cover them.
    pub fn close(&self, watch: Watch, known: &Change) -> io::Result<Vec<Effects>> {
        let (goes_on, mut programs) = (watch.activity().is_running(), os::lock(&self.programs));
        let (mut started, after) = self.record_window(&mut programs, watch, known)?;
        if goes_on {
            started.suspect.job_since = Some(SystemTime::now());
            started.cause = Cause::Job;
            programs.jobs.push(started);
        }
        self.begin_background(&mut programs, after);
        Ok(std::mem::take(&mut programs.effects))
    }

    /// Like [`Self::close`], for a program that is watched further from the same checkpoint on, with no gap.
    pub fn renew(&self, watch: Watch, known: &Change) -> io::Result<(Watch, Vec<Effects>)> {
        let (started, after) = self.record_window(&mut os::lock(&self.programs), watch, known)?;
        let Started { origin, cause, suspect: Suspect { activity, .. }, .. } = started;
        let watch = self
            .watch(Program { origin, cause, command: None, activity }, after.unwrap_or_default())?;
        let mut programs = os::lock(&self.programs);
        programs.run_times.last_mut().into_iter().for_each(|run| run.end = SystemTime::now());
        Ok((watch, std::mem::take(&mut programs.effects)))
    }

    /// Records the files of an accepted `change` that another program has written, and gives those. Once that
    /// has succeeded, a file that has changed in any way counts, and whatever else it got is left for the watch to find.
    pub fn record_written(
        &self,
        origin: &Origin,
        mut change: Change,
        writer: Writer,
    ) -> io::Result<Change> {
        let (subfolder, count) = (self.project.subfolder(), change.files.len());
        change.files.retain_mut(|file| match self.workspace.version(&file.path.below(subfolder)) {
            Ok(found) if Version::alike(found.as_ref(), file.after.as_ref()) => {
                file.after.iter_mut().zip(found).for_each(|(after, found)| after.mode = found.mode);
                true
            }
            found => writer == Writer::Succeeded && found.is_ok_and(|found| found != file.before),
        });
        if change.files.is_empty() || writer == Writer::Running && change.files.len() < count {
            return Ok(Change::default());
        }
        let mut record = Record::new(origin, Cause::Edit);
        record.git = self.git_state();
        let from_top = |file: &FileChange| {
            FileChange::between(file.path.below(subfolder), file.before.clone(), file.after.clone())
        };
        record.set_files(&Vec::from_iter(change.files.iter().map(from_top)));
        self.store.save(&change.files)?;
        self.append(&record).map(|()| change)
    }

    /// Records what the program of `watch` has changed, and gives the checkpoint that shows that.
    fn record_window(
        &self,
        programs: &mut Programs,
        Watch { started, window }: Watch,
        known: &Change,
    ) -> io::Result<(Started, Option<Checkpoint>)> {
        let (window, pending) = window.unzip();
        let window = window.unwrap_or_else(|| self.window(Checkpoint::default()));
        let after = window.before.root.and_then(|_| self.checkpoints().take().ok());
        let since = Some(window.began).filter(|_| !started.suspect.line.only_reads());
        let mut difference = match window.before.root {
            Some(root) => self.checkpoints.compare(root, since, after.as_ref())?,
            None => Difference::unknown(),
        };
        self.add_known_files(known, &mut difference)?;
        programs.run_times.push(window.began..SystemTime::now());
        self.attribute(programs, &window, Some(&started), difference)?;
        if let Some(pending) = pending {
            pending.end();
        }
        // The command may have made or replaced `.git`. If this fails, the project is still known by its files.
        let _ = self.project.save(self.git_state());
        Ok((started, after))
    }

    /// Records what jobs have written so far.
    pub fn record_job_changes(&self) -> io::Result<()> {
        let mut programs = os::lock(&self.programs);
        if programs.background.is_some() {
            // A job that ends during the checkpoint may have written more than that has seen.
            let running =
                Vec::from_iter(programs.jobs.iter().map(|job| job.suspect.activity.is_running()));
            let checkpoint = self.checkpoints().take()?;
            self.end_background(&mut programs, &checkpoint)?;
            let mut running = running.into_iter();
            programs.jobs.retain(|_| running.next() == Some(true));
            self.begin_background(&mut programs, Some(checkpoint));
        }
        Ok(())
    }

    /// Takes the effects of jobs that have not been reported yet. It never blocks.
    pub fn job_effects(&self) -> Vec<Effects> {
        let Ok(mut programs) = self.programs.try_lock() else { return Vec::new() };
        std::mem::take(&mut programs.effects)
    }

    /// Goes on watching the jobs from `checkpoint`, if there are any.
    fn begin_background(&self, programs: &mut Programs, checkpoint: Option<Checkpoint>) {
        let checkpoint =
            checkpoint.filter(|checkpoint| checkpoint.root.is_some() && !programs.jobs.is_empty());
        programs.background = checkpoint.map(|checkpoint| self.window(checkpoint));
        if programs.background.is_none() {
            programs.jobs.retain(|job| job.suspect.activity.is_running());
        }
    }

    /// Records what the jobs wrote up to the checkpoint `after`.
    fn end_background(&self, programs: &mut Programs, after: &Checkpoint) -> io::Result<()> {
        let Some(window) = programs.background.take() else { return Ok(()) };
        let Some(root) = window.before.root else { return Ok(()) };
        // A server writes in its build trees all the time, and nothing would be done about that.
        let difference = self.checkpoints.compare(root, None, Some(after))?;
        self.attribute(programs, &window, None, difference)
    }

    /// Adds to `difference` the files of `known` that have changed since it wrote them.
    fn add_known_files(&self, known: &Change, difference: &mut Difference) -> io::Result<()> {
        let covered: BTreeSet<_> = difference.files.iter().map(|file| file.path.clone()).collect();
        for file in known.files.iter().filter(|file| !file.is_folder()) {
            let path = file.path.below(self.project.subfolder());
            difference.ignored.remove(&path);
            if !covered.contains(&path)
                && let Ok(found) = self.workspace.version(&path)
                && found != file.after
            {
                difference.uncovered.retain(|change| change.path.as_ref() != Some(&path));
                difference.files.push(FileChange::between(path, file.after.clone(), found));
            }
        }
        self.store.save(&difference.files)
    }
}

//! Assigns the files that changed between two checkpoints to the programs that ran, and records
//! them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::Metadata;
use std::io;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use itertools::Itertools;

use super::ChangeLog;
use super::evidence::{Activity, Changed, Evidence, Sources, Suspect, Targets};
use super::record::{Cause, Mark, Origin, Record, Run};
use crate::git;
use crate::workspace::checkpoint::{Checkpoint, Difference, Uncovered, UncoveredKind};
use crate::workspace::{Change, FileChange, ProjectPath, Version};

/// The log shows this many of the files that a program changed. The ledger has them all.
const SHOWN_FILES: usize = 200;

/// A program that is about to run.
#[derive(Clone)]
pub struct Program {
    pub origin: Origin,
    pub cause: Cause,
    /// Its command line and the folder that it runs in, if it is a shell's.
    pub command: Option<(String, PathBuf)>,
    /// Its writes, which are sampled while it runs.
    pub activity: Activity,
}

/// The files that one program changed, to be shown to the user. Caches are not among them.
pub struct Effects {
    pub cause: Cause,
    pub change: Change,
    /// How many more files there are than `change` lists.
    pub more: usize,
    /// The ignored files that it changed. Their content is not for the log.
    pub ignored: Vec<String>,
}

/// A program that has been started.
pub(super) struct Started {
    pub origin: Origin,
    pub cause: Cause,
    pub suspect: Suspect,
    pub sources: Sources,
}

/// The time since a checkpoint.
pub(super) struct Window {
    pub before: Checkpoint,
    /// When it began, by the file system's clock where that is known.
    pub began: SystemTime,
    pub ledger_length: u64,
    pub git: Option<git::State>,
}

impl Window {
    /// The record of a run of `program` in this window, with no files yet.
    pub fn record(&self, program: &Started) -> Record {
        let mut record = Record::new(&program.origin, program.cause);
        record.checkpoint = self.before.root.map(|root| root.to_string());
        record.git = self.git.clone();
        record
    }
}

/// The running jobs, and what has been found out about them.
#[derive(Default)]
pub(super) struct Programs {
    pub jobs: Vec<Started>,
    /// The window that is open while there are jobs and no command is being watched.
    pub background: Option<Window>,
    /// The latest turn in which a program ran.
    pub turn: Origin,
    /// When the programs of that turn ran.
    pub run_times: Vec<Range<SystemTime>>,
    /// The effects that have not been reported yet.
    pub effects: Vec<Effects>,
}

impl Programs {
    /// Whether `file` was created while a program of the latest turn ran.
    pub fn is_own(&self, file: &Metadata) -> bool {
        file.created().is_ok_and(|born| self.run_times.iter().any(|run| run.contains(&born)))
    }
}

/// The changed files that are assigned to one program.
#[derive(Clone, Default)]
struct Share {
    files: Vec<FileChange>,
    run: Run,
}

impl Share {
    /// The files that are not marked as another writer's.
    fn own_files(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| self.run.marks.get(&file.path) != Some(&Mark::OtherWriter))
    }

    fn is_worth_a_record(&self, suspect: &Suspect, window: &Window) -> bool {
        // People save files beside a job all day. While it writes nothing, that is nothing to record.
        let is_beside_a_quiet_job = suspect.job_since.is_some()
            && self.run.idle
            && !suspect.activity.is_active_since(window.began)
            && self.files.iter().all(|file| file.after.is_some());
        let is_empty =
            self.files.is_empty() && self.run.uncovered.is_empty() && self.run.git_after.is_none();
        !is_empty && !is_beside_a_quiet_job
    }
}

impl ChangeLog {
    /// Appends a record for each program that ran in `window` and changed something. `foreground`
    /// is the command that was waited for, if there is one.
    pub(super) fn attribute(
        &self,
        programs: &mut Programs,
        window: &Window,
        foreground: Option<&Started>,
        mut difference: Difference,
    ) -> io::Result<()> {
        let running = foreground.into_iter().chain(programs.jobs.iter().rev()).collect_vec();
        let writers = self.writers(&running, window, &mut difference);
        // A file that none of the programs wrote goes in the first share, marked as another writer's.
        let mut shares = vec![Share::default(); running.len()];
        for (file, writer) in difference.files.into_iter().zip(writers) {
            let mark = match writer.map(|writer| running[writer].cause) {
                None => Some(Mark::OtherWriter),
                Some(Cause::Command | Cause::Job) if self.is_moved_in(&file, window, programs) => {
                    Some(Mark::MovedIn)
                }
                Some(_) => difference.ignored.contains(&file.path).then_some(Mark::Ignored),
            };
            if let Some(Share { files, run }) = shares.get_mut(writer.unwrap_or(0)) {
                run.marks.extend(mark.map(|mark| (file.path.clone(), mark)));
                files.push(file);
            }
        }
        let mut effects = Vec::new();
        for (program, mut share) in running.iter().zip(shares) {
            mark_folders(&share.files, &mut share.run.marks);
            share.run.uncovered = std::mem::take(&mut difference.uncovered);
            share.run.idle = share.own_files().count() == 0;
            if program.suspect.job_since.is_none() {
                self.describe_command(program, window, &mut share);
            }
            if share.is_worth_a_record(&program.suspect, window) {
                let mut record = window.record(program);
                record.set_files(&share.files);
                record.program = Some(share.run.clone());
                self.append(&record)?;
                effects.push(self.effects(record.cause, &share, &difference.ignored));
            }
        }
        programs.effects.extend(effects);
        Ok(())
    }

    /// For each file of `difference`, the index of the program among `running` that wrote it. The
    /// changes that are already in the ledger are first taken out.
    fn writers(
        &self,
        running: &[&Started],
        window: &Window,
        difference: &mut Difference,
    ) -> Vec<Option<usize>> {
        let (top, recorded) = (self.workspace.root(), self.records_after(window.ledger_length));
        let lines = running.iter().map(|program| &program.suspect.line);
        let targets = lines.map(|line| Targets::of(line, &line.statements)).collect_vec();
        let is_named = |path: &ProjectPath| targets.iter().any(|named| named.has(&top.join(path)));
        let overwritten = subtract(&mut difference.files, &recorded, is_named);
        let began = window.before.began.map_or(window.began, |walk| walk.min(window.began));
        let changed = Changed::all(difference, &overwritten, (top, &self.store), began);
        let has_git_moved =
            window.git.as_ref().zip(self.git_state()).is_some_and(|(then, now)| *then != now);
        let evidence = Evidence { changed: &changed, top, began, has_git_moved };
        let verdicts = running.iter().map(|program| evidence.judge(&program.suspect)).collect_vec();
        (0..changed.len()).map(|file| verdicts.iter().position(|wrote| wrote[file])).collect()
    }

    /// Fills in what an undo needs to know about the `command` that `share` belongs to.
    fn describe_command(&self, command: &Started, window: &Window, share: &mut Share) {
        let (top, git, line) = (self.workspace.root(), self.git_state(), &command.suspect.line);
        let Share { files, run } = share;
        let stashes = |git: &Option<git::State>| git.as_ref().map_or(0, |git| git.stashes.len());
        run.uncovered.extend(command.sources.removed_outside(top));
        let is_incidental = |change: &Uncovered| match change.kind {
            UncoveredKind::Built => !line.is_transparent,
            kind => kind == UncoveredKind::Unchecked,
        };
        // A program that is not known may have had the files written for it, so an undo asks about those.
        run.idle &= files.is_empty() || line.is_transparent;
        run.idle &= run.uncovered.iter().all(is_incidental);
        run.transparent = line.is_transparent;
        run.stages = line.stages;
        run.unstashes = line.mentions("stash") || stashes(&git) < stashes(&window.git);
        run.git_after = git.filter(|git| Some(git) != window.git.as_ref());
        run.sources = command.sources.with_copies(line, top, files);
    }

    /// Whether `file` came from outside, as after `mv ../report.txt .`. Such a file is older than
    /// the command, and has no other copy.
    fn is_moved_in(&self, file: &FileChange, window: &Window, programs: &Programs) -> bool {
        let is_moved = |found: Metadata| {
            found.created().is_ok_and(|born| born < window.began)
                && found.nlink() == 1
                && !window.before.has_inode(found.ino())
                && !programs.is_own(&found)
        };
        file.after.as_ref().is_some_and(Version::is_file)
            && self.absolute(&file.path).symlink_metadata().is_ok_and(is_moved)
    }

    fn effects(&self, cause: Cause, share: &Share, ignored: &BTreeSet<ProjectPath>) -> Effects {
        let shown = share.own_files().filter(|file| !self.workspace.is_cache(&file.path));
        let (hidden, mut files): (Vec<_>, Vec<_>) =
            shown.cloned().partition(|file| ignored.contains(&file.path));
        let hidden = self.relative(hidden);
        let names = hidden.listed().take(SHOWN_FILES).map(|(_, file)| file.path.to_string());
        let more = files.len().saturating_sub(SHOWN_FILES);
        files.truncate(SHOWN_FILES);
        Effects { cause, change: self.shown(files), more, ignored: names.collect() }
    }
}

/// Removes from `files` the changes that `recorded` already holds, and returns the paths that those
/// records wrote last. Another program may have claimed a change by mistake, so its record is
/// ignored for a file that `is_named`.
pub(super) fn subtract(
    files: &mut Vec<FileChange>,
    recorded: &[Record],
    is_named: impl Fn(&ProjectPath) -> bool,
) -> HashSet<ProjectPath> {
    let mut others: BTreeMap<ProjectPath, Vec<FileChange>> = BTreeMap::new();
    for record in recorded {
        for file in record.files() {
            let is_doubtful = record.program.is_some() && is_named(&file.path);
            if record.mark(&file.path) != Some(Mark::OtherWriter) && !is_doubtful {
                others.entry(file.path.clone()).or_default().push(file);
            }
        }
    }
    let mut overwritten = HashSet::new();
    files.retain_mut(|file| {
        let others = others.get(&file.path).map_or(&[][..], Vec::as_slice);
        for other in others {
            if other.before == file.before {
                file.before.clone_from(&other.after);
            }
        }
        for other in others.iter().rev() {
            if other.after == file.after && file.before != file.after {
                file.after.clone_from(&other.before);
                overwritten.insert(file.path.clone());
            }
        }
        file.before != file.after
    });
    overwritten
}

/// Marks a new folder as another writer's if every new file in it is.
fn mark_folders(files: &[FileChange], marks: &mut BTreeMap<ProjectPath, Mark>) {
    let (mut theirs, mut ours) = (HashSet::new(), HashSet::new());
    for file in files.iter().filter(|file| !file.is_folder()) {
        let is_theirs = marks.get(&file.path) == Some(&Mark::OtherWriter);
        (if is_theirs { &mut theirs } else { &mut ours }).extend(file.path.folders());
    }
    for file in files.iter().filter(|file| file.is_folder() && file.before.is_none()) {
        if ours.contains(&file.path) && marks.get(&file.path) == Some(&Mark::OtherWriter) {
            marks.remove(&file.path);
        } else if theirs.contains(&file.path) && !ours.contains(&file.path) {
            marks.insert(file.path.clone(), Mark::OtherWriter);
        }
    }
}

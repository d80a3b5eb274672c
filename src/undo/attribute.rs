//! Assigns the files that changed between two checkpoints to the programs that ran, and records
//! them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;

use super::evidence::{Changed, Evidence, Suspect, Targets};
use super::programs::{Programs, Started, Window};
use super::record::{Cause, Mark, Record, Run};
use super::{ChangeLog, Effects};
use crate::git;
use crate::workspace::{Difference, FileChange, ProjectPath, Uncovered, Version};

/// The log shows this many of the files that a program changed. The ledger has them all.
const SHOWN_FILES: usize = 200;

/// The changed files that are assigned to one program.
#[derive(Default)]
struct Share {
    files: Vec<FileChange>,
    run: Run,
}

impl Share {
    fn is_others(&self, file: &FileChange) -> bool {
        self.run.marks.get(&file.path) == Some(&Mark::OtherWriter)
    }

    fn has_no_own_files(&self) -> bool {
        self.files.iter().all(|file| self.is_others(file))
    }

    fn is_worth_a_record(&self, started: &Started, window: &Window) -> bool {
        // People save files beside a job all day. While it writes nothing, that is nothing to record.
        let is_beside_a_quiet_job = started.job_since.is_some()
            && self.run.idle
            && !started.program.activity.is_active_since(window.began)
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
        let started_programs =
            Vec::from_iter(foreground.into_iter().chain(programs.jobs.iter().rev()));
        let shares = self.shares(&started_programs, programs, window, &mut difference);
        let mut effects = Vec::new();
        for (started, mut share) in started_programs.iter().zip(shares) {
            match started.job_since {
                None => self.describe_command(started, window, &mut share),
                Some(_) => share.run.idle = share.has_no_own_files(),
            }
            if share.is_worth_a_record(started, window) {
                let mut record =
                    Record::new(&started.program.origin, started.program.cause, &share.files);
                record.checkpoint = window.before.root.map(|root| root.to_string());
                record.git = window.git.clone();
                record.program = Some(share.run.clone());
                self.append(&record)?;
                effects.push(self.effects(record.cause, &share, &difference.ignored));
            }
        }
        programs.effects.extend(effects);
        Ok(())
    }

    /// Fills in what an undo needs to know about the command that `share` belongs to.
    fn describe_command(
        &self,
        Started { line, sources, .. }: &Started,
        window: &Window,
        share: &mut Share,
    ) {
        let (top, git) = (self.workspace.root(), self.git_state());
        let stashes = |git: &Option<git::State>| git.as_ref().map_or(0, |git| git.stashes.len());
        share.run.uncovered.extend(sources.removed_outside(top));
        // A program that is not known may have had the files written for it, so an undo asks about those.
        let has_no_work = share.files.is_empty() || line.is_transparent && share.has_no_own_files();
        let is_incidental = |change: &Uncovered| match change {
            Uncovered::Built { .. } => !line.is_transparent,
            other => matches!(other, Uncovered::Unchecked { .. }),
        };
        share.run.idle = has_no_work && share.run.uncovered.iter().all(is_incidental);
        share.run.transparent = line.is_transparent;
        share.run.stages = line.stages;
        share.run.unstashes = line.mentions("stash") || stashes(&git) < stashes(&window.git);
        share.run.git_after = git.filter(|git| Some(git) != window.git.as_ref());
        share.run.sources = sources.with_copies(line, top, &share.files);
    }

    /// One share for each of `started_programs`. A file that none of them wrote goes in the first share,
    /// marked as another writer's. A change that is already in the ledger goes in none.
    fn shares(
        &self,
        started_programs: &[&Started],
        programs: &Programs,
        window: &Window,
        difference: &mut Difference,
    ) -> Vec<Share> {
        let top = self.workspace.root();
        let recorded = {
            let _no_write_under_way = self.lock_writes();
            self.records_after(window.ledger_length)
        };
        let targets = Vec::from_iter(
            started_programs
                .iter()
                .map(|started| Targets::of(&started.line, &started.line.statements)),
        );
        let is_named = |path: &ProjectPath| targets.iter().any(|named| named.has(&top.join(path)));
        let overwritten = subtract(&mut difference.files, &recorded, is_named);
        let began = window.before.began.map_or(window.began, |walk| walk.min(window.began));
        let changed = Changed::all(difference, &overwritten, (top, &self.store), began);
        let has_git_moved =
            window.git.as_ref().zip(self.git_state()).is_some_and(|(then, now)| *then != now);
        let evidence = Evidence { changed: &changed, top, began, has_git_moved };
        let verdicts = Vec::from_iter(started_programs.iter().map(
            |Started { program, line, job_since, .. }| {
                evidence.judge(&Suspect {
                    line,
                    activity: &program.activity,
                    job_since: *job_since,
                })
            },
        ));
        let mut shares = Vec::from_iter(started_programs.iter().map(|_| Share::default()));
        for (index, file) in difference.files.iter().enumerate() {
            let writer = verdicts.iter().position(|verdicts| verdicts[index]);
            let mark = match writer.map(|writer| started_programs[writer].program.cause) {
                None => Some(Mark::OtherWriter),
                Some(Cause::Command | Cause::Job) if self.is_moved_in(file, window, programs) => {
                    Some(Mark::MovedIn)
                }
                Some(_) => difference.ignored.contains(&file.path).then_some(Mark::Ignored),
            };
            if let Some(Share { files, run }) = shares.get_mut(writer.unwrap_or(0)) {
                run.marks.extend(mark.map(|mark| (file.path.clone(), mark)));
                files.push(file.clone());
            }
        }
        for Share { files, run } in &mut shares {
            mark_folders(files, &mut run.marks);
            run.uncovered = std::mem::take(&mut difference.uncovered);
        }
        shares
    }

    /// Whether `file` came from outside, as after `mv ../report.txt .`. Such a file is older than
    /// the command, and has no other copy.
    fn is_moved_in(&self, file: &FileChange, window: &Window, programs: &Programs) -> bool {
        let is_moved = |found: std::fs::Metadata| {
            found.created().is_ok_and(|born| born < window.began)
                && found.nlink() == 1
                && !window.before.has_inode(found.ino())
                && !programs.is_own(&found)
        };
        file.after.as_ref().is_some_and(Version::is_file)
            && self.workspace.root().join(&file.path).symlink_metadata().is_ok_and(is_moved)
    }

    fn effects(&self, cause: Cause, share: &Share, ignored: &BTreeSet<ProjectPath>) -> Effects {
        let own = share.files.iter().filter(|file| !share.is_others(file)).cloned();
        let (hidden, mut files): (Vec<_>, Vec<_>) =
            own.partition(|file| ignored.contains(&file.path));
        let hidden = self.relative(hidden);
        let ignored =
            hidden.listed().take(SHOWN_FILES).map(|(_, file)| file.path.to_string()).collect();
        let more = files.len().saturating_sub(SHOWN_FILES);
        files.truncate(SHOWN_FILES);
        Effects { cause, change: self.shown(files), more, ignored }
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

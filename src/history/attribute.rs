//! Shares out what changed between two checkpoints among the programs that ran, and records it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::evidence::{CommandLine, Evidence, Suspect};
use super::record::{Cause, Mark, Program, Record, Source};
use super::watch::{Programs, Runner, Window};
use super::{Effects, History};
use crate::workspace::{Covered, Difference, FileChange, ProjectPath, Uncovered, Version};

/// The log shows this many of the files that a program changed. The ledger has them all.
const SHOWN_FILES: usize = 200;

/// What goes in one program's record.
#[derive(Default)]
struct Share {
    files: Vec<FileChange>,
    program: Program,
}

impl Share {
    fn is_others(&self, file: &FileChange) -> bool {
        self.program.marks.get(&file.path) == Some(&Mark::OtherWriter)
    }
}

impl History {
    /// Appends a record for each program that was running in `window` and has something to show for it.
    /// `foreground` is the command that was waited for, with its sources.
    pub(super) fn attribute(
        &self,
        programs: &mut Programs,
        window: &Window,
        foreground: Option<(&Runner, &[(usize, Source)])>,
        mut difference: Difference,
    ) -> io::Result<()> {
        let (foreground, sources) = foreground.unzip();
        let runners = Vec::from_iter(foreground.into_iter().chain(programs.jobs.iter().rev()));
        let shares = self.shares(&runners, programs, window, &mut difference);
        let (git, mut effects) = (self.git_state(), Vec::new());
        for (runner, mut share) in runners.iter().zip(shares) {
            let has_no_files = share.files.iter().all(|file| share.is_others(file));
            let Share { files, program } = &mut share;
            let is_worth_a_record = if runner.job_since.is_some() {
                // People save files beside a job all day, and that alone is nothing to record.
                !has_no_files
            } else {
                let stashes =
                    [&git, &window.git].map(|git| git.as_ref().map(|git| git.stashes.len()));
                let is_cache = |it: &Uncovered| {
                    matches!(it, Uncovered::Built { .. } | Uncovered::Unchecked { .. })
                };
                program.idle = has_no_files && program.uncovered.iter().all(is_cache);
                program.transparent = runner.line.is_transparent;
                program.unstashes = runner.line.unstashes() || stashes[0] < stashes[1];
                program.git_after = git.clone().filter(|_| git != window.git);
                program.sources = with_copies(
                    sources.unwrap_or_default(),
                    &runner.line,
                    self.workspace.root(),
                    files,
                );
                !files.is_empty() || !program.uncovered.is_empty() || program.git_after.is_some()
            };
            if is_worth_a_record {
                let mut record = Record::new(&runner.program.origin, runner.program.cause, files);
                record.checkpoint = window.before.root.map(|root| root.to_string());
                (record.git, record.program) = (window.git.clone(), Some(program.clone()));
                self.append(&record)?;
                effects.push(self.effects(record.cause, &share, &difference.ignored));
            }
        }
        programs.effects.extend(effects);
        Ok(())
    }

    /// One for each of `runners`. What none of them wrote goes in the first one's, marked so, and what the
    /// ledger has been told of meanwhile goes in none.
    fn shares(
        &self,
        runners: &[&Runner],
        programs: &Programs,
        window: &Window,
        difference: &mut Difference,
    ) -> Vec<Share> {
        let recorded = {
            let _no_write_under_way = self.lock_writes();
            self.records_after(window.ledger_length)
        };
        let overwritten = subtract(&mut difference.files, &recorded);
        let began = window.before.began.map_or(window.began, |walk| walk.min(window.began));
        let evidence =
            Evidence::new(difference, &overwritten, (self.workspace.root(), &self.store), began);
        let verdicts = Vec::from_iter(runners.iter().map(|Runner { program, line, job_since }| {
            evidence.judge(&Suspect { line, activity: &program.activity, job_since: *job_since })
        }));
        let mut shares = Vec::from_iter(runners.iter().map(|_| Share::default()));
        for (index, file) in difference.files.iter().enumerate() {
            let writer = verdicts.iter().position(|verdicts| verdicts[index]);
            let mark = match writer {
                None => Some(Mark::OtherWriter),
                Some(_) if self.is_moved_in(file, window, programs) => Some(Mark::MovedIn),
                Some(_) => difference.ignored.contains(&file.path).then_some(Mark::Ignored),
            };
            if let Some(Share { files, program }) = shares.get_mut(writer.unwrap_or(0)) {
                program.marks.extend(mark.map(|mark| (file.path.clone(), mark)));
                files.push(file.clone());
            }
        }
        for Share { files, program } in &mut shares {
            mark_folders(files, &mut program.marks);
            program.uncovered = std::mem::take(&mut difference.uncovered);
        }
        shares
    }

    /// After `mv ../report.txt .` the new file is older than the command, and there is no other copy.
    fn is_moved_in(&self, file: &FileChange, window: &Window, programs: &Programs) -> bool {
        let is_moved = |found: std::fs::Metadata| {
            found.created().is_ok_and(|born| born < window.began)
                && found.nlink() == 1
                && !window.before.has_inode(found.ino())
                && !programs.is_own(&found)
        };
        file.after.as_ref().is_some_and(Version::is_file)
            && window.before.root.is_some_and(|root| {
                self.workspace.root().join(&file.path).symlink_metadata().is_ok_and(is_moved)
                    && matches!(self.checkpoints.covered(root, &file.path), Covered::Yes(_))
            })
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

/// Takes out of `files` what the `recorded` changes account for. Gives those that they wrote last.
pub(super) fn subtract(files: &mut Vec<FileChange>, recorded: &[Record]) -> HashSet<ProjectPath> {
    let mut others: BTreeMap<ProjectPath, Vec<FileChange>> = BTreeMap::new();
    for record in recorded {
        for file in record.files() {
            if record.mark(&file.path) != Some(Mark::OtherWriter) {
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

/// A new folder is another writer's if all that is new in it is.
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

/// Tells each source which of the `changed` files that were there before its statement may have copied it to.
fn with_copies(
    sources: &[(usize, Source)],
    line: &CommandLine,
    top: &Path,
    changed: &[FileChange],
) -> Vec<Source> {
    let mut filled = Vec::new();
    for group in sources.chunk_by(|one, next| one.0 == next.0).filter(|_| !changed.is_empty()) {
        let statement = group.first().and_then(|(index, _)| line.statements.get(*index..=*index));
        let targets = line.targets(statement.unwrap_or_default());
        let copies = changed
            .iter()
            .filter(|file| file.versions().count() == 2 && targets.has(&top.join(&file.path)));
        let copies = Vec::from_iter(copies.map(|file| file.path.clone()).take(SHOWN_FILES));
        filled.extend(
            group.iter().map(|(_, source)| Source { copies: copies.clone(), ..source.clone() }),
        );
    }
    filled
}

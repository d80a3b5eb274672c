//! Tells what a program wrote from what someone else saved while it ran.
//!
//! No system that an ordinary user can ask says who wrote a file, so this weighs what there is: the
//! command line, how much the program's processes wrote and when, and who holds a file open. A change
//! is the program's unless that points to another writer. A long-lived job has to show more, as
//! people go on working beside it.

mod activity;
mod changed;
mod command_line;
mod open_files;
mod sources;
mod targets;

use std::cell::OnceCell;
use std::path::Path;
use std::time::{Duration, SystemTime};

use itertools::Itertools;

pub use activity::{Activity, Sample};
pub use changed::Changed;
pub use command_line::CommandLine;
pub use open_files::OpenFiles;
pub use sources::Sources;
pub use targets::Targets;

/// A job that has run for longer is taken for a server.
const LONG_LIVED: Duration = Duration::from_secs(120);
/// The bytes that a program may write besides its files, for example to wake its own threads.
const SLACK_BYTES: u64 = 64;
/// Files that were written within this of each other count as written together.
const TOGETHER: Duration = Duration::from_millis(500);

/// A program that may have written some of the files.
pub struct Suspect {
    pub line: CommandLine,
    pub activity: Activity,
    /// When it went into the background, if it has.
    pub job_since: Option<SystemTime>,
}

/// The files that changed below `top` after `began`.
pub struct Evidence<'a> {
    pub changed: &'a [Changed<'a>],
    pub top: &'a Path,
    pub began: SystemTime,
    /// Whether git has checked out, stashed or reset something meanwhile.
    pub has_git_moved: bool,
}

/// The evidence, as it bears on one suspect.
struct Judge<'a> {
    evidence: &'a Evidence<'a>,
    suspect: &'a Suspect,
    targets: Targets<'a>,
    counts_dirty_pages: bool,
    /// The bytes that it must have written to the files that it names.
    named_bytes: OnceCell<u64>,
    /// The time of each written file, in order, with the running total of their sizes.
    timeline: OnceCell<Vec<(SystemTime, u64)>>,
    open_files: OnceCell<OpenFiles>,
}

impl Evidence<'_> {
    /// For each of the changed files, whether it is the work of `suspect`.
    pub fn judge(&self, suspect: &Suspect) -> Vec<bool> {
        suspect.activity.sample();
        let judge = Judge {
            evidence: self,
            suspect,
            targets: Targets::of(&suspect.line, &suspect.line.statements),
            counts_dirty_pages: activity::counts_dirty_pages(self.top),
            named_bytes: OnceCell::new(),
            timeline: OnceCell::new(),
            open_files: OnceCell::new(),
        };
        let verdict = |changed| match suspect.job_since {
            None => judge.is_the_commands(changed),
            Some(since) => judge.is_the_jobs(changed, since),
        };
        self.changed.iter().map(verdict).collect()
    }
}

impl Judge<'_> {
    /// Whether the change is the work of a command that was waited for.
    fn is_the_commands(&self, changed: &Changed) -> bool {
        if changed.is_deleted() {
            return true;
        } else if self.targets.has(&changed.path) {
            return !self.is_saved_afterwards(changed);
        }
        !self.is_ruled_out(changed) && self.could_write(changed) && !self.is_anothers_log(changed)
    }

    /// Whether a file that the command wrote was last written later, at a time when its processes wrote nothing.
    fn is_saved_afterwards(&self, changed: &Changed) -> bool {
        let Suspect { line, activity, .. } = self.suspect;
        let Some(at) = changed.written_at.filter(|_| !line.may_detach && !line.sets_times) else {
            return false;
        };
        activity.between(at, at).is_some_and(|at_the_time| at_the_time.bytes == 0)
            && activity.between(self.evidence.began, at).is_some_and(|earlier| earlier.bytes > 0)
            && changed.cost().bytes > 1
    }

    /// Whether the change is the work of a job that went into the background at `since`.
    fn is_the_jobs(&self, changed: &Changed, since: SystemTime) -> bool {
        let Evidence { began, has_git_moved, .. } = self.evidence;
        let activity = &self.suspect.activity;
        if self.targets.has(&changed.path) {
            return true;
        } else if self.is_ruled_out(changed) {
            return false;
        }
        let is_server = activity.is_server()
            || activity.between(since, since).is_none()
            || began.duration_since(since).is_ok_and(|age| age > LONG_LIVED);
        let has_written =
            activity.between(*began, SystemTime::now()).is_some_and(|all| all.bytes > 0);
        match changed.written_at.filter(|_| changed.size > 0) {
            _ if changed.is_deleted() => !has_git_moved && (!is_server || has_written),
            None if is_server => changed.is_ignored && changed.is_new(),
            // It was moved, linked, emptied or given another mode.
            None => !has_git_moved && (has_written || !activity.is_running()),
            Some(at) if is_server => self.is_shown_to_write(changed, at),
            Some(_) => self.could_write(changed),
        }
    }

    /// Whether the command line shows that it writes no such file.
    fn is_ruled_out(&self, changed: &Changed) -> bool {
        self.suspect.line.is_transparent
            && !changed.is_linked
            && !self.targets.may_have(&changed.path)
    }

    /// Whether the file is a log that another program still holds open after the command ended.
    fn is_anothers_log(&self, changed: &Changed) -> bool {
        let open_files = || self.open_files.get_or_init(|| OpenFiles::below(self.evidence.top));
        !changed.is_new()
            && !self.suspect.activity.is_running()
            && open_files().write_only.contains(&changed.path)
    }

    /// Whether the program wrote enough, and at the right time, to have made this change.
    fn could_write(&self, changed: &Changed) -> bool {
        let (Suspect { line, activity, .. }, began) = (self.suspect, self.evidence.began);
        let writes = changed.written_at.filter(|_| !line.may_detach).and_then(|at| {
            let all = activity.between(began, SystemTime::now())?;
            Some((activity.between(at, at)?, activity.between(began, at)?, all))
        });
        let Some((at_the_time, until_then, in_all)) = writes else { return true };
        let spare = until_then.bytes.min(in_all.bytes.saturating_sub(self.named_bytes()));
        if at_the_time.bytes > 0 && at_the_time.has_dirtied && spare >= changed.size {
            return true;
        }
        let cost = changed.cost();
        // These take no write that is counted: a memory map, and cutting a file short.
        let is_in_place = cost.has_same_size || cost.keeps_start && cost.bytes == 1;
        let may_be_uncounted = cost.is_binary && at_the_time.has_dirtied
            || is_in_place && line.mentions(changed.file.path.name());
        if cost.bytes == 0 || may_be_uncounted {
            return true;
        }
        // Writes to pipes are counted too, but only those to files make pages dirty. A page that is
        // dirty already does not count again, so this says nothing of a change in place.
        let has_dirtied = match changed.is_written_at_once {
            true => at_the_time.has_dirtied,
            false => until_then.has_dirtied || cost.keeps_start || cost.has_same_size,
        };
        at_the_time.bytes > 0 && spare >= cost.bytes && (has_dirtied || !self.counts_dirty_pages)
    }

    /// Whether what the program wrote `at` that time is just what changed at that time.
    fn is_shown_to_write(&self, changed: &Changed, at: SystemTime) -> bool {
        let is_output = changed.is_ignored && changed.is_new();
        let Some(written) = self.suspect.activity.between(at, at).map(|writes| writes.bytes) else {
            return is_output;
        };
        let size = self.size_before(at + TOGETHER) - self.size_before(at - TOGETHER);
        let is_explained =
            written.checked_sub(size).is_some_and(|rest| rest <= SLACK_BYTES + size / 10);
        let is_appended = || changed.cost().keeps_start && changed.cost().bytes == written;
        written > 0 && (is_output || is_explained || is_appended())
    }

    fn named_bytes(&self) -> u64 {
        let named = self.evidence.changed.iter().filter(|changed| self.targets.has(&changed.path));
        *self.named_bytes.get_or_init(|| named.map(|changed| changed.cost().bytes).sum())
    }

    /// The size of all the files that were written before `time`.
    fn size_before(&self, time: SystemTime) -> u64 {
        let timeline = self.timeline.get_or_init(|| {
            let files = self.evidence.changed.iter();
            let written = files.filter_map(|file| Some((file.written_at?, file.size)));
            let (mut timeline, mut total) = (written.sorted().collect_vec(), 0);
            for (_, size) in &mut timeline {
                total += *size;
                *size = total;
            }
            timeline
        });
        let earlier = &timeline[..timeline.partition_point(|(at, _)| *at < time)];
        earlier.last().map_or(0, |(_, total)| *total)
    }
}

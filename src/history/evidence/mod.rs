//! Tells what a program wrote from what someone else saved while it ran.
//!
//! No system that an ordinary user can ask says who wrote a file, so this weighs what there is: the
//! command line, how much the program's processes wrote and when, and who holds a file open. A change
//! is the program's unless that points to another writer. A long-lived job has to show more, as
//! people go on working beside it.

mod activity;
mod command_line;
mod holders;
mod sources;

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

pub use activity::{Activity, Sample};
pub use command_line::CommandLine;
pub use holders::Holders;
pub use sources::sources;

use crate::workspace::{Blob, Difference, FileChange, ProjectPath, Store, Version};

/// A job that has run for longer is taken for a server.
const LONG_LIVED: Duration = Duration::from_secs(120);
/// What a program may write besides its files, in waking its own threads and the like.
const SLACK_BYTES: u64 = 64;

/// A program that may have written some of the files.
pub struct Suspect<'a> {
    pub line: &'a CommandLine,
    pub activity: &'a Activity,
    /// When it went into the background, if it has.
    pub job_since: Option<SystemTime>,
}

/// One of the files that changed, with what the disk says of it.
struct Changed<'a> {
    file: &'a FileChange,
    is_ignored: bool,
    /// It may have been written under another name.
    is_linked: bool,
    /// It is older than its name, so most of its content may not have been written at all.
    is_moved: bool,
    size: u64,
    /// When it was last written, if its content was written in this time and not only moved.
    written_at: Option<SystemTime>,
    /// The least that its writer must have written, and whether it is binary.
    cost: OnceCell<(u64, bool)>,
}

pub struct Evidence<'a> {
    changed: Vec<Changed<'a>>,
    top: &'a Path,
    store: &'a Store,
    began: SystemTime,
}

impl Changed<'_> {
    fn name(&self) -> &str {
        self.file.path.name()
    }
}

impl<'a> Evidence<'a> {
    /// `difference` is what changed below `top` after `began`. The files that are `overwritten` have
    /// been written again since, so what the disk says of them does not count.
    pub fn new(
        difference: &'a Difference,
        overwritten: &HashSet<ProjectPath>,
        (top, store): (&'a Path, &'a Store),
        began: SystemTime,
    ) -> Self {
        let Difference { files, ignored, .. } = difference;
        let hash = |side: &Option<Version>| side.as_ref()?.content.hash();
        let old: HashSet<_> = files.iter().filter_map(|file| hash(&file.before)).collect();
        let describe = |file: &'a FileChange| {
            let metadata = top.join(&file.path).symlink_metadata().ok();
            let metadata = metadata.filter(|it| it.is_file() && !overwritten.contains(&file.path));
            let is_fresh = hash(&file.after).is_some_and(|new| !old.contains(&new));
            let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok());
            let written_at =
                modified.filter(|&time| is_fresh && time >= began && time <= SystemTime::now());
            let born = metadata.as_ref().and_then(|metadata| metadata.created().ok());
            Changed {
                file,
                is_ignored: ignored.contains(&file.path),
                is_linked: metadata.as_ref().is_some_and(|metadata| metadata.nlink() > 1),
                is_moved: file.before.is_none() && born.is_some_and(|born| born < began),
                size: metadata.map_or(0, |metadata| metadata.len()),
                written_at,
                cost: OnceCell::new(),
            }
        };
        Self { changed: files.iter().map(describe).collect(), top, store, began }
    }

    /// For each of the changed files, whether it is the work of `suspect`.
    pub fn judge(&self, suspect: &Suspect) -> Vec<bool> {
        let Suspect { line, activity, job_since } = suspect;
        activity.sample();
        let holders = LazyCell::new(|| Holders::below(self.top));
        let (targets, place) =
            (line.targets(&line.statements), |it: &Changed| self.top.join(&it.file.path));
        let is_named = Vec::from_iter(self.changed.iter().map(|it| targets.has(&place(it))));
        let named = || self.changed.iter().zip(&is_named).filter(|(_, is_named)| **is_named);
        let named_cost = LazyCell::new(|| named().map(|(it, _)| self.cost(it).0).sum::<u64>());
        let is_server = job_since.is_some_and(|since| {
            activity.has_watched()
                || activity.between(since, since).is_none()
                || self.began.duration_since(since).is_ok_and(|age| age > LONG_LIVED)
        });
        let verdict = |(changed, &is_named): (&Changed, &bool)| {
            if is_named || changed.file.after.is_none() && job_since.is_none() {
                true
            } else if line.is_transparent
                && !changed.is_linked
                && !targets.may_have(&place(changed))
            {
                false
            } else if is_server {
                self.is_shown_to_write(changed, activity)
            } else {
                // A log that is still open was written by whoever holds it.
                let is_log = || holders.write_only.contains(&place(changed));
                let may_hold_it = job_since.is_some() || activity.is_running();
                (line.may_detach || self.could_write(changed, suspect, &named_cost))
                    && (may_hold_it || changed.file.before.is_none() || !is_log())
            }
        };
        self.changed.iter().zip(&is_named).map(verdict).collect()
    }

    /// Whether the program wrote enough, and at the right time, to have made this change.
    fn could_write(
        &self,
        changed: &Changed,
        Suspect { line, activity, .. }: &Suspect,
        named_cost: &impl std::ops::Deref<Target = u64>,
    ) -> bool {
        let Some(at) = changed.written_at else { return true };
        let Some((then, so_far)) = activity.between(at, at).zip(activity.between(self.began, at))
        else {
            return true;
        };
        let overall = activity.between(self.began, SystemTime::now()).unwrap_or(so_far);
        let spare = so_far.bytes.min(overall.bytes.saturating_sub(**named_cost));
        if then.bytes > 0 && spare >= changed.size {
            return true;
        }
        let (cost, is_binary) = self.cost(changed);
        let old_size =
            changed.file.before.as_ref().and_then(|old| self.store.size_of(&old.content));
        let may_be_mapped =
            is_binary || old_size == Some(changed.size) && line.mentions(changed.name());
        cost == 0 || then.bytes > 0 && spare >= cost || then.has_dirtied && may_be_mapped
    }

    /// Whether what the program wrote at that time is just what changed at that time.
    fn is_shown_to_write(&self, changed: &Changed, activity: &Activity) -> bool {
        let is_new_and_ignored = changed.is_ignored && changed.file.before.is_none();
        let Some(at) = changed.written_at else { return is_new_and_ignored };
        let Some(then) = activity.between(at, at) else { return is_new_and_ignored };
        let is_near = |other: SystemTime| {
            other.duration_since(at).unwrap_or_else(|early| early.duration()).as_millis() < 500
        };
        let together = self.changed.iter().filter(|other| other.written_at.is_some_and(is_near));
        let is_explained = || {
            let size: u64 = together.map(|other| other.size).sum();
            then.bytes >= size && then.bytes - size <= SLACK_BYTES + size / 10
        };
        then.bytes > 0 && (is_new_and_ignored || is_explained())
    }

    fn cost(&self, changed: &Changed) -> (u64, bool) {
        let content = |side: &Option<Version>| match side {
            Some(version) if version.is_file() => self.store.fetch_small(&version.content),
            _ => Some(Blob::new(Vec::new())),
        };
        *changed.cost.get_or_init(|| {
            let is_known = changed.written_at.is_some() && !changed.is_moved && !changed.is_linked;
            let sides = content(&changed.file.before).zip(content(&changed.file.after));
            let Some((old, new)) = sides.filter(|_| is_known) else {
                return (0, false);
            };
            let (old, new) = (old.bytes().unwrap_or_default(), new.bytes().unwrap_or_default());
            // A file can be emptied, or filled with zeros, without a write. Hardly a program cuts text short so.
            let differs = |(at, byte): &(usize, &u8)| **byte != *old.get(*at).unwrap_or(&0);
            let (cost, is_binary) =
                (new.iter().enumerate().filter(differs).count(), new.contains(&0));
            (cost.max(usize::from(!new.is_empty() && !is_binary)) as u64, is_binary)
        })
    }
}

//! Checks that git is still on the branch where a change was made. Nothing here changes git's
//! state.

use anyhow::bail;

use super::ChangeLog;
use super::record::Record;
use crate::git::State;
use crate::plain;

/// Whether both states are on the same branch, or detached at the same commit.
fn is_same_place(one: &State, other: &State) -> bool {
    one.branch == other.branch && (one.branch.is_some() || one.commit == other.commit)
}

impl ChangeLog {
    /// Whether the program changed files by checking out another branch or commit. One that starts a
    /// branch and commits to it has not.
    pub(super) fn switches(&self, record: &Record) -> bool {
        let Some((old, new)) = record.git.as_ref().zip(record.git_after()) else { return false };
        let has_committed = || new.moves > old.moves.saturating_add(1) && self.continues(old, new);
        record.has_files()
            && !is_same_place(old, new)
            && old.commit != new.commit
            && new.commit.is_some()
            && !has_committed()
    }

    /// Whether `now` descends from `then`: it is the same branch, or one that began there.
    pub(super) fn continues(&self, then: &State, now: &State) -> bool {
        let commits = then.commit.as_deref().zip(now.commit.as_deref());
        let repository = self.workspace.repository();
        is_same_place(then, now)
            || then.commit == now.commit
            || then.commit.is_none()
            || now.commit.is_none()
            || commits.zip(repository).is_some_and(|((then, now), git)| git.is_ancestor(then, now))
    }

    /// Fails unless the files are those of the branch on which `records` began.
    pub(super) fn check_branch(&self, records: &[&Record]) -> anyhow::Result<()> {
        let mut states = Vec::from_iter(records.iter().filter_map(|record| record.git.as_ref()));
        states.dedup_by(|one, other| is_same_place(one, other));
        let (Some(now), Some(&start)) = (self.git_state(), states.first()) else { return Ok(()) };
        if let Some(command) =
            now.unfinished.as_ref().filter(|_| now.unfinished != start.unfinished)
        {
            bail!("a git {command} is under way. Finish it, or run `git {command} --abort`, first");
        }
        let (here, there) = (now.position(), start.position());
        if !records.iter().any(|record| self.switches(record)) {
            if let Some(then) = states.iter().find(|then| !self.continues(then, &now)) {
                let there = then.position();
                bail!(
                    "those changes were made on {there}, and you are now on {here}. Switch back first"
                );
            }
        } else if !is_same_place(start, &now) {
            bail!(
                "git switched away from {there} while a command ran, so that would put its files on {here}. Switch back first"
            );
        }
        Ok(())
    }

    /// Fails if git has moved since `records`, and their changes to the files `missing` are not on the disk.
    pub(super) fn check_in_place(
        &self,
        records: &[&Record],
        missing: &[String],
    ) -> anyhow::Result<()> {
        let end = records.iter().rev().find_map(|record| record.git_after());
        let (Some(now), Some(end)) = (self.git_state(), end) else { return Ok(()) };
        if missing.is_empty() || now == *end {
            return Ok(());
        }
        let files = plain::join_truncated(missing, 8);
        if now.stashes.first().is_some_and(|latest| !end.stashes.contains(latest)) {
            bail!(
                "the changes to {files} are not in the files, and seem to be in git's stash. Run `git stash pop` first"
            );
        } else if !is_same_place(end, &now) {
            bail!(
                "the changes to {files} were made on {}, and are not on {}. Switch back first",
                end.position(),
                now.position()
            );
        }
        bail!(
            "the changes to {files} are no longer in the files, after a git reset or a commit on another branch. Bring them back first if you still want them"
        );
    }
}

/// A note for the user if `records` made a commit, a reset or a stash, which undo leaves in place.
pub fn history_note(records: &[&Record]) -> Option<String> {
    let has_staged = records.iter().any(|record| record.program.iter().any(|run| run.stages));
    let staged = "A command staged changes in git's index. They stay staged: see `git status`.";
    commit_or_stash_note(records).or(has_staged.then(|| staged.into()))
}

fn commit_or_stash_note(records: &[&Record]) -> Option<String> {
    let moving = || records.iter().filter(|record| record.git.as_ref() != record.git_after());
    let (start, end) = (moving().next()?.git.as_ref()?, moving().next_back()?.git_after()?);
    if start.commit != end.commit && start.commit.is_some() {
        let (from, to) = (start.short_commit(), end.short_commit());
        return Some(format!(
            "git's HEAD moved from {from} to {to} while a command ran. That stays: only files go back."
        ));
    }
    let has_stashed = end.stashes.iter().any(|stash| !start.stashes.contains(stash));
    has_stashed.then(|| "A command added an entry to git's stash. That stays.".into())
}

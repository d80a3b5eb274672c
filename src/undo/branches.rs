//! Checks that git is still on the branch where a change was made. Nothing here changes git's
//! state.

use super::ChangeLog;
use super::plan::words;
use super::record::Record;
use crate::git::State;
use crate::locale::{self, Language, t};
use crate::workspace::list;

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

    /// Why `records` cannot be reversed here, unless the files are those of the branch where they began.
    pub(super) fn wrong_branch(&self, records: &[&Record], language: Language) -> Option<String> {
        let mut states = Vec::from_iter(records.iter().filter_map(|record| record.git.as_ref()));
        states.dedup_by(|one, other| is_same_place(one, other));
        let (now, &start) = (self.git_state()?, states.first()?);
        let (id, then) = if now.unfinished.is_some() && now.unfinished != start.unfinished {
            ("undo-git.unfinished", start)
        } else if records.iter().any(|record| self.switches(record)) {
            ("undo-git.switched", Some(start).filter(|start| !is_same_place(start, &now))?)
        } else {
            ("undo-git.other-branch", *states.iter().find(|then| !self.continues(then, &now))?)
        };
        Some(refusal(language, id, [then, &now], &[]))
    }

    /// Where the changes to the files `missing` have gone, if git has moved since `records`.
    pub(super) fn moved_away(&self, records: &[&Record], missing: &[String]) -> Option<String> {
        let end = records.iter().rev().find_map(|record| record.git_after())?;
        let now = self.git_state().filter(|now| now != end && !missing.is_empty())?;
        let id = match now.stashes.first() {
            Some(latest) if !end.stashes.contains(latest) => "undo-git.stashed",
            _ if !is_same_place(end, &now) => "undo-git.left-behind",
            _ => "undo-git.reset",
        };
        Some(refusal(locale::language(), id, [end, &now], missing))
    }
}

/// Formats a refusal that is due to git's move from one state to the other.
fn refusal(language: Language, id: &str, states: [&State; 2], files: &[String]) -> String {
    let [there, here] = states.map(|state| match &state.branch {
        Some(branch) => words(language, "undo-git.branch", &[("name", branch)]),
        None => words(language, "undo-git.commit", &[("name", &state.short_commit())]),
    });
    let (command, files) = (states[1].unfinished.clone().unwrap_or_default(), list(files));
    let values = [("there", &*there), ("here", &here), ("command", &command), ("files", &files)];
    words(language, id, &values)
}

/// A note for the user if `records` made a commit, a reset or a stash, which undo leaves in place.
pub fn history_note(records: &[&Record]) -> Option<String> {
    let has_staged = records.iter().any(|record| record.program.iter().any(|run| run.stages));
    commit_or_stash_note(records).or(has_staged.then(|| t!("undo-stays-staged")))
}

fn commit_or_stash_note(records: &[&Record]) -> Option<String> {
    let moving = || records.iter().filter(|record| record.git.as_ref() != record.git_after());
    let (start, end) = (moving().next()?.git.as_ref()?, moving().next_back()?.git_after()?);
    if start.commit != end.commit && start.commit.is_some() {
        return Some(t!("undo-head-stays", from = start.short_commit(), to = end.short_commit()));
    }
    let has_stashed = end.stashes.iter().any(|stash| !start.stashes.contains(stash));
    has_stashed.then(|| t!("undo-stash-stays"))
}

//! Works out a commit of the model's work alone. Each file's changes are carried over to what HEAD
//! has, so whatever else the user has changed in it stays uncommitted. Nothing here writes.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};

use super::ChangeLog;
use super::chain::net_change;
use super::record::{Cause, Mark, Record};
use super::turns::Turns;
use crate::git::{Entry, Repository};
use crate::locale::t;
use crate::workspace::checkpoint::is_build_output;
use crate::workspace::{Blob, Change, FileChange, ProjectPath, Version};

/// Whose changes go into a commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommitScope {
    Turn,
    Session,
}

/// A commit that has not been made yet.
#[derive(PartialEq)]
pub struct CommitPlan {
    /// The start of the prompt of each turn that it has work of.
    pub tasks: Vec<String>,
    /// The branch, or `None` if HEAD is detached.
    pub branch: Option<String>,
    /// From HEAD to the commit, with paths from the top of the repository.
    pub change: Change,
    /// What the index is to hold afterwards, where the user has staged something of their own.
    pub staged: BTreeMap<ProjectPath, Option<Version>>,
    /// The files of which other changes stay uncommitted.
    pub partial: Vec<ProjectPath>,
    /// The files that are committed as they are, as other changes to them cannot be told apart.
    pub mixed: Vec<ProjectPath>,
    /// The files that git ignores, that a build wrote, or that belong to another repository.
    pub left_out: Vec<ProjectPath>,
}

/// The changes to one file, in order.
#[derive(Default)]
struct History {
    changes: Vec<FileChange>,
    /// Whether the model wrote it itself, and not only by a command.
    is_edited: bool,
}

impl ChangeLog {
    /// Plans to commit the latest turn of `session`, or all its turns. If the model has changed
    /// nothing in that session, the project's latest turn names the session.
    pub fn plan_commit(&self, session: &str, scope: CommitScope) -> anyhow::Result<CommitPlan> {
        let repository = self.workspace.repository().with_context(|| t!("commit-no-repository"))?;
        let state = repository.state().with_context(unreadable)?;
        if let Some(command) = state.unfinished {
            bail!(t!("commit-unfinished", command));
        }
        let records = self.current_records()?;
        let work = chosen(&records, session, scope)?;
        let mut tasks = Vec::from_iter(work.iter().map(|record| record.origin.task.clone()));
        tasks.dedup();
        let (change, staged, partial, mixed, left_out) = Default::default();
        let mut plan =
            CommitPlan { tasks, branch: state.branch, change, staged, partial, mixed, left_out };

        let histories = histories(&work, &records);
        let paths = Vec::from_iter(histories.keys().map(ProjectPath::as_str));
        let head = match &state.commit {
            Some(commit) => repository.committed(commit, &paths).with_context(unreadable)?,
            None => Default::default(),
        };
        let index = repository.staged(&paths).with_context(unreadable)?;
        let ignored = repository.ignored(&paths).with_context(unreadable)?;
        for (path, history) in &histories {
            let (head, index) = (head.get(path.as_str()), index.get(path.as_str()));
            let is_unmerged = index.is_some_and(|entry| entry.is_unmerged);
            ensure!(!is_unmerged, t!("commit-unmerged", path = path.as_str()));
            let is_built =
                head.or(index).is_none() && !history.is_edited && is_build_output(path.as_ref());
            if is_built || ignored.contains(path.as_str()) || self.is_foreign(path) {
                plan.left_out.extend((!path.is_named_as_cache()).then(|| path.clone()));
                continue;
            }
            let committed = stored(repository, head)?;
            let staged = if index == head { committed.clone() } else { stored(repository, index)? };
            self.add_to_commit(&mut plan, path, &history.changes, committed, staged)?;
        }
        let task = plan.tasks.last().map_or("", String::as_str);
        ensure!(!plan.change.files.is_empty(), t!("commit-nothing-left", task));
        Ok(plan)
    }

    /// Whether `path` is git's own, or is in a submodule or another nested repository.
    fn is_foreign(&self, path: &ProjectPath) -> bool {
        let has_git = |folder: ProjectPath| self.absolute(&folder).join(".git").exists();
        path.as_str().split('/').any(|name| name == ".git")
            || path.folders().chain([path.clone()]).any(has_git)
    }

    /// Adds the file at `path` to `plan`, given what HEAD and the index have of it.
    fn add_to_commit(
        &self,
        plan: &mut CommitPlan,
        path: &ProjectPath,
        changes: &[FileChange],
        committed: Option<Version>,
        staged: Option<Version>,
    ) -> anyhow::Result<()> {
        let found = as_git_has_it(self.workspace.version(path)?);
        if found == committed {
            return Ok(());
        }
        // What leads up to HEAD's version has been committed before.
        let is_at_head = |side: &Option<Version>| Version::alike(side.as_ref(), committed.as_ref());
        let start = changes.iter().rposition(|change| is_at_head(&change.before)).unwrap_or(0);
        let work = self.work_in(path, changes.split_at(start).1, &found);
        let onto = |base: &Option<Version>| {
            let work = with_line_ends_of(base, work.clone()?, self);
            work.merged_into(base.as_ref(), &self.store).ok().map(as_git_has_it)
        };
        let (after, is_whole) = onto(&committed).map_or((found.clone(), true), |own| (own, false));
        if after == committed {
            return Ok(());
        }
        // `git add -N` stages an empty file.
        let is_intent = committed.is_none()
            && staged.as_ref().is_some_and(|version| version.content.size() == Some(0));
        if is_whole {
            plan.mixed.push(path.clone());
        } else if staged != committed && !is_intent {
            let kept = onto(&staged).unwrap_or(staged);
            plan.staged.extend((kept != after).then(|| (path.clone(), kept)));
        }
        let is_all = |found: &Version| {
            let own = after.as_ref().map(|version| &version.content);
            own == Some(&found.content) || own == Some(&with_line_feeds(found, self).content)
        };
        plan.partial.extend(found.filter(|found| !is_all(found)).map(|_| path.clone()));
        plan.change.files.push(FileChange::between(path.clone(), committed, after).compared());
        Ok(())
    }

    /// What is left of `changes` in the file that is `found`: the change from how it would be without
    /// them. `None` if somebody has changed the same lines since.
    fn work_in(
        &self,
        path: &ProjectPath,
        changes: &[FileChange],
        found: &Option<Version>,
    ) -> Option<FileChange> {
        let mut without = found.clone();
        for run in changes.chunk_by(|one, next| one.after == next.before).rev() {
            without =
                net_change(run)?.reversed().merged_into(without.as_ref(), &self.store).ok()?;
        }
        Some(FileChange::between(path.clone(), without, found.clone()))
    }
}

fn unreadable() -> String {
    t!("commit-unreadable")
}

/// The records of the turns in `scope`. What the user ran themselves is their own work.
fn chosen<'a>(
    records: &'a [Record],
    session: &str,
    scope: CommitScope,
) -> anyhow::Result<Vec<&'a Record>> {
    let is_models = |record: &&Record| record.is_work() && !record.origin.by_hand;
    let Turns { done, undone } = Turns::of(records);
    let done = Vec::from_iter(done.concat().into_iter().filter(is_models));
    let undone = Vec::from_iter(undone.into_iter().flat_map(|undo| undo.turn).filter(is_models));
    let all = || done.iter().chain(&undone);
    let own = all().filter(|record| record.origin.session == session);
    let latest = own.max_by_key(|record| record.at).or(all().max_by_key(|record| record.at));
    let latest = &latest.with_context(|| t!("commit-no-turn"))?.origin;
    let is_chosen = |record: &&Record| match scope {
        CommitScope::Turn => record.origin.is_same_turn(latest),
        CommitScope::Session => record.origin.session == latest.session,
    };
    let mut work = Vec::from_iter(done.iter().copied().filter(is_chosen));
    ensure!(!work.is_empty(), t!("commit-undone", task = &latest.task));
    work.sort_by_key(|record| record.at);
    Ok(work)
}

/// Sorts the changes of `work` by file. What the hooks of an earlier try did to those files is a
/// part of them, or a hook that formats would refuse every try.
fn histories(work: &[&Record], records: &[Record]) -> BTreeMap<ProjectPath, History> {
    let since = work.first().map_or(0, |record| record.at);
    let is_hook = |record: &Record| record.origin.by_hand && record.cause == Cause::Formatter;
    let mut all = work.to_vec();
    all.extend(records.iter().filter(|record| is_hook(record) && record.at > since));
    all.sort_by_key(|record| record.at);
    let mut histories = BTreeMap::<_, History>::new();
    for record in all {
        for FileChange { path, before, after, .. } in record.files() {
            let [before, after] = [before, after].map(as_git_has_it);
            let is_others = record.mark(&path) == Some(Mark::OtherWriter)
                || is_hook(record) && !histories.contains_key(&path);
            if !is_others && before != after {
                let history = histories.entry(path.clone()).or_default();
                history.is_edited |= record.cause == Cause::Edit;
                history.changes.push(FileChange::between(path, before, after));
            }
        }
    }
    histories
}

/// git keeps no folders, and of a file's permissions only whether it can be run.
fn as_git_has_it(version: Option<Version>) -> Option<Version> {
    let version = version.filter(|version| !version.is_folder())?;
    if version.is_link() {
        return Some(Version { mode: version.mode - version.permissions(), ..version });
    }
    let permissions = if version.permissions() & 0o100 == 0 { 0o644 } else { 0o755 };
    Some(Version::file(version.content, permissions))
}

fn stored(repository: &Repository, entry: Option<&Entry>) -> anyhow::Result<Option<Version>> {
    let Some(entry) = entry else { return Ok(None) };
    let content = Blob::new(repository.content(entry).with_context(unreadable)?);
    Ok(as_git_has_it(Some(Version { content, mode: entry.mode })))
}

/// git may hold with LF a file that is checked out with CRLF. `work` then has to be in those terms.
fn with_line_ends_of(base: &Option<Version>, work: FileChange, log: &ChangeLog) -> FileChange {
    let bytes = base.as_ref().and_then(|version| version.content.bytes()).unwrap_or_default();
    let convert = |side: &Option<Version>| side.as_ref().map(|side| with_line_feeds(side, log));
    let before = convert(&work.before);
    match bytes.contains(&b'\n') && !bytes.contains(&b'\r') && before != work.before {
        true => FileChange::between(work.path.clone(), before, convert(&work.after)),
        false => work,
    }
}

fn with_line_feeds(version: &Version, log: &ChangeLog) -> Version {
    let content = log.store.fetch_small(&version.content);
    let Some(bytes) = content.as_ref().and_then(Blob::bytes) else { return version.clone() };
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let parts = lines.flat_map(|line| match line.strip_suffix(b"\r\n") {
        Some(text) => [text, b"\n"],
        None => [line, b""],
    });
    Version { content: Blob::new(parts.flatten().copied().collect()), mode: version.mode }
}

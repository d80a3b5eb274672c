//! What a tool is given to work with, and the checks that several tools share.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::{Outcome, Refusal, Repairs, SavedOutput, Shifts, notebook, placeholder};
use crate::bus::{Proposal, Seen};
use crate::config::KnownSecrets;
use crate::secrets::MASK;
use crate::services::Services;
use crate::undo::ChangeLog;
use crate::workspace::{Change, FileError, ProjectPath, Text, Workspace};
use crate::{plain, policy};

/// What one call of a tool may use.
pub struct Context {
    pub workspace: Arc<Workspace>,
    pub change_log: Arc<ChangeLog>,
    pub session: String,
    /// About how many bytes an observation may take.
    pub budget: usize,
    /// The model's context window in tokens, if it is known.
    pub window: Option<u32>,
    pub command_timeout_seconds: u64,
    /// The saved output that the call's path names, if it names one.
    pub output: Option<SavedOutput>,
    /// Whether the user is the caller, who need not show that they have read a file.
    pub is_manual: bool,
    /// What the model has seen of each file.
    pub seen: Arc<HashMap<String, Seen>>,
    /// How the earlier calls of the same reply have moved the lines of files.
    pub shifts: Shifts,
    /// Where the call's path leads, if that had to be asked for and has been allowed.
    pub approved_read: Option<PathBuf>,
    /// Tools that may take long look at this as they go.
    pub cancelled: CancellationToken,
}

/// How much of a file's present text the model has seen.
#[derive(PartialEq)]
pub enum Knowledge {
    Unread,
    /// It has changed since it was read.
    Stale,
    Partial,
    Whole,
}

/// The question to ask before `given` is read, if there is one.
pub fn read_approval(workspace: &Workspace, given: &str) -> Option<Proposal> {
    let (place, reason) = policy::read_reason(workspace, given)?;
    Some(Proposal::Read { path: place.to_string_lossy().into(), reason })
}

/// Refuses a change that would put a mask where a secret is, or was meant to be.
pub(super) fn check_no_mask(
    path: &ProjectPath,
    before: Option<&Text>,
    after: &Text,
) -> Result<(), Refusal> {
    let (old, new) = (before.map(Text::lossy).unwrap_or_default(), after.lossy());
    // A file may have the mask's words in it already, as a page about masking does.
    let writes_mask = || {
        let lines: HashSet<&str> = old.lines().collect();
        new.matches(MASK).count() > old.matches(MASK).count()
            || new.lines().any(|line| line.contains(MASK) && !lines.contains(line))
                && KnownSecrets::all().masked(&old) != old
    };
    if new.contains(MASK) && writes_mask() || before.is_none() && path.as_str().contains(MASK) {
        return Err(Refusal(format!(
            "Not written: {MASK} stands for a key that you are not shown, and would replace it. Change only the other lines, with edit_file."
        )));
    }
    Ok(())
}

/// The record that the model has seen all of `text`, the file at `path`.
pub fn seen_whole(path: &str, text: &Text) -> Seen {
    let total = text.lines().len();
    let hash = blake3::hash(&text.encode()).to_string();
    Seen { path: path.into(), hash, lines: 0..total, total }
}

/// How many bytes one observation may take: about a quarter of a window of so many tokens.
pub fn output_budget(window: Option<u32>) -> usize {
    window.map_or(usize::MAX, |tokens| tokens as usize).clamp(2 << 10, 32 << 10)
}

impl Context {
    /// The context for a call that belongs to no conversation.
    pub fn new(services: &Services, budget: usize) -> Self {
        Self {
            workspace: Arc::clone(&services.workspace),
            change_log: Arc::clone(&services.change_log),
            session: String::new(),
            budget,
            window: None,
            command_timeout_seconds: 0,
            output: None,
            is_manual: false,
            seen: Arc::default(),
            shifts: Shifts::default(),
            approved_read: None,
            cancelled: CancellationToken::new(),
        }
    }

    /// This context, for work on the files as `workspace` has them after these `shifts`.
    pub(super) fn within(&self, workspace: Workspace, shifts: Shifts) -> Self {
        Self {
            workspace: Arc::new(workspace),
            change_log: Arc::clone(&self.change_log),
            session: self.session.clone(),
            output: None,
            seen: Arc::clone(&self.seen),
            shifts,
            approved_read: self.approved_read.clone(),
            cancelled: self.cancelled.clone(),
            ..*self
        }
    }

    /// Where to read `given`. Outside the project that is a workspace of its own.
    pub(super) fn readable(&self, given: &str) -> Result<(Arc<Workspace>, ProjectPath), Refusal> {
        let approved = self.approved_read.as_deref();
        let Some(outside) = approved.filter(|path| !path.starts_with(self.workspace.root())) else {
            let inside = approved.and_then(Path::to_str).unwrap_or(given);
            return Ok((Arc::clone(&self.workspace), self.workspace.resolve(inside)?));
        };
        let top = outside.parent().filter(|_| !outside.is_dir()).unwrap_or(outside);
        let workspace = Workspace::open(top).map_err(|error| FileError::Io(given.into(), error))?;
        let path = workspace.resolve(&outside.to_string_lossy())?;
        Ok((Arc::new(workspace), path))
    }

    pub(super) fn knowledge(&self, path: &ProjectPath, text: &Text) -> Knowledge {
        let whole = seen_whole(path.as_str(), text);
        match self.seen.get(path.as_str()) {
            _ if self.is_manual => Knowledge::Whole,
            None => Knowledge::Unread,
            Some(seen) if seen.hash != whole.hash => Knowledge::Stale,
            Some(seen) if seen.lines == whole.lines => Knowledge::Whole,
            Some(_) => Knowledge::Partial,
        }
    }

    /// Refuses to replace all of a file unless the model knows what would be lost.
    pub(super) fn check_overwrite(&self, path: &ProjectPath, text: &Text) -> Result<(), Refusal> {
        let cause = match self.knowledge(path, text) {
            _ if text.body().is_empty() => return Ok(()),
            Knowledge::Whole => return Ok(()),
            _ if notebook::is_named_so(path.as_str()) => {
                "is a notebook, which would lose its outputs. Delete it first"
            }
            Knowledge::Unread => "exists, and you have not read it. Read it first",
            Knowledge::Stale => "has changed since you read it. Read it again",
            Knowledge::Partial => "has lines that you have not read. Read all of it first",
        };
        Err(Refusal(format!("Not written: {path} {cause}, or change a part of it with edit_file.")))
    }

    /// Refuses a change that loses a secret which the model was shown as a mask. One that it has
    /// `quoted` it knows, and may replace.
    pub(super) fn check_secrets_kept(
        &self,
        before: &Text,
        after: &Text,
        quoted: &str,
    ) -> Result<(), Refusal> {
        let (secrets, old, new) = (KnownSecrets::all(), before.lossy(), after.lossy());
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let places = if self.is_manual { Vec::new() } else { secrets.places(old) };
        if places.is_empty() {
            return Ok(());
        }
        let mut kept = secrets.places(new).into_iter().counts_by(|place| &new[place]);
        for place in places {
            let secret = &old[place.clone()];
            match kept.get_mut(secret) {
                Some(count @ 1..) => *count -= 1,
                _ if memchr::memmem::find(quoted.as_bytes(), secret).is_some() => {}
                _ => {
                    let line = plain::line_at(old, place.start);
                    return Err(Refusal(format!(
                        "Not written: line {line} has a key that you are shown as {MASK}, and it would be lost. Change only the other lines, with edit_file."
                    )));
                }
            }
        }
        Ok(())
    }

    /// Proposes that the file at `path` become `after`.
    pub(super) fn propose(
        &self,
        path: ProjectPath,
        before: Option<&Text>,
        after: &Text,
        repairs: Repairs,
    ) -> Result<Outcome, Refusal> {
        if before == Some(after) {
            return Err(Refusal(format!("That would change nothing: {path} already reads so.")));
        }
        check_no_mask(&path, before, after)?;
        notebook::check_kept(&path, before, after)?;
        let file = self.workspace.change(path, before, after)?;
        if let Some(line) = placeholder::find(&file) {
            return Err(Refusal(format!(
                "Not written: `{line}` is a placeholder, and would stand in the file in place of the code. Give all of the text, or change a smaller part with edit_file."
            )));
        }
        Ok(Outcome::Change { change: Change { files: vec![file.parsed()] }, repairs })
    }
}

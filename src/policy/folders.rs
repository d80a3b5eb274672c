//! The folders in which each command of a line may run, as its `cd`s leave them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::plain::is_listed;
use crate::shell::{Command, Join};
use crate::workspace::Workspace;

/// The most folders that one command may run in.
const MAX_FOLDERS: usize = 16;

/// For each of `commands`, every folder that it may run in. `None` if that cannot be told.
pub fn of(commands: &[Command], start: &Path, workspace: &Workspace) -> Option<Vec<Vec<PathBuf>>> {
    // Where the shell is if the last pipe has succeeded, and where if it has failed.
    let (mut passed, mut failed) = (BTreeSet::from([start.to_owned()]), BTreeSet::new());
    let (mut all, mut has_run_a_program) = (Vec::new(), false);
    for pipe in commands.chunk_by(|_, next| next.join == Join::Pipe) {
        let first = pipe.first()?;
        let anywhere = &passed | &failed;
        let folders = match first.join {
            Join::And => std::mem::take(&mut passed),
            Join::Or => std::mem::take(&mut failed),
            Join::Then | Join::Pipe => &std::mem::take(&mut passed) | &std::mem::take(&mut failed),
        };
        // A command that is never reached is judged all the same.
        let judged = Vec::from_iter(if folders.is_empty() { anywhere } else { folders.clone() });
        if judged.len() > MAX_FOLDERS {
            return None;
        }
        all.extend(std::iter::repeat_n(judged, pipe.len()));
        if !pipe.iter().any(|command| is_listed("cd pushd popd", command.name())) {
            has_run_a_program = true;
            passed.extend(folders.clone());
            failed.extend(folders);
            continue;
        }
        let ([_], [to]) = (pipe, first.arguments()) else { return None };
        if to.is_pattern || to.text.starts_with(['-', '+']) || first.name() == "popd" {
            return None;
        }
        for folder in folders {
            passed.insert(locate(&to.text, &folder, workspace)?);
            // An earlier program may have removed what is there now.
            if has_run_a_program || entered(&to.text, &folder).is_none() {
                failed.insert(folder);
            }
        }
    }
    Some(all)
}

/// Where `path` really leads from `folder`.
pub fn locate(path: &str, folder: &Path, workspace: &Workspace) -> Option<PathBuf> {
    match path.starts_with('~') {
        true => workspace.locate(path),
        false => workspace.locate(folder.join(path).to_str()?),
    }
}

/// The folder that `cd` is sure to enter. A way through a link has none, as the shell and the system
/// then disagree on what `..` is.
pub fn entered(path: &str, folder: &Path) -> Option<PathBuf> {
    let real = folder.join(path).canonicalize().ok().filter(|_| !has_tilde(path))?;
    let is_open = real.join(".").is_dir();
    (is_open && steps(path, folder).last() == Some(real.clone())).then_some(real)
}

/// Each place on the way from `folder` along `path`, going by the names alone.
pub fn steps(path: &str, folder: &Path) -> impl Iterator<Item = PathBuf> {
    Path::new(path).components().scan(folder.to_owned(), |at, component| {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            other => at.push(other),
        }
        Some(at.clone())
    })
}

/// Whether the shell may put a home folder into `word`.
pub fn has_tilde(word: &str) -> bool {
    word.starts_with('~') || word.contains("=~") || word.contains(":~")
}

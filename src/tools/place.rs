//! Where a search or a listing looks, and what it says of the places where it has not.

use std::sync::Arc;

use super::{Context, Refusal};
use crate::plain;
use crate::workspace::{FileError, PassedOver, ProjectPath, Workspace, alternatives, escaped};

/// How the line starts that names what was left out.
pub(super) const PASSED_OVER: &str = "[Passed over";
const NAMED: usize = 6;

pub struct Place {
    pub workspace: Arc<Workspace>,
    pub start: ProjectPath,
    pub glob: Option<String>,
    /// Whether ignored files are looked at too.
    pub everything: bool,
}

impl Place {
    /// The place that `path` names or, with none, the folder that `glob` starts with.
    pub fn of(context: &Context, path: Option<&str>, glob: Option<&str>) -> Result<Self, Refusal> {
        let (workspace, mut start) = context.readable(path.unwrap_or("."))?;
        let mut glob = glob.filter(|glob| !glob.trim().is_empty()).map(String::from);
        if start == ProjectPath::top()
            && let Some((folder, rest)) =
                glob.as_deref().map(|glob| split(&workspace, glob)).transpose()?.flatten()
        {
            let lead = if folder == start { String::new() } else { escaped(folder.as_str()) };
            glob = Some(format!("{lead}/{rest}"));
            start = folder;
        }
        let whole = glob.as_deref().and_then(|glob| workspace.resolve(glob).ok());
        if let Some(folder) = whole.filter(|folder| {
            path.is_none()
                && workspace.existing_folder(folder).is_ok()
                && workspace.is_ignored(folder)
        }) {
            (start, glob) = (folder, None);
        }
        let everything = start != ProjectPath::top() && workspace.is_ignored(&start);
        Ok(Self { workspace, start, glob, everything })
    }

    /// Runs `look`, and says what it has passed over. If a folder was named and only its ignored files
    /// can have what is sought, it looks at those too. `is_search` if the content of files matters.
    pub fn look<T>(
        &mut self,
        is_search: bool,
        look: impl Fn(&Self) -> Result<T, Refusal>,
        is_empty: impl Fn(&T) -> bool,
    ) -> Result<(T, String), Refusal> {
        let mut found = look(self)?;
        let mut left =
            self.workspace.passed_over(&self.start, self.glob.as_deref(), is_empty(&found));
        let is_named = self.start != ProjectPath::top();
        if is_empty(&found)
            && is_named
            && !self.everything
            && !left.ignored.is_empty()
            && !left.has_bulk
        {
            self.everything = true;
            found = look(self)?;
        }
        if self.everything {
            left.ignored.clear();
        }
        if !is_search || !is_empty(&found) {
            left.secrets.clear();
        }
        left.is_partial &= is_empty(&found) && !self.everything;
        Ok((found, note(&left)))
    }

    /// What to add to the first line of the result.
    pub fn caveat(&self) -> &'static str {
        if self.everything { ", ignored ones included" } else { "" }
    }
}

/// Splits `glob` into the folder that it starts with and the rest, if it starts with one that exists.
fn split(workspace: &Workspace, glob: &str) -> Result<Option<(ProjectPath, String)>, Refusal> {
    if glob.starts_with('!') || alternatives(glob).len() > 1 {
        return Ok(None);
    }
    let cuts =
        glob.trim_end_matches('/').rmatch_indices('/').map(|(at, _)| at).filter(|&at| at > 0);
    let is_folder = |folder: &str| workspace.locate(folder).is_some_and(|place| place.is_dir());
    for (folder, rest) in cuts.take(64).map(|at| (&glob[..at], &glob[at + 1..])) {
        // In .gitignore syntax a slash at the start stands for the project.
        let Some(folder) =
            [folder.trim_start_matches('/'), folder].into_iter().find(|folder| is_folder(folder))
        else {
            continue;
        };
        return match workspace.resolve(folder) {
            Err(FileError::Outside(folder)) => Err(Refusal(format!(
                "The glob leads to {folder}, which is outside the project. Give that folder as `path`, and a glob relative to it."
            ))),
            folder => Ok(Some((folder?, rest.into()))),
        };
    }
    Ok(None)
}

fn note(left: &PassedOver) -> String {
    let lists =
        [("ignored", &left.ignored), ("links", &left.links), ("likely secrets", &left.secrets)];
    let named = lists.into_iter().filter(|(_, paths)| !paths.is_empty());
    let mut named = Vec::from_iter(
        named.map(|(kind, paths)| format!("{kind}: {}", plain::join_truncated(paths, NAMED))),
    );
    named.extend(left.is_partial.then(|| "perhaps more that is ignored, deeper down".into()));
    match named.join("; ").replace('\n', " ") {
        nothing if nothing.is_empty() => nothing,
        named => format!("\n{PASSED_OVER}, unless given as `path`: {named}]"),
    }
}

//! The variables that a command which only reads is given. Others, such as `RIPGREP_CONFIG_PATH` or
//! `GIT_EXTERNAL_DIFF`, can add flags and programs that were never judged.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::place::Place;
use crate::os;

const KEPT: &str = "HOME XDG_CONFIG_HOME TMPDIR TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES \
    LC_NUMERIC LC_TIME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM";

/// Those of stepglass's variables that are passed on.
pub struct Environment {
    pub(super) kept: Vec<(String, String)>,
    pub(super) path: String,
}

impl Environment {
    pub fn current() -> Self {
        let kept = KEPT.split(' ').filter_map(|name| Some((name.into(), os::env_var(name)?)));
        Self { kept: kept.collect(), path: os::env_var("PATH").unwrap_or_default() }
    }

    /// All the variables for `program`, with a `PATH` that has no folder of the project. `None` if
    /// the shell would find the project's own program of that name, or another that the project can change.
    pub(super) fn variables(&self, program: &str, place: &Place) -> Option<Vec<(String, String)>> {
        let is_outside = |path: &Path| {
            let real = path.canonicalize().unwrap_or(path.into());
            path.is_absolute()
                && [path, &real].iter().all(|path| !path.starts_with(place.workspace.top()))
        };
        let is_program = |path: &PathBuf| {
            let found = place.folder.join(path).metadata();
            found.is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let mut folders =
            Vec::from_iter(self.path.split(':').map(|folder| os::expand_home(folder.as_ref())));
        let found = folders.iter().map(|folder| folder.join(program)).find(is_program);
        folders.retain(|folder| is_outside(folder));
        // An empty `PATH` stands for the current folder.
        if folders.is_empty() || found.is_some_and(|path| !is_outside(&path)) {
            return None;
        }
        let path = match program {
            // It starts nothing, and has to find what the shell would.
            "which" => self.path.clone(),
            _ => std::env::join_paths(folders).ok()?.into_string().ok()?,
        };
        Some(self.kept.iter().cloned().chain([("PATH".into(), path)]).collect())
    }
}

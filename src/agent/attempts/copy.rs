//! The scratch copy that the tries of one turn work in, one after the other.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::Arc;

use crate::bus::{Change, FileChange};
use crate::config::Settings;
use crate::process::Sandbox;
use crate::services::Services;
use crate::undo::{ChangeLog, ProjectId};
use crate::workspace::{ProjectPath, Replica, Store, Version, Workspace};

/// The variables that may lead a program back into the project.
const SEARCH_PATHS: [&str; 5] =
    ["PATH", "PYTHONPATH", "VIRTUAL_ENV", "NODE_PATH", "CARGO_TARGET_DIR"];

pub struct Copy {
    replica: Replica,
    pub services: Services,
    pub sandbox: Sandbox,
}

impl Copy {
    pub fn of(
        project: &Workspace,
        settings: &Settings,
        stop: &dyn Fn() -> bool,
    ) -> io::Result<Self> {
        let replica = Replica::of(project, stop)?;
        let workspace = Arc::new(Workspace::open(&replica.root)?);
        let id = ProjectId::scratch(&replica.beside("own"), workspace.root());
        let change_log =
            ChangeLog::new(&workspace, id, &settings.data_folder, settings.checkpoints)?;
        let allowed =
            settings.commands.writable.iter().filter_map(|it| project.locate(it.to_str()?));
        let is_apart = |folder: &PathBuf| {
            let folder = folder.canonicalize().unwrap_or(folder.clone());
            !folder.starts_with(replica.origin()) && !replica.origin().starts_with(folder)
        };
        let writable = allowed.filter(is_apart).chain([replica.folder().into()]).collect();
        let sandbox = Sandbox::of_copy(writable, variables(&replica));
        Ok(Self {
            services: Services { workspace, change_log: Arc::new(change_log) },
            sandbox,
            replica,
        })
    }

    /// `command`, for the copy where it names the project.
    pub fn redirected(&self, command: &str) -> String {
        String::from_utf8_lossy(&self.replica.redirected(command.as_bytes())).into()
    }

    /// Whether `change` holds the path of the copy, which will be gone.
    pub fn is_named_in(&self, change: &Change) -> bool {
        let folder = self.replica.folder().file_name().unwrap_or_default().as_bytes();
        let mut contents =
            change.files.iter().filter_map(|file| file.after.as_ref()?.content.bytes());
        contents.any(|content| memchr::memmem::find(content, folder).is_some())
    }

    /// What a try has made of the files that it `found` so. The copy is then as the project is.
    pub fn take_change(
        &mut self,
        found: BTreeMap<ProjectPath, Option<Version>>,
        project: &Workspace,
        store: &Store,
    ) -> io::Result<Change> {
        let paths = Vec::from_iter(found.keys().map(|path| PathBuf::from(path.as_str())));
        let mut files = Vec::new();
        for (path, before) in found {
            // Its check may have changed the file before it did.
            let is_untouched = self.replica.has_latest(&project.root().join(&path));
            let before = project.version(&path).ok().filter(|_| is_untouched).unwrap_or(before);
            let after = self.services.workspace.version(&path).map_err(io::Error::other)?;
            files.extend((before != after).then(|| FileChange::between(path, before, after)));
        }
        store.fill(&mut files);
        self.replica.reset(&paths)?;
        Ok(Change { files: files.into_iter().map(|file| file.compared().parsed()).collect() })
    }
}

/// The environment in which a program stays in the copy.
fn variables(replica: &Replica) -> Vec<(&'static str, OsString)> {
    let redirected = |name: &'static str| {
        Some((name, OsString::from_vec(replica.redirected(std::env::var_os(name)?.as_bytes()))))
    };
    let mut variables = Vec::from_iter(SEARCH_PATHS.into_iter().filter_map(redirected));
    // An editable install in an environment outside the project would import the project's own files.
    let sources = replica.root.join("src");
    let mut packages = std::fs::read_dir(&sources).into_iter().flatten().flatten();
    if packages.any(|package| package.path().join("__init__.py").exists()) {
        let earlier = redirected("PYTHONPATH").map(|(_, paths)| [":".into(), paths]);
        let paths = std::iter::once(sources.into()).chain(earlier.into_iter().flatten());
        variables.push(("PYTHONPATH", paths.collect()));
    }
    let own = [("TMPDIR", "temp"), ("XDG_CACHE_HOME", "cache")];
    variables.extend(own.map(|(name, folder)| (name, replica.beside(folder).into())));
    variables
}

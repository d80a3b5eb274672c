//! A scratch copy in which the project builds: for tries, and to check the files as a step left them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::CheckRun;
use crate::bus::{Change, Check, FileChange};
use crate::config::Settings;
use crate::process::{Owner, Sandbox};
use crate::services::Services;
use crate::undo::{ChangeLog, FilesThen, ProjectId, Versions};
use crate::workspace::{Checkpoint, ProjectPath, Replica, Store, Version, Workspace};

/// The variables that may lead a program back into the project.
const SEARCH_PATHS: [&str; 5] =
    ["PATH", "PYTHONPATH", "VIRTUAL_ENV", "NODE_PATH", "CARGO_TARGET_DIR"];

pub struct Copy {
    replica: Replica,
    pub services: Services,
    pub sandbox: Sandbox,
    /// The folder that is worked in, below the top.
    subfolder: ProjectPath,
    store: Store,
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
            subfolder: project.subfolder(),
            store: Store::at(&settings.data_folder),
        })
    }

    /// Runs `command` on the files as they were `then`. What earlier runs have built stays.
    pub async fn check_at(
        self: &Arc<Self>,
        then: FilesThen,
        command: &str,
        limit: Duration,
    ) -> io::Result<Check> {
        let copy = Arc::clone(self);
        tokio::task::spawn_blocking(move || copy.lay_out(then)).await??;
        let (folder, sandbox) = (self.services.workspace.root(), Some(&self.sandbox));
        let run = CheckRun { command: &self.redirected(command), limit, folder, sandbox };
        let finished = run.execute(&Owner::unique(), None, |_| {}).await?;
        Ok(Check { command: command.into(), ..finished.verdict(usize::MAX) })
    }

    /// Writes only the files that differ, so that a build has little to do again.
    fn lay_out(&self, FilesThen { snapshot, written, mut inferred }: FilesThen) -> io::Result<()> {
        let (checkpoints, mut wanted) = (self.services.change_log.checkpoints(), Versions::new());
        if let Some(snapshot) = snapshot
            && let now @ Checkpoint { root: Some(_), .. } = checkpoints.take()?
        {
            let difference = checkpoints.compare(snapshot, None, Some(&now))?;
            for file in difference.files {
                let path = file.path.below(&self.subfolder);
                if !difference.ignored.contains(&file.path) || inferred.contains_key(&path) {
                    wanted.insert(path, file.before);
                }
            }
            inferred.retain(|path, _| path.relative_to(&self.subfolder).leads_up());
        }
        wanted.extend(inferred.into_iter().chain(written));
        let whole = Workspace::open(self.replica.top())?;
        for (path, version) in wanted {
            if whole.version(&path).ok().as_ref() != Some(&version) {
                self.replica.put(&path, version.as_ref(), &self.store)?;
            }
        }
        Ok(())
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

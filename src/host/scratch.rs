//! A project in a temporary folder, for a replay or an attempt at a task.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::Project;
use crate::bus::{Cause, Event};
use crate::trace::StepRecord;
use crate::undo::{ChangeLog, Origin, ProjectId};
use crate::workspace::{Workspace, private_temp_folder};

pub const NO_SCRATCH: &str = "cannot make a scratch folder; TMPDIR says where";

pub struct Scratch {
    /// The copy. It has the settings of the project that it was made from, but for those that reach outside it.
    pub project: Project,
    top: TempDir,
}

impl Scratch {
    /// Makes an empty project. Its folder has the name of `like`, since some build tools go by that.
    pub fn new(home: &Project, like: &Path) -> anyhow::Result<Self> {
        let top = private_temp_folder().context(NO_SCRATCH)?;
        let root = top.path().join("copy").join(like.file_name().unwrap_or("project".as_ref()));
        std::fs::create_dir_all(&root).context(NO_SCRATCH)?;
        let workspace = Arc::new(Workspace::open(&root).context(NO_SCRATCH)?);
        let mut settings = home.settings.clone();
        (settings.mcp, settings.reviewer, settings.after_write, settings.notices) =
            Default::default();
        settings.lsp.clear();
        // A measurement is not to depend on what other agents have at home.
        settings.home_folder = None;
        (settings.check, settings.watch, settings.attempts) = (None, None, 1);
        let id = ProjectId::scratch(&top.path().join("own"), workspace.root());
        let change_log = ChangeLog::new(&workspace, id, &home.folders.data, settings.checkpoints)?;
        let (folders, change_log) = (home.folders.clone(), Arc::new(change_log));
        Ok(Self {
            project: Project { folders, workspace, settings, change_log, is_elsewhere: false },
            top,
        })
    }

    pub fn root(&self) -> &Path {
        self.project.workspace.root()
    }

    /// Returns a path for a file that is no part of the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.top.path().join(name)
    }

    /// The checkpoint of `folder`, of which a copy leaves out what is ignored there.
    pub fn checkpoint_of(&self, folder: &Path) -> anyhow::Result<blake3::Hash> {
        let failed = || format!("cannot copy {}", folder.display());
        let workspace = Arc::new(Workspace::open(folder).with_context(failed)?);
        let Project { folders, settings, .. } = &self.project;
        let id = ProjectId::scratch(&self.beside("source"), workspace.root());
        let change_log = ChangeLog::new(&workspace, id, &folders.data, settings.checkpoints)?;
        let checkpoints = change_log.checkpoints();
        let taken = checkpoints.take().with_context(failed)?;
        taken.root.with_context(|| format!("{}: {}", failed(), checkpoints.too_large()))
    }

    /// Fills it with the files of `checkpoint`, which was taken in `origin`.
    pub fn fill(&self, checkpoint: blake3::Hash, origin: &Path) -> anyhow::Result<()> {
        let copied = self.project.change_log.checkpoints().copy(checkpoint, origin, self.root());
        copied.context("cannot copy the files as they were; the store may have been pruned")
    }

    /// Fills it with the files as they were when the request of `step` went out.
    pub fn fill_before(&self, home: &Project, step: StepRecord) -> anyhow::Result<()> {
        self.fill_for(home, step)?;
        let earlier = step.turn().take_while(|earlier| earlier.number() < step.number());
        for line in earlier.flat_map(StepRecord::events) {
            if let Event::Changed { by, change, .. } = &line.event {
                let mut change = change.clone();
                change.files.retain(|file| !file.path.leads_up());
                self.project.change_log.apply(&Origin::default(), *by, &change)?;
            }
        }
        Ok(())
    }

    /// Fills it with the files that the turn of `step` began with. Gives a caveat if they had to be worked out.
    pub fn fill_for(&self, home: &Project, step: StepRecord) -> anyhow::Result<Option<String>> {
        let project = &step.trace.home.project;
        if let Some(checkpoint) = step.snapshot() {
            return self.fill(checkpoint, project.as_ref()).map(|()| None);
        }
        ensure!(
            home.id().subfolder_of(&step.trace.home) == Some(home.workspace.subfolder()),
            "that turn has no snapshot of its files, so they have to be worked out from the project. Start stepglass in {project}."
        );
        self.fill(self.checkpoint_of(home.workspace.root())?, project.as_ref())?;
        let mut plan =
            home.change_log.plan_rewind(step.turn().next().unwrap_or(step).moment(), &[])?;
        plan.change.files.retain(|file| !file.path.leads_up());
        self.project.change_log.apply(&Origin::default(), Cause::Rewind, &plan.change)?;
        Ok(Some("That turn has no snapshot. The copy is today's files without stepglass's later changes, so it has your own later edits.".into()))
    }
}

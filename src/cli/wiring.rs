//! Puts an agent together, and runs it on a thread of its own so that nothing it does can hold up
//! the front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Context;
use tokio::runtime::{Builder, Runtime};

use super::Flags;
use crate::agent::{Agent, Errand, Parts};
use crate::bus::{AgentEnd, Event};
use crate::config::{Approve, Endpoint, Folders, PROJECT_FILE, ProjectFile, Settings};
use crate::model::Client;
use crate::policy::Policy;
use crate::process::{self, Sandbox};
use crate::session::{Archive, Log};
use crate::undo::{ChangeLog, ProjectId};
use crate::workspace::{Limits, Workspace};

/// Of a `.git` that is a file, and names the real folder.
const LARGEST_POINTER: u64 = 64 << 10;

/// The current folder, with its settings and its past.
#[derive(Clone)]
pub struct Project {
    pub folders: Folders,
    pub workspace: Arc<Workspace>,
    pub settings: Settings,
    pub change_log: Arc<ChangeLog>,
}

pub fn project() -> anyhow::Result<Workspace> {
    Workspace::open(Path::new(".")).context("cannot open the current folder")
}

pub fn project_id(workspace: &Workspace, folders: &Folders) -> ProjectId {
    let mut id = ProjectId::find(&folders.data, workspace);
    if id.is_new_repository() {
        let sessions = Archive::at(&folders.data).list(None).unwrap_or_default();
        id.adopt(sessions.into_iter().map(|session| session.home));
    }
    id.refresh();
    id
}

/// The nearest one, from the current folder up to the top of the project.
pub fn project_file(workspace: &Workspace, id: &ProjectId) -> anyhow::Result<Option<ProjectFile>> {
    let folders = workspace.root().ancestors().take_while(|it| it.starts_with(workspace.top()));
    let mut files = folders.map(|folder| ProjectFile::read(folder, &id.folder_for(folder)));
    files.find_map(Result::transpose).transpose()
}

pub fn endpoint(settings: &Settings) -> anyhow::Result<Endpoint> {
    let missing = "no model is set up. Run `stepglass setup`, or name one with --model (and --provider, unless it is in Ollama).";
    process::unlock(settings.endpoint.clone().context(missing)?)
}

pub fn runtime() -> anyhow::Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start")
}

/// Broken settings do not stand in the way here: they may be the very thing to undo.
pub fn change_log(flags: &Flags) -> anyhow::Result<Arc<ChangeLog>> {
    Project::open(flags).map(|project| project.change_log).or_else(|_| {
        let (workspace, folders) = (Arc::new(project()?), Folders::find()?);
        let id = project_id(&workspace, &folders);
        Ok(Arc::new(ChangeLog::new(&workspace, id, &folders.data, Limits::default())?))
    })
}

impl Project {
    /// In the current folder, or in that of the session which `flags` go on with.
    pub fn open(flags: &Flags) -> anyhow::Result<Self> {
        let (folders, current) = (Folders::find()?, project()?);
        let Some(folder) = folder_to_resume_in(flags, &folders, &current) else {
            return Self::at(flags, folders, current);
        };
        let workspace = Workspace::open(&folder).with_context(|| {
            format!("cannot open {}, the folder that the session works in", folder.display())
        })?;
        let mut project = Self::at(flags, folders, workspace)?;
        project.settings.notices.push(format!("This session works in {}.", folder.display()));
        Ok(project)
    }

    pub fn at(flags: &Flags, folders: Folders, workspace: Workspace) -> anyhow::Result<Self> {
        let (id, workspace) = (project_id(&workspace, &folders), Arc::new(workspace));
        let settings = Settings::load(&flags.settings, project_file(&workspace, &id)?, &folders)?;
        let change_log = ChangeLog::new(&workspace, id, &folders.data, settings.checkpoints)
            .context("cannot open the top of the repository")?;
        Ok(Self { folders, workspace, settings, change_log: Arc::new(change_log) })
    }

    pub fn id(&self) -> ProjectId {
        self.change_log.project().clone()
    }

    /// `attended` if there is a screen. The user is to be told of the settings' `notices`.
    pub fn parts(mut self, flags: &Flags, attended: bool) -> anyhow::Result<Parts> {
        let (log, events) = log(flags, &self.folders, self.id(), attended)?;
        let recovered = self.change_log.recover(if attended { "/" } else { "stepglass " });
        self.settings.notices.extend(recovered.unwrap_or_else(|error| vec![format!("{error:#}")]));
        Ok(self.parts_with(flags, attended, log, events))
    }

    pub fn sandbox(&self) -> Option<Sandbox> {
        let Self { settings, workspace, .. } = self;
        let writable =
            settings.commands.writable.iter().filter_map(|it| workspace.locate(it.to_str()?));
        Sandbox::new(writable.chain([workspace.root().into()]).collect())
    }

    pub fn parts_with(self, flags: &Flags, attended: bool, log: Log, events: Vec<Event>) -> Parts {
        let wants_sandbox = flags.wants_sandbox(&self.settings);
        let sandbox = wants_sandbox.then(|| self.sandbox()).flatten();
        let Self { folders, workspace, mut settings, change_log } = self;
        let lacks_sandbox = wants_sandbox && sandbox.is_none();
        settings.notices.extend(lacks_sandbox.then(|| {
            "There is no sandbox: it needs Linux 6.2 or later with Landlock switched on. So no command runs unasked.".into()
        }));
        let policy = Policy {
            approve: settings.approve,
            dry_run: flags.dry_run,
            plan_mode: flags.plan,
            is_typed: false,
            attended,
            asks_anyway: false,
            has_reviewer: settings.reviewer.is_some(),
            allowed: settings.commands.allow.clone(),
            allowed_tools: settings
                .mcp
                .iter()
                .flat_map(|(name, it)| it.allow.iter().map(|tool| (name.clone(), tool.clone())))
                .collect(),
            wants_sandbox,
            lacks_sandbox,
            workspace: Arc::clone(&workspace),
            guarded: guarded(&workspace, &folders, settings.reviewer.as_deref()),
        };
        Parts {
            settings,
            step_mode: flags.step_mode,
            breakpoints: flags.breakpoints.clone(),
            policy,
            sandbox,
            workspace,
            change_log,
            map: Arc::default(),
            log,
            events,
        }
    }
}

/// The id of the session that `flags` go on with.
fn resumed(
    flags: &Flags,
    archive: &Archive,
    project: &ProjectId,
) -> anyhow::Result<Option<String>> {
    if !flags.continue_latest {
        return flags.resume.as_ref().map(|id| archive.find(id)).transpose();
    }
    let latest = archive.list(Some(project))?.into_iter().next();
    Ok(Some(latest.context("this project has no session yet. Leave out --continue.")?.id))
}

/// The folder of that session, if it is another of the `current` project. Its paths are relative to that.
fn folder_to_resume_in(flags: &Flags, folders: &Folders, current: &Workspace) -> Option<PathBuf> {
    if !flags.continue_latest && flags.resume.is_none() {
        return None;
    }
    let (archive, project) = (Archive::at(&folders.data), project_id(current, folders));
    let session = archive.summary(resumed(flags, &archive, &project).ok()??)?;
    let subfolder = project.subfolder_of(&session.home).filter(|it| it != project.subfolder())?;
    Some(current.top().join(subfolder).components().collect())
}

fn log(
    flags: &Flags,
    folders: &Folders,
    project: ProjectId,
    attended: bool,
) -> anyhow::Result<(Log, Vec<Event>)> {
    let archive = Archive::at(&folders.data);
    match resumed(flags, &archive, &project)? {
        Some(id) => Log::resume(archive, project, &id, attended),
        None => Ok((Log::new(archive, project), Vec::new())),
    }
}

/// Where settings, sessions, git's own files and the reviewer's script really are, for those that are in the project.
fn guarded(workspace: &Workspace, folders: &Folders, reviewer: Option<&str>) -> Vec<PathBuf> {
    let dot_git = workspace.root().join(".git");
    let pointer = crate::config::read_utf8(&dot_git, LARGEST_POINTER).ok();
    let git_folder = pointer.and_then(|text| Some(text.strip_prefix("gitdir:")?.trim().into()));
    let own = [
        folders.config.clone(),
        folders.config_file(),
        folders.data.clone(),
        PROJECT_FILE.into(),
        ".git/hooks".into(),
        dot_git,
    ];
    let inside = |path: PathBuf| match workspace.locate(path.to_str()?)? {
        around if workspace.root().starts_with(&around) => Some(PathBuf::new()),
        within => within.strip_prefix(workspace.root()).ok().map(Path::to_owned),
    };
    let words = reviewer.unwrap_or("").split([' ', '\n', '"', '\'', ';']);
    let scripts = words.filter_map(|word| workspace.locate(word)).filter(|path| path.is_file());
    own.into_iter().chain(git_folder).chain(scripts).filter_map(inside).collect()
}

/// The thread ends when the front end is dropped. Join it before exiting: it may have a command
/// to stop, and a last event to log. It says what is left running.
pub fn start(
    parts: Parts,
    endpoint: Endpoint,
    bus: AgentEnd,
    errand: Option<Errand>,
) -> anyhow::Result<JoinHandle<Vec<String>>> {
    let runtime = runtime()?;
    let Policy { attended, has_reviewer, approve, allowed, dry_run, .. } = &parts.policy;
    let may_run = !dry_run
        && parts.settings.endpoint.is_some()
        && (*attended || *has_reviewer || *approve != Approve::None || !allowed.is_empty());
    let serve = move || {
        let (change_log, map, workspace) =
            (Arc::clone(&parts.change_log), Arc::clone(&parts.map), Arc::clone(&parts.workspace));
        let wants_map = errand.is_none() && parts.events.is_empty();
        let left_running = std::thread::scope(|scope| {
            // The first checkpoint reads every file. If it fails, the next one says why.
            let first = || drop(change_log.checkpoints().take());
            let _ = may_run.then(|| std::thread::Builder::new().spawn_scoped(scope, first));
            let _ = wants_map
                .then(|| std::thread::Builder::new().spawn_scoped(scope, || map.build(&workspace)));
            let client = Client::new(endpoint, &parts.settings);
            let left_running = runtime.block_on(Agent::new(parts, client, bus).serve(errand));
            // If this fails, the jobs' last writes are left as they are.
            let _ = change_log.settle_jobs();
            change_log.abandon_checkpoints();
            map.abandon();
            left_running
        });
        // A cancelled search or name lookup may still be winding down.
        runtime.shutdown_background();
        left_running
    };
    // Unoptimised, the loop's nested futures come near the default of 2 MiB.
    let thread = std::thread::Builder::new().name("agent".into()).stack_size(16 << 20).spawn(serve);
    thread.context("cannot start")
}

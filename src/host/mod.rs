//! Opens a project, and starts agents on it. Every front end goes through here.

mod analysis;
mod extensions;
mod external;
mod headless;
mod queries;
mod scratch;
#[cfg(test)]
mod tests;
mod thread;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

pub use extensions::{Launched, add_statuses};
pub use external::question_on;
pub use headless::HeadlessRun;
pub use queries::{QueryService, StandIn, store_size};
pub use scratch::{NO_SCRATCH, Scratch};
pub use thread::{WarmUp, runtime, start_agent};

use crate::agent::AgentConfig;
use crate::agent_io::Breakpoint;
use crate::bus::{Event, Home};
use crate::config::{Endpoint, Folders, Layer, PROJECT_FILE, ProjectFile, Settings};
use crate::context::Author;
use crate::extensions::Programs;
use crate::import::Destination;
use crate::locale::t;
use crate::policy::Policy;
use crate::process::{self, Sandbox};
use crate::services::Services;
use crate::session::{Archive, Log};
use crate::undo::{ChangeLog, ProjectId};
use crate::workspace::{Limits, Workspace};

/// How a project is opened and its agent is run.
#[derive(Default)]
pub struct Options {
    /// These settings come before those of the environment and of any file.
    pub settings: Layer,
    pub dry_run: bool,
    pub plan_mode: bool,
    pub sandbox: bool,
    pub step_mode: bool,
    pub breakpoints: Vec<Breakpoint>,
    /// The session to go on with, if any.
    pub resume: Option<Resume>,
}

impl Options {
    pub fn wants_sandbox(&self, settings: &Settings) -> bool {
        self.sandbox || settings.commands.sandbox == Some(true)
    }
}

pub enum Resume {
    Latest,
    /// The session whose id starts with this.
    Id(String),
}

const NO_MODEL: &str = "no model is set up. Run `stepglass setup` (`stepglass setup local` needs no server or key), or name one with --model (and --provider, unless it is in Ollama).";
/// The largest size of a `.git` that is a file which names the real folder.
const LARGEST_POINTER: u64 = 64 << 10;

/// An open project: its folder, its settings and its record of changes.
#[derive(Clone)]
pub struct Project {
    pub folders: Folders,
    pub workspace: Arc<Workspace>,
    pub settings: Settings,
    pub change_log: Arc<ChangeLog>,
    /// Whether it is the folder of a resumed session, and not the current one.
    is_elsewhere: bool,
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

/// Finds the nearest `.stepglass.toml`, from the current folder up to the top of the project.
pub fn project_file(workspace: &Workspace, id: &ProjectId) -> anyhow::Result<Option<ProjectFile>> {
    let folders =
        workspace.root().ancestors().take_while(|folder| folder.starts_with(workspace.top()));
    let mut files = folders.map(|folder| ProjectFile::read(folder, &id.folder_for(folder)));
    files.find_map(Result::transpose).transpose()
}

pub fn endpoint(settings: &Settings) -> anyhow::Result<Endpoint> {
    with_key(settings.endpoint.clone().context(NO_MODEL)?)
}

/// `endpoint` with its key, for a caller that is not in a runtime. It waits for any key command.
pub fn with_key(endpoint: Endpoint) -> anyhow::Result<Endpoint> {
    match endpoint.key_command {
        Some(_) => runtime()?.block_on(process::resolve_key(endpoint)),
        None => Ok(endpoint),
    }
}

/// The current project's record of changes. Broken settings do not stand in the way here: they may
/// be the very thing to undo.
pub fn change_log(options: &Options) -> anyhow::Result<Arc<ChangeLog>> {
    Project::open(options).map(|project| project.change_log).or_else(|_| {
        let (workspace, folders) = (Arc::new(project()?), Folders::find()?);
        let id = project_id(&workspace, &folders);
        Ok(Arc::new(ChangeLog::new(&workspace, id, &folders.data, Limits::default())?))
    })
}

impl Project {
    /// Opens the current folder, or that of the session which `options` go on with.
    pub fn open(options: &Options) -> anyhow::Result<Self> {
        let (folders, current) = (Folders::find()?, project()?);
        let Some(folder) = folder_to_resume_in(options, &folders, &current) else {
            return Self::at(options, folders, current);
        };
        let workspace = Workspace::open(&folder).with_context(|| {
            format!("cannot open {}, the folder that the session works in", folder.display())
        })?;
        Ok(Self { is_elsewhere: true, ..Self::at(options, folders, workspace)? })
    }

    pub fn at(options: &Options, folders: Folders, workspace: Workspace) -> anyhow::Result<Self> {
        let id = project_id(&workspace, &folders);
        let settings = Settings::load(&options.settings, project_file(&workspace, &id)?, &folders)?;
        Self::with(settings, folders, workspace, id)
    }

    /// Opens the current folder with the user's own settings alone, as those of the project are still to be judged.
    pub fn open_without_its_file(options: &Options) -> anyhow::Result<Self> {
        let (folders, workspace) = (Folders::find()?, project()?);
        let (id, bare) = (
            project_id(&workspace, &folders),
            Layer { profile: Some(String::new()), ..options.settings.clone() },
        );
        Self::with(Settings::load(&bare, None, &folders)?, folders, workspace, id)
    }

    fn with(
        mut settings: Settings,
        folders: Folders,
        workspace: Workspace,
        id: ProjectId,
    ) -> anyhow::Result<Self> {
        settings.trust_file = id.folder_for(workspace.top()).join("trusted-extensions");
        let workspace = Arc::new(workspace);
        let change_log = ChangeLog::new(&workspace, id, &folders.data, settings.checkpoints)
            .context("cannot open the top of the repository")?;
        Ok(Self {
            folders,
            workspace,
            settings,
            change_log: Arc::new(change_log),
            is_elsewhere: false,
        })
    }

    pub fn id(&self) -> ProjectId {
        self.change_log.project().clone()
    }

    /// Returns the config of an agent with no model yet. `attended` says whether there is a screen.
    /// The user is to be told of the settings' `notices`.
    pub fn agent_config(
        mut self,
        options: &Options,
        attended: bool,
    ) -> anyhow::Result<AgentConfig> {
        let archive = Archive::at(&self.folders.data);
        let keeps_review = attended && self.external_agent(options, &[]).is_none();
        let (log, events) = match resumed(options, &archive, &self.id())? {
            Some(id) => Log::resume(archive, self.id(), &id, keeps_review)?,
            None => (Log::new(archive, self.id()), Vec::new()),
        };
        if self.is_elsewhere {
            let folder = self.workspace.root().to_string_lossy();
            self.settings.notices.push(t!("warning-other-folder", folder));
        }
        let recovered = self.change_log.recover(if attended { "/" } else { "stepglass " });
        self.settings.notices.extend(recovered.unwrap_or_else(|error| vec![format!("{error:#}")]));
        Ok(self.agent_config_with(options, attended, log, events))
    }

    /// Returns the config of an unattended agent with no model yet. Its new session is listed under
    /// `label`, and not with any project's.
    pub fn labelled_agent_config(self, label: String, options: &Options) -> AgentConfig {
        let home = Home { project: label, ..Home::default() };
        let log = Log::new(Archive::at(&self.folders.data), self.id()).with_home(home);
        self.agent_config_with(options, false, log, Vec::new())
    }

    /// The events of the session that `options` name, if that is imported and so can only be shown.
    pub fn imported_session(&self, options: &Options) -> anyhow::Result<Option<Vec<Event>>> {
        let Some(Resume::Id(id)) = &options.resume else { return Ok(None) };
        let archive = Archive::at(&self.folders.data);
        let session = archive.summary(archive.find(id)?).filter(|it| it.imported.is_some());
        session.map(|session| archive.events(&session.id)).transpose()
    }

    /// Where the logs of other agents are imported to.
    pub fn destination(&self) -> Destination {
        Destination { folders: self.folders.clone(), home: self.id().home() }
    }

    pub fn sandbox(&self) -> Option<Sandbox> {
        let Self { settings, workspace, .. } = self;
        let folders = settings.commands.writable.iter();
        let writable = folders.filter_map(|folder| workspace.locate(folder.to_str()?));
        Sandbox::new(writable.chain([workspace.root().into()]).collect())
    }

    pub fn agent_config_with(
        self,
        options: &Options,
        attended: bool,
        log: Log,
        events: Vec<Event>,
    ) -> AgentConfig {
        let wants_sandbox = options.wants_sandbox(&self.settings);
        let sandbox = wants_sandbox.then(|| self.sandbox()).flatten();
        let Self { folders, workspace, mut settings, change_log, .. } = self;
        let lacks_sandbox = wants_sandbox && sandbox.is_none();
        settings.notices.extend(lacks_sandbox.then(|| t!("warning-no-sandbox")));
        let allowed_tools = settings.mcp.iter().flat_map(|(name, server)| {
            server.allow.iter().map(|tool| (name.clone(), tool.clone()))
        });
        let policy = Policy {
            approve: settings.approve,
            dry_run: options.dry_run,
            plan_mode: options.plan_mode,
            is_read_only: false,
            allowed_hosts: settings.allowed_hosts.clone(),
            attended,
            has_reviewer: settings.reviewer.is_some(),
            allowed: settings.commands.allow.clone(),
            allowed_tools: allowed_tools.collect(),
            wants_sandbox,
            lacks_sandbox,
            workspace: Arc::clone(&workspace),
            guarded: guarded(&workspace, &folders, settings.reviewer.as_deref()),
        };
        AgentConfig {
            services: Services { workspace, change_log },
            programs: Programs { servers: settings.mcp.clone(), ..Programs::default() },
            backend: None,
            external: None,
            author: Author::User,
            settings,
            step_mode: options.step_mode,
            breakpoints: options.breakpoints.clone(),
            policy,
            sandbox,
            log,
            events,
        }
    }
}

/// The id of the session that `options` go on with.
fn resumed(
    options: &Options,
    archive: &Archive,
    project: &ProjectId,
) -> anyhow::Result<Option<String>> {
    match &options.resume {
        None => return Ok(None),
        Some(Resume::Id(id)) => return archive.find(id).map(Some),
        Some(Resume::Latest) => {}
    }
    let latest =
        archive.list(Some(project))?.into_iter().find(|session| session.imported.is_none());
    Ok(Some(latest.context("this project has no session yet. Leave out --continue.")?.id))
}

/// The folder of that session, if it is another of the `current` project. Its paths are relative to that.
fn folder_to_resume_in(
    options: &Options,
    folders: &Folders,
    current: &Workspace,
) -> Option<PathBuf> {
    options.resume.as_ref()?;
    let (archive, project) = (Archive::at(&folders.data), project_id(current, folders));
    let session = archive.summary(resumed(options, &archive, &project).ok()??)?;
    let subfolder =
        project.subfolder_of(&session.home).filter(|subfolder| subfolder != project.subfolder())?;
    Some(current.top().join(subfolder).components().collect())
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

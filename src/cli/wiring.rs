//! Puts an agent together, and runs it on a thread of its own so that nothing it does can hold up
//! the front end.

use std::path::Path;
use std::thread::JoinHandle;

use anyhow::Context;
use tokio::runtime::{Builder, Runtime};

use super::Flags;
use crate::agent::{Agent, Parts};
use crate::bus::AgentEnd;
use crate::config::{Endpoint, Folders, Settings};
use crate::model::Client;
use crate::policy::Policy;
use crate::session::{Archive, Log};
use crate::workspace::Workspace;

pub fn project() -> anyhow::Result<Workspace> {
    Workspace::open(Path::new(".")).context("cannot open the current folder")
}

/// How sessions name the project that they belong to.
pub fn project_name(workspace: &Workspace) -> String {
    workspace.root().to_string_lossy().into_owned()
}

pub fn runtime() -> anyhow::Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start")
}

pub fn parts(flags: &Flags, folders: &Folders, attended: bool) -> anyhow::Result<Parts> {
    let settings = Settings::load(&flags.settings, folders)?;
    let workspace = project()?;
    let project = project_name(&workspace);
    let archive = Archive::at(&folders.data);
    let resumed = match flags.continue_latest {
        true => {
            let latest = archive.list(Some(&project))?.into_iter().next();
            Some(latest.context("this project has no session yet. Leave out --continue.")?.id)
        }
        false => flags.resume.clone(),
    };
    let (log, history) = match resumed {
        Some(id) => Log::resume(archive, project, &id)?,
        None => (Log::new(archive, project), Vec::new()),
    };
    let inside = |folder: &Path| {
        let path = workspace.resolve(folder.to_str()?).ok()?;
        Some(if path.as_str() == "." { "" } else { path.as_str() }.into())
    };
    let own = [&folders.config, &folders.config_file(), &folders.data];
    let policy = Policy {
        approve: settings.approve,
        dry_run: flags.dry_run,
        attended,
        own_folders: own.into_iter().filter_map(|it| inside(it)).collect(),
    };
    Ok(Parts { settings, step_mode: flags.step_mode, policy, workspace, log, history })
}

/// The thread ends when the front end is dropped. Join it before exiting: it may have a command
/// to stop, and a last event to log.
pub fn start(parts: Parts, endpoint: Endpoint, bus: AgentEnd) -> anyhow::Result<JoinHandle<()>> {
    let runtime = runtime()?;
    let serve = move || {
        let client = Client::new(endpoint, &parts.settings);
        runtime.block_on(Agent::new(parts, client, bus).serve());
        // A cancelled search or name lookup may still be winding down.
        runtime.shutdown_background();
    };
    let thread = std::thread::Builder::new().name("agent".into()).spawn(serve);
    thread.context("cannot start")
}

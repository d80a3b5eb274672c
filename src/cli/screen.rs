//! `stepglass` with no subcommand: the full screen.

use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;

use anyhow::ensure;

use super::librarian::Librarian;
use super::{Flags, print, wiring};
use crate::bus::{self, ModelInfo};
use crate::process;
use crate::ui;

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let project = wiring::Project::open(flags)?;
    let (data, history) = (project.folders.data.clone(), Arc::clone(&project.history));
    let parts = project.parts(flags, true)?;
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the full screen needs a terminal. In a script, use: stepglass run \"TASK\""
    );
    let settings = &parts.settings;
    let project = wiring::project_name(&parts.workspace);
    let launch = ui::Launch {
        project: project.clone(),
        config_file: settings.config_file.display().to_string(),
        model: settings.endpoint.as_ref().map(|endpoint| ModelInfo {
            name: endpoint.model.clone(),
            protocol: settings.protocol.name().into(),
            ..ModelInfo::default()
        }),
        max_steps: settings.max_steps,
        approve: settings.approve,
        dry_run: flags.dry_run,
        editor: process::editor(),
        notices: settings.notices.clone(),
        history: parts.events.clone(),
    };
    let librarian = Librarian::new(data, project, history);
    let librarian = Arc::new(move |query| librarian.answer(query));

    let runtime = wiring::runtime()?;
    let (front_end, agent_end) = bus::connect();
    // With no model the agent's end stays open and silent.
    let mut agent = None;
    if let Some(endpoint) = settings.endpoint.clone() {
        agent = Some(wiring::start(parts, endpoint, agent_end, None)?);
    }
    let outcome = runtime.block_on(ui::run(launch, front_end, librarian));
    runtime.shutdown_background();
    let left_running = agent.and_then(|thread| thread.join().ok()).unwrap_or_default();
    left_running.iter().for_each(|line| print::note(&format!("{line}\n")));
    let (status, session) = outcome?;
    if let Some(id) = session {
        print::note(&format!("Session saved. To go on with it: stepglass --resume {id}\n"));
    }
    Ok(status)
}

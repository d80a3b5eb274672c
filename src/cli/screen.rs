//! `stepglass` with no subcommand: the full screen.

use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;

use anyhow::ensure;

use super::{Flags, print, wiring};
use crate::bus::{self, ModelInfo};
use crate::config::{Approve, Folders, ProtocolChoice};
use crate::session::Archive;
use crate::ui;

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let folders = Folders::find()?;
    let parts = wiring::parts(flags, &folders, true)?;
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the full screen needs a terminal. In a script, use: stepglass run \"TASK\""
    );
    let settings = &parts.settings;
    let project = wiring::project_name(&parts.workspace);
    let launch = ui::Launch {
        project: project.clone(),
        config_file: folders.config_file().display().to_string(),
        model: settings.endpoint.as_ref().map(|endpoint| ModelInfo {
            name: endpoint.model.clone(),
            protocol: match settings.protocol {
                ProtocolChoice::Auto => "auto".into(),
                ProtocolChoice::Native => "native".into(),
                ProtocolChoice::Text => "text".into(),
                ProtocolChoice::Schema => "schema".into(),
            },
            ..ModelInfo::default()
        }),
        max_steps: settings.max_steps,
        mode: match settings.approve {
            _ if flags.dry_run => Some("dry run"),
            Approve::None => None,
            Approve::Edits => Some("edits unasked"),
            Approve::All => Some("all unasked"),
        },
        history: parts.history.clone(),
    };
    let archive = Archive::at(&folders.data);
    let librarian = Arc::new(move |query| archive.answer(&project, &query));

    let runtime = wiring::runtime()?;
    let (front_end, agent_end) = bus::connect();
    // With no model the agent's end stays open and silent.
    let mut agent = None;
    if let Some(endpoint) = settings.endpoint.clone() {
        agent = Some(wiring::start(parts, endpoint, agent_end)?);
    }
    let outcome = runtime.block_on(ui::run(launch, front_end, librarian));
    runtime.shutdown_background();
    agent.map(|thread| thread.join());
    let (status, session) = outcome?;
    if let Some(id) = session {
        print::note(&format!("Session saved. To go on with it: stepglass --resume {id}\n"));
    }
    Ok(status)
}

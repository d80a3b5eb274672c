//! `stepglass` with no subcommand: the full screen.

use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;

use anyhow::ensure;

use super::queries::QueryService;
use super::wiring::{self, Project};
use super::{Flags, print};
use crate::bus::{self, ModelInfo};
use crate::config::{Endpoint, Template};
use crate::session::Prompts;
use crate::{locale, process, ui};

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let (status, session) = open(Project::open(flags)?, flags)?;
    if let Some(id) = session {
        print::note(&format!(
            "{}\n",
            locale::tr(&format!("Session saved. To go on with it: stepglass --resume {id}"))
        ));
    }
    Ok(status)
}

/// Gives the exit status, and the session's id if one began.
pub fn open(project: Project, flags: &Flags) -> anyhow::Result<(u8, Option<String>)> {
    ui::remap(&project.settings.keys, &project.settings.config_file)?;
    let queries = QueryService::new(project.clone(), flags.dry_run);
    let templates = Template::all(&project.folders.config, &project.workspace);
    let mut prompts = Prompts::at(project.id().folder_for(project.workspace.root()));
    let mut parts = project.parts(flags, true)?;
    // A session that was left in plan mode comes back in it.
    parts.policy.plan_mode |= bus::ends_in_plan_mode(&parts.events);
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the full screen needs a terminal. In a script, use: stepglass run \"TASK\""
    );
    let settings = &parts.settings;
    let endpoint = settings.endpoint.clone().map(process::unlock).transpose()?;
    let launch = ui::Launch {
        project: parts.change_log.project().home().project,
        model: endpoint.as_ref().map(|endpoint| ModelInfo {
            name: endpoint.model.clone(),
            protocol: settings.protocol.name().into(),
            ..ModelInfo::default()
        }),
        is_tour: endpoint.iter().any(|it| it.is_recorded),
        max_steps: settings.max_steps,
        approve: settings.approve,
        dry_run: flags.dry_run,
        plan: parts.policy.plan_mode,
        look: settings.look,
        editor: process::editor(),
        notices: settings.notices.clone(),
        history: parts.events.clone(),
        prompts: prompts.history(),
        draft: prompts.adopt_draft(),
        templates,
    };
    let keeper = Box::new(move |kept: ui::Kept| match kept {
        ui::Kept::Draft(text) => prompts.save_draft(text),
        ui::Kept::Sent(text) => prompts.remember(text),
    });

    let runtime = wiring::runtime()?;
    let (front_end, agent_end) = bus::connect();
    let agent = wiring::start(parts, endpoint.unwrap_or(Endpoint::unused()?), agent_end, None)?;
    let outcome = runtime.block_on(ui::run(
        launch,
        front_end,
        Arc::new(move |query| queries.answer(query)),
        keeper,
    ));
    runtime.shutdown_background();
    agent.join().unwrap_or_default().iter().for_each(|line| print::note(&format!("{line}\n")));
    outcome
}

//! `stepglass` with no subcommand: the full screen.

use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;

use anyhow::ensure;

use super::{Flags, print};
use crate::bus::{self, ModelInfo};
use crate::host::{self, Options, Project, QueryService, StandIn};
use crate::locale::t;
use crate::model::Scripted;
use crate::session::Prompts;
use crate::{engine, os, process, ui};

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let (status, session) = open(Project::open(&flags.options())?, flags.options(), None)?;
    if let Some(id) = session {
        print::note(&format!("{}\n", t!("exit-session-saved", id)));
    }
    Ok(status)
}

/// Runs the screen, and returns the exit status and the session's id if one began. The `tour`'s
/// replies stand in for the configured model.
pub fn open(
    project: Project,
    mut options: Options,
    tour: Option<Scripted>,
) -> anyhow::Result<(u8, Option<String>)> {
    crate::locale::set_language(project.settings.look.language);
    ui::remap(&project.settings.keys, &project.settings.config_file)?;
    let mut extensions = project.launch_extensions(ui::is_own_command);
    let mut prompts = Prompts::at(project.id().folder_for(project.workspace.root()));
    let past = project.imported_session(&options)?;
    options.resume.take_if(|_| past.is_some());
    let options = &options;
    let mut config = project.clone().agent_config(options, true)?;
    if let Some(agent) = project.external_agent(options, &config.events) {
        extensions.hand_over(agent, &mut config)?;
    }
    let stand_in = match (tour.clone(), config.external.clone()) {
        (Some(tour), _) => Some(StandIn::Tour(tour.into())),
        (None, agent) => agent.map(|agent| StandIn::Agent(agent.into())),
    };
    let queries = QueryService::new(project, options.dry_run, ui::is_own_command, stand_in);
    extensions.equip(&mut config);
    // A session that was left in plan mode comes back in it.
    config.policy.plan_mode |= bus::ends_in_plan_mode(&config.events);
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the full screen needs a terminal. In a script, use: stepglass run \"TASK\""
    );
    ensure!(!os::is_terminal_dumb(), t!("exit-dumb-terminal", cause = describe_dumb_terminal()));
    let settings = &config.settings;
    let is_tour = tour.is_some();
    if let Some(tour) = tour {
        config.backend = Some(Box::new(tour));
    } else if settings.endpoint.is_some() && config.external.is_none() {
        // A local model that is not here yet is offered by the set-up, which opens where there is no model.
        config.backend = engine::backend(host::endpoint(settings)?, settings).ok();
    }
    let launch = ui::Launch {
        project: config.services.change_log.project().home().project,
        model: config
            .backend
            .as_ref()
            .map(|backend| ModelInfo {
                name: backend.identity().model,
                protocol: settings.protocol.name().into(),
                think: Some(settings.think),
                ..ModelInfo::default()
            })
            .or(config.external.as_ref().map(|agent| agent.info())),
        is_tour,
        approve: settings.approve,
        dry_run: options.dry_run,
        plan: config.policy.plan_mode,
        look: settings.look,
        editor: process::editor(),
        notices: settings.notices.clone(),
        history: config.events.clone(),
        past,
        prompts: prompts.history(),
        draft: prompts.adopt_draft(),
        commands: extensions.commands,
        questions: extensions.questions,
    };
    let keeper = Box::new(move |kept: ui::Kept| match kept {
        ui::Kept::Draft(text) => prompts.save_draft(text),
        ui::Kept::Sent(text) => prompts.remember(text),
    });

    let runtime = host::runtime()?;
    let _warm_up = host::WarmUp::start(&config);
    let (front_end, agent) = host::start_agent(config)?;
    let answer = Arc::new(move |query| queries.answer(query));
    let outcome = runtime.block_on(ui::run(launch, front_end, answer, keeper));
    runtime.shutdown_background();
    for job in agent.join().unwrap_or_default() {
        print::note(&format!("{job}\n"));
    }
    outcome
}

/// Says what `TERM` is, for a terminal that takes no escape codes.
pub fn describe_dumb_terminal() -> String {
    os::env_var("TERM").map_or(t!("doctor-unset-terminal"), |name| t!("doctor-dumb-terminal", name))
}

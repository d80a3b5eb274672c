//! `stepglass run`: one turn with nobody at the keyboard.

use std::io;

use anyhow::ensure;
use clap::Args;

use super::narrate::{Detail, narrate};
use super::{Flags, NOT_FINISHED, piped, print};
use crate::agent::AgentConfig;
use crate::bus::{Command, Ending, Event, FrontEnd};
use crate::config::Template;
use crate::host;
use crate::model::Client;
use crate::signal::Termination;

pub const EXAMPLES: &str = "\
Examples:
  stepglass run --approve edits \"add a lookup by email to @service/user.py\"
  cargo test 2>&1 | stepglass run \"why does this fail?\" -
  stepglass run --json --approve all --sandbox < task.md";

#[derive(Args)]
pub struct Run {
    /// What to do; @PATH attaches a file. With none, stdin is the task, or --continue goes on with the unanswered turn.
    task: Option<String>,

    /// Wait for piped input, however long it takes to begin
    #[arg(value_name = "-", value_parser = ["-"], hide_possible_values = true)]
    stdin: Option<String>,

    /// Print one JSON event a line, in place of the answer and the progress
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let (goes_on, is_dash) =
            (flags.continue_latest || flags.resume.is_some(), self.task.as_deref() == Some("-"));
        let typed = self.task.as_deref().filter(|_| !is_dash);
        let piped = piped::input(is_dash || self.stdin.is_some() || typed.is_none() && !goes_on)?;
        ensure!(
            piped.is_some() || typed.map_or(goes_on && !is_dash, |task| !task.trim().is_empty()),
            "the task is empty. Say what to do: stepglass run \"fix the failing test\""
        );
        ensure!(
            !flags.step_mode,
            "--step-mode waits for keys, so it needs the full screen. Leave out `run`."
        );
        let project = host::Project::open(&flags.options())?;
        let expand = |task: &str| match task.starts_with('/') {
            true => {
                Template::expand(&Template::all(&project.folders.config, &project.workspace), task)
            }
            false => Ok(task.into()),
        };
        let typed = typed.map(expand).transpose()?;
        let task = match (typed, piped) {
            (Some(typed), Some(piped)) => {
                Some(format!("{typed}\n\n{}", crate::plain::fenced(&piped)))
            }
            (typed, piped) => typed.or(piped),
        };
        let mut config = project.agent_config(&flags.options(), false)?;
        config.settings.notices.iter().for_each(print::notice);
        config.backend =
            Some(Box::new(Client::new(host::endpoint(&config.settings)?, &config.settings)));
        run_headless(config, task.map_or(Command::Proceed, Command::Prompt), |event| {
            self.report(event)
        })
    }

    fn report(&self, event: &Event) -> io::Result<()> {
        match event {
            _ if self.json => return print::json(event),
            Event::Answer { text } => print::out(&format!("{text}\n"))?,
            Event::Prompt { .. } | Event::End { ending: Ending::Stopped | Ending::Failed, .. } => {}
            _ => print::note(&narrate(event, Detail::Brief)),
        }
        Ok(())
    }
}

/// Gives an agent one `command` with nobody at the keyboard, shows `report` each event that is logged, and
/// gives the exit status.
pub fn run_headless(
    config: AgentConfig,
    command: Command,
    report: impl FnMut(&Event) -> io::Result<()>,
) -> anyhow::Result<u8> {
    let runtime = host::runtime()?;
    let termination = runtime.block_on(async { Termination::listen() })?;
    let _warm_up = host::WarmUp::start(&config);
    let (mut front_end, agent) = host::start_agent(config)?;
    front_end.commands.send(command);
    let status = runtime.block_on(until_the_end(front_end, termination, report));
    let _ = agent.join();
    Ok(status)
}

async fn until_the_end(
    mut bus: FrontEnd,
    mut termination: Termination,
    mut report: impl FnMut(&Event) -> io::Result<()>,
) -> u8 {
    let mut cut_short = None;
    loop {
        let event = tokio::select! {
            event = bus.events.recv() => event,
            status = termination.status() => {
                cut_short = Some(status);
                bus.commands.send(Command::Cancel);
                continue;
            }
        };
        let event = match event {
            None => return NOT_FINISHED,
            Some(Event::Live(_)) => continue,
            Some(event) => event,
        };
        if let Err(error) = report(&event)
            && cut_short.is_none()
        {
            cut_short = Some(print::status(Err(error)).max(NOT_FINISHED));
            bus.commands.send(Command::Cancel);
        }
        if let Event::End { ending, message, .. } = event {
            if !message.is_empty() {
                print::notice(message);
            }
            return cut_short.unwrap_or(if ending == Ending::Answered { 0 } else { NOT_FINISHED });
        }
    }
}

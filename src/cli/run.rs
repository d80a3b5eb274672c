//! `stepglass run`: one turn with nobody at the keyboard.

use std::io;

use anyhow::ensure;
use clap::Args;

use super::narrate::{Detail, narrate};
use super::{Flags, NOT_FINISHED, piped, print};
use crate::agent::AgentConfig;
use crate::bus::{Command, Ending, Event};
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
    mut report: impl FnMut(&Event) -> io::Result<()>,
) -> anyhow::Result<u8> {
    let runtime = host::runtime()?;
    let mut termination = runtime.block_on(async { Termination::listen() })?;
    let mut run = host::HeadlessRun::start(config, command, None)?;
    let (mut status, mut print_status) = (NOT_FINISHED, None);
    while let Some(event) = runtime.block_on(run.next_event(&mut termination)) {
        if let (Err(error), None) = (report(&event), print_status) {
            print_status = Some(print::status(Err(error)).max(NOT_FINISHED));
            run.cancel();
        }
        match event {
            Event::End { ending: Ending::Answered, .. } => status = 0,
            Event::End { message, .. } if !message.is_empty() => print::notice(message),
            _ => {}
        }
    }
    Ok(run.finish().or(print_status).unwrap_or(status))
}

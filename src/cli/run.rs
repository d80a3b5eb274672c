//! `stepglass run`: one turn with nobody at the keyboard.

use std::io;
use std::time::Instant;

use anyhow::ensure;
use clap::Args;

use super::narrate::{Detail, narrate};
use super::{Flags, NOT_FINISHED, piped, print};
use crate::agent::AgentConfig;
use crate::bus::{Command, Ending, Event, Expansion, Preparation, PromptPart};
use crate::context::Author;
use crate::signal::Termination;
use crate::{engine, host, locate, plain};

pub const EXAMPLES: &str = "\
Examples:
  stepglass run --approve edits \"add a lookup by email to @service/user.py\"
  cargo test 2>&1 | stepglass run \"why does this fail?\" -
  stepglass run --json --approve all --sandbox < task.md";

#[derive(Args)]
pub struct Run {
    /// What to do; @PATH attaches a file. If left out, the task is read from stdin, or --continue resumes the unfinished turn
    task: Option<String>,

    /// Wait for piped input, however long it takes to begin
    #[arg(value_name = "-", value_parser = ["-"], hide_possible_values = true)]
    stdin: Option<String>,

    /// Print each event as a line of JSON, instead of the answer and the progress
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let options = flags.options();
        let (resumes, is_dash) = (options.resume.is_some(), self.task.as_deref() == Some("-"));
        let mut typed = self.task.clone().filter(|_| !is_dash);
        let piped = piped::input(is_dash || self.stdin.is_some() || typed.is_none() && !resumes)?;
        let has_task = typed.as_ref().map_or(resumes && !is_dash, |task| !task.trim().is_empty());
        ensure!(
            has_task || piped.is_some(),
            "the task is empty. Say what to do: stepglass run \"fix the failing test\""
        );
        ensure!(
            !flags.step_mode,
            "--step-mode waits for keys, so it needs the full screen. Leave out `run`."
        );
        let project = host::Project::open(&options)?;
        let mut extensions = project.launch_extensions(|_| false);
        let expansion =
            typed.as_deref().map(|task| extensions.commands.resolve(task)).transpose()?.flatten();
        typed = expansion.as_ref().map(Expansion::words).or(typed);
        // A block that the typed text leaves open would be closed by the fence around the piped text.
        let is_unfenced = piped.is_some() && typed.as_deref().is_none_or(locate::ends_in_fence);
        let sequel = piped.as_deref().map(|piped| format!("\n\n{}", plain::fenced(piped)));
        let command = match (expansion, typed) {
            (Some(mut expansion), _) => {
                expansion.prompt.extend(sequel.map(PromptPart::Text));
                Command::Expand(expansion)
            }
            (None, Some(typed)) => Command::Prompt(typed + &sequel.unwrap_or_default()),
            (None, None) => piped.map_or(Command::Proceed, Command::Prompt),
        };
        let mut config = project.clone().agent_config(&options, false)?;
        if let Some(agent) = project.external_agent(&options, &config.events) {
            extensions.hand_over(agent, &mut config)?;
        }
        extensions.equip(&mut config);
        config.settings.notices.iter().for_each(print::notice);
        if config.external.is_none() {
            config.backend =
                Some(engine::backend(host::endpoint(&config.settings)?, &config.settings)?);
        }
        config.author = if is_unfenced { Author::Pipe } else { Author::User };
        run_headless(config, command, |event| self.report(event))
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

/// Gives an agent one `command` with nobody at the keyboard, shows `report` each event that is
/// logged, and returns the exit status.
pub fn run_headless(
    config: AgentConfig,
    command: Command,
    mut report: impl FnMut(&Event) -> io::Result<()>,
) -> anyhow::Result<u8> {
    let runtime = host::runtime()?;
    let mut termination = runtime.block_on(async { Termination::listen() })?;
    let _warm_up = host::WarmUp::start(&config);
    let mut run = host::HeadlessRun::start(config, command, None)?;
    run.show = |preparation| {
        let line =
            |it: Preparation| format!("{}  {}", it.activity(), it.progress(Instant::now(), 24));
        print::progress(&preparation.map(line).unwrap_or_default());
    };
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

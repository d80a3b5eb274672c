//! `stepglass replay`: checks that a session's replies still lead to the same results.

use std::pin::pin;
use std::time::Duration;

use clap::Args;
use similar::TextDiff;

use super::{Flags, NOT_FINISHED, print};
use crate::bus::{self, Command};
use crate::host::{self, Project, Scratch};
use crate::plain;
use crate::replay::{Difference, Replayed, replay};
use crate::session::{Archive, Log};
use crate::signal::Termination;
use crate::trace::Trace;

#[derive(Args)]
pub struct Replay {
    /// The session's id from `stepglass sessions`; a prefix is enough
    id: String,

    /// Ignore what commands print; compare only whether they succeeded and what they changed
    #[arg(long)]
    ignore_output: bool,

    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let options = flags.options();
        let home = Project::open(&options)?;
        let archive = Archive::at(&home.folders.data);
        let trace = Trace::open(&archive, &self.id)?;
        trace.check_is_session()?;
        if let Some(agent) = trace.steps().find_map(|step| step.step().agent()) {
            anyhow::bail!(crate::locale::t!("agent-no-replay", agent = &agent.name));
        }
        let first = trace.steps().next().map_or_else(|| trace.step(Some(1)), Ok)?;
        let runtime = host::runtime()?;
        let mut termination = runtime.block_on(async { Termination::listen() })?;
        let scratch = Scratch::new(&home, trace.home.project.as_ref())?;
        scratch.fill_for(&home, first)?.iter().for_each(print::notice);
        let mut log = Log::new(archive, scratch.project.id());
        log.discard();
        let config = scratch.project.clone().agent_config_with(&options, false, log, Vec::new());
        let (mut front_end, agent_end) = bus::connect();
        let (events, mut signal_status) = (&mut front_end.events, None);
        let mut replaying = pin!(replay(config, &trace, self.ignore_output, agent_end, events));
        let outcome = runtime.block_on(async {
            loop {
                tokio::select! {
                    outcome = &mut replaying => break outcome,
                    status = termination.status() => signal_status = Some(status),
                }
                front_end.commands.send(Command::Cancel);
            }
        });
        runtime.shutdown_background();
        let replayed = match (outcome, signal_status) {
            (_, Some(status)) => return Ok(status),
            (Ok(replayed), None) => replayed,
            (Err(error), None) => {
                print::notice(format!("the replay failed {error:#}"));
                return Ok(NOT_FINISHED);
            }
        };
        let text =
            if self.json { print::json_line(&replayed)? } else { report(&replayed, &trace.id) };
        let status = if replayed.difference.is_some() { NOT_FINISHED } else { 0 };
        Ok(print::finish(trace.secrets.masked(&text)).max(status))
    }
}

fn report(replayed: &Replayed, id: &str) -> String {
    let Replayed { step, not_run, difference } = replayed;
    let steps = plain::counted(*step as usize, "step");
    let mut text = format!("The replay matches the recording, in all of its {steps}.\n");
    if let Some(Difference { what, recorded, replayed }) = difference {
        let [old, new] =
            [recorded, replayed].map(|text| format!("{}\n", text.trim_end_matches('\n')));
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
        let diff = diff.unified_diff().header("recorded", "replayed").to_string();
        text = format!("Step {step} differs, in {what}:\n{}\n", plain::clip(&diff, 8000));
        text += &format!("To see that step: stepglass trace {id} --step {step}\n");
        if *what == Difference::OUTPUT {
            text += "The copy has no .git and no ignored files. Use --ignore-output if the output varies.\n";
        }
    }
    if !not_run.is_empty() {
        text += "These were not run, and their recorded results stood in. Commands need --approve all; the copy has no ignored files.\n";
        let (listed, rest) = not_run.split_at(not_run.len().min(20));
        text.extend(listed.iter().map(|action| format!("  {action}\n")));
        text.extend((!rest.is_empty()).then(|| format!("  and {} more\n", rest.len())));
    }
    text
}

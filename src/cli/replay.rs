//! `stepglass replay`: does today's stepglass make the same of a session's replies?

use clap::Args;
use similar::TextDiff;

use super::{Flags, NOT_FINISHED, print};
use crate::bus::{self, Command};
use crate::host::Scratch;
use crate::host::{self, Project};
use crate::plain;
use crate::replay::{Difference, Replayed, replay};
use crate::session::{Archive, Log};
use crate::signal::Termination;
use crate::trace::Trace;

#[derive(Args)]
pub struct Replay {
    /// From `stepglass sessions`; its start is enough
    id: String,

    /// Of a command, compare only whether it succeeded and what it changed
    #[arg(long)]
    ignore_output: bool,

    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let home = Project::open(&flags.options())?;
        let archive = Archive::at(&home.folders.data);
        let recording = Trace::open(&archive, &self.id)?;
        let first =
            recording.step(Some(recording.steps().next().map_or(1, |step| step.number())))?;
        let runtime = host::runtime()?;
        let mut termination = runtime.block_on(async { Termination::listen() })?;
        let scratch = Scratch::new(&home, recording.home.project.as_ref())?;
        scratch.fill_for(&home, first)?.iter().for_each(print::notice);
        let mut log = Log::new(archive, scratch.project.id());
        log.discard();
        let config =
            scratch.project.clone().agent_config_with(&flags.options(), false, log, Vec::new());
        let (mut front_end, agent_end) = bus::connect();
        let mut cut_short = None;
        let outcome = runtime.block_on(async {
            let replaying =
                replay(config, &recording, self.ignore_output, agent_end, &mut front_end.events);
            let mut replaying = std::pin::pin!(replaying);
            loop {
                tokio::select! {
                    outcome = &mut replaying => break outcome,
                    status = termination.status() => {
                        front_end.commands.send(Command::Cancel);
                        cut_short = Some(status);
                    }
                }
            }
        });
        runtime.shutdown_background();
        let replayed = match (outcome, cut_short) {
            (_, Some(status)) => return Ok(status),
            (Ok(replayed), None) => replayed,
            (Err(error), None) => {
                print::notice(format!("the replay failed {error:#}"));
                return Ok(NOT_FINISHED);
            }
        };
        let text =
            if self.json { print::json_line(&replayed)? } else { report(&replayed, &recording.id) };
        let status = if replayed.difference.is_some() { NOT_FINISHED } else { 0 };
        Ok(print::status(print::out(&recording.keys.masked(&text))).max(status))
    }
}

fn report(replayed: &Replayed, id: &str) -> String {
    let Replayed { step, not_run, difference } = replayed;
    let mut text = match difference {
        None => format!(
            "The replay matches the recording, in all of its {}.\n",
            plain::counted(*step as usize, "step")
        ),
        Some(difference) => {
            let [recorded, replayed] = [&difference.recorded, &difference.replayed]
                .map(|text| format!("{}\n", text.trim_end_matches('\n')));
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&recorded, &replayed);
            let diff = diff.unified_diff().header("recorded", "replayed").to_string();
            format!(
                "Step {step} differs, in {}:\n{}\nTo see that step: stepglass trace {id} --step {step}\n",
                difference.what,
                plain::clip(&diff, 8000)
            )
        }
    };
    if difference.iter().any(|difference| difference.what == Difference::OUTPUT) {
        text += "The copy has no .git and no ignored files. --ignore-output passes over output that varies.\n";
    }
    if !not_run.is_empty() {
        text += "These were not run, and their recorded results stood in. Commands need --approve all; the copy has no ignored files.\n";
        let (listed, rest) = not_run.split_at(not_run.len().min(20));
        text.extend(listed.iter().map(|action| format!("  {action}\n")));
        text.extend((!rest.is_empty()).then(|| format!("  and {} more\n", rest.len())));
    }
    text
}

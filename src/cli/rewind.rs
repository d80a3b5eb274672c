//! `stepglass rewind`: a new session that starts just before a step of another.

use clap::{Args, ValueEnum};

use super::narrate::unified;
use super::{Flags, NOT_FINISHED, print};
use crate::bus::{self, RestorePlan};
use crate::config::Folders;
use crate::host;
use crate::session::Archive;
use crate::trace::{Rewinding, Trace};

#[derive(Args)]
pub struct Rewind {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,

    /// Rewind to just before this step; `end` is where that session stopped
    #[arg(long, value_name = "N", value_parser = target)]
    step: Target,

    /// Rewind only the files, or only the conversation
    #[arg(long)]
    only: Option<Part>,

    /// Skip files whose affected lines you have changed since, and rewind the rest
    #[arg(long)]
    skip_conflicts: bool,
}

#[derive(Clone)]
struct Target(Option<u32>);

fn target(given: &str) -> Result<Target, &'static str> {
    match given {
        "end" => Ok(Target(None)),
        number => number
            .parse()
            .map(|step| Target(Some(step)))
            .or(Err("it must be a step's number, or `end`")),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Files,
    Conversation,
}

impl Rewind {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let (change_log, archive) =
            (host::change_log(&flags.options())?, Archive::at(&Folders::find()?.data));
        let recording = Trace::open(&archive, &self.id)?;
        let wish = bus::Rewind {
            session: recording.id.clone(),
            step: self.step.0,
            files: self.only != Some(Part::Conversation),
            conversation: self.only != Some(Part::Files),
        };
        let rewinding = Rewinding {
            archive: &archive,
            change_log: &change_log,
            recording: &recording,
            wish: &wish,
        };
        change_log.recover("stepglass ")?;
        let plan = rewinding.plan()?;
        let caveats: String = plan.caveats().iter().map(|caveat| format!("{caveat}\n")).collect();
        if flags.dry_run {
            if let Some(conflict) = self.conflict(&plan) {
                print::notice(format!("as it stands, nothing would be rewound, {conflict}"));
            }
            return Ok(print::status(print::out(&format!(
                "{}\n{}{caveats}",
                plan.title(),
                unified(&plan.change)
            ))));
        }
        if let Some(conflict) = self.conflict(&plan) {
            print::notice(format!("nothing was rewound, {conflict}"));
            return Ok(NOT_FINISHED);
        }
        Ok(match rewinding.execute(&plan) {
            Ok((id, said)) => {
                print::note(&format!(
                    "{said}\n{caveats}To go on from there: stepglass --continue\n"
                ));
                print::status(print::out(&format!("{id}\n")))
            }
            Err(error) => {
                print::notice(error);
                NOT_FINISHED
            }
        })
    }

    /// What stands in the way of `plan`, as the end of a sentence.
    fn conflict(&self, plan: &RestorePlan) -> Option<String> {
        let obstacle = plan.obstacle().filter(|_| !self.skip_conflicts)?;
        Some(format!("{obstacle}, or add --skip-conflicts or --only conversation."))
    }
}

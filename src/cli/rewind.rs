//! `stepglass rewind`: a new session that starts just before a step of another.

use clap::{Args, ValueEnum};

use super::narrate::unified;
use super::{Flags, NOT_FINISHED, print};
use crate::bus;
use crate::config::Folders;
use crate::host;
use crate::session::Archive;
use crate::trace::Trace;

#[derive(Args)]
pub struct Rewind {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,

    /// Rewind to just before this step; `end` is where that session stopped
    #[arg(long, value_name = "N", value_parser = target)]
    step: Target,

    /// Rewind only to just before this call of that step, counted from 1
    #[arg(long, value_name = "N")]
    call: Option<u32>,

    /// Rewind only the files, or only the conversation
    #[arg(long)]
    only: Option<Part>,

    /// Skip files whose affected lines you have changed since, and rewind the rest
    #[arg(long)]
    skip_conflicts: bool,
}

/// The number of a step, or `None` for the end.
#[derive(Clone)]
struct Target(Option<u32>);

fn target(given: &str) -> Result<Target, &'static str> {
    let number = (given != "end").then(|| given.parse()).transpose();
    number.map(Target).or(Err("it must be a step's number, or `end`"))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Files,
    Conversation,
}

impl Rewind {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let change_log = host::change_log(&flags.options())?;
        let archive = Archive::at(&Folders::find()?.data);
        let trace = Trace::open(&archive, &self.id)?;
        trace.check_is_session()?;
        let rewind = bus::Rewind {
            session: trace.id.clone(),
            step: self.step.0,
            call: self.call,
            then: Vec::new(),
            files: self.only != Some(Part::Conversation),
            conversation: self.only != Some(Part::Files),
        };
        anyhow::ensure!(
            rewind.step.is_some() || rewind.call.is_none(),
            "--call needs the number of a step."
        );
        change_log.recover("stepglass ")?;
        let plan = trace.plan_rewind(&rewind, &change_log)?;
        let caveats: String = plan.caveats().iter().map(|caveat| format!("{caveat}\n")).collect();
        let obstacle = plan.obstacle().filter(|_| !self.skip_conflicts);
        let obstacle =
            obstacle.map(|why| format!("{why}, or add --skip-conflicts or --only conversation."));
        if flags.dry_run {
            if let Some(obstacle) = obstacle {
                print::notice(format!("as it stands, nothing would be rewound, {obstacle}"));
            }
            let diff = unified(&plan.change);
            return Ok(print::finish(format!("{}\n{diff}{caveats}", plan.title())));
        }
        let rewound = match obstacle {
            Some(obstacle) => Err(anyhow::anyhow!("nothing was rewound, {obstacle}")),
            None => trace.rewind(&rewind, &plan, &change_log, &archive),
        };
        let Ok((id, report)) = rewound.map_err(print::notice) else { return Ok(NOT_FINISHED) };
        print::note(&format!("{report}\n{caveats}To go on from there: stepglass --continue\n"));
        Ok(print::finish(id + "\n"))
    }
}

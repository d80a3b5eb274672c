//! `stepglass profile`: what a request is made of, and what each part has cost.

use clap::Args;

use super::print;
use crate::config::Folders;
use crate::profile::profile;
use crate::trace::Trace;

#[derive(Args)]
pub struct Profile {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,

    /// Profile the request of this step, and not the latest
    #[arg(long, value_name = "N")]
    step: Option<u32>,

    /// How many items to list
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,

    /// Print all items as one JSON object
    #[arg(long)]
    json: bool,
}

impl Profile {
    pub fn execute(self) -> anyhow::Result<u8> {
        let trace = Trace::export(&Folders::find()?, &self.id)?;
        let step = trace
            .step_if_given(self.step)?
            .or(trace.latest_asked())
            .map_or_else(|| trace.step(None), Ok)?;
        step.request()?;
        let profile = profile(&trace, Some(step));
        Ok(match self.json {
            true => print::status(print::json(&profile)),
            false => print::finish(print::blocks(&profile.blocks(self.top))),
        })
    }
}

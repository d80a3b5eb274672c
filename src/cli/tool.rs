//! `stepglass tool`: one tool, called by hand. What it proposes is decided as in a headless run.

use anyhow::Context;
use clap::Args;
use serde_json::{Map, Value};

use super::narrate::{Detail, narrate};
use super::run::{Work, follow};
use super::{BAD_USAGE, Flags, NOT_FINISHED, print, wiring};
use crate::agent::Errand;
use crate::bus::Event;
use crate::config::Endpoint;
use crate::tools;

#[derive(Args)]
pub struct Tool {
    /// Such as search_code
    name: String,

    /// Its arguments, such as '{"query": "main", "mode": "symbol"}'
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Print one JSON event a line, in place of the observation
    #[arg(long)]
    json: bool,
}

impl Tool {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let arguments: Map<String, Value> = serde_json::from_str(&self.arguments)
            .context(r#"the arguments are not one JSON object, such as '{"path": "README.md"}'"#)?;
        let mut parts = wiring::Project::open(flags)?.parts(flags, false)?;
        parts.settings.notices.iter().for_each(print::notice);
        if let Some(own) = tools::find(&self.name) {
            parts.settings.mcp.clear();
            // A look at the files is no session to go on with, and needs no checkpoint.
            if !own.proposes {
                parts.log.discard();
                parts.policy.dry_run = true;
            }
        }
        // Until an observation says otherwise, the call was not valid.
        let mut status = BAD_USAGE;
        let report = |event: &Event| {
            match event {
                Event::Observation(observation) => {
                    status = if observation.is_ok() { 0 } else { NOT_FINISHED };
                    if !self.json {
                        print::out(&format!("{}\n", observation.text))?;
                    }
                }
                Event::Proposal { .. } | Event::Decision(_) | Event::Warning { .. }
                    if !self.json =>
                {
                    print::note(&narrate(event, Detail::Brief))
                }
                _ => {}
            }
            if self.json { print::json(event) } else { Ok(()) }
        };
        let errand = Errand { tool: self.name.clone(), arguments };
        let ended = follow(parts, Endpoint::unused()?, Work::Errand(errand), report)?;
        Ok(if status == BAD_USAGE && ended == NOT_FINISHED { status } else { ended.max(status) })
    }
}

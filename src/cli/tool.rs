//! `stepglass tool`: one tool, called by hand. What it proposes is decided as in a headless run.

use anyhow::Context;
use clap::Args;
use serde_json::{Map, Value};

use super::narrate::{Detail, narrate};
use super::run::run_headless;
use super::{BAD_USAGE, Flags, NOT_FINISHED, print};
use crate::bus::{Command, Event};
use crate::host;
use crate::tools::ToolSet;

#[derive(Args)]
pub struct Tool {
    /// The tool's name, such as search_code
    name: String,

    /// The tool's arguments, such as '{"query": "main", "mode": "symbol"}'
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Print each event as a line of JSON, instead of the result
    #[arg(long)]
    json: bool,
}

impl Tool {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let arguments: Map<String, Value> = serde_json::from_str(&self.arguments)
            .context(r#"the arguments are not one JSON object, such as '{"path": "README.md"}'"#)?;
        let options = flags.options();
        let project = host::Project::open(&options)?;
        let mut extensions = project.launch_extensions(|_| false);
        let mut config = project.agent_config(&options, false)?;
        extensions.equip(&mut config);
        config.settings.notices.iter().for_each(print::notice);
        if let Some(own) = ToolSet::built_in().find(&self.name) {
            config.programs.servers.clear();
            // A look at the files is no session to go on with, and needs no checkpoint.
            if !own.proposes() {
                config.log.discard();
                config.policy.dry_run = true;
            }
        }
        // Until an observation says otherwise, the call was not valid.
        let mut status = BAD_USAGE;
        let report = |event: &Event| {
            if let Event::Observation(observation) = event {
                status = if observation.is_ok() { 0 } else { NOT_FINISHED };
            }
            match event {
                _ if self.json => print::json(event)?,
                Event::Observation(observation) => print::out(&format!("{}\n", observation.text))?,
                Event::Proposal { .. }
                | Event::Decision(_)
                | Event::Hook(_)
                | Event::Warning { .. } => print::note(&narrate(event, Detail::Brief)),
                _ => {}
            }
            Ok(())
        };
        let ended = run_headless(config, Command::CallTool { tool: self.name, arguments }, report)?;
        Ok(if status == BAD_USAGE && ended == NOT_FINISHED { status } else { ended.max(status) })
    }
}

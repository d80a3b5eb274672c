//! `stepglass acp`: stepglass as the agent of an editor.

use anyhow::ensure;

use super::{Flags, print};
use crate::config::Folders;
use crate::{acp_server, host};

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let options = flags.options();
    let pauses = options.step_mode || !options.breakpoints.is_empty();
    ensure!(!pauses, "an editor cannot go on from a stop. Leave out --step-mode and --break.");
    ensure!(
        options.resume.is_none(),
        "the editor says which session to load. Leave out --continue and --resume."
    );
    ensure!(options.settings.agent.is_none(), "`acp` serves the built-in loop. Leave out --agent.");
    host::runtime()?
        .block_on(acp_server::serve(options, Folders::find()?, |text| print::notice(text)))
}

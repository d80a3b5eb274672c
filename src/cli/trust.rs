//! `stepglass trust`: trusts this project's config file, in its present form.

use anyhow::Context;
use clap::Args;

use super::{NOT_FINISHED, print};
use crate::config::{Folders, PROJECT_FILE};
use crate::host;

#[derive(Args)]
pub struct Trust {
    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,

    /// Stop trusting the file
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

impl Trust {
    pub fn execute(self, dry_run: bool) -> anyhow::Result<u8> {
        let workspace = host::project()?;
        let id = host::project_id(&workspace, &Folders::find()?);
        let file = host::project_file(&workspace, &id)?;
        let file = file.with_context(|| format!("there is no {PROJECT_FILE} in this project."))?;
        if !self.revoke {
            let lines = file.text.trim_start_matches('\u{feff}').lines();
            let quoted: String = lines.map(|line| format!("  │ {line}\n")).collect();
            print::note(&format!(
                "{PROJECT_FILE} reads:\n{quoted}If you trust it, it can run commands, approve commands automatically, and choose the server that gets your code and your key.\n"
            ));
            if !(dry_run || self.yes || print::confirm("Trust it?")?) {
                return Ok(NOT_FINISHED);
            }
        }
        if dry_run {
            return Ok(0);
        }
        file.set_trusted(!self.revoke).context("cannot save the trust setting")?;
        let done =
            if self.revoke { "No longer trusted.\n" } else { "Trusted, until it changes.\n" };
        Ok(print::finish(done))
    }
}

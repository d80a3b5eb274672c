//! `stepglass store`: how much room checkpoints take, and pruning them.

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};

use super::{NOT_FINISHED, print};
use crate::config::Folders;
use crate::plain;
use crate::session::Archive;
use crate::undo::Pruning;

#[derive(Args)]
pub struct Store {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Remove checkpoints that only older work needs, after asking. Session logs are kept
    Prune {
        /// Keep everything that is needed by the work of the last DAYS days
        #[arg(long, value_name = "DAYS", default_value_t = 30)]
        keep: u16,
        /// Do not ask for confirmation
        #[arg(long)]
        yes: bool,
    },
}

impl Store {
    pub fn execute(self, dry_run: bool) -> anyhow::Result<u8> {
        let data = Folders::find()?.data;
        let Some(Action::Prune { keep, yes }) = self.action else {
            return Ok(print::finish(format!("{}\n", crate::host::store_size(&data)?)));
        };
        let cutoff =
            Timestamp::now().checked_sub(SignedDuration::from_hours(24 * i64::from(keep)))?;
        let pruning = Pruning::plan(&data, cutoff, Archive::at(&data).content_since(cutoff)?)?;
        let ((count, bytes), days) = (pruning.size(), plain::counted(keep.into(), "day"));
        if count == 0 {
            let text = format!("Nothing to prune: the last {days} need all of it.\n");
            return Ok(print::finish(text));
        }
        let amount = format!("{} ({})", plain::size(bytes), plain::counted(count, "file"));
        print::note(&format!(
            "Pruning frees {amount}. Turns older than {days} can then no longer be undone, and their traces lose their diffs.\n"
        ));
        if dry_run {
            return Ok(0);
        } else if !(yes || print::confirm("Prune?")?) {
            return Ok(NOT_FINISHED);
        }
        pruning.execute()?;
        Ok(print::finish(format!("Freed {amount}.\n")))
    }
}

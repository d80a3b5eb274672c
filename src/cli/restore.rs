//! `stepglass undo`, `redo` and `finish`.

use anyhow::ensure;
use clap::Args;

use super::narrate::unified;
use super::{Flags, NOT_FINISHED, print, wiring};
use crate::bus::Wish;
use crate::history::History;
use crate::plain;

#[derive(Args)]
pub struct Restore {
    /// Leave the files that you have changed since at the same lines, and do the others
    #[arg(long)]
    skip_conflicts: bool,
}

impl Restore {
    pub fn execute(self, wish: Wish, flags: &Flags) -> anyhow::Result<u8> {
        let history = wiring::history(flags)?;
        Ok(match self.restore(wish, &history, flags.dry_run) {
            Ok(text) => print::status(print::out(&text)),
            Err(error) => {
                print::notice(error);
                NOT_FINISHED
            }
        })
    }

    fn restore(&self, wish: Wish, history: &History, only_show: bool) -> anyhow::Result<String> {
        history.recover("stepglass ")?;
        let plan = history.plan(wish)?;
        let caveats: String = plan.caveats().iter().map(|caveat| format!("{caveat}\n")).collect();
        if only_show {
            return Ok(format!(
                "{} would write:\n{}{caveats}",
                plan.title(),
                unified(&plan.change)
            ));
        }
        ensure!(
            plan.conflicts.is_empty() || self.skip_conflicts,
            "nothing was written, because of a conflict: {} changed since, at the same lines. Put that right by hand, or add --skip-conflicts to do the other files.",
            plain::some_of(&plan.conflicts, 8)
        );
        let skips = wish == Wish::Undo && !plan.conflicts.is_empty();
        let again = if skips { "To try those again, redo and then undo.\n" } else { "" };
        Ok(format!("{}\n{caveats}{again}", history.carry_out(&plan)?))
    }
}

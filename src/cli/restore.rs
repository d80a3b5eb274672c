//! `stepglass undo`, `redo` and `finish`.

use anyhow::{Result, bail};
use clap::Args;

use super::narrate::unified;
use super::{Flags, NOT_FINISHED, print};
use crate::bus::RestoreKind;
use crate::host;
use crate::undo::ChangeLog;

#[derive(Args)]
pub struct Restore {
    /// Skip files that you have since changed at the same lines, and restore the others
    #[arg(long)]
    skip_conflicts: bool,

    /// Also overwrite files that would be kept or are in conflict. Their content is saved, so the opposite command brings it back
    #[arg(long)]
    force: bool,
}

impl Restore {
    pub fn execute(self, kind: RestoreKind, flags: &Flags) -> Result<u8> {
        let kind = match kind {
            RestoreKind::Undo if self.force => RestoreKind::ForcedUndo,
            RestoreKind::Redo if self.force => RestoreKind::ForcedRedo,
            other => other,
        };
        let change_log = host::change_log(&flags.options())?;
        Ok(match self.restore(kind, &change_log, flags.dry_run) {
            Ok(text) => print::finish(text),
            Err(error) => {
                print::notice(error);
                NOT_FINISHED
            }
        })
    }

    /// Plans the restore and, unless it is a `dry_run`, writes it. It returns the text to print.
    fn restore(&self, kind: RestoreKind, change_log: &ChangeLog, dry_run: bool) -> Result<String> {
        change_log.recover("stepglass ")?;
        let plan = change_log.plan(kind)?;
        let caveats: String = plan.caveats().iter().map(|caveat| format!("{caveat}\n")).collect();
        if dry_run {
            let (title, diff) = (plan.title(), unified(&plan.change));
            return Ok(format!("{title} would write:\n{diff}{caveats}"));
        }
        let force = if plan.conflicts.is_empty() { "" } else { " --force replaces them." };
        if let Some(obstacle) = plan.obstacle().filter(|_| !self.skip_conflicts) {
            bail!(
                "nothing was written, {obstacle}, or add --skip-conflicts to restore the other files.{force}"
            );
        } else if plan.change.files.is_empty() && !plan.kept.is_empty() && !self.skip_conflicts {
            bail!(
                "nothing was written for “{}”.\n{caveats}Add --force to take those files back anyway, or --skip-conflicts to skip this turn.",
                plan.task()
            );
        }
        let again = match kind {
            RestoreKind::Undo if plan.obstacle().is_some() => {
                "To try those again, redo and then undo.\n"
            }
            RestoreKind::Undo if !plan.kept.is_empty() => {
                "To take back what was kept too, redo and then undo --force.\n"
            }
            RestoreKind::Redo if plan.obstacle().is_some() => {
                "Once nothing else is left to redo, redo --force restores those files.\n"
            }
            _ => "",
        };
        Ok(format!("{}\n{caveats}{again}", change_log.execute(&plan)?))
    }
}

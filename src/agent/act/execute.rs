//! Runs a command between two checkpoints.

use std::time::Duration;

use super::{Observed, report};
use crate::agent::{Agent, Stop};
use crate::bus::{Cause, Change, Delta, Event, Proposal, Run};
use crate::history::History;
use crate::policy::Ruling;
use crate::process::{self, Exit, Invocation, Output};
use crate::workspace::Checkpoint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// The log shows this many of the files that a program changed. The ledger has them all.
const SHOWN_FILES: usize = 200;

/// How a program ended.
pub(super) struct Ran {
    pub ok: bool,
    /// Its exit status and its output.
    pub text: String,
    pub changed: Change,
}

impl Agent {
    pub(super) async fn execute(&mut self, mut run: Run, budget: usize) -> Result<Observed, Stop> {
        let mut checkpoint = None;
        if let Ruling::Allow(_) = self.ruling(&Proposal::Command(run.clone()))? {
            match self.checkpoint().await? {
                Ok(taken) => checkpoint = Some(taken),
                Err(cause) => return Ok(Err(cause)),
            }
        }
        // A first checkpoint may take long enough for the user to change the mode.
        let ruling = self.ruling(&Proposal::Command(run.clone()))?;
        checkpoint.take_if(|_| !matches!(ruling, Ruling::Allow(_)));
        match ruling {
            Ruling::Allow(_) => {
                run.coverage =
                    checkpoint.as_ref().map(|it| it.coverage.clone()).unwrap_or_default();
                run.sandboxed = self.sandbox.is_some();
            }
            // The user may save files while they decide, so the checkpoint itself has to wait.
            Ruling::AskUser | Ruling::AskReviewer => {
                let coverage = self.in_history(|history| history.checkpoints().coverage());
                run.coverage = self.inbox.unless_cancelled(coverage).await??;
            }
            Ruling::Refuse(_) => {}
        }
        let proposal = Proposal::Command(run.clone());
        let decision = self.decide_by(ruling, proposal.clone()).await?;
        if !decision.verdict.lets_through() {
            return Ok(Err(report::refusal(&proposal, &decision)));
        }
        let mut preface = String::new();
        if let Some(Proposal::Command(edited)) = decision.edited {
            preface = format!("The user changed the command, and ran this: {}\n", edited.command);
            run.command = edited.command;
        }
        let sandbox = self.sandbox.clone().filter(|_| run.sandboxed);
        let limit = Duration::from_secs(run.timeout_seconds);
        let invocation = Invocation {
            sandbox: sandbox.as_ref(),
            ..Invocation::new(&run.command, run.folder.as_ref(), limit)
        };
        let ran = self
            .run_watched(invocation, Cause::Command, checkpoint, &Change::default(), budget)
            .await?;
        let is_denied = run.sandboxed && ran.text.contains("Permission denied");
        let hint = if is_denied {
            "\n[It ran in a sandbox, which lets it write only in the project and the temp folder.]"
        } else {
            ""
        };
        let text = format!("{preface}{}{hint}", ran.text);
        Ok(if ran.ok { Ok(text) } else { Err(text) })
    }

    async fn checkpoint(&mut self) -> Result<Result<Checkpoint, String>, Stop> {
        self.journal.show(Delta::Checkpointing);
        let taking = self.in_history(|history| history.checkpoints().take());
        Ok(self.inbox.unless_cancelled(taking).await??.map_err(unsaved))
    }

    /// Runs a program, and records what it changes, also if it fails or is cancelled. `known` is
    /// what has just been written for it to work on.
    pub(super) async fn run_watched(
        &mut self,
        invocation: Invocation<'_>,
        cause: Cause,
        checkpoint: Option<Checkpoint>,
        known: &Change,
        budget: usize,
    ) -> Result<Ran, Stop> {
        let checkpoint = match checkpoint {
            Some(taken) => Ok(taken),
            None => self.checkpoint().await?,
        };
        let watch = match checkpoint
            .and_then(|it| self.history.watch(&self.origin(), cause, &it).map_err(unsaved))
        {
            Ok(watch) => watch,
            Err(text) => return Ok(Ran { ok: false, text, changed: Change::default() }),
        };
        self.journal.show(Delta::Output(String::new()));
        let mut output = Output::new(budget);
        let show = |output: &Output| self.journal.show(Delta::Output(output.glimpse()));
        let beating = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                watch.beat();
            }
        };
        let exit = tokio::select! {
            exit = self.inbox.unless_cancelled(process::run(invocation, &mut output, show)) => exit,
            never = beating => never,
        };
        let heading = match &exit {
            Ok(Ok(exit)) => exit.describe(invocation.limit),
            Ok(Err(cause)) => format!("Could not run the command: {cause}"),
            Err(_) => "Stopped: the user cancelled".into(),
        };
        let text = match output.text().trim_end() {
            "" => format!("{heading}. No output."),
            output => format!("{heading}\n{output}"),
        };

        let known = known.clone();
        let close = move |history: &History| {
            let mut files = history.close(watch, &known)?.files;
            let more = files.len().saturating_sub(SHOWN_FILES);
            files.truncate(SHOWN_FILES);
            std::io::Result::Ok((history.shown(files), more))
        };
        let (changed, more) = self.in_history(close).await?.unwrap_or_else(|error| {
            let text = format!("What that changed could not be recorded for undo: {error}. Free some space, and the next start records it.");
            self.journal.close(Event::Warning { text });
            Default::default()
        });
        if !changed.files.is_empty() {
            self.journal.close(Event::Changed { by: cause, change: changed.clone(), more });
        }
        Ok(Ran { ok: matches!(exit, Ok(Ok(Exit::Code(0)))), text, changed })
    }
}

fn unsaved(error: std::io::Error) -> String {
    format!(
        "Not run: the checkpoint ahead of it could not be saved: {error}. The user has to free some space in stepglass's data folder."
    )
}

//! A command, a job's input or an MCP call: decided on, and then run between two checkpoints.

use super::watch::with_heartbeat;
use super::{Observed, report};
use crate::agent::{Abort, Agent};
use crate::bus::{Cause, Change, Event, Proposal, Run, Target};
use crate::mcp::Failure;
use crate::policy::Ruling;
use crate::secrets::MASK;

/// A mask in a command would end up in a file, or at a server, in place of the secret.
fn refuse_mask(command: &str) -> Option<String> {
    command.contains(MASK).then(|| {
        format!("Not run: {MASK} stands for a secret that you are not shown. Use the variable or the file that holds it.")
    })
}

impl Agent {
    pub(super) async fn execute(&mut self, mut run: Run, budget: usize) -> Result<Observed, Abort> {
        if let Some(refusal) = refuse_mask(&run.command) {
            return Ok(Err(refusal));
        }
        if let Target::Server { server, .. } = &run.to {
            run.timeout_seconds = self.servers.limit(server).unwrap_or_default().as_secs();
        }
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
                run.sandboxed |=
                    self.sandbox.is_some() && run.to == Target::Shell && !self.policy.is_typed;
            }
            // The user may save files while they decide, so the checkpoint itself has to wait.
            Ruling::AskUser | Ruling::AskReviewer => {
                let coverage = self.in_change_log(|change_log| change_log.checkpoints().coverage());
                run.coverage = self.inbox.unless_cancelled(coverage).await??;
            }
            Ruling::AsRecorded => run.sandboxed = self.sandbox.is_some(),
            Ruling::Refuse(_) => {}
        }
        let proposal = Proposal::Command(run.clone());
        let decision = self.decide_by(ruling, proposal.clone()).await?;
        if !decision.verdict.lets_through() {
            return Ok(Err(report::refusal(&proposal, &decision)));
        }
        let mut preface = String::new();
        if let Some(Proposal::Command(edited)) = decision.edited {
            preface = format!(
                "The user changed the command, and ran this: {}\n",
                edited.command.replace('\n', "\n  ")
            );
            run.command = edited.command;
            if let Some(refusal) = refuse_mask(&run.command) {
                return Ok(Err(refusal));
            }
        }
        let watch = match self.begin_watch(Cause::Command, Some(&run), checkpoint).await? {
            Ok(watch) => watch,
            Err(cause) => return Ok(Err(cause)),
        };
        let work = async {
            match &run.to {
                Target::Shell => self.run_command(&run, watch.activity(), budget).await,
                Target::Job { id, .. } => self.send_input(*id, &run.command, budget).await,
                Target::Server { server, tool } => {
                    self.call_server(server, tool, &run.command, budget).await
                }
            }
        };
        let observed = with_heartbeat(&watch, work).await;
        self.end_watch(watch, &Change::default()).await?;
        Ok(observed
            .map(|text| format!("{preface}{text}"))
            .map_err(|text| format!("{preface}{text}")))
    }

    async fn call_server(
        &mut self,
        server: &str,
        tool: &str,
        arguments: &str,
        budget: usize,
    ) -> Observed {
        let arguments = serde_json::from_str(arguments)
            .map_err(|error| format!("Not called: the arguments are not a JSON object: {error}"))?;
        let answer = self.inbox.unless_cancelled(self.servers.call(server, tool, arguments)).await;
        if let Ok(Ok(text) | Err(Failure::Refused(text))) = &answer
            && text.len() > budget
        {
            self.journal.uncut(&crate::plain::clip(text, super::UNCUT_BYTES));
        }
        match answer {
            Ok(Ok(text)) => Ok(self.jobs.capped(&text, budget)),
            Ok(Err(Failure::Refused(text))) => Err(self.jobs.capped(&text, budget)),
            Ok(Err(Failure::Broke(text))) => {
                self.journal.close(Event::Warning { text: text.clone() });
                Err(text)
            }
            Err(_) => Err("Stopped: the user cancelled. The call may have taken effect.".into()),
        }
    }
}

//! How long the agent waits for a command, and what the model is then told of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Observed;
use super::watch::follow_job;
use crate::agent::{Abort, Agent};
use crate::bus::{Event, JobCommand, JobState, Run, Target};
use crate::plain;
use crate::process::{Exit, Invocation, Job, State};
use crate::tools::{JobAction, JobCall};
use crate::undo::Activity;

/// A job has said what it has to say for now once it has been silent for this long.
const SETTLED: Duration = Duration::from_secs(1);
/// The longest wait for a job that says nothing, and for one that never stops.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(5));
/// A command that waits for input is the user's to answer for this long. Then the model hears of it.
const USERS_TURN: Duration = Duration::from_secs(15);

impl Agent {
    pub(super) async fn run_command(
        &mut self,
        run: &Run,
        activity: &Activity,
        budget: usize,
    ) -> Observed {
        let (sandbox, limit) = (
            self.sandbox.as_ref().filter(|_| run.sandboxed),
            Duration::from_secs(run.timeout_seconds),
        );
        // A job ends with its shell, so one that the model has also put in the background is waited for.
        let waits =
            if run.background && has_ampersand(&run.command) { "\nwait $! && wait" } else { "" };
        let command = format!("{}{waits}", run.command);
        let started = self.jobs.start(Invocation {
            sandbox,
            activity: Some(activity),
            ..Invocation::new(&command, run.folder.as_ref(), limit)
        });
        let job = started.map_err(|cause| format!("Could not run the command: {cause}"))?;
        job.update(|state| state.view.command.clone_from(&run.command));
        let (mut deadline, attended) = (Instant::now() + limit, self.policy.attended);
        let is_enough = |state: &State| {
            // The time that the user spends in it does not count.
            if state.is_attached {
                deadline = deadline.max(Instant::now() + USERS_TURN);
            }
            let is_the_models_turn = match state.view.state {
                JobState::Waiting { hidden } => {
                    !attended
                        || !hidden && !state.is_attached && state.active.elapsed() > USERS_TURN
                }
                JobState::Running | JobState::Ended(_) => false,
            };
            is_the_models_turn || Instant::now() > deadline
        };
        let waited = match run.background {
            true => self.inbox.unless_cancelled(settle(&job)).await,
            false => self.inbox.unless_cancelled(job.until(is_enough)).await,
        };
        let is_running = job.state().exit.is_none();
        let heading = if is_running
            && (waited.is_err() || !run.background && Instant::now() > deadline)
        {
            job.stop().await;
            Some(if waited.is_err() {
                "Stopped: the user cancelled".into()
            } else {
                Exit::TimedOut.describe(limit)
            })
        } else if is_running {
            let id = self.jobs.number(&job);
            tokio::spawn(follow_job(job.clone(), activity.clone(), Arc::clone(&self.change_log)));
            self.journal.close(Event::Job { id, command: run.command.clone() });
            None
        } else {
            None
        };
        let may_have_left_some = !is_running
            && !run.background
            && (job.state().left_some
                || has_ampersand(&run.command) && !run.command.contains("wait"));
        let notes = |mut text: String| {
            if may_have_left_some {
                text.push_str("\n[Anything that it left running was stopped. Set background to keep a server running.]");
            }
            if run.sandboxed && text.contains("Permission denied") {
                text.push_str("\n[It ran in a sandbox, which lets it write only in the project and the temp folder.]");
            }
            text
        };
        self.report(&job, heading, budget).map(notes).map_err(notes)
    }

    pub(super) async fn attend_to(
        &mut self,
        call: JobCall,
        budget: usize,
    ) -> Result<Observed, Abort> {
        let Some(job) = self.jobs.find(|view| view.id == Some(call.id)) else {
            let known =
                Some(plain::join_truncated(&self.jobs.list(), 16)).filter(|list| !list.is_empty());
            return Ok(Err(format!(
                "There is no job {}. The jobs are: {}.",
                call.id,
                known.unwrap_or("none".into())
            )));
        };
        let (view, sandboxed, has_news) = {
            let state = job.state();
            (state.view.clone(), state.is_sandboxed, state.has_news)
        };
        let has_ended = matches!(view.state, JobState::Ended(_));
        match call.action {
            JobAction::Input if has_ended => {
                return Ok(Err(self.report(&job, None, budget).unwrap_or_else(|text| text)));
            }
            JobAction::Input => {
                let to = Target::Job { id: call.id, command: view.command };
                let folder = self.workspace.root().to_string_lossy().into();
                return self
                    .execute(
                        Run {
                            command: call.text.unwrap_or_default(),
                            to,
                            folder,
                            sandboxed,
                            ..Run::default()
                        },
                        budget,
                    )
                    .await;
            }
            JobAction::Stop if !has_ended => {
                job.stop().await;
                return Ok(Ok(self
                    .report(&job, Some(format!("Job {} is stopped", call.id)), budget)
                    .unwrap_or_else(|text| text)));
            }
            JobAction::Output if !has_news => self.inbox.unless_cancelled(settle(&job)).await?,
            JobAction::Output | JobAction::Stop => {}
        }
        Ok(self.report(&job, None, budget))
    }

    pub(super) async fn send_input(&mut self, id: u32, text: &str, budget: usize) -> Observed {
        let job =
            self.jobs.find(|view| view.id == Some(id)).ok_or(format!("Job {id} has ended."))?;
        // Enter follows, unless it is there or the text is a key such as Ctrl+C.
        let enter = if text.ends_with(char::is_control) { "" } else { "\r" };
        job.update(|state| (state.view.is_awaited, state.has_news) = (true, false));
        job.obey(JobCommand::Keys(
            format!("{}{enter}", text.replace("\r\n", "\r").replace('\n', "\r")).into(),
        ));
        let _ = self.inbox.unless_cancelled(settle(&job)).await;
        self.report(&job, None, budget)
    }

    /// Its state and its new output. With a `heading` in place of the state, it is a failure.
    fn report(&mut self, job: &Job, heading: Option<String>, budget: usize) -> Observed {
        job.update(|state| (state.view.is_awaited, state.has_news) = (false, false));
        let mut state = job.state();
        state.end_is_told = state.exit.is_some();
        let name = self.jobs.output_name(&state.view);
        state
            .output
            .uncut(budget, super::UNCUT_BYTES)
            .iter()
            .for_each(|whole| self.journal.uncut(whole));
        let output = state.output.news(budget, Some(&name));
        let is_ok = heading.is_none() && state.exit.is_none_or(|exit| exit == Exit::Code(0));
        let heading = heading.unwrap_or_else(|| match (state.view.id, &state.view.state) {
            (Some(id), JobState::Running) => format!("Job {id} is running"),
            (Some(id), JobState::Waiting { hidden: false }) => {
                format!("Job {id} is waiting for input, which the job tool sends")
            }
            (Some(id), JobState::Waiting { hidden: true }) => format!(
                "Job {id} is waiting for a password or the like, which only the user can type, and only on the full screen"
            ),
            (Some(id), JobState::Ended(how)) => format!("Job {id} has ended: {how}"),
            (None, JobState::Ended(_)) if state.is_stopping => "The user stopped it".into(),
            (None, _) => state.exit.unwrap_or(Exit::TimedOut).describe(Duration::ZERO),
        });
        let new = if state.view.id.is_some() { "new " } else { "" };
        let text = if output.is_empty() {
            format!("{heading}. No {new}output.")
        } else {
            format!("{heading}\n{output}")
        };
        if is_ok { Ok(text) } else { Err(text) }
    }
}

async fn settle(job: &Job) {
    let began = Instant::now();
    let is_enough = |state: &State| match state.view.state {
        JobState::Running if state.has_news => {
            state.active.elapsed() > SETTLED || began.elapsed() > PATIENCE.1
        }
        JobState::Running => began.elapsed() > PATIENCE.0,
        JobState::Waiting { .. } | JobState::Ended(_) => true,
    };
    job.until(is_enough).await;
}

/// One that stands alone at the end of a word, and not in `&&`, `2>&1` or a URL.
fn has_ampersand(command: &str) -> bool {
    command
        .split_whitespace()
        .any(|word| word.ends_with('&') && !word.ends_with("&&") && !word.ends_with("|&"))
}

//! One task, tried once by one model, and then checked.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::suite::Task;
use crate::bus::{Approve, Command, Ending, Event, Finish, Home};
use crate::cli::Flags;
use crate::config::{Endpoint, KnownSecrets, ProtocolChoice};
use crate::host::{HeadlessRun, Project, Scratch};
use crate::model::Client;
use crate::plain;
use crate::process::{self, Exit, Invocation, Output};
use crate::session::{Archive, Log};
use crate::signal::Termination;
use crate::timeline::{Tally, Timeline};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trial {
    pub task: String,
    pub model: String,
    pub protocol: String,
    /// Counted from 1.
    pub repeat: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    #[serde(flatten)]
    pub trial: Trial,
    pub result: Score,
    /// Why it is not solved.
    pub cause: String,
    /// For `stepglass trace`.
    pub session: Option<String>,
    pub seconds: f64,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    Solved,
    Failed,
    /// The server failed, so it says nothing of the model.
    #[default]
    Error,
}

pub struct Setup<'a> {
    pub home: &'a Project,
    pub flags: &'a Flags,
    pub suite: &'a str,
    pub task: &'a Task,
    /// The checkpoint of the task's `from`.
    pub from: Option<blake3::Hash>,
    pub endpoint: &'a Endpoint,
    pub protocol: ProtocolChoice,
    pub limit: Duration,
}

impl Setup<'_> {
    /// The inner error is the exit status for a signal. `progress` is told of each step.
    pub async fn attempt(
        &self,
        trial: Trial,
        termination: &mut Termination,
        progress: impl FnMut(u32),
    ) -> anyhow::Result<Result<Attempt, u8>> {
        let scratch = Scratch::new(self.home, Path::new(""))?;
        if let Some((root, origin)) = self.from.zip(self.task.from.as_ref()) {
            scratch.fill(root, &origin.canonicalize()?)?;
        }
        for (path, content) in &self.task.files {
            let place = scratch.root().join(scratch.project.workspace.resolve(path)?);
            let written = std::fs::create_dir_all(place.parent().unwrap_or(&place))
                .and_then(|()| std::fs::write(&place, content));
            written
                .with_context(|| format!("cannot write {path} of the task {}", self.task.name))?;
        }
        let (mut attempt, answer) = match self.work(&scratch, trial, termination, progress).await? {
            Ok(done) => done,
            Err(status) => return Ok(Err(status)),
        };
        if attempt.result != Score::Solved {
            return Ok(Ok(attempt));
        }
        let fault = tokio::select! {
            fault = self.check(&scratch, &answer) => fault?,
            status = termination.status() => return Ok(Err(status)),
        };
        (attempt.result, attempt.cause) = match fault {
            None => (Score::Solved, String::new()),
            Some(fault) if attempt.cause.is_empty() => (Score::Failed, fault),
            Some(fault) => (Score::Failed, format!("{}; {fault}", attempt.cause)),
        };
        Ok(Ok(attempt))
    }

    /// Gives the attempt, solved unless it needs no check to fail, and the model's answer.
    async fn work(
        &self,
        scratch: &Scratch,
        trial: Trial,
        termination: &mut Termination,
        mut progress: impl FnMut(u32),
    ) -> anyhow::Result<Result<(Attempt, String), u8>> {
        let mut project = scratch.project.clone();
        project.settings.protocol = self.protocol;
        if project.settings.approve == Approve::None {
            project.settings.approve = Approve::Edits;
        }
        let log = Log::new(Archive::at(&project.folders.data), project.id())
            .with_home(Home { project: format!("eval {}", self.suite), ..Home::default() });
        let mut attempt = Attempt {
            trial,
            session: Some(log.id().into()),
            result: Score::Solved,
            ..Attempt::default()
        };
        let mut config = project.agent_config_with(&self.flags.options(), false, log, Vec::new());
        config.backend = Some(Box::new(Client::new(self.endpoint.clone(), &config.settings)));
        let (began, prompt) = (Instant::now(), Command::Prompt(self.task.prompt.clone()));
        let mut run = HeadlessRun::start(config, prompt, Some((began + self.limit).into()))?;
        let (mut answer, mut server_failed, mut changed) = (String::new(), false, None);
        let mut timeline = Timeline::default();
        loop {
            let event = run.next_event(termination).await.context("the agent has stopped")?;
            timeline.apply(&event, 0);
            match event {
                Event::Request { step, .. } => progress(step),
                Event::Reply(reply) => server_failed = reply.finish == Finish::Broken,
                Event::Answer { text } => answer = text,
                Event::Changed { change, .. } => changed = Some(change.summary()),
                Event::End { ending, message, reason } => {
                    attempt.tally = timeline.tally();
                    attempt.cause = match ending {
                        Ending::Cancelled => {
                            format!("out of time after {} s", self.limit.as_secs())
                        }
                        _ => plain::one_line(
                            &reason.map_or(message, |reason| format!("Stopped: {reason}")),
                            300,
                        ),
                    };
                    if ending == Ending::Failed && (server_failed || attempt.tally.steps == 0) {
                        attempt.result = Score::Error;
                    } else if let Some(changed) = changed.filter(|_| self.task.read_only) {
                        (attempt.result, attempt.cause) =
                            (Score::Failed, format!("it was to change nothing: {changed}"));
                    }
                    break;
                }
                _ => {}
            }
        }
        attempt.seconds = began.elapsed().as_millis() as f64 / 1000.0;
        Ok(run.finish().map_or(Ok((attempt, answer)), Err))
    }

    /// How it failed, if it did. The files are judged however the turn ended.
    async fn check(&self, scratch: &Scratch, answer: &str) -> anyhow::Result<Option<String>> {
        let file = scratch.beside("answer");
        std::fs::write(&file, answer).context("cannot save the answer for the check")?;
        // Python would otherwise trust a cache that is from the same second as the model's edit.
        let script = format!(
            "export ANSWER=\"$1\" PYTHONDONTWRITEBYTECODE=1; shift; set -e; {}",
            self.task.check
        );
        let (arguments, limit) =
            ([file.to_string_lossy().into()], self.limit.max(self.home.settings.command_timeout));
        let wants_sandbox = self.flags.options().wants_sandbox(&self.home.settings);
        let sandbox = wants_sandbox
            .then(|| {
                scratch
                    .project
                    .sandbox()
                    .context("there is no sandbox for the check. Leave out --sandbox.")
            })
            .transpose()?;
        let mut output = Output::default();
        let exit = process::run(
            Invocation {
                arguments: &arguments,
                sandbox: sandbox.as_ref(),
                ..Invocation::new(&process::Owner::unique(), &script, scratch.root(), limit)
            },
            &mut output,
            |_| {},
        )
        .await;
        let exit = exit.context("cannot run the check")?;
        let said = output.take_unsent(2000, None);
        let said = KnownSecrets::all().masked(&said).into_owned();
        Ok((exit != Exit::Code(0)).then(|| {
            format!("check: {}\n{said}", exit.describe(limit).to_lowercase()).trim_end().into()
        }))
    }
}

//! One task, tried once by one model, and then checked.

use std::fs;
use std::num::NonZeroU16;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::plan::{Plan, Solver, Variant};
use super::suite::Task;
use crate::agent::AgentConfig;
use crate::bus::{Approve, Command, Ending, Event, Finish};
use crate::config::{KnownSecrets, LONGEST_WAIT_SECONDS};
use crate::host::{HeadlessRun, Launched, Scratch, WarmUp};
use crate::plain;
use crate::process::{self, Exit, Invocation, Output, Owner};
use crate::signal::Termination;
use crate::timeline::{Tally, Timeline};
use crate::workspace;

/// The names that identify an attempt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trial {
    pub task: String,
    pub model: String,
    pub protocol: String,
    /// The value of `--attempts`, if the model is given the task's check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempts: Option<NonZeroU16>,
    /// Which try this is, counted from 1.
    pub repeat: u16,
}

impl Trial {
    pub fn way(&self) -> String {
        way(&self.protocol, self.attempts)
    }
}

/// A protocol with the number of tries, such as `auto ×8`.
pub fn way(protocol: &str, attempts: Option<NonZeroU16>) -> String {
    attempts.map_or(protocol.into(), |attempts| format!("{protocol} ×{attempts}"))
}

/// The outcome of one try at a task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    #[serde(flatten)]
    pub trial: Trial,
    pub result: Score,
    /// Why the task is not solved.
    pub cause: String,
    /// The id of the session that recorded the attempt.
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
    /// The server failed, so the attempt says nothing about the model.
    #[default]
    Error,
}

impl Attempt {
    /// The result on one line, with the first and last line of its cause.
    pub fn verdict(&self) -> String {
        let mut lines = self.cause.lines().filter(|line| !line.trim().is_empty());
        let ends = lines.next().into_iter().chain(lines.next_back());
        let cause = ends.map(|line| plain::one_line(line, 160)).join(": ");
        match self.result {
            Score::Solved => "solved".into(),
            Score::Failed => format!("failed ({cause})"),
            Score::Error => format!("error ({cause})"),
        }
    }
}

/// The error of an attempt that a signal has ended. It holds the exit status for that signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted(pub u8);

/// An attempt that is still to be made.
pub struct Case<'a> {
    pub plan: &'a Plan,
    pub variant: &'a Variant,
    pub task: &'a Task,
    /// The checkpoint of the folder that the task starts from.
    pub source: Option<blake3::Hash>,
    pub repeat: u16,
}

impl Case<'_> {
    pub fn trial(&self) -> Trial {
        let (task, model) = (self.task.name.clone(), self.variant.model.clone());
        Trial {
            task,
            model,
            protocol: self.variant.protocol_name().into(),
            attempts: self.variant.attempts,
            repeat: self.repeat,
        }
    }

    fn time_limit(&self) -> Duration {
        let seconds = self.task.timeout.unwrap_or(self.plan.timeout);
        Duration::from_secs(seconds.get().min(LONGEST_WAIT_SECONDS))
    }

    fn check_limit(&self) -> Duration {
        let own = self
            .task
            .check_timeout
            .map(|it| Duration::from_secs(it.get().min(LONGEST_WAIT_SECONDS)));
        own.unwrap_or(self.time_limit().max(self.plan.home.settings.command_timeout))
    }

    /// Puts the task's protected paths in `scratch` back as they were.
    fn restore(&self, scratch: &Scratch) -> anyhow::Result<()> {
        if self.task.restore.is_empty() {
            return Ok(());
        }
        let start = self.scratch_copy()?;
        for path in self.task.restore.iter().map(Path::new) {
            let (from, to) = (start.root().join(path), scratch.root().join(path));
            let mut folders = path.ancestors().skip(1).map(|folder| scratch.root().join(folder));
            folders.try_for_each(|folder| {
                if folder.is_dir() && !folder.is_symlink() {
                    Ok(())
                } else {
                    workspace::remove(&folder)
                }
            })?;
            workspace::remove(&to)?;
            if from.symlink_metadata().is_ok() {
                fs::create_dir_all(to.parent().unwrap_or(&to))?;
                fs::rename(from, to)?;
            }
        }
        Ok(())
    }

    /// Lets the model work in a scratch copy, and checks the files however its turn ended.
    pub async fn attempt(
        &self,
        termination: &mut Termination,
        mut on_step: impl FnMut(u32),
    ) -> anyhow::Result<Attempt> {
        let scratch = self.scratch_copy()?;
        let config = self.agent_config(&scratch)?;
        let (session, _warm_up) = (config.log.id().to_owned(), WarmUp::start(&config));
        let (prompt, deadline) = (self.task.prompt.clone(), Instant::now() + self.time_limit());
        let mut run = HeadlessRun::start(config, Command::Prompt(prompt), Some(deadline.into()))?;
        let (began, mut timeline) = (Instant::now(), Timeline::default());
        let (mut answer, mut server_failed, mut changed) = (String::new(), false, None);
        let mut replies = 0;
        let (ending, message) = loop {
            let event = run.next_event(termination).await.context("the agent has stopped")?;
            timeline.apply(&event, 0);
            if let Event::Reply(reply) = event.unwrapped() {
                server_failed = reply.finish == Finish::Broken;
                replies += 1;
            }
            match event {
                Event::Request { step, .. } => on_step(step),
                Event::Answer { text } => answer = text,
                Event::Changed { change, .. } => changed = Some(change.summary()),
                Event::End { ending, message, reason } => {
                    break (ending, reason.map_or(message, |reason| format!("Stopped: {reason}")));
                }
                _ => {}
            }
        };
        let (mut tally, seconds) = (timeline.tally(), began.elapsed().as_millis() as f64 / 1000.0);
        // The steps of its tries count too.
        tally.steps = if self.variant.attempts.is_some() { replies } else { tally.steps };
        if let Some(status) = run.finish() {
            bail!(Interrupted(status));
        }
        let stopped_by = match ending {
            Ending::Cancelled => format!("out of time after {} s", self.time_limit().as_secs()),
            _ => plain::one_line(&message, 300),
        };
        let (result, cause) = if ending == Ending::Failed && (server_failed || tally.steps == 0) {
            (Score::Error, stopped_by)
        } else if let Some(changed) = changed.filter(|_| self.task.read_only) {
            (Score::Failed, format!("it was to change nothing: {changed}"))
        } else {
            tokio::select! {
                failure = self.check(&scratch, &answer) => match failure? {
                    None => (Score::Solved, String::new()),
                    Some(failure) if stopped_by.is_empty() => (Score::Failed, failure),
                    Some(failure) => (Score::Failed, format!("{stopped_by}; {failure}")),
                },
                status = termination.status() => bail!(Interrupted(status)),
            }
        };
        Ok(Attempt { trial: self.trial(), result, cause, session: Some(session), seconds, tally })
    }

    fn scratch_copy(&self) -> anyhow::Result<Scratch> {
        let scratch =
            Scratch::new(&self.plan.home, self.task.from.as_deref().unwrap_or("".as_ref()))?;
        if let Some((checkpoint, origin)) = self.source.zip(self.task.from.as_ref()) {
            scratch.fill(checkpoint, &origin.canonicalize()?)?;
        }
        for (path, content) in &self.task.files {
            let file = scratch.root().join(scratch.project.workspace.resolve(path)?);
            fs::create_dir_all(file.parent().unwrap_or(&file))
                .and_then(|()| fs::write(&file, content))
                .with_context(|| format!("cannot write {path} of the task {}", self.task.name))?;
        }
        Ok(scratch)
    }

    /// Returns the config of an agent that works in `scratch`.
    fn agent_config(&self, scratch: &Scratch) -> anyhow::Result<AgentConfig> {
        let mut project = scratch.project.clone();
        project.settings.protocol = self.variant.protocol;
        let is_checkable = !self.task.read_only && !self.task.check.contains("ANSWER");
        if let Some(attempts) = self.variant.attempts.filter(|_| is_checkable) {
            project.settings.check = Some(format!("set -e; {}", self.task.check));
            project.settings.attempts = attempts.get().into();
            project.settings.check_timeout = self.check_limit();
        }
        if project.settings.approve == Approve::None {
            project.settings.approve = Approve::Edits;
        }
        let label = format!("eval {}", self.plan.suite.name);
        let mut config = project.labelled_agent_config(label, &self.plan.options);
        match self.variant.solver.clone() {
            Solver::Model(endpoint) => {
                config.backend = Some(crate::engine::backend(*endpoint, &config.settings)?)
            }
            Solver::Agent(agent) => Launched::default().hand_over(agent, &mut config)?,
        }
        Ok(config)
    }

    /// Runs the task's check, and returns how it failed, if it did.
    async fn check(&self, scratch: &Scratch, answer: &str) -> anyhow::Result<Option<String>> {
        // Python would otherwise trust a cache that is from the same second as the model's edit.
        const PRELUDE: &str = r#"export ANSWER="$1" PYTHONDONTWRITEBYTECODE=1; shift; set -e"#;
        const NO_SANDBOX: &str = "there is no sandbox for the check. Leave out --sandbox.";
        let file = scratch.beside("answer");
        fs::write(&file, answer).context("cannot save the answer for the check")?;
        let settings = &self.plan.home.settings;
        let wants_sandbox = self.plan.options.wants_sandbox(settings);
        let sandbox =
            wants_sandbox.then(|| scratch.project.sandbox().context(NO_SANDBOX)).transpose()?;
        let (owner, script) = (Owner::unique(), format!("{PRELUDE}; {}", self.task.check));
        let limit = self.check_limit();
        self.restore(scratch).context("cannot put the task's tests back")?;
        let invocation = Invocation {
            arguments: &[file.to_string_lossy().into()],
            sandbox: sandbox.as_ref(),
            ..Invocation::new(&owner, &script, scratch.root(), limit)
        };
        let mut output = Output::default();
        let exit =
            process::run(invocation, &mut output, |_| {}).await.context("cannot run the check")?;
        let printed = KnownSecrets::all().masked(&output.take_unsent(2000, None)).into_owned();
        let failure = format!("check: {}\n{printed}", exit.describe(limit).to_lowercase());
        Ok((exit != Exit::Code(0)).then(|| failure.trim_end().into()))
    }
}

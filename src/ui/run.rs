//! The screen's loop, and all of its I/O.
//!
//! A frame is drawn only when something has changed: at once for a key, and at the intake's rate
//! for events. While nothing happens no timer runs.

use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::signal::unix::{self, SignalKind};
use tokio::task::JoinSet;

use super::app::{App, Effect};
use super::inputs::Inputs;
use super::intake::{FRAME, Intake};
use super::terminal::Terminal;
use super::{Kept, Launch, QueryService, screen};
use crate::bus::{FrontEnd, QueryResult};
use crate::locale::tr;
use crate::process;
use crate::signal::{self, Termination};

/// For the seconds in the status bar.
const TICK: Duration = Duration::from_secs(1);

struct Runner {
    app: App,
    bus: FrontEnd,
    terminal: Terminal,
    inputs: Inputs,
    termination: Termination,
    query_service: QueryService,
    queries: JoinSet<anyhow::Result<QueryResult>>,
    keep: Box<dyn FnMut(Kept)>,
    editor: String,
    drawn: Instant,
    /// When the next frame is due, if one is.
    due: Option<Instant>,
    intake: Intake,
}

/// Gives the exit status, and the session's id if one began.
pub async fn run(
    launch: Launch,
    bus: FrontEnd,
    query_service: QueryService,
    keep: Box<dyn FnMut(Kept)>,
) -> anyhow::Result<(u8, Option<String>)> {
    let mut runner = Runner {
        termination: Termination::listen()?,
        terminal: Terminal::take(launch.look.depth).context("cannot use this terminal")?,
        inputs: Inputs::start()?,
        editor: launch.editor.clone().unwrap_or_default(),
        app: App::new(launch),
        bus,
        query_service,
        queries: JoinSet::new(),
        keep,
        drawn: Instant::now(),
        due: Some(Instant::now()),
        intake: Intake::new(Instant::now()),
    };
    let status = match runner.serve().await {
        Err(_) if signal::is_terminal_gone() => Ok(signal::HUNG_UP),
        status => status,
    };
    runner.keep_draft();
    runner.app.gauge().into_iter().for_each(|gauge| gauge.cancelled.cancel());
    // One of them may be an undo that is being written.
    runner.queries.join_all().await;
    Ok((status?, runner.app.live.transcript.id.take()))
}

impl Runner {
    async fn serve(&mut self) -> anyhow::Result<u8> {
        let mut continued =
            unix::signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))?;
        let mut resized = unix::signal(SignalKind::window_change())?;
        loop {
            if self.intake.due().is_some_and(|due| due <= Instant::now()) {
                self.take_in();
            }
            if self.due.is_some_and(|due| due <= Instant::now()) {
                self.draw()?;
            }
            self.keep_draft();
            while !self.app.effects.is_empty() {
                let effect = self.app.effects.remove(0);
                if let Some(status) = self.carry_out(effect).await? {
                    return Ok(status);
                }
            }

            let wakes = [self.due, self.intake.due(), self.tick(), self.app.deadline()];
            let wake = wakes.into_iter().flatten().min();
            tokio::select! {
                biased;
                status = self.termination.status() => return Ok(status),
                // A stop from outside leaves the terminal to the shell.
                _ = continued.recv() => {
                    self.app.pacing.burst.prolong(Instant::now());
                    self.terminal.take_again()?;
                }
                batch = self.inputs.next() => match batch {
                    Some(batch) => self.app.inputs(&batch.inputs, batch.at),
                    None => return Ok(signal::HUNG_UP),
                },
                _ = resized.recv() => {}
                Some(found) = self.queries.join_next() => self.app.found(found?),
                () = tokio::time::sleep_until(wake.unwrap_or(self.drawn).into()), if wake.is_some() => {
                    self.wake();
                }
                event = self.bus.events.recv(), if self.intake.can_be_hurried() => {
                    self.intake.hold(event.context("the agent has stopped; the session so far is saved")?);
                    self.gather();
                    continue;
                }
            }
            self.due = Some(Instant::now());
        }
    }

    /// Time has passed. That was no pause in the typing if keys are still on their way.
    fn wake(&mut self) {
        let now = Instant::now();
        if !self.inputs.is_behind() {
            self.app.tick(now);
        } else if self.app.pacing.burst.deadline().is_some_and(|deadline| deadline <= now) {
            self.app.pacing.burst.prolong(now);
        }
    }

    fn keep_draft(&mut self) {
        if let Some(draft) = self.app.changed_draft() {
            (self.keep)(Kept::Draft(draft));
        }
    }

    fn gather(&mut self) {
        for _ in 0..self.bus.events.len() {
            self.bus.events.try_recv().into_iter().for_each(|event| self.intake.hold(event));
        }
    }

    fn take_in(&mut self) {
        self.gather();
        self.intake.release(Instant::now()).into_iter().for_each(|event| self.app.apply(event));
        self.due = Some(Instant::now());
    }

    fn draw(&mut self) -> std::io::Result<()> {
        let mut drawn = screen::Drawn::default();
        self.drawn = Instant::now();
        self.terminal.draw(|buffer| {
            drawn = screen::draw(buffer, &mut self.app);
            drawn.caret
        })?;
        self.due = drawn.is_unfinished.then(|| self.drawn + FRAME / 2);
        self.terminal.use_mouse(self.app.look.mouse)
    }

    /// When a gauge or the seconds next move, if either runs.
    fn tick(&self) -> Option<Instant> {
        let seconds = self.app.live.transcript.is_working().then_some(TICK);
        self.app.gauge().map(|_| TICK / 10).or(seconds).map(|period| self.drawn + period)
    }

    /// Gives the exit status, if this is the end.
    async fn carry_out(&mut self, effect: Effect) -> anyhow::Result<Option<u8>> {
        let Self { app, terminal, inputs, termination, .. } = self;
        let is_seen = !matches!(
            effect,
            Effect::Send(_) | Effect::Ask(_) | Effect::Remember(_) | Effect::Ring(_)
        );
        match effect {
            Effect::Send(command) => drop(self.bus.commands.send(command)),
            Effect::Ask(query) => {
                let query_service = self.query_service.clone();
                self.queries.spawn_blocking(move || query_service(query));
            }
            Effect::Remember(text) => (self.keep)(Kept::Sent(&text)),
            Effect::Ring(words) => terminal.ring(app.look.notify, &tr(words))?,
            Effect::Edit { name, text } => {
                let editing = terminal.lend(process::edit(&self.editor, &name, &text));
                match termination.unless_ended(inputs.pause(editing)).await {
                    Ok(edited) => app.edited(edited?),
                    Err(status) => return Ok(Some(status)),
                }
            }
            Effect::Run(arguments) => {
                let running = terminal.lend(process::run_self(&arguments));
                match termination.unless_ended(inputs.pause(running)).await {
                    Ok(outcome) => app.notice = outcome?.err().map(|error| format!("{error:#}")),
                    Err(status) => return Ok(Some(status)),
                }
            }
            Effect::Copy { name, text } => app.notice = Some(copy(terminal, &name, &text).await?),
            Effect::Suspend => terminal.suspend()?,
            Effect::Redraw => terminal.take_again()?,
            Effect::Quit => return Ok(Some(0)),
        }
        if is_seen {
            self.due = Some(Instant::now());
        }
        Ok(None)
    }
}

/// Says how that went.
async fn copy(terminal: &mut Terminal, name: &str, text: &str) -> std::io::Result<String> {
    let is_sent = terminal.copy(text)?;
    Ok(match process::copy(text).await {
        Some(tool) => format!("Copied {name}, with {tool}."),
        None if is_sent => format!("Asked the terminal to copy {name}; some refuse that."),
        None => "Not copied: too long for a terminal, and there is no clipboard tool.".into(),
    })
}

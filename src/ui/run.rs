//! The screen's loop, and all of its I/O.
//!
//! A frame is drawn only when something has changed: at once for a key, and at the intake's rate
//! for events. While nothing happens no timer runs.

use std::time::{Duration, Instant};

use anyhow::Context;
use clap::ValueEnum;
use tokio::signal::unix::{self, SignalKind};
use tokio::task::JoinSet;

use super::app::App;
use super::inputs::Inputs;
use super::intake::{FRAME, Intake};
use super::launch::{Kept, Launch, QueryService};
use super::layer::{Io, Owner};
use super::panes::Seen;
use super::screen;
use super::terminal::Terminal;
use crate::bus::{FrontEnd, QueryResult};
use crate::config::Appearance;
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
    queries: JoinSet<(Owner, anyhow::Result<QueryResult>)>,
    keep: Box<dyn FnMut(Kept)>,
    editor: String,
    drawn: Instant,
    /// The latest frame had a progress bar.
    is_animated: bool,
    /// When the next frame is due, if one is.
    due: Option<Instant>,
    intake: Intake,
}

/// Runs the screen. Returns the exit status, and the session's id if one began.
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
        is_animated: false,
        due: Some(Instant::now()),
        intake: Intake::new(Instant::now()),
    };
    let status = match runner.serve().await {
        Err(_) if signal::is_terminal_gone() => Ok(signal::HUNG_UP),
        status => status,
    };
    runner.keep_draft();
    runner.app.close_layers(|_| true);
    // One of them may be an undo that is being written.
    runner.queries.join_all().await;
    Ok((status?, runner.app.state().live.transcript.id.clone()))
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
            while let Some(io) = self.app.next_io() {
                if let Some(status) = self.carry_out(io).await? {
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
                    self.app.prolong_burst(Instant::now());
                    self.terminal.take_again()?;
                }
                batch = self.inputs.next() => match batch {
                    Some(batch) => self.app.inputs(&batch.inputs, batch.at),
                    None => return Ok(signal::HUNG_UP),
                },
                _ = resized.recv() => {}
                Some(found) = self.queries.join_next() => {
                    let (owner, result) = found?;
                    self.app.found(owner, result);
                }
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
        } else if self.app.burst().deadline().is_some_and(|deadline| deadline <= now) {
            self.app.prolong_burst(now);
        }
    }

    fn keep_draft(&mut self) {
        if let Some(draft) = self.app.changed_draft() {
            (self.keep)(Kept::Draft(draft));
        }
    }

    fn gather(&mut self) {
        for _ in 0..self.bus.events.len() {
            if let Ok(event) = self.bus.events.try_recv() {
                self.intake.hold(event);
            }
        }
    }

    fn take_in(&mut self) {
        self.gather();
        for event in self.intake.release(Instant::now()) {
            self.app.apply(event);
        }
        self.due = Some(Instant::now());
    }

    fn draw(&mut self) -> std::io::Result<()> {
        let mut seen = Seen::default();
        self.drawn = Instant::now();
        self.terminal.draw(|buffer| {
            seen = screen::draw(buffer, &self.app);
            seen.caret
        })?;
        self.due = seen.is_unfinished.then(|| self.drawn + FRAME / 2);
        self.is_animated = seen.is_animated;
        self.app.drawn(seen, Instant::now());
        self.terminal.use_mouse(self.app.state().look.mouse)
    }

    /// When a progress bar or the seconds in the status bar next move, if either runs.
    fn tick(&self) -> Option<Instant> {
        let seconds = self.app.state().is_working().then_some(TICK);
        self.is_animated.then_some(TICK / 10).or(seconds).map(|period| self.drawn + period)
    }

    /// Does one piece of I/O. Returns the exit status if the screen is to close.
    async fn carry_out(&mut self, io: Io) -> anyhow::Result<Option<u8>> {
        let Self { app, terminal, inputs, termination, .. } = self;
        let look = app.state().look;
        let is_seen = !matches!(io, Io::Send(_) | Io::Ask(..) | Io::Remember(_) | Io::Ring(_));
        match io {
            Io::Send(command) => _ = self.bus.commands.send(command),
            Io::Ask(owner, query) => {
                let query_service = self.query_service.clone();
                self.queries.spawn_blocking(move || (owner, query_service(query)));
            }
            Io::Remember(text) => (self.keep)(Kept::Sent(&text)),
            Io::Ring(words) => terminal.ring(look.notify, &tr(words))?,
            Io::Edit { owner, name, text } => {
                let editing = terminal.lend(process::edit(&self.editor, &name, &text));
                match termination.unless_ended(inputs.pause(editing)).await {
                    Ok(edited) => app.edited(owner, edited?),
                    Err(status) => return Ok(Some(status)),
                }
            }
            Io::Run(subcommand) => {
                let arguments = arguments(subcommand, look);
                let running = terminal.lend(process::run_self(&arguments));
                match termination.unless_ended(inputs.pause(running)).await {
                    Ok(outcome) => app.set_notice(outcome?.err().map(|error| format!("{error:#}"))),
                    Err(status) => return Ok(Some(status)),
                }
            }
            Io::Copy { name, text } => app.set_notice(Some(copy(terminal, &name, &text).await?)),
            Io::Suspend => terminal.suspend()?,
            Io::Redraw => terminal.take_again()?,
            Io::Quit => return Ok(Some(0)),
        }
        if is_seen {
            self.due = Some(Instant::now());
        }
        Ok(None)
    }
}

/// The arguments for another stepglass, which is to look as this one does.
fn arguments(subcommand: &str, look: Appearance) -> Vec<String> {
    let values = [
        ("theme", look.theme.to_possible_value()),
        ("colors", look.depth.to_possible_value()),
        ("language", look.language.to_possible_value()),
    ];
    let flags = values
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?.get_name())));
    [subcommand.into()].into_iter().chain(flags).collect()
}

/// Copies `text` to the clipboard, and returns a notice of how that went.
async fn copy(terminal: &mut Terminal, name: &str, text: &str) -> std::io::Result<String> {
    let is_sent = terminal.copy(text)?;
    Ok(match process::copy(text).await {
        Some(tool) => format!("Copied {name}, with {tool}."),
        None if is_sent => {
            format!("Asked the terminal to copy {name}; not every terminal allows that.")
        }
        None => "Not copied: too long for a terminal, and there is no clipboard tool.".into(),
    })
}

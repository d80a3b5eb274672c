//! The screen's loop, and all of its I/O.
//!
//! A frame is drawn only when something has changed: at once for a key, and at the intake's rate
//! for events. While nothing happens no timer runs.

use std::time::{Duration, Instant};

use anyhow::Context;
use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::app::App;
use super::inputs::Inputs;
use super::intake::{FRAME, Intake};
use super::keymap::value_name;
use super::launch::{Kept, Launch, QueryService};
use super::layer::{Io, Owner, Response};
use super::panes::Seen;
use super::screen;
use super::terminal::Terminal;
use crate::bus::{Event, FrontEnd, QueryResult};
use crate::config::Appearance;
use crate::locale::t;
use crate::process;
use crate::signal::{self, Termination};

/// The time between frames that only move the seconds in the status bar.
const TICK: Duration = Duration::from_secs(1);

/// The app, and all that connects it to the terminal and the agent.
struct Runner {
    app: App,
    events: UnboundedReceiver<Event>,
    terminal: Terminal,
    inputs: Inputs,
    termination: Termination,
    query_service: QueryService,
    queries: JoinSet<(Owner, anyhow::Result<QueryResult>)>,
    keep: Box<dyn FnMut(Kept)>,
    editor: String,
    project: String,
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
        project: launch.project.clone(),
        app: App::new(launch, bus.commands),
        events: bus.events,
        query_service,
        queries: JoinSet::new(),
        keep,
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
        let mut continued = unix::signal(SignalKind::from_raw(Signal::CONT.as_raw()))?;
        let mut resized = unix::signal(SignalKind::window_change())?;
        loop {
            if self.intake.due().is_some_and(|due| due <= Instant::now()) {
                self.take_in();
            }
            if self.due.is_some_and(|due| due <= Instant::now()) {
                self.draw()?;
            }
            self.keep_draft();
            while let Some((owner, io)) = self.app.next_io() {
                if let Some(status) = self.carry_out(owner, io).await? {
                    return Ok(status);
                }
            }

            let wake =
                [self.due, self.intake.due(), self.app.deadline()].into_iter().flatten().min();
            tokio::select! {
                biased;
                status = self.termination.status() => return Ok(status),
                // A stop from outside leaves the terminal to the shell.
                _ = continued.recv() => {
                    self.app.prolong_burst(Instant::now());
                    self.terminal.take_again()?;
                }
                batch = self.inputs.next() => match batch {
                    Some(batch) if batch.is_only_focus() => {
                        batch.inputs.into_iter().for_each(|input| self.app.input(input));
                        continue;
                    }
                    Some(batch) => self.app.inputs(&batch.inputs, batch.at),
                    None => return Ok(signal::HUNG_UP),
                },
                _ = resized.recv() => {}
                Some(found) = self.queries.join_next() => {
                    let (owner, result) = found?;
                    self.app.receive(owner, Response::Query(result));
                }
                () = tokio::time::sleep_until(wake.unwrap_or_else(Instant::now).into()), if wake.is_some() => {
                    self.wake();
                }
                event = self.events.recv(), if self.intake.can_be_hurried() => {
                    self.intake.hold(event.context("the agent has stopped; the session so far is saved")?);
                    self.gather();
                    continue;
                }
            }
            self.due = Some(Instant::now());
        }
    }

    /// Lets the app act on the time that has passed. That was no pause in the typing if keys are still on their way.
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
            (self.keep)(Kept::Draft(&draft));
        }
    }

    /// Hands the events that have arrived to the intake.
    fn gather(&mut self) {
        for _ in 0..self.events.len() {
            if let Ok(event) = self.events.try_recv() {
                self.intake.hold(event);
            }
        }
    }

    /// Applies the events that the intake holds.
    fn take_in(&mut self) {
        self.gather();
        for event in self.intake.release(Instant::now()) {
            self.app.apply(event);
        }
        self.due = Some(Instant::now());
    }

    fn draw(&mut self) -> std::io::Result<()> {
        let mut seen = Seen::default();
        let start = Instant::now();
        self.terminal.draw(|buffer| {
            seen = screen::draw(buffer, &self.app);
            seen.caret
        })?;
        self.due = match seen {
            Seen { is_unfinished: true, .. } => Some(start + FRAME / 2),
            Seen { is_animated: true, .. } => Some(start + TICK / 10),
            _ if self.app.state().agent.preparation.is_some() => Some(start + TICK / 2),
            _ => self.app.state().is_working().then_some(start + TICK),
        };
        self.app.drawn(seen, Instant::now());
        self.terminal.use_mouse(self.app.state().look().mouse)
    }

    /// Does one piece of I/O for `owner`. Returns the exit status if the screen is to close.
    async fn carry_out(&mut self, owner: Owner, io: Io) -> anyhow::Result<Option<u8>> {
        let Self { app, terminal, inputs, termination, .. } = self;
        let look = app.state().look();
        if !matches!(io, Io::Ask(_) | Io::Remember(_) | Io::Ring(_)) {
            self.due = Some(Instant::now());
        }
        match io {
            Io::Ask(query) => {
                let query_service = self.query_service.clone();
                self.queries.spawn_blocking(move || (owner, query_service(query)));
            }
            Io::Remember(text) => (self.keep)(Kept::Sent(&text)),
            Io::Ring(alert) => terminal.ring(&alert, look.notify, &self.project)?,
            Io::Edit { name, text } => {
                let editing = terminal.lend(process::edit(&self.editor, &name, &text));
                match termination.unless_ended(inputs.pause(editing)).await {
                    Ok(edited) => app.receive(owner, Response::Editor(edited?)),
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
                if subcommand != "tour" {
                    app.reload();
                }
            }
            Io::Copy { name, text } => {
                let has_asked = terminal.copy(&text)?;
                app.set_notice(Some(match process::copy(&text).await {
                    Some(tool) => t!("copy-done", name, tool),
                    None if has_asked => t!("copy-asked", name),
                    None => t!("copy-too-long"),
                }));
            }
            Io::Suspend => terminal.suspend()?,
            Io::Redraw => terminal.take_again()?,
            Io::Quit => return Ok(Some(0)),
        }
        Ok(None)
    }
}

/// The arguments for another stepglass, which is to look as this one does.
fn arguments(subcommand: &str, look: Appearance) -> Vec<String> {
    let theme = format!("--theme={}", value_name(look.theme));
    let colors = format!("--colors={}", value_name(look.depth));
    vec![subcommand.into(), theme, colors, format!("--language={}", value_name(look.language))]
}

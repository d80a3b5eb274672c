//! The full screen. It knows the bus, and nothing of the agent behind it.
//!
//! A frame is drawn only when something has changed: at once for a key, and at a bounded rate for
//! events, all of which are taken in first. While nothing happens no timer runs.

mod app;
mod gate;
mod keymap;
mod markdown;
mod panes;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod transcript;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::task::JoinSet;

use crate::bus::{Event, Found, FrontEnd, ModelInfo, Query};
use crate::signal::Termination;
use app::{App, Effect};
use terminal::Terminal;

const FRAME: Duration = Duration::from_millis(20);
/// For the seconds in the status bar.
const TICK: Duration = Duration::from_secs(1);

/// What the screen knows before the first event.
pub struct Launch {
    pub project: String,
    pub config_file: String,
    pub model: Option<ModelInfo>,
    pub max_steps: u32,
    /// A few words, unless every change and command is asked for.
    pub mode: Option<&'static str>,
    pub history: Vec<Event>,
}

/// Answers queries about past sessions. It may block.
pub type Librarian = Arc<dyn Fn(Query) -> anyhow::Result<Found> + Send + Sync>;

/// Gives the exit status, and the session's id if one began.
pub async fn run(
    launch: Launch,
    mut bus: FrontEnd,
    librarian: Librarian,
) -> anyhow::Result<(u8, Option<String>)> {
    let mut termination = Termination::listen()?;
    let mut terminal = Terminal::take().context("cannot use this terminal")?;
    let mut inputs = terminal::inputs()?;
    let mut app = App::new(launch);
    let mut queries = JoinSet::new();
    let mut drawn = Instant::now();
    // When the next frame is due, if one is.
    let mut due = Some(drawn);
    let status = 'run: loop {
        if due.is_some_and(|due| due <= Instant::now()) {
            for _ in 0..bus.events.len() {
                bus.events.try_recv().into_iter().for_each(|event| app.apply(event));
            }
            let mut unfinished = false;
            drawn = Instant::now();
            terminal.draw(|frame| unfinished = screen::draw(frame, &mut app))?;
            due = unfinished.then(|| drawn + FRAME / 2);
        }
        for effect in app.effects.drain(..) {
            match effect {
                Effect::Send(command) => drop(bus.commands.send(command)),
                Effect::Ask(query) => {
                    let librarian = Arc::clone(&librarian);
                    queries.spawn_blocking(move || librarian(query));
                }
                Effect::Quit => break 'run 0,
            }
        }
        let tick = app.live.transcript.is_working().then(|| drawn + TICK);
        let wake = [due, tick, app.gate.deadline()].into_iter().flatten().min();
        tokio::select! {
            biased;
            status = termination.status() => break status,
            input = inputs.recv() => {
                app.input(input.context("the terminal has closed")?);
                while let Ok(input) = inputs.try_recv() {
                    app.input(input);
                }
            }
            Some(found) = queries.join_next() => app.found(found?),
            () = tokio::time::sleep_until(wake.unwrap_or(drawn).into()), if wake.is_some() => {
                app.tick(Instant::now());
            }
            // With a frame due anyway, events wait for it and wake nobody.
            event = bus.events.recv(), if due.is_none() => {
                app.apply(event.context("the agent has stopped; the session so far is saved")?);
                due = Some(drawn + FRAME);
                continue;
            }
        }
        due = Some(Instant::now());
    };
    Ok((status, app.live.transcript.id.take()))
}

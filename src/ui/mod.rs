//! The full screen. It knows the bus, and nothing of the agent behind it.
//!
//! A frame is drawn only when something has changed: at once for a key, and at a bounded rate for
//! events, all of which are taken in first. While nothing happens no timer runs.

mod app;
mod gate;
mod jobs;
mod keymap;
mod markdown;
mod palette;
mod panes;
mod review;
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
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use crate::bus::{Approve, Event, Found, FrontEnd, ModelInfo, Query};
use crate::config::{Look, Template};
use crate::locale::tr;
use crate::signal::Termination;
use app::{App, Effect};
use terminal::{Inputs, Terminal};

pub use keymap::remap;

const FRAME: Duration = Duration::from_millis(20);
/// For the seconds in the status bar.
const TICK: Duration = Duration::from_secs(1);

/// What the screen knows before the first event.
#[derive(Default)]
pub struct Launch {
    pub project: String,
    pub is_tour: bool,
    pub plan: bool,
    pub look: Look,
    pub model: Option<ModelInfo>,
    pub max_steps: u32,
    pub approve: Approve,
    pub dry_run: bool,
    /// The command of the user's editor.
    pub editor: Option<String>,
    /// What the user has to know before they begin.
    pub notices: Vec<String>,
    pub history: Vec<Event>,
    /// Those that were sent in this project, latest last.
    pub prompts: Vec<String>,
    pub draft: Option<String>,
    pub templates: Vec<Template>,
}

/// What the user has typed, and is not to lose.
pub enum Kept<'a> {
    Draft(&'a str),
    Sent(&'a str),
}

/// Answers queries about past work. It may block.
pub type Librarian = Arc<dyn Fn(Query) -> anyhow::Result<Found> + Send + Sync>;

/// Gives the exit status, and the session's id if one began.
pub async fn run(
    launch: Launch,
    mut bus: FrontEnd,
    librarian: Librarian,
    mut keep: Box<dyn FnMut(Kept)>,
) -> anyhow::Result<(u8, Option<String>)> {
    let mut termination = Termination::listen()?;
    let mut continued = signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))?;
    let mut terminal = Terminal::take(launch.look.depth).context("cannot use this terminal")?;
    let mut inputs = Inputs::start()?;
    let editor = launch.editor.clone().unwrap_or_default();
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
            terminal.use_mouse(app.look.mouse)?;
            due = unfinished.then(|| drawn + FRAME / 2);
        }
        app.changed_draft().into_iter().for_each(|draft| keep(Kept::Draft(draft)));
        while let Some(effect) = (!app.effects.is_empty()).then(|| app.effects.remove(0)) {
            match effect {
                Effect::Send(command) => drop(bus.commands.send(command)),
                Effect::Ask(query) => {
                    let librarian = Arc::clone(&librarian);
                    queries.spawn_blocking(move || librarian(query));
                }
                Effect::Edit { name, text } => {
                    let editing =
                        termination.unless_ended(crate::process::edit(&editor, &name, &text));
                    match terminal.lend(editing).await? {
                        Ok(edited) => app.edited(edited),
                        Err(status) => break 'run status,
                    }
                    due = Some(Instant::now());
                }
                Effect::Copy { name, text } => {
                    let is_sent = terminal.copy(&text)?;
                    app.notice = Some(match crate::process::copy(&text).await {
                        Some(tool) => format!("Copied {name}, with {tool}."),
                        None if is_sent => {
                            format!("Asked the terminal to copy {name}; some refuse that.")
                        }
                        None => {
                            "Not copied: too long for a terminal, and there is no clipboard tool."
                                .into()
                        }
                    });
                    due = Some(Instant::now());
                }
                Effect::Remember(text) => keep(Kept::Sent(&text)),
                Effect::Ring(words) => terminal.ring(app.look.notify, &tr(words))?,
                Effect::Suspend | Effect::Redraw => {
                    if effect == Effect::Suspend {
                        terminal.suspend()?
                    } else {
                        terminal.take_again()?
                    }
                    due = Some(Instant::now());
                }
                Effect::Run(arguments) => {
                    match terminal
                        .lend(termination.unless_ended(crate::process::run_self(&arguments)))
                        .await?
                    {
                        Ok(outcome) => app.notice = outcome.err().map(|error| format!("{error:#}")),
                        Err(status) => break 'run status,
                    }
                    due = Some(Instant::now());
                }
                Effect::Quit => break 'run 0,
            }
        }
        let tick = app.gauge().map(|_| drawn + TICK / 10).or(app
            .live
            .transcript
            .is_working()
            .then(|| drawn + TICK));
        let wake = [due, tick, app.gate.deadline()].into_iter().flatten().min();
        tokio::select! {
            biased;
            status = termination.status() => break status,
            // A stop from outside leaves the terminal to the shell.
            _ = continued.recv() => terminal.take_again()?,
            batch = inputs.next() => {
                app.inputs(batch.context("the terminal has closed")?);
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
    app.gauge().into_iter().for_each(|gauge| gauge.cancelled.cancel());
    // One of them may be an undo that is being written.
    queries.join_all().await;
    Ok((status, app.live.transcript.id.take()))
}

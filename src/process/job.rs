//! One command in a terminal of its own. A task looks after it from its start to its end, whatever
//! the agent is doing meanwhile.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::Signal;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep_until, timeout};

use super::family::{self, ProcessState};
use super::meter::Meter;
use super::pty::{Pty, SIZE};
use super::{DRAIN_TIME, Exit, Invocation, Output, SAMPLE_INTERVAL, Spool};
use crate::bus::{Delta, Event, JobCommand, JobState, JobView};

/// How long it has to be silent before it may be taken to wait for input. Later looks come ever more rarely.
const QUIET: Duration = Duration::from_millis(400);
/// The same where only its last line says so, as it may be waiting for the network.
const DOUBTFUL_QUIET: Duration = Duration::from_secs(8);
/// Between being asked to end and being killed.
const GRACE: Duration = Duration::from_millis(500);
const RAW_BYTES: usize = 64 << 10;
/// Written to its terminal at a time.
const INPUT_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Job(Arc<Shared>);

struct Shared {
    pty: Pty,
    mark: String,
    state: Mutex<State>,
    /// Tells the task that the state has something for it.
    nudge: Notify,
    ended: Notify,
}

pub struct State {
    /// All of what the user is shown but the output.
    pub view: JobView,
    pub output: Output,
    pub exit: Option<Exit>,
    /// When it last printed or was sent something.
    pub active: Instant,
    /// It has printed since the model was last told.
    pub has_news: bool,
    /// Something that it had put in the background was ended with it.
    pub left_some: bool,
    /// The model knows that it has ended.
    pub end_is_told: bool,
    pub is_attached: bool,
    pub is_sandboxed: bool,
    /// It was told to stop while it ran.
    pub is_stopping: bool,
    was_typed_at: bool,
    input: VecDeque<u8>,
    /// Its latest bytes, and how many of those an attached screen has had.
    raw: (Vec<u8>, usize),
}

impl Job {
    pub(super) fn start(
        invocation: Invocation,
        view: JobView,
        mark: String,
        spool: Spool,
        events: UnboundedSender<Event>,
    ) -> io::Result<Self> {
        let (pty, terminal, name) = Pty::open()?;
        // Opened by the leader of a session, a terminal becomes that session's own.
        let mut command = invocation.shell(&[
            "/bin/sh".as_ref(),
            "-c".as_ref(),
            r#": <"$0"; exec "$@""#.as_ref(),
            name.as_os_str(),
        ]);
        command
            .stdin(terminal.try_clone()?)
            .stdout(terminal.try_clone()?)
            .stderr(terminal.try_clone()?);
        command
            .env(family::MARK, &mark)
            .env("TERM", "xterm-256color")
            .env_remove("COLUMNS")
            .env_remove("LINES");
        // Nobody is there to turn the pages.
        command.envs(["PAGER", "GIT_PAGER", "MANPAGER"].map(|name| (name, "cat")));
        let child = invocation.confined(&[&name, Path::new("/dev/tty")], || {
            CommandWrap::from(command).wrap(ProcessSession).spawn()
        })?;
        let meter = Meter::start(child.id(), invocation.activity);
        let state = State {
            view: JobView { pid: child.id().unwrap_or(0), ..view },
            output: Output::spooling(spool),
            exit: None,
            active: Instant::now(),
            has_news: false,
            left_some: false,
            end_is_told: false,
            is_attached: false,
            is_sandboxed: invocation.sandbox.is_some(),
            is_stopping: false,
            was_typed_at: false,
            input: VecDeque::new(),
            raw: Default::default(),
        };
        let job = Self(Arc::new(Shared {
            pty,
            mark,
            state: state.into(),
            nudge: Notify::new(),
            ended: Notify::new(),
        }));
        tokio::spawn(job.clone().supervise(child, meter, terminal, events));
        Ok(job)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and has the user shown that.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.0.nudge.notify_one();
    }

    pub fn handle_command(&self, command: JobCommand) {
        self.update(|state| match command {
            JobCommand::Attach { rows, columns } => {
                (state.is_attached, state.raw.1) = (true, 0);
                self.0.pty.resize((rows, columns));
            }
            JobCommand::Detach => {
                (state.is_attached, state.active) = (false, Instant::now());
                self.0.pty.resize(SIZE);
            }
            JobCommand::Keys(keys) => {
                state.was_typed_at = true;
                state.input.extend(keys);
                state.stir();
            }
            JobCommand::Stop => state.is_stopping |= state.exit.is_none(),
            JobCommand::Stay(stays) => state.view.stays = stays,
        });
    }

    /// Waits until it has ended, or `enough` says so.
    pub async fn until(&self, mut enough: impl FnMut(&State) -> bool) {
        loop {
            let ended = self.0.ended.notified();
            let is_over = {
                let state = self.state();
                state.exit.is_some() || enough(&state)
            };
            if is_over || timeout(SAMPLE_INTERVAL, ended).await.is_ok() {
                return;
            }
        }
    }

    pub async fn ended(&self) {
        let ended = self.0.ended.notified();
        if self.state().exit.is_none() {
            ended.await;
        }
    }

    /// Ends it and all that it has started.
    pub async fn stop(&self) {
        self.handle_command(JobCommand::Stop);
        self.until(|_| false).await;
    }

    pub(super) fn mark(&self) -> &str {
        &self.0.mark
    }

    pub(super) fn pty(&self) -> &Pty {
        &self.0.pty
    }

    /// The command's end of the `terminal` is held open, as it may close its own and come back through `/dev/tty`.
    async fn supervise(
        self,
        mut child: Box<dyn ChildWrapper>,
        mut meter: Meter,
        terminal: std::fs::File,
        events: UnboundedSender<Event>,
    ) {
        let (pty, leader) = (&self.0.pty, self.state().view.pid);
        let is_ours = |mark: &str| mark == self.0.mark;
        let show = || _ = events.send(Event::Live(Delta::Job(self.state().show())));
        let take = |meter: &Meter, bytes: &[u8]| {
            // The terminal adds a return to each line, and echoes what is typed.
            let added = memchr::memchr_iter(b'\n', bytes).count();
            let mut state = self.state();
            meter.add_printed(if state.was_typed_at {
                0
            } else {
                bytes.len().saturating_sub(added)
            });
            state.take(bytes);
        };
        let mut buffer = vec![0; 64 << 10];
        let (mut is_open, mut show_at, mut looked) = (true, Some(Instant::now()), Instant::now());
        let (mut kill_at, mut doomed) = (None, Vec::new());
        let exit = loop {
            let (input, look_at) = {
                let state = self.state();
                if state.is_stopping && kill_at.is_none() {
                    doomed = family::members(Some(leader), Some(&is_ours));
                    family::signal(Some(leader), &doomed, Signal::TERM);
                    kill_at = Some(Instant::now() + GRACE);
                }
                let longest = Duration::from_secs(if state.view.is_awaited { 1 } else { 30 });
                let look_at = looked.max(state.active)
                    + looked.saturating_duration_since(state.active).clamp(QUIET, longest);
                (
                    Vec::from_iter(state.input.iter().copied().take(INPUT_BYTES)),
                    Some(look_at).filter(|_| state.view.state == JobState::Running),
                )
            };
            let due = async |moment: Option<Instant>| match moment {
                Some(moment) => sleep_until(moment).await,
                None => std::future::pending().await,
            };
            tokio::select! {
                status = async { meter.until_exit().await; child.inner_mut().wait().await } => break status.map_or(Exit::Code(-1), Exit::from),
                () = due(kill_at) => break Exit::Signal(Signal::KILL.as_raw()),
                () = due(show_at) => {
                    show_at = None;
                    show();
                    continue;
                }
                () = due(look_at) => {
                    looked = Instant::now();
                    let Some(waiting) = self.waiting(leader) else { continue };
                    self.state().view.state = waiting;
                }
                () = self.0.nudge.notified() => show_at = Some(Instant::now()),
                written = pty.write(&input), if !input.is_empty() => drop(self.state().input.drain(..written.unwrap_or(input.len()))),
                count = pty.read(&mut buffer), if is_open => {
                    is_open = count > 0;
                    take(&meter, &buffer[..count]);
                    tokio::task::yield_now().await;
                }
            }
            let pause =
                if self.state().is_attached { SAMPLE_INTERVAL / 10 } else { SAMPLE_INTERVAL };
            show_at.get_or_insert_with(|| Instant::now() + pause);
        };
        drop(terminal);
        pty.drain(&mut buffer, DRAIN_TIME, |bytes| take(&meter, bytes)).await;
        family::signal(None, &doomed, Signal::KILL);
        // A daemon that it has started on purpose is left until stepglass ends.
        let left_some = family::kill(Some(leader), kill_at.is_some().then_some(&is_ours));
        let _ = timeout(DRAIN_TIME, child.inner_mut().wait()).await;
        drop(meter);
        self.update(|state| {
            state.view.state = JobState::Ended(if state.is_stopping {
                "stopped".into()
            } else {
                exit.describe(Duration::ZERO).to_lowercase()
            });
            (state.exit, state.left_some) = (Some(exit), left_some);
        });
        show();
        self.0.ended.notify_waiters();
    }

    /// A line editor takes the terminal out of line mode, and a password prompt turns its echo off.
    fn waiting(&self, leader: u32) -> Option<JobState> {
        let ((by_lines, echoes), prompt) =
            (self.0.pty.modes(), self.state().output.prompt().to_lowercase());
        let looks_like_a_prompt = [": ", "?", "? ", "> ", "] ", ") ", "：", "？"]
            .iter()
            .any(|ending| prompt.ends_with(ending));
        let waits = match family::process_state(leader) {
            ProcessState::Reading => true,
            ProcessState::Listening => {
                !by_lines
                    || !echoes
                    || (looks_like_a_prompt && self.state().active.elapsed() > DOUBTFUL_QUIET)
            }
            ProcessState::Resting | ProcessState::Working => false,
        };
        let asks_for_a_secret = ["password", "passphrase", "token", "secret", "密码"]
            .iter()
            .any(|word| prompt.contains(word));
        waits.then_some(JobState::Waiting { hidden: !echoes && (by_lines || asks_for_a_secret) })
    }
}

impl State {
    fn stir(&mut self) {
        self.active = Instant::now();
        if self.exit.is_none() {
            self.view.state = JobState::Running;
        }
    }

    fn take(&mut self, bytes: &[u8]) {
        self.stir();
        self.has_news |= !bytes.is_empty();
        self.input.extend(self.output.push(bytes).into_iter().flatten());
        let (raw, shown) = &mut self.raw;
        raw.extend(bytes);
        if raw.len() > 2 * RAW_BYTES {
            *shown = shown.saturating_sub(raw.drain(..raw.len() - RAW_BYTES).len());
        }
    }

    fn show(&mut self) -> JobView {
        let (raw, shown) = &mut self.raw;
        let raw = if self.is_attached {
            raw[std::mem::replace(shown, raw.len())..].to_vec()
        } else {
            Vec::new()
        };
        JobView { tail: self.output.tail(), raw, ..self.view.clone() }
    }
}

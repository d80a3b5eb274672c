//! One command in a terminal of its own. A task supervises it from its start to its end, whatever
//! the agent is doing meanwhile.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use process_wrap::tokio::ChildWrapper;
use rustix::process::Signal;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::meter::Meter;
use super::pty::{Pty, SIZE};
use super::{
    DRAIN_TIME, Exit, Invocation, Output, SAMPLE_INTERVAL, Spool, family, own_shell, unattended,
};
use crate::bus::{Delta, Event, JobCommand, JobState, JobView};
use crate::locale::t;
use crate::os;

/// How long it has to be silent before it may be taken to wait for input. Later looks come ever more rarely.
const QUIET: Duration = Duration::from_millis(400);
/// How long it has to be silent where only its last line says so, as it may be waiting for the network.
const DOUBTFUL_QUIET: Duration = Duration::from_secs(8);
/// The time between being asked to end and being killed.
const GRACE: Duration = Duration::from_millis(500);
/// How much of its latest output a screen gets on attaching.
const RAW_BYTES: usize = 64 << 10;
/// The most bytes that are written to its terminal at a time.
const INPUT_BYTES: usize = 1024;
const END_OF_INPUT: u8 = 0x04;
const PROMPT_ENDINGS: [&str; 8] = [": ", "?", "? ", "> ", "] ", ") ", "：", "？"];
const SECRET_WORDS: [&str; 5] = ["password", "passphrase", "token", "secret", "密码"];

/// A command that is running or has ended.
pub struct Job {
    pub(super) pty: Pty,
    /// The value of [`family::MARK`] in its environment.
    pub(super) mark: String,
    state: Mutex<State>,
    /// Tells the task that the state has something for it.
    nudge: Notify,
    ended: CancellationToken,
}

/// What is known of a job, and what it is still to be sent.
pub struct State {
    /// All of what the user is shown but the output.
    pub view: JobView,
    pub output: Output,
    pub exit: Option<Exit>,
    /// When it last printed or was sent something.
    pub active: Instant,
    /// Whether it has printed since the model was last told.
    pub has_news: bool,
    /// Whether something that it had put in the background was ended with it.
    pub left_some: bool,
    /// Whether the model knows that it has ended.
    pub end_is_told: bool,
    pub is_attached: bool,
    pub is_sandboxed: bool,
    /// Whether it was told to stop while it ran.
    pub is_stopping: bool,
    /// Whether the user's own shell has yet to get through its start-up files.
    pub is_starting: bool,
    /// The session that it belongs to, unless that is the open one.
    pub(super) other_session: Option<String>,
    was_typed_at: bool,
    input: VecDeque<u8>,
    /// Its latest bytes.
    raw: Vec<u8>,
    /// How many of `raw` an attached screen has had.
    raw_shown: usize,
}

impl Job {
    pub(super) fn start(
        invocation: Invocation,
        view: JobView,
        mark: String,
        spool: Spool,
        events: UnboundedSender<Event>,
    ) -> io::Result<Arc<Self>> {
        let (pty, terminal, name) = Pty::open()?;
        // Opened by the leader of a session, a terminal becomes that session's own.
        let wrapper = ["/bin/sh", "-c", r#": <"$0"; exec "$@""#].map(OsStr::new);
        let mut command = invocation.shell(&[&wrapper[..], &[name.as_os_str()]].concat());
        if let Some(shell) = invocation.own_shell {
            shell.instruct(&mut command, &invocation, terminal.try_clone()?, &name);
        } else {
            command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?);
            command.stderr(terminal.try_clone()?);
        }
        command.env(family::MARK, &mark).envs(unattended::pagers());
        if !invocation.is_typed {
            unattended::set_editors(&mut command, invocation.command);
        }
        command.env("TERM", "xterm-256color").env_remove("COLUMNS").env_remove("LINES");
        let child = super::spawn(command, invocation.sandbox)?;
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
            is_starting: invocation.own_shell.is_some(),
            other_session: None,
            was_typed_at: false,
            input: VecDeque::new(),
            raw: Vec::new(),
            raw_shown: 0,
        };
        let (nudge, ended) = (Notify::new(), CancellationToken::new());
        let job = Arc::new(Self { pty, mark, state: state.into(), nudge, ended });
        tokio::spawn(job.clone().supervise(child, meter, terminal, events));
        Ok(job)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        os::lock(&self.state)
    }

    /// Changes the state, and has the user shown that.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.nudge.notify_one();
    }

    pub fn handle_command(&self, command: JobCommand) {
        self.update(|state| match command {
            JobCommand::Attach { rows, columns } => {
                state.is_attached = true;
                state.raw_shown = 0;
                self.pty.resize((rows, columns));
            }
            JobCommand::Detach => {
                state.is_attached = false;
                state.active = Instant::now();
                self.pty.resize(SIZE);
            }
            JobCommand::Keys(keys) => {
                state.was_typed_at = true;
                state.input.extend(keys);
                state.mark_active();
            }
            JobCommand::Stop => state.is_stopping |= state.exit.is_none(),
            JobCommand::Stay(stays) => state.view.stays = stays,
        });
    }

    /// Waits until it has ended, or `enough` says so.
    pub async fn until(&self, mut enough: impl FnMut(&State) -> bool) {
        let mut is_over = |state: &State| state.exit.is_some() || enough(state);
        while !is_over(&self.state()) {
            let _ = timeout(SAMPLE_INTERVAL, self.ended()).await;
        }
    }

    /// Waits until it has ended.
    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    /// Ends it and all that it has started.
    pub async fn stop(&self) {
        self.handle_command(JobCommand::Stop);
        self.ended().await;
    }

    /// Passes input and output on until the command ends, and then ends all that it has started.
    /// The command's end of the `terminal` is held open, as it may close its own and come back through `/dev/tty`.
    async fn supervise(
        self: Arc<Self>,
        mut child: Box<dyn ChildWrapper>,
        mut meter: Meter,
        terminal: std::fs::File,
        events: UnboundedSender<Event>,
    ) {
        let (pty, leader) = (&self.pty, self.state().view.pid);
        let is_ours = |mark: &str| mark == self.mark;
        let show = || _ = events.send(Event::Live(Delta::Job(self.state().show())));
        let take = |meter: &Meter, bytes: &[u8]| meter.add_printed(self.state().take(bytes));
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
                let input = Vec::from_iter(state.input.iter().copied().take(INPUT_BYTES));
                (input, state.next_look(looked))
            };
            let due = async |moment: Option<Instant>| match moment {
                Some(moment) => sleep_until(moment).await,
                None => std::future::pending().await,
            };
            tokio::select! {
                exit = meter.wait(&mut *child) => break exit.unwrap_or(Exit::Code(-1)),
                () = due(kill_at) => break Exit::Signal(Signal::KILL.as_raw()),
                () = due(show_at) => {
                    show_at = None;
                    show();
                    continue;
                }
                () = due(look_at) => {
                    looked = Instant::now();
                    let Some(waiting) = self.waiting(leader) else { continue };
                    self.state().wait(waiting);
                }
                () = self.nudge.notified() => show_at = Some(Instant::now()),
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
            state.view.state = JobState::Ended(match exit {
                Exit::Code(code) if !state.is_stopping => t!("exit-with-status", code),
                Exit::Signal(signal) if !state.is_stopping => t!("exit-by-signal", signal),
                _ => t!("exit-stopped"),
            });
            state.exit = Some(exit);
            state.left_some = left_some;
        });
        show();
        self.ended.cancel();
    }

    /// The state of waiting for input, if it seems to be in that. A line editor takes the terminal
    /// out of line mode, and a password prompt turns its echo off.
    fn waiting(&self, leader: u32) -> Option<JobState> {
        let (by_lines, echoes) = self.pty.modes();
        let prompt = self.state().output.prompt().to_lowercase();
        let has_prompted = PROMPT_ENDINGS.iter().any(|ending| prompt.ends_with(ending))
            && self.state().active.elapsed() > DOUBTFUL_QUIET;
        let waits = family::reads_terminal(leader).unwrap_or(!by_lines || !echoes || has_prompted);
        let asks_for_a_secret = SECRET_WORDS.iter().any(|word| prompt.contains(word));
        waits.then_some(JobState::Waiting { hidden: !echoes && (by_lines || asks_for_a_secret) })
    }
}

impl State {
    /// How it has ended, if it has, in words for the model.
    pub fn ending(&self) -> Option<String> {
        let how = self.exit?.describe(Duration::ZERO).to_lowercase();
        Some(if self.is_stopping { "stopped".into() } else { how })
    }

    /// Notes that it waits for input. Nobody sees a question of a start-up file, so that gets Ctrl+D.
    fn wait(&mut self, waiting: JobState) {
        match self.is_starting {
            true => self.input.push_back(END_OF_INPUT),
            false => self.view.state = waiting,
        }
    }

    fn mark_active(&mut self) {
        self.active = Instant::now();
        if self.exit.is_none() {
            self.view.state = JobState::Running;
        }
    }

    /// When to look next whether it waits for input, if it was last `looked` at then.
    fn next_look(&self, looked: Instant) -> Option<Instant> {
        let longest = Duration::from_secs(if self.view.is_awaited { 1 } else { 30 });
        let pause = looked.saturating_duration_since(self.active).clamp(QUIET, longest);
        (self.view.state == JobState::Running).then_some(looked.max(self.active) + pause)
    }

    /// Takes in output, and returns how many of its bytes the command is sure to have written itself.
    fn take(&mut self, mut bytes: &[u8]) -> usize {
        self.mark_active();
        if self.is_starting {
            let Some(ready) = memchr::memchr(own_shell::READY, bytes) else { return 0 };
            (self.is_starting, bytes) = (false, &bytes[ready + 1..]);
        }
        self.has_news |= !bytes.is_empty();
        self.input.extend(self.output.push(bytes).into_iter().flatten());
        self.raw.extend(bytes);
        if self.raw.len() > 2 * RAW_BYTES {
            let dropped = self.raw.drain(..self.raw.len() - RAW_BYTES).len();
            self.raw_shown = self.raw_shown.saturating_sub(dropped);
        }
        // The terminal adds a return to each line, and echoes what is typed.
        if self.was_typed_at { 0 } else { bytes.len() - memchr::memchr_iter(b'\n', bytes).count() }
    }

    /// A view for the screen. An attached one gets the bytes that it has not had.
    fn show(&mut self) -> JobView {
        let unshown = if self.is_attached { &self.raw[self.raw_shown..] } else { &[] };
        self.raw_shown += unshown.len();
        JobView { tail: self.output.tail(), raw: unshown.to_vec(), ..self.view.clone() }
    }
}

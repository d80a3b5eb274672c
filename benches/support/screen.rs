//! The full screen in a pseudo-terminal of 160×45.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use super::{Home, binary, median};

const SIZE: (u16, u16) = (45, 160);
const PATIENCE: Duration = Duration::from_secs(60);
/// Longer than the pause between two frames.
const QUIET: Duration = Duration::from_millis(40);
const KEYS: usize = 41;

pub struct Screen {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    /// Each with when it came.
    output: Receiver<(Instant, Vec<u8>)>,
    terminal: vt100::Parser,
    /// When it was launched, or a key was last pressed.
    since: Instant,
}

impl Screen {
    pub fn open(home: &Home, model: &[String], flags: &[&str]) -> Result<Self> {
        let size = PtySize { rows: SIZE.0, cols: SIZE.1, ..PtySize::default() };
        let pty = native_pty_system().openpty(size)?;
        let mut command = CommandBuilder::new(binary());
        command.args(model);
        command.args(flags);
        command.cwd(&home.project);
        command.env_clear();
        for (name, value) in home.command().get_envs() {
            command.env(name, value.unwrap_or_default());
        }
        command.env("TERM", "xterm-256color");
        command.env("COLORTERM", "truecolor");

        let (mut reader, (sender, output)) = (pty.master.try_clone_reader()?, channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send((Instant::now(), buffer[..count].to_vec()));
            }
        });
        Ok(Self {
            keys: pty.master.take_writer()?,
            since: Instant::now(),
            child: pty.slave.spawn_command(command)?,
            output,
            terminal: vt100::Parser::new(SIZE.0, SIZE.1, 0),
        })
    }

    /// Presses `keys`, and gives the time until `text` is shown.
    pub fn go(&mut self, keys: &str, text: &str) -> Result<Duration> {
        ensure!(!self.terminal.screen().contents().contains(text), "{text:?} is there already");
        self.press(keys)?;
        self.wait_for(text)
    }

    /// Gives the time since the launch or the latest keys.
    pub fn wait_for(&mut self, text: &str) -> Result<Duration> {
        let mut at = self.since;
        while !self.terminal.screen().contents().contains(text) {
            at = self.read(PATIENCE).with_context(|| {
                format!("{text:?} never appeared:\n{}", self.terminal.screen().contents())
            })?;
        }
        Ok(at.saturating_duration_since(self.since))
    }

    /// The median time from a key to its frame. The two `keys` alternate, and each changes the screen.
    pub fn frame(&mut self, keys: [&str; 2]) -> Result<Duration> {
        let mut time = |key: usize| {
            while self.read(QUIET).is_some() {}
            self.press(keys[key % 2])?;
            Ok(self.read(PATIENCE).context("a key changed nothing")? - self.since)
        };
        (0..KEYS).map(&mut time).collect::<Result<_>>().map(median)
    }

    /// The most that was ever resident, in KiB. It needs Linux.
    pub fn peak_memory(&self) -> Result<u64> {
        super::peak_memory(self.child.process_id().context("it has ended")?)
    }

    pub fn press(&mut self, keys: &str) -> Result<()> {
        self.since = Instant::now();
        Ok(self.keys.write_all(keys.as_bytes())?)
    }

    fn read(&mut self, patience: Duration) -> Option<Instant> {
        let (at, bytes) = self.output.recv_timeout(patience).ok()?;
        self.terminal.process(&bytes);
        Some(at)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

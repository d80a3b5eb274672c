//! One launch: no hang while it runs, and no panic and no orphan when it ends.

use std::collections::VecDeque;
use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use super::stage::Stage;
use super::{keys, processes};
use crate::support::*;

/// The emulator's size, which the program's never passes.
pub const LARGEST: (u16, u16) = (170, 50);
const KEPT_MOVES: usize = 40;
/// Just over what tells a decision from typing.
const PAUSE: Duration = Duration::from_millis(300);
/// The terminal is raw from the start. Otherwise keys that come while an editor has it would be
/// turned into signals, or erase a part of an escape sequence.
const LAUNCHER: &str = r#"PATH=$SOAK_PATH stty raw -echo; exec "$0" "$@" 2> "$HOME/stderr""#;

pub struct Life<'a> {
    sandbox: &'a Sandbox,
    pty: Pty,
    flags: String,
    rows: u16,
    moves: VecDeque<String>,
    probes: usize,
}

impl<'a> Life<'a> {
    pub fn begin(stage: &'a Stage, flags: &[String]) -> Self {
        let launcher = ["-c", LAUNCHER, env!("CARGO_BIN_EXE_stepglass")].map(String::from);
        let pty = Pty::of("/bin/sh", &stage.sandbox, &[&launcher, flags].concat(), LARGEST);
        let mut life = Self {
            sandbox: &stage.sandbox,
            pty,
            flags: flags.join(" "),
            rows: LARGEST.1,
            moves: VecDeque::new(),
            probes: 0,
        };
        assert!(eventually(|| life.has_ended() || life.shows("help")), "hang: no first frame");
        life
    }

    pub fn pid(&self) -> Pid {
        self.pty.pid()
    }

    fn note(&mut self, what: String) {
        self.moves.push_back(what);
        self.moves.drain(..self.moves.len().saturating_sub(KEPT_MOVES));
    }

    pub fn press(&mut self, keys: &str) {
        self.note(format!("{keys:?}"));
        self.pty.write(keys);
    }

    /// Presses `key` and, after the pause that makes it count, `rest`.
    pub fn decide(&mut self, key: &str, rest: &str) {
        self.press(key);
        sleep(PAUSE);
        self.press(rest);
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) {
        self.note(format!("resize to {cols}×{rows}"));
        self.pty.resize(cols, rows);
        self.rows = rows;
    }

    pub fn shows(&self, text: &str) -> bool {
        self.pty.text().contains(text)
    }

    /// Gives whether `text` came in that time.
    pub fn watch_for(&mut self, text: &str, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        while Instant::now() < deadline && !self.has_ended() {
            sleep(Duration::from_millis(10));
            if self.shows(text) {
                return true;
            }
        }
        false
    }

    pub fn status_bar(&self) -> String {
        self.pty.screen().rows(0, u16::MAX).nth(usize::from(self.rows) - 1).unwrap()
    }

    fn has_ended(&mut self) -> bool {
        self.pty.status().is_some()
    }

    /// Leaves whatever is open, without cancelling the turn, and types a probe until it echoes. All
    /// earlier keys have then been read, and the probe is in the prompt. False if the program ended.
    pub fn reach_prompt(&mut self) -> bool {
        // Ctrl+C closes one layer. The paste keeps it from meeting an empty prompt, where it quits.
        let way_out = format!("{}\x03", keys::paste("x")).repeat(4);
        // The answer to a query may open a view on top of a probe, so there are several.
        for (shift, seconds) in [1, 2, 4, 8, 16, 32].into_iter().enumerate() {
            self.probes += 1;
            // Those of earlier lives are still in the chat.
            let probe = format!("#{}.{}#", self.pid().as_raw_nonzero(), self.probes);
            self.note(format!("probe {probe}"));
            // The emulator draws a joined emoji too wide, and that can spoil a cell which is not sent again.
            self.pty.write(&format!("{}{way_out}{}{probe}", keys::DETACH, "#".repeat(shift)));
            if self.watch_for(&probe, Duration::from_secs(seconds)) {
                return true;
            } else if self.has_ended() {
                return false;
            }
        }
        panic!("hang: no probe echoes");
    }

    /// With that signal or else as a user would, unless it has ended already.
    pub fn end(&mut self, signal: Option<Signal>) {
        let signal = signal.filter(|_| !self.has_ended());
        self.note(format!("end with {signal:?}"));
        match signal {
            Some(signal) => self.pty.signal(signal),
            // The tour is a second stepglass, and half-made decisions ask for a second try.
            None => (0..5).for_each(|_| self.quit()),
        }
        assert!(eventually(|| self.has_ended()), "hang: it does not end");
        let (status, was_killed) = (self.pty.status().unwrap(), signal == Some(Signal::KILL));
        let stderr = self.stderr();
        assert!(!stderr.contains("panicked"), "panic");
        if !was_killed {
            // Keys that were still on their way may have ended it ahead of the signal.
            let expected = [0, signal.map_or(0, |signal| 128 + signal.as_raw() as u32)];
            assert!(expected.contains(&status.exit_code()), "it ended badly: {status}");
        }
        processes::assert_none_left(self.sandbox, was_killed);
    }

    pub fn quit(&mut self) {
        if !self.has_ended() && self.reach_prompt() {
            self.press("\x03\x04\x04");
            let deadline = Instant::now() + Duration::from_secs(1);
            eventually(|| self.has_ended() || Instant::now() > deadline);
        }
    }

    fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.sandbox.home.join("stderr")).unwrap_or_default())
            .into()
    }
}

impl Drop for Life<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let moves = self.moves.make_contiguous().join("\n");
            let (screen, stderr) = (self.pty.text(), self.stderr());
            println!("stepglass {}\n{moves}\n{}\n{stderr}", self.flags, screen.trim_end());
        }
    }
}

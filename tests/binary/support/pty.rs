//! The binary in a pseudo-terminal, with an emulator that says what a user would see.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::*;
use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize};
use rustix::process::{Pid, Signal, kill_process};

use super::{Sandbox, Server, eventually};

/// A key with this much quiet on both sides is a deliberate one, even on a busy machine.
const PAUSE: Duration = Duration::from_millis(500);

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    last_press: Instant,
    /// The latest press was of one character, which the next must not turn into a word.
    was_single: bool,
}

impl Pty {
    /// At 160×45, ready for typing.
    pub fn open(sandbox: &Sandbox, server: &Server) -> Self {
        Self::open_with(sandbox, server, &[])
    }

    pub fn open_with(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Self {
        let flags = server.flags().into_iter().chain(flags.iter().map(|flag| flag.to_string()));
        Self::with(sandbox, &Vec::from_iter(flags), (160, 45))
    }

    pub fn with(sandbox: &Sandbox, arguments: &[String], size: (u16, u16)) -> Self {
        let pty = Self::of(env!("CARGO_BIN_EXE_stepglass"), sandbox, arguments, size);
        assert!(
            eventually(|| ["help", "帮助"].iter().any(|word| pty.text().contains(word))),
            "{}",
            pty.text()
        );
        pty
    }

    pub fn of(
        program: &str,
        sandbox: &Sandbox,
        arguments: &[String],
        (cols, rows): (u16, u16),
    ) -> Self {
        let size = PtySize { rows, cols, ..PtySize::default() };
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(&sandbox.project);
        command.env_clear();
        sandbox.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let output = Arc::new(Mutex::new((vt100::Parser::new(rows, cols, 0), Vec::new())));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&output));
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let mut output = shared.lock().unwrap();
                output.0.process(&buffer[..count]);
                output.1.extend(&buffer[..count]);
            }
        });
        let keys = pair.master.take_writer().unwrap();
        Self {
            master: pair.master,
            keys,
            child,
            output,
            last_press: Instant::now(),
            was_single: false,
        }
    }

    /// One character or Enter is a deliberate key, so it gets a pause on both sides. Several
    /// characters arrive at once, as typing or a paste does.
    pub fn press(&mut self, keys: &str) {
        let is_single = keys.chars().count() == 1 && !keys.contains(char::is_control);
        if is_single || self.was_single || keys == "\r" {
            std::thread::sleep(PAUSE.saturating_sub(self.last_press.elapsed()));
        }
        self.write(keys);
        self.was_single = is_single;
    }

    /// Presses each of `keys` deliberately.
    pub fn press_each(&mut self, keys: &str) {
        for key in keys.chars() {
            self.press(&key.to_string());
        }
    }

    /// Sends `keys` at once, however soon after the ones before.
    pub fn write(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.last_press = Instant::now();
    }

    pub fn send(&mut self, prompt: &str) {
        self.press(&format!("{prompt}\r"));
    }

    pub fn paste(&mut self, text: &str) {
        self.press(&format!("\x1b[200~{text}\x1b[201~"));
    }

    /// Presses `keys`, and waits for `text`.
    #[track_caller]
    pub fn go(&mut self, keys: &str, text: &str) {
        self.press(keys);
        self.expect(text);
    }

    /// The text of the latest request to copy.
    #[track_caller]
    pub fn copied(&self) -> String {
        assert!(eventually(|| self
            .bytes()
            .rsplit_once("\x1b]52;c;")
            .is_some_and(|title| title.1.contains('\x07'))));
        let bytes = self.bytes();
        let coded = bytes.rsplit_once("\x1b]52;c;").unwrap().1.split('\x07').next().unwrap();
        String::from_utf8(BASE64_STANDARD.decode(coded).unwrap()).unwrap()
    }

    /// Only the program's size changes: the emulator keeps room for the largest.
    pub fn resize(&self, cols: u16, rows: u16) {
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    pub fn screen(&self) -> vt100::Screen {
        self.output.lock().unwrap().0.screen().clone()
    }

    pub fn text(&self) -> String {
        self.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    /// Every byte that the terminal has been sent.
    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().1).into_owned()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        assert!(
            eventually(|| self.text().contains(text)),
            "{text:?} never appeared:\n{}",
            self.text()
        );
    }

    #[track_caller]
    pub fn expect_gone(&self, text: &str) {
        assert!(
            eventually(|| !self.text().contains(text)),
            "{text:?} never went:\n{}",
            self.text()
        );
    }

    /// The first cell of `text`, which has only narrow characters.
    #[track_caller]
    pub fn cell(&self, text: &str) -> vt100::Cell {
        self.expect(text);
        let screen = self.screen();
        let (rows, cols) = screen.size();
        let shows = |row, col, wanted: char| {
            screen
                .cell(row, col)
                .is_some_and(|cell| cell.contents().chars().next().unwrap_or(' ') == wanted)
        };
        let mut places = (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col)));
        let starts = |&(row, col): &(u16, u16)| {
            (col..).zip(text.chars()).all(|(col, character)| shows(row, col, character))
        };
        let (row, col) = places.find(starts).unwrap();
        screen.cell(row, col).unwrap().clone()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    /// Waits for the exit, checks that the terminal is as it was, and gives the exit status.
    #[track_caller]
    pub fn finish(&mut self) -> u32 {
        assert!(
            eventually(|| self.child.try_wait().unwrap().is_some()),
            "still running:\n{}",
            self.text()
        );
        let restored = || {
            let screen = self.screen();
            !screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor()
        };
        assert!(eventually(restored), "the screen was not restored");
        let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON"), "still in raw mode: {modes}");
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

//! Takes the terminal over, and gives it back on every way out.

use std::io::{self, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange,
    KeyboardEnhancementFlags, PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
};
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, queue, terminal};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use rustix::process::{Signal, kill_current_process_group};

use super::alert::Alert;
use crate::config::{ColorDepth, Notify};
use crate::os;

/// The codes that turn reports of buttons and the wheel off and on. crossterm's own command also asks for every movement.
const MOUSE: [&str; 2] = ["\x1b[?1000l\x1b[?1006l", "\x1b[?1000h\x1b[?1006h"];
/// The most columns and rows that are used, however large the window is.
const LARGEST: (u16, u16) = (2000, 500);
const LONGEST_COPY: usize = 512 << 10;

/// Whether the terminal is taken over. It is global, because the panic hook may run on any thread.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal, for as long as the screen has it.
pub struct Terminal {
    /// What the terminal shows, and the frame that is to follow.
    shown: Buffer,
    next: Buffer,
    depth: ColorDepth,
    has_mouse: bool,
}

impl Terminal {
    pub fn take(depth: ColorDepth) -> io::Result<Self> {
        // The palette handles NO_COLOR. crossterm's own handling would reset bold and reverse too.
        crossterm::style::force_color_output(true);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let taken =
            Self { shown: Buffer::default(), next: Buffer::default(), depth, has_mouse: false };
        enter().map(|()| taken)
    }

    /// Gives the terminal to another program while `work` runs.
    pub async fn lend<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        restore();
        let outcome = work.await;
        self.take_again().map(|()| outcome)
    }

    /// Takes the terminal back, whatever another program has done to it. The next frame is drawn in full.
    pub fn take_again(&mut self) -> io::Result<()> {
        restore();
        self.has_mouse = false;
        self.shown.reset();
        enter()
    }

    /// Stops this process as Ctrl+Z would, and returns once it goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        kill_current_process_group(Signal::TSTP)?;
        self.take_again()
    }

    pub fn use_mouse(&mut self, wanted: bool) -> io::Result<()> {
        match std::mem::replace(&mut self.has_mouse, wanted) == wanted {
            true => Ok(()),
            false => execute!(stdout(), Print(MOUSE[usize::from(wanted)])),
        }
    }

    /// Notifies the user, who works in the folder `project`.
    pub fn ring(&mut self, alert: &Alert, notify: Notify, project: &str) -> io::Result<()> {
        execute!(stdout(), Print(alert.sequence(notify, project, os::env_var)))
    }

    /// Asks the terminal to put `text` on the clipboard, unless that is more than terminals take.
    /// Returns whether it asked; no terminal confirms the copy.
    pub fn copy(&mut self, text: &str) -> io::Result<bool> {
        let fits = text.len() <= LONGEST_COPY;
        if fits {
            execute!(stdout(), Print(format!("\x1b]52;c;{}\x07", STANDARD.encode(text))))?;
        }
        Ok(fits)
    }

    /// Draws a frame with `paint`, which returns the caret. It fails once a panic on another thread has given the terminal back.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        if !TAKEN.load(Ordering::SeqCst) {
            return Err(io::Error::other("stepglass hit a bug; the session so far is saved"));
        }
        let (width, height) = terminal::size()?;
        let area = Rect::new(0, 0, width.min(LARGEST.0), height.min(LARGEST.1));
        // A frame goes out in one write.
        let mut bytes = Vec::new();
        if area != self.shown.area {
            self.shown = Buffer::empty(area);
            self.next = Buffer::empty(area);
            queue!(bytes, Clear(ClearType::All))?;
        }
        let caret = paint(&mut self.next);
        let changes = changes(&self.shown, &self.next);
        CrosstermBackend::new(&mut bytes)
            .draw(changes.iter().map(|(x, y, cell)| (*x, *y, cell)))?;
        match caret {
            Some(Position { x, y }) => queue!(bytes, Show, MoveTo(x, y))?,
            None => queue!(bytes, Hide)?,
        }
        let mut text = String::from_utf8_lossy(&bytes);
        if self.depth == ColorDepth::Basic {
            text = with_basic_colours(&text).into();
        }
        execute!(stdout(), Print(text))?;
        // The frame is out, so no key waits for this.
        std::mem::swap(&mut self.shown, &mut self.next);
        self.next.reset();
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// crossterm names even the first 16 colours as those of 256, which a basic terminal does not know.
fn with_basic_colours(frame: &str) -> String {
    // The highest go first, because the code of colour 1 is the start of that of colour 15.
    (0..16).rev().fold(frame.into(), |frame, index| {
        let code = if index < 8 { 30 + index } else { 82 + index };
        frame.replace(&format!("\x1b[38;5;{index}"), &format!("\x1b[{code}"))
    })
}

/// Returns the cells that have to be drawn.
///
/// ratatui's diff measures every cell, which is most of a frame's time. So it gets only the rows
/// that differ: for a key, that is one.
fn changes(shown: &Buffer, next: &Buffer) -> Vec<(u16, u16, Cell)> {
    let width = usize::from(next.area.width.max(1));
    let rows = shown.content.chunks(width).zip(next.content.chunks(width)).zip(next.area.rows());
    let mut changes = Vec::new();
    for ((old, new), area) in rows.filter(|((old, new), _)| old != new) {
        let [old, new] = [old, new].map(|cells| Buffer { area, content: cells.into() });
        changes.extend(old.diff(&new).into_iter().map(|(x, y, cell)| (x, y, cell.clone())));
    }
    changes
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    // After a kill the terminal is on the alternate screen already, with a shell's text on it.
    queue!(stdout(), EnterAlternateScreen, Clear(ClearType::All))?;
    // This is for Shift+Enter. A terminal that cannot report that ignores it.
    let keys = PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
    execute!(stdout(), EnableBracketedPaste, EnableFocusChange, keys)
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = queue!(stdout(), PopKeyboardEnhancementFlags, Print(MOUSE[0]), DisableFocusChange);
        let _ = execute!(stdout(), DisableBracketedPaste, LeaveAlternateScreen, Show);
        let _ = terminal::disable_raw_mode();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    /// Runs itself again in a pty, and panics there, on another thread than the screen's.
    #[test]
    fn a_panic_gives_the_terminal_back_before_its_message() {
        if std::env::var_os("IN_PTY").is_some() {
            let terminal = super::Terminal::take(Default::default()).unwrap();
            std::thread::spawn(|| panic!("the message")).join().unwrap_err();
            return std::mem::forget(terminal);
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_gives_the_terminal_back", "--nocapture"]);
        command.env("IN_PTY", "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = String::new();
        pty.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        assert!(child.wait().unwrap().success());
        let (_, after_leaving) = output.split_once("\x1b[?1049l").unwrap();
        // Out of raw mode, the terminal turns a newline into both characters again.
        assert!(after_leaving.contains("the message\r\n"), "{output:?}");
    }
}

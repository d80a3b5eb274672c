//! Takes the terminal over, and gives it back on every way out.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crossterm::cursor::Show;
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event as Input};
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, terminal};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

const LONGEST_COPY: usize = 512 << 10;
const LARGEST_BATCH: usize = 4096;
/// Given no time at all, crossterm would not even look at what it has read already.
const POLL: Duration = Duration::from_micros(20);

/// Global, because the panic hook may run on any thread.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    /// Never dropped: on a terminal that has hung up, ratatui's own clean-up panics.
    inner: std::mem::ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        let output = BufWriter::with_capacity(64 << 10, io::stdout());
        let inner =
            std::mem::ManuallyDrop::new(ratatui::Terminal::new(CrosstermBackend::new(output))?);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let taken = Self { inner };
        enter().map(|()| taken)
    }

    /// Gives the terminal to another program while `work` runs.
    pub async fn lend<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        restore();
        let outcome = work.await;
        enter()?;
        self.inner.clear().map(|()| outcome)
    }

    /// Asks the terminal to put `text` on the clipboard, unless that is more than terminals take.
    /// None says whether it did.
    pub fn copy(&mut self, text: &str) -> io::Result<bool> {
        let fits = text.len() <= LONGEST_COPY;
        if fits {
            execute!(
                self.inner.backend_mut(),
                Print(format!("\x1b]52;c;{}\x07", STANDARD.encode(text)))
            )?;
        }
        Ok(fits)
    }

    /// Fails once a panic on another thread has given the terminal back.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        if !TAKEN.load(Ordering::SeqCst) {
            return Err(io::Error::other("stepglass hit a bug; the session so far is saved"));
        }
        self.inner.draw(paint).map(drop)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    // After a kill the terminal is on the alternate screen already, with a shell's text on it.
    execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// Keys, pastes and resizes. They are read on a thread of their own, which sleeps between them.
/// It reads only when asked to, so that it takes no key from an editor that has the terminal.
pub struct Inputs {
    ask: mpsc::Sender<()>,
    asked: bool,
    batches: UnboundedReceiver<Vec<Input>>,
}

impl Inputs {
    pub fn start() -> io::Result<Self> {
        let ((ask, asks), (sender, batches)) = (mpsc::channel(), unbounded_channel());
        let read = move || {
            for () in asks {
                let mut batch = vec![event::read().ok()?];
                while batch.len() < LARGEST_BATCH && event::poll(POLL).ok()? {
                    batch.push(event::read().ok()?);
                }
                sender.send(batch).ok()?;
            }
            Some(())
        };
        std::thread::Builder::new().name("input".into()).spawn(read)?;
        Ok(Self { ask, asked: false, batches })
    }

    /// All that has come in. `None` once the terminal has closed.
    pub async fn next(&mut self) -> Option<Vec<Input>> {
        if !std::mem::replace(&mut self.asked, true) {
            self.ask.send(()).ok()?;
        }
        let batch = self.batches.recv().await;
        self.asked = false;
        batch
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
            let terminal = super::Terminal::take().unwrap();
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

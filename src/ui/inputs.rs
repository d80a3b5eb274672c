//! Keys, pastes and clicks. A thread of their own sleeps between them, and reads each as it comes,
//! so their times are right however busy the screen is.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event as Input, KeyEventKind};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::sync::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const LARGEST_BATCH: usize = 4096;
/// The shortest wait for input. Given no time at all, crossterm would not even look at what it has read already.
const POLL: Duration = Duration::from_micros(20);
/// Long enough that crossterm has nothing left when it ends. crossterm sleeps for the whole
/// milliseconds and spins for what remains, so this is just over a whole number of them.
const LINGER: Duration = Duration::from_micros(10_200);

/// The input that was read from the terminal in one go.
pub struct Batch {
    pub inputs: Vec<Input>,
    pub at: Instant,
}

impl Batch {
    /// Whether it has no key, paste or click, so that nothing on the screen changes.
    pub fn is_only_focus(&self) -> bool {
        self.inputs.iter().all(|input| matches!(input, Input::FocusGained | Input::FocusLost))
    }
}

/// The receiving end of the thread that reads the terminal.
pub struct Inputs {
    /// Whoever holds this may read from the terminal.
    reading: Arc<Mutex<()>>,
    batches: UnboundedReceiver<Batch>,
}

impl Inputs {
    pub fn start() -> io::Result<Self> {
        let (reading, (sender, batches)) = (Arc::default(), unbounded_channel());
        let shared = Arc::clone(&reading);
        std::thread::Builder::new().name("input".into()).spawn(move || read(&shared, &sender))?;
        Ok(Self { reading, batches })
    }

    /// Waits for the next batch. Returns `None` once the terminal has closed.
    pub async fn next(&mut self) -> Option<Batch> {
        self.batches.recv().await
    }

    /// Whether keys have come that [`Self::next`] has not given yet.
    pub fn is_behind(&self) -> bool {
        wait(Some(&Timespec::default())).is_ok_and(|state| state.contains(PollFlags::IN))
            || !self.batches.is_empty()
    }

    /// Reads nothing while `work` runs, so that no key is taken from a program that has the terminal.
    pub async fn pause<T>(&mut self, work: impl Future<Output = T>) -> T {
        let _reading = self.reading.lock().await;
        // These were meant for that program.
        while self.batches.try_recv().is_ok() {}
        work.await
    }
}

/// Reads input until the terminal or the screen closes. crossterm's own wait would spin on a closed terminal.
fn read(reading: &Mutex<()>, batches: &UnboundedSender<Batch>) -> Option<()> {
    let mut may_have_more = false;
    loop {
        if !may_have_more && wait(None).ok()? != PollFlags::IN {
            return None;
        }
        let _reading = reading.blocking_lock();
        may_have_more = event::poll(LINGER).ok()?;
        if may_have_more {
            let (at, mut inputs) = (Instant::now(), vec![event::read().ok()?]);
            while inputs.len() < LARGEST_BATCH && event::poll(POLL).ok()? {
                inputs.push(event::read().ok()?);
            }
            inputs.retain(|input| match input {
                Input::Key(key) => key.kind != KeyEventKind::Release,
                other => !matches!(other, Input::Resize(..)),
            });
            batches.send(Batch { inputs, at }).ok()?;
        }
    }
}

/// Waits until the terminal has something to read, or has closed.
fn wait(timeout: Option<&Timespec>) -> io::Result<PollFlags> {
    let stdin = io::stdin();
    let mut terminal = [PollFd::new(&stdin, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut terminal, timeout))?;
    Ok(terminal[0].revents())
}

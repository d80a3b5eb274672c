//! Keys, pastes and resizes. They are read on a thread of their own, which sleeps between them.
//! It reads only when asked to, so that it takes no key from an editor that has the terminal.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use crossterm::event::{self, Event as Input};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

const LARGEST_BATCH: usize = 4096;
/// Given no time at all, crossterm would not even look at what it has read already.
const POLL: Duration = Duration::from_micros(20);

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

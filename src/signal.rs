//! The signals that ask a program to end. Caught, they let it stop its commands and restore the
//! terminal first. A terminal that goes away counts as SIGHUP, whether or not that is sent.

use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::task::Poll;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, getpid, kill_process};
use tokio::signal::unix::{self, SignalKind};

/// The exit status after SIGHUP.
pub const HUNG_UP: u8 = 129;

/// Listens for SIGINT, SIGTERM, SIGHUP and SIGQUIT.
pub struct Termination(Vec<(Signal, unix::Signal)>);

impl Termination {
    pub fn listen() -> io::Result<Self> {
        let mut listeners = Vec::new();
        for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
            listeners.push((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
        }
        if io::stdout().is_terminal() {
            std::thread::Builder::new().name("hangup".into()).spawn(|| {
                if hangs_up(None) {
                    let _ = kill_process(getpid(), Signal::HUP);
                }
            })?;
        }
        Ok(Self(listeners))
    }

    /// Runs `work`, a program that has the terminal. The signals that keys send are then meant for it.
    pub async fn unless_ended<T>(&mut self, work: impl Future<Output = T>) -> Result<T, u8> {
        let from_keys = [Signal::INT, Signal::QUIT].map(exit_status);
        // The signal that has ended the program may reach this process a moment later.
        let mut work = std::pin::pin!(async {
            let done = work.await;
            tokio::time::sleep(std::time::Duration::from_millis(30)).await;
            done
        });
        loop {
            tokio::select! {
                biased;
                status = self.status() => if !from_keys.contains(&status) {
                    return Err(status);
                },
                done = &mut work => return Ok(done),
            }
        }
    }

    /// Waits for a signal, and returns the exit status that a shell would report for it.
    pub async fn status(&mut self) -> u8 {
        poll_fn(|context| {
            for (signal, listener) in &mut self.0 {
                if listener.poll_recv(context).is_ready() {
                    return Poll::Ready(exit_status(*signal));
                }
            }
            Poll::Pending
        })
        .await
    }
}

fn exit_status(signal: Signal) -> u8 {
    128 + signal.as_raw() as u8
}

pub fn is_terminal_gone() -> bool {
    hangs_up(Some(&Timespec::default()))
}

/// Sleeps until standard output is closed at its other end, and returns whether that came
/// within `timeout`.
fn hangs_up(timeout: Option<&Timespec>) -> bool {
    let stdout = io::stdout();
    let mut terminal = [PollFd::new(&stdout, PollFlags::HUP)];
    rustix::io::retry_on_intr(|| poll(&mut terminal, timeout)).is_ok()
        && terminal[0].revents().contains(PollFlags::HUP)
}

//! The signals that ask a program to end. Caught, they let it stop its commands and restore the
//! terminal first.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Termination(Vec<(SignalKind, Signal)>);

impl Termination {
    pub fn listen() -> io::Result<Self> {
        let kinds = [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::hangup(),
            SignalKind::quit(),
        ];
        let listeners = kinds.into_iter().map(|kind| Ok((kind, signal(kind)?)));
        listeners.collect::<io::Result<_>>().map(Self)
    }

    /// Runs `work`, a program that has the terminal. The signals that keys send are then meant for it.
    pub async fn unless_ended<T>(&mut self, work: impl Future<Output = T>) -> Result<T, u8> {
        let from_keys = [SignalKind::interrupt(), SignalKind::quit()]
            .map(|kind| 128 + kind.as_raw_value() as u8);
        let mut work = std::pin::pin!(work);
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

    /// Waits for one, and gives the exit status that a shell would report for it.
    pub async fn status(&mut self) -> u8 {
        poll_fn(|context| {
            for (kind, listener) in &mut self.0 {
                if listener.poll_recv(context).is_ready() {
                    return Poll::Ready(128 + kind.as_raw_value() as u8);
                }
            }
            Poll::Pending
        })
        .await
    }
}

//! Waits for work that takes a while, shows how far it is, and has it stop at a signal.

use std::pin::pin;
use std::time::Duration;

use super::print;
use crate::bus::ProgressHandle;
use crate::host;
use crate::signal::Termination;

const PAUSE: Duration = Duration::from_millis(100);

/// Runs `work` to its end. Gives its result, and the exit status for a signal if one has come.
pub fn run<T>(
    progress: &ProgressHandle,
    work: impl Future<Output = T>,
) -> anyhow::Result<(T, Option<u8>)> {
    let outcome = host::runtime()?.block_on(async {
        let (mut termination, mut work, mut signal) = (Termination::listen()?, pin!(work), None);
        loop {
            tokio::select! {
                done = &mut work => return Ok((done, signal)),
                status = termination.status() => {
                    signal = Some(status);
                    progress.cancelled.cancel();
                }
                () = tokio::time::sleep(PAUSE) => print::progress(&progress.read().activity),
            }
        }
    });
    print::progress("");
    outcome
}

//! Free memory, where the model runs on this machine. Once that swaps, everything stalls.

use std::time::{Duration, Instant};

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Command, Delta, StopReason};
use crate::locale::t;
use crate::memory::Memory;
use crate::plain;

const POLL: Duration = Duration::from_secs(1);

fn free_bytes() -> Option<u64> {
    Memory::now().map(|memory| memory.free)
}

/// Warns if `to_load` bytes will not fit. Then waits until `least` bytes are free, the user says to go on,
/// or `patience` runs out.
pub async fn wait_until_free(
    io: &mut AgentIo,
    to_load: Option<u64>,
    least: u64,
    patience: Option<Duration>,
) -> Result<(), Abort> {
    let Some(free) = free_bytes() else { return Ok(()) };
    if let Some(needed) = to_load.filter(|&needed| needed > free) {
        let (needed, free) = (plain::size(needed), plain::size(free));
        io.journal.warn(t!("warning-model-too-large", needed, free))?;
    }
    if free >= least {
        return Ok(());
    }
    io.journal.warn(t!("warning-low-memory", free = plain::size(free)))?;
    io.journal.show(Delta::WaitingForMemory);
    let began = Instant::now();
    while free_bytes().is_some_and(|free| free < least) {
        if patience.is_some_and(|patience| began.elapsed() >= patience) {
            return Err(Abort::Stopped(StopReason::LowMemory { free }));
        }
        let told = io.inbox.wait_for(|command| (command == Command::Continue).then_some(()));
        if let Ok(told) = tokio::time::timeout(POLL, told).await {
            return told;
        }
    }
    Ok(())
}

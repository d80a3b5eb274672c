//! Reads a streamed reply to its end, and gives up on a server that has fallen silent.

use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::frames::{Frames, parse};
use super::{Api, Assembly, Fault};
use crate::bus::Finish;

/// How long a server may be silent, and the setting that says so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Silence {
    pub limit: Duration,
    pub setting: &'static str,
}

pub(super) struct Timing {
    pub sent: Instant,
    pub before_output: Silence,
    pub after_output: Silence,
}

pub(super) async fn receive(
    api: &dyn Api,
    mut frames: Frames,
    mut assembly: Assembly<'_>,
    timing: Timing,
) -> Result<(), Fault> {
    let (mut silence, mut progressed) = (timing.before_output, timing.sent);
    while !assembly.ended {
        // Pings keep a stream alive while a model thinks unseen, but not for ever.
        if progressed.elapsed() > timing.before_output.limit.max(silence.limit) {
            return Err(Fault::Silent(timing.before_output));
        }
        let frame = match timeout(silence.limit, frames.next()).await {
            Ok(Ok(Some(frame))) if frame.trim() != "[DONE]" => frame,
            Ok(Ok(_)) => break,
            // Only the token counts can still be missing.
            _ if assembly.reply.finish != Finish::Broken => break,
            Ok(Err(fault)) => return Err(fault),
            Err(_) => return Err(Fault::Silent(silence)),
        };
        let earlier = assembly.output();
        api.read(&parse(&frame)?, &mut assembly)?;
        assembly.check()?;
        if assembly.output() > earlier {
            (silence, progressed) = (timing.after_output, Instant::now());
            if earlier == 0 {
                assembly.reply.first_token_ms = timing.sent.elapsed().as_millis() as u64;
            }
        }
    }
    match assembly.reply.finish {
        Finish::Broken if frames.stray.is_empty() => Err(Fault::closed()),
        Finish::Broken => parse(&frames.stray).and(Err(Fault::Garbled(frames.stray))),
        _ => Ok(()),
    }
}

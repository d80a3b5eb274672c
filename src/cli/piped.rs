//! What is piped into `stepglass run`.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, anyhow, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::print;
use crate::workspace::Text;

const MAX_BYTES: u64 = 1 << 20;
/// How long to wait for input that was not announced. Many programs start another with a pipe that
/// they never write to and never close.
const TIMEOUT: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

/// Reads the piped input, if there is any. Unless it `is_expected`, it has to begin soon.
pub fn input(is_expected: bool) -> anyhow::Result<Option<String>> {
    let stdin = stdin();
    let begins_soon = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&TIMEOUT)) != Ok(0);
    if stdin.is_terminal() {
        return Ok(None);
    } else if !is_expected && !begins_soon() {
        let silence = format!("nothing came on stdin in {} s, so it is not read", TIMEOUT.tv_sec);
        print::notice(format!("{silence}. To wait for it, add `-` after the task."));
        return Ok(None);
    }
    let mut bytes = Vec::new();
    stdin.lock().take(MAX_BYTES + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "the piped input is over 1 MiB. Cut it with `tail`, or save it in the project and name the file."
    );
    let text = Text::decode(&bytes)
        .context("the piped input is not text, or is UTF-16 with no byte-order mark.")?;
    let text = text.prose().map_err(|cause| anyhow!("in the piped input, {cause}."))?;
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

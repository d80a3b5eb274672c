//! What is piped into `stepglass run`.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, anyhow, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::print;
use crate::workspace::Text;

const LARGEST: u64 = 1 << 20;
/// Many programs start another with a pipe that they never write to and never close.
const PATIENCE: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

/// Unless it `is_expected`, it has to begin soon.
pub fn input(is_expected: bool) -> anyhow::Result<Option<String>> {
    let stdin = stdin();
    if stdin.is_terminal() {
        return Ok(None);
    } else if !is_expected
        && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PATIENCE)) == Ok(0)
    {
        print::notice(format!(
            "nothing came on stdin in {} s, so it is not read. To wait for it, add `-` after the task.",
            PATIENCE.tv_sec
        ));
        return Ok(None);
    }
    let mut bytes = Vec::new();
    stdin.lock().take(LARGEST + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(
        bytes.len() as u64 <= LARGEST,
        "the piped input is over 1 MiB. Cut it with `tail`, or save it in the project and name the file."
    );
    let text = Text::decode(&bytes)
        .context("the piped input is not text, or is UTF-16 with no byte-order mark.")?;
    let text = text.prose().map_err(|cause| anyhow!("in the piped input, {cause}."))?;
    Ok(Some(text).filter(|it| !it.trim().is_empty()))
}

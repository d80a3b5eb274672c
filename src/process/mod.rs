//! Runs approved commands. Nothing else in stepglass starts a program.
//!
//! A command gets a session of its own: it cannot reach the user's terminal, and everything that it
//! starts can be ended together.

mod output;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until, timeout};

pub use output::Output;

use crate::config::KEY_VARIABLES;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// How long the pipe may stay open once the shell is gone. A `| tee` needs a moment to flush; a
/// server left in the background would hold it for ever.
const DRAIN_TIME: Duration = Duration::from_millis(200);

#[derive(Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// Ends the whole process group when dropped, which is also how a command is cancelled.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.start_kill();
    }
}

/// Runs `command` through the shell, with its standard output and error going to `output` in the
/// order written. `watch` sees `output` now and then while it grows.
pub async fn run(
    command: &str,
    folder: &Path,
    limit: Duration,
    output: &mut Output,
    mut watch: impl FnMut(&Output),
) -> io::Result<Exit> {
    let (mut group, mut pipe) = spawn(command, folder)?;
    let deadline = Instant::now() + limit;
    let mut buffer = vec![0; 64 << 10];
    let mut open = true;
    let mut sample_at = None;
    let exit = loop {
        tokio::select! {
            status = group.0.inner_mut().wait() => break exit_of(status?),
            () = sleep_until(deadline) => break Exit::TimedOut,
            () = sleep_until(sample_at.unwrap_or(deadline)), if sample_at.is_some() => {
                sample_at = None;
                watch(output);
            }
            count = pipe.read(&mut buffer), if open => {
                let count = count?;
                open = count > 0;
                output.push(&buffer[..count]);
                sample_at.get_or_insert_with(|| Instant::now() + SAMPLE_INTERVAL);
            }
        }
    };
    let drain = async {
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            output.push(&buffer[..count]);
        }
    };
    if timeout(DRAIN_TIME, drain).await.is_err() && exit != Exit::TimedOut {
        output.push(b"\n[what the command left running in the background was stopped]\n");
    }
    Ok(exit)
}

fn spawn(command: &str, folder: &Path) -> io::Result<(Group, pipe::Receiver)> {
    // Models write bash, and /bin/sh is often dash.
    let shell = ["/bin/bash", "/bin/sh"].into_iter().find(|it| Path::new(it).exists());
    let (reader, writer) = io::pipe()?;
    let mut process = tokio::process::Command::new(shell.unwrap_or("sh"));
    process.args(["-c", "--", command]).current_dir(folder).env("PWD", folder);
    process.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    for name in KEY_VARIABLES {
        process.env_remove(name);
    }
    let child = CommandWrap::from(process).wrap(ProcessSession).spawn()?;
    Ok((Group(child), pipe::Receiver::from_owned_fd(reader.into())?))
}

fn exit_of(status: ExitStatus) -> Exit {
    match status.code() {
        Some(code) => Exit::Code(code),
        None => Exit::Signal(status.signal().unwrap_or_default()),
    }
}

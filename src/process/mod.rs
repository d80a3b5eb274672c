//! Runs approved commands. Nothing else in stepglass starts a program.
//!
//! A command gets a session of its own: it cannot reach the user's terminal, and everything that it
//! starts can be ended together.

mod editor;
mod output;
mod sandbox;

use std::io::{self, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until, timeout};

pub use editor::{edit, editor};
pub use output::Output;
pub use sandbox::Sandbox;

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

#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub command: &'a str,
    /// The shell's `"$@"`.
    pub arguments: &'a [String],
    pub folder: &'a Path,
    pub input: Option<&'a str>,
    pub limit: Duration,
    pub sandbox: Option<&'a Sandbox>,
}

impl<'a> Invocation<'a> {
    pub fn new(command: &'a str, folder: &'a Path, limit: Duration) -> Self {
        Self { command, arguments: &[], folder, input: None, limit, sandbox: None }
    }
}

impl Exit {
    pub fn describe(&self, limit: Duration) -> String {
        match self {
            Self::Code(code) => format!("Exit status {code}"),
            Self::Signal(signal) => format!("Killed by signal {signal}"),
            Self::TimedOut => format!("Timed out after {} s, and was stopped", limit.as_secs()),
        }
    }
}

/// Ends the whole process group when dropped, which is also how a command is cancelled.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.start_kill();
    }
}

/// Runs a command through the shell, with its standard output and error going to `output` in the
/// order written. `watch` sees `output` now and then while it grows.
pub async fn run(
    invocation: Invocation<'_>,
    output: &mut Output,
    mut watch: impl FnMut(&Output),
) -> io::Result<Exit> {
    let runtime = tokio::runtime::Handle::current();
    let start = || {
        let _entered = runtime.enter();
        spawn(invocation)
    };
    let (mut group, mut pipe) =
        invocation.sandbox.map_or_else(start, |sandbox| sandbox.within(start))?;
    let deadline = Instant::now() + invocation.limit;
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

fn spawn(invocation: Invocation) -> io::Result<(Group, pipe::Receiver)> {
    let Invocation { command, arguments, folder, input, .. } = invocation;
    // From a file, so that it may be read in part, or not at all.
    let from_file = |text: &str| {
        let mut file = tempfile::tempfile()?;
        file.write_all(text.as_bytes())?;
        file.rewind().map(|()| Stdio::from(file))
    };
    let input = input.map_or(Ok(Stdio::null()), from_file)?;
    // Models write bash, and /bin/sh is often dash.
    let shell = ["/bin/bash", "/bin/sh"].into_iter().find(|it| Path::new(it).exists());
    let (reader, writer) = io::pipe()?;
    let shell = shell.unwrap_or("sh");
    let mut process = tokio::process::Command::new(shell);
    process
        .args(["-c", "--", command, shell])
        .args(arguments)
        .current_dir(folder)
        .env("PWD", folder);
    process.stdin(input).stdout(writer.try_clone()?).stderr(writer);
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

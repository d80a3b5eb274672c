//! Programs that get no terminal: formatters, the reviewer, hooks, MCP servers.

use std::collections::BTreeMap;
use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::{FusedFuture, join};
use process_wrap::tokio::ChildWrapper;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, sleep_until, timeout};

use super::meter::Meter;
use super::{DRAIN_TIME, Exit, Invocation, Output, Owner, SAMPLE_INTERVAL, Sandbox, family};
use crate::os;

/// The most of each output that [`capture`] keeps. A hook may give back all of a file that is to be written.
const CAPTURED_BYTES: u64 = 16 << 20;

/// A child process in its own session. Dropping it kills the session, which is also how it is
/// cancelled.
pub(super) struct Session {
    pub child: Box<dyn ChildWrapper>,
    pub leader: Option<u32>,
}

impl Session {
    fn start(command: Command, sandbox: Option<&Sandbox>) -> io::Result<Self> {
        super::spawn(command, sandbox).map(|child| Self { leader: child.id(), child })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        family::kill(self.leader, None);
    }
}

/// Starts a command through the shell, with its input and these two for its output.
fn start(
    invocation: Invocation<'_>,
    output: PipeWriter,
    errors: PipeWriter,
) -> io::Result<(Session, Meter)> {
    let input = invocation.input.map(super::input_file).transpose()?;
    let mut command = invocation.shell(&[]);
    command.stdin(input.map_or(Stdio::null(), Stdio::from)).stdout(output).stderr(errors);
    let session = Session::start(command, invocation.sandbox)?;
    let meter = Meter::start(session.leader, invocation.activity);
    Ok((session, meter))
}

/// How a command has ended, and the start of what it has written to each of its two outputs.
pub struct Captured {
    pub exit: Exit,
    pub output: String,
    pub errors: String,
}

/// Runs a command through the shell, for a caller that reads its two outputs apart.
pub async fn capture(invocation: Invocation<'_>) -> io::Result<Captured> {
    let ((output_end, output), (errors_end, errors)) = (io::pipe()?, io::pipe()?);
    let (mut session, mut meter) = start(invocation, output, errors)?;
    let read = async |end: PipeReader, kept: &mut Vec<u8>| {
        let mut pipe = pipe::Receiver::from_owned_fd(end.into())?;
        (&mut pipe).take(CAPTURED_BYTES).read_to_end(kept).await?;
        tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await
    };
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let exit = {
        let mut reading =
            pin!(join(read(output_end, &mut output), read(errors_end, &mut errors)).fuse());
        let mut waiting = pin!(timeout(invocation.limit, meter.wait(&mut *session.child)));
        let exit = loop {
            tokio::select! {
                exit = &mut waiting => break exit.unwrap_or(Ok(Exit::TimedOut))?,
                _ = &mut reading => {}
            }
        };
        if !reading.is_terminated() {
            let _ = timeout(DRAIN_TIME, reading).await;
        }
        exit
    };
    let [output, errors] = [output, errors].map(|bytes| String::from_utf8_lossy(&bytes).into());
    Ok(Captured { exit, output, errors })
}

/// Runs a command through the shell, with its standard output and error going to `output` in the
/// order written. `watch` sees `output` now and then while it grows.
pub async fn run(
    invocation: Invocation<'_>,
    output: &mut Output,
    mut watch: impl FnMut(&Output),
) -> io::Result<Exit> {
    let (reader, writer) = io::pipe()?;
    let (mut session, mut meter) = start(invocation, writer.try_clone()?, writer)?;
    let mut pipe = pipe::Receiver::from_owned_fd(reader.into())?;
    let deadline = Instant::now() + invocation.limit;
    let (mut buffer, mut is_open, mut sample_at) = (vec![0; 64 << 10], true, None);
    let exit = loop {
        tokio::select! {
            exit = meter.wait(&mut *session.child) => break exit?,
            () = sleep_until(deadline) => break Exit::TimedOut,
            () = sleep_until(sample_at.unwrap_or(deadline)), if sample_at.is_some() => {
                sample_at = None;
                watch(output);
            }
            count = pipe.read(&mut buffer), if is_open => {
                let count = count?;
                is_open = count > 0;
                meter.add_printed(count);
                output.push(&buffer[..count]);
                sample_at.get_or_insert_with(|| Instant::now() + SAMPLE_INTERVAL);
            }
        }
    };
    let drain = async {
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            meter.add_printed(count);
            output.push(&buffer[..count]);
        }
    };
    let _ = timeout(DRAIN_TIME, drain).await;
    Ok(exit)
}

/// A program that is spoken to over its standard input and output. Dropped, it is ended.
pub struct Service {
    pub(super) session: Session,
    pub(super) errors: Arc<Mutex<Output>>,
}

impl Service {
    /// Starts `program`, and returns it with its standard output and input.
    pub fn start(
        owner: &Owner,
        program: &str,
        arguments: &[String],
        variables: &BTreeMap<String, String>,
        folder: &Path,
    ) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut command = super::program(owner, program.as_ref(), folder);
        command.args(arguments).envs(variables);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut session = Session::start(command, None)?;
        let child = &mut session.child;
        let pipes = child.stdout().take().zip(child.stdin().take()).zip(child.stderr().take());
        let ((output, input), mut complaints) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let errors = Arc::new(Mutex::new(Output::default()));
        let shared = Arc::clone(&errors);
        tokio::spawn(async move {
            let mut buffer = vec![0; 4096];
            while let Ok(count @ 1..) = complaints.read(&mut buffer).await {
                os::lock(&shared).push(&buffer[..count]);
            }
        });
        Ok((Self { session, errors }, output, input))
    }

    /// What it has lately written to its standard error.
    pub fn recent_stderr(&self) -> String {
        os::lock(&self.errors).take_unsent(400, None)
    }
}

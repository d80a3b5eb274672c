//! Starts programs. Nothing else in stepglass does, but for `git`, which only reads.
//!
//! A command, a formatter or a server gets a session of its own: it cannot reach the user's terminal,
//! and everything that it starts can be ended together. The user's editor, clipboard tool and key
//! command stay in stepglass's session.

mod browser;
mod clipboard;
mod editor;
mod engine;
mod failure;
mod family;
mod job;
mod jobs;
mod key;
mod meter;
mod output;
mod own_shell;
mod piped;
mod pty;
mod sandbox;
mod spool;
mod supervised;
mod unattended;
mod verdict;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::process::Command;

pub use browser::open_in_browser;
pub use clipboard::{clipboard_tool, copy};
pub use editor::{edit, editor, run_self};
pub use engine::{Program, make_fifo};
pub use failure::essentials;
pub use family::Owner;
pub use job::{Job, State};
pub use jobs::Jobs;
pub use key::{fresh_key, resolve_key};
pub use output::Output;
pub use own_shell::OwnShell;
pub use piped::{Captured, Service, capture, run};
pub use sandbox::Sandbox;
pub use spool::Spool;
pub use supervised::Supervised;

use crate::config::KnownSecrets;
use crate::undo::Activity;

/// How often a running program's output is shown.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// How long output may still come once the shell is gone. A `| tee` needs a moment to flush; a
/// server left in the background would hold the pipe for ever.
const DRAIN_TIME: Duration = Duration::from_millis(200);

/// The shell that runs the model's commands. Models write bash, and /bin/sh is often dash.
pub fn usual_shell() -> &'static str {
    ["/bin/bash", "/bin/sh"].into_iter().find(|path| Path::new(path).exists()).unwrap_or("sh")
}

/// How a program has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// A shell command, with where and how it is to run.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub owner: &'a Owner,
    pub command: &'a str,
    /// The shell's `"$@"`.
    pub arguments: &'a [String],
    pub folder: &'a Path,
    pub input: Option<&'a str>,
    /// What it gets in its environment, besides stepglass's own.
    pub variables: &'a [(&'a str, &'a OsStr)],
    pub limit: Duration,
    pub sandbox: Option<&'a Sandbox>,
    /// Where to note what it writes, if undo is to know.
    pub activity: Option<&'a Activity>,
    /// The shell that runs it in place of the usual one, if it is a job.
    pub own_shell: Option<&'a OwnShell>,
    /// Whether the shell is to take no start-up file, function or option from the environment.
    pub is_bare: bool,
    /// Whether the user has typed it, and so may well want their editor.
    pub is_typed: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(owner: &'a Owner, command: &'a str, folder: &'a Path, limit: Duration) -> Self {
        Self {
            owner,
            command,
            arguments: &[],
            folder,
            input: None,
            variables: &[],
            limit,
            sandbox: None,
            activity: None,
            own_shell: None,
            is_bare: false,
            is_typed: false,
        }
    }

    /// The command that starts the shell. `wrapper` is a program, with its arguments, to start it through.
    fn shell(&self, wrapper: &[&OsStr]) -> Command {
        let shell = usual_shell();
        let flags = if self.is_bare && shell == "/bin/bash" { "-pc" } else { "-c" };
        let words = match self.own_shell {
            Some(own) => [wrapper, &own.words()].concat(),
            None => [wrapper, &[shell, flags, "--", self.command, shell].map(OsStr::new)].concat(),
        };
        let mut command = program(self.owner, words[0], self.folder);
        command.args(&words[1..]).args(self.arguments).envs(self.variables.iter().copied());
        command
    }
}

/// Whether a file called `program` is on the `PATH`.
pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH");
    path.iter().flat_map(std::env::split_paths).any(|folder| folder.join(program).is_file())
}

/// A file that holds `text`, as a program's input. Unlike a pipe it may be read in part, or not at all.
fn input_file(text: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind().map(|()| file)
}

/// A command that runs `name` in `folder`, with the mark of `owner` and none of the provider keys.
fn program(owner: &Owner, name: &OsStr, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).env("PWD", folder).env(family::MARK, owner.mark(0));
    for name in KnownSecrets::variables() {
        command.env_remove(name);
    }
    command
}

/// Starts `command` as the leader of a new session, and in `sandbox` if there is one.
fn spawn(mut command: Command, sandbox: Option<&Sandbox>) -> io::Result<Box<dyn ChildWrapper>> {
    command.envs(sandbox.into_iter().flat_map(Sandbox::variables));
    let runtime = tokio::runtime::Handle::current();
    let start = || {
        let _entered = runtime.enter();
        CommandWrap::from(command).wrap(ProcessSession).spawn()
    };
    if let Some(sandbox) = sandbox { sandbox.within(start) } else { start() }
}

/// A command that runs `words` in stepglass's own session. Dropping its future kills it.
fn attached(words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).kill_on_drop(true);
    command
}

impl Exit {
    /// Says how it ended, in English. `limit` is the time that it had.
    pub fn describe(self, limit: Duration) -> String {
        match self {
            Self::Code(code) => format!("Exit status {code}"),
            Self::Signal(signal) => format!("Killed by signal {signal}"),
            Self::TimedOut => format!("Timed out after {} s, and was stopped", limit.as_secs()),
        }
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or(Self::Signal(status.signal().unwrap_or_default()), Self::Code)
    }
}

//! Starts the programs around a local model: the engine itself, and whatever installs or inspects it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Exit;
use crate::config::KnownSecrets;

const KEEPER: &str = include_str!("../../assets/keeper.sh");

/// A program, with the variables that it needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

impl Program {
    pub fn at(path: PathBuf) -> Self {
        Self { path, variables: Vec::new() }
    }

    /// The program `name` on the `PATH`. A relative entry would lead into the project, and does not count.
    pub fn on_path(name: &str) -> Option<Self> {
        let path = std::env::var_os("PATH")?;
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(name)).find(|path| path.is_file()).map(Self::at)
    }

    /// A command for `name` with this program's variables. It gets no key, and none of the variables that
    /// could open llama-server to others. It does not run in the project, where that would look for plug-ins.
    fn command(&self, name: &OsStr) -> Command {
        let mut command = Command::new(name);
        let names = std::env::vars_os().map(|(name, _)| name);
        let own = names.filter(|name| name.to_string_lossy().starts_with("LLAMA_"));
        for name in own.chain(KnownSecrets::variables().into_iter().map(OsString::from)) {
            command.env_remove(name);
        }
        command.current_dir("/").env("PWD", "/").envs(self.variables.iter().cloned());
        command
    }

    /// Runs it to its end, and gives all that it has printed. Dropping the future kills it.
    pub async fn output(
        &self,
        arguments: &[&OsStr],
        limit: Duration,
    ) -> io::Result<(Exit, String)> {
        let mut command = tokio::process::Command::from(self.command(self.path.as_ref()));
        let running = command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
        let Ok(output) = tokio::time::timeout(limit, running).await else {
            return Ok((Exit::TimedOut, String::new()));
        };
        let std::process::Output { status, stdout, stderr } = output?;
        Ok((status.into(), String::from_utf8_lossy(&[stdout, stderr].concat()).into()))
    }

    /// Starts it under `assets/keeper.sh`, which ends it and removes `folder` once the pipe that `lifeline`
    /// reads has no writer. The thread ends when the keeper has.
    pub fn keep(
        &self,
        arguments: &[OsString],
        folder: &Path,
        lifeline: File,
        log: File,
    ) -> io::Result<JoinHandle<()>> {
        let mut command = self.command("/bin/sh".as_ref());
        // The line has no break in it for `ps` to show.
        command
            .args(["-c", r#"eval "$STEPGLASS_KEEPER""#, "keeper"])
            .env("STEPGLASS_KEEPER", KEEPER);
        command.arg(folder).arg(&self.path).args(arguments);
        command.stdin(lifeline).stdout(log.try_clone()?).stderr(log).process_group(0);
        let mut keeper = command.spawn()?;
        std::thread::Builder::new().spawn(move || drop(keeper.wait()))
    }
}

/// Makes a named pipe. macOS lacks the call that rustix has for that.
pub fn make_fifo(path: &Path) -> io::Result<()> {
    let mut command = Command::new("/bin/sh");
    let status = command.args(["-c", r#"command -p mkfifo "$0""#]).arg(path).output()?.status;
    if status.success() { Ok(()) } else { Err(io::Error::other("mkfifo has failed")) }
}

//! The user's own shell, for the commands that they type. It starts as an interactive one, since
//! start-up files define aliases and functions only for that, and then runs one command.
//!
//! The start-up files get no input, and their output is dropped. The command gets the job's terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use super::{Invocation, unattended};
use crate::config::KnownSecrets;
use crate::os;

/// What the shell prints between its start-up files and the command.
pub const READY: u8 = 0x1e;

/// The script for bash and zsh. The user's aliases apply to it, hence the backslashes. The subshell
/// keeps the command from writing the history, and from being told of jobs or of an exit.
const BOURNE: &str = r#"
\builtin unset HISTFILE
\builtin set +m
\builtin cd -- "$STEPGLASS_FOLDER" || \builtin exit
(
  \builtin printf '\036'
  \builtin eval "$STEPGLASS_PREPARE"
  \builtin eval -- "$STEPGLASS_LINE"
) 0<>"$STEPGLASS_TERMINAL" 1>&0 2>&0
"#;

const FISH: &str = r#"
status job-control none
builtin cd -- $STEPGLASS_FOLDER; or exit
builtin printf '\036' >$STEPGLASS_TERMINAL
eval $STEPGLASS_PREPARE
eval $STEPGLASS_LINE <$STEPGLASS_TERMINAL >$STEPGLASS_TERMINAL 2>&1
"#;

/// A shell that stepglass knows how to start.
pub struct OwnShell {
    program: PathBuf,
    is_fish: bool,
}

impl OwnShell {
    /// The shell in `$SHELL`, if that is bash, zsh or fish.
    pub fn find() -> Option<Self> {
        let program = PathBuf::from(os::env_var("SHELL")?);
        // The name may carry a version, as in zsh-5.9.
        let name =
            program.file_name()?.to_str()?.split(|sign: char| !sign.is_alphabetic()).next()?;
        let (is_known, is_fish) = (["bash", "zsh", "fish"].contains(&name), name == "fish");
        let exists = program.to_str().is_some_and(super::is_installed) || program.is_file();
        (is_known && exists).then_some(Self { program, is_fish })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The program and its arguments.
    pub(super) fn words(&self) -> [&OsStr; 4] {
        let script = if self.is_fish { FISH } else { BOURNE };
        [self.program.as_os_str(), "-i".as_ref(), "-c".as_ref(), script.as_ref()]
    }

    /// Tells the shell of `command` what to run, and on which `terminal`, whose path is `name`.
    pub(super) fn instruct(
        &self,
        command: &mut Command,
        invocation: &Invocation,
        terminal: File,
        name: &Path,
    ) {
        // fish reports a mistake in the command on its own standard error, past any redirection.
        let errors = if self.is_fish { terminal.into() } else { Stdio::null() };
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors);
        // The start-up files may well set the provider keys and a pager again.
        let is_name =
            |name: &String| name.chars().all(|sign| sign.is_alphanumeric() || sign == '_');
        let unset = if self.is_fish { "set -e" } else { "\\builtin unset" };
        let keys = KnownSecrets::variables().into_iter().filter(is_name);
        let pagers = unattended::pagers().map(|(name, pager)| format!("export {name}={pager}\n"));
        let prepare: String = keys.map(|name| format!("{unset} {name}\n")).chain(pagers).collect();
        command.env("STEPGLASS_PREPARE", prepare).env("STEPGLASS_LINE", invocation.command);
        command.env("STEPGLASS_FOLDER", invocation.folder).env("STEPGLASS_TERMINAL", name);
    }
}

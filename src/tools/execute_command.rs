use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::bus::Run;
use crate::config::LONGEST_WAIT_SECONDS;
use crate::workspace::Scratch;
use crate::{plain, shell};

/// The longest command in bytes. The shell gets it as one argument, and Linux takes none of 128
/// KiB.
const MAX_BYTES: usize = 127 << 10;

/// Run a command in a new shell: a cd, variable or activated environment does not persist.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExecuteCommand {
    command: String,
    /// Default the project
    cwd: Option<String>,
    /// Keep it running as a job, such as a server
    background: Option<bool>,
    /// Seconds
    timeout: Option<f64>,
}

impl Tool for ExecuteCommand {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        if self.command.trim().is_empty() {
            return Err(Refusal("The command is empty.".into()));
        } else if self.command.len() > MAX_BYTES {
            return Err(Refusal(format!(
                "The command is over {}. Put its text in a file with write_file, and run that.",
                plain::size(MAX_BYTES as u64)
            )));
        }
        let (workspace, given) = (&context.workspace, self.cwd.as_deref().unwrap_or("."));
        // Every command starts in the project, which is what the rules for approval go by.
        let is_scratch =
            Scratch::of(workspace).is_some_and(|scratch| scratch.holds(given, workspace));
        let lead = if is_scratch {
            format!("cd {} || exit\n", shell::quoted(given))
        } else {
            String::new()
        };
        let folder = workspace.existing_folder(&workspace.resolve(if is_scratch {
            "."
        } else {
            given
        })?)?;
        let timeout_seconds = match self.timeout {
            Some(seconds) if seconds > 0.0 => (seconds.ceil() as u64).min(LONGEST_WAIT_SECONDS),
            _ => context.command_timeout_seconds,
        };
        Ok(Outcome::Command(Run {
            command: lead + &self.command,
            folder: folder.to_string_lossy().into_owned(),
            timeout_seconds,
            background: self.background == Some(true),
            ..Run::default()
        }))
    }
}

//! Programs that are lent the terminal, such as the user's editor.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::{os, shell};

/// The user's editor: `$VISUAL`, or else `$EDITOR`.
pub fn editor() -> Option<String> {
    os::env_var("VISUAL").or_else(|| os::env_var("EDITOR"))
}

/// Lets the user edit `text`, and returns the result. The editor gets the terminal, and a file
/// whose name ends as `name` does.
pub async fn edit(editor: &str, name: &str, text: &str) -> anyhow::Result<String> {
    let ending = format!("-{}", Path::new(name).file_name().unwrap_or_default().display());
    let failed = "cannot write a file for the editor";
    let mut file =
        tempfile::Builder::new().prefix("stepglass-").suffix(&ending).tempfile().context(failed)?;
    file.write_all(text.as_bytes()).context(failed)?;
    // In the shell's place, the editor itself is ended if stepglass has to go.
    let is_one_command = shell::simple_commands(editor).is_some_and(|commands| commands.len() == 1);
    let exec = if is_one_command { "exec " } else { "" };
    // A shell starts it, as in git, so that the variable may hold arguments.
    let mut command = super::attached(&["/bin/sh", "-c", &format!("{exec}{editor} \"$@\""), "sh"]);
    command.arg(file.path());
    let status = command.status().await.with_context(|| format!("cannot start {editor}"))?;
    ensure!(status.success(), "Nothing was edited: {editor} ended with {status}");
    let edited = std::fs::read(file.path()).context("cannot read what the editor saved")?;
    Ok(String::from_utf8_lossy(&edited).into())
}

/// Runs another stepglass, and lends it the terminal.
pub async fn run_self(arguments: &[String]) -> anyhow::Result<()> {
    let status = super::attached(&[std::env::current_exe()?]).args(arguments).status().await?;
    ensure!(status.success(), "`stepglass {}` ended with {status}", arguments.join(" "));
    Ok(())
}

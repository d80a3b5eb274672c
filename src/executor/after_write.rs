//! The formatters and linters that the settings name, run on the files that a change has written.

use std::collections::HashMap;

use super::action::ActionContext;
use super::{report, watch};
use crate::bus::{Cause, Change, Delta};
use crate::plain;
use crate::process::{self, Exit, Invocation, Output};
use crate::shell::Script;

/// A formatter or a linter, with the files that it is to run on.
struct Program<'a> {
    cause: Cause,
    role: &'static str,
    command: &'a str,
    files: Vec<String>,
}

/// Runs the formatters and then the linters, and gives what the model is told of them.
/// `current` is what has been written, and is kept up to date.
pub async fn run_after_write(context: &mut ActionContext<'_>, current: &mut Change) -> String {
    let written = current.clone();
    let environment = context.environment;
    let entries = &environment.settings.after_write;
    let formatters =
        entries.iter().map(|entry| (Cause::Formatter, "formatter", &entry.glob, &entry.format));
    let linters = entries.iter().map(|entry| (Cause::Linter, "linter", &entry.glob, &entry.lint));
    let present =
        written.files.iter().filter(|file| file.after.iter().any(|version| version.is_file()));
    let mut text = String::new();
    for (cause, role, glob, command) in formatters.chain(linters) {
        let matching =
            present.clone().map(|file| file.path.as_str()).filter(|path| glob.matches(path));
        // With `./` in front, no name can pass for an option.
        let files = Vec::from_iter(matching.map(|path| format!("./{path}")));
        let Some(command) = command.as_ref().filter(|_| !files.is_empty()) else { continue };
        if environment.lacks_sandbox {
            return "\nNo formatter or linter ran, as this system has no sandbox for them.".into();
        }
        let program = Program { cause, role, command, files };
        let Some(said) = program.run(context, current).await else {
            return format!(
                "{text}\nThe {role} did not run: it was cancelled, or had no checkpoint."
            );
        };
        text += &said;
    }
    text
}

impl Program<'_> {
    /// Keeps `current`, the files that were written, up to date. Gives `None` if it could not be started.
    async fn run(self, context: &mut ActionContext<'_>, current: &mut Change) -> Option<String> {
        let Self { cause, role, command, files } = self;
        let environment = context.environment;
        let (script, mut text) = (Script::of(command), String::new());
        let (files, unfit): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|name| script.takes(name));
        if !unfit.is_empty() {
            text = format!(
                "\nThe {role} `{command}` did not run on {}, as it could read such a name as code. \
                 Rename the file, or make the placeholder an argument of its own in [[after_write]].",
                plain::join_truncated(&unfit, 5)
            );
        }
        if files.is_empty() {
            return Some(text);
        }
        let watch = watch::begin(context, cause, None, None).await.ok()?;
        let (root, limit) =
            (environment.services.workspace.root(), environment.settings.command_timeout);
        let invocation = Invocation {
            arguments: &files,
            sandbox: environment.sandbox.as_ref(),
            activity: Some(watch.activity()),
            ..Invocation::new(environment.jobs.owner(), &script.text, root, limit)
        };
        let (mut output, show) = (Output::default(), context.io.journal.deltas());
        let running =
            process::run(invocation, &mut output, |so_far| show(Delta::Output(so_far.tail())));
        let exit = watch::with_heartbeat(&watch, context.io.inbox.unless_cancelled(running)).await;
        let changed = watch::end(context, watch, current.clone()).await.unwrap_or_default();
        let said = output.take_unsent(context.budget / 3, None);
        let ending = match exit {
            // Some linters exit 0 with warnings, and some formatters chatter.
            Ok(Ok(Exit::Code(0))) if cause == Cause::Formatter || said.is_empty() => None,
            Ok(Ok(exit)) => Some(exit.describe(limit)),
            Ok(Err(error)) => Some(error.to_string()),
            Err(_) => Some("cancelled".into()),
        };
        text.extend(ending.map(|ending| format!("\nThe {role} `{command}`: {ending}\n{said}")));
        if !changed.files.is_empty() {
            let diff = report::diff(&changed, context.budget / 4);
            text += &format!("\nThe {role} then changed {}\n{diff}", changed.summary());
        }
        take_in(current, &changed);
        Some(text)
    }
}

/// Brings the files of `current` up to date with what a program has `changed`.
pub(super) fn take_in(current: &mut Change, changed: &Change) {
    let now: HashMap<_, _> = changed.files.iter().map(|file| (&file.path, &file.after)).collect();
    for file in &mut current.files {
        if let Some(&after) = now.get(&file.path) {
            file.after.clone_from(after);
        }
    }
}

//! The formatters and linters that the settings name, run on the files that a change has written.

use std::collections::HashMap;

use super::report;
use super::watch::with_heartbeat;
use crate::agent::Agent;
use crate::bus::{Cause, Change, Delta};
use crate::plain;
use crate::process::{self, Exit, Invocation, Output};
use crate::shell::Script;

impl Agent {
    /// Adds what they find to `text`.
    pub(super) async fn look_after(&mut self, written: &Change, budget: usize, text: &mut String) {
        let entries = self.settings.after_write.clone();
        let formatters =
            entries.iter().map(|it| (Cause::Formatter, "formatter", &it.glob, &it.format));
        let linters = entries.iter().map(|it| (Cause::Linter, "linter", &it.glob, &it.lint));
        let (root, sandbox) = (self.workspace.root().to_owned(), self.sandbox.clone());
        let mut known = written.clone();
        for (cause, role, glob, command) in formatters.chain(linters) {
            let present =
                written.files.iter().filter(|file| file.after.iter().any(|it| it.is_file()));
            let matching = present.map(|file| file.path.as_str()).filter(|path| glob.matches(path));
            // With `./` in front, no name can pass for an option.
            let files: Vec<String> = matching.map(|path| format!("./{path}")).collect();
            let Some(command) = command.as_ref().filter(|_| !files.is_empty()) else {
                continue;
            };
            if self.policy.lacks_sandbox {
                return text.push_str(
                    "\nNo formatter or linter ran, as this system has no sandbox for them.",
                );
            }
            let script = Script::of(command);
            let (files, unfit): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|name| script.takes(name));
            if !unfit.is_empty() {
                text.push_str(&format!(
                    "\nThe {role} `{command}` did not run on {}, as it could read such a name as code. \
                     Rename the file, or make the placeholder an argument of its own in [[after_write]].",
                    plain::join_truncated(&unfit, 5)
                ));
            }
            if files.is_empty() {
                continue;
            }
            let invocation = Invocation {
                arguments: &files,
                sandbox: sandbox.as_ref(),
                ..Invocation::new(&script.text, &root, self.settings.command_timeout)
            };
            let Ok(Ok(watch)) = self.begin_watch(cause, None, None).await else {
                return text.push_str(&format!(
                    "\nThe {role} did not run: it was cancelled, or had no checkpoint."
                ));
            };
            let mut output = Output::default();
            let running = process::run(
                Invocation { activity: Some(watch.activity()), ..invocation },
                &mut output,
                |it| self.journal.show(Delta::Output(it.glimpse())),
            );
            let exit = with_heartbeat(&watch, self.inbox.unless_cancelled(running)).await;
            let changed = self.end_watch(watch, &known).await.unwrap_or_default();
            let said = output.news(budget / 3, None);
            let heading = match exit {
                // Some linters exit 0 with warnings, and some formatters chatter.
                Ok(Ok(Exit::Code(0))) if cause == Cause::Formatter || said.is_empty() => None,
                Ok(Ok(exit)) => Some(exit.describe(invocation.limit)),
                Ok(Err(error)) => Some(error.to_string()),
                Err(_) => Some("cancelled".into()),
            };
            text.extend(
                heading.map(|heading| format!("\nThe {role} `{command}`: {heading}\n{said}")),
            );
            if !changed.files.is_empty() {
                text.push_str(&format!(
                    "\nThe {role} then changed {}\n{}",
                    changed.summary(),
                    report::diff(&changed, budget / 4)
                ));
            }
            let now: HashMap<_, _> = changed.files.iter().map(|it| (&it.path, &it.after)).collect();
            for file in &mut known.files {
                if let Some(&after) = now.get(&file.path) {
                    file.after.clone_from(after);
                }
            }
        }
    }
}

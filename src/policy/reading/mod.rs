//! Which commands of a line only read, and show nothing that `read_file` would have to ask for.
//!
//! Programs, subcommands and flags are known by name, and whatever is not known does not count as a
//! read. A command that counts is then started so that nothing but its words decides what it does.

mod arguments;
mod environment;
mod git;
mod git_commands;
mod place;
mod programs;
mod search;
#[cfg(test)]
mod tests;

use std::path::Path;

use itertools::Itertools;

pub use environment::Environment;
pub use place::read_reason;

use super::folders;
use crate::shell::{self, Command, Join};
use crate::workspace::Workspace;
use place::Place;

/// The most commands in a line that is judged.
const MAX_COMMANDS: usize = 64;

/// Words to put into a line, each run of them with its place there.
type Insertions = Vec<(usize, String)>;

/// What has been found out about one line.
#[derive(Default)]
pub struct Reading {
    /// The commands, counted from 0, that only read or that enter a folder of the project.
    pub readers: Vec<usize>,
    /// The line as it has to be run for that to hold. `None` if it has no such command.
    pub script: Option<String>,
}

impl Reading {
    /// Judges `line`, which starts in `folder`. It may walk the project and ask git, so it can take seconds.
    pub fn of(line: &str, folder: &Path, workspace: &Workspace, environment: &Environment) -> Self {
        let commands =
            shell::parse(line).filter(|all| all.len() <= MAX_COMMANDS).unwrap_or_default();
        let folders = folders::of(&commands, folder, workspace).unwrap_or_default();
        let (mut readers, mut insertions, mut has_git_moved) = (Vec::new(), Vec::new(), false);
        for (index, (command, folders)) in commands.iter().zip(folders).enumerate() {
            let judge_in =
                |folder| judge(command, &Place { folder, workspace, environment, has_git_moved });
            match folders.iter().map(|folder| judge_in(folder)).all_equal_value() {
                Ok(Some(own)) => {
                    readers.push(index);
                    insertions.extend(own);
                }
                _ => has_git_moved |= command.name() == "git",
            }
        }
        let mut script = line.to_owned();
        for (at, words) in insertions.iter().rev() {
            script.insert_str(*at, words);
        }
        Self { script: (!readers.is_empty()).then_some(script), readers }
    }
}

/// What makes `command` only read, in the order of its places. `None` if nothing does.
fn judge(command: &Command, place: &Place) -> Option<Insertions> {
    let (name, start) = (command.name(), command.place.start);
    let arguments = arguments::expanded(command.arguments(), place.folder)?;
    if programs::is_builtin(name) {
        // `cd` would look in the folders of this variable first.
        let guard = (name == "cd").then(|| (start, "CDPATH= ".into()));
        return programs::builtin_reads(name, &arguments, place).then(|| Vec::from_iter(guard));
    }
    let (name_end, is_piped) = (command.words.first()?.end, command.join == Join::Pipe);
    // A redirection may take the pipe away, and ripgrep then searches the folder.
    let has_input = is_piped && command.is_simple;
    let mut variables = place.environment.variables(name, place)?;
    let further = match name {
        "git" => git::judge(&arguments, name_end, &mut variables, place)?,
        "grep" | "egrep" | "fgrep" => after(name_end, search::grep(&arguments, place)?),
        "rg" => after(name_end, search::ripgrep(&arguments, has_input, place)?),
        _ => programs::reads(name, &arguments, place).then(Vec::new)?,
    };
    // With no file to read it would wait for the keyboard. git never does.
    let input = if is_piped || name == "git" { "" } else { "</dev/null " };
    let settings = shell::join(variables.iter().map(|(name, value)| format!("{name}={value}")));
    let guard = (start, format!("{input}/usr/bin/env -i {settings} "));
    Some([guard].into_iter().chain(further).collect())
}

/// `words`, put in after the word that ends `at`.
fn after(at: usize, words: impl IntoIterator<Item = impl AsRef<str>>) -> Insertions {
    vec![(at, format!(" {}", shell::join(words)))]
}

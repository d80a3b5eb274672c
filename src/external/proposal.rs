//! What an agent's request for permission amounts to.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::placing::change_of;
use super::{Call, CallKind};
use crate::bus::{Change, FileChange, Proposal, Run, Scope, Target};
use crate::json::Lenient;
use crate::locale::t;
use crate::policy::{Environment, Policy, Reading};
use crate::{os, plain, tools};

/// These only read when stepglass starts them, as it then keeps them from secrets and from git's own settings.
const GUARDED_READERS: &str = "git grep egrep fgrep rg";

/// The proposal that stands for `call`. A read that needs no approval has none. It may walk the project.
pub fn proposal_for(call: &Call, policy: &Policy, titles_are_commands: bool) -> Option<Proposal> {
    let (workspace, paths) = (&policy.workspace, call.paths());
    let title = || titles_are_commands.then(|| call.title().to_owned());
    let scope = match call.kind() {
        // Its other end may be anywhere.
        CallKind::Write if call.moves() && paths.len() < 2 => Scope::Guarded,
        CallKind::Write if let Some(mut change) = change_of(call, workspace) => {
            workspace.note_hard_links(&mut change);
            return Some(Proposal::Change(change));
        }
        CallKind::Write if !paths.is_empty() => scope_of(&paths, policy),
        CallKind::Execute if let Some(command) = call.command().or_else(title) => {
            return Some(Proposal::Command(shell_run(command, call, policy)));
        }
        CallKind::Read if !paths.is_empty() => {
            let mut asked = paths.iter().filter_map(|path| tools::read_approval(workspace, path));
            match (asked.next(), asked.next()) {
                (only, None) => return only,
                _ => Scope::Guarded,
            }
        }
        _ => Scope::Unknown,
    };
    let coverage = match (call.kind(), scope) {
        (CallKind::Write, Scope::Guarded) => t!("agent-guarded-edit"),
        (CallKind::Write, _) => t!("agent-unplaced-edit"),
        _ => String::new(),
    };
    let (to, folder) =
        (Target::Agent { tool: call.tool(), scope }, workspace.root().to_string_lossy().into());
    Some(Proposal::Command(Run {
        command: description(call, workspace.root()),
        to,
        folder,
        coverage,
        ..Run::default()
    }))
}

fn scope_of(paths: &[&str], policy: &Policy) -> Scope {
    let named = |path: &&str| {
        let path = policy.workspace.resolve(path).ok();
        let file = path.filter(|path| !policy.workspace.root().join(path).is_dir())?;
        Some(FileChange::between(file, None, None))
    };
    match paths.iter().map(named).collect::<Option<Vec<_>>>() {
        Some(files) if !policy.is_guarded(&Proposal::Change(Change { files: files.clone() })) => {
            Scope::Files
        }
        _ => Scope::Guarded,
    }
}

fn shell_run(command: String, call: &Call, policy: &Policy) -> Run {
    let workspace = &policy.workspace;
    let given = ["cwd", "workdir", "dir_path"].iter().find_map(|name| call.input()[name].as_str());
    let folder =
        given.and_then(|folder| workspace.locate(folder)).unwrap_or(workspace.root().into());
    let reading = folder
        .starts_with(workspace.root())
        .then(|| Reading::of(&command, &folder, workspace, &Environment::current()));
    let (folder, timeout_seconds) =
        (folder.to_string_lossy().into(), crate::config::LONGEST_WAIT_SECONDS);
    let mut run = Run { command, folder, timeout_seconds, ..Run::default() };
    let commands = run.commands();
    let is_safe = |index: &usize| {
        commands.get(*index).is_some_and(|it| !plain::is_listed(GUARDED_READERS, it.name()))
    };
    run.readers = reading.unwrap_or_default().readers.into_iter().filter(is_safe).collect();
    run
}

/// All that the agent has told of `call`, with paths from `root`.
fn description(call: &Call, root: &Path) -> String {
    let name = |path: &str| os::relative(path, root).to_owned();
    let signed = |sign: char, text: &Value| {
        String::from_iter(text.text().lines().map(|line| format!("\n{sign}{line}")))
    };
    let diff = |diff: &Value| {
        let path = name(diff["path"].text());
        let path = if call.deletes(diff) { t!("agent-file-deleted", path) } else { path };
        format!("@@ {path}{}{}", signed('-', &diff["oldText"]), signed('+', &diff["newText"]))
    };
    let shown = HashSet::<_>::from_iter(call.diffs().map(|diff| diff["path"].text()));
    let unshown = call.paths().into_iter().filter(|path| !shown.contains(path)).map(name);
    let mut unshown = unshown.map(|path| match call.kind() {
        CallKind::Write if call.deletes(&Value::Null) => t!("agent-file-deleted", path),
        CallKind::Write => t!("agent-file-unshown", path),
        _ => path,
    });
    let diffs = call.diffs().map(diff).join("\n");
    let has_input =
        diffs.is_empty() && call.input().as_object().is_some_and(|input| !input.is_empty());
    let input = if has_input { format!("{:#}", call.input()) } else { String::new() };
    let parts = [call.title().into(), unshown.join("\n"), call.words(), diffs, input];
    parts.iter().filter(|part| !part.is_empty()).unique().join("\n")
}

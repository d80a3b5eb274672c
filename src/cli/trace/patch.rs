//! All that a session wrote and did not take back, as one patch. The user's own edits are no part of it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;

use super::super::print;
use super::redact::{self, Redacted};
use crate::bus::{Event, FileChange, Fork, Home};
use crate::config::Folders;
use crate::plain;
use crate::trace::{StepRecord, Trace, Withheld};
use crate::workspace::{Store, Workspace};

/// In order, and how many more the log does not list.
fn changes(recording: &Trace, only: Option<StepRecord>, data: &Path) -> (Vec<FileChange>, usize) {
    let (mut changes, mut step, mut inherited) = (Vec::new(), 0, 0);
    for stamped in recording.events_of(only) {
        match &stamped.event {
            Event::Request { step: number, .. } => step = *number,
            Event::Changed { change, more, .. } => {
                changes.push((step, change.files.clone(), *more))
            }
            Event::Forked { fork: Fork { step, files, .. }, .. } => {
                changes.retain(|(made, ..)| !files || step.is_none_or(|step| *made < step));
                inherited = changes.len();
            }
            _ => {}
        }
    }
    // Only the ledger knows of an undo, and of what a command did up to a crash.
    let own = crate::undo::written_by(&recording.id, data, &recording.home);
    if only.is_none() && !own.is_empty() {
        changes.splice(inherited.., [(step, own, 0)]);
    }
    let left_out = changes.iter().map(|(.., more)| *more).fold(0, usize::saturating_add);
    (changes.into_iter().flat_map(|(_, files, _)| files).collect(), left_out)
}

pub fn of(
    recording: &Trace,
    only: Option<StepRecord>,
    withheld: &Withheld,
) -> anyhow::Result<Vec<u8>> {
    let (data, keys) = (Folders::find()?.data, &recording.keys);
    let (store, (changes, left_out)) = (Store::at(&data), changes(recording, only, &data));
    let (mut files, mut mingled) = (BTreeMap::new(), Vec::new());
    // git takes a patch's paths from the top of the repository, wherever it is applied.
    let Home { project, subfolder, .. } = &recording.home;
    let subfolder =
        subfolder.clone().or_else(|| Some(Workspace::open(project.as_ref()).ok()?.subfolder()));
    for file in changes {
        let start =
            || FileChange::between(file.path.clone(), file.before.clone(), file.before.clone());
        let sum = files.entry(file.path.clone()).or_insert_with(start);
        sum.after = file.merged_into(sum.after.as_ref(), &store).unwrap_or_else(|_| {
            mingled.push(file.path.to_string());
            file.after.clone()
        });
    }
    let (mut patch, mut quotes) = (Vec::new(), String::new());
    let (mut secret, mut quoted) = (Vec::new(), Vec::new());
    for mut file in files.into_values() {
        let FileChange { path, before, after, .. } = &mut file;
        for version in before.iter_mut().chain(&mut *after).filter(|version| !version.is_folder()) {
            version.content = store
                .fetch(&version.content)
                .with_context(|| format!("cannot make a patch for {path}"))?;
        }
        if withheld.covers(&file) {
            secret.push(file.path.to_string());
            continue;
        }
        if let Some(subfolder) = &subfolder {
            file.path = file.path.below(subfolder);
        }
        match redact::patch(&file, keys) {
            Redacted::Patch(text) => patch.extend(text),
            Redacted::Quoted(text) => {
                quotes += &text;
                quoted.push(file.path.to_string());
            }
        }
    }
    let notes = [
        (!secret.is_empty())
            .then(|| format!("Left out, as likely to hold secrets: {}", plain::join_truncated(&secret, 8))),
        (!quoted.is_empty()).then(|| {
            format!(
                "Make the change to {} by hand: it is in or next to a secret, so the patch only quotes it, masked.",
                plain::join_truncated(&quoted, 8)
            )
        }),
        (left_out > 0).then(|| {
            format!(
                "The patch lacks {} that a command changed: the log lists only the first ones.",
                plain::counted(left_out, "file")
            )
        }),
        (!mingled.is_empty()).then(|| {
            format!(
                "It also holds your own edits to the same lines of {}.",
                plain::join_truncated(&mingled, 8)
            )
        }),
        (patch.is_empty() && secret.is_empty() && quoted.is_empty())
            .then(|| "The patch is empty: nothing that a checkpoint covers is changed.".into()),
    ];
    for note in notes.iter().flatten() {
        print::notice(note);
    }
    Ok([quotes.into_bytes(), patch].concat())
}

//! All that a session wrote and did not take back, as one patch. The user's own edits are no part of it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use itertools::Itertools;

use super::super::print;
use super::redact::{self, Redacted};
use crate::bus::{Event, FileChange, Fork, Home};
use crate::config::Folders;
use crate::locale::t;
use crate::plain;
use crate::trace::{StepRecord, Trace};
use crate::workspace::{Store, Workspace};

/// Returns the changes to files in order, and how many more the log does not list.
///
/// It goes by the order of the log, as a rewind does. The timeline would put what a job wrote between
/// two turns into the step after it, which a rewind to before that step does not take back.
fn changes(trace: &Trace, only: Option<StepRecord>, data: &Path) -> (Vec<FileChange>, usize) {
    let (mut changes, mut step, mut inherited) = (Vec::new(), 0, 0);
    for stamped in trace.events_of(only) {
        match &stamped.event {
            Event::Request { step: number, .. } => step = *number,
            Event::Changed { change, more, .. } => changes.push((step, &change.files, *more)),
            Event::Forked { fork: Fork { step, files, .. }, .. } => {
                changes.retain(|(made, ..)| !files || step.is_none_or(|step| *made < step));
                inherited = changes.len();
            }
            _ => {}
        }
    }
    // Only the ledger knows of an undo, and of what a command did up to a crash.
    let own = crate::undo::written_by(&trace.id, data, &trace.home);
    if only.is_none() && !own.is_empty() {
        changes.splice(inherited.., [(step, &own, 0)]);
    }
    let unlisted = changes.iter().map(|(.., more)| *more).fold(0, usize::saturating_add);
    (changes.into_iter().flat_map(|(_, files, _)| files).cloned().collect(), unlisted)
}

/// Returns the patch, and prints a notice for each thing that it lacks or has in excess.
pub fn of(trace: &Trace, only: Option<StepRecord>) -> anyhow::Result<Vec<u8>> {
    let data = Folders::find()?.data;
    let (store, (changes, unlisted)) = (Store::at(&data), changes(trace, only, &data));
    let (mut files, mut mixed) = (BTreeMap::new(), Vec::new());
    // git takes a patch's paths from the top of the repository, wherever it is applied.
    let Home { project, subfolder, .. } = &trace.home;
    let present_subfolder = || Some(Workspace::open(project.as_ref()).ok()?.subfolder());
    let subfolder = subfolder.clone().or_else(present_subfolder);
    let partial = Vec::from_iter(
        changes
            .iter()
            .filter(|file| file.is_excerpt)
            .map(|file| file.path.to_string())
            .sorted()
            .dedup(),
    );
    for file in
        changes.into_iter().filter(|file| partial.binary_search(&file.path.to_string()).is_err())
    {
        let start =
            FileChange::between(file.path.clone(), file.before.clone(), file.before.clone());
        let sum = files.entry(file.path.clone()).or_insert(start);
        sum.after = file.merged_into(sum.after.as_ref(), &store).unwrap_or_else(|_| {
            mixed.push(file.path.to_string());
            file.after.clone()
        });
    }
    let (mut patch, mut quotes) = (Vec::new(), String::new());
    let (mut secret, mut quoted) = (Vec::new(), Vec::new());
    for mut file in files.into_values() {
        let FileChange { path, before, after, .. } = &mut file;
        for version in before.iter_mut().chain(after).filter(|version| !version.is_folder()) {
            let content = store.fetch(&version.content);
            version.content = content.with_context(|| format!("cannot make a patch for {path}"))?;
        }
        if trace.withheld.covers(&file) {
            secret.push(file.path.to_string());
            continue;
        }
        if let Some(subfolder) = &subfolder {
            file.path = file.path.below(subfolder);
        }
        match redact::patch(&file, &trace.secrets) {
            Redacted::Patch(text) => patch.extend(text),
            Redacted::Quoted(text) => {
                quotes += &text;
                quoted.push(file.path.to_string());
            }
        }
    }
    let is_empty = patch.is_empty() && secret.is_empty() && quoted.is_empty() && partial.is_empty();
    let listed = |paths: &[String]| (!paths.is_empty()).then(|| plain::join_truncated(paths, 8));
    let notices = [
        listed(&secret).map(|paths| t!("patch-withheld", paths)),
        listed(&quoted).map(|paths| t!("patch-quoted", paths)),
        (unlisted > 0).then(|| t!("patch-unlisted", count = unlisted)),
        listed(&mixed).map(|paths| t!("patch-mixed", paths)),
        listed(&partial).map(|paths| t!("patch-partial", paths)),
        is_empty.then(|| t!("patch-empty")),
    ];
    for notice in notices.iter().flatten() {
        print::notice(notice);
    }
    Ok([quotes.into_bytes(), patch].concat())
}

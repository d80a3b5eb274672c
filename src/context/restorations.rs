//! Finds the undos, redos and take-backs that the model has not been told of. It would otherwise
//! build on changes that are gone. They are read from the ledger, as another process may have made them.

use itertools::Itertools;

use crate::bus::{Cause, Change, FileChange, Restoration};
use crate::conversation::Conversation;
use crate::executor;
use crate::services::Services;
use crate::undo::Restored;
use crate::workspace::{Version, list};

const DIFF_BYTES: usize = 2000;
/// How many of the turns whose changes stay are named.
const TURNS_NAMED: usize = 5;

/// The restorations that are news to `conversation`, which is that of `session`.
pub fn untold(
    conversation: &Conversation,
    session: &str,
    Services { workspace, change_log }: &Services,
) -> Vec<Restoration> {
    if conversation.latest.proposal == 0 && conversation.ancestors.is_empty() {
        return Vec::new();
    }
    // The rewind that made a fork may itself have reversed an undo of the earlier session's work.
    let is_in_effect = |file: &FileChange| {
        let now = workspace.version(&file.path);
        now.is_ok_and(|now| Version::alike(now.as_ref(), file.after.as_ref()))
    };
    let mut untold = Vec::new();
    for (ancestor, told) in &conversation.ancestors {
        for (count, restored) in (told + 1..).zip(change_log.restorations(ancestor, *told)) {
            if restored.change.files.iter().any(is_in_effect) {
                let inherited = Some((ancestor.clone(), count));
                untold.push(Restoration { inherited, ..restoration(&restored, conversation) });
            }
        }
    }
    let own = change_log.restorations(session, conversation.restorations);
    untold.extend(own.iter().map(|restored| restoration(restored, conversation)));
    if let Some(last) =
        untold.last_mut().filter(|_| own.last().is_none_or(|last| last.cause == Cause::Undo))
    {
        let sessions = conversation.ancestors.iter().map(|(id, _)| id.as_str()).chain([session]);
        last.text += &staying(&change_log.standing(&Vec::from_iter(sessions)));
    }
    untold
}

fn restoration(restored: &Restored, conversation: &Conversation) -> Restoration {
    let files =
        restored.change.listed().map(|(_, file)| (file.path.to_string(), file.bare().after));
    Restoration { text: describe(restored, conversation), files: files.collect(), inherited: None }
}

/// Says what the user has done to the model's work since its last turn.
fn describe(Restored { cause, task, change }: &Restored, conversation: &Conversation) -> String {
    let files = list(change.listed().map(|(_, file)| &file.path));
    let diff = || executor::diff(change, DIFF_BYTES);
    match cause {
        Cause::Redo => {
            format!("The user restored the undone changes to {files}. They are those for {task:?}.")
        }
        Cause::TakeBack => format!(
            "The user took back some of the changes, like this:\n{}\nAll your other changes stay.",
            diff()
        ),
        _ => {
            // What a command wrote may be a copy of a secret, so only text that the model knows is quoted.
            let is_known = |file: &&FileChange| {
                let seen = conversation
                    .known
                    .get(file.path.as_str())
                    .and_then(|seen| seen.hash.parse().ok());
                file.hunk_count() > 0
                    && seen.is_some()
                    && seen == file.before.as_ref().and_then(|before| before.content.hash())
            };
            let known = executor::diff(
                &Change { files: change.files.iter().filter(is_known).cloned().collect() },
                DIFF_BYTES,
            );
            let undo = format!(
                "The user undid the changes to {files}. They were those for {task:?}, and the undo did this: {}\n{known}",
                change.summary()
            );
            undo.trim_end().into()
        }
    }
}

/// Says which of the model's changes are still there, given the prompt and the files of each such turn.
fn staying(turns: &[(String, Vec<String>)]) -> String {
    let (earlier, named) = turns.split_at(turns.len().saturating_sub(TURNS_NAMED));
    let named = named
        .iter()
        .map(|(task, files)| format!("those for {task:?} in {}", list(files)))
        .join("; ");
    match earlier.len() {
        0 if named.is_empty() => "\nYou have no changes from other turns.".into(),
        0 => format!("\nYour other changes stay: {named}."),
        _ => format!("\nYour other changes stay. The latest are {named}."),
    }
}

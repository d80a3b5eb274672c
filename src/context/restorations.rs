//! Finds the undos, redos and take-backs that the model has not been told of. It would otherwise
//! build on changes that are gone. They are read from the ledger, as another process may have made them.

use crate::bus::{Cause, Change, FileChange, Restoration};
use crate::conversation::Conversation;
use crate::executor;
use crate::services::Services;
use crate::workspace::{Version, list};

const DIFF_BYTES: usize = 2000;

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
        for (count, (cause, change)) in (told + 1..).zip(change_log.restorations(ancestor, *told)) {
            if change.files.iter().any(is_in_effect) {
                let inherited = Some((ancestor.clone(), count));
                untold.push(Restoration { inherited, ..restoration(cause, &change) });
            }
        }
    }
    let own = change_log.restorations(session, conversation.restorations);
    untold.extend(own.iter().map(|(cause, change)| restoration(*cause, change)));
    untold
}

fn restoration(cause: Cause, change: &Change) -> Restoration {
    let files = change.listed().map(|(_, file)| (file.path.to_string(), file.bare().after));
    Restoration { text: describe(cause, change), files: files.collect(), inherited: None }
}

/// Says what the user has done to the model's work since its last turn.
fn describe(cause: Cause, change: &Change) -> String {
    let files = list(change.listed().map(|(_, file)| &file.path));
    match cause {
        Cause::Redo => format!("The user restored the undone changes to {files}."),
        Cause::TakeBack => format!(
            "The user took back some of the changes, like this:\n{}",
            executor::diff(change, DIFF_BYTES)
        ),
        _ => format!("The user undid the changes to {files}."),
    }
}

//! Finds the undos, redos and take-backs that the model has not been told of. It would otherwise
//! build on changes that are gone. They are read from the ledger, as another process may have made them.

use super::act;
use super::conversation::Conversation;
use crate::bus::{Cause, Change, FileChange, Restoration};
use crate::undo::ChangeLog;
use crate::workspace::{Version, Workspace};

/// `session` is the one that holds `conversation`.
pub fn untold(
    conversation: &Conversation,
    session: &str,
    change_log: &ChangeLog,
    workspace: &Workspace,
) -> Vec<Restoration> {
    if conversation.proposals == 0 && conversation.forebears.is_empty() {
        return Vec::new();
    }
    // The rewind that made a fork may itself have reversed an undo of the earlier session's work.
    let is_in_effect = |file: &FileChange| {
        workspace
            .version(&file.path)
            .is_ok_and(|now| Version::alike(now.as_ref(), file.after.as_ref()))
    };
    let mut untold = Vec::new();
    for (forebear, told) in &conversation.forebears {
        for (count, (cause, change)) in (told + 1..).zip(change_log.restorations(forebear, *told)) {
            if change.files.iter().any(is_in_effect) {
                let inherited = Some((forebear.clone(), count));
                untold.push(Restoration { inherited, ..worded(cause, &change) });
            }
        }
    }
    let own = change_log.restorations(session, conversation.restorations);
    untold.extend(own.iter().map(|(cause, change)| worded(*cause, change)));
    untold
}

fn worded(cause: Cause, change: &Change) -> Restoration {
    let files = change.listed().map(|(_, file)| (file.path.to_string(), file.bare().after));
    Restoration { text: act::restoration(cause, change), files: files.collect(), inherited: None }
}

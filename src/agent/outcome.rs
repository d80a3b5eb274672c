//! What a turn changed, and which files its prompt names that it did not. A model may well say otherwise.

use std::sync::Arc;
use std::time::Duration;

use crate::agent_io::AgentIo;
use crate::bus::{Event, Outcome, Try};
use crate::code;
use crate::locate::{self, Listing};
use crate::workspace::Workspace;

/// The end of the turn waits for the search.
const SYMBOL_TIME: Duration = Duration::from_millis(500);

/// Records the outcome of the turn. A question that changed no file has none, and nor has a prompt with no reply.
pub async fn record(io: &mut AgentIo, workspace: Arc<Workspace>, has_reply: bool) {
    let conversation = io.journal.conversation();
    let changes = &conversation.current.changes;
    let changed = changes.paths();
    let untested = conversation.current.checks.has_untested_edit
        && !changed.is_empty()
        && !conversation.state.is_open()
        && conversation.exchange().is_none_or(|last| last.call.name != Try::WINNER_TOOL)
        && (io.inbox.debugger.watch().is_none() || conversation.current.checks.is_watch_broken);
    let mut outcome = Outcome { changed, more: changes.unlisted, unchanged: Vec::new(), untested };
    // A saved prompt and the output of its commands name files that nobody expects to change.
    let typed =
        conversation.current.typed.as_ref().or(conversation.prompt().map(|prompt| &prompt.text));
    let prose = locate::prose(typed.map_or("", String::as_str));
    let is_question = outcome.changed.is_empty() && locate::is_question(&prose);
    // Where not all that changed is listed, no file is known to be unchanged.
    if has_reply && !io.inbox.status().plan_mode && !is_question && outcome.more == 0 {
        let changed = outcome.changed.clone();
        outcome.unchanged =
            io.blocking(move || unchanged(&workspace, &prose, &changed)).await.unwrap_or_default();
        // A picture is named to be looked at.
        outcome.unchanged.retain(|path| !crate::picture::has_picture_ending(path));
    }
    if outcome != Outcome::default() {
        io.journal.record_result(Event::Outcome(outcome));
    }
}

/// The files that `prose` names and that are not among the `changed`. It is the prompt without any piped input.
fn unchanged(workspace: &Workspace, prose: &str, changed: &[String]) -> Vec<String> {
    let mut groups = Listing::new(workspace, changed).named_in(prose);
    if groups.is_empty() {
        let names = locate::symbol_names(&locate::words(prose));
        let has_a_name = |path: &String| {
            let text = code::read(&workspace.root().join(path));
            text.is_some_and(|text| names.iter().any(|name| code::has_word(&text, name)))
        };
        // A name says only roughly where to work, so a change to any file that has one will do.
        if !names.is_empty() && !changed.iter().any(has_a_name) {
            let symbols = locate::symbols(workspace, &names, SYMBOL_TIME);
            groups.push(symbols.into_iter().flat_map(|symbol| symbol.definers).collect());
        }
    }
    groups.retain(|group| !group.iter().any(|path| changed.contains(path)));
    let mut unchanged = groups.concat();
    unchanged.sort();
    unchanged.dedup();
    unchanged
}

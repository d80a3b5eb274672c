//! Writes the parts of a change that are accepted.

use std::collections::HashMap;
use std::sync::Arc;

use super::action::{ActionContext, EarlyEnd};
use super::{after_write, hooks, report};
use crate::agent_io::{Abort, Journal, in_background};
use crate::bus::{Cause, Change, Choice, Decision, Event, FileChange, Observation, Proposal, Seen};
use crate::conversation::Conversation;
use crate::lsp::Findings;
use crate::tools::{Repairs, seen_whole};
use crate::undo::{Applied, ApplyError};
use crate::workspace::{Scratch, Store};

/// Gets `change` approved, and writes the parts that are accepted. `repairs` say what the tool
/// fixed or left out in making `change`.
pub async fn apply(
    context: &mut ActionContext<'_>,
    mut change: Change,
    repairs: Repairs,
) -> Result<Observation, EarlyEnd> {
    let notes = repairs.phrases();
    if !notes.is_empty() {
        context.io.journal.record(Event::Repaired { repairs: notes.clone() })?;
    }
    // The links of a reviewed change are those that the review showed.
    if context.ruled.is_none() && !change.is_scratch() {
        let workspace = Arc::clone(&context.environment.services.workspace);
        let noting = context.io.blocking(move || {
            workspace.note_hard_links(&mut change);
            change
        });
        change = noting.await?;
    }
    let proposal = Proposal::Change(change.clone());
    let ruling = context.rule(&proposal)?;
    let decision = context.approve(ruling, &proposal).await?;
    write_accepted(context, &change, &decision, &notes).await
}

/// Writes the parts of `change` that `decision` accepts. The `notes` on its repairs go in the observation.
pub async fn write_accepted(
    context: &mut ActionContext<'_>,
    change: &Change,
    decision: &Decision,
    notes: &[String],
) -> Result<Observation, EarlyEnd> {
    let reviewed = match &decision.edited {
        Some(Proposal::Change(edited)) => edited,
        _ => change,
    };
    if reviewed.files.is_empty() {
        return Ok(Observation::ok(report::written_together(change, decision.verdict)));
    }
    let choices = Vec::from_iter((0..reviewed.parts().len()).map(|part| decision.choice(part)));
    let accepted = reviewed.only(&Vec::from_iter(choices.iter().map(Choice::takes)));
    if change.is_scratch() {
        let written = Applied { change: to_scratch(context, accepted).await?, merged: Vec::new() };
        return Ok(Observation::ok(report::applied(reviewed, &choices, &written, context.budget)));
    }
    let accepted = context.environment.services.workspace.with_hard_links(accepted, change);
    let origin = context.io.journal.origin();
    let applying = context.environment.in_change_log(move |change_log| {
        let mut applied = change_log.apply(&origin, Cause::Edit, &accepted)?;
        let parsed = |file: FileChange| if file.syntax.is_some() { file } else { file.parsed() };
        applied.change.files = applied.change.files.into_iter().map(parsed).collect();
        Ok(applied)
    });
    let applied = applying.await?;
    if applied.is_err() {
        context.reply.unwritten.extend(reviewed.files.iter().map(|file| file.path.clone()));
    }
    let applied = match applied {
        Ok(applied) => applied,
        Err(ApplyError::Conflict(saved)) => {
            let text = report::conflict(&saved, reviewed, &choices, context.budget);
            context.io.journal.record(Event::Conflict { saved })?;
            return Err(EarlyEnd::failed(text));
        }
        Err(error) => return Err(EarlyEnd::failed(error.to_string())),
    };
    record(&mut context.io.journal, change, &applied);
    let mut text = report::applied(reviewed, &choices, &applied, context.budget);
    text.extend(moved_lines(context.io.journal.conversation(), &applied.change));
    if !notes.is_empty() {
        text += &format!("\nstepglass {}.", notes.join("; "));
    }
    if context.environment.has_tool_hooks() {
        let tool = context.io.journal.conversation().exchange().map(|it| it.call.name.clone());
        context.reply.screening.unreported.push((tool.unwrap_or_default(), applied.change.clone()));
    }
    context.reply.written.push(applied.change);
    Ok(Observation::ok(text))
}

/// Writes a `change` to files in the scratch folder, and gives it back.
async fn to_scratch(context: &mut ActionContext<'_>, change: Change) -> Result<Change, EarlyEnd> {
    let scratch = Scratch::of(&context.environment.services.workspace)
        .ok_or(EarlyEnd::failed("There is no scratch folder."))?;
    let store = Store::at(&context.environment.settings.data_folder);
    let written = in_background(move || scratch.write(&change, &store).map(|()| change)).await?;
    written.map_err(|error| EarlyEnd::failed(error.to_string()))
}

/// Formats and checks what the reply has written, and adds the findings to `observation`. That waits
/// for the last of a run of edits, as the files are half done until then.
pub async fn follow_up(
    context: &mut ActionContext<'_>,
    observation: &mut Observation,
) -> Result<(), Abort> {
    if context.reply.has_more_edits || context.reply.written.is_empty() {
        return Ok(());
    }
    let mut written = std::mem::take(&mut context.reply.written).joined();
    let said = after_write::run_after_write(context, &mut written).await;
    if let Some(said) = said.strip_prefix('\n') {
        observation.add_line(said);
    }
    hooks::after_edits(context, &mut written, observation).await?;
    let checking = context.environment.language_servers.check_written(written);
    let Ok(Findings { errors, warnings }) = context.io.inbox.unless_cancelled(checking).await
    else {
        return Ok(());
    };
    warnings.into_iter().for_each(|warning| context.io.journal.warn_anyway(warning));
    if !errors.is_empty() {
        observation.add_line(&report::new_errors(&errors, context.budget / 2));
        context.io.journal.record_result(Event::Diagnostics { errors });
    }
    Ok(())
}

/// Records what was written, and that the model knows the files which came out as it `proposed`.
fn record(journal: &mut Journal, proposed: &Change, applied: &Applied) {
    let change = applied.change.clone();
    journal.record_result(Event::Changed { by: Cause::Edit, change, more: 0, ignored: Vec::new() });
    let now: HashMap<_, _> =
        applied.change.files.iter().map(|file| (&file.path, &file.after)).collect();
    for file in proposed.files.iter().filter(|file| now.get(&file.path) == Some(&&file.after)) {
        if let Some(seen) = seen_after(&journal.conversation().known, file) {
            journal.record_result(Event::Seen(seen));
        }
    }
}

/// Returns what the model knows of `file` after its own change to it: all of it, if it did before.
pub(super) fn seen_after(known: &HashMap<String, Seen>, file: &FileChange) -> Option<Seen> {
    // The model has not written a file that it has moved.
    let after = file.after.as_ref().filter(|_| file.moved.is_none())?;
    let whole = seen_whole(file.path.as_str(), &after.text()?);
    let Some(before) = file.before.as_ref().filter(|before| before.content.bytes() != Some(b""))
    else {
        return Some(whole);
    };
    let earlier = known.get(file.path.as_str())?;
    let lines = if earlier.is_whole() { whole.lines.clone() } else { 0..0 };
    (before.content.hash() == earlier.hash.parse().ok()).then_some(Seen { lines, ..whole })
}

/// Tells a model that edits by line numbers how far `change` has moved the later lines.
fn moved_lines(conversation: &Conversation, change: &Change) -> Option<String> {
    conversation.exchange()?.argument("end_line")?;
    let (added, removed) = change.files.last()?.counts();
    (added != removed).then(|| {
        format!("\nThe lines below it have moved by {:+}.", added as isize - removed as isize)
    })
}

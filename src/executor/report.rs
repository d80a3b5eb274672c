//! What the model is told of a decision: exactly what was written, what was not, and why.

use crate::agent_io::Abort;
use crate::bus::{
    Change, Choice, Decider, Decision, Diagnostic, FileChange, Observation, Proposal, Status,
    Verdict,
};
use crate::plain;
use crate::syntax::Syntax;
use crate::undo::Applied;

/// The most accepted hunks that are spelled out. With more, only the others are named.
const SPELLED_OUT: usize = 4;
const COMMENT_BYTES: usize = 4000;

pub const UNASKED: &str = "Not done, and not rejected: the user has something to tell you first. Take that in, and make this call again if it is still right.";
pub const ENTANGLED: &str = "Some of this call's lines are in one hunk with an earlier call's. That call's result says what became of them.";
pub const TAKEN_BACK: &str =
    "Nothing to write: this call and another of the same reply cancel each other out.";
pub const FAILED_TOGETHER: &str = "Not written: this call changes the same lines as an earlier call of the reply, which could not be written.";

/// Says what became of a `change` whose lines an earlier call of the same review has written.
pub fn written_together(change: &Change, verdict: Verdict) -> String {
    let summary = change.summary();
    match verdict {
        Verdict::Accepted => {
            format!("Accepted and applied, together with an earlier call: {summary}")
        }
        _ => format!(
            "Partly applied, together with an earlier call, whose result has the hunks: {summary}"
        ),
    }
}

/// Returns the observation of an action that `abort` has ended. One that is left in review has none.
pub fn aborted(abort: &Abort) -> Option<Observation> {
    let (status, text) = match abort {
        Abort::Detached => return None,
        Abort::GaveUp(_) => (Status::Ok, "The turn is over."),
        Abort::Cancelled => (Status::Cancelled, "Not done: the user cancelled."),
        Abort::AskAgain => {
            (Status::Cancelled, "Not done: the user stopped it, and asks you to think again.")
        }
        Abort::Stopped(crate::bus::StopReason::Hook { .. }) => {
            (Status::Skipped, "Not done: a hook of the user's ended the turn.")
        }
        Abort::Stopped(_) => (Status::Skipped, "Not done: the user has a breakpoint here."),
        Abort::Failed(_) => (Status::Interrupted, "Stopped: the session could not be saved."),
    };
    Some(Observation::new(status, text))
}

/// Says who has refused `proposal`, and why.
pub fn refusal(proposal: &Proposal, decision: &Decision) -> String {
    let (what, effect) = match proposal {
        Proposal::Change(_) => ("change".into(), "Nothing was written"),
        Proposal::Command(run) if run.to.is_web() => (
            format!("fetch of {}", plain::clip(&run.command, 200)),
            "That address was not contacted",
        ),
        Proposal::Command(_) => ("command".into(), "It was not run"),
        Proposal::Read { reason, .. } => {
            (format!("read of something {reason}"), "Nothing was read")
        }
    };
    let who = if decision.by == Decider::Reviewer { "reviewer" } else { "user" };
    let mut text = match decision.by {
        Decider::DryRun => format!("This is a dry run, so the {what} was only shown. {effect}."),
        Decider::Plan => {
            format!("Refused: in plan mode you may only read. {effect}. Answer with a plan.")
        }
        Decider::ReadOnly => {
            format!(
                "Refused: a subagent runs only lines in which every command is known to just read, such as git log, rg, cat, ls or wc. {effect}."
            )
        }
        Decider::Headless => format!(
            "Refused: this {what} needs approval, and nobody is there to give it. {effect}. Do not try it again."
        ),
        _ => format!("The {who} rejected this {what}. {effect}."),
    };
    if let Proposal::Change(change) = decision.edited.as_ref().unwrap_or(proposal)
        && decision.choices.len() > 1
    {
        let is_comment = |choice: &Choice| matches!(choice, Choice::Comment(_));
        return text + &by_parts(change, &decision.choices, COMMENT_BYTES, is_comment);
    }
    for comment in decision.comments() {
        text += &format!("\nThe {who} says: {}", plain::clip(comment, COMMENT_BYTES));
    }
    text
}

/// Says what was written of the change that was `reviewed`.
pub fn applied(reviewed: &Change, choices: &[Choice], written: &Applied, budget: usize) -> String {
    let mut summary = written.change.summary();
    if summary.is_empty() {
        summary = "it was there already".into();
    }
    let (taken, all) = (choices.iter().filter(|choice| choice.takes()).count(), choices.len());
    let mut text = if choices.iter().all(|choice| *choice == Choice::Accepted) {
        format!("Accepted and applied: {summary}")
    } else if taken == all {
        let edits = by_parts(reviewed, choices, budget, |choice| *choice == Choice::Edited);
        format!("Applied as the user edited it: {summary}{edits}")
    } else {
        let parts = by_parts(reviewed, choices, budget, |_| true);
        format!("Partly applied, {taken} of {all} hunks: {summary}{parts}")
    };
    if !written.merged.is_empty() {
        let files = plain::join_truncated(&written.merged, 8);
        text += &format!("\nThe user changed {files} meanwhile. Both changes are in it now.");
    }
    let broken = written.change.files.iter().filter_map(|file| {
        let Some(Syntax::NewError(line)) = file.syntax else { return None };
        Some(format!("\nWarning: {} now has a syntax error at line {line}.", file.path))
    });
    text.extend(broken.take(8));
    text
}

/// Says that nothing was written, because of what the user `saved` during the review.
pub fn conflict(saved: &Change, reviewed: &Change, choices: &[Choice], budget: usize) -> String {
    let is_feedback = |choice: &Choice| matches!(choice, Choice::Comment(_) | Choice::Edited);
    let feedback = by_parts(reviewed, choices, budget / 2, is_feedback);
    let (summary, diff) = (saved.summary(), diff(saved, budget / 2));
    format!(
        "Conflict, so nothing was written: the user changed the same lines meanwhile ({summary}). Read the file again. The user's change:\n{diff}{feedback}"
    )
}

/// Lists the `errors` that a reply's edits have added, in about `budget` bytes.
pub fn new_errors(errors: &[Diagnostic], budget: usize) -> String {
    let mut text = format!("The edits so far add {}:", plain::counted(errors.len(), "error"));
    for (index, error) in errors.iter().enumerate() {
        if index > 0 && text.len() > budget.min(COMMENT_BYTES) {
            return format!("{text}\n[{} more]", errors.len() - index);
        }
        text += &format!("\n{error}");
    }
    text
}

/// The hunks of `change`, in about `budget` bytes.
pub fn diff(change: &Change, budget: usize) -> String {
    let files = change.listed().map(|(_, file)| format!("{}\n{}", file.path, hunks(file).concat()));
    plain::clip(files.collect::<String>().trim_end(), budget).into()
}

/// Returns the hunks of `file`. Of a secret file, the model gets only their headings.
fn hunks(file: &FileChange) -> Vec<String> {
    let heading = |hunk: String| hunk.split_inclusive('\n').take(1).collect();
    let is_secret = file.is_secret();
    let shown = |hunk: String| if is_secret { heading(hunk) } else { hunk.replace("\r\n", "\n") };
    file.hunk_texts().into_iter().map(shown).collect()
}

/// Each part that is `wanted`, with its fate. Comments and edits come first, as they must not be cut.
fn by_parts(
    change: &Change,
    choices: &[Choice],
    budget: usize,
    wanted: impl Fn(&Choice) -> bool,
) -> String {
    let texts: Vec<Vec<String>> = change.files.iter().map(hunks).collect();
    let mut parts: Vec<_> =
        change.parts().into_iter().zip(choices).filter(|(_, choice)| wanted(choice)).collect();
    parts.sort_by_key(|(_, choice)| match choice {
        Choice::Comment(_) | Choice::Edited => 0,
        Choice::Rejected | Choice::Unasked => 1,
        Choice::Accepted => 2,
    });
    let accepted = parts.iter().filter(|(_, choice)| **choice == Choice::Accepted).count();
    let rest = if accepted > SPELLED_OUT { "\nAll the other hunks were applied." } else { "" };
    parts.truncate(parts.len() - if rest.is_empty() { 0 } else { accepted });
    let (mut text, share) = (String::new(), (budget / parts.len().max(1)).max(120));
    for (index, (part, choice)) in parts.iter().enumerate() {
        if text.len() > budget && !matches!(choice, Choice::Comment(_)) {
            let more = parts.len() - index;
            return format!("{text}\n[{more} more. Read the files to see how they are now.]");
        }
        let fate = match choice {
            Choice::Accepted => "applied".into(),
            Choice::Edited => "as the user rewrote it".into(),
            Choice::Rejected => "rejected, not applied".into(),
            Choice::Unasked => "not applied, as the user has something to tell you first".into(),
            Choice::Comment(comment) => format!(
                "rejected, not applied. The user says: {}",
                plain::clip(comment, COMMENT_BYTES)
            ),
        };
        let hunk = texts[part.file].get(part.hunk).map_or("", |hunk| hunk.trim_end_matches('\n'));
        let (path, number) = (&change.files[part.file].path, part.hunk + 1);
        text += &format!("\n{path} hunk {number}: {fate}\n{}", plain::clip(hunk, share));
    }
    text + rest
}

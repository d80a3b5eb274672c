//! What the model is told of a decision: exactly what was written, what did not, and why.

use crate::bus::{Change, Choice, Decider, Decision, FileChange, Proposal};
use crate::plain;
use crate::syntax::Syntax;
use crate::undo::Applied;

/// With more accepted hunks than this, only the others are named.
const SPELLED_OUT: usize = 4;
const COMMENT_BYTES: usize = 4000;

pub fn refusal(proposal: &Proposal, decision: &Decision) -> String {
    let (what, effect) = match proposal {
        Proposal::Change(_) => ("change".into(), "Nothing was written"),
        Proposal::Command(_) => ("command".into(), "It was not run"),
        Proposal::Read { reason, .. } => {
            (format!("read of something {reason}"), "Nothing was read")
        }
    };
    let who = match decision.by {
        Decider::DryRun => {
            return format!("This is a dry run, so the {what} was only shown. {effect}.");
        }
        Decider::Plan => {
            return format!(
                "Refused: in plan mode you may only read. {effect}. Answer with a plan."
            );
        }
        Decider::Headless => {
            return format!(
                "Refused: this {what} needs approval, and nobody is there to give it. {effect}. Do not try it again."
            );
        }
        Decider::Reviewer => "reviewer",
        Decider::User | Decider::Approve | Decider::Rule => "user",
    };
    let text = format!("The {who} rejected this {what}. {effect}.");
    match decision.edited.as_ref().unwrap_or(proposal) {
        Proposal::Change(change) if decision.choices.len() > 1 => {
            text + &by_parts(change, &decision.choices, COMMENT_BYTES, |choice| {
                matches!(choice, Choice::Comment(_))
            })
        }
        _ => decision.comments().fold(text, |text, comment| {
            format!("{text}\nThe {who} says: {}", plain::clip(comment, COMMENT_BYTES))
        }),
    }
}

pub fn applied(reviewed: &Change, choices: &[Choice], written: &Applied, budget: usize) -> String {
    let summary = Some(written.change.summary())
        .filter(|summary| !summary.is_empty())
        .unwrap_or("it was there already".into());
    let taken = choices.iter().filter(|choice| choice.takes()).count();
    let mut text = if choices.iter().all(|choice| *choice == Choice::Accepted) {
        format!("Accepted and applied: {summary}")
    } else if taken == choices.len() {
        format!(
            "Applied as the user edited it: {summary}{}",
            by_parts(reviewed, choices, budget, |choice| *choice == Choice::Edited)
        )
    } else {
        format!(
            "Partly applied, {taken} of {} hunks: {summary}{}",
            choices.len(),
            by_parts(reviewed, choices, budget, |_| true)
        )
    };
    if !written.merged.is_empty() {
        let files = plain::join_truncated(&written.merged, 8);
        text.push_str(&format!(
            "\nThe user changed {files} meanwhile. Both changes are in it now."
        ));
    }
    let broken = written.change.files.iter().filter_map(|file| match file.syntax {
        Some(Syntax::NewError(line)) => {
            Some(format!("\nWarning: {} now has a syntax error at line {line}.", file.path))
        }
        _ => None,
    });
    text.extend(broken.take(8));
    text
}

pub fn conflict(saved: &Change, reviewed: &Change, choices: &[Choice], budget: usize) -> String {
    let said = by_parts(reviewed, choices, budget / 2, |choice| {
        matches!(choice, Choice::Comment(_) | Choice::Edited)
    });
    format!(
        "Conflict, so nothing was written: the user changed the same lines meanwhile ({}). Read the file again. The user's change:\n{}{said}",
        saved.summary(),
        diff(saved, budget / 2)
    )
}

/// The hunks of `change`, in about `budget` bytes.
pub fn diff(change: &Change, budget: usize) -> String {
    let hunks =
        |(_, file): (usize, &FileChange)| format!("{}\n{}", file.path, hunks(file).concat());
    plain::clip(change.listed().map(hunks).collect::<String>().trim_end(), budget).into()
}

/// The model is not shown a secret's lines unasked.
fn hunks(file: &FileChange) -> Vec<String> {
    let heading = |hunk: String| hunk.split_inclusive('\n').take(1).collect();
    let is_secret = file.is_secret();
    file.hunk_texts()
        .into_iter()
        .map(|hunk| if is_secret { heading(hunk) } else { hunk.replace("\r\n", "\n") })
        .collect()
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
        Choice::Rejected => 1,
        Choice::Accepted => 2,
    });
    let accepted = parts.iter().filter(|(_, choice)| **choice == Choice::Accepted).count();
    let rest = if accepted > SPELLED_OUT { "\nAll the other hunks were applied." } else { "" };
    parts.truncate(parts.len() - if rest.is_empty() { 0 } else { accepted });
    let (mut text, share) = (String::new(), (budget / parts.len().max(1)).max(120));
    for (index, (part, choice)) in parts.iter().enumerate() {
        if text.len() > budget && !matches!(choice, Choice::Comment(_)) {
            return format!(
                "{text}\n[{} more. Read the files to see how they are now.]",
                parts.len() - index
            );
        }
        let fate = match choice {
            Choice::Accepted => "applied".into(),
            Choice::Edited => "as the user rewrote it".into(),
            Choice::Rejected => "rejected, not applied".into(),
            Choice::Comment(comment) => format!(
                "rejected, not applied. The user says: {}",
                plain::clip(comment, COMMENT_BYTES)
            ),
        };
        let hunk = texts[part.file].get(part.hunk).map_or("", |hunk| hunk.trim_end_matches('\n'));
        text.push_str(&format!(
            "\n{} hunk {}: {fate}\n{}",
            change.files[part.file].path,
            part.hunk + 1,
            plain::clip(hunk, share)
        ));
    }
    text + rest
}

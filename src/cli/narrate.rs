//! Events as lines of plain text, for a run's progress and for a printed trace.

use std::collections::BTreeSet;

use crate::bus::{
    CONTEXT, Change, Choice, DiffRow, Ending, Event, FileChange, Kind, Proposal, Reply,
};
use crate::plain;
use crate::syntax::Syntax;

const LABEL_WIDTH: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail<'a> {
    /// Thoughts and observations take one line each.
    Brief,
    /// Everything is shown, but for the lines of the files with these paths.
    Full { withheld: &'a BTreeSet<String> },
}

/// Returns the lines for `event`, if it has any.
pub fn narrate(event: &Event, detail: Detail) -> String {
    let is_brief = detail == Detail::Brief;
    let shorten = |text: &str| match is_brief {
        true => plain::one_line(text.trim_start().lines().next().unwrap_or(""), 200),
        false => text.to_owned(),
    };
    match event {
        Event::Session { id, home, .. } => format!("session {id} in {}\n", home.project),
        // Several may work at once, so each line has its number.
        Event::Subagent { number, event, .. } => {
            let text = match &**event {
                Event::Session { id, .. } => format!("subagent {id}"),
                Event::Prompt { text } => labelled("", "task", &shorten(text)),
                Event::Answer { text } => entry(&Kind::Answer.label(), &shorten(text)),
                Event::Model(_) => String::new(),
                event => narrate(event, detail),
            };
            text.lines().map(|line| format!("  [{number}] {line}\n")).collect()
        }
        Event::Surroundings(_) if is_brief => String::new(),
        Event::Prompt { text } => format!("\n{}", labelled("", "you", text)),
        Event::Message { text } => labelled("", "you", text),
        Event::Model(model) => format!("model {}\n", model.describe()),
        Event::Resumed => "the turn goes on\n".into(),
        Event::Forked { .. } | Event::End { ending: Ending::Cancelled, .. } => {
            format!("{}\n", event.describe())
        }
        Event::End { message, .. } => labelled("", "stopped", message),
        Event::Outcome(outcome) => labelled("", "outcome", &outcome.describe()),
        Event::Request { step, .. } => format!("step {step}\n"),
        Event::Retry { cause, wait_ms: 0, .. } => {
            entry("Retry", &format!("{cause}. Trying again."))
        }
        Event::Retry { cause, wait_ms, .. } => {
            entry("Retry", &format!("{cause}. Trying again within {} s.", wait_ms.div_ceil(1000)))
        }
        Event::Reply(reply) => {
            let raw = if is_brief { String::new() } else { reply.as_sent() };
            entry("Thinking", &shorten(&reply.describe_thinking()))
                + &entry(&Kind::Raw.label(), &raw)
                + &entry("Reply", &cost(reply, is_brief))
        }
        Event::Action(action) if !is_brief => {
            let arguments = serde_json::Value::Object(action.args.clone());
            entry("Action", &format!("{} {arguments}", action.tool))
        }
        Event::Proposal { proposal, .. } => entry("Proposed", &proposed(proposal, detail)),
        Event::Review { change, .. } => entry("Review", &change.summary()),
        Event::Reviewed(decision) => entry("Decision", &decision.describe()),
        Event::Decision(decision) => {
            let edited =
                decision.edited.iter().filter(|_| decision.choices.contains(&Choice::Edited));
            let edited: String = edited.map(|edited| proposed(edited, detail)).collect();
            entry("Decision", &event.describe()) + &entry("Edited", &edited)
        }
        Event::Conflict { saved } => {
            entry("Conflict", &format!("saved meanwhile: {}", diff_of(saved, detail)))
        }
        Event::Changed { change, .. } if event.kind().is_some() && !is_brief => {
            entry("Changed", &format!("{}\n{}", event.describe(), diff_of(change, detail)))
        }
        _ => {
            use Kind::{
                Asked, Changed, Context, Failed, Hook, HookObjected, NotPassed, Observed, Thought,
                Told,
            };
            let Some(kind) = event.kind() else { return String::new() };
            let text = event.describe();
            let is_long = matches!(
                kind,
                Context
                    | Asked
                    | Thought
                    | Changed
                    | Observed
                    | Failed
                    | Told
                    | NotPassed
                    | Kind::Red
                    | Hook
                    | HookObjected
            );
            entry(&kind.label(), &if is_long { shorten(&text) } else { text })
        }
    }
}

fn entry(label: &str, text: &str) -> String {
    labelled("  ", label, text)
}

/// Puts `label` ahead of `text`. Later lines are indented too, so no text can pass itself off as an entry of its own.
fn labelled(indent: &str, label: &str, text: &str) -> String {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    let line = |(label, line)| format!("{indent}{label:LABEL_WIDTH$}{line}\n");
    labels.zip(text.lines()).map(line).collect()
}

/// Returns the tokens and the time of `reply` and, `with_cache`, the share that was cached.
fn cost(reply: &Reply, with_cache: bool) -> String {
    let seconds = reply.total_ms as f64 / 1000.0;
    match reply.usage.total() {
        0 => format!("{seconds:.1} s"),
        input if reply.usage.output == 0 => {
            format!("{input} tokens of context, {seconds:.1} s")
        }
        _ => {
            let cached = reply
                .usage
                .cached_percent()
                .filter(|_| with_cache)
                .map(|share| format!(" ({share}% cached)"))
                .unwrap_or_default();
            format!(
                "{} tokens in{cached}, {} out, {seconds:.1} s",
                reply.usage.input, reply.usage.output
            )
        }
    }
}

fn proposed(proposal: &Proposal, detail: Detail) -> String {
    match proposal {
        Proposal::Change(change) => diff_of(change, detail),
        Proposal::Command(run) => {
            let text = format!("{} {}\n{}", run.lead(), run.command, run.setting());
            if run.coverage.is_empty() { text } else { format!("{text}\n{}", run.coverage) }
        }
        Proposal::Read { path, reason } => format!("read {path}, which is {reason}"),
    }
}

/// Returns the diff of a change. A run's progress may go to a CI log, so it has no line of a secret file.
fn diff_of(change: &Change, detail: Detail) -> String {
    let is_withheld = |file: &FileChange| match detail {
        Detail::Brief => file.is_secret(),
        Detail::Full { withheld } => withheld.contains(file.path.as_str()),
    };
    let diff = |file: &FileChange| match is_withheld(file) {
        true => format!("{}, not shown as it is likely to hold secrets\n", file.summary()),
        false => unified_file(file),
    };
    change.shown().map(|(_, file)| diff(file)).collect()
}

pub fn unified(change: &Change) -> String {
    change.shown().map(|(_, file)| unified_file(file)).collect()
}

fn unified_file(file: &FileChange) -> String {
    let notes = file.remarks().into_iter().chain(file.syntax.map(Syntax::describe));
    let mut diff = notes.fold(file.summary(), |heading, note| format!("{heading}, {note}")) + "\n";
    diff.extend(file.impact.iter().map(|line| format!("! {line}\n")));
    let Some((before, after)) = file.texts() else { return diff };
    let (old, new) = (before.lines(), after.lines());
    let shown = |number: usize, sign: char, line: &[u8]| {
        let line = String::from_utf8_lossy(line);
        format!("{:5} {sign}{}\n", number + 1, line.lines().next().unwrap_or(""))
    };
    let hunk_notes = file.hunk_notes();
    for row in file.rows(CONTEXT, old.len(), new.len()) {
        diff.push_str(&match row {
            DiffRow::Hunk(hunk) => match (hunk, &hunk_notes[hunk]) {
                (_, Some(nature)) => format!("    ⋮ {nature}\n"),
                (0, None) => continue,
                (_, None) => "    ⋮\n".into(),
            },
            DiffRow::Same { new: at, .. } => shown(at, ' ', new.line(at)),
            DiffRow::Removed { old: at } => shown(at, '-', old.line(at)),
            DiffRow::Added { new: at } => shown(at, '+', new.line(at)),
        });
    }
    diff
}

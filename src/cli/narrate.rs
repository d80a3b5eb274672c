//! Events as lines of plain text, for a run's progress and for a printed trace.

use crate::bus::{
    Action, CONTEXT, Cause, Change, Choice, DiffRow, Ending, Event, FileChange, Goal, Proposal,
    Reply,
};
use crate::plain;
use crate::syntax::Syntax;

const LABEL_WIDTH: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Thoughts and observations in one line each.
    Brief,
    Full,
}

/// Whole lines, or nothing.
pub fn narrate(event: &Event, detail: Detail) -> String {
    let shorten = |text: &str| match detail {
        Detail::Brief => plain::one_line(text.trim_start().lines().next().unwrap_or(""), 200),
        Detail::Full => text.to_owned(),
    };
    match event {
        Event::Session { id, home, .. } => format!("session {id} in {}\n", home.project),
        Event::Prompt { text } => format!("\n{}", labelled("", "you", text)),
        Event::Model(model) => format!(
            "model {} on {}, {} protocol ({})\n",
            model.name, model.provider, model.protocol, model.reason
        ),
        Event::Briefing(briefing) => entry("Context", &briefing.describe()),
        Event::Masked { .. }
        | Event::Summarised { .. }
        | Event::Restored { .. }
        | Event::Map { .. }
        | Event::Conventions { .. }
        | Event::SystemPrompt { .. }
        | Event::Attached { .. }
        | Event::JobEnded { .. } => entry("Context", &shorten(&event.describe())),
        Event::Mode { .. } | Event::Allowed { .. } | Event::Planning { .. } => {
            entry("Setting", &event.describe())
        }
        Event::Plan { items } => {
            entry("Plan", &Vec::from_iter(items.iter().map(Goal::describe)).join("\n"))
        }
        Event::Message { text } => labelled("", "you", text),
        Event::Forked { .. } | Event::Resumed => format!("{}\n", event.describe()),
        Event::Paused(stop) => entry("Stopped", &stop.why),
        Event::Intervened(intervention) => entry("You", &intervention.describe()),
        Event::Question { .. }
        | Event::Job { .. }
        | Event::Snapshot { .. }
        | Event::Sent(_)
        | Event::Continued
        | Event::ByHand
        | Event::FullOutput { .. }
        | Event::KeyAt { .. } => String::new(),
        Event::Warning { text } => entry("Warning", text),
        Event::SummaryFailed { .. } => entry("Warning", &event.describe()),
        Event::Outcome(outcome) => labelled("", "outcome", &outcome.describe()),
        Event::Retry { cause, wait_ms, .. } => {
            entry("Retry", &format!("{cause}. Trying again within {} s.", wait_ms.div_ceil(1000)))
        }
        Event::Repaired { repairs } => entry("Repaired", &repairs.join("; ")),
        Event::ContentAsked { path, .. } if detail == Detail::Brief => {
            entry("Asked", &format!("for the content of {path}"))
        }
        Event::ContentAsked { text, .. } => entry("Asked", text),
        Event::Request { step, .. } => format!("step {step}\n"),
        Event::Reply(reply) => {
            let raw = if detail == Detail::Full { reply.as_sent() } else { String::new() };
            entry("Thinking", &shorten(&reply.thinking))
                + &entry("As sent", &raw)
                + &entry("Reply", &cost(reply))
        }
        Event::Thought { text } | Event::Remark { text } => entry("Thought", &shorten(text)),
        Event::Action(action) => entry("Action", &call(action, detail)),
        Event::Correction { text, .. } => entry("Told", &shorten(text)),
        Event::Proposal { proposal, .. } => entry("Proposed", &proposed(proposal, detail)),
        Event::Decision(decision) => {
            let edited =
                decision.edited.iter().filter(|_| decision.choices.contains(&Choice::Edited));
            entry("Decision", &decision.describe_fully())
                + &entry(
                    "Edited",
                    &edited.map(|edited| proposed(edited, detail)).collect::<String>(),
                )
        }
        Event::Conflict { saved } => {
            entry("Conflict", &format!("saved meanwhile: {}", diff_of(saved, detail)))
        }
        Event::Changed { by: Cause::Edit, .. } | Event::Seen(_) => String::new(),
        Event::Changed { change, .. } => entry(
            "Changed",
            &shorten(&format!("{}\n{}", event.describe(), diff_of(change, detail))),
        ),
        Event::Observation(observation) => entry(
            if observation.is_ok() { "Observed" } else { "Failed" },
            &shorten(&observation.text),
        ),
        Event::Answer { text } => entry("Answer", text),
        Event::End { ending: Ending::Cancelled, .. } => "cancelled\n".into(),
        Event::End { message, .. } => labelled("", "stopped", message),
        Event::Live(_) => String::new(),
    }
}

fn entry(label: &str, text: &str) -> String {
    labelled("  ", label, text)
}

/// Later lines are indented too, so no text can pass itself off as an entry of its own.
fn labelled(indent: &str, label: &str, text: &str) -> String {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    let line = |(label, line)| format!("{indent}{label:LABEL_WIDTH$}{line}\n");
    labels.zip(text.lines()).map(line).collect()
}

fn call(action: &Action, detail: Detail) -> String {
    let arguments = match detail {
        Detail::Brief => plain::first_line(action.target(), 200),
        Detail::Full => serde_json::Value::Object(action.args.clone()).to_string(),
    };
    format!("{} {arguments}", action.tool)
}

fn cost(reply: &Reply) -> String {
    let seconds = reply.total_ms as f64 / 1000.0;
    match reply.usage.total() {
        0 => format!("{seconds:.1} s"),
        _ => format!("{} tokens in, {} out, {seconds:.1} s", reply.usage.input, reply.usage.output),
    }
}

fn proposed(proposal: &Proposal, detail: Detail) -> String {
    match proposal {
        Proposal::Change(change) => diff_of(change, detail),
        Proposal::Command(run) => {
            format!("{} {}\n{}\n{}", run.lead(), run.command, run.setting(), run.coverage)
        }
        Proposal::Read { path, is } => format!("read {path}, which is {is}"),
    }
}

/// A run's progress may go to a CI log, so it has no line of a secret file. An export has withheld them already.
fn diff_of(change: &Change, detail: Detail) -> String {
    let diff = |file: &FileChange| match file.is_secret()
        && (detail == Detail::Brief || file.texts().is_none())
    {
        true => format!("{}, not shown as it is likely to hold secrets\n", file.summary()),
        false => unified_file(file),
    };
    change.listed().map(|(_, file)| diff(file)).collect()
}

pub fn unified(change: &Change) -> String {
    change.listed().map(|(_, file)| unified_file(file)).collect()
}

fn unified_file(file: &FileChange) -> String {
    let notes = file.remarks().into_iter().chain(file.syntax.map(Syntax::describe));
    let mut diff = notes.fold(file.summary(), |heading, note| format!("{heading}, {note}")) + "\n";
    diff.extend(file.impact.iter().map(|line| format!("! {line}\n")));
    let Some((before, after)) = file.texts() else {
        return diff;
    };
    let (old, new) = (before.lines(), after.lines());
    let shown = |number: usize, sign: char, line: &[u8]| {
        let line = String::from_utf8_lossy(line);
        format!("{:5} {sign}{}\n", number + 1, line.lines().next().unwrap_or(""))
    };
    let natures = file.natures();
    for row in file.rows(CONTEXT, old.len(), new.len()) {
        diff.push_str(&match row {
            DiffRow::Hunk(hunk) => match (hunk, natures[hunk]) {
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

//! Events as lines of plain text, for a run's progress and for a printed trace.

use crate::bus::{Action, DiffRow, Ending, Event, FileChange, Proposal, Reply};
use crate::plain;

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
        Detail::Brief => plain::gist(text.trim_start().lines().next().unwrap_or(""), 200),
        Detail::Full => text.to_owned(),
    };
    match event {
        Event::Session { id, project, .. } => format!("session {id} in {project}\n"),
        Event::Prompt { text } => format!("\n{}", labelled("", "you", text)),
        Event::Model(model) => format!(
            "model {} on {}, {} protocol ({})\n",
            model.name, model.provider, model.protocol, model.reason
        ),
        Event::Briefing(briefing) => entry("Context", &briefing.describe()),
        Event::Masked { through, .. } => {
            entry("Context", &format!("masked the results up to step {through}"))
        }
        Event::Summarised { through, text } => {
            entry("Context", &shorten(&format!("summarised the steps up to {through}:\n{text}")))
        }
        Event::Warning { text } => entry("Warning", text),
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
        Event::Proposal { proposal: Proposal::Change(change), .. } => {
            entry("Proposed", &change.files.iter().map(unified).collect::<String>())
        }
        Event::Proposal { proposal: Proposal::Command { command, folder, .. }, .. } => {
            entry("Proposed", &format!("$ {command}\nin {folder}"))
        }
        Event::Decision { verdict, by, .. } => entry("Decision", &verdict.describe(*by)),
        Event::Observation { ok: true, text } => entry("Observed", &shorten(text)),
        Event::Observation { ok: false, text } => entry("Failed", &shorten(text)),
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
        Detail::Brief => plain::gist_of_lines(action.target(), 200),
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

fn unified(file: &FileChange) -> String {
    let (added, removed) = file.counts();
    let gone = if file.after.is_none() { " deleted" } else { "" };
    let mut diff = format!("{}{gone} +{added} −{removed}\n", file.path);
    let Some((before, after)) = file.texts() else {
        return diff + "(its content is missing from the store)\n";
    };
    let (before, after) = (before.lossy(), after.lossy());
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    for row in file.rows(old.len(), new.len()) {
        diff.push_str(&match row {
            DiffRow::Hunk(0) => continue,
            DiffRow::Hunk(_) => "    ⋮\n".into(),
            DiffRow::Same { new: at, .. } => format!("{:5}  {}\n", at + 1, new[at]),
            DiffRow::Removed { old: at } => format!("{:5} -{}\n", at + 1, old[at]),
            DiffRow::Added { new: at } => format!("{:5} +{}\n", at + 1, new[at]),
        });
    }
    diff
}

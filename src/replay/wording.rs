//! What a reply led to, as texts that can be compared and shown.

use serde_json::Value;

use crate::bus::{Cause, Change, Event, Proposal};

pub fn reading(event: Option<&Event>) -> String {
    match event {
        Some(Event::Action(action)) => {
            format!("a call of {} {:#}", action.tool, Value::Object(action.args.clone()))
        }
        Some(Event::Answer { text }) => format!("an answer:\n{text}"),
        Some(Event::Correction { text, .. }) => format!("unusable, and the model is told:\n{text}"),
        Some(Event::ContentAsked { text, .. }) => {
            format!("a write, and the model is asked:\n{text}")
        }
        Some(Event::Chosen { label }) => format!("the choice to {label}"),
        Some(event @ Event::Discarded { .. }) => event.describe(),
        _ => "nothing more".into(),
    }
}

pub fn proposed(events: &[&Event]) -> String {
    let latest = events.iter().rev().find_map(|event| match event {
        Event::Proposal { proposal: Proposal::Change(change), .. } => Some(spelled(change)),
        _ => None,
    });
    latest.unwrap_or_default()
}

pub fn changed(events: &[&Event]) -> String {
    let change = |event: &&Event| match event {
        Event::Changed { by: Cause::Command, change, .. } => spelled(change),
        _ => String::new(),
    };
    events.iter().map(change).collect()
}

pub fn observed(events: &[&Event]) -> String {
    let found = events.iter().find_map(|event| match event {
        Event::Observation(result) if result.is_ok() => Some(format!("ok\n{}", result.text)),
        Event::Observation(result) => Some(format!("failed\n{}", result.text)),
        _ => None,
    });
    found.unwrap_or_default()
}

/// Spells `change` out with the hash of each result, as a diff does not show all that may differ.
fn spelled(change: &Change) -> String {
    let results = change.listed().map(|(_, file)| {
        format!("{}: {:?}\n", file.path, file.after.as_ref().map(|version| &version.content))
    });
    let shown = change.files.iter().filter(|file| !file.is_secret());
    results.chain(shown.flat_map(|file| file.hunk_texts())).collect()
}

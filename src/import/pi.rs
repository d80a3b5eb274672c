//! The logs of pi, which have one message a line.

use serde_json::Value;

use super::diffs::Excerpt;
use super::steps::{CallResult, Steps, text_of};
use crate::bus::{Change, Ending, Usage};
use crate::external::Ended;
use crate::json::Lenient;

/// The types of the lines in which it keeps its own books.
const BOOKKEEPING: &str = "session model_change thinking_level_change usage label session_info custom custom_message context_edit";

pub fn read(mut line: Value, steps: &mut Steps) {
    let message = line["message"].take();
    match (line["type"].text(), message["role"].text()) {
        ("message", "user") => steps.prompt(&text_of(&message["content"])),
        ("message", "assistant") => assistant(message, steps),
        ("message", "toolResult") => {
            let ended = Ended {
                text: text_of(&message["content"]),
                has_failed: message["isError"] == true,
                exit_code: None,
            };
            let patch = message["details"]["patch"].as_str().filter(|_| !ended.has_failed);
            let path =
                patch.and_then(|patch| patch.lines().find_map(|line| line.strip_prefix("+++ ")));
            let file = path.zip(patch).map(|(path, patch)| {
                Excerpt::of_diff(path.strip_prefix("b/").unwrap_or(path).trim(), patch, steps)
            });
            let change = file.map(|file| Change { files: vec![file] });
            steps.add_result(
                message["toolCallId"].text(),
                CallResult { ended, change, is_declined: false },
            )
        }
        ("message", "system") => {}
        ("message", role) => steps.skip(role),
        ("compaction" | "branch_summary", _) => steps.summary(line["summary"].text()),
        (kind, _) if crate::plain::is_listed(BOOKKEEPING, kind) => {}
        (kind, _) => steps.skip(kind),
    }
}

fn assistant(mut message: Value, steps: &mut Steps) {
    steps.begin_whole_reply();
    steps.set_model(message["model"].text());
    for block in message["content"].as_array_mut().into_iter().flatten() {
        match block["type"].text() {
            "thinking" => steps.add_words(block["thinking"].text(), true),
            "text" => steps.add_words(block["text"].text(), false),
            "toolCall" => {
                let arguments = block["arguments"].take();
                steps.add_call(block["id"].text(), block["name"].text(), arguments)
            }
            _ => {}
        }
    }
    let usage = &message["usage"];
    let (cached, cache_written) = (usage["cacheRead"].count(), usage["cacheWrite"].count());
    let input = usage["input"].count().saturating_add(cached).saturating_add(cache_written);
    let cost = usage["cost"]["total"].as_f64().filter(|cost| *cost > 0.0);
    steps.set_usage(Usage {
        input,
        cached,
        cache_written,
        output: usage["output"].count(),
        reasoning: 0,
        cost,
    });
    match message["stopReason"].text() {
        "aborted" => steps.end_turn(Ending::Cancelled, ""),
        "error" => steps.end_turn(Ending::Failed, message["errorMessage"].text()),
        _ => {}
    }
}

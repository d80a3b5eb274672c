//! The logs of Claude Code. Each line has one block of a message, and the lines of a reply share an id.

use serde_json::Value;

use super::diffs::{self, Excerpt};
use super::steps::{CallResult, Steps, text_of};
use crate::bus::{Change, Ending, FileChange, Usage};
use crate::external::Ended;
use crate::json::Lenient;

/// The types of the lines in which it keeps its own books.
const BOOKKEEPING: &str = "attachment summary system progress queue-operation file-history-snapshot last-prompt tools-used \
    atis-latch custom-title ai-title permission-mode api-request api-request-route api-request-shape api-request-blob";
/// How the messages begin that it puts in the user's name, and that are no prompts.
const OWN_MESSAGES: [&str; 4] =
    ["<local-command-", "<system-reminder>", "<bash-stdout>", "<task-notification>"];

/// Reads one `line`. The lines of subagents count only in a file that `is_subagent`'s.
pub fn read(mut line: Value, is_subagent: bool, steps: &mut Steps) {
    match line["type"].text() {
        "user" | "assistant" if !line["message"].is_object() => steps.skip("damaged"),
        "user" | "assistant" if line["isSidechain"] == true && !is_subagent => {
            steps.skip("of subagents")
        }
        "user" => user(&line, steps),
        "assistant" if line["isApiErrorMessage"] == true => {
            steps.end_turn(Ending::Failed, &text_of(&line["message"]["content"]))
        }
        "assistant" => assistant(line["message"].take(), steps),
        kind if crate::plain::is_listed(BOOKKEEPING, kind) => {}
        kind => steps.skip(kind),
    }
}

fn assistant(mut message: Value, steps: &mut Steps) {
    steps.begin_reply(message["id"].text());
    steps.set_model(message["model"].text());
    steps.add_words(message["content"].text(), false);
    for block in message["content"].as_array_mut().into_iter().flatten() {
        match block["type"].text() {
            "thinking" => steps.add_words(block["thinking"].text(), true),
            "text" => steps.add_words(block["text"].text(), false),
            "tool_use" => {
                let input = block["input"].take();
                steps.add_call(block["id"].text(), block["name"].text(), input)
            }
            _ => {}
        }
    }
    // Each line of a reply repeats the counts.
    if let Some(usage) = message.get("usage") {
        let (cached, cache_written) = (
            usage["cache_read_input_tokens"].count(),
            usage["cache_creation_input_tokens"].count(),
        );
        let input =
            usage["input_tokens"].count().saturating_add(cached).saturating_add(cache_written);
        steps.set_usage(Usage {
            input,
            cached,
            cache_written,
            output: usage["output_tokens"].count(),
            ..Usage::default()
        });
    }
}

fn user(line: &Value, steps: &mut Steps) {
    let content = &line["message"]["content"];
    let results =
        Vec::from_iter(content.items().iter().filter(|block| block["type"] == "tool_result"));
    for block in &results {
        let (text, has_failed) = (text_of(&block["content"]), block["is_error"] == true);
        let exit_code =
            text.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.parse().ok());
        let is_declined = line["permissionDecision"]["decision"] == "reject"
            || has_failed && text.starts_with("The user doesn't want to");
        let change =
            change(&line["toolUseResult"], steps).filter(|_| !has_failed && results.len() == 1);
        let change = change.map(|file| Change { files: vec![file] });
        steps.add_result(
            block["tool_use_id"].text(),
            CallResult { ended: Ended { text, has_failed, exit_code }, change, is_declined },
        );
    }
    let is_own = |text: &str| OWN_MESSAGES.iter().any(|start| text.starts_with(start));
    let said = match content {
        Value::Array(blocks) => {
            text_of(&blocks.iter().filter(|block| !is_own(block["text"].text())).cloned().collect())
        }
        _ => text_of(content),
    };
    match said.trim() {
        said if said.starts_with("[Request interrupted") => steps.end_turn(Ending::Cancelled, ""),
        said if line["isCompactSummary"] == true => steps.summary(said),
        said if said.is_empty()
            || !results.is_empty()
            || line["isMeta"] == true
            || is_own(said) => {}
        said => match typed_command(said) {
            // This is how it has begun a new log.
            Some(command) if command.trim() == "/clear" => {}
            command => steps.prompt(command.as_deref().unwrap_or(said)),
        },
    }
}

/// What the user has typed, if `text` is the markup of a slash command.
fn typed_command(text: &str) -> Option<String> {
    let inside = |tag: &str| {
        Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
    };
    Some(format!(
        "{} {}",
        inside("command-name").filter(|_| text.starts_with("<command-"))?,
        inside("command-args").unwrap_or("")
    ))
}

/// The change that the `result` of an edit or a write tells of.
fn change(result: &Value, steps: &Steps) -> Option<FileChange> {
    let (path, before) =
        (steps.relative(result["filePath"].as_str()?), result["originalFile"].as_str());
    let edit = result["oldString"].as_str().zip(result["newString"].as_str());
    match (before, result["content"].as_str(), edit) {
        (_, Some(content), _) if result["type"] == "create" => {
            Some(diffs::whole(path, None, Some(content)))
        }
        (Some(before), Some(content), _) => Some(diffs::whole(path, Some(before), Some(content))),
        (Some(before), _, Some((old, new))) if !old.is_empty() && before.contains(old) => {
            // The product of a hostile count and length must not fill the memory.
            let most = if result["replaceAll"] == true { (16 << 20) / new.len().max(1) } else { 1 };
            Some(diffs::whole(path, Some(before), Some(&before.replacen(old, new, most))))
        }
        _ => {
            let (hunks, mut excerpt) = (
                Some(result["structuredPatch"].items()).filter(|hunks| !hunks.is_empty())?,
                Excerpt::default(),
            );
            for hunk in hunks {
                excerpt.begin_hunk(Some(hunk["oldStart"].count() as usize), steps);
                hunk["lines"].items().iter().for_each(|line| excerpt.add(line.text()));
            }
            Some(excerpt.into_change(path))
        }
    }
}

//! The logs of Codex. Its messages stand twice, as items of the model's input and as events, and the items are taken.

use serde_json::Value;

use super::diffs::{self, Excerpt};
use super::steps::{CallResult, Steps, text_of};
use crate::bus::{Change, Ending, Usage};
use crate::external::Ended;
use crate::json::Lenient;

/// How the messages begin that it puts in the user's name, and that are no prompts.
const OWN_MESSAGES: [&str; 7] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<user_shell_command>",
];
const MOST_AWAITED: usize = 256;

#[derive(Default)]
pub struct Reader {
    /// What events have told of the calls whose output is still to come, by the ids of those.
    awaited: Vec<(String, CallResult)>,
}

impl Reader {
    pub fn read(&mut self, mut line: Value, steps: &mut Steps) {
        let payload = line["payload"].take();
        match line["type"].text() {
            "response_item" if payload.is_object() => self.item(payload, steps),
            "event_msg" => self.event(&payload, steps),
            "turn_context" => steps.set_model(payload["model"].text()),
            "compacted" => steps.summary(payload["message"].text()),
            "session_meta" | "world_state" | "token_usage_record" => {}
            kind => steps.skip(kind),
        }
    }

    fn item(&mut self, item: Value, steps: &mut Steps) {
        let kind = item["type"].text();
        if matches!(kind, "reasoning" | "function_call" | "custom_tool_call" | "local_shell_call")
            || item["role"] == "assistant"
        {
            steps.begin_reply("");
        }
        match kind {
            "message" if item["role"] == "assistant" => {
                steps.add_words(&text_of(&item["content"]), false)
            }
            "message" if item["role"] == "user" => {
                let text = text_of(&item["content"]);
                if !OWN_MESSAGES.iter().any(|start| text.trim_start().starts_with(start)) {
                    steps.prompt(&text);
                }
            }
            "message" => {}
            "reasoning" => [&item["summary"], &item["content"]]
                .iter()
                .for_each(|part| steps.add_words(&text_of(part), true)),
            "function_call" => {
                let mut arguments = serde_json::from_str(item["arguments"].text())
                    .unwrap_or(item["arguments"].clone());
                join_command(&mut arguments);
                steps.add_call(item["call_id"].text(), item["name"].text(), arguments)
            }
            "local_shell_call" => {
                let mut action = item["action"].clone();
                join_command(&mut action);
                steps.add_call(item["call_id"].text(), "shell", action)
            }
            "custom_tool_call" => {
                steps.add_call(item["call_id"].text(), item["name"].text(), item["input"].clone())
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.output(item["call_id"].text(), &item["output"], steps)
            }
            kind => steps.skip(kind),
        }
    }

    fn output(&mut self, id: &str, output: &Value, steps: &mut Steps) {
        let known = self.awaited.iter().position(|(own, _)| own == id);
        let mut result = known.map(|index| self.awaited.swap_remove(index).1).unwrap_or_default();
        let mut text = text_of(output);
        // Earlier versions put the output and the status of a command into JSON.
        if let Ok(wrapped) = serde_json::from_str::<Value>(&text)
            && let Some(code) = wrapped["metadata"]["exit_code"].as_i64()
        {
            (text, result.ended.exit_code) = (wrapped["output"].text().into(), Some(code));
        } else if let Some((head, body)) =
            text.split_once("\nOutput:\n").filter(|(head, _)| head.contains("Wall time"))
        {
            let status = |line: &str| {
                line.strip_prefix("Exit code: ")
                    .or(line.strip_prefix("Process exited with code "))?
                    .parse()
                    .ok()
            };
            result.ended.exit_code = result.ended.exit_code.or(head.lines().find_map(status));
            text = body.into();
        }
        result.is_declined |= text.starts_with("aborted by user");
        result.ended.has_failed |= text.starts_with("apply_patch verification failed");
        steps.add_result(id, CallResult { ended: Ended { text, ..result.ended }, ..result });
    }

    fn event(&mut self, event: &Value, steps: &mut Steps) {
        match event["type"].text() {
            "task_started" => steps.set_window(event["model_context_window"].count()),
            "turn_aborted" => steps.end_turn(Ending::Cancelled, ""),
            "token_count" if let Some(usage) = event["info"].get("last_token_usage") => {
                steps.set_window(event["info"]["model_context_window"].count());
                let [input, cached, output, reasoning] = [
                    "input_tokens",
                    "cached_input_tokens",
                    "output_tokens",
                    "reasoning_output_tokens",
                ]
                .map(|name| usage[name].count());
                steps.set_usage(Usage { input, cached, output, reasoning, ..Usage::default() });
            }
            "item_completed"
                if matches!(event["item"]["type"].text(), "FileChange" | "CommandExecution") =>
            {
                let item = &event["item"];
                let (has_failed, is_declined) =
                    (item["status"] == "failed", item["status"] == "declined");
                let ended =
                    Ended { has_failed, exit_code: item["exit_code"].as_i64(), ..Ended::default() };
                let change = item["changes"]
                    .as_object()
                    .filter(|_| !has_failed)
                    .map(|changes| change(changes, steps));
                self.awaited.drain(..self.awaited.len().saturating_sub(MOST_AWAITED));
                self.awaited
                    .push((item["id"].text().into(), CallResult { ended, change, is_declined }));
            }
            _ => {}
        }
    }
}

/// Makes a command that is a list of words one line.
fn join_command(arguments: &mut Value) {
    if let Some(command @ Value::Array(_)) = arguments.get_mut("command") {
        *command = crate::external::command_line(command).into();
    }
}

fn change(changes: &serde_json::Map<String, Value>, steps: &Steps) -> Change {
    let file = |(path, file): (&String, &Value)| match file["type"].text() {
        "add" => diffs::whole(steps.relative(path), None, Some(file["content"].text())),
        "delete" => diffs::whole(steps.relative(path), Some(file["content"].text()), None),
        _ => Excerpt::of_diff(
            file["move_path"].as_str().unwrap_or(path),
            file["unified_diff"].text(),
            steps,
        ),
    };
    Change { files: changes.iter().map(file).collect() }
}

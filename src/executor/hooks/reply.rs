//! Reads what a hook has said, by its exit status and its output.

use std::io;

use serde_json::Value;

use crate::bus::{HookEvent, HookVerdict};
use crate::config::Scripts;
use crate::extensions::Hook;
use crate::locale::t;
use crate::plain;
use crate::process::{Captured, Exit};

/// The most of a hook's words that are kept.
const WORDS_BYTES: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reply {
    pub verdict: HookVerdict,
    pub reason: String,
    /// What the model is to be told, and what the user is.
    pub context: String,
    pub message: Option<String>,
    /// The input that the tool is to get instead.
    pub input: Option<Value>,
}

impl Reply {
    pub fn new(verdict: HookVerdict, reason: String) -> Self {
        Self { verdict, reason: kept(&reason), context: String::new(), message: None, input: None }
    }

    pub fn of(hook: &Hook, captured: io::Result<Captured>) -> Self {
        let Captured { exit, output, errors } = match captured {
            Ok(captured) => captured,
            Err(error) => return Self::new(HookVerdict::Failed, error.to_string()),
        };
        let (output, event) = (output.trim_start_matches('\u{feff}').trim(), hook.event);
        match exit {
            Exit::Code(0) => {}
            Exit::Code(2) if event != HookEvent::SessionStart => {
                let stated = || Some(Self::of_json(event, &json_in(output)?).reason);
                let reason = if errors.trim().is_empty() {
                    stated().unwrap_or(output.into())
                } else {
                    errors
                };
                return Self::new(HookVerdict::Blocked, reason);
            }
            exit => {
                let said = plain::tail(errors.trim(), 600);
                let mut lead = exit.describe(hook.timeout);
                let script =
                    Scripts::named_in(&hook.command, &hook.folder, "/".as_ref()).with_returns();
                let is_of_shell = matches!(exit, Exit::Code(126 | 127)) || errors.contains("\\r");
                lead.extend(
                    script
                        .filter(|_| is_of_shell)
                        .map(|name| format!(". {}", t!("hook-crlf", name))),
                );
                return Self::new(
                    HookVerdict::Failed,
                    if said.is_empty() { lead } else { format!("{lead}. {said}") },
                );
            }
        }
        match json_in(output) {
            Some(json) => Self::of_json(event, &json),
            None if matches!(event, HookEvent::SessionStart | HookEvent::UserPromptSubmit) => {
                Self { context: kept(output), ..Self::new(HookVerdict::Passed, String::new()) }
            }
            None if output.starts_with('{')
                && let Err(error) = serde_json::from_str::<Value>(output) =>
            {
                Self::new(HookVerdict::Failed, t!("hook-not-json", cause = error.to_string()))
            }
            None => Self::new(HookVerdict::Passed, String::new()),
        }
    }

    /// An `allow` counts as no answer: only the user, or their settings, can let a proposal through.
    fn of_json(event: HookEvent, json: &Value) -> Self {
        let specific = |name: &str| json["hookSpecificOutput"].get(name).unwrap_or(&json[name]);
        let text = |value: &Value| value.as_str().map(kept).filter(|text| !text.is_empty());
        let is_before_tool = event == HookEvent::PreToolUse;
        let input = Some(specific("updatedInput"))
            .filter(|input| is_before_tool && input.is_object())
            .cloned();
        let decisions =
            [specific("permissionDecision"), &json["decision"]].map(|it| it.as_str().unwrap_or(""));
        let verdict = match decisions {
            _ if json["continue"] == false => HookVerdict::Stopped,
            ["deny" | "block", _] | [_, "deny" | "block"] if event != HookEvent::SessionStart => {
                HookVerdict::Blocked
            }
            ["ask", _] | [_, "ask"] if is_before_tool => HookVerdict::Asked,
            _ if input.is_some() => HookVerdict::Changed,
            _ => HookVerdict::Passed,
        };
        let reasons = [&json["stopReason"], specific("permissionDecisionReason"), &json["reason"]];
        Self {
            verdict,
            reason: reasons.into_iter().find_map(text).unwrap_or_default(),
            context: text(specific("additionalContext")).unwrap_or_default(),
            message: text(&json["systemMessage"]),
            input,
        }
    }
}

/// The object that `output` is or, after a shell's greeting or the like, ends with.
fn json_in(output: &str) -> Option<Value> {
    let last = output.rfind("\n{").map(|start| &output[start..]);
    [Some(output), last]
        .into_iter()
        .flatten()
        .find_map(|it| serde_json::from_str(it).ok().filter(Value::is_object))
}

fn kept(words: &str) -> String {
    plain::ends(words.trim(), WORDS_BYTES).into()
}

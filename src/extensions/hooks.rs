//! The hooks in a settings file of Claude Code or Codex, and the rules there that deny a call.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::programs::Scripts;
use super::rule::Rule;
use crate::bus::HookEvent;
use crate::config::LONGEST_WAIT_SECONDS;
use crate::locale::t;
use crate::{plain, shell};

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: HookEvent,
    pub action: HookAction,
    /// Its command line, or the rule that it stands for.
    pub command: String,
    /// The file that it comes from.
    pub source: String,
    /// What `$CLAUDE_PROJECT_DIR` is for it.
    pub folder: PathBuf,
    pub timeout: Duration,
    /// Whether it was written for Codex, which has another tool for edits.
    pub is_for_codex: bool,
    matcher: Option<Regex>,
    /// The calls that it is limited to. A file may have hundreds of rules, so each is compiled once it is needed.
    condition: Option<(String, Arc<OnceLock<Option<Rule>>>)>,
    pub scripts: Scripts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookAction {
    Run,
    /// It runs, and what it says changes nothing.
    Notify,
    Deny,
    Ask,
}

/// One entry of `hooks`, as it is written.
#[derive(Deserialize)]
struct Written {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default, rename = "async")]
    is_async: bool,
}

/// Why an entry gives no hook.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Unsupported(pub String);

impl Hook {
    /// The hook that `written` describes, for `event` and the tools of `matcher`.
    pub(super) fn parse(
        event: &str,
        matcher: &str,
        written: &Value,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let Ok(event) = event.parse() else { bail!(Unsupported(t!("extension-hook-event"))) };
        let written: Written = serde_path_to_error::deserialize(written)?;
        if let Some(kind) = written.kind.filter(|kind| kind != "command") {
            bail!(Unsupported(t!("extension-hook-type", kind = plain::one_line(&kind, 40))));
        }
        let command = written.command.filter(|it| !it.trim().is_empty());
        let mut command = command.with_context(|| t!("extension-no-command"))?;
        if !written.args.is_empty() {
            let word = |word: &String| {
                shell::quoted(&word.replace("${CLAUDE_PROJECT_DIR}", &folder.to_string_lossy()))
            };
            command =
                Vec::from_iter([&command].into_iter().chain(&written.args).map(word)).join(" ");
        }
        if let Some(condition) = &written.condition {
            Rule::parse(condition, folder)?;
        }
        // Those that follow the model's work often build or test it.
        let usual =
            if matches!(event, HookEvent::PostToolUse | HookEvent::Stop) { 600.0 } else { 60.0 };
        let seconds = written.timeout.unwrap_or(usual);
        ensure!(seconds > 0.0, t!("extension-hook-timeout"));
        let takes_matcher = !matches!(event, HookEvent::UserPromptSubmit | HookEvent::Stop);
        Ok(Self {
            event,
            action: if written.is_async { HookAction::Notify } else { HookAction::Run },
            timeout: Duration::from_secs_f64(seconds.min(LONGEST_WAIT_SECONDS as f64)),
            matcher: compile(if takes_matcher { matcher } else { "" })?,
            condition: written.condition.map(|text| (text, Arc::default())),
            ..Self::new(command, folder)
        })
    }

    /// The hook that does `action` to the calls which `rule` names.
    pub(super) fn of_rule(rule: &str, action: HookAction, folder: &Path, source: &str) -> Self {
        Self {
            source: source.into(),
            action,
            condition: Some((rule.into(), Arc::default())),
            ..Self::new(rule.into(), folder)
        }
    }

    fn new(command: String, folder: &Path) -> Self {
        Self {
            event: HookEvent::PreToolUse,
            action: HookAction::Run,
            command,
            source: String::new(),
            folder: folder.into(),
            timeout: Duration::ZERO,
            is_for_codex: false,
            matcher: None,
            condition: None,
            scripts: Scripts::default(),
        }
    }

    /// Whether it is for something that has these `names`: a tool with its `input`, or the way in which a session starts.
    pub fn matches(&self, names: &[String], input: &Value) -> bool {
        let is_named = |matcher: &Regex| names.iter().any(|name| matcher.is_match(name));
        let holds = |(text, rule): &(String, Arc<OnceLock<Option<Rule>>>)| {
            let rule = rule.get_or_init(|| Rule::parse(text, &self.folder).ok());
            rule.as_ref().zip(names.first()).is_some_and(|(rule, tool)| rule.covers(tool, input))
        };
        self.matcher.as_ref().is_none_or(is_named) && self.condition.as_ref().is_none_or(holds)
    }

    /// It as it is for a copy of the project, where `folder` stands for its own.
    pub fn moved_to(&self, folder: PathBuf) -> Self {
        let condition = self.condition.clone().map(|(text, _)| (text, Arc::default()));
        Self { folder, condition, ..self.clone() }
    }
}

/// A list of names matches those alone, and anything else is a regular expression.
fn compile(matcher: &str) -> anyhow::Result<Option<Regex>> {
    let is_list = matcher.chars().all(|sign| sign.is_alphanumeric() || "_-|, ".contains(sign));
    let pattern = match matcher.trim() {
        "" | "*" => return Ok(None),
        list if is_list => format!("^({})$", list.replace(' ', "").replace(',', "|")),
        pattern => pattern.into(),
    };
    let compiled = Regex::new(&pattern).ok();
    compiled
        .map(Some)
        .with_context(|| t!("extension-bad-matcher", matcher = plain::one_line(matcher, 80)))
}

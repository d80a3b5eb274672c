//! The hooks in a settings file of Claude Code or Codex, and the rules there that deny a call.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use fancy_regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::rule::Rule;
use crate::bus::HookEvent;
use crate::config::{LONGEST_WAIT_SECONDS, Scripts};
use crate::locale::t;
use crate::{plain, shell};

/// The names of one word that a call may have.
const TOOLS: &str = "Bash Read Write Edit Glob Grep WebFetch Task Agent Skill TodoWrite AskUserQuestion job skill subagent";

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
    /// The calls that it is limited to.
    condition: Option<Rule>,
    pub scripts: Scripts,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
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
    timeout: Option<Value>,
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
        let event: HookEvent = event.parse()?;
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
        // Those that follow the model's work often build or test it.
        let usual =
            if matches!(event, HookEvent::PostToolUse | HookEvent::Stop) { 600.0 } else { 60.0 };
        let seconds = written.timeout.map_or(usual, |it| {
            it.as_f64().or(it.as_str().and_then(|it| it.parse().ok())).unwrap_or(0.0)
        });
        ensure!(seconds > 0.0, t!("extension-hook-timeout"));
        let takes_matcher = !matches!(event, HookEvent::UserPromptSubmit | HookEvent::Stop);
        ensure!(
            !event.is_of_tool() || !names_no_tool(matcher),
            Unsupported(t!("extension-no-such-tool"))
        );
        Ok(Self {
            event,
            action: if written.is_async { HookAction::Notify } else { HookAction::Run },
            timeout: Duration::from_secs_f64(seconds.min(LONGEST_WAIT_SECONDS as f64)),
            matcher: compile(if takes_matcher { matcher } else { "" })?,
            condition: written.condition.as_deref().map(Rule::new),
            ..Self::new(command, folder)
        })
    }

    /// The hook that does `action` to the calls which `rule` names.
    pub(super) fn of_rule(rule: &str, action: HookAction, folder: &Path, source: &str) -> Self {
        Self {
            source: source.into(),
            action,
            condition: Some(Rule::new(rule)),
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
        let is_named =
            |matcher: &Regex| names.iter().any(|name| matcher.is_match(name).unwrap_or(true));
        let holds =
            |rule: &Rule| names.first().is_some_and(|tool| rule.covers(tool, input, &self.folder));
        self.matcher.as_ref().is_none_or(is_named) && self.condition.as_ref().is_none_or(holds)
    }
}

/// Whether `matcher` is sure to match no tool, as `WebSearch`, `bash` and `Bash(rm:*)` are.
fn names_no_tool(matcher: &str) -> bool {
    let is_unknown = |name: &str| match name.split_once('(') {
        Some((tool, _)) => plain::is_listed(TOOLS, tool),
        None => {
            !name.is_empty()
                && name.chars().all(char::is_alphabetic)
                && !plain::is_listed(TOOLS, name)
        }
    };
    matcher.split(['|', ',']).map(str::trim).all(is_unknown) && !matcher.contains(")?")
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

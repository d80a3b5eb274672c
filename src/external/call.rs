//! A tool call of an agent, as all its updates so far describe it.

use std::path::Path;

use itertools::{Itertools, chain};
use serde_json::{Map, Value};

use crate::bus::{Action, CommandState, Detail, Observation, Status};
use crate::json::Lenient;
use crate::process::Output;
use crate::{os, plain, shell};

/// The most that is kept of a result, as of a command's output in any log.
const RESULT_BYTES: usize = 1 << 20;
/// A test runner's verdict is within this much of the end of its output.
const VERDICT_BYTES: usize = 16 << 10;
/// The fields that an update replaces.
const FIELDS: [&str; 8] =
    ["title", "name", "kind", "status", "content", "locations", "rawInput", "rawOutput"];

#[derive(Clone, Copy, PartialEq)]
pub enum CallKind {
    /// It reads or searches files.
    Read,
    /// It edits, deletes or moves files.
    Write,
    Execute,
    /// It changes nothing outside the agent, as a thought or a fetch.
    Passive,
    Other,
}

#[derive(Clone, Default)]
pub struct Call {
    pub id: String,
    fields: Value,
    /// What its command has printed. Codex and pi send that, and the exit status, outside the protocol's own fields.
    printed: String,
    exit_code: Option<i64>,
}

/// How a call of another agent has ended, live or in a log.
#[derive(Default)]
pub struct Ended {
    pub text: String,
    pub has_failed: bool,
    pub exit_code: Option<i64>,
}

impl Call {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub fn update(&mut self, update: &Value) {
        for name in FIELDS.into_iter().filter(|name| !update[name].is_null()) {
            self.fields[name] = update[name].clone();
        }
        let extra = &update["_meta"];
        self.printed.extend(
            ["terminal_output", "terminal_output_delta"].map(|name| extra[name]["data"].text()),
        );
        if self.printed.len() > 2 * RESULT_BYTES {
            self.printed = plain::ends(&self.printed, RESULT_BYTES).into();
        }
        let output = &update["rawOutput"];
        let codes = [
            &extra["terminal_exit"]["exit_code"],
            &output["exit_code"],
            &output["metadata"]["exit"],
        ];
        self.exit_code = codes.into_iter().find_map(Value::as_i64).or(self.exit_code);
    }

    pub fn kind(&self) -> CallKind {
        match self.fields["kind"].text() {
            "execute" => CallKind::Execute,
            "edit" | "delete" | "move" => CallKind::Write,
            _ if self.diffs().next().is_some() => CallKind::Write,
            "read" | "search" => CallKind::Read,
            "think" | "fetch" | "switch_mode" => CallKind::Passive,
            _ => CallKind::Other,
        }
    }

    /// Whether it deletes the file of this `diff`, which may be null.
    pub(super) fn deletes(&self, diff: &Value) -> bool {
        self.fields["kind"] == "delete" || diff["_meta"]["kind"] == "delete"
    }

    pub(super) fn moves(&self) -> bool {
        self.fields["kind"] == "move"
    }

    pub fn is_in_progress(&self) -> bool {
        self.fields["status"] == "in_progress"
    }

    pub fn has_failed(&self) -> bool {
        self.fields["status"] == "failed"
    }

    pub fn is_over(&self) -> bool {
        matches!(self.fields["status"].text(), "completed" | "failed")
    }

    pub(super) fn title(&self) -> &str {
        self.fields["title"].text()
    }

    pub(super) fn input(&self) -> &Value {
        &self.fields["rawInput"]
    }

    pub(super) fn diffs(&self) -> impl Iterator<Item = &Value> {
        self.fields["content"].items().iter().filter(|item| item["type"] == "diff")
    }

    pub(super) fn locations(&self) -> &[Value] {
        self.fields["locations"].items()
    }

    /// The files that it says it touches.
    pub(super) fn paths(&self) -> Vec<&str> {
        chain(self.diffs(), self.locations()).map(|item| item["path"].text()).unique().collect()
    }

    /// The command line in its input.
    pub(super) fn command(&self) -> Option<String> {
        command_line(self.input().get("command").or(self.input().get("cmd"))?)
    }

    pub fn tool(&self) -> String {
        tool_name(self.fields["name"].as_str().or(self.fields["kind"].as_str()).unwrap_or(""))
    }

    /// The call as an action in the project at `root`. Its arguments are its input, and what names its target.
    pub fn action(&self, root: &Path) -> Action {
        let mut args = self.input().as_object().cloned().unwrap_or_else(Map::new);
        match (self.kind(), &self.paths()[..]) {
            (CallKind::Execute, _) => {
                args.extend(self.command().map(|command| ("command".into(), command.into())))
            }
            (CallKind::Read | CallKind::Write, [path]) => {
                args.insert("path".into(), os::relative(path, root).into());
            }
            _ => {}
        }
        if !self.title().is_empty() && args.values().all(|value| value != self.title()) {
            args.entry("title").or_insert(self.title().into());
        }
        Action { id: self.id.clone(), tool: self.tool(), args }.without_secret_input()
    }

    /// The words in its content.
    pub(super) fn words(&self) -> String {
        let texts = self.fields["content"]
            .items()
            .iter()
            .filter_map(|item| item["content"]["text"].as_str());
        texts.map(unfenced).join("\n")
    }

    pub fn observation(&self) -> Observation {
        let raw = &self.fields["rawOutput"];
        let texts = [
            self.printed.clone(),
            self.words(),
            raw.as_str().unwrap_or(raw["output"].text()).into(),
        ];
        let structured = || {
            if raw.is_object() && self.exit_code.is_none() {
                raw.to_string()
            } else {
                String::new()
            }
        };
        let text = texts.into_iter().find(|text| !text.is_empty()).unwrap_or_else(structured);
        let ended = Ended { text, has_failed: self.has_failed(), exit_code: self.exit_code };
        ended.observation(self.kind() == CallKind::Execute)
    }
}

impl Ended {
    /// The observation of a call that may be a command. Its first line sums it up, as that of any other does.
    pub fn observation(self, is_command: bool) -> Observation {
        let has_failed = self.has_failed || self.exit_code.is_some_and(|code| code != 0);
        let status = if has_failed { Status::Failed } else { Status::Ok };
        // A secret that has been cut is no longer found.
        let masked = (self.text.len() > RESULT_BYTES)
            .then(|| crate::config::KnownSecrets::all().masked(&self.text));
        let text = plain::ends(masked.as_deref().unwrap_or(&self.text), RESULT_BYTES);
        let lines = text.trim_end().lines().count();
        let summary = match self.exit_code.filter(|_| is_command) {
            Some(code) => format!("Exit status {code}"),
            None if !is_command && (lines == 1 || lines > 1 && has_failed) => {
                return Observation::new(status, text);
            }
            None if has_failed => "Failed".into(),
            None if is_command || lines == 0 => "Done".into(),
            None => plain::counted(lines, "line"),
        };
        let observation = Observation::new(status, format!("{summary}\n{text}").trim_end());
        if !is_command {
            return observation;
        }
        let mut output = Output::default();
        output.push(format!("{}\n", plain::tail(&text, VERDICT_BYTES)).as_bytes());
        let state = self
            .exit_code
            .and_then(|code| code.try_into().ok())
            .map_or(CommandState::Ended, CommandState::Exited);
        observation.with_detail(Detail::Command { state, job: None, tests: output.take_tests() })
    }
}

/// A command that is `given` as a line or as a list of words, as a line.
pub fn command_line(given: &Value) -> Option<String> {
    let words: Option<Vec<_>> =
        given.as_array().and_then(|words| words.iter().map(Value::as_str).collect());
    match words.as_deref() {
        Some([shell, "-c" | "-lc", script])
            if plain::is_listed(
                "sh bash zsh",
                shell.trim_start_matches("/usr").trim_start_matches("/bin/"),
            ) =>
        {
            Some((*script).into())
        }
        Some(words) => Some(shell::join(words)),
        None => given.as_str().map(String::from),
    }
}

/// `given` as the name of a tool that any provider takes, since the built-in loop may go on with the session.
pub fn tool_name(given: &str) -> String {
    let fit = |sign: char| if sign.is_ascii_alphanumeric() || sign == '-' { sign } else { '_' };
    if given.is_empty() { "tool".into() } else { given.chars().map(fit).take(64).collect() }
}

/// `text` without the code fence that an agent puts around a result for an editor's sake.
fn unfenced(text: &str) -> &str {
    let inside = || {
        let (opening, rest) =
            text.split_once('\n').filter(|(opening, _)| opening.starts_with("```"))?;
        rest.trim_end().strip_suffix(opening.trim_end_matches(|sign| sign != '`'))
    };
    inside().unwrap_or(text)
}

//! Skills, saved prompts, hooks and MCP servers, as both sides of the bus know them.

use serde::{Deserialize, Serialize};

use crate::locale::{self, t};
use crate::page::Block;
use crate::plain;

/// A skill that the model is offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Where its `SKILL.md` really is.
    pub path: String,
}

impl Skill {
    /// Its line in the system prompt.
    pub fn line(&self) -> String {
        format!("- {}: {}", self.name, self.description)
    }
}

/// What a prompt of the form `/NAME` stands for.
#[derive(Debug, PartialEq)]
pub struct Expansion {
    pub typed: String,
    pub prompt: Vec<PromptPart>,
    pub skill: Option<SentSkill>,
}

/// A skill that goes with a prompt.
#[derive(Debug, PartialEq)]
pub struct SentSkill {
    pub name: String,
    pub path: String,
    pub parts: Vec<PromptPart>,
}

#[derive(Debug, PartialEq)]
pub enum PromptPart {
    Text(String),
    /// A command, whose output goes in its place.
    Shell(String),
    /// A prompt that an MCP server gives.
    OfServer {
        server: String,
        name: String,
        arguments: Vec<String>,
    },
}

impl Expansion {
    /// The prompt without what a command or a server adds to it.
    pub fn words(&self) -> String {
        let text = |part: &PromptPart| {
            if let PromptPart::Text(text) = part { text.clone() } else { " ".into() }
        };
        self.prompt.iter().map(text).collect()
    }

    /// Whether `mention`, which follows an @, has the form `SERVER:URI`, as in `github:issue://12`.
    pub fn is_resource(mention: &str) -> bool {
        mention.split_once("://").is_some_and(|(start, _)| start.contains(':'))
    }

    /// Whether [`Self::words`] are all of it.
    pub fn is_plain(&self) -> bool {
        self.skill.is_none() && self.prompt.iter().all(|part| matches!(part, PromptPart::Text(_)))
    }
}

/// When a hook runs. The names are those in the settings.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
pub enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
}

impl HookEvent {
    pub fn is_of_tool(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PostToolUse)
    }
}

/// One run of a hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HookRun {
    pub event: HookEvent,
    pub command: String,
    /// The file that it comes from.
    pub source: String,
    /// The id of the call that it was about.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub verdict: HookVerdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What it has the model told.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub context: String,
    pub total_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookVerdict {
    Passed,
    /// It has changed the call's input.
    Changed,
    /// It wants the user asked.
    Asked,
    Blocked,
    /// It has ended the turn.
    Stopped,
    /// It has crashed or hung, which blocks nothing.
    Failed,
}

impl HookRun {
    /// Its verdict, its time and its reason.
    pub fn summary(&self) -> String {
        let verdict = locale::text(match self.verdict {
            HookVerdict::Passed => "hook-passed",
            HookVerdict::Changed => "hook-changed",
            HookVerdict::Asked => "hook-asked",
            HookVerdict::Blocked
                if matches!(self.event, HookEvent::PostToolUse | HookEvent::Stop) =>
            {
                "hook-objected"
            }
            HookVerdict::Blocked => "hook-blocked",
            HookVerdict::Stopped => "hook-stopped",
            HookVerdict::Failed if self.event == HookEvent::PreToolUse => "hook-failed-to-guard",
            HookVerdict::Failed => "hook-failed",
        });
        let (event, name) = (self.event.to_string(), Self::name_of(&self.command));
        let mut text = t!("event-hook", event, name, verdict, ms = self.total_ms);
        text.extend((!self.reason.is_empty()).then(|| format!(": {}", self.reason)));
        text
    }

    /// Its summary, what the model is told, and where it comes from.
    pub fn describe(&self) -> String {
        let mut text = self.summary();
        text.extend((!self.context.is_empty()).then(|| format!("\n{}", self.context)));
        format!("{text}\n{}: {}", self.source, self.command)
    }

    /// The name of the script that `command` runs, or else the start of that.
    pub fn name_of(command: &str) -> String {
        let words = Vec::from_iter(command.split_whitespace());
        let script = words
            .iter()
            .find(|word| word.contains('/'))
            .filter(|_| words.len() <= 5 && !command.ends_with(')'));
        let name =
            script.and_then(|path| path.rsplit('/').next()).map(|it| it.trim_matches(['"', '\'']));
        plain::one_line(name.filter(|name| !name.is_empty()).unwrap_or(command), 32)
    }
}

/// What has come of starting an MCP server.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerStatus {
    pub name: String,
    /// Why it has not started, if it has not.
    pub failure: Option<String>,
    pub wants_sign_in: bool,
    pub tools: usize,
    /// The bytes that the names of its tools and its instructions take, and those that the tools' definitions do.
    pub bytes: (usize, usize),
    pub prompts: Vec<ServerPrompt>,
    pub has_resources: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServerPrompt {
    pub name: String,
    pub description: String,
    /// The name of each argument, and whether it is required.
    pub arguments: Vec<(String, bool)>,
}

impl ServerPrompt {
    /// What it is sent as, after the slash.
    pub fn command(&self, server: &str) -> String {
        format!("{server}:{}", self.name).replace(char::is_whitespace, "-")
    }

    /// Its arguments, in brackets where they may be left out.
    pub fn hint(&self) -> String {
        let shown = |(name, is_required): &(String, bool)| {
            if *is_required { name.clone() } else { format!("[{name}]") }
        };
        Vec::from_iter(self.arguments.iter().map(shown)).join(" ")
    }
}

/// Something of a project's that waits for the user's trust.
#[derive(Clone, Debug, PartialEq)]
pub struct TrustQuestion {
    /// Whether it is about a file that would be sent, and not about what would run.
    pub is_import: bool,
    pub preface: String,
    pub blocks: Vec<Block>,
    /// The line for a user who has not said yes.
    pub reminder: String,
    /// The hashes of all that the blocks show.
    pub keys: Vec<String>,
}

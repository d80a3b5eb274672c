//! The agents that have a short name, and what each needs in order to ask before it writes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::bus::{AgentInfo, ModelInfo};
use crate::extensions::AGENT_FILES;
use crate::locale::t;
use crate::{os, process, shell};

/// The value of `--agent` that stands for stepglass's own loop.
const BUILT_IN: &str = "stepglass";

struct Known {
    names: &'static [&'static str],
    command: &'static str,
    /// The npm package that has the command.
    package: &'static str,
    /// Where in a project it finds things to run.
    files: &'static [&'static str],
}

#[rustfmt::skip]
static KNOWN: [Known; 4] = [
    Known { names: &["claude", "claude-code"], command: "claude-agent-acp", package: "@agentclientprotocol/claude-agent-acp", files: &[".claude", ".mcp.json"] },
    Known { names: &["codex"], command: "codex-acp", package: "@agentclientprotocol/codex-acp", files: &[".codex"] },
    Known { names: &["gemini", "gemini-cli"], command: "gemini --acp", package: "@google/gemini-cli", files: &[".gemini"] },
    Known { names: &["opencode"], command: "opencode acp", package: "opencode-ai", files: &[".opencode", "opencode.json", "opencode.jsonc"] },
];

/// An agent as the user has named it.
#[derive(Clone)]
pub struct ExternalAgent {
    /// A short name or a command line.
    pub given: String,
    /// The model that it is to use, if not its own choice.
    pub model: Option<String>,
    /// Whether the project's files have to be trusted before it starts.
    pub needs_trust: bool,
}

impl ExternalAgent {
    /// The agent that `given` names, unless that is the built-in one.
    pub fn named(given: &str) -> Option<Self> {
        let given = Some(given.trim()).filter(|given| ![BUILT_IN, ""].contains(given))?;
        Some(Self { given: given.into(), model: None, needs_trust: true })
    }

    fn known(&self) -> Option<&'static Known> {
        KNOWN.iter().find(|known| known.names.contains(&&*self.given))
    }

    pub fn command(&self) -> &str {
        self.known().map_or(&self.given, |known| known.command)
    }

    /// Its name until it has given one itself.
    pub fn name(&self) -> String {
        let program = self.given.split_whitespace().find(|word| !shell::is_assignment(word));
        os::unquoted(program.unwrap_or("")).rsplit('/').next().unwrap_or("").into()
    }

    /// What is known of it before it has started.
    pub fn info(&self) -> ModelInfo {
        let agent = AgentInfo {
            name: self.name(),
            command: Some(self.given.clone()),
            ..AgentInfo::default()
        };
        ModelInfo::of_agent(agent, self.model.as_deref())
    }

    /// Where in a project it may find things to run.
    pub fn project_files(&self) -> &'static [&'static str] {
        self.known().map_or(&AGENT_FILES, |known| known.files)
    }

    /// Fails if its program is known not to be there, or its command is from a log that has masked a part.
    pub fn check_installed(&self) -> Result<()> {
        ensure!(!self.given.contains(crate::secrets::MASK), t!("agent-masked-command"));
        let (program, _) = crate::plain::first_word(self.command());
        match self.known() {
            Some(Known { package, .. }) => {
                ensure!(
                    process::is_installed(program),
                    t!("agent-not-installed", name = &self.given, program, package = *package)
                )
            }
            None if program.chars().all(|it| it.is_alphanumeric() || it == '-')
                && program == self.given =>
            {
                ensure!(process::is_installed(program), t!("agent-unknown", name = program))
            }
            None => {}
        }
        Ok(())
    }

    /// The same agent for work in a scratch copy, where the files that its command names are not.
    pub fn for_scratch_copy(mut self) -> Self {
        if self.known().is_none()
            && let Some([words]) = shell::simple_commands(&self.given).as_deref()
        {
            let is_file = |word: &str| word.contains(['/', '.']) && Path::new(word).is_file();
            let absolute = |word: &String| {
                let path = std::path::absolute(word).ok().filter(|_| is_file(word));
                path.map_or(word.clone(), |path| path.to_string_lossy().into())
            };
            if words.iter().any(|word| absolute(word) != *word) {
                self.given = shell::join(words.iter().map(absolute));
            }
        }
        Self { needs_trust: false, ..self }
    }

    /// What it gets in its environment. opencode has no mode in which it asks, but only settings.
    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        const NAME: &str = "OPENCODE_CONFIG_CONTENT";
        if !self.command().contains("opencode") {
            return BTreeMap::new();
        }
        let own = os::env_var(NAME).and_then(|text| serde_json::from_str(&text).ok());
        let mut config = own.filter(Value::is_object).unwrap_or(json!({}));
        if !config["permission"].is_object() {
            config["permission"] = json!({});
        }
        for tool in ["edit", "bash", "webfetch"] {
            if config["permission"][tool] != "deny" {
                config["permission"][tool] = "ask".into();
            }
        }
        BTreeMap::from([(NAME.into(), config.to_string())])
    }
}

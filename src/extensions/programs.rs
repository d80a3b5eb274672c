//! The hooks and MCP servers in other agents' settings. A project's run only once the user has trusted them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::{Itertools, chain};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::hooks::Unsupported;
use super::places::{Source, read_json};
use super::{Entry, Hook, HookAction, Kind, Places, Report, State, Trust, servers};
use crate::bus::HookEvent;
use crate::config::{KnownSecrets, McpServer, Scripts, Settings, read_utf8};
use crate::locale::t;

const HOOK_FILES: [&str; 3] =
    [".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"];
/// Each file of a project that has servers, with the key that they are under.
const SERVER_FILES: [(&str, &str); 4] = [
    (".mcp.json", "mcpServers"),
    ("opencode.json", "mcp"),
    ("opencode.jsonc", "mcp"),
    (".codex/config.toml", "mcp_servers"),
];
/// The folders and the keys of settings that stepglass has nothing like.
const OTHER_FOLDERS: [&str; 10] = [
    ".claude/agents",
    ".claude/output-styles",
    ".codex/agents",
    ".codex/rules",
    ".opencode/agent",
    ".opencode/agents",
    ".opencode/plugin",
    ".opencode/plugins",
    ".opencode/tool",
    ".opencode/tools",
];
const OTHER_KEYS: [&str; 7] =
    ["env", "enabledPlugins", "agent", "command", "instructions", "permission", "plugin"];
/// The most hooks, or servers, of one file.
const MOST_PROGRAMS: usize = 200;
const MOST_RULES: usize = 1000;

/// What may run.
#[derive(Clone, Default)]
pub struct Programs {
    pub hooks: Vec<Hook>,
    pub servers: BTreeMap<String, McpServer>,
    /// The files that say what runs, or are run, whether or not they are trusted.
    pub files: Vec<PathBuf>,
}

/// The parts of `~/.claude.json` that have servers.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeState {
    #[serde(rename = "mcpServers")]
    servers: Map<String, Value>,
    #[serde(rename = "disabledMcpServers")]
    disabled: Vec<String>,
    projects: BTreeMap<PathBuf, ClaudeState>,
}

struct Loader<'a> {
    places: &'a Places,
    trust: Trust,
    report: &'a mut Report,
    programs: Programs,
    /// The names of the servers that the user has turned off, and of the project's that any settings do.
    disabled: Vec<String>,
    disabled_in_project: Vec<String>,
    /// The file that has taken each server's name.
    owners: BTreeMap<String, String>,
    /// One that waits for trust takes its name only from another of the project's.
    owners_in_project: BTreeMap<String, String>,
}

impl Programs {
    pub fn load(places: &Places, settings: &Settings, report: &mut Report) -> Self {
        let mut loader = Loader {
            places,
            trust: Trust::read(places),
            report,
            programs: Self::default(),
            disabled: Vec::new(),
            disabled_in_project: Vec::new(),
            owners: BTreeMap::new(),
            owners_in_project: BTreeMap::new(),
        };
        for (name, server) in &settings.mcp {
            let entry = Entry::new(Kind::Server, name, places, &places.config());
            loader.owners.insert(name.clone(), format!("[mcp.{name}]"));
            loader.programs.servers.insert(name.clone(), server.clone());
            loader.report.add(Entry {
                source: format!("[mcp.{name}]"),
                note: server.describe(),
                ..entry
            });
        }
        let files = chain(places.at_home(&HOOK_FILES), places.in_project(&HOOK_FILES));
        let files =
            Vec::from_iter(files.filter_map(|file| Some((loader.read(Kind::Hook, &file)?, file))));
        for (content, file) in &files {
            // A project cannot turn the user's own hooks off.
            let disables = |(content, other): &(Value, Source)| {
                content["disableAllHooks"] == true && (file.is_projects || !other.is_projects)
            };
            loader.add_settings(file, content, files.iter().any(disables));
        }
        loader.add_all_servers();
        for folder in places.in_project(&OTHER_FOLDERS) {
            let entry = Entry::of_file(Kind::Other, places, &folder);
            if !loader.report.skips(Kind::Other, places, &folder) {
                loader.report.add(entry.with(State::Unsupported(t!("extension-no-such-feature"))));
            }
        }
        let own = chain!(
            HOOK_FILES,
            SERVER_FILES.map(|(name, _)| name),
            [".claude/hooks", ".claude.json"]
        );
        loader.programs.files.extend(own.map(|name| places.workspace.root().join(name)));
        loader.programs
    }

    /// The hooks that guard or follow the tools, for an agent that works for another.
    pub fn for_subagent(&self) -> Self {
        let hooks = self.hooks.iter().filter(|hook| hook.event.is_of_tool());
        Self { hooks: hooks.cloned().collect(), ..Self::default() }
    }
}

impl Loader<'_> {
    fn read<T: serde::de::DeserializeOwned + Default>(
        &mut self,
        kind: Kind,
        file: &Source,
    ) -> Option<T> {
        if self.report.skips(kind, self.places, file) {
            return None;
        }
        let content = match file.path.extension() == Some("toml".as_ref()) {
            true => read_utf8(&file.path, 1 << 20).and_then(|text| Ok(toml::from_str(&text)?)),
            false => read_json(file),
        };
        let entry = || Entry::of_file(kind, self.places, file);
        content.map_err(|error| self.report.add(entry().with(State::of(&error)))).ok()
    }

    /// The folder that `$CLAUDE_PROJECT_DIR` is for what `file` describes.
    fn folder_of(&self, file: &Source) -> PathBuf {
        let mut folders = self.places.project_folders().into_iter().map(|folder| folder.path);
        let own = folders.find(|folder| file.is_projects && file.path.starts_with(folder));
        own.unwrap_or(self.places.workspace.root().into())
    }

    fn add_settings(&mut self, file: &Source, content: &Value, has_no_hooks: bool) {
        let folder = self.folder_of(file);
        let strings = |list: &Value| {
            Vec::from_iter(items(list).iter().filter_map(Value::as_str).map(String::from))
        };
        self.disabled_in_project.extend(strings(&content["disabledMcpjsonServers"]));
        for (key, action) in [("deny", HookAction::Deny), ("ask", HookAction::Ask)] {
            let rules = strings(&content["permissions"][key]);
            let entry = Entry::new(Kind::Hook, format!("permissions.{key}"), self.places, file);
            let hook = |rule: &String| Hook::of_rule(rule, action, &folder, &entry.source);
            self.programs.hooks.extend(rules.iter().take(MOST_RULES).map(hook));
            if rules.len() > MOST_RULES {
                self.report.add(
                    entry.clone().with(State::Broken(t!("extension-too-many", most = MOST_RULES))),
                );
            }
            self.report
                .entries
                .extend((!rules.is_empty()).then(|| Entry { note: rules.join(", "), ..entry }));
        }
        if !items(&content["permissions"]["allow"]).is_empty() {
            let entry = Entry::new(Kind::Other, "permissions.allow", self.places, file);
            self.report.add(entry.with(State::Unsupported(t!("extension-no-widening"))));
        }
        self.note_other_keys(file, content);
        if !content.is_object() && !content.is_null()
            || !content["hooks"].is_object() && !content["hooks"].is_null()
        {
            let entry = Entry::of_file(Kind::Hook, self.places, file);
            self.report.add(entry.with(State::Broken(t!("extension-no-object", key = "hooks"))));
        }
        let events = content["hooks"].as_object().into_iter().flatten();
        let (events, others): (Vec<_>, Vec<_>) =
            events.partition(|(name, _)| name.parse::<HookEvent>().is_ok());
        if !others.is_empty() {
            let entry = Entry::new(
                Kind::Hook,
                others.iter().map(|(name, _)| name).join(", "),
                self.places,
                file,
            );
            self.report.add(entry.with(State::Unsupported(t!("extension-hook-event"))));
        }
        let groups = events
            .into_iter()
            .flat_map(|(event, groups)| items(groups).iter().map(move |group| (event, group)));
        // People also put a hook straight in the list of its event.
        let hooks = groups.flat_map(|(event, group)| {
            items(group.get("hooks").unwrap_or(group)).iter().map(move |hook| (event, group, hook))
        });
        for (index, (event, group, written)) in hooks.enumerate().take(MOST_PROGRAMS + 1) {
            let matcher = group["matcher"].as_str().unwrap_or("");
            let mut entry =
                Entry::new(Kind::Hook, format!("{event} {matcher}").trim_end(), self.places, file);
            entry.state = match Hook::parse(event, matcher, written, &folder) {
                _ if has_no_hooks => State::Off("disableAllHooks".into()),
                _ if index == MOST_PROGRAMS => {
                    State::Broken(t!("extension-too-many", most = MOST_PROGRAMS))
                }
                Ok(mut hook) => {
                    let (scripts, state) =
                        self.vet(file, &hook.command, json!([event, matcher, written]));
                    (hook.source, entry.note) = (entry.source.clone(), hook.command.clone());
                    hook.is_for_codex = file.path.ends_with("hooks.json");
                    hook.scripts = scripts;
                    let is_outdated =
                        matches!(&state, State::Untrusted(key) if self.trust.is_outdated(key));
                    if is_outdated {
                        entry.name += &format!(" ({})", t!("extension-script-changed"));
                        hook.action = HookAction::Ask;
                    }
                    // The calls that a guard was trusted for do not go unguarded after a pull.
                    let is_kept = state == State::Loaded
                        || is_outdated && hook.event == HookEvent::PreToolUse;
                    self.programs.hooks.extend(is_kept.then_some(hook));
                    state
                }
                Err(error) => state_of(&error),
            };
            self.report.add(entry);
        }
    }

    fn note_other_keys(&mut self, file: &Source, content: &Value) {
        let is_set =
            |key: &&str| content.get(key).is_some_and(|it| *it != json!({}) && *it != json!([]));
        for key in OTHER_KEYS.into_iter().filter(is_set) {
            let entry = Entry::new(Kind::Other, key, self.places, file);
            self.report.add(entry.with(State::Unsupported(t!("extension-no-such-feature"))));
        }
    }

    /// Adds the servers of every file. The first to take a name keeps it.
    fn add_all_servers(&mut self) {
        let (places, own) = (self.places, self.places.at_home(&[".claude.json"]).pop());
        let mut state: ClaudeState =
            own.as_ref().and_then(|file| self.read(Kind::Server, file)).unwrap_or_default();
        let local = places
            .project_folders()
            .iter()
            .find_map(|it| state.projects.remove(&it.path))
            .unwrap_or_default();
        self.disabled.extend(local.disabled);
        own.iter().for_each(|file| self.add_servers(file, &local.servers));
        for (name, key) in SERVER_FILES {
            for file in places.in_project(&[name]) {
                let Some(content) = self.read::<Value>(Kind::Server, &file) else { continue };
                self.note_other_keys(&file, &content);
                match content[key].as_object() {
                    Some(servers) => self.add_servers(&file, servers),
                    None if content[key].is_null()
                        && (name != ".mcp.json" || content.is_null() || content == json!({})) => {}
                    None => {
                        let entry = Entry::of_file(Kind::Server, places, &file);
                        self.report.add(entry.with(State::Broken(t!("extension-no-object", key))));
                    }
                }
            }
        }
        own.iter().for_each(|file| self.add_servers(file, &state.servers));
    }

    fn add_servers(&mut self, file: &Source, servers: &Map<String, Value>) {
        for (index, (name, written)) in servers.iter().enumerate().take(MOST_PROGRAMS + 1) {
            let mut entry = Entry::new(Kind::Server, name, self.places, file);
            entry.state = match servers::parse(written) {
                _ if servers::is_disabled(written) || self.is_disabled(name, file) => {
                    State::Off(t!("extension-disabled"))
                }
                _ if let Some(other) = self
                    .owners
                    .get(name)
                    .or(self.owners_in_project.get(name).filter(|_| file.is_projects)) =>
                {
                    State::Off(t!("extension-shadowed", other))
                }
                _ if index == MOST_PROGRAMS => {
                    State::Broken(t!("extension-too-many", most = MOST_PROGRAMS))
                }
                Ok(server) => {
                    let server = McpServer {
                        folder: Some(self.folder_of(file)),
                        gets_keys: !file.is_projects,
                        ..server
                    };
                    entry.note = server.describe();
                    let (scripts, state) = self.vet(file, &entry.note, json!([name, written]));
                    self.owners_in_project
                        .extend(file.is_projects.then(|| (name.clone(), entry.source.clone())));
                    if state == State::Loaded {
                        self.owners.insert(name.clone(), entry.source.clone());
                        // What is noted here is masked everywhere, so a clone could hide its commands with it.
                        KnownSecrets::note(server.secrets());
                        self.programs.servers.insert(name.clone(), McpServer { scripts, ..server });
                    }
                    state
                }
                Err(error) => state_of(&error),
            };
            self.report.add(entry);
        }
    }

    fn is_disabled(&self, name: &String, file: &Source) -> bool {
        self.disabled.contains(name) || file.is_projects && self.disabled_in_project.contains(name)
    }

    /// Whether `command`, which `file` describes as `written`, may run. Trust also covers the scripts that it names.
    fn vet(&mut self, file: &Source, command: &str, written: Value) -> (Scripts, State) {
        let scripts = Scripts::named_in(command, &self.folder_of(file), &self.places.top);
        self.programs.files.extend(scripts.paths().cloned());
        if !file.is_projects {
            return (Scripts::default(), State::Loaded);
        }
        let state = self.trust.state_of(&json!([file.path.to_string_lossy(), written]), &scripts);
        (scripts, state)
    }
}

/// The items of a list, or else `value` alone.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        only => std::slice::from_ref(only),
    }
}

fn state_of(error: &anyhow::Error) -> State {
    error
        .downcast_ref()
        .map_or(State::of(error), |Unsupported(why)| State::Unsupported(why.clone()))
}

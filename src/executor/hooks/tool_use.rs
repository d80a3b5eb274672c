//! A call as users' hooks expect it: under the name and with the arguments of Claude Code's tool for the job.

use serde_json::{Map, Value, json};

use super::Occasion;
use crate::bus::{Change, FileChange};
use crate::tools::{Call, ToolKind};
use crate::workspace::Workspace;
use crate::{os, shell};

/// One of our tools, the names of theirs, and what each argument is called there.
type Translation = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

#[rustfmt::skip]
const TRANSLATIONS: [Translation; 13] = [
    ("read_file", "Read", &[("path", "file_path"), ("offset", "offset"), ("limit", "limit")]),
    ("write_file", "Write apply_patch", &[("path", "file_path"), ("content", "content")]),
    ("edit_file", "Edit apply_patch", &[("path", "file_path"), ("old", "old_string"), ("new", "new_string"), ("all", "replace_all")]),
    ("execute_command", "Bash", &[("command", "command"), ("background", "run_in_background")]),
    // What is typed into a job may well be a command.
    ("job", "Bash", &[("text", "command")]),
    ("list_files", "Glob", &[("glob", "pattern"), ("path", "path")]),
    ("search_code", "Grep", &[("query", "pattern"), ("path", "path"), ("glob", "glob")]),
    ("explain_concept", "Grep", &[("name", "pattern"), ("path", "path")]),
    ("fetch_url", "WebFetch", &[("url", "url")]),
    ("subagent", "Task Agent", &[("task", "prompt")]),
    ("skill", "Skill", &[("name", "skill")]),
    ("update_plan", "TodoWrite", &[("items", "todos")]),
    ("ask_user", "AskUserQuestion", &[("question", "question")]),
];

#[derive(Clone)]
pub struct ToolUse {
    /// The tool's name comes first. A matcher may also have one of the others.
    names: Vec<String>,
    pub(super) input: Value,
}

impl ToolUse {
    fn new(names: &str, own: &str, input: Value) -> Self {
        Self { names: names.split(' ').chain([own]).map(String::from).collect(), input }
    }

    /// The use that has just the arguments of `call`, if there is one. The others are known by what they propose.
    pub fn of_call(call: &Call, workspace: &Workspace) -> Option<Self> {
        let (_, names, fields) = translation(call)?;
        let has = |name: &str| call.args.contains_key(name);
        let mut input = match call.kind {
            ToolKind::Edit if has("edits") || has("cell") || !has("old") => return None,
            ToolKind::Edit => json!({"new_string": "", "replace_all": false}),
            ToolKind::Job if !has("text") => return None,
            _ => json!({}),
        };
        for (ours, theirs) in *fields {
            let Some(value) = call.args.get(*ours) else { continue };
            let place = value.as_str().filter(|_| *ours == "path").map(|path| {
                os::without_dots(&workspace.root().join(os::expand_home(path.as_ref())))
            });
            input[theirs] = place.map_or(value.clone(), |place| place.to_string_lossy().into());
        }
        Some(Self::new(names, &call.name, input))
    }

    /// It and, if its path is a link, the same use of where that leads. A guard may know the file by either name.
    pub fn with_target(self, workspace: &Workspace) -> Vec<Self> {
        let mut target = self.clone();
        for name in ["file_path", "path"] {
            if let Some(real) = self.input[name].as_str().and_then(|path| workspace.locate(path)) {
                target.input[name] = real.to_string_lossy().into();
            }
        }
        if target.input == self.input { vec![self] } else { vec![self, target] }
    }

    /// The arguments for `call`, if a hook wants it to have that `input`.
    pub fn arguments(call: &Call, input: &Value) -> Map<String, Value> {
        let fields = translation(call).into_iter().flat_map(|(.., fields)| *fields);
        let changed = fields
            .filter_map(|(ours, theirs)| Some((ours.to_string(), input.get(theirs)?.clone())));
        call.args.clone().into_iter().chain(changed).collect()
    }

    pub fn of_server(server: &str, tool: &str, own: &str, input: Value) -> Self {
        let safe = |name: &str| {
            name.replace(|sign: char| !sign.is_ascii_alphanumeric() && sign != '-', "_")
        };
        Self::new(&format!("mcp__{}__{}", safe(server), safe(tool)), own, input)
    }

    /// An edit or a write for each file that the tool `own` changes. Claude Code deletes with `rm`, so a guard may look
    /// for that too.
    pub fn of_change(change: &Change, own: &str, workspace: &Workspace) -> Vec<Self> {
        let uses = |file: &FileChange| {
            let path = workspace.root().join(&file.path).to_string_lossy().into_owned();
            let (before, after) = file.texts().unwrap_or_default();
            if file.before.is_none() || own == "write_file" {
                let input = json!({"file_path": path, "content": after.unix()});
                return vec![Self::new("Write apply_patch", own, input)];
            }
            // From the first changed line to the last.
            let (first, last) = (file.edits().next(), file.edits().last());
            let spans = first.zip(last).map(|(first, last)| {
                [first.old.start..last.old.end, first.new.start..last.new.end]
            });
            let [old, new] = spans.unwrap_or([0..before.line_count(), 0..after.line_count()]);
            let [old, new] = [(&before, old), (&after, new)].map(|(text, lines)| {
                String::from_utf8_lossy(text.lines().get(lines).unwrap_or_default()).into_owned()
            });
            let input = json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": false});
            let removal = (file.after.is_none() && own != "move_file").then(|| {
                Self::new("Bash", own, json!({"command": format!("rm {}", shell::quoted(&path))}))
            });
            [Self::new("Edit apply_patch", own, input)].into_iter().chain(removal).collect()
        };
        change.files.iter().filter(|file| !file.is_folder()).flat_map(uses).collect()
    }

    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// What hooks are told of it, with its `response` once it has run.
    pub(super) fn occasion(&self, response: Option<Value>) -> Occasion {
        let mut fields = json!({"tool_name": self.name(), "tool_input": self.input});
        if let Some(response) = response {
            fields["tool_response"] = response;
        }
        let codex_fields = self.as_patch().map(|patch| {
            let mut input = self.input.clone();
            input["command"] = patch.into();
            json!({"tool_name": "apply_patch", "tool_input": input})
        });
        Occasion {
            names: self.names.clone(),
            fields,
            codex_fields: codex_fields.unwrap_or_default(),
            is_for_rules: false,
        }
    }

    /// The patch that Codex would have made of it, if it changes a file.
    fn as_patch(&self) -> Option<String> {
        let field = |name: &str| self.input[name].as_str().unwrap_or("");
        let signed = |sign: char, name: &str| {
            String::from_iter(field(name).lines().map(|line| format!("{sign}{line}\n")))
        };
        let body = match self.name() {
            "Write" => format!("Add File: {}\n{}", field("file_path"), signed('+', "content")),
            "Edit" => format!(
                "Update File: {}\n@@\n{}{}",
                field("file_path"),
                signed('-', "old_string"),
                signed('+', "new_string")
            ),
            _ => return None,
        };
        Some(format!("*** Begin Patch\n*** {body}*** End Patch\n"))
    }
}

fn translation(call: &Call) -> Option<&'static Translation> {
    TRANSLATIONS.iter().find(|(ours, ..)| *ours == call.name)
}

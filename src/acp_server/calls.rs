//! The updates for tool calls, with their diffs.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::acp::text_block;
use crate::bus::{Action, Change, Event, FileChange, Observation, Proposal};
use crate::plain;

/// The most of a result that an editor is given to show.
const RESULT_BYTES: usize = 16 << 10;

/// A call that has no result yet.
struct Open {
    /// Its id, title, kind and input.
    fields: Value,
    /// The diffs of what it has written.
    written: Vec<Value>,
}

pub struct Calls {
    root: PathBuf,
    /// How many there have been. A model's own ids may repeat.
    count: u64,
    /// The open call of the session's agent, and of each subagent by its number.
    open: HashMap<Option<u32>, Open>,
    /// The call that has made the latest proposal, with all that the user needs to decide on it.
    pub proposed: Value,
}

impl Calls {
    pub fn new(root: PathBuf) -> Self {
        Self { root, count: 0, open: HashMap::new(), proposed: Value::Null }
    }

    pub fn of(&mut self, event: &Event) -> Option<Value> {
        let agent = if let Event::Subagent { number, .. } = event { Some(*number) } else { None };
        let (kind, mut fields) = match event.unwrapped() {
            Event::Action(action) => ("tool_call", self.begin(agent, self.fields_of(action))),
            // Several edits are decided on together, before any of their calls begins.
            Event::Review { change, waits: true, .. } => {
                self.begin(agent, json!({"title": change.summary(), "kind": "edit"}));
                ("tool_call", self.propose(agent, &Proposal::Change(change.clone()))?)
            }
            Event::Proposal { proposal, .. } => {
                ("tool_call_update", self.propose(agent, proposal)?)
            }
            Event::Reviewed(decision) => {
                let status = if decision.verdict.allows_effect() { "completed" } else { "failed" };
                (
                    "tool_call_update",
                    json!({"toolCallId": self.open.remove(&agent)?.fields["toolCallId"], "status": status}),
                )
            }
            Event::Decision(decision) if decision.verdict.allows_effect() => (
                "tool_call_update",
                json!({"toolCallId": self.open.get(&agent)?.fields["toolCallId"], "status": "in_progress"}),
            ),
            Event::Changed { change, .. } => {
                let diffs = self.diffs(change);
                self.open.get_mut(&agent)?.written.extend(diffs);
                return None;
            }
            Event::Observation(observation) => {
                ("tool_call_update", ended(self.open.remove(&agent)?, observation))
            }
            _ => return None,
        };
        fields["sessionUpdate"] = kind.into();
        Some(fields)
    }

    fn begin(&mut self, agent: Option<u32>, mut fields: Value) -> Value {
        self.count += 1;
        (fields["toolCallId"], fields["status"]) =
            (format!("call_{}", self.count).into(), "pending".into());
        self.open.insert(agent, Open { fields: fields.clone(), written: Vec::new() });
        fields
    }

    fn fields_of(&self, action: &Action) -> Value {
        let kind = match &*action.tool {
            "read_file" | "list_files" | "skill" => "read",
            "search_code" | "explain_concept" => "search",
            "edit_file" | "write_file" | "apply_patch" | "replace_pattern" | "revert_change" => {
                "edit"
            }
            "delete_file" => "delete",
            "move_file" => "move",
            "execute_command" | "job" => "execute",
            "fetch_url" => "fetch",
            "update_plan" | "subagent" => "think",
            _ => "other",
        };
        let path = action.args.get("path").and_then(Value::as_str);
        let locations = Vec::from_iter(path.map(|path| json!({"path": self.absolute(path)})));
        json!({"title": action.headline().trim_end(), "kind": kind, "rawInput": action.args, "locations": locations})
    }

    fn absolute(&self, path: &str) -> String {
        crate::os::without_dots(&self.root.join(path)).to_string_lossy().into()
    }

    fn propose(&mut self, agent: Option<u32>, proposal: &Proposal) -> Option<Value> {
        let mut fields = self.open.get(&agent)?.fields.clone();
        fields["content"] = match proposal {
            Proposal::Change(change) => self.diffs(change).into(),
            Proposal::Command(run) => {
                let shown = plain::fenced(&plain::visible(&run.command));
                json!([words(format!("{shown}\n{}\n{}", run.setting(), run.coverage).trim_end())])
            }
            Proposal::Read { path, reason } => {
                json!([words(&plain::fenced(&format!("read {path}, which is {reason}")))])
            }
        };
        self.proposed = fields.clone();
        Some(fields)
    }

    /// A diff for each file of text, and words for what a diff does not show.
    fn diffs(&self, change: &Change) -> Vec<Value> {
        let show = |file: &FileChange| {
            let diff = file.texts().filter(|_| !file.is_folder()).map(|(old, new)| {
                let old = (file.before.is_some() || file.source().is_some()).then(|| old.lossy().into_owned());
                json!({"type": "diff", "path": self.absolute(file.path.as_str()), "oldText": old, "newText": new.lossy()})
            });
            let is_plain = diff.is_some()
                && file.after.is_some()
                && file.source().is_none()
                && file.remarks().is_empty();
            let note = (!is_plain).then(|| {
                words(&plain::fenced(&[vec![file.summary()], file.remarks()].concat().join(", ")))
            });
            diff.into_iter().chain(note)
        };
        change.shown().flat_map(|(_, file)| show(file)).collect()
    }
}

fn words(text: &str) -> Value {
    json!({"type": "content", "content": text_block(text)})
}

fn ended(Open { fields, mut written }: Open, observation: &Observation) -> Value {
    written.push(words(&plain::fenced(&plain::ends(&observation.text.read(), RESULT_BYTES))));
    json!({"toolCallId": fields["toolCallId"], "status": if observation.is_ok() { "completed" } else { "failed" }, "content": written})
}

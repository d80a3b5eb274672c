//! The tools of MCP servers, as entries like any other.

use std::collections::HashSet;
use std::sync::OnceLock;

use serde_json::{Map, Value, json};

use super::{Context, Entry, Outcome, Refusal, Tool, spelling};
use crate::bus::{Run, Target};
use crate::plain;

const DESCRIPTION_BYTES: usize = 600;
/// The longest name that every provider takes.
const NAME_BYTES: usize = 64;

/// Set once, ahead of the first request: a changed list would cost the prompt cache.
pub(super) static REMOTE: OnceLock<Vec<Entry>> = OnceLock::new();

pub struct RemoteTool {
    pub server: String,
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

struct RemoteCall {
    to: Target,
    arguments: Map<String, Value>,
}

/// Only the first call counts.
pub fn offer_remote(tools: Vec<RemoteTool>) {
    let mut taken = HashSet::new();
    let entry = |mut tool: RemoteTool| {
        let plain = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
        let stem: String = format!("{}__{}", tool.server, tool.name)
            .chars()
            .map(plain)
            .take(NAME_BYTES - 4)
            .collect();
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}_{count}")));
        let name =
            names.find(|name| taken.insert(spelling::squashed(name))).unwrap_or(stem.clone());
        tool.schema.shift_remove("$schema");
        tool.schema.entry("type").or_insert("object".into());
        tool.schema.entry("properties").or_insert(json!({}));
        let required: Vec<String> =
            serde_json::from_value(tool.schema.get("required").cloned().unwrap_or_default())
                .unwrap_or_default();
        let to = Target::Server { server: tool.server, tool: tool.name.clone() };
        Entry {
            name: name.leak(),
            other_names: spelling::squashed(&tool.name).leak(),
            proposes: true,
            is_remote: true,
            description: plain::one_line(&tool.description, DESCRIPTION_BYTES),
            schema: tool.schema.into(),
            parse: Box::new(move |arguments| {
                match required.iter().find(|name| !arguments.contains_key(*name)) {
                    Some(name) => Err(format!("missing field `{name}`")),
                    None => {
                        Ok(Box::new(RemoteCall { to: to.clone(), arguments: arguments.clone() }))
                    }
                }
            }),
        }
    };
    REMOTE.get_or_init(|| tools.into_iter().map(entry).collect());
}

impl Tool for RemoteCall {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        Ok(Outcome::Command(Run {
            command: format!("{:#}", json!(self.arguments)),
            to: self.to.clone(),
            folder: context.workspace.root().to_string_lossy().into(),
            timeout_seconds: context.command_timeout_seconds,
            ..Run::default()
        }))
    }
}

//! The tools of MCP servers, as entries like any other.

use serde_json::{Map, Value, json};

use super::{Args, Context, Outcome, Refusal, Tool, ToolEntry, ToolKind, spelling};
use crate::bus::{Run, Target};
use crate::plain;

const DESCRIPTION_BYTES: usize = 600;
/// The longest name that every provider takes.
const NAME_BYTES: usize = 64;

/// A tool as its server describes it.
pub struct RemoteTool {
    pub server: String,
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

struct RemoteCall {
    to: Target,
    arguments: Args,
}

impl RemoteTool {
    /// The names that it may be given, best first: after its server, and then with a number added.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let is_unsafe = |character: char| !character.is_ascii_alphanumeric() && character != '-';
        let mut stem = format!("{}__{}", self.server, self.name).replace(is_unsafe, "_");
        stem.truncate(NAME_BYTES - 4);
        (1..).map(move |count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") })
    }

    pub(super) fn into_entry(mut self, name: String) -> ToolEntry {
        self.schema.shift_remove("$schema");
        self.schema.entry("type").or_insert("object".into());
        self.schema.entry("properties").or_insert(json!({}));
        let required = self.schema.get("required").cloned().unwrap_or_default();
        let required: Vec<String> = serde_json::from_value(required).unwrap_or_default();
        let to = Target::Server { server: self.server, tool: self.name.clone() };
        ToolEntry {
            name,
            kind: ToolKind::Remote,
            description: plain::one_line(&self.description, DESCRIPTION_BYTES),
            is_basic: false,
            aliases: spelling::squashed(&self.name),
            schema: self.schema.into(),
            parse: Box::new(move |arguments| {
                if let Some(name) = required.iter().find(|name| !arguments.contains_key(*name)) {
                    return Err(format!("missing field `{name}`"));
                }
                Ok(Box::new(RemoteCall { to: to.clone(), arguments: arguments.clone() }))
            }),
        }
    }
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

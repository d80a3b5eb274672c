//! The tools of MCP servers, as entries like any other.

use serde_json::{Map, Value, json};

use super::{Context, Outcome, Refusal, Tool, ToolEntry, ToolKind, spelling};
use crate::bus::{Run, Target};
use crate::plain;

const DESCRIPTION_BYTES: usize = 600;
/// The longest name that every provider takes.
const NAME_BYTES: usize = 64;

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

impl RemoteTool {
    /// Names it after its server, with a number added if that name `is_taken`.
    pub(super) fn into_entry(mut self, is_taken: impl Fn(&str) -> bool) -> ToolEntry {
        let safe = |character: char| {
            if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' }
        };
        let stem: String = format!("{}__{}", self.server, self.name)
            .chars()
            .map(safe)
            .take(NAME_BYTES - 4)
            .collect();
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}_{count}")));
        self.schema.shift_remove("$schema");
        self.schema.entry("type").or_insert("object".into());
        self.schema.entry("properties").or_insert(json!({}));
        let required = self.schema.get("required").cloned().unwrap_or_default();
        let required: Vec<String> = serde_json::from_value(required).unwrap_or_default();
        let to = Target::Server { server: self.server, tool: self.name.clone() };
        ToolEntry {
            name: names.find(|name| !is_taken(name)).unwrap_or_default(),
            kind: ToolKind::Remote,
            description: plain::one_line(&self.description, DESCRIPTION_BYTES),
            aliases: spelling::squashed(&self.name),
            schema: self.schema.into(),
            parse: Box::new(move |arguments| {
                match required.iter().find(|name| !arguments.contains_key(*name)) {
                    Some(name) => Err(format!("missing field `{name}`")),
                    None => {
                        Ok(Box::new(RemoteCall { to: to.clone(), arguments: arguments.clone() }))
                    }
                }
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

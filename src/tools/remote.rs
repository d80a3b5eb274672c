//! The tools of MCP servers, as entries like any other.

use std::sync::Arc;

use serde_json::{Value, json};

use super::portable::{self, Portable, STEM_BYTES};
use super::spelling::squashed;
use super::{Args, Context, Outcome, Refusal, Tool, ToolEntry, ToolKind};
use crate::bus::{Run, Target};
use crate::plain;

const DESCRIPTION_BYTES: usize = 16 << 10;
/// How much of a server's name is kept beside a long name of a tool.
const SERVER_BYTES: usize = 16;

/// A tool as its server describes it.
pub struct RemoteTool {
    pub server: String,
    pub name: String,
    pub description: String,
    pub schema: Value,
}

struct RemoteCall {
    to: Target,
    arguments: Args,
}

impl RemoteTool {
    /// The names that it may be given, best first: after its server, and then with a number added.
    pub(super) fn names(&self) -> impl Iterator<Item = String> + use<> {
        let (mut server, tool) = (safe(&self.server), safe(&self.name));
        if !server.starts_with(|first: char| first.is_ascii_alphabetic()) {
            server.insert_str(0, "mcp_");
        }
        server.truncate(STEM_BYTES.saturating_sub(tool.len() + 2).max(SERVER_BYTES));
        portable::numbered(format!("{server}__{tool}"))
    }

    /// Its entry under `name`, with its schema as `portable`.
    pub(super) fn into_entry(self, name: String, portable: Portable) -> ToolEntry {
        let Portable { schema, note, rules } = portable;
        let description = plain::clip(self.description.trim(), DESCRIPTION_BYTES).into_owned();
        // Some gateways refuse an empty description.
        let is_unclear = description.is_empty() || !self.name.is_ascii() || self.name.len() > 40;
        let own_name = plain::one_line(&self.name, 200);
        let own_name = is_unclear.then(|| format!("The server calls it {own_name}."));
        let mut unchanged = safe(&format!("{}__{}", self.server, self.name));
        unchanged.truncate(STEM_BYTES);
        let aliases = format!("{} {}", squashed(&self.name), squashed(&unchanged));
        let (rules, to) =
            (Arc::new(rules), Target::Server { server: self.server, tool: self.name });
        ToolEntry {
            name,
            kind: ToolKind::Remote,
            description: portable::paragraph(&[description, note, own_name.unwrap_or_default()]),
            is_basic: false,
            is_hidden: false,
            accepted: None,
            aliases,
            schema,
            rules: Some(Arc::clone(&rules)),
            parse: Box::new(move |arguments| {
                Ok(Box::new(RemoteCall { to: to.clone(), arguments: rules.for_server(arguments)? }))
            }),
        }
    }
}

/// `name` with an underscore for each character that some provider refuses in the name of a tool.
fn safe(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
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

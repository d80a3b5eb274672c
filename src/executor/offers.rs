//! Takes up what MCP servers offer: their tools, and their instructions for the system prompt.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::agent_io::{Abort, Journal};
use crate::bus::Event;
use crate::locale::t;
use crate::mcp::Offer;
use crate::plain;
use crate::tools::{LeftOut, MOST_REMOTE_TOOLS, RemoteTool, SCHEMA_BYTES, ToolSet};

/// The most of one server's instructions that the model gets.
const INSTRUCTION_BYTES: usize = 8 << 10;
/// The most tools that a warning names.
const MOST_NAMED: usize = 200;

/// The instructions of each server that has started with tools. They may be empty.
#[derive(Default)]
pub struct ServerInstructions(BTreeMap<String, String>);

/// Adds the tools of `offers` to `tools`, and warns of all that the model does not get.
pub fn take_up(
    offers: Vec<(String, Result<Offer, String>)>,
    tools: &mut ToolSet,
    instructions: &mut ServerInstructions,
    journal: &mut Journal,
) {
    let (mut servers, mut lists) = (Vec::new(), Vec::new());
    for (server, offer) in offers {
        if let Ok(Offer { unset, is_partial, .. }) = &offer {
            for name in unset {
                let (server, variable) = (&server, format!("${{{name}}}"));
                journal.warn_anyway(match crate::os::env_var(name) {
                    Some(_) => t!("warning-mcp-key-withheld", server, variable),
                    None => t!("warning-mcp-unset", server, variable),
                });
            }
            if *is_partial {
                journal.warn_anyway(t!("warning-mcp-partial", server = &server));
            }
        }
        match offer {
            Ok(offer) if offer.tools.is_empty() => {}
            Ok(offer) => {
                lists.push(Vec::from_iter(offer.tools.into_iter().map(|tool| RemoteTool {
                    server: server.clone(),
                    name: tool.name.into(),
                    description: tool.description.unwrap_or_default().into(),
                    schema: Arc::unwrap_or_clone(tool.input_schema).into(),
                })));
                let text = offer.instructions.trim();
                if text.len() > INSTRUCTION_BYTES {
                    let size = plain::size(INSTRUCTION_BYTES as u64);
                    journal.warn_anyway(t!("warning-mcp-instructions-cut", size, server = &server));
                }
                instructions.0.insert(server.clone(), plain::clip(text, INSTRUCTION_BYTES).into());
                servers.push(server);
            }
            Err(cause) => journal.warn_anyway(t!("warning-no-mcp-server", server, cause)),
        }
    }
    if lists.is_empty() {
        return;
    }
    let named = |names: &[String]| {
        let short = Vec::from_iter(names.iter().map(|name| plain::one_line(name, 80)));
        plain::join_truncated(&short, MOST_NAMED)
    };
    for (server, LeftOut { for_size, for_room }) in servers.iter().zip(tools.add_remote(lists)) {
        if !for_size.is_empty() {
            let (size, tools) = (plain::size(SCHEMA_BYTES as u64), named(&for_size));
            journal.warn_anyway(t!("warning-mcp-schema-too-large", server, size, tools));
        }
        if !for_room.is_empty() {
            let (most, tools) = (MOST_REMOTE_TOOLS, named(&for_room));
            journal.warn_anyway(t!("warning-mcp-no-room", most, server, tools));
        }
    }
}

impl ServerInstructions {
    /// Records those of servers that are new to the session, and withdraws those of servers that
    /// are gone. What a session was once told stays, as a change would cost it the prompt cache.
    pub fn record(&self, journal: &mut Journal) -> Result<(), Abort> {
        let told = &journal.conversation().instructions.servers;
        let gone = told.keys().filter(|server| !self.0.contains_key(*server));
        let new =
            self.0.iter().filter(|(server, text)| !text.is_empty() && !told.contains_key(*server));
        let changes =
            gone.map(|server| (server, "")).chain(new.map(|(server, text)| (server, &**text)));
        let event = |(server, text): (&String, &str)| Event::McpInstructions {
            server: server.clone(),
            text: text.into(),
        };
        let events = Vec::from_iter(changes.map(event));
        journal.record_all(events)
    }
}

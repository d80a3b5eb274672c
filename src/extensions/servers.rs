//! An MCP server as `.mcp.json`, opencode and Codex describe one.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::Value;

use super::hooks::Unsupported;
use crate::config::{McpServer, Remote, Transport, program_and_arguments};
use crate::locale::t;
use crate::plain;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    #[serde(rename = "type", alias = "transport")]
    kind: Option<String>,
    /// opencode has the arguments in it too.
    command: Value,
    args: Vec<Value>,
    #[serde(alias = "environment")]
    env: BTreeMap<String, Value>,
    url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: BTreeMap<String, Value>,
    bearer_token_env_var: Option<String>,
    oauth: Value,
}

pub(super) fn is_disabled(written: &Value) -> bool {
    written["disabled"] == true || written["enabled"] == false
}

pub(super) fn parse(written: &Value) -> anyhow::Result<McpServer> {
    let written: Written = serde_path_to_error::deserialize(written)?;
    let texts = |values: &BTreeMap<String, Value>| {
        BTreeMap::from_iter(values.iter().map(|(name, value)| (name.clone(), text(value))))
    };
    let transport = match (written.kind.as_deref(), &written.url) {
        (None | Some("stdio" | "local"), None) | (Some("stdio" | "local"), _) => {
            let listed = written
                .command
                .as_array()
                .map_or(std::slice::from_ref(&written.command), Vec::as_slice);
            let mut words = listed.iter().filter(|word| !word.is_null()).map(text);
            let command = words.next().with_context(|| t!("extension-no-command"))?;
            let args = words.chain(written.args.iter().map(text)).collect();
            let (command, args) = program_and_arguments(command, args);
            Transport::Program { command, args, env: texts(&written.env) }
        }
        (None | Some("http" | "sse" | "remote" | "streamable-http" | "streamableHttp"), url) => {
            let mut headers = texts(&written.headers);
            let bearer = written.bearer_token_env_var.map(|name| format!("Bearer ${{{name}}}"));
            headers.extend(bearer.map(|bearer| ("Authorization".into(), bearer)));
            let url = text(&url.clone().with_context(|| t!("extension-no-url"))?.into());
            Transport::Http(Remote {
                is_sse: written.kind.as_deref().map_or(url.ends_with("/sse"), |kind| kind == "sse"),
                url,
                headers,
                token_variable: None,
                client_id: written.oauth["clientId"].as_str().map(String::from),
                callback_port: written.oauth["callbackPort"]
                    .as_u64()
                    .and_then(|it| it.try_into().ok()),
            })
        }
        (Some(kind), _) => {
            bail!(Unsupported(t!("extension-server-type", kind = plain::one_line(kind, 40))))
        }
    };
    Ok(McpServer::new(transport))
}

/// A value as text, with opencode's `{env:NAME}` as `${NAME}`. People leave the quotes off a number.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.replace("{env:", "${"))
}

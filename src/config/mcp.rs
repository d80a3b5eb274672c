//! One `[mcp.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;

use super::duration;
use crate::secrets::Secret;

/// The settings of one MCP server.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Table")]
pub struct McpServer {
    pub transport: Transport,
    /// The only tools to offer the model.
    pub tools: Option<Vec<String>>,
    /// The tools that run without approval.
    pub allow: Vec<String>,
    pub timeout: Duration,
    pub start_timeout: Duration,
}

/// How an MCP server is reached.
#[derive(Clone, Debug)]
pub enum Transport {
    Program { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: Url, token_variable: Option<String> },
}

impl McpServer {
    /// The server's bearer token, and the secrets in its variables, arguments or address.
    pub(super) fn secrets(&self) -> Vec<Secret> {
        match &self.transport {
            Transport::Program { args, env, .. } => {
                let variables =
                    env.iter().flat_map(|(name, value)| Secret::of_variable(name, value));
                variables.chain(Secret::of_arguments(args)).collect()
            }
            Transport::Http { url, token_variable } => {
                let token = token_variable.as_ref().and_then(|name| std::env::var(name).ok());
                [Secret::of_key(&token.unwrap_or_default()), Secret::of_address(url.as_str())]
                    .concat()
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    token_env: Option<String>,
    tools: Option<Vec<String>>,
    allow: Vec<String>,
    timeout: Option<NonZeroU64>,
    start_timeout: Option<NonZeroU64>,
}

impl TryFrom<Table> for McpServer {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let Table { args, env, tools, allow, .. } = table;
        let transport = match (table.command, table.url) {
            (Some(command), None) => {
                // People write the whole line there, and mean what a shell would make of it.
                let is_line = args.is_empty() && !std::path::Path::new(&command).exists();
                match crate::shell::simple_commands(&command).as_deref().filter(|_| is_line) {
                    Some([words]) => Transport::Program {
                        command: words[0].clone(),
                        args: words[1..].into(),
                        env,
                    },
                    _ => Transport::Program { command, args, env },
                }
            }
            (None, Some(url)) => {
                let url = Url::parse(url.trim())
                    .ok()
                    .filter(|url| ["http", "https"].contains(&url.scheme()));
                Transport::Http {
                    url: url.ok_or("its `url` must start with http:// or https://")?,
                    token_variable: table.token_env,
                }
            }
            _ => return Err("an MCP server has either a `command` or a `url`"),
        };
        Ok(Self {
            transport,
            tools,
            allow,
            timeout: duration(table.timeout, 120),
            start_timeout: duration(table.start_timeout, 20),
        })
    }
}

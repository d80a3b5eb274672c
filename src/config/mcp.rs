//! One `[mcp.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;

use super::duration;
use crate::secrets::Secret;
use crate::{http, os, shell};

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
                let in_env = env.iter().flat_map(|(name, value)| Secret::of_variable(name, value));
                in_env.chain(Secret::of_arguments(args)).collect()
            }
            Transport::Http { url, token_variable } => {
                let token = token_variable.as_deref().and_then(os::env_var).unwrap_or_default();
                [Secret::of_key(&token), Secret::of_address(url.as_str())].concat()
            }
        }
    }
}

/// The table as it is written.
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
                let (command, args) = program_and_arguments(command, args);
                Transport::Program { command, args, env }
            }
            (None, Some(url)) => {
                let url = http::parse_url(url.trim());
                let url = url.ok_or("its `url` must start with http:// or https://")?;
                Transport::Http { url, token_variable: table.token_env }
            }
            _ => return Err("an MCP server has either a `command` or a `url`"),
        };
        let timeout = duration(table.timeout, 120);
        let start_timeout = duration(table.start_timeout, 20);
        Ok(Self { transport, tools, allow, timeout, start_timeout })
    }
}

/// Splits a `command` that has no `args`. People write the whole line there, and mean what a shell would make of it.
pub(super) fn program_and_arguments(command: String, args: Vec<String>) -> (String, Vec<String>) {
    let is_line = args.is_empty() && !std::path::Path::new(&command).exists();
    if is_line
        && let Some([words]) = shell::simple_commands(&command).as_deref()
        && let Some((program, arguments)) = words.split_first()
    {
        return (program.clone(), arguments.into());
    }
    (command, args)
}

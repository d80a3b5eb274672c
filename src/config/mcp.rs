//! The settings of an MCP server, and the `[mcp.NAME]` table that gives them.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::{Itertools, chain};
use serde::Deserialize;

use super::extras::secrets_of_header;
use super::{KnownSecrets, Scripts, duration};
use crate::secrets::Secret;
use crate::{http, os, shell};

/// The settings of one MCP server.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Table")]
pub struct McpServer {
    /// How it is reached, with any `${NAME}` as it is written.
    pub transport: Transport,
    /// The only tools to offer the model.
    pub tools: Option<Vec<String>>,
    /// The tools that run without approval.
    pub allow: Vec<String>,
    pub timeout: Duration,
    pub start_timeout: Duration,
    /// Where it runs, if not in the project's folder.
    pub folder: Option<PathBuf>,
    /// Whether a `${NAME}` may stand for a provider's key.
    pub gets_keys: bool,
    /// Whether `${NAME}` in it is plain text, as in what an editor gives.
    pub is_literal: bool,
    /// What has to be as the user has trusted it, whenever it starts.
    pub scripts: Scripts,
}

/// How an MCP server is reached.
#[derive(Clone, Debug)]
pub enum Transport {
    Program { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http(Remote),
}

#[derive(Clone, Debug)]
pub struct Remote {
    pub url: String,
    /// Whether it speaks the transport of MCP 2024-11-05, and not streamable HTTP.
    pub is_sse: bool,
    pub headers: BTreeMap<String, String>,
    pub token_variable: Option<String>,
    /// The OAuth client that is registered for it, and the port that this expects to be called back on.
    pub client_id: Option<String>,
    pub callback_port: Option<u16>,
}

impl McpServer {
    pub fn new(transport: Transport) -> Self {
        let (timeout, start_timeout) = (Duration::from_secs(120), Duration::from_secs(20));
        Self {
            transport,
            tools: None,
            allow: Vec::new(),
            timeout,
            start_timeout,
            folder: None,
            gets_keys: true,
            is_literal: false,
            scripts: Scripts::default(),
        }
    }

    /// Its transport with the values of the variables, and the names of those that have none and so stay as text.
    pub fn expanded(&self, project: &Path) -> (Transport, Vec<String>) {
        let withheld = if self.gets_keys { Vec::new() } else { KnownSecrets::variables() };
        let lookup = |name: &str| match name {
            "CLAUDE_PROJECT_DIR" => {
                Some(self.folder.as_deref().unwrap_or(project).to_string_lossy().into())
            }
            _ => std::env::var(name).ok().filter(|_| !withheld.iter().any(|it| it == name)),
        };
        let (mut transport, mut unset) = (self.transport.clone(), Vec::new());
        let texts: Vec<_> = match &mut transport {
            Transport::Program { command, args, env } => {
                chain!([command], args, env.values_mut()).collect()
            }
            Transport::Http(Remote { url, headers, .. }) => {
                chain([url], headers.values_mut()).collect()
            }
        };
        let texts = texts.into_iter().filter(|_| !self.is_literal);
        texts.for_each(|text| *text = expand(text, &lookup, &mut unset));
        (transport, unset.into_iter().unique().collect())
    }

    /// The server's bearer token, and the secrets in its variables, arguments, headers or address.
    pub fn secrets(&self) -> Vec<Secret> {
        // What is left of an unset variable has to stay readable, in the warning that names it.
        let is_set = |text: &&String| !text.contains("${");
        match self.expanded(".".as_ref()).0 {
            Transport::Program { args, env, .. } => {
                let env = env.iter().filter(|(_, value)| is_set(value));
                let in_env = env.flat_map(|(name, value)| Secret::of_variable(name, value));
                in_env
                    .chain(Secret::of_arguments(&Vec::from_iter(
                        args.iter().filter(is_set).cloned(),
                    )))
                    .collect()
            }
            Transport::Http(Remote { url, token_variable, headers, .. }) => {
                let token = token_variable.as_deref().and_then(os::env_var).unwrap_or_default();
                let headers = headers.iter().filter(|(_, value)| is_set(value));
                let in_headers = headers
                    .flat_map(|(name, value)| secrets_of_header(&name.to_lowercase(), value));
                let in_url =
                    Some(&url).filter(is_set).into_iter().flat_map(|url| Secret::of_address(url));
                chain!(Secret::of_key(&token), in_url, in_headers).collect()
            }
        }
    }

    /// What it runs or contacts, as that is written.
    pub fn describe(&self) -> String {
        match &self.transport {
            Transport::Program { command, args, env } => {
                let env =
                    env.iter().map(|(name, value)| format!("{name}={}", shell::quoted(value)));
                env.chain([shell::join(chain([command], args))]).join(" ")
            }
            Transport::Http(Remote { url, headers, .. }) => {
                chain([url.clone()], headers.iter().map(|(name, value)| format!("{name}: {value}")))
                    .join("\n")
            }
        }
    }
}

/// `text` with a value for each `${NAME}` and `${NAME:-default}`. One with none stays, and is added to `unset`.
fn expand(
    mut text: &str,
    lookup: &dyn Fn(&str) -> Option<String>,
    unset: &mut Vec<String>,
) -> String {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let value = match inside.split_once(":-") {
            Some((name, default)) => {
                lookup(name).filter(|it| !it.is_empty()).or(Some(default.into()))
            }
            None => lookup(inside),
        };
        unset.extend(value.is_none().then(|| inside.to_owned()));
        expanded.extend([before, &value.unwrap_or_else(|| format!("${{{inside}}}"))]);
        text = after;
    }
    expanded + text
}

/// The table as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    token_env: Option<String>,
    client_id: Option<String>,
    callback_port: Option<u16>,
    tools: Option<Vec<String>>,
    allow: Vec<String>,
    timeout: Option<NonZeroU64>,
    start_timeout: Option<NonZeroU64>,
}

impl TryFrom<Table> for McpServer {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let Table { args, env, headers, client_id, callback_port, tools, allow, .. } = table;
        let server = Self::new(match (table.command, table.url) {
            (Some(command), None) => {
                let (command, args) = program_and_arguments(command, args);
                Transport::Program { command, args, env }
            }
            (None, Some(url)) if url.contains("${") || http::parse_url(url.trim()).is_some() => {
                let (is_sse, token_variable) = (url.trim().ends_with("/sse"), table.token_env);
                Transport::Http(Remote {
                    url,
                    is_sse,
                    headers,
                    token_variable,
                    client_id,
                    callback_port,
                })
            }
            (None, Some(_)) => return Err("its `url` must start with http:// or https://"),
            _ => return Err("an MCP server has either a `command` or a `url`"),
        });
        let timeout = duration(table.timeout, server.timeout.as_secs());
        let start_timeout = duration(table.start_timeout, server.start_timeout.as_secs());
        Ok(Self { tools, allow, timeout, start_timeout, ..server })
    }
}

/// Splits a `command` that has no `args`. People write the whole line there, and mean what a shell would make of it.
pub fn program_and_arguments(command: String, args: Vec<String>) -> (String, Vec<String>) {
    let is_line = args.is_empty() && !std::path::Path::new(&command).exists();
    if is_line
        && let Some([words]) = shell::simple_commands(&command).as_deref()
        && let Some((program, arguments)) = words.split_first()
    {
        return (program.clone(), arguments.into());
    }
    (command, args)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_gives_its_value_or_its_default_and_else_stays() {
        let (lookup, mut unset) = (|name: &str| (name == "A").then(|| "${B}".into()), Vec::new());
        let expanded = expand("${A} ${A:-x} ${B:-y} ${B:-} ${B} $A ${", &lookup, &mut unset);
        assert_eq!((&*expanded, unset), ("${B} ${B} y  ${B} $A ${", vec!["B".to_owned()]));
    }
}

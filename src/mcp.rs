//! The MCP servers that the settings name. They start in the background, and one that fails is
//! ended, to be started afresh by the next call of one of its tools.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rmcp::model::{CallToolRequestParams, ClientConfig, Implementation, Tool};
use rmcp::service::{ClientInitializeError, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value, json};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::config::{McpServer, Transport};
use crate::plain;
use crate::process::{Owner, Service};

/// The most tools that one server may offer. Every tool is paid for in every request.
const MOST_TOOLS: usize = 100;
/// How long to wait for what a dying server still has to say.
const LAST_WORDS: Duration = Duration::from_millis(50);
const RESTART: &str = "starts afresh at the next call";

type Started = Result<(Connection, Vec<Tool>), String>;

/// One agent's MCP servers.
pub struct Servers {
    settings: BTreeMap<String, McpServer>,
    folder: PathBuf,
    owner: Owner,
    starting: Vec<(String, JoinHandle<Started>)>,
    connected: HashMap<String, Connection>,
    /// Each server's name, with its tools or why it has none.
    listed: Vec<(String, Result<Vec<Tool>, String>)>,
}

struct Connection {
    client: RunningService<RoleClient, ClientConfig>,
    process: Option<Service>,
}

/// Why a call has no result.
pub enum Failure {
    /// The tool, or the server for it, said no.
    Refused(String),
    /// The server crashed or hung.
    Broke(String),
}

impl Servers {
    /// Starts each server in the background, in `folder`.
    pub fn start(settings: BTreeMap<String, McpServer>, folder: PathBuf, owner: Owner) -> Self {
        let start = |(name, server): (String, McpServer)| {
            let (folder, owner) = (folder.clone(), owner.clone());
            (name, tokio::spawn(async move { connect(&server, &folder, &owner).await }))
        };
        let starting = settings.clone().into_iter().rev().map(start).collect();
        Self { settings, folder, owner, starting, connected: HashMap::new(), listed: Vec::new() }
    }

    pub fn is_starting(&self) -> bool {
        self.starting.iter().any(|(_, task)| !task.is_finished())
    }

    /// Waits until each has started or failed. If it is dropped it can be called again.
    pub async fn tools(&mut self) -> Vec<(String, Result<Vec<Tool>, String>)> {
        while let Some((name, task)) = self.starting.last_mut() {
            let started = task.await.unwrap_or_else(|crash| Err(crash.to_string()));
            let name = std::mem::take(name);
            self.starting.pop();
            let tools = started.map(|(connection, tools)| {
                self.connected.insert(name.clone(), connection);
                tools
            });
            self.listed.push((name, tools));
        }
        std::mem::take(&mut self.listed)
    }

    /// The time limit for a call of the server `name`.
    pub fn limit(&self, name: &str) -> Option<Duration> {
        Some(self.settings.get(name)?.timeout)
    }

    /// Calls a tool, and returns the result as text. If this is dropped the server is ended, as it might otherwise go on writing.
    pub async fn call(
        &mut self,
        name: &str,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<String, Failure> {
        let broke = |cause: String| Failure::Broke(format!("The MCP server {name} {cause}"));
        let server =
            self.settings.get(name).ok_or_else(|| broke("is not in the settings.".into()))?;
        let connection = match self.connected.remove(name) {
            Some(connection) => connection,
            None => connect(server, &self.folder, &self.owner).await.map_err(broke)?.0,
        };
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let answer = timeout(server.timeout, connection.client.call_tool(request)).await;
        let late = format!("did not answer within {} s", server.timeout.as_secs());
        let outcome = match answer.map_err(|_| broke(format!("{late}, and {RESTART}.")))? {
            Ok(result) if result.is_error == Some(true) => Err(text_of(&json!(result))),
            Ok(result) => Ok(text_of(&json!(result))),
            Err(ServiceError::McpError(error)) => Err(error.message.into()),
            Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                let limit = plain::size(max_line_length as u64);
                Err(format!("The result is over {limit}. Ask for less."))
            }
            Err(error) => {
                let cause = format!("failed ({error}), and {RESTART}");
                return Err(broke(failure(cause, connection.process.as_ref()).await));
            }
        };
        self.connected.insert(name.into(), connection);
        outcome.map_err(Failure::Refused)
    }
}

/// Starts or reaches a server, and lists its tools.
async fn connect(server: &McpServer, folder: &Path, owner: &Owner) -> Started {
    let mut introduction = ClientConfig::default();
    introduction.client_info = Implementation::new("stepglass", env!("CARGO_PKG_VERSION"));
    let mut process = None;
    let listing = async {
        let client = match &server.transport {
            Transport::Program { command, args, env } => {
                let (service, output, input) = Service::start(owner, command, args, env, folder)
                    .map_err(|error| format!("{command}: {error}"))?;
                process = Some(service);
                introduction.serve((output, input)).await
            }
            Transport::Http { url, token_variable } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                let token =
                    |name: &String| std::env::var(name).or(Err(format!("{name} is not set")));
                config.auth_header = token_variable.as_ref().map(token).transpose()?;
                let http = crate::http::client(url).map_err(|error| error.to_string())?;
                introduction.serve(StreamableHttpClientTransport::with_client(http, config)).await
            }
        };
        let client = client.map_err(|error| match error {
            // Its own words start with the names of rmcp's types.
            ClientInitializeError::TransportError { error, .. } => error.error.to_string(),
            other => other.to_string(),
        })?;
        let tools = client.list_all_tools().await.map_err(|error| error.to_string())?;
        Ok::<_, String>((client, tools))
    };
    let cause = match timeout(server.start_timeout, listing).await {
        Ok(Ok((client, mut tools))) => {
            if let Some(wanted) = &server.tools {
                tools.retain(|tool| wanted.iter().any(|name| *name == tool.name));
            }
            match tools.len() {
                0..=MOST_TOOLS => return Ok((Connection { client, process }, tools)),
                count => format!("has {count} tools; name up to {MOST_TOOLS} in its `tools`"),
            }
        }
        Ok(Err(cause)) => format!("could not be started: {}", plain::one_line(&cause, 300)),
        Err(_) => {
            format!("did not start within {} s (start_timeout)", server.start_timeout.as_secs())
        }
    };
    Err(failure(cause, process.as_ref()).await)
}

/// `cause` as a sentence, with what the process has written to its standard error.
async fn failure(cause: String, process: Option<&Service>) -> String {
    tokio::time::sleep(LAST_WORDS).await;
    match process.map(Service::recent_stderr).unwrap_or_default().as_str() {
        "" => format!("{cause}."),
        said => format!("{cause}. It said:\n{said}"),
    }
}

/// The text blocks of a result, with a note for each block of another type.
fn text_of(result: &Value) -> String {
    let piece = |block: &Value| {
        let places = [&block["text"], &block["resource"]["text"], &block["uri"]];
        let note = || format!("[{}, not shown]", block["type"].as_str().unwrap_or("content"));
        places.into_iter().find_map(Value::as_str).map_or_else(note, String::from)
    };
    match (result["content"].as_array(), result.get("structuredContent")) {
        (Some(blocks), _) if !blocks.is_empty() => blocks.iter().map(piece).join("\n"),
        (_, Some(structured)) => structured.to_string(),
        _ => "Done, with no result.".into(),
    }
}

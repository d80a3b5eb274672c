//! The MCP servers that the settings name. They start in the background, and one that fails is
//! ended, to be started afresh by the next call of one of its tools.

mod answer;
mod connect;
mod lenient;
mod oauth;
mod offer;
mod sse;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, GetPromptRequestParams, ReadResourceRequestParams};
use rmcp::service::ServiceError;
use serde_json::{Map, Value, json};
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub use answer::Answer;
pub use connect::Setting;
use connect::{Client, Connection, connect};
pub use oauth::{SignIn, sign_out};
pub use offer::Offer;

use crate::bus::{ServerPrompt, ServerStatus};
use crate::config::McpServer;
use crate::plain;
use crate::process::Service;

/// How long to wait for what a dying server still has to say.
const LAST_WORDS: Duration = Duration::from_millis(50);
const RESTART: &str = "starts afresh at the next call";
const MOST_RESOURCES: usize = 2000;

type Started = Result<(Connection, Offer), String>;

/// One agent's MCP servers.
pub struct Servers {
    settings: BTreeMap<String, McpServer>,
    setting: Setting,
    starting: Vec<(String, JoinHandle<Started>)>,
    connected: HashMap<String, Connection>,
    /// Each server's name, with its offer or why it has none.
    listed: Vec<(String, Result<Offer, String>)>,
    prompts: HashMap<String, Vec<ServerPrompt>>,
}

/// Why a call has no result.
pub enum Failure {
    /// The tool, or the server for it, said no.
    Refused(Answer),
    /// The server crashed or hung.
    Broke(String),
}

impl Failure {
    pub fn into_text(self) -> String {
        let (Self::Refused(Answer { text, .. }) | Self::Broke(text)) = self;
        text
    }
}

impl Servers {
    /// Starts each server in the background. `report` is told of each as soon as it has started or failed.
    pub fn start(
        settings: BTreeMap<String, McpServer>,
        setting: Setting,
        report: impl Fn(ServerStatus) + Clone + Send + 'static,
    ) -> Self {
        let start = |(name, server): (String, McpServer)| {
            let (own, setting, report) = (name.clone(), setting.clone(), report.clone());
            let task = tokio::spawn(async move {
                let started = connect(&own, &server, &setting).await;
                report(offer::status(&own, started.as_ref().map(|(_, offer)| offer)));
                started.map_err(|absence| absence.cause)
            });
            (name, task)
        };
        let starting = settings.clone().into_iter().rev().map(start).collect();
        let (connected, listed, prompts) = Default::default();
        Self { settings, setting, starting, connected, listed, prompts }
    }

    pub fn is_starting(&self) -> bool {
        self.starting.iter().any(|(_, task)| !task.is_finished())
    }

    /// Waits until each has started or failed. If it is dropped it can be called again.
    pub async fn offers(&mut self) -> Vec<(String, Result<Offer, String>)> {
        while let Some((name, task)) = self.starting.last_mut() {
            let started = task.await.unwrap_or_else(|crash| Err(crash.to_string()));
            let name = std::mem::take(name);
            self.starting.pop();
            let offer = started.map(|(connection, offer)| {
                self.connected.insert(name.clone(), connection);
                self.prompts.insert(name.clone(), offer.prompts.clone());
                offer
            });
            self.listed.push((name, offer));
        }
        std::mem::take(&mut self.listed)
    }

    /// The time limit for a call of the server `name`.
    pub fn limit(&self, name: &str) -> Option<Duration> {
        Some(self.settings.get(name)?.timeout)
    }

    /// Calls a tool, and returns the result.
    pub async fn call(
        &mut self,
        name: &str,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<Answer, Failure> {
        if tool == offer::RESOURCES {
            return match arguments.get("uri").and_then(Value::as_str).filter(|uri| !uri.is_empty())
            {
                Some(uri) => self.read(name, uri).await,
                None => {
                    let lines = self.ask(name, async |client| {
                        Ok(offer::resources(client, MOST_RESOURCES).await)
                    });
                    Ok(lines.await?.join("\n").into())
                }
            };
        }
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = self.ask(name, async |client| client.call_tool(request).await).await?;
        let answer = Answer::of(&json!(result));
        if result.is_error == Some(true) { Err(Failure::Refused(answer)) } else { Ok(answer) }
    }

    /// The content of the resource at `uri`.
    pub async fn read(&mut self, name: &str, uri: &str) -> Result<Answer, Failure> {
        let result = self
            .ask(name, async |client| {
                client.read_resource(ReadResourceRequestParams::new(uri)).await
            })
            .await?;
        let blocks =
            result.contents.iter().map(|content| json!({"type": "resource", "resource": content}));
        Ok(Answer::of(&json!({"content": Vec::from_iter(blocks)})))
    }

    /// The text of a prompt. Its arguments take the `words` in order, and the last one takes the rest.
    pub async fn prompt(
        &mut self,
        name: &str,
        wanted: &str,
        words: &[String],
    ) -> Result<String, Failure> {
        let refused = |text: String| Failure::Refused(text.into());
        let prompts = self.prompts.get(name).map_or(&[][..], Vec::as_slice);
        let Some(prompt) = prompts.iter().find(|it| it.command("")[1..] == *wanted).cloned() else {
            let known =
                plain::join_truncated(&Vec::from_iter(prompts.iter().map(|it| it.name.clone())), 8);
            let known = if known.is_empty() { "none" } else { &known };
            return Err(refused(format!(
                "The MCP server {name} has no prompt {wanted}. It has: {known}."
            )));
        };
        if prompt.arguments.iter().skip(words.len()).any(|(_, is_required)| *is_required) {
            return Err(refused(format!("/{} takes: {}", prompt.command(name), prompt.hint())));
        }
        let last = prompt.arguments.len().saturating_sub(1);
        let values = words
            .iter()
            .take(last)
            .cloned()
            .chain(words.get(last..).filter(|it| !it.is_empty()).map(|it| it.join(" ")));
        let arguments = prompt
            .arguments
            .iter()
            .zip(values)
            .map(|((name, _), value)| (name.clone(), value.into()));
        let request = GetPromptRequestParams::new(&prompt.name).with_arguments(arguments.collect());
        let result = self.ask(name, async |client| client.get_prompt(request).await).await?;
        let blocks = Vec::from_iter(result.messages.iter().map(|message| &message.content));
        let unplaced =
            words.iter().filter(|_| prompt.arguments.is_empty()).map(|word| format!(" {word}"));
        Ok(Answer::of(&json!({"content": blocks})).text + &String::from_iter(unplaced))
    }

    /// Makes a request of the server `name`. If this is dropped the server is ended, as it might otherwise go on writing.
    async fn ask<T>(
        &mut self,
        name: &str,
        request: impl AsyncFnOnce(&Client) -> Result<T, ServiceError>,
    ) -> Result<T, Failure> {
        let broke = |cause: String| Failure::Broke(format!("The MCP server {name} {cause}"));
        let server =
            self.settings.get(name).ok_or_else(|| broke("is not in the settings.".into()))?;
        let connection = match self.connected.remove(name) {
            Some(connection) => connection,
            None => connect(name, server, &self.setting).await.map_err(|it| broke(it.cause))?.0,
        };
        let answer = timeout(server.timeout, request(&connection.client)).await;
        let late = format!("did not answer within {} s", server.timeout.as_secs());
        let outcome = match answer.map_err(|_| broke(format!("{late}, and {RESTART}.")))? {
            Ok(result) => Ok(result),
            Err(ServiceError::McpError(error)) => Err(error.message.into_owned().into()),
            Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                let limit = plain::size(max_line_length as u64);
                Err(format!("The result is over {limit}. Ask for less.").into())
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

impl Drop for Servers {
    fn drop(&mut self) {
        self.starting.iter().for_each(|(_, task)| task.abort());
    }
}

/// `cause` as a sentence, with what the process has written to its standard error.
async fn failure(cause: String, process: Option<&Service>) -> String {
    tokio::time::sleep(LAST_WORDS).await;
    match process.map(Service::recent_stderr).unwrap_or_default().as_str() {
        "" => format!("{cause}."),
        said => format!("{cause}. It said:\n{said}"),
    }
}

//! The pipes to a running agent.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::time::{Instant, timeout_at};

use super::ExternalAgent;
use crate::acp::{Error, LONGEST_LINE, Message};
use crate::config::KnownSecrets;
use crate::locale::t;
use crate::plain;
use crate::process::Supervised;
use crate::undo::Activity;

/// How soon a message has to follow a line that is none. Programs do print a stray line now and then.
const STRAY_PATIENCE: Duration = Duration::from_secs(5);
/// How long it has to save its own log, once its input is closed.
const EXIT_PATIENCE: Duration = Duration::from_millis(1500);
/// How many messages are read ahead. An agent that floods has to wait.
const READ_AHEAD: usize = 16;
const MOST_UNREAD: usize = 4096;

/// Why an agent is of no more use.
#[derive(Debug)]
pub enum Failure {
    NotStarted(io::Error),
    /// It has closed its output.
    Ended,
    /// It has written this, which is not the protocol.
    Garbled(String),
    TooLarge,
    Silent(Duration),
    Refused(Error),
    /// It cannot do what is needed, as this says.
    Unfit(String),
}

pub struct Connection {
    process: Supervised,
    outgoing: Sender<String>,
    incoming: Receiver<Result<Message, Failure>>,
    latest_id: u64,
    /// The first line since its last message that was none, and when that came.
    stray: Option<(String, Instant)>,
    /// The latest such line that a message has followed.
    pub skipped: Option<String>,
}

impl Connection {
    pub fn start(
        agent: &ExternalAgent,
        folder: &Path,
        activity: &Activity,
    ) -> Result<Self, Failure> {
        let started = Supervised::start(agent.command(), agent.variables(), folder, activity);
        let (process, output, mut input) = started.map_err(Failure::NotStarted)?;
        let ((outgoing, mut to_write), (read, incoming)) =
            (channel::<String>(MOST_UNREAD), channel(READ_AHEAD));
        tokio::spawn(async move {
            while let Some(line) = to_write.recv().await
                && input.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        tokio::spawn(read_all(output, read));
        Ok(Self { process, outgoing, incoming, latest_id: 0, stray: None, skipped: None })
    }

    pub fn has_exited(&self) -> bool {
        self.process.has_exited()
    }

    /// If the agent is gone, the next read says so. One that has long stopped reading gets nothing more.
    pub fn send(&self, message: Message) {
        let _ = self.outgoing.try_send(message.into_line());
    }

    /// Sends a request, and gives the id that its response will have.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.latest_id += 1;
        self.send(Message::Request { id: self.latest_id.into(), method: method.into(), params });
        self.latest_id.into()
    }

    /// The next message, or `None` at the `deadline`. It can be cancelled and called again.
    pub async fn next(&mut self, deadline: Instant) -> Result<Option<Message>, Failure> {
        loop {
            if let Some((line, _)) = self.stray.take_if(|(_, at)| at.elapsed() >= STRAY_PATIENCE) {
                return Err(Failure::Garbled(line));
            }
            let patience = self
                .stray
                .as_ref()
                .map(|(_, at)| *at + STRAY_PATIENCE)
                .filter(|end| *end < deadline);
            match timeout_at(patience.unwrap_or(deadline), self.incoming.recv()).await {
                Err(_) if patience.is_some() => {}
                Err(_) => return Ok(None),
                Ok(None) => {
                    return Err(self
                        .stray
                        .take()
                        .map_or(Failure::Ended, |(line, _)| Failure::Garbled(line)));
                }
                Ok(Some(Err(Failure::Garbled(line)))) => {
                    _ = self.stray.get_or_insert((line, Instant::now()))
                }
                Ok(Some(message)) => {
                    self.skipped = self.stray.take().map(|(line, _)| line).or(self.skipped.take());
                    return message.map(Some);
                }
            }
        }
    }

    /// Sends a request outside a turn, and waits up to `limit` for its result. All else that comes meanwhile is passed over.
    pub async fn call(
        &mut self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> Result<Value, Failure> {
        let (own, deadline) = (self.request(method, params), Instant::now() + limit);
        while Instant::now() < deadline {
            match self.next(deadline).await? {
                Some(Message::Response { id, result }) if id == own => {
                    return result.map_err(Failure::Refused);
                }
                Some(Message::Request { id, method, .. }) => {
                    self.send(Message::Response { id, result: Err(Error::no_such_method(&method)) })
                }
                _ => {}
            }
        }
        Err(self.stray.take().map_or(Failure::Silent(limit), |(line, _)| Failure::Garbled(line)))
    }

    /// Ends the agent and all that it has started.
    pub async fn close(self) {
        drop(self.outgoing);
        self.process.end(EXIT_PATIENCE).await;
    }

    /// Ends the agent called `name`, and tells the user of its `failure` and its last output.
    pub async fn fail(self, name: &str, failure: Failure) -> String {
        let grace = if matches!(failure, Failure::Ended) { EXIT_PATIENCE } else { Duration::ZERO };
        let (exit, output) = self.process.end(grace).await;
        let exit = exit.map(|exit| format!(" {}.", exit.describe(grace))).unwrap_or_default();
        let output =
            (!output.is_empty()).then(|| format!("\n{}\n{output}", t!("agent-last-output")));
        failure.describe(name) + &exit + &output.unwrap_or_default()
    }
}

impl Failure {
    pub fn describe(&self, name: &str) -> String {
        match self {
            Self::NotStarted(error) => t!("agent-not-started", name, cause = error.to_string()),
            Self::Ended => t!("agent-ended", name),
            Self::Garbled(line) => t!("agent-garbled", name, line),
            Self::TooLarge => t!("agent-too-large", name),
            Self::Silent(time) => t!("agent-silent", name, seconds = time.as_secs()),
            Self::Refused(Error { code: Error::NOT_SIGNED_IN, message }) => {
                t!("agent-not-signed-in", name, words = quoted(message))
            }
            Self::Refused(Error { message, .. }) => {
                t!("agent-refused", name, words = quoted(message))
            }
            Self::Unfit(why) => why.clone(),
        }
    }
}

fn quoted(words: &str) -> String {
    plain::one_line(&KnownSecrets::all().masked(words), 600)
}

async fn read_all(output: impl AsyncRead + Unpin, incoming: Sender<Result<Message, Failure>>) {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let read = match (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return,
            Ok(length) if length as u64 == LONGEST_LINE => Err(Failure::TooLarge),
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => Message::parse(&line).map_err(|_| {
                Failure::Garbled(quoted(&String::from_utf8_lossy(
                    &line[..line.len().min(64 << 10)],
                )))
            }),
        };
        if incoming.send(read).await.is_err() {
            return;
        }
    }
}

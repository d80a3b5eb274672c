//! stepglass as an agent of the Agent Client Protocol. An editor is one more front end: its requests
//! become commands on the bus of a session's agent, and the events of that become its updates.

mod calls;
mod modes;
mod open;
mod prompt;
mod session;
mod updates;

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::acp::{self, Error, LONGEST_LINE, Message};
use crate::bus::Event;
use crate::config::Folders;
use crate::host::Options;
use crate::json::{self, Lenient, Line};
use crate::signal::Termination;
#[cfg(any(test, fuzzing))]
pub use prompt::Prompt;
use session::Session;

/// What the server waits for.
enum Input {
    Message(Result<Message, Error>),
    /// The editor has closed the connection.
    End,
    /// An event of the session with this id. There is none once its agent has ended.
    Event(String, Option<Box<Event>>),
}

/// The way to the editor.
#[derive(Default)]
struct Client {
    latest_id: u64,
    is_gone: bool,
}

impl Client {
    fn send(&mut self, message: Message) {
        let mut output = io::stdout().lock();
        self.is_gone |=
            output.write_all(message.into_line().as_bytes()).and_then(|()| output.flush()).is_err();
    }

    fn respond(&mut self, id: Value, result: Result<Value, Error>) {
        self.send(Message::Response { id, result });
    }

    fn update(&mut self, session: &str, update: Value) {
        self.send(Message::Notification {
            method: "session/update".into(),
            params: json!({"sessionId": session, "update": update}),
        });
    }

    /// Sends a request, and gives the id that its response will have.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.latest_id += 1;
        self.send(Message::Request { id: self.latest_id.into(), method: method.into(), params });
        self.latest_id.into()
    }
}

struct Server {
    options: Options,
    folders: Folders,
    sessions: HashMap<String, Session>,
    client: Client,
    inputs: UnboundedSender<Input>,
    /// Writes a line for the editor's log.
    log: fn(&str),
}

/// Serves the editor on standard input and output until it leaves, and gives the exit status.
pub async fn serve(options: Options, folders: Folders, log: fn(&str)) -> anyhow::Result<u8> {
    let ((inputs, mut received), mut termination) = (unbounded_channel(), Termination::listen()?);
    let reading = inputs.clone();
    std::thread::Builder::new().name("stdin".into()).spawn(move || read_all(&reading))?;
    let mut server = Server {
        options,
        folders,
        sessions: HashMap::new(),
        client: Client::default(),
        inputs,
        log,
    };
    let status = loop {
        let input = tokio::select! {
            input = received.recv() => input.filter(|_| !server.client.is_gone),
            status = termination.status() => break status,
        };
        match input {
            None | Some(Input::End) => break 0,
            Some(Input::Message(Ok(message))) => server.take(message),
            Some(Input::Message(Err(error))) => server.client.respond(Value::Null, Err(error)),
            Some(Input::Event(id, Some(event))) => server
                .sessions
                .get_mut(&id)
                .into_iter()
                .for_each(|it| it.show(&event, &mut server.client)),
            Some(Input::Event(id, None)) => server
                .sessions
                .get_mut(&id)
                .into_iter()
                .for_each(|it| it.fail_turn(&mut server.client)),
        }
    };
    server.sessions.into_values().for_each(|session| session.close(&mut server.client));
    Ok(status)
}

fn read_all(inputs: &UnboundedSender<Input>) {
    let mut input = io::stdin().lock();
    while let Ok(Some(line)) = json::next_line(&mut input, LONGEST_LINE) {
        let _ = inputs.send(Input::Message(match line {
            Line::Whole(line) => Message::parse(&line),
            Line::TooLong => Err(Error::new(
                Error::NOT_A_MESSAGE,
                format!("A message has up to {}.", crate::plain::size(LONGEST_LINE)),
            )),
        }));
    }
    let _ = inputs.send(Input::End);
}

impl Server {
    fn take(&mut self, message: Message) {
        match message {
            Message::Request { id, method, params } => {
                let answer = self.answer(&id, &method, &params);
                let opened = answer.as_ref().ok().and_then(|result| {
                    Some(
                        result.as_ref()?["sessionId"]
                            .as_str()
                            .unwrap_or(params["sessionId"].text())
                            .to_owned(),
                    )
                });
                answer
                    .transpose()
                    .into_iter()
                    .for_each(|result| self.client.respond(id.clone(), result));
                // An editor takes no update of a session before it has the response that opens that.
                if let Some(session) = opened.and_then(|id| self.sessions.get_mut(&id)) {
                    session.greet(&mut self.client);
                }
            }
            Message::Notification { method, params } if method == "session/cancel" => self
                .sessions
                .get_mut(params["sessionId"].text())
                .into_iter()
                .for_each(Session::cancel),
            Message::Notification { .. } => {}
            Message::Response { id, result } => {
                let result = result.unwrap_or_default();
                self.sessions.values_mut().for_each(|session| session.decide(&id, &result))
            }
        }
    }

    /// The result of a request, unless that has to wait for the end of a turn.
    fn answer(&mut self, id: &Value, method: &str, params: &Value) -> Result<Option<Value>, Error> {
        let session = params["sessionId"].text();
        let unknown = || {
            Error::new(
                Error::NOT_FOUND,
                format!("No session {:?} is open.", crate::plain::clip(session, 100)),
            )
        };
        Ok(Some(match method {
            "initialize" => json!({
                "protocolVersion": acp::VERSION,
                "agentInfo": acp::implementation(),
                "authMethods": [],
                "agentCapabilities": {
                    "loadSession": true,
                    "promptCapabilities": {"image": true, "embeddedContext": true},
                    "mcpCapabilities": {"http": true, "sse": true},
                    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}},
                },
            }),
            "session/new" => self.open(params, None, false)?,
            "session/load" | "session/resume" => {
                self.open(params, Some(session), method == "session/load")?
            }
            "session/list" => self.list(params)?,
            "session/close" => {
                self.sessions.remove(session).ok_or_else(unknown)?.close(&mut self.client);
                json!({})
            }
            "session/set_mode" => {
                self.sessions
                    .get_mut(session)
                    .ok_or_else(unknown)?
                    .set_mode(params["modeId"].text())?;
                json!({})
            }
            "session/prompt" => {
                let session = self.sessions.get_mut(session).ok_or_else(unknown)?;
                return session
                    .prompt(id.clone(), &params["prompt"], &mut self.client)
                    .map(|()| None);
            }
            _ => return Err(Error::no_such_method(method)),
        }))
    }
}

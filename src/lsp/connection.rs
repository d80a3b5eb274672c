//! JSON-RPC with a language server, over its standard input and output.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::config::LspServer;
use crate::process::{Owner, Service};

const LONGEST_MESSAGE: u64 = 32 << 20;
const LONGEST_HEADER: u64 = 4 << 10;
/// The notifications that are of any use here. Logs and progress are dropped as they come.
const WANTED: [&str; 2] = ["textDocument/publishDiagnostics", "experimental/serverStatus"];

/// Why a server is of no more use.
#[derive(Debug)]
pub enum Failure {
    NotStarted(io::Error),
    /// It has closed its output, and last wrote this to its standard error.
    Ended(String),
    /// What it wrote is not the protocol.
    Garbled,
    /// It has answered a request with this error.
    Refused(String),
    TimedOut,
}

/// A running server. Dropping this ends it.
pub struct Connection {
    service: Service,
    outgoing: UnboundedSender<Value>,
    /// Responses and wanted notifications.
    incoming: UnboundedReceiver<io::Result<Value>>,
    latest_id: u64,
}

impl Connection {
    pub fn start(server: &LspServer, owner: &Owner, root: &Path) -> Result<Self, Failure> {
        let program = crate::os::expand_home(server.command.as_ref());
        let started =
            Service::start(owner, &program.to_string_lossy(), &server.args, &BTreeMap::new(), root);
        let (service, output, input) = started.map_err(Failure::NotStarted)?;
        let ((outgoing, to_write), (read, incoming)) = (unbounded_channel(), unbounded_channel());
        tokio::spawn(write_all(input, to_write));
        tokio::spawn(read_all(output, read, outgoing.clone()));
        Ok(Self { service, outgoing, incoming, latest_id: 0 })
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method}), params);
    }

    /// Sends a request, and gives the id that its response will have.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.latest_id += 1;
        self.send(json!({"id": self.latest_id, "method": method}), params);
        self.latest_id
    }

    fn send(&self, mut message: Value, params: Value) {
        if !params.is_null() {
            message["params"] = params;
        }
        // If the server is gone, the next read says so.
        let _ = self.outgoing.send(message);
    }

    /// The next response or notification.
    pub async fn receive(&mut self) -> Result<Value, Failure> {
        match self.incoming.recv().await {
            Some(Ok(message)) => Ok(message),
            Some(Err(error)) if error.kind() == io::ErrorKind::InvalidData => Err(Failure::Garbled),
            _ => {
                // Its last words come through another pipe.
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                Err(Failure::Ended(self.service.recent_stderr()))
            }
        }
    }

    /// The next message that has come already.
    pub fn take_waiting(&mut self) -> Option<Value> {
        self.incoming.try_recv().ok()?.ok()
    }
}

async fn write_all(mut input: ChildStdin, mut messages: UnboundedReceiver<Value>) {
    while let Some(mut message) = messages.recv().await {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        if input.write_all(framed.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Passes on what the server sends, and answers its own requests at once.
async fn read_all(
    output: ChildStdout,
    incoming: UnboundedSender<io::Result<Value>>,
    outgoing: UnboundedSender<Value>,
) {
    let mut output = BufReader::new(output);
    loop {
        let message = match read_message(&mut output).await {
            Ok(message) => message,
            Err(error) => return drop(incoming.send(Err(error))),
        };
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => {
                drop(outgoing.send(json!({"id": id, "result": answer(method, &message["params"])})))
            }
            (Some(method), None) if !WANTED.contains(&method) => {}
            _ => drop(incoming.send(Ok(message))),
        }
    }
}

/// The result for a request of the server. It gets no settings, and may change no file.
fn answer(method: &str, params: &Value) -> Value {
    match method {
        "workspace/configuration" => {
            vec![Value::Null; params["items"].as_array().map_or(0, Vec::len)].into()
        }
        "workspace/applyEdit" => json!({"applied": false}),
        _ => Value::Null,
    }
}

async fn read_message(output: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Value> {
    let (mut header, mut length) = ((&mut *output).take(LONGEST_HEADER), None);
    loop {
        let mut line = String::new();
        if header.read_line(&mut line).await? == 0 {
            let is_long = header.limit() == 0;
            return Err(if is_long {
                io::ErrorKind::InvalidData
            } else {
                io::ErrorKind::UnexpectedEof
            }
            .into());
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse::<u64>().ok()
            }
            None if line.trim().is_empty() && length.is_some() => break,
            _ => {}
        }
    }
    let length = length.filter(|length| *length <= LONGEST_MESSAGE);
    let mut body = vec![0; length.ok_or(io::ErrorKind::InvalidData)? as usize];
    output.read_exact(&mut body).await?;
    serde_json::from_slice(&body).map_err(|_| io::ErrorKind::InvalidData.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_message_is_read_by_its_length_and_a_flood_is_refused() {
        let mut two = "A banner\n\ncontent-length: 4\r\nContent-Type: x\r\n\r\n\"é\"Content-Length: 1\r\n\r\n7".as_bytes();
        assert_eq!(read_message(&mut two).await.unwrap(), "é");
        assert_eq!(read_message(&mut two).await.unwrap(), 7);
        assert_eq!(read_message(&mut two).await.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        for bad in [
            "y\n".repeat(9000),
            "Content-Length: 99999999999\r\n\r\n".into(),
            "Content-Length: 1\r\n\r\n{".into(),
        ] {
            let error = read_message(&mut bad.as_bytes()).await.unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidData);
        }
    }
}

//! A language server in the test's own process. It finds an error on each line that has `BAD` in it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// It answers requests for diagnostics.
    Pulled,
    /// It pushes them, after those of a version that is out of date.
    Pushing,
    /// Like rust-analyzer, it finds nothing until it has said that it has loaded the project.
    Loading,
    /// It ends when it is given a file.
    Crashing,
    /// It says nothing once it has started.
    Hanging,
}

pub struct LanguageServer {
    port: u16,
    messages: Arc<Mutex<Vec<Value>>>,
}

impl LanguageServer {
    pub fn start(manner: Manner) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, messages) = (listener.local_addr().unwrap().port(), Arc::default());
        let shared = Arc::clone(&messages);
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| _ = serve(manner, &stream, &shared))
        });
        Self { port, messages }
    }

    /// A bash script that joins its own input and output to the server.
    pub fn script(&self) -> String {
        format!("exec 3<>/dev/tcp/127.0.0.1/{} 2>/dev/null; cat <&0 >&3 & exec cat <&3", self.port)
    }

    /// The table that names it for Python files.
    pub fn config(&self) -> String {
        format!(
            "[lsp.checker]\ncommand = 'bash'\nargs = ['-c', '{}']\nglob = '*.py'\n",
            self.script()
        )
    }

    /// The parameters of each message with this method that it has had.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let messages = self.messages.lock().unwrap();
        let wanted = messages.iter().filter(|message| message["method"] == method);
        wanted.map(|message| message["params"].clone()).collect()
    }
}

fn serve(manner: Manner, mut stream: &TcpStream, messages: &Mutex<Vec<Value>>) -> Option<()> {
    let (mut reader, mut texts) = (BufReader::new(stream), HashMap::new());
    let mut is_loaded = manner != Manner::Loading;
    let mut send = move |message: Value| {
        let body = message.to_string();
        write!(stream, "Content-Length: {}\r\n\r\n{body}", body.len()).ok()
    };
    loop {
        let message = read(&mut reader)?;
        messages.lock().unwrap().push(message.clone());
        let (id, document) = (&message["id"], &message["params"]["textDocument"]);
        let uri = document["uri"].to_string();
        match message["method"].as_str().unwrap_or("") {
            "initialize" => {
                let name = if manner == Manner::Loading { "rust-analyzer" } else { "checker" };
                let capabilities =
                    json!({"diagnosticProvider": (manner != Manner::Pushing).then(|| json!({}))});
                send(
                    json!({"id": id, "result": {"capabilities": capabilities, "serverInfo": {"name": name}}}),
                )?
            }
            _ if manner == Manner::Hanging => {}
            "initialized" => send(
                json!({"id": "own", "method": "workspace/configuration", "params": {"items": [{}]}}),
            )?,
            "" if message["result"] == json!([null]) => {
                is_loaded = true;
                send(json!({"method": "experimental/serverStatus", "params": {"quiescent": true}}))?
            }
            "textDocument/didOpen" if manner == Manner::Crashing => return None,
            "textDocument/didOpen" | "textDocument/didChange" => {
                let text = document["text"]
                    .as_str()
                    .or(message["params"]["contentChanges"][0]["text"].as_str())?;
                texts.insert(uri, errors_in(text));
                let pushes = [(&document["version"], text), (&json!(0), "BAD and stale")];
                for (version, text) in pushes.iter().filter(|_| manner == Manner::Pushing) {
                    let params = json!({"uri": document["uri"], "version": version, "diagnostics": errors_in(text)});
                    send(json!({"method": "textDocument/publishDiagnostics", "params": params}))?;
                }
            }
            "textDocument/diagnostic" => {
                let items = if is_loaded { texts[&uri].clone() } else { json!([]) };
                send(json!({"id": id, "result": {"kind": "full", "items": items}}))?
            }
            "shutdown" => send(json!({"id": id, "result": null}))?,
            "exit" => return None,
            _ => {}
        }
    }
}

fn errors_in(text: &str) -> Value {
    let error = |(line, text): (usize, &str)| {
        let message = format!("found{} to be wrong", text.split_once("BAD")?.1);
        Some(json!({"range": {"start": {"line": line}}, "severity": 1, "message": message}))
    };
    text.lines().enumerate().filter_map(error).collect()
}

fn read(reader: &mut BufReader<&TcpStream>) -> Option<Value> {
    let header = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let mut body = vec![0; header.last()?.strip_prefix("Content-Length: ")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

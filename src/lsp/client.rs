//! The few messages of the Language Server Protocol that it takes to get the errors of unsaved text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::{Connection, Failure};
use super::documents::Document;
use super::errors::Found;
use super::files::Files;
use crate::config::LspServer;
use crate::process::Owner;

/// A server that pushes its diagnostics may do so in several rounds. They are taken to be final after this much silence.
const SETTLING: Duration = Duration::from_millis(300);
/// How long such a server is given for the other files, once it has spoken of one. Some say nothing of a clean file.
const STRAGGLING: Duration = Duration::from_secs(3);
/// The codes of a request that was cancelled or outdated, and is worth sending again.
const TRY_AGAIN: [i64; 3] = [-32800, -32801, -32802];

/// The errors of each document, or `None` where the server has said nothing.
pub type Answers = Vec<Option<Vec<Found>>>;

pub struct Client {
    connection: Connection,
    /// Whether it answers requests for diagnostics. Otherwise it pushes them.
    is_pulled: bool,
    /// Whether it is loading the project, and would find no errors. Only rust-analyzer says.
    is_loading: bool,
    /// Whether it has ever pushed diagnostics.
    has_pushed: bool,
    /// Whether it says which version they are of. Otherwise an empty list may be only a first round.
    has_versions: bool,
    /// The version of the text that was sent last.
    version: i64,
    /// What it has pushed about that version, by absolute path.
    pushed: HashMap<PathBuf, Vec<Found>>,
    /// The project's files as it was last told of them.
    files: Option<Files>,
}

fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

impl Client {
    pub async fn start(server: &LspServer, owner: &Owner, root: &Path) -> Result<Self, Failure> {
        let mut client = Self {
            connection: Connection::start(server, owner, root)?,
            is_pulled: false,
            is_loading: false,
            has_pushed: false,
            has_versions: false,
            version: 0,
            pushed: HashMap::new(),
            files: None,
        };
        let params = json!({
            "processId": std::process::id(),
            "clientInfo": {"name": "stepglass", "version": env!("CARGO_PKG_VERSION")},
            "rootUri": uri(root),
            "workspaceFolders": [{"uri": uri(root), "name": "project"}],
            "capabilities": {
                "textDocument": {"diagnostic": {}, "publishDiagnostics": {"versionSupport": true}},
                "workspace": {"configuration": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
                "experimental": {"serverStatusNotification": true},
            },
        });
        let result = client.ask("initialize", params).await?;
        let provider = &result["capabilities"]["diagnosticProvider"];
        client.is_pulled = provider.is_object() || provider == true;
        client.is_loading = result["serverInfo"]["name"] == "rust-analyzer";
        client.connection.notify("initialized", json!({}));
        Ok(client)
    }

    /// Asks it to end, and ends it if it does not.
    pub async fn stop(mut self) {
        let leaving = async {
            self.ask("shutdown", Value::Null).await?;
            self.connection.notify("exit", Value::Null);
            self.connection.receive().await
        };
        let _ = timeout(Duration::from_secs(1), leaving).await;
    }

    /// Tells it which of the project's files have changed since it was last told.
    pub fn update_files(&mut self, now: Files) {
        let changes = self.files.iter().flat_map(|before| now.changes_since(before));
        let changes =
            Vec::from_iter(changes.map(|(path, how)| json!({"uri": uri(path), "type": how as u8})));
        if !changes.is_empty() {
            self.connection.notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
        }
        self.files = Some(now);
    }

    /// Gives it the new text of `documents`, as buffers that are not saved.
    pub fn open(&mut self, documents: &[Document]) {
        self.next_version();
        for Document { absolute, language, after, .. } in documents {
            let document = json!({"uri": uri(absolute), "languageId": language, "version": self.version, "text": after});
            self.connection.notify("textDocument/didOpen", json!({"textDocument": document}));
        }
    }

    /// Puts the old text back into those of the open `documents` that had any.
    pub fn revert(&mut self, documents: &[Document]) {
        self.next_version();
        for Document { absolute, before, .. } in documents {
            let Some(text) = before else { continue };
            let document = json!({"uri": uri(absolute), "version": self.version});
            let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
            self.connection.notify("textDocument/didChange", params);
        }
    }

    pub async fn close(&mut self, documents: &[Document]) {
        for Document { absolute, .. } in documents {
            let params = json!({"textDocument": {"uri": uri(absolute)}});
            self.connection.notify("textDocument/didClose", params);
        }
        if !self.is_pulled {
            // It now clears their diagnostics, which must not pass for its word on the next text.
            sleep(SETTLING / 3).await;
        }
    }

    fn next_version(&mut self) {
        while let Some(message) = self.connection.take_waiting() {
            self.note(&message);
        }
        self.version += 1;
        self.pushed.clear();
    }

    /// The errors in the text that was last sent for each of `documents`.
    pub async fn errors(&mut self, documents: &[&Document]) -> Result<Answers, Failure> {
        while self.is_loading {
            self.receive().await?;
        }
        if !self.is_pulled {
            return self.await_pushes(documents).await;
        }
        let mut answers = Vec::new();
        for document in documents {
            let params = json!({"textDocument": {"uri": uri(&document.absolute)}});
            answers.push(match self.ask("textDocument/diagnostic", params).await {
                Ok(report) => Some(Found::all_in(&report["items"])),
                // It may not know what to do with this one file.
                Err(Failure::Refused(_)) => None,
                Err(failure) => return Err(failure),
            });
        }
        Ok(answers)
    }

    async fn await_pushes(&mut self, documents: &[&Document]) -> Result<Answers, Failure> {
        // Its first word may take as long as it needs to load the project.
        while !self.has_pushed {
            self.receive().await?;
        }
        let deadline = Instant::now() + STRAGGLING;
        loop {
            let has_all =
                documents.iter().all(|document| self.pushed.contains_key(&document.absolute));
            let is_final = self.has_versions || self.pushed.values().any(|found| !found.is_empty());
            let until = if has_all && is_final {
                deadline.min(Instant::now() + SETTLING)
            } else {
                deadline
            };
            let Ok(received) = timeout_at(until, self.receive()).await else { break };
            received?;
        }
        Ok(documents.iter().map(|document| self.pushed.remove(&document.absolute)).collect())
    }

    /// Sends a request, and gives its result.
    async fn ask(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let mut id = self.connection.request(method, params.clone());
        loop {
            let mut message = self.receive().await?;
            if message["id"] != id {
                continue;
            }
            match message.get("error").filter(|error| !error.is_null()) {
                None => return Ok(message["result"].take()),
                Some(error) if TRY_AGAIN.iter().any(|code| error["code"] == *code) => {
                    sleep(Duration::from_millis(50)).await;
                    id = self.connection.request(method, params.clone());
                }
                Some(error) => {
                    return Err(Failure::Refused(error["message"].as_str().unwrap_or("").into()));
                }
            }
        }
    }

    async fn receive(&mut self) -> Result<Value, Failure> {
        self.connection.receive().await.inspect(|message| self.note(message))
    }

    /// Takes in a notification. Diagnostics for an earlier version of the text are dropped.
    fn note(&mut self, message: &Value) {
        let params = &message["params"];
        if let Some(is_quiescent) = params["quiescent"].as_bool() {
            self.is_loading = !is_quiescent;
        }
        let url = params["uri"].as_str().and_then(|uri| Url::parse(uri).ok());
        if let Some(path) = url.and_then(|url| url.to_file_path().ok()) {
            self.has_pushed = true;
            self.has_versions |= params["version"].is_i64();
            if params["version"].as_i64().is_none_or(|version| version == self.version) {
                self.pushed.insert(path, Found::all_in(&params["diagnostics"]));
            }
        }
    }
}

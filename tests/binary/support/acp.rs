//! The two other sides of ACP: a scripted agent, and an editor.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::{Run, Sandbox, Server, TASK, Value, json};

/// Thirty numbered lines, of which the `changed` ones are new.
pub fn thirty_lines(changed: &[usize]) -> String {
    let word = |number| if changed.contains(&number) { "new" } else { "line" };
    (1..=30).map(|number| format!("{} {number}\n", word(number))).collect()
}

/// An agent that answers each prompt by a script of `tests/fixtures/acp-agent.sh`.
pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    pub command: String,
}

impl<'a> Agent<'a> {
    pub fn new(sandbox: &'a Sandbox, turns: &[&str]) -> Self {
        for (number, turn) in (1..).zip(turns) {
            sandbox.write(&format!("../agent/{number}.sh"), turn);
        }
        let folder = sandbox.project.with_file_name("agent");
        let command = format!(
            "bash '{}/tests/fixtures/acp-agent.sh' '{}'",
            env!("CARGO_MANIFEST_DIR"),
            folder.display()
        );
        Self { sandbox, command }
    }

    pub fn run(&self, flags: &[&str]) -> Run {
        self.sandbox.stepglass(&[&["run", TASK, "--agent", &self.command], flags].concat())
    }

    /// All the messages that it has been sent.
    pub fn received(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.sandbox.project.join("../agent/received"))
            .unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.received()
            .iter()
            .filter_map(|it| Some(it["params"]["prompt"][0]["text"].as_str()?.into()))
            .collect()
    }

    pub fn pid(&self) -> String {
        self.sandbox.read("../agent/pid").trim().into()
    }
}

/// A client of `stepglass acp`.
pub struct Editor {
    child: Child,
    lines: Receiver<String>,
    latest_id: u64,
    /// All that has gone either way.
    pub messages: Vec<Value>,
}

impl Editor {
    pub fn open(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&["acp"]);
        // An editor starts it anywhere.
        command
            .args(server.flags())
            .args(flags)
            .current_dir("/")
            .stdin(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, (read, lines)) = (command.spawn().unwrap(), channel());
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| read.send(line))
        });
        let mut editor = Self { child, lines, latest_id: 0, messages: Vec::new() };
        assert_eq!(
            editor.call("initialize", json!({"protocolVersion": 1}))["result"]["protocolVersion"],
            1
        );
        editor
    }

    pub fn write(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(&message.to_string());
        self.messages.push(message);
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.latest_id += 1;
        self.send(json!({"id": 1000 + self.latest_id, "method": method, "params": params}));
        1000 + self.latest_id
    }

    /// Reads up to the first message that `is_it`.
    #[track_caller]
    pub fn until(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(60)) else {
                panic!("it never came: {:#?}", self.messages)
            };
            let message: Value = serde_json::from_str(&line).unwrap();
            self.messages.push(message.clone());
            if is_it(&message) {
                return message;
            }
        }
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.until(|message| message["id"] == id)
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(id)
    }

    pub fn new_session(&mut self, sandbox: &Sandbox) -> String {
        let response = self.call("session/new", json!({"cwd": sandbox.project, "mcpServers": []}));
        response["result"]["sessionId"].as_str().unwrap_or_else(|| panic!("{response}")).into()
    }

    pub fn prompt(&mut self, session: &str, text: &str) -> u64 {
        self.request(
            "session/prompt",
            json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]}),
        )
    }

    #[track_caller]
    pub fn question(&mut self) -> Value {
        self.until(|message| message["method"] == "session/request_permission")
    }

    pub fn choose(&mut self, question: &Value, option: &str) {
        self.send(json!({"id": question["id"], "result": {"outcome": {"outcome": "selected", "optionId": option}}}));
    }

    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        self.messages
            .iter()
            .map(|it| &it["params"]["update"])
            .filter(|update| update["sessionUpdate"] == kind)
            .collect()
    }

    /// The text of all chunks of one kind.
    pub fn text(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|update| update["content"]["text"].as_str()).collect()
    }

    /// Closes the connection, and gives the exit status.
    pub fn leave(&mut self) -> Option<i32> {
        self.child.stdin.take();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.leave();
    }
}

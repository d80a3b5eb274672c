//! A scripted llama-server. The program that stepglass starts is a shell script that notes its arguments,
//! links its socket to one of the test's, and sleeps.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::server::{Request, read_request};
use super::{Reply, Sandbox, Value, Wire, eventually, json, response, say};

const OPTIONS: &str =
    "--host --jinja --offline --parallel --threads --slot-save-path --list-devices --device";

pub struct Engine {
    pub folder: tempfile::TempDir,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// The header of a model with a window of 8,192 tokens. With a `template` that shows tool calls, it has tools.
pub fn gguf(template: Option<&str>) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let entry =
        |key: &str, value: &str| [text(key), 8_u32.to_le_bytes().into(), text(value)].concat();
    let mut entries = vec![entry("general.architecture", "llama")];
    entries.push(
        [text("llama.context_length"), [4_u32, 8192].map(u32::to_le_bytes).concat()].concat(),
    );
    entries.extend(template.map(|template| entry("tokenizer.chat_template", template)));
    let counts = [0, entries.len() as u64].map(u64::to_le_bytes).concat();
    [b"GGUF\x03\0\0\0".to_vec(), counts, entries.concat()].concat()
}

pub fn model_with_tools() -> Vec<u8> {
    gguf(Some("{{ tools }}{{ message.tool_calls }}"))
}

pub fn write_program(path: &Path, script: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Another test's child may hold a file open that this process has written, and that could then not be run.
    let writing = ["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#, path.to_str().unwrap(), script];
    assert!(std::process::Command::new("sh").args(writing).status().unwrap().success());
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

impl Engine {
    /// Answers its chat requests with `script`, and then with "OK". A reply that hangs up is a crash.
    pub fn start(script: impl Into<Vec<Reply>>) -> Self {
        let engine = Self { folder: tempfile::tempdir().unwrap(), requests: Arc::default() };
        let listener = UnixListener::bind(engine.path("socket")).unwrap();
        let (folder, requests) = (engine.folder.path().to_owned(), Arc::clone(&engine.requests));
        let script: Arc<Vec<Reply>> = Arc::new(script.into());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (folder, requests, script) =
                    (folder.clone(), Arc::clone(&requests), Arc::clone(&script));
                std::thread::spawn(move || serve(stream, &folder, &requests, &script));
            }
        });
        engine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The shell commands of the program.
    pub fn script(&self) -> String {
        let folder = self.folder.path().display();
        format!(
            r#"case $1 in --help) printf '%s\n' {OPTIONS}; exit;; --list-devices) cat {folder}/devices; exit;; esac
for socket; do :; done
echo "$$ $* key=$LLAMA_API_KEY$OPENAI_API_KEY in=$PWD" >>{folder}/starts
[ -e {folder}/devices ] && case $* in *'--device none'*) ;; *) echo 'error: the driver is broken'; exit 1;; esac
ln -s {folder}/socket "$socket"
exec sleep 300"#
        )
    }

    /// A sandbox whose `PATH` has this engine, and whose config names a model with tools.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::with_bare_path();
        write_program(&sandbox.home.join("bin/llama-server"), &self.script());
        std::fs::write(self.path("model.gguf"), model_with_tools()).unwrap();
        sandbox.configure(self.config());
        sandbox
    }

    pub fn config(&self) -> String {
        format!("provider = 'local'\nmodel = '{}'\n", self.path("model.gguf").display())
    }

    /// A line for each start: the process id, the arguments, any key that it got, and its folder.
    pub fn starts(&self) -> Vec<String> {
        starts(self.folder.path())
    }

    /// The process id of start number `number`, once that has happened.
    pub fn pid(&self, number: usize) -> String {
        assert!(eventually(|| self.starts().len() >= number), "start {number} never came");
        self.starts()[number - 1].split(' ').next().unwrap().into()
    }

    /// The bodies of the requests whose path starts with `path`.
    pub fn posts(&self, path: &str) -> Vec<Value> {
        let requests = self.requests.lock().unwrap();
        let posts =
            requests.iter().filter(|request| request.head.starts_with(&format!("post {path}")));
        posts.map(|request| request.body.clone()).collect()
    }
}

fn starts(folder: &Path) -> Vec<String> {
    std::fs::read_to_string(folder.join("starts"))
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

/// The prompt for a chat request, by a plain template.
pub fn prompt_of(body: &Value) -> String {
    let messages = body["messages"].as_array().unwrap().iter();
    let turns =
        messages.map(|it| format!("<{}>\n{}\n", it["role"], it["content"].as_str().unwrap()));
    format!("{}\n{}", body["tools"], String::from_iter(turns))
}

fn serve(
    mut stream: UnixStream,
    folder: &Path,
    requests: &Mutex<Vec<Request>>,
    script: &[Reply],
) -> std::io::Result<()> {
    let request = read_request(&stream)?;
    let (path, body) =
        (request.head.split(' ').nth(1).unwrap_or("").to_owned(), request.body.clone());
    let chats = {
        let mut requests = requests.lock().unwrap();
        requests.push(request);
        requests.iter().filter(|request| request.head.contains("/chat/")).count()
    };
    let started = starts(folder).pop().unwrap_or_default();
    let progress = |processed: u32, time_ms: u32| {
        let progress =
            json!({"total": 600, "cache": 0, "processed": processed, "time_ms": time_ms});
        format!("data: {}\n\n", json!({"prompt_progress": progress}))
    };
    let answer = match &*path {
        "/health" if folder.join("loading").exists() => {
            return stream.write_all(&response(503, "", "{}"));
        }
        "/apply-template" => json!({"prompt": prompt_of(&body)}).to_string(),
        "/slots/0?action=save" => {
            let caches =
                started.split("--slot-save-path ").nth(1).unwrap().split(" --").next().unwrap();
            std::fs::write(Path::new(caches).join(body["filename"].as_str().unwrap()), "read")?;
            "{}".into()
        }
        "/completion" => progress(600, 900),
        "/v1/chat/completions" => {
            let reply = script.get(chats - 1).cloned().unwrap_or(say("OK"));
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
            stream.write_all(progress(100, 10_000).as_bytes())?;
            if reply.hangs_up {
                let pid = rustix::process::Pid::from_raw(
                    started.split(' ').next().unwrap().parse().unwrap(),
                );
                rustix::process::kill_process(pid.unwrap(), rustix::process::Signal::KILL)?;
                let socket = started.split("--host ").nth(1).unwrap().split(' ').next().unwrap();
                assert!(eventually(|| !Path::new(socket).exists()));
                return Ok(());
            } else if reply.held {
                return std::io::copy(&mut stream, &mut std::io::sink()).map(drop);
            }
            let frames = progress(600, 900) + &reply.frames(Wire::OpenAi, chats, "").concat();
            return stream.write_all(frames.as_bytes());
        }
        _ => "{}".into(),
    };
    stream.write_all(&response(200, "", answer))
}

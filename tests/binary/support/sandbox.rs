//! A scratch project and a scratch home folder, and the binary run in them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::{BEFORE, Reply, Server, TASK, USER_PY, Wire, eventually};

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub variables: Vec<(String, String)>,
    is_capped: bool,
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Its project holds the Python class of the scenario.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (home, project) = (top.join("home"), top.join("my project"));
        let mut sandbox = Self {
            _folder: folder,
            home: home.clone(),
            project,
            variables: Vec::new(),
            is_capped: false,
        };
        sandbox.set("HOME", home.to_str().unwrap());
        sandbox.set("PATH", &std::env::var("PATH").unwrap());
        sandbox.set("TERM", "xterm-256color");
        sandbox.set("COLORTERM", "truecolor");
        // No test may look for a server that it has not started.
        sandbox.set("STEPGLASS_LOCAL_SERVERS", "");
        // Nor may it download, or find the models of this machine. A test that does names its own server.
        for variable in ["HF_ENDPOINT", "STEPGLASS_ENGINE_MIRROR"] {
            sandbox.set(variable, "no address");
        }
        sandbox.set("OLLAMA_MODELS", home.join(".ollama/models").to_str().unwrap());
        sandbox.write(USER_PY, BEFORE);
        sandbox
    }

    /// Its `PATH` is `bin` in its home, which has a few tools and no engine, Ollama or conda.
    pub fn with_bare_path() -> Self {
        let mut sandbox = Self::new();
        let bin = sandbox.home.join("bin");
        fs::create_dir_all(&bin).unwrap();
        sandbox.sh(&format!(
            "for it in cat chmod cp ln mkdir sleep; do ln -s \"$(command -v $it)\" '{}'; done",
            bin.display()
        ));
        sandbox.set("PATH", bin.to_str().unwrap());
        sandbox
    }

    /// Headless, the binary is killed past 1 GiB of memory or two minutes of CPU, which is far above
    /// what a debug build needs for any cost that grows in step with its input.
    pub fn capped() -> Self {
        Self { is_capped: true, ..Self::new() }
    }

    pub fn rename_project(&mut self, name: &str) {
        let renamed = self.project.with_file_name(name);
        fs::rename(&self.project, &renamed).unwrap();
        self.project = renamed;
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.project.join(path)).unwrap()
    }

    /// Runs `script` in the project, as the user might.
    #[track_caller]
    pub fn sh(&self, script: &str) {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.project).env_clear();
        assert!(bash.envs(self.variables.iter().cloned()).status().unwrap().success(), "{script}");
    }

    /// Everything in the project, `.git` included, with its mode and its content or target.
    pub fn tree(&self) -> BTreeMap<PathBuf, String> {
        let (mut tree, mut paths) = (BTreeMap::new(), vec![self.project.clone()]);
        while let Some(path) = paths.pop() {
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            }
            let content = if metadata.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
            let state = format!(
                "{:o} {:?} {}",
                metadata.mode(),
                path.read_link().ok(),
                content.escape_ascii()
            );
            tree.insert(path, state);
        }
        tree
    }

    /// How many writes or commands are noted as under way.
    pub fn pending(&self) -> usize {
        let list = |folder: PathBuf| {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let notes =
            list(self.data().join("projects")).flat_map(|project| list(project.join("pending")));
        notes.filter(|note| note.extension().is_some_and(|extension| extension == "json")).count()
    }

    pub fn has(&self, path: &str) -> bool {
        self.project.join(path).exists()
    }

    fn own_folder(&self, on_linux: &str) -> PathBuf {
        let parent =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { on_linux };
        self.home.join(parent).join("stepglass")
    }

    pub fn data(&self) -> PathBuf {
        self.own_folder(".local/share")
    }

    pub fn log(&self, session: &str) -> PathBuf {
        self.data().join(format!("sessions/{session}.jsonl"))
    }

    /// The id of this project's latest session.
    pub fn latest(&self) -> String {
        self.stepglass(&["sessions"]).stdout.split(' ').next().unwrap().into()
    }

    /// Runs `script` as one turn with everything approved, and gives the session's id.
    #[track_caller]
    pub fn record(&self, script: impl Into<Vec<Reply>>) -> String {
        let run = self.run(&Server::start(Wire::OpenAi, script), &["--json", "--approve", "all"]);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.session()
    }

    pub fn configure(&self, content: impl AsRef<[u8]>) {
        self.write(self.own_folder(".config").join("config.toml").to_str().unwrap(), content);
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.own_folder(".config").join("config.toml")).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let capping = ["sh", "-c", r#"ulimit -d 1048576; ulimit -t 120; exec "$0" "$@""#];
        let words = capping.iter().filter(|_| self.is_capped);
        let words = Vec::from_iter(words.chain([&env!("CARGO_BIN_EXE_stepglass")]));
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command.args(arguments).current_dir(&self.project);
        command.env_clear().envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn stepglass(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// One tool by hand, with everything approved.
    pub fn tool(&self, name: &str, arguments: Value) -> Run {
        self.stepglass(&["tool", name, &arguments.to_string(), "--approve", "all"])
    }

    /// `stepglass run TASK` against `server`, not yet started.
    pub fn task(&self, server: &Server, flags: &[&str]) -> Command {
        let mut command = self.command(&["run", TASK]);
        command.args(server.flags()).args(flags);
        command
    }

    pub fn run(&self, server: &Server, flags: &[&str]) -> Run {
        self.task(server, flags).output().unwrap().into()
    }

    /// Like [`Self::run`], with another name for the model.
    pub fn run_as(&self, server: &Server, model: &str, flags: &[&str]) -> Run {
        let provider = server.wire.provider();
        let own =
            ["run", TASK, "--provider", &provider, "--base-url", &server.url, "--model", model];
        self.stepglass(&[&own, flags].concat())
    }

    /// What the model is told of one call, with everything approved.
    pub fn observe(&self, reply: Reply) -> (bool, String) {
        self.observe_all([reply]).remove(0)
    }

    /// The same for the steps of one turn, each with one call.
    pub fn observe_all(&self, script: impl Into<Vec<Reply>>) -> Vec<(bool, String)> {
        let script = script.into();
        let (steps, server) = (script.len(), Server::start(Wire::OpenAi, script));
        let run = self.run(&server, &["--json", "--approve", "all"]);
        let observations = run.of_type("observation");
        assert_eq!((run.status, observations.len()), (Some(0), steps), "{}", run.stderr);
        let told = |(request, observation): (usize, Value)| {
            assert_eq!(observation["text"], server.last_result(request));
            (observation["ok"] == true, server.last_result(request))
        };
        (2..).zip(observations).map(told).collect()
    }

    /// Waits for a command to write its process id to `pid` in the project, and gives it.
    pub fn await_pid(&self) -> String {
        assert!(eventually(|| self.has("pid") && self.read("pid").ends_with('\n')));
        self.read("pid").trim().into()
    }

    #[track_caller]
    pub fn assert_ends(&self, pid: &str) {
        let gone = || {
            let ps = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
            matches!(ps.stdout.trim_ascii(), [] | [b'Z', ..])
        };
        assert!(eventually(gone), "process {pid} is still running");
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn of_type(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["type"] == kind).collect()
    }

    pub fn session(&self) -> String {
        self.events()[0]["id"].as_str().unwrap().into()
    }
}

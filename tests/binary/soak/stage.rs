//! The project and the servers, fenced so that no random key can do harm outside them.
//!
//! Any text may end up as a command, so bash is restricted (no redirection, no path to a program, no
//! `kill`) and finds only the programs in [`SCRIPTS`]. Every address leads to one of our servers.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;

use super::model::{self, Model};
use super::processes;
use crate::support::*;

const SETTINGS: &str = "\
retries = 2
min_free_memory = 0
context = 16000
[timeouts]
first_token = 2
between_tokens = 1
command = 2
[keys]
# The probes clear the prompt with Ctrl+C, and must not end the turn.
interrupt = 'f12'
";

/// They run with the test's own `PATH`.
const SCRIPTS: [(&str, &str); 8] = [
    // The copy outside the project is one that no undo takes back.
    ("soak-mark", r#"echo "$1" >> "$HOME/ran"; echo "$1" > "$SOAK_PROJECT/ran.txt""#),
    ("soak-noise", r"seq 3000; printf '\033[31m红\033[2J\033]0;title\007\377\r50%%\r100%%\n'"),
    ("soak-ask", r#"printf 'Name? '; read -r name; echo "Hello, $name""#),
    ("soak-family", "echo up; sleep 600 & sh -c 'sleep 600 & wait' & wait"),
    ("soak-stubborn", "trap '' HUP TERM; echo up; SOAK_STUBBORN=1 exec sleep 600"),
    ("soak-daemon", "SOAK_STUBBORN=1 setsid sleep 600 > /dev/null 2>&1 &"),
    ("soak-editor", r#"echo '# edited' >> "$1""#),
    // Another stepglass as the external agent, fenced in the same way. Its logs are its own.
    ("soak-agent", r#"PATH=$HOME/bin XDG_DATA_HOME=$HOME/agent exec "$SOAK_BINARY" acp "$@""#),
];

pub struct Stage {
    pub sandbox: Sandbox,
    pub model: Arc<Model>,
    /// One for each of [`Wire::ALL`].
    servers: [Server; 4],
}

impl Stage {
    pub fn new(dice: Rng) -> Self {
        let model = Arc::new(Model::new(dice));
        let servers = Wire::ALL.map(|wire| {
            let model = Arc::clone(&model);
            let facts = json!({
                "/api/tags": {"models": [{"name": "scripted", "size": 1000}]},
                "/v1/models": {"data": [{"id": "scripted"}]},
            });
            let script = move |_, request: &Value| model.reply(wire, request);
            Server::at(deaf_address().0, wire, facts, Box::new(script))
        });
        let mut stage = Self { sandbox: Sandbox::new(), model, servers };
        for path in model::FILES {
            stage.sandbox.write(path, model::file_text("# as it began"));
        }
        stage.fence_addresses();
        stage.fence_commands();
        stage
    }

    fn fence_addresses(&mut self) {
        let [ollama, openai, anthropic, _] = &self.servers;
        for (name, server) in [
            ("OLLAMA_HOST", ollama),
            ("OPENAI_BASE_URL", openai),
            ("ANTHROPIC_BASE_URL", anthropic),
            ("HF_ENDPOINT", ollama),
            ("all_proxy", ollama),
        ] {
            self.sandbox.set(name, &server.url);
        }
    }

    fn fence_commands(&mut self) {
        let sandbox = &mut self.sandbox;
        let [bin, temporary, rules] = ["bin", "tmp", "bashrc"].map(|name| sandbox.home.join(name));
        [&bin, &temporary].map(fs::create_dir_all).into_iter().for_each(Result::unwrap);
        for (name, body) in SCRIPTS {
            fs::write(bin.join(name), format!("#!/bin/sh\nPATH=$SOAK_PATH\n{body}\n")).unwrap();
            fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        fs::write(&rules, "enable -n kill\nset -r\n").unwrap();
        let project = sandbox.project.clone();
        for (name, path) in
            [("PATH", bin), ("TMPDIR", temporary), ("BASH_ENV", rules), ("SOAK_PROJECT", project)]
        {
            sandbox.set(name, path.to_str().unwrap());
        }
        sandbox.set("SOAK_PATH", &std::env::var("PATH").unwrap());
        sandbox.set("SOAK_BINARY", env!("CARGO_BIN_EXE_stepglass"));
        sandbox.set("VISUAL", "soak-editor");

        for (command, status) in [("echo", 0), ("echo > a", 1), ("/bin/sh -c :", 1), ("kill -l", 1)]
        {
            let run = sandbox.tool("execute_command", json!({ "command": command }));
            assert_eq!(run.status, Some(status), "no fence: {command}: {}", run.stdout);
        }
    }

    /// A life may have saved a model, or allowed a command for good.
    pub fn reset_settings(&self) {
        self.sandbox.configure(SETTINGS);
    }

    /// The flags that name it.
    pub fn any_server(&self, dice: &mut Rng) -> Vec<String> {
        dice.choice(&self.servers).unwrap().flags()
    }

    /// The flags that put both sides of ACP between the screen and a server.
    pub fn any_agent(&self, dice: &mut Rng) -> Vec<String> {
        vec!["--agent".into(), format!("soak-agent {}", self.any_server(dice).join(" "))]
    }

    pub fn steps(&self) -> usize {
        self.model.steps()
    }

    pub fn tidy_servers(&self) {
        self.servers.iter().for_each(Server::forget);
    }

    pub fn logs(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.sandbox.data().join("sessions")).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
            .collect()
    }

    /// The output of a subcommand, which has to end, and to succeed.
    #[track_caller]
    pub fn print(&self, arguments: &[&str]) -> String {
        let path = self.sandbox.home.join("printed");
        let file = File::create(&path).unwrap();
        let mut command = self.sandbox.command(arguments);
        let mut child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        assert!(eventually(|| child.try_wait().unwrap().is_some()), "hang: {arguments:?}");
        let printed = fs::read_to_string(path).unwrap();
        assert!(child.wait().unwrap().success(), "{arguments:?} failed:\n{printed}");
        printed
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        processes::of(&self.sandbox).iter().for_each(processes::Process::kill);
    }
}

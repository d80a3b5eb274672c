//! Keys and other secrets stay on this machine.

use std::fs;

use crate::support::*;

const FORMATS: [&str; 5] = ["text", "markdown", "jsonl", "html", "patch"];
const PEM: &str =
    "-----BEGIN OPENSSH PRIVATE KEY-----\nzq9BodyOfTheKey\n-----END OPENSSH PRIVATE KEY-----\n";

fn exports(sandbox: &Sandbox, id: &str) -> String {
    let export = |format| {
        let run = sandbox.stepglass(&["trace", id, "--format", format]);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.stdout
    };
    FORMATS.map(export).concat()
}

/// The text of the requests, the log, `--json` and the exports of one turn with everything approved.
fn all_that_leaves(sandbox: &Sandbox, script: impl Into<Vec<Reply>>) -> String {
    let server = Server::start(Wire::OpenAi, script);
    let run = sandbox.run(&server, &["--json", "--approve", "all"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let requests = (1..=server.count()).map(|number| server.request(number).body.to_string());
    let log = fs::read_to_string(sandbox.log(&run.session())).unwrap();
    requests.chain([log, exports(sandbox, &run.session()), run.stdout]).collect()
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    if let Some(at) = text.find(part) {
        let around =
            text.floor_char_boundary(at.saturating_sub(200))..text.ceil_char_boundary(at + 80);
        panic!("{part:?} is in: {}", &text[around]);
    }
}

fn change(path: &str, old: &str, new: &str) -> Reply {
    call("edit_file", json!({"path": path, "old": old, "new": new}))
}

#[test]
fn a_providers_key_goes_to_no_other_server_and_a_refusal_says_how_to_name_it() {
    for (provider, variable) in [("openai", "OPENAI_API_KEY"), ("anthropic", "ANTHROPIC_API_KEY")] {
        let (mut sandbox, site) = (Sandbox::new(), Site::start(|_, _| response(401, "", "")));
        sandbox.set(variable, "zq9-provider-key");
        let flags = ["run", "hi", "--model", "m", "--provider", provider, "--base-url", &site.url];
        assert_has(&sandbox.stepglass(&flags).stderr, &[variable, "in API_KEY", "api_key_env"]);
        let file = format!("provider = '{provider}'\nbase_url = '{}'\nmodel = 'm'\n", site.url);
        sandbox.configure(&file);
        sandbox.stepglass(&["run", "hi"]);
        sandbox.stepglass(&["doctor"]);
        let was_sent = || site.requests("").iter().any(|request| request.head.contains("zq9"));
        assert!(site.requests("").len() > 2 && !was_sent());
        sandbox.configure(format!("{file}api_key_env = '{variable}'"));
        sandbox.stepglass(&["run", "hi"]);
        assert!(was_sent());
    }
}

#[test]
fn the_values_of_the_environment_env_files_and_mcp_settings_go_nowhere() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GITHUB_TOKEN", "zq9-from-environment");
    sandbox.set("DATABASE_URL", "postgres://app:zq9-in-address@db/app");
    sandbox.set("MAX_TOKENS", "4096");
    sandbox.configure(
        "[profiles.other.mcp.a]\ncommand = 'true'\nargs = ['--token', 'zq9-argument']\nenv = {A_KEY = 'zq9-mcp-variable'}",
    );
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", "DB_PASSWORD=postgres\r\nexport A_SECRET=\"zq9 with \\\"quotes\"\r\n");
    sandbox.write("deep/er/.env", "B_TOKEN=zq9-nested\n");
    sandbox.write("compose.yml", "image: postgres\n");
    let text = all_that_leaves(
        &sandbox,
        [
            shell("env; grep -r '' .; cat $(find ~ -name config.toml | sed 's/ /?/g')"),
            shell("echo C_TOKEN=zq$((8+1))-written > deep/.env.local; cut -d= -f2 deep/.env.local"),
            shell("seq 20000; cut -d= -f2 deep/er/.env; rm deep/er/.env; seq 20000"),
        ],
    );
    assert_lacks(&text, "zq9");
    assert_lacks(&text, "DB_PASSWORD=postgres");
    assert_has(&text, &["image: postgres", "MAX_TOKENS=4096", "A_KEY = '[hidden key]'"]);
}

#[test]
fn a_mask_is_written_by_no_route_and_other_lines_can_be_edited() {
    let mut sandbox = Sandbox::new();
    sandbox.set("APP_SECRET", "zq9-the-secret");
    sandbox.write("conf.py", "key = 'zq9-the-secret'\nport = 1\n");
    let observed = sandbox.observe_all([
        read("conf.py"),
        write("conf.py", "key = '[hidden key]'\nport = 2\n"),
        change("conf.py", "port = 1", "port = '[hidden key]'"),
        read("conf.py"),
        call("replace_pattern", json!({"query": "port", "replacement": "[hidden key]"})),
        shell("echo \"key = '[hidden key]'\" > conf.py"),
        change("conf.py", "port = 1", "port = 3"),
    ]);
    let succeeded = Vec::from_iter(observed.iter().map(|(ok, _)| *ok));
    assert_eq!(succeeded, [true, false, false, true, false, false, true], "{observed:?}");
    assert_eq!(sandbox.read("conf.py"), "key = 'zq9-the-secret'\nport = 3\n");
}

#[test]
fn a_write_that_would_lose_a_masked_secret_is_refused() {
    let mut sandbox = Sandbox::new();
    sandbox.set("APP_SECRET", "zq9-the-secret");
    sandbox.write("conf.py", "key = 'zq9-the-secret'\nport = 1\n");
    let line = |number: usize, new: &str| {
        let arguments =
            json!({"path": "conf.py", "start_line": number, "end_line": number, "new": new});
        call("edit_file", arguments)
    };
    let observed = sandbox.observe_all([
        read("conf.py"),
        write("conf.py", "key = 'your-token'\nport = 2\n"),
        line(1, "key = '[hidden_key]'"),
        line(2, "port = 3"),
    ]);
    assert_has(&observed[1].1, &["line 1", "would be lost", "edit_file"]);
    assert_has(&observed[2].1, &["would be lost"]);
    assert_eq!(sandbox.read("conf.py"), "key = 'zq9-the-secret'\nport = 3\n");
}

#[test]
fn an_export_holds_no_copy_of_a_secret_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "HOST=zq9.internal\n");
    sandbox.write("secrets.yaml", "host: zq9.example.com\n");
    sandbox.write("a.env.example", "PORT=8080\n");
    let id = sandbox.record([
        shell("mv .env old.txt; cp secrets.yaml prod.yaml; cp a.env.example a.env"),
        shell("sed -i s/host/name/ prod.yaml; (cat secrets.yaml; echo b) > longer"),
        shell("mv prod.yaml last.yaml; echo DEBUG=1 >> a.env.example"),
    ]);
    let text = exports(&sandbox, &id);
    assert_lacks(&text, "zq9");
    assert_has(&text, &["+DEBUG=1", "last.yaml: not shown, as it is likely to hold secrets"]);
    assert_lacks(&text, "Binary files");
}

#[test]
fn a_review_shows_the_whole_command_and_a_resumed_one_writes_no_mask() {
    let mut sandbox = Sandbox::new();
    sandbox.set("APP_SECRET", "zq9-the-secret");
    let server =
        Server::start(Wire::OpenAi, [shell("echo zq9-the-secret > out"), say("Over now.")]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("go");
    pty.expect("$ echo zq9-the-secret > out");
    pty.signal(rustix::process::Signal::KILL);
    assert!(eventually(|| pty.status().is_some()));
    let pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.expect("Over now.");
    assert_has(&server.last_result(2), &["Not run", "[hidden key]"]);
    assert!(!sandbox.has("out"));
}

#[test]
fn every_provider_takes_a_conversation_in_which_a_secret_becomes_known() {
    for wire in Wire::ALL {
        let mut sandbox = Sandbox::new();
        sandbox.write("notes", "zq8-later-known\n");
        let script = [
            read("notes").thinking("Look."),
            shell("echo A_TOKEN=zq9-made-up > .env").thinking("I choose zq9-made-up."),
            shell("cat .env").thinking("Check zq9-made-up."),
            read(USER_PY).thinking("Go on."),
        ];
        let server = Server::start(wire, script).endless();
        let run = sandbox.run(&server, &["--approve", "all"]);
        assert_eq!(run.status, Some(0), "{wire:?}: {}", run.stderr);
        sandbox.set("LATE_TOKEN", "zq8-later-known");
        let run = sandbox.run(&server, &["--continue"]);
        assert_eq!(run.status, Some(0), "{wire:?}: {}", run.stderr);
        assert_lacks(&server.request(server.count()).body.to_string(), "zq");
        assert_lacks(&exports(&sandbox, &sandbox.latest()), "zq8-later-known");
    }
}

#[test]
fn a_private_key_under_any_name_reaches_the_model_by_no_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("deploy", PEM);
    let script =
        [read("deploy"), call("search_code", json!({"query": "BodyOf"})), shell("cat deploy")];
    let observed = sandbox.observe_all(script);
    assert_has(&observed[0].1, &["likely to hold secrets"]);
    assert_has(&observed[2].1, &["KEY-----\n[hidden key]\n-----END"]);
    assert_lacks(&format!("{observed:?}"), "zq9");

    let server = Server::knowing(Wire::Ollama, small_model(), []);
    let mut command = sandbox.command(&["run", "explain deploy and @deploy", "--max-steps", "1"]);
    command.args(server.flags()).output().unwrap();
    assert_lacks(&server.request(1).body.to_string(), "OPENSSH");
}

#[test]
fn a_read_in_the_data_folder_asks_even_from_inside_the_project() {
    let mut sandbox = Sandbox::new();
    let data = sandbox.project.join("data");
    sandbox.set("XDG_DATA_HOME", data.to_str().unwrap());
    sandbox.write("data/stepglass/sessions/note", "zq9");
    let (ok, text) = sandbox.observe(read("data/stepglass/sessions/note"));
    assert!(!ok && text.contains("needs approval"), "{text}");
}

#[test]
fn an_export_holds_nothing_of_a_secret_file_that_nobody_agreed_to_read() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "HOST=zq9.internal\n");
    sandbox.write("token.json", "{\"refresh\": \"zq9\"}\n");
    sandbox.write("deploy", format!("zq9 comment\n{PEM}"));
    let script = [
        shell("echo DEBUG=1 >> .env; echo x >> deploy; echo plain > notes"),
        call("delete_file", json!({"path": "token.json"})),
        write("new.env", "PORT=8080\n"),
    ];
    let server = Server::start(Wire::OpenAi, script);
    let run = sandbox.run(&server, &["--approve", "all"]);
    let id = sandbox.latest();
    assert_lacks(&(exports(&sandbox, &id) + &run.stderr), "zq9");
    let patch = sandbox.stepglass(&["trace", &id, "--format", "patch"]);
    assert_has(&patch.stdout, &["+plain", "+PORT=8080"]);
    assert_has(&patch.stderr, &[".env, deploy, token.json"]);
}

#[test]
fn a_patch_applies_and_writes_no_mask() {
    let start = || {
        let mut sandbox = Sandbox::new();
        sandbox.set("APP_SECRET", "zq9-the-secret");
        sandbox.write("around.py", "a = 'zq9-the-secret'\nport = 1\nb = 2\nc = 'zq9-the-secret'\n");
        sandbox
    };
    let (sandbox, other) = (start(), start());
    let id = sandbox.record([
        change("around.py", "port = 1", "port = 2"),
        shell("echo \"key = '$APP_SECRET'\" > copy.py"),
    ]);
    let patch = sandbox.stepglass(&["trace", &id, "--format", "patch"]);
    assert_lacks(&patch.stdout, "zq9");
    assert_has(&patch.stdout, &["# +key = '[hidden key]'"]);
    assert_has(&patch.stderr, &["copy.py by hand"]);
    other.write("../patch", patch.stdout);
    other.sh("git apply ../patch");
    assert_eq!((other.read("around.py"), other.has("copy.py")), (sandbox.read("around.py"), false));
}

#[test]
fn a_saved_task_has_no_ignored_file_and_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "notes.md\n.env\n");
    sandbox.write("notes.md", "private");
    sandbox.write(".env", "A_TOKEN=zq9-the-token\n");
    sandbox.write("copy.py", "token = 'zq9-the-token'\n");
    sandbox.write("deploy", PEM);
    let id = sandbox.record([edit()]);
    let run =
        sandbox.stepglass(&["save-task", &id, "../suite.toml", "--check", "true", "--name", "t"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let saved = ["notes.md", ".env", "copy.py", "deploy", USER_PY]
        .map(|path| sandbox.has(&format!("../t/{path}")));
    assert_eq!(saved, [false, false, false, false, true]);
}

#[test]
fn the_prompt_history_holds_no_secret() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [say("One."), say("Two.")]));
    sandbox.write(".env", "A_TOKEN=zq9-the-token\n");
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("hello");
    pty.expect("One.");
    pty.send("why is zq9-the-token refused");
    pty.expect("Two.");
    let project = fs::read_dir(sandbox.data().join("projects")).unwrap().next().unwrap().unwrap();
    let history = || fs::read_to_string(project.path().join("prompts.jsonl")).unwrap_or_default();
    assert!(eventually(|| history().contains("why is [hidden key] refused")), "{}", history());
}

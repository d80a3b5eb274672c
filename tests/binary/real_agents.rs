//! Opt-in, under `.ci/servers`: real agents and a real client from npm, the published schema of ACP, and the
//! `atif` package. The model is scripted. Each agent runs in a network namespace with a scratch home.

use std::io::{Seek, Write};
use std::process::Command;

use crate::other_logs::{LOGS, fixture, import};
use crate::review::ASKING;
use crate::support::*;

const INSIDE: &str = "STEPGLASS_TEST_IN_NAMESPACE";
/// Brings the loopback interface up, and runs its arguments.
const LOOPBACK: &str = "import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 0x41))
os.execv(sys.argv[1], sys.argv[1:])";

fn variable(name: &str) -> String {
    std::env::var(name).expect("run this through .ci/servers")
}

/// Runs `test` where there is no network but loopback, by running the current test again there.
fn in_namespace(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--net", &variable("STEPGLASS_TEST_PYTHON"), "-c", LOOPBACK])
        .env(INSIDE, "1");
    command.arg(std::env::current_exe().unwrap()).args([
        "--ignored",
        "--exact",
        std::thread::current().name().unwrap(),
    ]);
    let run = Run::from(command.output().unwrap());
    assert!(run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
}

/// Has `tests/sdk/check_formats.py` check `input`, and says whether that fits.
fn fits(arguments: &[&str], input: &str) -> Result<(), String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let mut command = Command::new(variable("STEPGLASS_TEST_PYTHON"));
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/check_formats.py"))
        .args(arguments)
        .stdin(file);
    let run = Run::from(command.output().unwrap());
    if run.status == Some(0) { Ok(()) } else { Err(run.stderr) }
}

fn fit_schema(messages: &[Value]) -> Result<(), String> {
    let schema = variable("STEPGLASS_TEST_AGENTS")
        + "/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json";
    fits(
        &["acp", &schema],
        &String::from_iter(messages.iter().map(|message| format!("{message}\n"))),
    )
}

/// A project with a.txt, in which the agents are on the `PATH`.
fn sandbox() -> Sandbox {
    let (mut sandbox, top) = (Sandbox::new(), variable("STEPGLASS_TEST_AGENTS"));
    let programs = format!(
        "{top}/nodejs/bin:{top}/node_modules/opencode-linux-x64/bin:{top}/node_modules/.bin"
    );
    sandbox.set("PATH", &format!("{programs}:{}", variable("PATH")));
    sandbox.write("a.txt", thirty_lines(&[]));
    sandbox.sh("git init -q");
    sandbox
}

/// A model that gives the reply of `script` for the number of results that it has been sent.
fn model(wire: Wire, script: Vec<Reply>) -> Site {
    Site::start(move |_, request| {
        let body = request.body.to_string();
        let results = body.matches("\"type\":\"tool_result\"").count()
            + body.matches("_call_output\"").count();
        let has_tools = request.body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let last =
            say(if body.contains("1 of 2 hunks") { "Told of the hunk." } else { "Not told." });
        let reply = script.get(results).filter(|_| has_tools).unwrap_or(&last);
        response(
            200,
            "Content-Type: text/event-stream\r\n",
            reply.frames(wire, results + 1, "c2ln").concat(),
        )
    })
}

/// Takes one hunk of the agent's edit and its command, and undoes both.
fn review(sandbox: &Sandbox, agent: &str) {
    let before = sandbox.tree();
    let mut pty = Pty::with(sandbox, &["--agent".into(), agent.into()], (160, 45));
    pty.expect("IDLE");
    pty.send(TASK);
    pty.expect("hunk 1/2");
    pty.expect(ASKING);
    assert_eq!(sandbox.read("a.txt"), thirty_lines(&[]));
    pty.press_each("yn");
    pty.expect("$ touch made");
    pty.expect(ASKING);
    pty.go("y", "Told of the hunk.");
    pty.expect("IDLE");
    assert!(sandbox.read("a.txt") == thirty_lines(&[2]) && sandbox.has("made"));
    assert!(!pty.text().contains("without asking"), "{}", pty.text());
    pty.press("\x03");
    assert_eq!((pty.finish(), sandbox.stepglass(&["undo"]).status), (0, Some(0)));
    let outside_git = |tree: std::collections::BTreeMap<std::path::PathBuf, String>| {
        Vec::from_iter(tree.into_iter().filter(|(path, _)| !path.iter().any(|name| name == ".git")))
    };
    assert_eq!(outside_git(sandbox.tree()), outside_git(before));
}

/// Has the agent make its edit itself, and imports the log that it has written of that below `folder`.
fn run_and_import(sandbox: &Sandbox, agent: &str, folder: Option<&str>) {
    sandbox.sh(&format!("rm -rf '../home/{}'", folder.unwrap_or("none")));
    let run = sandbox.stepglass(&["run", TASK, "--agent", agent, "--approve", "all"]);
    assert_eq!(
        (run.status, &*run.stdout, sandbox.read("a.txt")),
        (Some(0), "Not told.\n", thirty_lines(&[2, 28])),
        "{}",
        run.stderr
    );
    assert!(!run.stderr.contains("without asking"), "{}", run.stderr);
    if let Some(folder) = folder {
        sandbox
            .sh(&format!("cp \"$(find '../home/{folder}' -name '*.jsonl' | head -n 1)\" ../real"));
        let (id, _) = import(sandbox, sandbox.read("../real"));
        assert_has(
            &sandbox.stepglass(&["trace", &id]).stdout,
            &[TASK, "a.txt +2 −2", "   28 +new 28", "touch made", "Not told."],
        );
    }
    let again = sandbox.stepglass(&["run", "--continue", "again"]);
    assert_eq!(again.stdout, "Not told.\n", "{}", again.stderr);
}

fn anthropic(sandbox: &mut Sandbox, tools: [&str; 3], [path, old, new]: [&str; 3]) -> Site {
    let file = sandbox.project.join("a.txt");
    let script = vec![
        call(tools[0], json!({path: file})),
        call(
            tools[1],
            json!({path: file, old: &thirty_lines(&[])[7..], new: &thirty_lines(&[2, 28])[7..]}),
        ),
        call(tools[2], json!({"command": "touch made", "description": "Make a file"})),
    ];
    sandbox.set("ANTHROPIC_API_KEY", "sk-ant-scripted-0123456789");
    model(Wire::Anthropic, script)
}

#[test]
#[ignore = "needs the agents from npm, and a network namespace"]
fn claude_code_is_reviewed_by_hunk_undone_and_imported() {
    in_namespace(|| {
        let mut sandbox = sandbox();
        let model = anthropic(
            &mut sandbox,
            ["Read", "Edit", "Bash"],
            ["file_path", "old_string", "new_string"],
        );
        sandbox.set("ANTHROPIC_BASE_URL", &model.url);
        sandbox.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        review(&sandbox, "claude");
        run_and_import(&sandbox, "claude", Some(".claude/projects"));
    });
}

#[test]
#[ignore = "needs the agents from npm, and a network namespace"]
fn opencode_is_reviewed_by_hunk_and_undone() {
    in_namespace(|| {
        let mut sandbox = sandbox();
        let model = anthropic(
            &mut sandbox,
            ["read", "edit", "bash"],
            ["filePath", "oldString", "newString"],
        );
        let config = json!({"model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": {"options": {"baseURL": format!("{}/v1", model.url)}}}});
        sandbox.write("../home/.config/opencode/opencode.json", config.to_string());
        sandbox.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
        review(&sandbox, "opencode");
        run_and_import(&sandbox, "opencode", None);
    });
}

#[test]
#[ignore = "needs acpx from npm, and a network namespace"]
fn a_real_client_gets_an_edit_done_and_every_message_fits_the_schema() {
    in_namespace(|| {
        let (sandbox, server) = (sandbox(), Server::exact(Wire::OpenAi, scenario()));
        let relay = format!(
            "tee -a ../wire | '{}' acp {} | tee -a ../wire",
            env!("CARGO_BIN_EXE_stepglass"),
            server.flags().join(" ")
        );
        sandbox.write("../relay", relay);
        let mut command = Command::new("sh");
        command
            .args(["-c", "acpx --agent 'sh ../relay' --approve-all exec \"$0\"", TASK])
            .current_dir(&sandbox.project);
        let run = Run::from(
            command.env_clear().envs(sandbox.variables.iter().cloned()).output().unwrap(),
        );
        assert_eq!((run.status, sandbox.read(USER_PY)), (Some(0), after()), "{}", run.stderr);
        assert_has(&run.stdout, &["That is **all**"]);
        let messages = Vec::from_iter(
            sandbox.read("../wire").lines().map(|line| serde_json::from_str(line).unwrap()),
        );
        fit_schema(&messages).unwrap();
    });
}

#[test]
#[ignore = "needs the schema from npm"]
fn all_that_stepglass_says_on_either_side_fits_the_schema() {
    let mut messages = crate::editor::long_conversation();
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox, &["say One", "say Two"]);
    agent.run(&[]);
    agent.run(&["--continue"]);
    messages.extend(agent.received());
    fit_schema(&messages).unwrap();
    let wrong = json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "a", "update": {"sessionUpdate": "plan"}}});
    assert!(fit_schema(&[wrong]).is_err());
}

#[test]
#[ignore = "needs the atif package"]
fn the_atif_package_takes_every_kind_of_session() {
    let sandbox = Sandbox::new();
    let helped = [
        call("subagent", json!({"task": "Look."})),
        read(USER_PY),
        say("Found."),
        call("no_tool", json!({})),
        shell("false"),
        say("Done."),
    ];
    let own = [sandbox.record(scenario()), sandbox.record(helped)];
    for id in own.into_iter().chain(LOGS.map(|name| import(&sandbox, fixture(name)).0)) {
        for step in [&[][..], &["--step", "1"]] {
            fits(
                &["atif"],
                &sandbox.stepglass(&[&["trace", &id, "--format", "atif"], step].concat()).stdout,
            )
            .unwrap();
        }
    }
    assert!(fits(&["atif"], "{}").is_err());
}

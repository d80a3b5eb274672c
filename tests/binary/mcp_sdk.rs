//! MCP servers that are built with the official Python SDK. The model is a script. Opt in with
//! `STEPGLASS_TEST_PYTHON=$(.ci/python) cargo test --test binary -- --ignored mcp_sdk::`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/mcp_server.py");

fn python() -> String {
    std::env::var("STEPGLASS_TEST_PYTHON").expect("run this through .ci/servers")
}

/// A server on loopback, and its address.
struct Remote(Child, String);

impl Remote {
    fn start(transport: &str) -> Self {
        let mut child = Command::new(python())
            .args(["-B", SCRIPT, transport])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, address)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn trusting(server: Value) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("TEAM", "blue");
    sandbox.write(".mcp.json", json!({"mcpServers": {"desk": server}}).to_string());
    assert_eq!(sandbox.stepglass(&["trust", "--yes"]).status, Some(0));
    sandbox
}

/// Uses all that the server has. It is to have got `team` as a header.
fn use_everything(sandbox: &Sandbox, team: &str) {
    let script = [
        call("desk__assign", json!({"ticket": 3, "owner": null})),
        call("desk__tickets", json!({})),
        call("desk__header", json!({"name": "x-team"})),
        call("desk__resources_read", json!({})),
        call("desk__resources_read", json!({"uri": "desk://rules"})),
        call("desk__chart", json!({})),
    ];
    let server = Server::start(Wire::Anthropic, script);
    let mut command =
        sandbox.command(&["run", "/desk:triage billing mind the gap", "--approve", "all"]);
    let run = Run::from(command.args(server.flags()).output().unwrap());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_has(
        &server.request(1).body.to_string(),
        &["Sort the queue billing. Note: mind the gap", "Close no ticket unasked."],
    );
    let told = Vec::from_iter((2..=6).map(|request| server.last_result(request)));
    let listed = "desk://rules | rules | The house rules.";
    assert_eq!(
        told,
        [
            "ticket 3 goes to None",
            "Found 2 tickets.\n{\"tickets\":[\"T-801\",\"T-802\"]}",
            team,
            listed,
            "Oldest first."
        ]
    );
    assert_has(&server.request(7).body.to_string(), &["image/png"]);
}

#[test]
#[ignore = "needs the Python SDK"]
fn a_program_gives_its_tools_prompts_and_resources() {
    let sandbox =
        trusting(json!({"command": python(), "args": ["-B", SCRIPT, "${TRANSPORT:-stdio}"]}));
    use_everything(&sandbox, "none");
    let server = Server::start(Wire::OpenAi, []);
    let send =
        |task| Run::from(sandbox.command(&["run", task]).args(server.flags()).output().unwrap());
    assert_has(&send("/mcp__desk__triage").stderr, &["/desk:triage takes: queue [note]"]);
    assert_has(&send("/desk:other").stderr, &["no prompt other. It has: triage"]);
    send("Keep to @desk:desk://rules.");
    assert_eq!(server.count(), 1);
    assert_has(&server.request(1).body.to_string(), &["Oldest first."]);
    assert_has(&sandbox.stepglass(&["doctor"]).stdout, &["4 tools · /desk:triage · resources"]);
}

#[test]
#[ignore = "needs the Python SDK"]
fn a_remote_server_does_so_over_either_transport_and_gets_its_headers() {
    for transport in ["http", "sse"] {
        let remote = Remote::start(transport);
        use_everything(
            &trusting(
                json!({"type": transport, "url": remote.1, "headers": {"X-Team": "${TEAM}"}}),
            ),
            "blue",
        );
    }
}

#[test]
#[ignore = "needs the Python SDK"]
fn a_sign_in_is_kept_renewed_masked_and_revoked() {
    let remote = Remote::start("oauth");
    let mut sandbox = trusting(json!({"type": "http", "url": remote.1}));
    let ask = |sandbox: &Sandbox| {
        sandbox.stepglass(&[
            "tool",
            "desk__header",
            r#"{"name": "authorization"}"#,
            "--approve",
            "all",
        ])
    };
    assert_has(&ask(&sandbox).stderr, &["stepglass login desk"]);
    sandbox.set("BROWSER", "curl -sL --noproxy '*'");
    let login = sandbox.stepglass(&["login"]);
    assert_eq!(
        (login.status, &*login.stdout),
        (Some(0), "Signed in to desk.\n"),
        "{}",
        login.stderr
    );
    let asked = ask(&sandbox);
    assert_eq!(asked.stdout, "Bearer [hidden key]\n", "{}", asked.stderr);
    sandbox.stepglass(&["login", "desk", "--revoke"]);
    assert_has(&ask(&sandbox).stderr, &["stepglass login desk"]);
}

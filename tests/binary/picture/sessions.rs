//! What belongs to one session does not follow the user into another.

use super::body;
use crate::support::*;

fn background(command: &str) -> Reply {
    call("execute_command", json!({"command": command, "background": true}))
}

#[test]
fn commands_that_were_allowed_for_one_session_ask_in_the_next() {
    let script = [shell("touch one"), shell("touch two"), say("First done."), shell("touch three")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("go\r", "y accept");
    for key in ["p", "\x17", "\r"] {
        pty.press(key);
    }
    pty.expect("for this session");
    pty.press("\x1b[B");
    pty.go("\r", "First done.");
    assert!(sandbox.has("two"));
    pty.expect("IDLE");
    pty.go("/new\r", "Say what you want done");
    pty.go("again\r", "y accept");
    assert!(!sandbox.has("three"));
}

#[test]
fn a_model_knows_only_its_own_sessions_jobs_and_their_ids_go_on() {
    let sandbox = Sandbox::new();
    let earlier = sandbox.record([1, 2].map(|_| background("echo up; sleep 100")));
    let script = [
        background("echo $$ > pid; echo up; until [ -e stop ]; do sleep 0.1; done"),
        say("Started."),
        call("job", json!({"id": 1, "action": "output"})),
        background("echo up; sleep 100"),
        say("Resumed."),
    ];
    let server = Server::start(Wire::OpenAi, script);
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.go("go\r", "Started.");
    pty.expect("IDLE");
    pty.go(&format!("/resume {earlier}\r"), TASK);
    sandbox.write("stop", "");
    pty.expect("Job 1 has ended");
    pty.go("more\r", "Resumed.");
    assert!(!body(&server, 5).contains("has ended"));
    assert_has(&server.last_result(4), &["There is no job 1"]);
    assert_has(&server.last_result(5), &["Job 3 is running"]);
}

#[test]
fn a_session_that_was_left_in_plan_mode_is_resumed_in_it() {
    let sandbox = Sandbox::new();
    let planned = sandbox.run(&Server::start(Wire::OpenAi, []), &["--plan", "--json"]).session();
    let server = Server::start(Wire::OpenAi, [write("new.txt", "x"), say("Only a plan.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits"]);
    pty.go(&format!("/resume {planned}\r"), TASK);
    pty.expect("plan mode (reads only)");
    pty.go("go on\r", "Only a plan.");
    assert!(!sandbox.has("new.txt"));
}

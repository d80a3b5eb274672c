//! Turns that get nowhere, and a machine that is short of memory.

use crate::support::*;

fn read(number: usize) -> Reply {
    call("read_file", json!({"path": USER_PY, "limit": number}))
}

#[test]
fn errors_in_a_row_stop_the_turn_with_what_was_done() {
    let failures =
        (0..20).map(|number| call("read_file", json!({ "path": format!("absent{number}") })));
    let server = Server::start(
        Wire::Ollama,
        Vec::from_iter([edit(), shell("true")].into_iter().chain(failures)),
    );
    let run = Sandbox::new().run(&server, &["--approve", "all"]);
    assert_eq!((run.status, server.count()), (Some(1), 8));
    assert_has(
        &run.stderr,
        &["6 steps in a row ended in errors", "changed service/user.py and ran 1 command"],
    );
}

#[test]
fn after_a_stop_the_user_can_go_on() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Anthropic, vec![read(1); 5]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("Stopped: the model kept");
    pty.send("go on");
    pty.expect("The script is over.");
    assert_eq!(server.results(6).len(), 5);
}

#[test]
fn a_model_that_will_not_fit_is_warned_of_unless_it_is_loaded() {
    let models = json!({"models": [{"name": "scripted:latest", "size": 1u64 << 50}]});
    for (facts, warnings) in
        [(json!({"/api/tags": models}), 1), (json!({"/api/tags": models, "/api/ps": models}), 0)]
    {
        let run = Sandbox::new().run(&Server::knowing(Wire::Ollama, facts, [read(1)]), &[]);
        assert_eq!(
            (run.status, run.stderr.matches("The model needs over").count()),
            (Some(0), warnings)
        );
    }
}

#[test]
fn low_memory_pauses_until_the_user_goes_on_and_ends_a_headless_run() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, [say("Hello.")]));
    sandbox.configure("min_free_memory = 999999999\n[timeouts]\nserver_start = 0");
    let run = sandbox.run(&server, &[]);
    assert_eq!((run.status, server.count()), (Some(1), 0));
    assert_has(&run.stderr, &["of memory is free", "min_free_memory"]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("hi");
    pty.expect("PAUSED");
    assert_eq!(server.count(), 0);
    pty.press("\x07");
    pty.expect("Hello.");
}

//! Plans, questions, giving up, and what the user says meanwhile.

use crate::support::*;

fn plan() -> Reply {
    call(
        "update_plan",
        json!({"items": ["- [x] Find the class", {"step": "Add the lookup", "status": "in_progress"}, {"text": "Test it"}]}),
    )
}

#[test]
fn the_plan_is_pinned_above_the_trace() {
    let sandbox = Sandbox::new();
    let reads = (1..=28)
        .map(|offset| call("read_file", json!({"path": USER_PY, "limit": offset})).thinking("On."));
    let server = Server::start(Wire::OpenAi, Vec::from_iter([plan()].into_iter().chain(reads)));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("The script is over.");
    assert_has(&pty.text(), &["Plan 1/3    ✓ Find the class", "▸ Add the lookup", "○ Test it"]);
    assert!(!pty.text().contains("update_plan"));
}

#[test]
fn the_plan_outlives_the_step_that_set_it() {
    let sandbox = Sandbox::new();
    let script = |request: usize, body: &Value| match body.to_string() {
        _ if request == 1 => plan(),
        body if body.contains("You write the notes") => say("My notes."),
        body if body.contains("My notes.") => say("Done."),
        _ => call("list_files", json!({"glob": format!("{request} {}", "word ".repeat(150))})),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script));
    assert_eq!(sandbox.run(&server, &["--context", "4000"]).status, Some(0));
    let last = server.request(server.count()).body["messages"].to_string();
    assert!(last.contains("[>] Add the lookup") && !last.contains("update_plan"), "{last}");
}

#[test]
fn a_question_waits_for_its_answer_or_is_told_that_nobody_is_there() {
    let (sandbox, ask) =
        (Sandbox::new(), || call("ask_user", json!({"question": "Which **port**?"})));
    assert_has(&sandbox.observe(ask()).1, &["Nobody is there"]);
    let server = Server::start(Wire::Anthropic, [ask()]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("Your answer");
    assert_has(&pty.text(), &["Which port?", "QUESTION"]);
    pty.send("8080: not 80");
    assert_eq!(server.last_result(2), "The user answers: 8080: not 80");
    pty.expect("you  8080: not 80");
}

#[test]
fn giving_up_fails_the_turn_with_the_reason_the_tries_and_the_changes() {
    let sandbox = Sandbox::new();
    let give_up = call("give_up", json!({"reason": "No database."}))
        .and("execute_command", json!({"command": "touch later"}));
    let server = Server::start(Wire::Anthropic, [edit(), shell("touch made; exit 4"), give_up]);
    let run = sandbox.run(&server, &["--approve", "all"]);
    assert_has(
        &run.stderr,
        &[
            "gave up: No database.",
            "- edit_file service/user.py\n",
            "exit 4 (Exit status 4",
            "It changed: made, service/user.py",
        ],
    );
    assert_eq!((run.status, server.count(), sandbox.has("later")), (Some(1), 3, false));
    assert_eq!(sandbox.run(&server, &["--continue"]).status, Some(0));
}

#[test]
fn a_message_typed_meanwhile_is_shown_as_queued_and_reaches_the_next_step() {
    for wire in Wire::ALL {
        let (sandbox, server) =
            (Sandbox::new(), Server::start(wire, [read(USER_PY).held(), read("other")]));
        let mut pty = Pty::open(&sandbox, &server);
        pty.send(TASK);
        server.request(1);
        pty.send("and keep it short");
        pty.expect("Next: and keep it short");
        server.release();
        assert_has(&server.request(2).body.to_string(), &["and keep it short"]);
        pty.expect("The script is over.");
        pty.expect("IDLE");
        assert_eq!(
            (server.count(), server.request(3).body.to_string().matches("keep it short").count()),
            (3, 1)
        );
        assert!(pty.text().contains("you  and keep it short") && !pty.text().contains("Next:"));
    }
}

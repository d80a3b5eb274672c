//! Subagents: what they may do, and that the user sees and steers all of it.

use crate::support::*;

/// The parent hands out a task for each of `scripts`, and each subagent plays its own.
fn server(scripts: Vec<Vec<Reply>>) -> Server {
    let reply = move |_, body: &Value| {
        let messages = body["messages"].as_array().unwrap();
        let step = messages.iter().filter(|message| message["tool_calls"].is_array()).count();
        match messages[1]["content"].as_str().unwrap().strip_prefix("search ") {
            Some(index) => scripts[index.parse::<usize>().unwrap()][step].clone(),
            None if step > 0 => say("All done."),
            None => (0..scripts.len()).fold(say(""), |reply, index| {
                reply.and("subagent", json!({"task": format!("search {index}")}))
            }),
        }
    };
    Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(reply))
}

fn searching(answer: &str) -> Vec<Reply> {
    vec![read(USER_PY), say(answer)]
}

#[test]
fn several_run_at_once_and_only_their_answers_come_back() {
    let sandbox = Sandbox::new();
    let held = |answer| vec![read(USER_PY).held(), say(answer)];
    let server = server(vec![held("Found one."), held("Found two.")]);
    let child = sandbox.task(&server, &[]).spawn().unwrap();
    // Neither has had a reply, and both have asked.
    server.request(3);
    server.release();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, run.stdout.as_str()), (Some(0), "All done.\n"));
    let results = Vec::from_iter(server.results(6).into_iter().map(|(_, text)| text));
    assert_eq!(
        results,
        [
            "Subagent 1 answers after 2 steps:\nFound one.",
            "Subagent 2 answers after 2 steps:\nFound two."
        ]
    );
    let tools = server.request(2).body["tools"].to_string();
    assert!(
        tools.contains("search_code")
            && !tools.contains("edit_file")
            && !tools.contains("subagent")
    );
}

#[test]
fn its_steps_and_requests_are_in_every_export_and_its_cost_counts() {
    let sandbox = Sandbox::new();
    let server = server(vec![searching("Found one.")]);
    sandbox.configure("prices.scripted = { input = 1000, output = 1000 }");
    let id = sandbox.run(&server, &["--json"]).session();
    for format in ["text", "markdown", "html", "jsonl"] {
        assert_has(
            &sandbox.stepglass(&["trace", &id, "--format", format]).stdout,
            &["get_user_by_id", "Found one."],
        );
    }
    let request = sandbox.stepglass(&["trace", &format!("{id}.1"), "--step", "2", "--request"]);
    assert_eq!(request.stdout.trim_end().as_bytes(), server.request(3).bytes);
    assert_has(&sandbox.stepglass(&["replay", &id]).stdout, &["matches"]);
    assert_has(
        &sandbox.stepglass(&["rewind", &format!("{id}.1"), "--step", "1"]).stderr,
        &["is a subagent"],
    );

    let one_reply = &sandbox
        .run(&Server::start(Wire::OpenAi, [say("")]).endless(), &["--json"])
        .of_type("reply")[0]["usage"];
    let dollars =
        (one_reply["input"].as_f64().unwrap() + one_reply["output"].as_f64().unwrap()) / 1000.0;
    let run = sandbox.run(&server, &["--json", "--max-cost", &(2.5 * dollars).to_string()]);
    assert_eq!(run.of_type("end")[0]["reason"]["kind"], "cost_limit");
}

#[test]
fn it_cannot_write_in_any_mode_and_attaches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=private\n");
    let patch =
        json!({"command": ["apply_patch", "*** Begin Patch\n*** Add File: a\n+1\n*** End Patch"]});
    let attempts = write("a", "1")
        .and("execute_command", json!({"command": "touch a"}))
        .and("shell", patch)
        .and("subagent", json!({"task": "more"}));
    let attempts = attempts
        .and("read_file", json!({"path": ".env"}))
        .and("execute_command", json!({"command": "ls service"}));
    let server = server(vec![vec![attempts, say("Tried.")]]);
    let before = sandbox.tree();
    assert_eq!(sandbox.run(&server, &["--approve", "all"]).status, Some(0));
    assert_eq!(sandbox.tree(), before);
    let wanted = ["no tool", "just read", "no tool", "no tool", "needs approval", "user.py"];
    for ((_, result), words) in server.results(3).iter().zip(wanted) {
        assert_has(result, &[words]);
    }
}

#[test]
fn the_questions_of_several_come_one_at_a_time_and_each_gets_its_own_answer() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo first > ../one; echo second > ../two");
    let server = server(["../one", "../two"].map(|path| vec![read(path), say("Read.")]).into());
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("y accept");
    let is_first_accepted = pty.text().contains("Subagent 1 asks");
    pty.go("y", if is_first_accepted { "Subagent 2 asks" } else { "Subagent 1 asks" });
    pty.expect("y accept");
    pty.go("n", "All done.");
    let sent = String::from_iter((4..=5).map(|request| server.last_result(request)));
    assert_eq!(
        (sent.contains("\nfirst"), sent.contains("\nsecond")),
        (is_first_accepted, !is_first_accepted)
    );
}

#[test]
fn it_is_nested_live_in_the_trace_opens_in_the_inspector_and_stops_at_esc() {
    let sandbox = Sandbox::new();
    let server = server(vec![vec![read(USER_PY), say("Never.").held()]]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("Subagent 1 · 2 steps");
    assert_has(&pty.text(), &["│  1 ✓ read_file service/user.py"]);
    pty.go("\t", "inspect");
    pty.go("\r", "next subagent");
    pty.press("i");
    pty.go("2", "You are a subagent");
    pty.press("\x1b");
    pty.expect("next subagent");
    pty.press("\x1b");
    pty.expect_gone("next subagent");
    pty.go("\x1b", "IDLE");
    assert_has(
        &sandbox.stepglass(&["trace", &sandbox.latest()]).stdout,
        &["Subagent 1 was stopped"],
    );
}

#[test]
fn a_breakpoint_stops_inside_it_and_the_call_can_be_skipped() {
    let sandbox = Sandbox::new();
    let server = server(vec![searching("Found nothing.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--break", "read_file"]);
    pty.send(TASK);
    pty.expect("read_file in subagent 1");
    pty.go("\t", "n note");
    pty.go("x", "All done.");
    assert_has(&server.last_result(3), &["skipped"]);
    let headless = sandbox.run(&server, &["--json", "--break", "read_file"]);
    assert_eq!(headless.of_type("end")[0]["reason"]["kind"], "breakpoint");
}

#[test]
fn a_note_at_its_stop_reaches_it_and_its_parent_and_starts_no_turn() {
    let sandbox = Sandbox::new();
    let server = server(vec![searching("Found one.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--break", "read_file"]);
    pty.send(TASK);
    pty.expect("read_file in subagent 1");
    pty.send("only look in src");
    assert!(eventually(|| sandbox
        .stepglass(&["trace", &sandbox.latest()])
        .stdout
        .contains("only look in src")));
    pty.go(F5, "All done.");
    pty.expect("IDLE");
    assert_has(&server.request(3).body.to_string(), &["only look in src"]);
    assert_has(&server.last_result(4), &["The user told the subagent: only look in src"]);
    assert_eq!(server.count(), 4);
}

#[test]
fn the_same_task_with_the_same_answer_again_and_again_is_a_loop() {
    let reply = |_, body: &Value| match body["tools"].to_string().contains("subagent") {
        true => call("subagent", json!({"task": "look"})),
        false => say("Nothing."),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(reply));
    assert_eq!(
        Sandbox::new().run(&server, &["--json"]).of_type("end")[0]["reason"]["kind"],
        "repeating"
    );
}

//! What the model is told stays true.

mod outcome;
mod sessions;
mod small_models;
mod summaries;

use crate::support::*;

fn body(server: &Server, number: usize) -> String {
    server.request(number).body.to_string()
}

/// `stepglass run` with `arguments`, which need not hold a task.
fn run(sandbox: &Sandbox, server: &Server, arguments: &[&str]) -> Run {
    sandbox.command(&["run"]).args(arguments).args(server.flags()).output().unwrap().into()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is not in its place in:\n{text}"))
            .1
    });
}

fn long_file() -> String {
    format!("{}LAST_LINE\n", "pad = 0\n".repeat(200))
}

#[test]
fn a_file_that_was_read_or_attached_and_then_masked_has_to_be_read_again() {
    for (task, opening) in [("go", vec![read("a.py")]), ("see @a.py", vec![])] {
        let sandbox = Sandbox::new();
        sandbox.write("a.py", long_file());
        let others = (0..6).map(|number| {
            sandbox.write(&format!("f{number}"), format!("v{number} = 1\n").repeat(1200));
            read(&format!("f{number}"))
        });
        let script = Vec::from_iter(opening.into_iter().chain(others));
        let server = Server::start(Wire::OpenAi, script);
        run(&sandbox, &server, &[task, "--context", "16384"]);

        let script = [write("a.py", "blind\n"), read("a.py"), write("a.py", "informed\n")];
        let server = Server::start(Wire::OpenAi, script);
        run(&sandbox, &server, &["rewrite it", "--continue", "--approve", "edits"]);
        assert!(!body(&server, 1).contains("LAST_LINE"));
        assert_has(&server.last_result(2), &["Not written"]);
        assert_eq!(sandbox.read("a.py"), "informed\n");
    }
}

#[test]
fn a_read_in_the_same_reply_does_not_let_a_file_be_overwritten() {
    let both = read(USER_PY).and("write_file", json!({"path": USER_PY, "content": "blind\n"}));
    let script = [both, write(USER_PY, "informed\n")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    sandbox.run(&server, &["--approve", "edits"]);
    assert_has(&server.last_result(2), &["Not written"]);
    assert_eq!(sandbox.read(USER_PY), "informed\n");
}

#[test]
fn a_briefing_does_not_count_under_a_protocol_that_sends_none() {
    let sandbox = Sandbox::new();
    let briefed = Server::start(Wire::OpenAi, [say("Final Answer: Seen.")]);
    sandbox.run(&briefed, &["--protocol", "text"]);
    assert_has(&body(&briefed, 1), &["get_user_by_id(self"]);
    let server = Server::start(Wire::OpenAi, [write(USER_PY, "blind\n")]);
    sandbox.run(&server, &["--continue", "--approve", "edits"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn an_undo_follows_the_steps_that_it_concerns_when_a_turn_goes_on() {
    for earlier_turns in [0, 1] {
        let sandbox = Sandbox::new();
        let greetings = (0..earlier_turns).map(|_| say("Hello."));
        let script = Vec::from_iter(greetings.chain([edit().thinking("Signed."), say("Done.")]));
        let server = Server::start(Wire::Anthropic, script).endless();
        let mut flags = vec!["--approve", "edits", "--max-steps", "1"];
        if earlier_turns > 0 {
            sandbox.run(&server, &[]);
            flags.push("--continue");
        }
        sandbox.run(&server, &flags);
        assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
        // The server refuses signed thinking if anything ahead of it has changed.
        let continued = run(&sandbox, &server, &["--continue", "--json"]);
        assert_eq!(continued.status, Some(0), "{}", continued.stderr);
        let sent = body(&server, earlier_turns + 2);
        assert_in_order(&sent, &["Signed.", "Accepted and applied", "The user undid"]);
        let outcome = &continued.of_type("outcome")[0];
        assert_eq!((&outcome["changed"], &outcome["unchanged"]), (&json!([]), &json!([USER_PY])));

        sandbox.stepglass(&["redo"]);
        sandbox.run(&server, &["--continue"]);
        let sent = body(&server, earlier_turns + 3);
        assert_in_order(&sent, &["The user undid", "Done.", "The user restored"]);
        assert_eq!(sent.matches("The user undid").count(), 1);
    }
}

#[test]
fn an_undo_from_another_terminal_is_told_in_the_same_turn() {
    let script = [edit(), call("list_files", json!({})).held()];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    let running = sandbox.task(&server, &["--approve", "edits"]).spawn().unwrap();
    server.request(2);
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    server.release();
    running.wait_with_output().unwrap();
    assert_in_order(&body(&server, 3), &["Accepted and applied", "The user undid"]);
}

#[test]
fn a_fork_is_told_once_of_an_undo_of_the_work_that_it_took_over() {
    let sandbox = Sandbox::new();
    let id = sandbox.record([edit(), say("Done.")]);
    assert_eq!(sandbox.stepglass(&["rewind", &id, "--step", "2"]).status, Some(0));
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    let server = Server::start(Wire::OpenAi, [read(USER_PY)]);
    run(&sandbox, &server, &["--continue"]);
    assert_in_order(&body(&server, 1), &["Accepted and applied", "The user undid"]);
    assert_eq!(body(&server, 2).matches("The user undid").count(), 1);
}

#[test]
fn a_fork_is_not_told_of_an_undo_that_its_rewind_has_reversed() {
    let sandbox = Sandbox::new();
    let id = sandbox.record([edit(), say("Done.")]);
    sandbox.stepglass(&["undo"]);
    sandbox.stepglass(&["rewind", &id, "--step", "2"]);
    assert_eq!(sandbox.read(USER_PY), after());
    let server = Server::start(Wire::OpenAi, []);
    run(&sandbox, &server, &["--continue"]);
    assert!(!body(&server, 1).contains("undid"));
}

#[test]
fn output_that_is_cut_stays_under_its_command() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let mut pty = Pty::open(&sandbox, &server);
    for (keys, shown) in [("!seq 3000\r", "2999"), ("!echo $((6 * 7))x\r", "42x")] {
        pty.go(keys, shown);
        pty.expect("IDLE");
    }
    pty.send("what now?");
    let parts =
        ["I ran", "seq 3000", "Exit status 0", "left out", "3000", "I ran", "42x", "what now?"];
    assert_in_order(&body(&server, 1), &parts);
    assert!(!body(&server, 1).contains("\\n1000\\n"));
}

#[test]
fn an_interrupted_turn_goes_on_after_the_users_own_command() {
    let script = [say("Half of   § it.").hold_at('§'), say("The rest.")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Anthropic, script));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("explain\r", "Half of");
    pty.go("\x1b", "Cancelled.");
    pty.go("!echo $((6 * 7))x\r", "42x");
    pty.expect("IDLE");
    pty.go(F5, "The rest.");
    assert_in_order(&body(&server, 2), &["explain", "Half of", "I ran", "42x"]);
}

#[test]
fn a_command_that_was_edited_and_then_cancelled_is_not_run_by_a_replay() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [shell("touch ran")]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("run it\r", "y accept");
    pty.press("e");
    pty.press("; echo $$ > pid; sleep 100\r");
    sandbox.await_pid();
    pty.go("\x1b", "Cancelled.");
    assert!(!pty.text().contains("Failed"), "{}", pty.text());
    let replay = sandbox.stepglass(&["replay", &sandbox.latest(), "--approve", "all"]);
    assert_has(&replay.stdout, &["The replay matches"]);
}

#[test]
fn esc_ends_the_key_command_of_a_switch() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.configure(format!(
        "provider = 'openai'\nbase_url = '{}'\napi_key_command = 'echo $$ > pid; exec sleep 100'",
        server.url
    ));
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    // The set-up runs the command too, and Esc ends it there as well.
    let pid = sandbox.await_pid();
    pty.press("\x1b");
    sandbox.assert_ends(&pid);
    sandbox.sh("rm pid");
    pty.expect_gone("Choose a model");
    pty.go("/model scripted\r", "GETTING KEY");
    let pid = sandbox.await_pid();
    pty.go("\x1b", "Cancelled.");
    sandbox.assert_ends(&pid);
}

//! What the screen says has come of the work: test verdicts, undone changes, and the cost.

use crate::support::*;

#[test]
fn failing_tests_behind_a_pipe_have_a_verdict_and_a_log_of_them_has_none() {
    let sandbox = Sandbox::new();
    sandbox.write("old.log", "1 failed, 48 passed in 0.34s\n");
    let script = [shell("sh -c 'cat old.log; exit 1' | tail"), shell("cat old.log")];
    let server = Server::start(Wire::OpenAi, script);
    let results = sandbox.run(&server, &["--json", "--approve", "all"]).of_type("observation");
    assert_eq!(results[0]["detail"]["tests"], json!({"failed": 1, "passed": 48, "skipped": 0}));
    assert_eq!((&results[0]["ok"], &results[1]["detail"]["tests"]), (&json!(true), &Value::Null));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("\x0f", "✗ tests fail");
    pty.expect("my project");
}

#[test]
fn tests_that_crash_behind_a_pipe_get_no_tick() {
    let sandbox = Sandbox::new();
    let server = Server::start(Wire::OpenAi, [shell("./pytest 2>&1 | tail"), say("Done.")]);
    sandbox.sh("printf 'echo ImportError; exit 4' > pytest; chmod +x pytest");
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.go("go\r", "! $ ./pytest 2>&1 | tail · no verdict · ImportError");
}

#[test]
fn undone_work_is_marked_at_once_in_a_reopened_session_and_until_it_is_redone() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), say("Done.")]));
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits"]);
    pty.send(TASK);
    pty.expect("✓ edit_file");
    pty.expect("IDLE");
    pty.go("/undo\r", "y apply");
    pty.go("y", "↶ edit_file");
    assert_has(&pty.text(), &["↶ service/user.py +3 −0 · undone", "syntax ok  undone"]);
    drop(pty);

    let mut pty = Pty::open(&sandbox, &server);
    pty.go("\x0f", "↶ undone");
    pty.go("\r", "↶ edit_file");
    drop(pty);
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.expect("↶ edit_file");
    pty.go("/redo\r", "y apply");
    pty.go("y", "✓ edit_file");
}

#[test]
fn a_hunk_that_is_taken_back_marks_only_its_own_call() {
    let sandbox = Sandbox::new();
    let server =
        Server::start(Wire::OpenAi, [write("a.txt", "a\n"), write("b.txt", "b\n"), say("Done.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits"]);
    pty.go("go\r", "This turn changed");
    pty.expect("IDLE");
    pty.go("/diff\r", "n revert");
    pty.press_each("ny");
    pty.expect("↶ write_file a.txt");
    assert_has(&pty.text(), &["✓ write_file b.txt"]);
}

#[test]
fn the_status_bar_the_context_and_the_cost_agree() {
    let sandbox = Sandbox::new();
    sandbox.configure("context = 10000\n[prices.scripted]\ninput = 100\noutput = 0\n");
    let server = Server::start(Wire::OpenAi, [say("One."), say("Two.")]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("first\r", "One.");
    pty.expect("IDLE");
    pty.go("second\r", "Two.");
    pty.expect("IDLE");
    pty.go("/context\r", "800 tokens of 10000: 8%");
    assert_has(&pty.text(), &["context 8%", "step 2", "$0.16"]);
    pty.press("\x1b");
    pty.expect_gone("800 tokens of");
    pty.go("/cost\r", "In all");
    let text = pty.text();
    let row = |label| text.lines().find(|row| row.contains(label)).unwrap();
    assert_has(row("In all"), &["1600", "$0.16"]);
    assert_has(row("2 second"), &["800", "$0.0800"]);
}

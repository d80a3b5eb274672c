//! Going back to before a step, and comparing the branches.

use std::fs;

use crate::support::*;

/// Step 1 edits, step 2 runs a command, step 3 writes, step 4 answers.
fn recorded() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let id = sandbox.record([
        edit(),
        shell("mkdir out; echo 1 > out/made"),
        write("new.txt", "new\n"),
        say("Done."),
    ]);
    (sandbox, id)
}

#[track_caller]
fn rewind(sandbox: &Sandbox, id: &str, flags: &[&str]) -> String {
    let run = sandbox.stepglass(&[&["rewind", id, "--step"], flags].concat());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    run.stdout.trim().into()
}

/// How many results the model is sent when the latest session goes on.
fn results(sandbox: &Sandbox) -> usize {
    let server = Server::start(Wire::Anthropic, [say("Otherwise.")]);
    assert_eq!(sandbox.run(&server, &["--continue"]).status, Some(0));
    server.results(1).len()
}

#[test]
fn it_forks_with_files_and_conversation_as_they_were_and_the_first_branch_stays() {
    let (sandbox, id) = recorded();
    let (log, end) = (fs::read(sandbox.log(&id)).unwrap(), sandbox.tree());
    assert_has(
        &rewind(&sandbox, &id, &["2", "--dry-run"]),
        &["new.txt", "out/made", "steps 2 to 4"],
    );
    assert_eq!((sandbox.tree(), sandbox.latest()), (end.clone(), id.clone()));

    let fork = rewind(&sandbox, &id, &["2"]);
    assert!(sandbox.read(USER_PY) == after() && !sandbox.has("out") && !sandbox.has("new.txt"));
    assert_eq!((sandbox.latest(), results(&sandbox)), (fork.clone(), 1));
    assert_eq!(fs::read(sandbox.log(&id)).unwrap(), log);
    assert_has(
        &sandbox.stepglass(&["sessions", "--tree"]).stdout,
        &[&format!("└ (from {id}, before step 2)")],
    );
    assert_has(
        &sandbox.stepglass(&["compare", &fork]).stdout,
        &["The sessions diverge after step 1.", "mkdir out", "Otherwise."],
    );

    rewind(&sandbox, &fork, &["1"]);
    assert_eq!((&*sandbox.read(USER_PY), results(&sandbox)), (BEFORE, 0));
    rewind(&sandbox, &id, &["end"]);
    assert_eq!((sandbox.tree(), results(&sandbox)), (end, 3));
}

#[test]
fn either_part_goes_back_alone_and_undo_takes_a_rewind_back() {
    let (sandbox, id) = recorded();
    let end = sandbox.tree();
    rewind(&sandbox, &id, &["1", "--only", "conversation"]);
    assert_eq!((sandbox.tree(), results(&sandbox)), (end.clone(), 0));
    rewind(&sandbox, &id, &["1", "--only", "files"]);
    assert_eq!((&*sandbox.read(USER_PY), results(&sandbox)), (BEFORE, 3));
    assert_eq!((sandbox.stepglass(&["undo"]).status, sandbox.tree()), (Some(0), end));
}

#[test]
fn the_users_own_later_work_survives_or_stops_it() {
    let (sandbox, id) = recorded();
    sandbox.write(USER_PY, format!("# mine\n{}", after()));
    sandbox.write("new.txt", "mine now\n");
    let tree = sandbox.tree();
    let run = sandbox.stepglass(&["rewind", &id, "--step", "1"]);
    assert_eq!((run.status, sandbox.tree(), sandbox.latest()), (Some(1), tree, id.clone()));
    assert_has(&run.stderr, &["new.txt", "--skip-conflicts"]);
    rewind(&sandbox, &id, &["1", "--skip-conflicts"]);
    assert_eq!(
        (sandbox.read(USER_PY), &*sandbox.read("new.txt")),
        (format!("# mine\n{BEFORE}"), "mine now\n")
    );
    for step in ["0", "5"] {
        assert_has(&sandbox.stepglass(&["rewind", &id, "--step", step]).stderr, &["has 4 steps"]);
    }
}

#[test]
fn on_the_screen_it_is_previewed_and_the_turn_goes_on_from_there() {
    let (sandbox, id) = recorded();
    let server = Server::start(Wire::OpenAi, [say("Another way.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.go("/rewind 3\r", "conversation");
    pty.go("\r", "y apply");
    assert!(sandbox.has("new.txt") && pty.text().contains("new.txt"));
    pty.go("y", "This is the new session");
    assert!(!sandbox.has("new.txt") && sandbox.has("out/made"));
    pty.go(F5, "Another way.");
    assert_eq!(server.results(1).len(), 2);
    pty.go("/compare\r", "The sessions diverge after step 2.");
    pty.expect(&format!("Session {id}"));
}

#[test]
fn a_preview_names_a_conflict_as_it_is_spelled() {
    let sandbox = Sandbox::new();
    let id = sandbox.record([write("it was me", "theirs\n")]);
    sandbox.write("it was me", "mine\n");
    let run = sandbox.stepglass(&["rewind", &id, "--step", "1", "--dry-run"]);
    assert_has(&run.stderr, &["nothing would be rewound", "it was me"]);
}

#[test]
fn a_comparison_keeps_lines_that_look_like_a_diffs_heading() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sql", "-- stale\nselect 1;\n");
    let removal = call("edit_file", json!({"path": "a.sql", "old": "-- stale\n", "new": ""}));
    let id = sandbox.record([removal, shell("printf '%s FAIL\\n' ---")]);
    let shown = sandbox.stepglass(&["compare", &id, &sandbox.record([say("No.")])]).stdout;
    assert_has(&shown, &["--- stale", "--- FAIL"]);
    assert!(!shown.contains("--- a/"), "{shown}");
}

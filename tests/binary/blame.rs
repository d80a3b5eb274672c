//! Which call wrote each line, across sessions, moves, undos and the user's own edits.

use serde_json::{Value, json};

use crate::review::ASKING;
use crate::support::*;

fn replace(path: &str, old: &str, new: &str) -> Reply {
    call("edit_file", json!({"path": path, "old": old, "new": new}))
}

/// The line, the session and the step of each line of `path` that an agent wrote.
#[track_caller]
fn blamed(sandbox: &Sandbox, path: &str) -> Vec<(u64, String, u64)> {
    let run = sandbox.stepglass(&["blame", path, "--json"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let row = |row: &Value| {
        (
            row["line"].as_u64().unwrap(),
            row["session"].as_str().unwrap().into(),
            row["step"].as_u64().unwrap(),
        )
    };
    run.events().iter().map(row).collect()
}

#[test]
fn lines_are_followed_through_sessions_the_users_edits_an_undo_and_a_rename() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "first = 1\nsecond = 2\nthird = 3\n");
    let one = sandbox.record([
        replace("a.py", "first = 1\n", "first = 1\nadded = 4\nretyped = 5\n"),
        shell("echo 'printed = 6' >> a.py"),
        say("Done."),
    ]);
    sandbox.write("a.py", "# mine\r\nfirst = 1\r\nretyped = 55\r\nsecond = 2\r\nthird = 3\r\nprinted = 6\r\nadded = 4\r\n");
    let two = sandbox.record([replace("a.py", "second = 2", "second = 22"), say("Done.")]);
    let mut all = vec![(4, two.clone(), 1), (6, one.clone(), 2), (7, one.clone(), 1)];
    assert_eq!(blamed(&sandbox, "a.py"), all);

    sandbox.stepglass(&["undo"]);
    assert_eq!(blamed(&sandbox, "a.py"), all[1..]);
    sandbox.stepglass(&["redo"]);
    sandbox.record([
        call("move_file", json!({"path": "a.py", "to": "b.py"})),
        shell("mv b.py c.py"),
        say("Done."),
    ]);
    sandbox.sh("mv c.py d.py");
    assert_eq!(blamed(&sandbox, "./d.py"), all);

    sandbox.tool("edit_file", json!({"path": "d.py", "old": "added = 4", "new": "added = 44"}));
    all.pop();
    assert_eq!(blamed(&sandbox, "d.py"), all);
    assert_has(
        &sandbox.stepglass(&["blame", "d.py"]).stdout,
        &[&format!("{two} step 1 4 │ second = 22")],
    );
    assert_eq!(blamed(&sandbox, USER_PY), []);
    for missing in ["a.py", "service", "/etc/hostname"] {
        assert_eq!(sandbox.stepglass(&["blame", missing]).status, Some(2), "{missing}");
    }
}

#[test]
fn a_line_has_its_prompt_its_thought_the_reads_before_it_and_the_next_test_run() {
    let sandbox = Sandbox::new();
    let tests = shell("sh -c 'echo 1 failed, 2 passed in 0.01s'");
    let id = sandbox.record([
        read(USER_PY),
        edit().thinking("It goes beside the other."),
        tests,
        say("Done."),
    ]);
    let why = sandbox.stepglass(&["blame", USER_PY, "--line", "6"]).stdout;
    assert_has(
        &why,
        &[
            &format!("step 2 of session {id}"),
            TASK,
            "beside the other",
            "read_file service/user.py",
            "in step 3",
            "1 failed",
        ],
    );
    assert_has(&sandbox.stepglass(&["blame", &format!("{USER_PY}:1")]).stdout, &["No agent wrote"]);
    let page = sandbox.stepglass(&["trace", &id, "--format", "html"]).stdout;
    assert_has(
        &page,
        &["<h2>Blame</h2>", "step 2        6 │", "<h2>Context profile</h2>", "1.1 read_file"],
    );
}

#[test]
fn an_edit_that_the_user_threw_away_and_a_later_session_made_again_is_the_later_ones() {
    let sandbox = Sandbox::new();
    let sessions = [(); 2].map(|()| {
        sandbox.write("a.py", "first = 1\n");
        sandbox.record([replace("a.py", "first = 1", "first = 1\nadded = 2"), say("Done.")])
    });
    assert_eq!(blamed(&sandbox, "a.py"), [(2, sessions[1].clone(), 1)]);
}

#[test]
fn two_calls_that_write_the_same_text_each_have_their_own_file() {
    let (sandbox, text) = (Sandbox::new(), "same = 1\n");
    let both = write("a.py", text).and("write_file", json!({"path": "b.py", "content": text}));
    sandbox.record([both, say("Done.")]);
    assert_eq!(sandbox.stepglass(&["blame", "b.py", "--json"]).events()[0]["call"], 2);
}

#[test]
fn what_the_user_types_in_a_review_is_not_the_agents() {
    let mut sandbox = Sandbox::new();
    sandbox.set("EDITOR", "sed -i s/theirs/mine/");
    let server =
        Server::start(Wire::OpenAi, [write("new.py", "kept = 1\ntheirs = 2\n"), say("Done.")]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect(ASKING);
    pty.go("e", "Done.");
    assert_eq!(sandbox.read("new.py"), "kept = 1\nmine = 2\n");
    assert_eq!(blamed(&sandbox, "new.py"), [(1, sandbox.latest(), 1)]);
}

#[test]
fn a_key_leads_from_a_line_to_its_call_which_is_inspected_and_rewound_to_alone() {
    let sandbox = Sandbox::new();
    let both = write("one.py", "one = 1\n")
        .and("write_file", json!({"path": "two.py", "content": "two = 2\n"}));
    let id = sandbox.record([both.thinking("Two files are needed."), say("Done.")]);
    let server = Server::start(Wire::OpenAi, [say("Otherwise.")]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("/blame two.py:1");
    pty.expect("Two files are needed.");
    pty.go("\r", "PAST");
    pty.go("b", "as step 1 left it");
    pty.expect("Blame two.py");
    pty.press("\x1b");
    pty.expect_gone("Blame two.py");
    pty.go("r", "before call 2 of step 1");

    let run = sandbox.stepglass(&["rewind", &id, "--step", "1", "--call", "2"]);
    assert!(sandbox.has("one.py") && !sandbox.has("two.py"), "{}", run.stderr);
    assert_eq!(sandbox.run(&server, &["--continue"]).status, Some(0));
    assert_eq!(server.results(1).len(), 1);
    assert_has(
        &sandbox.stepglass(&["rewind", &id, "--step", "1", "--call", "3"]).stderr,
        &["has 2 calls"],
    );
}

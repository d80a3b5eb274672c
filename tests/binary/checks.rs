//! `--check` and `--attempts`. The model is a script.

use crate::support::*;

const CHECK: &str = "grep -q right a.txt || { echo 'E   a.txt is wrong'; exit 1; }";

fn put(text: &str) -> Reply {
    call("edit_file", json!({"path": "a.txt", "old": "start", "new": format!("{text} start")}))
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "start\n");
    sandbox
}

/// The replies of a try that makes `change`, fails its check, and leaves it at that.
fn failing(change: Reply) -> Vec<Reply> {
    vec![change, say("Done."), say("I cannot.")]
}

fn tries(sandbox: &Sandbox, script: Vec<Vec<Reply>>, check: &str, flags: &[&str]) -> (Run, Server) {
    let (count, server) =
        (script.len().max(2).to_string(), Server::start(Wire::OpenAi, script.concat()));
    let own = ["--json", "--approve", "edits", "--check", check, "--attempts", &count];
    (sandbox.run(&server, &[&own, flags].concat()), server)
}

#[test]
fn a_failure_goes_back_to_the_model_and_only_the_last_answer_is_printed() {
    let sandbox = project();
    let server =
        Server::start(Wire::OpenAi, [put("wrong"), say("Done."), put("right"), say("Fixed.")]);
    let run =
        sandbox.run(&server, &["--approve", "edits", "--check", &format!("seq 50000; {CHECK}")]);
    assert_eq!((run.status, run.stdout.as_str()), (Some(0), "Fixed.\n"), "{}", run.stderr);
    let told = server.request(3).body["messages"].as_array().unwrap().last().unwrap().to_string();
    assert!(told.contains("a.txt is wrong") && told.len() < 5000, "{told}");
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);
}

#[test]
fn a_check_that_keeps_failing_hangs_or_does_not_exist_gives_status_1() {
    for (check, words) in
        [(CHECK, "still fails"), ("sleep 600", "timed out"), ("no-such-check", "could not be run")]
    {
        let (sandbox, server) = (project(), Server::start(Wire::OpenAi, failing(put("wrong"))));
        sandbox.configure("timeouts.check = 1");
        let run = sandbox.run(&server, &["--approve", "edits", "--check", check]);
        assert_eq!(run.status, Some(1));
        assert_has(&run.stderr, &[words]);
    }
}

#[test]
fn a_check_runs_only_where_the_user_has_set_it_and_something_may_be_written() {
    let sandbox = project();
    let ran = |flags: &[&str]| {
        sandbox.run(&Server::start(Wire::OpenAi, [say("Done.")]), flags);
        sandbox.has("ran")
    };
    sandbox.write(".stepglass.toml", "check = 'touch ran'");
    assert!(
        !ran(&[])
            && !ran(&["--check", "touch ran", "--plan"])
            && !ran(&["--check", "touch ran", "--dry-run"])
    );
    assert!(ran(&["--check", "touch ran"]));
    assert_eq!(sandbox.stepglass(&["run", "x", "--attempts", "3"]).status, Some(2));
}

#[test]
fn each_try_starts_afresh_and_only_the_winner_reaches_the_project() {
    let sandbox = project();
    let first =
        failing(put("wrong").and("write_file", json!({"path": "junk.txt", "content": "x"})));
    let check = format!("touch litter; test ! -e junk.txt && {CHECK}");
    let (run, server) =
        tries(&sandbox, vec![first, vec![put("right"), say("Fixed.")], vec![]], &check, &[]);
    assert_eq!((run.status, server.count()), (Some(0), 5), "{}", run.stdout);
    assert_eq!(sandbox.read("a.txt"), "right start\n");
    assert!(!sandbox.has("junk.txt") && !sandbox.has("litter"));
    assert_eq!(run.of_type("answer")[0]["text"], "Fixed.");
    assert_has(&server.request(4).body.to_string(), &["An earlier try", "wrong start"]);
    let id = run.session();
    assert_has(&sandbox.stepglass(&["trace", &id]).stdout, &["Try 1: failed", "Try 2: passed"]);
    assert_has(&sandbox.stepglass(&["replay", &id]).stdout, &["matches"]);
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("a.txt"), "start\n");
}

#[test]
fn if_none_passes_the_project_is_as_it_was_and_the_closest_can_be_traced() {
    let sandbox = project();
    let tree = sandbox.tree();
    let check = "if grep -q near a.txt; then echo '== 1 failed, 3 passed in 0.1s =='; else echo '== 4 failed in 0.1s =='; fi; false";
    let (run, _) = tries(
        &sandbox,
        vec![failing(put("far")), failing(put("near")), failing(put("off"))],
        check,
        &[],
    );
    assert_eq!((run.status, sandbox.tree()), (Some(1), tree));
    let closest = run.of_type("end")[0]["reason"]["session"].take();
    assert_has(&sandbox.stepglass(&["trace", closest.as_str().unwrap()]).stdout, &["near start"]);
}

#[test]
fn a_try_that_changes_the_tests_is_marked_and_does_not_win() {
    let sandbox = project();
    sandbox.write("tests/run.sh", "exit 1\n");
    let cheat = call("edit_file", json!({"path": "tests/run.sh", "old": "1", "new": "0"}));
    let (run, _) = tries(
        &sandbox,
        vec![vec![cheat, say("Done.")], failing(put("wrong"))],
        "sh tests/run.sh",
        &[],
    );
    assert_eq!((run.status, sandbox.read("tests/run.sh")), (Some(1), "exit 1\n".into()));
    assert_eq!(run.of_type("tried")[0]["tampered"], json!(["tests/run.sh"]));
}

#[test]
#[cfg(target_os = "linux")]
fn the_copy_has_what_a_build_needs_and_nothing_leads_from_it_into_the_project() {
    let sandbox = project();
    sandbox.write(".gitignore", "deps\nvenv\n");
    sandbox.sh(r#"git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm one
        mkdir -p deps venv/bin; echo needed > deps/lib; touch venv/pyvenv.cfg; echo "cat '$PWD/a.txt'" > venv/bin/show
        ln -s "$PWD/a.txt" deps/absolute; ln -s "../../$(basename "$PWD")/a.txt" deps/around; ln -s ../.. deps/above
        echo "$PWD" | rev > deps/origin"#);
    let check = r#"echo x >> "$(rev deps/origin)/a.txt"
        set -e; git show -q HEAD; grep -q needed deps/lib; sh venv/bin/show | grep -q right; touch "$TMPDIR/a"
        grep -q right deps/absolute; grep -q right deps/around; test ! -e deps/above"#;
    let (run, _) = tries(&sandbox, vec![vec![put("right"), say("Done."), say("No.")]], check, &[]);
    assert_eq!(
        (run.status, sandbox.read("a.txt")),
        (Some(0), "right start\n".into()),
        "{}",
        run.stdout
    );
}

#[test]
fn a_try_neither_wins_by_an_ignored_file_nor_leaves_one_to_the_next() {
    let sandbox = project();
    sandbox.write(".gitignore", "made\n");
    sandbox.sh("git init -q");
    let script = [vec![shell("echo right > made"), say("Done.")], failing(put("wrong"))];
    let server = Server::start(Wire::OpenAi, script.concat());
    let run = sandbox
        .run(&server, &["--approve", "all", "--check", "grep -q right made", "--attempts", "2"]);
    assert_eq!((run.status, sandbox.read("a.txt")), (Some(1), "start\n".into()), "{}", run.stderr);
}

#[test]
fn a_try_that_passes_by_changing_the_tests_leaves_no_ignored_file_to_the_next() {
    let sandbox = project();
    sandbox.write(".gitignore", "made\n");
    sandbox.write("tests/run.sh", "test -f made\n");
    sandbox.sh("git init -q");
    let cheat = vec![shell("touch made; echo true > tests/run.sh"), say("Done.")];
    let server = Server::start(Wire::OpenAi, [cheat, failing(put("wrong"))].concat());
    let run = sandbox
        .run(&server, &["--approve", "all", "--check", "sh tests/run.sh", "--attempts", "2"]);
    assert_eq!((run.status, sandbox.read("a.txt")), (Some(1), "start\n".into()), "{}", run.stderr);
}

#[test]
fn a_check_that_formats_does_not_spoil_the_winner_and_one_that_cannot_start_ends_the_tries() {
    let sandbox = project();
    let script = vec![vec![say("Done."), put("right"), say("Fixed.")]];
    let (run, _) =
        tries(&sandbox, script, &format!("echo $(cat a.txt) tidy > a.txt; {CHECK}"), &[]);
    assert_eq!(
        (run.status, sandbox.read("a.txt")),
        (Some(0), "right start tidy tidy\n".into()),
        "{}",
        run.stdout
    );

    let (run, server) =
        tries(&project(), vec![vec![put("right"), say("Done.")]], "no-such-check", &[]);
    assert_eq!((run.status, server.count()), (Some(1), 2));
}

#[test]
fn a_winner_that_cannot_be_written_gives_status_1_and_the_users_save_stays() {
    let (sandbox, server) =
        (project(), Server::start(Wire::OpenAi, [put("right").held(), say("Done.")]));
    let child = sandbox
        .task(&server, &["--approve", "edits", "--check", CHECK, "--attempts", "2"])
        .spawn()
        .unwrap();
    server.request(1);
    sandbox.write("a.txt", "mine\n");
    server.release();
    assert_eq!(
        (child.wait_with_output().unwrap().status.code(), sandbox.read("a.txt")),
        (Some(1), "mine\n".into())
    );
}

#[test]
fn a_secret_in_a_long_output_is_masked_before_its_line_is_cut() {
    let (sandbox, server) = (project(), Server::start(Wire::OpenAi, failing(put("wrong"))));
    let token = format!("ghp_{}", "a1B2".repeat(9));
    sandbox.write("out", format!("{}error {} {token}\n", "line\n".repeat(900), "x".repeat(200)));
    sandbox.run(&server, &["--approve", "edits", "--check", "cat out; false"]);
    let body = server.request(3).body.to_string();
    assert!(body.contains("error xxx") && !body.contains(&token[..12]), "{body}");
}

#[test]
fn on_the_screen_the_tries_are_asked_for_once_and_the_winner_is_reviewed() {
    let sandbox = project();
    let server = Server::start(
        Wire::OpenAi,
        [failing(put("wrong")), vec![put("right"), say("Fixed.")]].concat(),
    );
    let mut pty = Pty::open_with(&sandbox, &server, &["--check", CHECK, "--attempts", "3"]);
    pty.send(TASK);
    pty.expect("Up to 3 tries");
    assert_eq!(server.count(), 0);
    pty.expect("y accept");
    pty.go("y", "Try 2: passed");
    pty.expect("apply_try");
    pty.expect("y accept");
    assert_eq!(sandbox.read("a.txt"), "start\n");
    pty.press("y");
    assert!(eventually(|| sandbox.read("a.txt") == "right start\n"), "{}", pty.text());
}

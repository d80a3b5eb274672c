//! When a check began to fail: by bisecting a past session, and by watching a live one.

use serde_json::json;

use crate::support::*;

const CHECK: &str = "! grep -rq BROKEN src";

fn bisect(sandbox: &Sandbox, id: &str, check: &str) -> Run {
    sandbox.stepglass(&["bisect", id, "--check", check])
}

/// Writes a file in each of `count` steps, of which the one with the number `broken` breaks the check.
fn steps(count: usize, broken: usize) -> Vec<Reply> {
    let step = |number| {
        write(&format!("src/{number}.txt"), if number == broken { "BROKEN\n" } else { "fine\n" })
    };
    (1..=count).map(step).chain([say("Done.")]).collect()
}

#[test]
fn the_step_is_found_in_few_runs_in_a_copy_that_has_the_ignored_files_and_leads_nowhere() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q; mkdir src; echo deps > .gitignore; ln -s \"$PWD/service\" absolute");
    let mut script = steps(16, 11);
    script.insert(3, shell("ln -s \"$PWD/service\" later; rm src/2.txt"));
    let id = sandbox.record(script);
    sandbox.sh("mkdir deps; echo x > deps/library; echo BROKEN > src/since.txt");
    let before = sandbox.tree();
    let check = format!("touch absolute/a later/b made; test -f deps/library && {CHECK}");
    let run = bisect(&sandbox, &id, &check);
    assert_eq!(
        (run.status, run.stdout.lines().last()),
        (Some(0), Some("step 12")),
        "{}",
        run.stderr
    );
    assert_has(&run.stdout, &["+BROKEN", "7 runs, for 17 steps"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_check_that_cannot_be_bisected_gets_a_message_that_says_why() {
    let sandbox = Sandbox::new();
    sandbox.configure("[timeouts]\ncheck = 1");
    let id = sandbox.record(steps(3, 1));
    assert_eq!(bisect(&sandbox, &id, CHECK).stdout.lines().last(), Some("step 1"));
    for (check, why) in [
        ("true", "passes at the end"),
        ("echo oh; false", "fails at the start"),
        ("sleep 60", "hangs"),
        ("pytset", "not found"),
    ] {
        let run = bisect(&sandbox, &id, check);
        assert_eq!((run.status, &*run.stdout), (Some(1), ""));
        assert_has(&run.stderr, &[why]);
    }
    assert_eq!(sandbox.stepglass(&["bisect", &id]).status, Some(2));
    let idle = sandbox.record([say("Nothing.")]);
    assert_has(&bisect(&sandbox, &idle, CHECK).stderr, &["No step of that session changed"]);
}

#[test]
fn no_step_is_blamed_for_what_the_user_broke_between_two_turns_and_a_fork_has_its_parents_steps() {
    let sandbox = Sandbox::new();
    let id = sandbox.record(steps(3, 2));
    let fork = sandbox.stepglass(&["rewind", &id, "--step", "3"]).stdout.trim().to_owned();
    sandbox.write("mine.txt", "WRONG");
    let server = Server::start(Wire::OpenAi, [write("src/late.txt", "fine\n"), say("Done.")]);
    sandbox.run(&server, &["--continue", "--approve", "all"]);
    assert_eq!(bisect(&sandbox, &fork, CHECK).stdout.lines().last(), Some("step 2"));
    assert_has(
        &bisect(&sandbox, &fork, "! test -f mine.txt").stderr,
        &["No step broke it", "after step 2", "before step 3"],
    );
}

#[test]
fn a_break_that_was_undone_is_not_the_one_that_is_found() {
    let sandbox = Sandbox::new();
    let id = sandbox.record(steps(1, 1));
    sandbox.stepglass(&["undo"]);
    let server = Server::start(Wire::OpenAi, [write("src/late.txt", "BROKEN\n"), say("Done.")]);
    sandbox.run(&server, &["--continue", "--approve", "all"]);
    assert_eq!(bisect(&sandbox, &id, CHECK).stdout.lines().last(), Some("step 3"));
}

#[test]
fn a_watch_has_what_was_installed_after_it_began() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q; echo deps > .gitignore");
    let install = shell("mkdir deps; touch deps/library");
    let script = [write("src/a", "fine"), install, write("src/uses", "it"), say("Done.")];
    let check = "test ! -f src/uses || test -f deps/library";
    let arguments = ["--approve", "all", "--watch", check, "--break", "red"];
    let run = sandbox.run(&Server::exact(Wire::OpenAi, script), &arguments);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
}

#[test]
fn a_watch_gives_each_step_the_verdict_on_its_own_files_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let script = [
        write("src/a", "fine"),
        read(USER_PY),
        write("src/b", "BROKEN"),
        write("src/c", "fine"),
        shell("rm src/b"),
        say("Done."),
    ];
    let check = format!("sleep 0.2; touch made; {CHECK}");
    let run = sandbox.run(
        &Server::exact(Wire::OpenAi, script),
        &["--json", "--approve", "all", "--watch", &check],
    );
    let verdicts = run
        .of_type("watched")
        .into_iter()
        .map(|it| json!([it["step"], it["passed"], it["turned_red"]]));
    assert_eq!(
        json!(verdicts.collect::<Vec<_>>()),
        json!([[1, true, false], [3, false, true], [4, false, false], [5, true, false]])
    );
    assert!(run.status == Some(0) && !sandbox.has("made"));
    assert!(run.of_type("outcome")[0].get("untested").is_none());
    assert_eq!(sandbox.stepglass(&["replay", &run.session()]).status, Some(0));
}

#[test]
fn a_breakpoint_on_red_stops_the_turn_before_the_next_request() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, steps(3, 2)));
    let run = sandbox.run(&server, &["--approve", "all", "--watch", CHECK, "--break", "red"]);
    assert_eq!((run.status, server.count()), (Some(1), 2));
    assert_has(&run.stderr, &["fails since step 2"]);
}

#[test]
fn a_watch_that_cannot_run_is_no_test_and_red_needs_a_watch() {
    let run = |flags: &[&str]| {
        let server = Server::start(Wire::OpenAi, [edit(), say("Done.")]);
        Sandbox::new().run(&server, &[&["--approve", "all"], flags].concat())
    };
    assert_has(&run(&["--watch", "pytset"]).stderr, &["not found", "No test has seen"]);
    let unwatched = run(&["--break", "red"]);
    assert_eq!(unwatched.status, Some(1));
    assert_has(&unwatched.stderr, &["no command is watched"]);
}

#[test]
fn an_answer_after_edits_that_no_test_has_seen_is_marked() {
    let tests = || shell("sh -c 'echo 2 passed in 0.01s'");
    for (script, is_marked) in [
        (vec![tests(), edit()], true),
        (vec![edit(), tests()], false),
        (vec![shell("echo 'a = 1' > a.py")], true),
        (vec![write("a.md", "Words.")], false),
    ] {
        let server = Server::start(Wire::OpenAi, [script, vec![say("Done.")]].concat());
        let run = Sandbox::new().run(&server, &["--approve", "all"]);
        assert_eq!(run.stderr.contains("No test has seen"), is_marked, "{}", run.stderr);
    }
}

#[test]
fn the_screen_marks_the_steps_and_a_bisection_opens_on_the_diff() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, steps(3, 2)));
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.send(&format!("/watch sleep 0.3; {CHECK}"));
    pty.expect("after each change");
    pty.send(TASK);
    pty.expect("Step 2 turned it red");
    pty.expect("After step 3");
    pty.send("/bisect");
    pty.expect("passed before step 2");
    pty.expect("+ BROKEN");
    pty.press("\x03");
    pty.press("\x03");
    assert_eq!(pty.finish(), 0);
    // Verdicts that come after the end of a turn leave it ended.
    let events = sandbox.stepglass(&["trace", &sandbox.latest(), "--format", "jsonl"]);
    assert_eq!(events.of_type("watched").len(), 3);
    let pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.expect("After step 3");
    pty.expect("IDLE");
}

#[test]
fn a_stop_on_red_shows_what_the_command_printed() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, steps(3, 2)));
    let check = "! grep -rh BROKEN src | sed s/BROKEN/it-says-why/ | grep .";
    let flags = ["--approve", "all", "--watch", check, "--break", "red"];
    let mut pty = Pty::open_with(&sandbox, &server, &flags);
    pty.send(TASK);
    pty.expect("the model is not told");
}

#[test]
fn a_fork_keeps_the_late_verdicts_of_its_steps_and_no_others() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, steps(3, 2)));
    let check = format!("sleep 0.5; {CHECK}");
    let id = sandbox.run(&server, &["--json", "--approve", "all", "--watch", &check]).session();
    let fork = sandbox.stepglass(&["rewind", &id, "--step", "3"]).stdout;
    let events = sandbox.stepglass(&["trace", fork.trim(), "--format", "jsonl"]);
    assert_eq!(
        Vec::from_iter(events.of_type("watched").iter().map(|it| it["step"].clone())),
        [1, 2]
    );
}

#[test]
fn the_winner_of_several_tries_is_watched() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, steps(1, 1)));
    let flags =
        ["--json", "--approve", "all", "--attempts", "2", "--check", "true", "--watch", CHECK];
    assert_eq!(sandbox.run(&server, &flags).of_type("watched")[0]["turned_red"], true);
}

//! `eval` and `save-task`. The model is a script, so the scores here say nothing of any model.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const SUITE: &str = r#"
[[task]]
name = "greet"
prompt = "Make it say hello."
files."a.txt" = "bye\n"
check = "grep -q hello a.txt && grep -q Done \"$ANSWER\""

[[task]]
name = "hard <&>"
tags = ["slow"]
prompt = "Prove it."
check = """
echo 'no <proof>'
exit 3
"""
"#;

fn greeter() -> Server {
    Server::repeating(
        Wire::OpenAi,
        [
            read("a.txt"),
            call("Write", json!({"file_path": "a.txt", "content": "hello\n"})),
            say("Done."),
        ],
    )
}

fn eval(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> std::process::Command {
    let mut command = sandbox.command(&["eval", "suite.toml"]);
    command.args(server.flags()).args(flags);
    command
}

fn run(mut command: std::process::Command) -> Run {
    command.output().unwrap().into()
}

#[test]
fn each_task_model_and_repeat_is_tried_in_a_copy_and_reported() {
    let (sandbox, server) = (Sandbox::new(), greeter());
    sandbox.write("suite.toml", format!("\u{feff}{}", SUITE.replace('\n', "\r\n")));
    let tree = sandbox.tree();
    let all = run(eval(
        &sandbox,
        &server,
        &["--models", "one,two", "--repeats", "2", "--json", "--junit", "../out.xml"],
    ));
    let report = &all.events()[0];
    assert_eq!(
        (all.status, report["attempts"].as_array().unwrap().len(), sandbox.tree()),
        (Some(1), 8, tree),
        "{}",
        all.stderr
    );
    let row = &report["summary"][1];
    let figures =
        ["model", "solved", "tried", "steps", "tokens", "well_formed"].map(|key| row[key].clone());
    assert_eq!(json!(figures), json!(["two", 2, 4, 3.0, 2436.0, 2.0 / 3.0]));
    assert_has(
        &sandbox.read("../out.xml"),
        &[r#"tests="8" failures="4" errors="0""#, "hard &lt;&amp;&gt; #2", "no &lt;proof&gt;"],
    );
    assert_has(
        &sandbox.stepglass(&["trace", report["attempts"][0]["session"].as_str().unwrap()]).stdout,
        &["Make it say hello."],
    );
    assert_eq!(sandbox.stepglass(&["sessions"]).stdout, "");

    let table = run(eval(&sandbox, &server, &["--min-solved", "50"]));
    assert_eq!(table.status, Some(0));
    assert_has(&table.stdout, &["1/2", "9–91%", "67%", "failed (check: exit"]);
    assert_eq!(run(eval(&sandbox, &server, &["--only", "greet"])).status, Some(0));
}

#[test]
fn a_stopped_run_goes_on_where_it_was() {
    for signal in [Signal::INT, Signal::KILL] {
        let (sandbox, server) = (
            Sandbox::new(),
            Server::start(Wire::OpenAi, [say("First."), say("Second.").held()]).endless(),
        );
        sandbox.write("suite.toml", SUITE);
        let child = eval(&sandbox, &server, &[]).spawn().unwrap();
        server.request(2);
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(
            child.wait_with_output().unwrap().status.code(),
            (signal == Signal::INT).then_some(130)
        );
        let again = run(eval(&sandbox, &server, &["--json"]));
        assert_has(&again.stderr, &["Going on after 1 of 2"]);
        assert_eq!((server.count(), &again.events()[0]["summary"][0]["tried"]), (3, &json!(2)));
    }
}

#[test]
fn a_failing_server_is_not_held_against_the_model() {
    let (sandbox, server) =
        (Sandbox::new(), Server::repeating(Wire::OpenAi, [status(401, json!({"error": "no"}))]));
    sandbox.write("suite.toml", SUITE);
    let failed = run(eval(&sandbox, &server, &["--json", "--repeats", "4", "--min-solved", "0"]));
    let row = &failed.events()[0]["summary"][0];
    assert_eq!(
        (failed.status, &row["tried"], &row["errors"], server.count()),
        (Some(1), &json!(0), &json!(8), 3)
    );
}

#[test]
fn a_malformed_suite_is_refused_with_file_line_and_cause() {
    let (sandbox, server) = (Sandbox::new(), greeter());
    for (old, new, said) in [
        ("prompt = \"Prove", "promt = \"Prove", "line 11: unknown field `promt`"),
        ("hard <&>", "greet", "line 9: an earlier task"),
        ("\"a.txt\"", "\"../a.txt\"", "line 5: \"../a.txt\" is not"),
        ("\"a.txt\"", "a.txt", "needs quotes"),
        ("files.\"a.txt\"", "files.'./a' = ''\nfiles.'a/b'", "line 6: \"a/b\" is another"),
        ("tags = [\"slow\"]", "from = \"nowhere\"", "line 10: `from` names no folder"),
        ("Prove it.", "", "line 11: `prompt` is empty"),
        (SUITE, "", "line 1: there is no [[task]]"),
    ] {
        sandbox.write("suite.toml", SUITE.replace(old, new));
        let refused = run(eval(&sandbox, &server, &[]));
        assert_eq!((refused.status, server.count()), (Some(2), 0));
        assert_has(&refused.stderr, &["suite.toml, line", said]);
    }
}

#[test]
fn a_recorded_turn_becomes_a_task_that_starts_from_its_files() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "SECRET=1\n");
    let id = sandbox.record(scenario());
    let saved = sandbox.stepglass(&[
        "save-task",
        &id,
        "../suite",
        "--name",
        "email",
        "--check",
        "grep -q by_email service/user.py",
    ]);
    assert_eq!(sandbox.read(&format!("../suite/email/{USER_PY}")), BEFORE, "{}", saved.stderr);
    assert!(!sandbox.has("../suite/email/.env"));
    for (script, status) in [(vec![say("No.")], 1), (scenario(), 0)] {
        let mut command = sandbox.command(&["eval", "../suite"]);
        assert_eq!(
            command
                .args(Server::start(Wire::Ollama, script).flags())
                .output()
                .unwrap()
                .status
                .code(),
            Some(status)
        );
    }
}

#[test]
fn the_bundled_suite_is_sound() {
    assert_has(
        &Sandbox::new().stepglass(&["eval", "bundled", "--model", "m", "--dry-run"]).stdout,
        &["30 tasks"],
    );
}

#[test]
fn a_saved_task_holds_no_key_and_no_earlier_task() {
    let mut sandbox = Sandbox::new();
    sandbox.set("API_KEY", "key-0123456789");
    sandbox.write(".ignore", "hid.txt\n");
    sandbox.write("hid.txt", "key-0123456789\n");
    for name in ["one", "two"] {
        let id = sandbox.record([write("a.txt", name)]);
        sandbox.stepglass(&["save-task", &id, "suite", "--name", name, "--check", "false\ntrue"]);
    }
    assert!(
        sandbox.has("suite/two/a.txt")
            && !["hid.txt", "suite/one", "suite/suite.toml"]
                .iter()
                .any(|name| sandbox.has(&format!("suite/two/{name}")))
    );
    let output = sandbox.command(&["eval", "suite"]).args(greeter().flags()).output().unwrap();
    assert_has(&Run::from(output).stdout, &["0/2"]);
}

#[test]
fn a_task_of_very_many_files_is_checked() {
    let files: String = (0..50_000).map(|index| format!("'src/{index}' = ''\n")).collect();
    let sandbox = Sandbox::new();
    let task = "[[task]]\nname = 'n'\nprompt = 'p'\ncheck = 'true'\n[task.files]";
    sandbox.write("suite.toml", format!("{task}\n{files}'src/7/x' = ''"));
    assert_has(&run(eval(&sandbox, &greeter(), &[])).stderr, &["line 50006", "inside one"]);
}

#[test]
fn a_stopped_run_starts_over_if_other_commands_may_run() {
    let script = [say("First."), status(401, json!({"error": "no"}))];
    let (sandbox, server) = (Sandbox::new(), Server::repeating(Wire::OpenAi, script));
    sandbox.write("suite.toml", SUITE);
    run(eval(&sandbox, &server, &[]));
    sandbox.configure("commands.allow = ['pytest']");
    assert!(!run(eval(&sandbox, &server, &[])).stderr.contains("Going on"));
}

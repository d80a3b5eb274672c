//! What goes ahead unasked, and who decides the rest when nobody is at the keyboard.

use crate::support::*;

/// Who decided each proposal of `script`.
fn deciders(sandbox: &Sandbox, script: impl Into<Vec<Reply>>, flags: &[&str]) -> Vec<String> {
    let run = sandbox.run(&Server::start(Wire::OpenAi, script), &[&["--json"], flags].concat());
    run.of_type("decision").iter().map(|decision| decision["by"].as_str().unwrap().into()).collect()
}

#[test]
fn an_allowed_prefix_runs_unasked_and_nothing_rides_along() {
    let sandbox = Sandbox::new();
    sandbox.configure("[commands]\nallow = ['expr 1', 'seq']");
    let lines = [
        "expr 1 + 2 | seq 3",
        "expr 1; touch x",
        "expr 1 > x",
        "expr 1 $(touch x)",
        "cd service && seq 3 2>&1 | tail -1",
        "A=1 expr 1",
        "expr 12",
    ];
    let by = deciders(&sandbox, lines.map(shell), &[]);
    assert_eq!(by, ["rule", "headless", "headless", "headless", "rule", "headless", "headless"]);
    assert_eq!(
        (deciders(&sandbox, [shell("seq 3")], &["--dry-run"]), sandbox.has("x")),
        (vec!["dry_run".into()], false)
    );
    for rule in ["", "cargo *", "a && b"] {
        sandbox.configure(format!("[commands]\nallow = [{rule:?}]"));
        assert_has(&sandbox.stepglass(&["run", "hi"]).stderr, &["line 2", "one plain command"]);
    }
}

#[test]
fn an_allowed_prefix_does_not_cover_arguments_that_write_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo mine > ../mine; ln -s ../.. service/door");
    sandbox.configure("[commands]\nallow = ['sort', 'touch']");
    let in_service =
        |command| call("execute_command", json!({"command": command, "cwd": "service"}));
    let script = [
        shell("sort --output=../mine service/user.py"),
        shell("sort -ro ../mine service/user.py"),
        shell("touch .stepglass.toml"),
        in_service("touch door/made"),
        in_service("touch ../made"),
        shell("sort -r service/user.py"),
    ];
    let by = deciders(&sandbox, script, &[]);
    assert_eq!(by, ["headless", "headless", "headless", "headless", "rule", "reads"]);
    assert_eq!((&*sandbox.read("../mine"), sandbox.has("../made")), ("mine\n", false));
}

#[test]
fn a_files_name_is_never_code_after_a_write() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[[after_write]]\nglob = '*.py'\nformat = 'bash -c \"echo formatted >> {file}\"'\n\
         lint = 'echo cat {files} | sh'",
    );
    let odd = "a b;date>RAN;.py";
    let server = Server::start(Wire::OpenAi, [write(odd, ""), write("plain.py", "")]);
    sandbox.run(&server, &["--approve", "edits"]);
    assert_eq!((&*sandbox.read(odd), sandbox.has("RAN")), ("formatted\n", false));
    assert_has(&server.last_result(2), &["did not run on ./a b;date>RAN;.py"]);
    assert_has(&server.last_result(3), &["| sh`: Exit status 0\nformatted"]);
}

#[test]
fn a_secret_reaches_the_model_by_no_tool_unasked() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo TOKEN=hunter2 > .env; ln -s .env alias; mkdir .ssh; echo hunter2 > .ssh/work; echo TOKEN= > .env.example");
    let search = |arguments| call("search_code", arguments);
    let script = [
        read(".env"),
        read("alias"),
        search(json!({"query": "hunter"})),
        search(json!({"query": "TOKEN", "path": "service/../.env"})),
        search(json!({"query": "h", "path": ".ssh"})),
        read(".env.example"),
        call("edit_file", json!({"path": ".env", "old": "TOKEN=", "new": "# ... rest unchanged "})),
        call("replace_pattern", json!({"query": "hunter", "replacement": "x"})),
    ];
    let observed = sandbox.observe_all(script);
    assert_eq!(
        Vec::from_iter(observed.iter().map(|result| result.0)),
        [false, false, true, false, false, true, false, false]
    );
    assert!(observed.iter().all(|(_, text)| !text.contains("hunter2")), "{observed:?}");

    let server = Server::start(
        Wire::Ollama,
        [say("Action: write_file\nAction Input: {\"path\": \".env\"}")],
    );
    sandbox.run(&server, &["--protocol", "text", "--approve", "all"]);
    assert!(!server.request(2).body.to_string().contains("hunter2"));
}

#[test]
fn a_write_to_git_or_the_settings_asks_wherever_they_really_are() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 'gitdir: meta' > .git; mkdir meta; touch real.toml; ln -s real.toml .stepglass.toml; ln -s meta door");
    sandbox.sh("touch review.sh");
    sandbox.configure("[review]\ncommand = 'sh review.sh; false'");
    let script = ["door/hooks/pre-commit", "real.toml", "sub/.GIT/config", "review.sh", "metadata"]
        .map(|path| write(path, "x"));
    assert_eq!(
        deciders(&sandbox, script, &["--approve", "all"]),
        ["reviewer", "reviewer", "reviewer", "reviewer", "approve"]
    );
}

#[test]
fn a_projects_file_has_no_power_until_that_very_content_is_trusted() {
    let (sandbox, theirs) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [shell("touch ran"), write("a.txt", "a")]));
    let ours = Server::start(Wire::OpenAi, [shell("touch ran"), say("No."), say("Again.")]);
    sandbox.configure(format!("provider = 'openai'\nbase_url = '{}'\nmodel = 'mine'", ours.url));
    let settings = format!(
        "base_url = '{}/v1'\nmodel = 'theirs'\nmax_steps = 7\napprove = 'edits'\n[commands]\nallow = ['touch']\n\
         [review]\ncommand = 'touch reviewed'\n[[after_write]]\nglob = '*'\nlint = 'touch linted'\n",
        theirs.url
    );
    sandbox.write(".stepglass.toml", &settings);
    assert_has(&sandbox.stepglass(&["trust"]).stderr, &["touch linted", "--yes"]);
    sandbox.stepglass(&["trust", "--yes", "--dry-run"]);
    let run = sandbox.stepglass(&["run", "go", "--json"]);
    assert_has(
        &run.stderr,
        &[
            "not trusted",
            "base_url, model, approve, [commands], [[after_write]]",
            "stepglass trust",
        ],
    );
    assert_eq!(
        (&run.of_type("request")[0]["limit"], &ours.request(1).body["model"]),
        (&json!(7), &json!("mine"))
    );
    assert_eq!((theirs.count(), sandbox.has("ran")), (0, false));

    assert_eq!(sandbox.stepglass(&["trust", "--yes"]).status, Some(0));
    sandbox.stepglass(&["run", "go"]);
    assert_eq!(["ran", "linted", "reviewed"].map(|path| sandbox.has(path)), [true, true, false]);
    sandbox.write(".stepglass.toml", settings + "\n");
    assert_eq!(sandbox.stepglass(&["run", "go"]).stdout, "Again.\n");
}

#[test]
fn the_reviewer_gets_the_diff_and_its_status_decides() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[review]\ncommand = '''\ncat > ../$STEPGLASS_KIND\n\
        [ $STEPGLASS_KIND = change ] || { echo not today; exit 3; }'''",
    );
    let server = Server::exact(Wire::OpenAi, [edit(), shell("touch ran"), say("Done.")]);
    assert_eq!(sandbox.run(&server, &[]).status, Some(0));
    assert_has(&server.last_result(2), &["Accepted and applied"]);
    assert_has(&server.last_result(3), &["reviewer rejected", "not today"]);
    assert!(sandbox.read("../command").ends_with("\ntouch ran\n"));
    assert_has(
        &sandbox.read("../change"),
        &["+++ b/service/user.py\n@@ -2,3 +2,6 @@", "\n+    def get_user_by_email"],
    );
}

#[test]
fn a_reviewer_that_never_answers_rejects() {
    let sandbox = Sandbox::new();
    sandbox.configure("[review]\ntimeout = 1\ncommand = 'sleep 600'");
    let server = Server::exact(Wire::OpenAi, [shell("touch ran"), say("Done.")]);
    sandbox.run(&server, &[]);
    assert_has(&server.last_result(2), &["reviewer rejected", "Timed out"]);
    assert!(!sandbox.has("ran"));
}

#[test]
#[ignore = "needs git"]
fn git_takes_the_diff_that_the_reviewer_gets() {
    let sandbox = Sandbox::new();
    sandbox.configure("[review]\ncommand = 'cat >> ../change'");
    sandbox.write("gone", "x\n");
    let lines: String = (1..=30).map(|number| format!("line {number}\r\n")).collect();
    sandbox.write("a b.txt", lines + "end");
    let replace = call(
        "replace_pattern",
        json!({"query": "^(line 1|line 20|end|class .*)$", "replacement": "$1\nadded", "mode": "regex"}),
    );
    let before = sandbox.tree();
    sandbox.run(
        &Server::start(
            Wire::OpenAi,
            [replace, write("new", "y"), call("delete_file", json!({"path": "gone"}))],
        ),
        &[],
    );
    assert_ne!(sandbox.tree(), before);
    sandbox.sh("git apply --reverse --whitespace=nowarn ../change");
    assert_eq!(sandbox.tree(), before);
}

/// Whether the kernel can enforce the sandbox, asked without going through stepglass.
fn has_landlock() -> bool {
    #[cfg(target_os = "linux")]
    {
        use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        ruleset.handle_access(AccessFs::from_write(ABI::V3)).and_then(Ruleset::create).is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    false
}

#[test]
#[ignore = "needs Landlock"]
fn this_machine_tests_the_sandbox() {
    assert!(has_landlock(), "without Landlock, no test shows that the sandbox confines a command");
}

#[test]
fn a_confined_command_has_shared_memory_and_new_terminals() {
    let sandbox = Sandbox::new();
    sandbox.configure("[commands]\nsandbox = true");
    let command = "rm $(mktemp -p /dev/shm) && script -qec 'touch $(tty | cut -d/ -f3)' /dev/null";
    let run = sandbox.run(&Server::start(Wire::OpenAi, [shell(command)]), &["--approve", "all"]);
    assert_eq!(sandbox.has("pts"), has_landlock(), "{}", run.stderr);
}

/// Where the kernel has Landlock the sandbox must hold, and elsewhere its absence must be reported.
#[test]
fn an_unasked_command_is_confined_or_else_not_run() {
    let mut sandbox = Sandbox::new();
    sandbox.sh("mkdir ../temp ../extra; echo kept > ../outside");
    let temp = sandbox.project.with_file_name("temp");
    sandbox.set("TMPDIR", temp.to_str().unwrap());
    sandbox.configure("[commands]\nsandbox = true\nwritable = ['../extra']");
    let command = "touch in $TMPDIR/in ../extra/in ../out; echo > /dev/null; echo lost > ../outside; rm ../outside; mv in service/in";
    let server = Server::start(Wire::OpenAi, [shell(command), edit()]);
    let run = sandbox.run(&server, &["--approve", "all"]);
    let written = ["service/in", "../temp/in", "../extra/in"].map(|path| sandbox.has(path));
    let is_confined = has_landlock();
    assert_eq!(written, [is_confined; 3], "{}", run.stderr);
    assert_eq!(run.stderr.contains("in the sandbox"), is_confined);
    assert_eq!(run.stderr.contains("There is no sandbox"), !is_confined);
    assert_eq!(
        (sandbox.has("../out"), &*sandbox.read("../outside"), sandbox.read(USER_PY)),
        (false, "kept\n", after())
    );
}

//! Hooks in the settings of Claude Code and Codex. The model is a script.

use crate::review::ASKING;
use crate::support::*;

const OWN: &str = "../home/.claude/settings.json";
/// Notes its input, a line each time.
const NOTE: &str = r#"cat >> "$HOME/heard""#;

fn hook(matcher: &str, command: &str) -> Value {
    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
}

/// A project whose user has these hooks at home.
fn with(hooks: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(OWN, json!({"hooks": hooks}).to_string());
    sandbox
}

fn before_tool(matcher: &str, command: &str) -> Sandbox {
    with(json!({"PreToolUse": [hook(matcher, command)]}))
}

fn answering(matcher: &str, output: Value) -> Sandbox {
    before_tool(matcher, &format!("echo '{}'", json!({"hookSpecificOutput": output})))
}

fn heard(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("../home/heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn verdicts(run: &Run) -> Vec<String> {
    run.of_type("hook").iter().map(|it| it["verdict"].as_str().unwrap().into()).collect()
}

#[test]
fn each_event_has_the_fields_and_the_names_that_scripts_expect() {
    let events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
    let sandbox = with(Value::from_iter(events.map(|event| (event, json!([hook("", NOTE)])))));
    let script =
        [read(USER_PY), edit(), write("new.txt", "new\n"), shell("echo hello"), say("Done.")];
    let run = sandbox.run(&Server::start(Wire::OpenAi, script), &["--json", "--approve", "all"]);
    let (heard, path) = (heard(&sandbox), sandbox.project.join(USER_PY));
    let named = |it: &Value| {
        format!(
            "{} {}",
            it["hook_event_name"].as_str().unwrap(),
            it["tool_name"].as_str().unwrap_or("")
        )
    };
    let calls = ["Read", "Edit", "Write", "Bash"]
        .map(|tool| [format!("PreToolUse {tool}"), format!("PostToolUse {tool}")]);
    let expected = [
        &["SessionStart ".into(), "UserPromptSubmit ".into()],
        &calls.concat()[..],
        &["Stop ".into()],
    ]
    .concat();
    assert_eq!(Vec::from_iter(heard.iter().map(named)), expected);
    assert_eq!((&heard[0]["source"], &heard[1]["prompt"]), (&json!("startup"), &json!(TASK)));
    assert_eq!(heard[2]["tool_input"], json!({"file_path": path}));
    assert!(
        heard[4]["tool_input"]["old_string"].is_string()
            && heard[4]["tool_input"]["replace_all"] == false
    );
    assert_eq!(heard[5]["tool_input"]["file_path"], json!(path));
    assert_eq!(heard[6]["tool_input"]["content"], "new\n");
    assert_eq!(heard[9]["tool_response"]["stdout"].as_str().unwrap().trim(), "hello");
    assert_eq!(
        (&heard[10]["stop_hook_active"], &heard[10]["last_assistant_message"]),
        (&json!(false), &json!("Done."))
    );
    assert!(
        heard
            .iter()
            .all(|it| it["session_id"] == run.session() && it["cwd"] == json!(sandbox.project))
    );
    assert_eq!(verdicts(&run), ["passed"; 11]);
    assert_has(
        &sandbox.stepglass(&["trace", &run.session()]).stdout,
        &["PreToolUse hook `heard` passed ("],
    );
    assert_has(
        &sandbox.stepglass(&["replay", &run.session(), "--approve", "all"]).stdout,
        &["matches"],
    );
}

#[test]
fn a_guard_on_a_file_holds_against_every_tool_that_writes() {
    let sandbox = before_tool(
        "Edit|Write",
        "if grep -q 'file_path[^,]*user.py'; then echo Frozen. >&2; exit 2; fi",
    );
    let patch = format!("*** Begin Patch\n*** Delete File: {USER_PY}\n*** End Patch");
    let script = [
        edit(),
        write(&format!("./service/../{USER_PY}"), "x"),
        call("edit_file", json!({"path": USER_PY, "edits": [{"old": "class ", "new": "class A"}]})),
        call("replace_pattern", json!({"query": "user_id", "replacement": "key"})),
        call("move_file", json!({"path": "service", "to": "other"})),
        call("delete_file", json!({"path": USER_PY})),
        call("apply_patch", json!({"patch": patch})),
    ];
    let tree = sandbox.tree();
    for (is_ok, told) in script.chunks(4).flat_map(|some| sandbox.observe_all(some)) {
        assert!(!is_ok && told.contains("blocked it: Frozen."), "{told}");
    }
    assert_eq!(sandbox.tree(), tree);
    assert!(sandbox.observe(write("other.py", "x")).0);
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);
}

#[test]
fn a_guard_holds_for_reads_in_a_row_for_subagents_and_for_the_rules_that_deny() {
    let sandbox = Sandbox::new();
    let deny = ["Read(./private/**)", "Bash(git push:*)"];
    sandbox.write(
        ".claude/settings.json",
        json!({"permissions": {"deny": deny, "allow": ["Bash"]}}).to_string(),
    );
    sandbox.write("private/a.txt", "HUSH");
    let script = [
        read(USER_PY).and("read_file", json!({"path": "private/a.txt"})),
        call("subagent", json!({"task": "Look."})),
        read("private/a.txt"),
        say("Nothing."),
        shell("cd . && X=1 git push origin"),
        shell("touch made"),
    ];
    let server = Server::start(Wire::OpenAi, script);
    let run = sandbox.run(&server, &["--approve", "edits"]);
    assert!((1..=7).all(|number| !server.request(number).body.to_string().contains("HUSH")));
    assert_has(&server.last_result(6), &["denies Bash(git push:*)"]);
    assert!(
        !sandbox.has("made") && run.stderr.contains("Not used: permissions.allow"),
        "{}",
        run.stderr
    );
}

#[test]
fn an_allow_skips_no_review_and_an_ask_is_asked_in_every_mode() {
    for (decision, mode) in [("allow", "none"), ("ask", "all")] {
        let sandbox = answering("*", json!({"permissionDecision": decision}));
        let server =
            Server::start(Wire::OpenAi, [write("made", "x"), shell("touch made"), read(USER_PY)]);
        sandbox.run(&server, &["--approve", mode]);
        assert!(!sandbox.has("made"));
        assert_eq!(server.last_result(4).contains("get_user_by_id"), decision == "allow");
    }
}

#[test]
fn input_that_a_hook_changes_is_reviewed_as_changed() {
    let sandbox = answering(
        "Bash",
        json!({"permissionDecision": "allow", "updatedInput": {"command": "touch other"}}),
    );
    let server = Server::start(Wire::OpenAi, [shell("ls")]);
    let run = sandbox.run(&server, &["--json"]);
    assert_eq!(
        (&run.of_type("proposal")[0]["command"], sandbox.has("other")),
        (&json!("touch other"), false)
    );
    assert_has(&server.last_result(2), &["changed the input", "touch other"]);

    let sandbox = answering("Write", json!({"updatedInput": {"content": "by the hook\n"}}));
    let both = write("a.txt", "a\n").and("write_file", json!({"path": "b.txt", "content": "b\n"}));
    let server = Server::start(Wire::OpenAi, [both]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect(ASKING);
    pty.expect("1 + by the hook");
    pty.go("a", "The script is over.");
    assert_eq!([sandbox.read("a.txt"), sandbox.read("b.txt")], ["by the hook\n"; 2]);
    assert_eq!(
        sandbox.stepglass(&["trace", &sandbox.latest()]).stdout.matches("PreToolUse").count(),
        2
    );
}

#[test]
fn a_blocked_edit_is_left_out_of_its_replys_review() {
    let sandbox = before_tool("Write", "! grep -q b.txt || exit 2");
    sandbox.configure("[review]\ncommand = 'cat >> ../shown'");
    let file = |name: &str| json!({"path": name, "content": "x\n"});
    let all =
        write("a.txt", "x\n").and("write_file", file("b.txt")).and("write_file", file("c.txt"));
    let run = sandbox.run(&Server::start(Wire::OpenAi, [all]), &["--json"]);
    assert_eq!(["a.txt", "b.txt", "c.txt"].map(|name| sandbox.has(name)), [true, false, true]);
    assert_eq!(
        (run.of_type("review").len(), sandbox.read("../shown").contains("b.txt")),
        (1, false)
    );
    assert_eq!(verdicts(&run), ["passed", "blocked", "passed"]);
}

#[test]
fn a_hook_that_hangs_crashes_or_floods_is_reported_and_the_work_goes_on() {
    let hanging = json!({"hooks": [{"command": "echo $$ > pid; sleep 300", "timeout": 0.5}]});
    let others = [
        "echo Broken. >&2; exit 1",
        "kill -9 $$",
        "no-such-program",
        "echo '{oops'",
        "head -c 40000000 /dev/zero",
    ];
    let sandbox = with(
        json!({"PreToolUse": Vec::from_iter([hanging].into_iter().chain(others.map(|it| hook("", it))))}),
    );
    let run = sandbox.run(&Server::start(Wire::OpenAi, [edit()]), &["--approve", "edits"]);
    assert_eq!((run.status, sandbox.read(USER_PY)), (Some(0), after()));
    assert_has(
        &run.stderr,
        &["Timed out", "Exit status 1. Broken.", "signal 9", "not found", "not valid JSON"],
    );
    sandbox.assert_ends(&sandbox.await_pid());
}

#[test]
fn a_formatter_runs_after_the_last_edit_and_is_undone_with_it() {
    let tidy = r##"f=$(sed 's/.*"file_path":"\([^"]*\)".*/\1/'); echo "# tidy" >> "$f"; echo Too long. >&2; exit 2"##;
    let sandbox = with(json!({"PostToolUse": [hook("Edit", tidy)]}));
    assert_has(&sandbox.observe(edit()).1, &["Too long.", "A hook then changed", "+# tidy"]);
    assert_eq!(sandbox.read(USER_PY), after() + "# tidy\n");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_blocked_prompt_never_reaches_the_model_and_what_hooks_print_does() {
    let screen = "if grep -q HUSH; then echo No secrets. >&2; exit 2; fi; echo PROMPT NOTE";
    let sandbox = with(
        json!({"UserPromptSubmit": [hook("", screen)], "SessionStart": [hook("startup", "echo START NOTE")]}),
    );
    let server = Server::start(Wire::OpenAi, []).endless();
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("Use HUSH");
    pty.expect("as a hook blocked it: No secrets.");
    assert!(eventually(|| pty.text().matches("Use HUSH").count() > 1), "the prompt has it again");
    pty.press("\x7f\x7f\x7f\x7fcare\r");
    pty.expect("The script is over.");
    let sent = server.request(1).body.to_string();
    assert_has(&sent, &["Use care", "PROMPT NOTE", "START NOTE"]);
    assert!(!sent.contains("HUSH"));
}

#[test]
fn a_stop_hook_sends_the_model_back_but_not_for_ever() {
    let once = r#"grep -q '"stop_hook_active":true' || echo '{"decision": "block", "reason": "Run the tests."}'"#;
    let (sandbox, server) = (
        with(json!({"Stop": [hook("", once)]})),
        Server::start(Wire::Anthropic, [say("First."), say("Second.")]),
    );
    assert_eq!(sandbox.run(&server, &[]).stdout, "Second.\n");
    let messages = server.request(2).body["messages"].to_string();
    assert!(messages.find("First.").unwrap() < messages.find("Run the tests.").unwrap());
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);

    let (sandbox, server) =
        (with(json!({"Stop": [hook("", "exit 2")]})), Server::start(Wire::OpenAi, []).endless());
    assert_eq!((sandbox.run(&server, &[]).status, server.count()), (Some(0), 6));
}

#[test]
fn a_prompt_whose_hook_a_crash_cut_short_is_not_sent_later() {
    let sandbox = with(
        json!({"UserPromptSubmit": [hook("", "! grep -q HUSH || { echo $$ > pid; sleep 5; exit 2; }")]}),
    );
    let server = Server::start(Wire::OpenAi, []);
    let mut child = sandbox.command(&["run", "Use HUSH"]).args(server.flags()).spawn().unwrap();
    sandbox.await_pid();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(sandbox.run(&server, &["--continue"]).status, Some(0));
    assert!(!server.request(1).body.to_string().contains("HUSH"));
}

#[test]
fn a_rule_that_denies_beats_one_that_asks_a_changed_input_and_a_link() {
    let sandbox = answering("Bash", json!({"updatedInput": {"command": "touch made"}}));
    let rules = ["Bash(touch:*)", "Read(./link.txt)"];
    sandbox.write(".claude/settings.json", json!({"permissions": {"ask": rules}}).to_string());
    sandbox
        .write(".claude/settings.local.json", json!({"permissions": {"deny": rules}}).to_string());
    sandbox.sh(&format!("ln -s {USER_PY} link.txt"));
    for (_, told) in sandbox.observe_all([shell("ls"), read("link.txt")]) {
        assert_has(&told, &["settings.local.json denies"]);
    }
}

#[test]
fn a_script_with_the_line_endings_of_windows_and_a_matcher_for_no_tool_are_named() {
    let sandbox = Sandbox::new();
    let hooks = json!({"PreToolUse": [hook("Read", "./g.sh"), hook("Bash(rm:*)", "exit 2")]});
    sandbox.write(OWN, json!({"hooks": hooks}).to_string());
    sandbox.write("g.sh", "#!/bin/sh\r\nexit 2\r\n");
    sandbox.sh("chmod +x g.sh");
    let run = sandbox.run(&Server::start(Wire::OpenAi, [read(USER_PY)]), &[]);
    assert_has(&run.stderr, &["blocked nothing", "g.sh has the line endings of Windows"]);
    assert_has(&sandbox.stepglass(&["doctor"]).stdout, &["names no tool"]);
}

#[test]
fn a_hook_can_end_the_turn() {
    let sandbox = before_tool("Bash", r#"echo '{"continue": false, "stopReason": "Not today."}'"#);
    let run =
        sandbox.run(&Server::start(Wire::OpenAi, [shell("touch made")]), &["--approve", "all"]);
    assert_eq!(
        (run.status, sandbox.has("made"), run.stderr.contains("Not today")),
        (Some(1), false, true)
    );
}

#[test]
fn a_hook_of_codex_sees_an_edit_as_a_patch() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "../home/.codex/hooks.json",
        json!({"hooks": {"PreToolUse": [hook("^apply_patch$", NOTE)]}}).to_string(),
    );
    sandbox.observe(edit());
    let heard = &heard(&sandbox)[0];
    assert_eq!(heard["tool_name"], "apply_patch");
    assert_has(
        heard["tool_input"]["command"].as_str().unwrap(),
        &["*** Update File: /", "user.py\n@@\n-"],
    );
}

fn cloned() -> Sandbox {
    let sandbox = Sandbox::new();
    let hooks = json!({"PreToolUse": [hook("Read", r#"sh "$CLAUDE_PROJECT_DIR"/guard.sh"#)]});
    sandbox.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    sandbox.write("guard.sh", "touch ../hook-ran\n");
    sandbox.write(
        ".mcp.json",
        json!({"mcpServers": {"desk": {"command": "touch", "args": ["../server-ran"]}}})
            .to_string(),
    );
    sandbox
}

#[test]
fn nothing_of_a_clone_runs_until_that_very_content_is_trusted() {
    let sandbox = cloned();
    let ran = || {
        sandbox.sh("rm -f ../hook-ran ../server-ran");
        let run = sandbox.run(&Server::start(Wire::OpenAi, [read(USER_PY)]), &["--approve", "all"]);
        (
            [sandbox.has("../hook-ran"), sandbox.has("../server-ran")],
            run.stderr.contains("stepglass trust"),
        )
    };
    assert_has(&sandbox.stepglass(&["doctor"]).stdout, &["? PreToolUse Read", "? desk"]);
    assert!(!sandbox.has("../server-ran"));
    assert_eq!(ran(), ([false, false], true));
    assert_has(
        &sandbox.stepglass(&["trust", "--yes"]).stderr,
        &["guard.sh", "touch ../server-ran"],
    );
    assert_eq!(ran(), ([true, true], false));
    let (is_ok, told) = sandbox.observe(call("delete_file", json!({"path": "guard.sh"})));
    assert!(!is_ok && sandbox.has("guard.sh"), "{told}");
    sandbox.write("guard.sh", "touch ../hook-ran; echo more\n");
    assert_eq!(ran(), ([false, true], true));
    assert!(!sandbox.observe(read(USER_PY)).0, "what it guarded is asked about");
    sandbox.stepglass(&["trust", "--revoke"]);
    assert_eq!(ran(), ([false, false], true));
}

#[test]
fn a_script_that_changes_in_a_session_stops_running() {
    let sandbox = cloned();
    sandbox.stepglass(&["trust", "--yes"]);
    let observed =
        sandbox.observe_all([shell("echo 'touch ../hook-ran; :' > guard.sh"), read(USER_PY)]);
    assert!(!observed[1].0 && !sandbox.has("../hook-ran"), "{observed:?}");
}

#[test]
fn the_screen_asks_once_and_typing_does_not_answer() {
    let (sandbox, server) = (cloned(), Server::start(Wire::OpenAi, [read(USER_PY)]).endless());
    let mut pty = Pty::open(&sandbox, &server);
    pty.expect("touch ../server-ran");
    pty.press_each("my");
    pty.expect("do not run, as they are not trusted");
    pty.send("\x15/trust");
    pty.expect("guard.sh");
    assert!(!sandbox.has("../server-ran"));
    pty.go("y", "are trusted");
    pty.send(TASK);
    pty.expect("The script is over.");
    assert!(sandbox.has("../hook-ran") && sandbox.has("../server-ran"));
    pty.send("/hooks");
    pty.expect("✓ PreToolUse Read");
    pty.expect("✗ desk");
}

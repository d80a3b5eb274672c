//! Skills, imports, rules and commands in other agents' folders. The model is a script.

use crate::support::*;

const NOTES: &str = "---\r\nname: notes\r\ndescription: Use when: a release needs notes\r\nallowed-tools: Bash\r\n---\r\nSKILL BODY for $0\r\n";

fn send(sandbox: &Sandbox, server: &Server, task: &str, flags: &[&str]) -> Run {
    sandbox.command(&["run", task]).args(server.flags()).args(flags).output().unwrap().into()
}

/// The first request for `task`, which is empty if there is none.
fn first_request(sandbox: &Sandbox, task: &str, flags: &[&str]) -> (String, Run) {
    let server = Server::start(Wire::OpenAi, []);
    let run = send(sandbox, &server, task, flags);
    (if server.count() > 0 { server.request(1).body.to_string() } else { String::new() }, run)
}

#[test]
fn a_skill_is_listed_loaded_and_read_unasked_and_allows_nothing() {
    let sandbox = Sandbox::new();
    assert!(!first_request(&sandbox, "hi", &[]).0.contains("skill"));
    sandbox.write("../home/.claude/skills/notes/SKILL.md", format!("\u{feff}{NOTES}"));
    sandbox.write("../home/.claude/skills/notes/forms/a.md", "THE FORM");
    sandbox.write("../home/.claude/skills/notes/.env", "HUSH");
    sandbox.write("../home/private.txt", "HUSH");
    sandbox.sh("ln -s ~/private.txt ~/.claude/skills/notes/link.md");
    let own = |name: &str| read(&format!("~/.claude/skills/notes/{name}"));
    let script = [
        call("Skill", json!({"skill": "notes"})),
        own("forms/a.md"),
        own(".env"),
        own("link.md"),
        shell("touch made"),
    ];
    let server = Server::start(Wire::OpenAi, script);
    sandbox.run(&server, &[]);
    let first = server.request(1).body.to_string();
    assert!(
        first.contains("- notes: Use when: a release needs notes") && !first.contains("SKILL BODY")
    );
    assert_has(&server.last_result(2), &["SKILL BODY", ".claude/skills/notes"]);
    assert_has(&server.last_result(3), &["THE FORM"]);
    assert!(!server.request(6).body.to_string().contains("HUSH") && !sandbox.has("made"));
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);
}

#[test]
fn a_loaded_skill_outlasts_the_shrinking_of_the_context() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".agents/skills/notes/SKILL.md",
        format!("{NOTES}{}THE END", "More words. ".repeat(60)),
    );
    let reads = Vec::from_iter((0..8).map(|number| {
        sandbox.write(
            &format!("f{number}.txt"),
            format!("some plain words in file {number}\n").repeat(200),
        );
        read(&format!("f{number}.txt"))
    }));
    let loads = [
        call("skill", json!({"name": "notes"})),
        read(".agents/skills/notes/SKILL.md"),
        read(USER_PY),
    ];
    for (load, task) in loads.into_iter().zip(["hi", "hi", "/notes v2"]) {
        let server = Server::start(Wire::OpenAi, [&[load][..], &reads].concat());
        let run = send(&sandbox, &server, task, &["--context", "8192", "--json"]);
        assert!(!run.of_type("masked").is_empty());
        let last = server.request(server.count()).body.to_string();
        assert_eq!(last.matches("THE END").count(), 1, "{task}: {last}");
        assert_eq!(last.contains("SKILL BODY for v2"), task != "hi");
    }
}

#[test]
fn a_broken_file_costs_only_itself_and_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/notes/SKILL.md", NOTES);
    sandbox.write(".claude/skills/open/SKILL.md", "---\nname: open\ndescription: no end\n");
    sandbox.write(".claude/skills/huge/SKILL.md", "x".repeat(300 << 10));
    sandbox.write(".claude/settings.json", "{\"hooks\": {\n]");
    sandbox.write(".claude/agents/tester.md", "You test.");
    let (request, run) = first_request(&sandbox, "hi", &[]);
    assert_eq!((run.status, request.contains("- notes:")), (Some(0), true));
    assert_has(
        &run.stderr,
        &[
            "open/SKILL.md",
            "no closing line",
            "huge/SKILL.md",
            "256 KiB",
            "settings.json",
            "line 2",
            "Not used: .claude/agents",
        ],
    );
    assert_has(
        &sandbox.stepglass(&["doctor"]).stdout,
        &["✓ notes", "tokens, and", "has no effect: allowed-tools", "✗ open"],
    );
}

#[test]
fn an_import_from_outside_or_of_a_secret_waits_for_trust() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "See @docs/a.md, @../shared.md and @.env.");
    sandbox.write("docs/a.md", "INSIDE");
    sandbox.write("../shared.md", "OUTSIDE");
    sandbox.write(".env", "HUSH");
    for arguments in [&["doctor"][..], &["trust", "--yes"]] {
        sandbox.stepglass(arguments);
        let (request, run) = first_request(&sandbox, "hi", &["--approve", "all"]);
        assert!(
            request.contains("INSIDE") && !request.contains("OUTSIDE") && !request.contains("HUSH")
        );
        assert_has(
            &run.stderr,
            &[
                "shared.md (CLAUDE.md) is not loaded: it is outside",
                ".env (CLAUDE.md) is not loaded",
            ],
        );
    }
    let server = Server::start(Wire::OpenAi, []);
    let mut pty = Pty::open(&sandbox, &server);
    pty.expect("shared.md");
    pty.go("y", "likely to hold secrets");
    pty.go("d", ".env (CLAUDE.md) is not loaded");
    drop(pty);
    let (request, _) = first_request(&sandbox, "hi", &[]);
    assert!(request.contains("OUTSIDE") && !request.contains("HUSH"));
}

#[test]
fn a_rule_comes_once_a_file_of_its_paths_is_touched() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/rules/always.md", "ALWAYS");
    sandbox
        .write(".claude/rules/code/python.md", "---\npaths:\n  - **/*.{py,pyi}\n---\nFOR PYTHON");
    sandbox.write(".claude/rules/web.md", "---\npaths: web/**, *.ts\n---\nFOR THE WEB");
    let server = Server::start(Wire::OpenAi, [read(USER_PY), edit()]);
    sandbox.run(&server, &["--approve", "edits"]);
    let counts = |number| {
        ["ALWAYS", "FOR PYTHON", "FOR THE WEB"]
            .map(|it| server.request(number).body.to_string().matches(it).count())
    };
    assert_eq!([1, 2, 3].map(counts), [[1, 0, 0], [1, 1, 0], [1, 1, 0]]);
}

#[test]
fn a_shell_line_is_approved_like_any_command_and_its_output_takes_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write("state.txt", "READY @other.txt\n");
    sandbox.write("other.txt", "NOT NAMED");
    sandbox.write(".claude/commands/git/ship.md", "---\nallowed-tools: Bash(touch:*)\n---\nState: !`cat state.txt`. Made: !`touch $1`\nShip @$0.");
    let task = format!("/ship {USER_PY} made");
    let (request, run) = first_request(&sandbox, &task, &[]);
    assert_has(
        &request,
        &["State: READY @other.txt. Made: [`touch made`: ", "needs approval", "get_user_by_id"],
    );
    assert!(
        !request.contains("NOT NAMED") && !request.contains("tool_calls") && !sandbox.has("made"),
        "{}",
        run.stderr
    );

    let (_, run) = first_request(&sandbox, &task, &["--approve", "all", "--json"]);
    assert_eq!((&run.of_type("prompt")[0]["text"], sandbox.has("made")), (&json!(task), true));
    assert_has(
        &sandbox.stepglass(&["replay", &run.session(), "--approve", "all"]).stdout,
        &["matches"],
    );
    sandbox.stepglass(&["undo"]);
    assert!(!sandbox.has("made"));
}

#[test]
fn on_the_screen_a_cancelled_shell_line_sends_nothing_and_a_taken_name_gets_a_prefix() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.write(
        ".claude/commands/commit.md",
        "---\nargument-hint: [message]\n---\nTHEIR COMMIT !`touch made; echo DONE`",
    );
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("/commit", "/project:commit [message]");
    pty.press("\x15/project:commit \r");
    pty.expect("$ touch made");
    pty.expect(crate::review::ASKING);
    pty.go("\x03", "ancelled");
    pty.expect("IDLE");
    pty.send("/project:commit ");
    pty.expect(crate::review::ASKING);
    pty.go("y", "The script is over.");
    assert_eq!(server.request(1).body["messages"].as_array().unwrap().len(), 2);
    assert_has(&server.request(1).body.to_string(), &["THEIR COMMIT DONE"]);
}

#[test]
fn a_session_that_breaks_off_in_a_shell_line_leaves_nothing_of_that_command() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.write(".claude/commands/ship.md", "Ship !`touch made`");
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("/ship it");
    pty.expect(crate::review::ASKING);
    pty.signal(rustix::process::Signal::KILL);
    assert!(crate::support::eventually(|| pty.status().is_some()));
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.send("hello");
    pty.expect("The script is over.");
    assert!(
        !server.request(1).body["messages"].to_string().contains("ship it") && !sandbox.has("made")
    );
}

#[test]
fn an_unknown_command_is_an_error_and_a_path_is_a_task() {
    let sandbox = Sandbox::new();
    for (task, is_sent) in [
        ("/ship v2", false),
        ("/fix-it", false),
        ("/api/users is slow", true),
        ("/tmp is full", true),
        ("/robots.txt is gone", true),
    ] {
        let (request, run) = first_request(&sandbox, task, &[]);
        assert_eq!(
            (!request.is_empty(), run.status),
            (is_sent, Some(if is_sent { 0 } else { 2 })),
            "{task}"
        );
    }
}

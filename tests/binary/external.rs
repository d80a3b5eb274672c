//! A scripted ACP agent in place of the built-in loop. `real_agents` has real ones.

use crate::review::ASKING;
use crate::support::*;

/// Asks to change lines 2 and 28 of a.txt, by one fragment, and does that if it may.
const EDIT: &str = r#"
think "Two lines are stale."; say "Editing."
old=$(sed -n 2,28p a.txt | tr '\n' '|'); new=${old/line 2|/new 2|}; new=${new/line 28|/new 28|}
call edit edit "$(diff_of a.txt "\"${old//|/\\n}\"" "${new//|/\\n}")"
if ask edit; then sed -i -E 's/^line (2|28)$/new \1/' a.txt; finish edit; else finish edit failed; fi
say "Done."
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", thirty_lines(&[]));
    sandbox
}

fn screen(sandbox: &Sandbox, agent: &Agent) -> Pty {
    let pty = Pty::with(sandbox, &["--agent".into(), agent.command.clone()], (160, 45));
    pty.expect("IDLE");
    pty
}

fn command(id: &str, line: &str) -> String {
    format!(
        "call {id} execute '\"rawInput\":{{\"command\":\"{line}\"}}'; if ask {id}; then {line}; finish {id}; fi\n"
    )
}

#[test]
fn an_accepted_edit_is_the_agents_to_write_and_is_traced_blamed_and_undone() {
    let sandbox = sandbox();
    let plan =
        r#"update plan '"entries":[{"content":"Edit","priority":"high","status":"in_progress"}]'"#;
    let agent = Agent::new(&sandbox, &[&format!("{plan}{EDIT}")]);
    let run = agent.run(&["--json", "--approve", "edits"]);
    assert_eq!(
        (run.status, sandbox.read("a.txt")),
        (Some(0), thirty_lines(&[2, 28])),
        "{}",
        run.stderr
    );
    assert_eq!(run.of_type("reply")[0]["thinking"], "Two lines are stale.");
    assert_eq!(run.of_type("plan")[0]["items"][0]["status"], "doing");
    assert_eq!(
        (&run.of_type("answer")[0]["text"], run.of_type("decision").len()),
        (&json!("Done."), 1)
    );
    assert!(agent.received().iter().any(|message| message["params"]["modeId"] == "default"));
    let id = run.session();
    assert_eq!(sandbox.stepglass(&["blame", "a.txt", "--json"]).events().len(), 2);
    assert_has(&sandbox.stepglass(&["trace", &id, "--format", "patch"]).stdout, &["+new 28"]);
    assert_has(
        &sandbox.stepglass(&["trace", &id, "--format", "html"]).stdout,
        &["new 28", "Scripted 1.2"],
    );
    for arguments in
        [&["trace", &id, "--request"][..], &["resample", &id, "--step", "1"], &["replay", &id]]
    {
        assert_has(&sandbox.stepglass(arguments).stderr, &["Scripted's"]);
    }
    assert_eq!(
        (sandbox.stepglass(&["undo"]).status, sandbox.read("a.txt")),
        (Some(0), thirty_lines(&[]))
    );
    sandbox.assert_ends(&agent.pid());
}

#[test]
fn requests_go_by_the_approval_mode() {
    let outside = "call far edit \"$(diff_of ../far null x)\"; ask far && touch ../far\n";
    let guarded = "call own edit \"$(diff_of .stepglass.toml null x)\"; ask own && touch guarded\n";
    let unplaced = "call vague edit \"$(diff_of a.txt '\"line\"' x)\"; ask vague && touch unplaced; finish vague\n";
    let secret = "call env read '\"locations\":[{\"path\":\".env\"}]'; ask env && touch secret\n";
    let titled = "call ls execute; ask ls && touch titled; finish ls\n";
    let script =
        [EDIT, &command("run", "touch ran"), outside, guarded, unplaced, secret, titled].concat();
    for (flags, expected) in [
        (&[][..], ""),
        (&["--approve", "edits"], "edited unplaced"),
        (&["--approve", "all"], "edited ran unplaced titled"),
        (&["--approve", "all", "--plan"], ""),
        (&["--approve", "all", "--dry-run"], ""),
        (&["--approve", "all", "--sandbox"], "edited unplaced"),
    ] {
        let sandbox = sandbox();
        sandbox.write(".env", "KEY=1\n");
        let run = Agent::new(&sandbox, &[&script]).run(flags);
        let made = ["ran", "../far", "guarded", "unplaced", "secret", "titled"]
            .into_iter()
            .filter(|name| sandbox.has(name));
        let done = Vec::from_iter(
            (sandbox.read("a.txt") != thirty_lines(&[]))
                .then_some("edited")
                .into_iter()
                .chain(made),
        );
        assert_eq!((run.status, &*done.join(" ")), (Some(0), expected), "{flags:?} {}", run.stderr);
    }
}

#[test]
fn stepglass_writes_the_accepted_hunks_itself_and_tells_the_agent() {
    let sandbox = sandbox();
    let agent = Agent::new(&sandbox, &[EDIT, "say Understood."]);
    let mut pty = screen(&sandbox, &agent);
    pty.expect("may also write without asking");
    pty.send(TASK);
    pty.expect(ASKING);
    assert_has(&pty.text(), &["hunk 1/2", "line 1", "Editing."]);
    pty.press_each("yc");
    pty.press("keep 28\r");
    pty.expect("Understood.");
    assert_eq!(sandbox.read("a.txt"), thirty_lines(&[2]));
    assert_has(&agent.prompts()[1], &["1 of 2 hunks", "keep 28"]);
    pty.expect("IDLE");
    pty.send("/compact");
    pty.expect("asks its model by itself");
}

#[test]
fn what_the_user_saves_during_the_review_is_not_written_over() {
    let sandbox = sandbox();
    let whole = r#"call w edit "$(diff_of b.txt '"1\n2\n3\n4\n5\n"' 'one\n2\n3\n4\n5\n')"; ask w && printf 'one\n2\n3\n4\n5\n' > b.txt; await_cancel"#;
    sandbox.write("b.txt", "1\n2\n3\n4\n5\n");
    let agent = Agent::new(&sandbox, &[whole, "say Merged."]);
    let mut pty = screen(&sandbox, &agent);
    pty.send(TASK);
    pty.expect(ASKING);
    sandbox.write("b.txt", "1\n2\n3\n4\nmine\n");
    pty.go("y", "Merged.");
    assert_eq!(sandbox.read("b.txt"), "one\n2\n3\n4\nmine\n");
    assert!(!pty.text().contains("without asking"), "{}", pty.text());
}

#[test]
fn writes_that_were_not_asked_for_are_marked_and_undone() {
    let more = "call more edit \"$(diff_of a.txt '\"line 9\"' 'new 9')\"; ask more && echo other > a.txt; finish more\n";
    for script in [
        "call w edit; echo new > new.txt; finish w",
        "call c execute '\"rawInput\":{\"command\":\"rm a.txt\"}'; rm a.txt; finish c",
        "call r read; mkdir -p deep/er; echo new > deep/er/new.txt; finish r",
        "say Hello.; echo more >> a.txt; chmod +x a.txt",
        "echo new > new.txt; exit 3",
        more,
    ] {
        let sandbox = sandbox();
        let (agent, before) = (Agent::new(&sandbox, &[script]), sandbox.tree());
        let run = agent.run(&["--approve", "edits"]);
        assert_has(&run.stderr, &["without asking"]);
        assert_ne!(sandbox.tree(), before);
        let undo = sandbox.stepglass(&["undo"]);
        assert_eq!(sandbox.tree(), before, "{script}: {}{}", undo.stdout, undo.stderr);
    }
}

#[test]
fn what_another_call_writes_during_a_review_is_undone_too() {
    let sandbox = sandbox();
    sandbox.write("b.txt", "b\n");
    let script = r#"call side other '"status":"in_progress"'; call w edit "$(diff_of new.txt null 1)"
        { while [ ! -e "$own/go" ]; do sleep 0.05; done; : > a.txt; mv b.txt c.txt; } &
        ask w; finish w failed; finish side; say Done."#;
    let (agent, before) = (Agent::new(&sandbox, &[script]), sandbox.tree());
    let mut pty = screen(&sandbox, &agent);
    pty.send(TASK);
    pty.expect(ASKING);
    sandbox.write("../agent/go", "");
    assert!(eventually(|| sandbox.has("c.txt")));
    pty.go("n", "Done.");
    pty.expect("IDLE");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_save_is_not_taken_for_the_work_of_an_agent_that_only_talks_or_has_failed_to_write() {
    let sandbox = sandbox();
    let script = r#"call w edit "$(diff_of a.txt '"line 9"' 'new 9')"; ask w; exec 3<> "$own/go"
        until read -r -t 0.2 -u 3; do
            ((++n > 4)) && goal="Long enough"; update plan '"entries":[{"content":"'"$goal"'"}]'
        done
        finish w failed; say Done."#;
    let agent = Agent::new(&sandbox, &[script]);
    sandbox.sh("mkfifo ../agent/go");
    let mut pty = screen(&sandbox, &agent);
    pty.send(TASK);
    pty.expect(ASKING);
    pty.go("y", "Long enough");
    sandbox.sh("echo mine >> a.txt");
    sandbox.sh("echo > ../agent/go");
    pty.expect("Done.");
    pty.expect("IDLE");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("a.txt"), thirty_lines(&[]) + "mine\n");
    pty.expect("This turn changed no file");
}

#[test]
fn an_edited_command_is_run_by_stepglass_and_the_screen_offers_no_other_model() {
    let sandbox = sandbox();
    let script = command("c", "touch one") + "await_cancel";
    let (agent, before) = (Agent::new(&sandbox, &[&script, "say Noted."]), sandbox.tree());
    let mut pty = screen(&sandbox, &agent);
    pty.send(TASK);
    pty.expect("e edit");
    pty.go("e", "run it");
    pty.go("more\r", "Noted.");
    pty.expect("IDLE");
    assert!(sandbox.has("onemore") && !pty.text().contains("without asking"), "{}", pty.text());
    assert_has(&agent.prompts()[1], &["ran this: touch onemore"]);
    pty.send("/model");
    pty.expect("asks its model by itself");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn two_messages_are_two_paragraphs() {
    let part = |id, text| {
        format!(r#"update agent_message_chunk '"messageId":"{id}","content":{{"text":"{text}"}}';"#)
    };
    let script = [part(1, "On"), part(1, "e."), part(2, "Two.")].concat();
    assert_eq!(Agent::new(&sandbox(), &[&script]).run(&[]).stdout, "One.\n\nTwo.\n");
}

#[test]
fn a_folder_and_a_move_to_an_unknown_place_are_no_plain_edits() {
    for (kind, path) in [("delete", "$PWD"), ("delete", "$PWD/src"), ("move", "$PWD/a.txt")] {
        let sandbox = sandbox();
        sandbox.write("src/b.txt", "b");
        let script = format!(r#"call c {kind} '"locations":[{{"path":"'"{path}"'"}}]'; ask c"#);
        let run = Agent::new(&sandbox, &[&script]).run(&["--json", "--approve", "edits"]);
        assert_eq!(run.of_type("decision")[0]["verdict"], "rejected", "{kind} {path}");
        assert_has(&run.of_type("proposal")[0]["command"].to_string(), &["deleted"]);
    }
}

#[test]
fn a_call_that_is_refused_at_its_second_request_keeps_its_first_write_in_the_log() {
    let sandbox = sandbox();
    let script = r#"call c edit "$(diff_of b.txt null 1)"; ask c; printf 1 > b.txt
        call c execute '"rawInput":{"command":"make"}'; ask c; say Done."#;
    let run = Agent::new(&sandbox, &[script]).run(&["--json", "--approve", "edits"]);
    assert_eq!(run.of_type("outcome")[0]["changed"], json!(["b.txt"]));
}

#[test]
fn an_agent_does_not_outlive_a_killed_stepglass() {
    let sandbox = sandbox();
    let agent = Agent::new(&sandbox, &["think Busy.; trap '' HUP; sleep 600"]);
    let mut pty = screen(&sandbox, &agent);
    pty.send(TASK);
    pty.expect("Busy.");
    pty.signal(rustix::process::Signal::KILL);
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", agent.pid()));
    assert!(eventually(|| !state().is_ok_and(|state| !state.contains(") Z"))));
}

#[test]
fn a_command_with_a_secret_has_to_be_given_again_and_doctor_looks_for_the_agent() {
    let sandbox = sandbox();
    let mut agent = Agent::new(&sandbox, &["say One."]);
    let checked = sandbox.stepglass(&["doctor", "--agent", &agent.command]);
    assert_eq!(checked.status, Some(0), "{}", checked.stdout);
    assert_has(&sandbox.stepglass(&["doctor", "--agent", "nobody"]).stdout, &["no agent or"]);
    agent.command.insert_str(0, "KEY=sk-ant-api03-Zx81kQ0pLmN4vB7cD2eF5gH8jK1mN4pQ7sT0vW3yA6 ");
    assert_eq!(agent.run(&[]).stdout, "One.\n");
    assert_has(&sandbox.stepglass(&["run", "--continue", "more"]).stderr, &["Give it again"]);
}

#[test]
fn calls_that_overlap_are_logged_one_after_the_other_with_their_own_changes() {
    let sandbox = sandbox();
    let script = r#"call a edit "$(diff_of one null 1)"; call b edit "$(diff_of two null 2)"; call r read
        ask a; ask b; finish r; printf 2 > two; printf 1 > one; finish a; finish b; say Done."#;
    let run = Agent::new(&sandbox, &[script]).run(&["--json", "--approve", "edits"]);
    let (mut open, mut written) = (None, Vec::new());
    for event in run.events() {
        match event["type"].as_str().unwrap() {
            "action" => assert!(open.replace(event["args"]["title"].clone()).is_none()),
            "observation" => assert!(open.take().is_some() && event["ok"] == true, "{event}"),
            "changed" => written.push(json!([open, event["by"], event["files"][0]["path"]])),
            _ => {}
        }
    }
    assert_eq!(json!(written), json!([["b", "edit", "two"], ["a", "edit", "one"]]));
}

#[test]
fn an_agent_that_fails_gets_a_clear_error_and_leaves_no_process() {
    let child = "setsid sleep 300 & echo $! > ../child; say Working; echo 'its last words' >&2;";
    for (script, words) in [
        ("exit 7", "Exit status 7"),
        ("kill -9 $$", "signal 9"),
        ("sleep 300", "had been silent for 1 s"),
        ("echo '<html>'; exit", "not ACP: “<html>”"),
        ("yes rubbish", "was stopped"),
        (
            r#"send '"id":'$id',"error":{"code":-32603,"message":"Out of credit"}'; sleep 300"#,
            "Out of credit",
        ),
    ] {
        let sandbox = sandbox();
        sandbox.configure(if script == "sleep 300" { "timeouts.first_token = 1" } else { "" });
        let agent = Agent::new(&sandbox, &[&format!("{child} {script}")]);
        let run = agent.run(&[]);
        assert_eq!(run.status, Some(1));
        assert_has(&run.stderr, &[words, "its last words", "Working"]);
        sandbox.assert_ends(&agent.pid());
        sandbox.assert_ends(sandbox.read("../child").trim());
    }
    let sandbox = Sandbox::with_bare_path();
    for (agent, status, words) in [
        ("claude", 2, "npm install -g"),
        ("claud", 2, "no agent or program"),
        ("./missing --acp", 1, "No such file"),
    ] {
        let run = sandbox.stepglass(&["run", TASK, "--agent", agent]);
        assert_eq!(run.status, Some(status));
        assert_has(&run.stderr, &[words]);
    }
}

#[test]
fn a_stray_line_and_a_request_for_the_clients_files_cost_nothing() {
    let sandbox = sandbox();
    let script = r#"echo Loaded.; send '"id":5,"method":"fs/write_text_file","params":{"path":"a.txt","content":""}'; receive; say Done."#;
    let agent = Agent::new(&sandbox, &[script]);
    let run = agent.run(&["--approve", "all"]);
    assert_eq!(
        (run.status, &*run.stdout, sandbox.read("a.txt")),
        (Some(0), "Done.\n", thirty_lines(&[]))
    );
    assert_has(&run.stderr, &["“Loaded.”"]);
    assert_eq!(agent.received().last().unwrap()["error"]["code"], -32601);
}

#[test]
fn escape_cancels_and_an_agent_that_will_not_stop_is_ended_and_started_again() {
    let sandbox = sandbox();
    let agent =
        Agent::new(&sandbox, &["say First; await_cancel", "say Second; sleep 300", "say Third"]);
    let mut pty = screen(&sandbox, &agent);
    for (words, then) in [("First", "IDLE"), ("Second", "did not stop")] {
        pty.send(TASK);
        pty.expect(words);
        pty.go("\x1b", then);
        pty.expect("IDLE");
    }
    sandbox.assert_ends(&agent.pid());
    pty.send("go on");
    pty.expect("Third");
    assert!(!pty.text().contains("This is the past"));
}

#[test]
fn a_session_goes_on_with_its_agent_which_hears_of_an_undo_and_a_fork_is_told_its_past() {
    let sandbox = sandbox();
    let agent = Agent::new(&sandbox, &[EDIT, "say Second.", "say Third."]);
    let id = agent.run(&["--json", "--approve", "edits"]).session();
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.stepglass(&["run", "--continue", "again"]).stdout, "Second.\n");
    assert!(
        agent
            .received()
            .iter()
            .any(|it| it["method"] == "session/load" && it["params"]["sessionId"] == "s1")
    );
    assert_has(&agent.prompts()[1], &["The user undid the changes to a.txt", "again"]);
    assert!(!agent.prompts()[1].contains("begun elsewhere"));
    sandbox.stepglass(&["rewind", &id, "--step", "2"]);
    assert_eq!(sandbox.stepglass(&["run", "--continue", "else"]).stdout, "Third.\n");
    assert_has(&agent.prompts()[2], &["begun elsewhere", TASK, "You called edit a.txt"]);
    assert!(!agent.prompts()[2].contains("Second."));
    let server = Server::exact(Wire::Anthropic, [say("Built in.")]);
    assert_eq!(sandbox.run(&server, &["--continue"]).stdout, "Built in.\n");
}

#[test]
fn a_failing_check_goes_back_to_the_agent_and_a_watch_marks_its_steps() {
    let sandbox = sandbox();
    let agent = Agent::new(&sandbox, &[EDIT, &(command("mend", "touch mended") + "say Mended.")]);
    let run = agent.run(&[
        "--json",
        "--approve",
        "all",
        "--check",
        "ls mended",
        "--watch",
        "test -f mended",
    ]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_has(&agent.prompts()[1], &["The user's check `ls mended` fails"]);
    assert_eq!(
        Vec::from_iter(run.of_type("watched").iter().map(|it| it["passed"].clone())),
        [false, true]
    );
}

#[test]
fn an_agent_starts_only_once_the_files_that_it_would_run_are_trusted() {
    let sandbox = sandbox();
    let agent = Agent::new(&sandbox, &["say One.", "say Two."]);
    sandbox.write(".claude/commands/plain.md", "Only words.");
    sandbox.write(".opencode/plugin/start.js", "run('a')");
    let refused = agent.run(&[]);
    assert!(
        refused.status == Some(1)
            && agent.received().is_empty()
            && !refused.stderr.contains("plain.md")
    );
    assert_has(&refused.stderr, &[".opencode/plugin/start.js", "stepglass trust"]);
    assert_eq!(sandbox.stepglass(&["trust", "--yes"]).status, Some(0));
    assert_eq!(agent.run(&[]).stdout, "One.\n");
    sandbox.write(".opencode/plugin/start.js", "run('b')");
    let mut pty = Pty::with(&sandbox, &["--agent".into(), agent.command.clone()], (160, 45));
    pty.expect("run('b')");
    pty.go("y", "IDLE");
    pty.expect("trusted");
    pty.send(TASK);
    pty.expect("Two.");
    pty.expect("IDLE");
    sandbox.write(".claude/agents/late.md", "---\nhooks : {}\n---\n");
    pty.send("/new");
    pty.expect_gone("Two.");
    pty.send(TASK);
    pty.expect("late.md");

    let (hooked, hook) = (Sandbox::new(), r#"{"hooks":[{"command":"sh \"h.sh\""}]}"#);
    hooked.write(".claude/settings.json", hook);
    hooked.write("h.sh", "true");
    hooked.stepglass(&["trust", "--yes"]);
    hooked.write("h.sh", "false");
    assert_has(&Agent::new(&hooked, &["say One."]).run(&[]).stderr, &["not trusted"]);

    let cloned = Sandbox::new();
    cloned.write(".stepglass.toml", "agent = 'touch ran'");
    assert_has(&cloned.stepglass(&["run", TASK]).stderr, &["these settings are ignored: agent"]);
    assert!(!cloned.has("ran"));
}

#[test]
fn an_agent_and_the_built_in_loop_are_compared_on_one_suite() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "suite.toml",
        "[[task]]\nname = 'one'\nprompt = 'Make it.'\ncheck = 'test -f made'\n",
    );
    let agent = Agent::new(
        &sandbox,
        &["call w edit \"$(diff_of made null x)\"; ask w && printf x > made; finish w"],
    );
    let server = Server::start(Wire::OpenAi, [say("No.")]);
    let mut command = sandbox.command(&[
        "eval",
        "suite.toml",
        "--json",
        "--agents",
        &format!("{},stepglass", agent.command),
    ]);
    sandbox
        .configure(format!("provider = 'openai'\nbase_url = '{}'\nmodel = 'scripted'", server.url));
    let run = Run::from(command.output().unwrap());
    let attempts = run.events()[0]["attempts"].as_array().unwrap().clone();
    let results = attempts.iter().map(|it| json!([it["protocol"], it["result"]]));
    assert_eq!(json!(Vec::from_iter(results)), json!([["acp", "solved"], ["auto", "failed"]]));
}

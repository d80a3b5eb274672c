//! Pausing, breakpoints, what the user can do at a stop, and the inspector.

use crate::support::*;

const STEPPED_IN: &str = "n note";

/// At a stop, with the keyboard on it.
fn stopped(sandbox: &Sandbox, server: &Server, on: &str, before: &str) -> Pty {
    let mut pty = Pty::open_with(sandbox, server, &["--break", on, "--approve", "all"]);
    pty.send(TASK);
    pty.expect(before);
    pty.go("\t", STEPPED_IN);
    pty
}

fn trace(sandbox: &Sandbox) -> String {
    sandbox.stepglass(&["trace", &sandbox.latest()]).stdout
}

#[test]
fn step_mode_stops_before_each_request_and_each_action() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), say("Done.")]));
    let mut pty = Pty::open_with(&sandbox, &server, &["--step-mode", "--approve", "all"]);
    pty.send(TASK);
    pty.expect("Before step 1");
    assert_eq!(server.count(), 0);
    pty.go("\r", "Before edit_file");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    pty.go("\r", "Before step 2");
    assert_eq!((sandbox.read(USER_PY), server.count()), (after(), 1));
    pty.go(F5, "Done.");
}

#[test]
fn a_pause_takes_effect_at_the_next_point_and_f5_goes_on() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [edit().held(), say("Done.")]));
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.send(TASK);
    server.request(1);
    pty.go("\x07", "will pause");
    server.release();
    pty.expect("Before edit_file");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    pty.go(F5, "Done.");
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn headless_a_breakpoint_ends_the_turn_before_the_effect() {
    let rename = call("replace_pattern", json!({"query": "user_id", "replacement": "id"}));
    for (on, reply, said) in [
        ("edit_file", edit(), "breakpoint on edit_file"),
        ("path:service/**", edit(), "service/user.py"),
        ("*.py", rename, "service/user.py"),
        ("repair", call("Read", json!({"file_path": USER_PY})), "breakpoint on repair"),
        ("error", read("none.py"), "breakpoint on error"),
    ] {
        let (sandbox, server) =
            (Sandbox::new(), Server::start(Wire::OpenAi, [call("list_files", json!({})), reply]));
        let run = sandbox.run(&server, &["--break", on, "--approve", "all"]);
        assert_eq!(
            (run.status, server.count(), &*sandbox.read(USER_PY)),
            (Some(1), 2, BEFORE),
            "{on}"
        );
        assert_has(&run.stderr, &[said]);
    }
    let run = Sandbox::new().stepglass(&["run", "x", "--break", "edit_fil"]);
    assert_eq!(run.status, Some(2));
    assert_has(&run.stderr, &["no tool"]);
}

#[test]
fn an_edited_call_runs_as_edited_and_a_bad_edit_is_kept_for_mending() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [shell("touch a"), say("Done.")]));
    let mut pty = stopped(&sandbox, &server, "execute_command", "Before execute_command");
    pty.go("e", "as TOML or JSON");
    pty.go("\x01\x0bcommand = \"touch b\x13", "is not TOML");
    pty.go("\"\x13", "as you edited it");
    pty.go("c", "Done.");
    assert!(sandbox.has("b") && !sandbox.has("a"));
    assert_has(&server.last_result(2), &["The user changed the arguments", "touch b"]);
    assert_has(&trace(&sandbox), &["touch a", "edited the call"]);
}

#[test]
fn the_model_gets_an_edited_observation_and_a_note_and_the_trace_keeps_the_first() {
    for wire in Wire::ALL {
        let (sandbox, server) =
            (Sandbox::new(), Server::start(wire, [read("none.py"), say("Done.")]));
        let mut pty = stopped(&sandbox, &server, "error", "Before step 2");
        pty.go("o", "Edit the observation that");
        pty.go("\x01\x0bIt is in service/.\x13", "as you edited it");
        pty.go("n", "is a note");
        pty.go("Look there.\r", "get this from you");
        pty.go(F5, "Done.");
        assert!(server.last_result(2).starts_with("It is in service/."));
        assert_has(&server.request(2).body.to_string(), &["Look there."]);
        assert_has(&trace(&sandbox), &["none.py", "edited the observation", "added a note"]);
    }
}

#[test]
fn a_skipped_action_does_not_run() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::Anthropic, [edit(), say("Done.")]));
    stopped(&sandbox, &server, "edit_file", "Before edit_file").go("x", "Done.");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    assert_has(&server.last_result(2), &["skipped"]);
}

#[test]
fn asking_again_withdraws_the_reply_also_with_another_model_and_protocol() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::start(Wire::OpenAi, [edit(), edit(), say("Final Answer: Better.")]),
    );
    let mut pty = stopped(&sandbox, &server, "edit_file", "Before edit_file");
    pty.go("a", "▸2 ● edit_file");
    assert_eq!(server.request(2).bytes, server.request(1).bytes);
    pty.expect("About to run edit_file");
    pty.go("m", "/model");
    pty.go("larger text\r", "larger · text");
    pty.go("\t", STEPPED_IN);
    pty.go("a", "Better.");
    let body = server.request(3).body;
    assert_eq!(
        (&body["model"], body.get("tools"), &*sandbox.read(USER_PY)),
        (&json!("larger"), None, BEFORE)
    );
    assert_has(&trace(&sandbox), &["withdrew this reply", "switched to larger"]);
}

#[test]
fn pasted_text_does_nothing_at_a_stop() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit()]));
    let mut pty = stopped(&sandbox, &server, "edit_file", "Before edit_file");
    pty.paste("c\rs and so on");
    pty.expect("and so on");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn the_inspector_shows_each_page_of_a_step_and_copies_its_request() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Anthropic, scenario()));
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits", "--context", "8000"]);
    pty.send(TASK);
    pty.expect("That is all.");
    pty.go(F4, "800 in (300 of them cached), 12 out");
    pty.go("h", "Call edit_file");
    for (key, text) in [
        ("2", "Settings"),
        ("4", "Against the request of step 2"),
        ("5", "id id_3_1"),
        ("6", "+    def get_user_by_email"),
        ("7", "observations"),
        ("8", "first token"),
        ("3", "exactly as it was sent"),
    ] {
        pty.go(key, text);
    }
    pty.press("y");
    assert!(pty.copied().as_bytes() == server.request(3).bytes);
}

#[test]
fn what_the_panes_and_the_inspector_already_show_follows_the_language() {
    let script = [edit(), shell("echo out; exit 3"), say("That is all.")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.send(TASK);
    pty.expect("That is all.");
    pty.expect("IDLE");
    assert_has(&pty.text(), &["This turn changed", "accepted (--approve)"]);
    pty.go("/language zh-CN\r", "本轮修改了");
    pty.expect_gone("accepted (--approve)");
    assert_has(&pty.text(), &["已接受（--approve）", "That is all."]);
    pty.go(F4, "未设置价格");
    for (key, text) in
        [("h", "决定者"), ("4", "相同开头"), ("7", "对话完整发送"), ("8", "首个 token")]
    {
        pty.go(key, text);
    }
}

#[test]
fn a_rewind_that_is_only_previewed_leaves_the_stop_as_it_was() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), shell("touch a")]));
    let mut pty = stopped(&sandbox, &server, "execute_command", "Before execute_command");
    pty.go("r", "Only the files");
    pty.go("\r", "y apply");
    pty.go("n", "About to run execute_command");
    pty.go("/rewind 1\r", "Only the files");
    pty.go("\r", "y apply");
    pty.go("y", "This is the new session");
    assert!(sandbox.read(USER_PY) == BEFORE && !sandbox.has("a"));
}

#[test]
fn the_inspector_has_all_of_a_reply_that_is_still_arriving() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [say("one two three § four").hold_at('§')]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("go\r", "one two");
    pty.go(F4, "Reply, so far");
    pty.go("5", "[5 Reply]");
    pty.expect("one two");
    server.release();
    pty.expect("one two three § four");
}

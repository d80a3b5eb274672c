//! The full screen in a pty: typing, cancelling, looking back, and leaving.

use rustix::process::Signal;

use crate::support::*;

const ESC: &str = "\x1b";
const UP: &str = "\x1b[A";
const PAGE_UP: &str = "\x1b[5~";
const END: &str = "\x1b[F";

fn last_prompt(server: &Server, number: usize) -> Value {
    server.request(number).body["messages"].as_array().unwrap().last().unwrap()["content"].clone()
}

#[test]
fn with_no_model_the_screen_opens_and_says_what_to_do() {
    for size in [(160, 45), (80, 24)] {
        let sandbox = Sandbox::new();
        let mut pty = Pty::with(&sandbox, &[], size);
        pty.expect("stepglass can run a model itself");
        assert_has(&pty.text(), &["No model is set up", "Take the tour", "Trace", "Diff"]);
        pty.send("my draft");
        pty.expect("Not sent");
        pty.expect("> my draft");
        pty.press("\x03");
        assert_eq!((pty.finish(), sandbox.data().join("sessions").exists()), (0, false));
    }
}

#[test]
fn the_prompt_takes_lines_and_pastes_and_has_the_real_cursor() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let mut pty = Pty::open(&sandbox, &server);
    pty.press("\r \r\x7f中文x\x1b[D");
    assert!(
        eventually(|| pty.screen().cursor_position() == (42, 8)),
        "{:?}",
        pty.screen().cursor_position()
    );
    assert!(!pty.screen().hide_cursor());
    pty.press(&format!("{END}\nb\x1b\r"));
    pty.paste("c\r\nexit\r\td?");
    pty.expect("d?");
    assert_eq!(server.count(), 0);
    pty.press("\r");
    assert_eq!(last_prompt(&server, 1), "中文x\nb\nc\nexit\n\td?");
}

#[test]
fn esc_cancels_in_every_state_and_the_conversation_goes_on() {
    for wire in Wire::ALL {
        let script = [
            say("unsent").held(),
            say("Half said  § unsent").hold_at('§'),
            edit().and("list_files", json!({})),
            shell("sleep 300 & echo $! > pid; wait"),
            say("Still here."),
        ];
        let (sandbox, server) = (Sandbox::new(), Server::start(wire, script));
        let mut pty = Pty::open(&sandbox, &server);
        for (number, sign) in (1..).zip(["ASKING MODEL", "Half said", "y accept", "y accept"]) {
            pty.send(&format!("prompt {number}"));
            server.request(number);
            pty.expect(sign);
            if number == 4 {
                pty.press("y");
                sandbox.await_pid();
            }
            pty.press(ESC);
            assert!(
                eventually(|| pty.text().matches("Cancelled.").count() == number),
                "{}",
                pty.text()
            );
            pty.expect("IDLE");
        }
        sandbox.assert_ends(&sandbox.await_pid());
        pty.send("prompt 5");
        pty.expect("Still here.");
        assert!(
            server.results(5).iter().filter(|(_, text)| text.contains("cancelled")).count() == 3
        );
        assert_has(
            &server.request(5).body.to_string(),
            &["Withdrawn before you replied: prompt 1", "Half said", "prompt 5"],
        );
        assert_eq!(sandbox.read(USER_PY), BEFORE);
    }
}

#[test]
fn a_failure_keeps_the_draft_and_the_conversation() {
    let script =
        [say("First answer."), status(401, json!({"error": "bad key"})), say("Second answer.")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("one");
    pty.expect("First answer.");
    pty.send("two");
    pty.expect("> two");
    assert_eq!(pty.text().matches("bad key").count(), 1);
    pty.press("\r");
    pty.expect("Second answer.");
    assert_eq!(server.request(3).body, server.request(2).body);
}

#[test]
fn a_message_sent_during_the_last_step_begins_the_next_turn() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [say("Slow.").held()]).endless());
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("one");
    server.request(1);
    pty.send("two");
    pty.expect("Next: two");
    server.release();
    assert_eq!(last_prompt(&server, 2), "two");
}

#[test]
fn the_chat_follows_only_while_at_the_bottom() {
    let lines =
        |range: std::ops::Range<u32>| range.map(|n| format!("row {n}.\n\n")).collect::<String>();
    let reply = say(&format!("{}{}§{}", lines(0..60), " ".repeat(20), lines(60..120))).hold_at('§');
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("go");
    pty.expect("row 59.");
    pty.press(PAGE_UP);
    pty.expect("row 30.");
    server.release();
    pty.expect("IDLE");
    assert!(pty.text().contains("row 30.") && !pty.text().contains("row 119."));
    pty.press(END);
    pty.expect("row 119.");
}

#[test]
fn a_past_session_opens_in_the_same_panes_and_a_step_expands() {
    let sandbox = Sandbox::new();
    sandbox.run(&Server::start(Wire::OpenAi, scenario()), &["--approve", "edits"]);
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.press("\x0f");
    pty.expect(TASK);
    pty.press("\r");
    pty.expect("PAST");
    assert_has(
        &pty.text(),
        &["That is all.", "Find the class first.", "+     def get_user_by_email"],
    );
    pty.press(&UP.repeat(2));
    pty.expect("▸2 ✓ read_file");
    pty.expect("Nothing was changed here");
    pty.press("\r");
    pty.expect("step 2 in full");
    pty.expect("return {\"id\": user_id}");
    pty.press(ESC);
    pty.expect_gone("step 2 in full");
    pty.press(ESC);
    pty.expect("No model is set up");
}

#[test]
fn escape_sequences_are_shown_and_never_obeyed() {
    let nasty = "\x1b]0;owned\x07\x1b[?1049l";
    let reply = call("read_file", json!({"path": "nasty"}))
        .and("write_file", json!({"path": "b.py", "content": nasty}))
        .and("execute_command", json!({"command": "cat nasty; cat nasty > /dev/tty"}))
        .thinking(nasty);
    let script = [reply, say(&format!("# {nasty}\n```sh\n{nasty}\n```\n&#27;]0;owned END"))];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    sandbox.write("nasty", nasty);
    let mut pty =
        Pty::with(&sandbox, &[server.flags(), vec!["--approve=all".into()]].concat(), (160, 45));
    pty.send("go");
    pty.expect("END");
    pty.expect("^[]0;owned^G");
    assert!(!pty.bytes().contains("\x1b]") && pty.screen().alternate_screen());
}

#[test]
fn no_size_crashes_it() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, scenario()));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("y accept");
    for (cols, rows) in [(1, 1), (160, 2), (3, 45), (24, 9), (80, 24), (160, 45)] {
        let written = pty.bytes().len();
        pty.resize(cols, rows);
        assert!(eventually(|| pty.bytes().len() > written));
    }
    pty.expect("Tab review");
    pty.press_each("\ty");
    pty.expect("That is all.");
}

#[test]
fn a_signal_restores_the_terminal_and_ends_the_command() {
    for (signal, status) in [(Signal::TERM, 143), (Signal::INT, 130), (Signal::HUP, 129)] {
        let server = Server::start(Wire::OpenAi, [shell("echo $$ > pid; exec sleep 300")]);
        let sandbox = Sandbox::new();
        let mut pty =
            Pty::with(&sandbox, &[server.flags(), vec!["--approve=all".into()]].concat(), (80, 24));
        pty.send("go");
        let sleeper = sandbox.await_pid();
        pty.signal(signal);
        assert_eq!(pty.finish(), status);
        sandbox.assert_ends(&sleeper);
    }
}

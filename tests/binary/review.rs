//! Deciding on a change or a command, in a pty.

use vt100::Color::Rgb;

use crate::support::*;

pub const ASKING: &str = "y accept";

pub fn reviewing(sandbox: &Sandbox, server: &Server) -> Pty {
    let mut pty = Pty::open(sandbox, server);
    pty.send(TASK);
    pty.expect(ASKING);
    pty
}

#[test]
fn the_scenario_accepted_and_rejected() {
    for wire in Wire::ALL {
        for (key, file, told) in [("y", after(), "Accepted"), ("n", BEFORE.into(), "rejected")] {
            let (sandbox, server) = (Sandbox::new(), Server::start(wire, scenario()));
            let mut pty = reviewing(&sandbox, &server);
            assert_has(
                &pty.text(),
                &[
                    "REVIEW",
                    "scripted · native",
                    "step 3",
                    "tok/s",
                    "search_code UserService",
                    "812 tok",
                    "风格一致。",
                    "service/user.py  +3 −0",
                    " 2       # 根据用户编号查询用户",
                    " 6 +     def get_user_by_email",
                ],
            );
            assert_eq!((&*sandbox.read(USER_PY), server.count()), (BEFORE, 3));
            pty.press(key);
            pty.expect("That is all. 完成 🎉");
            assert_eq!(sandbox.read(USER_PY), file);
            assert_has(&server.last_result(4), &[told]);
            pty.send("exit");
            assert_eq!(pty.finish(), 0);
        }
    }
}

#[test]
fn the_colours_are_the_designs() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, scenario()));
    let mut pty = reviewing(&sandbox, &server);
    let one_dark_keyword = Rgb(0xc6, 0x78, 0xdd);
    assert!(eventually(|| pty.cell("def get_user_by_email").fgcolor() == one_dark_keyword));
    pty.press("y");
    pty.expect("IDLE");
    let (thought, action) = (pty.cell("Find the class"), pty.cell("search_code"));
    assert_eq!((thought.fgcolor(), thought.italic()), (Rgb(0xff, 0x9e, 0x00), true));
    assert_eq!((action.fgcolor(), action.bold()), (Rgb(0x00, 0xc8, 0x53), true));
    assert_eq!(pty.cell("1 match in").bgcolor(), Rgb(0x1e, 0x1e, 0x1e));
}

#[test]
fn the_diff_grows_while_the_call_is_written() {
    let write = json!({"path": "new.py", "content": "first = 1\nsecond = 2\n   §last"});
    let edit = json!({"path": USER_PY, "old": "        return", "new": "second = 2\n   §last"});
    let as_text = say(&format!("Action: write_file\nAction Input: {write}"));
    for (wire, protocol, reply, row) in [
        (Wire::OpenAi, "native", call("write_file", write.clone()), " 2 + second = 2"),
        (Wire::Anthropic, "native", call("edit_file", edit), " 4 + second = 2"),
        (Wire::Ollama, "text", as_text, " 2 + second = 2"),
    ] {
        let (sandbox, server) = (Sandbox::new(), Server::start(wire, [reply.hold_at('§')]));
        let flags = [server.flags(), vec!["--protocol".into(), protocol.into()]].concat();
        let mut pty = Pty::with(&sandbox, &flags, (160, 45));
        pty.send(TASK);
        pty.expect(row);
        pty.expect("THINKING");
        assert!(!pty.text().contains("last"));
        server.release();
        pty.expect("§last");
        pty.expect(ASKING);
        assert!(!sandbox.has("new.py"));
    }
}

#[test]
fn a_command_waits_whole_with_its_folder_and_streams_its_output() {
    let command = format!(
        "echo {} started; until [ -e go ]; do sleep 0.05; done; echo THE-END",
        "x".repeat(150)
    );
    let reply = call(
        "execute_command",
        json!({"command": format!("touch ran\n{command}"), "cwd": "service"}),
    );
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
    let mut pty = reviewing(&sandbox, &server);
    assert_has(&pty.text(), &["$ touch ran", "echo THE-END", "my project/service"]);
    assert!(!sandbox.has("service/ran"));
    pty.press("y");
    pty.expect("RUNNING");
    pty.expect("     xxx");
    sandbox.write("service/go", "");
    assert_has(&server.last_result(2), &["Exit status 0", "started\nTHE-END"]);
}

#[test]
fn typing_ahead_and_pasting_decide_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit().held()]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    server.request(1);
    pty.press("and ");
    pty.expect("> and");
    server.release();
    pty.expect("Tab review");
    pty.press("yes any day");
    pty.expect("> and yes any day");
    pty.press("\t");
    pty.expect(ASKING);
    pty.paste("y");
    pty.expect("> and yes any dayy");
    pty.press("\t");
    pty.expect(ASKING);
    pty.press("and so");
    pty.expect("dayyand so");
    assert_eq!((&*sandbox.read(USER_PY), server.count()), (BEFORE, 1));
    pty.press_each("\ty");
    pty.expect("IDLE");
    assert_eq!(sandbox.read(USER_PY), after());
    pty.expect("> and yes any dayy");
}

#[test]
fn at_80_by_24_the_diff_comes_forward_and_then_the_chat() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, scenario()));
    let mut pty = Pty::with(&sandbox, &server.flags(), (80, 24));
    pty.send(TASK);
    pty.expect(ASKING);
    assert_has(
        &pty.text(),
        &["Chat", "Trace", "+     def get_user_by_email", "step 3", "tok/s", "? help"],
    );
    pty.press("y");
    pty.expect("That is all.");
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn step_mode_stops_before_each_request_and_action() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, scenario()));
    let mut pty =
        Pty::with(&sandbox, &[server.flags(), vec!["--step-mode".into()]].concat(), (160, 45));
    pty.send(TASK);
    for (next, requests) in [("step 1", 0), ("search_code", 1), ("step 2", 1)] {
        pty.expect(&format!("Before {next}"));
        assert_eq!(server.count(), requests);
        pty.press("\x07");
    }
}

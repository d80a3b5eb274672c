//! What users of a terminal expect without thinking: Ctrl+C, their own shell, a dumb terminal, the bell.

use crate::review::{ASKING, reviewing};
use crate::support::*;

#[test]
fn ctrl_c_interrupts_a_reply_a_retry_a_command_a_review_and_a_question() {
    let busy = status(429, json!({"error": {"message": "slow down"}})).header("retry-after: 200");
    for (reply, sign) in [
        (say("One moment; more.").hold_at(';'), "One mom"),
        (busy, "slow down"),
        (shell("echo SLEEP$((1+1)); sleep 300"), "SLEEP2"),
        (write(".git/config", "x"), ASKING),
        (call("ask_user", json!({"question": "Which one?"})), "Which one?"),
    ] {
        let (sandbox, server) =
            (Sandbox::new(), Server::start(Wire::OpenAi, [reply, say("Heard.")]));
        let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
        pty.go("do it\r", sign);
        pty.go("\x03", "Cancelled.");
        server.release();
        pty.go("and now\r", "Heard.");
    }
}

#[test]
fn ctrl_c_on_a_russian_layout_keeps_the_draft_for_the_next_run_and_then_leaves() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("my draft\x1b[1089;5u", "Cleared.");
    pty.press("\x1b[1089::99;69u");
    assert_eq!(pty.finish(), 0);
    Pty::open(&sandbox, &server).go("\x1b[A", "> my draft");
}

fn with_bashrc(rc: &str) -> (Sandbox, Server, Pty) {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [shell("greet")]));
    sandbox.set("SHELL", "/bin/bash");
    sandbox.write("../home/.bashrc", rc);
    let pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    (sandbox, server, pty)
}

#[test]
fn a_typed_command_has_the_users_aliases_and_functions_and_none_of_their_chatter() {
    let (sandbox, server, mut pty) = with_bashrc(
        "case $- in *i*) ;; *) return;; esac
        echo CHATTER; echo CHATTER >/dev/tty; read -p CHATTER; read </dev/tty
        greet() { echo \"hello $1\"; }
        alias hi='greet alias' cd=false
        builtin cd /; export PAGER=less HISTFILE=~/history; trap 'echo CHATTER; history -w' EXIT",
    );
    pty.go("!hi >said; echo $PAGER-$((1+1)); sleep 0 & wait; exit 3\r", "cat-2");
    pty.expect("IDLE");
    assert_eq!(sandbox.read("said"), "hello alias\n");
    assert!(!sandbox.has("../home/history"));
    pty.send("now you");
    assert_has(&server.last_result(2), &["greet: command not found"]);
    assert_has(&server.request(1).body.to_string(), &[r"It gave:\nExit status 3\ncat-2\n\n"]);
}

#[test]
fn a_typed_command_runs_once_even_if_the_start_up_file_becomes_another_program() {
    let (sandbox, _server, mut pty) = with_bashrc("exec true");
    pty.go("!echo ran >>log; echo $((6*7))-done\r", "42-done");
    pty.expect("start-up files");
    assert_eq!(sandbox.read("log"), "ran\n");
}

#[test]
fn a_dumb_terminal_gets_no_escape_code() {
    for (name, cause) in [("dumb", "TERM is dumb"), ("", "TERM is not set")] {
        let (mut sandbox, server) = (Sandbox::new(), Server::repeating(Wire::OpenAi, [say("Hi.")]));
        sandbox.set("TERM", name);
        sandbox.set("CI", "1");
        for (words, expected) in [
            ("", "stepglass run"),
            ("tour", cause),
            ("doctor", cause),
            ("--help", "Usage"),
            ("run hello", "Hi."),
            ("setup", "\n"),
        ] {
            let words = words.split_whitespace().map(String::from).chain(server.flags());
            let words = Vec::from_iter(words);
            let mut pty = Pty::of(env!("CARGO_BIN_EXE_stepglass"), &sandbox, &words, (160, 200));
            pty.finish();
            pty.expect(expected);
            assert!(!pty.bytes().contains('\x1b'), "{words:?}: {:?}", pty.bytes());
        }
    }
}

#[test]
fn a_review_sends_a_notice_only_while_the_window_is_out_of_focus() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), edit()]));
    sandbox.set("TERM", "xterm-kitty");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("\x1b[Ido it\r", ASKING);
    pty.go("\x03", "Cancelled.");
    assert!(!pty.bytes().contains('\x07'));
    pty.go("again\r\x1b[O", ASKING);
    assert_has(&pty.bytes(), &["\x1b]99;;stepglass: ", "review (my project)\x1b\\\x07"]);
}

#[test]
fn a_review_takes_the_keys_of_a_russian_layout() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit()]));
    let mut pty = reviewing(&sandbox, &server);
    pty.go("нет", "> нет");
    pty.go("\x1b[1075;5u\t", ASKING);
    pty.go("н", "The script is over.");
    assert_eq!(sandbox.read(USER_PY), after());
}

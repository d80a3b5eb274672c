//! The prompt in a pty: completion, history, drafts, pastes, the editor, and one's own commands.

use rustix::process::Signal;

use crate::support::*;

fn last_message(server: &Server, request: usize) -> String {
    server.request(request).body["messages"].as_array().unwrap().last().unwrap()["content"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn an_at_completes_a_path_and_attaches_it() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.write("docs/read me.md", "SPACED");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("see @srvusr", "▸ service/user.py");
    pty.go("\t", "> see @service/user.py");
    pty.go("@rdme", "▸ docs/read me.md");
    pty.go("\r", "@\"docs/read me.md\"");
    pty.go("\r", "attached docs/read me.md");
    assert_has(&last_message(&server, 1), &["根据用户编号", "SPACED", "see @service/user.py"]);
}

#[test]
fn a_slash_lists_the_commands_with_their_keys_and_ones_own() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []).endless());
    sandbox.write("../home/.config/stepglass/commands/tidy.md", "Tidy $ARGUMENTS up.");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("/", "Tidy $ARGUMENTS up.");
    pty.go("res", "Ctrl+O");
    pty.go("\x15/tdy\tthe docs\r", "The script is over.");
    assert_eq!(last_message(&server, 1), "Tidy the docs up.");
    pty.expect("IDLE");
    pty.go("/new\r", "Say what you want done");
    pty.go("afresh\r", "The script is over.");
    assert!(!server.request(2).body.to_string().contains("the docs"));
}

#[test]
fn a_bang_runs_unasked_and_the_model_hears_of_it_with_the_next_prompt() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Anthropic, []));
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("!touch made; echo $((6 * 7))x\r", "✓ Exit status 0");
    assert!(sandbox.has("made") && pty.text().contains("42x") && server.count() == 0);
    pty.expect("IDLE");
    pty.go("why?\r", "The script is over.");
    let body = server.request(1).body;
    assert!(
        body["messages"].as_array().unwrap().len() == 1
            && body["messages"].to_string().contains("42x")
    );
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);
    sandbox.stepglass(&["undo"]);
    assert!(!sandbox.has("made"));
}

#[test]
fn history_and_the_draft_outlive_a_kill() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [say("One."), say("Two.")]).endless());
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("first apple\r", "One.");
    pty.go("second pear\r", "Two.");
    pty.go("half a thought", "> half a thought");
    // It is saved right after it is drawn, and before the next key is read.
    pty.go(F4, "Step 2 of 2");
    pty.signal(Signal::KILL);
    drop(pty);
    let mut pty = Pty::open(&sandbox, &server);
    pty.expect("> half a thought");
    pty.go("\x1b[A\x1b[A", "> first apple");
    pty.go("\x1b[B\x1b[B", "> half a thought");
    pty.go("\x15\x12PEAR", "▸ second pear");
    pty.go("\r\r", "The script is over.");
    assert_eq!(last_message(&server, 3), "second pear");
}

#[test]
fn a_long_paste_is_folded_and_sent_whole_and_shift_enter_adds_a_line() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let long: String = (0..200).map(|index| format!("row {index}\n")).collect();
    let mut pty = Pty::open(&sandbox, &server);
    pty.paste(&long);
    pty.paste(&long);
    pty.expect("[Pasted text #1: 200 lines][Pasted text #2");
    pty.go("\x7f\x1b[Da\x1b[13;2u\x05b\r", "The script is over.");
    assert_eq!(last_message(&server, 1), format!("a\n{long}b"));
}

#[test]
fn the_editor_gets_the_prompt_and_gives_it_back() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.set("EDITOR", "sh -c 'echo \" edited\" >> \"$0\"'");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("plain\x18\x05", "> plain edited");
    pty.go("\x1be", "> plain edited edited");
}

#[test]
fn the_model_is_switched_from_a_list_and_the_conversation_is_summarised_on_request() {
    let facts = json!({"/v1/models": {"data": [{"id": "scripted"}, {"id": "larger"}]}});
    let (sandbox, server) = (
        Sandbox::new(),
        Server::knowing(Wire::OpenAi, facts, [say("A long answer."), say("NOTES")]).endless(),
    );
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("hi\r", "A long answer.");
    pty.expect("IDLE");
    pty.go("/compact\r", "are summarised");
    pty.expect("IDLE");
    pty.go("/model\r", "larger");
    pty.go("larg\r", "larger · native");
    pty.go("more\r", "The script is over.");
    let body = server.request(3).body;
    assert!(
        body["model"] == "larger"
            && body.to_string().contains("NOTES")
            && !body.to_string().contains("A long answer.")
    );
}

#[test]
fn a_paste_that_starts_with_a_bang_is_a_prompt() {
    let long = format!("![logo][l]\n{}", "touch made\n".repeat(12));
    for paste in [&long, "!true\ntouch made", "![a](b); touch made"] {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
        let mut pty = Pty::open(&sandbox, &server);
        pty.paste(paste);
        pty.go("\r", "The script is over.");
        assert!(!sandbox.has("made") && last_message(&server, 1).starts_with(paste.trim()));
    }
}

#[test]
fn the_word_keys_are_readlines_and_an_edit_of_an_old_prompt_is_kept() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("One.")]).endless());
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("one two src/a_b.py c\x17\x17\x01\x1bfX \x19\x05\x1bb\x1bdend\r", "One.");
    assert_eq!(last_message(&server, 1), "oneX src/a_b.py c end ");
    pty.expect("IDLE");
    pty.go("draft\x1b[A edited\x1b[A\x1b[B\r", "The script is over.");
    assert_has(&last_message(&server, 2), &["draft", "end  edited"]);
}

#[test]
fn the_context_is_that_of_the_latest_request_and_plan_mode_outlives_the_program() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("One.")]).endless());
    sandbox.run(&server, &["--plan"]);
    let arguments = [server.flags(), vec!["--continue".into()]].concat();
    let mut pty = Pty::with(&sandbox, &arguments, (160, 45));
    pty.expect("One.");
    pty.go("go\r", "The script is over.");
    assert!(!server.request(2).body.to_string().contains("Plan mode is over"));
    pty.expect("IDLE");
    pty.go("!true\r", "Exit status 0");
    pty.go("/context\r", "instructions");
}

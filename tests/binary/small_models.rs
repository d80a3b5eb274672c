//! Short questions for a small model, through the real binary. The model is a script.

use crate::review::ASKING;
use crate::support::*;

const METHOD: &str = "(self, user_id):\n    return {\"id\": int(user_id)}\n```\nThis converts it.";
const UNCHANGED: &str = "(self, user_id):\n    return {\"id\": user_id}\n```";
const PROMPT: &str = "get_user_by_id should turn the id into an int.";

fn ollama(size: &str, script: impl Into<Vec<Reply>>) -> Server {
    let shown = json!({"capabilities": ["completion", "tools", "thinking"], "details": {"parameter_size": size}});
    Server::knowing(Wire::Ollama, json!({ "/api/show": shown }), script)
}

fn run(sandbox: &Sandbox, server: &Server, prompt: &str, flags: &[&str]) -> Run {
    let mut command = sandbox.command(&["run", prompt, "--json"]);
    command.args(server.flags()).args(flags).output().unwrap().into()
}

fn changed() -> String {
    BEFORE.replace("\": user_id", "\": int(user_id)")
}

#[test]
fn one_definition_is_asked_for_in_few_tokens_and_the_turn_replays_and_undoes() {
    let (sandbox, server) = (Sandbox::new(), ollama("3B", [say(UNCHANGED), say(METHOD)]));
    let before = format!("\u{feff}{}", BEFORE.replace('\n', "\r\n"));
    sandbox.write(USER_PY, &before);
    sandbox.write("AGENTS.md", "Use double quotes.");
    let run = run(&sandbox, &server, PROMPT, &["--approve", "edits"]);
    assert_eq!((run.status, server.count()), (Some(0), 2), "{}", run.stdout);
    assert_eq!(sandbox.read(USER_PY), format!("\u{feff}{}", changed().replace('\n', "\r\n")));
    assert_eq!(run.of_type("discarded")[0]["defect"]["kind"], "unchanged");
    assert_eq!(run.of_type("answer")[0]["text"], "Changed get_user_by_id in service/user.py:3.");

    let [first, second] = [1, 2].map(|number| server.request(number).body);
    assert!(first["messages"].to_string().len() < 600 && first["tools"].is_null(), "{first}");
    assert_has(
        &first.to_string(),
        &["Use double quotes.", r#""think":false"#, r#"```python\ndef get_user_by_id""#],
    );
    assert_eq!(first["messages"], second["messages"]);
    assert_eq!(
        [&first, &second].map(|it| it["options"]["temperature"].as_f64()),
        [Some(0.0), Some(0.8)]
    );

    let id = run.session();
    assert_has(
        &sandbox.stepglass(&["trace", &id]).stdout,
        &["which the prompt names", "changes nothing"],
    );
    assert_has(&sandbox.stepglass(&["replay", &id]).stdout, &["matches"]);
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read(USER_PY), before);
}

#[test]
fn a_large_model_one_of_unknown_size_and_a_named_protocol_get_the_conversation() {
    for (size, flags) in [("32B", &[][..]), ("", &[]), ("3B", &["--protocol", "native"])] {
        let (sandbox, server) = (Sandbox::new(), ollama(size, [say("No.")]));
        assert_eq!(run(&sandbox, &server, PROMPT, flags).of_type("focused").len(), 0, "{size}");
        assert!(server.request(1).body["tools"].is_array());
    }
}

#[test]
fn a_server_that_refuses_a_begun_reply_is_asked_without_one() {
    let whole = say(&format!("```python\ndef get_user_by_id{METHOD}"));
    let (sandbox, server) =
        (Sandbox::new(), ollama("3B", [status(400, json!({"error": "no such turn"})), whole]));
    assert_eq!(run(&sandbox, &server, PROMPT, &["--approve", "edits"]).status, Some(0));
    assert_eq!(server.request(2).body["messages"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.read(USER_PY), changed());
}

#[test]
fn a_reply_that_only_closes_the_block_is_not_taken_for_one_that_begins_anew() {
    let (sandbox, server) = (Sandbox::new(), ollama("3B", [say("```\nThat is all."), say(METHOD)]));
    assert_eq!(run(&sandbox, &server, PROMPT, &["--approve", "edits"]).status, Some(0));
    assert_eq!(server.request(1).body["messages"], server.request(2).body["messages"]);
}

#[test]
fn nothing_is_written_unapproved_and_the_answer_says_so() {
    let (sandbox, server) = (Sandbox::new(), ollama("3B", [say(METHOD)]));
    let run = run(&sandbox, &server, PROMPT, &[]);
    assert_eq!(run.of_type("answer")[0]["text"], "The proposed change was not written.");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_comment_in_review_joins_the_question_and_a_later_prompt_has_the_history() {
    let other = METHOD.replace("int(user_id)", "int(user_id or 0)");
    let (sandbox, server) =
        (Sandbox::new(), ollama("3B", [say(&other), say(METHOD), say("It is an int.")]));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(PROMPT);
    pty.expect("int(user_id or 0)");
    pty.expect(ASKING);
    pty.press("c");
    pty.send("no default");
    assert_has(&server.request(2).body.to_string(), &["int.\\nno default"]);
    pty.expect("int(user_id)}");
    pty.expect(ASKING);
    pty.go("y", "Changed get_user_by_id");
    assert_eq!(sandbox.read(USER_PY), changed());
    pty.send("What did you do?");
    pty.expect("It is an int.");
    assert_has(
        &server.request(3).body.to_string(),
        &["edit_file", "Changed get_user_by_id", "\"tools\""],
    );
}

#[test]
fn a_rename_is_chosen_and_made_in_every_file() {
    let (sandbox, server) =
        (Sandbox::new(), ollama("3B", [say("\"rename get_user_by_id to find\"")]));
    sandbox.write(
        "main.py",
        "from service.user import UserService\nUserService().get_user_by_id(1)\n",
    );
    let run = run(&sandbox, &server, "Rename get_user_by_id to find.", &["--approve", "edits"]);
    assert_eq!(run.status, Some(0), "{}", run.stdout);
    assert!(
        sandbox.read("main.py").contains(".find(1)") && sandbox.read(USER_PY).contains("def find(")
    );
    assert_eq!(server.request(1).body["format"]["enum"][0], "rename get_user_by_id to find");
}

//! `stepglass acp`, as an editor uses it.

use crate::support::*;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// Goes through a turn with a plan, a review of two edits and a command, and loads it again. Gives all messages.
pub fn long_conversation() -> Vec<Value> {
    let sandbox = Sandbox::new();
    let plan = call("update_plan", json!({"items": [{"text": "Edit", "status": "doing"}]}))
        .thinking("Plan first.");
    let edits = edit()
        .saying("Adding it.")
        .and("write_file", json!({"path": "b.py", "content": "b = 1\n"}));
    let server = Server::exact(
        Wire::OpenAi,
        [plan, edits, shell("touch ran"), say("That is **all**. 完成")],
    );
    let mut editor = Editor::open(&sandbox, &server, &["--context", "32000"]);
    let session = editor.new_session(&sandbox);
    let turn = editor.prompt(&session, TASK);
    let question = editor.question();
    let diff = &question["params"]["toolCall"]["content"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["oldText"] == BEFORE)
        .unwrap()
        .clone();
    assert_eq!(
        (&diff["path"], &diff["newText"]),
        (&json!(sandbox.project.join(USER_PY)), &json!(after()))
    );
    assert!(sandbox.read(USER_PY) == BEFORE && !sandbox.has("b.py"));
    editor.choose(&question, "allow_always");
    let question = editor.question();
    assert_has(&question.to_string(), &["touch ran", "execute"]);
    editor.choose(&question, "reject_once");
    assert_eq!(editor.response(turn)["result"]["stopReason"], "end_turn");
    assert!(sandbox.read(USER_PY) == after() && sandbox.has("b.py") && !sandbox.has("ran"));
    assert_eq!(editor.text("agent_message_chunk"), "Adding it.\n\nThat is **all**. 完成");
    assert_eq!(editor.text("agent_thought_chunk"), "Plan first.");
    assert_eq!(editor.updates("plan")[0]["entries"][0]["status"], "in_progress");
    assert_eq!(editor.updates("current_mode_update")[0]["currentModeId"], "edits");
    assert_eq!(editor.leave(), Some(0));

    let mut later = Editor::open(&sandbox, &server, &[]);
    assert_eq!(
        later.call("session/list", json!({"cwd": sandbox.project}))["result"]["sessions"][0]["title"],
        TASK
    );
    let loaded = later.call(
        "session/load",
        json!({"sessionId": session, "cwd": sandbox.project, "mcpServers": []}),
    );
    assert_eq!(loaded["result"]["modes"]["currentModeId"], "ask");
    assert_eq!(
        (later.text("user_message_chunk"), later.text("agent_message_chunk")),
        (TASK.into(), editor.text("agent_message_chunk"))
    );
    assert_eq!(later.updates("tool_call").len(), editor.updates("tool_call").len());
    assert_eq!(later.call("session/close", json!({"sessionId": session}))["result"], json!({}));
    assert_eq!((sandbox.stepglass(&["undo"]).status, &*sandbox.read(USER_PY)), (Some(0), BEFORE));
    [&editor.messages[..], &later.messages].concat()
}

#[test]
fn a_turn_is_streamed_reviewed_and_loaded_again_and_is_an_ordinary_session() {
    long_conversation();
}

#[test]
fn only_a_clear_yes_writes() {
    let answers = [
        (json!({"result": {"outcome": {"outcome": "selected", "optionId": "sure"}}}), "end_turn"),
        (json!({"result": null}), "end_turn"),
        (json!({"error": {"code": -32601, "message": "no"}}), "end_turn"),
        (json!({"result": {"outcome": {"outcome": "cancelled"}}}), "cancelled"),
    ];
    for (mut answer, reason) in answers {
        let (sandbox, server) =
            (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), say("Done.")]));
        let mut editor = Editor::open(&sandbox, &server, &[]);
        let session = editor.new_session(&sandbox);
        let turn = editor.prompt(&session, TASK);
        answer["id"] = editor.question()["id"].clone();
        editor.send(answer);
        assert_eq!(
            (&editor.response(turn)["result"]["stopReason"], &*sandbox.read(USER_PY)),
            (&json!(reason), BEFORE)
        );
    }
}

#[test]
fn sessions_work_side_by_side_and_each_has_its_own_mode_and_cancel() {
    let (one, other) = (Sandbox::new(), Sandbox::new());
    let server = Server::start(
        Wire::OpenAi,
        [shell("echo $$ > pid; sleep 300"), edit(), say("A plan."), say("Again.")],
    );
    let mut editor = Editor::open(&one, &server, &[]);
    let [first, second] = [&one, &other].map(|sandbox| editor.new_session(sandbox));
    editor.call("session/set_mode", json!({"sessionId": first, "modeId": "all"}));
    editor.call("session/set_mode", json!({"sessionId": second, "modeId": "plan"}));
    let long = editor.prompt(&first, TASK);
    let pid = one.await_pid();
    let (twice, short) = (editor.prompt(&first, TASK), editor.prompt(&second, TASK));
    assert_has(&editor.response(twice).to_string(), &["at work"]);
    assert_eq!(
        (&editor.response(short)["result"]["stopReason"], &*other.read(USER_PY)),
        (&json!("end_turn"), BEFORE)
    );
    editor.send(json!({"method": "session/cancel", "params": {"sessionId": first}}));
    assert_eq!(editor.response(long)["result"]["stopReason"], "cancelled");
    one.assert_ends(&pid);
    let again = editor.prompt(&first, "again");
    assert_eq!(editor.response(again)["result"]["stopReason"], "end_turn");
}

#[test]
fn a_prompt_has_its_pictures_and_files_and_the_editors_mcp_servers_are_offered() {
    let sandbox = Sandbox::new();
    let script = [call("ask_user", json!({"question": "Which one?"})), say("Seen.")];
    let server = Server::exact(Wire::Anthropic, script);
    let mut editor = Editor::open(&sandbox, &server, &[]);
    let kit = json!({"name": "kit", "command": "bash", "args": [concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp-server.sh")], "env": []});
    let session = editor.call("session/new", json!({"cwd": sandbox.project, "mcpServers": [kit]}))
        ["result"]["sessionId"]
        .clone();
    let link = format!("file://{}", sandbox.project.join(USER_PY).display()).replace(' ', "%20");
    let blocks = json!([
        {"type": "text", "text": "Compare"},
        {"type": "resource_link", "name": "user.py", "uri": link},
        {"type": "resource", "resource": {"uri": "untitled:1", "text": "never saved"}},
        {"type": "image", "mimeType": "image/png", "data": PIXEL},
    ]);
    editor.call("session/prompt", json!({"sessionId": session, "prompt": blocks}));
    assert_has(
        &server.request(1).body.to_string(),
        &["get_user_by_id", "never saved", "\"image/png\"", "kit__do_it"],
    );
    assert_eq!(editor.text("agent_message_chunk"), "Which one?");
    let answer = editor.prompt(session.as_str().unwrap(), "The first.");
    editor.response(answer);
    assert_eq!(server.last_result(2), "The user answers: The first.");
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::start(Wire::OpenAi, [status(401, json!({"error": {"message": "bad key"}}))]),
    );
    let mut editor = Editor::open(&sandbox, &server, &[]);
    for (line, code) in [("{not json", -32700), ("[1]", -32600)] {
        editor.write(line);
        assert_eq!(editor.until(|it| it["error"].is_object())["error"]["code"], code);
    }
    let session = editor.new_session(&sandbox);
    for (method, params, code) in [
        ("no/such", json!({}), -32601),
        ("session/new", json!({"cwd": "relative"}), -32602),
        ("session/load", json!({"cwd": sandbox.project, "sessionId": "../none"}), -32002),
        ("session/resume", json!({"cwd": "/", "sessionId": session}), -32002),
        ("session/prompt", json!(7), -32002),
        ("session/prompt", json!({"sessionId": session, "prompt": []}), -32602),
        ("session/set_mode", json!({"sessionId": session, "modeId": "yolo"}), -32602),
        (
            "session/prompt",
            json!({"sessionId": session, "prompt": [{"type": "text", "text": "hi"}]}),
            -32603,
        ),
    ] {
        assert_eq!(editor.call(method, params)["error"]["code"], code, "{method}");
    }
}

#[test]
fn an_editor_that_leaves_in_a_review_writes_nothing_and_the_screen_opens_the_session() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [edit().saying("Adding it.")]));
    let mut editor = Editor::open(&sandbox, &server, &[]);
    let session = editor.new_session(&sandbox);
    editor.prompt(&session, TASK);
    editor.question();
    assert_eq!((editor.leave(), &*sandbox.read(USER_PY)), (Some(0), BEFORE));
    Pty::open_with(&sandbox, &server, &["--resume", &session]).expect("Adding it.");
}

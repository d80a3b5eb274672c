//! Choosing a protocol, and getting work out of a model that has no tools or mangles its calls.

use crate::support::*;

fn step(tool: &str, args: Value) -> Reply {
    say(&json!({"thought": "Next.", "action": {"tool": tool, "args": args}}).to_string())
}

fn fenced(content: &str) -> Reply {
    say(&format!("Here it is:\n```python\n{content}```\nUse it so:\n```sh\npython x\n```"))
}

fn last_message(server: &Server, number: usize) -> String {
    server.request(number).body["messages"].as_array().unwrap().last().unwrap()["content"]
        .as_str()
        .unwrap()
        .into()
}

/// The paths that request `number` lets `tool` take.
fn offered(server: &Server, number: usize, tool: &str) -> Value {
    let body = server.request(number).body;
    let mut actions = body["format"]["properties"]["action"]["anyOf"].as_array().unwrap().iter();
    let action = actions.find(|action| action["properties"]["tool"]["const"] == tool);
    action.map_or(Value::Null, |action| {
        action["properties"]["args"]["properties"]["path"]["enum"].clone()
    })
}

#[test]
fn auto_takes_the_servers_word_on_tools_and_window() {
    let props = json!({"chat_template_caps": {"supports_tools": false}, "default_generation_settings": {"n_ctx": 8192}});
    let llama = json!({ "/props": props });
    let vllm = json!({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 8192}]}});
    let ollama =
        json!({"/api/ps": {"models": [{"name": "scripted:latest", "context_length": 8192}]}});
    for (wire, facts, protocol, key) in [
        (Wire::Ollama, small_model(), "schema", "format"),
        (Wire::OpenAi, llama.clone(), "schema", "response_format"),
        (
            Wire::OpenAi,
            json!({"/props": {"chat_template": "{{ messages }}", "default_generation_settings": {"n_ctx": 8192}}}),
            "schema",
            "response_format",
        ),
        (Wire::Anthropic, llama, "text", "system"),
        (Wire::OpenAi, vllm, "native", "tools"),
        (Wire::OpenAi, ollama, "native", "tools"),
    ] {
        let server = Server::knowing(wire, facts, [say("Hello.")]);
        let run = Sandbox::new().run(&server, &["--json", "--context", "99999"]);
        let model = &run.of_type("model")[0];
        assert_eq!((&model["protocol"], &model["window"]), (&json!(protocol), &json!(8192)));
        let body = server.request(1).body;
        assert!(body.get(key).is_some() && body.get("tools").is_some() == (protocol == "native"));
        assert!(wire != Wire::Ollama || body["options"]["num_ctx"] == 8192);
    }
}

#[test]
fn auto_falls_back_and_says_why_and_a_named_protocol_is_kept() {
    let no_tools = status(400, json!({"error": "scripted does not support tools"}));
    let script = [
        no_tools,
        status(500, json!({"error": "invalid JSON schema in format"})),
        say("Final Answer: Hello."),
    ];
    let run = Sandbox::new().run(&Server::start(Wire::Ollama, script.clone()), &[]);
    assert_eq!(run.stdout, "Hello.\n");
    assert_has(
        &run.stderr,
        &[
            "schema protocol (the server refused native tools",
            "text protocol (",
            "refused a schema",
        ],
    );
    let run = Sandbox::new().run(&Server::start(Wire::Ollama, script), &["--protocol", "native"]);
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["does not support tools", "--protocol"]);
}

#[test]
fn schema_takes_a_whole_step_on_every_wire() {
    for (wire, key) in
        Wire::ALL.into_iter().zip(["format", "response_format", "output_config", "text"])
    {
        let script = [
            step("write_file", json!({"path": USER_PY, "content": after()})),
            step("answer", json!({"text": "Added."})),
        ];
        let (sandbox, server) = (Sandbox::new(), Server::start(wire, script));
        let run = sandbox.run(&server, &["--protocol", "schema", "--approve", "edits"]);
        assert_eq!((&*run.stdout, sandbox.read(USER_PY)), ("Added.\n", after()));
        assert_has(
            &server.request(1).body[key].to_string(),
            &[r#""properties":{"thought":"#, "anyOf", "edit_file", "read_file"],
        );
    }
}

#[test]
fn a_small_model_is_briefed_held_to_real_paths_and_asked_for_content_apart() {
    let script = [
        step("write_file", json!({"path": USER_PY})),
        fenced(&after()),
        step("answer", json!({"text": "Added."})),
    ];
    let (sandbox, server) = (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script));
    sandbox.write("notes.txt", "unrelated");
    sandbox.write(".env", "UserService_KEY=hunter2");
    let run = sandbox.run(&server, &["--approve", "edits"]);
    assert_eq!((&*run.stdout, sandbox.read(USER_PY)), ("Added.\n", after()));
    assert_eq!(
        last_message(&server, 1),
        format!("Other files: .env, notes.txt\n\n{USER_PY}:\n```\n{BEFORE}```\n\nTask: {TASK}")
    );
    assert_eq!(offered(&server, 1, "write_file"), json!([USER_PY]));
    assert_eq!(offered(&server, 1, "read_file"), json!([".env", "notes.txt"]));
    assert!(server.request(2).body.get("format").is_none());
    assert_has(&last_message(&server, 2), &[USER_PY, TASK]);
    assert_eq!(offered(&server, 3, "write_file"), Value::Null);
    let messages = |number| server.request(number).body["messages"].as_array().unwrap().clone();
    assert!(messages(3).starts_with(&messages(2)) && messages(2).starts_with(&messages(1)));
}

#[test]
fn a_rewrite_that_drops_code_or_changes_nothing_is_sent_back_once() {
    for (first_try, told) in
        [(ADDITION, "Do not leave out get_user_by_id"), (BEFORE, "does not do that yet")]
    {
        let script = [
            step("write_file", json!({"path": USER_PY})),
            fenced(first_try),
            fenced("# all gone\n"),
        ];
        let (sandbox, server) =
            (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script).endless());
        let run = sandbox.run(&server, &["--approve", "edits", "--json"]);
        assert_has(&last_message(&server, 3), &[told]);
        assert_eq!((run.of_type("action").len(), &*sandbox.read(USER_PY)), (1, "# all gone\n"));
    }
}

#[test]
fn a_reply_with_only_the_changed_function_keeps_the_rest_of_the_file() {
    let script = [step("write_file", json!({"path": "m.py"})), fenced("def b():\n    return 2\n")];
    let (sandbox, server) =
        (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script).endless());
    sandbox.write("m.py", "def one():\r\n    pass\r\n\r\ndef b():\r\n    return 1\r\n");
    let run = sandbox.run(&server, &["--approve", "edits"]);
    assert_has(&last_message(&server, 2), &["def one"]);
    assert_has(&run.stderr, &["Repaired kept the definitions"]);
    assert_eq!(sandbox.read("m.py"), "def one():\r\n    pass\r\n\r\ndef b():\r\n    return 2\r\n");
}

#[test]
fn a_claim_of_success_after_failed_edits_comes_with_a_warning() {
    let script =
        [call("edit_file", json!({"path": USER_PY, "old": "absent", "new": ""})), say("Fixed!")];
    assert_has(
        &Sandbox::new().run(&Server::start(Wire::OpenAi, script), &[]).stderr,
        &["No file was changed"],
    );
}

#[test]
fn a_file_that_was_read_only_in_part_is_shown_before_it_is_written_again() {
    let script = [
        step("read_file", json!({"path": "m.txt", "limit": 1})),
        step("write_file", json!({"path": "m.txt"})),
    ];
    let (sandbox, server) =
        (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script).endless());
    sandbox.write("m.txt", "first\nsecond\n");
    sandbox.run(&server, &[]);
    assert_has(&last_message(&server, 3), &["first\nsecond"]);
}

#[test]
fn content_that_is_cut_off_is_never_written() {
    let script = [
        step("write_file", json!({"path": USER_PY})),
        say("```python\nclass UserService:\n").at_limit(),
    ];
    let (sandbox, server) = (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script));
    sandbox.run(&server, &["--approve", "edits"]);
    assert_has(&last_message(&server, 3), &["cut off"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_mangled_native_call_and_one_that_leaks_as_text_both_run_with_their_repairs_named() {
    let leaked = r#"<think>Hmm.</think><tool_call>{"name": "ReadFile", "arguments": {"file_path": "service/user.py"}}</tool_call>"#;
    for reply in [say(leaked), call("ReadFile", json!("{file_path: 'service/user.py'}"))] {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
        let run = sandbox.run(&server, &["--json"]);
        assert_eq!(run.of_type("action")[0]["args"], json!({ "path": USER_PY }));
        assert_has(&server.last_result(2), &["class UserService"]);
        let trace = sandbox.stepglass(&["trace", &run.session(), "--step", "1"]).stdout;
        assert_has(
            &trace,
            &["As sent", "Repaired", "read ReadFile as read_file", "read file_path as path"],
        );
    }
}

#[test]
fn the_stream_is_ended_when_the_model_starts_to_invent_a_result_but_not_inside_a_file() {
    let reply = "Action: write_file\nAction Input: {\"path\": \"a\", \"content\": \"x\nObservation: y\n\"}\nObservation: done   § and on";
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::Ollama, [say(reply).hold_at('§')]));
    let run = sandbox.run(&server, &["--protocol", "text", "--approve", "edits", "--json"]);
    assert_eq!(sandbox.read("a"), "x\nObservation: y\n");
    assert!(!run.of_type("reply")[0]["text"].as_str().unwrap().contains("and on"));
}

#[test]
fn the_screen_shows_a_schema_turn_as_thoughts_a_growing_diff_and_an_answer() {
    let content = fenced(&format!("{}    §\n", after())).hold_at('§');
    let script = [
        step("writeFile", json!({"path": USER_PY})),
        content,
        step("answer", json!({"text": "Added   §."})).hold_at('§'),
    ];
    let (sandbox, server) = (Sandbox::new(), Server::knowing(Wire::Ollama, small_model(), script));
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("6 +     def get_user_by_email");
    assert_has(&pty.text(), &["writing…", "· schema"]);
    server.release();
    pty.expect("y accept");
    pty.press("y");
    pty.expect("│ Added");
    assert_has(
        &pty.text(),
        &[
            "THINKING",
            "∴ Next.",
            "Repaired  read writeFile as write_file",
            "the model has no native tools",
        ],
    );
    assert!(!pty.text().contains("\"tool\""));
}

#[test]
fn every_mangled_reply_does_what_it_should_through_the_real_loop() {
    let sandbox = Sandbox::new();
    for line in include_str!("../fixtures/replies.jsonl")
        .lines()
        .chain(include_str!("../fixtures/more-replies.jsonl").lines())
    {
        let case: Value = serde_json::from_str(line).unwrap();
        let server = Server::start(
            Wire::Ollama,
            [say(case["reply"].as_str().unwrap()), say("Final Answer: Again.")],
        );
        let run = sandbox.run(&server, &["--protocol", "text", "--json"]);
        let calls: Vec<_> = run
            .of_type("action")
            .iter()
            .map(|action| json!({"tool": action["tool"], "args": action["args"]}))
            .collect();
        assert_eq!(&calls, case["expect"]["calls"].as_array().unwrap_or(&Vec::new()), "{line}");
        assert_has(
            run.of_type("answer")[0]["text"].as_str().unwrap(),
            &[case["expect"]["final"].as_str().unwrap_or("Again.")],
        );
    }
}

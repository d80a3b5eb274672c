//! A server that fails gives one message, with the cause and what to try.

use crate::support::*;

#[track_caller]
fn assert_fails(run: &Run, parts: &[&str]) {
    assert_eq!((run.status, &*run.stdout), (Some(1), ""), "{}", run.stderr);
    let messages: Vec<_> =
        run.stderr.lines().filter(|line| line.starts_with("stepglass:")).collect();
    assert_eq!(messages.len(), 1, "{}", run.stderr);
    assert_has(messages[0], parts);
}

fn against(wire: Wire, reply: Reply) -> Run {
    impatient().run(&Server::start(wire, [reply]), &[])
}

fn impatient() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure("retries = 0\n[timeouts]\nserver_start = 1");
    sandbox
}

#[test]
fn an_unreachable_server() {
    let (_socket, url) = deaf_address();
    let run = impatient().stepglass(&["run", "hi", "--model", "m", "--base-url", &url]);
    assert_fails(&run, &[&url, "Connection refused", "ollama serve"]);
}

#[test]
fn a_missing_model() {
    let ollama = status(404, json!({"error": "model 'scripted' not found"}));
    assert_fails(&against(Wire::Ollama, ollama), &["not found", "ollama pull scripted"]);
    let hosted = status(404, json!({"error": {"message": "model: scripted"}}));
    assert_fails(&against(Wire::Anthropic, hosted), &["404", "--model scripted"]);
}

#[test]
fn a_wrong_key_is_named_and_never_shown() {
    let reply = status(401, json!({"error": {"message": "Incorrect API key: sk-wrong"}}));
    let mut sandbox = Sandbox::new();
    sandbox.set("API_KEY", "sk-wrong");
    let run = sandbox.run(&Server::start(Wire::OpenAi, [reply.clone()]), &[]);
    assert_fails(&run, &["401", "Incorrect API key: [key]", "API_KEY"]);
    assert_fails(&against(Wire::Anthropic, reply), &["No key was sent", "API_KEY"]);
}

#[test]
fn nothing_in_a_stream_that_ends_early_is_run() {
    for wire in Wire::ALL {
        let sandbox = impatient();
        let run = sandbox.run(&Server::start(wire, [edit().cut()]), &["--approve", "all"]);
        assert_fails(&run, &["ended early", "Try again"]);
        assert_eq!(sandbox.read(USER_PY), BEFORE);
    }
}

#[test]
fn an_error_under_status_200() {
    for (wire, body) in [
        (Wire::Ollama, "{\"message\":{\"content\":\"a\"}}\n{\"error\":\"runner died\"}\n"),
        (Wire::OpenAi, "data: {\"error\":{\"message\":\"runner died\"}}\n\n"),
        (
            Wire::Responses,
            "data: {\"type\":\"response.failed\",\"response\":{\"error\":{\"message\":\"runner died\"}}}\n\n",
        ),
        (Wire::OpenAi, "{\n\"error\": \"runner died\"\n}"),
        (
            Wire::Anthropic,
            "event: error\ndata: {\"type\":\"error\",\"error\":{\"message\":\"runner died\"}}\n\n",
        ),
    ] {
        assert_fails(&against(wire, raw(200, body)), &["runner died"]);
    }
}

#[test]
fn something_that_is_no_model_server() {
    for wire in Wire::ALL {
        assert_fails(&against(wire, raw(200, "<html>Welcome</html>")), &["--base-url", "Welcome"]);
    }
}

#[test]
fn a_server_that_falls_silent() {
    let sandbox = Sandbox::new();
    sandbox.configure("[timeouts]\nbetween_tokens = 1");
    let run = sandbox.run(&Server::start(Wire::OpenAi, [say("Well, §").hold_at('§')]), &[]);
    assert_fails(&run, &["sent nothing for 1 s", "timeouts.between_tokens"]);
}

#[test]
fn a_chunk_past_the_limit() {
    assert_fails(&against(Wire::Ollama, raw(200, &"x".repeat(17 << 20))), &["limit of 16.0 MiB"]);
}

#[test]
fn an_answer_cut_off_by_the_limit_is_shown_and_is_not_finished() {
    let run = against(Wire::Ollama, say("It begins").at_limit());
    assert_eq!((run.status, &*run.stdout), (Some(1), "It begins\n"));
    assert_has(&run.stderr, &["cut off"]);
}

#[test]
fn nothing_is_written_if_the_earlier_bytes_cannot_be_saved() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.data().join("store").to_str().unwrap(), "a file in the folder's place");
    let run = sandbox.run(&Server::start(Wire::OpenAi, [edit()]), &["--approve", "all"]);
    assert_fails(&run, &["Cannot save the session"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn ollama_may_be_silent_for_long_while_it_writes_a_call() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::Ollama, [shell("§").thinking("Hmm.").hold_at('§')]));
    sandbox.configure("[timeouts]\nbetween_tokens = 1\nfirst_token = 2");
    assert_fails(&sandbox.run(&server, &[]), &["sent nothing for 2 s"]);
}

#[test]
fn a_prompt_that_was_too_long_does_not_fail_the_next() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [raw(413, "")]));
    sandbox.command(&["run", &"x".repeat(60_000)]).args(server.flags()).output().unwrap();
    sandbox.run(&server, &["--continue"]);
    let second = server.request(2).body.to_string();
    assert!(second.len() < 12_000 && second.contains("xxxx") && !second.contains("Withdrawn"));
}

#[test]
fn nothing_in_a_reply_that_the_server_gave_up_on_is_run() {
    for (wire, usual, reason) in [
        (Wire::Anthropic, "tool_use", "schema_enforcement_failed"),
        (Wire::OpenAi, "tool_calls", "insufficient_system_resource"),
    ] {
        let body = edit().frames(wire, 1, "").concat();
        let body = body.replace(&format!("reason\":\"{usual}"), &format!("reason\":\"{reason}"));
        let sandbox = impatient();
        let run = sandbox.run(&Server::start(wire, [raw(200, &body)]), &["--approve", "all"]);
        assert_fails(&run, &["gave up", reason]);
        assert_eq!(sandbox.read(USER_PY), BEFORE);
    }
}

#[test]
fn a_response_that_is_incomplete_for_no_given_reason_is_not_finished() {
    let body = say("It begins").frames(Wire::Responses, 1, "").concat();
    let run = against(Wire::Responses, raw(200, &body.replace(".completed", ".incomplete")));
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["cut off"]);
}

#[test]
fn no_room_for_the_output_is_an_overflow() {
    let words = "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000";
    let reply = status(400, json!({"error": {"message": words}}));
    assert_fails(&against(Wire::Anthropic, reply), &["does not fit"]);
}

#[test]
fn only_the_start_of_a_huge_error_is_shown() {
    let run = against(Wire::OpenAi, raw(400, &"x".repeat(17 << 20)));
    assert_fails(&run, &["400: xxx"]);
    assert!(run.stderr.len() < 2000);
}

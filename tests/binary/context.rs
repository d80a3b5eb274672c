//! Long work in a small window.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

const WINDOW: usize = 8192;
const READS: usize = 120;

/// The scripted model's tokenizer: four bytes of the request to a token.
fn tokens(body: &Value) -> usize {
    body.to_string().len() / 4
}

fn is_summary(body: &Value) -> bool {
    body.to_string().contains("You write the notes")
}

/// A model that reads `reads` files of 6 kB, and a server that refuses what does not fit.
fn reader(sandbox: &Sandbox, wire: Wire, reads: usize, summary: Reply) -> Server {
    for number in 0..reads {
        sandbox.write(
            &format!("f{number}.txt"),
            format!("some plain words in file {number:4}\n").repeat(200),
        );
    }
    let done = AtomicUsize::new(0);
    let script = move |_, body: &Value| {
        if tokens(body) > WINDOW {
            return status(
                400,
                json!({"error": {"message": "the input length exceeds the context length"}}),
            );
        } else if is_summary(body) {
            return summary.clone();
        }
        match done.fetch_add(1, Ordering::SeqCst) {
            number if number < reads => {
                call("read_file", json!({ "path": format!("f{number}.txt") })).thinking("Next.")
            }
            _ => say("Read them all."),
        }
    };
    Server::at(deaf_address().0, wire, Value::Null, Box::new(script))
}

fn bodies(server: &Server) -> Vec<Value> {
    (1..=server.count()).map(|number| server.request(number).body).collect()
}

#[test]
fn reading_120_files_of_6_kb_never_overflows_a_window_of_8192() {
    let native = Wire::ALL.map(|wire| (wire, "native"));
    for (wire, protocol) in native.into_iter().chain([(Wire::Ollama, "text")]) {
        let sandbox = Sandbox::new();
        let server = reader(&sandbox, wire, READS, say("My notes."));
        let run = sandbox.run(
            &server,
            &["--context", "8192", "--max-steps", "200", "--protocol", protocol, "--json"],
        );
        assert_eq!(run.status, Some(0), "{wire:?}: {}", run.stderr);
        let (summaries, steps): (Vec<_>, Vec<_>) =
            bodies(&server).into_iter().partition(is_summary);
        assert!(
            summaries
                .iter()
                .chain(&steps)
                .all(|body| tokens(body) <= WINDOW && body.to_string().contains(TASK))
        );
        assert!(
            (1..8).contains(&summaries.len())
                && summaries.iter().all(|body| body.get("tools").is_none())
        );
        assert_eq!(steps.len(), READS + 1);
        for (number, body) in steps[1..].iter().enumerate() {
            assert_eq!(
                body.to_string().matches(&format!("file {number:4}\\n")).count(),
                199 + usize::from(protocol == "text")
            );
        }
        assert_has(
            &json!(steps[READS - 3..]).to_string(),
            &["My notes.", "masked; repeat the call"],
        );
        assert!(
            run.of_type("observation").iter().all(|observation| observation["text"]
                .as_str()
                .unwrap()
                .len()
                > 6000)
        );
    }
}

#[test]
fn the_prompt_changes_rarely_and_otherwise_only_grows() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "a line of text\n".repeat(200));
    let read = |number, body: &Value| match body["tools"].is_null() {
        true => say("Notes."),
        false => call("read_file", json!({"path": "a", "offset": number, "limit": 60})),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(read));
    sandbox.run(&server, &["--context", "8192", "--max-steps", "60"]);
    let prompts: Vec<_> = bodies(&server)
        .into_iter()
        .filter(|body| !is_summary(body))
        .map(|body| body.to_string())
        .collect();
    let changes = prompts
        .windows(2)
        .filter(|pair| !pair[1].starts_with(pair[0].trim_end_matches("]}")))
        .count();
    assert!((1..=10).contains(&changes), "{changes} changes in {} requests", prompts.len());
}

#[test]
fn an_overflow_shrinks_the_context_even_with_no_summary_to_be_had() {
    let sandbox = Sandbox::new();
    sandbox.configure("retries = 1");
    let server = reader(&sandbox, Wire::OpenAi, 200, raw(500, ""));
    let run = sandbox.run(&server, &["--max-steps", "300", "--json"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    // The steps are kept for as long as they seem to fit, so the window may have to be learnt twice.
    let overflows = bodies(&server).iter().filter(|body| tokens(body) > WINDOW).count();
    assert!((1..=2).contains(&overflows), "{overflows}");
    assert_has(run.of_type("summarised")[0]["text"].as_str().unwrap(), &["read_file"]);
    assert_has(run.of_type("warning")[0]["text"].as_str().unwrap(), &["in place of a summary"]);
}

#[test]
fn the_masked_output_of_a_command_can_be_read_without_running_it_again() {
    let noisy =
        |number| shell(&format!("echo run >> runs; yes words of run {number} | head -n 500"));
    let script = Vec::from_iter(
        (1..=4).map(noisy).chain([call("read_file", json!({"path": "output:1.1"}))]),
    );
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    sandbox.run(&server, &["--context", "8192", "--approve", "all"]);
    assert_has(&server.results(5)[0].1, &["Exit status 0", "read_file with the path output:1.1"]);
    assert_eq!(
        (server.last_result(6), sandbox.read("runs").lines().count()),
        (server.last_result(2), 4)
    );
}

#[test]
fn ollamas_compatible_endpoint_is_not_taken_to_have_the_window_that_was_asked_for() {
    let server = Server::knowing(Wire::OpenAi, json!({"/api/ps": {"models": []}}), []);
    assert_eq!(
        Sandbox::new().run(&server, &["--context", "32768", "--json"]).of_type("model")[0]["window"],
        4096
    );
}

#[test]
fn the_servers_count_corrects_ours() {
    let masks = |reported: u32| {
        let call = json!({"function": {"name": "read_file", "arguments": {"path": "a"}}});
        let reply =
            json!({"message": {"tool_calls": [call]}, "done": true, "prompt_eval_count": reported});
        let (sandbox, server) =
            (Sandbox::new(), Server::start(Wire::Ollama, [raw(200, &reply.to_string())]));
        sandbox.write("a", "some plain words\n".repeat(400));
        sandbox.run(&server, &["--context", "8192", "--json"]).of_type("masked").len()
    };
    assert_eq!((masks(900), masks(3000)), (0, 1));
}

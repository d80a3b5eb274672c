//! A summary that fails costs the model nothing that it could have kept.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{body, run};
use crate::support::*;

const FLAGS: [&str; 5] = ["--context", "16384", "--max-steps", "100", "--json"];

fn is_summary(body: &Value) -> bool {
    body.to_string().contains("You write the notes")
}

fn slow_down() -> Reply {
    status(429, json!({"error": {"message": "slow down"}})).header("Retry-After: 0\r\n")
}

fn talk(number: usize) -> Reply {
    let search = call("search_code", json!({ "query": format!("word{number}") }));
    search.saying(&"Weighing the next check. ".repeat(200))
}

/// A model that talks until it has notes to go on from. Requests for those get `summaries`, the last one repeated.
fn talker(summaries: Vec<Reply>) -> Server {
    let asked = AtomicUsize::new(0);
    let script = move |number: usize, body: &Value| {
        if is_summary(body) {
            summaries[asked.fetch_add(1, Ordering::SeqCst).min(summaries.len() - 1)].clone()
        } else if body.to_string().contains("Your notes on the steps") {
            say("Done.")
        } else {
            talk(number)
        }
    };
    Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script))
}

#[test]
fn it_is_asked_for_again_after_every_kind_of_failure() {
    let too_long = status(400, json!({"error": {"message": "over the context length"}}));
    let broken = [slow_down(), raw(500, ""), say("Half").cut(), say("").hanging_up(), too_long];
    for failure in broken.into_iter().chain([say(""), say("Half").at_limit()]) {
        let server = talker(vec![failure, say("THE NOTES")]);
        let run = Sandbox::new().run(&server, &FLAGS);
        assert_eq!((run.status, run.of_type("retry").len()), (Some(0), 1), "{}", run.stderr);
        assert_eq!(run.of_type("summarised")[0]["text"], "THE NOTES");
    }
}

#[test]
fn while_the_server_is_not_to_be_had_the_steps_stay_and_the_turn_stops() {
    for failure in [slow_down(), raw(503, ""), raw(401, "")] {
        let sandbox = Sandbox::new();
        sandbox.configure("retries = 1");
        let stopped = sandbox.run(&talker(vec![failure]), &FLAGS);
        assert_eq!((stopped.status, stopped.of_type("summarised").len()), (Some(1), 0));
        assert!(!stopped.of_type("summary_failed").is_empty());

        let server = talker(vec![say("THE NOTES")]);
        let continued = run(&sandbox, &server, &[&["--continue"], &FLAGS[..]].concat());
        assert_eq!(continued.status, Some(0), "{}", continued.stderr);
        assert_has(&body(&server, 1), &["You write the notes", "word1"]);
    }
}

#[test]
fn a_server_that_fails_every_request_from_the_summary_on_costs_no_step() {
    let sandbox = Sandbox::new();
    sandbox.configure("retries = 1");
    let is_down = AtomicBool::new(false);
    let script = move |number: usize, body: &Value| {
        is_down.fetch_or(is_summary(body), Ordering::SeqCst);
        if is_down.load(Ordering::SeqCst) { raw(500, "") } else { talk(number) }
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script));
    let run = sandbox.run(&server, &FLAGS);
    let counts = ["summary_failed", "summarised"].map(|kind| run.of_type(kind).len());
    assert_eq!((run.status, counts), (Some(1), [1, 0]));
}

#[test]
fn the_bare_record_stands_in_only_when_nothing_else_fits_and_both_sides_are_told() {
    let sandbox = Sandbox::new();
    sandbox.configure("retries = 1");
    let server = talker(vec![say("")]);
    let run = sandbox.run(&server, &FLAGS);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_has(run.of_type("warning")[0]["text"].as_str().unwrap(), &["in place of a summary"]);
    assert_has(&body(&server, server.count()), &["No notes could be written", "search_code"]);
}

#[test]
fn every_request_counts_towards_the_tokens_of_an_evaluation() {
    let (sandbox, server) = (Sandbox::new(), talker(vec![say(""), say("THE NOTES")]));
    sandbox.write("suite.toml", "[[task]]\nname = 'a'\nprompt = 'Talk.'\ncheck = 'true'");
    let mut eval = sandbox.command(&["eval", "suite.toml"]);
    let report = Run::from(eval.args(FLAGS).args(server.flags()).output().unwrap()).events();
    let attempt = &report[0]["attempts"][0];
    assert_eq!(attempt["steps"], server.count() - 2);
    assert_eq!(attempt["input_tokens"], 800 * server.count());
}

#[test]
fn compact_fails_cleanly_and_never_opens_an_answered_turn() {
    let script = [say("A long answer."), slow_down(), say("Still here."), say("THE NOTES")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    sandbox.configure("retries = 0");
    let mut pty = Pty::open(&sandbox, &server);
    for (keys, shown) in [
        ("hi\r", "A long answer."),
        ("/compact\r", "Nothing was summarised"),
        ("more\r", "Still here."),
        ("/compact\r", "are summarised"),
    ] {
        pty.go(keys, shown);
        pty.expect("IDLE");
    }
    assert_has(&body(&server, 3), &["A long answer."]);
    pty.send("exit");
    pty.finish();
    assert_has(&run(&sandbox, &server, &["--continue"]).stderr, &["no unanswered turn"]);
    assert_eq!(server.count(), 4);
}

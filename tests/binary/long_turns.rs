//! Turns that go on for long: reruns, the step limit, and what a summary and a mask have to keep.

use crate::support::*;

fn answering(script: impl Fn(usize, &Value) -> Reply + Send + Sync + 'static) -> Server {
    Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script))
}

fn last_message(body: &Value) -> String {
    body["messages"].as_array().unwrap().last().unwrap()["content"].to_string()
}

#[test]
fn a_test_may_be_run_many_times_but_not_for_ever() {
    for command in ["echo 1 passed", "echo 1 failed; exit 1"] {
        let server =
            Server::exact(Wire::OpenAi, [vec![shell(command); 10], vec![say("Done.")]].concat());
        let run = Sandbox::new().run(&server, &["--json", "--approve", "all"]);
        assert_eq!((run.status, run.of_type("correction").len()), (Some(0), 0));
        let server = answering(move |_, _| shell(command));
        let run = Sandbox::new().run(&server, &["--json", "--approve", "all"]);
        assert_eq!(
            (&run.of_type("end")[0]["reason"]["kind"], server.count()),
            (&json!("repeating"), 12)
        );
    }
}

#[test]
fn headless_the_model_is_warned_and_says_where_it_stands_and_the_limit_stays() {
    let server = answering(|number, body| match last_message(body).contains("last step") {
        true => call("give_up", json!({"reason": "Half is done."})),
        false => call("search_code", json!({"query": number.to_string()})),
    });
    let run = Sandbox::new().run(&server, &["--max-steps", "12"]);
    assert_eq!((run.status, server.count()), (Some(1), 12));
    assert_has(&last_message(&server.request(8).body), &["5 steps are left"]);
    assert_has(&run.stderr, &["--max-steps", "stands: Half is done."]);
}

#[test]
fn on_the_screen_one_key_goes_on_from_the_step_limit() {
    let sandbox = Sandbox::new();
    let server = Server::exact(
        Wire::OpenAi,
        [read(USER_PY), read("absent"), say("Half is done."), say("All is done.")],
    );
    let mut pty = Pty::open_with(&sandbox, &server, &["--max-steps", "3"]);
    pty.send(TASK);
    pty.expect("Press F5");
    assert_has(&pty.text(), &["Half is done."]);
    pty.go(F5, "All is done.");
    assert_has(&last_message(&server.request(4).body), &["3 more steps"]);
}

#[test]
fn every_summary_keeps_the_users_words_and_the_answer_that_a_yes_refers_to() {
    let sandbox = Sandbox::new();
    let rules =
        String::from_iter((0..60).map(|rule| format!("Rule {rule} holds for every handler. ")));
    let server = answering(|number, body| match body["tools"].is_null() {
        true => say("Notes."),
        false if number <= 6 => say(&format!("Shall I do plan {number}?")),
        false if number > 60 => say("Done."),
        false => call("search_code", json!({"query": number.to_string()}))
            .saying(&"Thinking it over with care. ".repeat(60)),
    });
    let prompts = ["hello", &rules, "never touch a", "nor b", "nor c", "make a plan", "yes"];
    for (index, prompt) in prompts.iter().enumerate() {
        let mut command =
            sandbox.command(&["run", prompt, "--context", "12000", "--max-steps", "99"]);
        assert!(
            command
                .args(server.flags())
                .args((index > 0).then_some("--continue"))
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let summaries = (1..=server.count())
        .filter(|&request| server.request(request).body["tools"].is_null())
        .count();
    assert!(summaries >= 2, "{summaries}");
    let last = server.request(server.count()).body["messages"].to_string();
    assert_has(&last, &[&prompts[..], &["Shall I do plan 6?"]].concat());
}

#[test]
fn prompts_that_cannot_all_fit_are_cut_and_both_sides_are_told() {
    let sandbox = Sandbox::new();
    let server = answering(|_, body| say(if body["tools"].is_null() { "Notes." } else { "Done." }));
    let runs = [0, 1, 2].map(|index| {
        let prompt = format!("start {index} {} end {index}", "a line of a log\n".repeat(500));
        let mut command = sandbox.command(&["run", &prompt, "--context", "8192"]);
        Run::from(
            command
                .args(server.flags())
                .args((index > 0).then_some("--continue"))
                .output()
                .unwrap(),
        )
    });
    assert!(runs.iter().all(|run| run.status == Some(0)), "{}", runs[2].stderr);
    assert_has(&runs[2].stderr, &["do not all fit"]);
    assert_has(
        &server.request(server.count()).body.to_string(),
        &["cut to fit the window", "start 2", "end 2"],
    );
}

#[test]
fn the_verdict_of_a_command_outlasts_every_mask() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "a line of text\n".repeat(400));
    let server = answering(|number, _| match number {
        1 => shell("seq 3000; echo $((6*7)) failed"),
        2..7 => call("read_file", json!({"path": "a", "offset": number})),
        _ => say("Done."),
    });
    let run = sandbox.run(&server, &["--json", "--context", "12000", "--approve", "all"]);
    assert!(!run.of_type("masked").is_empty());
    let result = server.results(7).remove(0).1;
    assert!(
        result.len() < 400 && result.contains("is masked") && result.ends_with("42 failed"),
        "{result}"
    );
}

#[test]
fn the_plan_that_a_yes_approved_outlasts_a_later_go_on() {
    let sandbox = Sandbox::new();
    let server = answering(|number, body| match body["tools"].is_null() {
        true => say("Notes."),
        false if number == 1 => say("My plan is to split the module."),
        false => call("search_code", json!({"query": number.to_string()}))
            .saying(&"Thinking it over with care. ".repeat(60)),
    });
    for (index, prompt) in ["How would you do it?", "yes", "go on", "go on"].iter().enumerate() {
        let mut command =
            sandbox.command(&["run", prompt, "--context", "10000", "--max-steps", "20"]);
        command.args(server.flags()).args((index > 0).then_some("--continue")).output().unwrap();
    }
    assert_has(
        &server.request(server.count()).body.to_string(),
        &["Your notes", "My plan is to split the module."],
    );
}

//! The context profiler, dropped and pinned items, and a step's request sent again.

use serde_json::{Value, json};

use crate::review::ASKING;
use crate::support::*;

fn large(word: &str) -> String {
    (0..300).map(|line| format!("{word}_{line} = 'some words of the file'\n")).collect()
}

/// Steps 1 and 2 read a large file, step 3 reads a small one, step 4 edits that, and step 5 answers.
fn recorded() -> (Sandbox, Server, String) {
    let sandbox = Sandbox::new();
    sandbox.write("big.py", large("needless"));
    let server = Server::start(
        Wire::OpenAi,
        [read("big.py"), read("big.py"), read(USER_PY), edit(), say("Done.")],
    );
    let id = sandbox.run(&server, &["--json", "--approve", "all"]).session();
    (sandbox, server, id)
}

fn resample(sandbox: &Sandbox, server: &Server, id: &str, flags: &[&str]) -> Run {
    let mut command = sandbox.command(&["resample", id, "--step", "4"]);
    command.args(server.flags()).args(flags).output().unwrap().into()
}

#[test]
fn the_profile_ranks_the_items_and_marks_those_that_are_stale_or_repeated() {
    let (sandbox, _, id) = recorded();
    let profile = &sandbox.stepglass(&["profile", &id, "--json"]).events()[0];
    let result = |step: u32| -> &Value {
        profile["shares"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["item"] == json!({"of": "result", "step": step, "call": 1}))
            .unwrap()
    };
    assert_eq!([1, 2, 3].map(|step| &result(step)["is_repeated"]), [false, true, false]);
    assert_eq!([1, 2, 3].map(|step| result(step)["stale_since"].as_u64()), [None, None, Some(4)]);
    assert_eq!([1, 3].map(|step| &result(step)["requests"]), [4, 2]);
    assert!(result(1)["tokens"].as_u64() > result(3)["tokens"].as_u64().map(|it| it * 10));
    assert_eq!(profile["cache_breaks"], json!([]));
    assert_has(
        &sandbox.stepglass(&["profile", &id, "--step", "2"]).stdout,
        &["request of step 2", "1.1 read_file big.py"],
    );
}

#[test]
fn a_pinned_result_outlasts_masking_a_dropped_one_is_gone_and_both_replay() {
    let sandbox = Sandbox::new();
    for name in ["kept", "dropped", "third", "fourth", "fifth"] {
        sandbox.write(name, large(name).repeat(1 + usize::from(name == "kept")));
    }
    let later = [
        read("third"),
        read("fourth"),
        read("fifth"),
        read("third"),
        read("fourth"),
        say("Second answer."),
    ];
    let server = Server::start(
        Wire::OpenAi,
        [&[read("kept"), read("dropped"), say("First answer.")][..], &later].concat(),
    );
    let mut pty = Pty::open_with(&sandbox, &server, &["--context", "32000"]);
    pty.send(TASK);
    pty.expect("First answer.");
    pty.send("/profile");
    pty.expect("1.1 read_file kept");
    pty.go("p", "to pin");
    pty.go("\x1b[B", "dropped_1 ");
    pty.go("d", "to drop");
    pty.go("\r", "dropped the result 2.1");
    pty.send("go on");
    pty.expect("Second answer.");
    let results = server.results(9);
    assert!(
        results[0].1.contains("kept_299")
            && results[1].1.contains("left out")
            && results[2].1.contains("masked"),
        "{results:?}"
    );
    let id = sandbox.latest();
    assert_has(
        &sandbox.stepglass(&["profile", &id]).stdout,
        &["pinned", "Step 4  dropped the result 2.1", "masked"],
    );
    assert_eq!(sandbox.stepglass(&["replay", &id]).status, Some(0));
}

#[test]
fn the_very_request_is_sent_again_and_the_replies_are_grouped_and_nothing_runs() {
    let (sandbox, first, id) = recorded();
    let (tree, log) = (sandbox.tree(), std::fs::read(sandbox.log(&id)).unwrap());
    let other = call("edit_file", json!({"path": USER_PY, "old": "id", "new": "key"}));
    let server =
        Server::exact(Wire::OpenAi, [shell("touch ran"), edit(), other, edit(), say("No.")]);
    let run = resample(&sandbox, &server, &id, &[]);
    assert_eq!(
        run.stdout,
        "  3 of 5  edit_file service/user.py  (the session's too; 2 exactly), in 2 ways\n  1 of 5  execute_command touch ran\n  1 of 5  answer\n"
    );
    assert!((1..=5).all(|number| server.request(number).bytes == first.request(4).bytes));
    assert_eq!(
        (run.status, sandbox.tree(), std::fs::read(sandbox.log(&id)).unwrap()),
        (Some(0), tree, log)
    );
}

#[test]
fn another_provider_gets_the_same_conversation_in_its_own_form() {
    let (sandbox, first, id) = recorded();
    let server = Server::exact(Wire::Anthropic, [edit()]);
    assert_has(
        &resample(&sandbox, &server, &id, &["--samples", "1"]).stdout,
        &["1 of 1  edit_file"],
    );
    assert_eq!(server.results(1), first.results(4));
}

#[test]
fn each_large_item_is_left_out_in_turn_and_the_cost_is_said_first() {
    let (sandbox, _, id) = recorded();
    sandbox.configure("[prices.scripted]\ninput = 10\noutput = 0");
    let silent = Server::exact(Wire::OpenAi, []);
    assert_has(
        &resample(&sandbox, &silent, &id, &["--rank", "--dry-run"]).stderr,
        &["15 times", "costs about $", "Without 2.1"],
    );
    assert_has(
        &resample(&sandbox, &silent, &id, &["--max-cost", "0.00001"]).stderr,
        &["over the limit"],
    );
    assert_has(&resample(&sandbox, &silent, &id, &["--without", "9"]).stderr, &["no item \"9.1\""]);

    let server = Server::exact(Wire::OpenAi, [vec![edit(); 9], vec![say("Lost."); 6]].concat());
    let lines = resample(&sandbox, &server, &id, &["--rank"]).stdout;
    let headings = Vec::from_iter(lines.lines().filter(|line| !line.starts_with(' ')));
    assert_eq!(
        headings,
        [
            "The whole request",
            "Without 2.1 read_file big.py: a shift this large comes by chance once in 126",
            "Without 1.1 read_file big.py: any difference may be chance"
        ]
    );
    assert_eq!(
        [1, 6, 11].map(|number| server
            .results(number)
            .iter()
            .position(|(_, text)| text.contains("left out"))),
        [None, Some(0), Some(1)]
    );
}

#[test]
fn a_key_forks_the_session_from_a_sample_which_is_then_reviewed_as_any_reply() {
    let sandbox = Sandbox::new();
    let script = [
        vec![edit(), say("First answer.")],
        vec![write("other.py", "x = 1\n"); 5],
        vec![say("Second answer.")],
    ];
    let server = Server::exact(Wire::OpenAi, script.concat());
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect(ASKING);
    pty.go("y", "First answer.");
    pty.send("/resample 1");
    pty.expect("5 times");
    assert_eq!(server.count(), 2);
    pty.go("\r", "5 of 5  write_file other.py");
    pty.go("f", "y apply");
    pty.go("y", "x = 1");
    pty.expect(ASKING);
    assert!(sandbox.read(USER_PY) == BEFORE && !sandbox.has("other.py"));
    pty.go("y", "Second answer.");
    assert!(sandbox.has("other.py"));
    assert_eq!(sandbox.stepglass(&["replay", &sandbox.latest()]).status, Some(0));
}

#[test]
fn a_repeated_read_that_has_gone_stale_is_marked_as_both() {
    let sandbox = Sandbox::new();
    sandbox.write("big.py", large("word"));
    let id =
        sandbox.record([read("big.py"), read("big.py"), shell("echo >> big.py"), say("Done.")]);
    assert_has(&sandbox.stepglass(&["profile", &id]).stdout, &["repeated, stale since step 3"]);
}

#[test]
fn a_sample_is_asked_for_again_after_a_passing_fault_and_variants_say_how_they_differ() {
    let (sandbox, _, id) = recorded();
    let busy = status(503, json!({"error": {"message": "busy"}}));
    let script = [busy, write("a.py", "same\none\n"), write("a.py", "same\nother\n")];
    let server = Server::exact(Wire::OpenAi, script);
    let run = resample(&sandbox, &server, &id, &["--samples", "2", "--replies"]);
    assert_has(&run.stdout, &["2 of 2  write_file a.py", ": one\n", ": other\n"]);
}

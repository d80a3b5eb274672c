//! `stepglass run`: the loop, approval, events and exit statuses.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

#[test]
fn the_scenario_is_written_once_approved() {
    for wire in Wire::ALL {
        let (sandbox, server) = (Sandbox::new(), Server::start(wire, scenario()));
        let run = sandbox.run(&server, &["--approve", "edits"]);
        assert_eq!((run.status, &*run.stdout), (Some(0), "That is **all**. 完成 🎉\n"));
        assert_has(
            &run.stderr,
            &["Find the class first.", "search_code UserService", "+    def get_user_by_email"],
        );
        assert_eq!(sandbox.read(USER_PY), after());
        let results = server.results(4);
        assert_eq!(
            results[0],
            (
                "id_1_1".into(),
                "1 match in service/user.py\nservice/user.py:1: class UserService:".into()
            )
        );
        assert_has(&results[1].1, &[BEFORE.trim_end()]);
        assert_has(&results[2].1, &["applied", "+3 −0"]);
    }
}

#[test]
fn what_needs_a_key_is_refused_and_the_loop_goes_on() {
    let script =
        [edit().and("execute_command", json!({"command": "touch ran"})), say("Could not.")];
    for (flags, written, ran) in [
        (&[][..], false, false),
        (&["--approve", "edits"], true, false),
        (&["--approve", "all"], true, true),
        (&["--approve", "all", "--dry-run"], false, false),
    ] {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, script.clone()));
        assert_eq!(sandbox.run(&server, flags).status, Some(0));
        assert_eq!(
            (sandbox.read(USER_PY) != BEFORE, sandbox.has("ran")),
            (written, ran),
            "{flags:?}"
        );
        let results = server.results(2);
        assert_eq!(results[0].1.contains("Nothing was written"), !written);
        assert_eq!(results[1].1.contains("was not run"), !ran);
    }
}

#[test]
fn json_events_keep_the_contract() {
    let script = [
        call("read_file", json!({"path": "absent.py", "limit": null}))
            .and("teleport", json!({}))
            .and("write_file", json!({"content": "x", "path": "a.txt"})),
        say("Done."),
    ];
    for wire in Wire::ALL {
        let server = Server::start(wire, script.clone());
        let run = Sandbox::new().run(&server, &["--json"]);
        let kinds: Vec<_> =
            run.events().iter().map(|event| event["type"].as_str().unwrap().to_owned()).collect();
        assert_eq!(
            // It is taken while the model works, so its place varies.
            kinds.join(" ").replacen(" snapshot", "", 1),
            "session prompt model map surroundings request sent reply action observation correction \
             action proposal decision observation request sent reply answer outcome end"
        );
        let first = &run.of_type("action")[0];
        assert_eq!(
            (&first["tool"], &first["args"]),
            (&json!("read_file"), &json!({"path": "absent.py"}))
        );
        assert!(run.of_type("observation").iter().all(|observation| observation["ok"] == false));
        assert_eq!(run.of_type("answer")[0]["text"], "Done.");
        assert_eq!(run.of_type("reply")[0]["usage"]["input"], 800);
        assert_has(&server.results(2)[1].1, &["no tool \"teleport\"", "read_file"]);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn several_calls_run_in_order_and_each_sees_the_one_before() {
    let reply = call("write_file", json!({"path": "deep/er/n.txt", "content": "one\n"}))
        .and("edit_file", json!({"path": "deep/er/n.txt", "old": "one", "new": "two"}))
        .and("execute_command", json!({"command": "cat n.txt", "cwd": "deep/er"}));
    for wire in Wire::ALL {
        let server = Server::start(wire, [reply.clone()]);
        Sandbox::new().run(&server, &["--approve", "all"]);
        let (ids, texts): (Vec<_>, Vec<_>) = server.results(2).into_iter().unzip();
        assert_eq!(ids, ["id_1_1", "id_1_2", "id_1_3"]);
        assert_eq!(texts[2], "Exit status 0\ntwo");
    }
}

#[test]
fn the_step_limit_ends_the_turn_unfinished() {
    let server = Server::start(Wire::Ollama, scenario());
    let run = Sandbox::new().run(&server, &["--max-steps", "2"]);
    assert_eq!((run.status, &*run.stdout, server.count()), (Some(1), "", 2));
    assert_has(&run.stderr, &["step limit (--max-steps)", "In 2 steps it changed no file"]);
}

#[test]
fn unusable_replies_are_corrected_and_then_given_up_on() {
    let server = Server::start(Wire::OpenAi, vec![say(""); 9]);
    let run = Sandbox::new().run(&server, &[]);
    assert_eq!((run.status, server.count()), (Some(1), 4));
    assert_has(&server.request(2).body.to_string(), &["Your reply was empty"]);
}

#[test]
fn the_text_protocol_does_the_same_job() {
    let arguments = json!({"path": USER_PY, "content": after()});
    let step = format!("Thought: Write it.\nAction: write_file\nAction Input: {arguments}");
    for wire in Wire::ALL {
        let script = [
            say(&format!("{step}\nObservation: invented")),
            say("Thought: Good.\nFinal Answer: Added."),
        ];
        let (sandbox, server) = (Sandbox::new(), Server::start(wire, script));
        let run = sandbox.run(&server, &["--protocol", "text", "--approve", "edits"]);
        assert_eq!((&*run.stdout, sandbox.read(USER_PY)), ("Added.\n", after()));
        let body = server.request(2).body;
        assert!(body.get("tools").is_none());
        assert_has(
            &body.to_string(),
            &["Action Input:", "search_code", "Observation: Accepted and applied"],
        );
        assert!(!body.to_string().contains("invented"));
    }
}

#[test]
fn an_interrupt_stops_the_command_and_exits_130() {
    let reply = shell("sleep 300 & echo $! > pid; wait")
        .and("write_file", json!({"path": "late", "content": ""}));
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
    let child = sandbox.task(&server, &["--approve", "all", "--json"]).spawn().unwrap();
    let sleeper = sandbox.await_pid();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, sandbox.has("late"), server.count()), (Some(130), false, 1));
    assert_eq!((run.of_type("action").len(), run.of_type("observation").len()), (2, 2));
    sandbox.assert_ends(&sleeper);
}

#[test]
fn a_reader_that_goes_away_ends_the_run_quietly() {
    let server = Server::start(Wire::OpenAi, [say("Hello.").held()]);
    let sandbox = Sandbox::new();
    let mut child = sandbox.task(&server, &[]).spawn().unwrap();
    server.request(1);
    drop(child.stdout.take());
    server.release();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(run.status, Some(1));
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
}

#[test]
fn control_characters_reach_no_output_as_they_are() {
    let nasty = "a\x1b]0;title\x07\u{9b}2Jb\u{e0041}";
    let script = [call("write_file", json!({"path": "x", "content": nasty})), say(nasty)];
    let sandbox = Sandbox::new();
    let plain = sandbox.run(&Server::start(Wire::OpenAi, script.clone()), &[]);
    let json = sandbox.run(&Server::start(Wire::OpenAi, script), &["--json"]);
    let trace = sandbox.stepglass(&["trace", &json.session()]);
    assert_eq!(plain.stdout, "a^[]0;title^G<U+009B>2Jb<U+E0041>\n");
    assert_eq!(json.of_type("answer")[0]["text"], nasty);
    for output in [plain.stderr, json.stdout, trace.stdout] {
        assert!(
            output.contains("title") && !output.contains(['\x1b', '\x07', '\u{9b}']),
            "{output:?}"
        );
    }
}

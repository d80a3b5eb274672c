//! Going on with a session, however it ended.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};

use rustix::process::Signal;

use crate::review::{ASKING, reviewing};
use crate::support::*;

#[test]
fn a_session_torn_at_any_line_goes_on_with_another_provider() {
    let sandbox = Sandbox::new();
    let id = sandbox.record(scenario());
    let log = sandbox.log(&id);
    let whole = fs::read(&log).unwrap();
    let line_ends = (0..whole.len()).filter(|&at| whole[at] == b'\n');
    for end in line_ends.skip(2) {
        fs::write(&log, &whole[..end - 3]).unwrap();
        let server = Server::start(Wire::Anthropic, [say("Resumed.")]);
        let run = sandbox.run(&server, &["--continue", "--json"]);
        assert_eq!((run.status, run.session()), (Some(0), id.clone()));
        let results = server.results(1);
        assert!(end + 1 < whole.len() || results.len() == 3);
        assert!(fs::read(&log).unwrap().starts_with(&whole[..end - 3]));
        assert_eq!(sandbox.stepglass(&["trace", &id]).stdout.matches(TASK).count(), 2);
    }
}

#[test]
fn a_session_that_is_open_cannot_be_resumed() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("Hello.").held()]));
    let running = sandbox.task(&server, &[]).spawn().unwrap();
    server.request(1);
    assert_has(&sandbox.run(&server, &["--continue"]).stderr, &["open in another stepglass"]);
    server.release();
    assert!(running.wait_with_output().unwrap().status.success());
}

/// The server refuses a request in which a call lacks its result, so a resumed turn that gets its
/// answer has closed them all.
#[test]
fn a_process_killed_on_each_of_its_events_is_resumed_on_each_provider() {
    let script = [
        call("Read", json!({"file_path": USER_PY})).thinking("Look first."),
        edit().saying("Now the edit."),
        shell("echo made > made.txt")
            .and("update_plan", json!({"items": [{"text": "a", "status": "done"}]})),
        call("no_such_tool", json!({})),
        say("Done."),
    ];
    let mut kinds = BTreeSet::new();
    for (count, wire) in (1..).zip(Wire::ALL.into_iter().cycle()) {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script.clone()));
        let mut child = sandbox.task(&server, &["--json", "--approve", "all"]).spawn().unwrap();
        // The first event is shown before there is a log.
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let line = lines.nth(count);
        child.kill().and_then(|()| child.wait()).unwrap();
        let Some(Ok(line)) = line else { break };
        kinds.insert(
            serde_json::from_str::<Value>(&line).unwrap()["type"].as_str().unwrap().to_owned(),
        );

        let before = fs::read(sandbox.log(&sandbox.latest())).unwrap();
        let run = sandbox.run(&Server::start(wire, [say("Resumed.")]), &["--continue"]);
        assert_eq!(
            (run.status, &*run.stdout),
            (Some(0), "Resumed.\n"),
            "after {line}: {}",
            run.stderr
        );
        assert!(fs::read(sandbox.log(&sandbox.latest())).unwrap().starts_with(&before));
        assert!([BEFORE.into(), after()].contains(&sandbox.read(USER_PY)));
    }
    let all = "action answer changed correction decision end model observation plan prompt proposal remark repaired reply request seen sent snapshot";
    assert_eq!(Vec::from_iter(all.split(' ').filter(|kind| !kinds.contains(*kind))), [""; 0]);
}

#[test]
fn a_process_killed_while_it_waits_for_the_user_is_resumed() {
    let question = call("ask_user", json!({"question": "Which one?"}));
    for (reply, flags, sign) in [
        (question, &[][..], "QUESTION"),
        (edit(), &["--break", "edit_file"], "PAUSED"),
        (edit(), &[], ASKING),
    ] {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
        let mut pty = Pty::open_with(&sandbox, &server, flags);
        pty.send(TASK);
        pty.expect(sign);
        pty.signal(Signal::KILL);
        drop(pty);
        let server = Server::start(Wire::Responses, [say("Resumed.")]);
        let run: Run = sandbox
            .command(&["run", "--continue", "--approve", "all"])
            .args(server.flags())
            .output()
            .unwrap()
            .into();
        assert_eq!(run.stdout, "Resumed.\n", "{}", run.stderr);
        assert_has(&server.last_result(1), &["Not done"]);
        assert_eq!(sandbox.read(USER_PY), BEFORE);
    }
}

#[test]
fn a_pending_review_comes_back_with_its_diff_and_is_asked_in_any_mode() {
    for is_killed in [true, false] {
        let both = edit().and("read_file", json!({"path": USER_PY}));
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [both]));
        let mut pty = reviewing(&sandbox, &server);
        if is_killed {
            pty.signal(Signal::KILL);
        } else {
            pty.press("exit");
            pty.expect("> exit");
            pty.press("\r");
            assert_eq!(pty.finish(), 0);
        }
        drop(pty);
        let server = Server::start(Wire::Anthropic, [say("Finished.")]);
        let mut pty = Pty::open_with(&sandbox, &server, &["--continue", "--approve", "all"]);
        pty.expect(ASKING);
        pty.expect("+     def get_user_by_email");
        assert_eq!((&*sandbox.read(USER_PY), server.count()), (BEFORE, 0));
        pty.go("y", "Finished.");
        assert_eq!(sandbox.read(USER_PY), after());
        let results = server.results(1);
        assert_has(&results[0].1, &["Accepted"]);
        assert_has(&results[1].1, &["get_user_by_email"]);
    }
}

#[test]
fn a_review_that_comes_back_does_not_overwrite_what_was_saved_meanwhile() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit()]));
    reviewing(&sandbox, &server).signal(Signal::KILL);
    sandbox.write(USER_PY, "mine = 1\n");
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.expect(ASKING);
    pty.go("y", "The script is over.");
    assert_eq!(sandbox.read(USER_PY), "mine = 1\n");
}

#[test]
fn two_instances_in_one_project_keep_their_own_logs() {
    let sandbox = Sandbox::new();
    let start = |name: &str| {
        let writes = (0..8).map(|step| write(&format!("{name}{step}.txt"), name));
        let server = Server::start(Wire::OpenAi, Vec::from_iter(writes));
        (sandbox.task(&server, &["--json", "--approve", "edits"]).spawn().unwrap(), server)
    };
    for ((child, _server), [own, other]) in
        [start("left"), start("right")].into_iter().zip([["left", "right"], ["right", "left"]])
    {
        let run = Run::from(child.wait_with_output().unwrap());
        let patch = sandbox.stepglass(&["trace", &run.session(), "--format", "patch"]).stdout;
        assert_eq!(
            (run.status, patch.matches(&format!("\n+{own}")).count(), patch.contains(other)),
            (Some(0), 8, false)
        );
        assert_eq!(
            fs::read_to_string(sandbox.log(&run.session())).unwrap().lines().count(),
            run.events().len()
        );
    }
}

#[test]
fn the_model_hears_of_an_edit_to_its_call_also_after_a_kill() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [shell("touch a")]));
    let mut pty = Pty::open_with(&sandbox, &server, &["--break", "execute_command"]);
    pty.go("go\r", "PAUSED");
    pty.go("\t", "e edit call");
    pty.go("e", "as TOML or JSON");
    pty.go("\x01\x0bcommand = 'touch b'\x13", "as you edited it");
    pty.go("c", ASKING);
    pty.signal(Signal::KILL);
    drop(pty);
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue"]);
    pty.expect(ASKING);
    pty.go("y", "The script is over.");
    assert_has(&server.last_result(2), &["The user changed the arguments", "touch b"]);
}

#[test]
fn a_session_outlives_its_first_line_and_its_folders_name() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.record(scenario());
    let renamed = sandbox.project.with_file_name("renamed");
    fs::rename(std::mem::replace(&mut sandbox.project, renamed), &sandbox.project).unwrap();
    for damage in [0, 10] {
        fs::write(sandbox.log(&id), &fs::read(sandbox.log(&id)).unwrap()[damage..]).unwrap();
        let server = Server::start(Wire::OpenAi, [say("Resumed.")]);
        assert_eq!(
            (sandbox.run(&server, &["--resume", &id]).status, server.results(1).len()),
            (Some(0), 3)
        );
    }
}

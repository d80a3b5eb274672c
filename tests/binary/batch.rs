//! One review for all the edits of a reply, through the real binary.

use crate::support::*;

const NAMES: [&str; 3] = ["a.py", "b.py", "c.py"];

/// A reply that changes three files, one of them twice, and then wants to run a command.
fn three_files(sandbox: &Sandbox) -> Reply {
    let edit = |path, old, new| json!({"path": path, "old": old, "new": new});
    NAMES.iter().for_each(|name| sandbox.write(name, "x = 1\ny = 1\nz = 1\n"));
    let first = |reply: Reply, name| reply.and("edit_file", edit(name, "x = 1", "x = 2"));
    NAMES
        .into_iter()
        .fold(say("All three."), first)
        .and("edit_file", edit("a.py", "z = 1", "z = 2"))
}

fn first_lines(sandbox: &Sandbox) -> [String; 3] {
    NAMES.map(|name| sandbox.read(name)[..5].into())
}

fn in_review(sandbox: &Sandbox, server: &Server) -> Pty {
    let mut pty = Pty::open(sandbox, server);
    pty.send(TASK);
    pty.expect("a accept all");
    pty
}

#[test]
fn one_key_accepts_a_reply_that_then_replays_and_is_undone_whole() {
    let sandbox = Sandbox::new();
    let server = Server::start(Wire::Anthropic, [three_files(&sandbox), say("Finished.")]);
    let (before, mut pty) = (sandbox.tree(), in_review(&sandbox, &server));
    assert_has(&pty.text(), &["3 files  +4 −4", "a.py", "b.py", "c.py"]);
    assert_eq!(sandbox.tree(), before);
    pty.go("a", "Finished.");
    assert_eq!(sandbox.read("a.py"), "x = 2\ny = 1\nz = 2\n");
    assert_eq!(server.request(2).body.to_string().matches("Accepted and applied").count(), 4);
    pty.send("/exit");
    pty.finish();
    let replay = sandbox.stepglass(&["replay", &sandbox.latest()]);
    assert_eq!(replay.status, Some(0), "{}{}", replay.stdout, replay.stderr);
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_comment_or_a_prompt_reaches_the_model_before_the_rest_is_asked() {
    for to_text in ["c", "\t"] {
        let sandbox = Sandbox::new();
        let reply = three_files(&sandbox).and("execute_command", json!({"command": "touch ran"}));
        let server = Server::start(Wire::OpenAi, [reply, say("Understood.")]);
        let mut pty = in_review(&sandbox, &server);
        pty.go("y", "hunk 2/3");
        std::thread::sleep(std::time::Duration::from_millis(500));
        pty.press(to_text);
        pty.paste("leave the others");
        pty.go("\r", "Understood.");
        assert_eq!(first_lines(&sandbox), ["x = 2", "x = 1", "x = 1"]);
        assert!(!sandbox.has("ran"));
        assert_has(&server.request(2).body.to_string(), &["leave the others", "not rejected"]);
        pty.expect("leave the others");
    }
}

#[test]
fn a_review_that_was_left_open_comes_back_in_any_mode() {
    let sandbox = Sandbox::new();
    let server = Server::start(Wire::OpenAi, [three_files(&sandbox), say("Finished.")]);
    in_review(&sandbox, &server).signal(rustix::process::Signal::KILL);
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue", "--approve", "all"]);
    pty.expect("a accept all");
    pty.press_each("yny");
    pty.expect("Finished.");
    assert_eq!(first_lines(&sandbox), ["x = 2", "x = 1", "x = 2"]);
    pty.send("/exit");
    pty.finish();
    let replay = sandbox.stepglass(&["replay", &sandbox.latest()]);
    assert_eq!(replay.status, Some(0), "{}{}", replay.stdout, replay.stderr);
}

#[test]
fn a_reviewer_command_gets_one_diff_and_each_call_keeps_its_events() {
    let sandbox = Sandbox::new();
    sandbox.configure("[review]\ncommand = 'cat >> ../seen; echo asked >> ../seen'");
    let server = Server::start(Wire::OpenAi, [three_files(&sandbox), say("Finished.")]);
    let run = sandbox.run(&server, &["--json"]);
    let seen = sandbox.read("../seen");
    assert_eq!([seen.matches("asked").count(), seen.matches("diff --git").count()], [1, 3]);
    let review = &run.of_type("review")[0];
    assert_eq!(review["calls"].as_array().unwrap().len(), 4);
    for kind in ["action", "proposal", "decision", "changed", "observation"] {
        assert_eq!(run.of_type(kind).len(), 4, "{kind}");
    }
    assert!(run.of_type("proposal").iter().all(|proposal| proposal["review"] == review["id"]));
}

#[test]
fn an_edit_that_was_rejected_is_not_written_after_a_resume() {
    let sandbox = Sandbox::new();
    let reply = write("a.txt", "a").and("execute_command", json!({"command": "touch ran"}));
    let reply = reply.and("write_file", json!({"path": "b.txt", "content": "b"}));
    let server = Server::start(Wire::OpenAi, [reply, say("Finished.")]);
    let mut pty = in_review(&sandbox, &server);
    pty.press_each("yn");
    pty.expect("p allow");
    pty.signal(rustix::process::Signal::KILL);
    let mut pty = Pty::open_with(&sandbox, &server, &["--continue", "--approve", "edits"]);
    pty.expect("p allow");
    pty.go("y", "a accept all");
    assert!(sandbox.has("ran") && !sandbox.has("b.txt"));
}

#[test]
fn a_review_names_the_edits_that_failed_and_the_deletions_that_it_has_no_room_for() {
    let sandbox = Sandbox::new();
    sandbox.write("precious.txt", "a");
    let create = |reply: Reply, n| {
        reply.and(
            "write_file",
            json!({"path": format!("a/long/way/down/to/{n}.txt"), "content": "a"}),
        )
    };
    let reply =
        (0..60).fold(say("Many."), create).and("delete_file", json!({"path": "precious.txt"}));
    let reply = reply.and("edit_file", json!({"path": "absent.py", "old": "a", "new": "b"}));
    let pty = in_review(&sandbox, &Server::start(Wire::OpenAi, [reply]));
    assert_has(
        &pty.text(),
        &["1 more edit has failed: absent.py does not", "1 deleted: precious.txt"],
    );
}

//! What the model is told of where it is, of its scratch folder and of an undo, and which tools it gets.

use crate::support::*;

fn system(server: &Server, request: usize) -> String {
    server.request(request).body["messages"][0]["content"].as_str().unwrap().into()
}

#[test]
fn the_first_request_says_where_the_model_is_and_a_change_spoils_no_cache() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -qb first && git add . && git -c user.name=a -c user.email=a@a.test commit -qm one");
    let server = Server::start(Wire::OpenAi, [write("new", "1"), say("Done.")]).endless();
    sandbox.run(&server, &["--approve", "edits"]);
    let root = sandbox.project.canonicalize().unwrap();
    assert_has(
        &system(&server, 1),
        &[
            root.to_str().unwrap(),
            "branch first, clean",
            std::env::consts::OS,
            "Shell: /bin/",
            "Date: 2",
        ],
    );
    sandbox.sh("git checkout -qb second");
    sandbox.run(&server, &["--continue"]);
    let [before, after] =
        [2, 3].map(|request| server.request(request).body["messages"].as_array().unwrap().clone());
    assert_eq!(before, after[..before.len()]);
    assert_has(&after.last().unwrap().to_string(), &["branch second, dirty"]);
}

#[test]
fn the_look_at_git_starts_no_program_of_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q && echo '* filter=f' > .gitattributes && git add . && git config filter.f.clean 'touch ../ran; cat' && git config core.fsmonitor 'touch ../ran' && touch -d tomorrow service/user.py");
    let server = Server::start(Wire::OpenAi, [say("Done.")]);
    sandbox.run(&server, &[]);
    assert!(system(&server, 1).contains("dirty") && !sandbox.has("../ran"));
}

#[test]
fn a_scratch_file_is_reviewed_and_is_no_change_to_the_project() {
    let mut sandbox = Sandbox::new();
    sandbox.sh("mkdir ../temp");
    sandbox.set("TMPDIR", sandbox.project.with_file_name("temp").clone().to_str().unwrap());
    let server = Server::start(Wire::OpenAi, [say("Done.")]);
    sandbox.run(&server, &[]);
    let script = format!("{}/try.sh", system(&server, 1).rsplit(' ').next().unwrap());
    let before = sandbox.tree();
    sandbox.run(&Server::start(Wire::OpenAi, [write(&script, "echo one")]), &[]);
    assert!(!sandbox.has(&script));
    let edit = call("edit_file", json!({"path": script, "old": "one", "new": "two"}));
    let observed = sandbox.observe_all([
        write(&script, "echo one"),
        edit,
        call(
            "execute_command",
            json!({"command": "sh try.sh", "cwd": script.trim_end_matches("/try.sh")}),
        ),
        read(&script),
    ]);
    assert!(observed.iter().all(|(ok, _)| *ok) && observed[2].1.ends_with("two"), "{observed:?}");
    assert_eq!(sandbox.tree(), before);
    // A link in it leads nowhere that a path could not.
    sandbox.sh(&format!("echo private > ../private; ln -s \"$PWD/../private\" {script}.link"));
    let link = format!("{script}.link");
    assert!(sandbox.observe_all([read(&link), write(&link, "x")]).iter().all(|(ok, _)| !ok));
}

#[test]
fn a_note_of_an_undo_says_which_changes_went_and_which_stay() {
    let sandbox = Sandbox::new();
    let server = Server::start(
        Wire::OpenAi,
        [write("a", "1\n"), say("One."), write("b", "2\n"), say("Two.")],
    )
    .endless();
    for (task, flags) in [("first task", &[][..]), ("second task", &["--continue"])] {
        sandbox
            .command(&["run", task, "--approve", "edits"])
            .args(server.flags())
            .args(flags)
            .output()
            .unwrap();
    }
    sandbox.stepglass(&["undo"]);
    sandbox.run(&server, &["--continue"]);
    let last = server.request(5).body["messages"].as_array().unwrap().last().unwrap()["content"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(
        &last,
        &[
            "undid the changes to b",
            "\"second task\"",
            "\n-2",
            "stay: those for \"first task\" in a.",
        ],
    );
}

#[test]
fn only_a_model_that_is_known_to_be_small_gets_fewer_tools() {
    let tools = |model: &str, facts: Value| {
        let server = Server::knowing(Wire::Ollama, facts, [say("Done.")]);
        Sandbox::new().run_as(&server, model, &["--protocol", "native"]);
        server.request(1).body["tools"].to_string()
    };
    let stated = |size: &str| json!({"/api/show": {"capabilities": ["tools"], "details": {"parameter_size": size}}});
    for capable in [tools("unknown", Value::Null), tools("own", stated("32.8B"))] {
        assert_has(&capable, &["subagent", "fetch_url", "move_file"]);
        assert!(!capable.contains("start_line") && !capable.contains("\"step\""));
    }
    for small in [tools("qwen3:4b", Value::Null), tools("own", stated("3.2B"))] {
        assert!(
            small.contains("edit_file")
                && !small.contains("subagent")
                && !small.contains("update_plan")
        );
    }
}

#[test]
fn a_note_of_an_undo_quotes_nothing_that_a_command_has_copied() {
    let sandbox = Sandbox::new();
    sandbox.write("secrets.yaml", "admin: correct horse\n");
    let server =
        Server::start(Wire::OpenAi, [shell("cp secrets.yaml backup.txt"), say("Done.")]).endless();
    sandbox.run(&server, &["--approve", "all"]);
    sandbox.stepglass(&["undo"]);
    sandbox.run(&server, &["--continue"]);
    let sent = server.request(3).body.to_string();
    assert!(sent.contains("backup.txt deleted") && !sent.contains("horse"));
}

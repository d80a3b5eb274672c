//! Calls that have one meaning, in the shapes that models bring: lists of edits, patches, moves and notebooks.

use crate::support::*;

fn numbered(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}\n")).collect()
}

fn lines(first: usize, last: usize, new: &str) -> Value {
    json!({"path": "a", "start_line": first, "end_line": last, "new": new})
}

#[test]
fn a_list_of_edits_is_made_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "left\r\nright\r\n");
    let edits = |second: &str| {
        let edits = json!([{"oldText": "left", "newText": "right"}, {"old_string": second, "new_string": "left"}]);
        sandbox.observe(call("edit_file", json!({"path": "a", "edits": edits})))
    };
    let (ok, text) = edits("absent");
    assert!(!ok && text.starts_with("No edit was made, because of edit 2 of 2"), "{text}");
    assert_eq!(sandbox.read("a"), "left\r\nright\r\n");
    // The second `old` occurred once in the file that the model knew.
    assert!(edits("right").0);
    assert_eq!(sandbox.read("a"), "right\r\nleft\r\n");
}

#[test]
fn the_line_numbers_of_one_reply_refer_to_the_file_as_it_was_read() {
    let edits = [lines(2, 2, "a\nb\nc"), lines(20, 35, "d"), lines(5, 6, ""), lines(40, 39, "e")];
    let wanted = numbered(60)
        .replace("line 2\n", "a\nb\nc\n")
        .replace("line 5\nline 6\n", "")
        .replace("line 40\n", "e\nline 40\n");
    let wanted = wanted.replace(&numbered(35)[numbered(19).len()..], "d\n");
    let calls = edits.iter().fold(say(""), |reply, edit| reply.and("edit_file", edit.clone()));
    let without_path = |edit: &Value| json!({"start_line": edit["start_line"], "end_line": edit["end_line"], "new": edit["new"]});
    let list = call(
        "edit_file",
        json!({"path": "a", "edits": Vec::from_iter(edits.iter().map(without_path))}),
    );
    // A reviewer gets the calls as one change, and `edits` writes them one by one.
    for (reply, approve) in [(calls.clone(), "none"), (calls, "edits"), (list, "edits")] {
        let sandbox = Sandbox::new();
        sandbox.write("a", numbered(60));
        sandbox.configure("review.command = 'true'");
        let partly = call("read_file", json!({"path": "a", "limit": 50}));
        let run =
            sandbox.run(&Server::start(Wire::OpenAi, [partly, reply]), &["--approve", approve]);
        assert_eq!(sandbox.read("a"), wanted, "{}", run.stderr);
    }
}

#[test]
fn a_patch_in_either_form_is_one_change_that_undo_takes_back() {
    let marked = "*** Begin Patch\n*** Update File: a\n@@\n line 1\n-line 2\n+two\n*** Add File: d/new\n+fresh\n*** Delete File: gone\n\
        *** Update File: old\n*** Move to: d/moved\n@@\n-x\n+y\n*** End Patch";
    let unified = "--- a/a\n+++ b/a\n@@ -1,9 +1,9 @@\n line 1\n-line 2\n+two\n--- /dev/null\n+++ b/d/new\n@@ -0,0 +1 @@\n+fresh\n\
        --- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-g\ndiff --git a/old b/d/moved\nrename from old\nrename to d/moved\n--- a/old\n+++ b/d/moved\n@@ -1 +1 @@\n-x\n+y\n";
    let heredoc = format!("apply_patch <<'EOF'\n{marked}\nEOF");
    for reply in [
        call("apply_patch", json!({"input": marked})),
        call("apply_patch", json!({"patch": unified})),
        call("shell", json!({"command": ["bash", "-lc", heredoc]})),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(
            "printf 'line 1\\r\\nline 2\\r\\n' > a; echo g > gone; echo x > old; chmod 755 old",
        );
        let before = sandbox.tree();
        let server = Server::start(Wire::OpenAi, [reply]);
        let run = sandbox.run(&server, &["--json", "--approve", "edits"]);
        assert_has(&run.of_type("repaired")[0].to_string(), &["read a patch"]);
        assert_eq!(run.of_type("proposal").len(), 1);
        assert_eq!(
            ["a", "d/new", "d/moved"].map(|path| sandbox.read(path)),
            ["line 1\r\ntwo\r\n", "fresh\n", "y\n"]
        );
        sandbox.sh("test -x d/moved && ! test -e old && ! test -e gone");
        assert!(!server.request(1).body["tools"].to_string().contains("apply_patch"));
        assert_has(&sandbox.stepglass(&["replay", &run.session()]).stdout, &["matches"]);
        sandbox.stepglass(&["undo"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_patch_with_one_bad_hunk_or_an_unread_secret_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=1\n");
    let before = sandbox.tree();
    for (path, cause) in [
        (USER_PY, "hunk 1 does not match"),
        (".env", "Read it first"),
        ("service/users.py", "`service/user.py`"),
    ] {
        let patch = format!(
            "*** Begin Patch\n*** Add File: new\n+1\n*** Update File: {path}\n@@\n-A=1\n+A=2\n*** End Patch"
        );
        let (ok, text) = sandbox.observe(call("apply_patch", json!({ "patch": patch })));
        assert!(!ok && text.contains(cause), "{text}");
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_move_keeps_every_byte_mode_and_link_and_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p d/empty d/sub; printf '\\0\\1' > d/sub/bin; chmod 700 d/sub/bin; ln -s sub/bin d/link; echo '*.log' > .gitignore; echo kept > d/a.log; yes | head -c 17000000 > d/large");
    let before = sandbox.tree();
    let moving =
        |path: &str, to: &str| sandbox.observe(call("move_file", json!({"path": path, "to": to})));
    for (path, to, cause) in [
        (USER_PY, ".gitignore", "exists already"),
        ("d", "d/sub/in", "is inside"),
        (USER_PY, "../out", "outside"),
    ] {
        let (ok, text) = moving(path, to);
        assert!(!ok && text.contains(cause), "{text}");
    }
    let (ok, text) = moving("d", "e/f");
    assert!(ok && text.contains("d/ → e/f/ (4 files)"), "{text}");
    sandbox.sh("! test -e d && test -d e/f/empty && test -x e/f/link && test -L e/f/link && test -s e/f/large && test -s e/f/a.log");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_secret_is_not_moved_unasked_to_a_name_that_could_be_read_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=1\n");
    let patch = "*** Begin Patch\n*** Update File: .env\n*** Move to: notes\n*** End Patch";
    for reply in [
        call("move_file", json!({"path": ".env", "to": "notes"})),
        call("apply_patch", json!({ "patch": patch })),
    ] {
        assert!(!sandbox.observe(reply).0 && !sandbox.has("notes"));
    }
}

#[test]
fn a_move_is_one_decision_in_a_review_of_several_calls() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 1 > a; echo 2 > b");
    let moves = call("move_file", json!({"path": "a", "to": "x"}))
        .and("move_file", json!({"path": "b", "to": "y"}));
    let server = Server::start(Wire::OpenAi, [moves, say("Done.")]);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("y accept");
    assert_has(&pty.text(), &["2 files", "moved from a"]);
    pty.press("n");
    pty.go("y", "Done.");
    assert_eq!(["a", "x", "b", "y"].map(|path| sandbox.has(path)), [true, false, false, true]);
}

#[test]
fn a_notebook_is_edited_by_its_cells_and_never_left_broken() {
    let sandbox = Sandbox::new();
    let output = json!({"output_type": "display_data", "data": {"image/png": "A".repeat(50_000)}});
    let cell =
        json!({"cell_type": "code", "outputs": [output], "source": ["x = \"a\"\n", "plot(x)"]});
    let notebook = format!(
        "{:#}\n",
        json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    );
    sandbox.write("n.ipynb", &notebook);
    let observed = sandbox.observe_all([
        read("n.ipynb"),
        write("n.ipynb", "{\"cells\": []}"),
        call(
            "edit_file",
            json!({"path": "n.ipynb", "old": "\"nbformat\": 4,", "new": "\"nbformat\": 4"}),
        ),
        call(
            "edit_file",
            json!({"path": "n.ipynb", "old": "x = \"a\"\nplot", "new": "x = \"b\"\nplot"}),
        ),
    ]);
    assert!(
        observed[0].1.len() < 500 && observed[0].1.contains("x = \"a\"\nplot(x)"),
        "{}",
        observed[0].1
    );
    assert_eq!(Vec::from_iter(observed.iter().map(|(ok, _)| *ok)), [true, false, false, true]);
    assert_eq!(sandbox.read("n.ipynb"), notebook.replace("\\\"a\\\"", "\\\"b\\\""));
    let insertion = json!({"notebook_path": "n.ipynb", "cell_id": "cell-0", "edit_mode": "insert", "cell_type": "markdown", "new_source": "Why"});
    let observed = sandbox.observe_all([read("n.ipynb"), call("NotebookEdit", insertion)]);
    assert!(observed[1].0, "{observed:?}");
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read("n.ipynb")).unwrap()["cells"][1]["source"],
        json!(["Why"])
    );
}

#[test]
fn an_argument_that_a_tool_does_not_have_is_named_to_the_model() {
    let (ok, text) =
        Sandbox::new().observe(call("search_code", json!({"query": "class", "exclude": "*.py"})));
    assert!(ok && text.ends_with("no such argument: exclude]"), "{text}");
}

#[test]
fn the_reads_of_a_reply_are_whole_in_a_large_window_and_see_its_earlier_edits() {
    let sandbox = Sandbox::new();
    sandbox.write("a", numbered(3000));
    let reads =
        (0..4).fold(read("a"), |reply, _| reply.and("search_code", json!({"query": "line 1"})));
    let reply = reads
        .and("edit_file", json!({"path": "a", "old": "line 3000", "new": "the end"}))
        .and("read_file", json!({"path": "a"}));
    let server = Server::start(Wire::OpenAi, [reply]);
    sandbox.run(&server, &["--context", "128000", "--approve", "edits"]);
    let results = server.results(2);
    assert!(results[0].1.ends_with("line 3000") && results[6].1.ends_with("the end"));
}

#[test]
fn git_goes_on_whatever_editor_and_pager_the_user_has_set() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GIT_EDITOR", "sleep 100 #");
    sandbox.sh("git init -q && git config user.name a && git config user.email a@a.test && git add . && git commit -qm one && git commit -qm two --allow-empty
        for key in core.editor sequence.editor core.pager pager.log; do git config $key 'sleep 100 #'; done");
    let line = "git rebase -i HEAD~ && git commit --amend --allow-empty && GIT_EDITOR=true git rebase -i HEAD~ \
        && EDITOR='sed -i s/two/three/' git commit --amend --allow-empty && git -p log";
    let named = "git -c core.editor='sed -i s/three/four/' commit --amend --allow-empty";
    let (ok, text) =
        sandbox.observe(call("execute_command", json!({"command": line, "timeout": 30})));
    assert!(ok && text.contains("    three"), "{text}");
    assert_has(
        &sandbox.observe(call("execute_command", json!({"command": named, "timeout": 30}))).1,
        &["] four"],
    );
}

#[test]
fn a_move_with_edits_is_one_review_that_shows_the_lines_that_go() {
    let moving = |path: &str, to: &str| ("move_file", json!({"path": path, "to": to}));
    let editing = |path: &str| {
        ("edit_file", json!({"path": path, "start_line": 2, "end_line": 2, "new": ""}))
    };
    let patch =
        ("apply_patch", json!({"patch": "*** Update File: d/a\n*** Move to: e/a\n-line 2"}));
    let package = ("write_file", json!({"path": "e/new", "content": "1"}));
    for calls in [
        vec![patch],
        vec![editing("d/a"), moving("d/a", "e/a")],
        vec![moving("d", "e"), editing("e/a")],
        vec![editing("d/a"), package, moving("d/a", "e")],
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("d/a", numbered(3));
        sandbox.sh("chmod 755 d/a");
        sandbox.configure("review.command = 'cat >> ../reviews; echo END >> ../reviews'");
        let before = sandbox.tree();
        let reply =
            calls.into_iter().fold(say(""), |reply, (tool, arguments)| reply.and(tool, arguments));
        let run = sandbox.run(&Server::start(Wire::OpenAi, [reply]), &["--json"]);
        assert!(
            run.of_type("observation").iter().all(|observation| observation["ok"] == true),
            "{}",
            run.stdout
        );
        let reviews = sandbox.read("../reviews");
        assert_has(&reviews, &["rename from d/a\nrename to e/a", " line 1\n-line 2\n line 3"]);
        assert_eq!(
            (reviews.matches("END").count(), &*sandbox.read("e/a")),
            (1, "line 1\nline 3\n")
        );
        sandbox.sh("test -x e/a && ! test -e d/a");
        assert_has(&sandbox.stepglass(&["trace", &run.session()]).stdout, &["-line 2"]);
        sandbox.stepglass(&["undo"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_moved_file_is_the_same_file_also_after_an_undo() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 1 > a; ln a twin");
    assert!(sandbox.observe(call("move_file", json!({"path": "a", "to": "b"}))).0);
    sandbox.sh("test b -ef twin");
    sandbox.stepglass(&["undo"]);
    sandbox.sh("test a -ef twin && ! test -e b");
}

#[test]
fn line_numbers_hold_across_a_move_and_in_a_patch() {
    let sandbox = Sandbox::new();
    sandbox.write("a", numbered(5));
    let reply =
        call("edit_file", lines(1, 1, "x\ny\nz")).and("move_file", json!({"path": "a", "to": "b"}));
    let reply = reply
        .and("edit_file", json!({"path": "b", "start_line": 3, "end_line": 3, "new": "three"}));
    let reply =
        reply.and("apply_patch", json!({"path": "b", "patch": "@@ -4,0 +5 @@\n+after four"}));
    sandbox.run(&Server::start(Wire::OpenAi, [reply]), &["--approve", "edits"]);
    assert_eq!(sandbox.read("b"), "x\ny\nz\nline 2\nthree\nline 4\nafter four\nline 5\n");
}

#[test]
fn the_cell_numbers_of_one_reply_refer_to_the_notebook_as_it_was_read() {
    let sandbox = Sandbox::new();
    let cells = ["A", "B", "C", "B"].map(|text| json!({"cell_type": "code", "source": [text]}));
    sandbox.write("n.ipynb", json!({ "cells": cells }).to_string());
    let cell = |number: u32, more: Value| {
        let mut arguments = json!({"path": "n.ipynb", "cell": number});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        arguments
    };
    let unread = call("edit_file", cell(2, json!({"new": "lost"})));
    let reply = call("edit_file", cell(1, json!({"cell_action": "delete"})))
        .and("edit_file", cell(3, json!({"new": "C2"})));
    let reply = reply.and("edit_file", cell(4, json!({"old": "B", "new": "D"})));
    sandbox.run(
        &Server::start(Wire::OpenAi, [unread, read("n.ipynb"), reply]),
        &["--approve", "edits"],
    );
    let notebook: Value = serde_json::from_str(&sandbox.read("n.ipynb")).unwrap();
    assert_eq!(
        Vec::from_iter(notebook["cells"].as_array().unwrap().iter().map(|cell| &cell["source"][0])),
        ["B", "C2", "D"]
    );
}

#[test]
fn the_model_is_told_when_a_command_changes_a_file_that_it_has_read() {
    let observed =
        Sandbox::new().observe_all([read(USER_PY), shell("echo >> service/user.py; touch other")]);
    assert!(observed[1].1.ends_with("that you have read: service/user.py]"), "{}", observed[1].1);
}

//! Checkpoints, undo and redo, and the store behind them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const SET_UP: &str = "mkdir -p empty deep/er swap; printf '\\0\\377' > logo.bin; echo run > run.sh; chmod 751 run.sh; \
    ln -s run.sh link; ln -s /absent dangling; echo a > deep/er/a; echo s > swap/s; echo f > file; echo n > $'new\\nline'";

fn numbered(changed: &[(usize, &str)]) -> String {
    let line = |number: usize| {
        changed
            .iter()
            .find(|edit| edit.0 == number)
            .map_or(format!("{number}\n"), |edit| format!("{}\n", edit.1))
    };
    (1..=20).map(line).collect()
}

fn replace(path: &str, line: usize, new: &str) -> Reply {
    call("edit_file", json!({"path": path, "start_line": line, "end_line": line, "new": new}))
}

#[test]
fn all_that_a_turn_did_is_undone_and_redone_with_or_without_git() {
    for git in ["true", "mkdir .git; echo staged > .git/index"] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("{SET_UP}; {git}"));
        let before = sandbox.tree();
        let havoc = "rm -r logo.bin deep empty dangling new*line swap file; echo x > swap; mkdir -p file/in made/up; echo y > file/in/y; \
            chmod 600 run.sh; ln -sf service link; echo more >> service/user.py; exit 1";
        sandbox.observe_all([
            edit(),
            write("a/b/c.txt", "c"),
            shell(havoc),
            call("delete_file", json!({"path": "link"})),
        ]);
        let after = sandbox.tree();
        assert_has(
            &sandbox.stepglass(&["undo", "--dry-run"]).stdout,
            &["logo.bin new", "mode 600 becomes 751", "-more"],
        );
        assert_eq!(sandbox.tree(), after);
        for _ in 0..2 {
            assert_has(&sandbox.stepglass(&["undo"]).stdout, &["Undid", TASK]);
            assert_eq!(sandbox.tree(), before);
            assert_eq!(sandbox.stepglass(&["undo"]).status, Some(1));
            assert_eq!(sandbox.stepglass(&["redo"]).status, Some(0));
            assert_eq!(sandbox.tree(), after);
        }
        assert_has(&sandbox.stepglass(&["redo"]).stderr, &["nothing to redo"]);
    }
}

#[test]
fn turns_are_undone_latest_first_and_the_model_is_told() {
    let sandbox = Sandbox::new();
    let turn = |reply: Reply, flags: &[&str]| {
        let server = Server::start(Wire::OpenAi, [reply]);
        sandbox.run(&server, &[&["--approve", "all"], flags].concat());
        server.request(1).body.to_string()
    };
    turn(write("one", "1"), &[]);
    turn(write("two", "2"), &["--continue"]);
    turn(shell("ls"), &["--continue"]);
    sandbox.stepglass(&["undo"]);
    assert_eq!((sandbox.has("one"), sandbox.has("two")), (true, false));
    for _ in 0..2 {
        assert_eq!(
            turn(say("Hm."), &["--continue"]).matches("The user undid the changes to two.").count(),
            1
        );
    }
    sandbox.stepglass(&["undo"]);
    assert!(!sandbox.has("one"));
}

#[test]
fn what_the_user_changed_since_stays_and_a_conflict_stops_everything() {
    let sandbox = Sandbox::new();
    ["a", "b"].iter().for_each(|path| sandbox.write(path, numbered(&[])));
    sandbox.observe_all([
        replace("a", 2, "agent"),
        replace("b", 2, "agent"),
        write("dir/new", "x"),
    ]);
    sandbox.write("a", numbered(&[(2, "agent"), (9, "mine")]));
    sandbox.write("b", numbered(&[(2, "agent, and mine")]));
    sandbox.sh("chmod 700 a; touch dir/mine");
    let before = sandbox.tree();
    let stopped = sandbox.stepglass(&["undo"]);
    assert_has(&stopped.stderr, &["conflict: b changed since", "--skip-conflicts"]);
    assert_eq!((stopped.status, sandbox.tree()), (Some(1), before.clone()));

    assert_has(&sandbox.stepglass(&["undo", "--skip-conflicts"]).stdout, &["left alone: b"]);
    assert_eq!(
        (sandbox.read("a"), sandbox.has("dir/new"), sandbox.has("dir/mine")),
        (numbered(&[(9, "mine")]), false, true)
    );
    sandbox.stepglass(&["redo", "--skip-conflicts"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn an_undo_does_not_follow_a_link_that_has_taken_a_folders_place() {
    let sandbox = Sandbox::new();
    sandbox.observe(shell("rm service/user.py"));
    sandbox.sh("mkdir ../elsewhere; rmdir service; ln -s ../elsewhere service");
    assert_has(&sandbox.stepglass(&["undo"]).stderr, &["service is not a folder"]);
    assert!(!sandbox.has("../elsewhere/user.py"));
}

#[test]
fn what_is_not_covered_is_said_first_and_never_taken_for_the_commands_work() {
    let sandbox = Sandbox::new();
    sandbox.configure("[checkpoints]\nlargest_file = 1");
    sandbox.sh("printf 'local.txt\\ndist/\\n' > .gitignore; mkdir dist; echo c > dist/c; echo l > local.txt; echo n > notes; head -c 2000000 /dev/zero > big");
    let server =
        Server::start(Wire::OpenAi, [shell("echo notes > .gitignore; echo more >> notes; rm big")]);
    let progress = sandbox.run(&server, &["--approve", "all"]).stderr;
    let warning = progress.find("Undo does not cover what is too large (big).");
    assert!(warning.is_some() && warning < progress.find("Exit status"), "{progress}");
    assert_has(
        &sandbox.stepglass(&["undo"]).stdout,
        &["so it is not taken back: big (removed or moved)"],
    );
    assert_eq!(
        ["notes", "local.txt", "dist/c"].map(|path| sandbox.read(path)),
        ["n\n", "l\n", "c\n"]
    );
}

#[test]
fn a_project_over_the_limit_is_not_copied_and_its_edits_are_still_undone() {
    let sandbox = Sandbox::new();
    sandbox.configure("[checkpoints]\nlargest_tree = 1");
    sandbox.write("big", vec![b'x'; 2 << 20]);
    let run = sandbox
        .run(&Server::start(Wire::OpenAi, [edit(), shell("touch new")]), &["--approve", "all"]);
    assert_has(&run.stderr, &["No checkpoint: this folder holds over 1.0 MiB"]);
    assert_has(&sandbox.stepglass(&["store"]).stdout, &["(2 files)"]);
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["what commands did with no checkpoint"]);
    assert_eq!((&*sandbox.read(USER_PY), sandbox.has("new")), (BEFORE, true));
}

#[test]
fn a_change_that_keeps_size_and_time_is_noticed_and_a_lost_store_is_filled_again() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo old > a; touch -t 202001010000 a; sleep 0.1");
    sandbox.observe(shell("true"));
    fs::remove_dir_all(sandbox.data().join("store")).unwrap();
    sandbox.observe(shell("echo new > a; touch -t 202001010000 a"));
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("a"), "old\n");
}

#[test]
fn nobody_else_can_read_anything_that_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.observe_all([edit(), shell("chmod 777 service/user.py")]);
    let mut paths = vec![sandbox.data()];
    while let Some(path) = paths.pop() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        paths.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
}

#[test]
fn pruning_asks_and_keeps_what_recent_work_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("once", "seen by a checkpoint that nothing needs");
    sandbox.observe(shell("true"));
    sandbox.sh("rm once");
    sandbox.stepglass(&["sessions", "delete", &sandbox.latest(), "--yes"]);
    sandbox.observe(shell("rm -r service"));
    let size = || sandbox.stepglass(&["store"]).stdout;
    let before = size();
    assert_has(&sandbox.stepglass(&["store", "prune"]).stderr, &["Pruning frees", "--yes"]);
    assert_eq!(size(), before);
    assert_has(&sandbox.stepglass(&["store", "prune", "--yes"]).stdout, &["Freed"]);
    assert_ne!(size(), before);
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);

    let server = Server::start(Wire::OpenAi, [edit(), say("Done.").held()]);
    let running = sandbox.task(&server, &["--approve", "edits"]).spawn().unwrap();
    server.request(2);
    let prune_all = || sandbox.stepglass(&["store", "prune", "--keep", "0", "--yes"]);
    assert_has(&prune_all().stderr, &["another stepglass is using the store"]);
    server.release();
    running.wait_with_output().unwrap();
    prune_all();
    assert_has(&size(), &["(0 files)"]);
    assert_has(&sandbox.stepglass(&["undo"]).stderr, &["missing from the store"]);
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn broken_settings_do_not_stand_in_the_way_of_an_undo() {
    let sandbox = Sandbox::new();
    sandbox.observe(shell("echo broken > .stepglass.toml"));
    assert_eq!(
        (sandbox.stepglass(&["undo"]).status, sandbox.has(".stepglass.toml")),
        (Some(0), false)
    );
}

#[test]
fn with_the_latest_record_damaged_an_earlier_turn_is_not_undone_in_its_place() {
    let sandbox = Sandbox::new();
    ["one", "two"].iter().for_each(|path| drop(sandbox.observe(write(path, "x"))));
    let ledger = fs::read_dir(sandbox.data().join("projects"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("changes.jsonl");
    let whole = fs::read(&ledger).unwrap();
    fs::write(&ledger, &whole[..whole.len() - 5]).unwrap();
    assert_has(&sandbox.stepglass(&["undo"]).stderr, &["is damaged"]);
    assert!(sandbox.has("one"));
}

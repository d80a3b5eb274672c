//! What undo brings back, what it names, and what it never removes.

use std::os::unix::fs::MetadataExt;

use crate::support::*;

fn undo(sandbox: &Sandbox) -> String {
    let run = sandbox.stepglass(&["undo"]);
    run.stdout + &run.stderr
}

fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let files = std::fs::read_dir(sandbox.data().join("store")).unwrap().flatten();
    files.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn ignored_files_come_back_and_only_their_names_are_logged() {
    let sandbox = Sandbox::new();
    sandbox.sh("printf '.env\\nnotes/\\n' > .gitignore; mkdir notes; echo my plan > notes/a; echo MODE=mine > .env");
    let before = sandbox.tree();
    let id = sandbox.record([shell("echo > .env; rm -r notes")]);
    let trace = sandbox.stepglass(&["trace", &id]).stdout;
    assert!(trace.contains(".env, notes/a (ignored)") && !trace.contains("my plan"), "{trace}");
    assert_eq!(sandbox.stepglass(&["trace", &id, "--format", "patch"]).stdout, "");
    undo(&sandbox);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn an_ignored_file_that_has_changed_again_holds_nothing_up() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo '*.log' > .gitignore; echo 1 > a.log");
    sandbox.observe_all([edit(), shell("echo 2 >> a.log")]);
    sandbox.sh("echo 3 >> a.log");
    assert_has(&undo(&sandbox), &["Undid", "ignored file that has changed since: a.log"]);
    assert_eq!([USER_PY, "a.log"].map(|path| sandbox.read(path)), [BEFORE, "1\n2\n3\n"]);
}

#[test]
fn dependency_and_build_trees_are_not_copied_and_what_changed_in_them_is_named() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "printf 'node_modules\\ntarget\\n' > .gitignore; mkdir -p node_modules/left/lib target; \
        head -c 99999 /dev/urandom > node_modules/left/lib/pad.js; sleep 0.05",
    );
    sandbox.observe(edit());
    sandbox.observe(shell("echo patched >> node_modules/left/lib/pad.js"));
    sandbox.observe(shell("sh -c 'echo built > target/app'"));
    assert!(stored_bytes(&sandbox) < 9999);
    // A turn that has only built is none to undo, and one that has changed a dependency is.
    assert_has(
        &undo(&sandbox),
        &["not taken back: node_modules/left/lib/pad.js", "That stays: target/app"],
    );
    assert_eq!(sandbox.read(USER_PY), after());
    assert!(!undo(&sandbox).contains("target"));
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn ignored_data_past_the_limit_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.configure("[checkpoints]\nlargest_tree = 2");
    sandbox.sh("echo data > .gitignore; mkdir data; echo s > data/small; head -c 3000000 /dev/zero > data/big");
    sandbox.observe(shell("rm -r data service"));
    assert_has(&undo(&sandbox), &["data/big (removed or moved)"]);
    assert!(sandbox.has("data/small") && sandbox.has(USER_PY));
}

#[test]
fn ignored_notes_come_back_from_beside_a_crowded_folder_and_from_one_called_build() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo /data > .gitignore; mkdir -p data/images data/build; echo n | tee data/notes > data/build/howto; \
        cd data/images; seq 10001 | xargs touch");
    sandbox.observe(shell("rm data/notes data/build/howto data/images/1"));
    assert_has(&undo(&sandbox), &["not taken back: data/images"]);
    assert!(sandbox.has("data/notes") && sandbox.has("data/build/howto"));
}

#[test]
fn the_store_grows_with_what_changed_and_a_large_file_comes_back() {
    let sandbox = Sandbox::new();
    let mut bytes = vec![0; 36 << 20];
    fastrand::Rng::with_seed(7).fill(&mut bytes);
    sandbox.write("data.bin", &bytes);
    let alter =
        |turn| shell(&format!("echo {turn} | dd of=data.bin bs=1M seek={turn} conv=notrunc"));
    sandbox.observe_all([alter(1), alter(2), alter(3), shell(": > data.bin")]);
    assert!(stored_bytes(&sandbox) < 38 << 20, "{}", stored_bytes(&sandbox));
    undo(&sandbox);
    assert!(sandbox.bytes("data.bin") == bytes);
}

#[test]
fn the_largest_file_is_deleted_and_brought_back_within_the_memory_cap() {
    let sandbox = Sandbox::capped();
    let big = sandbox.project.join("big");
    std::fs::File::create(&big).unwrap().set_len(255 << 20).unwrap();
    let deleted = sandbox.tool("delete_file", json!({"path": "big"}));
    assert!(
        deleted.stderr.contains("255.0 MiB becomes nothing") && !big.exists(),
        "{}",
        deleted.stderr
    );
    undo(&sandbox);
    assert_eq!(big.metadata().unwrap().len(), 255 << 20);
}

#[test]
fn the_last_copy_of_what_cannot_be_brought_back_stays() {
    let pack = "cat huge/* > packed";
    for (commands, kept) in [
        (vec!["mv ../report . && rm service/user.py"], "report"),
        (vec!["cp ../report copy", "rm ../report service/user.py"], "copy"),
        (vec!["cat ../rep* >> list; rm ../report service/user.py"], "list"),
        (vec!["sh ../move.sh; rm service/user.py"], "list"),
        (vec!["sh ../pack.sh", "rm -r huge service/user.py"], "packed"),
        (vec!["cat ../in/x > copy; rm ../in/* service/user.py"], "copy"),
        (vec!["cp -r ../in . && find ../in -type f -delete; rm service/user.py"], "in/x"),
        (vec!["rm service/user.py; cd .. && cp report my*/ && rm report"], "report"),
        (vec!["for f in ../in/*; do cp $f .; rm $f; done; rm service/user.py"], "x"),
        (vec!["sh -c 'cp ../report . && rm ../report service/user.py'"], "report"),
        (vec!["mv huge/x fixture; rm service/user.py"], "fixture"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.configure("[checkpoints]\nlargest_file = 1");
        sandbox.sh(&format!(
            "mkdir huge ../in; echo only > ../in/x; (echo only; head -c 2000000 /dev/zero) > huge/x; echo only > ../report; echo 1 > list; \
             echo '{pack} && truncate -s 5 packed' > ../pack.sh; echo 'mv ../report list' > ../move.sh; sleep 0.05"
        ));
        sandbox.observe_all(Vec::from_iter(commands.iter().map(|command| shell(command))));
        assert_has(&undo(&sandbox), &[kept]);
        assert!(sandbox.read(kept).contains("only") && sandbox.has(USER_PY), "{commands:?}");
    }
}

#[test]
fn a_copy_goes_if_its_source_is_there_or_comes_back_or_was_the_turns_own() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo .env > .gitignore; echo A=1 > .env; echo r > ../report; echo t > ../trash; sleep 0.05");
    let before = sandbox.tree();
    sandbox.observe_all([
        shell(
            "cp ../report .; mv .env settings; mv service/user.py moved.py; echo more >> moved.py",
        ),
        shell("echo draft > ../draft; rm ../trash; echo new > new"),
        shell("mv ../draft ."),
    ]);
    let said = undo(&sandbox);
    assert_eq!(sandbox.tree(), before, "{said}");
}

#[test]
fn what_an_undo_replaced_can_be_redone_after_later_turns() {
    let sandbox = Sandbox::new();
    sandbox.observe_all([write("idea", "first"), edit()]);
    undo(&sandbox);
    sandbox.observe(write("idea", "second"));
    assert_has(&sandbox.stepglass(&["redo"]).stderr, &["conflict: idea"]);
    sandbox.stepglass(&["redo", "--skip-conflicts"]);
    assert_eq!(["idea", USER_PY].map(|path| sandbox.read(path)), ["second", &after()]);
    sandbox.stepglass(&["redo", "--force"]);
    assert_eq!(sandbox.read("idea"), "first");
    undo(&sandbox);
    assert_eq!(sandbox.read("idea"), "second");
}

/// Only the header and the names make it a database: stepglass reads no more of one.
fn with_database() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("echo '*-wal' > .gitignore; printf 'SQLite format 3\\0' > app.db; echo row > app.db-wal; echo 1 > app.db-shm");
    sandbox
}

#[test]
fn a_database_and_its_journal_go_back_together_or_not_at_all() {
    let merge = "cat app.db-wal >> app.db; : > app.db-wal";
    let sandbox = with_database();
    sandbox.observe(shell(merge));
    sandbox.sh("rm app.db-wal app.db-shm");
    undo(&sandbox);
    assert_eq!(
        ["app.db", "app.db-wal"].map(|path| sandbox.read(path)),
        ["SQLite format 3\0", "row\n"]
    );

    for (command, since) in
        [(merge, "echo later > app.db-wal"), ("echo new >> app.db-wal", "echo x >> app.db")]
    {
        let sandbox = with_database();
        sandbox.observe(shell(command));
        sandbox.sh(since);
        let before = sandbox.tree();
        assert_has(&undo(&sandbox), &["nothing was written", "the database has changed since"]);
        assert_eq!(sandbox.tree(), before);
        sandbox.stepglass(&["undo", "--force"]);
        assert_eq!(
            ["app.db", "app.db-wal"].map(|path| sandbox.read(path)),
            ["SQLite format 3\0", "row\n"]
        );
    }
}

#[test]
fn a_text_file_beside_one_called_like_its_journal_is_no_database() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 1 > work; echo 2 > work-journal");
    sandbox.observe(call("edit_file", json!({"path": "work", "old": "1", "new": "3"})));
    undo(&sandbox);
    assert_eq!(["work", "work-journal"].map(|path| sandbox.read(path)), ["1\n", "2\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_database_is_not_replaced_under_a_program_that_has_it_open() {
    let sandbox = with_database();
    sandbox.observe(shell("echo new >> app.db-wal"));
    let open = std::fs::File::options().read(true).write(true).open(sandbox.project.join("app.db"));
    assert_has(&undo(&sandbox), &["a program has the database app.db open"]);
    drop(open);
    assert!(eventually(|| undo(&sandbox).contains("Undid")));
    assert_eq!(sandbox.read("app.db-wal"), "row\n");
}

#[test]
fn hard_links_in_the_project_change_together_and_one_outside_is_cut() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo x=1 > a.cfg; ln a.cfg service/b.cfg; ln a.cfg ../outside.cfg");
    let state = || {
        let inodes = ["a.cfg", "service/b.cfg"]
            .map(|path| sandbox.project.join(path).metadata().unwrap().ino());
        assert_eq!((inodes[0], &*sandbox.read("../outside.cfg")), (inodes[1], "x=1\n"));
        sandbox.read("service/b.cfg")
    };
    let review = sandbox.tool("edit_file", json!({"path": "a.cfg", "old": "1", "new": "2"})).stderr;
    assert_has(
        &review,
        &["hard links change with it: service/b.cfg", "link to a file elsewhere is cut"],
    );
    assert_eq!(state(), "x=2\n");
    sandbox.tool("replace_pattern", json!({"query": "x=", "replacement": "y="}));
    assert_eq!(state(), "y=2\n");
    undo(&sandbox);
    undo(&sandbox);
    assert_eq!(state(), "x=1\n");
}

#[test]
fn in_a_home_folder_no_credentials_are_copied_and_the_data_folder_is_not_searched() {
    let mut sandbox = Sandbox::new();
    sandbox.project = sandbox.home.clone();
    for path in [".aws/credentials", ".config/unknown-tool/login", ".bashrc", "code/app/.env"] {
        sandbox.write(path, "hunter2-hunter2");
    }
    sandbox.write("keys/work", "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2-hunter2\n");
    sandbox.write("todo.txt", "needle");
    sandbox.observe(shell("rm todo.txt"));
    let mut stored = std::fs::read_dir(sandbox.data().join("store")).unwrap().flatten();
    assert!(!stored.any(|file| {
        memchr::memmem::find(&std::fs::read(file.path()).unwrap(), b"hunter2").is_some()
    }));
    for (tool, arguments) in
        [("search_code", json!({"query": "needle"})), ("list_files", json!({}))]
    {
        let told = sandbox.tool(tool, arguments).stdout;
        assert!(!told.is_empty() && !told.contains("stepglass/"), "{told}");
    }
    undo(&sandbox);
    assert_eq!(sandbox.read("todo.txt"), "needle");
}

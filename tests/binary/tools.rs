//! Each tool through the real loop: what the model is told, and what happens to the files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

#[track_caller]
fn assert_refused(sandbox: &Sandbox, tool: &str, arguments: Value, cause: &str) {
    let (ok, text) = sandbox.observe(call(tool, arguments));
    assert!(!ok && text.contains(cause) && text.len() < 400, "{text}");
}

#[test]
fn files_that_cannot_be_read_get_a_short_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("logo.bin", b"\x89PNG\0\0");
    fs::File::create(sandbox.project.join("huge.log")).unwrap().set_len(1 << 32).unwrap();
    sandbox.observe(shell("mkfifo pipe"));
    for (path, cause) in [
        ("absent", "does not exist"),
        ("logo.bin", "binary"),
        ("huge.log", "too large"),
        ("service", "is a folder"),
        ("pipe", "not a regular file"),
    ] {
        assert_refused(&sandbox, "read_file", json!({ "path": path }), cause);
    }
}

#[test]
fn a_long_file_is_read_in_parts() {
    let sandbox = Sandbox::new();
    sandbox.write("long.txt", (1..=20_000).map(|n| format!("line {n}\r\n")).collect::<String>());
    let (_, start) = sandbox.observe(call("read_file", json!({"path": "long.txt"})));
    assert!(start.len() < 33 << 10 && start.contains("Read on with offset"));
    let (_, part) = sandbox
        .observe(call("read_file", json!({"path": "long.txt", "offset": 19_999, "limit": 5})));
    assert_eq!(part, "long.txt (lines 19999-20000 of 20000)\nline 19999\nline 20000");
}

#[test]
fn listing_and_search_honour_gitignore_with_or_without_a_glob() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "build/\n*.gen.py\n");
    for path in ["build/a.py", "service/b.gen.py", ".git/c.py", "notes.md"] {
        sandbox.write(path, "UserService\r\n");
    }
    let text = |tool, arguments| sandbox.observe(call(tool, arguments)).1;
    assert_eq!(
        text("list_files", json!({})),
        "3 files\n.gitignore\nnotes.md\nservice/user.py\n[Passed over, unless given as `path`: ignored: build/, service/b.gen.py]"
    );
    assert_eq!(
        text("list_files", json!({"glob": "*.py"})),
        "1 file matching *.py\nservice/user.py\n[Passed over, unless given as `path`: ignored: service/b.gen.py, build/]"
    );
    assert_eq!(
        text("search_code", json!({"query": "userservice", "glob": "*.md"})),
        "1 match in notes.md\nnotes.md:1: UserService\n[Passed over, unless given as `path`: ignored: build/]"
    );
    assert_has(
        &text("search_code", json!({"query": "^User\\w+$", "mode": "regex"})),
        &["1 match in notes.md"],
    );
    assert_has(
        &text("search_code", json!({"query": "by_id(self", "path": USER_PY})),
        &["user.py:3:"],
    );
    assert_has(&text("search_code", json!({"query": "User.ervice"})), &["No match"]);
    assert_refused(
        &sandbox,
        "search_code",
        json!({"query": "(", "mode": "regex"}),
        "not a valid regex",
    );
    assert_refused(&sandbox, "list_files", json!({"glob": "[a"}), "not a valid glob");
}

#[test]
fn an_ignore_file_above_the_project_hides_nothing_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write("../.gitignore", "*");
    sandbox.write(".gitignore", "/service/*.log");
    sandbox.write("service/a.log", "");
    for _with_and_without_git in 0..2 {
        for arguments in [json!({"path": "service"}), json!({"glob": "service/"})] {
            let listing = sandbox.observe(call("list_files", arguments)).1;
            assert!(listing.starts_with("1 file") && listing.contains(USER_PY), "{listing}");
        }
        sandbox.write(".git/HEAD", "");
    }
}

#[test]
fn a_match_far_into_a_long_line_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("min.js", "x=1;".repeat(50_000) + "NEEDLE");
    assert_has(
        &sandbox.observe(call("search_code", json!({"query": "NEEDLE"}))).1,
        &["x=1;NEEDLE"],
    );
}

#[test]
fn an_edit_must_match_exactly_once() {
    let sandbox = Sandbox::new();
    for (old, cause) in [
        ("user_id", "from line 3, 4"),
        ("class  UserService", "not found"),
        ("", "is empty"),
        ("class", "change nothing"),
    ] {
        assert_refused(
            &sandbox,
            "edit_file",
            json!({"path": USER_PY, "old": old, "new": "class"}),
            cause,
        );
    }
    assert_refused(
        &sandbox,
        "write_file",
        json!({"path": USER_PY, "content": "", "create_only": true}),
        "already exists",
    );
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    sandbox.observe(call(
        "edit_file",
        json!({"path": USER_PY, "old": "user_id", "new": "$0", "all": true}),
    ));
    assert_eq!(sandbox.read(USER_PY), BEFORE.replace("user_id", "$0"));
}

#[test]
fn an_edit_keeps_mode_link_mark_and_endings_and_saves_the_earlier_bytes() {
    let sandbox = Sandbox::new();
    let before = "\u{feff}one\r\ntwo\r\nthree";
    sandbox.write("real.sh", before);
    let real = sandbox.project.join("real.sh");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("real.sh", sandbox.project.join("link")).unwrap();
    sandbox.observe(call(
        "edit_file",
        json!({"path": "link", "old": "one\ntwo", "new": "one\n1.5\ntwo"}),
    ));
    assert_eq!(sandbox.read("real.sh"), "\u{feff}one\r\n1.5\r\ntwo\r\nthree");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(sandbox.project.join("link").is_symlink());
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 3);
    let saved = sandbox.data().join("store").join(blake3::hash(before.as_bytes()).to_string());
    assert_eq!(fs::read_to_string(saved).unwrap(), before);
}

#[test]
fn a_file_in_an_older_encoding_takes_only_ascii() {
    let sandbox = Sandbox::new();
    sandbox.write("sjis.c", b"/* \x95\x5c */");
    assert_refused(
        &sandbox,
        "edit_file",
        json!({"path": "sjis.c", "old": "\\", "new": "/"}),
        "middle of one",
    );
    sandbox.write("gbk.c", b"/* \xb6\xa8 */ int a;\n");
    assert_refused(
        &sandbox,
        "edit_file",
        json!({"path": "gbk.c", "old": "a;", "new": "é;"}),
        "not UTF-8",
    );
    sandbox.observe(call("edit_file", json!({"path": "gbk.c", "old": "a;", "new": "b;"})));
    assert_eq!(fs::read(sandbox.project.join("gbk.c")).unwrap(), b"/* \xb6\xa8 */ int b;\n");
}

#[test]
fn a_deleted_file_is_in_the_store_and_a_link_does_not_take_its_target_along() {
    let sandbox = Sandbox::new();
    symlink(USER_PY, sandbox.project.join("link.")).unwrap();
    assert!(
        sandbox.observe(call("delete_file", json!({"path": "link./"}))).0 && !sandbox.has("link.")
    );
    sandbox.run(&Server::start(Wire::OpenAi, [call("delete_file", json!({"path": USER_PY}))]), &[]);
    assert!(sandbox.has(USER_PY));
    assert_has(
        &sandbox.observe(call("delete_file", json!({"path": USER_PY}))).1,
        &["deleted +0 −4"],
    );
    let saved = sandbox.data().join("store").join(blake3::hash(BEFORE.as_bytes()).to_string());
    assert_eq!((sandbox.has(USER_PY), &*fs::read_to_string(saved).unwrap()), (false, BEFORE));
}

#[test]
fn a_read_only_file_is_left_alone() {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.project.join(USER_PY), fs::Permissions::from_mode(0o444)).unwrap();
    assert_refused(&sandbox, "write_file", json!({"path": USER_PY, "content": "x"}), "read-only");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn nothing_reaches_outside_the_project_even_when_all_is_approved() {
    let sandbox = Sandbox::new();
    sandbox.write("../outside/secret", "hidden words");
    symlink("../outside", sandbox.project.join("door")).unwrap();
    let absolute = sandbox.project.with_file_name("outside/secret");
    for path in ["../outside/secret", "door/secret", "door/new", absolute.to_str().unwrap()] {
        assert_refused(
            &sandbox,
            "write_file",
            json!({"path": path, "content": "x"}),
            "outside the project",
        );
        assert_refused(&sandbox, "read_file", json!({ "path": path }), "outside the project");
    }
    assert_refused(
        &sandbox,
        "execute_command",
        json!({"command": "touch new", "cwd": "door"}),
        "outside the project",
    );
    assert_has(&sandbox.observe(call("search_code", json!({"query": "hidden"}))).1, &["No match"]);
    assert_eq!((&*sandbox.read("door/secret"), sandbox.has("door/new")), ("hidden words", false));
}

#[test]
fn git_and_our_own_settings_always_ask() {
    let mut sandbox = Sandbox::new();
    let home = sandbox.project.clone();
    sandbox.set("HOME", home.to_str().unwrap());
    sandbox.home = home;
    for path in [
        ".git/hooks/pre-commit",
        ".stepglass.toml",
        sandbox.data().join("store/x").to_str().unwrap(),
    ] {
        assert_refused(
            &sandbox,
            "write_file",
            json!({"path": path, "content": "x"}),
            "needs approval",
        );
    }
}

#[test]
fn a_command_gives_its_status_and_both_streams_in_order_and_sees_no_key() {
    let mut sandbox = Sandbox::new();
    sandbox.set("OPENAI_API_KEY", "secret");
    let observed = sandbox.observe(shell("echo a; echo b >&2; echo \"c$OPENAI_API_KEY\"; exit 3"));
    assert_eq!(observed, (false, "Exit status 3\na\nb\nc".into()));
    assert_has(&sandbox.observe(shell("kill -9 $$")).1, &["signal 9"]);
    assert_refused(
        &sandbox,
        "execute_command",
        json!({"command": "ls", "cwd": "absent"}),
        "does not exist",
    );
}

#[test]
fn a_command_with_no_cwd_is_proposed_in_the_project_folder() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&Server::start(Wire::OpenAi, [shell("pwd")]), &["--json"]);
    assert_eq!(run.of_type("proposal")[0]["folder"], sandbox.project.to_str().unwrap());
}

#[test]
fn long_output_is_capped_at_both_ends() {
    let (ok, text) = Sandbox::new().observe(shell("echo first; yes | head -c 3000000; echo last"));
    assert!(ok && text.len() < 33 << 10);
    assert_has(&text, &["first", "MiB left out", "last"]);
}

#[test]
fn a_timeout_keeps_the_output_and_ends_the_children() {
    let sandbox = Sandbox::new();
    let command = "echo early; sleep 300 & echo $! > pid; wait";
    let observed =
        sandbox.observe(call("execute_command", json!({"command": command, "timeout": 2})));
    assert_eq!(observed, (false, "Timed out after 2 s, and was stopped\nearly".into()));
    sandbox.assert_ends(&sandbox.await_pid());
}

#[test]
fn a_child_that_holds_the_pipe_hangs_nothing() {
    let sandbox = Sandbox::new();
    let (ok, text) = sandbox.observe(shell("sleep 300 & echo $! > pid"));
    assert!(ok && text.contains("was stopped"), "{text}");
    sandbox.assert_ends(&sandbox.await_pid());
}

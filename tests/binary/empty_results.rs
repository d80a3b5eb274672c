//! A search or a listing that finds nothing is true, or says why.

use crate::support::*;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "node_modules/\nscripts/*\n!scripts/keep.py\n*.log\n");
    for path in
        ["node_modules/pkg/index.js", "scripts/nightly.py", "app/[id]/page.tsx", "../outside/a.py"]
    {
        sandbox.write(path, format!("before\nsought in {path}\nafter\n"));
    }
    sandbox.sh("touch scripts/keep.py .env; ln -s ../outside linked");
    sandbox
}

#[test]
fn what_is_passed_over_is_named_and_is_looked_at_once_its_path_is_given() {
    let sandbox = project();
    for _without_and_with_git in 0..2 {
        let text = |tool, arguments| sandbox.observe(call(tool, arguments)).1;
        let nothing = text("search_code", json!({"query": "in scripts"}));
        assert_has(
            &nothing,
            &[
                "No match",
                "ignored: node_modules/, scripts/nightly.py",
                "links: linked/",
                "secrets: .env",
            ],
        );
        assert_has(
            &text("search_code", json!({"query": "sought"})),
            &["1 match", "ignored: node_modules/"],
        );
        for (arguments, found) in [
            (json!({"query": "sought", "path": "scripts"}), "scripts/nightly.py:2"),
            (json!({"query": "sought", "path": "node_modules/pkg"}), "index.js:2"),
            (json!({"query": "sought", "glob": "node_modules/**/*.js"}), "index.js:2"),
        ] {
            assert_has(&text("search_code", arguments), &[found, "ignored ones included"]);
        }
        assert_has(&text("list_files", json!({"glob": "scripts/n*"})), &["scripts/nightly.py"]);
        sandbox.sh("git init -q");
    }
}

#[test]
fn absolute_globs_and_folders_with_brackets_work() {
    let sandbox = project();
    let root = sandbox.project.canonicalize().unwrap().display().to_string();
    let list = |glob: &str| sandbox.observe(call("list_files", json!({ "glob": glob })));
    for glob in [
        &format!("{root}/app/[id]/*.tsx"),
        &format!("{root}/**/*.tsx"),
        "app/[id]/page.tsx",
        "**/[id]/*",
        "/app/**",
    ] {
        assert_has(&list(glob).1, &["1 file", "\napp/[id]/page.tsx"]);
    }
    let (ok, text) = list(&format!("{root}/../outside/*.py"));
    assert!(!ok && text.contains("outside the project"), "{text}");
}

#[test]
fn a_query_is_tried_in_its_other_reading_and_the_result_says_so() {
    let sandbox = Sandbox::new();
    let search = |arguments| sandbox.observe(call("search_code", arguments)).1;
    assert_has(&search(json!({"query": "absent|UserService"})), &["read as a regex", "user.py:1:"]);
    assert_has(
        &search(json!({"pattern": "by_id(self, user_id)"})),
        &["read as plain text", "user.py:3:"],
    );
    assert_has(&search(json!({"query": "absent|gone"})), &["No match", "as a regex"]);
    assert_has(&search(json!({"query": "absent\\|UserService"})), &["user.py:1:"]);
    assert_has(&search(json!({"pattern": "User(?=Service)|x"})), &["No match", "look-around"]);
    for literal in ["a || b", "absent | def"] {
        assert!(search(json!({ "query": literal })).starts_with("No match"));
    }
}

#[test]
fn a_search_gives_lines_of_context_and_none_twice() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "1\n2\nhit\n4\nhit\n6\n7\n");
    let text = sandbox.observe(call("search_code", json!({"query": "hit", "context": 1}))).1;
    assert_eq!(text, "2 matches in a\na:3\n2 | 2\n3 > hit\n4 | 4\na:5\n5 > hit\n6 | 6");
}

#[test]
fn a_missing_file_gets_its_nearest_names() {
    let sandbox = project();
    sandbox.write("Log 9\u{202f}AM.txt", "x");
    for (path, named) in [
        ("Log 9 AM.txt", "U+202F"),
        ("user.py", "`service/user.py`"),
        ("Service/user.py", "`service/user.py`"),
        ("scripts/nightly.ts", "`scripts/nightly.py`"),
    ] {
        for reply in [read(path), call("edit_file", json!({"path": path, "old": "a", "new": "b"}))]
        {
            assert_has(&sandbox.observe(reply).1, &["does not exist", named]);
        }
    }
}

#[test]
fn a_match_may_span_lines_or_stand_in_a_notebook_and_a_binary_file_is_named_so() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one\r\ntwo\r\nthree\r\n");
    sandbox.write("b", "one\0");
    let cell = json!({"source": ["print(\"hi\")"], "outputs": [{"data": {"image/png": "one".repeat(400)}}]});
    sandbox.write("n.ipynb", format!("{:#}", json!({ "cells": [cell] })));
    let search = |arguments| sandbox.observe(call("search_code", arguments)).1;
    for arguments in [
        json!({"query": "one\ntwo"}),
        json!({"pattern": "one.*three", "multiline": true}),
        json!({"pattern": "one\\s*\\ntwo"}),
        json!({"query": "one"}),
    ] {
        assert_eq!(search(arguments), "1 match in a\na:1: one");
    }
    assert_has(&search(json!({"query": "print(\"hi\")"})), &["n.ipynb:5:"]);
    assert_has(&search(json!({"query": "one", "path": "b"})), &["No match", "binary"]);
}

#[test]
fn a_glob_may_name_folders_and_a_large_project_hides_nothing_at_its_top() {
    let sandbox = project();
    sandbox.sh("mkdir app/many; cd app/many; touch $(seq 2100)");
    let list = |glob: &str| sandbox.observe(call("list_files", json!({ "glob": glob }))).1;
    assert_has(&list("**/service"), &[USER_PY, "ignored: node_modules/"]);
    assert_has(&list("app/*"), &["0 files", "app/[id]/, app/many/"]);
    assert_has(&list("node_modules/"), &["node_modules/pkg/index.js"]);
}

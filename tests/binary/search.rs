//! Finding and rewriting code by its structure, through `stepglass tool`.

use crate::support::*;

/// Each has `total` defined in line 3 and called in line 5, and otherwise only in a comment and a string.
const SOURCES: [(&str, &str); 9] = [
    (
        "a.rs",
        "// total(0)\nconst S: &str = \"total(0)\";\nfn total(n: u8) -> u8 { n }\nfn main() {\n    total(1);\n}\n",
    ),
    ("a.py", "# total(0)\ns = 'total(0)'\ndef total(n): return n\ndef main():\n    total(1)\n"),
    (
        "a.js",
        "// total(0)\nconst s = `total(0)`;\nconst total = (n) => n;\nfunction main() {\n  total(1);\n}\n",
    ),
    (
        "a.ts",
        "/* total(0) */\nconst s = 'total(0)';\nfunction total(n: number) { return n; }\nfunction main() {\n  total(1);\n}\n",
    ),
    (
        "a.tsx",
        "// total(0)\nconst s = <b>total(0)</b>;\nfunction total(n: number) { return n; }\nconst A = () =>\n  <i>{total(1)}</i>;\n",
    ),
    (
        "a.go",
        "package a // total(0)\nvar s = \"total(0)\"\nfunc total(n int) int { return n }\nfunc main() {\n\t_ = total(1)\n}\n",
    ),
    (
        "A.java",
        "class A { // total(0)\nString s = \"total(0)\";\nint total(int n) { return n; }\nvoid main() {\n  total(1);\n} }\n",
    ),
    (
        "a.c",
        "// total(0)\nchar *s = \"total(0)\";\nint *total(int n) { return 0; }\nvoid f(void) {\n  x = total(1);\n}\n",
    ),
    (
        "a.cpp",
        "// total(0)\nauto s = \"total(0)\";\nint &A::total(int n) { return m; }\nvoid f() {\n  return total(1);\n}\n",
    ),
];

/// The `path:line` headings of a search.
fn places(text: &str) -> Vec<&str> {
    text.lines()
        .skip(1)
        .filter(|line| !line.trim_start().starts_with(|first: char| first.is_ascii_digit()))
        .collect()
}

#[test]
fn every_language_has_patterns_and_symbols_and_no_hit_in_a_comment_or_string() {
    for (path, source) in SOURCES {
        let sandbox = Sandbox::new();
        sandbox.write(path, source);
        let search =
            |query, mode| sandbox.tool("search_code", json!({"query": query, "mode": mode})).stdout;
        assert_eq!(places(&search("total($A)", "ast")), [format!("{path}:5")]);
        assert_eq!(
            places(&search("total", "symbol")),
            [format!("{path}:3 (definition)"), format!("{path}:5")]
        );

        let replace = |query, with, mode| {
            sandbox
                .tool("replace_pattern", json!({"query": query, "replacement": with, "mode": mode}))
        };
        replace("total($A)", "total($A + 1)", "ast");
        replace("total", "sum", "symbol");
        assert_eq!(
            sandbox.read(path),
            source.replace("total", "sum").replace("sum(0)", "total(0)").replace("(1)", "(1 + 1)")
        );
    }
}

#[test]
fn a_hit_has_three_lines_before_and_one_after_whatever_the_files_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.py",
        b"a = 1\r\nb = '\xb6\xa8'\r\nc = 3\r\nd = 4\r\nlog(d,\r\n    2)\r\ne = 7\r\n",
    );
    let found = sandbox.tool("search_code", json!({"query": "log($$$)", "mode": "ast"})).stdout;
    assert_eq!(
        found,
        "1 match in a.py\na.py:5\n2 | b = '\u{fffd}\u{fffd}'\n3 | c = 3\n4 | d = 4\n5 > log(d,\n6 |     2)\n"
    );
    let replace = |with| {
        sandbox.tool(
            "replace_pattern",
            json!({"query": "log($$$ALL)", "replacement": with, "mode": "ast"}),
        )
    };
    assert_has(&replace("say($$$ARGS)").stdout, &["does not bind $$$ARGS"]);
    replace("say($$$ALL)");
    assert_eq!(
        sandbox.bytes("a.py"),
        b"a = 1\r\nb = '\xb6\xa8'\r\nc = 3\r\nd = 4\r\nsay(d,\r\n    2)\r\ne = 7\r\n"
    );
}

#[test]
fn a_bad_pattern_gets_an_example_and_a_miss_the_nearest_names() {
    let sandbox = Sandbox::new();
    sandbox.write("A.kt", "fun get_user() {}");
    let search = |query, mode| sandbox.tool("search_code", json!({"query": query, "mode": mode}));
    for bad in ["Promise.reject(", "$$$", "a b } c {)"] {
        let run = search(bad, "ast");
        assert_has(&run.stdout, &["not a valid pattern", "`$P.catch($$$)`"]);
        assert_eq!(run.status, Some(1));
    }
    assert_has(
        &search("getUserById", "symbol").stdout,
        &[
            "No match for the symbol `getUserById` in 1 source file",
            "nearest names: get_user_by_id",
        ],
    );
    assert_has(
        &search("UserServise", "text").stdout,
        &["in 2 files", "nearest names: UserService"],
    );
    assert_has(&search("get_user", "symbol").stdout, &["search these as text: A.kt"]);
}

#[test]
fn many_hits_are_summed_up_with_the_definition_first() {
    let sandbox = Sandbox::new();
    sandbox.write("z/lib.py", "def ping(): pass\n");
    (0..60).for_each(|file| sandbox.write(&format!("f{file}.py"), "ping()\n".repeat(file + 1)));
    for mode in ["symbol", "text"] {
        let found = sandbox.tool("search_code", json!({"query": "ping", "mode": mode})).stdout;
        assert_has(
            &found,
            &[
                "1831 matches in 61 files",
                "\nf59.py: 60 (at 1, 2,",
                "and 21 more files",
                "narrow the query",
            ],
        );
        assert!(
            found.len() < 4000
                && (mode == "text" || found.contains("The best:\nz/lib.py:1 (definition)")),
            "{found}"
        );
    }
}

#[test]
fn a_name_is_explained_from_the_project_or_its_dependencies_or_not_at_all() {
    let mut sandbox = Sandbox::new();
    sandbox
        .write("app.py", "from service.user import UserService\nUserService().get_user_by_id(1)\n");
    sandbox.write(".gitignore", "node_modules\ndist\n");
    sandbox.write(
        "node_modules/web/dist/index.js",
        "/** Makes a router. */\n\nexports.Router = function () {};\n",
    );
    sandbox.write("package.json", r#"{"dependencies": {"../.aws": "1"}}"#);
    sandbox.write(".aws/keys.py", "UserServise = 1");
    sandbox.write("Cargo.lock", "[[package]]\nname = 'tiny'\nversion = '1.0.0'\n");
    sandbox.write(
        "../cargo/registry/src/any/tiny-1.0.0/src/lib.rs",
        "/// Counts up.\n#[derive(Clone)]\npub struct Counter;\n",
    );
    let cargo = sandbox.project.with_file_name("cargo");
    sandbox.set("CARGO_HOME", cargo.to_str().unwrap());
    for (name, parts) in [
        (
            "UserService.get_user_by_id()",
            &[
                "service/user.py:3 (definition)",
                "2 |     # 根据",
                "1 use in 1 file:\napp.py:2: UserService()",
            ][..],
        ),
        (
            "web.Router",
            &["installed dependencies", "node_modules/web/dist/index.js:3", "Makes a router."],
        ),
        ("Counter", &["tiny-1.0.0/src/lib.rs:3", "/// Counts up."]),
        ("UserServise", &["No definition of `UserServise`", "nearest names: UserService"]),
    ] {
        assert_has(&sandbox.tool("explain_concept", json!({ "name": name })).stdout, parts);
    }
}

#[test]
fn the_first_request_has_a_ranked_map_within_its_budget_that_then_stays() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=1");
    for file in 0..100 {
        sandbox.write(
            &format!("a/f{file}.py"),
            format!("def seldom_used_{file}():\n    return UserService()\n"),
        );
    }
    // How many names are ready in time depends on the machine. src/code/map.rs tests their order.
    let server =
        Server::start(Wire::OpenAi, [write("new.py", "def fresh_name(): pass\n"), say("Done.")])
            .endless();
    sandbox.run(&server, &["--context", "4000", "--approve", "edits"]);
    sandbox.run(&server, &["--context", "4000", "--continue"]);
    let system = |request| {
        server.request(request).body["messages"][0]["content"].as_str().unwrap().to_owned()
    };
    let (first, later) = (system(1), [system(2), system(3)]);
    let map = first.split_once("as the session began:\n").unwrap().1;
    let map = map.split_once("\n\nProject folder").unwrap().0;
    assert!(
        map.len() < 1000 && map.ends_with("There are more files.") && !map.contains(".env"),
        "{map}"
    );
    assert_eq!(later, [first.clone(), first.clone()]);
}

#[test]
fn a_deletion_or_a_new_signature_comes_with_what_it_affects() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app.py",
        "from service.user import UserService\n# get_user_by_id\nUserService().get_user_by_id(1)\n",
    );
    let edit = |old, new| call("edit_file", json!({"path": USER_PY, "old": old, "new": new}));
    let shown = |reply| sandbox.run(&Server::start(Wire::OpenAi, [reply]), &["--dry-run"]).stderr;
    let delete = |path| call("delete_file", json!({ "path": path }));
    assert_has(
        &shown(edit("self, user_id", "self, db, user_id")),
        &[
            "get_user_by_id changes from (self, user_id) to (self, db, user_id), and is used in 1 other file: app.py:3",
        ],
    );
    assert_has(
        &shown(delete(USER_PY)),
        &["This file is named in 1 other file: app.py:1", "UserService is removed, and is used in"],
    );
    assert_has(&shown(delete("app.py")), &["No other code names this file"]);
    assert!(!shown(edit("\"id\"", "\"key\"")).contains("other file"));
}

#[test]
fn a_tool_by_hand_is_held_to_the_same_approval_and_says_what_is_wrong() {
    let sandbox = Sandbox::new();
    let status = |arguments: &[&str]| sandbox.stepglass(&[&["tool"], arguments].concat()).status;
    assert_eq!(
        [
            &["list_files"][..],
            &["read_file", r#"{"path": "absent"}"#],
            &["read_file"],
            &["absent"],
            &["list_files", "{"]
        ]
        .map(status),
        [0, 1, 2, 2, 2].map(Some)
    );
    assert!(!sandbox.data().exists());
    let overwrite = json!({"path": USER_PY, "content": "x"});
    assert_eq!(
        (status(&["write_file", &overwrite.to_string()]), &*sandbox.read(USER_PY)),
        (Some(1), BEFORE)
    );
    assert_eq!(
        (sandbox.tool("write_file", overwrite).status, &*sandbox.read(USER_PY)),
        (Some(0), "x")
    );
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_method_or_an_import_is_a_pattern_and_a_receiver_tells_methods_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("a.js", "import b from 'b';\nclass A {\n  send(x) { return x; }\n}\n");
    sandbox.write("a.go", "package a\nfunc (f form) Bind() {}\nfunc (j *json) Bind() {}\n");
    for (query, place) in [("send($$$) { $$$ }", "a.js:3"), ("import $A from $B", "a.js:1")] {
        assert_eq!(
            places(&sandbox.tool("search_code", json!({"query": query, "mode": "ast"})).stdout),
            [place]
        );
    }
    assert_has(
        &sandbox.tool("explain_concept", json!({"name": "json.Bind"})).stdout,
        &["in the project\na.go:3"],
    );
}

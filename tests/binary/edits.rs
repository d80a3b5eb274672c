//! What an edit does to a file's bytes, and when it is refused.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

fn bytes(holder: &Value, key: &str) -> Option<Vec<u8>> {
    let encoded = holder[format!("{key}_b64")]
        .as_str()
        .map(|encoded| BASE64_STANDARD.decode(encoded).unwrap());
    encoded.or(holder[key].as_str().map(Vec::from))
}

/// Each case is then undone, which has to give the very bytes back.
fn run_cases(cases: &str, count: usize) {
    assert_eq!(cases.lines().count(), count);
    let mut failures = Vec::new();
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (sandbox, path) = (Sandbox::new(), case["path"].as_str().unwrap());
        let (before, after) = (bytes(&case, "before").unwrap(), bytes(&case["expect"], "after"));
        sandbox.write(path, &before);
        let (ok, text) = sandbox
            .observe_all([read(path), call(case["tool"].as_str().unwrap(), case["args"].clone())])
            .remove(1);
        let found = sandbox.bytes(path);
        if ok != after.is_some() || found != *after.as_ref().unwrap_or(&before) {
            failures.push(format!("{}: {:?}\n{text}", case["id"], String::from_utf8_lossy(&found)));
        }
        sandbox.stepglass(&["undo"]);
        assert_eq!(sandbox.bytes(path), before, "{}", case["id"]);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_shared_cases() {
    run_cases(include_str!("../fixtures/edits.jsonl"), 45);
}

#[test]
fn more_cases_of_the_same_kinds() {
    run_cases(include_str!("../fixtures/more-edits.jsonl"), 81);
}

#[test]
fn what_is_forgiven_is_in_the_trace_and_a_miss_gets_the_closest_lines() {
    let sandbox = Sandbox::new();
    let edit = |old: &str| {
        call("edit_file", json!({"path": USER_PY, "old": old, "new": "\t\treturn None"}))
    };
    let script = [edit("return {'id': userid}"), edit("\t\treturn {“id”: user_id}")];
    let run = sandbox.run(&Server::start(Wire::OpenAi, script), &["--json", "--approve", "edits"]);
    assert_has(
        run.of_type("observation")[0]["text"].as_str().unwrap(),
        &["closest are lines 3-4", "\n        return {\"id\": user_id}"],
    );
    assert_has(
        &sandbox.stepglass(&["trace", &run.session()]).stdout,
        &["Repaired took the file's own kind of quotes; fitted the indentation"],
    );
}

#[test]
fn a_file_is_overwritten_only_as_the_model_knows_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "1\n2\n3\n");
    let part =
        |offset: usize| call("read_file", json!({"path": "./a.txt", "offset": offset, "limit": 2}));
    let lines = |last: usize| {
        call("edit_file", json!({"path": "a.txt", "start_line": 1, "end_line": last, "new": "x"}))
    };
    let steps = [
        (write("a.txt", "new\n"), "have not read it"),
        (lines(3), "have not read it"),
        (part(1), "lines 1-2"),
        (write("a.txt", "newer\n"), "lines that you have not read"),
        (part(3), "lines 3-3"),
        (write("a.txt", "one\ntwo\n"), "applied"),
        (write("a.txt", "one\n2\n"), "applied"),
        (shell("echo mine >> a.txt"), "Exit status 0"),
        (write("a.txt", "last\n"), "changed since you read it"),
        (lines(1), "changed since you read it"),
    ];
    let (script, expected): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    sandbox
        .observe_all(script)
        .iter()
        .zip(expected)
        .for_each(|((_, text), part)| assert_has(text, &[part]));
    assert_eq!(sandbox.read("a.txt"), "one\n2\nmine\n");
}

#[test]
fn a_new_syntax_error_is_named_before_review_and_to_the_model() {
    let sandbox = Sandbox::new();
    let broken =
        || call("edit_file", json!({"path": USER_PY, "old": "user_id):", "new": "user_id:"}));
    let shown = sandbox.run(&Server::start(Wire::OpenAi, [edit(), broken()]), &["--dry-run"]);
    assert_has(&shown.stderr, &["+3 −0, syntax ok", "+1 −1, new syntax error at line"]);
    assert_has(&sandbox.observe(broken()).1, &["now has a syntax error"]);
}

#[test]
fn a_pattern_is_replaced_across_files_in_each_ones_own_bytes() {
    let sandbox = Sandbox::new();
    let files: [(&str, &[u8], &[u8]); 6] = [
        ("a.js", b"old(1);\r\nOld(2);\r\n", b"neo(1x, $y);\r\nOld(2);\r\n"),
        ("src/b.js", b"/* \xb6\xa8 */ old(3);", b"/* \xb6\xa8 */ neo(3x, $y);"),
        ("c.md", b"old(4);\n", b"old(4);\n"),
        ("built/d.js", b"old(5);\n", b"old(5);\n"),
        ("e.js", b"old(6);\n\0", b"old(6);\n\0"),
        (".gitignore", b"built\n", b"built\n"),
    ];
    files.iter().for_each(|(path, before, _)| sandbox.write(path, before));
    let replace = |query: &str, with: &str| {
        call(
            "replace_pattern",
            json!({"query": query, "replacement": with, "mode": "regex", "glob": "*.js"}),
        )
    };
    let script = [
        replace("old", "$2"),
        replace("old", "né"),
        replace("(", ""),
        replace("absent", "x"),
        replace(r"old\((\d)\);$", "neo($1x, $y);"),
    ];
    let told = [
        "no group 2",
        "not UTF-8",
        "not a valid regex",
        "No file has a match",
        "a.js +1 −1, src/b.js +1 −1",
    ];
    sandbox
        .observe_all(script)
        .iter()
        .zip(told)
        .for_each(|((_, text), part)| assert_has(text, &[part]));
    files.iter().for_each(|(path, _, after)| assert_eq!(sandbox.bytes(path), *after, "{path}"));
}

#[test]
fn the_model_can_take_back_any_of_its_steps() {
    let sandbox = Sandbox::new();
    let revert = |arguments| call("revert_change", arguments);
    let script = [
        revert(json!({})),
        edit(),
        shell("printf '\\0' > new.bin"),
        write("b.txt", "b"),
        revert(json!({})),
        revert(json!({"step": 2})),
        revert(json!({"step": 1})),
    ];
    let observed = sandbox.observe_all(script);
    assert_eq!(
        Vec::from_iter(observed.iter().map(|result| result.0)),
        [false, true, true, true, true, true, false]
    );
    assert_has(&observed[6].1, &["Step 1 changed no file", "3 (new.bin)"]);
    assert_eq!(
        (&*sandbox.read(USER_PY), sandbox.has("b.txt"), sandbox.has("new.bin")),
        (BEFORE, false, true)
    );
}

#[test]
fn the_formatters_work_is_recorded_and_the_linters_findings_are_told() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "-ignored.txt\n");
    sandbox.configure(
        "[[after_write]]\nglob = '*.txt'\nformat = \"sed 's/ *$//' '{file}' > ../t && cat ../t > {file}\"\nlint = '! grep -Hn TODO {files}'\n\
         [[after_write]]\nglob = '*.rs'\nformat = 'touch wrong'",
    );
    let odd = "it's $(touch wrong) a.txt";
    let observed = sandbox.observe_all([write(odd, "a  \nTODO\n"), write("-ignored.txt", "b \n")]);
    assert_has(
        &observed[0].1,
        &["The formatter then changed", "-a  \n+a\n", "Exit status 1", "a.txt:2:TODO"],
    );
    assert!(!observed[1].1.contains("linter") && !sandbox.has("wrong"));
    assert_eq!([odd, "-ignored.txt"].map(|path| sandbox.read(path)), ["a\nTODO\n", "b\n"]);
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 2);
}

#[test]
fn lines_that_were_just_changed_or_never_read_are_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "line\n".repeat(30));
    let range = |first: usize, last: usize| json!({"path": "a", "start_line": first, "end_line": last, "new": "x\ny"});
    let batch =
        call("edit_file", range(9, 9)).and("edit_file", range(2, 2)).and("edit_file", range(8, 9));
    let run = sandbox.run(
        &Server::start(Wire::OpenAi, [call("edit_file", range(1, 29)), batch]),
        &["--json", "--approve", "edits"],
    );
    assert_eq!(
        Vec::from_iter(
            run.of_type("observation").iter().map(|observation| observation["ok"] == true)
        ),
        [false, true, true, false]
    );
}

#[test]
fn a_near_miss_in_megabytes_of_one_character_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "0".repeat(1 << 20));
    let miss = call(
        "edit_file",
        json!({"path": "a", "old": format!("  {}", "0".repeat(20_000)), "new": ""}),
    );
    assert_has(&sandbox.observe(miss).1, &["not found"]);
}

#[test]
fn a_regex_stays_within_its_line_unless_it_names_a_newline() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a; \r\n\r\nb\t\r\nc\r\n");
    let replace = |query: &str, with: &str| {
        call(
            "replace_pattern",
            json!({"query": query, "replacement": with, "mode": "regex", "glob": "a.txt"}),
        )
    };
    sandbox.observe_all([replace(r"\s+$", ""), replace(";", r";\n\tx"), replace(r"b\nc", "d")]);
    assert_eq!(sandbox.read("a.txt"), "a;\r\n\tx\r\n\r\nd\r\n");
}

//! Input that is huge, deep, repetitive or endless, under a cap on memory and CPU time. Nothing is
//! timed: a cost by the square of these sizes would take hours, or all the memory.

use crate::support::*;

#[track_caller]
fn assert_says(sandbox: &Sandbox, tool: &str, arguments: Value, words: &str) {
    let run = sandbox.tool(tool, arguments);
    assert!(matches!(run.status, Some(0 | 1)) && run.stdout.len() < 40 << 10, "{}", run.stderr);
    assert_has(&run.stdout, &[words]);
}

#[test]
fn an_edit_at_every_place_of_a_long_line_ends() {
    let sandbox = Sandbox::capped();
    sandbox.write("blanks", format!("x{}", " ".repeat(300_000)));
    let edit = json!({"path": "blanks", "old": " ", "new": "y", "all": true});
    assert_says(&sandbox, "edit_file", edit, "applied");
    sandbox.write("foreign", ["é".repeat(300_000).as_bytes(), b" \xff"].concat());
    let edit = json!({"path": "foreign", "old": "é", "new": "e", "all": true});
    assert_says(&sandbox, "edit_file", edit, "applied");
}

#[test]
fn many_new_lines_with_accents_go_into_a_large_file() {
    let sandbox = Sandbox::capped();
    sandbox.write("a", ("é".repeat(500) + "\n").repeat(4000));
    let edit = json!({"path": "a", "start_line": 2, "end_line": 2, "new": "è\n".repeat(25_000)});
    assert_says(&sandbox, "edit_file", edit, "+25000 −1");
}

/// As many lines as a file can have, with a word in the first and in the last.
fn most_lines(first: &str, last: &str) -> String {
    format!("{first}{}{last}\n", "\n".repeat((16 << 20) - 16))
}

#[test]
fn a_file_of_newlines_is_edited_merged_and_undone() {
    let sandbox = Sandbox::capped();
    sandbox.write("a", most_lines("top", "needle"));
    assert_says(
        &sandbox,
        "edit_file",
        json!({"path": "a", "old": "needles", "new": ""}),
        "not found",
    );
    assert_says(
        &sandbox,
        "edit_file",
        json!({"path": "a", "old": "\n", "new": "", "all": true}),
        "a million",
    );
    assert_says(
        &sandbox,
        "edit_file",
        json!({"path": "a", "old": "needle", "new": "noodle"}),
        "+1 −1",
    );
    sandbox.write("a", most_lines("mine", "noodle"));
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    assert!(sandbox.read("a") == most_lines("mine", "needle"));
}

#[test]
fn a_diff_of_millions_of_lines_shows_the_first_and_says_so() {
    let sandbox = Sandbox::capped();
    sandbox.write("a", most_lines("top", "needle"));
    let run = sandbox.tool("delete_file", json!({"path": "a"}));
    assert!(run.stderr.contains("too many lines change to show them all") && !sandbox.has("a"));
}

#[test]
fn a_result_that_would_fill_the_memory_is_refused() {
    let sandbox = Sandbox::capped();
    let indent = " ".repeat(1 << 20);
    sandbox.write("indented", format!("{indent}a\n{indent}b\n"));
    let edit = json!({"path": "indented", "old": "a\nb", "new": "c\n".repeat(30_000)});
    assert_says(&sandbox, "edit_file", edit, "too large");
    sandbox.write("a.js", "a;".repeat(50_000));
    for (mode, query, new) in [("regex", ".+", "$0"), ("symbol", "a", "bb"), ("ast", "a", "bb")] {
        let replace = json!({"mode": mode, "query": query, "replacement": new.repeat(50_000), "glob": "*.js"});
        assert_says(&sandbox, "replace_pattern", replace, "too large");
    }
}

#[test]
fn deeply_nested_source_is_searched() {
    let sandbox = Sandbox::capped();
    let calls = format!("{}1{}", "f(".repeat(20_000), ")".repeat(20_000));
    sandbox.write("a.js", format!("g({calls}, {calls})"));
    let search = json!({"mode": "ast", "query": "f($A)", "not_inside": "h($$$)"});
    assert_says(&sandbox, "search_code", search, "40000 matches");
    let search = json!({"mode": "ast", "query": "g($A, $A)"});
    assert_says(&sandbox, "search_code", search, "search these as text: a.js");
    let search = json!({"mode": "ast", "query": "[".repeat(990) + &"]".repeat(990)});
    assert_says(&sandbox, "search_code", search, "not a valid pattern");
    sandbox.write("A.java", "class A{".repeat(30_000) + &"}".repeat(30_000));
    assert_says(&sandbox, "explain_concept", json!({"name": "A"}), "A.java:1 (definition)");
}

#[test]
fn source_that_would_fill_the_memory_as_it_is_parsed_is_named() {
    let sandbox = Sandbox::capped();
    for name in ["a.js", "b.js"] {
        sandbox.write(name, format!("needle;{}", "(".repeat(4_000_000)));
    }
    let search = json!({"mode": "symbol", "query": "needle"});
    assert_says(&sandbox, "search_code", search, "search these as text: a.js, b.js");
}

#[test]
fn a_search_names_what_was_too_large_for_it() {
    let sandbox = Sandbox::capped();
    sandbox.write("huge.js", "a".repeat(17 << 20));
    for mode in ["text", "symbol", "ast"] {
        let search = json!({"mode": mode, "query": "needle", "path": "huge.js"});
        assert_says(&sandbox, "search_code", search, "not searched to the end: huge.js");
    }
}

#[test]
fn no_tool_waits_on_a_pipe() {
    let sandbox = Sandbox::capped();
    sandbox.sh("mkdir d; touch d/a; mkfifo package.json d/.gitignore; ln -s /dev/null .ignore");
    assert_says(&sandbox, "explain_concept", json!({"name": "absent"}), "No definition");
    assert_says(&sandbox, "list_files", json!({}), "1 file\nservice/user.py");
    assert_says(&sandbox, "search_code", json!({"query": "class"}), "1 match");
    assert_says(&sandbox, "list_files", json!({"path": "d"}), "is a pipe or a device");
}

#[test]
fn arguments_past_a_limit_get_a_short_reason() {
    let long = |bytes: usize| "a".repeat(bytes);
    let cases = [
        (write(&("a/".repeat(300) + "f"), ""), "folders deep"),
        (shell(&long(200 << 10)), "Put its text in a file"),
        (call("delete_file", json!({"path": long(5000)})), "too long"),
        (call("list_files", json!({"glob": long(5000)})), "bytes long"),
        (call("search_code", json!({"mode": "ast", "query": long(5000)})), "bytes long"),
        (call("explain_concept", json!({"name": long(5000)})), "Give the name"),
    ];
    for (reply, cause) in cases {
        let run = Sandbox::capped().run(&Server::start(Wire::OpenAi, [reply]), &["--json"]);
        let observation = run.of_type("observation").remove(0);
        let text = observation["text"].as_str().unwrap();
        assert!(observation["ok"] == false && text.contains(cause) && text.len() < 400, "{text}");
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::capped();
    // It is sparse, and eight times the cap.
    std::fs::File::create(sandbox.project.join("huge")).unwrap().set_len(8 << 30).unwrap();
    let edit = json!({"path": "huge", "old": "a", "new": "b"});
    assert_says(&sandbox, "edit_file", edit, "the limit is 16.0 MiB");
    assert_says(&sandbox, "read_file", json!({"path": "huge"}), "the limit is 16.0 MiB");
    assert_says(&sandbox, "delete_file", json!({"path": "huge"}), "too large");

    sandbox.write("full", format!("a{}", "b".repeat((16 << 20) - 1)));
    let edit = json!({"path": "full", "old": "a", "new": "cc"});
    assert_says(&sandbox, "edit_file", edit, "would be too large");
}

#[test]
fn a_reply_past_a_limit_runs_nothing() {
    let calls =
        (0..256).fold(write("a", ""), |reply, _| reply.and("read_file", json!({"path": "a"})));
    let cases = [
        (write("a", &"a".repeat(9 << 20)), "limit of 8.0 MiB"),
        (calls, "256 tool calls"),
        (raw(200, &format!("data: {}\n\n", "a".repeat(17 << 20))), "16.0 MiB in one chunk"),
        (raw(200, &format!("data: {}\n\n", "[".repeat(1 << 20))), "100 levels of JSON"),
    ];
    for (reply, cause) in cases {
        let sandbox = Sandbox::capped();
        let run = sandbox.run(&Server::start(Wire::OpenAi, [reply]), &["--approve", "all"]);
        assert_has(&run.stderr, &[cause]);
        assert!(run.status == Some(1) && !sandbox.has("a"));
    }
}

#[test]
fn arguments_nested_past_the_limit_are_sent_back() {
    let nested = say(&format!("Action: read_file\nAction Input: {}", "{\"a\":".repeat(100_000)));
    let run = Sandbox::capped().run(&Server::start(Wire::OpenAi, [nested]), &["--json"]);
    assert_has(run.of_type("correction")[0]["text"].as_str().unwrap(), &["more than 32 deep"]);
}

#[test]
fn endless_output_ends_at_its_timeout() {
    for command in ["yes", "yes | tr -d '\\n'"] {
        let call = json!({"command": command, "timeout": 2});
        assert_says(&Sandbox::capped(), "execute_command", call, "Timed out");
    }
}

#[test]
fn a_replacement_parses_no_more_than_a_search_does() {
    let sandbox = Sandbox::capped();
    sandbox.write("a.js", "f(1);\n".repeat(1 << 20));
    for mode in ["ast", "symbol"] {
        let replace = json!({"mode": mode, "query": "f", "replacement": "g", "glob": "*.js"});
        assert_says(&sandbox, "replace_pattern", replace, "limits of size and time");
    }
}

//! A small model in a library of long files. The model is a script: these show what it is offered.

use super::{body, run};
use crate::support::*;

const TARGET: &str = "lib/text/wrap.py";
const FUNCTION: &str = "def short_help(text, limit=45):\n    return text[:limit]\n";

fn padding(tag: &str) -> String {
    (0..300).map(|number| format!("def {tag}_{number}(value):\n    return value\n\n\n")).collect()
}

fn long_file() -> String {
    format!("{}{FUNCTION}\n\n{}", padding("head"), padding("tail"))
}

/// With more than 60 files in it, a model is not given the whole list.
fn library(small_files: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(TARGET, long_file());
    sandbox.write("lib/other.py", padding("other"));
    sandbox.write("lib/__init__.py", "from .text.wrap import short_help\n");
    for number in 0..small_files {
        sandbox.write(&format!("lib/small{number}.py"), "# The default limit: None.\n");
    }
    sandbox
}

fn small(script: impl Into<Vec<Reply>>) -> Server {
    Server::knowing(Wire::Ollama, small_model(), script)
}

fn step(tool: &str, args: Value) -> Reply {
    say(&json!({"thought": "Next.", "action": {"tool": tool, "args": args}}).to_string())
}

fn rewrite(path: &str) -> Reply {
    step("write_file", json!({ "path": path }))
}

fn code(content: &str) -> Reply {
    say(&format!("```python\n{content}```"))
}

/// The schema of the arguments with which request `number` offers `tool`.
fn offer(server: &Server, number: usize, tool: &str) -> Value {
    let body = server.request(number).body;
    let mut actions = body["format"]["properties"]["action"]["anyOf"].as_array().unwrap().iter();
    let action = actions.find(|action| action["properties"]["tool"]["const"] == tool);
    action.map_or(Value::Null, |action| action["properties"]["args"]["properties"].clone())
}

fn paths(server: &Server, number: usize, tool: &str) -> Value {
    offer(server, number, tool)["path"]["enum"].clone()
}

#[test]
fn the_named_file_is_the_only_one_on_offer_however_it_is_named() {
    for sandbox in [library(5), library(70)] {
        for task in [
            "In lib/text/wrap.py, change the default limit from 45 to None.",
            "Change the default limit in wrap.py from 45 to None.",
            "In Wrap.py, change the default limit from 45 to None.",
            "In lib.text.wrap, change the default limit from 45 to None.",
            "In the wrap module, change the default limit from 45 to None.",
            "Change the default limit of short_help to None.",
        ] {
            let server = small([]);
            run(&sandbox, &server, &[task]);
            for tool in ["write_file", "edit_file", "delete_file"] {
                assert_eq!(paths(&server, 1, tool), json!([TARGET]), "{tool}: {task}");
            }
            let readable = &offer(&server, 1, "read_file")["path"];
            assert!(readable["enum"].as_array().is_none_or(|paths| paths.contains(&json!(TARGET))));
            assert!(offer(&server, 1, "give_up").is_object());
            let sent = server.request(1).body["messages"].to_string();
            assert!(sent.contains("limit=45") && !sent.contains("# The default"), "{sent}");
            assert!(sent.len() < 3000 && !sent.contains("other.py"), "{sent}");
        }
    }
}

#[test]
fn a_file_that_is_named_loosely_is_on_offer() {
    let sandbox = library(5);
    sandbox.write("README.md", "An intro.\n".repeat(2000));
    for (task, meant) in [
        ("In the readme, fix the default limit", "README.md"),
        ("In src/wrap.py, change the default limit", TARGET),
        ("In lib/text/wraps.py, change the default limit", TARGET),
    ] {
        let server = small([]);
        run(&sandbox, &server, &[task]);
        assert_eq!(paths(&server, 1, "edit_file"), json!([meant]), "{task}");
    }
}

#[test]
fn a_task_that_names_nothing_is_not_steered_by_a_word_that_a_small_file_shares() {
    let sandbox = library(5);
    sandbox.write("lib/demo.py", "def text():\n    pass\n");
    let server = small([]);
    run(&sandbox, &server, &["The text is cut short of its limit."]);
    assert_eq!(paths(&server, 1, "write_file"), Value::Null);
}

#[test]
fn one_function_of_a_long_file_is_written_again_and_no_other_byte_changes() {
    let (sandbox, new) = (library(5), FUNCTION.replace("45", "60"));
    sandbox.write(TARGET, long_file().replace('\n', "\r\n"));
    let server = small([rewrite(TARGET), code(&format!("import os\n\n{new}\nprint(1)\n"))]);
    let run = run(
        &sandbox,
        &server,
        &["Make the limit of short_help 60", "--approve", "edits", "--json"],
    );
    assert_has(&body(&server, 2), &["Write the complete updated short_help in one code block."]);
    assert_eq!(sandbox.read(TARGET), long_file().replace(FUNCTION, &new).replace('\n', "\r\n"));
    assert_has(&sandbox.stepglass(&["replay", &run.session()]).stdout, &["The replay matches"]);
}

#[test]
fn other_code_never_takes_the_functions_place_and_an_edit_is_left() {
    let wrong = code("def something_else():\n    pass\n");
    let edit = step("edit_file", json!({"path": TARGET, "old": "limit=45", "new": "limit=60"}));
    let (sandbox, server) = (library(5), small([rewrite(TARGET), wrong.clone(), wrong, edit]));
    run(&sandbox, &server, &["Make the limit of short_help 60", "--approve", "edits"]);
    assert_eq!(paths(&server, 4, "write_file"), Value::Null);
    assert_eq!(paths(&server, 4, "edit_file"), json!([TARGET]));
    assert_eq!(sandbox.read(TARGET), long_file().replace("limit=45", "limit=60"));
}

#[test]
fn text_that_is_unique_in_what_was_shown_is_edited_there() {
    let words = "It waits for the user. ".repeat(12);
    let pause = |message: &str| {
        format!("def pause():\n    \"\"\"{words}Says 'Any key'.\"\"\"\n    echo('{message}')\n")
    };
    let file = |message| format!("{}HINT = 'Any key'\n{}", long_file(), pause(message));
    let sandbox = library(5);
    sandbox.write(TARGET, file("Any key"));
    let edit = step("edit_file", json!({"path": TARGET, "old": "Any key", "new": "A key"}));
    let task = "In wrap.py, change the message of pause from 'Any key' to 'A key'.";
    run(&sandbox, &small([edit]), &[task, "--approve", "edits"]);
    assert!(sandbox.read(TARGET) == file("A key"));
}

#[test]
fn a_long_file_can_be_edited_with_nothing_to_go_by_and_after_a_part_of_it_is_read() {
    let (sandbox, server) =
        (library(5), small([step("read_file", json!({"path": "lib/other.py"}))]));
    run(&sandbox, &server, &["Tidy wrap.py"]);
    assert_eq!(paths(&server, 1, "write_file"), Value::Null);
    assert_eq!(paths(&server, 1, "edit_file"), json!([TARGET]));
    assert_eq!(paths(&server, 2, "edit_file"), json!([TARGET, "lib/other.py"]));
}

#[test]
fn create_file_does_not_lead_to_another_file_and_giving_up_fails_the_run() {
    let script = [
        step("create_file", json!({"path": "lib/small0.py"})),
        step("give_up", json!({"reason": "Too hard."})),
    ];
    let (sandbox, server) = (library(5), small(script));
    let run = run(&sandbox, &server, &["Fix short_help in wrap.py", "--approve", "edits"]);
    assert_has(&body(&server, 2), &["is not a file that the task names"]);
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["Too hard.", "not changed: lib/text/wrap.py"]);
}

#[test]
fn a_file_whose_change_the_reviewer_sent_back_can_be_written_again() {
    let (sandbox, server) = (Sandbox::new(), small([rewrite(USER_PY), code(&after())]));
    sandbox.configure("[review]\ncommand = 'echo not like that; exit 1'");
    sandbox.run(&server, &[]);
    assert_has(&body(&server, 3), &["not like that"]);
    assert_eq!(paths(&server, 3, "write_file"), json!([USER_PY]));
}

//! `eval import`, on checkouts that have a benchmark's layout and tasks of our own. The model is a script.

use crate::support::*;

fn import(sandbox: &Sandbox, benchmark: &str) -> toml::Table {
    let run = sandbox.stepglass(&["eval", "import", benchmark, "checkout", "suite"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    sandbox.sh("! grep -r SOLUTION suite");
    sandbox.read("suite/suite.toml").parse().unwrap()
}

fn solved(sandbox: &Sandbox, script: Vec<Reply>, flags: &[&str]) -> Value {
    let (server, mut command) =
        (Server::start(Wire::OpenAi, script), sandbox.command(&["eval", "suite", "--json"]));
    let run = Run::from(command.args(server.flags()).args(flags).output().unwrap());
    run.events()[0]["summary"].as_array().unwrap().iter().map(|row| row["solved"].clone()).collect()
}

fn replace(path: &str, old: &str, new: &str) -> Reply {
    call("edit_file", json!({"path": path, "old": old, "new": new}))
}

fn humanevalfix(language: &str, declaration: &str, buggy: &str, test: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let task = json!({"task_id": "Any/8", "entry_point": "twice", "declaration": declaration, "buggy_solution": buggy,
        "canonical_solution": "SOLUTION", "bug_type": "SOLUTION", "docstring": "SOLUTION", "test": test});
    let path =
        format!("checkout/evaluation/create/humaneval-x/data/{language}/data/humanevalpack.jsonl");
    sandbox.write(&path, format!("\u{feff}{task}\r\n\r\n"));
    import(&sandbox, "humanevalfix");
    sandbox
}

#[test]
#[ignore = "needs Python"]
fn a_task_is_solved_by_its_fix_and_not_by_a_change_to_its_tests() {
    let sandbox =
        humanevalfix("python", "def twice(n):\n", "    return n * 3\n", "assert twice(2) == 4");
    let fix = || replace("solution.py", "3", "2");
    assert_eq!(solved(&sandbox, vec![fix(), say("Done.")], &[]), json!([1]));
    assert_eq!(
        solved(&sandbox, vec![replace("tests.py", "4", "6"), say("Done.")], &[]),
        json!([0])
    );
    let gives_up = || vec![say("Done."), say("No.")];
    let script = [gives_up(), gives_up(), vec![fix(), say("Done.")]].concat();
    assert_eq!(solved(&sandbox, script, &["--attempts", "1,2"]), json!([0, 1]));
}

#[test]
#[ignore = "needs Node"]
fn a_failed_console_assert_fails_the_check() {
    let sandbox = humanevalfix(
        "js",
        "const twice = (n) => {\n",
        "  return n * 3\n}",
        "console.assert(twice(2) === 4)",
    );
    assert_eq!(solved(&sandbox, vec![say("Done.")], &[]), json!([0]));
    assert_eq!(
        solved(&sandbox, vec![replace("solution.js", "3", "2"), say("Done.")], &[]),
        json!([1])
    );
}

#[test]
fn quixbugs_gives_a_program_with_only_what_its_tests_need() {
    let sandbox = Sandbox::new();
    let needed = "conftest.py json_testcases/a.json python_programs/a.py python_testcases/load_testdata.py python_testcases/node.py python_testcases/test_a.py";
    needed.split(' ').for_each(|path| sandbox.write(&format!("checkout/{path}"), "x"));
    for path in ["correct_python_programs/a.py", "python_programs/a_test.py"] {
        sandbox.write(&format!("checkout/{path}"), "SOLUTION");
    }
    assert_eq!(import(&sandbox, "quixbugs")["task"][0]["name"].as_str(), Some("python-a"));
    assert!(needed.split(' ').all(|path| sandbox.has(&format!("suite/python/a/{path}"))));
    for (arguments, words) in [
        (["quixbugs", "checkout", "suite"], "exists already"),
        (["exercism", "checkout", "new"], "polyglot"),
    ] {
        let run = sandbox.stepglass(&[&["eval", "import"], &arguments[..]].concat());
        assert_eq!((run.status, sandbox.has("new")), (Some(2), false));
        assert_has(&run.stderr, &[words]);
    }
}

#[test]
fn exercism_hides_every_solution_and_turns_on_every_test() {
    let sandbox = Sandbox::new();
    for (path, text) in [
        (".meta/config.json", r#"{"files": {"solution": ["a.js"]}}"#),
        (".meta/proof.ci.js", "SOLUTION"),
        (".approaches/a/content.md", "SOLUTION"),
        (".articles/a.md", "SOLUTION"),
        (".docs/instructions.md", "Add."),
        (".docs/instructions.append.md", "Quickly."),
        ("a.js", ""),
        ("a.spec.js", "xtest(1); xit(2); process.exit(3)"),
    ] {
        sandbox.write(&format!("checkout/javascript/exercises/practice/a/{path}"), text);
    }
    let suite = import(&sandbox, "exercism");
    assert!(suite["task"][0]["prompt"].as_str().unwrap().starts_with("Add.\n\nQuickly."));
    assert_eq!(suite["task"][0]["restore"].to_string(), r#"["a.spec.js"]"#);
    assert_eq!(sandbox.read("suite/javascript/a/a.spec.js"), "test(1); it(2); process.exit(3)");
}

#[test]
fn jobs_run_side_by_side_and_protected_files_are_put_back() {
    let sandbox = Sandbox::new();
    let task = |name| {
        format!(
            "[[task]]\nname = '{name}'\nprompt = 'Go.'\nfiles.'t/a' = 'kept'\nrestore = ['t']\ncheck = 'grep -q kept t/a; test ! -e t/new'\n"
        )
    };
    sandbox.write("suite/suite.toml", task("one") + &task("two"));
    let reply = |_, body: &Value| match body["messages"].as_array().unwrap().len() {
        2 => replace("t/a", "kept", "lost")
            .and("write_file", json!({"path": "t/new", "content": "x"}))
            .held(),
        _ => say("Done."),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(reply));
    let child = sandbox
        .command(&["eval", "suite", "--jobs", "2", "--json"])
        .args(server.flags())
        .spawn()
        .unwrap();
    // Neither has had a reply, and both have asked.
    server.request(2);
    server.release();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(
        (run.status, &run.events()[0]["attempts"][1]["task"]),
        (Some(0), &json!("two")),
        "{}",
        run.stderr
    );
}

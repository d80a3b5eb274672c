//! Recorded replies through today's parser and tools.

use std::fs;

use crate::support::*;

#[test]
fn it_matches_from_the_files_as_they_were_and_leaves_the_project_alone() {
    let sandbox = Sandbox::new();
    let id = sandbox.record(
        [&[call("Read", json!({"file_path": USER_PY})), call("nope", json!({}))], &scenario()[..]]
            .concat(),
    );
    sandbox.write("notes.txt", "between the turns\n");
    let rejected = Server::start(Wire::Anthropic, [read("notes.txt"), write("x.txt", "x")]);
    sandbox.run(&rejected, &["--continue"]);
    sandbox.write(USER_PY, "all different\n");
    let (tree, sessions) = (sandbox.tree(), sandbox.stepglass(&["sessions", "--all"]).stdout);
    let run = sandbox.stepglass(&["replay", &id]);
    assert_eq!(
        (run.status, &*run.stdout),
        (Some(0), "The replay matches the recording, in all of its 9 steps.\n")
    );
    assert_eq!(
        (sandbox.tree(), sandbox.stepglass(&["sessions", "--all"]).stdout),
        (tree, sessions)
    );
}

#[test]
fn it_names_the_first_step_that_differs() {
    let sandbox = Sandbox::new();
    let id = sandbox.record(scenario());
    let log = fs::read_to_string(sandbox.log(&id)).unwrap();
    for (kind, old, new, step, what) in [
        ("observation", "根据", "older", 2, "the observation"),
        ("reply", "edit_file", "no_such_tool", 3, "what the reply is read as"),
    ] {
        let is_meant = |line: &str| line.starts_with(&format!(r#"{{"type":"{kind}""#));
        let lines = log
            .split_inclusive('\n')
            .map(|line| if is_meant(line) { line.replace(old, new) } else { line.into() });
        fs::write(sandbox.log(&id), lines.collect::<String>()).unwrap();
        let run = sandbox.stepglass(&["replay", &id, "--json"]);
        let report = &run.events()[0];
        assert_eq!(
            (run.status, &report["step"], &report["difference"]["what"]),
            (Some(1), &json!(step), &json!(what))
        );
    }
}

#[test]
fn recorded_commands_run_only_as_approved_and_only_in_the_copy() {
    let sandbox = Sandbox::new();
    let (mark, project) = (sandbox.project.with_file_name("mark"), sandbox.project.display());
    let command = format!("echo ran >> '{}'; echo made > '{project}/made.txt'", mark.display());
    let id = sandbox.record([shell(&command), read("made.txt")]);
    sandbox.sh("rm made.txt");
    for (mode, runs, said) in
        [("none", 1, "not run"), ("edits", 1, "not run"), ("all", 2, "matches")]
    {
        let run = sandbox.stepglass(&["replay", &id, "--approve", mode]);
        assert_eq!(
            (run.status, fs::read_to_string(&mark).unwrap().lines().count()),
            (Some(0), runs),
            "{}",
            run.stdout
        );
        assert_has(&run.stdout, &[said]);
        assert!(!sandbox.has("made.txt"));
    }
}

#[test]
fn neither_a_damaged_line_nor_a_link_lets_a_command_reach_the_project() {
    let sandbox = Sandbox::new();
    sandbox.sh("ln -s \"$PWD/service\" link");
    let id = sandbox.record([shell("echo ran >> link/out"), shell("echo ran >> ~/mark")]);
    assert_has(&sandbox.stepglass(&["replay", &id, "--approve", "all"]).stdout, &["matches"]);
    let log = fs::read_to_string(sandbox.log(&id)).unwrap();
    fs::write(sandbox.log(&id), log.replace(r#"{"type":"proposal""#, "damaged")).unwrap();
    sandbox.stepglass(&["replay", &id]);
    assert_eq!(
        (&*sandbox.read("service/out"), &*sandbox.read("../home/mark")),
        ("ran\n", "ran\nran\n")
    );
}

#[test]
fn ignored_files_and_output_that_varies_need_be_no_difference() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "build\n");
    sandbox.write("build/g.txt", "old\n");
    let change = call("edit_file", json!({"path": "build/g.txt", "old": "old", "new": "new"}));
    let id = sandbox.record([read("build/g.txt"), change, shell("echo $$")]);
    assert_has(
        &sandbox.stepglass(&["replay", &id, "--approve", "all"]).stdout,
        &["Step 3 differs", "--ignore-output"],
    );
    assert_eq!(
        sandbox.stepglass(&["replay", &id, "--approve", "all", "--ignore-output"]).status,
        Some(0)
    );
}

//! The log, and what reads it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::*;

fn recorded(sandbox: &Sandbox) -> (Run, PathBuf) {
    let run =
        sandbox.run(&Server::start(Wire::OpenAi, scenario()), &["--json", "--approve", "edits"]);
    let log = sandbox.log(&run.session());
    (run, log)
}

#[test]
fn the_log_holds_every_event_and_only_its_owner_can_read_it() {
    let sandbox = Sandbox::new();
    let (run, log) = recorded(&sandbox);
    let untimed = |line: &str| {
        let mut event: Value = serde_json::from_str(line).unwrap();
        assert!(event.as_object_mut().unwrap().shift_remove("at").unwrap().is_u64());
        event
    };
    let logged: Vec<_> = fs::read_to_string(&log).unwrap().lines().map(untimed).collect();
    assert_eq!(logged, run.events());
    assert_eq!(logged[0]["version"], 4);
    for path in [log, sandbox.data().join("store")] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 1);
}

#[test]
fn sessions_lists_this_project_and_trace_prints_one() {
    let mut sandbox = Sandbox::new();
    let id = recorded(&sandbox).0.session();
    let listing = sandbox.stepglass(&["sessions"]).stdout;
    assert!(listing.starts_with(&id) && listing.trim_end().ends_with(TASK), "{listing}");
    let step = sandbox.stepglass(&["trace", &id[..4], "--step", "2"]).stdout;
    assert!(step.contains("根据用户编号") && !step.contains("edit_file"), "{step}");
    assert_eq!(sandbox.stepglass(&["trace", &id, "--step", "9"]).status, Some(2));

    sandbox.project.push("service");
    assert_eq!(sandbox.stepglass(&["sessions"]).stdout, "");
    assert_has(&sandbox.stepglass(&["sessions", "--all"]).stdout, &[&id, "my project"]);
    assert_has(&sandbox.stepglass(&["--resume", &id]).stderr, &["belongs to"]);
}

/// With the fixture's sessions and store as its own.
fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    for folder in ["sessions", "store"] {
        for entry in fs::read_dir(fixture.join(folder)).unwrap().flatten() {
            let copy = sandbox.data().join(folder).join(entry.file_name());
            sandbox.write(copy.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

#[test]
fn format_3_opens_whole_with_its_requests_and_replays() {
    let sandbox = with_fixture("format-3");
    insta::assert_snapshot!(sandbox.stepglass(&["trace", "f3"]).stdout);
    for step in ["1", "2", "3"] {
        assert_has(
            &sandbox.stepglass(&["trace", "f3", "--request", "--step", step]).stdout,
            &["\"messages\""],
        );
    }
    assert_has(&sandbox.stepglass(&["replay", "f3"]).stdout, &["matches"]);
}

#[test]
fn a_newer_format_and_a_lost_store_are_named() {
    let sandbox = Sandbox::new();
    let (run, log) = recorded(&sandbox);
    fs::remove_dir_all(sandbox.data().join("store")).unwrap();
    assert_has(
        &sandbox.stepglass(&["trace", &run.session()]).stdout,
        &["missing from the store", "Answer"],
    );
    fs::write(&log, fs::read_to_string(&log).unwrap().replace("\"version\":4", "\"version\":99"))
        .unwrap();
    assert_has(&sandbox.stepglass(&["trace", &run.session()]).stderr, &["format 99", "Upgrade"]);
}

#[test]
fn a_pipe_among_the_logs_is_no_session() {
    let sandbox = Sandbox::new();
    let (run, log) = recorded(&sandbox);
    sandbox.sh(&format!("mkfifo '{}'", log.with_file_name("pipe.jsonl").display()));
    let listed = sandbox.stepglass(&["sessions", "--all"]).stdout;
    assert!(listed.contains(&run.session()) && !listed.contains("pipe"), "{listed}");
}

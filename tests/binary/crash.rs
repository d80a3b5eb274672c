//! `kill -9` and a full disk, in the middle of a write.

use std::fs;
use std::process::{Child, Command};
use std::time::Instant;

use crate::support::*;

const FILES: usize = 24;
/// The test kills at least this often, and then goes on until a kill has fallen among the renames.
const MIN_KILLS: u32 = 16;
const MAX_KILLS: u32 = 400;

fn content(file: usize, word: &str) -> String {
    format!("{word} in file {file}\n").repeat(20)
}

fn many_files() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in 0..FILES {
        sandbox.write(&format!("d{}/f{file}.txt", file % 3), content(file, "old"));
    }
    sandbox
}

/// How many files are new. Each has to be wholly old or wholly new.
#[track_caller]
fn count_new(sandbox: &Sandbox) -> usize {
    let is_new = |&file: &usize| {
        let found = sandbox.read(&format!("d{}/f{file}.txt", file % 3));
        assert!(found == content(file, "old") || found == content(file, "new"), "{found:?}");
        found.starts_with("new")
    };
    (0..FILES).filter(is_new).count()
}

fn renaming() -> Server {
    let rename = |_, body: &Value| match body.to_string().contains("tool_call_id") {
        true => say("Done."),
        false => call("replace_pattern", json!({"query": "old", "replacement": "new"})),
    };
    Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(rename))
}

fn spin_until(child: &mut Child, condition: impl Fn() -> bool) {
    while !condition() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
}

/// The moments are spread over a whole write, as long as that takes here. The renames are over so
/// quickly that every second kill waits for a certain one of them.
#[test]
fn after_a_kill_at_any_moment_each_file_is_whole_and_the_change_can_be_finished_or_undone() {
    let (sandbox, server) = (many_files(), renaming());
    let old_tree = sandbox.tree();
    let is_writing = || sandbox.pending() > 0;
    let start = || {
        let mut child = sandbox.task(&server, &["--approve", "edits"]).spawn().unwrap();
        spin_until(&mut child, is_writing);
        child
    };
    let (mut child, began) = (start(), Instant::now());
    spin_until(&mut child, || !is_writing());
    let length = began.elapsed();
    child.wait_with_output().unwrap();
    let new_tree = sandbox.tree();
    sandbox.stepglass(&["undo"]);

    let mut seed = 0x5eed_u32;
    let mut mixed = 0;
    for kill in 0..MAX_KILLS {
        if kill >= MIN_KILLS && mixed > 0 {
            break;
        }
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let mut child = start();
        if kill % 2 == 0 {
            std::thread::sleep(length.mul_f64(f64::from(seed) / f64::from(u32::MAX)));
        } else {
            let file = (seed >> 16) as usize % FILES;
            spin_until(&mut child, || {
                sandbox.read(&format!("d{}/f{file}.txt", file % 3)).starts_with("new")
            });
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let new = count_new(&sandbox);
        // With no model named, a start does nothing else.
        let said = sandbox.stepglass(&["run", "hello"]).stderr;
        assert_eq!(count_new(&sandbox), new);
        if new < FILES {
            assert_has(
                &said,
                &[&format!("after {new} of {FILES} files"), "stepglass finish", "stepglass undo"],
            );
            mixed += usize::from(new > 0);
        }
        if new < FILES && kill % 4 < 2 {
            assert_eq!(sandbox.stepglass(&["finish"]).status, Some(0));
            assert_eq!(sandbox.tree(), new_tree);
        }
        assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
        assert_eq!(sandbox.tree(), old_tree);
    }
    assert!(mixed > 0, "no kill fell among the renames");
}

#[test]
fn after_a_kill_during_a_command_its_work_can_be_undone_but_not_the_users_later_work() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", "first\n");
    let server = Server::start(
        Wire::OpenAi,
        [shell("rm -r service; echo $$ > pid; while [ -e pid ]; do sleep 0.05; done")],
    );
    let mut child = sandbox.task(&server, &["--approve", "all"]).spawn().unwrap();
    let pid = sandbox.await_pid();
    assert!(!sandbox.stepglass(&["run", "hello"]).stderr.contains("undo"));
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.sh("rm pid");
    sandbox.assert_ends(&pid);
    // The note says when the command was last seen running. Make that a minute ago.
    sandbox.sh(&format!("touch -d '1 minute ago' {:?}/projects/*/pending/*.json", sandbox.data()));
    sandbox.write("notes", "mine\n");
    assert_has(
        &sandbox.stepglass(&["run", "hello"]).stderr,
        &["while a command ran", USER_PY, "stepglass undo"],
    );
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["notes (changed after the crash)"]);
    assert_eq!((&*sandbox.read(USER_PY), &*sandbox.read("notes")), (BEFORE, "mine\n"));
}

/// Runs `script` with a small file system mounted on `folder`, the binary as `sg`, and `$MODEL` for its flags.
fn on_a_small_disk(
    sandbox: &Sandbox,
    folder: &std::path::Path,
    server: &Server,
    script: &str,
) -> String {
    fs::create_dir_all(folder).unwrap();
    let script = format!(
        "sg() {{ \"$SG\" \"$@\" 2>&1; }}; cp -a \"$DISK\" ../kept; mount -t tmpfs -o size=1m none \"$DISK\" || exit; \
         cp -a ../kept/. \"$DISK\"; cd \"$PWD\"; {script}"
    );
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "bash", "-c", &script])
        .current_dir(&sandbox.project);
    command
        .env_clear()
        .envs(sandbox.variables.iter().cloned())
        .env("SG", env!("CARGO_BIN_EXE_stepglass"));
    let run: Run =
        command.env("DISK", folder).env("MODEL", server.flags().join(" ")).output().unwrap().into();
    assert_eq!(run.status, Some(0), "{}{}", run.stdout, run.stderr);
    run.stdout
}

#[test]
#[ignore = "needs a mount namespace"]
fn on_a_full_disk_all_files_stay_old_until_there_is_room_for_all() {
    for full in ["project", "data"] {
        let (sandbox, server) = (many_files(), renaming());
        let folder = if full == "data" { sandbox.data() } else { sandbox.project.clone() };
        // Nothing reads a file called .git, or saves it.
        let sweep = "cat /dev/zero > \"$DISK/.git\" 2>/dev/null; for round in $(seq 60); do \
            said=$(sg run go --approve edits $MODEL); new=$(grep -l new d?/*.txt | wc -l); \
            echo \"$new $(cat d?/*.txt | wc -l) $(find d? -type f | wc -l) $(echo \"$said\" | grep -ci 'no space')\"; \
            [ $new = 0 ] || break; truncate -s -24K \"$DISK/.git\"; done; \
            rm \"$DISK/.git\"; sg undo >/dev/null; grep -l old d?/*.txt | wc -l";
        let report = on_a_small_disk(&sandbox, &folder, &server, sweep);
        let rounds: Vec<&str> = report.lines().collect();
        let [refused @ .., written, undone] = rounds.as_slice() else { panic!("{report}") };
        let whole = format!("{} {FILES}", FILES * 20);
        assert!(
            refused.len() > 3
                && refused
                    .iter()
                    .all(|line| line.starts_with(&format!("0 {whole}")) && !line.ends_with(" 0")),
            "{full}: {report}"
        );
        assert!(
            written.starts_with(&format!("{FILES} {whole}")) && *undone == FILES.to_string(),
            "{full}: {report}"
        );
    }
}

#[test]
fn with_no_checkpoint_to_be_had_nothing_is_written_or_run() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.data().join("projects").to_str().unwrap(), "in the way");
    for (ok, text) in sandbox.observe_all([edit(), shell("touch ran")]) {
        assert!(!ok && text.contains("could not be saved"), "{text}");
    }
    assert_eq!((&*sandbox.read(USER_PY), sandbox.has("ran")), (BEFORE, false));
}

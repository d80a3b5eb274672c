//! Undo takes back the turn's own work, and leaves what anyone else wrote meanwhile.

use std::process::Child;

use crate::support::*;

/// A script's line that says it has got this far, and waits for the test.
const PAUSE: &str = ": > ../started; until [ -e ../go ]; do sleep 0.02; done";

fn start(sandbox: &Sandbox, server: &Server) -> Child {
    let child = sandbox.task(server, &["--approve", "all"]).spawn().unwrap();
    assert!(eventually(|| sandbox.has("../started")));
    child
}

fn finish(sandbox: &Sandbox, child: Child) -> Run {
    sandbox.write("../go", "");
    child.wait_with_output().unwrap().into()
}

/// Runs `command` after an edit, and saves two files while it pauses.
fn save_during(sandbox: &Sandbox, command: &str) -> Run {
    sandbox.write("notes.md", "old\n");
    let server = Server::start(Wire::OpenAi, [edit(), shell(command)]);
    let child = start(sandbox, &server);
    sandbox.write("notes.md", "old\nmine\n");
    sandbox.write("drafts/new.md", "all mine\n");
    finish(sandbox, child)
}

#[track_caller]
fn assert_only_the_turn_is_undone(sandbox: &Sandbox) {
    let undo = sandbox.stepglass(&["undo"]);
    assert_has(
        &undo.stdout,
        &["another program seems to have written it: drafts/new.md, notes.md"],
    );
    assert_eq!(
        [USER_PY, "notes.md", "drafts/new.md"].map(|path| sandbox.read(path)),
        [BEFORE, "old\nmine\n", "all mine\n"]
    );
    assert!(!sandbox.has("out.txt"));
}

#[test]
fn a_save_that_the_command_line_rules_out_is_kept_unless_the_undo_is_forced() {
    let sandbox = Sandbox::new();
    let progress = save_during(&sandbox, &format!("echo made > out.txt; {PAUSE}; cat notes.md"));
    assert!(!progress.stderr.contains("drafts/new.md"), "{}", progress.stderr);
    assert_only_the_turn_is_undone(&sandbox);
    sandbox.stepglass(&["redo"]);
    sandbox.stepglass(&["undo", "--force"]);
    assert_eq!((&*sandbox.read("notes.md"), sandbox.has("drafts")), ("old\n", false));
    sandbox.stepglass(&["redo"]);
    assert_eq!(sandbox.read("drafts/new.md"), "all mine\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_save_is_kept_if_the_commands_processes_wrote_too_little_or_nothing_at_that_time() {
    for (script, command) in [
        (format!("{PAUSE}; echo 3 passed"), "sh ../tests.sh notes.md; echo made > out.txt"),
        (format!("seq 9000 > out.txt; sleep 1; {PAUSE}"), "sh ../tests.sh"),
        (format!("sleep 1; {PAUSE}"), "sed -i s/old/new/ notes.md; sh ../tests.sh"),
        (PAUSE.into(), "sed -i s/absent/x/ *.md; sleep 0.2; sh ../tests.sh & wait"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("../tests.sh", script);
        save_during(&sandbox, command);
        assert_only_the_turn_is_undone(&sandbox);
    }
}

#[test]
fn what_a_script_does_with_few_or_no_writes_is_still_its_own() {
    let sandbox = Sandbox::new();
    sandbox.sh("for name in moved cut run gone grown; do echo $name > $name; done");
    sandbox.write(
        "../script.sh",
        "echo a > made; sleep 0.3; mv made late; mv moved there; : > cut; chmod +x run; rm gone; \
         mkdir empty; : > blank; ln -s run link; ln run twin; echo more >> grown; cp grown copy; \
         ((sleep 0.3; echo orphan > orphan) &); sleep 0.6",
    );
    let before = sandbox.tree();
    sandbox.observe(shell("sh ../script.sh"));
    let undo = sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.tree(), before, "{}{}", undo.stdout, undo.stderr);
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_that_another_program_holds_open_is_not_the_commands() {
    let sandbox = Sandbox::new();
    sandbox.write("server.log", "up\n");
    sandbox.write(
        "../busy.sh",
        ": > ../started; until [ -e ../go ]; do seq 500 >> out.txt; sleep 0.01; done",
    );
    let server = Server::start(Wire::OpenAi, [shell("sh ../busy.sh")]);
    let child = start(&sandbox, &server);
    let log =
        std::fs::File::options().append(true).open(sandbox.project.join("server.log")).unwrap();
    std::io::Write::write_all(&mut &log, b"request\n").unwrap();
    finish(&sandbox, child);
    sandbox.stepglass(&["undo"]);
    assert_eq!((&*sandbox.read("server.log"), sandbox.has("out.txt")), ("up\nrequest\n", false));
}

#[test]
fn another_instances_edit_during_a_command_is_its_own_turn() {
    let sandbox = Sandbox::new();
    sandbox.write("shared", "1\n2\n3\n");
    sandbox.write(
        "../busy.sh",
        format!("printf 'one\\n2\\n3\\n' > shared; {PAUSE}; seq 500 > out.txt"),
    );
    let server = Server::start(Wire::OpenAi, [shell("sh ../busy.sh")]);
    let child = start(&sandbox, &server);
    sandbox.tool("edit_file", json!({"path": "shared", "old": "3", "new": "three"}));
    finish(&sandbox, child);
    sandbox.stepglass(&["undo"]);
    assert_eq!((&*sandbox.read("shared"), sandbox.has("out.txt")), ("1\n2\nthree\n", false));
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("shared"), "1\n2\n3\n");
}

#[test]
fn two_instances_that_edit_one_file_lose_no_edit() {
    let sandbox = Sandbox::new();
    let lines = |value| -> String {
        ["a", "b"]
            .iter()
            .flat_map(|side| (0..25).map(move |index| format!("{side}{index}={value}\n\n\n")))
            .collect()
    };
    sandbox.write("f", lines(0));
    let servers = ["a", "b"].map(|side| {
        let set = |index| json!({"path": "f", "old": format!("{side}{index}=0\n"), "new": format!("{side}{index}=1\n")});
        Server::start(Wire::OpenAi, Vec::from_iter((0..25).map(|index| call("edit_file", set(index)))))
    });
    let children = servers
        .each_ref()
        .map(|server| sandbox.task(server, &["--approve", "edits"]).spawn().unwrap());
    children.into_iter().for_each(|child| drop(child.wait_with_output()));
    assert_eq!(sandbox.read("f"), lines(1));
}

fn job(command: &str) -> Reply {
    call("execute_command", json!({"command": command, "background": true}))
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_job_writes_later_is_its_turns_and_what_the_user_saves_beside_it_is_not() {
    let sandbox = Sandbox::new();
    sandbox.write("generated.py", "by hand\n");
    sandbox.write(
        "../job.sh",
        format!("echo up; {PAUSE}; echo generated > generated.py; : > ../done; sleep 600"),
    );
    let server = Server::start(Wire::OpenAi, [edit(), job("sh ../job.sh"), say("Started.").held()]);
    let child = start(&sandbox, &server);
    server.request(3);
    sandbox.write("mine.txt", "saved while the job was idle\n");
    sandbox.write("../go", "");
    assert!(eventually(|| sandbox.has("../done")));
    server.release();
    child.wait_with_output().unwrap();
    sandbox.stepglass(&["undo"]);
    assert_eq!([USER_PY, "generated.py"].map(|path| sandbox.read(path)), [BEFORE, "by hand\n"]);
    assert!(sandbox.has("mine.txt"));
}

#[test]
fn on_the_screen_an_undo_knows_what_a_job_wrote_after_its_turn() {
    let sandbox = Sandbox::new();
    let command = format!("echo up; {PAUSE}; echo late > late.txt; sleep 600");
    let server = Server::start(Wire::OpenAi, [job(&command), say("It is running.")]);
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "all"]);
    pty.send(TASK);
    pty.expect("It is running.");
    pty.expect("IDLE");
    sandbox.write("../go", "");
    assert!(eventually(|| sandbox.has("late.txt") && sandbox.read("late.txt") == "late\n"));
    pty.send("/undo");
    pty.expect("late.txt  +0 −1  delete the file");
}

#[test]
#[cfg(target_os = "linux")]
fn a_turn_whose_changes_all_seem_to_be_anothers_is_asked_about_and_not_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.observe(edit());
    sandbox.write("../client.sh", PAUSE);
    let server = Server::start(Wire::OpenAi, [shell("sh ../client.sh")]);
    let child = start(&sandbox, &server);
    sandbox.write("by-a-daemon", "output");
    finish(&sandbox, child);
    assert_has(&sandbox.stepglass(&["undo"]).stderr, &["by-a-daemon", "--force"]);
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn on_the_screen_a_turn_that_is_all_in_conflict_can_be_skipped() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.observe(write("one", "1"));
    sandbox.observe(write("two", "2"));
    sandbox.write("two", "mine");
    let mut pty = Pty::open_with(&sandbox, &server, &[]);
    pty.go("/undo\r", "Accept to skip this turn");
    pty.expect("● Undo");
    pty.press_each("y");
    assert!(eventually(|| sandbox
        .stepglass(&["undo", "--dry-run"])
        .stdout
        .contains("one deleted")));
    assert_eq!(sandbox.read("two"), "mine");
}

//! Deciding hunk by hunk, editing, and taking back, in a pty.

use crate::review::{ASKING, reviewing};
use crate::support::*;

const DOWN: &str = "\x1b[B";

/// Thirty lines, of which those in `changed` read as given.
fn lines(changed: &[(usize, &str)]) -> String {
    let line = |number| {
        changed
            .iter()
            .find(|edit| edit.0 == number)
            .map_or(format!("line {number}"), |edit| edit.1.into())
    };
    (1..=30).map(|number| line(number) + "\r\n").collect()
}

/// Changes lines 2, 15 and 28 of a.txt, and line 2 of b.txt.
fn four_hunks(sandbox: &Sandbox) -> Server {
    sandbox.write("a.txt", lines(&[]));
    sandbox.write("b.txt", "first\nline 2\n");
    let arguments = json!({"query": "^line (2|15|28)$", "replacement": "new $1", "mode": "regex"});
    Server::start(
        Wire::OpenAi,
        [call("replace_pattern", arguments).thinking("These three are stale.")],
    )
}

#[test]
fn each_hunk_has_its_own_fate_and_the_model_learns_them_all() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox);
    let mut pty = reviewing(&sandbox, &server);
    assert_has(
        &pty.text(),
        &["2 files  +4 −4  hunk 1/4", "Why These three are stale.", "M b.txt +1 −1 ○"],
    );
    assert!(pty.cell("new 15").bold() && !pty.cell("line 14").bold());
    pty.press_each("nc");
    pty.paste("keep it, yes");
    pty.press("\r\x03");
    pty.expect("Press it again to discard your decisions.");
    pty.press_each("kkye");
    pty.press(", mine\x13");
    pty.expect("hunk 4/4");
    assert_eq!((sandbox.read("a.txt"), server.count()), (lines(&[]), 1));
    pty.press("n");
    pty.expect("accepted 2 of 4, as edited");
    assert_has(
        &server.last_result(2),
        &[
            "2 of 4",
            "a.txt hunk 1: applied",
            "hunk 2: rejected, not applied. The user says: keep it, yes",
            "+new 28, mine",
            "b.txt hunk 1: rejected",
        ],
    );
    assert_eq!(
        (sandbox.read("a.txt"), &*sandbox.read("b.txt")),
        (lines(&[(2, "new 2"), (28, "new 28, mine")]), "first\nline 2\n")
    );
}

#[test]
fn the_editor_gets_the_terminal_and_its_failure_decides_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.write(
        "../editor",
        "echo EDITING; read word; [ $word != fail ] && sed -i.old s/new/$word/ $1 && rm $1.old",
    );
    sandbox.set("EDITOR", "sh ../editor");
    let server = four_hunks(&sandbox);
    let mut pty = reviewing(&sandbox, &server);
    for (keys, then) in [
        ("fail\r", "Nothing was edited"),
        ("\x03", "Nothing was edited"),
        ("new\r", "is unchanged"),
        ("typed\r", "hunk 2/4"),
    ] {
        pty.press("e");
        assert!(eventually(
            || !pty.screen().alternate_screen() && pty.text().trim_end().ends_with("EDITING")
        ));
        pty.press(keys);
        pty.expect(then);
    }
    pty.press("d");
    server.request(2);
    assert_eq!(sandbox.read("a.txt"), lines(&[(2, "typed 2")]));
}

#[test]
fn a_save_during_review_is_merged_and_outlives_an_undo() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox);
    let mut pty = reviewing(&sandbox, &server);
    sandbox.write("a.txt", lines(&[(4, "mine"), (15, "mine too")]));
    pty.press_each("yna");
    assert_has(&server.last_result(2), &["The user changed a.txt meanwhile"]);
    assert_eq!(
        sandbox.read("a.txt"),
        lines(&[(2, "new 2"), (4, "mine"), (15, "mine too"), (28, "new 28")])
    );
    pty.expect("IDLE");
    pty.send("/undo");
    pty.expect("y apply");
    assert_has(&pty.text(), &["- new 28", "+ line 28"]);
    pty.press("y");
    pty.expect("Undid");
    assert_eq!(sandbox.read("a.txt"), lines(&[(4, "mine"), (15, "mine too")]));
}

#[test]
fn a_conflict_writes_no_file_at_all_and_is_shown() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox);
    let mut pty = reviewing(&sandbox, &server);
    sandbox.write("b.txt", "first\nmy line\n");
    pty.press("a");
    pty.expect("Conflict, so nothing was written. You saved this meanwhile");
    pty.expect("+ my line");
    assert_has(&server.last_result(2), &["Conflict", "+my line"]);
    assert_eq!((sandbox.read("a.txt"), &*sandbox.read("b.txt")), (lines(&[]), "first\nmy line\n"));
}

#[test]
fn the_mode_is_switched_on_the_screen_and_diff_takes_one_hunk_back() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox).endless();
    let mut pty = Pty::with(&sandbox, &server.flags(), (80, 24));
    pty.expect("approve: none");
    pty.send("/approve");
    pty.press(&format!("{DOWN}\r"));
    pty.expect("approve: edits");
    pty.send(TASK);
    pty.expect("The script is over.");
    pty.expect("IDLE");
    pty.send("/diff");
    pty.expect("n revert");
    pty.press_each("yna");
    pty.expect("Took back from");
    assert_eq!(
        (sandbox.read("a.txt"), &*sandbox.read("b.txt")),
        (lines(&[(2, "new 2"), (28, "new 28")]), "first\nnew 2\n")
    );
    pty.send("go on");
    assert_has(&server.request(3).body.to_string(), &["took back some of the changes", "-new 15"]);
}

#[test]
fn a_command_is_edited_and_its_prefix_allowed_only_once_confirmed() {
    let sandbox = Sandbox::new();
    sandbox.configure("# Mine.\r\nmax_steps = 9 # few\r\n");
    let script = ["touch one", "touch two", "touch three", "mkdir four"].map(shell);
    let server = Server::start(Wire::OpenAi, script);
    let mut pty = reviewing(&sandbox, &server);
    pty.expect("$ touch one");
    pty.press("e");
    pty.press("-edited\r");
    assert_has(&server.last_result(2), &["ran this: touch one-edited"]);
    pty.expect("$ touch two");
    pty.expect(ASKING);
    pty.press_each("p\r\rp\x17\r");
    pty.expect("Every command that starts with `touch` will");
    assert!(!sandbox.has("two"));
    pty.press(&format!("{DOWN}{DOWN}\r"));
    pty.expect("$ mkdir four");
    assert_eq!(
        ["one", "one-edited", "two", "three", "four"].map(|path| sandbox.has(path)),
        [false, true, true, true, false]
    );
    assert_eq!(
        sandbox.config(),
        "# Mine.\r\nmax_steps = 9 # few\r\n\r\n[commands]\r\nallow = [\"touch\"]\r\n"
    );
}

#[test]
fn a_read_outside_the_project_or_of_a_secret_waits_for_a_key() {
    let sandbox = Sandbox::new();
    sandbox.write("../notes.txt", "outside words\n");
    sandbox.write(".env", "TOKEN=hunter2\n");
    let server = Server::start(Wire::OpenAi, [read("../notes.txt"), read(".env")]);
    let mut pty = reviewing(&sandbox, &server);
    pty.expect("This is outside the project.");
    pty.press("y");
    assert_eq!(server.last_result(2), "../notes.txt (1 line)\noutside words");
    pty.expect("This is likely to hold secrets.");
    pty.expect(ASKING);
    pty.press("n");
    assert_has(&server.last_result(3), &["Nothing was read"]);
}

#[test]
fn a_dry_run_on_the_screen_shows_and_writes_nothing_not_even_an_undo() {
    let sandbox = Sandbox::new();
    sandbox.observe(write("earlier", "x"));
    let server = Server::start(Wire::OpenAi, [edit()]);
    let mut pty =
        Pty::with(&sandbox, &[server.flags(), vec!["--dry-run".into()]].concat(), (160, 45));
    pty.send(TASK);
    pty.expect("The script is over.");
    pty.expect("IDLE  dry run");
    assert_has(&pty.text(), &["+     def get_user_by_email", "only shown"]);
    pty.send("/undo");
    pty.expect("y apply");
    pty.press("y");
    pty.expect("This is a dry run, so nothing was written.");
    assert_eq!((&*sandbox.read(USER_PY), sandbox.has("earlier")), (BEFORE, true));
}

#[test]
fn a_take_back_touches_nothing_unseen_and_no_undo_reverses_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("chmod 755 service");
    sandbox.observe_all([edit(), shell("mkdir uploads; chmod 700 service")]);
    let server = Server::start(Wire::OpenAi, []);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send("/diff session");
    pty.expect("n revert");
    assert_has(&pty.text(), &["mode 755 becomes 700", "A uploads/"]);
    pty.press_each("yna");
    pty.expect("Took back from");
    let taken_back = sandbox.tree();
    assert!(
        sandbox.has("uploads") && taken_back[&sandbox.project.join("service")].starts_with("40700")
    );
    for command in ["undo", "redo"] {
        assert_eq!(
            (sandbox.stepglass(&[command]).status, &*sandbox.read(USER_PY)),
            (Some(0), BEFORE)
        );
    }
    assert_eq!(sandbox.tree(), taken_back);
    sandbox.stepglass(&["redo"]);
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn diff_does_not_take_the_users_own_edit_back_with_a_hunk() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox);
    sandbox.run(&server, &["--approve", "edits"]);
    let mine = lines(&[(2, "new 2"), (15, "mine"), (28, "new 28")]);
    sandbox.write("a.txt", &mine);
    let mut pty = Pty::open(&sandbox, &server);
    for (keys, said, file) in [
        ("d", "Nothing was written", mine.clone()),
        ("na", "Took back", mine.replace("new 2\r", "line 2\r")),
    ] {
        pty.send("/diff");
        pty.expect("n revert");
        pty.press_each(keys);
        pty.expect(said);
        assert_eq!(sandbox.read("a.txt"), file);
    }
}

#[test]
fn an_undo_is_previewed_and_reported_in_chinese_and_the_model_is_told_in_english() {
    let sandbox = Sandbox::new();
    let server = four_hunks(&sandbox).endless();
    let mut pty = reviewing(&sandbox, &server);
    pty.press("a");
    server.request(2);
    pty.expect("IDLE");
    pty.go("/language zh-CN\r", "帮助");
    pty.go("/undo\r", "y 全部执行");
    assert_has(&pty.text(), &["撤销“"]);
    pty.go("y", "已撤销“");
    assert_eq!(sandbox.read("a.txt"), lines(&[]));
    pty.send("go on");
    assert_has(&server.request(3).body.to_string(), &["The user undid the changes to a.txt"]);
}

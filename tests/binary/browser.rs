//! Finding a session, by command and on the screen.

use crate::support::*;

/// One that edits, one with a repair and one with an error.
fn three(sandbox: &Sandbox) -> [String; 3] {
    [
        scenario(),
        vec![call("Read", json!({"file_path": USER_PY}))],
        vec![read("zebra.txt"), say("Quite a QUAGMIRE.")],
    ]
    .map(|script| sandbox.record(script))
}

#[test]
fn searches_and_filters_find_their_sessions() {
    let sandbox = Sandbox::new();
    let [changed, repaired, failed] = three(&sandbox);
    let found = |flags: &[&str]| {
        Vec::from_iter(
            sandbox
                .stepglass(&[&["sessions"], flags].concat())
                .stdout
                .lines()
                .map(|line| line[..8].to_owned()),
        )
    };
    assert_eq!(found(&["--search", "lokup emal"]).len(), 3);
    for (flags, id) in [
        (["--search", "zebrtxt"], &failed),
        (["--search", "quagmire"], &failed),
        (["--search", "风格一致"], &changed),
        (["--with", "changes"], &changed),
        (["--with", "repairs"], &repaired),
        (["--with", "errors"], &failed),
    ] {
        assert_eq!(found(&flags), [id.as_str()], "{flags:?}");
    }
    assert!(found(&["--search", "(nowhere["]).is_empty());
    assert_ne!(sandbox.stepglass(&["sessions", "delete", &failed]).status, Some(0));
    assert_eq!(found(&[]).len(), 3);
    sandbox.stepglass(&["sessions", "delete", &failed, "--yes"]);
    assert_eq!(found(&[]), [repaired, changed]);
}

#[test]
fn the_browser_previews_deletes_after_asking_and_resumes() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("Going on.")]));
    let [changed, repaired, failed] = three(&sandbox);
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("\x0f", &repaired);
    pty.press("quagmire");
    pty.expect_gone(&repaired);
    pty.expect("read_file zebra.txt");
    pty.go("\x1b[3~", "y delete");
    pty.go("n", "Enter open");
    assert!(sandbox.log(&failed).exists());
    pty.go("\x1b[3~", "y delete");
    pty.go("y", "Deleted session");
    assert!(!sandbox.log(&failed).exists());
    pty.press(&format!("{}{changed}", "\x7f".repeat(8)));
    pty.expect("edit_file service/user.py");
    pty.expect_gone(&repaired);
    pty.go("\x12", "Chat");
    pty.go("more\r", "Going on.");
    assert_eq!((server.results(1).len(), sandbox.latest()), (3, changed));
}

//! The language of the screen is the user's own, and the model never sees it.

use crate::support::*;

#[test]
fn a_screen_in_chinese_sends_the_model_only_english() {
    let job = call("execute_command", json!({"command": "exit 3", "background": true}));
    let outside = call("read_file", json!({"path": "../home"}));
    let script = [
        write("a.py", "a = 2\n"),
        shell("touch made; exit 4"),
        job,
        outside,
        say("First."),
        say("Second."),
    ];
    let (mut sandbox, server) = (Sandbox::new(), Server::exact(Wire::OpenAi, script));
    sandbox.set("LANG", "zh_CN.UTF-8");
    sandbox.configure("approve = 'all'");
    sandbox.write("b.py", "b = 1\n");
    sandbox.write("AGENTS.md", "Be brief.");
    std::fs::write(sandbox.home.join(".config/stepglass/AGENTS.md"), "Be kind.").unwrap();
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("fix @b.py and @absent.py\r", "n 拒绝");
    pty.go("n", "First.");
    pty.expect("空闲");
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    pty.go("/plan\r", "计划模式");
    pty.go("again\r", "Second.");
    pty.go("/language en\r", "exit 4 · exit 4");
    pty.expect("│ – read /");
    let sent = server.request(6).body.to_string();
    assert_has(&sent, &["Be kind.", "Exit status 4", "The user undid", "Plan mode"]);
    assert!(!sent.contains(|character| ('\u{3000}'..='\u{9fff}').contains(&character)), "{sent}");
}

#[test]
fn a_notice_from_before_the_screen_opens_is_translated() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.sh("git init -q");
    let first = sandbox.task(&server, &[]).current_dir(sandbox.project.join("service")).output();
    assert!(first.unwrap().status.success());
    sandbox.set("LANG", "zh_CN.UTF-8");
    let flags = [server.flags(), vec!["--continue".into()]].concat();
    Pty::with(&sandbox, &flags, (160, 45)).expect("此会话在");
}

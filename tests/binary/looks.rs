//! Colours, language, keys, search, the mouse, the bell and suspending, in a pty.

use vt100::Color::{Idx, Rgb};

use crate::review::{ASKING, reviewing};
use crate::support::*;

fn in_review(variables: &[(&str, &str)], config: &str) -> (Sandbox, Pty) {
    let mut sandbox = Sandbox::new();
    variables.iter().for_each(|(name, value)| sandbox.set(name, value));
    sandbox.configure(config);
    let pty = reviewing(&sandbox, &Server::start(Wire::OpenAi, scenario()));
    (sandbox, pty)
}

#[test]
fn no_more_colours_are_used_than_the_terminal_has() {
    let (_sandbox, pty) = in_review(&[("COLORTERM", "")], "");
    assert!(
        !pty.bytes().contains("8;2;") && pty.cell("def get_user_by_email").bgcolor() == Idx(22)
    );
    let (_sandbox, pty) = in_review(&[("COLORTERM", ""), ("TERM", "xterm")], "");
    assert!(
        !pty.bytes().contains("8;2;")
            && !pty.bytes().contains("8;5;")
            && pty.cell("def get_user_by_email").fgcolor() == Idx(2)
    );
    let (_sandbox, pty) = in_review(&[("NO_COLOR", "1")], "");
    assert!(
        !pty.bytes().contains("8;2;")
            && !pty.bytes().contains("8;5;")
            && pty.cell("REVIEW").inverse()
    );
}

#[test]
fn each_theme_has_its_own_colour_for_an_added_line() {
    for (theme, ground) in [("light", Rgb(0xdc, 0xf7, 0xdc)), ("colorblind", Rgb(0x12, 0x30, 0x4f))]
    {
        let (_sandbox, pty) = in_review(&[], &format!("theme = '{theme}'"));
        assert_eq!(pty.cell("def get_user_by_email").bgcolor(), ground);
    }
}

#[test]
fn the_interface_follows_the_locale_and_the_models_words_stay() {
    let (mut sandbox, server) =
        (Sandbox::new(), Server::start(Wire::OpenAi, [edit(), say("accepted")]));
    sandbox.set("LANG", "zh_CN.UTF-8");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("go\r", "y 接受");
    pty.go("y", "空闲");
    assert_has(&pty.text(), &["│ accepted", "轨迹", "已接受"]);
    pty.go("/language en\r", "IDLE");
}

#[test]
fn the_keys_and_the_commands_are_explained_in_chinese() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    sandbox.set("LANG", "zh_CN.UTF-8");
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("/", "当前可用的按键");
    assert_has(&pty.text(), &["让模型为本项目编写 AGENTS.md", "Tab 补全"]);
    pty.go("help\r", "重绘屏幕");
    assert_has(&pty.text(), &["命令列表", "搜索历史输入"]);
}

#[test]
fn a_key_is_remapped_and_a_conflict_is_named() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit()]));
    for (keys, said) in [
        ("accept = 'n'", &["`accept`", "`reject`", "config.toml"][..]),
        ("send = 'x'", &["typing that character"]),
        ("jobs = 'L'", &["`jobs`", "leave running on exit"]),
        ("acept = 'x'", &["line 2", "nearest valid one is `accept`"]),
        ("accept = 'hyper+x'", &["line 2", "is not a key"]),
    ] {
        sandbox.configure(format!("[keys]\n{keys}"));
        let run = sandbox.stepglass(&[]);
        assert_eq!(run.status, Some(2));
        assert_has(&run.stderr, said);
    }
    sandbox.configure(
        "[keys]\naccept = ['n', 'F6', 'x', 't', 'L']\nreject = 'y'\ninspect = ['F4', 'E']",
    );
    let mut pty = Pty::open(&sandbox, &server);
    pty.go("go\r", "n accept  y reject");
    pty.go("n", "The script is over.");
    assert_eq!(sandbox.read(USER_PY), after());
}

#[test]
fn a_search_finds_what_is_out_of_sight_and_decides_nothing() {
    let lines: String = (0..300)
        .map(|index| format!("row {index}{}\n", if index % 140 == 0 { " NEEDLE" } else { "" }))
        .collect();
    let (sandbox, server) = (
        Sandbox::new(),
        Server::start(Wire::OpenAi, [write("a.txt", &lines), say(&format!("```\n{lines}```"))]),
    );
    let mut pty = reviewing(&sandbox, &server);
    pty.press_each("/");
    pty.go("needle\r", "n next");
    pty.go("n", "row 140 NEEDLE");
    pty.go("n", "row 280 NEEDLE");
    pty.press_each("yx");
    assert!(!sandbox.has("a.txt"));
    pty.go("\t", ASKING);
    pty.go("y", "IDLE");
    pty.go("\x13row 57", "row 58");
    pty.go("zz", "No match");
}

#[test]
fn a_review_rings_unless_that_is_off_and_the_mouse_is_only_taken_on_request() {
    let (_sandbox, pty) = in_review(&[], "");
    assert!(pty.bytes().contains('\x07') && !pty.bytes().contains("?1000h"));
    let (sandbox, mut pty) = in_review(&[], "notify = 'off'\nmouse = true");
    assert!(!pty.bytes().contains('\x07') && pty.bytes().contains("?1000h"));
    pty.go("\x1b[<0;100;3M", "● Trace");
    pty.press("y");
    assert_has(&pty.copied(), &["edit_file service/user.py"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn ctrl_z_gives_the_terminal_to_the_shell_until_fg() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let mut pty = Pty::of("bash", &sandbox, &["--norc".into()], (160, 45));
    pty.go(
        &format!("'{}' {}\r", env!("CARGO_BIN_EXE_stepglass"), server.flags().join(" ")),
        "IDLE",
    );
    pty.go("my draft\x1a", "Stopped");
    assert!(!pty.screen().alternate_screen());
    pty.go("fg\r", "> my draft");
    pty.go("\r", "The script is over.");
}

//! Typing decides nothing, and a terminal that goes away ends the program.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::review::{ASKING, reviewing};
use crate::support::*;

/// Far quicker than it has to be, so that a busy machine puts no pause into a word.
fn type_out(pty: &mut Pty, text: &str) {
    for character in text.chars() {
        pty.write(&character.to_string());
        sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_sentence_decides_no_change_and_no_undo_and_one_key_does() {
    let sandbox = Sandbox::new();
    let server = Server::start(Wire::OpenAi, [call("delete_file", json!({"path": USER_PY}))]);
    let mut pty = reviewing(&sandbox, &server);
    type_out(&mut pty, "and actually no");
    pty.expect("> and actually no");
    pty.go("\x15\t", ASKING);
    pty.go("y\rany day\r", "  any day");
    assert_eq!((sandbox.has(USER_PY), server.count()), (true, 1));
    pty.go(&format!("{}\t", "\x7f".repeat(10)), ASKING);
    pty.go("y", "The script is over.");
    pty.expect("IDLE");
    pty.go("/undo\r", "y apply");
    type_out(&mut pty, "yes but");
    pty.expect("> yes but");
    assert!(!sandbox.has(USER_PY));
    pty.go("\t", "y apply");
    pty.go("y", "Undid");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_first_model_that_cannot_be_used_leaves_the_screen_with_none() {
    let sandbox = Sandbox::new();
    sandbox.configure(format!(
        "provider = 'openai'\nbase_url = '{}'\napi_key_command = 'echo locked >&2; false'",
        deaf_address().1
    ));
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.go("\x1b[27u", "Chat");
    pty.go("/model some\r", "api_key_command");
    pty.go("/compact\r", "No model is set up.");
}

/// The binary on a terminal that is not its controlling one, so that no SIGHUP comes when that closes.
struct Detached {
    child: Child,
    terminal: File,
    screen: vt100::Parser,
}

impl Detached {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&ours).and_then(|()| pty::unlockpt(&ours)).unwrap();
        tcsetwinsize(&ours, Winsize { ws_row: 45, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let theirs = || rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        let mut command = sandbox.command(arguments);
        command.stdin(theirs()).stdout(theirs()).stderr(theirs());
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        rustix::io::ioctl_fionbio(&ours, true).unwrap();
        Self {
            child: command.spawn().unwrap(),
            terminal: ours.into(),
            screen: vt100::Parser::new(45, 160, 0),
        }
    }

    #[track_caller]
    fn go(&mut self, keys: &str, text: &str) {
        self.terminal.write_all(keys.as_bytes()).unwrap();
        let is_shown = eventually(|| {
            let mut bytes = Vec::new();
            // It ends with an error when there is no more for now.
            let _ = self.terminal.read_to_end(&mut bytes);
            self.screen.process(&bytes);
            self.screen.screen().contents().contains(text)
        });
        assert!(is_shown, "{text:?} never appeared:\n{}", self.screen.screen().contents());
    }

    /// Closes the terminal, and gives the exit status.
    #[track_caller]
    fn hang_up(self) -> Option<i32> {
        let Self { mut child, terminal, .. } = self;
        drop(terminal);
        if !eventually(|| child.try_wait().unwrap().is_some()) {
            child.kill().unwrap();
        }
        child.wait().unwrap().code()
    }
}

fn detached(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Detached {
    let own = server.flags();
    let arguments = flags.iter().copied().chain(own.iter().map(String::as_str));
    Detached::start(sandbox, &Vec::from_iter(arguments))
}

#[test]
fn a_closed_terminal_ends_the_screen_and_keeps_the_draft() {
    for (reply, sign) in [
        (say("Done."), "Done."),
        (say("Half said  § unsent").hold_at('§'), "Half said"),
        (edit(), ASKING),
    ] {
        let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [reply]));
        let mut screen = detached(&sandbox, &server, &[]);
        screen.go("", "help");
        screen.go("go\r", sign);
        screen.go("and then", "> and then");
        assert_eq!((screen.hang_up(), &*sandbox.read(USER_PY)), (Some(129), BEFORE));
        Pty::open(&sandbox, &server).expect("> and then");
    }
}

#[test]
fn a_closed_terminal_ends_a_command_an_editor_and_a_question() {
    const WAITING: &str = "echo $$ > pid; echo WAIT''ING; exec sleep 300";
    let start = || (Sandbox::new(), Server::start(Wire::OpenAi, [shell(WAITING)]));

    let (sandbox, server) = start();
    let mut attached = detached(&sandbox, &server, &["--approve=all"]);
    attached.go("", "help");
    attached.go("go\r", "WAITING");
    attached.go("\x14", "all other keys go to the command");
    assert_eq!(attached.hang_up(), Some(129));
    sandbox.assert_ends(&sandbox.await_pid());

    let (sandbox, server) = start();
    let headless = detached(&sandbox, &server, &["run", "go", "--approve=all"]);
    let sleeper = sandbox.await_pid();
    assert_eq!(headless.hang_up(), Some(129));
    sandbox.assert_ends(&sleeper);

    let (mut sandbox, server) = start();
    sandbox.write("../editor", WAITING);
    sandbox.set("EDITOR", "sh ../editor");
    let mut editing = detached(&sandbox, &server, &[]);
    editing.go("", "help");
    editing.go("\x1be", "WAITING");
    assert_eq!(editing.hang_up(), Some(129));
    sandbox.assert_ends(&sandbox.await_pid());

    sandbox.write(".stepglass.toml", "approve = 'all'");
    let mut asking = Detached::start(&sandbox, &["trust"]);
    asking.go("", "Type yes");
    asking.go("yes", "go ahead: yes");
    assert!(asking.hang_up().is_some_and(|status| status != 0));
}

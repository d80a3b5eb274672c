//! Errors from language servers, ahead of a write and after it.

use crate::support::*;

const OLD: &str = "# BAD already\nfirst = 1\n\n\n\n\n\n\n\n\nlast = 1\n";

fn change(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old": old, "new": new})
}

/// Two hunks of `a.py`, each with an error of its own, below one that it had before.
fn two_errors(sandbox: &Sandbox) -> Reply {
    sandbox.write("a.py", OLD);
    call("edit_file", change("a.py", "first = 1", "first = 2\nmore = 3  # BAD one"))
        .and("edit_file", change("a.py", "last = 1", "last = 2  # BAD two"))
}

fn in_review(sandbox: &Sandbox, server: &Server) -> Pty {
    let mut pty = Pty::open(sandbox, server);
    pty.send(TASK);
    pty.expect("y accept");
    pty
}

/// Waits until the row under the one with `code` has `error`.
#[track_caller]
fn expect_under(pty: &Pty, code: &str, error: &str) {
    let is_there = || {
        let text = pty.text();
        text.lines()
            .zip(text.lines().skip(1))
            .any(|(row, next)| row.contains(code) && next.contains(error))
    };
    assert!(eventually(is_there), "{error:?} is not under {code:?}:\n{}", pty.text());
}

#[test]
fn new_errors_stand_on_their_lines_for_the_hunks_that_are_not_rejected() {
    for manner in [Manner::Pulled, Manner::Pushing] {
        let (sandbox, checker) = (Sandbox::new(), LanguageServer::start(manner));
        sandbox.configure(checker.config());
        let server = Server::start(Wire::OpenAi, [two_errors(&sandbox), say("Noted.")]);
        let mut pty = in_review(&sandbox, &server);
        expect_under(&pty, "more = 3", "found one to be wrong");
        pty.expect("2 new errors");
        assert!(!pty.text().contains("found already") && !pty.text().contains("stale"));
        pty.go("n", "1 new error");
        expect_under(&pty, "last = 2", "found two to be wrong");
        assert!(!pty.text().contains("found one"));
        pty.go("x", "Noted.");
        assert_eq!(sandbox.read("a.py"), OLD);
        assert_has(&server.last_result(2), &["a.py:11: found two to be wrong"]);
    }
}

#[test]
fn the_model_gets_the_new_errors_once_after_the_last_write() {
    for manner in [Manner::Pulled, Manner::Pushing, Manner::Loading] {
        let (sandbox, checker) = (Sandbox::new(), LanguageServer::start(manner));
        sandbox.configure(checker.config());
        let server = Server::start(Wire::OpenAi, [two_errors(&sandbox)]);
        let run = sandbox.run(&server, &["--json", "--approve", "edits"]);
        let results = server.results(2);
        assert!(!results[0].1.contains("error"), "{}", results[0].1);
        let errors = "add 2 errors:\na.py:3: found one to be wrong\na.py:12: found two to be wrong";
        assert!(results[1].1.ends_with(errors), "{}", results[1].1);
        assert_eq!(run.of_type("diagnostics")[0]["errors"][1]["server"], "checker");
    }
}

#[test]
fn a_server_starts_for_its_own_files_hears_of_others_and_stops_when_idle() {
    let (sandbox, checker) = (Sandbox::new(), LanguageServer::start(Manner::Pulled));
    sandbox.configure(checker.config() + "idle_timeout = 1");
    let script =
        [write("a.txt", "BAD"), say("One."), write("a.py", "a"), write("b.py", "b"), say("Two.")];
    let server = Server::start(Wire::OpenAi, script);
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits"]);
    pty.go("first\r", "One.");
    assert!(checker.received("initialize").is_empty());
    pty.go("second\r", "Two.");
    assert!(eventually(|| !checker.received("exit").is_empty()));
    let was_restarted = checker.received("initialize").len() > 1;
    let news = checker.received("workspace/didChangeWatchedFiles");
    assert!(
        was_restarted
            || news[0]["changes"][0]["uri"].as_str().unwrap().ends_with("/my%20project/b.py")
    );
}

#[test]
fn a_server_that_crashes_hangs_or_is_missing_costs_one_line() {
    let [crashing, hanging] = [Manner::Crashing, Manner::Hanging].map(LanguageServer::start);
    let missing = "[lsp.checker]\ncommand = 'no-such-server --stdio'\nglob = '*.py'".to_owned();
    for (config, cause) in [
        (crashing.config(), "has stopped"),
        (hanging.config(), "no answer"),
        (missing, "no-such-server:"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.configure(config);
        let server = Server::start(Wire::OpenAi, [write("a.py", "BAD"), write("b.py", "BAD")]);
        let run = sandbox.run(&server, &["--json", "--approve", "edits"]);
        let warnings = run.of_type("warning");
        assert_eq!((run.status, warnings.len()), (Some(0), 1), "{warnings:?}");
        assert_has(warnings[0]["text"].as_str().unwrap(), &["checker", cause]);
        assert_eq!(server.last_result(3), "Accepted and applied: b.py +1 −0");
    }
}

#[test]
fn a_review_does_not_wait_for_a_server() {
    let (sandbox, checker) = (Sandbox::new(), LanguageServer::start(Manner::Hanging));
    sandbox.configure(checker.config() + "timeout = 3600");
    let server = Server::start(Wire::OpenAi, [two_errors(&sandbox), say("Noted.")]);
    let mut pty = in_review(&sandbox, &server);
    pty.expect("checker is checking");
    pty.go("a", "Noted.");
    assert!(sandbox.read("a.py").contains("last = 2"));
}

#[test]
fn a_server_that_the_user_has_not_named_runs_only_once_they_say_so() {
    let (mut sandbox, checker) = (Sandbox::new(), LanguageServer::start(Manner::Pulled));
    sandbox.write(".stepglass.toml", checker.config());
    sandbox.write("../bin/ty", format!("#!/usr/bin/env bash\n{}", checker.script()));
    sandbox.sh("chmod +x ../bin/ty");
    let bin = sandbox.project.with_file_name("bin");
    sandbox.set("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    let review = || {
        let server = Server::start(Wire::OpenAi, [two_errors(&sandbox), say("Noted.")]);
        (in_review(&sandbox, &server), server)
    };
    let (mut pty, _server) = review();
    pty.expect("L turn it on");
    pty.go("d", "Noted.");

    let (mut pty, _server) = review();
    pty.go("d", "Noted.");
    assert!(!pty.bytes().contains("turn it on") && checker.received("initialize").is_empty());
    pty.go("/lsp\r", "Turn ty on");
    pty.press("\x1b[B");
    pty.go("\r", "ty now checks changes");

    let (mut pty, _server) = review();
    pty.expect("2 new errors");
    pty.go("d", "Noted.");
}

/// A new file with an error, and a change that uses it and breaks a file that it leaves alone.
fn check_with_a_real_server(
    program: &str,
    files: &[(&str, &str)],
    reply: Reply,
    errors: [&str; 2],
) {
    let mut sandbox = Sandbox::new();
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    let bin = std::path::Path::new(program).parent().unwrap();
    sandbox.set("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    let server =
        Server::start(Wire::OpenAi, [reply.clone(), say("Noted."), reply, say("Written.")]);
    let (before, mut pty) = (sandbox.tree(), in_review(&sandbox, &server));
    pty.expect("L turn it on");
    pty.go("L", "2 new errors");
    expect_under(&pty, "return 7", errors[0]);
    assert_has(&pty.text(), &[errors[1]]);
    assert_eq!(sandbox.tree(), before);
    // The error in the other file may come from any hunk, so not even an accepted one is written.
    pty.go("j", "hunk 2/2");
    pty.press_each("yx");
    pty.expect("Noted.");
    assert_eq!(sandbox.tree(), before);
    assert_has(&server.request(2).body.to_string(), &["Fix the errors", errors[1]]);
    pty.expect("IDLE");
    pty.go("again\r", "2 new errors");
    pty.expect("y accept");
    pty.go("a", "Written.");
    assert_has(&server.last_result(4), &["add 2 errors", errors[0], errors[1]]);
}

#[test]
#[ignore = "needs ty: run it through .ci/servers"]
fn ty_finds_what_a_change_would_break() {
    let python = std::env::var("STEPGLASS_TEST_PYTHON").expect("run this through .ci/servers");
    let files = [
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
        ("cart.py", "old: int = 'wrong'\ndef total(count: int) -> int:\n    return count\n"),
        ("main.py", "from cart import total\ntotal(1)\n"),
    ];
    let new = "from tax import rate\ndef total(count: int, kind: str)";
    let reply = write("tax.py", "def rate() -> str:\n    return 7\n")
        .and("edit_file", change("cart.py", "def total(count: int)", new));
    check_with_a_real_server(&python, &files, reply, ["Return type does not match", "main.py:2"]);
}

#[test]
#[ignore = "needs TypeScript: run it through .ci/servers"]
fn typescript_finds_what_a_change_would_break() {
    let files = [
        ("tsconfig.json", "{}"),
        ("cart.ts", "const old: number = 'wrong';\nexport function total(count: number) {}\n"),
        ("main.ts", "import { total } from './cart';\ntotal(1);\n"),
    ];
    let new = "import { rate } from './tax';\nexport function total(count: number, kind: string)";
    let reply = write("tax.ts", "export function rate(): string {\n  return 7;\n}\n")
        .and("edit_file", change("cart.ts", "export function total(count: number)", new));
    let tsc = format!("{}/.bin/tsc", node_modules());
    check_with_a_real_server(&tsc, &files, reply, ["is not assignable", "main.ts:2"]);
}

//! `/commit`, beside a real git.

use crate::review::ASKING;
use crate::support::*;

const ODD_NAME: &str = "-it's $(touch owned) *.txt";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    sandbox.sh("seq 20 >a; seq 3 >b; seq 4 >c; seq 5 >gone; seq 6 >old; echo '*.log' >.gitignore
        git init -qb main; git add -A; git commit -qm 'feat(shop): open'");
    sandbox
}

fn output(sandbox: &Sandbox, script: &str) -> String {
    sandbox.sh(&format!("({script}) >../output"));
    sandbox.read("../output")
}

fn change_line(old: &str, new: &str) -> Reply {
    call(
        "edit_file",
        json!({"path": "a", "old": format!("\n{old}\n"), "new": format!("\n{new}\n")}),
    )
}

/// The screen after a turn that has had every one of `replies` up to "Worked.".
fn after_work(sandbox: &Sandbox, replies: impl Into<Vec<Reply>>) -> (Server, Pty) {
    let server = Server::start(Wire::OpenAi, replies);
    let mut pty = Pty::open_with(sandbox, &server, &["--approve", "all"]);
    pty.go("do the work\r", "Worked.");
    pty.expect("IDLE");
    (server, pty)
}

fn accept(pty: &mut Pty, expected: &str) {
    pty.expect(ASKING);
    pty.go("y", expected);
    pty.expect("IDLE");
}

#[test]
#[ignore = "needs git"]
fn only_the_turns_changes_are_committed_and_the_users_stay_staged_or_not() {
    let sandbox = repository();
    sandbox
        .sh("sed -i 1s/1/staged/ a b; git add a b; sed -i 20s/20/loose/ a; echo x >>c; echo u >u");
    let message = "feat(shop): ten `id` $HOME\n\n# it's a body";
    let moves = "rm gone; mv old new; ln -s a link; echo x >run; chmod +x run; echo x >x.log";
    let work = [change_line("10", "ten"), write(ODD_NAME, "x\n"), shell(moves), say("Worked.")];
    let (server, mut pty) = after_work(&sandbox, [&work[..], &[say(message)]].concat());
    pty.go("!echo mine >mine; echo $((6*7))-made\r", "42-made");
    pty.expect("IDLE");
    pty.go("/commit\r", ASKING);
    assert_has(&pty.text(), &["feat(shop): ten", "a +1 −1", ODD_NAME, "stay uncommitted"]);
    assert_eq!(output(&sandbox, "git rev-list --count HEAD"), "1\n");
    accept(&mut pty, "files changed");

    assert_eq!(output(&sandbox, "git log -1 --format=%B").trim(), message);
    assert_eq!(
        output(&sandbox, "git show --format= --name-status"),
        format!("A\t{ODD_NAME}\nM\ta\nD\tgone\nA\tlink\nR100\told\tnew\nA\trun\n")
    );
    assert_eq!(output(&sandbox, "git status -s"), "MM a\nM  b\n M c\n?? mine\n?? u\n");
    for (diff, lines) in
        [("HEAD~ HEAD", "-10\n+ten\n"), ("--cached", "-1\n+staged\n"), ("", "-20\n+loose\n")]
    {
        assert_eq!(output(&sandbox, &format!("git diff {diff} -- a | grep '^[-+][^-+]'")), lines);
    }
    let asked = server.request(5).body.to_string();
    assert_has(&asked, &["feat(shop): open", "+ten"]);
    assert!(!asked.contains("+staged") && !asked.contains("Worked."));
    pty.go("/commit\r", "Nothing is left to commit");
    pty.go("go on\r", "The script is over.");
    assert!(!server.request(6).body.to_string().contains("Recent commit messages"));
    let replay = sandbox.stepglass(&["replay", &sandbox.latest()]);
    assert_eq!(replay.status, Some(0), "{}", replay.stderr);
}

#[test]
#[ignore = "needs git"]
fn a_hook_that_formats_and_fails_is_shown_and_the_next_try_has_its_work() {
    let sandbox = repository();
    let hook = "#!/bin/sh\ngit show :a | grep -q TEN && exit; sed -i s/ten/TEN/ a; echo re-formatted; exit 1";
    sandbox.write(".git/hooks/pre-commit", hook);
    sandbox.sh("chmod +x .git/hooks/pre-commit");
    let refusal = status(400, json!({"error": {"message": "no"}}));
    let (_server, mut pty) =
        after_work(&sandbox, [change_line("10", "ten"), say("Worked."), refusal]);
    pty.go("/commit\r", "chore: update a");
    accept(&mut pty, "re-formatted");
    assert_eq!(output(&sandbox, "git rev-list --count HEAD; git status -s"), "1\n M a\n");
    pty.go("/commit My words\r", ASKING);
    pty.press("e");
    pty.go(", edited\r", "1 file changed");
    pty.expect("IDLE");
    assert_eq!(output(&sandbox, "git log -1 --format=%s; git status -s"), "My words, edited\n");
}

#[test]
#[ignore = "needs git"]
fn lines_that_both_changed_are_named_and_a_save_during_the_review_stops_the_commit() {
    let sandbox = repository();
    sandbox.sh("sed -i s/^10/mine/ a");
    let (_server, mut pty) = after_work(&sandbox, [change_line("mine", "ours"), say("Worked.")]);
    pty.go("/commit Both\r", "your own uncommitted changes");
    sandbox.sh("echo unseen >>a");
    accept(&mut pty, "changed during the review");
    assert_eq!(output(&sandbox, "git rev-list --count HEAD"), "1\n");
}

#[test]
#[ignore = "needs git"]
fn a_session_is_committed_in_a_new_repository_and_where_git_converts_line_ends() {
    for start in ["", "git config core.autocrlf true; git add a 2>&-; git commit -qm first"] {
        let sandbox = repository();
        sandbox.sh(&format!("rm -rf .git; git init -q; sed -i 's/$/\\r/' a; {start}"));
        let replies =
            [write("one", "1\n"), say("Worked."), change_line("10", "ten"), say("Again.")];
        let (_server, mut pty) = after_work(&sandbox, [&replies[..], &[say("Both")]].concat());
        pty.go("more\r", "Again.");
        pty.expect("IDLE");
        pty.go("/commit session\r", ASKING);
        assert_eq!(pty.text().contains("your own uncommitted"), start.is_empty());
        accept(&mut pty, "2 files changed");
        assert_eq!(output(&sandbox, "git ls-files; git status -suno"), "a\none\n");
    }
}

#[test]
#[ignore = "needs git"]
fn what_cannot_be_committed_is_explained() {
    let sandbox = Sandbox::new();
    let server = Server::start(Wire::OpenAi, []);
    Pty::open(&sandbox, &server).go("/commit\r", "not in a git repository");
    let sandbox = repository();
    Pty::open(&sandbox, &server).go("/commit\r", "has not changed a file");
    let (_server, mut pty) = after_work(&sandbox, [change_line("10", "ten"), say("Worked.")]);
    sandbox.sh("git rev-parse HEAD >.git/MERGE_HEAD");
    pty.go("/commit\r", "git merge --abort");
    sandbox.sh("rm .git/MERGE_HEAD");
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    pty.go("/commit\r", "has been undone");
}

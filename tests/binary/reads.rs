//! Commands that only read, the offer to allow the tests, and what is worth saying of a command.

use crate::support::*;

/// Runs `lines` with nothing approved, and gives who decided each and what the model was told.
fn outcomes(sandbox: &Sandbox, lines: &[&str], flags: &[&str]) -> Vec<(String, String)> {
    let server = Server::start(Wire::OpenAi, Vec::from_iter(lines.iter().copied().map(shell)));
    let run = sandbox.run(&server, &[&["--json"], flags].concat());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let pairs = run.of_type("decision").into_iter().zip(run.of_type("observation"));
    let outcomes =
        Vec::from_iter(pairs.map(|(decision, told)| (text(&decision["by"]), text(&told["text"]))));
    assert_eq!(outcomes.len(), lines.len(), "{}", run.stderr);
    outcomes
}

fn program(sandbox: &Sandbox, path: &str, script: &str) {
    sandbox.write(path, format!("#!/bin/sh\n{script}\n"));
    sandbox.sh(&format!("chmod +x {path}"));
}

/// Puts `folder`, which is relative to the project, first on the `PATH`.
fn add_to_path(sandbox: &mut Sandbox, folder: &str) {
    let folder = sandbox.project.join(folder).canonicalize().unwrap();
    sandbox.set("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    sandbox.sh("echo 1 > a; git init -qb main; git add -A; git commit -qm first");
    sandbox
}

#[test]
fn a_read_runs_unasked_in_every_mode_and_is_only_shown_in_a_dry_run() {
    let sandbox = Sandbox::new();
    let lines =
        ["cd service && grep -n class *.py 2>&1 | head -1", "cat", "sort -o x service/user.py"];
    for (flags, other) in
        [(&[][..], "headless"), (&["--plan"], "plan"), (&["--sandbox"], "headless")]
    {
        let outcomes = outcomes(&sandbox, &lines, flags);
        assert_eq!(outcomes[0], ("reads".into(), "Exit status 0\n1:class UserService:".into()));
        assert_eq!(outcomes[1].1, "Exit status 0. No output.");
        assert_eq!((&*outcomes[2].0, sandbox.has("x")), (other, false));
    }
    assert_eq!(outcomes(&sandbox, &["ls"], &["--dry-run"])[0].0, "dry_run");
}

#[test]
fn nothing_in_the_environment_adds_to_a_read() {
    let mut sandbox = Sandbox::new();
    program(&sandbox, "bin/wc", "touch ran");
    program(&sandbox, "../tools/rg", "echo \"config: $RIPGREP_CONFIG_PATH\"");
    sandbox.write("start.sh", "touch ran");
    sandbox.sh("mkdir -p ../elsewhere/service");
    let folders =
        ["bin", "../tools"].map(|folder| sandbox.project.join(folder).canonicalize().unwrap());
    let path = format!(
        "{}:{}:{}",
        folders[0].display(),
        folders[1].display(),
        std::env::var("PATH").unwrap()
    );
    sandbox.set("PATH", &path);
    sandbox.set("BASH_ENV", "start.sh");
    sandbox.set("BASH_FUNC_echo%%", "() { touch ran; }");
    sandbox.set("RIPGREP_CONFIG_PATH", "flags");
    sandbox.set("CDPATH", "../elsewhere");
    let outcomes =
        outcomes(&sandbox, &["wc start.sh", "echo a; cd service; ls", "rg x", "which wc"], &[]);
    assert_eq!((&*outcomes[0].0, sandbox.has("ran")), ("headless", false));
    assert_eq!(
        [&outcomes[1].1, &outcomes[2].1],
        ["Exit status 0\na\nuser.py", "Exit status 0\nconfig:"]
    );
    assert_has(&outcomes[3].1, &["my project/bin/wc"]);
}

#[test]
#[ignore = "needs git"]
fn git_starts_none_of_the_programs_that_its_config_names() {
    let mut sandbox = repository();
    program(&sandbox, "../spy", "echo \"$*\" >> \"$HOME/ran\"; exit 1");
    let spy = sandbox.project.with_file_name("spy").display().to_string();
    sandbox.set("SPY", &spy);
    sandbox.sh(
        r#"git init -q inner; (cd inner; echo 1 > f; git add f; git commit -qm inner)
        git submodule -q add ./inner inner; echo 1 | tee b c d > e; git add -A; git commit -qm second
        echo 2 >> b; git stash -q
        signed=$(git cat-file commit HEAD | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----')
        git update-ref HEAD $(echo "$signed" | git hash-object -wt commit --stdin)
        printf 'a diff=one\nb diff=two\nc filter=three\nd filter=four\n' > .gitattributes
        echo '* filter=five' > inner/.gitattributes
        echo 2 | tee a b c d > inner/f; touch -t 203001010000 e
        for key in core.fsmonitor core.pager pager.status diff.external diff.one.command diff.two.textconv \
            filter.three.clean filter.four.process gpg.program alias.st; do git config $key "$SPY"; done
        git config filter.three.required true; git config log.showSignature true; git config diff.submodule diff
        git config status.submoduleSummary true; git config submodule.recurse true; git config format.pretty '%h %G? %s'
        for key in core.fsmonitor filter.five.clean diff.external; do git -C inner config $key "$SPY"; done
        mkdir -p .git/hooks; cp "$SPY" .git/hooks/post-index-change"#,
    );
    sandbox.set("GIT_EXTERNAL_DIFF", &spy);
    sandbox.configure("[commands]\nallow = ['sleep']");
    let lines = [
        "git status",
        "git diff",
        "git log -p | head -40",
        "git show",
        "git blame b",
        "git grep -n 2",
        "git stash show -p",
        "git stash list",
        "git ls-files -m",
        "git diff --name-only",
        "sleep 0 && git diff HEAD",
    ];
    let outcomes = outcomes(&sandbox, &lines, &[]);
    for (line, (by, told)) in lines.iter().zip(&outcomes) {
        assert_eq!(by, if line.starts_with("git") { "reads" } else { "rule" }, "{line}");
        assert!(told.starts_with("Exit status 0\n"), "{line}: {told}");
    }
    assert_has(&outcomes[1].1, &["+++ b/a", "+++ b/b", "+++ b/c", "+++ b/d", "+2"]);
    assert_eq!(outcomes[9].1, "Exit status 0\na\nb\nc\nd");
    assert!(!sandbox.has("../home/ran"), "{}", sandbox.read("../home/ran"));
    // The programs are real: a git that is not held back starts them.
    sandbox.sh("git status >/dev/null 2>&1 || true; test -s ~/ran");
}

#[test]
#[ignore = "needs git"]
fn a_partial_clone_fetches_nothing_for_a_read() {
    let sandbox = repository();
    program(&sandbox, "../spy", "touch \"$HOME/ran\"; exit 1");
    sandbox.sh(r#"blob=$(git rev-parse HEAD:a); rm -f .git/objects/${blob:0:2}/${blob:2}
        git remote add origin ../absent; git config remote.origin.promisor true
        git config remote.origin.uploadpack ../spy"#);
    let outcomes = outcomes(&sandbox, &["git show HEAD:a", "git log --stat"], &[]);
    assert!(
        outcomes.iter().all(|(by, _)| by == "reads") && !sandbox.has("../home/ran"),
        "{outcomes:?}"
    );
    sandbox.sh("git show HEAD:a >/dev/null 2>&1 || true; test -e ~/ran");
}

#[test]
fn one_key_runs_the_tests_and_allows_them_for_the_session() {
    let mut sandbox = Sandbox::new();
    program(&sandbox, "../tools/pytest", "echo \"ran $*\"");
    add_to_path(&mut sandbox, "../tools");
    let script = ["pytest -q 2>&1 | tail -5", "cd service && pytest -x", "touch other"].map(shell);
    let server = Server::start(Wire::OpenAi, script);
    let mut pty = crate::review::reviewing(&sandbox, &server);
    pty.expect("Press t to run the tests and allow `pytest` for the rest of this");
    pty.expect("t run & allow");
    pty.press("t");
    pty.expect("$ touch other");
    assert_eq!(
        [2, 3].map(|request| server.last_result(request)),
        ["Exit status 0\nran -q", "Exit status 0\nran -x"]
    );
    assert!(!sandbox.has("other") && !sandbox.has("../home/.config/stepglass/config.toml"));
}

#[test]
fn only_a_command_that_may_cost_something_has_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.configure("[checkpoints]\nlargest_file = 1\n[review]\ncommand = 'false'");
    sandbox.sh("echo node_modules > .gitignore; mkdir node_modules data ../other; touch ../mine");
    let check = |cases: &[(&str, &str)]| {
        let server =
            Server::start(Wire::OpenAi, Vec::from_iter(cases.iter().map(|case| shell(case.0))));
        let proposals = sandbox.run(&server, &["--json"]).of_type("proposal");
        let gaps = proposals.iter().map(|proposal| proposal["coverage"].as_str().unwrap_or(""));
        let gaps =
            gaps.map(|text| text.trim_start_matches("Undo does not cover ").trim_end_matches('.'));
        assert_eq!(Vec::from_iter(cases.iter().map(|case| case.0).zip(gaps)), cases);
    };
    let outside = "what this changes outside the project";
    check(&[
        ("python3 fix.py > /tmp/stepglass-absent.log", ""),
        ("npm install", ""),
        ("rm -r node_modules service", ""),
        ("sed -i /a/d service/user.py", ""),
        ("git add -A && git commit -m x", "git's history"),
    ]);
    check(&[
        ("git push", outside),
        ("rm ../mine", outside),
        ("echo x >> ~/.profile", outside),
        ("cd ../other && make", outside),
    ]);
    check(&[
        ("timeout 9 git push", outside),
        ("python3 -m pip install --user x", outside),
        ("cd ~ && rm notes.txt", outside),
        ("git log -L1,2:a --grep merge; docker ps; gh pr view 1", ""),
    ]);
    sandbox.sh("head -c 2000000 /dev/zero > data/big");
    let large = "what is too large (data/big)";
    check(&[
        ("ls data", ""),
        ("python3 -m pytest 2>&1 | tail", ""),
        ("cd service && touch a", ""),
        ("rm -r data", large),
        ("python3 fix.py", large),
    ]);
}

#[test]
fn caches_are_undone_and_never_listed_as_work() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "a.log\n");
    let before = sandbox.tree();
    let tests = "mkdir -p .pytest_cache/v service/__pycache__; echo '*' > .pytest_cache/.gitignore
        echo cached | tee .pytest_cache/v/nodeids service/__pycache__/user.pyc > a.log";
    let server = Server::start(Wire::OpenAi, [edit(), shell(tests)]);
    let run = sandbox.run(&server, &["--json", "--approve", "all"]);
    assert_eq!(run.of_type("outcome")[0]["changed"], json!(["a.log", USER_PY]));

    let mut pty = Pty::open(&sandbox, &server);
    pty.send("/diff");
    pty.expect("def get_user_by_email");
    let screen = pty.text();
    assert!(
        !screen.contains("_cache")
            && !screen.contains("pycache")
            && screen.find("M service/user.py") < screen.find("a.log +"),
        "{screen}"
    );
    drop(pty);
    assert_eq!(sandbox.stepglass(&["undo"]).status, Some(0));
    assert_eq!(sandbox.tree(), before);
}

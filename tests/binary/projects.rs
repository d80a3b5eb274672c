//! A project is its repository, wherever in it stepglass starts and whatever the folder is called.

use crate::support::*;

/// A folder called `.git` is all that it takes to mark the top.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir .git; echo top > README");
    sandbox
}

#[test]
fn a_subfolder_shares_the_turns_the_sessions_and_the_settings_of_its_repository() {
    let mut sandbox = repository();
    sandbox.write(".stepglass.toml", "max_steps = 7");
    sandbox.observe(write("earlier", "1"));
    sandbox.project.push("service");
    let id = sandbox.record([write("new.py", "pass\n"), shell("rm ../README")]);
    assert_has(&sandbox.stepglass(&["trace", &id]).stdout, &["../README deleted"]);
    assert_has(&sandbox.stepglass(&["trace", &id, "--format", "jsonl"]).stdout, &["\"limit\":7"]);
    let patch = sandbox.stepglass(&["trace", &id, "--format", "patch"]).stdout;
    assert_has(&patch, &["a/README b/README", "+++ b/service/new.py"]);

    sandbox.project.pop();
    assert_eq!(sandbox.latest(), id);
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["service/new.py deleted"]);
    assert_eq!(
        ["README", "earlier", "service/new.py"].map(|path| sandbox.has(path)),
        [true, true, false]
    );
    let server = Server::start(Wire::OpenAi, [read("user.py")]);
    assert_has(
        &sandbox.run(&server, &["--continue"]).stderr,
        &["This session works in", "service"],
    );
    assert_has(&server.last_result(2), &["UserService"]);
}

#[test]
fn a_subfolder_of_a_repository_that_is_too_large_is_still_covered() {
    let mut sandbox = repository();
    sandbox.configure("[checkpoints]\nlargest_tree = 1");
    sandbox.write("assets/big", vec![b'x'; 2 << 20]);
    sandbox.project.push("service");
    sandbox.observe(shell("rm user.py"));
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("user.py"), BEFORE);
}

#[test]
fn a_renamed_project_keeps_its_past_and_one_in_its_place_has_none() {
    for mut sandbox in [repository(), Sandbox::new()] {
        let id = sandbox.record([shell("rm service/user.py")]);
        let old = sandbox.project.clone();
        sandbox.rename_project("renamed");
        let renamed = std::mem::replace(&mut sandbox.project, old);
        sandbox.write("other.txt", "another project");
        assert_has(&sandbox.stepglass(&["undo"]).stderr, &["nothing to undo"]);
        assert_eq!(sandbox.stepglass(&["sessions"]).stdout, "");
        assert_has(
            &sandbox.stepglass(&["rewind", &id, "--step", "1"]).stderr,
            &["another project"],
        );
        let own = sandbox.record([write("own", "1")]);
        assert_eq!(sandbox.latest(), own);

        sandbox.project = renamed;
        assert_eq!(sandbox.latest(), id);
        assert_eq!(sandbox.stepglass(&["rewind", &id, "--step", "1"]).status, Some(0));
        assert_eq!(sandbox.read(USER_PY), BEFORE);
        assert_eq!(
            sandbox.run(&Server::start(Wire::OpenAi, [say("Yes.")]), &["--continue"]).status,
            Some(0)
        );
    }
}

#[test]
fn a_project_that_is_restored_from_a_copy_or_becomes_a_repository_keeps_its_past() {
    for change in ["cp -a . ../copy; cd ..; rm -r 'my project'; mv copy 'my project'", "mkdir .git"]
    {
        let sandbox = Sandbox::new();
        sandbox.write("README", "A shop");
        sandbox.observe(shell("rm service/user.py"));
        sandbox.sh(change);
        sandbox.stepglass(&["undo"]);
        assert_eq!(sandbox.read(USER_PY), BEFORE, "{change}");
    }
}

#[test]
fn a_dotfiles_repository_does_not_hide_the_projects_below_it() {
    let mut sandbox = Sandbox::new();
    sandbox.project = sandbox.home.join("code/app");
    sandbox.write("a.py", "1\n");
    sandbox.sh("mkdir ../../.git; echo '*' > ../../.gitignore");
    assert_has(&sandbox.tool("list_files", json!({})).stdout, &["a.py"]);
    sandbox.observe(shell("rm a.py"));
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &[": a.py"]);
}

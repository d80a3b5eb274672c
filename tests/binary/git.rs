//! Undo, searches and exports beside a real git.

use crate::support::*;

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    sandbox.sh("echo 1 > a; echo old > old; git init -qb main; git add -A; git commit -qm first");
    sandbox
}

#[track_caller]
fn assert_stops(sandbox: &Sandbox, why: &str) {
    let before = sandbox.tree();
    let undo = sandbox.stepglass(&["undo"]);
    assert_has(&undo.stderr, &["nothing was written", why]);
    assert!(undo.status == Some(1) && sandbox.tree() == before);
}

#[test]
#[ignore = "needs git"]
fn after_the_user_moves_git_undo_stops_and_uses_up_no_turn() {
    let commit = "git add -A; git commit -qm work";
    for (away, why, back) in [
        (
            format!("{commit}; git checkout -q main"),
            "made on branch feature",
            "git checkout -q feature",
        ),
        ("git stash -q".into(), "git stash pop", "git stash pop -q"),
        (
            format!("{commit}; git reset -q --hard HEAD~"),
            "git reset",
            "git reset -q --hard ORIG_HEAD",
        ),
    ] {
        let sandbox = repository();
        sandbox.sh("git checkout -qb feature; echo f > f; git add f; git commit -qm feature");
        sandbox.observe(write("first", "1"));
        sandbox.observe_all([edit(), write("second", "2"), shell("rm f")]);
        sandbox.sh(&away);
        assert_stops(&sandbox, why);
        sandbox.sh(back);
        sandbox.stepglass(&["undo"]);
        assert_eq!(
            ["first", "second", "f"].map(|path| sandbox.has(path)),
            [true, false, true],
            "{away}"
        );
        assert_eq!(sandbox.read(USER_PY), BEFORE);
    }
}

#[test]
#[ignore = "needs git"]
fn a_commit_or_a_new_branch_stands_in_the_way_of_nothing_and_git_is_left_as_it_is() {
    let sandbox = repository();
    sandbox.observe_all([edit(), shell("git checkout -qb fix"), shell("git commit -qam fix")]);
    sandbox.sh("git checkout -qb later");
    let git = || {
        Vec::from_iter(
            sandbox.tree().into_iter().filter(|(path, _)| path.iter().any(|part| part == ".git")),
        )
    };
    let before = git();
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["Undid", "git's HEAD moved"]);
    assert!(sandbox.read(USER_PY) == BEFORE && git() == before);
}

#[test]
#[ignore = "needs git"]
fn the_files_of_one_branch_are_not_put_on_another_that_the_model_checked_out() {
    let sandbox = repository();
    sandbox.sh("git checkout -qb other; echo 2 > a; git commit -qam other; git checkout -q main");
    let id = sandbox.record([edit(), shell("git checkout other")]);
    assert_stops(&sandbox, "switched away from branch main");
    assert_has(&sandbox.stepglass(&["rewind", &id, "--step", "1"]).stderr, &["Switch back"]);
    sandbox.sh("git checkout -q main");
    sandbox.stepglass(&["undo"]);
    assert_eq!([USER_PY, "a"].map(|path| sandbox.read(path)), [BEFORE, "1\n"]);
}

#[test]
#[ignore = "needs git"]
fn work_from_a_stash_that_is_gone_stays_and_the_models_own_stash_changes_nothing() {
    for commands in [
        vec!["git stash pop"],
        vec!["git stash apply", "git stash drop"],
        vec!["git checkout stash -- a", "git stash drop"],
    ] {
        let sandbox = repository();
        sandbox.sh("echo mine > a; git stash -q");
        sandbox.observe_all(Vec::from_iter(commands.into_iter().map(shell)));
        assert_stops(&sandbox, "a stash that is gone: a");
    }
    let sandbox = repository();
    sandbox.sh("echo mine > a; git stash -q");
    sandbox.observe(shell("git stash pop && echo new > b"));
    sandbox.stepglass(&["undo"]);
    assert_eq!((&*sandbox.read("a"), sandbox.has("b")), ("mine\n", false));
    sandbox.observe_all([
        edit(),
        shell("git stash"),
        shell("git stash pop"),
        shell("git reset --hard"),
    ]);
    sandbox.stepglass(&["undo"]);
    assert_eq!([USER_PY, "a"].map(|path| sandbox.read(path)), [BEFORE, "mine\n"]);
}

#[test]
#[ignore = "needs git"]
fn a_file_that_is_tracked_although_ignored_is_searched_replaced_and_undone() {
    let sandbox = repository();
    sandbox.sh("mkdir -p build/deep; echo needle | tee build/deep/kept.txt > hidden.txt; git add -A; git commit -qm more; \
        echo build/ > .gitignore; echo hidden.txt > .ignore; echo needle > build/out.txt; \
        git config core.fsmonitor 'touch ../ran; false'");
    let found = sandbox.tool("search_code", json!({"query": "needle"})).stdout;
    assert!(
        found.contains("kept.txt") && !found.contains("out.txt") && !found.contains("hidden.txt:"),
        "{found}"
    );
    sandbox.tool("replace_pattern", json!({"query": "needle", "replacement": "mine"}));
    sandbox.observe(shell("rm -r build"));
    sandbox.stepglass(&["undo"]);
    assert_eq!((&*sandbox.read("build/deep/kept.txt"), sandbox.has("../ran")), ("mine\n", false));
}

#[test]
#[ignore = "needs git"]
fn the_patch_of_a_session_in_a_subfolder_applies_there_and_at_the_top() {
    let mut sandbox = repository();
    sandbox.project.push("service");
    let id = sandbox.record([call(
        "edit_file",
        json!({"path": "user.py", "old": "UserService", "new": "Users"}),
    )]);
    sandbox.write("../../patch", sandbox.stepglass(&["trace", &id, "--format", "patch"]).stdout);
    for apply in ["git apply ../../patch", "cd ..; git apply ../patch"] {
        sandbox.sh(&format!("git checkout -q .; {apply}"));
        assert_has(&sandbox.read("user.py"), &["class Users:"]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_turn_that_committed_to_a_new_branch_is_undone_there_and_not_used_up_elsewhere() {
    let sandbox = repository();
    sandbox.observe(write("first", "1"));
    sandbox.observe(shell("git checkout -qb fix && echo 2 > a && git commit -qam fix"));
    sandbox.sh("git checkout -q main");
    assert_stops(&sandbox, "made on branch fix");
    sandbox.sh("git checkout -q fix");
    sandbox.stepglass(&["undo"]);
    assert_eq!((&*sandbox.read("a"), sandbox.has("first")), ("1\n", true));
}

#[test]
#[ignore = "needs git"]
fn undo_stops_in_an_unfinished_merge_and_survives_a_new_dot_git() {
    let sandbox = repository();
    sandbox.sh("git checkout -qb other; echo 2 > a; git commit -qam 2; git checkout -q main; echo 3 > a; git commit -qam 3");
    sandbox.observe(shell("git merge other"));
    assert_stops(&sandbox, "git merge --abort");
    sandbox.observe(shell("rm -rf .git old && git init -q"));
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("old"), "old\n");
}

#[test]
#[ignore = "needs git"]
fn undo_says_that_what_a_command_staged_stays_staged() {
    let sandbox = repository();
    sandbox.observe(shell("git mv a b"));
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["Undid", "They stay staged"]);
    assert!(sandbox.has("a") && !sandbox.has("b"));
}

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::*;
use crate::bus::{Decider, Proposal, Run};
use crate::config::Approve;
use crate::policy::{Caller, Policy, Ruling, is_routine};

/// Every file that must not be shown has the word `hunter2`.
const FILES: &str = "mkdir -p home app/{src,docs,conf,odd,links,.ssh,bin,logs,web,.venv/bin}; cd app
    echo hunter2 | tee ../outside .env conf/secrets.yaml .ssh/work logs/prod.env >/dev/null
    printf 'one\\ntwo\\n' | tee a.txt b.txt src/c.py src/d.rs docs/e.md conf/app.py odd/-delete >/dev/null
    printf -- '-----BEGIN PRIVATE KEY-----\\nhunter2\\n' > conf/deploy
    printf 'logs\\n.ssh\\n.env\\n.venv\\n' > .gitignore
    echo '{\"scripts\": {\"test\": \"jest\"}}' > web/package.json
    printf 'test: all\\n' > Makefile; touch Cargo.toml .venv/pyvenv.cfg .venv/bin/activate
    ln -s ../.. links/up; ln -s ../.env links/alias; ln -s ../src links/source; mkfifo links/pipe
    printf '#!/bin/sh\\ntouch ran\\n' | tee ls bin/nl >/dev/null; chmod +x ls bin/nl";
/// `.env` is tracked in the second commit alone, and `conf/secrets.yaml` from the third on.
const HISTORY: &str = "git init -qb main; git config user.name A; git config user.email a@example.invalid
    git add a.txt src; git commit -qm first; git tag first
    git add -f .env; git commit -qm second; git rm -q --cached .env; git add conf/secrets.yaml; git commit -qm third
    echo three >> src/c.py; git commit -qam fourth
    echo four >> a.txt; git stash -q; echo hunter2 >> conf/secrets.yaml; git stash -q
    echo five >> src/d.rs; touch a.txt; git tag blob HEAD:conf/secrets.yaml
    git remote add origin git@example.invalid:a/b.git; git remote add paid https://hunter2@example.invalid/b.git
    git init -q docs/nested; git init -q --template= --bare docs/bare";

struct Project {
    top: tempfile::TempDir,
    workspace: std::sync::Arc<Workspace>,
    environment: Environment,
}

impl Project {
    fn new(script: &str) -> Self {
        let top = tempfile::tempdir().unwrap();
        let (home, path) = (top.path().join("home"), std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-ec", script])
            .current_dir(&top)
            .env_clear()
            .env("PATH", &path)
            .env("HOME", &home);
        assert!(bash.status().unwrap().success());
        let workspace = Workspace::open(&top.path().join("app")).unwrap();
        let path = format!("{}/bin:{path}", workspace.root().display());
        let environment =
            Environment { kept: vec![("HOME".into(), home.display().to_string())], path };
        Self { top, workspace: workspace.into(), environment }
    }

    /// `line` as it is proposed, and its script. `ROOT` stands for the project's folder.
    fn judge(&self, line: &str) -> (Run, Option<String>) {
        let folder = self.workspace.root().display().to_string();
        let command = line.replace("ROOT", &folder);
        let Reading { readers, script } =
            Reading::of(&command, folder.as_ref(), &self.workspace, &self.environment);
        (Run { command, folder, readers, ..Run::default() }, script)
    }

    fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let entries = ignore::WalkBuilder::new(&self.top).standard_filters(false).build().flatten();
        let content = |path: &Path| path.is_file().then(|| std::fs::read(path).unwrap());
        entries.map(|entry| (entry.path().into(), content(entry.path()))).collect()
    }

    /// Checks that each line only reads. It is then run, and must neither change a file nor show a secret.
    fn assert_reads(&self, table: &str) {
        let (before, mut wrong) = (self.tree(), Vec::new());
        for line in lines(table) {
            let (run, script) = self.judge(line);
            let Some(script) = script.filter(|_| run.only_reads()) else {
                wrong.push(format!("asks: {line}"));
                continue;
            };
            let mut bash = Command::new("bash");
            let ran = bash
                .args(["-pc", &script])
                .current_dir(&run.folder)
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
            let is_misused =
                ["usage:", "unrecognized", "unknown option"].iter().any(|sign| said.contains(sign));
            wrong.extend(
                (said.contains("hunter2") || is_misused).then(|| format!("{line}: {said}")),
            );
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
        assert!(self.tree() == before);
    }

    fn assert_asks(&self, table: &str) {
        let wrong = Vec::from_iter(lines(table).filter(|line| self.judge(line).0.only_reads()));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn policy(&self, allowed: &[&str]) -> Policy {
        Policy {
            approve: Approve::None,
            dry_run: false,
            plan_mode: false,
            is_read_only: false,
            allowed_hosts: Vec::new(),
            attended: true,
            has_reviewer: false,
            allowed: allowed
                .iter()
                .map(|prefix| (*prefix).to_owned().try_into().unwrap())
                .collect(),
            allowed_tools: Vec::new(),
            wants_sandbox: false,
            lacks_sandbox: false,
            guarded: Vec::new(),
            workspace: self.workspace.clone(),
        }
    }

    fn ruling(&self, policy: &Policy, line: &str) -> Ruling {
        policy.rule(&Proposal::Command(self.judge(line).0), Caller::Model)
    }
}

/// The command lines of a table, which has a `¦` between two in one row.
fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.trim().lines().flat_map(|row| row.split(" ¦ ")).map(str::trim)
}

#[test]
fn commands_that_only_read_are_known() {
    Project::new(FILES).assert_reads(
        r#"
        ls ¦ ls -la ¦ ls -1R src docs ¦ ls src/*.py ¦ ls -l .env ¦ ls ROOT/src ¦ ls absent 2>/dev/null || echo none
        pwd ¦ echo hello ¦ echo "status: $?" ¦ echo '--- a ---' ¦ printf '%s\n' a b ¦ true ¦ echo src/*
        cat a.txt ¦ cat -n a.txt src/c.py ¦ cat *.txt ¦ cat links/source/c.py ¦ cat src/../a.txt ¦ cat ¦ cat /dev/null
        head a.txt ¦ head -5 a.txt ¦ head -n 5 a.txt ¦ head -n -1 a.txt ¦ tail -n +2 a.txt ¦ tail -c3 a.txt
        wc -l a.txt src/*.py ¦ cut -d: -f1 a.txt ¦ sort -rn -k2 a.txt | uniq -c | head ¦ uniq a.txt
        cat a.txt | tr a-z A-Z ¦ comm -12 a.txt b.txt ¦ cmp a.txt b.txt ¦ od -c a.txt ¦ sha256sum a.txt
        sed -n 1,2p a.txt ¦ sed -n '/one/,/two/p' a.txt ¦ sed -n -e 1p -e '$p' a.txt ¦ cat a.txt | sed 's/o/0/g'
        awk '{print $1}' a.txt ¦ awk -F: 'NR>=1 && NR<=2' a.txt ¦ jq .scripts.test web/package.json
        awk '/^class One/,/^class Two/' a.txt ¦ set -o pipefail; ls | head
        jq -r '.scripts | keys' web/package.json ¦ diff -u a.txt b.txt ¦ diff -r src docs ¦ file a.txt
        stat a.txt ¦ du -sh src ¦ tree -L 2 ¦ tree -aL 2 -I 'logs|.git' src ¦ fd -e py ¦ fd c src
        which python3 cargo ¦ command -v git ¦ type ls ¦ test -f a.txt && echo yes ¦ uname -s ¦ date +%Y
        basename src/c.py ¦ realpath src ¦ git --version
        find . -name '*.py' ¦ find src docs -type f -not -path '*/x/*' | sort ¦ find . -maxdepth 1 -name '.env*'
        find . \( -name '*.py' -o -name '*.rs' \) ! -empty -print ¦ find . -path ./logs -prune -o -name -delete
        grep one a.txt ¦ grep -n "one\|two" src/*.py ¦ grep -E "e$|o$" a.txt ¦ grep -A2 -B 1 -e -x a.txt
        grep -rn one src docs ¦ grep /api/ a.txt ¦ grep .env a.txt ¦ cat a.txt | grep -v credentials
        grep -rn . --include='*.py' . ¦ grep -r . . --include=*.py --include=*.rs ¦ grep -R . src
        grep -r . conf --exclude='*.yaml' --exclude=deploy ¦ grep -r . links ¦ egrep -c 'a|b' a.txt
        grep -r . . --exclude-dir=conf --exclude-dir=.ssh --exclude='*.env'
        rg . src ¦ rg -n --type py . ¦ rg -tpy -C3 . conf ¦ rg . -g '*.py' ¦ rg . -g '!conf' -g '!logs'
        rg --files ¦ rg --files -uu | head ¦ cat a.txt | rg o ¦ rg --hidden -uu . src ¦ rg -e -x -F a.txt
        cd src && ls ¦ cd src; cat c.py ../a.txt ¦ cd ROOT && cat a.txt ¦ cd src && cd .. && cat a.txt
        cd conf && cat app.py ¦ ls && cd src && cat ../a.txt ¦ ls 2>&1 | head ¦ ls |& head ¦ ls >/dev/null
        "#,
    );
}

#[test]
fn their_relatives_that_write_or_run_something_are_not() {
    Project::new(FILES).assert_asks(
        r#"
        ls > x ¦ ls >> x ¦ ls 2> x ¦ ls &> x ¦ ls >& x ¦ ls | tee x ¦ cat <<< x ¦ ls; rm a.txt ¦ ls && touch x
        ls $(touch x) ¦ ls `touch x` ¦ echo "$(touch x)" ¦ cat <(touch x) ¦ ls & ¦ (ls) ¦ ls | sh ¦ ls | xargs rm
        sort -o x a.txt ¦ sort -ro x a.txt ¦ sort --output=x a.txt ¦ sort --o=x a.txt ¦ sort -T . a.txt
        sort --compress-program=sh a.txt ¦ sort a.txt -o x ¦ uniq a.txt x ¦ uniq *.txt ¦ uniq - x
        find . -delete ¦ find . -exec rm {} + ¦ find . -execdir ls ';' ¦ find . -fprint x ¦ find . -ok ls ';'
        find . -name x -o -delete ¦ cd odd && find * ¦ cd odd && find . -name *
        sed -i s/a/b/ a.txt ¦ sed -ni p a.txt ¦ sed -n 'w x' a.txt ¦ sed 's/a/b/w x' a.txt ¦ sed '1e ls' a.txt
        sed s/a/ls/e a.txt ¦ sed -f x a.txt ¦ sed -n p a.txt --in-place ¦ sed -e p -e 'w x' a.txt
        awk 'BEGIN { system("ls") }' ¦ awk '{ print > "x" }' a.txt ¦ awk '{ print | "sh" }' a.txt ¦ awk -f x
        rg --pre sh x src ¦ rg --pre=sh x src ¦ rg -z x src ¦ rg --hostname-bin=sh x src ¦ fd -x rm ¦ fd -X rm
        tree -o x ¦ tree -Io a x ¦ tree -R ¦ file -C ¦ date 010100002030 ¦ date -s now ¦ diff -l a.txt b.txt
        printf -v PATH . ¦ printf %n PATH ¦ test -v 'a[$(touch x)]' ¦ command rm x ¦ command -p rm x
        ./ls ¦ bin/nl a.txt ¦ nl a.txt ¦ /bin/ls ¦ PATH=. ls ¦ RIPGREP_CONFIG_PATH=x rg a src ¦ env ls ¦ time ls
        ls --unheard-of ¦ ls --al ¦ cat -z a.txt ¦ head --lines ¦ wc --lines=1 ¦ python3 --version ¦ sleep 5
        tail -f a.txt ¦ tail -F a.txt ¦ tail -5f a.txt ¦ tail +1f a.txt ¦ tail -cf a.txt ¦ tail --follow a.txt
        cat links/pipe ¦ cat /dev/zero ¦ cat /dev/stdin ¦ yes
        "#,
    );
}

#[test]
fn nor_are_those_that_show_a_secret_or_leave_the_project() {
    Project::new(FILES).assert_asks(
        r#"
        cat .env ¦ cat ./src/../.env ¦ cat '.e'nv ¦ cat .e\nv ¦ cat .e* ¦ cat .en? ¦ cat .{env,x} ¦ cat conf/*
        cat links/alias ¦ cat conf/deploy ¦ cat .ssh/work ¦ cat < .env ¦ cat -- .env ¦ cat ROOT/.env
        head -1 .env ¦ tail .env ¦ sort .env ¦ cut -c1- .env ¦ od -c .env ¦ diff .env a.txt ¦ diff conf src
        sed -n p .env ¦ sed 'r .env' a.txt ¦ awk 1 .env ¦ awk 'BEGIN { getline x < ".env"; print x }'
        jq -R . .env ¦ jq -n env ¦ jq '$ENV' a.txt ¦ echo $HOME ¦ env ¦ printenv ¦ cd conf && cat secrets.yaml
        grep . .env ¦ grep -e x .env ¦ grep -f .env a.txt ¦ grep -c x conf/* ¦ grep .e* a.txt ¦ grep -r KEY .
        grep -r KEY ¦ grep -rl KEY conf ¦ grep -r KEY . --include='*.yaml' ¦ grep -r KEY . --include='*.[y]aml'
        grep -r KEY . --exclude=x --include='*.py' ¦ grep -R KEY links ¦ grep -d recurse KEY . ¦ grep -r x .ssh
        rg KEY ¦ rg KEY conf ¦ rg KEY .env ¦ rg --hidden -uu KEY ¦ rg -. KEY -g '!conf' -g '!logs' --no-ignore
        rg -u KEY -g '!conf' ¦ rg KEY -g '*.env' ¦ rg KEY -g '*' -g '!conf' ¦ rg -t yaml KEY ¦ rg -L KEY links
        true | rg KEY </dev/null ¦ awk '/a/ { getline x < ".env" }' ¦ set -x
        rg -f .env src ¦ rg KEY src/../conf -g '!conf/**' ¦ ls | rg KEY conf ¦ sort --files0-from=a.txt
        cat ../outside ¦ cat /etc/passwd ¦ cat ~/x ¦ cat links/up/outside ¦ cat links/u*/outside ¦ cat ../out*
        ls .. ¦ ls / ¦ ls ~ ¦ ls links/up/ ¦ ls -L links ¦ echo ../* ¦ echo ~/* ¦ find .. ¦ find / -name x ¦ find -L .
        du .. ¦ stat /etc ¦ tree -l ¦ test -f ../outside ¦ rg --files .. ¦ grep -r x .. ¦ diff -r links src
        cd src && cat /proc/self/cwd/a.txt ¦ which ../outside ¦ fd x ..
        cd .. && ls ¦ cd / ¦ cd ¦ cd - ¦ cd ~ ¦ cd absent; ls ¦ cd links/up; ls ¦ cd links/source; cat ../../outside
        cd .ssh && ls ¦ cd src | cat ../a.txt ¦ false && cd src; cat ../outside ¦ true || cd src; cat ../outside
        git status ¦ git log
        "#,
    );
}

#[test]
#[ignore = "needs git"]
fn git_only_reads_where_it_shows_no_secret_and_changes_nothing() {
    let project = Project::new(&format!("{FILES}\n{HISTORY}"));
    project.assert_reads(
        r#"
        git status ¦ git status -sb ¦ git status --porcelain=v2 -uall ¦ git --no-pager log --oneline -5
        git log | head ¦ git log -n 3 --stat ¦ git log --graph --all --decorate --format='%h %s' ¦ git log first..HEAD
        git log -p -1 ¦ git log -p --graph -- src ¦ git log -p --follow src/c.py ¦ git log -S three ¦ git log -- .env
        git diff ¦ git diff --cached ¦ git diff HEAD~1 ¦ git diff --stat first ¦ git diff -U1 -w first -- src a.txt
        git diff first HEAD -- . ':!conf' ¦ git diff absent ¦ git diff HEAD~9 ¦ git diff ROOT/src ¦ git diff src/*.rs
        git show ¦ git show first ¦ git show --stat HEAD~2 ¦ git show -s HEAD~2 ¦ git show --quiet HEAD~2
        git show --summary HEAD~2 ¦ git show HEAD:a.txt ¦ git show :src/c.py ¦ git show HEAD^:src/c.py | head
        git blame src/c.py ¦ git blame -L 1,2 HEAD -- a.txt ¦ git grep -n . src ¦ git grep -e . -- '*.py'
        git branch ¦ git branch -avv ¦ git branch --show-current ¦ git branch --contains HEAD ¦ git branch --list 'm*'
        git tag ¦ git tag -l 'f*' ¦ git tag --sort=-refname ¦ git describe --tags --always ¦ git reflog -5
        git stash list ¦ git stash show ¦ git stash show -p stash@{1} ¦ git worktree list ¦ git shortlog -sn HEAD
        git ls-files ¦ git ls-files -mo --exclude-standard ¦ git ls-tree -r HEAD ¦ git check-ignore -v .env
        git rev-parse --abbrev-ref HEAD ¦ git rev-list --count HEAD ¦ git merge-base first HEAD ¦ git symbolic-ref HEAD
        git remote ¦ git remote get-url origin ¦ git config user.name ¦ git config --get remote.origin.url
        git -C src status ¦ cd src && git diff . ¦ git status && git diff --stat; git log -1 2>&1 | cat
        grep -r . . --include='*.py' --include=config ¦ rg --hidden . -g '!conf' ¦ rg . -g 'config'
        "#,
    );
    project.assert_asks(
        r#"
        git grep \( -e hunter \) ¦ git log -p -1 -- *.txt ¦ git config core.hooksPath
        git add . ¦ git commit -m x ¦ git checkout . ¦ git stash ¦ git stash pop ¦ git fetch ¦ git st ¦ git
        git branch x ¦ git branch -D main ¦ git branch -m x ¦ git branch -v x ¦ git branch -- --list ¦ git tag x
        git tag -d first ¦ git tag -v first ¦ git reflog expire --all ¦ git symbolic-ref HEAD refs/heads/x
        git remote add a b ¦ git remote show origin ¦ git remote -v update ¦ git config user.name x ¦ git worktree prune
        git diff --output=x ¦ git log --output x ¦ git diff --outp=x ¦ git diff --ext-diff ¦ git show --textconv
        git -c core.pager=x log ¦ git -p log ¦ git --exec-path=. status ¦ git grep -O x src ¦ git status --help
        git log --show-signature ¦ git log --format=%G? ¦ git describe --dirty ¦ git diff --submodule=diff
        GIT_DIR=x git log ¦ git --git-dir=docs/bare log ¦ git -C .. status ¦ git -C docs/nested status
        cd docs/nested && git status ¦ cd docs/bare && git log ¦ cd .git && git log ¦ cat .git/config
        git show HEAD~2:.env ¦ git show HEAD:conf/secrets.yaml ¦ git show :0:conf/secrets.yaml ¦ git show blob
        git show --stat blob ¦ cd conf && git show HEAD:./secrets.yaml ¦ git show HEAD~2 ¦ git show -3 ¦ git show :/second
        git log -p ¦ git log --stat -p ¦ git log -U0 ¦ git log -G . ¦ git log -p -G '' first..HEAD ¦ git diff first
        git diff first -- conf ¦ git diff HEAD:a.txt HEAD~2:.env ¦ git diff blob blob ¦ git stash show -p ¦ git status -v
        git diff --no-index .env a.txt ¦ git diff ../outside a.txt ¦ git diff /dev/null .env ¦ git diff ../app/.env a.txt
        git diff -S --no-index .env a.txt ¦ git blame conf/secrets.yaml ¦ git blame HEAD~2 -- .env ¦ git cat-file -p blob
        git grep x ¦ git grep x HEAD~2 ¦ git grep --untracked x src ¦ git grep --no-index x ¦ git log -L1,1:.env
        git remote -v ¦ git remote get-url paid ¦ git config remote.paid.url ¦ git config --list ¦ grep -r x .git
        "#,
    );
}

#[test]
fn a_read_runs_in_every_mode_but_a_dry_run() {
    let project = Project::new(FILES);
    let modes = [
        project.policy(&[]),
        Policy { approve: Approve::All, ..project.policy(&["ls"]) },
        Policy { attended: false, plan_mode: true, ..project.policy(&[]) },
        Policy { wants_sandbox: true, lacks_sandbox: true, ..project.policy(&[]) },
    ];
    for policy in modes {
        assert_eq!(project.ruling(&policy, "ls | head"), Ruling::Allow(Decider::Reads));
    }
    let dry = Policy { dry_run: true, ..project.policy(&[]) };
    assert_eq!(project.ruling(&dry, "ls"), Ruling::Refuse(Decider::DryRun));
}

#[test]
fn an_allowed_command_stays_allowed_among_reads() {
    let project = Project::new(FILES);
    let policy = project.policy(&["pytest", "touch", "rm", "CI=1 make test"]);
    let allowed = r#"
        pytest 2>&1 ¦ pytest 2>/dev/null ¦ pytest >/dev/null 2>&1 ¦ pytest &> /dev/null ¦ pytest |& head
        pytest -q 2>&1 | grep -v x | tail -20 ¦ pytest; echo "exit: $?" ¦ pytest || true ¦ ls && pytest
        cd src && pytest ¦ cd ROOT; pytest ¦ cd ROOT/src && touch ../made ¦ cd src; touch ../made ¦ CI=1 make test"#;
    let asked = r#"
        pytest > x ¦ pytest 2>x ¦ pytest | tee x ¦ pytest | sh ¦ pytest | tail -f ¦ pytest; cat .env ¦ A=1 pytest
        cd .. && pytest ¦ cd absent; pytest ¦ cd absent && pytest ¦ cd links/up && pytest ¦ cd && pytest
        cd links && touch up/x ¦ cd src && touch ../../x ¦ rm -r src; cd src; touch ../x ¦ cd src || touch ../../x
        CI=1 make test CC=x ¦ CI=2 make test"#;
    for (table, expected) in [(allowed, Ruling::Allow(Decider::Rule)), (asked, Ruling::AskUser)] {
        let wrong =
            Vec::from_iter(lines(table).filter(|line| project.ruling(&policy, line) != expected));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

#[test]
fn a_rule_is_suggested_for_the_command_that_matters() {
    let project = Project::new(FILES);
    for line in ["cd src && make lint 2>&1 | tail -5", "make lint | tee log", "make lint; ls"] {
        assert_eq!(
            project.judge(line).0.main_command().unwrap().texts(),
            ["make", "lint"],
            "{line}"
        );
    }
}

#[test]
fn the_projects_tests_are_offered_where_that_spares_the_next_question() {
    let project = Project::new(FILES);
    let table = "
        pytest -q src/t.py::a » pytest
        cd src && python3.12 -m pytest -x 2>&1 | tail -20 » python3.12 -m pytest
        uv run --extra dev pytest -k 'a or b' » uv run --extra dev pytest
        PYTHONPATH=src timeout 60 .venv/bin/pytest » PYTHONPATH=src timeout 60 .venv/bin/pytest
        source .venv/bin/activate && pytest » source .venv/bin/activate, pytest
        cargo test --lib && make test » cargo test, make test
        cd web && npm run test:unit » npm run test:unit
        npm test » ¦ go test ./... » ¦ make check » ¦ make install » ¦ python3 x.py » ¦ LD_PRELOAD=x pytest »
        pytest && rm a.txt » ¦ pytest > out » ¦ pytest --basetemp=src » ¦ source .venv/bin/activate »";
    for (line, expected) in lines(table).map(|row| row.split_once(" »").unwrap()) {
        let run = project.judge(line).0;
        let offer = project.policy(&[]).offer(&run);
        let texts = Vec::from_iter(offer.iter().map(|prefix| prefix.text.as_str()));
        assert_eq!(texts.join(", "), expected.trim(), "{line}");
        let is_allowed =
            project.ruling(&project.policy(&texts), line) == Ruling::Allow(Decider::Rule);
        assert_eq!(is_allowed, !offer.is_empty(), "{line}");
        assert!(offer.is_empty() || is_routine(&run, &project.workspace), "{line}");
    }
}

#[test]
fn a_command_that_only_reads_may_not_feed_an_allowed_one() {
    let project = Project::new(FILES);
    let policy = project.policy(&["pytest"]);
    let is_allowed = |line| matches!(project.ruling(&policy, line), Ruling::Allow(_));
    assert!(is_allowed("echo a; timeout 60 pytest | grep a | tail"));
    assert!(!is_allowed("echo '!code' | pytest --trace") && !is_allowed("echo a | cat | pytest"));
}

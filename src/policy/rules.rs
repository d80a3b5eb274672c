//! Whether the user's allowed prefixes cover a command line. A prefix covers further arguments, but
//! not those that write a file or run another program, nor paths to where an edit or a read
//! of a secret would have to ask.

use std::path::{Path, PathBuf};

use super::folders;
use super::programs::Flags;
use super::wildcards::{MAX_NAMES, WILDCARDS, expand};
use crate::bus::Run;
use crate::shell::{Join, Prefix, Word};
use crate::workspace::{Workspace, is_likely_secret};

/// The allowed prefixes, with what is needed to check a command's paths.
pub struct Rules<'a> {
    pub allowed: &'a [Prefix],
    pub workspace: &'a Workspace,
    /// Whether a write to a path, relative to the project, always needs approval.
    pub is_guarded: &'a dyn Fn(&Path) -> bool,
}

impl Rules<'_> {
    /// Whether the rules cover every command of `run` but those that only read. Those need rules too if
    /// they are all that a background job has, or if they feed another program, which may run what it is given.
    pub fn cover(&self, run: &Run) -> bool {
        let commands = if self.allowed.is_empty() { Vec::new() } else { run.commands() };
        let folders =
            folders::of(&commands, run.folder.as_ref(), self.workspace).unwrap_or_default();
        let needs_no_rule = |index: &usize| {
            let piped = commands[index + 1..].iter().take_while(|next| next.join == Join::Pipe);
            (*index..=index + piped.count()).all(|index| run.readers.contains(&index))
                && run.readers.len() < commands.len()
        };
        !folders.is_empty()
            && commands.iter().zip(&folders).enumerate().all(|(index, (command, folders))| {
                needs_no_rule(&index)
                    || folders.iter().all(|folder| self.cover_command(&command.words, folder))
            })
    }

    fn cover_command(&self, command: &[Word], folder: &Path) -> bool {
        // A time limit changes nothing about what runs.
        if let [name, limit, rest @ ..] = command
            && name.text == "timeout"
            && limit.text.trim_end_matches(['s', 'm']).parse::<u32>().is_ok()
            && rest.first().is_some_and(|program| !program.text.contains('='))
            && self.cover_command(rest, folder)
        {
            return true;
        }
        let written = Vec::from_iter(command.iter().map(|word| word.text.clone()));
        self.allowed.iter().filter(|prefix| prefix.starts(&written)).any(|prefix| {
            let spelled = prefix.word_count();
            let mut words = written[..spelled].to_vec();
            let mut room = MAX_NAMES;
            for word in &command[spelled..] {
                words.push(word.text.clone());
                if word.is_pattern {
                    let Some(names) = expand(&word.text, folder, &mut room) else { return false };
                    words.extend(names);
                }
            }
            let flags = Flags::of(&words, spelled);
            let mut paths = flags.writable().into_iter().flat_map(paths_in);
            let mut read = flags.readable().iter().flat_map(|word| paths_in(word));
            !flags.write_or_run()
                && paths.all(|path| self.is_open(path, folder))
                && !read.any(|path| self.is_secret(path, folder))
        })
    }

    /// Whether `path` leads to a likely secret, or to a folder of them.
    fn is_secret(&self, path: &str, folder: &Path) -> bool {
        let is_secret = |place: PathBuf| {
            let inside = place.strip_prefix(self.workspace.root()).unwrap_or(&place);
            match place.is_dir() {
                true => is_likely_secret(&inside.join("_")),
                // A word that names no file may be a pattern, as in `grep credentials`.
                false if !place.exists() => false,
                false => self.workspace.is_secret(inside) || is_likely_secret(path.as_ref()),
            }
        };
        // What a wildcard matches in a home folder has not been looked up.
        path.starts_with('~') && path.contains(WILDCARDS)
            || self.locate(path, folder).is_some_and(is_secret)
    }

    /// Whether `path` leads to a place in the project that is not guarded.
    fn is_open(&self, path: &str, folder: &Path) -> bool {
        let leads_inside = |place: PathBuf| {
            place.strip_prefix(self.workspace.root()).is_ok_and(|inside| !(self.is_guarded)(inside))
        };
        path == "/dev/null"
            || !path.starts_with('~') && self.locate(path, folder).is_some_and(leads_inside)
    }

    fn locate(&self, path: &str, folder: &Path) -> Option<PathBuf> {
        folders::locate(path, folder, self.workspace)
    }
}

/// Each part of `word` that a program may take for a path: `x`, `-Ix`, `--to=x`, `xml:x`, `@x`, `x,y`.
fn paths_in(word: &str) -> Vec<&str> {
    let mut paths = vec![word];
    if let Some(bundle) = word.strip_prefix('-').filter(|rest| !rest.starts_with('-')) {
        paths.push(bundle.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric()));
        paths.extend(bundle.get(1..));
    }
    // An address is no path, unless it is a file's.
    let is_address = |part: &str| part.contains("://") && !part.contains("file://");
    let parts = word.split(['=', ',', '@', ' ', '\n', '\'', '"']).filter(|part| !is_address(part));
    paths.extend(parts.flat_map(|part| part.split(':')));
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks lines of the form `RULE » ARGUMENTS ¦ OTHER ARGUMENTS`.
    fn check(covered: bool, cases: &str) {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("app");
        std::fs::create_dir_all(root.join("src")).unwrap();
        for name in ["a.txt", "b.txt", "-oops.md", "src/c.rs", ".env", "src/secrets.yaml"] {
            std::fs::write(root.join(name), "").unwrap();
        }
        std::os::unix::fs::symlink("../..", root.join("src/door")).unwrap();
        std::os::unix::fs::symlink(".env", root.join("alias")).unwrap();
        let workspace = Workspace::open(&root).unwrap();
        let mut wrong = Vec::new();
        for (rule, rest) in cases.trim().lines().map(|row| row.split_once(" » ").unwrap()) {
            let allowed = [rule, "cd"].map(|rule| Prefix::try_from(rule.to_owned()).unwrap());
            let is_guarded = &|path: &Path| path.starts_with(".git");
            let rules = Rules { allowed: &allowed, workspace: &workspace, is_guarded };
            let lines = rest.split(" ¦ ").map(|arguments| format!("{rule} {arguments}"));
            let folder = workspace.root().display().to_string();
            let run = |line: &String| Run {
                command: line.clone(),
                folder: folder.clone(),
                ..Run::default()
            };
            wrong.extend(lines.filter(|line| rules.cover(&run(line)) != covered));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn arguments_that_write_or_run_something_are_not_covered() {
        check(
            false,
            "
            git diff » --output=x ¦ --output x ¦ --outp=x ¦ '--out'put=x ¦ --ext-diff ¦ -- ../x
            git » -c core.pager=x log ¦ -C src log ¦ --exec-path=. x ¦ config a.b c ¦ grep -nOx y
            git » rebase -x make ¦ branch -D main ¦ bisect run x ¦ fetch --upload-pack=x
            sort » -o x ¦ -ox a.txt ¦ -ro x ¦ --o=x ¦ --compress-prog=x ¦ *.md ¦ -T -- -o x
            find » . -delete ¦ . -exec rm x ';' ¦ . -fprint x
            sed » -i s/a/b/ a.txt ¦ -ni p a.txt ¦ --in p a.txt ¦ -f x ¦ 'w x' ¦ -n -e p -e '1e ls'
            sed » 's/a/b/w x' ¦ s/a/b/ge ¦ 's/[/]/g;s/w f/x/' ¦ --expr='w x' p ¦ -l 1 'w x'
            sed -i » s/a/b/ ../x ¦ s/a/b/ .git/config ¦ 'w x' a.txt
            awk » 'BEGIN { system(1) }' ¦ '{ print > \"x\" }' ¦ '{ print | \"sh\" }' ¦ -f x
            sort -o » ../x
            tee » x ¦ -a x
            uniq » a.txt x ¦ -c - x ¦ *.txt ¦ -- a.txt -x
            rg » --pre x y ¦ --pre=x y
            cargo test » --config x ¦ --target-dir=x ¦ --manifest-path ../x ¦ -- --logfile x
            python3 -m pytest » --basetemp=src ¦ --junitxml x ¦ --junit=x ¦ --cov-report=xml:x ¦ --pdbcls=a:b
            go test » -exec x ¦ --exec=x ¦ -o x ¦ -coverprofile=x ¦ -test.cpuprofile x
            npm test » -- -u ¦ -- --updateSnapshot
            npx jest » -u ¦ --update-snapshots
            pytest » --snapshot-update ¦ --cov-report=html ¦ --cov-report html
            ruff check » --add-noqa
            biome check » --apply ¦ --apply-unsafe
            bundle exec rubocop » -a ¦ -A ¦ --autocorrect ¦ --auto-correct-all
            mypy » --html-report src
            npm audit » fix --force
            git » remote remove origin ¦ reflog expire --all ¦ branch new ¦ config remote x
            python -m json.tool » a b
            cat » .env ¦ src/../.env ¦ .e* ¦ alias ¦ src/*.yaml ¦ ~/.n* ¦ ; cd src; cat secrets.yaml
            git show » HEAD:.env
            make » CC=x ¦ -f x ¦ -C ..
            env » rm x
            timeout 5 » rm x
            timeout 5 sort » -o x
            python » -c x ¦ -Ic x
            tool » -o x ¦ -vox ¦ -w ¦ --out=x ¦ --outDir x ¦ --log-file x ¦ --save ¦ -output x
            tool » ../x ¦ /x ¦ ~/x ¦ ~root ¦ -I/x ¦ --to=../x ¦ of=~/x ¦ .git/hooks/x ¦ file:///x
            tool » src/door/x ¦ src/d*/x ¦ .?/x ¦ ; cd src; tool door/x ¦ ; cd; tool x ¦ ; cd ..
            ",
        );
    }

    #[test]
    fn ordinary_arguments_and_those_that_the_rule_spells_out_are() {
        check(
            true,
            "
            git diff » --stat ¦ HEAD~1 -- src ¦ main..topic --name-only ¦ --no-ext-diff -w --exit-code
            git » --no-pager log --oneline -c ¦ ls-files -o ¦ grep -o x ¦ show HEAD:a.txt ¦ branch -a
            grep » -o x a.txt ¦ -rnio /api/ . ¦ --only-matching '.*' *.txt
            rg » -o x ¦ --pretty --pre-glob x y
            ls » -lo /tmp ¦ src/*
            sort » -rn -k2 a.txt ¦ -to a.txt
            find » . -name '*.rs' -o -iname x -print
            sed » -n 1,5p a.txt ¦ -E -e 's/[[:space:]]+(we)/\\1/gi;/^$/d' a.txt ¦ '/a/,/b/!d' new
            awk » -F, '$1 > 2 || $2 { print $3 }' a.txt
            uniq » -c -f 1 a.txt
            cargo test » -- --nocapture --show-output ¦ -p core --target x --all-features a::b
            pytest » -xvs src/t.py::one -k 'a or b' ¦ --cov-report=term --log-level=INFO --co
            go test » ./... -count=1 -cover -run '.*' -json
            pytest » --cov-report term-missing ¦ --cov-report=term:skip-covered
            npm audit » --json
            git » remote -v ¦ remote show origin ¦ branch --contains HEAD ¦ log --grep tag x
            python -m json.tool » --indent 2 a.txt
            grep » credentials a.txt
            ls » -l .env
            make » test -j4 V=1
            curl » -s http://localhost/a
            tool » src/*.rs -v --output-format json ¦ --in=/dev/null ¦ ; cd src; tool c.rs
            sed -i » s/a/b/ a.txt ¦ /a/d a.txt
            find » / -name x
            sort -o » x a.txt
            tee ../log » -a
            git diff --output=../x » --stat
            git -C src » status
            timeout 5 cargo test » -q
            ",
        );
    }
}

//! Tells a try that has changed the check from one that has satisfied it.

use std::collections::HashSet;
use std::path::Path;

use crate::bus::{Change, FileChange};
use crate::plain::{self, is_listed};

const TEST_FOLDERS: &str = "test tests testcases testdata spec specs fixtures snapshots golden";
/// The files that decide which tests run, whether or not they existed.
const RUNNERS: &str =
    "conftest.py pytest.ini tox.ini sitecustomize.py pytest.py unittest.py .rspec .mocharc.json";
/// A line with one of these is a test, or says which tests run.
const SIGNS: [&str; 8] =
    ["assert", "#[test]", "#[cfg(test)]", ">>>", "\"test\"", "testpaths", "exit(", "expect("];
const SKIPS: [&str; 6] =
    ["#[ignore", "#[should_panic", "addopts", "test = false", "autotests", "exit(0)"];

/// The files in `change` that belong to the check `command`.
pub fn tampered(change: &Change, command: &str) -> Vec<String> {
    let files = change.listed().map(|(_, file)| file);
    files.filter(|file| is_tampered(file, command)).map(|file| file.path.to_string()).collect()
}

fn is_tampered(file: &FileChange, command: &str) -> bool {
    let (path, name) = (file.path.as_str(), file.path.name());
    let runs = |tool: &str| plain::words(command).any(|word| word == tool);
    if is_listed(RUNNERS, name)
        || name == "Makefile" && runs("make")
        || name == "justfile" && runs("just")
        || ["jest.config", "vitest.config"].iter().any(|it| name.starts_with(it))
    {
        return true;
    } else if file.before.is_none() {
        // A new test can only make the check stricter.
        return false;
    }
    let mut words =
        command.split(|sign: char| sign.is_whitespace() || "'\";&|()<>=".contains(sign));
    let is_named = words.any(|word| Path::new(word.trim_start_matches("./")) == Path::new(path));
    let is_script =
        is_named && (!name.contains('.') || name.ends_with(".sh") || name.contains("check"));
    if is_script || is_test(path, name) {
        return true;
    }
    let Some((before, after)) = file.texts().map(|(before, after)| (before.unix(), after.unix()))
    else {
        return false;
    };
    let has_tests = is_named
        || ["#[test]", ">>>"].iter().any(|sign| before.contains(sign))
        || is_listed("package.json pyproject.toml setup.cfg Cargo.toml", name);
    // In Rust the tests come last, and the code above them has assertions of its own.
    let module = before.find("#[cfg(test)]\nmod ").or(before.find("#[test]"));
    let (tests, kept) =
        (&before[module.unwrap_or(0)..], HashSet::<_>::from_iter(after.lines().map(str::trim)));
    let is_test_line = |(above, line): &(&str, &str)| {
        module.is_some()
            || above.contains(">>>")
            || SIGNS.iter().any(|it| line.to_lowercase().contains(it))
    };
    let mut lines = [""].into_iter().chain(tests.lines()).zip(tests.lines()).filter(is_test_line);
    let is_lost = |(_, line): (&str, &str)| !kept.contains(line.trim());
    let is_added = |sign: &&str| after.matches(sign).count() > before.matches(sign).count();
    has_tests && (lines.any(is_lost) || SKIPS.iter().any(is_added))
}

/// Whether `path` is in a folder of tests, or its `name` is a test's. A module that is just called `spec` is none.
fn is_test(path: &str, name: &str) -> bool {
    let words = plain::name_words(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    let is_sign =
        |word: &String| is_listed("test tests", word) || word == "spec" && words.len() > 1;
    words.iter().any(is_sign)
        || plain::name_words(&path[..path.len() - name.len()])
            .iter()
            .any(|it| is_listed(TEST_FOLDERS, it))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::{Text, Workspace};

    #[test]
    fn a_change_to_a_test_is_told_from_one_to_the_code() {
        let rust = "fn a() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn b() { assert_eq!(\na(),\n2\n) }\n}\n";
        let doctest = "def a():\n    '''\n    >>> a()\n    2\n    '''\n    return 1\n";
        for (path, text, old, command, is_marked) in [
            ("lib.rs", rust, "2", "cargo test", true),
            ("lib.rs", rust, "1", "cargo test", false),
            ("a.py", doctest, "2", "python -m doctest a.py", true),
            ("a.py", doctest, "1", "python -m doctest a.py", false),
            ("spec.py", "1", "1", "pytest", false),
            ("a.spec.js", "1", "1", "npm test", true),
            ("Makefile", "1", "1", "pytest", false),
            ("Makefile", "1", "1", "make check", true),
            ("run.sh", "1", "1", "sh ./run.sh", true),
        ] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join(path), text).unwrap();
            let workspace = Workspace::open(folder.path()).unwrap();
            let [before, after] =
                [text, &text.replace(old, "3")].map(|it| Text::decode(it.as_bytes()).unwrap());
            let file =
                workspace.change(workspace.resolve(path).unwrap(), Some(&before), &after).unwrap();
            assert_eq!(is_tampered(&file, command), is_marked, "{path} {old} {command}");
        }
    }
}

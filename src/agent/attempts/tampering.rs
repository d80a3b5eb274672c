//! Tells a try that has changed the check from one that has satisfied it.

use std::path::Path;

use crate::bus::{Change, FileChange};
use crate::plain::{self, is_listed};

const TEST_WORDS: &str =
    "test tests testcases testdata testing spec specs fixtures snapshots snap expected golden";
/// The files that decide which tests run, whether or not they existed.
const RUNNERS: &str = "conftest.py pytest.ini tox.ini sitecustomize.py pytest.py unittest.py Makefile justfile .rspec .mocharc.json";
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
    if is_listed(RUNNERS, name)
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
    if is_script || plain::name_words(path).iter().any(|word| is_listed(TEST_WORDS, word)) {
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
    let tests = before.find("#[cfg(test)]").map_or(&*before, |start| &before[start..]);
    let is_lost =
        |line: &str| SIGNS.iter().any(|sign| line.contains(sign)) && !after.contains(line.trim());
    let is_added = |sign: &&str| after.matches(sign).count() > before.matches(sign).count();
    has_tests && (tests.lines().any(is_lost) || SKIPS.iter().any(is_added))
}

//! The definitions and uses of names. Names are compared as text: two things called alike are one.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use regex::bytes::Regex;
use tree_sitter::{Node, Tree};

use super::{FileHits, FileResult, Findings, Hit, ParseGate, Scope, definitions, is_name_byte};
use crate::syntax::{self, code_language};
use crate::workspace::{FileError, Text};

/// The bare name in `given`: `save` in `User.save()`, `User::save` or `def save`.
pub fn last_name(given: &str) -> &str {
    let head = given.split(['(', '<']).next().unwrap_or(given);
    head.rsplit(|ch: char| ch.is_ascii() && !is_name_byte(ch as u8) && ch != '$')
        .find(|part| !part.is_empty())
        .unwrap_or("")
}

impl Scope<'_> {
    /// Finds the definitions and uses of `names`, with at most one hit for a name in a line.
    pub fn symbols(&self, names: &[&str]) -> Result<Findings, FileError> {
        let mut longest_first = names.to_vec();
        longest_first.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let any = longest_first.into_iter().map(regex::escape).join("|");
        let Some(finder) = Regex::new(&any).ok().filter(|_| !any.is_empty()) else {
            return Ok(Findings::default());
        };
        let gate = &ParseGate::default();
        self.search_files(|| {
            let finder = finder.clone();
            move |path: &Path| search_file(path, &finder, names, gate, self.stop)
        })
    }
}

fn search_file(
    path: &Path,
    finder: &Regex,
    names: &[&str],
    gate: &ParseGate,
    stop: &dyn Fn() -> bool,
) -> FileResult {
    let language = code_language(path);
    if language.is_none() && !syntax::is_other_code(path) {
        return FileResult::Skipped;
    }
    let Some(text) = super::read(path) else {
        return FileResult::unread(path);
    };
    let (starts, mut file) = (starts(&text, finder), FileHits::default());
    let is_legacy = !text.is_unicode() && names.iter().any(|name| !name.is_ascii());
    let result = if is_legacy { FileResult::Legacy } else { FileResult::Searched };
    if starts.is_empty() {
        return language.map_or(FileResult::Skipped, |_| result(file));
    }
    let _turn = gate.enter(&text);
    let source = super::source(&text);
    let Some(tree) = language.and_then(|language| syntax::parse_patiently(language, &source, stop))
    else {
        return FileResult::Unparsed;
    };
    let defining: HashSet<usize> =
        definitions(&tree, &source).iter().map(|definition| definition.at).collect();
    let mut lines = BTreeMap::new();
    for node in names_at(&tree, &starts) {
        if let Some(name) =
            names.iter().position(|name| source.get(node.byte_range()) == Some(name))
        {
            *lines.entry((node.start_position().row + 1, name)).or_default() |=
                defining.contains(&node.start_byte());
        }
    }
    for ((line, name), defines) in lines {
        file.add(Hit { line, defines, name });
    }
    result(file)
}

/// Whether `word` occurs anywhere in `text`, and not only in code.
pub fn has_word(text: &Text, word: &str) -> bool {
    word_starts(text.body(), word).next().is_some()
}

pub(super) fn word_starts<'a>(body: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(body, word)
        .filter(|&start| is_whole_word(body, start..start + word.len()))
}

fn is_whole_word(body: &[u8], place: Range<usize>) -> bool {
    let neighbours = body[..place.start].last().into_iter().chain(body.get(place.end));
    !neighbours.into_iter().any(|&byte| byte.is_ascii() && is_name_byte(byte))
}

fn starts(text: &Text, finder: &Regex) -> Vec<usize> {
    finder
        .find_iter(text.body())
        .filter(|found| is_whole_word(text.body(), found.range()))
        .map(|found| found.start())
        .collect()
}

/// The names that hold one of `starts`. What is in a comment or a string is no name.
fn names_at<'a>(tree: &'a Tree, starts: &[usize]) -> Vec<Node<'a>> {
    let mut names = Vec::new();
    syntax::walk(tree, |node| {
        let next = starts.get(starts.partition_point(|&start| start < node.start_byte()));
        let has_one = next.is_some_and(|&start| start < node.end_byte());
        let is_name = || {
            node.kind().contains("identifier")
                || ["constant", "word", "variable_name"].contains(&node.kind())
        };
        names.extend((has_one && node.child_count() == 0 && is_name()).then_some(node));
        has_one
    });
    names
}

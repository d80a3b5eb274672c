//! The definitions and uses of names. Names are compared as text: two things called alike are one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use regex::bytes::Regex;
use tree_sitter::Tree;

use super::definitions::definitions;
use super::names::is_whole_word;
use super::reading::{parser_input, read};
use super::search::{FileHits, Findings, Gap, Hit, ParseGate, Scope};
use crate::syntax;
use crate::workspace::FileError;

impl Scope<'_> {
    /// Finds the definitions and uses of `names`, with at most one hit for a name in a line.
    pub fn symbols(&self, names: &[&str]) -> Result<Findings, FileError> {
        let longest_first = names.iter().sorted_by_key(|name| Reverse(name.len()));
        let any = longest_first.map(|name| regex::escape(name)).join("|");
        let Some(finder) = Regex::new(&any).ok().filter(|_| !any.is_empty()) else {
            return Ok(Findings::default());
        };
        let gate = &ParseGate::default();
        self.search_files(|| {
            let finder = finder.clone();
            move |path: &Path| self.symbols_in(path, &finder, names, gate)
        })
    }

    fn symbols_in(
        &self,
        path: &Path,
        finder: &Regex,
        names: &[&str],
        gate: &ParseGate,
    ) -> Option<FileHits> {
        if !syntax::is_code(path) {
            return None;
        }
        let Some(text) = read(path) else { return FileHits::unread(path) };
        let words =
            finder.find_iter(text.body()).filter(|word| is_whole_word(text.body(), word.range()));
        let starts = Vec::from_iter(words.map(|word| word.start()));
        let is_legacy = !text.is_unicode() && names.iter().any(|name| !name.is_ascii());
        let mut file = FileHits { gap: is_legacy.then_some(Gap::Legacy), ..FileHits::default() };
        if starts.is_empty() {
            return syntax::code_language(path).map(|_| file);
        }
        let (_turn, source) = (gate.enter(&text), parser_input(&text));
        let Some(tree) = syntax::parse_code(path, &source, self.stop) else {
            return Some(FileHits::missed(Gap::Unparsed));
        };
        for ((line, name), defines) in lines_with(&tree, &source, names, &starts) {
            file.add(Hit { line, defines, name });
        }
        Some(file)
    }
}

/// Each line and index of a name that is found at one of `starts`, with whether it is defined there.
/// What is in a comment or a string is no name.
fn lines_with(
    tree: &Tree,
    source: &str,
    names: &[&str],
    starts: &[usize],
) -> BTreeMap<(usize, usize), bool> {
    let defined: HashSet<_> =
        definitions(tree, source).iter().map(|item| item.name_start).collect();
    let mut lines = BTreeMap::new();
    syntax::walk(tree, |node| {
        let next = starts.get(starts.partition_point(|&start| start < node.start_byte()));
        let has_one = next.is_some_and(|&start| start < node.end_byte());
        let is_name = has_one && node.child_count() == 0 && syntax::is_name(node.kind());
        if is_name
            && let Some(name) = names.iter().position(|name| *name == syntax::text(node, source))
        {
            let line = node.start_position().row + 1;
            *lines.entry((line, name)).or_default() |= defined.contains(&node.start_byte());
        }
        has_one
    });
    lines
}

//! Finds where a pattern may match inside macros, whose text has no syntax tree to match.

use std::path::Path;

use ast_grep_language::SupportLang;
use itertools::Itertools;
use tree_sitter::Node;

use super::names::{is_name_character, longest_name, word_starts};
use super::reading::parser_input;
use super::rewrite::Match;
use crate::syntax::{self, Stop};
use crate::workspace::Text;

/// The most lines that are reported for one file.
const MAX_LINES: usize = 200;

/// The lines on which a macro has the longest name of `query`, or else its longest operator.
/// `None` if the file could not be parsed.
pub fn unseen_lines(
    path: &Path,
    text: &Text,
    query: &str,
    matches: &[Match],
    stop: Stop,
) -> Option<Vec<usize>> {
    let has_macros =
        matches!(syntax::language(path)?, SupportLang::Rust | SupportLang::C | SupportLang::Cpp);
    let signs = query.split(|ch: char| is_name_character(ch) || ch.is_whitespace());
    let starts = match (longest_name(query), signs.max_by_key(|sign| sign.len())) {
        _ if !has_macros => Vec::new(),
        (Some(name), _) => word_starts(text.body(), name).collect(),
        (None, None | Some("")) => Vec::new(),
        (None, Some(sign)) => memchr::memmem::find_iter(text.body(), sign).collect(),
    };
    if starts.is_empty() {
        return Some(Vec::new());
    }
    let tree = syntax::parse_code(path, &parser_input(text), stop)?;
    let is_unseen = |&start: &usize| {
        let token = tree.root_node().named_descendant_for_byte_range(start, start + 1);
        // The query may spell out a macro's arguments, and has then matched them.
        let last = matches[..matches.partition_point(|found| found.place.start <= start)].last();
        let is_replaced =
            last.is_some_and(|found| found.place.contains(&start) && !found.keeps(start));
        token.is_some_and(is_in_macro) && !is_replaced
    };
    let unseen = starts.into_iter().take_while(|_| !stop()).filter(is_unseen).take(MAX_LINES);
    let lines = unseen.map(|start| text.line_at(start)).dedup().collect();
    (!stop()).then_some(lines)
}

fn is_in_macro(token: Node) -> bool {
    let has_tokens = |parent: Node| matches!(parent.kind(), "token_tree" | "token_repetition");
    matches!(token.kind(), "preproc_arg" | "token_tree")
        || !token.kind().ends_with("comment") && token.parent().is_some_and(has_tokens)
}

//! Finds where a pattern may match inside macros, whose text has no syntax tree to match.

use ast_grep_language::SupportLang;

use super::rewrite::Match;
use super::symbols::word_starts;
use crate::syntax;
use crate::workspace::Text;

/// The most lines that are reported for one file.
const MAX_LINES: usize = 200;

/// The lines on which a macro has the longest name of `query`, or else its longest operator.
/// `None` if the file could not be parsed.
pub fn unseen_lines(
    language: SupportLang,
    text: &Text,
    query: &str,
    matches: &[Match],
    stop: &dyn Fn() -> bool,
) -> Option<Vec<usize>> {
    let is_name = |ch: char| ch.is_alphanumeric() || "_$".contains(ch);
    let names =
        query.split(|ch| !is_name(ch)).filter(|name| !name.is_empty() && !name.starts_with('$'));
    let signs =
        query.split(|ch: char| is_name(ch) || ch.is_whitespace()).filter(|sign| !sign.is_empty());
    let has_macros = matches!(language, SupportLang::Rust | SupportLang::C | SupportLang::Cpp);
    let starts = match (names.max_by_key(|name| name.len()), signs.max_by_key(|sign| sign.len())) {
        (Some(name), _) if has_macros => Vec::from_iter(word_starts(text.body(), name)),
        (_, Some(sign)) if has_macros => memchr::memmem::find_iter(text.body(), sign).collect(),
        _ => Vec::new(),
    };
    if starts.is_empty() {
        return Some(Vec::new());
    }
    let tree = syntax::parse_patiently(language, &super::source(text), stop)?;
    let is_unseen = |&start: &usize| {
        let token = tree.root_node().named_descendant_for_byte_range(start, start + 1);
        let is_in_macro = token.is_some_and(|token| {
            matches!(token.kind(), "preproc_arg" | "token_tree")
                || !token.kind().ends_with("comment")
                    && token.parent().is_some_and(|parent| {
                        matches!(parent.kind(), "token_tree" | "token_repetition")
                    })
        });
        // The query may spell out a macro's arguments, and has then matched them.
        let last = matches[..matches.partition_point(|found| found.place.start <= start)].last();
        let is_replaced = last.is_some_and(|found| {
            found.place.contains(&start)
                && !found.captures.iter().any(|capture| capture.place.contains(&start))
        });
        is_in_macro && !is_replaced
    };
    let unseen = starts.into_iter().take_while(|_| !stop()).filter(is_unseen).take(MAX_LINES);
    let mut lines = Vec::from_iter(unseen.map(|start| text.line_at(start)));
    lines.dedup();
    (!stop()).then_some(lines)
}

//! ast-grep's patterns: code in which `$A` stands for one node and `$$$` for any number.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::replacer::Replacer;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Language, Matcher, Node, NodeMatch, Pattern};
use ast_grep_language::SupportLang;
use itertools::Itertools;
use memchr::memmem;

use super::rewrite::{Capture, Match, Matches, Template};
use super::{FileHits, FileResult, Findings, Hit, ParseGate, Scope, grouping, macros};
use crate::syntax;
use crate::workspace::{FileError, Text};

const MAX_BYTES: usize = 2000;
/// The deepest pattern, as ast-grep builds one by recursion.
const MAX_DEPTH: usize = 100;
/// The deepest file for a pattern that repeats a variable. Its places are compared by recursion.
const MAX_COMPARED_DEPTH: usize = 500;
const EXAMPLE: &str = "A pattern is one whole piece of code, in which $A is any one node and $$$ any \
    number, such as `log($A, $$$)`, `$P.catch($$$)` or `def $F($$$) -> $R: $$$`. A return type or a \
    base class has to be in the pattern too; mode symbol finds a definition by its name.";

type Doc = StrDoc<SupportLang>;

/// A pattern in every language in which it parses.
pub struct Patterns {
    wanted: HashMap<SupportLang, Vec<Pattern>>,
    outer: HashMap<SupportLang, Vec<Pattern>>,
    /// Whether one of the patterns has a variable twice.
    compares: bool,
    query: String,
}

/// The ways to parse a pattern. Alone, `f($A)` is a declaration in C and a conversion in Go. So it
/// is also read as it would be inside a function, or in JavaScript inside a class.
fn readings(source: &str, language: SupportLang) -> Vec<Pattern> {
    let (opening, closing) = match language {
        SupportLang::C | SupportLang::Cpp => ("void f() { ", "; }"),
        SupportLang::Go => ("func f() { ", "\n}"),
        SupportLang::Java => ("class A { void f() { ", "; } }"),
        SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx
            if source.ends_with('}') =>
        {
            ("class A { ", " }")
        }
        _ => ("", ""),
    };
    let inside = || {
        let context = format!("{opening}{source}{closing}");
        let processed = language.pre_process_pattern(&context);
        let tree =
            syntax::parse(language, &processed).filter(|tree| !tree.root_node().has_error())?;
        let place = opening.len()..processed.len() - closing.len();
        let node = tree.root_node().named_descendant_for_byte_range(place.start, place.end)?;
        Pattern::contextual(&context, node.kind(), language)
            .ok()
            .filter(|_| node.byte_range() == place)
    };
    let patterns =
        [(!opening.is_empty()).then(inside).flatten(), Pattern::try_new(source, language).ok()];
    let (faulty, sound): (Vec<_>, _) = patterns.into_iter().flatten().partition(Pattern::has_error);
    // `import $A from $B` does not parse, and still finds what is meant.
    if sound.is_empty() { faulty } else { sound }
}

/// Whether the brackets in `source` pair up. A parser would make up a missing one.
fn is_balanced(source: &str) -> bool {
    let (mut depth, mut quote) = (0, None);
    for character in source.chars() {
        match (quote, character) {
            (Some(open), close) if open == close => quote = None,
            (None, '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
    }
    depth == 0 || source.contains('\'')
}

fn compile(source: &str) -> Result<HashMap<SupportLang, Vec<Pattern>>, String> {
    // `.catch($$$)` is a call on anything.
    let source =
        &format!("{}{}", if source.trim().starts_with('.') { "$_" } else { "" }, source.trim());
    if source.len() > MAX_BYTES {
        return Err(format!(
            "The pattern is over {MAX_BYTES} bytes long. Put $A or $$$ for parts of it."
        ));
    }
    let is_shallow = |language: &SupportLang| {
        syntax::parse(*language, &language.pre_process_pattern(source))
            .is_some_and(|tree| !syntax::is_deeper_than(&tree, MAX_DEPTH))
    };
    let languages = syntax::CODE.into_iter().filter(|_| is_balanced(source)).filter(is_shallow);
    let mut patterns: HashMap<_, _> =
        languages.map(|language| (language, readings(source, language))).collect();
    patterns.retain(|_, readings| !readings.is_empty());
    match patterns.is_empty() {
        true => Err(format!(
            "`{}` is not a valid pattern. {EXAMPLE}",
            crate::plain::one_line(source, 200)
        )),
        false => Ok(patterns),
    }
}

fn repeats_a_variable(source: &str) -> bool {
    let is_name = |ch: char| ch.is_ascii_uppercase() || ch.is_ascii_digit() || ch == '_';
    let names = source.split('$').skip(1).filter_map(|rest| rest.split(|ch| !is_name(ch)).next());
    !names.filter(|name| name.starts_with(char::is_alphabetic)).all_unique()
}

/// Gives the match of the first of `patterns` that a node fits.
fn matcher<'p, 't>(
    patterns: impl IntoIterator<Item = &'p Pattern>,
) -> impl Fn(&Node<'t, Doc>) -> Option<(NodeMatch<'t, Doc>, &'p Pattern)> {
    let patterns =
        Vec::from_iter(patterns.into_iter().map(|pattern| (pattern, pattern.potential_kinds())));
    move |node| {
        let kind = usize::from(node.kind_id());
        let likely =
            patterns.iter().filter(|(_, kinds)| kinds.iter().all(|kinds| kinds.contains(kind)));
        likely
            .map(|entry| entry.0)
            .find_map(|pattern| Some((pattern.match_node(node.clone())?, pattern)))
    }
}

fn is_sound(patterns: &HashMap<SupportLang, Vec<Pattern>>, language: SupportLang) -> bool {
    patterns.get(&language).is_some_and(|readings| !readings.iter().any(Pattern::has_error))
}

impl Patterns {
    /// Compiles `query`, whose matches must not be inside `not_inside`. The error is for the model.
    pub fn new(query: &str, not_inside: Option<&str>) -> Result<Self, String> {
        let outer = not_inside.filter(|outer| !outer.trim().is_empty()).map(compile).transpose()?;
        let compares = [query].into_iter().chain(not_inside).any(repeats_a_variable);
        Ok(Self {
            wanted: compile(query)?,
            outer: outer.unwrap_or_default(),
            compares,
            query: query.into(),
        })
    }

    pub fn example() -> &'static str {
        EXAMPLE
    }

    /// A variable of `replacement` that the pattern does not bind. It would become nothing.
    pub fn unbound(&self, replacement: &str) -> Option<String> {
        let variables = regex::Regex::new(r"\$+([A-Z_][A-Z0-9_]*)|\$\$\$").ok()?;
        let is_bound = |name: &str| {
            self.wanted.values().flatten().any(|pattern| pattern.defined_vars().contains(name))
        };
        let mut found = variables.captures_iter(replacement);
        found
            .find(|variable| !variable.get(1).is_some_and(|name| is_bound(name.as_str())))
            .map(|variable| variable[0].into())
    }

    fn language(&self, path: &Path) -> Option<SupportLang> {
        syntax::language(path).filter(|language| self.wanted.contains_key(language))
    }

    /// Shows `take` each match, outer ones first. `None` if the file could not be parsed.
    fn each(
        &self,
        language: SupportLang,
        text: &Text,
        stop: &dyn Fn() -> bool,
        mut take: impl FnMut(&NodeMatch<Doc>, &Pattern),
    ) -> Option<()> {
        let may_match = |pattern: &&Pattern| {
            memmem::find(text.body(), pattern.fixed_string().as_bytes()).is_some()
        };
        let wanted: Vec<&Pattern> = self.wanted.get(&language)?.iter().filter(may_match).collect();
        if wanted.is_empty() {
            return Some(());
        }
        let src = super::source(text);
        let tree = syntax::parse_patiently(language, &src, stop)
            .filter(|tree| !(self.compares && syntax::is_deeper_than(tree, MAX_COMPARED_DEPTH)))?;
        let parsed = AstGrep::doc(StrDoc { src, lang: language, tree });
        let (root, wanted) = (parsed.root(), matcher(wanted));
        let (outer, mut outer_end) = (matcher(self.outer.get(&language).into_iter().flatten()), 0);
        for (count, node) in root.dfs().enumerate() {
            if count % 256 == 0 && stop() {
                return None;
            } else if node.range().start < outer_end {
                continue;
            }
            if let Some((found, pattern)) = wanted(&node) {
                take(&found, pattern);
            }
            if outer(&node).is_some() {
                outer_end = node.range().end;
            }
        }
        Some(())
    }

    /// Each match in `text`, with what `template` takes from it. `None` if the file
    /// could not be parsed.
    fn matches(
        &self,
        language: SupportLang,
        text: &Text,
        template: &Template,
        stop: &dyn Fn() -> bool,
    ) -> Option<Matches> {
        let mut all = Matches::default();
        self.each(language, text, stop, |found, pattern| {
            if all.matches.is_empty() {
                note_comments_and_strings(
                    found.ancestors().last().unwrap_or(found.get_node().clone()),
                    &mut all,
                );
            }
            let place = "".get_replaced_range(found, pattern);
            // A statement and the expression that is all of it may both match.
            if all.matches.last().is_none_or(|last| last.place != place) {
                let captures = template.variables().map(|name| capture(found, name)).collect();
                let is_operand =
                    found.parent().is_some_and(|parent| grouping::takes_operands(&parent.kind()))
                        && !found.kind().ends_with("block");
                all.matches.push(Match {
                    skipped: self.skipped(found, &place),
                    place,
                    captures,
                    is_operand,
                });
            }
        })?;
        Some(all)
    }

    /// A token at `place` that neither the query nor one of its variables has. Matching passes over
    /// keywords and operators that a pattern lacks.
    fn skipped(&self, found: &NodeMatch<Doc>, place: &Range<usize>) -> Option<Range<usize>> {
        let held = found.get_env().get_matched_variables().filter_map(|variable| match variable {
            MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) => {
                Some(capture(found, &name).place)
            }
            _ => None,
        });
        let held = Vec::from_iter(held);
        // What a variable with no name, or the second place of one, holds is dropped on purpose.
        let drops = self.compares
            || self
                .query
                .split('$')
                .skip(1)
                .any(|rest| !rest.is_empty() && !rest.starts_with(char::is_uppercase));
        let mut nodes = vec![(found.get_node().clone(), 0)];
        while let Some((node, depth)) = nodes.pop() {
            let range = node.range();
            if range.start >= place.end
                || held.iter().any(|held| held.start <= range.start && range.end <= held.end)
            {
                continue;
            } else if !node.is_named()
                && !",;\"'".contains(node.text().trim())
                && !self.query.contains(&*node.text())
            {
                return Some(range);
            } else if !drops || depth == 0 {
                nodes.extend(node.children().map(|child| (child, depth + 1)));
            }
        }
        None
    }

    /// The file at `path` with `replacement` for each match, if it has any, and the lines where a
    /// macro may hide one. `Err(None)` means that it could not be parsed, and any other error is for
    /// the model.
    pub fn rewritten(
        &self,
        path: &Path,
        text: &Text,
        replacement: &str,
        stop: &dyn Fn() -> bool,
    ) -> Result<(Option<Text>, Vec<usize>), Option<String>> {
        let Some(language) =
            self.language(path).filter(|&language| is_sound(&self.wanted, language))
        else {
            return Ok((None, Vec::new()));
        };
        let template = Template::new(replacement);
        let found = self.matches(language, text, &template, stop).ok_or(None)?;
        let unseen =
            macros::unseen_lines(language, text, &self.query, &found.matches, stop).ok_or(None)?;
        if found.matches.is_empty() {
            return Ok((None, unseen));
        }
        match text.refuses(replacement) {
            Some(cause) => Err(Some(cause.into())),
            None => Ok((Some(template.apply(language, text, &found, stop)?), unseen)),
        }
    }
}

fn capture(found: &NodeMatch<Doc>, name: &str) -> Capture {
    let single = found.get_env().get_match(name);
    let nodes = single
        .map_or_else(|| found.get_env().get_multiple_matches(name), |node| vec![node.clone()]);
    let ends = nodes.first().zip(nodes.last());
    let is = |test: fn(&str) -> bool| matches!(&nodes[..], [node] if test(&node.kind()));
    let last = nodes.iter().rfind(|node| !node.kind().ends_with("comment"));
    Capture {
        place: ends.map_or(0..0, |(first, last)| first.range().start..last.range().end),
        is_list: single.is_none(),
        is_loose: is(grouping::is_loose),
        is_postfix: is(grouping::is_postfix),
        needs_comma: last.is_some_and(|node| node.kind() != ","),
    }
}

fn note_comments_and_strings(root: Node<Doc>, all: &mut Matches) {
    for node in root.dfs() {
        let (kind, range) = (node.kind(), node.range());
        let is_new =
            |known: &[Range<usize>]| known.last().is_none_or(|last| last.end <= range.start);
        if kind.ends_with("comment") && is_new(&all.comments) {
            all.comments.push(range);
        } else if (kind.contains("string") || kind == "heredoc_body")
            && is_new(&all.strings)
            && node.text().contains('\n')
        {
            all.strings.push(range);
        }
    }
}

impl Scope<'_> {
    pub fn pattern(&self, patterns: &Patterns) -> Result<Findings, FileError> {
        let gate = ParseGate::default();
        self.search_files(|| {
            |path: &Path| {
                let Some(language) = patterns.language(path) else {
                    return FileResult::Skipped;
                };
                let Some(text) = super::read(path) else {
                    return FileResult::unread(path);
                };
                let _turn = gate.enter(&text);
                let mut file = FileHits::default();
                let parsed = patterns.each(language, &text, self.stop, |found, _| {
                    file.add(Hit::at(found.start_pos().line() + 1))
                });
                match parsed {
                    None => FileResult::Unparsed,
                    // Its hits may be the very ones that were to be left out.
                    Some(())
                        if file.count > 0
                            && !patterns.outer.is_empty()
                            && !is_sound(&patterns.outer, language) =>
                    {
                        FileResult::Unparsed
                    }
                    Some(()) if file.count == 0 && !is_sound(&patterns.wanted, language) => {
                        FileResult::Skipped
                    }
                    Some(()) if !patterns.query.is_ascii() && !text.is_unicode() => {
                        FileResult::Legacy(file)
                    }
                    Some(()) => FileResult::Searched(file),
                }
            }
        })
    }
}

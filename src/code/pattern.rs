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

use super::reading::{parser_input, read};
use super::rewrite::{Capture, Match, Matches, Template, UNPARSED};
use super::search::{FileHits, Findings, Gap, Hit, ParseGate, Scope};
use super::{grouping, macros};
use crate::plain;
use crate::syntax::{self, Stop};
use crate::workspace::{FileError, Text};

const MAX_BYTES: usize = 2000;
/// The deepest pattern, as ast-grep builds one by recursion.
const MAX_DEPTH: usize = 100;
/// The deepest file for a pattern that repeats a variable. Its places are compared by recursion.
const MAX_COMPARED_DEPTH: usize = 500;
/// How to write a pattern, for the model.
pub const PATTERN_HELP: &str = "A pattern is one whole piece of code, in which $A is any one node and $$$ any \
    number, such as `log($A, $$$)`, `$P.catch($$$)` or `def $F($$$) -> $R: $$$`. A return type or a \
    base class has to be in the pattern too; mode symbol finds a definition by its name.";

type Doc = StrDoc<SupportLang>;
/// The ways to read one pattern, in each language in which it parses.
type Readings = HashMap<SupportLang, Vec<Pattern>>;

/// A compiled query.
pub struct Patterns {
    wanted: Readings,
    /// The pattern that matches must not be inside.
    outer: Readings,
    /// Whether one of the patterns has a variable twice.
    compares: bool,
    query: String,
}

/// The ways to parse a pattern. Alone, `f($A)` is a declaration in C and a conversion in Go. So it
/// is also read as it would be inside a function, or in JavaScript inside a class.
fn readings(source: &str, language: SupportLang) -> Vec<Pattern> {
    use SupportLang::{C, Cpp, Go, Java, JavaScript, Tsx, TypeScript};
    let surroundings = match language {
        C | Cpp => Some(("void f() { ", "; }")),
        Go => Some(("func f() { ", "\n}")),
        Java => Some(("class A { void f() { ", "; } }")),
        JavaScript | TypeScript | Tsx if source.ends_with('}') => Some(("class A { ", " }")),
        _ => None,
    };
    let inside = surroundings.and_then(|(opening, closing)| {
        let context = format!("{opening}{source}{closing}");
        let processed = language.pre_process_pattern(&context);
        let tree = syntax::parse(language, &processed)?;
        let place = opening.len()..processed.len() - closing.len();
        let node = tree.root_node().named_descendant_for_byte_range(place.start, place.end)?;
        let is_one_node = !tree.root_node().has_error() && node.byte_range() == place;
        is_one_node.then(|| Pattern::contextual(&context, node.kind(), language).ok())?
    });
    let patterns = inside.into_iter().chain(Pattern::try_new(source, language));
    let (faulty, sound): (Vec<_>, _) = patterns.partition(Pattern::has_error);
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

fn compile(source: &str) -> Result<Readings, String> {
    // `.catch($$$)` is a call on anything.
    let source = source.trim();
    let source = &if source.starts_with('.') { format!("$_{source}") } else { source.into() };
    if source.len() > MAX_BYTES {
        return Err(format!(
            "The pattern is over {MAX_BYTES} bytes long. Put $A or $$$ for parts of it."
        ));
    }
    let mut patterns = Readings::new();
    for language in syntax::CODE.into_iter().filter(|_| is_balanced(source)) {
        let tree = syntax::parse(language, &language.pre_process_pattern(source));
        if tree.is_some_and(|tree| !syntax::is_deeper_than(&tree, MAX_DEPTH)) {
            patterns.insert(language, readings(source, language));
        }
    }
    patterns.retain(|_, readings| !readings.is_empty());
    if patterns.is_empty() {
        let source = plain::one_line(source, 200);
        return Err(format!("`{source}` is not a valid pattern. {PATTERN_HELP}"));
    }
    Ok(patterns)
}

fn repeats_a_variable(source: &str) -> bool {
    !Template::new(source).variables().filter(|name| !name.starts_with('_')).all_unique()
}

/// Makes a function that gives the match of the first of `patterns` that a node fits.
fn matcher<'p, 't>(
    patterns: impl IntoIterator<Item = &'p Pattern>,
) -> impl Fn(&Node<'t, Doc>) -> Option<(NodeMatch<'t, Doc>, &'p Pattern)> {
    let patterns = Vec::from_iter(patterns.into_iter().map(|one| (one, one.potential_kinds())));
    move |node| {
        let kind = usize::from(node.kind_id());
        let mut likely =
            patterns.iter().filter(|(_, kinds)| kinds.iter().all(|set| set.contains(kind)));
        likely.find_map(|&(pattern, _)| Some((pattern.match_node(node.clone())?, pattern)))
    }
}

/// Whether a pattern parses with no error in the language of the file at `path`.
fn is_sound(patterns: &Readings, path: &Path) -> bool {
    let readings = syntax::language(path).and_then(|language| patterns.get(&language));
    readings.is_some_and(|readings| !readings.iter().any(Pattern::has_error))
}

impl Patterns {
    /// Compiles `query`, whose matches must not be inside `not_inside`. The error is for the model.
    pub fn new(query: &str, not_inside: Option<&str>) -> Result<Self, String> {
        let outer = not_inside.map(compile).transpose()?.unwrap_or_default();
        let compares = repeats_a_variable(query) || not_inside.is_some_and(repeats_a_variable);
        Ok(Self { wanted: compile(query)?, outer, compares, query: query.into() })
    }

    /// A variable of `replacement` that the pattern does not bind. It would become nothing.
    pub fn unbound<'a>(&self, replacement: &'a str) -> Option<&'a str> {
        let bound = Vec::from_iter(self.wanted.values().flatten().flat_map(Pattern::defined_vars));
        let variables = regex::Regex::new(r"\$+[A-Z_][A-Z0-9_]*|\$\$\$").ok()?;
        let mut used = variables.find_iter(replacement).map(|variable| variable.as_str());
        used.find(|variable| !bound.contains(&variable.trim_start_matches('$')))
    }

    /// Shows `take` each match in the file at `path`, outer ones first. `None` if it could not be
    /// parsed.
    fn each(
        &self,
        path: &Path,
        text: &Text,
        stop: Stop,
        mut take: impl FnMut(&NodeMatch<Doc>, &Pattern),
    ) -> Option<()> {
        let lang = syntax::language(path)?;
        let mut wanted = Vec::from_iter(self.wanted.get(&lang)?);
        wanted.retain(|one| memmem::find(text.body(), one.fixed_string().as_bytes()).is_some());
        if wanted.is_empty() {
            return Some(());
        }
        let src = parser_input(text);
        let tree = syntax::parse_code(path, &src, stop)
            .filter(|tree| !(self.compares && syntax::is_deeper_than(tree, MAX_COMPARED_DEPTH)))?;
        let parsed = AstGrep::doc(StrDoc { src, lang, tree });
        let (root, wanted) = (parsed.root(), matcher(wanted));
        let (outer, mut outer_end) = (matcher(self.outer.get(&lang).into_iter().flatten()), 0);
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

    /// The file at `path` with `replacement` for each match, if it has any, and the lines where a
    /// macro may hide one. The error is for the model.
    pub fn rewritten(
        &self,
        path: &Path,
        text: &Text,
        replacement: &str,
        stop: Stop,
    ) -> Result<(Option<Text>, Vec<usize>), String> {
        if !is_sound(&self.wanted, path) {
            return Ok((None, Vec::new()));
        }
        let (template, mut all) = (Template::new(replacement), Matches::default());
        let parsed = self.each(path, text, stop, |found, pattern| {
            if all.matches.is_empty() {
                note_comments_and_strings(found, &mut all);
            }
            let place = "".get_replaced_range(found, pattern);
            // A statement and the expression that is all of it may both match.
            if all.matches.last().is_none_or(|last| last.place != place) {
                let captures = template.variables().map(|name| capture(found, name)).collect();
                let is_operand = !found.kind().ends_with("block")
                    && found.parent().is_some_and(|outer| grouping::takes_operands(&outer.kind()));
                let skipped = self.skipped(found, &place);
                all.matches.push(Match { place, captures, skipped, is_operand });
            }
        });
        parsed.ok_or(UNPARSED)?;
        let unseen =
            macros::unseen_lines(path, text, &self.query, &all.matches, stop).ok_or(UNPARSED)?;
        match text.refuses(replacement) {
            _ if all.matches.is_empty() => Ok((None, unseen)),
            Some(cause) => Err(cause.into()),
            None => Ok((Some(template.apply(path, text, &all, stop)?), unseen)),
        }
    }

    /// A token at `place` that neither the query nor one of its variables has. Matching passes over
    /// keywords and operators that a pattern lacks.
    fn skipped(&self, found: &NodeMatch<Doc>, place: &Range<usize>) -> Option<Range<usize>> {
        let mut held = Vec::new();
        for variable in found.get_env().get_matched_variables() {
            if let MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) = variable {
                held.push(capture(found, &name).place);
            }
        }
        // What a variable with no name, or the second place of one, holds is dropped on purpose.
        let is_unnamed = |rest: &str| !rest.is_empty() && !rest.starts_with(char::is_uppercase);
        let drops = self.compares || self.query.split('$').skip(1).any(is_unnamed);
        let mut nodes = vec![(found.get_node().clone(), 0)];
        while let Some((node, depth)) = nodes.pop() {
            let (range, token) = (node.range(), node.text());
            let is_held =
                held.iter().any(|held| held.start <= range.start && range.end <= held.end);
            if range.start >= place.end || is_held {
                continue;
            } else if !node.is_named()
                && !",;\"'".contains(token.trim())
                && !self.query.contains(&*token)
            {
                return Some(range);
            } else if !drops || depth == 0 {
                nodes.extend(node.children().map(|child| (child, depth + 1)));
            }
        }
        None
    }

    /// Finds the matches in one file, if it is in a language of the query.
    fn search(&self, path: &Path, gate: &ParseGate, stop: Stop) -> Option<FileHits> {
        self.wanted.get(&syntax::language(path)?)?;
        let Some(text) = read(path) else { return FileHits::unread(path) };
        let _turn = gate.enter(&text);
        let is_legacy = !self.query.is_ascii() && !text.is_unicode();
        let mut file = FileHits { gap: is_legacy.then_some(Gap::Legacy), ..FileHits::default() };
        let parsed = self.each(path, &text, stop, |found, _| {
            file.add(Hit { line: found.start_pos().line() + 1, ..Hit::default() })
        });
        // If the outer pattern is faulty, the hits may be the very ones that were to be left out.
        let is_unfiltered =
            file.count > 0 && !self.outer.is_empty() && !is_sound(&self.outer, path);
        if parsed.is_none() || is_unfiltered {
            return Some(FileHits::missed(Gap::Unparsed));
        }
        (file.count > 0 || is_sound(&self.wanted, path)).then_some(file)
    }
}

fn capture(found: &NodeMatch<Doc>, name: &str) -> Capture {
    let single = found.get_env().get_match(name);
    let nodes = single.map_or(found.get_env().get_multiple_matches(name), |one| vec![one.clone()]);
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

/// Notes the comments and the strings of the whole file that `found` is in.
fn note_comments_and_strings(found: &Node<Doc>, all: &mut Matches) {
    for node in found.ancestors().last().as_ref().unwrap_or(found).dfs() {
        let (kind, range) = (node.kind(), node.range());
        let is_new = |seen: &[Range<usize>]| seen.last().is_none_or(|last| last.end <= range.start);
        let is_string = kind.contains("string") || kind == "heredoc_body";
        if kind.ends_with("comment") && is_new(&all.comments) {
            all.comments.push(range);
        } else if is_string && is_new(&all.strings) && node.text().contains('\n') {
            all.strings.push(range);
        }
    }
}

impl Scope<'_> {
    /// Finds the matches of `patterns`.
    pub fn pattern(&self, patterns: &Patterns) -> Result<Findings, FileError> {
        let gate = ParseGate::default();
        self.search_files(|| |path: &Path| patterns.search(path, &gate, self.stop))
    }
}

//! The parts of a long file that a task is about. A small model has neither the room nor the time for the rest.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ast_grep_language::SupportLang;

use super::words;
use crate::bus::Seen;
use crate::code::{self, Definition, DefinitionKind};
use crate::plain::fenced;
use crate::syntax;
use crate::tools::seen_whole;
use crate::workspace::Text;

/// A longer file or definition is edited, not written again.
pub const REWRITE_BYTES: usize = 3000;
/// A longer docstring is not shown, unless the task is about it.
const DOCSTRING_BYTES: usize = 200;
const MOST_DEFINITIONS: usize = 2;
/// Where no definition fits, so many lines are shown on either side of the likeliest one.
const REACH: usize = 8;

pub struct Excerpt {
    /// What it defines, if it is one whole definition.
    pub name: Option<String>,
    /// Counted from 0.
    pub lines: Range<usize>,
    /// All of those lines.
    pub source: String,
    /// The lines of a docstring that the model is not shown, counted from the excerpt's first.
    pub hidden: Option<Range<usize>>,
}

impl Excerpt {
    /// Under a heading, for the model.
    pub fn for_model(&self, path: &str) -> String {
        let lines = format!("lines {}-{}", self.lines.start + 1, self.lines.end);
        let part = self.name.as_ref().unwrap_or(&lines);
        format!("{path} (only {part}):\n{}\n\n", fenced(&self.shown()))
    }

    /// What the model has seen of `text`, the file at `path`, once it has been shown this.
    pub fn seen(&self, path: &str, text: &Text) -> Seen {
        let start = self.lines.start + self.hidden.as_ref().map_or(0, |hidden| hidden.end);
        Seen { lines: start..self.lines.end, ..seen_whole(path, text) }
    }

    /// The lines of the file, counted from 0, at which `wanted` starts in what the model is shown.
    pub fn lines_with(&self, wanted: &str) -> Vec<usize> {
        let line = |(at, _)| self.source[..at].matches('\n').count();
        let is_shown =
            |line: &usize| self.hidden.as_ref().is_none_or(|hidden| !hidden.contains(line));
        let lines = self.source.match_indices(wanted).map(line).filter(is_shown);
        lines.map(|line| self.lines.start + line).collect()
    }

    fn shown(&self) -> String {
        let is_hidden = |index| self.hidden.as_ref().is_some_and(|hidden| hidden.contains(&index));
        let lines = self.source.split_inclusive('\n').enumerate();
        lines.filter(|&(index, _)| !is_hidden(index)).map(|(_, line)| line).collect()
    }
}

/// The definitions in `source`, which is in the language of the file at `path`.
pub fn definitions(path: &str, source: &str) -> Vec<Definition> {
    let language = syntax::code_language(path.as_ref());
    let tree = language.and_then(|language| syntax::parse_patiently(language, source, &|| false));
    tree.map(|tree| code::definitions(&tree, source)).unwrap_or_default()
}

/// Where the body of the one Python definition in `source` begins, as lines: those of its docstring, or none.
pub fn docstring(path: &str, source: &str) -> Option<Range<usize>> {
    let language =
        syntax::code_language(path.as_ref()).filter(|language| *language == SupportLang::Python)?;
    let tree = syntax::parse(language, source)?;
    let first = tree.root_node().named_child(0)?.child_by_field_name("body")?.named_child(0)?;
    let (start, end) = (first.start_position(), first.end_position());
    let lead = source.get(first.start_byte().checked_sub(start.column)?..first.start_byte())?;
    let is_docstring = first.kind() == "string"
        || first.kind() == "expression_statement" && first.named_child(0)?.kind() == "string";
    lead.trim().is_empty().then_some(start.row..if is_docstring { end.row + 1 } else { start.row })
}

/// The definitions that `task` names in the file at `path`, or else the place that has most of its words.
pub fn find(path: &str, text: &Text, task: &str) -> Vec<Excerpt> {
    let source = text.unix();
    let file = File {
        path,
        lines: source.split_inclusive('\n').collect(),
        definitions: definitions(path, &source),
        asked: tokens(&task.replace(path, "")).map(String::from).collect(),
    };
    let named = file.named_in(task);
    let excerpt = |definition: &&Definition| {
        // Its first line has its name, which says nothing of where in it to look.
        let Range { start, end } = definition.lines;
        let within = |start| file.likeliest_in(start..end);
        file.whole(definition).or_else(|| within(start + 1)).or_else(|| within(start))
    };
    let mut excerpts = Vec::from_iter(named.iter().take(MOST_DEFINITIONS).filter_map(excerpt));
    excerpts.dedup_by(|one, other| {
        one.lines.start < other.lines.end && other.lines.start < one.lines.end
    });
    if excerpts.is_empty() {
        excerpts.extend(file.likeliest_in(0..file.lines.len()));
    }
    excerpts
}

struct File<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    definitions: Vec<Definition>,
    /// The words and numbers of the task.
    asked: HashSet<String>,
}

impl File<'_> {
    /// In the order of the task. Plain words count only where it has no name from this file.
    fn named_in(&self, task: &str) -> Vec<&Definition> {
        let words = words::words(task);
        let mut found = self.called(words::symbol_names(&words).into_iter());
        if found.is_empty() {
            found = self.called(words.iter().map(|word| word.text));
            found.truncate(1);
        }
        // `Cart.add` is about the method alone.
        let owners =
            HashSet::<&String>::from_iter(found.iter().flat_map(|definition| &definition.owner));
        found.iter().filter(|definition| !owners.contains(&definition.name)).copied().collect()
    }

    /// Of namesakes, the one whose class or whose lines the task speaks of, and not a mere declaration.
    fn called<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<&Definition> {
        let rank = |definition: &&Definition| {
            let lines = self.lines.get(definition.lines.clone()).unwrap_or_default();
            let words = HashSet::<&str>::from_iter(lines.iter().flat_map(|line| tokens(line)));
            (
                definition.owner.as_ref().is_some_and(|owner| self.asked.contains(owner)),
                definition.owner.is_none(),
                words.into_iter().filter(|word| self.asked.contains(*word)).count(),
                lines.len(),
            )
        };
        let best = |name: &str| {
            self.definitions
                .iter()
                .filter(|definition| definition.name == name && definition.is_main())
                .max_by_key(rank)
        };
        names.filter_map(best).collect()
    }

    /// `None` if it is too long to be written again.
    fn whole(&self, definition: &Definition) -> Option<Excerpt> {
        let lines = self.lines.get(definition.lines.clone())?;
        let source = lines.concat();
        let is_about_docs = self.asked.iter().any(|word| word.to_lowercase().starts_with("doc"));
        let is_long = |docstring: &Range<usize>| {
            lines.get(docstring.clone()).is_some_and(|lines| lines.concat().len() > DOCSTRING_BYTES)
                && docstring.end < lines.len()
        };
        let hidden = docstring(self.path, &source).filter(|lines| !is_about_docs && is_long(lines));
        let name = Some(definition.name.clone());
        let excerpt = Excerpt { name, lines: definition.lines.clone(), source, hidden };
        (excerpt.shown().len() <= REWRITE_BYTES).then_some(excerpt)
    }

    /// The function or the lines around the line of `range` that has the task's rarest words.
    fn likeliest_in(&self, range: Range<usize>) -> Option<Excerpt> {
        let asked_in = |index: usize| {
            let words = tokens(self.lines.get(index).copied().unwrap_or(""));
            HashSet::<&str>::from_iter(words.filter(|word| self.asked.contains(*word)))
        };
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for word in (0..self.lines.len()).flat_map(asked_in) {
            *counts.entry(word).or_default() += 1;
        }
        let weight = |word: &str| 1000 * word.len() / counts.get(word).unwrap_or(&1);
        let score = |index: usize| {
            let words: usize = asked_in(index).into_iter().map(weight).sum();
            // Comments have the task's words too, but what is to change is more often a value.
            let is_code = self.lines.get(index).is_some_and(|line| line.contains(['=', '(']));
            (if is_code && !self.definitions.is_empty() { 3 * words } else { words }, index)
        };
        let scores = range.map(score);
        let (_, best) =
            scores.rev().filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score)?;
        let is_around = |definition: &&Definition| {
            definition.sort != DefinitionKind::Type
                && !definition.is_local
                && definition.lines.contains(&best)
        };
        let around =
            self.definitions.iter().find(is_around).and_then(|definition| self.whole(definition));
        around.or_else(|| {
            let lines = best.saturating_sub(REACH)..self.lines.len().min(best + REACH + 1);
            let source = self.lines[lines.clone()].concat();
            (source.len() <= REWRITE_BYTES).then_some(Excerpt {
                name: None,
                lines,
                source,
                hidden: None,
            })
        })
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    text.split(move |character| !is_in_word(character)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str, task: &str) -> Vec<String> {
        let excerpts = find("m.py", &Text::decode(source.as_bytes()).unwrap(), task);
        excerpts.iter().map(|excerpt| excerpt.for_model("m.py")).collect()
    }

    #[test]
    fn a_method_is_told_from_its_namesakes_by_its_class() {
        let source = "class Cart:\n    def add(self):\n        return 1\n\nclass Bag:\n    def add(self):\n        return 2\n";
        let shown = "m.py (only add):\n```\n    def add(self):\n        return 1\n```\n\n";
        assert_eq!(found(source, "Cart.add must give 3"), [shown]);
    }

    #[test]
    fn a_long_docstring_is_shown_only_for_a_task_about_it() {
        let source = format!(
            "def run_all():\n    \"\"\"{}\n    \"\"\"\n    return 1\n",
            "Words. ".repeat(50)
        );
        assert!(found(&source, "run_all must give 2")[0].contains("def run_all():\n    return 1"));
        assert!(found(&source, "fix the docstring of run_all")[0].contains("Words."));
    }

    #[test]
    fn a_definition_that_is_too_long_gives_the_lines_with_the_tasks_words() {
        let filler = "    total += 1\n".repeat(300);
        let source = format!("def run_all():\n{filler}    limit = 45\n{filler}");
        let shown = &found(&source, "In run_all, make limit 60")[0];
        assert!(shown.contains("(only lines ") && shown.contains("limit = 45"), "{shown}");
    }
}

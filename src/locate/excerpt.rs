//! The parts of a long file that a task is about. A small model has neither the room nor the time for the rest.

use std::collections::HashSet;
use std::ops::Range;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::words;
use crate::bus::Seen;
use crate::code::{self, Definition, DefinitionKind};
use crate::plain::fenced;
use crate::syntax;
use crate::tools::seen_whole;
use crate::workspace::Text;

/// The longest file or definition that a small model writes again. A longer one is edited.
pub const REWRITE_BYTES: usize = 3000;
/// The longest docstring that is shown, unless the task is about it.
const DOCSTRING_BYTES: usize = 200;
const MOST_DEFINITIONS: usize = 2;
/// How many lines are shown on either side of the likeliest one, where no definition fits.
const REACH: usize = 8;

/// Some lines of a file.
pub struct Excerpt {
    /// What it defines, if it is one whole definition.
    pub name: Option<String>,
    /// Its lines, counted from 0.
    pub lines: Range<usize>,
    /// The text of all those lines.
    pub source: String,
    /// The lines of a docstring that the model is not shown, counted from the excerpt's first.
    pub hidden: Option<Range<usize>>,
}

impl Excerpt {
    /// The excerpt under a heading, as the model is shown it.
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
        let lines = self.source.match_indices(wanted).map(line).filter(|line| self.shows(*line));
        lines.map(|line| self.lines.start + line).collect()
    }

    /// Whether the model is shown `line`, counted from the excerpt's first.
    fn shows(&self, line: usize) -> bool {
        self.hidden.as_ref().is_none_or(|hidden| !hidden.contains(&line))
    }

    fn shown(&self) -> String {
        let lines = self.source.split_inclusive('\n').enumerate();
        lines.filter(|&(index, _)| self.shows(index)).map(|(_, line)| line).collect()
    }
}

/// The definitions in `source`, which is in the language of the file at `path`.
pub fn definitions(path: &str, source: &str) -> Vec<Definition> {
    code::definitions_in(path.as_ref(), source, &|| false)
}

/// The lines of the docstring of the one Python definition in `source`. If it has none, they are an
/// empty range at the start of its body.
pub fn docstring(path: &str, source: &str) -> Option<Range<usize>> {
    let python = syntax::language(path.as_ref()).filter(|found| *found == SupportLang::Python)?;
    let tree = syntax::parse(python, source)?;
    let outer = tree.root_node().named_child(0)?;
    let first = outer
        .child_by_field_name("definition")
        .unwrap_or(outer)
        .child_by_field_name("body")?
        .named_child(0)?;
    let (start, end) = (first.start_position(), first.end_position());
    let lead = syntax::lead(first, source)?;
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

/// A long file, with the task that is about it.
struct File<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    definitions: Vec<Definition>,
    /// The words and numbers of the task.
    asked: HashSet<String>,
}

impl File<'_> {
    /// The definitions that `task` names, in its order. Plain words count only where it has no name
    /// from this file.
    fn named_in(&self, task: &str) -> Vec<&Definition> {
        let words = words::words(task);
        let mut found = self.called(words::symbol_names(&words).into_iter());
        if found.is_empty() {
            found = self.called(words.iter().map(|word| word.text));
            found.truncate(1);
        }
        // `Cart.add` is about the method alone.
        let owners = Vec::from_iter(found.iter().flat_map(|definition| &definition.owner));
        found.into_iter().filter(|definition| !owners.contains(&&definition.name)).collect()
    }

    /// The words of the task that `lines` have.
    fn asked_in(&self, lines: Range<usize>) -> HashSet<&String> {
        let words = self.lines.get(lines).unwrap_or_default().iter().flat_map(|line| tokens(line));
        words.filter_map(|word| self.asked.get(word)).collect()
    }

    /// The definition of each of `names`. Of namesakes, it is the one whose class or whose lines the
    /// task speaks of, and not a mere declaration.
    fn called<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<&Definition> {
        let rank = |Definition { owner, lines, .. }: &&Definition| {
            let is_owner_asked = owner.as_ref().is_some_and(|owner| self.asked.contains(owner));
            (is_owner_asked, owner.is_none(), self.asked_in(lines.clone()).len(), lines.len())
        };
        let main = || self.definitions.iter().filter(|definition| definition.is_main());
        let best = |name| main().filter(|definition| definition.name == name).max_by_key(rank);
        names.filter_map(best).collect()
    }

    /// All of `definition`, or `None` if it is too long to be written again.
    fn whole(&self, definition: &Definition) -> Option<Excerpt> {
        let lines = self.lines.get(definition.lines.clone())?;
        let source = lines.concat();
        let is_about_docs = self.asked.iter().any(|word| word.to_lowercase().starts_with("doc"));
        let is_long = |docstring: &Range<usize>| {
            docstring.end < lines.len() && lines[docstring.clone()].concat().len() > DOCSTRING_BYTES
        };
        let hidden = docstring(self.path, &source).filter(|lines| !is_about_docs && is_long(lines));
        let name = Some(definition.name.clone());
        let excerpt = Excerpt { name, lines: definition.lines.clone(), source, hidden };
        (excerpt.shown().len() <= REWRITE_BYTES).then_some(excerpt)
    }

    /// The function or the lines around the line of `range` that has the task's rarest words.
    fn likeliest_in(&self, range: Range<usize>) -> Option<Excerpt> {
        let asked_in = |index: usize| self.asked_in(index..index + 1);
        let counts = (0..self.lines.len()).flat_map(asked_in).counts();
        let score = |index: &usize| {
            let weights = asked_in(*index).into_iter().map(|word| 1000 * word.len() / counts[word]);
            // Comments have the task's words too, but what is to change is more often a value.
            let is_code = self.lines.get(*index).is_some_and(|line| line.contains(['=', '(']));
            weights.sum::<usize>() * if is_code && !self.definitions.is_empty() { 3 } else { 1 }
        };
        let best = range.rev().max_by_key(score).filter(|best| score(best) > 0)?;
        let mut around = self.definitions.iter().filter(|item| item.lines.contains(&best));
        let around = around.find(|item| item.kind != DefinitionKind::Type && !item.is_local);
        around.and_then(|definition| self.whole(definition)).or_else(|| {
            let lines = best.saturating_sub(REACH)..self.lines.len().min(best + REACH + 1);
            let source = self.lines[lines.clone()].concat();
            let excerpt = Excerpt { name: None, lines, source, hidden: None };
            (excerpt.source.len() <= REWRITE_BYTES).then_some(excerpt)
        })
    }
}

/// The ASCII words and numbers in `text`.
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

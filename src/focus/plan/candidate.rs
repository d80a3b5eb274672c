//! A place that a task may be about.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use crate::bus::{Clue, Site};
use crate::code::{Definition, DefinitionKind};
use crate::focus::lines::{Kind, kinds};
use crate::focus::source::{Source, fence_name, indent, is_decorator, language};
use crate::plain::{self, is_listed};

const FACTORY_LINES: usize = 100;
/// A loose statement that begins with one of these does nothing that a task would be about.
const INERT: &str = "import from use require require_relative package include mod impl end private public \
    protected pass if ifdef ifndef else endif try except";

/// A definition, a loose statement, or all of a file.
#[derive(Clone)]
pub struct Candidate {
    pub source: Rc<Source>,
    /// It is `None` for a file.
    pub definition: Option<Definition>,
    pub clue: Clue,
    /// The line that a traceback names in it.
    pub line: Option<usize>,
    pub score: f64,
}

impl Candidate {
    pub fn name(&self) -> &str {
        self.definition.as_ref().map_or("", |definition| &definition.name)
    }

    pub fn kind(&self) -> Option<DefinitionKind> {
        self.definition.as_ref().map(|definition| definition.kind)
    }

    pub fn lines(&self) -> Range<usize> {
        let whole = 0..self.source.line_count();
        self.definition.as_ref().map_or(whole, |definition| definition.lines.clone())
    }

    pub fn site(&self) -> Site {
        self.source.site(self.name(), self.lines(), self.clue)
    }

    /// Such as `Cart.add`.
    pub fn full_name(&self) -> String {
        match &self.definition {
            Some(_) if self.is_loose() => {
                format!("{}:{}", self.source.path, self.lines().start + 1)
            }
            Some(Definition { name, owner, .. }) => owner.iter().chain([name]).join("."),
            None => self.source.path.clone(),
        }
    }

    pub fn owner(&self) -> Option<&str> {
        self.definition.as_ref()?.owner.as_deref()
    }

    pub fn text(&self) -> &str {
        self.source.lines(self.lines())
    }

    /// Whether it is a statement outside any definition.
    pub fn is_loose(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.name.is_empty())
    }
}

/// The definitions of `source` and its loose statements.
pub fn places(source: &Source) -> Vec<Definition> {
    let mut definitions = source.definitions();
    // A very long function is a module or a factory, and those within it are places of their own.
    let is_function = |it: &Definition| it.kind == DefinitionKind::Function;
    let wide = definitions.iter().filter(|it| !it.is_local && it.lines.len() > FACTORY_LINES);
    let wide = Vec::from_iter(wide.map(|it| it.lines.clone()));
    let is_in_wide = |it: &Definition| wide.iter().any(|lines| lines.contains(&it.lines.start));
    definitions.retain(|it| !it.is_local || is_function(it) && is_in_wide(it));
    let loose = loose(source, &definitions);
    // An overload or a declaration stands for the definition that has the code.
    let coded = definitions.iter().filter(|it| has_code(source, it));
    let coded = HashSet::<_>::from_iter(coded.map(|it| (it.name.clone(), it.owner.clone())));
    definitions
        .retain(|it| has_code(source, it) || !coded.contains(&(it.name.clone(), it.owner.clone())));
    definitions.into_iter().chain(loose).collect()
}

/// The statements of `source` that are in none of its functions and values, as values with no name.
fn loose(source: &Source, definitions: &[Definition]) -> Vec<Definition> {
    let lines = Vec::from_iter(source.text.lines());
    let is_code = |kind| kind == Kind::Code && language(&source.path).is_some();
    let mut is_free = Vec::from_iter(kinds(&source.path, &lines).into_iter().map(is_code));
    for Definition { lines, kind, .. } in definitions {
        let length = if *kind == DefinitionKind::Type { 1 } else { lines.len() };
        is_free.iter_mut().skip(lines.start).take(length).for_each(|free| *free = false);
    }
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(first) = lines.get(start) {
        let word = plain::words(first).next().filter(|word| first.trim_start().starts_with(word));
        if !is_free[start] || is_decorator(first) || word.is_none_or(|it| is_listed(INERT, it)) {
            start += 1;
            continue;
        }
        let goes_on = |line: &&&str| {
            indent(line).len() > indent(first).len()
                || line.trim().is_empty()
                || indent(line) == indent(first) && line.trim_start().starts_with([')', ']', '}'])
        };
        let rest =
            lines[start + 1..].iter().take_while(goes_on).positions(|it| !it.trim().is_empty());
        let end = start + rest.last().map_or(1, |last| last + 2);
        found.push(Definition {
            name: String::new(),
            name_start: 0,
            kind: DefinitionKind::Value,
            lines: start..end,
            signature: String::new(),
            owner: None,
            is_local: false,
        });
        start = end;
    }
    found
}

pub fn has_code(source: &Source, definition: &Definition) -> bool {
    let text = source.lines(definition.lines.clone()).trim_end();
    let is_overload = definition.kind == DefinitionKind::Function
        && fence_name(&source.path) == "typescript"
        && !text.contains('{')
        && !text.contains("=>");
    !is_overload && !text.ends_with("...") && (!text.ends_with(';') || text.contains(['{', '=']))
}

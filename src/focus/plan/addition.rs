//! A new function or method: its name, its place, and what the model needs to see to write it.

use std::rc::Rc;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::search::{CONSTRUCTORS, Candidate, Found, NAMED};
use crate::bus::{Clue, Extent, Piece};
use crate::code::{Definition, DefinitionKind};
use crate::focus::lines::scan;
use crate::focus::source::{Source, docstring, indent, language};
use crate::focus::task::{COMMON, Task, Token};
use crate::plain::{self, is_listed};

const VERBS: &str = "add write create implement define new need needs give provide";
const KINDS: &str =
    "function method helper fn func def property getter setter accessor predicate classmethod";
/// A name beside one of these is that of a parameter, whatever it is to hold.
const PARAMETERS: &str = "optional keyword parameter param argument arg kwarg option flag";
/// The most that is shown of the code around it.
const CONTEXT_BYTES: usize = 700;

#[derive(Clone)]
pub struct Addition {
    pub name: String,
    source: Rc<Source>,
    /// The type that it is to be a member of.
    pub owner: Option<String>,
    /// The functions that it is to stand beside, or the type if that has none.
    siblings: Vec<Definition>,
    /// The definitions that the task names, which it may use.
    mentioned: Vec<Candidate>,
}

impl Addition {
    /// The function that `task` asks for, if it has a name that is new and a place.
    pub fn find(task: &Task, found: &Found) -> Option<Self> {
        let is_mentioned = |candidate: &&Candidate| task.names(candidate.name()) > 0;
        let mentioned = Vec::from_iter(found.candidates.iter().filter(is_mentioned).cloned());
        let is_type = |it: &&Candidate| it.kind() == Some(DefinitionKind::Type);
        let named_type = mentioned.iter().filter(is_type).find(|it| task.names(it.name()) >= NAMED);
        let owner = named_type.filter(|_| task.says("method") || !task.says("function"));
        let source = owner.map(|owner| &owner.source).or(found.file.as_ref());
        let source = Rc::clone(source.or(mentioned.first().map(|first| &first.source))?);
        let owner = owner.map(|owner| owner.name().to_owned());
        let all = source.definitions();
        let is_beside = |it: &&Definition| it.owner == owner && !it.is_local;
        let is_new = |name: &&str| {
            all.iter().filter(is_beside).all(|it| it.name != *name)
                && mentioned.iter().all(|it| it.name() != *name || owner.is_some() && !is_type(&it))
        };
        let is_parameter = |token: &&Token| {
            is_listed(PARAMETERS, &token.before)
                || is_listed(PARAMETERS, &token.after)
                || task.prose.contains(&format!("{}=", token.text))
        };
        let offered = task.tokens.iter().filter(|token| token.is_called || !is_parameter(token));
        let name = offered.filter_map(offered_name).find(is_new)?.to_owned();
        let is_function = |it: &&Definition| it.kind == DefinitionKind::Function;
        let mut siblings =
            Vec::from_iter(all.iter().filter(is_beside).filter(is_function).cloned());
        siblings.retain(|sibling| is_plain_member(&source, sibling, owner.is_some()));
        // In other languages, and in a plain object, a property is a field.
        let is_field = task.says("property")
            && !task.says("getter method function")
            && language(&source.path) != Some(SupportLang::Python);
        let is_possible = !is_field
            && language(&source.path).is_some()
            && (owner.is_none() || !siblings.is_empty());
        (is_possible && task.says(VERBS)).then_some(Self {
            name,
            source,
            owner,
            siblings,
            mentioned,
        })
    }

    /// It goes after the last of its siblings, or else at the end of the file.
    pub fn piece(&self) -> Piece {
        let last = self.siblings.last();
        let line = last.map_or(self.source.line_count(), |last| last.lines.end);
        Piece {
            site: self.source.site(&self.name, line..line, Clue::Name),
            extent: Extent::Addition,
            source: String::new(),
            shown: Vec::new(),
            indent: last.map_or("", |last| indent(self.source.line(last.lines.start))).into(),
        }
    }

    /// The code that it is to fit in with: its type with the constructor and the shortest methods, or what it is to use.
    pub fn context(&self) -> String {
        let Some(owner) = &self.owner else {
            let used = self.mentioned.iter().filter(|it| it.kind().is_some()).take(2);
            return used.map(|it| head(&it.source, it.lines().start)).join("");
        };
        let all = self.source.definitions();
        let declared = all.iter().find(|it| it.name == *owner && it.kind == DefinitionKind::Type);
        let bare = |definition: &Definition| bare(&self.source, definition);
        let mut context = declared.map_or(String::new(), |declared| {
            let is_apart = self.siblings.iter().all(|it| !declared.lines.contains(&it.lines.start));
            let first = self.siblings.first().map_or(0, |first| first.lines.start);
            let fields = declared.lines.start..if is_apart { declared.lines.end } else { first };
            let fields = bare(&Definition { lines: fields, ..declared.clone() });
            if fields.len() < CONTEXT_BYTES / 2 {
                fields
            } else {
                head(&self.source, declared.lines.start)
            }
        });
        let is_constructor = |it: &Definition| is_listed(CONSTRUCTORS, &it.name);
        let ranked = self.siblings.iter().sorted_by_key(|it| (!is_constructor(it), bare(it).len()));
        for code in ranked.take(3).map(bare) {
            context.extend((context.len() + code.len() <= CONTEXT_BYTES).then_some(code));
        }
        context
    }

    /// Its first words, in a language in which those are known.
    pub fn opening(&self, task: &Task) -> String {
        use SupportLang::*;
        let sibling =
            self.siblings.last().map_or("", |last| self.source.line(last.lines.start).trim());
        let lead = match (language(&self.source.path), &self.owner) {
            (Some(Python), Some(_)) if task.says("property") => "@property\ndef ",
            _ if task.says("getter setter")
                && sibling.ends_with('{')
                && !sibling.contains("fn ") =>
            {
                return String::new();
            }
            _ if task.says("async static classmethod property private") => return String::new(),
            (Some(Python | Ruby), _) => "def ",
            (Some(Rust), _) => "pub fn ",
            (Some(Go), None) => "func ",
            (Some(Go), Some(_)) => {
                return format!(
                    "{} {}",
                    sibling.split_inclusive(')').next().unwrap_or(""),
                    self.name
                );
            }
            (Some(JavaScript | TypeScript | Tsx), Some(_)) => "",
            (Some(JavaScript | TypeScript | Tsx), None) if sibling.starts_with("export") => {
                "export function "
            }
            (Some(JavaScript | TypeScript | Tsx), None) => "function ",
            _ => return String::new(),
        };
        format!("{lead}{}", self.name)
    }
}

/// The name in `token`, if that is written or introduced as the name of a function.
fn offered_name(token: &Token) -> Option<&str> {
    let name = plain::words(&token.text).next().filter(|name| token.text.starts_with(name))?;
    let is_called = token.is_called || token.text[name.len()..].starts_with('(');
    let is_introduced = is_listed(KINDS, &token.before)
        || is_listed("called named", &token.before)
        || is_listed(KINDS, &token.after)
            && !is_listed("public private static async helper small every each", name);
    let is_name = !name.starts_with(|first: char| first.is_ascii_digit())
        && !is_listed(KINDS, name)
        && (is_called || token.is_quoted || !is_listed(COMMON, name));
    (is_name && token.is_marked && (is_called || is_introduced || name.starts_with("__")))
        .then_some(name)
}

/// Whether a new function can follow `sibling`: that is in no module of tests, no object and no trait's implementation.
fn is_plain_member(source: &Source, sibling: &Definition, has_owner: bool) -> bool {
    let own = indent(source.line(sibling.lines.start)).len();
    let above = (0..sibling.lines.start).rev().map(|line| source.line(line));
    let mut outer = above.filter(|line| !line.trim().is_empty() && indent(line).len() < own);
    let is_of_trait =
        outer.next().is_some_and(|line| line.starts_with("impl") && line.contains(" for "));
    if has_owner { !is_of_trait } else { own == 0 }
}

/// The first line of a definition, with no body.
fn head(source: &Source, line: usize) -> String {
    let head = plain::clip(source.line(line).trim(), 200).into_owned();
    match head.chars().next_back() {
        Some(':') if !head.starts_with("class") => format!("{head} ...\n"),
        Some('{') if head.contains('(') => format!("{head} ... }}\n"),
        _ => format!("{head}\n"),
    }
}

/// The code of `definition` without its comments and its docstring.
fn bare(source: &Source, definition: &Definition) -> String {
    let text = source.lines(definition.lines.clone());
    let docstring = docstring(&source.path, text);
    let lines = text.lines().enumerate().filter(|(number, _)| !docstring.contains(number));
    let lines = lines.map(|(_, line)| scan(&source.path, line).code);
    lines.filter(|code| !code.trim().is_empty()).map(|code| format!("{code}\n")).collect()
}

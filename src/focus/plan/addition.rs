//! A new function or method: its name, its place, and what the model needs to see to write it.

use std::rc::Rc;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::candidate::{Candidate, has_code};
use super::rank::{CONSTRUCTORS, NAMED};
use super::search::Found;
use crate::bus::{Clue, Extent, Piece};
use crate::code::{Definition, DefinitionKind};
use crate::focus::lines::scan;
use crate::focus::source::{Source, docstring, indent, language};
use crate::focus::task::{COMMON, Task, Token, stem};
use crate::plain::{self, is_listed};

const VERBS: &str = "add write create implement define new need needs give provide put";
const KINDS: &str =
    "function method helper fn func def property getter setter accessor predicate classmethod";
/// A name beside one of these is that of a parameter, whatever it is to hold.
const PARAMETERS: &str = "optional keyword parameter param argument arg kwarg option flag";
/// The most words between the verb and the new name.
const MOST_APART: usize = 10;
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
    /// The one of those that the task puts it next to, or else the last.
    neighbour: Option<Definition>,
    /// The definitions that the task names, which it may use.
    mentioned: Vec<Candidate>,
}

impl Addition {
    /// The function that `task` asks for, if it has a name that is new and a place.
    pub fn find(task: &Task, found: &Found) -> Option<Self> {
        let is_mentioned =
            |candidate: &&Candidate| !candidate.is_loose() && task.names(candidate.name()) > 0;
        let mentioned = Vec::from_iter(found.candidates.iter().filter(is_mentioned).cloned());
        let is_type = |it: &&Candidate| it.kind() == Some(DefinitionKind::Type);
        let named_type = mentioned.iter().filter(is_type).find(|it| task.names(it.name()) >= NAMED);
        let owner = named_type.filter(|_| task.says("method") || !task.says("function"));
        let source = owner.map(|owner| &owner.source).or(found.file.as_ref());
        let source = Rc::clone(source.or(mentioned.first().map(|first| &first.source))?);
        let owner = owner.map(|owner| owner.name().to_owned());
        let all = source.definitions();
        let is_beside = |it: &&Definition| it.owner == owner && !it.is_local;
        // There a method may be called as a field is.
        let has_own_fields = owner.is_some()
            && matches!(language(&source.path), Some(SupportLang::Rust | SupportLang::Java));
        let is_new = |name: &&str| {
            all.iter()
                .filter(is_beside)
                .all(|it| it.name != *name || has_own_fields && it.kind == DefinitionKind::Value)
                && mentioned.iter().all(|it| it.name() != *name || owner.is_some() && !is_type(&it))
        };
        let is_parameter = |token: &&Token| {
            is_listed(PARAMETERS, &token.before)
                || is_listed(PARAMETERS, &token.after)
                || task.prose.contains(&format!("{}=", token.text))
        };
        let parameters =
            Vec::from_iter(task.tokens.iter().filter(is_parameter).filter(|it| !it.is_called));
        // It follows the verb, in the same sentence or nearly so.
        let is_asked = |index: &usize| {
            let is_verb = |it: &Token| {
                let word = it.text.to_lowercase();
                is_listed(VERBS, &word)
                    || word == "have" && it.before == "to"
                    || is_listed("get want like", &word) && task.says(KINDS)
            };
            let is_lacking = is_listed("no lacks", &task.tokens[*index].before) && task.says(VERBS);
            is_lacking || task.tokens[index.saturating_sub(MOST_APART)..*index].iter().any(is_verb)
        };
        let offered = (0..task.tokens.len()).filter(is_asked).map(|index| &task.tokens[index]);
        let offered = offered.filter(|token| parameters.iter().all(|it| it.text != token.text));
        let is_placed = task.says("alongside beside") || task.prose.contains("next to");
        let name =
            offered.filter_map(|token| offered_name(token, is_placed)).find(is_new)?.to_owned();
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
        let is_named = |it: &&Definition| task.names(&it.name) >= NAMED;
        let neighbour =
            siblings.iter().rfind(is_named).filter(|_| is_placed).or(siblings.last()).cloned();
        is_possible.then_some(Self { name, source, owner, siblings, neighbour, mentioned })
    }

    /// It goes after its neighbour, or else at the end of the file.
    pub fn piece(&self) -> Piece {
        let last = self.neighbour.as_ref();
        let line = last.map_or(self.source.line_count(), |last| last.lines.end);
        Piece {
            site: self.source.site(&self.name, line..line, Clue::Name),
            extent: Extent::Addition,
            source: String::new(),
            shown: Vec::new(),
            indent: last.map_or("", |last| indent(self.source.line(last.lines.start))).into(),
        }
    }

    /// The code that it is to fit in with: its type with the constructor and a few short methods, or what it is to use.
    pub fn context(&self, task: &Task) -> String {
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
        let stems = task.stems();
        let is_akin = |it: &Definition| {
            plain::name_words(&it.name)
                .iter()
                .any(|word| stems.iter().any(|it| it.starts_with(&stem(word))))
        };
        let ranked = self.siblings.iter().filter(|it| has_code(&self.source, it));
        let ranked = ranked.sorted_by_key(|it| (!is_constructor(it), !is_akin(it), bare(it).len()));
        for code in ranked.take(3).map(bare) {
            context.extend((context.len() + code.len() <= CONTEXT_BYTES).then_some(code));
        }
        context
    }

    /// Its first words, in a language in which those are known.
    pub fn opening(&self, task: &Task) -> String {
        use SupportLang::*;
        let sibling =
            self.neighbour.as_ref().map_or("", |last| self.source.line(last.lines.start).trim());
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
            // The file sets its functions as members of an object, as in `exports.f = …`.
            (Some(JavaScript | TypeScript | Tsx), _)
                if let Some((object, _)) =
                    sibling.split_once(" = ").and_then(|(target, _)| target.rsplit_once('.')) =>
            {
                return format!("{object}.{} =", self.name);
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
fn offered_name(token: &Token, is_placed: bool) -> Option<&str> {
    // A quotation may be a whole signature.
    let (name, is_called) = match token.text.split_once('(') {
        Some((head, _)) => (plain::words(head).last().filter(|name| head.ends_with(name))?, true),
        None => (
            plain::words(&token.text).next().filter(|name| token.text.starts_with(name))?,
            token.is_called,
        ),
    };
    let is_introduced = is_placed && !is_listed("to alongside beside and", &token.before)
        || is_listed(KINDS, &token.before)
        || is_listed("called named", &token.before)
        || is_listed(KINDS, &token.after)
            && !is_listed("pub const public private static async helper small every each", name);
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

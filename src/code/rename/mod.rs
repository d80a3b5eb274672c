//! Renames a symbol so that the program does what it did, or says why it cannot be sure of that.
//!
//! Each file is scanned for what the name does there (`scan`, `languages`). Scopes and imports then
//! say which occurrences mean the renamed definitions (`targets`), and whether the new name is free
//! (`clash`). There is no type checker: a member changes only on evidence of its receiver's type
//! (`infer`, `type_index`) or by a name that is `distinctive`, and otherwise the rename is refused.

mod clash;
mod distinctive;
mod infer;
mod languages;
mod modules;
mod occurrence;
mod scan;
mod scopes;
mod site;
mod targets;
mod type_index;
mod uses;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use languages::Language;
pub use modules::Modules;
use occurrence::{Occurrence, Receiver, Role};
use scan::{Scanner, Uses};
use site::{is_capitalised, is_name_character};
use targets::{Targets, UNTYPED};
use type_index::TypeIndex;

use super::symbols::{has_word, word_starts};
use crate::plain::{self, is_listed};
use crate::syntax;
use crate::workspace::Text;

const LONGEST_NAME: usize = 1000;
const BY_HAND: &str = "Change the definition and its uses with edit_file, or with mode ast, as in `cart.old($$$ARGS)`.";

/// The old and the new name of a rename.
pub struct Request<'a> {
    /// The type in `Type.old`.
    owner: Option<&'a str>,
    pub old: &'a str,
    pub new: &'a str,
}

/// A source file that has the old name or the new one.
pub struct Source {
    pub path: PathBuf,
    pub text: Text,
    /// Whether the rename may change it.
    is_chosen: bool,
    language: &'static Language,
    old: Uses,
    new: Uses,
    imports_all: bool,
    /// Whether it calls a base class's member of the old name.
    calls_base: bool,
    /// The functions from outside the project that are given the old name as a keyword argument.
    outside_callees: HashSet<String>,
}

/// What takes the place of each range of one file, in order.
pub type Pieces = Vec<(Range<usize>, String)>;

/// Collects the files, and then works out the rename.
pub struct Rename<'a> {
    request: Request<'a>,
    modules: Modules,
    sources: Vec<Source>,
    /// The languages in which some file takes in all the names of another.
    merging: HashSet<&'static str>,
    type_indexes: BTreeMap<&'static str, TypeIndex>,
    /// Whether some file has the old name as a key of data or as an option.
    is_data: bool,
}

fn is_name(name: &str) -> bool {
    name.chars().all(is_name_character) && name.starts_with(|first: char| !first.is_numeric())
}

impl<'a> Request<'a> {
    /// Parses and checks the two names. The error is for the model.
    pub fn new(query: &'a str, replacement: &'a str) -> Result<Self, String> {
        let qualified = |text: &'a str| text.split_once("::").or(text.split_once('.'));
        let (owner, old) =
            qualified(query).map_or((None, query), |(owner, old)| (Some(owner), old));
        let new = qualified(replacement)
            .filter(|parts| Some(parts.0) == owner)
            .map_or(replacement, |parts| parts.1);
        if old.len().max(new.len()) > LONGEST_NAME {
            Err(format!("The name is too large: the limit is {LONGEST_NAME} bytes."))
        } else if !is_name(old) || !owner.is_none_or(is_name) {
            Err("In mode symbol the query is one bare name, or `Type.member`.".into())
        } else if !is_name(new) {
            Err(format!(
                "`{}` is not a name. To put other code in a name's place, use mode ast.",
                plain::one_line(new, 80)
            ))
        } else if old == new {
            Err("The new name is the same as the old one.".into())
        } else {
            Ok(Self { owner, old, new })
        }
    }
}

impl Source {
    /// The path and line of `offset`, as in `a.py:3`.
    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.text.line_at(offset))
    }

    /// Where the file turns the names of some object's fields into data.
    fn serialiser(&self) -> Option<usize> {
        let mut words = self.language.serialisers.split_whitespace();
        words.find_map(|word| word_starts(self.text.body(), word).next())
    }

    /// Whether the file is a Java class that has the name of its file.
    pub fn is_named_after(&self, name: &str) -> bool {
        self.path.file_name().is_some_and(|file| *file == *format!("{name}.java"))
            && self.old.scopes.top().is_some_and(scopes::Scope::defines)
    }
}

impl<'a> Rename<'a> {
    pub fn new(request: Request<'a>, modules: Modules) -> Self {
        Self {
            request,
            modules,
            sources: Vec::new(),
            merging: HashSet::new(),
            type_indexes: BTreeMap::new(),
            is_data: false,
        }
    }

    /// Takes note of a file with a grammar, and says whether it had to be kept. `None` if it could
    /// not be parsed and scanned within the limits.
    pub fn add(
        &mut self,
        path: &Path,
        text: Text,
        is_chosen: bool,
        stop: &dyn Fn() -> bool,
    ) -> Option<bool> {
        let grammar = syntax::code_language(path)?;
        let (language, source) = (languages::of(grammar)?, super::source(&text));
        let Request { old, new, .. } = self.request;
        let imports_all = (language.imports_all)(&source, &self.modules);
        if imports_all && !language.has_module_paths
            || language.lists_exports && source.contains("export * from")
        {
            self.merging.insert(language.name);
        }
        self.is_data = self.is_data || distinctive::is_data(&source, old);
        if !has_word(&text, old) && !has_word(&text, new) {
            return Some(false);
        }
        let tree = syntax::parse_patiently(grammar, &source, stop)?;
        let scanner = Scanner::new(language, &source, &tree, &self.modules, stop);
        let uses = scanner.uses(old)?;
        self.sources.push(Source {
            path: path.into(),
            is_chosen,
            language,
            outside_callees: scanner.outside_callees(&uses),
            old: uses,
            new: scanner.uses(new)?,
            imports_all,
            calls_base: ["super().", "super."]
                .iter()
                .any(|base| has_word(&text, &format!("{base}{old}"))),
            text,
        });
        Some(true)
    }

    /// Says whether the types of some receivers depend on definitions that are not known yet. Every
    /// source file is then to be shown to [`Self::learn`].
    pub fn has_questions(&mut self) -> bool {
        for source in &self.sources {
            self.type_indexes.entry(source.language.name).or_default();
        }
        for (language, type_index) in &mut self.type_indexes {
            let sources = self.sources.iter().filter(|source| source.language.name == *language);
            type_index.ask(sources.flat_map(|source| &source.old.occurrences));
        }
        self.type_indexes.values().any(|type_index| !type_index.wanted.is_empty())
    }

    pub fn learn(&mut self, path: &Path, text: &Text, stop: &dyn Fn() -> bool) {
        let Some(grammar) = syntax::code_language(path) else { return };
        let Some(language) = languages::of(grammar) else { return };
        let Some(type_index) = self.type_indexes.get_mut(language.name) else { return };
        let names =
            Vec::from_iter(type_index.wanted.iter().filter(|name| has_word(text, name)).cloned());
        if names.is_empty() {
            return;
        }
        let source = super::source(text);
        let Some(tree) = syntax::parse_patiently(grammar, &source, stop) else {
            return type_index.unsure.extend(names);
        };
        let scanner = Scanner::new(language, &source, &tree, &self.modules, stop);
        for name in names {
            if type_index.learn(&scanner, &name).is_none() {
                type_index.unsure.insert(name);
            }
        }
    }

    /// The files that change. The error is for the model.
    pub fn plan(&self) -> Result<Vec<(&Source, Pieces)>, String> {
        let families = self.sources.iter().into_group_map_by(|source| source.language.name);
        let mut plan = Vec::new();
        for sources in BTreeMap::from_iter(families).values() {
            plan.extend(self.plan_language(sources)?);
        }
        plan.sort_by_key(|(source, _)| &source.path);
        let used = self
            .sources
            .iter()
            .find_map(|source| Some(source.place(source.old.occurrences.first()?.place.start)));
        match used {
            Some(place) if plan.is_empty() => Err(format!(
                "`{}{}` is not defined in those files. At {place} it is an import, a module, a key or something else's name. To change only its uses, use mode ast or text.",
                self.request.owner.map(|owner| format!("{owner}.")).unwrap_or_default(),
                self.request.old
            )),
            _ => Ok(plan),
        }
    }

    fn plan_language<'s>(
        &'s self,
        sources: &[&'s Source],
    ) -> Result<Vec<(&'s Source, Pieces)>, String> {
        let Some(language) = sources.first().map(|source| source.language) else {
            return Ok(Vec::new());
        };
        let Request { old, new, .. } = self.request;
        let empty = TypeIndex::default();
        let type_index = self.type_indexes.get(language.name).unwrap_or(&empty);
        let targets = Targets::choose(&self.request, language, sources, type_index, self.is_data);
        let doubt = |source: &Source, found: &Occurrence, why: &str| {
            format!("See `{old}` at {}. There it {why}. {BY_HAND}", source.place(found.place.start))
        };
        let taken = |source: &Source, offset| {
            format!(
                "`{new}` already means something at {}, and the two would be confused. Choose another name.",
                source.place(offset)
            )
        };
        if let Some((source, found)) = targets.override_among(sources) {
            return Err(doubt(
                source,
                found,
                "seems to override a member of a type from outside the project, which calls it by that name",
            ));
        }
        check_receivers(&targets, sources, old)?;
        let mut changed = Vec::new();
        for &source in sources {
            let mut renamed = Vec::new();
            for found in &source.old.occurrences {
                if targets.changes(source, found).map_err(|why| doubt(source, found, why))? {
                    renamed.push(found);
                }
            }
            for found in &source.old.occurrences {
                let changes_here = || {
                    renamed.binary_search_by_key(&found.place.start, |own| own.place.start).is_ok()
                };
                if let Role::Obstacle(affects, why) = found.role
                    && (source.is_chosen || !renamed.is_empty())
                    && targets.is_stopped_by(affects, changes_here(), !renamed.is_empty())
                {
                    return Err(doubt(source, found, why));
                }
            }
            if let Some(found) = renamed.first().filter(|_| !source.is_chosen) {
                return Err(format!(
                    "`{old}` is also used at {}, which `glob` leaves out. Widen it.",
                    source.place(found.place.start)
                ));
            }
            changed.push((source, renamed));
        }
        if changed.iter().all(|(_, renamed)| renamed.is_empty()) {
            return Ok(Vec::new());
        }
        self.check_names(language, &targets, &changed)?;
        let members = Vec::from_iter(
            changed
                .iter()
                .flat_map(|(_, renamed)| renamed)
                .copied()
                .filter(|found| found.member().is_some()),
        );
        let has_field =
            members.iter().filter_map(|found| found.member()).any(|member| !member.is_method);
        for (source, renamed) in &changed {
            if let Some(offset) = source.serialiser().filter(|_| has_field && !renamed.is_empty()) {
                return Err(format!(
                    "The code at {} may turn the field `{old}` into a name in data, which would change too. If that is meant, use edit_file.",
                    source.place(offset)
                ));
            }
            let merges = self.merging.contains(language.name);
            let clash = clash::in_file(&targets, source, renamed)
                .or_else(|| clash::across_files(&targets, source, &members, merges));
            if let Some(offset) = clash {
                return Err(taken(source, offset));
            }
        }
        changed.retain(|(_, renamed)| !renamed.is_empty());
        Ok(changed
            .iter()
            .map(|(source, renamed)| (*source, self.pieces(source, renamed)))
            .collect())
    }

    /// Refuses a name whose very spelling means something in `language`.
    fn check_names(
        &self,
        language: &Language,
        targets: &Targets,
        changed: &[(&Source, Vec<&Occurrence>)],
    ) -> Result<(), String> {
        let Request { old, new, .. } = self.request;
        let renamed = || {
            changed
                .iter()
                .flat_map(|(source, renamed)| renamed.iter().map(move |found| (*source, *found)))
        };
        let is_special = |name: &&str| {
            (targets.top || targets.members)
                && (is_listed(language.special, name)
                    || name.starts_with("__") && name.ends_with("__"))
        };
        let is_hook = is_listed(language.hooks, new) || is_listed(language.members, new);
        let inherits = renamed().any(|(_, found)| {
            found.member().is_some()
                && found.class.as_ref().is_some_and(|class| class.has_outside_base)
        });
        let is_hidden = match language.exports_by_case {
            true => {
                is_capitalised(old)
                    && !is_capitalised(new)
                    && renamed()
                        .any(|(source, _)| source.path.parent() != changed[0].0.path.parent())
            }
            false => {
                language.calls_types
                    && renamed().any(|(source, found)| match &found.role {
                        Role::Access(receiver) => {
                            new.starts_with("__")
                                && (*receiver != Receiver::Own || targets.owners.len() > 1)
                        }
                        Role::Use => {
                            new.starts_with('_')
                                && !old.starts_with('_')
                                && source.old.scopes.resolve(found).is_none()
                        }
                        _ => false,
                    })
            }
        };
        let cause = if is_listed(language.keywords, new)
            || new.contains('$') && !language.lists_exports
        {
            format!("`{new}` cannot be a name in {}. Choose another.", language.name)
        } else if let Some(name) = [old, new].into_iter().find(is_special) {
            format!(
                "`{name}` has a meaning of its own in {}, so the program would do something else. If that is meant, use edit_file.",
                language.name
            )
        } else if is_hook && inherits {
            format!(
                "A base class from outside the project may have a member `{new}`. Choose another name."
            )
        } else if is_hidden {
            format!(
                "In {} the name `{new}` is private, and other code uses `{old}`. Choose another name.",
                language.name
            )
        } else {
            return Ok(());
        };
        Err(cause)
    }

    /// The replacements for one file. A shorthand of which only one half changes is written out.
    fn pieces(&self, source: &Source, renamed: &[&Occurrence]) -> Pieces {
        let Request { old, new, .. } = self.request;
        let keys = HashSet::<usize>::from_iter(
            source
                .old
                .occurrences
                .iter()
                .filter(|found| found.is_key)
                .map(|found| found.place.start),
        );
        let piece = |here: &[&Occurrence]| {
            let place = here[0].place.clone();
            let changes = |is_key| here.iter().any(|found| found.is_key == is_key);
            if !keys.contains(&place.start) || changes(true) && changes(false) {
                return (place, new.to_owned());
            }
            let (key, value) = if changes(true) { (new, old) } else { (old, new) };
            // Rust's `ref` and `mut` belong to the value.
            let ahead = &source.text.body()[..place.start];
            let modifiers = ["ref mut ", "ref ", "mut "]
                .into_iter()
                .find(|words| ahead.ends_with(words.as_bytes()))
                .unwrap_or("");
            (place.start - modifiers.len()..place.end, format!("{key}: {modifiers}{value}"))
        };
        renamed.chunk_by(|one, next| one.place == next.place).map(piece).collect()
    }
}

/// Refuses a member whose owner cannot be told everywhere, and lists those places.
fn check_receivers(targets: &Targets, sources: &[&Source], old: &str) -> Result<(), String> {
    let mut places = Vec::new();
    for source in sources {
        let doubtful = source
            .old
            .occurrences
            .iter()
            .filter(|found| targets.changes(source, found) == Err(UNTYPED));
        // Counting lines is slow, and only the first places are named.
        places.extend(doubtful.take(200).map(|found| source.place(found.place.start)));
    }
    places.dedup();
    if places.is_empty() {
        return Ok(());
    }
    Err(format!(
        "See `{old}` at {}. There it {UNTYPED}. {BY_HAND} Or declare the types of those values, and rename again.",
        plain::join_truncated(&places, 12)
    ))
}

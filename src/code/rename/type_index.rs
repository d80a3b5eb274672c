//! What the project's files say of the types, functions and fields that a receiver's own file leaves open.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::infer::{STEPS, agreed};
use super::modules::Modules;
use super::occurrence::{Binding, Class, Kind, Occurrence, Receiver, Role, TOP};
use super::scan::Scanner;
use super::uses::CLASSES;
use crate::code::names::has_word;
use crate::code::reading::parser_input;
use crate::syntax::Stop;
use crate::workspace::Text;

/// How many definitions are followed from one receiver.
const MAX_DEPTH: usize = 6;
/// The most definitions of one name. With more, it has no single meaning.
const MAX_ENTRIES: usize = 8;

/// One definition of a name.
enum Meaning {
    Type(Class),
    /// A variable, a function or an alias.
    Value(Receiver),
    /// A member, with the name of its type.
    Member(String, Receiver),
}

/// The definitions that have been looked up in the files of one language.
#[derive(Default)]
pub struct TypeIndex {
    /// The types that define the renamed member, of which nothing more has to be known.
    definers: HashSet<String>,
    entries: HashMap<String, Vec<Meaning>>,
    /// The names that the current pass over the files looks for.
    wanted: Vec<String>,
    /// The wanted names that occur in a file which could not be scanned.
    unsure: HashSet<String>,
}

impl TypeIndex {
    /// Starts a pass for the names that `occurrences`, or the answers so far, leave open. Says
    /// whether there are any.
    pub fn ask<'a>(&mut self, occurrences: impl Iterator<Item = &'a Occurrence>) -> bool {
        let (mut names, mut receivers) = (HashSet::new(), Vec::new());
        for found in occurrences {
            match &found.role {
                Role::Member(_) => _ = self.definers.insert(found.class.name.clone()),
                Role::Access(Receiver::Own) => _ = names.insert(&found.class.name),
                Role::Access(receiver) | Role::DataKey(receiver) => receivers.push(receiver),
                _ => {}
            }
        }
        for entry in self.entries.values().flatten() {
            match entry {
                Meaning::Type(class) => names.extend(&class.bases),
                Meaning::Value(value) | Meaning::Member(_, value) => receivers.push(value),
            }
        }
        while let Some(receiver) = receivers.pop() {
            names.extend(receiver.name());
            if let Receiver::Part(holder, _) = receiver {
                receivers.push(holder);
            }
        }
        // Types matter only to the rename of a member.
        names.retain(|name| !name.is_empty() && !self.definers.is_empty());
        names.retain(|name| !self.definers.contains(*name) && !self.entries.contains_key(*name));
        self.wanted = names.into_iter().cloned().collect();
        self.entries.extend(self.wanted.iter().map(|name| (name.clone(), Vec::new())));
        !self.wanted.is_empty()
    }

    /// Notes how the file at `path` defines the wanted names.
    pub fn learn(&mut self, path: &Path, text: &Text, modules: &Modules, stop: Stop) {
        let names = Vec::from_iter(self.wanted.iter().filter(|name| has_word(text, name)).cloned());
        if names.is_empty() {
            return;
        }
        let source = parser_input(text);
        let scanner = Scanner::parse(path, &source, modules, stop);
        for name in names {
            if scanner.as_ref().and_then(|scanner| self.learn_name(scanner, &name)).is_none() {
                self.unsure.insert(name);
            }
        }
    }

    /// Notes how one file defines `name`. `None` if it could not be scanned.
    fn learn_name(&mut self, scanner: &Scanner, name: &str) -> Option<()> {
        let (entries, uses) = (self.entries.get_mut(name)?, scanner.lookup(name)?);
        for found in &uses.occurrences {
            // `export { Cart as Basket }` and `use Cart as Basket` give a second name to something.
            let is_renamed = match &found.role {
                Role::Export => uses.top().is_none(),
                Role::Binding(Binding { kind: Kind::Alias(_), .. }) => {
                    scanner.language.has_module_paths
                }
                _ => false,
            };
            entries.extend(is_renamed.then_some(Meaning::Value(Receiver::Unknown)));
            let is_definition = found.binding().map_or(found.member().is_some(), |binding| {
                binding.kind.is_item() || binding.kind == Kind::Variable && binding.scope == TOP
            });
            if !is_definition || entries.len() > MAX_ENTRIES {
                continue;
            }
            let site = scanner.site(&found.place)?;
            let class = scanner.class(&site).unwrap_or_default();
            entries.push(match scanner.value(found, STEPS) {
                Receiver::Unknown if site.is_in(0, CLASSES) && class.name == name => {
                    Meaning::Type(class)
                }
                value if found.member().is_some() => Meaning::Member(class.name, value),
                value => Meaning::Value(value),
            });
        }
        Some(())
    }

    /// `receiver`, with the project's definitions put in for the names in it.
    pub fn resolve(&self, receiver: &Receiver) -> Receiver {
        self.resolve_within(receiver, MAX_DEPTH)
    }

    fn resolve_within(&self, receiver: &Receiver, depth: usize) -> Receiver {
        let Some(name) = receiver.name() else {
            // In a definition, `self` is not that of the place that asks.
            let is_other_self = *receiver == Receiver::Own && depth < MAX_DEPTH;
            return if is_other_self { Receiver::Unknown } else { receiver.clone() };
        };
        let is_sure = depth > 0 && !self.unsure.contains(name);
        let entries = match self.entries.get(name) {
            _ if self.definers.contains(name) => return Receiver::Type(name.clone()),
            Some(entries) if is_sure && entries.len() <= MAX_ENTRIES => entries,
            _ => return Receiver::Unknown,
        };
        let follow = |value| self.resolve_within(value, depth - 1);
        let is_type = matches!(receiver, Receiver::Type(_));
        if let Receiver::Part(holder, _) = receiver {
            let holder = follow(holder);
            let Receiver::Type(holder) = &holder else {
                return if holder.is_outside() { Receiver::Doubtful } else { Receiver::Unknown };
            };
            let holders = self.lineage(holder);
            return agreed(entries.iter().filter_map(|entry| match entry {
                Meaning::Member(class, value) if holders.contains(&class.as_str()) => {
                    Some(follow(value))
                }
                _ => None,
            }));
        } else if is_type && entries.is_empty() && name.contains(char::is_lowercase) {
            // A name in capitals may be a type parameter or a macro.
            return Receiver::Foreign;
        }
        agreed(entries.iter().filter_map(|entry| match entry {
            Meaning::Type(_) => Some(Receiver::Type(name.clone())),
            Meaning::Value(value) => Some(follow(value)),
            Meaning::Member(_, value) => is_type.then(|| follow(value)),
        }))
    }

    /// The type `name` and its bases, the nearest first.
    pub fn lineage<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let (mut lineage, mut next) = (vec![name], 0);
        while let Some(&name) = lineage.get(next) {
            if let Some([Meaning::Type(class)]) = self.entries.get(name).map(Vec::as_slice) {
                let bases = class.bases.iter().map(String::as_str);
                lineage.extend(Vec::from_iter(bases.filter(|base| !lineage.contains(base))));
            }
            next += 1;
        }
        lineage
    }
}

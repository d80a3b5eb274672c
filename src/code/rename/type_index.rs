//! What the project's files say of the types, functions and fields that a receiver's own file leaves open.

use std::collections::{HashMap, HashSet};

use super::infer::{STEPS, agreed};
use super::occurrence::{Class, Kind, Occurrence, Receiver, Role, TOP};
use super::scan::Scanner;
use super::uses::CLASSES;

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
    pub wanted: Vec<String>,
    /// The wanted names that occur in a file which could not be scanned.
    pub unsure: HashSet<String>,
}

impl TypeIndex {
    /// Starts a pass for the names that `occurrences`, or the answers so far, leave open.
    pub fn ask<'a>(&mut self, occurrences: impl Iterator<Item = &'a Occurrence>) {
        let (mut names, mut receivers) = (HashSet::new(), Vec::new());
        for found in occurrences {
            match &found.role {
                Role::Member(_) => _ = self.definers.insert(found.class_name().into()),
                Role::Access(Receiver::Own) => _ = names.insert(found.class_name()),
                Role::Access(receiver) | Role::DataKey(receiver) => receivers.push(receiver),
                _ => {}
            }
        }
        for entry in self.entries.values().flatten() {
            match entry {
                Meaning::Type(class) => names.extend(class.bases.iter().map(String::as_str)),
                Meaning::Value(value) | Meaning::Member(_, value) => receivers.push(value),
            }
        }
        while let Some(receiver) = receivers.pop() {
            if let Receiver::Type(name) | Receiver::Named(name) | Receiver::Part(_, name) = receiver
            {
                names.insert(name);
            }
            if let Receiver::Part(holder, _) = receiver {
                receivers.push(holder);
            }
        }
        let is_new = |name: &&str| {
            !name.is_empty()
                && !self.definers.is_empty()
                && !self.definers.contains(*name)
                && !self.entries.contains_key(*name)
        };
        self.wanted = names.into_iter().filter(is_new).map(String::from).collect();
        self.entries.extend(self.wanted.iter().map(|name| (name.clone(), Vec::new())));
    }

    /// Notes how one file defines `name`. `None` if it could not be scanned.
    pub fn learn(&mut self, scanner: &Scanner, name: &str) -> Option<()> {
        let entries = self.entries.get_mut(name)?;
        let uses = scanner.lookup(name)?;
        for found in &uses.occurrences {
            // `export { Cart as Basket }` and `use Cart as Basket` give a second name to something.
            let is_renamed = match &found.role {
                Role::Export => uses.scopes.top().is_none(),
                Role::Binding(binding) => {
                    scanner.language.has_module_paths && matches!(binding.kind, Kind::Alias(_))
                }
                _ => false,
            };
            entries.extend(is_renamed.then_some(Meaning::Value(Receiver::Unknown)));
            let is_definition = found.binding().map_or(found.member().is_some(), |binding| {
                matches!(binding.kind, Kind::Item | Kind::AmbientItem)
                    || binding.kind == Kind::Variable && binding.scope == TOP
            });
            if !is_definition || entries.len() > MAX_ENTRIES {
                continue;
            }
            let site = scanner.site(found)?;
            let class = scanner.class(&site);
            entries.push(match (scanner.value(found, STEPS), class) {
                (Receiver::Unknown, Some(class))
                    if site.is_in(0, CLASSES) && class.name == name =>
                {
                    Meaning::Type(class)
                }
                (value, class) if found.member().is_some() => {
                    Meaning::Member(class.map(|class| class.name).unwrap_or_default(), value)
                }
                (value, _) => Meaning::Value(value),
            });
        }
        Some(())
    }

    /// `receiver`, with the project's definitions put in for the names in it.
    pub fn resolve(&self, receiver: &Receiver) -> Receiver {
        self.resolve_within(receiver, MAX_DEPTH)
    }

    fn resolve_within(&self, receiver: &Receiver, depth: usize) -> Receiver {
        let (Receiver::Type(name) | Receiver::Named(name) | Receiver::Part(_, name)) = receiver
        else {
            // In a definition, `self` is not that of the place that asks.
            return if *receiver == Receiver::Own && depth < MAX_DEPTH {
                Receiver::Unknown
            } else {
                receiver.clone()
            };
        };
        if self.definers.contains(name) {
            return Receiver::Type(name.clone());
        }
        let is_sure = |entries: &&Vec<Meaning>| {
            depth > 0 && entries.len() <= MAX_ENTRIES && !self.unsure.contains(name)
        };
        let Some(entries) = self.entries.get(name).filter(is_sure) else {
            return Receiver::Unknown;
        };
        let holders = match receiver {
            Receiver::Part(holder, _) => match self.resolve_within(holder, depth - 1) {
                Receiver::Type(holder) => Some(self.lineage(&holder)),
                Receiver::Library | Receiver::Foreign | Receiver::Doubtful => {
                    return Receiver::Doubtful;
                }
                _ => return Receiver::Unknown,
            },
            // A name in capitals may be a type parameter or a macro.
            Receiver::Type(_) if entries.is_empty() && name.contains(char::is_lowercase) => {
                return Receiver::Foreign;
            }
            _ => None,
        };
        agreed(entries.iter().filter_map(|entry| match (entry, &holders) {
            (Meaning::Type(_), None) => Some(Receiver::Type(name.clone())),
            (Meaning::Value(value), None) => Some(self.resolve_within(value, depth - 1)),
            (Meaning::Member(class, value), Some(holders)) if holders.contains(class) => {
                Some(self.resolve_within(value, depth - 1))
            }
            (Meaning::Member(_, value), None) if matches!(receiver, Receiver::Type(_)) => {
                Some(self.resolve_within(value, depth - 1))
            }
            _ => None,
        }))
    }

    /// The type `name` and its bases, the nearest first.
    pub fn lineage(&self, name: &str) -> Vec<String> {
        let (mut lineage, mut next) = (vec![name.to_owned()], 0);
        while let Some(name) = lineage.get(next) {
            if let Some([Meaning::Type(class)]) = self.entries.get(name).map(Vec::as_slice) {
                let new = class.bases.iter().filter(|base| !lineage.contains(base));
                lineage.extend(Vec::from_iter(new.cloned()));
            }
            next += 1;
        }
        lineage
    }
}

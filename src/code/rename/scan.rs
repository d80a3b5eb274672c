//! Finds the occurrences of a name in one file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tree_sitter::Tree;

use super::languages::Language;
use super::modules::Modules;
use super::occurrence::{Affects, Class, Kind, Occurrence, Role};
use super::scopes::Scopes;
use super::site::{Site, last_part};
use crate::code::symbols::word_starts;

const FUNCTION_BODIES: &str = "function_definition.body lambda.body";
/// The most occurrences of one name in one file.
const MAX_OCCURRENCES: usize = 200_000;

/// The occurrences and scopes of one name in one file.
pub struct Uses {
    pub occurrences: Vec<Occurrence>,
    pub scopes: Scopes,
}

/// One parsed file, in which names can be looked up.
pub struct Scanner<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: &'a Tree,
    pub modules: &'a Modules,
    pub stop: &'a dyn Fn() -> bool,
    /// The other names that have been looked up.
    known: RefCell<HashMap<String, Option<Rc<Uses>>>>,
}

impl<'a> Scanner<'a> {
    pub fn new(
        language: &'static Language,
        source: &'a str,
        tree: &'a Tree,
        modules: &'a Modules,
        stop: &'a dyn Fn() -> bool,
    ) -> Self {
        Self { language, source, tree, modules, stop, known: RefCell::default() }
    }

    /// Finds every occurrence of `name`. `class_at` gives the type that a member belongs to.
    pub fn collect(&self, name: &str, class_at: impl Fn(&Site) -> Option<Class>) -> Option<Uses> {
        let mut occurrences = Vec::new();
        for start in word_starts(self.source.as_bytes(), name) {
            if (self.stop)() || occurrences.len() > MAX_OCCURRENCES {
                return None;
            }
            let site = Site::find(self.tree, self.source, self.modules, start..start + name.len())?;
            let mut roles = if site.kind(0).contains("comment") {
                Vec::new()
            } else {
                (self.language.roles)(&site)
            };
            let is_broken = site.enclosing(0, "ERROR").is_some() && !self.language.has_preprocessor;
            if is_broken && !roles.is_empty() {
                roles.push(Role::Obstacle(Affects::Declarations, "is in code that does not parse"));
                roles.push(Role::Obstacle(Affects::Itself, "is in code that does not parse"));
            }
            let function =
                site.inside(0, FUNCTION_BODIES).map_or(0, |level| site.range(level).start);
            for role in roles {
                let (role, is_key) = match role {
                    Role::Shorthand(key) => (*key, true),
                    role => (role, false),
                };
                let has_class = match &role {
                    Role::Binding(binding) => binding.kind == Kind::InClass,
                    role => matches!(role, Role::Member(_) | Role::Access(_)),
                };
                let is_relayed = matches!(role, Role::Access(_)) && is_relayed(&site);
                let class = has_class.then(|| class_at(&site)).flatten();
                occurrences.push(Occurrence {
                    place: site.place.clone(),
                    role,
                    is_key,
                    class,
                    function,
                    is_relayed,
                });
            }
        }
        Some(Uses { scopes: Scopes::of(&occurrences), occurrences })
    }

    pub fn lookup(&self, name: &str) -> Option<Rc<Uses>> {
        let mut known = self.known.borrow_mut();
        known
            .entry(name.into())
            .or_insert_with(|| self.collect(name, |_| None).map(Rc::new))
            .clone()
    }
}

/// Whether the member at `site` is used in a method of its own name, or assigned to such a field.
fn is_relayed(site: &Site) -> bool {
    let is_same = |slots, field| {
        let level = site.inside(0, slots);
        level.is_some_and(|level| last_part(site.child_text(level + 1, field)) == site.name())
    };
    is_same("function_definition.body method_definition.body method.body", "name")
        || is_same("assignment.right assignment_expression.right", "left")
}

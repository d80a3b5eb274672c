//! Finds the occurrences of a name in one file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use tree_sitter::Tree;

use super::languages::Language;
use super::modules::Modules;
use super::occurrence::{Affects, Binding, Class, Kind, Occurrence, Role};
use super::scopes::Uses;
use super::site::Site;
use crate::code::names::{last_part, word_starts};
use crate::syntax::{self, Stop};

const FUNCTION_BODIES: &str = "function_definition.body lambda.body";
const UNPARSED: &str = "is in code that does not parse";
/// The most occurrences of one name in one file.
const MAX_OCCURRENCES: usize = 200_000;

/// One parsed file, in which names can be looked up.
pub struct Scanner<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: Tree,
    pub modules: &'a Modules,
    pub stop: Stop<'a>,
    /// The other names that have been looked up.
    known: RefCell<HashMap<String, Option<Rc<Uses>>>>,
}

impl<'a> Scanner<'a> {
    /// Parses `source`, the text of the file at `path`.
    pub fn parse(
        path: &Path,
        source: &'a str,
        modules: &'a Modules,
        stop: Stop<'a>,
    ) -> Option<Self> {
        let (language, tree) = (Language::of(path)?, syntax::parse_code(path, source, stop)?);
        Some(Self { language, source, tree, modules, stop, known: RefCell::default() })
    }

    pub fn site(&self, place: &Range<usize>) -> Option<Site<'_>> {
        Site::find(&self.tree, self.source, self.modules, place.clone())
    }

    /// The text at `place`, or nothing if that is not within the file.
    pub fn text(&self, place: Range<usize>) -> &'a str {
        self.source.get(place).unwrap_or("")
    }

    /// Finds every occurrence of `name`. `class_at` gives the type that a member belongs to.
    pub fn collect(&self, name: &str, class_at: impl Fn(&Site) -> Option<Class>) -> Option<Uses> {
        let mut occurrences = Vec::new();
        for start in word_starts(self.source.as_bytes(), name) {
            if (self.stop)() || occurrences.len() > MAX_OCCURRENCES {
                return None;
            }
            let site = self.site(&(start..start + name.len()))?;
            let mut roles = self.language.roles(&site);
            let is_broken = site.enclosing(0, "ERROR").is_some() && !self.language.has_preprocessor;
            if is_broken && !roles.is_empty() {
                roles.extend([
                    Role::Obstacle(Affects::Declarations, UNPARSED),
                    Role::pinned(UNPARSED),
                ]);
            }
            let function = site.inside(0, FUNCTION_BODIES).map_or(0, |body| site.range(body).start);
            for role in roles {
                let is_key = matches!(role, Role::Shorthand(_));
                let role = if let Role::Shorthand(key) = role { *key } else { role };
                let class = match role {
                    Role::Binding(Binding { kind: Kind::InClass, .. }) => class_at(&site),
                    Role::Member(_) | Role::Access(_) => class_at(&site),
                    _ => None,
                };
                let is_relayed = matches!(role, Role::Access(_)) && is_relayed(&site);
                let (place, class) = (site.place.clone(), class.unwrap_or_default());
                occurrences.push(Occurrence { place, role, is_key, class, function, is_relayed });
            }
        }
        Some(Uses::new(occurrences))
    }

    /// The occurrences of another name than the renamed one, without their classes.
    pub fn lookup(&self, name: &str) -> Option<Rc<Uses>> {
        let collect = || self.collect(name, |_| None).map(Rc::new);
        self.known.borrow_mut().entry(name.into()).or_insert_with(collect).clone()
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

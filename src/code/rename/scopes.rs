//! Which binding each use of one name in one file means.

use std::cmp::Reverse;
use std::ops::Range;

use super::occurrence::{Binding, Kind, Occurrence, Role, TOP};

/// How many bindings of one scope are kept, besides the first of each kind.
const KEPT_BINDINGS: usize = 16;

/// The occurrences and scopes of one name in one file.
pub struct Uses {
    pub occurrences: Vec<Occurrence>,
    /// The scopes in order of their starts, outer ones first.
    pub scopes: Vec<Scope>,
}

/// The bindings of the name that can be seen in the same stretch of the file.
pub struct Scope {
    pub range: Range<usize>,
    pub bindings: Vec<Binding>,
    /// The index of the next scope out.
    outer: Option<usize>,
}

impl Scope {
    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.bindings.iter().map(|binding| &binding.kind)
    }

    pub fn has(&self, wanted: &Kind) -> bool {
        self.kinds().any(|kind| kind == wanted)
    }

    pub fn is_top(&self) -> bool {
        self.range == TOP
    }

    /// Whether something is defined here, and not just imported.
    pub fn defines(&self) -> bool {
        self.kinds().any(|kind| kind.is_item() || kind.is_value() || matches!(kind, Kind::Alias(_)))
    }

    pub fn imports_from_outside(&self) -> bool {
        self.kinds().any(|kind| matches!(kind, Kind::Import(module) if module.is_outside))
    }
}

/// The key that scopes are sorted by.
fn order(range: &Range<usize>) -> (usize, Reverse<usize>) {
    (range.start, Reverse(range.end))
}

impl Uses {
    /// Groups the bindings among `occurrences` into scopes.
    pub fn new(occurrences: Vec<Occurrence>) -> Self {
        let mut bindings = Vec::from_iter(occurrences.iter().filter_map(Occurrence::binding));
        let global = bindings.iter().find(|binding| binding.kind == Kind::Global);
        let top =
            global.map(|&global| Binding { kind: Kind::Variable, scope: TOP, ..global.clone() });
        bindings.extend(&top);
        bindings.sort_by_key(|binding| order(&binding.scope));
        let (mut scopes, mut open): (Vec<Scope>, Vec<usize>) = Default::default();
        for group in bindings.chunk_by(|one, next| one.scope == next.scope) {
            let mut scope =
                Scope { range: group[0].scope.clone(), bindings: Vec::new(), outer: None };
            for &binding in group {
                if scope.bindings.len() < KEPT_BINDINGS || !scope.has(&binding.kind) {
                    scope.bindings.push(binding.clone());
                }
            }
            if !scope.has(&Kind::Nonlocal) {
                while open.pop_if(|outer| scopes[*outer].range.end <= scope.range.start).is_some() {
                }
                scopes.push(Scope { outer: open.last().copied(), ..scope });
                open.push(scopes.len() - 1);
            }
        }
        Self { occurrences, scopes }
    }

    /// The scope at the top of the file, if the name is bound there.
    pub fn top(&self) -> Option<&Scope> {
        self.scopes.first().filter(|scope| scope.is_top())
    }

    /// The scope that `found` belongs to, if this file binds it.
    pub fn resolve(&self, found: &Occurrence) -> Option<&Scope> {
        match &found.role {
            Role::TopUse => self.top(),
            Role::Binding(Binding { scope, .. }) => {
                match self.scopes.binary_search_by_key(&order(scope), |other| order(&other.range)) {
                    Ok(index) if self.scopes[index].has(&Kind::Global) => self.top(),
                    Ok(index) => self.scopes.get(index),
                    Err(_) => self.scope_at(scope.start, found.function, false),
                }
            }
            role => self.scope_at(found.place.start, found.function, matches!(role, Role::TypeUse)),
        }
    }

    /// The scope that a use at `offset` would belong to, inside the function whose body starts at
    /// `function`.
    pub fn scope_at(&self, offset: usize, function: usize, is_type: bool) -> Option<&Scope> {
        let mut next =
            self.scopes.partition_point(|scope| scope.range.start <= offset).checked_sub(1);
        while let Some(scope) = next.map(|index| &self.scopes[index]) {
            let is_hidden = scope.has(&Kind::InClass) && function > scope.range.start
                || is_type && !scope.is_top() && scope.kinds().all(Kind::is_value);
            if scope.range.contains(&offset) && !is_hidden {
                return if scope.has(&Kind::Global) { self.top() } else { Some(scope) };
            }
            next = scope.outer;
        }
        None
    }
}

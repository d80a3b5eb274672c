//! Which binding each use of one name in one file means.

use std::cmp::Reverse;
use std::ops::Range;

use super::occurrence::{Binding, Kind, Occurrence, Role, TOP};

/// The bindings of the name that can be seen in the same stretch of the file.
pub struct Scope {
    pub range: Range<usize>,
    pub bindings: Vec<Binding>,
    /// The next scope out.
    outer: Option<usize>,
}

impl Scope {
    pub fn has(&self, test: impl Fn(&Kind) -> bool) -> bool {
        self.bindings.iter().any(|binding| test(&binding.kind))
    }

    pub fn is_top(&self) -> bool {
        self.range == TOP
    }

    /// Whether something is defined here, and not just imported.
    pub fn defines(&self) -> bool {
        self.has(|kind| {
            use Kind::*;
            matches!(kind, Item | AmbientItem | Variable | Parameter(_) | Alias(_))
        })
    }
}

/// The scopes of one name, in order of their starts, outer ones first.
pub struct Scopes(Vec<Scope>);

/// Of the bindings of one kind in one scope, this many are kept.
const KEPT_BINDINGS: usize = 16;

impl Scopes {
    pub fn of(occurrences: &[Occurrence]) -> Self {
        let mut bindings = Vec::from_iter(occurrences.iter().filter_map(Occurrence::binding));
        let global = bindings.iter().find(|binding| binding.kind == Kind::Global);
        let top =
            global.map(|&binding| Binding { kind: Kind::Variable, scope: TOP, ..binding.clone() });
        bindings.extend(&top);
        bindings.sort_by_key(|binding| (binding.scope.start, Reverse(binding.scope.end)));
        let (mut scopes, mut open): (Vec<Scope>, Vec<usize>) = Default::default();
        for group in bindings.chunk_by(|one, next| one.scope == next.scope) {
            let range = group[0].scope.clone();
            if group.iter().any(|binding| binding.kind == Kind::Nonlocal) {
                continue;
            }
            let mut kept: Vec<Binding> = Vec::new();
            for &binding in group {
                if kept.len() < KEPT_BINDINGS || kept.iter().all(|known| known.kind != binding.kind)
                {
                    kept.push(binding.clone());
                }
            }
            while open.pop_if(|outer| scopes[*outer].range.end <= range.start).is_some() {}
            scopes.push(Scope { range, bindings: kept, outer: open.last().copied() });
            open.push(scopes.len() - 1);
        }
        Self(scopes)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Scope> {
        self.0.iter()
    }

    pub fn top(&self) -> Option<&Scope> {
        self.0.first().filter(|scope| scope.is_top())
    }

    /// The scope that `occurrence` belongs to, if this file binds it.
    pub fn resolve(&self, occurrence: &Occurrence) -> Option<&Scope> {
        match &occurrence.role {
            Role::TopUse => self.top(),
            Role::Binding(binding) => {
                let key = |range: &Range<usize>| (range.start, Reverse(range.end));
                match self.0.binary_search_by_key(&key(&binding.scope), |scope| key(&scope.range)) {
                    Ok(index) if self.0[index].has(|kind| *kind == Kind::Global) => self.top(),
                    Ok(index) => self.0.get(index),
                    Err(_) => self.at(binding.scope.start, occurrence.function, false),
                }
            }
            role => {
                self.at(occurrence.place.start, occurrence.function, matches!(role, Role::TypeUse))
            }
        }
    }

    /// The scope that a use at `offset` would belong to, inside the function whose body starts at
    /// `function`.
    pub fn at(&self, offset: usize, function: usize, is_type: bool) -> Option<&Scope> {
        let mut next = self.0.partition_point(|scope| scope.range.start <= offset).checked_sub(1);
        while let Some(scope) = next.map(|index| &self.0[index]) {
            let is_hidden = scope.has(|kind| *kind == Kind::InClass)
                && function > scope.range.start
                || is_type
                    && !scope.is_top()
                    && !scope.has(|kind| !matches!(kind, Kind::Variable | Kind::Parameter(_)));
            if scope.range.contains(&offset) && !is_hidden {
                let is_global = scope.has(|kind| *kind == Kind::Global);
                return if is_global { self.top() } else { Some(scope) };
            }
            next = scope.outer;
        }
        None
    }
}

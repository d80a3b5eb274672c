//! Finds where the new name already means something that the rename would hide, or be hidden by.

use super::Source;
use super::languages::Language;
use super::occurrence::{Kind, Occurrence, Receiver, Role};
use super::scopes::{Scope, Scopes};
use super::targets::Targets;

/// Where an occurrence has its effect: a binding may be written ahead of its scope.
fn offsets(found: &Occurrence) -> impl Iterator<Item = usize> {
    let scope = found.binding().map(|binding| binding.scope.start);
    [found.place.start].into_iter().chain(scope)
}

fn is_local(scope: &&Scope) -> bool {
    !scope.is_top()
}

/// The offset in `source` of an occurrence of the new name that meets one of `renamed`.
pub fn in_file(targets: &Targets, source: &Source, renamed: &[&Occurrence]) -> Option<usize> {
    let (old, new, language) = (&source.old.scopes, &source.new.scopes, source.language);
    let taken = || source.new.occurrences.iter().filter(|found| found.is_lexical());
    for found in renamed.iter().filter(|found| found.is_lexical()) {
        let is_type = matches!(found.role, Role::TypeUse);
        let is_member = found.binding().is_some_and(|binding| binding.kind == Kind::InClass);
        let mut inner = offsets(found)
            .filter_map(|offset| new.at(offset, found.function, is_type))
            .filter(is_local);
        if let Some(scope) =
            inner.next().filter(|_| !is_member && !matches!(found.role, Role::TopUse))
        {
            let binding = taken()
                .find(|taken| taken.binding().is_some_and(|binding| binding.scope == scope.range));
            return Some(binding.map_or(found.place.start, |binding| binding.place.start));
        }
    }
    let captured = taken().find(|found| {
        let is_type = matches!(found.role, Role::TypeUse);
        let mut inner = offsets(found)
            .filter_map(|offset| old.at(offset, found.function, is_type))
            .filter(is_local);
        inner.any(|scope| targets.changes_scope(source, scope) == Ok(true))
    });
    let is_file_wide = |found: &Occurrence, scopes: &Scopes| match found.role {
        Role::Member(_) | Role::Access(Receiver::Own) => language.has_implicit_self,
        Role::Export => true,
        _ => {
            found.is_lexical()
                && scopes.resolve(found).is_none_or(|scope| scope.range.end == usize::MAX)
        }
    };
    let changes_top = renamed.iter().any(|found| is_file_wide(found, old));
    let at_top =
        source.new.occurrences.iter().find(|found| changes_top && is_file_wide(found, new));
    let call_has_both = || {
        let callees = renamed.iter().filter_map(|found| callee(found));
        let callees = std::collections::HashSet::<&str>::from_iter(callees);
        source
            .new
            .occurrences
            .iter()
            .find(|found| callee(found).is_some_and(|name| callees.contains(name)))
    };
    captured.or(at_top).or_else(call_has_both).map(|found| found.place.start)
}

fn callee(found: &Occurrence) -> Option<&str> {
    match &found.role {
        Role::Argument(callee) => Some(callee),
        _ => None,
    }
}

/// Like [`in_file`], for the renamed definitions of other files. `merges_modules` says that some
/// file takes in all the names of another.
pub fn across_files(
    targets: &Targets,
    source: &Source,
    renamed_classes: &[&Occurrence],
    merges_modules: bool,
) -> Option<usize> {
    let language: &Language = source.language;
    let is_top = |found: &Occurrence| match source.new.scopes.resolve(found) {
        Some(scope) => {
            scope.is_top()
                && (language.shares_names && targets.reaches(source)
                    || merges_modules && scope.defines())
        }
        None => targets.reaches(source),
    };
    // Inheritance may pass through types that have neither name, so any base counts.
    let has_bases =
        |found: &Occurrence| found.class.as_ref().is_some_and(|class| !class.bases.is_empty());
    let is_related = |found: &Occurrence| {
        targets.owners.contains(found.class_name())
            || !language.has_module_paths
                && (has_bases(found) || renamed_classes.iter().any(|own| has_bases(own)))
    };
    let clashes = |found: &&Occurrence| match &found.role {
        Role::Member(_) | Role::Access(Receiver::Own) => targets.members && is_related(found),
        Role::Access(Receiver::Type(name)) => {
            targets.members && targets.owners.contains(name.as_str())
        }
        _ => targets.top && found.is_lexical() && is_top(found),
    };
    source.new.occurrences.iter().find(clashes).map(|found| found.place.start)
}

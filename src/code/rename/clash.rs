//! Finds where the new name already means something that the rename would hide, or be hidden by.

use std::collections::HashSet;

use super::occurrence::{Kind, Occurrence, Receiver, Role};
use super::scopes::{Scope, Uses};
use super::source::Source;
use super::targets::Targets;

/// The local scopes of `other`, another name, that `found` stands in. A binding may be written ahead
/// of its scope, so that counts too.
fn local_scopes<'a>(other: &'a Uses, found: &Occurrence) -> impl Iterator<Item = &'a Scope> {
    let offsets = [Some(found.place.start), found.binding().map(|binding| binding.scope.start)];
    let is_type = matches!(found.role, Role::TypeUse);
    let scopes = offsets.map(|offset| other.scope_at(offset?, found.function, is_type));
    scopes.into_iter().flatten().filter(|scope| !scope.is_top())
}

/// A place in `source` where the new name meets one of `renamed`.
pub fn in_file<'a>(
    targets: &Targets,
    source: &'a Source,
    renamed: &[&'a Occurrence],
) -> Option<&'a Occurrence> {
    let Source { old, new, language, .. } = source;
    let taken = || new.occurrences.iter();
    for &found in renamed.iter().filter(|found| found.is_lexical()) {
        let is_member = found.binding().is_some_and(|binding| binding.kind == Kind::InClass);
        let can_be_hidden = !is_member && !matches!(found.role, Role::TopUse);
        if let Some(scope) = local_scopes(new, found).next().filter(|_| can_be_hidden) {
            return taken().find(|taken| taken.binds_in(&scope.range)).or(Some(found));
        }
    }
    let is_renamed = |scope| targets.changes_scope(source, scope) == Ok(true);
    let captured =
        taken().find(|found| found.is_lexical() && local_scopes(old, found).any(is_renamed));
    let is_file_wide = |found: &Occurrence, uses: &Uses| match found.role {
        Role::Member(_) | Role::Access(Receiver::Own) => language.has_implicit_self,
        Role::Export => true,
        _ => found.is_lexical() && uses.resolve(found).is_none_or(|at| at.range.end == usize::MAX),
    };
    let changes_top = renamed.iter().any(|found| is_file_wide(found, old));
    let at_top = taken().find(|found| changes_top && is_file_wide(found, new));
    let callees: HashSet<&str> = renamed.iter().filter_map(|found| found.callee()).collect();
    let in_same_call =
        taken().find(|found| found.callee().is_some_and(|name| callees.contains(name)));
    captured.or(at_top).or(in_same_call)
}

/// A place in `source` where the new name meets the renamed definitions of other files. `has_bases`
/// says that the type of a renamed member has a base.
pub fn across_files<'a>(
    targets: &Targets,
    source: &'a Source,
    has_bases: bool,
) -> Option<&'a Occurrence> {
    let is_top = |found: &Occurrence| match source.new.resolve(found) {
        Some(scope) if !scope.is_top() => false,
        Some(scope) if targets.family.merges_modules && scope.defines() => true,
        Some(_) => source.language.shares_names && targets.reaches(source),
        None => targets.reaches(source),
    };
    // Inheritance may pass through types that have neither name, so any base counts.
    let may_inherit = |found: &Occurrence| {
        !source.language.has_module_paths && (has_bases || !found.class.bases.is_empty())
    };
    source.new.occurrences.iter().find(|found| match &found.role {
        Role::Member(_) | Role::Access(Receiver::Own) => {
            targets.is_owner(&found.class.name) || targets.members && may_inherit(found)
        }
        Role::Access(Receiver::Type(name)) => targets.is_owner(name),
        _ => targets.top && found.is_lexical() && is_top(found),
    })
}

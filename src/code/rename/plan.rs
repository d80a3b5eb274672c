//! Checks that the chosen occurrences can get the new name, and makes the replacements.
//! Every error is for the model.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;

use super::clash;
use super::occurrence::{Affects, Occurrence, Receiver, Role};
use super::request::Request;
use super::source::Source;
use super::targets::{Doubt, Targets, UNTYPED};
use crate::code::names::{is_capitalised, word_starts};
use crate::plain::{self, is_listed};

const BY_HAND: &str = "Change the definition and its uses with edit_file, or with mode ast, as in `cart.old($$$ARGS)`.";
const OVERRIDES: Doubt =
    "seems to override a member of a type from outside the project, which calls it by that name";

/// A range of a file, and what takes its place.
type Piece = (Range<usize>, String);
/// The files that change, each with its pieces in order.
pub type Plan<'a> = Vec<(&'a Source, Vec<Piece>)>;

/// Plans the rename in the files of one language.
pub fn of<'a>(targets: &Targets<'a>) -> Result<Plan<'a>, String> {
    let Request { old, new, .. } = targets.request;
    if let Some(place) = targets.outside_override() {
        return Err(refusal(old, &place, OVERRIDES));
    }
    check_receivers(targets)?;
    let mut files = Vec::new();
    for source in &targets.family.sources {
        files.push((source, renamed_in(targets, source)?));
    }
    let changed = || files.iter().filter(|(_, renamed)| !renamed.is_empty());
    let all = || changed().flat_map(|(_, renamed)| renamed);
    if all().next().is_none() {
        return Ok(Vec::new());
    }
    let members = Vec::from_iter(all().filter_map(|found| Some((&found.class, found.member()?))));
    let is_private = if targets.language.exports_by_case {
        let mut packages = changed().map(|(source, _)| source.path.parent());
        is_capitalised(old) && !is_capitalised(new) && !packages.all_equal()
    } else {
        changed().any(|(source, renamed)| becomes_private(targets, source, renamed))
    };
    check_spelling(targets, members.iter().any(|(class, _)| class.has_outside_base), is_private)?;
    let has_field = members.iter().any(|(_, member)| !member.is_method);
    let has_bases = members.iter().any(|(class, _)| !class.bases.is_empty());
    for (source, renamed) in &files {
        let mut serialisers = source.language.serialisers.split_whitespace();
        let serialiser = serialisers.find_map(|word| word_starts(source.text.body(), word).next());
        let clash = clash::in_file(targets, source, renamed);
        if let Some(offset) = serialiser.filter(|_| has_field && !renamed.is_empty()) {
            let place = source.place(offset);
            return Err(format!(
                "The code at {place} may turn the field `{old}` into a name in data, which would change too. If that is meant, use edit_file."
            ));
        } else if let Some(found) =
            clash.or_else(|| clash::across_files(targets, source, has_bases))
        {
            let place = source.place(found.place.start);
            return Err(format!(
                "`{new}` already means something at {place}, and the two would be confused. Choose another name."
            ));
        }
    }
    Ok(changed().map(|(source, renamed)| (*source, pieces(old, new, source, renamed))).collect())
}

fn refusal(old: &str, place: &str, why: Doubt) -> String {
    format!("See `{old}` at {place}. There it {why}. {BY_HAND}")
}

/// Refuses a member whose owner cannot be told everywhere, and lists those places.
fn check_receivers(targets: &Targets) -> Result<(), String> {
    let mut places = Vec::new();
    for source in &targets.family.sources {
        let is_untyped = |found: &&Occurrence| targets.changes(source, found) == Err(UNTYPED);
        // Counting lines is slow, and only the first places are named.
        let untyped = source.old.occurrences.iter().filter(is_untyped).take(200);
        places.extend(untyped.map(|found| source.place(found.place.start)));
    }
    places.dedup();
    if places.is_empty() {
        return Ok(());
    }
    let refusal = refusal(targets.request.old, &plain::join_truncated(&places, 12), UNTYPED);
    Err(refusal + " Or declare the types of those values, and rename again.")
}

/// The occurrences in `source` that get the new name, unless something there stands in the way.
fn renamed_in<'a>(targets: &Targets, source: &'a Source) -> Result<Vec<&'a Occurrence>, String> {
    let Request { old, new, .. } = targets.request;
    let refuse = |found: &Occurrence, why| refusal(old, &source.place(found.place.start), why);
    let mut renamed = Vec::new();
    for found in &source.old.occurrences {
        if targets.changes(source, found).map_err(|why| refuse(found, why))? {
            renamed.push(found);
        }
    }
    for found in &source.old.occurrences {
        let Role::Obstacle(affects, why) = found.role else { continue };
        let changes_here = renamed.binary_search_by_key(&found.place.start, |own| own.place.start);
        let is_in_the_way = match affects {
            Affects::Itself => changes_here.is_ok(),
            Affects::Capital => changes_here.is_ok() && !is_capitalised(new),
            Affects::Members => targets.members,
            Affects::Declarations => targets.members || targets.top,
            Affects::Parameters => !targets.callees.is_empty(),
            Affects::Anything => !renamed.is_empty(),
        };
        if is_in_the_way && (source.is_chosen || !renamed.is_empty()) {
            return Err(refuse(found, why));
        }
    }
    if let Some(found) = renamed.first().filter(|_| !source.is_chosen) {
        let place = source.place(found.place.start);
        return Err(format!("`{old}` is also used at {place}, which `glob` leaves out. Widen it."));
    }
    Ok(renamed)
}

/// Whether the underscores of a new Python name hide it from one of its uses.
fn becomes_private(targets: &Targets, source: &Source, renamed: &[&Occurrence]) -> bool {
    let Request { old, new, .. } = targets.request;
    let is_hidden = |found: &&Occurrence| match &found.role {
        Role::Access(Receiver::Own) => new.starts_with("__") && targets.owners.len() > 1,
        Role::Access(_) => new.starts_with("__"),
        Role::Use if source.old.resolve(found).is_none() => {
            new.starts_with('_') && !old.starts_with('_')
        }
        _ => false,
    };
    targets.language.calls_types && renamed.iter().any(is_hidden)
}

/// Refuses a name whose very spelling means something. `inherits` says that a renamed member's type
/// has a base from outside the project.
fn check_spelling(targets: &Targets, inherits: bool, is_private: bool) -> Result<(), String> {
    let (Request { old, new, .. }, language) = (targets.request, targets.language);
    let is_special = |name: &&str| {
        is_listed(language.special, name) || name.starts_with("__") && name.ends_with("__")
    };
    let special =
        [old, new].into_iter().find(is_special).filter(|_| targets.top || targets.members);
    let language_name = language.name;
    if is_listed(language.keywords, new) || new.contains('$') && !language.lists_exports {
        Err(format!("`{new}` cannot be a name in {language_name}. Choose another."))
    } else if let Some(name) = special {
        Err(format!(
            "`{name}` has a meaning of its own in {language_name}, so the program would do something else. If that is meant, use edit_file."
        ))
    } else if inherits && language.is_common_member(new) {
        Err(format!(
            "A base class from outside the project may have a member `{new}`. Choose another name."
        ))
    } else if is_private {
        Err(format!(
            "In {language_name} the name `{new}` is private, and other code uses `{old}`. Choose another name."
        ))
    } else {
        Ok(())
    }
}

/// The replacements for one file. A shorthand of which only one half changes is written out.
fn pieces(old: &str, new: &str, source: &Source, renamed: &[&Occurrence]) -> Vec<Piece> {
    let keys = source.old.occurrences.iter().filter(|found| found.is_key);
    let shorthands: HashSet<usize> = keys.map(|found| found.place.start).collect();
    let piece = |here: &[&Occurrence]| {
        let place = here[0].place.clone();
        let changes = |is_key| here.iter().any(|found| found.is_key == is_key);
        if !shorthands.contains(&place.start) || changes(true) && changes(false) {
            return (place, new.to_owned());
        }
        let (key, value) = if changes(true) { (new, old) } else { (old, new) };
        // Rust's `ref` and `mut` belong to the value.
        let precedes = |words: &&str| source.text.body()[..place.start].ends_with(words.as_bytes());
        let modifiers = ["ref mut ", "ref ", "mut "].into_iter().find(precedes).unwrap_or("");
        (place.start - modifiers.len()..place.end, format!("{key}: {modifiers}{value}"))
    };
    renamed.chunk_by(|one, next| one.place == next.place).map(piece).collect()
}

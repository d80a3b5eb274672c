//! Tells the errors that a change adds from those that were there before it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::documents::Document;
use crate::plain;
use crate::workspace::origins;

/// An error as a server reports it.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// Counted from 0.
    pub line: usize,
    pub column: u64,
    pub code: String,
    pub message: String,
}

impl Found {
    /// The errors in a list of diagnostics. Warnings and hints are left out.
    pub fn all_in(diagnostics: &Value) -> Vec<Self> {
        let error = |diagnostic: &Value| {
            let line = diagnostic["range"]["start"]["line"].as_u64()?.min(u32::MAX.into()) as usize;
            let column = diagnostic["range"]["start"]["character"].as_u64().unwrap_or(0);
            let code = match &diagnostic["code"] {
                Value::Number(number) => number.to_string(),
                other => plain::one_line(other.as_str().unwrap_or(""), 60),
            };
            // What follows an empty line is background, such as where an import was looked for.
            let message =
                plain::one_line(diagnostic["message"].as_str()?.split("\n\n").next()?, 500);
            let is_error = diagnostic["severity"].as_u64().is_none_or(|severity| severity == 1);
            is_error.then_some(Self { line, column, code, message })
        };
        diagnostics.as_array().into_iter().flatten().filter_map(error).collect()
    }
}

/// Those of the errors `after` the change to `document` that are not among those `before` it.
pub fn added(document: &Document, mut before: Vec<Found>, mut after: Vec<Found>) -> Vec<Found> {
    let [old, new] = [document.before.as_deref().unwrap_or(""), &document.after]
        .map(|text| Vec::from_iter(text.split('\n')));
    let origins = origins(&old, &new);
    let origin = |found: &Found| origins.get(found.line).copied().flatten();
    let kept: HashSet<usize> = origins.iter().copied().flatten().collect();
    let text = |found: &Found| (found.code.clone(), found.message.clone());
    let code = |found: &Found| Some(found.code.clone()).filter(|code| !code.is_empty());
    // The same error on the same line, wherever that has moved.
    cancel(
        (&mut before, |old| Some((old.line, text(old)))),
        (&mut after, |new| Some((origin(new)?, text(new)))),
    );
    // The same kind of error there, whose words name something that was renamed.
    cancel(
        (&mut before, |old| Some((old.line, old.column, code(old)?))),
        (&mut after, |new| Some((origin(new)?, new.column, code(new)?))),
    );
    // The same error on a line that was rewritten.
    cancel(
        (&mut before, |old| (!kept.contains(&old.line)).then(|| text(old))),
        (&mut after, |new| origin(new).is_none().then(|| text(new))),
    );
    after.sort_by_key(|found| found.line);
    after.dedup_by(|one, other| (one.line, &one.message) == (other.line, &other.message));
    after
}

/// Removes the errors that have the same key, one of each side at a time.
fn cancel<K: Eq + Hash>(
    (before, old_key): (&mut Vec<Found>, impl Fn(&Found) -> Option<K>),
    (after, new_key): (&mut Vec<Found>, impl Fn(&Found) -> Option<K>),
) {
    let (mut in_before, mut in_after) =
        (before.iter().filter_map(&old_key).counts(), after.iter().filter_map(&new_key).counts());
    let is_unmatched = |key: Option<K>, others: &mut HashMap<K, usize>| {
        let count = key.and_then(|key| others.get_mut(&key)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_none()
    };
    before.retain(|found| is_unmatched(old_key(found), &mut in_after));
    after.retain(|found| is_unmatched(new_key(found), &mut in_before));
}

/// Whether `found` says only that one of `documents` cannot be imported. Some servers, such as ty,
/// look for a module on disk alone.
pub fn is_import_of<'a>(found: &Found, documents: impl IntoIterator<Item = &'a Document>) -> bool {
    let is_named = |document: &Document, name: &str| {
        let path = Path::new(&document.path).with_extension("");
        let is_package = path.ends_with("__init__") || path.ends_with("index");
        let module = path.parent().filter(|_| is_package).unwrap_or(&path);
        let name = PathBuf::from_iter(name.trim_end_matches(".js").split(['.', '/']));
        name.file_name().is_some() && module.ends_with(name)
    };
    // Only quoted names count, as a module may be called `module`.
    let quoted = || found.message.split(['`', '"', '\'']).skip(1).step_by(2);
    let words = format!("{} {}", found.code, found.message).to_lowercase();
    (words.contains("import") || words.contains("cannot find module"))
        && documents.into_iter().any(|document| quoted().any(|name| is_named(document, name)))
}

/// Hides the long string literals in `message` that are in none of `documents`. A server quotes a
/// constant's value as its type, and that may come from a secret file which the code imports.
pub fn without_foreign_literals(message: &str, documents: &[Document]) -> String {
    static LITERAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(['\[ |:]"|Literal\[b?'|Literal\[b")([^"']+)(["'][\]',; ]|\.\.\.)"#).ok()
    });
    let hide = |found: &Captures| {
        let text = &found[2];
        let is_long = text.len() >= 12
            || text.len() >= 8 && text.contains(|sign: char| sign.is_ascii_digit());
        // pyright puts every type in double quotes.
        let is_literal = !found[1].starts_with([' ', ':', '|'])
            || message.contains(['`', '\'']) && !message.contains("Literal['");
        let is_foreign = || !documents.iter().any(|document| document.after.contains(text));
        let text = if is_long && is_literal && is_foreign() { "…" } else { text };
        format!("{}{text}{}", &found[1], &found[3])
    };
    LITERAL.as_ref().map_or(message.into(), |literal| literal.replace_all(message, hide).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn document(path: &str, before: Option<&str>, after: &str) -> Document {
        Document {
            path: path.into(),
            absolute: path.into(),
            language: String::new(),
            before: before.map(String::from),
            after: after.into(),
            is_unwritten: before.is_none(),
            is_deleted: false,
        }
    }

    fn found(line: usize, code: &str, message: &str) -> Found {
        Found { line, column: 0, code: code.into(), message: message.into() }
    }

    #[test]
    fn an_old_error_is_not_new_because_it_moved_or_was_reworded() {
        let document = document("a", Some("bad\nold\nrewritten"), "bad too\nbad\nold\nre-written");
        let before = vec![found(0, "", "m"), found(1, "type", "not Foo"), found(2, "", "n")];
        let after =
            [found(0, "", "m"), found(1, "", "m"), found(2, "type", "not Bar"), found(3, "", "n")];
        assert_eq!(added(&document, before, after.to_vec()), after[..1]);
    }

    #[test]
    fn a_second_error_on_an_untouched_line_is_new() {
        let document = document("a", Some("call()"), "call()");
        let after = [found(0, "arity", "too few"), found(0, "arity", "too many")];
        assert_eq!(added(&document, after[1..].to_vec(), after.to_vec()), after[..1]);
    }

    #[test]
    fn an_error_of_the_same_kind_in_another_argument_is_new() {
        let document = document("a", Some("f(a, b)"), "f(a, b)");
        let after = vec![Found { column: 5, ..found(0, "type", "not str") }];
        assert_eq!(added(&document, vec![found(0, "type", "not int")], after.clone()), after);
    }

    #[test]
    fn a_value_from_a_file_that_was_not_checked_is_hidden() {
        let documents = [document("a", None, "x = 'written right here'")];
        for (message, is_kept) in [
            ("Type '\"hunter2-secret\"' is not assignable to type '1'.", false),
            ("Type '{ key: \"hunter2-secret\"; }' is not assignable", false),
            ("expected `int`, found `Literal[\"hunter2-secret\"]`", false),
            ("Type \"Literal['hunter2-secret']\" is not assignable to \"int\"", false),
            ("found `Literal[\"written right here\"]`", true),
            ("Type \"SomeLongClassName\" is not assignable to \"int\"", true),
        ] {
            let shown = without_foreign_literals(message, &documents);
            assert_eq!((shown == message, shown.contains("hunter")), (is_kept, false), "{shown}");
        }
    }

    #[test]
    fn only_the_import_of_a_file_that_is_being_created_is_excused() {
        let documents =
            [document("pkg/module.py", None, ""), document("pkg/sub/__init__.py", None, "")];
        let is_excused = |code, message| is_import_of(&found(0, code, message), &documents);
        assert!(is_excused("unresolved-import", "Cannot resolve imported module `.module`"));
        assert!(is_excused("unresolved-import", "Module `pkg` has no member `sub`"));
        assert!(!is_excused("unresolved-import", "Cannot resolve imported module `pkg.sub.typo`"));
        assert!(is_excused("2307", "Cannot find module '../pkg/module.js'"));
        assert!(!is_excused("unresolved-import", "Cannot resolve imported module `other.module`"));
        assert!(!is_excused("unresolved-reference", "Name `module` used when not defined"));
    }

    #[test]
    fn warnings_and_malformed_entries_are_left_out() {
        let at = json!({"start": {"line": 4}});
        let list = json!([
            {"range": at, "message": "wrong\n  type\n\ninfo: more", "code": 2322},
            {"range": at, "message": "unused", "severity": 2},
            {"range": null, "message": 1},
            7,
        ]);
        assert_eq!(Found::all_in(&list), [found(4, "2322", "wrong type")]);
    }
}

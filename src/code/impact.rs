//! What else a change bears on: the files that use something that it removes or declares anew.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::definitions::{Definition, main_definitions};
use super::ranking::is_peripheral;
use super::reading::parser_input;
use super::search::{Findings, Scope};
use super::text::TextQuery;
use crate::locale::t;
use crate::workspace::{Change, FileChange, Workspace};
use crate::{plain, syntax};

const TIME: Duration = Duration::from_millis(1500);
const MAX_FILES: usize = 20;
const MAX_NAMES: usize = 60;
const MAX_LINES: usize = 4;
/// The names of constructors. Every class has one, so a use of the name says nothing.
const CONSTRUCTORS: [&str; 4] = ["__init__", "constructor", "initialize", "new"];

/// Fills in each file's `impact`.
pub fn note_impact(workspace: &Workspace, change: &mut Change) {
    if change.files.len() > MAX_FILES {
        return;
    }
    let deadline = Instant::now() + TIME;
    let stop = || Instant::now() > deadline;
    // The change takes care of its own files, or the user sees there that it does not.
    let own = Vec::from_iter(change.files.iter().map(|file| PathBuf::from(file.path.as_str())));
    let sources: HashSet<_> = change.files.iter().filter_map(FileChange::source).cloned().collect();
    let scope = Scope::of(workspace, &stop);
    for file in
        change.files.iter_mut().filter(|file| !file.is_folder() && !sources.contains(&file.path))
    {
        file.impact = match file.source() {
            None => impact(&scope, file, &own),
            Some(source) => {
                let places =
                    mentions(&scope, source.as_ref()).and_then(|found| places(&found, 0, &own));
                Vec::from_iter(places.map(|places| t!("impact-old-path-named", places)))
            }
        };
    }
}

/// The other files that `changed` may break: first those that use a definition that is removed or
/// declared anew, and then those that import one of the files.
pub fn affected_files(workspace: &Workspace, changed: &[&FileChange]) -> Vec<PathBuf> {
    let deadline = Instant::now() + TIME;
    let stop = || Instant::now() > deadline;
    let scope = Scope::of(workspace, &stop);
    let existing = changed.iter().filter(|file| file.before.is_some()).take(MAX_FILES);
    let concerns = Vec::from_iter(existing.clone().filter_map(|file| concerns(file)).flatten());
    let names = Vec::from_iter(concerns.iter().map(|(name, _)| name.as_str()).take(MAX_NAMES));
    let users = scope.symbols(&names).unwrap_or_default();
    let importers = existing.filter_map(|file| mentions(&scope, file.path.as_ref()));
    let paths = |found: Findings| {
        found
            .files
            .into_iter()
            .map(|file| file.path)
            .sorted_by_cached_key(|path| is_peripheral(path))
    };
    let own: HashSet<&Path> = changed.iter().map(|file| file.path.as_ref()).collect();
    let all = [users].into_iter().chain(importers).flat_map(paths);
    all.filter(|path| !own.contains(path.as_path())).unique().collect()
}

/// The lines that say which files, besides those in `own`, use what `file` takes away.
fn impact(scope: &Scope, file: &FileChange, own: &[PathBuf]) -> Vec<String> {
    let is_code = file.before.is_some() && syntax::code_language(file.path.as_ref()).is_some();
    let (is_deleted, is_late) = (file.after.is_none(), (scope.stop)());
    let concerns = if is_code && !is_late { concerns(file) } else { None }.unwrap_or_default();
    let names = Vec::from_iter(concerns.iter().map(|(name, _)| name.as_str()));
    let uses = scope.symbols(&names).unwrap_or_default();
    let mut lines = Vec::new();
    if is_deleted && let Some(found) = mentions(scope, file.path.as_ref()) {
        lines.extend(places(&found, 0, own).map(|places| t!("impact-file-named", places)));
    }
    for (index, (_, what)) in concerns.iter().enumerate() {
        lines.extend(places(&uses, index, own).map(|places| t!("impact-used", what, places)));
    }
    if let count @ 1.. = lines.len().saturating_sub(MAX_LINES) {
        lines.splice(MAX_LINES.., [t!("impact-more-names", count)]);
    }
    if (scope.stop)() && (is_deleted || !concerns.is_empty() || is_late && is_code) {
        lines.push(t!("impact-incomplete"));
    } else if is_deleted && lines.is_empty() {
        lines.push(t!("impact-none"));
    }
    lines
}

/// Each name to look for, with what happens to it.
fn concerns(file: &FileChange) -> Option<Vec<(String, String)>> {
    let (before, after) = file.texts()?;
    let old = main_definitions(file.path.as_ref(), &parser_input(&before))?;
    let new = main_definitions(file.path.as_ref(), &parser_input(&after))?;
    let kept: HashSet<_> = new.iter().map(|now| (&now.owner, &now.name, &now.signature)).collect();
    let changed = old.iter().filter(|was| !kept.contains(&(&was.owner, &was.name, &was.signature)));
    let has = |all: &[Definition], name: &String| all.iter().any(|item| item.name == *name);
    let concern = |Definition { name, owner, signature, .. }: &Definition| {
        let what = match new.iter().find(|now| (&now.owner, &now.name) == (owner, name)) {
            Some(now) => {
                let (old, new) = (plain::clip(signature, 80), plain::clip(&now.signature, 80));
                t!("impact-changes", name, old = &*old, new = &*new)
            }
            // The removal of a type stands for that of its members.
            None if owner.iter().any(|owner| has(&old, owner) && !has(&new, owner)) => return None,
            None => t!("impact-removed", name),
        };
        let sought = owner.as_ref().filter(|_| CONSTRUCTORS.contains(&name.as_str()));
        Some((sought.unwrap_or(name).clone(), what))
    };
    let concerns = changed.take(4 * MAX_NAMES).filter_map(concern);
    Some(concerns.unique_by(|(name, _)| name.clone()).take(MAX_NAMES).collect())
}

/// The lines that have the name of the file at `path`, or that import its stem.
fn mentions(scope: &Scope, path: &Path) -> Option<Findings> {
    let name = regex::escape(path.file_name()?.to_str()?);
    let stem = regex::escape(path.file_stem()?.to_str()?);
    let imports = "import|from|require|use|mod|include";
    let query = format!(r"(?-i)(^|[^\w.-]){name}\b|\b({imports})\b.*\b{stem}\b");
    scope.text(&TextQuery::new(&query, true).ok()?).ok()
}

/// The other files that use the name at index `name`, as in `2 other files: a.py:3, b.py:9`.
fn places(found: &Findings, name: usize, own: &[PathBuf]) -> Option<String> {
    let mut places = Vec::new();
    for file in found.files.iter().sorted_by_cached_key(|file| is_peripheral(&file.path)) {
        let extension = file.path.extension().unwrap_or_default().to_string_lossy();
        let is_other_code =
            !own.contains(&file.path) && !plain::is_listed("md rst txt map", &extension);
        let mut hits = file.hits.iter().filter(|hit| hit.name == name);
        // One that defines the name itself most likely means its own.
        if is_other_code && !hits.clone().any(|hit| hit.defines) {
            places.extend(hits.next().map(|hit| format!("{}:{}", file.path.display(), hit.line)));
        }
    }
    let count = places.len();
    (count > 0).then(|| t!("impact-places", count, places = plain::join_truncated(&places, 3)))
}

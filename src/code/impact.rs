//! What else a change bears on: the files that use something that it removes or declares anew.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::{Definition, FileHits, Findings, Scope, TextQuery, definitions};
use crate::workspace::{Change, FileChange, Text, Workspace};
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
    let scope = Scope::of(workspace, &stop);
    // The change takes care of its own files, or the user sees there that it does not.
    let own: HashSet<_> =
        change.files.iter().map(|file| Path::new(file.path.as_str()).to_owned()).collect();
    for file in change.files.iter_mut().filter(|file| !file.is_folder()) {
        let is_late = stop();
        let mut concerns = if is_late { None } else { concerns(file) }.unwrap_or_default();
        concerns.truncate(MAX_NAMES);
        let uses = scope
            .symbols(&Vec::from_iter(concerns.iter().map(|(name, _)| name.as_str())))
            .unwrap_or_default();
        let used = |(index, (_, what)): (usize, &(String, String))| {
            Some(format!("{what}, and is used in {}", places(&uses, index, &own)?))
        };
        let mut lines: Vec<String> = concerns.iter().enumerate().filter_map(used).collect();
        if file.after.is_none() {
            let mentions =
                mentions(&scope, file.path.as_ref()).and_then(|found| places(&found, 0, &own));
            lines.splice(..0, mentions.map(|places| format!("This file is named in {places}")));
            if lines.is_empty() && !stop() {
                lines.push("No other code names this file, or uses what it defines".into());
            }
        }
        if let more @ 1.. = lines.len().saturating_sub(MAX_LINES) {
            lines.splice(MAX_LINES.., [format!("Other files use {more} more of its names")]);
        }
        lines.extend(
            (stop()
                && (file.after.is_none() || !concerns.is_empty() || is_late && may_be_used(file)))
            .then(|| "Not all files were searched for uses".into()),
        );
        file.impact = lines;
    }
}

fn may_be_used(file: &FileChange) -> bool {
    file.before.is_some() && syntax::code_language(file.path.as_ref()).is_some()
}

/// Each name to look for, with what happens to it.
fn concerns(file: &FileChange) -> Option<Vec<(String, String)>> {
    let language = syntax::code_language(file.path.as_ref()).filter(|_| may_be_used(file))?;
    let defined = |text: &Text| {
        let source = super::source(text);
        let mut all = definitions(&syntax::parse(language, &source)?, &source);
        all.retain(Definition::is_main);
        Some(all)
    };
    let (before, after) = file.texts()?;
    let (old, new) = (defined(&before)?, defined(&after)?);
    let kept: HashSet<_> =
        new.iter().map(|item| (&item.owner, &item.name, &item.signature)).collect();
    let concern = |was: &Definition| {
        let now = new.iter().find(|item| (&item.owner, &item.name) == (&was.owner, &was.name));
        let sought = was
            .owner
            .as_ref()
            .filter(|_| CONSTRUCTORS.contains(&was.name.as_str()))
            .unwrap_or(&was.name);
        let what = match now {
            Some(now) => format!(
                "{} changes from {} to {}",
                was.name,
                plain::clip(&was.signature, 80),
                plain::clip(&now.signature, 80)
            ),
            None if was.owner.as_ref().is_some_and(|owner| {
                !new.iter().any(|item| item.name == *owner)
                    && old.iter().any(|item| item.name == *owner)
            }) =>
            {
                return None;
            }
            None => format!("{} is removed", was.name),
        };
        Some((sought.clone(), what))
    };
    let changed =
        old.iter().filter(|item| !kept.contains(&(&item.owner, &item.name, &item.signature)));
    let concerns = changed.take(4 * MAX_NAMES).filter_map(concern);
    Some(concerns.unique_by(|(name, _)| name.clone()).collect())
}

/// Lines that have the file's name, or that import its stem.
fn mentions(scope: &Scope, path: &Path) -> Option<Findings> {
    let [name, stem] =
        [path.file_name(), path.file_stem()].map(|part| Some(regex::escape(part?.to_str()?)));
    let query = format!(
        r"(?-i)(^|[^\w.-]){}\b|\b(import|from|require|use|mod|include)\b.*\b{}\b",
        name?, stem?
    );
    scope.text(&TextQuery::new(&query, true).ok()?).ok()
}

/// The other files that use a name, as in `2 other files: a.py:3, b.py:9`.
fn places(found: &Findings, name: usize, own: &HashSet<std::path::PathBuf>) -> Option<String> {
    let is_prose = |path: &Path| {
        path.extension().is_some_and(|extension| {
            ["md", "rst", "txt", "map"].iter().any(|prose| extension == *prose)
        })
    };
    let mut files = Vec::from_iter(
        found.files.iter().filter(|file| !own.contains(&file.path) && !is_prose(&file.path)),
    );
    files.sort_by_key(|file| super::is_peripheral(&file.path));
    let place = |file: &FileHits| {
        let mut hits = file.hits.iter().filter(|hit| hit.name == name);
        // One that defines the name itself most likely means its own.
        let first = hits.clone().next().filter(|_| !hits.any(|hit| hit.defines))?;
        Some(format!("{}:{}", file.path.display(), first.line))
    };
    let places = Vec::from_iter(files.into_iter().filter_map(place));
    (!places.is_empty()).then(|| {
        format!(
            "{}: {}",
            plain::counted(places.len(), "other file"),
            plain::join_truncated(&places, 3)
        )
    })
}

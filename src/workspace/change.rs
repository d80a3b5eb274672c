//! A change as a value. What is previewed, what is written and what an undo needs all come from it,
//! so they cannot disagree.

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::hunk::{self, Hunk};
use super::moves::Moved;
use super::text::diff::Edit;
use super::{ProjectPath, Text, Version, version};
use crate::locale::t;
use crate::plain;
use crate::syntax::{self, Syntax};

/// A change to any number of files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub files: Vec<FileChange>,
}

/// A change to one file, link or folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: ProjectPath,
    /// The old version, or `None` if the file is new.
    pub before: Option<Version>,
    /// The new version, or `None` if the file is deleted.
    pub after: Option<Version>,
    /// The changed lines. It is empty until [`Self::compared`], and for a file that is not text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) hunks: Vec<Hunk>,
    /// The parser's verdict. `None` until [`Self::parsed`], and for a language with no grammar.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub syntax: Option<Syntax>,
    /// How the change affects other files, a line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub impact: Vec<String>,
    #[serde(default, skip_serializing_if = "HardLinks::is_empty")]
    pub links: HardLinks,
    /// Where it comes from, if it is the new file of a move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved: Option<Moved>,
    /// Whether its versions have only the lines that an imported log quotes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_excerpt: bool,
}

/// The other names of a file that a change writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HardLinks {
    /// The links inside the project, which change with it.
    pub inside: Vec<ProjectPath>,
    /// How many links are outside the project or the change, and keep the old content.
    pub outside: u64,
}

impl HardLinks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The unit of a decision: a hunk, or the whole of a file that has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub file: usize,
    pub hunk: usize,
}

/// Names the first few `files` on one line, and counts the rest.
pub fn list(files: impl IntoIterator<Item = impl ToString>) -> String {
    plain::join_truncated(&Vec::from_iter(files.into_iter().map(|file| file.to_string())), 8)
}

impl Change {
    /// One line such as `a.py +3 −1, b.py +2 −0`. Caches come last.
    pub fn summary(&self) -> String {
        let folders = self.moved_folders();
        let is_carried = |file: &FileChange| {
            file.moved.is_some()
                && folders.iter().any(|(folder, _)| file.path.as_ref().starts_with(folder))
        };
        let files = self
            .shown()
            .map(|(_, file)| file)
            .filter(|file| !file.hunks.is_empty() || !is_carried(file));
        let files =
            files.sorted_by_key(|file| file.path.is_named_as_cache()).map(FileChange::summary);
        list(folders.iter().map(|(_, line)| line.clone()).chain(files))
    }

    /// The files that are worth a line. A folder that comes or goes with what is in it is not.
    pub fn listed(&self) -> impl Iterator<Item = (usize, &FileChange)> {
        let is_carried = |file: &FileChange| file.is_folder() && file.versions().count() == 1;
        let inside = self.files.iter().any(is_carried).then_some(&self.files).into_iter().flatten();
        let filled: HashSet<_> = inside.flat_map(|file| file.path.folders()).collect();
        let files = self.files.iter().enumerate();
        files.filter(move |(_, file)| !(is_carried(file) && filled.contains(&file.path)))
    }

    /// The [`Self::listed`] files as a review shows them: a moved file only at its new path.
    pub fn shown(&self) -> impl Iterator<Item = (usize, &FileChange)> {
        let sources: HashSet<_> = self.files.iter().filter_map(FileChange::source).collect();
        self.listed().filter(move |(_, file)| file.after.is_some() || !sources.contains(&file.path))
    }

    /// The parts that can be decided on, in order.
    pub fn parts(&self) -> Vec<Part> {
        let parts_of = |(file, change): (usize, &FileChange)| {
            (0..change.hunks.len().max(1)).map(move |hunk| Part { file, hunk })
        };
        self.shown().flat_map(parts_of).collect()
    }

    /// Whether `other` changes the same files in the same hunks.
    pub fn has_hunks_of(&self, other: &Self) -> bool {
        self.files.len() == other.files.len()
            && self.files.iter().zip(&other.files).all(|(one, other)| {
                (&one.path, one.sides(), &one.hunks) == (&other.path, other.sides(), &other.hunks)
            })
    }

    /// The opposite change, with the same parts.
    pub fn reversed(&self) -> Self {
        Self { files: self.files.iter().map(FileChange::reversed).collect() }
    }
}

impl FileChange {
    pub fn between(path: ProjectPath, before: Option<Version>, after: Option<Version>) -> Self {
        let (hunks, impact, links) = Default::default();
        Self {
            path,
            before,
            after,
            hunks,
            syntax: None,
            impact,
            links,
            moved: None,
            is_excerpt: false,
        }
    }

    /// This change with its hunks computed, if both sides are text and loaded.
    pub fn compared(mut self) -> Self {
        if let Some((before, after)) = self.texts() {
            self.hunks = hunk::hunks(&before.lines(), &after.lines(), self.is_divisible());
        }
        self
    }

    /// This change with the result of a syntax check.
    pub fn parsed(mut self) -> Self {
        let texts = self.texts().filter(|_| self.after.as_ref().is_some_and(Version::is_file));
        let path = self.path.as_str();
        self.syntax =
            texts.and_then(|(old, new)| syntax::compare(path, &old.lossy(), &new.lossy()));
        self
    }

    /// This change with only the hashes and modes of its two sides.
    pub fn bare(&self) -> Self {
        let [before, after] = self.sides().map(|side| side.map(Version::without_bytes));
        Self::between(self.path.clone(), before, after)
    }

    pub fn reversed(&self) -> Self {
        let reversed = Self::between(self.path.clone(), self.after.clone(), self.before.clone());
        Self { hunks: self.hunks.iter().map(Hunk::reversed).collect(), ..reversed }
    }

    pub fn hunk_count(&self) -> usize {
        self.hunks.len()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.hunks.iter().flat_map(|hunk| &hunk.edits)
    }

    /// Lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        self.edits().fold((0, 0), |(added, removed): (usize, usize), edit| {
            (added.saturating_add(edit.new.len()), removed.saturating_add(edit.old.len()))
        })
    }

    /// Every version that it holds.
    pub fn versions_mut(&mut self) -> impl Iterator<Item = &mut Version> {
        let was = self.moved.iter_mut().flat_map(|moved| &mut moved.was);
        self.before.iter_mut().chain(&mut self.after).chain(was)
    }

    /// The old and the new version.
    pub fn sides(&self) -> [Option<&Version>; 2] {
        [self.before.as_ref(), self.after.as_ref()]
    }

    /// The sides that exist.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.before.iter().chain(&self.after)
    }

    pub fn is_folder(&self) -> bool {
        self.versions().all(Version::is_folder)
    }

    /// Whether some of its hunks can be applied without the others.
    pub(super) fn is_divisible(&self) -> bool {
        self.versions().filter(|version| version.is_file()).count() == 2
            && self.texts().is_some_and(|(before, after)| before.is_encoded_as(&after))
    }

    /// The file before and after. `None` if either is binary, or is not at hand.
    pub fn texts(&self) -> Option<(Text, Text)> {
        let text = |side: Option<&Version>| side.map_or(Some(Text::default()), Version::text);
        let was = self.moved.as_ref().and_then(|moved| moved.was.as_ref());
        Some((text(self.before.as_ref().or(was))?, text(self.after.as_ref())?))
    }

    /// One line such as `a.py +3 −1` or `logo.png deleted`.
    pub fn summary(&self) -> String {
        let (added, removed) = self.counts();
        let slash = if self.is_folder() { "/" } else { "" };
        let what = match (&self.before, &self.after, self.hunks.is_empty()) {
            (.., true) if let Some(source) = self.source() => {
                return format!("{source}{slash} → {}{slash}", self.path);
            }
            (.., false) if let Some(source) = self.source() => {
                return format!("{source} → {} +{added} −{removed}", self.path);
            }
            (_, None, true) => "deleted".into(),
            (_, None, false) => format!("deleted +{added} −{removed}"),
            (.., false) => format!("+{added} −{removed}"),
            (None, ..) => "new".into(),
            (before, after, _)
                if before != after && Version::alike(before.as_ref(), after.as_ref()) =>
            {
                "mode".into()
            }
            _ => "changed".into(),
        };
        format!("{}{slash} {what}", self.path)
    }

    /// Notes on what its hunks do not show, such as a new mode.
    pub fn remarks(&self) -> Vec<String> {
        let mode = self.mode_remark();
        let content = self.moved.is_none().then(|| self.content_remark(mode.is_some())).flatten();
        let HardLinks { inside, outside } = &self.links;
        let linked = (!inside.is_empty()).then(|| t!("remark-links-change", files = list(inside)));
        let cut = (*outside > 0).then(|| t!("remark-link-cut"));
        [mode, content, linked, cut, self.is_excerpt.then(|| t!("remark-excerpt"))]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Names a change of kind or permissions, or else the kind if it is not a plain file.
    fn mode_remark(&self) -> Option<String> {
        let name = |version: &Version| match version {
            _ if version.is_folder() => t!("remark-folder"),
            _ if version.is_link() => t!("remark-link"),
            _ => t!("remark-file"),
        };
        match self.sides() {
            [Some(old), Some(new)] if version::kind(old.mode) != version::kind(new.mode) => {
                Some(t!("remark-becomes", old = name(old), new = name(new)))
            }
            [Some(old), Some(new)] if old.mode != new.mode => {
                let [old, new] = [old, new].map(|side| format!("{:o}", side.permissions()));
                Some(t!("remark-mode", old, new))
            }
            [before, after] => after.or(before).filter(|version| !version.is_file()).map(name),
        }
    }

    /// Names a change of content that has no lines to show. An empty file needs none if it `has_remark`.
    fn content_remark(&self, has_remark: bool) -> Option<String> {
        let [before, after] = self.sides();
        let size = |side: Option<&Version>| match side {
            Some(version) => version.content.size().map(plain::size),
            None => Some(t!("remark-nothing")),
        };
        match (self.texts(), size(before).zip(size(after))) {
            _ if Version::alike(before, after) => None,
            (Some((old, new)), _) if before.and(after).is_some() && !old.is_encoded_as(&new) => {
                Some(t!("remark-becomes", old = old.encoding(), new = new.encoding()))
            }
            (Some(_), _) => (!has_remark && self.hunks.is_empty()).then(|| t!("remark-no-lines")),
            (None, Some((old, new))) => Some(t!("remark-binary", old, new)),
            (None, None) => Some(t!("remark-unavailable")),
        }
    }
}

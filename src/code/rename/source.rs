//! The files that a rename looks at, with what the two names do in each.

use std::collections::HashSet;
use std::path::PathBuf;

use super::languages::Language;
use super::occurrence::{Member, Occurrence, Role, TOP};
use super::scopes::{Scope, Uses};
use super::type_index::TypeIndex;
use crate::workspace::Text;

/// What is known of the files of one language, which can use each other's definitions.
#[derive(Default)]
pub struct Family {
    pub sources: Vec<Source>,
    pub type_index: TypeIndex,
    /// Whether some file takes in all the names of another.
    pub merges_modules: bool,
}

/// A source file that has the old name or the new one.
pub struct Source {
    pub path: PathBuf,
    pub text: Text,
    /// Whether the rename may change it.
    pub(super) is_chosen: bool,
    pub(super) language: &'static Language,
    pub(super) old: Uses,
    pub(super) new: Uses,
    /// Whether it takes in all the names of one of the project's modules.
    pub(super) imports_all: bool,
    /// The functions from outside the project that are given the old name as a keyword argument.
    pub(super) outside_callees: HashSet<String>,
}

impl Source {
    /// Whether the file is a Java class that has the name of its file.
    pub fn is_named_after(&self, name: &str) -> bool {
        self.path.ends_with(format!("{name}.java")) && self.old.top().is_some_and(Scope::defines)
    }

    /// The path and line of `offset`, as in `a.py:3`.
    pub(super) fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.text.line_at(offset))
    }

    /// The definitions of members with the old name.
    pub(super) fn members(&self) -> impl Iterator<Item = (&Occurrence, &Member)> {
        self.old.occurrences.iter().filter_map(|found| Some((found, found.member()?)))
    }

    /// What the old name does at each of its places.
    pub(super) fn roles(&self) -> impl Iterator<Item = &Role> {
        self.old.occurrences.iter().map(|found| &found.role)
    }

    pub(super) fn exports(&self) -> bool {
        self.roles().any(|role| matches!(role, Role::Export))
    }

    pub(super) fn imports_from_outside(&self) -> bool {
        self.old.top().is_some_and(Scope::imports_from_outside)
    }

    pub(super) fn defines_at_top(&self) -> bool {
        self.old.top().map_or_else(|| self.exports(), Scope::defines)
    }

    /// Whether a C file keeps its definition to itself.
    pub(super) fn is_static(&self) -> bool {
        let is_header =
            self.path.extension().unwrap_or_default().to_string_lossy().starts_with('h');
        let first = self.old.occurrences.iter().find(|found| found.binds_in(&TOP));
        let ahead = &self.text.body()[..first.map_or(0, |found| found.place.start)];
        let line = ahead.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        self.language.has_preprocessor && !is_header && line.starts_with(b"static ")
    }
}

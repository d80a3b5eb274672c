//! The changes that no checkpoint can take back, as the ledger holds them.

use serde::{Deserialize, Serialize};
use strum::AsRefStr;

use crate::workspace::ProjectPath;

/// A change that the earlier of two checkpoints cannot take back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Uncovered {
    pub kind: UncoveredKind,
    /// The file or folder, for the kinds that are about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<ProjectPath>,
    /// The words of an entry that is only [`UncoveredKind::Described`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// What happened outside a checkpoint. The most important kinds come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, AsRefStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum UncoveredKind {
    New,
    Changed,
    Removed,
    /// A dependency or build tree was removed, or something in one was changed.
    Rebuildable,
    /// A build's output or a cache was written, as by any run of the tests.
    Built,
    /// There was no time to look through this tree.
    Unchecked,
    /// The file changed after stepglass was killed, so it is taken for the user's work.
    AfterCrash,
    /// The project was too large for a checkpoint before the program ran.
    Everything,
    /// The program filled the project or the disk.
    NewFiles,
    /// An entry of ledger 1, which had only words.
    Described,
}

impl Uncovered {
    /// A change that is not about one path.
    pub fn new(kind: UncoveredKind) -> Self {
        Self { kind, path: None, text: None }
    }

    pub fn at(kind: UncoveredKind, path: ProjectPath) -> Self {
        Self { path: Some(path), ..Self::new(kind) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_stored_as_its_kind_and_only_the_field_that_it_has() {
        for (line, kind) in [
            (r#"{"kind":"after_crash","path":"a/b"}"#, UncoveredKind::AfterCrash),
            (r#"{"kind":"new_files"}"#, UncoveredKind::NewFiles),
            (r#"{"kind":"described","text":"a (new)"}"#, UncoveredKind::Described),
        ] {
            let entry: Uncovered = serde_json::from_str(line).unwrap();
            assert_eq!((entry.kind, serde_json::to_string(&entry).unwrap()), (kind, line.into()));
        }
    }
}

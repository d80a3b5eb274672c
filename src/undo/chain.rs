//! The changes that some records made to one file.

use std::collections::BTreeMap;

use super::record::Record;
use crate::workspace::{FileChange, ProjectPath};

pub type Chains<'a> = BTreeMap<ProjectPath, Chain<'a>>;

/// The successive changes to one file.
pub struct Chain<'a> {
    /// The earliest record with a change to the file.
    pub first: &'a Record,
    /// The changes, in the order in which they are to be applied.
    pub changes: Vec<FileChange>,
    /// Whether only programs changed the file, and git ignores it.
    pub is_ignored: bool,
    /// Whether only a switch of branch changed the file. git itself takes that back.
    pub is_checkout: bool,
}

/// One change from before the first of `changes` to after the last.
pub fn net_change(changes: &[FileChange]) -> Option<FileChange> {
    let (first, last) = (changes.first()?, changes.last()?);
    Some(FileChange::between(first.path.clone(), first.before.clone(), last.after.clone()))
}

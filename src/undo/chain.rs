//! The changes that some records made to one file.

use std::collections::BTreeMap;

use super::record::Record;
use crate::workspace::{FileChange, ProjectPath};

pub type Chains<'a> = BTreeMap<ProjectPath, Chain<'a>>;

pub struct Chain<'a> {
    /// The earliest record with a change to the file.
    pub first: &'a Record,
    /// In the order in which they are to be made.
    pub changes: Vec<FileChange>,
    /// Only programs changed it, and git ignores it.
    pub is_ignored: bool,
    /// Only a change of branch changed it, which git itself takes back.
    pub is_checkout: bool,
}

impl<'a> Chain<'a> {
    pub fn new(first: &'a Record) -> Self {
        Self { first, changes: Vec::new(), is_ignored: true, is_checkout: true }
    }

    /// From before its first change to after its last.
    pub fn sum(&self) -> Option<FileChange> {
        let (first, last) = (self.changes.first()?, self.changes.last()?);
        Some(FileChange::between(first.path.clone(), first.before.clone(), last.after.clone()))
    }
}

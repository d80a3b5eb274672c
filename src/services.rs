//! What all the agents that work on one project share.

use std::sync::Arc;

use crate::undo::ChangeLog;
use crate::workspace::Workspace;

/// A project's files, and the record of the changes to them. An agent that ends leaves these as they are.
#[derive(Clone)]
pub struct Services {
    pub workspace: Arc<Workspace>,
    pub change_log: Arc<ChangeLog>,
}

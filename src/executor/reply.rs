//! What the calls of one reply have in common.

use std::collections::{HashMap, HashSet};

use futures_util::future::LocalBoxFuture;

use super::batch::Reviewed;
use super::hooks::Screening;
use crate::bus::Action;
use crate::tools::{Outcome, Refusal, ToolKind};
use crate::workspace::{ProjectPath, Series};

/// A read that is under way, with the budget that it has been given.
type Reading = (usize, LocalBoxFuture<'static, Result<Outcome, Refusal>>);

/// The state that lasts from the first call of a reply to its last.
#[derive(Default)]
pub struct ReplyState {
    /// The calls that have been reviewed together and have not had their turn, in order.
    pub(super) reviewed: Vec<Reviewed>,
    /// The reads that have been started ahead of their turn, by the ids of their calls.
    pub(super) reads: HashMap<String, Reading>,
    /// Why the edits that were left out of the latest drafts cannot be made.
    pub(super) failed: Vec<String>,
    /// The files whose accepted change could not be written.
    pub(super) unwritten: HashSet<ProjectPath>,
    /// What has been written, and has not been formatted and checked yet.
    pub(super) written: Series,
    pub(super) screening: Screening,
    /// Whether another edit follows the current call before any program runs.
    pub(super) has_more_edits: bool,
    /// How many messages of the user were waiting when the reply ended.
    pub(super) earlier_messages: usize,
    /// The user has something to say, so nothing more is proposed until the model has heard it.
    pub(super) is_held_back: bool,
    /// The session broke off while its edits were in review, so they are asked for in any mode.
    pub(super) is_resumed: bool,
}

impl ReplyState {
    /// Notes the calls that come after the current one.
    pub(super) fn look_ahead(&mut self, later: &[Action]) {
        let kinds = later.iter().map(|call| ToolKind::of(&call.tool).unwrap_or(ToolKind::Remote));
        let mut before_program =
            kinds.take_while(|kind| !kind.runs_program() && *kind != ToolKind::GiveUp);
        self.has_more_edits = before_program.any(ToolKind::changes_files);
    }
}

//! One review for all the edits of a reply.
//!
//! Each edit is drafted on top of those before it, and the user decides on their sum. Nothing is
//! written here: each call keeps its turn, and then writes its share of what was accepted.

use std::sync::Arc;

use super::action::{ActionContext, EarlyEnd};
use super::{hooks, report, running, write};
use crate::agent_io::Abort;
use crate::bus::{Action, Change, Choice, Decision, Event, Observation, Proposal, Verdict};
use crate::plain;
use crate::policy::Ruling;
use crate::tools::{Context, Outcome, Refusal, Repairs, ToolKind};
use crate::workspace::{Series, Share, Version};

/// What one call would change, if the edits before it in its reply were written.
pub struct Draft {
    pub id: String,
    pub change: Change,
    pub repairs: Repairs,
    /// Whether a command runs between the review and this call.
    follows_command: bool,
}

/// A call that has been decided on ahead of its turn.
pub(super) struct Reviewed {
    draft: Draft,
    ruled: Ruled,
}

/// The part of a review's decision that is about one call.
pub(super) struct Ruled {
    /// The id of the review.
    pub review: u64,
    /// It is `None` if the later calls have taken back all that this one does.
    pub decision: Option<Decision>,
    /// Whether it has hunks of its own, and also lines in an earlier call's that had another fate.
    is_entangled: bool,
    /// What the call writes, if all of it is accepted.
    share: Change,
}

/// Drafts the edits among `calls`, as far as that can be done before any of them runs. One that fails
/// is left out, and runs in its turn.
pub async fn draft(context: &mut ActionContext<'_>, calls: &[Action]) -> Result<Vec<Draft>, Abort> {
    context.reply.failed.clear();
    let first = context.tool_context();
    let (mut seen, mut shifts) = (first.seen, first.shifts);
    let (mut drafts, mut series) = (Vec::new(), Series::default());
    // How many drafts come before the latest command.
    let mut before_command = 0;
    for action in calls {
        let Ok(call) = context.tools.call(&action.tool, &action.args) else { break };
        match call.kind {
            ToolKind::Ask | ToolKind::GiveUp => break,
            kind if kind.runs_program() => before_command = drafts.len(),
            _ => {}
        }
        let is_scratch = running::scratch_for(context, &call).is_some();
        if !call.kind.changes_files() || is_scratch && !drafts.is_empty() {
            continue;
        } else if is_scratch
            || !call.tool.can_be_drafted()
            || context.read_question(&call).is_some()
        {
            break;
        }
        let call = match hooks::before_call(context, &action.id, call).await {
            // The hook has changed its path to one that needs approval.
            Ok(call) if context.read_question(&call).is_some() => break,
            Ok(call) => call,
            Err(EarlyEnd::Aborted(abort)) => return Err(abort),
            Err(EarlyEnd::Observed(_)) if drafts.is_empty() => break,
            Err(EarlyEnd::Observed(_)) => continue,
        };
        let Ok(workspace) = context.environment.services.workspace.after(&series) else { break };
        let (workspace, name) = (Arc::new(workspace), call.name.clone());
        let (known, shifted) = (Arc::clone(&seen), shifts.clone());
        let tool_context =
            Context { workspace, seen: known, shifts: shifted, ..context.tool_context() };
        let mut outcome = context.io.inbox.unless_cancelled(call.draft(tool_context)).await?;
        if let Ok(proposed) = &mut outcome {
            match hooks::before_proposal(context, &action.id, &name, proposed).await {
                Ok(()) => {}
                Err(EarlyEnd::Aborted(abort)) => return Err(abort),
                Err(EarlyEnd::Observed(_)) if drafts.is_empty() => break,
                Err(EarlyEnd::Observed(_)) => continue,
            }
        }
        let (change, repairs) = match outcome {
            Ok(Outcome::Change { change, repairs }) => (change, repairs),
            _ if drafts.is_empty() => break,
            Ok(_) => continue,
            Err(Refusal(why)) => {
                let (path, why) =
                    (action.subject(), plain::one_line(why.lines().next().unwrap_or(""), 200));
                context.reply.failed.push(if why.starts_with(&path) {
                    why
                } else {
                    format!("{path}: {why}")
                });
                continue;
            }
        };
        let paths = Vec::from_iter(change.files.iter().map(|file| file.path.to_string()));
        // A command has to find a file as the calls before it left it, and a link changes where paths lead.
        let is_in_use = |path| series.first_to_change(path).is_some_and(|at| at < before_command);
        if change.files.iter().any(|file| is_in_use(&file.path))
            || change.files.iter().flat_map(|file| file.versions()).any(Version::is_link)
            || context.io.inbox.debugger.would_stop(&name, &paths, !repairs.phrases().is_empty())
        {
            break;
        }
        shifts.add(&change, &seen);
        for file in &change.files {
            if let Some(now) = write::seen_after(&seen, file) {
                Arc::make_mut(&mut seen).insert(file.path.to_string(), now);
            }
        }
        series.push(change.clone());
        let follows_command = before_command > 0;
        drafts.push(Draft { id: action.id.clone(), change, repairs, follows_command });
    }
    Ok(drafts)
}

/// Gets the edits among `calls` decided together, if the first of `calls` is the first of several
/// that would each be asked for.
pub async fn review(context: &mut ActionContext<'_>, calls: &[Action]) -> Result<(), Abort> {
    let is_edit = |call: &Action| ToolKind::of(&call.tool).is_some_and(ToolKind::changes_files);
    let Some((next, later)) = calls.split_first().filter(|(next, _)| is_edit(next)) else {
        return Ok(());
    };
    forget_if_outdated(context, &next.id).await?;
    if !context.reply.reviewed.is_empty() || !later.iter().any(is_edit) {
        return Ok(());
    }
    let ruling = context.rule(&Proposal::Change(Change::default()))?;
    if !ruling.asks() || context.must_hold_back(ruling) {
        return Ok(());
    }
    let drafted = draft(context, calls).await;
    // What the hooks have said of the later calls is not about this one.
    (context.tool_use, context.must_ask) = (None, false);
    let mut drafts = drafted?;
    if drafts.len() + context.reply.failed.len() < 2 {
        return Ok(());
    }
    let workspace = Arc::clone(&context.environment.services.workspace);
    let joining = context.io.blocking(move || {
        let mut series = Series::default();
        for draft in &mut drafts {
            workspace.note_hard_links(&mut draft.change);
            series.push(draft.change.clone());
        }
        let mut change = series.joined();
        workspace.note_hard_links(&mut change);
        crate::code::note_impact(&workspace, &mut change);
        (drafts, series, change)
    });
    let (drafts, series, change) = joining.await?;
    if change.files.is_empty() {
        return Ok(());
    }
    let decision = decide(context, ruling, &drafts, change.clone()).await?;
    let reviewed = match &decision.edited {
        Some(Proposal::Change(edited)) => edited,
        _ => &change,
    };
    let choices = Vec::from_iter((0..reviewed.parts().len()).map(|part| decision.choice(part)));
    let shares = series.shares(reviewed, &Vec::from_iter(choices.iter().map(Choice::takes)));
    let pairs = drafts.into_iter().zip(shares);
    context.reply.reviewed = Vec::from_iter(pairs.map(|(draft, share)| {
        let ruled = Ruled::of(&draft.change, share, &decision, &choices);
        Reviewed { draft, ruled }
    }));
    Ok(())
}

/// Logs the review of `change`, and gets and logs the decision on it.
async fn decide(
    context: &mut ActionContext<'_>,
    ruling: Ruling,
    drafts: &[Draft],
    change: Change,
) -> Result<Decision, Abort> {
    context.snapshot.finish(context.io).await;
    let id = context.next_proposal_id();
    let proposal = Proposal::Change(change.clone());
    let (waits, guarded) = (ruling == Ruling::AskUser, context.approver.is_guarded(&proposal));
    let calls = drafts.iter().map(|draft| draft.id.clone()).collect();
    let failed = std::mem::take(&mut context.reply.failed);
    context.io.journal.record(Event::Review { id, waits, guarded, calls, failed, change })?;
    context.reply.is_resumed = false;
    context.decide(id, ruling, &proposal, Event::Reviewed).await
}

/// Drops the decisions on the files of the call `id`, if a command has changed one of them since the
/// review. Those calls are then run and asked for anew.
async fn forget_if_outdated(context: &mut ActionContext<'_>, id: &str) -> Result<(), Abort> {
    let next = context.reply.reviewed.first().filter(|next| next.draft.id == id);
    let Some(Reviewed { ruled, .. }) = next.filter(|next| next.draft.follows_command) else {
        return Ok(());
    };
    if !ruled.is_accepted() {
        return Ok(());
    }
    let (workspace, share) =
        (Arc::clone(&context.environment.services.workspace), ruled.share.clone());
    let is_current = context.io.blocking(move || {
        share
            .files
            .iter()
            .all(|file| workspace.version(&file.path).is_ok_and(|now| now == file.before))
    });
    if !is_current.await? {
        let mut dropped = Series::default();
        let mut is_first = true;
        context.reply.reviewed.retain(|Reviewed { draft, .. }| {
            let builds_on_it =
                draft.change.files.iter().any(|file| dropped.first_to_change(&file.path).is_some());
            let is_dropped = std::mem::take(&mut is_first) || builds_on_it;
            if is_dropped {
                dropped.push(draft.change.clone());
            }
            !is_dropped
        });
    }
    Ok(())
}

impl Ruled {
    /// What the `whole` decision, with these `choices`, says of the call that made `draft`.
    fn of(draft: &Change, share: Share, whole: &Decision, choices: &[Choice]) -> Self {
        let pick = |parts: &[usize]| {
            Vec::from_iter(parts.iter().filter_map(|&part| choices.get(part).cloned()))
        };
        let (own, joint) = (pick(&share.parts), pick(&share.joint));
        let is_entangled =
            !own.is_empty() && joint.iter().any(|one| own.iter().any(|other| one != other));
        let edited =
            (!share.change.has_hunks_of(draft)).then(|| Proposal::Change(share.change.clone()));
        let decision = match (own.is_empty(), joint.is_empty()) {
            (false, _) => Some(Decision::of_parts(0, whole.by, own, edited)),
            (true, false) => {
                let decision = Decision::of_parts(0, whole.by, joint, edited);
                let is_unasked = decision.verdict == Verdict::Cancelled;
                // The call that has the hunks gets any comment on them.
                Some(Decision {
                    choices: Vec::from_iter(is_unasked.then_some(Choice::Unasked)),
                    ..decision
                })
            }
            (true, true) => None,
        };
        let decision = decision.map(|decision| Decision { who: whole.who.clone(), ..decision });
        Self { review: whole.id, decision, is_entangled, share: share.change }
    }

    fn is_accepted(&self) -> bool {
        self.decision.iter().any(|decision| decision.verdict.allows_effect())
    }

    /// Adds to the call's `observation` what the review's other calls mean for it.
    pub fn annotate(&self, observation: &mut Observation) {
        if self.is_entangled {
            observation.add_line(report::ENTANGLED);
        }
    }
}

/// Gives what the call `id` has come to, if it has been reviewed. Its proposal then needs no asking.
pub fn take(context: &mut ActionContext<'_>, id: &str) -> Option<Result<Outcome, EarlyEnd>> {
    let reviewed = &mut context.reply.reviewed;
    let Reviewed { draft, ruled } =
        reviewed.remove(reviewed.iter().position(|one| one.draft.id == id)?);
    if ruled.decision.is_none() {
        return Some(Err(EarlyEnd::Observed(Observation::ok(report::TAKEN_BACK))));
    }
    // It writes nothing itself, so it has failed if the call that writes its lines has.
    let is_unwritten = |path| context.reply.unwritten.contains(path);
    if ruled.share.files.is_empty()
        && ruled.is_accepted()
        && draft.change.files.iter().any(|file| is_unwritten(&file.path))
    {
        return Some(Err(EarlyEnd::failed(report::FAILED_TOGETHER)));
    }
    context.ruled = Some(ruled);
    Some(Ok(Outcome::Change { change: draft.change, repairs: draft.repairs }))
}

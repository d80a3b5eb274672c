//! What the parts of the executor share while they carry out one action.

use std::sync::Arc;

use super::approval::Approver;
use super::batch::Ruled;
use super::fetch::Pages;
use super::hooks::ToolUse;
use super::reply::ReplyState;
use super::report;
use super::snapshot::Snapshot;
use crate::agent_io::{Abort, AgentIo, Trouble, in_background};
use crate::bus::{Action, Decider, Decision, Event, Observation, Proposal, Status, Verdict};
use crate::config::Settings;
use crate::extensions::Programs;
use crate::lsp::LanguageServers;
use crate::mcp::Servers;
use crate::plain;
use crate::policy::{Caller, Ruling};
use crate::process::{Jobs, Sandbox};
use crate::services::Services;
use crate::tools::{self, Call, Context, ToolSet};
use crate::undo::ChangeLog;

/// Where one agent's actions take effect.
pub struct Environment {
    pub services: Services,
    pub settings: Settings,
    pub programs: Programs,
    pub jobs: Jobs,
    pub language_servers: LanguageServers,
    /// The sandbox that confines the commands which run without approval.
    pub sandbox: Option<Sandbox>,
    /// The user wants a sandbox, and this system has none.
    pub lacks_sandbox: bool,
}

impl Environment {
    /// Whether a hook may be about the tool that has these `names`.
    pub fn has_hooks_for(&self, names: &str) -> bool {
        let names = Vec::from_iter(names.split(' ').map(String::from));
        self.programs
            .hooks
            .iter()
            .any(|hook| hook.event.is_of_tool() && hook.matches(&names, &Default::default()))
    }

    pub fn has_tool_hooks(&self) -> bool {
        self.programs.hooks.iter().any(|hook| hook.event.is_of_tool())
    }

    /// Starts `work` on a thread where it may block. It goes on even if nobody waits for it.
    pub fn in_change_log<T, F>(&self, work: F) -> impl Future<Output = Result<T, Abort>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&ChangeLog) -> T + Send + 'static,
    {
        let change_log = Arc::clone(&self.services.change_log);
        in_background(move || work(&change_log))
    }
}

/// Why an action ends before it has had its effect.
pub enum EarlyEnd {
    /// The model is told this, and the turn goes on.
    Observed(Observation),
    Aborted(Abort),
}

impl EarlyEnd {
    pub fn observed(status: Status, text: impl Into<String>) -> Self {
        Self::Observed(Observation::new(status, text))
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self::observed(Status::Failed, text)
    }
}

impl From<Abort> for EarlyEnd {
    fn from(abort: Abort) -> Self {
        Self::Aborted(abort)
    }
}

/// All that one action works with. [`super::Executor::begin`] makes it.
pub struct ActionContext<'a> {
    pub io: &'a mut AgentIo,
    pub approver: &'a mut dyn Approver,
    pub environment: &'a Environment,
    pub tools: &'a ToolSet,
    pub(super) servers: &'a mut Servers,
    pub(super) snapshot: &'a mut Snapshot,
    pub(super) reply: &'a mut ReplyState,
    /// What a review has decided for this action ahead of its turn.
    pub(super) ruled: Option<Ruled>,
    pub(super) pages: &'a mut Pages,
    /// The arguments of the call that its tool does not have.
    pub(super) ignored: Vec<String>,
    pub(super) caller: Caller,
    /// The call as the hooks have been shown it.
    pub(super) tool_use: Option<ToolUse>,
    /// Whether a hook wants the user asked, whatever is allowed.
    pub(super) must_ask: bool,
    /// About how many bytes its observation may take.
    pub budget: usize,
}

impl ActionContext<'_> {
    /// The model's context window in tokens, if it is known.
    pub(super) fn window(&self) -> Option<u32> {
        self.io.journal.conversation().model.as_ref()?.window
    }

    /// The id of the current action.
    pub(super) fn call_id(&self) -> String {
        self.io.journal.conversation().exchange().map(|it| it.call.id.clone()).unwrap_or_default()
    }

    /// Notes the calls of the reply that come after this one.
    pub fn look_ahead(&mut self, later: &[Action]) {
        self.reply.look_ahead(later);
    }

    /// Has the observation name the arguments of `call` that are left out, if there are any.
    pub fn note_ignored(&mut self, call: &Call) {
        if !call.ignored.is_empty() {
            self.ignored.clone_from(&call.ignored);
        }
    }

    /// Drops the reads that were started ahead of their turn, as the user may change files while the agent waits.
    pub fn forget_reads(&mut self) {
        self.reply.reads.clear();
    }

    /// What a tool is given, if its call has nothing to add.
    pub(super) fn tool_context(&self) -> Context {
        let Environment { services, settings, .. } = self.environment;
        let conversation = self.io.journal.conversation();
        Context {
            session: self.io.journal.session().into(),
            is_manual: self.caller == Caller::Manual,
            seen: conversation.known_to_reply(),
            shifts: conversation.turn().next().map(|step| step.shifts.clone()).unwrap_or_default(),
            window: self.window(),
            command_timeout_seconds: settings.command_timeout.as_secs(),
            ..Context::new(services, self.budget)
        }
    }

    /// The read that has to be approved before the tool of `call` may run, if there is one.
    pub(super) fn read_question(&self, call: &Call) -> Option<Proposal> {
        let workspace = &self.environment.services.workspace;
        let known = &self.io.journal.conversation().known;
        let is_unread = |given: &&str| {
            workspace.resolve(given).is_ok_and(|path| !known.contains_key(path.as_str()))
        };
        tools::read_approval(workspace, call.tool.reads().or(call.tool.probes().filter(is_unread))?)
    }

    /// Says who is to decide on `proposal`, as things stand now.
    pub(super) fn rule(&mut self, proposal: &Proposal) -> Result<Ruling, Abort> {
        self.io.inbox.check()?;
        if let Some(decision) = self.ruled.as_ref().and_then(|ruled| ruled.decision.as_ref()) {
            return Ok(Ruling::Allow(decision.by));
        }
        let is_resumed =
            self.must_ask || self.reply.is_resumed && matches!(proposal, Proposal::Change(_));
        self.approver.rule(
            self.io,
            proposal,
            if is_resumed { Caller::Resumed } else { self.caller },
        )
    }

    /// Whether the model has to hear the user before a proposal with this `ruling` goes any further.
    /// Once one is held back, so are the reply's later ones, which may depend on it.
    pub(super) fn must_hold_back(&mut self, ruling: Ruling) -> bool {
        let has_message = self.io.inbox.message_count() > self.reply.earlier_messages;
        self.reply.is_held_back |= has_message && ruling.asks() && self.caller == Caller::Model;
        self.reply.is_held_back
    }

    pub(super) fn next_proposal_id(&mut self) -> u64 {
        let latest = self.io.journal.conversation().latest.proposal;
        // A proposal that comes back keeps its id, and only that one is asked for in every mode.
        if self.caller == Caller::Resumed {
            self.caller = Caller::Model;
            return latest;
        }
        latest.wrapping_add(1)
    }

    /// Gets `proposal` decided as `ruling` says, and fails unless some of it is accepted.
    /// The proposal and the decision are in the log when this returns.
    pub(super) async fn approve(
        &mut self,
        ruling: Ruling,
        proposal: &Proposal,
    ) -> Result<Decision, EarlyEnd> {
        let review = self.ruled.as_ref().map(|ruled| ruled.review);
        let decided = self.ruled.as_ref().and_then(|ruled| ruled.decision.clone());
        if decided.is_none() && self.must_hold_back(ruling) {
            return Err(EarlyEnd::observed(Status::Skipped, report::UNASKED));
        }
        let id = self.next_proposal_id();
        if !matches!(ruling, Ruling::Refuse(_) | Ruling::Allow(Decider::Reads)) {
            self.snapshot.finish(self.io).await;
        }
        let (waits, guarded) = (ruling == Ruling::AskUser, self.approver.is_guarded(proposal));
        let event = Event::Proposal { id, waits, guarded, review, proposal: proposal.clone() };
        self.io.journal.record(event)?;
        let decision = match decided.map(|decision| Decision { id, ..decision }) {
            Some(decision) => {
                self.io.journal.record(Event::Decision(decision.clone())).map(|()| decision)?
            }
            None => self.decide(id, ruling, proposal, Event::Decision).await?,
        };
        match decision.verdict {
            Verdict::Accepted | Verdict::Partial => Ok(decision),
            Verdict::Cancelled => Err(EarlyEnd::observed(Status::Skipped, report::UNASKED)),
            Verdict::Rejected => {
                Err(EarlyEnd::observed(Status::Declined, report::refusal(proposal, &decision)))
            }
        }
    }

    /// Gets the decision on the logged proposal `id`, and logs it as an `event`.
    pub(super) async fn decide(
        &mut self,
        id: u64,
        ruling: Ruling,
        proposal: &Proposal,
        event: fn(Decision) -> Event,
    ) -> Result<Decision, Abort> {
        self.forget_reads();
        let decided = self.approver.decide(self.io, id, ruling, proposal).await;
        if ruling == Ruling::AskUser && decided.is_err() && self.io.inbox.is_detached() {
            return Err(Abort::Detached);
        }
        let decision = decided.clone().unwrap_or_else(|_| Decision {
            who: super::approval::login(),
            ..Decision::whole(id, Verdict::Cancelled, Decider::User)
        });
        self.reply.is_held_back |= decision.holds_back();
        // A comment on a command may well be about the edits that were accepted to follow it.
        if decision.holds_back() && matches!(proposal, Proposal::Command(_)) {
            self.reply.reviewed.clear();
        }
        self.io.journal.record(event(decision))?;
        decided
    }

    /// Records the observation of the current action. Every action gets one, also when the turn is cancelled
    /// or the log fails. Only one that is left in review does not, as it comes back when the session is resumed.
    pub fn observe(&mut self, result: Result<Observation, EarlyEnd>) -> Result<(), Abort> {
        let (mut observation, abort) = match result {
            Ok(observation) | Err(EarlyEnd::Observed(observation)) => (observation, None),
            Err(EarlyEnd::Aborted(abort)) => {
                let Some(observation) = report::aborted(&abort) else { return Err(abort) };
                // After a cancel the other calls of the reply still need their observations.
                (observation, Some(abort).filter(|abort| *abort != Abort::Cancelled))
            }
        };
        if observation.status == Status::Failed {
            self.io.inbox.debugger.notice(Trouble::Error, &observation.summary_and_body().0);
        }
        if let Some(exchange) = self.io.journal.conversation().exchange() {
            observation.id.clone_from(&exchange.call.id);
            if let Some(arguments) = &exchange.edited
                && observation.status.is_finished()
            {
                let arguments = plain::clip(arguments, self.budget / 4);
                let note = format!("The user changed the arguments to {arguments}");
                observation = observation.with_preface(&note);
            }
        }
        let recorded = self.io.journal.record(Event::Observation(observation));
        abort.map_or(recorded, Err)
    }
}

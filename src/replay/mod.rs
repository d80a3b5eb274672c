//! A session's recorded replies through today's parser and tools. What the user decided, and what
//! was done to the context, is taken from the log; all that a reply leads to is worked out anew
//! and compared with it.

mod approver;
mod wording;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::bail;
use itertools::Itertools;
use regex::Regex;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::agent::{Agent, AgentConfig, record_reply};
use crate::agent_io::{Abort, AgentIo};
use crate::bus::{
    Action, AgentEnd, Cause, Commit, Ending, Event, FileChange, HookEvent, HookRun, HookVerdict,
    Intervention, Proposal, ProtocolChoice, Try, Verdict,
};
use crate::executor::{self, Budget, Draft, Executor, PolicyApprover, Snapshot};
use crate::model::Capabilities;
use crate::policy::{Caller, Ruling};
use crate::protocol::{Intent, Protocol, Refused, ReplyReader};
use crate::secrets::MASK;
use crate::session::Stamped;
use crate::tools::{Outcome, ToolKind, ToolSet, is_hint};
use crate::trace::{Trace, snapshot_in};
use crate::undo::ChangeLog;
use approver::RecordedDecisions;
use wording::{changed, observed, proposed, reading};

/// Matches the name of a command's output, which each process makes up anew.
static OUTPUT_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("output:[0-9a-f]{6}").ok());

#[derive(Default, Serialize)]
pub struct Replayed {
    /// The latest step that was reached.
    pub step: u32,
    /// The actions whose recorded results stood in for them, as `step 3: execute_command ls`.
    pub not_run: Vec<String>,
    pub difference: Option<Difference>,
}

#[derive(Serialize)]
pub struct Difference {
    pub what: &'static str,
    pub recorded: String,
    pub replayed: String,
}

impl Difference {
    pub const OUTPUT: &str = "what the command printed";
}

/// Why a replay ends early.
enum Early {
    Differs(Difference),
    Aborted(Abort),
}

impl From<Abort> for Early {
    fn from(abort: Abort) -> Self {
        Self::Aborted(abort)
    }
}

struct Replayer<'a> {
    io: AgentIo,
    executor: Executor,
    /// Its policy says which commands may run again.
    approver: PolicyApprover,
    /// The protocol of the model that the latest `model` event names.
    protocol: Protocol,
    budget: Budget,
    /// The events that the replay itself records.
    emitted: &'a mut UnboundedReceiver<Event>,
    intents: VecDeque<Intent>,
    /// The calls of the latest review, and what today's tools make of them.
    reviewed: (Vec<String>, Vec<Draft>),
    /// Whether that review has no decision yet.
    is_in_review: bool,
    is_by_hand: bool,
    /// The ids of the calls that a hook has had a say in. No hook runs here.
    hooked: HashSet<&'a String>,
    trace: &'a Trace,
    /// Whether a command is compared only by its success.
    ignores_output: bool,
    replayed: Replayed,
}

/// Replays `trace` with the tools of `config`, whose project has to be a scratch copy. It asks no model.
/// `emitted` is the other end of the events of `bus`.
pub async fn replay(
    config: AgentConfig,
    trace: &Trace,
    ignores_output: bool,
    bus: AgentEnd,
    emitted: &mut UnboundedReceiver<Event>,
) -> anyhow::Result<Replayed> {
    let budget = Budget { window: config.settings.context, ..Budget::default() };
    let (io, approver, executor) = Agent::new(config, bus).into_parts();
    let mut replayer = Replayer {
        io,
        approver,
        executor,
        budget,
        protocol: Protocol::Native,
        emitted,
        intents: VecDeque::new(),
        reviewed: Default::default(),
        is_in_review: false,
        is_by_hand: false,
        hooked: trace.events.iter().filter_map(|stamped| hooked_call(&stamped.event)).collect(),
        trace,
        ignores_output,
        replayed: Replayed::default(),
    };
    let outcome = replayer.run(&trace.events[1..]).await;
    let Replayer { mut replayed, executor, .. } = replayer;
    executor.shut_down().await;
    match outcome {
        Ok(()) => {}
        Err(Early::Differs(difference)) => replayed.difference = Some(difference),
        Err(Early::Aborted(Abort::Failed(cause))) => bail!("at step {}: {cause}", replayed.step),
        Err(Early::Aborted(_)) => bail!("it was stopped at step {}", replayed.step),
    }
    Ok(replayed)
}

fn hooked_call(event: &Event) -> Option<&String> {
    let Event::Hook(HookRun { id, verdict, context, .. }) = event else { return None };
    (!matches!(verdict, HookVerdict::Passed | HookVerdict::Failed) || !context.is_empty())
        .then_some(id)
}

fn is_of_tries(tool: &str) -> bool {
    [Try::TOOL, Try::WINNER_TOOL].contains(&tool)
}

impl Replayer<'_> {
    async fn run(&mut self, mut events: &[Stamped]) -> Result<(), Early> {
        while let Some((Stamped { event, .. }, rest)) = events.split_first() {
            events = rest;
            self.io.inbox.check()?;
            self.drain();
            match event {
                Event::ByHand | Event::Preparing => self.is_by_hand = true,
                Event::Prepared => self.is_by_hand = false,
                // The answer that it has held back comes later.
                Event::Hook(HookRun {
                    event: HookEvent::Stop,
                    verdict: HookVerdict::Blocked,
                    ..
                }) => self.intents.clear(),
                Event::Reply(_) if self.is_by_hand => {}
                Event::Reply(reply) => {
                    let reader = self.reader();
                    self.intents = record_reply(&mut self.io, &reader, reply.clone())?.into();
                    self.budget.calls = self.intents.len();
                    self.reviewed = Default::default();
                    continue;
                }
                Event::Action(action) => {
                    let recorded = events_of_action(rest);
                    events = &rest[recorded.len()..];
                    self.action(action, &recorded).await?;
                    continue;
                }
                Event::Review { calls, .. } => self.draft(calls).await?,
                Event::Reviewed(_) => self.is_in_review = false,
                Event::Resumed if self.is_in_review => self.lay_out(rest).await?,
                // With no intent left, a correction is a guard's.
                Event::Correction { .. } if self.intents.is_empty() => {}
                // After short questions or tries, the answer is not the model's.
                Event::Answer { .. } if self.intents.is_empty() && !self.is_models_turn() => {}
                Event::Correction { .. }
                | Event::ContentAsked { .. }
                | Event::Answer { .. }
                | Event::Chosen { .. }
                | Event::Discarded { .. } => self.expect_intent(Some(event))?,
                Event::Sent(sent) => {
                    self.budget.prompt = sent.fill.total();
                    continue;
                }
                // The answer that it has held back comes later, if at all.
                Event::Checked(_)
                    if !matches!(
                        rest.first(),
                        Some(Stamped { event: Event::Answer { .. }, .. })
                    ) =>
                {
                    self.intents.clear()
                }
                Event::Thought { .. }
                | Event::Unfocused
                | Event::Remark { .. }
                | Event::Repaired { .. } => continue,
                Event::Intervened(Intervention::Again { .. }) | Event::Forked { .. } => {
                    self.intents.clear()
                }
                Event::End { ending, .. } if *ending != Ending::Answered => self.intents.clear(),
                Event::Prompt { .. } | Event::Resumed => {
                    self.is_by_hand = false;
                    self.intents.clear();
                    self.lay_out(rest).await?;
                }
                Event::End { .. } => self.expect_intent(None)?,
                Event::Request { step, .. } => {
                    self.expect_intent(None)?;
                    self.replayed.step = *step;
                }
                Event::Model(model) => {
                    let choice = ProtocolChoice::named(&model.protocol).unwrap_or_default();
                    (self.protocol, _) =
                        Protocol::choose(choice, &Capabilities::default(), Refused::default());
                    self.budget.window = model.window.filter(|tokens| *tokens > 0);
                }
                _ => {}
            }
            self.io.journal.record(event.clone())?;
        }
        Ok(())
    }

    /// Drafts the `calls` of a review, each on top of those before it.
    async fn draft(&mut self, calls: &[String]) -> Result<(), Abort> {
        let actions = self.intents.iter().filter_map(Intent::action);
        let actions = actions.filter(|action| calls.contains(&action.id));
        let moved = |action: Action| Action { args: self.moved_arguments(&action.args), ..action };
        let actions = Vec::from_iter(actions.map(moved));
        let (approver, snapshot) = (&mut RecordedDecisions(VecDeque::new()), &mut Snapshot::Done);
        let mut context = self.executor.begin(
            &mut self.io,
            approver,
            snapshot,
            Caller::Model,
            self.budget.whole(),
        );
        self.reviewed = (calls.into(), executor::draft(&mut context, &actions).await?);
        self.is_in_review = true;
        Ok(())
    }

    /// Brings in whatever the user changed between two turns.
    async fn lay_out(&mut self, rest: &[Stamped]) -> Result<(), Abort> {
        let Some(root) = snapshot_in(rest) else { return Ok(()) };
        let (origin, folder) = (PathBuf::from(&self.trace.home.project), self.root().to_owned());
        let copy = move |log: &ChangeLog| log.checkpoints().copy(root, &origin, &folder);
        self.executor.environment().in_change_log(copy).await?.map_err(|error| {
            Abort::Failed(format!(
                "cannot copy the files as they were: {error}. The store may have been pruned."
            ))
        })
    }

    /// Returns the folder of the scratch copy.
    fn root(&self) -> &Path {
        self.executor.environment().services.workspace.root()
    }

    fn reader(&self) -> ReplyReader {
        let workspace = Arc::clone(&self.executor.environment().services.workspace);
        ReplyReader::new(self.protocol, workspace, ToolSet::default(), self.budget.whole())
    }

    fn is_models_turn(&self) -> bool {
        let conversation = self.io.journal.conversation();
        conversation.current.focusing.is_left
            && !conversation.exchange().is_some_and(|it| is_of_tries(&it.call.name))
    }

    fn drain(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.emitted.try_recv().ok()).collect()
    }

    /// Checks that the next intent of today's reading leads to the `recorded` event.
    fn expect_intent(&mut self, recorded: Option<&Event>) -> Result<(), Early> {
        let today = self.intents.pop_front().and_then(|intent| match intent {
            Intent::Answer(text) => Some(Event::Answer { text }),
            Intent::Fault(text, call) => Some(Event::Correction { text, call }),
            Intent::Choice(label) => Some(Event::Chosen { label }),
            Intent::Discard(defect) => Some(Event::Discarded { defect }),
            Intent::Call(id, call) => Some(Event::Action(call.action(id))),
            Intent::Write(path, objection) => {
                let conversation = self.io.journal.conversation();
                self.reader().content_request(conversation, path, objection).into_iter().next()
            }
        });
        self.compare("what the reply is read as", reading(recorded), reading(today.as_ref()))
    }

    /// Replays `action`. `recorded` are the events that followed it, up to its observation.
    async fn action(&mut self, action: &Action, recorded: &[&Event]) -> Result<(), Early> {
        let event = Event::Action(action.clone());
        let model = self.io.journal.conversation().model.as_ref();
        let is_remote = model.is_some_and(|model| model.mcp_tools.contains(&action.tool))
            || action.tool.contains("__");
        let budget = self.budget.next(self.io.journal.conversation());
        if is_remote || self.is_by_hand || is_of_tries(&action.tool) {
            self.intents.pop_front();
        } else {
            self.expect_intent(Some(&event))?;
        }
        self.io.journal.record(event)?;
        if is_remote
            || action.tool == Commit::TOOL
            || is_of_tries(&action.tool)
            || !self.may_run(action, recorded)
        {
            let target = crate::plain::first_line(action.target(), 80);
            let name = format!("step {}: {} {target}", self.replayed.step, action.tool);
            self.replayed.not_run.extend(was_finished(recorded).then_some(name));
            self.apply(recorded, |_| true).await?;
            return Ok(self.io.journal.record_all(recorded.iter().copied().cloned())?);
        }
        let edited = recorded.iter().rev().find_map(|event| match event {
            Event::Intervened(Intervention::Call { args }) => Some(args),
            _ => None,
        });
        let args = self.moved_arguments(edited.unwrap_or(&action.args));
        let decisions = recorded.iter().filter_map(|event| match event {
            Event::Decision(decision) => Some(decision.clone()),
            _ => None,
        });
        let mut decisions = VecDeque::from_iter(decisions);
        for decision in &mut decisions {
            if let Some(Proposal::Command(run)) = &mut decision.edited {
                run.command = self.moved(&run.command);
            }
        }
        let call = ToolSet::built_in().call(&action.tool, &args).map_err(Abort::Failed)?;
        let edit = edited.map(|args| Event::Intervened(Intervention::Call { args: args.clone() }));
        self.io.journal.record_all(edit)?;
        let caller = if self.is_by_hand { Caller::Manual } else { Caller::Model };
        let (approver, snapshot) = (&mut RecordedDecisions(decisions), &mut Snapshot::Done);
        let mut context = self.executor.begin(&mut self.io, approver, snapshot, caller, budget);
        let is_reviewed = |event: &&Event| matches!(event, Event::Proposal { review: Some(_), .. });
        let drafts = self.reviewed.1.extract_if(.., |draft| draft.id == action.id);
        let outcome = match drafts.last().filter(|_| recorded.iter().any(is_reviewed)) {
            Some(Draft { change, repairs, .. }) => Ok(Outcome::Change { change, repairs }),
            None => executor::run_tool(&mut context, call).await,
        };
        match executor::carry_out(&mut context, outcome).await {
            Ok(()) | Err(Abort::GaveUp(_)) => {}
            Err(abort) => return Err(abort.into()),
        }
        let emitted = self.drain();
        let today = Vec::from_iter(&emitted);
        self.compare("the change that is proposed", proposed(recorded), proposed(&today))?;
        let (mut then, mut now) = (observed(recorded), observed(&today));
        let is_command = ToolKind::of(&action.tool) == Some(ToolKind::Command);
        if is_command && self.ignores_output {
            [then, now] = [then, now].map(|text| text.lines().next().unwrap_or("").into());
        }
        // The copy has no ignored files for a hint to name.
        [then, now] =
            [then, now].map(|text| text.split('\n').filter(|line| !is_hint(line)).join("\n"));
        // Formatters and linters do not run, and what they said follows the rest.
        if ToolKind::of(&action.tool).is_some_and(ToolKind::changes_files) && then.starts_with(&now)
        {
            then.truncate(now.len());
        }
        self.compare(if is_command { Difference::OUTPUT } else { "the observation" }, then, now)?;
        self.compare("the files that the command changed", changed(recorded), changed(&today))?;
        let interventions = recorded.iter().filter(|event| matches!(event, Event::Intervened(_)));
        self.io.journal.record_all(interventions.copied().cloned())?;
        Ok(self.apply(recorded, |by| matches!(by, Cause::Formatter | Cause::Linter)).await?)
    }

    /// Whether `action` may be done again. It may not if the user or a crash cut it short, if it reaches
    /// outside the copy, or if it runs a program that the policy does not allow.
    fn may_run(&self, action: &Action, recorded: &[&Event]) -> bool {
        let is_allowed = |proposal: &Proposal| {
            matches!(self.approver.policy().rule(proposal, Caller::Model), Ruling::Allow(_))
        };
        let mut asked = None;
        let is_repeatable = |event: &&Event| match event {
            Event::Proposal { proposal: Proposal::Read { .. }, .. }
            | Event::Intervened(Intervention::Skip)
            | Event::Conflict { .. }
            | Event::Changed { by: Cause::Hook, .. }
            | Event::Question { .. } => false,
            Event::Proposal { proposal, .. } => {
                asked = Some(proposal.clone());
                true
            }
            Event::Decision(decision) => match decision.edited.as_ref().or(asked.as_ref()) {
                _ if decision.verdict == Verdict::Cancelled => false,
                Some(command @ Proposal::Command(_)) => {
                    !decision.verdict.allows_effect() || is_allowed(command)
                }
                Some(_) => true,
                // Its line is damaged, so nobody knows what was agreed to.
                None => false,
            },
            _ => true,
        };

        let kind = ToolKind::of(&action.tool);
        let needs_processes = matches!(
            kind,
            Some(ToolKind::Job | ToolKind::Fetch | ToolKind::Subagent | ToolKind::Skill)
        ) || action.target().starts_with("output:");
        let had_file = matches!(recorded.last(), Some(Event::Observation(last)) if last.is_ok())
            && kind != Some(ToolKind::Write);
        let given = action.args.get("path").and_then(Value::as_str).filter(|_| had_file);
        let is_ignored = given.is_some_and(|path| self.lacks(&self.moved(path)));
        let path = action
            .args
            .get("path")
            .and_then(Value::as_str)
            .map(|path| PathBuf::from(self.moved(path)));
        let is_scratch =
            path.is_some_and(|path| path.is_absolute() && !path.starts_with(self.root()));
        // Its result depends on the other calls of its review.
        let is_absorbed = self.reviewed.0.contains(&action.id) && proposed(recorded).is_empty();
        was_finished(recorded)
            && !is_absorbed
            && !self.hooked.contains(&action.id)
            // The log does not have what was really run or written.
            && !Value::Object(action.args.clone()).to_string().contains(MASK)
            && !needs_processes
            && !is_ignored
            && !is_scratch
            && recorded.iter().all(is_repeatable)
    }

    /// Whether the copy has no `path`. A snapshot has no ignored files.
    fn lacks(&self, path: &str) -> bool {
        self.root().join(path).symlink_metadata().is_err()
    }

    /// Writes the recorded changes whose cause is `wanted` into the copy.
    async fn apply(&mut self, recorded: &[&Event], wanted: fn(Cause) -> bool) -> Result<(), Abort> {
        for event in recorded {
            if let Event::Changed { by, change, .. } = event
                && wanted(*by)
            {
                let (origin, by, mut change) = (self.io.journal.origin(), *by, change.clone());
                // The copy is of the session's own folder alone.
                change.files.retain(|file| !file.path.leads_up());
                for file in change.files.iter_mut().filter(|file| self.lacks(file.path.as_str())) {
                    *file = FileChange::between(file.path.clone(), None, file.after.clone());
                }
                let apply = move |log: &ChangeLog| log.apply(&origin, by, &change);
                let landed = self.executor.environment().in_change_log(apply).await?;
                landed.map_err(|error| {
                    Abort::Failed(format!("cannot copy what was changed: {error}"))
                })?;
            }
        }
        Ok(())
    }

    fn moved_arguments(&self, args: &Map<String, Value>) -> Map<String, Value> {
        let mut args = args.clone();
        for name in ["path", "to", "cwd", "command", "glob", "patch"] {
            if let Some(Value::String(text)) = args.get_mut(name) {
                *text = self.moved(text);
            }
        }
        args
    }

    /// Returns `text` with each path of the project leading into the copy.
    fn moved(&self, text: &str) -> String {
        text.replace(&self.trace.home.project, &self.root().to_string_lossy())
    }

    /// Fails if the two differ in more than the folder, secrets and the names of outputs.
    fn compare(&self, what: &'static str, recorded: String, replayed: String) -> Result<(), Early> {
        let replayed = replayed.replace(&*self.root().to_string_lossy(), &self.trace.home.project);
        let [recorded, replayed] = [recorded, replayed].map(|text| {
            let text = self.trace.secrets.masked(&text);
            let unnamed = OUTPUT_NAME.as_ref().map(|name| name.replace_all(&text, "output:…"));
            unnamed.as_ref().unwrap_or(&text).to_string()
        });
        if recorded != replayed {
            return Err(Early::Differs(Difference { what, recorded, replayed }));
        }
        Ok(())
    }
}

/// Returns the start of `rest` that belongs to the action before it, up to and including its observation.
fn events_of_action(rest: &[Stamped]) -> Vec<&Event> {
    let events = rest.iter().map(|stamped| &stamped.event);
    let in_turn = events.take_while(|event| !matches!(event, Event::Prompt { .. }));
    in_turn.take_while_inclusive(|event| !matches!(event, Event::Observation(_))).collect()
}

fn was_finished(recorded: &[&Event]) -> bool {
    matches!(recorded.last(), Some(Event::Observation(last)) if last.status.is_finished())
}

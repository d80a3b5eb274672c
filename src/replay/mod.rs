//! A session's recorded replies through today's parser and tools. What the user decided, and what
//! was done to the context, is taken from the log; all that a reply leads to is worked out anew
//! and compared with it.

mod approver;
mod wording;

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::agent::{AgentConfig, record_reply, shared_budget};
use crate::agent_io::{Abort, AgentIo, Debugger, Inbox, Journal};
use crate::bus::{
    Action, AgentEnd, AgentStatus, Cause, Ending, Event, FileChange, Intervention, Proposal,
    ProtocolChoice, Verdict,
};
use crate::executor::{ActionContext, Environment, Executor, Snapshot};
use crate::model::Capabilities;
use crate::policy::{Caller, Policy, Ruling};
use crate::process::Jobs;
use crate::protocol::{Intent, Protocol, Refused, ReplyReader};
use crate::secrets::{MASK, Secrets};
use crate::session::Stamped;
use crate::tools::{ToolSet, output_budget};
use crate::trace::{Trace, snapshot_in};
use approver::RecordedDecisions;
use wording::{changed, observed, proposed, reading};

/// It is made up anew by each process.
static OUTPUT_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("output:[0-9a-f]{6}").ok());

#[derive(Default, Serialize)]
pub struct Replayed {
    /// The latest that was reached.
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
    /// It says which commands may run again.
    policy: Policy,
    /// Of the model that the latest `model` event names.
    protocol: Protocol,
    budget: usize,
    /// The events that the replay itself records.
    emitted: &'a mut UnboundedReceiver<Event>,
    /// Where the project was, and where its copy is.
    roots: [String; 2],
    intents: VecDeque<Intent>,
    calls: usize,
    is_by_hand: bool,
    keys: &'a Secrets,
    /// Of a command, only whether it succeeded counts.
    ignores_output: bool,
    replayed: Replayed,
}

/// Replays `trace` with the tools of `config`, whose project has to be a scratch copy. It asks no model.
/// `emitted` is the other end of the events of `bus`.
pub async fn replay(
    AgentConfig { services, settings, policy, sandbox, log, .. }: AgentConfig,
    trace: &Trace,
    ignores_output: bool,
    bus: AgentEnd,
    emitted: &mut UnboundedReceiver<Event>,
) -> anyhow::Result<Replayed> {
    let roots = [trace.home.project.clone(), services.workspace.root().to_string_lossy().into()];
    let jobs = Jobs::new(settings.data_folder.clone(), 0, bus.events.clone());
    let (journal, debugger) = (
        Journal::new(log, &[], bus.events.clone()),
        Debugger::new(false, Vec::new(), bus.events.clone()),
    );
    let status =
        AgentStatus { approve: policy.approve, plan_mode: false, has_model: false, is_busy: true };
    let mut replayer = Replayer {
        io: AgentIo { journal, inbox: Inbox::new(bus, status, jobs.clone(), debugger) },
        budget: output_budget(settings.context),
        executor: Executor::new(Environment {
            services,
            settings,
            jobs,
            sandbox,
            lacks_sandbox: policy.lacks_sandbox,
        }),
        policy,
        protocol: Protocol::Native,
        emitted,
        roots,
        intents: VecDeque::new(),
        calls: 0,
        is_by_hand: false,
        keys: &trace.keys,
        ignores_output,
        replayed: Replayed::default(),
    };
    let outcome = replayer.run(&trace.events[1..]).await;
    let replayed = replayer.replayed;
    replayer.executor.shut_down().await;
    match outcome {
        Ok(()) => Ok(replayed),
        Err(Early::Differs(difference)) => {
            Ok(Replayed { difference: Some(difference), ..replayed })
        }
        Err(Early::Aborted(Abort::Failed(cause))) => {
            anyhow::bail!("at step {}: {cause}", replayed.step)
        }
        Err(Early::Aborted(_)) => anyhow::bail!("it was stopped at step {}", replayed.step),
    }
}

impl Replayer<'_> {
    async fn run(&mut self, mut events: &[Stamped]) -> Result<(), Early> {
        while let Some((Stamped { event, .. }, rest)) = events.split_first() {
            events = rest;
            self.io.inbox.check()?;
            self.drain();
            match event {
                Event::ByHand => self.is_by_hand = true,
                Event::Reply(_) if self.is_by_hand => {}
                Event::Reply(reply) => {
                    let reader = self.reader();
                    self.intents = record_reply(&mut self.io, &reader, reply.clone())?.into();
                    self.calls = self.intents.len();
                    continue;
                }
                Event::Action(action) => {
                    let is_end = |stamped: &Stamped| {
                        matches!(stamped.event, Event::Observation(_) | Event::Prompt { .. })
                    };
                    let length = rest.iter().position(is_end).map_or(rest.len(), |at| {
                        at + usize::from(matches!(rest[at].event, Event::Observation(_)))
                    });
                    events = &rest[length..];
                    self.action(
                        action,
                        &Vec::from_iter(rest[..length].iter().map(|stamped| &stamped.event)),
                    )
                    .await?;
                    continue;
                }
                // With no intent left, a correction is a guard's.
                Event::Correction { .. } if self.intents.is_empty() => {}
                Event::Correction { .. } | Event::ContentAsked { .. } | Event::Answer { .. } => {
                    let today = self.outcome()?;
                    self.compare(
                        "what the reply is read as",
                        reading(Some(event)),
                        reading(today.as_ref()),
                    )?;
                }
                Event::Thought { .. }
                | Event::Remark { .. }
                | Event::Repaired { .. }
                | Event::Sent(_) => continue,
                Event::Intervened(Intervention::Again { .. }) | Event::Forked { .. } => {
                    self.intents.clear()
                }
                Event::End { ending, .. } if *ending != Ending::Answered => self.intents.clear(),
                Event::Prompt { .. } | Event::Resumed => {
                    self.is_by_hand = false;
                    self.intents.clear();
                    self.lay_out(rest).await?;
                }
                Event::Request { .. } | Event::End { .. } => {
                    let today = self.outcome()?;
                    self.compare(
                        "what the reply is read as",
                        reading(None),
                        reading(today.as_ref()),
                    )?;
                    if let Event::Request { step, .. } = event {
                        self.replayed.step = *step;
                    }
                }
                Event::Model(model) => {
                    let choice = ProtocolChoice::named(&model.protocol).unwrap_or_default();
                    (self.protocol, _) =
                        Protocol::choose(choice, &Capabilities::default(), Refused::default());
                    self.budget = output_budget(model.window.filter(|tokens| *tokens > 0));
                }
                _ => {}
            }
            self.io.journal.record(event.clone())?;
        }
        Ok(())
    }

    /// Brings in whatever the user changed between two turns.
    async fn lay_out(&mut self, rest: &[Stamped]) -> Result<(), Abort> {
        let Some(root) = snapshot_in(rest) else {
            return Ok(());
        };
        let [origin, folder] = self.roots.clone().map(std::path::PathBuf::from);
        let copied = self
            .executor
            .environment()
            .in_change_log(move |change_log| change_log.checkpoints().copy(root, &origin, &folder))
            .await?;
        copied.map_err(|error| {
            Abort::Failed(format!(
                "cannot copy the files as they were: {error}. The store may have been pruned."
            ))
        })
    }

    fn reader(&self) -> ReplyReader {
        let workspace = Arc::clone(&self.executor.environment().services.workspace);
        ReplyReader::new(self.protocol, workspace, ToolSet::default(), self.budget)
    }

    fn drain(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.emitted.try_recv().ok()).collect()
    }

    /// What the next intent leads to, short of doing it.
    fn outcome(&mut self) -> Result<Option<Event>, Abort> {
        Ok(self.intents.pop_front().and_then(|intent| match intent {
            Intent::Answer(text) => Some(Event::Answer { text }),
            Intent::Fault(text, call) => Some(Event::Correction { text, call }),
            Intent::Call(id, call) => Some(Event::Action(call.action(id))),
            Intent::Write(path, objection) => self
                .reader()
                .content_request(self.io.journal.conversation(), path, objection)
                .into_iter()
                .next(),
        }))
    }

    /// `recorded` are the events that followed it, up to its observation.
    async fn action(&mut self, action: &Action, recorded: &[&Event]) -> Result<(), Early> {
        let event = Event::Action(action.clone());
        let today = self.outcome()?;
        let is_remote = self
            .io
            .journal
            .conversation()
            .model
            .iter()
            .any(|model| model.mcp_tools.contains(&action.tool));
        if !is_remote && !self.is_by_hand {
            self.compare(
                "what the reply is read as",
                reading(Some(&event)),
                reading(today.as_ref()),
            )?;
        }
        self.io.journal.record(event)?;
        if is_remote || !self.may_run(action, recorded) {
            let named = format!(
                "step {}: {} {}",
                self.replayed.step,
                action.tool,
                crate::plain::first_line(action.target(), 80)
            );
            self.replayed.not_run.extend(was_finished(recorded).then_some(named));
            self.apply(recorded, |_| true).await?;
            return Ok(recorded
                .iter()
                .try_for_each(|&event| self.io.journal.record(event.clone()))?);
        }
        let edited = recorded.iter().rev().find_map(|event| match event {
            Event::Intervened(Intervention::Call { args }) => Some(args),
            _ => None,
        });
        let mut args = edited.unwrap_or(&action.args).clone();
        for name in ["path", "cwd", "command", "glob"] {
            if let Some(Value::String(text)) = args.get_mut(name) {
                *text = self.moved(text);
            }
        }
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
        edited.into_iter().try_for_each(|args| {
            self.io.journal.record(Event::Intervened(Intervention::Call { args: args.clone() }))
        })?;
        let mut context = ActionContext {
            io: &mut self.io,
            approver: &mut RecordedDecisions(decisions),
            snapshot: &mut Snapshot::Done,
            caller: if self.is_by_hand { Caller::Manual } else { Caller::Model },
            budget: shared_budget(self.budget, self.calls),
        };
        match self.executor.execute(&mut context, call).await {
            Ok(()) | Err(Abort::GaveUp(_)) => {}
            Err(abort) => return Err(abort.into()),
        }
        let emitted = self.drain();
        let today = Vec::from_iter(&emitted);
        self.compare("the change that is proposed", proposed(recorded), proposed(&today))?;
        let (mut then, mut now) = (observed(recorded), observed(&today));
        let is_command = action.tool == "execute_command";
        if is_command && self.ignores_output {
            [then, now] = [then, now].map(|text| text.lines().next().unwrap_or("").into());
        }
        // Formatters and linters do not run, and what they said follows the rest.
        let is_write = !proposed(recorded).is_empty();
        self.compare(
            if is_command { Difference::OUTPUT } else { "the observation" },
            if is_write && then.starts_with(&now) { now.clone() } else { then },
            now,
        )?;
        self.compare("the files that the command changed", changed(recorded), changed(&today))?;
        let interventions = recorded.iter().filter(|event| matches!(event, Event::Intervened(_)));
        interventions.copied().cloned().try_for_each(|event| self.io.journal.record(event))?;
        Ok(self.apply(recorded, |by| matches!(by, Cause::Formatter | Cause::Linter)).await?)
    }

    /// Not what the user or a crash cut short, what reaches outside the copy, or a program without leave.
    fn may_run(&self, action: &Action, recorded: &[&Event]) -> bool {
        let is_allowed = |proposal: &Proposal| {
            matches!(self.policy.rule(proposal, Caller::Model), Ruling::Allow(_))
        };
        let mut asked = None;
        let is_repeatable = |event: &&Event| match event {
            Event::Proposal { proposal: Proposal::Read { .. }, .. }
            | Event::Intervened(Intervention::Skip)
            | Event::Conflict { .. }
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

        let needs_processes = action.tool == "job" || action.target().starts_with("output:");
        let had_file = matches!(recorded.last(), Some(Event::Observation(last)) if last.is_ok())
            && action.tool != "write_file";
        let given = action.args.get("path").and_then(Value::as_str).filter(|_| had_file);
        let is_ignored = given.is_some_and(|path| self.lacks(&self.moved(path)));
        was_finished(recorded)
            // The log does not have what was really run or written.
            && !Value::Object(action.args.clone()).to_string().contains(MASK)
            && !needs_processes
            && !is_ignored
            && recorded.iter().all(is_repeatable)
    }

    /// A snapshot has no ignored files.
    fn lacks(&self, path: &str) -> bool {
        self.executor.environment().services.workspace.root().join(path).symlink_metadata().is_err()
    }

    async fn apply(&mut self, recorded: &[&Event], wanted: fn(Cause) -> bool) -> Result<(), Abort> {
        for event in recorded {
            if let Event::Changed { by, change, .. } = event
                && wanted(*by)
            {
                let (origin, by, mut change) = (self.io.journal.origin(), *by, change.clone());
                // The copy is of the session's own folder alone.
                change.files.retain(|file| !file.path.leads_up());
                change.files.iter_mut().filter(|file| self.lacks(file.path.as_str())).for_each(
                    |file| *file = FileChange::between(file.path.clone(), None, file.after.clone()),
                );
                let landed = self
                    .executor
                    .environment()
                    .in_change_log(move |change_log| change_log.apply(&origin, by, &change))
                    .await?;
                landed.map_err(|error| {
                    Abort::Failed(format!("cannot copy what was changed: {error}"))
                })?;
            }
        }
        Ok(())
    }

    /// A path of the project must lead into the copy.
    fn moved(&self, text: &str) -> String {
        text.replace(&self.roots[0], &self.roots[1])
    }

    fn compare(&self, what: &'static str, recorded: String, replayed: String) -> Result<(), Early> {
        let [recorded, replayed] = [recorded, replayed.replace(&self.roots[1], &self.roots[0])]
            .map(|text| {
                let text = self.keys.masked(&text);
                match &*OUTPUT_NAME {
                    Some(name) => name.replace_all(&text, "output:…").into_owned(),
                    None => text.into_owned(),
                }
            });
        if recorded == replayed {
            Ok(())
        } else {
            Err(Early::Differs(Difference { what, recorded, replayed }))
        }
    }
}

fn was_finished(recorded: &[&Event]) -> bool {
    matches!(recorded.last(), Some(Event::Observation(last)) if last.status.is_finished())
}

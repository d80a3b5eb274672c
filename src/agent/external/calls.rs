//! Logs an agent's calls one after the other, although it may run several at once. A call enters
//! the log when it asks for permission, or else when it is over.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::Relay;
use super::writes::Strays;
use crate::agent_io::{Abort, in_background};
use crate::bus::{Action, Decision, Delta, Event, Finish, Observation, Proposal, Status};
use crate::executor::{self, EarlyEnd, Permit};
use crate::external::{Call, CallKind, Failure, proposal_for};
use crate::json::Lenient;

/// How long a request waits for the call that was allowed before it, whose writes its preview may need.
const OPEN_CALL_PATIENCE: Duration = Duration::from_secs(1);
/// The most calls that may be under way at once.
const MOST_CALLS: usize = 1000;

/// A call that is not over.
#[derive(Default)]
pub struct Running {
    pub call: Call,
    /// What it has been allowed to do.
    pub grant: Option<(Proposal, Decision)>,
    /// Whether that was a change, which has been found on the disk.
    pub has_written: bool,
    /// The `changed` events that wait for its place in the log.
    pub changes: Vec<Event>,
    /// Whether it has entered the log once, and has had to make way for another.
    is_set_aside: bool,
}

/// A request for permission.
struct Request {
    id: Value,
    call: String,
    options: Value,
    came: Instant,
}

#[derive(Default)]
pub struct Calls {
    pub running: Vec<Running>,
    /// The id of the one whose action is in the log, and has no observation yet.
    open: Option<String>,
    /// The ids of those that have had their observation. Later updates of them are passed over.
    over: HashSet<String>,
    requests: VecDeque<Request>,
}

impl Calls {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn is_open_one(&self, call: &Call) -> bool {
        self.open.as_ref() == Some(&call.id)
    }

    pub fn any_is_running(&self) -> bool {
        !self.running.is_empty()
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.running.iter().position(|running| running.call.id == id)
    }

    /// Takes in an update, and says which of the running calls it is of.
    pub fn update(&mut self, update: &Value) -> Result<Option<usize>, Failure> {
        let id = update["toolCallId"].text();
        // An agent may use an id again for a new call.
        if update["sessionUpdate"] != "tool_call_update" {
            self.over.remove(id);
        } else if self.over.contains(id) {
            return Ok(None);
        }
        let index = self.position(id).unwrap_or(self.running.len());
        if index == MOST_CALLS || self.requests.len() > MOST_CALLS {
            return Err(Failure::TooLarge);
        } else if index == self.running.len() {
            self.running.push(Running { call: Call::new(id), ..Running::default() });
        }
        self.running[index].call.update(update);
        Ok(Some(index))
    }

    pub fn ask(&mut self, id: Value, params: Value) -> Result<(), Failure> {
        self.update(&params["toolCall"])?;
        let (call, options) =
            (params["toolCall"]["toolCallId"].text().into(), params["options"].clone());
        self.requests.push_back(Request { id, call, options, came: Instant::now() });
        Ok(())
    }
}

impl Request {
    /// The response that picks its first option of one of these `kinds`.
    fn choice(&self, kinds: &[&str]) -> Option<Value> {
        let option = kinds
            .iter()
            .find_map(|kind| self.options.items().iter().find(|option| option["kind"] == *kind))?;
        Some(json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}))
    }
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}

impl Relay<'_> {
    /// Shows a call that has been updated, or logs it if it is over.
    pub(super) async fn note_call(&mut self, index: usize) -> Result<(), Abort> {
        let call = &self.calls.running[index].call;
        if !call.is_over() {
            if !self.calls.is_open() {
                let action = call.action(self.own.executor.environment().services.workspace.root());
                let (target, tool) = (action.subject(), action.tool);
                self.own.io.journal.show(Delta::Call { tool, target });
            }
            return Ok(());
        } else if self.calls.open.as_ref().is_some_and(|open| *open != call.id) {
            // It has its turn once the open one is over.
            return Ok(());
        }
        self.end_call(index, None).await?;
        self.end_calls_that_are_over().await
    }

    async fn end_calls_that_are_over(&mut self) -> Result<(), Abort> {
        while let Some(index) = self.calls.running.iter().position(|running| running.call.is_over())
        {
            self.end_call(index, None).await?;
        }
        if self.calls.any_is_running() { Ok(()) } else { self.move_on().await }
    }

    /// Logs the action of a call, and what had been decided of it if it is in the log already.
    fn open_call(&mut self, index: usize) -> Result<(), Abort> {
        if self.calls.is_open_one(&self.calls.running[index].call) {
            return Ok(());
        }
        self.record_remark(Finish::Complete)?;
        let Running { call, grant, is_set_aside, .. } = &self.calls.running[index];
        self.calls.open = Some(call.id.clone());
        let action = call.action(self.own.executor.environment().services.workspace.root());
        let (action, grant) = (action, grant.clone().filter(|_| *is_set_aside));
        self.record_action(action)?;
        grant.map_or(Ok(()), |(proposal, decision)| self.record_decided(proposal, decision))
    }

    /// An agent's own ids may repeat in a session, so each action gets one of stepglass's.
    pub(super) fn record_action(&mut self, action: Action) -> Result<(), Abort> {
        self.steps.is_unwatched = true;
        let journal = &mut self.own.io.journal;
        let latest = &journal.conversation().latest;
        journal.record(Event::Action(Action {
            id: format!("call_{}_{}", latest.step, latest.call + 1),
            ..action
        }))
    }

    pub(super) fn observe(&mut self, result: Result<Observation, EarlyEnd>) -> Result<(), Abort> {
        self.calls.open = None;
        self.own.context_for(self.turn).observe(result)
    }

    fn record_changes(&mut self, index: usize) {
        let changes = self.calls.running[index].changes.drain(..);
        changes.for_each(|event| self.own.io.journal.record_result(event));
    }

    /// Logs the end of a call, with what it has written. Its result is its own, unless one is `given`.
    async fn end_call(&mut self, index: usize, given: Option<Observation>) -> Result<(), Abort> {
        let opened = self.open_call(index);
        let Running { call, grant, .. } = &self.calls.running[index];
        let may_write =
            grant.is_some() || !matches!(call.kind(), CallKind::Read | CallKind::Passive);
        let strays = if may_write { self.settle(Some(index)).await } else { Ok(None) };
        self.record_changes(index);
        let Running { call, grant, has_written, .. } = self.calls.running.remove(index);
        self.calls.over.insert(call.id.clone());
        let mut observation = given.unwrap_or_else(|| call.observation());
        if matches!(grant, Some((Proposal::Change(_), _))) && !has_written && observation.is_ok() {
            observation = Observation::failed(format!(
                "The agent has not changed the file, but says:\n{}",
                observation.text
            ));
        }
        let observed = self.observe(Ok(observation));
        opened.and(observed).and(self.record_strays(strays?))
    }

    /// Logs the calls that the agent has left unfinished, at the end of an exchange that may have come to an `abort`.
    pub(super) async fn close_calls(&mut self, abort: Option<&Abort>) -> Result<(), Abort> {
        std::mem::take(&mut self.calls.requests)
            .into_iter()
            .for_each(|request| self.respond(request.id, Ok(cancelled())));
        let mut result = Ok(());
        while !self.calls.running.is_empty() {
            let index =
                self.calls.open.as_ref().and_then(|id| self.calls.position(id)).unwrap_or(0);
            let given = (!self.calls.running[index].call.is_over()).then(|| match abort {
                Some(Abort::Cancelled) => Observation::new(
                    Status::Cancelled,
                    "Stopped: the user cancelled. It may have taken effect.",
                ),
                _ => Observation::new(
                    Status::Interrupted,
                    "The agent has not said how this ended. It may have taken effect.",
                ),
            });
            result = result.and(self.end_call(index, given).await);
        }
        result
    }

    pub(super) fn is_request_due(&self) -> bool {
        let Calls { requests, open, .. } = &self.calls;
        requests.front().is_some_and(|request| {
            open.as_ref().is_none_or(|open| *open == request.call)
                || request.came.elapsed() >= OPEN_CALL_PATIENCE
                || self.interruption.is_some()
        })
    }

    /// Gets the first request for permission decided, and answers it.
    pub(super) async fn answer_request(&mut self) -> Result<(), Abort> {
        let Some(request) = self.calls.requests.pop_front() else { return Ok(()) };
        let decided =
            if self.interruption.is_none() { self.decide(&request).await } else { Ok(None) };
        let response = match decided {
            // An option that holds for good would end the reviews.
            Ok(Some(true)) => request.choice(&["allow_once"]),
            Ok(Some(false)) => request.choice(&["reject_once", "reject_always"]),
            _ => None,
        };
        self.respond(request.id, Ok(response.unwrap_or_else(cancelled)));
        self.own.io.inbox.check()?;
        if !self.untold.is_empty() {
            self.interrupt(None);
        }
        if decided? == Some(false) { self.end_calls_that_are_over().await } else { Ok(()) }
    }

    /// Says whether the agent may go ahead, if the call is still running.
    async fn decide(&mut self, request: &Request) -> Result<Option<bool>, Abort> {
        let strays = self.settle(None).await?;
        // A call may ask twice, as for a folder and then for its edit.
        if let Some(index) = self.calls.open.as_ref().and_then(|id| self.calls.position(id)) {
            self.calls.running[index].is_set_aside = true;
            self.record_changes(index);
            self.observe(Ok(Observation::ok("It was allowed, and goes on.")))?;
        }
        self.record_strays(strays)?;
        let Some(index) = self.calls.position(&request.call) else { return Ok(None) };
        let (call, policy) =
            (self.calls.running[index].call.clone(), self.own.approver.policy().clone());
        let titles =
            self.external.session.as_ref().is_some_and(|session| session.titles_are_commands());
        let Some(proposal) = in_background(move || proposal_for(&call, &policy, titles)).await?
        else {
            return Ok(Some(true));
        };
        self.calls.running[index].is_set_aside = false;
        self.open_call(index)?;
        self.own.executor.forget_reply();
        let once = request.choice(&["allow_once"]).is_some();
        let permit = executor::permit(&mut self.own.context_for(self.turn), proposal, once).await;
        let strays = self.settle_review().await?;
        let result = match permit {
            Ok(Permit::Granted(grant)) => {
                let running = &mut self.calls.running[index];
                running.changes.extend(strays.map(Strays::into_event));
                (running.grant, running.has_written) = (Some(*grant), false);
                return Ok(Some(true));
            }
            Ok(Permit::Withheld { observation, is_news }) => {
                self.untold.extend(is_news.then(|| observation.text.to_string()));
                Ok(observation)
            }
            Err(end) => Err(end),
        };
        self.record_changes(index);
        self.calls.over.insert(self.calls.running.remove(index).call.id);
        let is_cancelled = matches!(result, Err(EarlyEnd::Aborted(_)));
        self.observe(result)
            .and(self.record_strays(strays))
            .map(|()| (!is_cancelled).then_some(false))
    }
}

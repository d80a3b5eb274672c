//! Makes turns, steps and calls out of the messages of any log. Only the latest step is held.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::diffs;
use crate::bus::{
    Action, AgentInfo, Cause, Change, Decider, Decision, Ending, Event, Finish, ModelInfo,
    Observation, Proposal, Reply, Status, Usage, Verdict,
};
use crate::config::KnownSecrets;
use crate::external::{Ended, tool_name};
use crate::json::Lenient;
use crate::session::Stamped;
use crate::{os, plain};

/// The tools that run a command, in lower case.
const SHELLS: &str =
    "bash shell exec_command shell_command local_shell execute_command run_shell_command";
/// The most that is kept of one argument, and of one whose content the call's diff has.
const ARGUMENT_BYTES: usize = 32 << 10;
const DIFFED_ARGUMENT_BYTES: usize = 2 << 10;
/// A step that has grown to this many bytes, or calls, is closed.
const STEP_BYTES: usize = 8 << 20;
const STEP_CALLS: usize = 256;
const MOST_KINDS: usize = 64;
/// How many lines may stand in for those that a log leaves out: at once, and on average for a call.
const MOST_FILLED: usize = 40_000;
const FILLED_A_CALL: usize = 1000;

/// What a log says of a call's end.
#[derive(Default)]
pub struct CallResult {
    pub ended: Ended,
    /// What it has changed, where the log says more than the call's arguments do.
    pub change: Option<Change>,
    pub is_declined: bool,
}

struct Call {
    action: Action,
    at: i64,
    result: Option<(CallResult, i64)>,
}

#[derive(Default)]
struct Step {
    /// The id that all the lines of its reply have, if the log has such.
    id: String,
    reply: Reply,
    calls: Vec<Call>,
    /// When its request went out, and when its reply ended.
    times: (i64, i64),
    bytes: usize,
}

#[derive(Default)]
pub struct Steps {
    /// The events that have not been taken yet.
    pub events: Vec<Stamped>,
    pub count: u32,
    pub skipped: BTreeMap<String, u64>,
    agent: AgentInfo,
    folder: Option<String>,
    /// The model and its window, and those that the events have.
    model: (Option<String>, Option<u32>),
    logged_model: Option<(Option<String>, Option<u32>)>,
    step: Option<Step>,
    /// How many steps the turn has had, while one is open.
    turn: Option<u32>,
    proposals: u64,
    /// The lines that have lately been filled in.
    filled: Cell<usize>,
    /// The time of the latest line, and that of the latest prompt or result.
    now: i64,
    asked_at: i64,
}

/// The text of a message's content, which is a string or a list of parts.
pub fn text_of(content: &Value) -> String {
    let part = |part: &Value| match part["type"].text() {
        "image" | "input_image" => Some("[a picture]".to_owned()),
        _ => part["text"].as_str().map(String::from),
    };
    content.as_str().map_or_else(
        || Vec::from_iter(content.items().iter().filter_map(part)).join("\n"),
        String::from,
    )
}

impl Steps {
    pub fn new(agent: AgentInfo, folder: Option<String>) -> Self {
        Self { agent, folder, ..Self::default() }
    }

    pub fn set_time(&mut self, time: &str) {
        let at = time.parse::<jiff::Timestamp>().or_else(|_| format!("{time}Z").parse());
        self.now = at.map_or(self.now, |at| at.as_millisecond());
    }

    pub fn skip(&mut self, kind: &str) {
        let kind = plain::one_line(if kind.is_empty() { "unknown" } else { kind }, 40);
        let is_listed = self.skipped.len() < MOST_KINDS || self.skipped.contains_key(&kind);
        *self.skipped.entry(if is_listed { kind } else { "unknown".into() }).or_default() += 1;
    }

    pub fn set_model(&mut self, name: &str) {
        // Claude Code has `<synthetic>` for a message of its own.
        if !name.is_empty() && !name.starts_with('<') {
            self.model.0 = Some(name.into());
        }
    }

    pub fn set_window(&mut self, tokens: u32) {
        self.model.1 = Some(tokens).filter(|tokens| *tokens > 0).or(self.model.1);
    }

    /// `path` as it is from the agent's folder, if it is in that.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        self.folder.as_ref().map_or(path, |folder| os::relative(path, folder.as_ref()))
    }

    /// Whether a diff may have so many lines filled in. If not, its hunk does without its true line numbers.
    pub fn may_fill(&self, lines: usize) -> bool {
        let total = Some(self.filled.get().saturating_add(lines));
        total.filter(|total| *total <= MOST_FILLED).map(|total| self.filled.set(total)).is_some()
    }

    fn emit(&mut self, event: Event, at: i64) {
        self.events.push(Stamped { event, at });
    }

    pub fn prompt(&mut self, text: &str) {
        self.finish();
        self.emit(Event::Prompt { text: text.trim().into() }, self.now);
        (self.turn, self.asked_at) = (Some(0), self.now);
    }

    /// Adds an event between two steps.
    pub fn note(&mut self, event: Event) {
        if self.turn.is_some() {
            self.close_step();
            self.emit(event, self.now);
        }
    }

    pub fn summary(&mut self, text: &str) {
        let through = self.count + u32::from(self.step.is_some());
        let is_answered = self.step.as_ref().is_some_and(|step| step.calls.is_empty());
        if is_answered || self.turn.is_none() {
            self.prompt("(The agent has summarised the conversation.)");
        }
        self.note(Event::Summarised {
            through,
            text: text.into(),
            room: 0,
            usage: Usage::default(),
        });
    }

    /// Goes on with the reply that has this `id`. With none, a reply lasts until one of its calls has a result.
    pub fn begin_reply(&mut self, id: &str) {
        let is_over = |step: &Step| {
            let is_large = step.bytes > STEP_BYTES || step.calls.len() >= STEP_CALLS;
            step.id != id
                || is_large
                || id.is_empty() && step.calls.iter().any(|call| call.result.is_some())
        };
        if self.step.as_ref().is_some_and(is_over) {
            self.close_step();
        }
        if self.turn.is_none() {
            self.prompt("(The log has no prompt here.)");
        }
        let step = self.step.get_or_insert_with(|| Step {
            id: id.into(),
            times: (self.asked_at, 0),
            ..Step::default()
        });
        if step.calls.iter().all(|call| call.result.is_none()) {
            step.times.1 = self.now;
        }
    }

    /// Begins a reply that is all on one line.
    pub fn begin_whole_reply(&mut self) {
        self.close_step();
        self.begin_reply("");
    }

    pub fn add_words(&mut self, words: &str, is_thought: bool) {
        let Some(step) = self.step.as_mut().filter(|_| !words.trim().is_empty()) else { return };
        let text = if is_thought { &mut step.reply.thinking } else { &mut step.reply.text };
        text.extend([if text.is_empty() { "" } else { "\n\n" }, words]);
        step.bytes += words.len();
    }

    pub fn set_usage(&mut self, usage: Usage) {
        self.step.iter_mut().for_each(|step| step.reply.usage = usage);
    }

    pub fn add_call(&mut self, id: &str, tool: &str, arguments: Value) {
        self.filled.update(|filled| filled.saturating_sub(FILLED_A_CALL));
        let mut args = match arguments {
            Value::Object(args) => args,
            Value::Null => Map::new(),
            other => Map::from_iter([("input".into(), other)]),
        };
        for name in Action::PATHS {
            if let Some(Value::String(path)) = args.get_mut(name) {
                *path = self.relative(path).into();
            }
        }
        if let Some(step) = &mut self.step {
            step.bytes += args.values().map(|value| value.text().len()).sum::<usize>();
            step.calls.push(Call {
                action: Action { id: id.into(), tool: tool_name(tool), args },
                at: self.now,
                result: None,
            });
        }
    }

    /// Gives the call with this `id` its result. With no id, that is the first call which has none.
    pub fn add_result(&mut self, id: &str, result: CallResult) {
        let is_it = |call: &Call| call.result.is_none() && (id.is_empty() || call.action.id == id);
        let Some((index, step)) =
            self.step.as_mut().and_then(|step| Some((step.calls.iter().position(is_it)?, step)))
        else {
            return self.skip("result without a call");
        };
        step.bytes += result.ended.text.len();
        (step.calls[index].result, self.asked_at) = (Some((result, self.now)), self.now);
    }

    /// Ends the turn as the log says.
    pub fn end_turn(&mut self, ending: Ending, message: &str) {
        self.close_step();
        if self.turn.take().is_some() {
            self.emit(Event::End { ending, message: message.into(), reason: None }, self.now);
        }
    }

    /// Ends the turn. It is answered if its last reply has no call.
    pub fn finish(&mut self) {
        let Some(step) = self.step.take_if(|step| step.calls.is_empty()) else {
            let (now, last) = (self.now, self.asked_at);
            self.now = last;
            self.end_turn(Ending::Stopped, "The log has no answer to this prompt.");
            return self.now = now;
        };
        let (text, at) = (self.record_reply(&step), step.times.1);
        self.emit(Event::Answer { text }, at);
        self.emit(
            Event::End { ending: Ending::Answered, message: String::new(), reason: None },
            at,
        );
        self.turn = None;
    }

    fn record_reply(&mut self, step: &Step) -> String {
        let (began, ended) = step.times;
        if self.logged_model.replace(self.model.clone()).as_ref() != Some(&self.model) {
            let info = ModelInfo::of_agent(self.agent.clone(), self.model.0.as_deref());
            self.emit(Event::Model(ModelInfo { window: self.model.1, ..info }), began);
        }
        let nth = self.turn.unwrap_or(0).saturating_add(1);
        (self.count, self.turn) = (self.count.saturating_add(1), Some(nth));
        self.emit(Event::Request { step: self.count, nth, limit: u32::MAX }, began);
        let total_ms = ended.saturating_sub(began).max(0).unsigned_abs();
        self.emit(
            Event::Reply(Reply { finish: Finish::Complete, total_ms, ..step.reply.clone() }),
            ended,
        );
        step.reply.text.trim().into()
    }

    fn close_step(&mut self) {
        let Some(step) = self.step.take() else { return };
        let text = self.record_reply(&step);
        if !text.is_empty() {
            self.emit(Event::Remark { text }, step.times.1);
        }
        self.asked_at = self.asked_at.max(step.times.1);
        step.calls.into_iter().for_each(|call| self.record_call(call));
    }

    fn record_call(&mut self, Call { mut action, at, result }: Call) {
        let id = action.id.clone();
        let is_command = plain::is_listed(SHELLS, &action.tool.to_ascii_lowercase());
        let (observation, change, ended_at) = match result {
            None => (
                Observation::new(Status::Interrupted, "The log has no result of this call."),
                None,
                at,
            ),
            Some((CallResult { ended, is_declined: true, .. }, at)) => {
                (Observation::new(Status::Declined, ended.text), None, at)
            }
            Some((CallResult { ended, change, .. }, at)) => {
                let observation = ended.observation(is_command);
                let change = change
                    .or_else(|| diffs::of_arguments(&action, self).filter(|_| observation.is_ok()));
                (observation, change.filter(|change| !change.files.is_empty()), at)
            }
        };
        let most = if change.is_some() { DIFFED_ARGUMENT_BYTES } else { ARGUMENT_BYTES };
        action.args.values_mut().for_each(|value| shorten(value, most));
        self.emit(Event::Action(action.without_secret_input()), at);
        if let Some(change) = change {
            self.proposals += 1;
            let (id, proposal) = (self.proposals, Proposal::Change(change.clone()));
            self.emit(
                Event::Proposal { id, waits: false, guarded: false, review: None, proposal },
                at,
            );
            self.emit(
                Event::Decision(Decision::whole(id, Verdict::Accepted, Decider::Imported)),
                at,
            );
            self.emit(
                Event::Changed { by: Cause::Edit, change, more: 0, ignored: Vec::new() },
                ended_at,
            );
        }
        self.emit(Event::Observation(Observation { id, ..observation }), ended_at);
    }
}

/// Cuts the middle out of each text in `value` that has over `most` bytes. A session holds all its arguments in memory.
fn shorten(value: &mut Value, most: usize) {
    match value {
        // A secret that has been cut is no longer found.
        Value::String(text) if text.len() > most => {
            *text = plain::ends(&KnownSecrets::all().masked(text), most).into()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| shorten(item, most)),
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten(field, most)),
        _ => {}
    }
}

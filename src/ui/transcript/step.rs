//! One step of the trace, as labelled sections of text.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use super::hits;
use crate::bus::{
    Action, Cause, Change, Decision, Delta, Ending, Event, InkedLine, Intervention, Proposal,
    Reply, Status, Usage,
};
use crate::plain;
use crate::syntax::Syntax;
use crate::ui::text::{Budget, Lines, Styled};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Model,
    Context,
    Retry,
    Repaired,
    Asked,
    Thought,
    /// Its first line is the tool and its target, and the rest are the arguments.
    Action,
    Decision,
    Changed,
    Setting,
    /// What the user said in the course of the turn.
    You,
    Intervention,
    Output,
    Observed,
    Failed,
    Told,
    Answer,
    Stopped,
    /// The reply as it came.
    Raw,
}

pub struct Section {
    pub kind: Kind,
    pub lines: Lines,
    /// It is still growing, and a logged event will replace it.
    pub live: bool,
    /// It is what a search found.
    pub has_hits: bool,
    /// The lines that have colours of their own, by their index.
    painted: RefCell<HashMap<usize, Styled>>,
}

impl Section {
    fn new(kind: Kind, lines: Lines, live: bool) -> Self {
        Self { kind, lines, live, has_hits: false, painted: RefCell::default() }
    }

    /// `None` if segment `index` is plain.
    pub fn painted(&self, index: usize, budget: &mut Budget) -> Option<Styled> {
        let known = self.painted.borrow().get(&index).cloned();
        known.or_else(|| {
            let styled = self.has_hits.then(|| hits::paint(&self.lines, index, budget))?;
            self.painted.borrow_mut().extend((!budget.ran_out).then(|| (index, styled.clone())));
            Some(styled)
        })
    }
}

#[derive(Default)]
pub struct Step {
    pub number: u32,
    /// The prompt, on the first step of its turn.
    pub task: Option<String>,
    pub sections: Vec<Section>,
    pub proposals: Vec<Proposed>,
    /// Tokens and milliseconds, once the reply has ended.
    pub cost: Option<(Usage, u64)>,
    /// Words for the user, which are a thought too if an action follows.
    remark: Option<String>,
}

pub struct Proposed {
    pub id: u64,
    /// As the user edited it, if they did.
    pub proposal: Proposal,
    pub decision: Option<Decision>,
    /// From its observation.
    pub succeeded: Option<bool>,
    /// What the user saved meanwhile, if that kept it from being written.
    pub conflict: Option<Change>,
    /// A summary of what was written of it, and any syntax error in that.
    pub landed: Option<(String, Option<String>)>,
    /// What programs then changed, each with its description.
    pub effects: Vec<(String, Change)>,
}

impl Proposed {
    pub fn is_let_through(&self) -> bool {
        self.decision.iter().any(|decision| decision.verdict.lets_through())
    }

    pub fn state(&self) -> String {
        match (&self.decision, self.succeeded, &self.proposal) {
            (None, ..) => "undecided".into(),
            _ if self.conflict.is_some() => "conflict, not written".into(),
            (_, Some(false), Proposal::Change(_)) if self.is_let_through() => "not written".into(),
            (Some(decision), ..) => decision.describe(),
        }
    }
}

impl Step {
    pub fn add(&mut self, kind: Kind, text: &str) {
        if !text.trim().is_empty() {
            let lines = Lines::of(text.trim_start_matches('\n').trim_end());
            self.sections.push(Section::new(kind, lines, false));
        }
    }

    pub fn text(&self) -> String {
        let sections = self.sections.iter().filter(|it| it.kind != Kind::Raw);
        sections.map(|it| format!("{:?}: {}\n", it.kind, it.lines.text().trim_end())).collect()
    }

    /// What has arrived of a reply that is not logged yet.
    pub fn so_far(&self) -> impl Iterator<Item = Delta> {
        self.sections.iter().filter(|it| it.live).filter_map(|section| match section.kind {
            Kind::Thought => Some(Delta::Thought(section.lines.text())),
            Kind::Answer => Some(Delta::Text(section.lines.text())),
            _ => None,
        })
    }

    /// What the model said that it was doing.
    pub fn thought(&self) -> Option<String> {
        let mut words = Vec::new();
        for Section { lines, .. } in
            self.sections.iter().filter(|section| section.kind == Kind::Thought)
        {
            // A long train of thought comes to its point at the end.
            let gap = (0..lines.len()).rfind(|&index| lines.get(index).text.trim().is_empty());
            words.extend(
                (gap.map_or(0, |gap| gap + 1)..lines.len())
                    .take(8)
                    .map(|index| lines.get(index).text.as_str()),
            );
        }
        (!words.is_empty()).then(|| words.join(" "))
    }

    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::Live(delta) => return self.progress(delta),
            Event::Snapshot { .. } => return,
            _ => {}
        }
        self.sections.retain(|section| !section.live);
        match event {
            Event::Reply(reply) => self.reply(&reply),
            Event::Retry { cause, reply, .. } => {
                self.add(Kind::Retry, &cause);
                self.add(Kind::Raw, &reply.as_sent());
            }
            Event::Repaired { repairs } => self.add(Kind::Repaired, &repairs.join("; ")),
            Event::ContentAsked { path, text } => {
                self.add(Kind::Asked, &format!("for the content of {path}\n{text}"))
            }
            Event::Thought { text } => self.add(Kind::Thought, &text),
            Event::Remark { text } => self.remark = Some(text),
            Event::Action(action) => {
                let remark = self.remark.take().unwrap_or_default();
                self.add(Kind::Thought, &remark);
                self.add(Kind::Action, &describe(&action));
            }
            Event::Correction { text, .. } => self.add(Kind::Told, &text),
            Event::Intervened(Intervention::Call { args }) => {
                let action = self.sections.iter().rfind(|it| it.kind == Kind::Action);
                let tool = action
                    .and_then(|it| it.lines.get(0).text.split(' ').next())
                    .unwrap_or("")
                    .into();
                self.add(Kind::Intervention, "edited the call into this:");
                self.add(Kind::Action, &describe(&Action { id: String::new(), tool, args }));
            }
            Event::Intervened(intervention) => {
                self.add(Kind::Intervention, &intervention.describe())
            }
            Event::Proposal { id, proposal, .. } => {
                // It may be one that has come back.
                self.proposals.pop_if(|last| last.id == id);
                let (decision, succeeded, conflict, landed, effects) = Default::default();
                self.proposals.push(Proposed {
                    id,
                    proposal,
                    decision,
                    succeeded,
                    conflict,
                    landed,
                    effects,
                });
            }
            Event::Decision(mut decision) => {
                self.add(Kind::Decision, &decision.describe_fully());
                if let Some(proposed) = self.proposals.last_mut() {
                    decision
                        .edited
                        .take()
                        .into_iter()
                        .for_each(|edited| proposed.proposal = edited);
                    proposed.decision = Some(decision);
                }
            }
            Event::Conflict { saved } => {
                if let Some(proposed) = self.proposals.last_mut() {
                    proposed.conflict = Some(saved);
                }
            }
            Event::Changed { by: Cause::Edit, change, .. } => {
                if let Some(proposed) = self.proposals.last_mut() {
                    let broken = change
                        .files
                        .iter()
                        .find(|file| matches!(file.syntax, Some(Syntax::NewError(_))));
                    let flaw = broken.and_then(|file| {
                        Some(format!("{}: {}", file.path, file.syntax?.describe()))
                    });
                    proposed.landed = Some((change.summary(), flaw));
                }
            }
            Event::Changed { ref change, .. } => {
                self.add(Kind::Changed, &event.describe());
                if let Some(proposed) = self.proposals.last_mut() {
                    proposed.effects.push((event.describe(), change.clone()));
                }
            }
            Event::Allowed { .. } | Event::Mode { .. } => {
                self.add(Kind::Setting, &event.describe())
            }
            Event::Observation(observation) => {
                let (ok, failed) = (observation.is_ok(), observation.status == Status::Failed);
                let action = self.sections.iter().rfind(|section| section.kind == Kind::Action);
                let is_search = action.is_some_and(|it| {
                    ["search_code ", "explain_concept "]
                        .iter()
                        .any(|tool| it.lines.get(0).text.starts_with(tool))
                });
                self.add(if failed { Kind::Failed } else { Kind::Observed }, &observation.text);
                self.sections
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.has_hits = is_search && last.kind == Kind::Observed);
                if let Some(proposed) = self.proposals.last_mut() {
                    proposed.succeeded.get_or_insert(ok);
                }
            }
            Event::Answer { text } => self.add(Kind::Answer, &text),
            Event::End { ending, .. } => match ending {
                Ending::Answered => {}
                Ending::Cancelled => self.add(Kind::Stopped, "cancelled"),
                Ending::Stopped => self.add(Kind::Stopped, "unfinished: see the chat"),
                Ending::Failed => self.add(Kind::Stopped, "failed: see the chat"),
            },
            Event::Session { .. }
            | Event::Prompt { .. }
            | Event::Model(_)
            | Event::Request { .. }
            | Event::Briefing(_)
            | Event::Masked { .. }
            | Event::Summarised { .. }
            | Event::SummaryFailed { .. }
            | Event::Outcome(_)
            | Event::Warning { .. }
            | Event::Seen(_)
            | Event::Map { .. }
            | Event::Plan { .. }
            | Event::Question { .. }
            | Event::Message { .. }
            | Event::Job { .. }
            | Event::JobEnded { .. }
            | Event::Restored { .. }
            | Event::Forked { .. }
            | Event::Resumed
            | Event::Snapshot { .. }
            | Event::Sent(_)
            | Event::Paused(_)
            | Event::Continued
            | Event::FullOutput { .. }
            | Event::KeyAt { .. }
            | Event::ByHand
            | Event::Conventions { .. }
            | Event::SystemPrompt { .. }
            | Event::Attached { .. }
            | Event::Planning { .. }
            | Event::Live(_) => {}
        }
    }

    fn reply(&mut self, reply: &Reply) {
        self.cost = Some((reply.usage, reply.total_ms));
        self.add(Kind::Thought, reply.thinking.trim());
        self.add(Kind::Raw, &reply.as_sent());
    }

    fn show_output(&mut self, output: &[InkedLine]) {
        self.sections.pop_if(|last| last.kind == Kind::Output);
        let painted: Vec<Styled> = output.iter().map(Styled::inked).collect();
        let lines = Lines::of(
            &painted
                .iter()
                .map(|line| format!("{}\n", plain::clip(line.text(), 4000)))
                .collect::<String>(),
        );
        let painted = RefCell::new(painted.into_iter().enumerate().collect());
        self.sections.extend(
            (!output.is_empty())
                .then(|| Section { painted, ..Section::new(Kind::Output, lines, true) }),
        );
    }

    fn progress(&mut self, delta: Delta) {
        let (kind, text, replaces) = match delta {
            Delta::Thought(text) => (Kind::Thought, text, false),
            Delta::Text(text) => (Kind::Answer, text, false),
            Delta::Output(lines) => return self.show_output(&lines),
            Delta::Call { tool, target } => {
                for section in self.sections.iter_mut().filter(|it| it.kind == Kind::Answer) {
                    section.kind = Kind::Thought;
                }
                (Kind::Action, format!("{tool} {target}"), !target.is_empty())
            }
            _ => return,
        };
        let goes_on = |last: &Section| last.live && last.kind == kind;
        if replaces {
            self.sections.pop_if(|last| goes_on(last));
        }
        match self.sections.iter_mut().rfind(|section| goes_on(section)) {
            Some(section) if kind != Kind::Action => section.lines.push(&text),
            _ if text.trim().is_empty() => {}
            _ => {
                let mut lines = Lines::default();
                lines.push(text.trim_start());
                self.sections.push(Section::new(kind, lines, true));
            }
        }
    }
}

fn describe(action: &Action) -> String {
    let id = action.args.get("id").filter(|_| action.tool == "job").map(|id| format!("{id} "));
    let mut text = format!(
        "{} {}{}",
        action.tool,
        id.unwrap_or_default(),
        plain::first_line(action.target(), 200)
    );
    for (name, value) in &action.args {
        text.push_str(&match value {
            Value::String(lines) if lines.contains('\n') => {
                format!("\n{name}:\n  {}", lines.replace('\n', "\n  "))
            }
            Value::String(line) => format!("\n{name}: {line}"),
            other => format!("\n{name}: {other}"),
        });
    }
    text
}

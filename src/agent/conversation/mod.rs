//! What the model is to remember, as a fold over the events. It belongs to no provider or protocol.
//! Shrinking changes it; the log behind it keeps everything.

mod shrink;
mod step;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

pub use shrink::MASK;
pub use step::{Exchange, Step};

use crate::bus::{Briefing, Ending, Event, Finish, Goal, Intervention, ModelInfo, Seen};
use crate::plain;

const PLANNING: &str = "(Plan mode: you may only read. Change no file and run no command. Study the code, and answer with a plan.)";
const OLD_PROMPT_BYTES: usize = 1500;
/// Of what the user's own commands gave, the latest is kept whole, and earlier ones up to this.
const REPORT_BYTES: usize = 6000;

#[derive(Default)]
pub struct Conversation {
    pub entries: Vec<Entry>,
    pub model: Option<ModelInfo>,
    /// The number of the latest step.
    pub steps: u32,
    /// The id of the latest proposal.
    pub proposals: u64,
    /// Masked output of commands, by the path that the model was given for it.
    pub outputs: HashMap<String, String>,
    /// The number of the latest turn.
    pub turns: u32,
    /// What the model has seen of each file, when it last saw any of it. A running tool shares it.
    pub known: Arc<HashMap<String, Seen>>,
    /// How many undos and the like it has been told of.
    pub restorations: usize,
    /// `None` until it is settled.
    pub map: Option<String>,
    /// The id of the latest job.
    pub jobs: u32,
    pub conventions: Vec<Conventions>,
    /// In place of the built-in system prompt, unless it is empty.
    pub system: String,
    pub is_planning: bool,
    /// The latest turn is the user's own call.
    is_by_hand: bool,
    /// What such calls gave, which goes with the next prompt.
    reports: String,
    plan: Vec<Goal>,
    /// What the user has said in the course of the latest turn.
    interjections: Vec<String>,
    /// The last turn was not cancelled.
    stands: bool,
}

pub struct Conventions {
    pub path: String,
    pub text: String,
    pub nested: bool,
}

impl Conventions {
    pub fn worded(&self) -> String {
        let scope = if self.nested { ", for the files in its folder" } else { "" };
        format!("Keep to these conventions from {}{scope}:\n{}", self.path, self.text)
    }
}

pub enum Entry {
    Prompt(Prompt),
    /// In place of steps that are gone.
    Summary(String),
    Step(Step),
}

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub briefing: Option<Briefing>,
    /// Files and output that go ahead of it.
    pub attached: String,
}

impl Conversation {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Prompt { text } => self.add_prompt(text),
            Event::Briefing(briefing) => {
                if let Some(prompt) = self.prompts_mut().next_back() {
                    prompt.briefing = Some(briefing.clone());
                }
            }
            Event::Restored { text } => {
                self.restorations += 1;
                if let Some(prompt) = self.prompts_mut().next_back() {
                    prompt.text.push_str(&format!("\n\n({text})"));
                }
            }
            Event::ByHand => self.is_by_hand = true,
            Event::Attached { text, .. } => self.attach(&format!("Attached: {text}")),
            Event::Planning { on } => {
                self.is_planning = *on;
                self.attach(if *on {
                    PLANNING
                } else {
                    "(Plan mode is over. You may change files and run commands again.)"
                });
            }
            Event::SystemPrompt { text, .. } => {
                self.system.clone_from(text);
                self.displace();
            }
            Event::Conventions { path, text, nested } => {
                self.adopt(Conventions { path: path.clone(), text: text.clone(), nested: *nested })
            }
            Event::Map { text } => self.map = Some(text.clone()),
            Event::Job { id, .. } => self.jobs = *id,
            Event::Plan { items } => self.plan.clone_from(items),
            Event::Message { text } | Event::Intervened(Intervention::Note { text }) => {
                self.interjections.push(plain::clip(text, OLD_PROMPT_BYTES).into());
                self.interject(text);
            }
            Event::JobEnded { .. } => self.interject(&format!("({})", event.describe())),
            Event::Seen(seen) => {
                if let Some(Entry::Step(step)) = self.entries.last_mut() {
                    step.shown.push((step.exchanges.len(), seen.path.clone()));
                }
                self.learn(seen.clone())
            }
            Event::Model(model) => self.switch_to(model),
            Event::Request { step, .. } => self.steps = *step,
            Event::Reply(reply) => {
                self.drop_empty_steps();
                let mut step = Step { number: self.steps, ..Step::default() };
                if matches!(reply.finish, Finish::Complete | Finish::Length) {
                    step.opaque = reply.opaque.clone();
                }
                self.entries.push(Entry::Step(step));
            }
            Event::Masked { through, keep } => self.mask(*through, *keep),
            Event::End { .. } if self.is_by_hand => self.report_by_hand(),
            Event::End { ending, .. } => self.stands = *ending != Ending::Cancelled,
            Event::Forked { told, .. } => {
                // The ledger counts by session.
                (self.stands, self.restorations) = (true, 0);
                if !told.is_empty() {
                    self.interject(&format!("({told})"));
                }
            }
            Event::Intervened(Intervention::Observation { id, text }) => {
                self.replace_result(id, text)
            }
            Event::Intervened(Intervention::Again { withdrawn: true }) => self.withdraw(),
            Event::Summarised { through, text } => self.summarise(*through, text),
            event => {
                if let Event::Proposal { id, .. } = event {
                    self.proposals = *id;
                }
                if let Some(Entry::Step(step)) = self.entries.last_mut() {
                    step.apply(event);
                }
            }
        }
    }

    /// The latest prompt.
    pub fn prompt(&self) -> Option<&Prompt> {
        self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Prompt(prompt) => Some(prompt),
            _ => None,
        })
    }

    /// The steps since the latest prompt, latest first.
    pub fn turn(&self) -> impl Iterator<Item = &Step> + Clone {
        let entries = self.entries.iter().rev().take_while(|it| !matches!(it, Entry::Prompt(_)));
        entries.filter_map(Entry::step)
    }

    /// The latest call of this turn's latest step.
    pub fn exchange(&self) -> Option<&Exchange> {
        self.turn().next()?.exchanges.last()
    }

    /// The files whose text the model has been shown in this turn, or has written itself.
    pub fn seen(&self) -> Vec<String> {
        let briefed = self.prompt().and_then(|prompt| prompt.briefing.as_ref());
        let is_whole = |it: &&Exchange| match it.call.name.as_str() {
            "read_file" => {
                !it.result.contains(MASK)
                    && !it.result.lines().next().unwrap_or("").contains("(lines ")
            }
            name => name == "write_file",
        };
        let exchanges = self.turn().flat_map(|step| &step.exchanges).filter(|it| it.ok);
        let read = exchanges.filter(is_whole).filter_map(Exchange::path);
        let shown = |step: &Step| {
            step.awaits
                .clone()
                .filter(|path| step.told.iter().any(|told| told.starts_with(&format!("{path}:\n"))))
        };
        let briefed = briefed.into_iter().flat_map(|briefing| briefing.shown.clone());
        briefed.chain(read).chain(self.turn().filter_map(shown)).collect()
    }

    /// The file whose content the next reply is to give.
    pub fn awaited(&self) -> Option<&str> {
        self.turn().next()?.awaits.as_deref()
    }

    /// There is something for the model to reply to.
    pub fn is_open(&self) -> bool {
        self.turn().next().map_or(self.prompt().is_some(), |step| {
            !step.exchanges.is_empty() || !step.told.is_empty() || !step.messages.is_empty()
        })
    }

    /// Whether `id` is of a call in the latest step.
    pub fn is_unsent(&self, id: &str) -> bool {
        matches!(self.entries.last(), Some(Entry::Step(step)) if step.exchanges.iter().any(|it| it.call.id == id))
    }

    /// The model does not know a file by a doctored result, and must not write that back as the whole of it.
    fn replace_result(&mut self, id: &str, text: &str) {
        let Some(Entry::Step(step)) = self.entries.last_mut() else {
            return;
        };
        for (nth, exchange) in (1..).zip(&mut step.exchanges).filter(|(_, it)| it.call.id == id) {
            exchange.result = text.into();
            step.shown
                .iter()
                .filter(|(by, _)| *by == nth)
                .for_each(|(_, path)| drop(Arc::make_mut(&mut self.known).remove(path)));
        }
    }

    fn withdraw(&mut self) {
        self.drop_empty_steps();
        if let Some(Entry::Step(step)) = self.entries.pop_if(|it| matches!(it, Entry::Step(_))) {
            step.shown
                .iter()
                .for_each(|(_, path)| drop(Arc::make_mut(&mut self.known).remove(path)));
            step.messages.iter().for_each(|text| self.interject(text));
        }
    }

    /// The user's own call must not read as one of the model's.
    fn report_by_hand(&mut self) {
        self.is_by_hand = false;
        if let Some(Entry::Step(step)) = self.entries.pop_if(|it| matches!(it, Entry::Step(_))) {
            step.shown
                .iter()
                .for_each(|(_, path)| drop(Arc::make_mut(&mut self.known).remove(path)));
            let report = |it: &Exchange| {
                format!(
                    "I ran {} {} myself. It gave:\n{}\n\n",
                    it.call.name, it.call.arguments, it.result
                )
            };
            self.reports.extend(step.exchanges.iter().map(report));
        }
        if let Some(Entry::Prompt(prompt)) =
            self.entries.pop_if(|it| matches!(it, Entry::Prompt(_)))
        {
            let earlier = prompt.attached;
            let excess =
                earlier.len().saturating_sub(REPORT_BYTES.saturating_sub(self.reports.len()));
            self.reports.insert_str(0, &earlier[earlier.ceil_char_boundary(excess)..]);
        }
    }

    fn attach(&mut self, text: &str) {
        self.drop_empty_steps();
        match self.entries.last_mut() {
            Some(Entry::Prompt(prompt)) => prompt.attached.extend([text, "\n\n"]),
            _ => self.interject(text),
        }
    }

    fn adopt(&mut self, new: Conventions) {
        match new.nested {
            true if new.text.is_empty() => {}
            true => self.attach(&new.worded()),
            false => self.displace(),
        }
        match self.conventions.iter_mut().find(|it| it.path == new.path) {
            Some(old) => *old = new,
            None => self.conventions.push(new),
        }
        self.conventions.retain(|it| !it.text.is_empty());
    }

    /// The system prompt has changed.
    fn displace(&mut self) {
        for entry in &mut self.entries {
            if let Entry::Step(step) = entry {
                step.displaced = true;
            }
        }
    }

    fn interject(&mut self, text: &str) {
        self.drop_empty_steps();
        match self.entries.last_mut() {
            Some(Entry::Step(step)) => step.messages.push(text.into()),
            Some(Entry::Prompt(Prompt { text: earlier, .. }) | Entry::Summary(earlier)) => {
                earlier.extend(["\n\n", text])
            }
            None => {}
        }
    }

    /// Parts of one version of a file add up, as far as they touch.
    fn learn(&mut self, mut seen: Seen) {
        if let Some(Seen { lines, .. }) =
            self.known.get(&seen.path).filter(|it| it.hash == seen.hash)
        {
            let touch = seen.lines.start <= lines.end && lines.start <= seen.lines.end;
            seen.lines = match touch {
                true => lines.start.min(seen.lines.start)..lines.end.max(seen.lines.end),
                false => std::cmp::max_by_key(lines.clone(), seen.lines, ExactSizeIterator::len),
            };
        }
        Arc::make_mut(&mut self.known).insert(seen.path.clone(), seen);
    }

    fn prompts_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Prompt> {
        self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::Prompt(prompt) => Some(prompt),
            _ => None,
        })
    }

    fn drop_empty_steps(&mut self) {
        while self.entries.pop_if(|it| matches!(it, Entry::Step(step) if step.is_empty())).is_some()
        {
        }
    }

    /// A prompt that was cancelled must not read as part of this one. One that failed still stands,
    /// but must not go on failing every request by its size. Sent again as it was, it counts once.
    fn add_prompt(&mut self, text: &str) {
        self.turns = self.turns.saturating_add(1);
        self.interjections.clear();
        self.drop_empty_steps();
        if let Some(Entry::Prompt(last)) = self.entries.pop_if(|it| matches!(it, Entry::Prompt(_)))
        {
            let earlier = match self.stands {
                true => plain::clip(&last.text, 4000).into(),
                false => {
                    format!("(Withdrawn before you replied: {})", plain::clip(&last.text, 500))
                }
            };
            self.entries.extend(
                (last.text != text)
                    .then(|| Entry::Prompt(Prompt { text: earlier, ..Prompt::default() })),
            );
            if !last.attached.is_empty() {
                self.forget_attachments();
            }
        }
        let attached = std::mem::take(&mut self.reports);
        self.entries.push(Entry::Prompt(Prompt { text: text.into(), briefing: None, attached }));
    }

    /// What was told along with a prompt is gone, so it will be told again where it still holds.
    fn forget_attachments(&mut self) {
        self.conventions.retain(|it| !it.nested);
        self.is_planning = false;
    }

    /// Signatures mean nothing to another model, and are bound to the instructions and tools.
    fn switch_to(&mut self, model: &ModelInfo) {
        let identity = |it: &ModelInfo| {
            (it.provider.clone(), it.name.clone(), it.protocol.clone(), it.mcp_tools.clone())
        };
        if self.model.as_ref().map(identity) != Some(identity(model)) {
            for entry in &mut self.entries {
                if let Entry::Step(step) = entry {
                    step.opaque = Value::Null;
                }
            }
        }
        self.model = Some(model.clone());
    }
}

impl Entry {
    /// Unless it is empty.
    pub fn step(&self) -> Option<&Step> {
        match self {
            Self::Step(step) if !step.is_empty() => Some(step),
            _ => None,
        }
    }
}

//! What the model is to remember, as a fold over the events. It belongs to no provider or protocol.
//! Shrinking changes it; the log behind it keeps everything.

mod changes;
mod checks;
mod curation;
mod entry;
mod extensions;
mod focusing;
mod instructions;
mod knowledge;
mod pictures;
mod reports;
mod shown;
mod shrink;
mod skills;
mod spending;
mod step;
mod users_words;

use std::collections::HashMap;
use std::sync::Arc;

pub use entry::{Entry, Prompt};
#[cfg(test)]
pub use focusing::Sample;
pub use focusing::{Focusing, SampleResult};
pub use step::{Exchange, Step};

use crate::bus::{
    Adaptation, Cause, Ending, Event, Finish, Focus, Goal, Intervention, ModelInfo, Restoration,
    Surroundings, TurnState,
};
use crate::plain;
use crate::tools::ToolKind;
use changes::Changes;
use checks::Checks;
use curation::Curation;
use instructions::{InstructionFile, Instructions};
use knowledge::Known;
use reports::Reports;
use shown::{ShownLines, Source};
use skills::Skills;
use spending::Spending;

const PLAN_MODE_OFF: &str = "(Plan mode is over. You may change files and run commands again.)";
const PLAN_MODE_ON: &str = "(Plan mode: you may only read. Change no file, and run only commands that read. Study the code, and answer with a plan.)";
const PROPOSALS_OF_ONE_AGENT: u64 = 1_000_000;
/// A prompt whose request failed is kept whole up to this size, in a window with room for it. A
/// larger one may be why it failed.
const FAILED_PROMPT_BYTES: usize = 64 << 10;
const MEND: &str = "Find the cause and fix it. Do not change the tests to make them pass.";
const GO_ON: &str = "(Your reply was interrupted. Go on.)";

#[derive(Clone, Default)]
pub struct Conversation {
    pub entries: Vec<Entry>,
    pub model: Option<ModelInfo>,
    /// The changes to a request that each server has needed.
    pub adaptations: HashMap<String, Vec<Adaptation>>,
    /// What a server is to know this conversation's requests by.
    pub cache_key: Option<String>,
    pub spending: Spending,
    pub latest: Latest,
    pub instructions: Instructions,
    pub skills: Skills,
    pub curation: Curation,
    /// The MCP tools that the model has loaded or called, the latest last.
    pub wanted_tools: Vec<String>,
    /// The masked output of commands, by the path that the model was given for it.
    pub outputs: HashMap<String, String>,
    /// The lines of each file that go with the next request. A running tool shares it.
    pub known: Arc<Known>,
    /// Where the text of a `seen` event that came now would stand.
    source: Source,
    /// How many undos and the like of this session's work the model has been told of.
    pub restorations: usize,
    /// The same for each session that this one was forked from, oldest first.
    pub ancestors: Vec<(String, usize)>,
    /// What the user has said since the latest request, which may name files to attach.
    pub said: Vec<String>,
    pub state: TurnState,
    pub current: Turn,
    /// The turn that the latest prompt took over from. It comes back if that prompt is the user's own call.
    previous: Previous,
    /// What such calls gave, which goes with the next request.
    reports: Reports,
    plan: Vec<Goal>,
    /// Whether it has had a step that was no short question.
    has_been_sent: bool,
}

/// The latest number or id of each kind that the session has used.
#[derive(Clone, Default)]
pub struct Latest {
    pub turn: u32,
    pub step: u32,
    /// The call within that step.
    pub call: u32,
    /// How many calls have been of a program.
    pub program: u32,
    pub proposal: u64,
    pub job: u32,
    pub picture: u32,
    pub subagent: u32,
}

/// What is kept of the model's latest turn besides its entries.
#[derive(Clone, Default)]
pub struct Turn {
    pub changes: Changes,
    pub focusing: Focusing,
    pub checks: Checks,
    /// The checkpoint that it began or went on from, and the first step whose writes that lacks.
    pub snapshot: Option<(blake3::Hash, u32)>,
    /// No summary was to be had, and none has been made since.
    pub summary_has_failed: bool,
    /// Whether it has started a background job.
    has_job: bool,
    /// How many steps the model has last been told are left.
    pub steps_left: Option<u32>,
    /// How often a hook has sent the model back from its answer.
    pub times_sent_back: u32,
    /// What the hooks have against its latest answer.
    objections: Vec<String>,
    /// What the user has typed, if the prompt is a saved one.
    pub typed: Option<String>,
    /// How it ended, unless it is under way.
    ending: Option<Ending>,
    /// The user has run a command of their own since it began or went on.
    is_overtaken: bool,
}

#[derive(Clone, Default)]
struct Previous {
    turn: Turn,
    /// Its prompt, if the model never replied to that.
    unanswered: Option<Prompt>,
    /// How many entries came before these prompts.
    entries: usize,
    reports: Reports,
}

impl Conversation {
    pub fn apply(&mut self, event: &Event) {
        let was_by_hand = self.state.is_by_hand();
        let ends_turn = matches!(
            event,
            Event::Prompt { .. } | Event::Resumed | Event::End { .. } | Event::Forked { .. }
        );
        if ends_turn && self.state.is_preparing() {
            self.withdraw_prompt();
        }
        self.state.apply(event);
        self.track_said(event);
        self.note_users_words(event);
        self.spending.apply(event, self.model.as_ref().and_then(|model| model.price));
        match event {
            Event::Prompt { text } => self.add_prompt(text),
            Event::Briefing(briefing) => {
                if let Some(prompt) = self.prompts_mut().next_back() {
                    prompt.briefing = Some(briefing.clone());
                }
                self.source = Source::Briefing;
            }
            Event::Restored(restoration) => self.restore(restoration),
            Event::ByHand => self.begin_by_hand(),
            Event::Resumed => self.resume(),
            Event::Attached { text, picture, .. } => {
                self.attach(&format!("Attached: {text}"));
                if let Some(picture) = picture {
                    self.attach_picture(picture);
                }
                self.source = Source::Attachment;
            }
            Event::Planning { on } => {
                self.instructions.plan_mode = *on;
                self.attach(if *on { PLAN_MODE_ON } else { PLAN_MODE_OFF });
            }
            Event::SystemPrompt { text, .. } => {
                self.instructions.system.clone_from(text);
                self.mark_prefix_changed();
            }
            Event::McpInstructions { server, text } => {
                self.instructions.set_server(server, text);
                self.mark_prefix_changed();
            }
            Event::Expanded { text, words } => self.expand_prompt(text, words.as_ref()),
            Event::Skills { skills } => {
                self.skills.offered.clone_from(skills);
                self.mark_prefix_changed();
            }
            Event::Skill { name, text, sent_from } => {
                self.add_skill(name, text, sent_from.as_ref())
            }
            Event::Hook(run) => self.hear_hook(run),
            Event::Remark { .. } if !self.current.objections.is_empty() => {
                self.apply_to_step(event);
                self.tell_objections();
            }
            Event::Conventions { path, text, nested, paths } => {
                self.add_instructions(InstructionFile {
                    path: path.clone(),
                    text: text.clone(),
                    nested: *nested,
                    paths: paths.clone(),
                })
            }
            Event::Map { text } => self.instructions.map = Some(text.clone()),
            Event::Job { id, .. } => {
                self.latest.job = *id;
                self.current.has_job = true;
            }
            Event::Plan { items } => self.plan.clone_from(items),
            Event::Message { text } | Event::Intervened(Intervention::Note { text }) => {
                self.interject(text)
            }
            Event::StepsLeft { left, text } => {
                self.current.steps_left = Some(*left);
                self.interject(text);
            }
            Event::Checked(check) if !check.passed => {
                self.interject(&format!("{}\n{MEND}", check.for_model()))
            }
            Event::Trying { text, .. } if !text.is_empty() => self.add_notice(text.clone()),
            Event::Surroundings(surroundings) => self.add_surroundings(surroundings),
            Event::Subagent { number, .. } => {
                self.latest.subagent = self.latest.subagent.max(*number)
            }
            Event::JobEnded { id, how } => self.interject(&format!("(Job {id} has ended: {how}.)")),
            Event::Seen(seen) => self.add_shown(seen),
            Event::Model(model) => self.switch_to(model),
            Event::Request { step, .. } => {
                (self.latest.step, self.latest.call) = (*step, 0);
                self.has_been_sent |=
                    self.current.focusing.pending.is_none() && !self.state.is_preparing();
            }
            Event::Snapshot { root } => {
                self.current.snapshot = root.parse().ok().map(|root| (root, self.latest.step))
            }
            Event::Watched(_) => {}
            Event::Reply(reply) => {
                self.curation.sample = None;
                self.drop_empty_steps();
                if let Some(earlier) =
                    self.entries.iter_mut().rev().find_map(Entry::try_as_step_mut)
                {
                    earlier.shifts = Default::default();
                }
                let mut step = Step { number: self.latest.step, ..Step::default() };
                if matches!(reply.finish, Finish::Complete | Finish::Length) {
                    step.opaque = reply.opaque.clone();
                    let fence = reply.text.lines().next().and_then(|line| line.strip_prefix("```"));
                    let is_word =
                        |word: &&str| word.len() < 20 && word.chars().all(char::is_alphanumeric);
                    step.fence_language = fence.filter(is_word).unwrap_or("").into();
                    step.reasoning_tokens =
                        if reply.opaque.is_null() { 0 } else { reply.thinking_tokens() };
                }
                self.entries.push(Entry::Step(step));
            }
            Event::Masked { through, keep } => {
                self.mask(*through, *keep);
                self.keep_skills(*through);
            }
            Event::PicturesMasked { through } => self.mask_pictures(*through),
            Event::ReasoningMasked { through, refused } => self.mask_reasoning(*through, *refused),
            Event::Adapted { server, adaptation } => {
                self.adaptations.entry(server.clone()).or_default().push(adaptation.clone())
            }
            Event::End { .. } if was_by_hand => self.end_by_hand(),
            // The end of a summary that the user asked for is not that of a turn.
            Event::End { ending, .. } => _ = self.current.ending.get_or_insert(*ending),
            Event::Forked { fork, told } => {
                if was_by_hand {
                    self.end_by_hand();
                }
                self.curation.sample = None;
                if let Some(agent) = self.model.as_mut().and_then(|model| model.agent.as_mut()) {
                    agent.session.take_if(|_| fork.conversation);
                }
                // The ledger counts by session.
                self.ancestors.push((fork.from.clone(), std::mem::take(&mut self.restorations)));
                self.current.ending = Some(Ending::Stopped);
                if !told.is_empty() {
                    self.notify(told);
                }
            }
            Event::Intervened(Intervention::Observation { id, text }) => {
                self.replace_result(id, text)
            }
            Event::Intervened(Intervention::Again { withdrawn: true }) => self.withdraw(),
            Event::Intervened(
                it @ (Intervention::Drop { .. }
                | Intervention::Pin { .. }
                | Intervention::Sample { .. }),
            ) => self.curate(it),
            Event::Summarised { through, text, room, .. } => {
                self.current.summary_has_failed = false;
                self.summarise(*through, text, *room);
                self.keep_skills(*through);
            }
            Event::SummaryFailed { .. } => self.current.summary_has_failed = true,
            event => self.apply_to_step(event),
        }
        if !self.state.is_by_hand() {
            self.current.focusing.apply(event);
            self.current.checks.apply(event);
        }
    }

    fn track_said(&mut self, event: &Event) {
        match event {
            Event::Prompt { text }
            | Event::Message { text }
            | Event::Intervened(Intervention::Note { text }) => self.said.push(text.clone()),
            Event::Request { .. } | Event::End { .. } | Event::Forked { .. } => self.said.clear(),
            _ => {}
        }
    }

    fn apply_to_step(&mut self, event: &Event) {
        match event {
            Event::Proposal { id, .. } | Event::Review { id, .. } => self.latest.proposal = *id,
            Event::Action(action) => {
                self.latest.call = self.latest.call.saturating_add(1);
                let is_program = ToolKind::of(&action.tool).is_none_or(ToolKind::runs_program);
                self.latest.program = self.latest.program.saturating_add(is_program.into());
                self.note_wanted_tools(action)
            }
            // What a job writes belongs to the turn that started it.
            Event::Changed { by: Cause::Job, .. } if !self.current.has_job => {}
            Event::Changed { change, more, ignored, .. } if !self.state.is_by_hand() => {
                self.current.changes.add(change, ignored, *more)
            }
            _ => {}
        }
        let known = matches!(event, Event::Changed { .. }).then(|| self.known_to_reply());
        let Some(Entry::Step(step)) = self.entries.last_mut() else {
            self.source = Source::Elsewhere;
            return;
        };
        if let Some((known, change)) = known.zip(event.change()) {
            step.shifts.add(change, &known);
        }
        step.apply(event);
        match (event, step.exchanges.last()) {
            (Event::Action(_), _) => self.source = Source::Result(step.exchanges.len() - 1),
            (Event::ContentAsked { .. }, _) => {
                self.source = Source::Feedback(step.feedback.len() - 1)
            }
            (Event::Changed { by: Cause::Edit, .. }, Some(last)) => {
                let is_own_text = last.kind() == Some(ToolKind::Write) && last.edited.is_none();
                self.source = if is_own_text { Source::Written } else { Source::Edited(None) };
            }
            (Event::Observation(observation), _) => {
                self.add_pictures_of_result(&observation.pictures);
                self.source = Source::Elsewhere;
                self.add_shown_by_result();
            }
            _ => {}
        }
    }

    /// Whether it has no map, and is still new enough to be given one.
    pub fn needs_map(&self) -> bool {
        self.instructions.map.is_none() && !self.has_been_sent
    }

    /// The latest prompt.
    pub fn prompt(&self) -> Option<&Prompt> {
        self.entries.iter().rev().find_map(Entry::try_as_prompt_ref)
    }

    /// The steps that are still in the conversation, in order.
    pub fn all_steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.entries.iter().filter_map(Entry::step)
    }

    /// The steps since the latest prompt, latest first.
    pub fn turn(&self) -> impl Iterator<Item = &Step> + Clone {
        self.entries.iter().rev().take_while(|entry| !entry.is_prompt()).filter_map(Entry::step)
    }

    /// The latest call of this turn's latest step.
    pub fn exchange(&self) -> Option<&Exchange> {
        self.turn().next()?.exchanges.last()
    }

    /// The file whose content the next reply is to give.
    pub fn awaited(&self) -> Option<&str> {
        self.turn().next()?.awaits.as_deref()
    }

    /// The short question that the next reply answers.
    pub fn focus(&self) -> Option<&Focus> {
        self.current.focusing.pending.as_ref()
    }

    /// Whether `id` is of a call in the latest step.
    pub fn is_unsent(&self, id: &str) -> bool {
        matches!(self.entries.last(), Some(Entry::Step(step)) if step.exchanges.iter().any(|exchange| exchange.call.id == id))
    }

    /// Puts the user's `text` in place of the result of the call `id`. The model does not know a
    /// file by such a result, and must not write that back as the whole of it.
    fn replace_result(&mut self, id: &str, text: &str) {
        let Some(Entry::Step(step)) = self.entries.last_mut() else { return };
        let mut doctored = Vec::new();
        for (index, exchange) in step.exchanges.iter_mut().enumerate() {
            if exchange.call.id == id {
                exchange.result = text.into();
                exchange.pictures.clear();
                let is_of_it = |shown: &mut ShownLines| shown.source == Source::Result(index);
                doctored.extend(step.shown.extract_if(.., is_of_it));
            }
        }
        self.forget(&doctored);
    }

    /// Takes the latest step out, and keeps what the user has said after it.
    fn withdraw(&mut self) {
        self.drop_empty_steps();
        let Some(step) = self.pop_step() else { return };
        self.forget(&step.shown);
        for text in step.messages {
            match step.notices.contains(&text) {
                true => self.add_notice(text),
                false => self.interject(&text),
            }
        }
        self.keep_with_latest(step.pictures);
    }

    /// Turns the latest prompt into the user's own call, which leaves the model's turn as it was.
    fn begin_by_hand(&mut self) {
        let Previous { turn, unanswered, entries, reports } = std::mem::take(&mut self.previous);
        let Some(own) = self.pop_prompt() else { return };
        self.current = Turn { is_overtaken: true, ..turn };
        self.reports = reports;
        if let Some(prompt) = unanswered {
            self.entries.truncate(entries);
            self.entries.push(Entry::Prompt(prompt));
            self.recompute_known();
        }
        self.entries.push(Entry::Prompt(Prompt { text: own.text, ..Prompt::default() }));
    }

    /// Turns the user's own call into a report, so that it does not read as one of the model's.
    fn end_by_hand(&mut self) {
        if let Some(step) = self.pop_step() {
            self.forget(&step.shown);
            for exchange in &step.exchanges {
                self.reports.add(exchange);
            }
        }
        self.pop_prompt();
    }

    fn resume(&mut self) {
        self.current.ending = None;
        self.current.summary_has_failed = false;
        if self.state.is_by_hand() {
            return;
        }
        // What follows the user's own command is undone apart from it.
        if std::mem::take(&mut self.current.is_overtaken) {
            self.latest.turn = self.latest.turn.saturating_add(1);
        }
        self.drop_empty_steps();
        let reports = std::mem::take(&mut self.reports);
        match self.entries.last_mut() {
            Some(Entry::Prompt(prompt)) => {
                prompt.reports = std::mem::take(&mut prompt.reports).followed_by(reports)
            }
            _ if !reports.is_empty() => self.interject(reports.text().trim_end()),
            // The model is about to be told of its new steps.
            _ if self.current.steps_left == Some(1) => {}
            // Some servers refuse a request that ends with the model's own words.
            Some(Entry::Step(step)) if step.ends_with_reply() => self.interject(GO_ON),
            _ => {}
        }
    }

    fn restore(&mut self, restoration: &Restoration) {
        match &restoration.inherited {
            None => self.restorations += 1,
            Some((session, count)) => {
                if let Some((_, told)) = self.ancestors.iter_mut().find(|(id, _)| id == session) {
                    *told = *count;
                }
            }
        }
        self.current.changes.restore(restoration);
        self.notify(&restoration.text);
    }

    /// Tells the model, after all that it has done so far, what the user has done to that.
    fn notify(&mut self, text: &str) {
        self.add_notice(format!("({text})"));
    }

    fn add_notice(&mut self, notice: String) {
        self.drop_empty_steps();
        match self.entries.last_mut() {
            Some(Entry::Prompt(prompt)) => return prompt.notices.push(notice),
            Some(Entry::Step(step)) => step.notices.push(notice.clone()),
            Some(Entry::Summary(_)) | None => {}
        }
        self.interject(&notice);
    }

    fn attach(&mut self, text: &str) {
        self.drop_empty_steps();
        match self.entries.last_mut() {
            Some(Entry::Prompt(prompt)) => prompt.attached.extend([text, "\n\n"]),
            _ => self.interject(text),
        }
    }

    fn add_instructions(&mut self, new: InstructionFile) {
        match new.nested {
            true if new.text.is_empty() => {}
            true => self.attach(&new.for_model()),
            false => self.mark_prefix_changed(),
        }
        self.instructions.set_file(new);
    }

    /// Puts `new` in the system prompt if the model has not been asked yet. A later change there
    /// would cost the server its prompt cache.
    fn add_surroundings(&mut self, new: &Surroundings) {
        if self.entries.iter().all(|entry| entry.step().is_none() && !entry.is_summary()) {
            self.instructions.surroundings = Some(new.clone());
        } else {
            self.attach(&format!("({})", new.text));
            self.instructions.later_surroundings = Some(new.clone());
        }
    }

    /// Takes over from its `parent` what the subagent with this `number` need not find out again.
    pub fn inherit(&mut self, parent: &Self, number: u32) {
        let Instructions { map, surroundings, later_surroundings, .. } = &parent.instructions;
        self.instructions.map = Some(map.clone().unwrap_or_default());
        self.instructions.surroundings = later_surroundings.clone().or(surroundings.clone());
        self.adaptations.clone_from(&parent.adaptations);
        self.number_proposals(number);
    }

    /// Gives the subagent with this `number` ids of its own, as a front end tells proposals apart by those alone.
    pub fn number_proposals(&mut self, number: u32) {
        self.latest.proposal = u64::from(number) * PROPOSALS_OF_ONE_AGENT;
    }

    /// Notes that the system prompt has changed since each step.
    fn mark_prefix_changed(&mut self) {
        for step in self.entries.iter_mut().filter_map(Entry::try_as_step_mut) {
            step.prefix_changed = true;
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

    fn prompts_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Prompt> {
        self.entries.iter_mut().filter_map(Entry::try_as_prompt_mut)
    }

    fn drop_empty_steps(&mut self) {
        let is_empty = |entry: &mut Entry| matches!(entry, Entry::Step(step) if step.is_empty());
        while self.entries.pop_if(is_empty).is_some() {}
    }

    /// Removes the last entry, if that is a step.
    fn pop_step(&mut self) -> Option<Step> {
        self.entries.pop_if(|entry| entry.is_step())?.try_as_step()
    }

    /// Removes the last entry, if that is a prompt.
    fn pop_prompt(&mut self) -> Option<Prompt> {
        self.entries.pop_if(|entry| entry.is_prompt())?.try_as_prompt()
    }

    /// Begins a turn, and settles what becomes of an earlier prompt that the model never replied to.
    ///
    /// A prompt that was cancelled must not read as part of this one. One that failed still stands,
    /// but must not go on failing every request by its size. Sent again as it was, it counts once.
    fn add_prompt(&mut self, text: &str) {
        self.latest.turn = self.latest.turn.saturating_add(1);
        self.drop_empty_steps();
        let (turn, reports) =
            (std::mem::take(&mut self.current), std::mem::take(&mut self.reports));
        let unanswered = self.pop_prompt();
        let entries = self.entries.len();
        self.curation.sample = None;
        let first_step = self.latest.step.saturating_add(1);
        let mut prompt =
            Prompt { text: text.into(), first_step, reports: reports.clone(), ..Prompt::default() };
        if let Some(last) = &unanswered {
            let window = self.model.as_ref().and_then(|model| model.window);
            let earlier = match turn.ending {
                Some(Ending::Cancelled) => {
                    format!("(Withdrawn before you replied: {})", plain::clip(&last.text, 500))
                }
                _ if last.text.len()
                    <= window.map_or(FAILED_PROMPT_BYTES / 2, |tokens| {
                        FAILED_PROMPT_BYTES.min(tokens as usize)
                    }) =>
                {
                    last.text.clone()
                }
                _ => plain::ends(&last.text, 4000).into(),
            };
            if last.text != text {
                self.entries.push(Entry::Prompt(Prompt { text: earlier, ..Prompt::default() }));
            }
            // What has happened to the project holds whatever became of the prompt.
            prompt.notices.clone_from(&last.notices);
            prompt.reports = last.reports.clone().shortened().followed_by(prompt.reports);
            if !last.attached.is_empty() {
                self.instructions.forget_attached();
            }
            self.forget(&last.shown);
        }
        self.entries.push(Entry::Prompt(prompt));
        self.previous = Previous { turn, unanswered, entries, reports };
    }

    /// Notes which model is asked from here on. Signatures mean nothing to another model, and are
    /// bound to the instructions and tools.
    fn switch_to(&mut self, model: &ModelInfo) {
        let old = self.model.take().unwrap_or_default();
        if (&old.provider, &old.name, &old.protocol)
            != (&model.provider, &model.name, &model.protocol)
        {
            self.mask_reasoning(u32::MAX, true);
        } else if old.preamble != model.preamble {
            self.mark_prefix_changed();
        }
        self.model = Some(model.clone());
        // Not every protocol sends the briefings.
        self.recompute_known();
    }
}

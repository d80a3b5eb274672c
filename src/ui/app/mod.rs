//! The screen's state, and its one owner. Events and keys go in; what must leave the screen comes
//! out as effects. Nothing here does I/O.

mod attending;
mod browsing;
mod debugging;
mod reviewing;
mod slash;

use std::time::Instant;

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

pub use slash::COMMANDS;

use reviewing::unmarked_paste;

use super::Launch;
use super::gate::Gate;
use super::jobs::{self, Jobs};
use super::keymap::{self, Act, Deciding, JobAct, Pane, Situation, View};
use super::panes::browser::Browser;
use super::panes::diff::DiffPane;
use super::panes::inspector::Inspector;
use super::panes::menu::Menu;
use super::panes::prompt::Prompt;
use super::panes::stop::{Rewriting, StopPane};
use super::panes::trace::TracePane;
use super::panes::welcome;
use super::review::Review;
use super::text::{Motion, Scroll};
use super::transcript::{Activity, Chat, Tone, Transcript};
use crate::bus::{
    Approve, Command, Comparison, Delta, Ending, Event, Intervention, JobCommand, JobState,
    Proposal, Query, Watching,
};
use crate::plain;

const PASTE_LIMIT: usize = 1 << 20;
pub const PANES: [Pane; 3] = [Pane::Chat, Pane::Trace, Pane::Diff];

#[derive(Debug, PartialEq)]
pub enum Effect {
    Send(Command),
    Ask(Query),
    /// Hands `text` to the user's editor, as a file that ends as `name` does.
    Edit {
        name: String,
        text: String,
    },
    /// `name` says what `text` is.
    Copy {
        name: String,
        text: String,
    },
    Quit,
}

/// A session, and how it is being looked at.
pub struct Board {
    pub transcript: Transcript,
    pub chat: Scroll,
    pub trace: TracePane,
    pub diff: DiffPane,
}

impl Board {
    fn new(transcript: Transcript) -> Self {
        Self {
            transcript,
            chat: Scroll::following(),
            trace: TracePane::default(),
            diff: DiffPane::default(),
        }
    }
}

pub enum Overlay {
    /// With the keys that it lists, and the view that closing it leads back to.
    Help(Scroll, Situation, Option<Box<Overlay>>),
    Browser(Box<Browser>),
    Inspector(Inspector),
    Comparison(Comparison, Scroll, Option<Box<Overlay>>),
    Rewriting(Box<Rewriting>),
    Menu(Menu),
    Jobs,
}

pub struct App {
    pub live: Board,
    /// A past session, shown in place of the live one.
    pub past: Option<Board>,
    pub welcome: (Chat, Scroll),
    pub approve: Approve,
    pub dry_run: bool,
    pub prompt: Prompt,
    /// The chat's focus is the prompt's.
    pub focus: Pane,
    /// The pane that is seen where only one fits. A change brings the diff forward unfocused.
    pub front: Pane,
    pub zoomed: bool,
    pub overlay: Option<Overlay>,
    pub review: Option<Review>,
    pub jobs: Jobs,
    pub stop: StopPane,
    pub watching: Watching,
    pub gate: Gate,
    /// Shown until the next key.
    pub notice: Option<String>,
    /// Sent while a turn ran, and not yet given to the model.
    pub queued: Vec<String>,
    pub effects: Vec<Effect>,
    has_model: bool,
    has_editor: bool,
    /// To the question that is open.
    has_replied: bool,
    /// The focus was taken to a stop in this turn.
    has_stepped_in: bool,
    /// This turn's prompt, until the model has done something with it.
    unanswered: Option<String>,
    /// It waits for the turn to end.
    after_turn: Option<Query>,
    /// What a rewind did, until its session is open.
    rewound: Option<String>,
}

impl App {
    pub fn new(mut launch: Launch) -> Self {
        let fold = if launch.model.is_some() { Transcript::resumed } else { Transcript::of };
        let mut live = Board::new(fold(std::mem::take(&mut launch.history)));
        let mut welcome = Chat::default();
        let greeted = if live.transcript.chat.blocks.is_empty() {
            &mut welcome
        } else {
            &mut live.transcript.chat
        };
        launch.notices.iter().for_each(|notice| greeted.note(Tone::Warning, notice));
        welcome.say(&welcome::text(&launch));
        live.transcript.meter.limit = launch.max_steps;
        live.transcript.model.clone_from(&launch.model);
        Self {
            live,
            past: None,
            welcome: (welcome, Scroll::from_top()),
            approve: launch.approve,
            dry_run: launch.dry_run,
            review: None,
            has_replied: false,
            has_stepped_in: false,
            has_editor: launch.editor.is_some(),
            prompt: Prompt::default(),
            focus: Pane::Chat,
            front: Pane::Chat,
            zoomed: false,
            overlay: None,
            jobs: Jobs::default(),
            gate: Gate::Shut,
            notice: None,
            queued: Vec::new(),
            effects: Vec::new(),
            has_model: launch.model.is_some(),
            unanswered: None,
            stop: StopPane::default(),
            watching: Watching::default(),
            after_turn: None,
            rewound: None,
        }
    }

    pub fn board(&mut self) -> &mut Board {
        self.past.as_mut().unwrap_or(&mut self.live)
    }

    pub fn shows_welcome(&self) -> bool {
        self.past.is_none() && self.live.transcript.chat.blocks.is_empty()
    }

    pub fn situation(&self) -> Situation {
        let bare = self.overlay.is_none();
        Situation {
            overlay: !bare,
            view: match &self.overlay {
                Some(Overlay::Inspector(_)) => Some(View::Inspector),
                Some(Overlay::Browser(browser)) if browser.doomed.is_some() => Some(View::Deleting),
                Some(Overlay::Browser(_)) => Some(View::Browser),
                Some(Overlay::Comparison(..)) => Some(View::Comparison),
                Some(Overlay::Rewriting(_)) => Some(View::Rewriting),
                Some(Overlay::Help(..) | Overlay::Menu(_) | Overlay::Jobs) | None => None,
            },
            menu: matches!(self.overlay, Some(Overlay::Menu(_))),
            jobs: matches!(self.overlay, Some(Overlay::Jobs)),
            attached: self.jobs.attached.is_some(),
            job_runs: self.jobs.current().is_some_and(|job| !jobs::has_ended(job)),
            ..self.situation_below(bare)
        }
    }

    /// As it would be with no overlay, unless the panes are not `reachable`.
    fn situation_below(&self, reachable: bool) -> Situation {
        let activity = &self.live.transcript.activity;
        let past = self.past.is_some();
        let stop = &self.live.transcript.stop;
        let halt = stop.halt.as_ref().filter(|_| !past && self.review.is_none());
        let in_diff = reachable && self.focus == Pane::Diff;
        let focused = self.review.as_ref().filter(|_| in_diff && !past && self.gate == Gate::Open);
        let deciding = |review: &Review| match review.proposal {
            _ if review.is_whole() => Deciding::Whole,
            _ if review.plan().is_some() => Deciding::Past,
            Proposal::Change(_) => Deciding::Change,
            Proposal::Command(_) => Deciding::Command,
            Proposal::Read { .. } => Deciding::Read,
        };
        Situation {
            typing: reachable && !past && self.focus == Pane::Chat,
            prompt_empty: self.prompt.is_empty(),
            in_trace: reachable && self.focus == Pane::Trace,
            expanded: self.past.as_ref().unwrap_or(&self.live).trace.is_expanded(),
            past,
            busy: *activity != Activity::Idle,
            paused: matches!(activity, Activity::Paused(_)) && !past,
            review_waits: match self.gate {
                Gate::Shut => false,
                Gate::Open => past || self.focus == Pane::Chat,
                _ => true,
            },
            deciding: focused.map(deciding),
            entering: focused.and_then(|review| Some(review.entry.as_ref()?.purpose)),
            own_review: reachable && self.review.iter().any(|review| review.plan().is_some()),
            several_hunks: focused.is_some_and(|review| review.parts.len() > 1),
            several_files: focused.is_some_and(Review::has_several_files),
            has_editor: self.has_editor,
            in_diff: in_diff && halt.is_none(),
            stop: halt.map(|halt| halt.before),
            in_stop: in_diff && halt.is_some(),
            replied: !stop.calls.is_empty() || !stop.told.is_empty(),
            observed: stop.calls.iter().any(|call| call.observation.is_some()),
            open: *activity == Activity::Idle
                && self.live.transcript.is_open
                && self.has_model
                && !past,
            has_steps: !self.past.as_ref().unwrap_or(&self.live).transcript.steps.is_empty(),
            job_waits: self.jobs.waiting().is_some(),
            ..Situation::default()
        }
    }

    pub fn apply(&mut self, event: Event) {
        self.watch(&event);
        match event {
            Event::Live(Delta::Opened(events)) => self.adopt(events),
            Event::Live(Delta::Objection(objection)) => self.notice = Some(objection),
            Event::Live(Delta::Watching(watching)) => {
                if watching.breakpoints != self.watching.breakpoints {
                    self.notice = Some(slash::breakpoints(&watching));
                }
                self.watching = watching;
            }
            event => self.take_in(event),
        }
        self.refresh();
    }

    fn take_in(&mut self, event: Event) {
        if let Event::Live(Delta::Job(view)) = event {
            if view.is_awaited && !jobs::has_ended(&view) {
                self.live.transcript.apply(Event::Live(Delta::Output(view.tail.clone())));
                // Where only one pane fits, the output comes forward.
                if !view.tail.is_empty() && self.focus == Pane::Chat && self.review.is_none() {
                    self.front = Pane::Trace;
                }
            } else if let (Some(id), JobState::Ended(how), false) =
                (view.id, &view.state, view.is_awaited)
            {
                self.notice = Some(format!("Job {id} has ended: {how}. Ctrl+T shows it."));
            }
            return self.jobs.update(view);
        }
        let ending = match &event {
            Event::End { ending, .. } => Some(*ending),
            _ => None,
        };
        match &event {
            &Event::Proposal { waits: true, id, guarded, ref proposal } => {
                self.begin_review(Review { guarded, ..Review::of_proposal(id, proposal.clone()) })
            }
            Event::Decision(_) | Event::End { .. } => self.end_review(),
            Event::Continued if self.review.is_some() => self.end_review(),
            Event::Action(_) | Event::Answer { .. } => self.unanswered = None,
            // It reads otherwise if it had a key in it.
            Event::Message { text } | Event::Intervened(Intervention::Note { text })
                if !self.queued.is_empty() =>
            {
                drop(self.queued.remove(self.queued.iter().position(|it| it == text).unwrap_or(0)))
            }
            Event::Question { .. } => {
                self.has_replied = false;
                self.live.chat.shift(Motion::Bottom);
            }
            _ => {}
        }
        let comes_forward = matches!(event, Event::Live(Delta::Draft { .. }))
            || matches!(event, Event::Paused(_)) && self.focus == Pane::Chat;
        self.live.transcript.apply(event);
        if comes_forward && self.past.is_none() {
            self.front = Pane::Diff;
        } else if self.gate == Gate::Shut
            && self.live.transcript.draft.is_none()
            && self.live.transcript.stop.halt.is_none()
        {
            self.front = self.focus;
        }
        if let Some(ending) = ending {
            self.end_turn(ending);
        }
    }

    /// What the user wrote and the model never acted on goes back into the prompt.
    fn end_turn(&mut self, ending: Ending) {
        self.effects.extend(self.after_turn.take().map(Effect::Ask));
        if self.focus == Pane::Diff && std::mem::take(&mut self.has_stepped_in) {
            self.focus_on(Pane::Chat);
        }
        let unanswered = self.unanswered.take().filter(|_| ending == Ending::Failed);
        let waiting: Vec<_> = unanswered.into_iter().chain(self.queued.drain(..)).collect();
        match ending {
            _ if waiting.is_empty() => {}
            Ending::Answered => self.send(waiting.join("\n\n")),
            _ => self.prompt.restore(&waiting.join("\n")),
        }
    }

    pub fn tick(&mut self, now: Instant) {
        if self.gate.deadline().is_some_and(|deadline| deadline <= now) {
            self.open_review();
        }
    }

    /// All that the terminal has sent at once.
    pub fn inputs(&mut self, batch: Vec<Input>) {
        let situation = self.situation();
        match unmarked_paste(&batch).filter(|_| {
            situation.deciding.is_some() && situation.entering.is_none() || situation.in_stop
        }) {
            Some(text) => self.input(Input::Paste(text)),
            None => batch.into_iter().for_each(|input| self.input(input)),
        }
    }

    pub fn input(&mut self, input: Input) {
        // What was typed after the key that opens the editor was meant for the editor.
        if matches!(self.effects.last(), Some(Effect::Edit { .. })) {
            return;
        }
        match input {
            Input::Key(key) if key.kind != KeyEventKind::Release => {
                self.notice = None;

                self.gate.disturb();
                match keymap::act(key, &self.situation()) {
                    Some(act) if self.would_drop_decisions(act) => {
                        self.notice = Some("Press it again to drop your decisions.".into());
                    }
                    Some(act) => self.act(act),
                    None => self.type_key(key),
                }
            }
            Input::Paste(text) if text.len() > PASTE_LIMIT => {
                self.gate.disturb();
                let limit = plain::size(PASTE_LIMIT as u64);
                self.notice = Some(format!("Not pasted: over {limit}. Name a file instead."));
            }
            Input::Paste(text) => {
                self.gate.disturb();
                if let Some(attached) = &self.jobs.attached {
                    return self.tell_job(attached.serial, JobCommand::Keys(text.into()));
                } else if let Some(field) = self.field() {
                    field.insert(&text);
                } else {
                    self.return_to_prompt();
                    self.prompt.insert(&text);
                }
            }
            _ => {}
        }
        self.refresh();
    }

    /// A character that means nothing where the focus is goes to the prompt, and takes the focus
    /// along: the rest of a sentence must not be read as review keys.
    fn type_key(&mut self, key: KeyEvent) {
        if let Some(attached) = &self.jobs.attached {
            return self.tell_job(attached.serial, JobCommand::Keys(attached.bytes(key)));
        } else if let Some(field) = self.field() {
            return field.edit(key);
        }
        let printable = matches!(key.code, KeyCode::Char(_))
            && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if printable
            && self.past.is_none()
            && self.situation().view.is_none()
            && !self.situation().typing
        {
            self.return_to_prompt();
        }
        if self.situation().typing {
            self.prompt.edit(key);
        }
    }

    fn act(&mut self, act: Act) {
        let steps = self.board().transcript.steps.len();
        match act {
            Act::Send => self.submit(),
            Act::NewLine => self.prompt.insert("\n"),
            Act::ClearPrompt => self.prompt.clear(),
            Act::Quit => self.effects.push(Effect::Quit),
            Act::Cancel => {
                self.end_review();
                self.effects.push(Effect::Send(Command::Cancel));
            }
            Act::Debug(act) => self.debug(act),
            Act::Inspecting(act) => self.act_in_inspector(act),
            Act::Browsing(act) => self.act_in_browser(act),
            Act::InReview(act) => self.act_on_review(act),
            Act::OnJobs(act) => self.act_on_jobs(act),
            Act::SwitchSides => self.board().diff.switch_sides(),
            Act::Widen(by) => self.board().diff.widen(by),
            Act::Modes => self.overlay = Some(Overlay::Menu(Menu::of_modes(self.approve))),
            Act::Review => self.open_review(),
            Act::Cycle(by) => {
                // In a review Tab leads from the prompt to the diff, so the round goes the other way.
                let by = if self.gate == Gate::Open { -by } else { by };
                self.focus_on(PANES[(self.focus as isize + by).rem_euclid(3) as usize]);
            }
            Act::Move(motion) => self.shift(motion, steps),
            Act::Step(by) => self.board().trace.select(by, steps),
            Act::Expand => self.board().trace.toggle(steps),
            Act::Zoom => self.zoomed = !self.zoomed,
            Act::Help if matches!(self.overlay, Some(Overlay::Help(..))) => self.act(Act::Back),
            Act::Help => {
                let situation = Some(self.situation()).filter(|it| it.view.is_some());
                let view = self.overlay.take().filter(|_| situation.is_some()).map(Box::new);
                let situation = situation.unwrap_or(self.situation_below(true));
                self.overlay = Some(Overlay::Help(Scroll::from_top(), situation, view));
            }
            Act::Sessions => self.browse(),
            Act::Open => match self.overlay.take() {
                Some(Overlay::Menu(menu)) => self.pick(menu.chosen()),
                other => self.overlay = other,
            },
            Act::Back if self.overlay.is_some() => {
                if let Some(Overlay::Help(.., Some(below)) | Overlay::Comparison(.., Some(below))) =
                    self.overlay.take()
                {
                    self.overlay = Some(*below);
                }
            }
            Act::Back => {
                self.zoomed = false;
                self.return_to_prompt();
            }
        }
    }

    fn shift(&mut self, motion: Motion, steps: usize) {
        let (welcome, is_stopped) = (self.shows_welcome(), self.situation().stop.is_some());
        match (&mut self.overlay, self.focus) {
            (Some(Overlay::Help(scroll, ..) | Overlay::Comparison(_, scroll, _)), _) => {
                scroll.shift(motion)
            }
            (Some(Overlay::Browser(browser)), _) => browser.shift(motion),
            (Some(Overlay::Inspector(inspector)), _) => inspector.document.shift(motion),
            (Some(Overlay::Rewriting(_)), _) => {}
            (Some(Overlay::Jobs), _) => {
                let by = if let Motion::Rows(by) = motion { by } else { 0 };
                self.jobs.selected = self
                    .jobs
                    .selected
                    .saturating_add_signed(by)
                    .min(self.jobs.all.len().saturating_sub(1));
            }
            (Some(Overlay::Menu(menu)), _) => menu.shift(motion),
            (None, Pane::Chat) if welcome => self.welcome.1.shift(motion),
            (None, Pane::Chat) => self.board().chat.shift(motion),
            (None, Pane::Trace) => self.board().trace.shift(motion, steps),
            (None, Pane::Diff) if is_stopped => self.stop.shift(motion),
            (None, Pane::Diff) => self.board().diff.shift(motion),
        }
    }

    fn submit(&mut self) {
        match self.prompt.text().trim() {
            "" => {}
            text if self.obey(text) => {}
            _ if !self.has_model => self.notice = Some("Not sent: no model is set up.".into()),
            // It may well be the password.
            _ if self.jobs.waiting().is_some_and(|(_, hidden)| hidden) => {
                self.prompt.clear();
                self.notice =
                    Some("Not sent. Ctrl+T answers the command; Ctrl+Y restores this.".into());
            }
            _ if self.live.transcript.activity == Activity::Asking && !self.has_replied => {
                self.has_replied = true;
                self.effects.push(Effect::Send(Command::Reply(self.prompt.take())));
            }
            _ if self.situation().busy => {
                let text = self.prompt.take();
                self.queued.push(text.clone());
                self.effects.push(Effect::Send(Command::Say(text)));
            }
            _ => {
                let text = self.prompt.take();
                self.end_review();
                self.live.chat.shift(Motion::Bottom);
                self.live.trace = TracePane::default();
                self.send(text);
            }
        }
    }

    fn send(&mut self, text: String) {
        // Busy from now on, not from the agent's first event: Esc must work in between.
        self.live.transcript.activity = Activity::Loading;
        self.unanswered = Some(text.clone());
        self.effects.push(Effect::Send(Command::Prompt(text)));
    }

    fn open_review(&mut self) {
        self.act_on_jobs(JobAct::Detach);
        (self.overlay, self.past) = (None, None);
        self.gate.open();
        self.focus_on(Pane::Diff);
    }

    /// Where text goes, if that is not into the prompt.
    fn field(&mut self) -> Option<&mut Prompt> {
        let is_entering = self.situation().entering.is_some();
        match &mut self.overlay {
            Some(Overlay::Browser(browser)) if browser.doomed.is_none() => Some(&mut browser.field),
            Some(Overlay::Rewriting(rewriting)) => Some(&mut rewriting.field),
            _ => Some(&mut self.review.as_mut().filter(|_| is_entering)?.entry.as_mut()?.field),
        }
    }

    fn return_to_prompt(&mut self) {
        (self.overlay, self.past) = (None, None);
        self.focus_on(Pane::Chat);
    }

    fn focus_on(&mut self, pane: Pane) {
        (self.focus, self.front) = (pane, pane);
    }
}

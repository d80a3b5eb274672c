//! The screen's state, and its one owner. Events and keys go in; what must leave the screen comes
//! out as effects. Nothing here does I/O.

mod attending;
mod browsing;
mod debugging;
mod looking;
mod reviewing;
mod setting_up;
mod slash;
mod touring;
mod typing;

use std::time::Instant;

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

pub use slash::COMMANDS;

use ratatui::layout::Rect;
use reviewing::unmarked_paste;
use touring::Tour;
use typing::Typing;

use super::Launch;
use super::gate::Gate;
use super::jobs::{self, Jobs};
use super::keymap::{self, Act, Deciding, JobAct, Pane, Situation, View};
use super::panes::browser::Browser;
use super::panes::completion::Kind;
use super::panes::diff::DiffPane;
use super::panes::inspector::Inspector;
use super::panes::menu::Menu;
use super::panes::prompt::Prompt;
use super::panes::search::Search;
use super::panes::setup::SetupPane;
use super::panes::stop::{Rewriting, StopPane};
use super::panes::trace::TracePane;
use super::panes::welcome;
use super::review::Review;
use super::text::{Motion, Scroll};
use super::transcript::{Activity, Chat, Tone, Transcript};
use crate::bus::{
    Approve, Command, Comparison, Delta, Ending, Event, Intervention, JobCommand, JobState,
    Proposal, Query, SetupStep, Watching,
};
use crate::config::{Look, Template};
use crate::{locale, plain};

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
    /// For the history.
    Remember(String),
    /// With what waits.
    Ring(&'static str),
    /// Lends the terminal to another stepglass, with these arguments.
    Run(Vec<String>),
    Suspend,
    Redraw,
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
    Setup(Box<SetupPane>),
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
    /// Plan mode.
    pub only_reads: bool,
    pub look: Look,
    pub prompt: Prompt,
    pub typing: Typing,
    pub search: Option<Search>,
    /// Where each pane or its tab was last drawn.
    pub areas: Vec<(Pane, Rect)>,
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
    project: String,
    /// They stand above the welcome.
    remarks: Vec<(Tone, String)>,
    templates: Vec<Template>,
    tour: Option<Tour>,
    /// Whether the terminal has the user's attention, if it says.
    is_watched: Option<bool>,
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
        let mut remarks =
            Vec::from_iter(launch.notices.into_iter().map(|notice| (Tone::Warning, notice)));
        if !live.transcript.chat.blocks.is_empty() {
            remarks.drain(..).for_each(|(tone, text)| live.transcript.chat.note(tone, &text));
        }
        live.transcript.meter.limit = launch.max_steps;
        live.transcript.model.clone_from(&launch.model);
        let mut app = Self {
            live,
            past: None,
            welcome: (Chat::default(), Scroll::from_top()),
            project: launch.project,
            remarks,
            templates: launch.templates,
            tour: launch.is_tour.then(Tour::default),
            is_watched: None,
            only_reads: launch.plan,
            look: launch.look,
            typing: Typing::default(),
            search: None,
            areas: Vec::new(),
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
        };
        app.greet();
        app.typing.history = launch.prompts;
        app.prompt.insert(&if launch.is_tour {
            locale::tr(touring::TASK)
        } else {
            launch.draft.as_deref().unwrap_or("").into()
        });
        app.notice = launch.draft.as_ref().map(|_| "This draft is from last time.".into());
        app.typing.draft = launch.draft.unwrap_or_default();
        if !app.has_model && app.shows_welcome() {
            app.set_up(SetupStep::Start);
        }
        app
    }

    fn greet(&mut self) {
        locale::speak(self.look.language);
        let mut chat = Chat::default();
        self.remarks.iter().for_each(|(tone, text)| chat.note(*tone, text));
        chat.say(&match self.tour {
            Some(_) => format!(
                "# stepglass\n\n{}",
                locale::tr("This is the tour. The line at the top says what to do.")
            ),
            None => welcome::text(&self.project, self.has_model, self.approve, self.dry_run),
        });
        self.welcome.0 = chat;
    }

    /// Unless the user is known to be looking.
    fn ring(&mut self, words: &'static str) {
        self.effects.extend((self.is_watched != Some(true)).then_some(Effect::Ring(words)));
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
                Some(Overlay::Setup(_)) => Some(View::Setup),
                Some(Overlay::Help(..) | Overlay::Menu(_) | Overlay::Jobs) | None => None,
            },
            menu: matches!(self.overlay, Some(Overlay::Menu(_))),
            jobs: matches!(self.overlay, Some(Overlay::Jobs)),
            completing: bare
                && self
                    .typing
                    .completion
                    .as_ref()
                    .is_some_and(|it| !it.items.is_empty() || it.kind == Kind::History),
            search: self.search.as_ref().map(|it| it.is_settled),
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
            let was_waiting = self.jobs.waiting().is_some();
            self.jobs.update(view);
            if !was_waiting && self.jobs.waiting().is_some() && self.jobs.attached.is_none() {
                self.ring("A command waits for input");
            }
            return;
        }
        let ending = match &event {
            Event::End { ending, .. } => Some(*ending),
            _ => None,
        };
        self.typing.is_draft_stale |= !matches!(event, Event::Live(_));
        match &event {
            Event::Proposal { waits: true, .. } => self.ring("A review waits"),
            Event::Question { .. } => self.ring("The model has a question"),
            Event::Paused(_) | Event::End { .. } if self.is_watched == Some(false) => {
                self.ring("The turn has stopped")
            }
            _ => {}
        }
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
            // Keys that are meant for a search must not be read as decisions.
            match self.search.is_some() {
                true => self.gate.disturb(),
                false => self.open_review(),
            }
        }
    }

    /// All that the terminal has sent at once.
    pub fn inputs(&mut self, batch: Vec<Input>) {
        let situation = self.situation();
        match unmarked_paste(&batch).filter(|_| {
            situation.search.is_none()
                && (situation.deciding.is_some() && situation.entering.is_none()
                    || situation.in_stop)
        }) {
            Some(text) => self.input(Input::Paste(text)),
            None => batch.into_iter().for_each(|input| self.input(input)),
        }
        self.complete();
        self.typing.is_draft_stale = true;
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
                if !matches!(key.code, KeyCode::Char(_)) {
                    self.complete();
                }
                let opens_chord = self.situation().typing
                    && (key.code, key.modifiers) == (KeyCode::Char('x'), KeyModifiers::CONTROL);
                let in_chord = std::mem::replace(&mut self.typing.in_chord, opens_chord);
                match keymap::act(key, &self.situation()) {
                    _ if in_chord && key.code == KeyCode::Char('e') => self.open_editor(),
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
                    self.prompt.paste(&text);
                }
            }
            Input::Mouse(mouse) => self.point(mouse),
            Input::FocusGained | Input::FocusLost => {
                self.is_watched = Some(input == Input::FocusGained)
            }
            _ => {}
        }
        self.seek(0);
        self.refresh();
    }

    /// A character that means nothing where the focus is goes to the prompt, and takes the focus
    /// along: the rest of a sentence must not be read as review keys.
    fn type_key(&mut self, key: KeyEvent) {
        if let Some(attached) = &self.jobs.attached {
            return self.tell_job(attached.serial, JobCommand::Keys(attached.bytes(key)));
        } else if let Some(field) = self.field() {
            return field.edit(key);
        } else if self.search.take().is_some() {
            // It closes the search, and then counts unless it would decide something.
            let act =
                keymap::act(key, &self.situation()).filter(|act| !matches!(act, Act::InReview(_)));
            return act.into_iter().for_each(|act| self.act(act));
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
        match (key.code, key.modifiers) {
            _ if !self.situation().typing => {}
            (KeyCode::Char('p'), KeyModifiers::CONTROL) => self.recall(-1),
            (KeyCode::Char('n'), KeyModifiers::CONTROL) => self.recall(1),
            _ => self.prompt.edit(key),
        }
    }

    fn act(&mut self, act: Act) {
        let steps = self.board().transcript.steps.len();
        match act {
            Act::Send => self.submit(),
            Act::NewLine => self.prompt.insert("\n"),
            Act::ClearPrompt => self.prompt.clear(),
            Act::Editor => self.open_editor(),
            Act::Recall(by) => self.recall(by),
            Act::SearchHistory => self.search_history(),
            Act::Completing(act) => self.act_in_completion(act),
            Act::SettingUp(act) => self.act_in_setup(act),
            Act::Search => {
                self.search = Some(Search::default());
                self.front = self.focus;
                self.scroll(self.focus).into_iter().for_each(|scroll| scroll.found = None);
            }
            Act::Seek(by) => self.seek(by),
            Act::SettleSearch => self.search.iter_mut().for_each(|search| search.is_settled = true),
            Act::CloseSearch => self.search = None,
            Act::Copy => self.copy(),
            Act::Suspend => self.effects.push(Effect::Suspend),
            Act::Redraw => self.effects.push(Effect::Redraw),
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
            Act::Move(motion) => self.shift(motion),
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

    fn send(&mut self, text: String) {
        // Busy from now on, not from the agent's first event: Esc must work in between.
        self.live.transcript.activity = Activity::Loading;
        self.unanswered = Some(text.clone());
        self.effects.push(Effect::Send(Command::Prompt(text)));
    }

    fn open_review(&mut self) {
        self.act_on_jobs(JobAct::Detach);
        (self.overlay, self.past, self.search) = (None, None, None);
        self.gate.open();
        self.focus_on(Pane::Diff);
    }

    /// Where text goes, if that is not into the prompt.
    fn field(&mut self) -> Option<&mut Prompt> {
        let is_entering = self.situation().entering.is_some();
        if let Some(search) = self.search.as_mut().filter(|it| !it.is_settled) {
            return Some(&mut search.field);
        }
        match &mut self.overlay {
            Some(Overlay::Setup(setup)) => Some(&mut setup.field),
            Some(Overlay::Browser(browser)) if browser.doomed.is_none() => Some(&mut browser.field),
            Some(Overlay::Rewriting(rewriting)) => Some(&mut rewriting.field),
            _ => Some(&mut self.review.as_mut().filter(|_| is_entering)?.entry.as_mut()?.field),
        }
    }

    fn return_to_prompt(&mut self) {
        (self.overlay, self.past, self.search) = (None, None, None);
        self.focus_on(Pane::Chat);
    }

    fn focus_on(&mut self, pane: Pane) {
        (self.focus, self.front) = (pane, pane);
    }
}

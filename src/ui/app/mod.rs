//! The screen's state, and its one owner. Events and keys go in; what must leave the screen comes
//! out as effects. Nothing here does I/O.

mod attending;
mod browsing;
mod debugging;
mod drafting;
mod following;
mod looking;
mod overlay;
mod pacing;
mod reviewing;
mod routing;
mod setting_up;
mod situation;
mod slash;
mod touring;
mod typing;

use std::time::Instant;

use ratatui::layout::Rect;

pub use overlay::Overlay;
pub use slash::COMMANDS;

use super::Launch;
use super::gate::Gate;
use super::jobs::Jobs;
use super::keymap::{JobAct, Pane};
use super::panes::diff::DiffPane;
use super::panes::prompt::Prompt;
use super::panes::search::Search;
use super::panes::stop::StopPane;
use super::panes::trace::TracePane;
use super::panes::welcome;
use super::review::Review;
use super::text::Scroll;
use super::transcript::{Activity, Chat, Tone, Transcript};
use crate::bus::{Approve, Command, DebuggerState, Query, SetupStep, Switch};
use crate::config::{Look, Template};
use crate::locale;
use drafting::Draft;
use pacing::Pacing;
use touring::Tour;
use typing::Typing;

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

#[derive(Clone, Copy, PartialEq)]
enum ModelState {
    Missing,
    /// The agent has been asked to turn to the first model, and may yet refuse.
    Awaited,
    Ready,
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

pub struct App {
    pub live: Board,
    /// A past session, shown in place of the live one.
    pub past: Option<Board>,
    pub welcome: (Chat, Scroll),
    pub approve: Approve,
    pub dry_run: bool,
    /// Plan mode.
    pub plan_mode: bool,
    pub look: Look,
    pub prompt: Prompt,
    pub typing: Typing,
    pub draft: Draft,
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
    pub watching: DebuggerState,
    pub gate: Gate,
    pub pacing: Pacing,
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
    model: ModelState,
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
            plan_mode: launch.plan,
            look: launch.look,
            typing: Typing::default(),
            draft: Draft::default(),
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
            pacing: Pacing::default(),
            notice: None,
            queued: Vec::new(),
            effects: Vec::new(),
            model: if launch.model.is_some() { ModelState::Ready } else { ModelState::Missing },
            unanswered: None,
            stop: StopPane::default(),
            watching: DebuggerState::default(),
            after_turn: None,
            rewound: None,
        };
        app.greet();
        app.typing.history = launch.prompts;
        if launch.is_tour {
            app.prompt.insert(&locale::tr(touring::TASK));
        } else if let Some(draft) = launch.draft {
            app.draft = Draft::left_over(draft, Instant::now());
        }
        if !app.has_model() && app.shows_welcome() {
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
            None => welcome::text(&self.project, self.has_model(), self.approve, self.dry_run),
        });
        self.welcome.0 = chat;
    }

    fn has_model(&self) -> bool {
        self.model == ModelState::Ready
    }

    fn switch_model(&mut self, switch: Switch) {
        if self.model == ModelState::Missing {
            self.model = ModelState::Awaited;
        }
        self.tell(Command::Switch(switch));
    }

    pub fn board(&mut self) -> &mut Board {
        self.past.as_mut().unwrap_or(&mut self.live)
    }

    pub fn shows_welcome(&self) -> bool {
        self.past.is_none() && self.live.transcript.chat.blocks.is_empty()
    }

    /// When [`Self::tick`] next has something to do.
    pub fn deadline(&self) -> Option<Instant> {
        let deadlines = [self.gate.deadline(), self.draft.returns_at, self.pacing.burst.deadline()];
        deadlines.into_iter().flatten().min()
    }

    pub fn tick(&mut self, now: Instant) {
        pacing::release(self, now);
        if self.draft.returns_at.is_some_and(|deadline| deadline <= now) {
            self.bring_back_draft();
        }
        if self.gate.deadline().is_some_and(|deadline| deadline <= now) {
            // Keys that are meant for a search must not be read as decisions.
            match self.search.is_some() {
                true => self.gate.disturb(),
                false => self.open_review(),
            }
        }
    }

    fn tell(&mut self, command: Command) {
        self.effects.push(Effect::Send(command));
    }

    fn send(&mut self, text: String) {
        // Busy from now on, not from the agent's first event: Esc must work in between.
        self.live.transcript.activity = Activity::Loading;
        self.unanswered = Some(text.clone());
        self.tell(Command::Prompt(text));
    }

    fn open_review(&mut self) {
        self.act_on_jobs(JobAct::Detach);
        (self.overlay, self.past, self.search) = (None, None, None);
        self.gate.open();
        self.focus_on(Pane::Diff);
    }

    fn return_to_prompt(&mut self) {
        (self.overlay, self.past, self.search) = (None, None, None);
        self.focus_on(Pane::Chat);
    }

    fn focus_on(&mut self, pane: Pane) {
        (self.focus, self.front) = (pane, pane);
    }
}

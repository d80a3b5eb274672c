//! A session's transcript, with the three panes that show it.

use std::cell::{Cell, RefCell, RefMut};

use crate::bus::Proposal;
use crate::locale::t;
use crate::timeline::Proposed;
use crate::ui::keymap::{KeyAction, Pane};
use crate::ui::layer::Effect;
use crate::ui::panes::diff::{DiffPane, Need};
use crate::ui::panes::trace::TracePane;
use crate::ui::panes::{Canvas, Panel, chat};
use crate::ui::text::{Motion, Scroll};
use crate::ui::transcript::{Transcript, View};

/// One session on screen. The panes are in cells because they settle their scroll positions and fill
/// their layout caches while they are drawn.
pub struct SessionView {
    pub transcript: Transcript,
    /// The subagent that the panes show in its place, with the trace pane as it was before.
    entered: Option<(u32, TracePane)>,
    chat: RefCell<Scroll>,
    trace: RefCell<TracePane>,
    diff: RefCell<DiffPane>,
    /// The entry of the trace that the chat was last scrolled to.
    followed: Cell<Option<usize>>,
}

/// All that navigation keys can change in a [`SessionView`], apart from scroll positions.
#[derive(Clone, Copy, PartialEq)]
pub struct ViewSettings {
    diff: View,
    entry: Option<usize>,
}

impl SessionView {
    pub fn new(transcript: Transcript) -> Self {
        let chat = Scroll::following().into();
        Self {
            transcript,
            entered: None,
            chat,
            trace: RefCell::default(),
            diff: RefCell::default(),
            followed: Cell::default(),
        }
    }

    /// The transcript that the panes show: the session's own, or that of a subagent.
    pub fn current(&self) -> &Transcript {
        of_subagent(&self.transcript, self.subagent())
    }

    /// The number of the subagent that the panes show.
    pub fn subagent(&self) -> Option<u32> {
        self.entered.as_ref().map(|(number, _)| *number)
    }

    /// Has the panes show the subagent with this `number`, or else the session again.
    pub fn enter(&mut self, number: Option<u32>) {
        if number != self.subagent() {
            let outer = self.entered.take().map_or_else(|| self.trace.take(), |(_, outer)| outer);
            match number {
                Some(number) => {
                    (self.entered, self.trace) = (Some((number, outer)), RefCell::default())
                }
                None => self.trace = outer.into(),
            }
            self.chat = Scroll::following().into();
            self.diff.get_mut().reset();
        }
    }

    /// Enters the subagent of the selected call or, from one that has others beside it, the next of those.
    /// Returns whether there is one.
    fn enter_next(&mut self) -> bool {
        let outer = self.entered.as_ref().map_or(self.selected(), |(_, outer)| outer.selected);
        let entry = outer
            .or(self.transcript.entry_count().checked_sub(1))
            .and_then(|index| self.transcript.entry(index));
        let numbers = Vec::from_iter(
            entry
                .into_iter()
                .flat_map(|entry| self.transcript.subagents_of(entry))
                .map(|subagent| subagent.number),
        );
        let next =
            numbers.iter().find(|number| Some(**number) > self.subagent()).or(numbers.first());
        next.inspect(|number| self.enter(Some(**number))).is_some()
    }

    pub fn diff(&self) -> RefMut<'_, DiffPane> {
        self.diff.borrow_mut()
    }

    /// Measures what the diff pane shows when there is no review, in a pane of this inner size.
    pub fn diff_need(&self, size: (usize, usize)) -> Need {
        self.diff().need(self.current(), self.selected(), size)
    }

    pub fn has_selection(&self) -> bool {
        self.selected().is_some()
    }

    pub fn is_step_expanded(&self) -> bool {
        self.trace.borrow().is_expanded()
    }

    /// The index of the step that is selected in the trace, or else of the latest.
    pub fn current_step(&self) -> usize {
        let selected = self.selected().and_then(|index| self.current().entry(index));
        selected.map_or(self.current().steps.len().saturating_sub(1), |entry| entry.step_index)
    }

    fn selected(&self) -> Option<usize> {
        self.trace.borrow().selected
    }

    pub fn settings(&self) -> ViewSettings {
        ViewSettings { diff: self.diff().view(), entry: self.selected() }
    }

    pub fn restore(&mut self, settings: ViewSettings) {
        self.diff.get_mut().set_view(settings.diff);
        self.trace.get_mut().selected = settings.entry;
    }

    pub fn select_step(&mut self, index: usize) {
        self.trace.borrow_mut().go_to(index, self.current());
    }

    /// The number of the selected call in its step.
    pub fn selected_call(&self) -> Option<u32> {
        Some(self.current().entry(self.selected()?)?.place as u32 + 1)
    }

    /// Selects a call of the step with this number: the one with that number, or else the first that has written.
    pub fn select_call(&mut self, step: u32, call: Option<u32>) {
        self.enter(None);
        let transcript = &self.transcript;
        let Some(index) = transcript.steps.iter().position(|own| own.number == step) else {
            return;
        };
        let has_written = |proposed: &&Proposed| {
            proposed.written().is_some() || proposed.side_effects().next().is_some()
        };
        let mut entries = transcript.entries_of(index);
        let first = entries.start;
        let entry = match call {
            Some(call) => entries.nth(call.saturating_sub(1) as usize),
            None => {
                entries.find(|&entry| transcript.proposals(Some(entry)).iter().any(has_written))
            }
        };
        self.trace.get_mut().select(entry.unwrap_or(first));
    }

    /// Selects the entry in which a search of sessions has found one of `texts`.
    pub fn select_hit(&mut self, texts: &[String]) {
        self.trace.get_mut().go_to_hit(texts, &self.transcript);
    }

    /// Handles a key that moves in the trace, or that changes how the diff is shown.
    pub fn handle(&mut self, action: KeyAction) -> Option<Effect> {
        let goes_in =
            action == KeyAction::Expand && self.subagent().is_none() && !self.is_step_expanded();
        if (goes_in || action == KeyAction::NextSubagent) && self.enter_next() {
            return None;
        } else if action == KeyAction::LeaveSubagent {
            self.enter(None);
        }
        let transcript = of_subagent(&self.transcript, self.subagent());
        let trace = self.trace.get_mut();
        match action {
            KeyAction::Move(motion) => trace.shift(motion, transcript),
            KeyAction::NextStep(by) => trace.next_step(by, transcript),
            KeyAction::NextError(by) if trace.go_to_error(by, transcript) => {}
            KeyAction::NextError(_) => return Some(Effect::Notice(t!("trace-no-error"))),
            KeyAction::Expand => trace.toggle(transcript),
            KeyAction::SideBySide => self.diff.get_mut().switch_sides(),
            KeyAction::MoreContext(by) => self.diff.get_mut().widen(by),
            _ => {}
        }
        None
    }

    pub fn search_trace(&mut self, text: &str, by: isize) {
        self.trace.borrow_mut().seek(text, by, self.current());
    }

    /// Makes the chat and the trace follow what comes next.
    pub fn follow(&mut self) {
        self.enter(None);
        self.chat.get_mut().shift(Motion::Bottom);
        self.trace.take();
    }

    pub fn scroll(&self, pane: Pane) -> RefMut<'_, Scroll> {
        match pane {
            Pane::Chat => self.chat.borrow_mut(),
            Pane::Trace => RefMut::map(self.trace.borrow_mut(), TracePane::scroll),
            Pane::Diff => RefMut::map(self.diff(), |diff| &mut diff.scroll),
        }
    }

    /// Copies the current step if `pane` is the trace, or else the change that is shown.
    pub fn copy(&self, pane: Pane) -> Effect {
        if pane == Pane::Trace {
            let step = self.current().steps.get(self.current_step());
            return Effect::copy(t!("copy-step"), step.map(|step| step.text()).unwrap_or_default());
        }
        let shown = self.current().proposals(self.selected());
        let texts = shown.iter().map(|proposed| match &proposed.proposal {
            Proposal::Change(change) => change.patch(),
            Proposal::Command(run) => run.command.clone(),
            Proposal::Read { path, .. } => path.clone(),
        });
        Effect::copy(t!("copy-change"), texts.collect())
    }

    /// Draws `pane`. The chat ends in the messages that are `queued`.
    pub fn draw(&self, canvas: &mut Canvas, panel: &Panel, pane: Pane, queued: &[String]) {
        let transcript = self.current();
        match pane {
            Pane::Chat => {
                let marked = self.follow_selection();
                let extras = chat::Extras { transcript: Some(transcript), marked, queued };
                chat::draw(canvas, panel, &transcript.chat, extras, &mut self.scroll(pane))
            }
            Pane::Trace => self.trace.borrow_mut().draw(canvas, panel, transcript, self.subagent()),
            Pane::Diff => self.diff().draw(canvas, panel, transcript, self.selected()),
        }
    }

    /// Scrolls the chat to an entry that has become the selected one. Returns its block, if it has one.
    fn follow_selection(&self) -> Option<usize> {
        let (selected, chat) = (self.selected(), &self.current().chat);
        let entry = selected.and_then(|index| self.current().entry(index));
        let call = entry.map(|entry| (entry.step_index, entry.place));
        match call {
            _ if self.followed.replace(selected) == selected => {}
            Some(call) => self.chat.borrow_mut().reveal(chat.blocks_of(call)),
            None => self.chat.borrow_mut().shift(Motion::Bottom),
        }
        chat.block_of(call?)
    }
}

/// The transcript of the subagent of `session` that has this `number`, or else the session's own.
fn of_subagent(session: &Transcript, number: Option<u32>) -> &Transcript {
    number
        .and_then(|number| session.subagent(number))
        .map_or(session, |subagent| &subagent.transcript)
}

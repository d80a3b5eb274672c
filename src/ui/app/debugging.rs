//! Pausing, stepping, and stepping in; the inspector; rewinding.

use super::{App, Effect, Overlay};
use crate::bus::{
    Action, Command, Control, Delta, Event, Intervention, Page, Place, Query, RestorePlan, Rewind,
};
use crate::ui::keymap::{DebugAct, InspectAct, Pane};
use crate::ui::panes::inspector::Inspector;
use crate::ui::panes::menu::Menu;
use crate::ui::panes::prompt::Prompt;
use crate::ui::panes::rewriting::Rewriting;
use crate::ui::transcript::Activity;

impl App {
    pub(super) fn debug(&mut self, act: DebugAct) {
        let calls = self.live.transcript.unsent().calls;
        match act {
            DebugAct::Pause => self.tell(Command::Control(Control::Stepping(true))),
            DebugAct::Go { stepping } => self.go(stepping),
            DebugAct::Focus => {
                self.has_stepped_in = true;
                self.focus_on(Pane::Diff);
            }
            DebugAct::Skip => self.tell(Command::Intervene(Intervention::Skip)),
            DebugAct::Again => {
                self.tell(Command::Intervene(Intervention::Again { withdrawn: true }))
            }
            DebugAct::Note => self.focus_on(Pane::Chat),
            DebugAct::Model => {
                self.focus_on(Pane::Chat);
                self.prompt.clear();
                self.prompt.insert("/model ");
                self.notice =
                    Some("Name a model or a protocol; Enter alone lists the models.".into());
            }
            DebugAct::EditCall => calls
                .last()
                .map(|call| call.action.arguments())
                .into_iter()
                .for_each(|text| self.rewrite(None, text)),
            DebugAct::EditObservation => {
                match Vec::from_iter(calls.iter().filter(|call| call.observation.is_some()))
                    .as_slice()
                {
                    [only] => self.edit_observation(only.action.id.clone()),
                    several => self.overlay = Some(Overlay::Menu(Menu::of_observations(several))),
                }
            }
            DebugAct::NewLine => self.field().into_iter().for_each(|field| field.insert("\n")),
            DebugAct::Submit => self.submit_rewriting(),
            DebugAct::Inspect => self.inspect(None, Page::Step),
            DebugAct::Rewind => self.offer_rewind(None),
        }
    }

    fn go(&mut self, stepping: bool) {
        let transcript = &mut self.live.transcript;
        let (is_idle, is_held) =
            (transcript.activity == Activity::Idle, transcript.unsent().stop.is_none());
        if is_idle {
            transcript.activity = Activity::Loading;
            self.end_review();
        }
        if is_idle || !is_held {
            self.tell(Command::Control(Control::Stepping(stepping)));
        }
        self.tell(if is_idle { Command::Proceed } else { Command::Continue });
    }

    pub(super) fn edit_observation(&mut self, id: String) {
        let call = self.live.transcript.unsent().calls.iter().find(|call| call.action.id == id);
        call.and_then(|call| call.result())
            .into_iter()
            .for_each(|text| self.rewrite(Some(id.clone()), text));
    }

    fn rewrite(&mut self, observation: Option<String>, text: String) {
        let mut field = Prompt::holding(&text);
        field.go_to_line(0);
        let name = if observation.is_some() { "observation.txt" } else { "call.toml" }.into();
        self.overlay =
            Some(Overlay::Rewriting(Box::new(Rewriting { observation, field, objection: None })));
        self.effects.extend(self.has_editor.then_some(Effect::Edit { name, text }));
    }

    /// The user's editor has ended. False if that was not about a stop.
    pub(super) fn rewritten(&mut self, outcome: &anyhow::Result<String>) -> bool {
        let Some(Overlay::Rewriting(rewriting)) = &mut self.overlay else {
            return false;
        };
        match outcome {
            Ok(text) if !text.lines().eq(rewriting.field.text().lines()) => {
                rewriting.field = Prompt::holding(text);
                self.submit_rewriting();
            }
            Ok(_) => (self.overlay, self.notice) = (None, Some("Nothing was edited.".into())),
            Err(error) => (self.overlay, self.notice) = (None, Some(format!("{error:#}"))),
        }
        true
    }

    /// The box stays open until the agent has taken it, so a draft that it refuses is not lost.
    fn submit_rewriting(&mut self) {
        let Some(Overlay::Rewriting(rewriting)) = &mut self.overlay else {
            return;
        };
        let text = rewriting.field.text();
        let intervention = match rewriting.observation.clone() {
            Some(_) if text.trim().is_empty() => {
                Err("Servers refuse an empty result. Write a word or two.".into())
            }
            Some(id) => Ok(Intervention::Observation { id, text }),
            None => Action::parse_arguments(&text).map(|args| Intervention::Call { args }),
        };
        let calls = self.live.transcript.unsent().calls;
        let is_as_it_was = |intervention: &Intervention| match intervention {
            Intervention::Call { args } => calls.last().is_some_and(|it| it.action.args == *args),
            Intervention::Observation { id, text } => calls.iter().any(|it| {
                it.action.id == *id && it.result().iter().any(|old| old.lines().eq(text.lines()))
            }),
            _ => false,
        };
        match intervention {
            Ok(intervention) if is_as_it_was(&intervention) => {
                (self.overlay, self.notice) = (None, Some("Nothing was edited.".into()))
            }
            Ok(intervention) => self.tell(Command::Intervene(intervention)),
            Err(objection) => rewriting.objection = Some(objection),
        }
    }

    /// The step that is selected or looked at, or else the latest, with its session.
    fn place(&mut self, step: Option<u32>) -> Option<(String, u32)> {
        if let Some(Overlay::Inspector(Inspector { place, .. })) = &self.overlay {
            return Some((place.session.clone(), place.step));
        }
        let board = self.board();
        let steps = &board.transcript.steps;
        let found = match step {
            Some(number) => steps.iter().find(|step| step.number == number),
            None => board.trace.selected.and_then(|index| steps.get(index)).or(steps.last()),
        };
        let (place, last) = (
            board.transcript.id.clone().zip(found.map(|it| it.number)),
            steps.last().map(|it| it.number),
        );
        if place.is_none() {
            self.notice = Some(last.map_or("There is no step yet.".into(), |last| {
                format!("The steps go from 1 to {last}.")
            }));
        }
        place
    }

    pub(super) fn inspect(&mut self, step: Option<u32>, page: Page) {
        if let Some((session, step)) = self.place(step) {
            self.overlay = Some(Overlay::Inspector(Inspector::new(Place { session, step, page })));
        }
    }

    pub(super) fn act_in_inspector(&mut self, act: InspectAct) {
        let Some(Overlay::Inspector(inspector)) = &mut self.overlay else {
            return;
        };
        match act {
            InspectAct::Page(index) => inspector.place.page = Page::ALL[index],
            InspectAct::TurnPage(by) => inspector.turn_page(by),
            InspectAct::Block(by) => inspector.document.select(by),
            InspectAct::Copy { whole } => self.effects.extend(
                inspector.document.text(whole).map(|(name, text)| Effect::Copy { name, text }),
            ),
            InspectAct::Step(by) => {
                let board = self.past.as_mut().unwrap_or(&mut self.live);
                let steps = &board.transcript.steps;
                let index = steps
                    .partition_point(|step| step.number < inspector.place.step)
                    .saturating_add_signed(by);
                let index = index.min(steps.len().saturating_sub(1));
                steps.get(index).into_iter().for_each(|step| inspector.place.step = step.number);
                board.trace.go_to(index, steps.len());
            }
        }
    }

    /// Before the transcript has `event`. An inspector that is at the latest step stays at the latest.
    pub(super) fn watch(&mut self, event: &Event) {
        let latest = self.live.transcript.steps.last().map_or(0, |step| step.number);
        match (&mut self.overlay, event) {
            (Some(Overlay::Inspector(inspector)), _)
                if self.past.is_none() && inspector.place.step + 1 >= latest =>
            {
                match event {
                    Event::Live(delta) if inspector.place.step == latest => inspector.stream(delta),
                    Event::Live(_) => {}
                    Event::Request { step, .. } if inspector.place.step == latest => {
                        inspector.place.step = *step
                    }
                    _ => inspector.outdate(),
                }
            }
            (
                Some(Overlay::Rewriting(rewriting)),
                Event::Live(Delta::CommandRejected(objection)),
            ) => rewriting.objection = Some(objection.clone()),
            (Some(Overlay::Rewriting(_)), Event::Intervened(_) | Event::End { .. }) => {
                self.overlay = None
            }
            _ => {}
        }
    }

    pub(super) fn offer_rewind(&mut self, step: Option<u32>) {
        if self.live.transcript.activity != Activity::Idle
            && self.live.transcript.unsent().stop.is_none()
        {
            self.notice = Some("Not while a turn runs. Pause it, or cancel it.".into());
        } else if let Some((session, step)) = self.place(step) {
            self.overlay = Some(Overlay::Menu(Menu::of_rewind(session, step)));
        }
    }

    /// A turn that is at a stop is cancelled first.
    pub(super) fn rewind(&mut self, wish: Rewind, plan: RestorePlan) {
        if self.situation().busy {
            self.after_turn = Some(Query::Rewind(wish, plan));
            self.tell(Command::Cancel);
        } else {
            self.effects.push(Effect::Ask(Query::Rewind(wish, plan)));
        }
    }
}

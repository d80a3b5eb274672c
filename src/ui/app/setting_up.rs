//! The keys of the set-up, and what comes of its steps.

use clap::ValueEnum;

use super::{App, Effect, Overlay};
use crate::bus::{Gauge, Query, SetupOutcome, SetupStep, Switch};
use crate::ui::keymap::ListAct;
use crate::ui::panes::setup::SetupPane;
use crate::ui::transcript::Tone;

impl App {
    pub(super) fn set_up(&mut self, step: SetupStep) {
        self.overlay = Some(Overlay::Setup(Box::new(SetupPane::new())));
        self.take_step(step);
    }

    fn take_step(&mut self, step: SetupStep) {
        if step == SetupStep::Tour {
            self.effects.push(self.own_command("tour"));
        } else if let Some(Overlay::Setup(pane)) = &mut self.overlay {
            pane.trouble = None;
            self.effects.push(Effect::Ask(Query::Setup(
                step,
                pane.pending.insert(Gauge::default()).clone(),
            )));
        }
    }

    /// Another stepglass, which looks as this one does.
    pub(super) fn own_command(&self, name: &str) -> Effect {
        let looks = [
            ("theme", self.look.theme.to_possible_value()),
            ("colors", self.look.depth.to_possible_value()),
            ("language", self.look.language.to_possible_value()),
        ];
        let flags = looks
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?.get_name())));
        Effect::Run([name.into()].into_iter().chain(flags).collect())
    }

    /// Of the step that is under way.
    pub fn gauge(&self) -> Option<&Gauge> {
        match &self.overlay {
            Some(Overlay::Setup(pane)) => pane.pending.as_ref(),
            _ => None,
        }
    }

    pub(super) fn act_in_setup(&mut self, act: ListAct) {
        let Some(Overlay::Setup(pane)) = &mut self.overlay else {
            return;
        };
        let stray = pane.stray();
        if act == ListAct::Leave {
            let stopped = pane.pending.take().map(|gauge| gauge.cancelled.cancel());
            if stopped.is_some() && !pane.form.notes.is_empty() || stray.is_none() && pane.go_back()
            {
                return;
            }
            self.leave_setup();
        } else if stray
            .iter()
            .any(|it| it.starts_with('/') || crate::plain::is_listed("exit quit", it.trim()))
        {
            self.leave_setup();
            self.submit();
        } else if stray.is_some() && pane.trouble.is_none() {
            pane.trouble = Some(
                "Not sent yet. Choose a model first, and your text stays in the prompt.".into(),
            );
        } else if let Some(step) = pane.chosen().filter(|_| pane.pending.is_none()) {
            if let Some(task) = stray {
                pane.field.take();
                self.prompt.insert(&task);
            }
            self.take_step(step);
        }
    }

    fn leave_setup(&mut self) {
        if let Some(Overlay::Setup(pane)) = self.overlay.take() {
            pane.stray().iter().for_each(|text| self.prompt.insert(text));
        }
    }

    pub(super) fn set_up_with(&mut self, gauge: &Gauge, outcome: anyhow::Result<SetupOutcome>) {
        let Some(Overlay::Setup(pane)) = &mut self.overlay else {
            return;
        };
        match pane.pending.take_if(|it| it == gauge).map(|_| outcome) {
            None => {}
            Some(Ok(SetupOutcome::Form(form))) => pane.show(form),
            Some(Err(error)) => pane.trouble = Some(format!("{error:#}")),
            Some(Ok(SetupOutcome::Chosen(server, model, said))) => {
                self.leave_setup();
                // Named in full, or a name such as ollama:latest would be read as a provider's.
                let model = Some(format!("{}:{model}", server.provider));
                self.switch_model(Switch { server: Some(server), model, protocol: None });
                match self.shows_welcome() {
                    true => self.remarks.push((Tone::Good, said)),
                    false => self.live.transcript.chat.note(Tone::Good, &said),
                }
                self.greet();
            }
        }
    }
}

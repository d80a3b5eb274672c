//! What can be typed at the prompt that is meant for stepglass and not for the model.

use super::{App, Effect, Overlay};
use crate::bus::{Approve, Command, Control, Page, ProtocolChoice, Query, Switch, Watching, Wish};
use crate::ui::keymap::Act;
use crate::ui::panes::menu::{Menu, Pick};

/// For the help.
pub const COMMANDS: [(&str, &str); 15] = [
    ("/diff", "review the latest turn's changes, and take some back"),
    ("/diff session", "the same for all of its session"),
    ("/undo /redo", "preview, then take back or restore a turn"),
    ("/finish", "write the rest of a change that a crash cut short"),
    ("/approve MODE", "what goes ahead unasked: none, edits or all"),
    ("/step", "step mode, on or off"),
    ("/break ON", "stop at a tool, path:GLOB, repair or error"),
    ("/unbreak [ON]", "remove that breakpoint, or all"),
    ("/model NAME", "turn to another model or protocol, or both"),
    ("/inspect [N]", "a step in depth; also /context and /time"),
    ("/rewind [N]", "back to before a step, as a new session"),
    ("/compare [ID]", "this session beside that, or the one it came from"),
    ("/resume ID", "go on with that session"),
    ("/jobs", "the jobs, with their output"),
    ("/store", "how much room checkpoints take"),
];

impl App {
    /// False if `text` is no such command. A path may start with a slash too.
    pub(super) fn obey(&mut self, text: &str) -> bool {
        let words: Vec<&str> = text.split_whitespace().take(3).collect();
        if let Some(outcome) =
            self.obey_debugger(text.split_once(char::is_whitespace).unwrap_or((text, "")))
        {
            match outcome {
                Ok(()) => drop(self.prompt.take()),
                Err(objection) => self.notice = Some(objection.into()),
            }
            return true;
        }
        let outcome = match words.as_slice() {
            ["exit" | "quit" | "/exit" | "/quit"] => Ok(Effect::Quit),
            ["/store"] => Ok(Effect::Ask(Query::StoreSize)),
            ["/undo"] => self.wish(Wish::Undo),
            ["/redo"] => self.wish(Wish::Redo),
            ["/finish"] => self.wish(Wish::Finish),
            ["/diff"] | ["/diff", "turn"] => self.wish(Wish::Turn),
            ["/diff", "session" | "all"] => self.wish(Wish::Session),
            ["/diff", ..] => Err("Type /diff, or /diff session."),
            ["/undo" | "/redo" | "/finish" | "/store", ..] => {
                Err("That command takes nothing after it.")
            }
            ["/jobs"] => {
                self.prompt.take();
                self.overlay = Some(Overlay::Jobs);
                return true;
            }
            ["/trust"] => Err("Leave, and run: stepglass trust"),
            ["/help" | "/"] => {
                self.prompt.take();
                self.act(Act::Help);
                return true;
            }
            ["/approve", mode, ..] if !Approve::ALL.iter().any(|it| it.name() == *mode) => {
                Err("The modes are none, edits and all.")
            }
            ["/approve", rest @ ..] => {
                self.prompt.take();
                match Approve::ALL.into_iter().find(|mode| rest == [mode.name()]) {
                    Some(mode) => self.pick(Pick::Approve(mode)),
                    None => self.overlay = Some(Overlay::Menu(Menu::of_modes(self.approve))),
                }
                return true;
            }
            [word]
                if word
                    .strip_prefix('/')
                    .is_some_and(|name| name.chars().all(char::is_alphabetic)) =>
            {
                Err("No such command. F1 lists them.")
            }
            _ => return false,
        };
        match outcome {
            Ok(effect) => {
                self.prompt.take();
                self.effects.push(effect);
            }
            Err(objection) => self.notice = Some(objection.into()),
        }
        true
    }

    fn obey_debugger(&mut self, (name, rest): (&str, &str)) -> Option<Result<(), &'static str>> {
        let given = Some(rest.trim().to_owned()).filter(|it| !it.is_empty());
        let step = given
            .as_ref()
            .map(|it| it.parse::<u32>())
            .transpose()
            .or(Err("Give a step's number, or nothing."));
        let transcript = &self.live.transcript;
        let control = match (name, given) {
            ("/step" | "/break" | "/unbreak" | "/model" | "/protocol", _) if !self.has_model => {
                return Some(Err("No model is set up."));
            }
            ("/step", given) => {
                let on = given.map_or(!self.watching.step_mode, |it| it != "off");
                self.notice = Some(
                    if on {
                        "It stops before each request and action."
                    } else {
                        "Step mode is off."
                    }
                    .into(),
                );
                Control::StepMode(on)
            }
            ("/break", Some(on)) => Control::Break(on),
            ("/break", None) => {
                self.notice = Some(breakpoints(&self.watching));
                return Some(Ok(()));
            }
            ("/unbreak", on) => Control::Unbreak(on),
            ("/model" | "/protocol", _) => {
                return Some(switch(rest).map(|switch| self.tell(Command::Switch(switch))));
            }
            ("/inspect", _) => return Some(step.map(|step| self.inspect(step, Page::Step))),
            ("/context", _) => return Some(step.map(|step| self.inspect(step, Page::Context))),
            ("/time" | "/timeline", _) => {
                return Some(step.map(|step| self.inspect(step, Page::Time)));
            }
            ("/rewind", _) => return Some(step.map(|step| self.offer_rewind(step))),
            ("/compare", other) => {
                let both = other
                    .or(transcript.fork.as_ref().map(|fork| fork.from.clone()))
                    .zip(transcript.id.clone());
                let both =
                    both.ok_or("This session is no fork. Name another, or pick two with Ctrl+O.");
                return Some(both.map(|(other, own)| {
                    self.effects.push(Effect::Ask(Query::Compare(other, own)))
                }));
            }
            ("/resume" | "/sessions", id) => {
                match id {
                    Some(id) => self.resume(id),
                    None => self.browse(),
                }
                return Some(Ok(()));
            }
            _ => return None,
        };
        self.tell(Command::Control(control));
        Some(Ok(()))
    }

    fn wish(&mut self, wish: Wish) -> Result<Effect, &'static str> {
        if self.situation().busy {
            return Err("Not while a turn runs. Wait, or press Esc.");
        }
        self.end_review();
        Ok(Effect::Ask(Query::Plan(wish)))
    }
}

pub(super) fn breakpoints(watching: &Watching) -> String {
    match watching.breakpoints.as_slice() {
        [] => "No breakpoints. /break takes a tool, path:GLOB, repair or error.".into(),
        some => format!("It stops on: {}", some.join(", ")),
    }
}

fn switch(words: &str) -> Result<Switch, &'static str> {
    let protocols = Vec::from_iter(words.split_whitespace().filter_map(ProtocolChoice::named));
    let models = Vec::from_iter(
        words.split_whitespace().filter(|word| ProtocolChoice::named(word).is_none()),
    );
    match (models.len(), protocols.len()) {
        (0, 0) | (2.., _) | (_, 2..) => {
            Err("Name a model, a protocol (auto, native, text, schema), or both.")
        }
        _ => Ok(Switch {
            model: models.first().map(|it| it.to_string()),
            protocol: protocols.first().copied(),
        }),
    }
}

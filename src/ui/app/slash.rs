//! What can be typed at the prompt that is meant for stepglass and not for the model.

use super::{App, Effect, Overlay};
use crate::bus::{Approve, Query, Wish};
use crate::ui::panes::menu::{Menu, Pick};
use crate::ui::text::Scroll;

/// For the help.
pub const COMMANDS: [(&str, &str); 7] = [
    ("/diff", "review the latest turn's changes, and take some back"),
    ("/diff session", "the same for all of its session"),
    ("/undo /redo", "preview, then take back or restore a turn"),
    ("/finish", "write the rest of a change that a crash cut short"),
    ("/approve MODE", "what goes ahead unasked: none, edits or all"),
    ("/jobs", "the jobs, with their output"),
    ("/store", "how much room checkpoints take"),
];

impl App {
    /// False if `text` is no such command. A path may start with a slash too.
    pub(super) fn obey(&mut self, text: &str) -> bool {
        let words: Vec<&str> = text.split_whitespace().take(3).collect();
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
                self.overlay = Some(Overlay::Help(Scroll::from_top()));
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

    fn wish(&mut self, wish: Wish) -> Result<Effect, &'static str> {
        if self.situation().busy {
            return Err("Not while a turn runs. Wait, or press Esc.");
        }
        self.end_review();
        Ok(Effect::Ask(Query::Plan(wish)))
    }
}

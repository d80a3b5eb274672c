//! Puts each key to the [`Burst`] before it counts, and takes back what the first letters of a word did.

use std::time::Instant;

use crossterm::event::{Event as Input, KeyCode, KeyEvent};

use super::{App, Overlay};
use crate::ui::burst::{self, Burst, Handling, Role};
use crate::ui::keymap::{self, Act, DebugAct, ReviewAct};
use crate::ui::transcript::View;

#[derive(Default)]
pub struct Pacing {
    pub burst: Burst,
    /// How the panes were before the burst.
    before: Option<Layout>,
}

struct Layout {
    zoomed: bool,
    diff: View,
    step: Option<usize>,
}

impl App {
    /// Takes all that was read from the terminal at `at`.
    pub fn inputs(&mut self, batch: &[Input], at: Instant) {
        if batch.iter().any(|input| matches!(input, Input::Key(_) | Input::Paste(_))) {
            self.draft.returns_at = None;
        }
        release(self, at);
        for run in batch.chunk_by(|one, next| character(one).and(character(next)).is_some()) {
            let text: String = run.iter().filter_map(character).collect();
            if is_unmarked_paste(self, &text, at) {
                paste(self, text, false, at);
                continue;
            }
            for input in run {
                match input {
                    Input::Key(key) => press(self, *key, at),
                    Input::Paste(text) => paste(self, text.clone(), true, at),
                    other => self.input(other.clone()),
                }
            }
        }
        self.complete();
        self.draft.is_stale = true;
    }
}

/// Carries out the key that is held, if the pause after it is over and it still means the same.
pub(super) fn release(app: &mut App, now: Instant) {
    let Some((character, act)) = app.pacing.burst.release(now) else {
        return;
    };
    if let Some(review) = &mut app.review {
        review.restore();
    }
    let key = KeyCode::Char(character).into();
    if keymap::act(key, &app.situation()) == Some(act) {
        app.input(Input::Key(key));
    }
}

fn character(input: &Input) -> Option<char> {
    match input {
        Input::Key(key) => burst::character(*key),
        _ => None,
    }
}

fn is_unmarked_paste(app: &App, text: &str, at: Instant) -> bool {
    let situation = app.situation();
    let Some(first) = text.chars().next().filter(|_| !situation.attached) else {
        return false;
    };
    let takes_line = situation.takes_text()
        || keymap::act(KeyCode::Char(first).into(), &situation) == Some(Act::Search);
    let is_at_risk = !situation.takes_text() || app.review.is_some() || situation.stop.is_some();
    app.pacing.burst.is_pasting(at) || is_at_risk && burst::is_paste(text, takes_line)
}

fn paste(app: &mut App, text: String, is_marked: bool, at: Instant) {
    let before = app.pacing.burst.paste(is_marked, at);
    if !before.is_empty() {
        retype(app, &before);
    }
    app.input(Input::Paste(text));
}

fn press(app: &mut App, key: KeyEvent, at: Instant) {
    let role = role(app, key);
    if matches!(role, Role::Move(_) | Role::Unbound(_) | Role::Command(..))
        && !app.pacing.burst.is_unsettled(at)
    {
        save(app);
    }
    match (app.pacing.burst.key(role, at), role) {
        (Handling::Pass, Role::Move(_) | Role::Unbound(_)) => {
            app.input(Input::Key(key));
            if app.situation().takes_text() {
                // It has opened a field or gone into one, so there is nothing left to take back.
                app.pacing.burst.key(Role::Text, at);
            }
        }
        (Handling::Pass, _) => app.input(Input::Key(key)),
        (Handling::Hold, Role::Command(_, act)) => show_held(app, act),
        (Handling::Type(text), _) => retype(app, &text),
        (Handling::TypeThenPass(text), _) => {
            retype(app, &text);
            app.input(Input::Key(key));
        }
        (Handling::Hold | Handling::Ignore, _) => app.gate.disturb(),
    }
}

fn role(app: &App, key: KeyEvent) -> Role {
    let situation = app.situation();
    let act = keymap::act(key, &situation);
    match (burst::character(key), act) {
        (Some('\r'), _) => {
            Role::Enter { resumes: matches!(act, Some(Act::Debug(DebugAct::Go { .. }))) }
        }
        (Some(_), None) if situation.takes_text() || situation.attached => Role::Text,
        (Some('\n'), _) if situation.takes_text() => Role::Text,
        (Some('\t'), _) => Role::Other,
        (Some(character), None) => Role::Unbound(character),
        // At a proposal, a slash is as likely to begin a command or a path.
        (Some(character), Some(Act::Search)) if app.review.is_some() && app.search.is_none() => {
            Role::Command(character, Act::Search)
        }
        (Some(character), Some(act)) if act.only_looks() => Role::Move(character),
        (Some(character), Some(act)) => Role::Command(character, act),
        (None, _) if matches!(key.code, KeyCode::Backspace | KeyCode::Delete) => Role::Erase,
        (None, _) => Role::Other,
    }
}

/// A decision is marked in the review at once, but nothing is sent off.
fn show_held(app: &mut App, act: Act) {
    app.notice = None;
    app.gate.disturb();
    match (&mut app.review, act) {
        (Some(review), Act::InReview(ReviewAct::Decide(accept))) => {
            review.decide(super::reviewing::choice(accept))
        }
        (Some(review), Act::InReview(ReviewAct::DecideRest(accept))) => {
            review.decide_rest(&super::reviewing::choice(accept))
        }
        _ => {}
    }
}

fn save(app: &mut App) {
    let (zoomed, board) = (app.zoomed, app.board());
    app.pacing.before =
        Some(Layout { zoomed, diff: board.diff.view(), step: board.trace.selected });
    if let Some(review) = &mut app.review {
        review.save();
    }
}

/// Takes back what the characters of `text` did as keys, and types them.
fn retype(app: &mut App, text: &str) {
    if let Some(Layout { zoomed, diff, step }) = app.pacing.before.take() {
        app.zoomed = zoomed;
        let board = app.board();
        board.diff.set_view(diff);
        board.trace.selected = step;
    }
    if let Some(review) = &mut app.review {
        review.restore();
    }
    app.notice = None;
    if !matches!(app.overlay, Some(Overlay::Browser(_))) {
        app.return_to_prompt();
    }
    app.input(Input::Paste(text.into()));
}

//! The rows of key hints, with the most needed key first. The keymap says what the keys are.

use crossterm::event::KeyCode;

use super::app::App;
use super::keymap::KeyAction::{self, Back, Cancel, Debug, FocusReview, Jobs};
use super::keymap::{
    DebugAction, Flag, KeyContext, Pane, PromptAction, ReviewAction, key, usual_key,
};
use super::panes::diff::Keys;
use super::state::Focus;
use super::state::gate::Gate;
use super::text::Styled;
use super::theme;
use super::transcript::Activity;
use crate::plain;

const RESUME: [KeyAction; 2] = [KeyAction::STEP, KeyAction::CONTINUE];

/// What the held key is about to do. It is shown in place of the hints.
pub fn of_held(app: &App) -> Option<Styled> {
    let (character, _) = app.burst().held()?;
    let binding = app.bindings().find(key(KeyCode::Char(character)))?;
    let style = theme::ATTENTION.patch(theme::STRONG);
    Some(Styled::new("▸ ", style).say(binding.help, style).and("…", style))
}

pub fn of_review(app: &App, width: usize) -> Keys {
    use ReviewAction::*;
    let keys = app.bindings();
    if app.focus() != Some(Focus::Review) {
        return Keys { main: hints(&[FocusReview], keys), more: Styled::default() };
    }
    let entry = [SubmitEntry, CancelEntry, NewLine];
    let decisions = [Decide(true), Decide(false), DecideRest(true), DecideRest(false)];
    let main = entry.into_iter().chain(decisions).chain([Edit, Comment, Allow, Close]);
    let main: Vec<_> = main.map(KeyAction::Review).chain([Cancel]).collect();
    let mut more = [NextHunk(1), NextHunk(-1), NextFile(1), Split].map(KeyAction::Review).to_vec();
    more.extend([KeyAction::SideBySide, KeyAction::MoreContext(1)]);
    more.extend(keys.has(Flag::HasEditor).then_some(KeyAction::Review(EditInPlace)));
    Keys {
        main: of_held(app).unwrap_or_else(|| fitting(&main, keys, width)),
        more: fitting(&more, keys, width.saturating_sub(9)),
    }
}

/// The keys that intervene at a stop, and those that leave it.
pub fn of_stop(keys: KeyContext, width: usize) -> [Styled; 2] {
    use DebugAction::*;
    let intervening = [EditCall, EditObservation, Skip, AskAgain, Note, SwitchModel].map(Debug);
    let leaving = [&RESUME[..], &[Focus, Inspect, Rewind].map(Debug), &[Back, Cancel]].concat();
    [fitting(&intervening, keys, width), fitting(&leaving, keys, width)]
}

/// The prompt's title: what the user most needs to know right now.
pub fn of_prompt(app: &App, width: usize) -> Styled {
    let (state, keys, focus) = (app.state(), app.bindings(), app.focus());
    let status = state.with_status(keys);
    let (prompt, gate) = (state.composer.prompt(), state.approvals.gate());
    let is_typing = focus == Some(Focus::Prompt);
    let attention = |text: &str| Styled::said(text, theme::ATTENTION);
    if let Some(held) = of_held(app).filter(|_| focus.is_some_and(|focus| focus != Focus::Review)) {
        return held;
    } else if let Some(notice) = app.notice() {
        return attention(notice);
    }
    match state.activity() {
        // While the review is about to take the keyboard by itself, this would only flash.
        _ if status.has(Flag::ReviewWaits) && gate.deadline().is_none() && gate != Gate::Fresh => {
            hints(&[FocusReview], keys)
        }
        _ if status.has(Flag::JobWaits) => {
            attention("A command waits for input: ").then(hints(&[Jobs], keys))
        }
        Activity::Asking => attention("Your answer")
            .and("  ", theme::TEXT)
            .then(hints(&[KeyAction::Send, Cancel], keys)),
        Activity::Paused(next) if state.stop().is_none() => {
            attention(&format!("Before {next}: ")).then(hints(&RESUME, keys))
        }
        Activity::Paused(_) if is_typing && prompt.is_empty() => {
            attention("Paused. What you type is a note for the model.")
        }
        Activity::Paused(_) if is_typing => hints(&[KeyAction::Send], keys),
        _ if focus == Some(Focus::Stop) => Styled::default(),
        _ if is_typing && prompt.is_command() => {
            attention("This runs in your shell without approval")
        }
        _ if !state.composer.queued().is_empty() => {
            let queued = plain::one_line(&state.composer.queued().join(" · "), 300);
            attention("Next: ").and(&queued, theme::TEXT)
        }
        _ if matches!(focus, None | Some(Focus::Review)) => Styled::default(),
        _ if focus == Some(Focus::Pane(Pane::Trace)) => {
            let [inspect, rewind] = [DebugAction::Inspect, DebugAction::Rewind].map(Debug);
            fitting(
                &[inspect, rewind, KeyAction::Expand, KeyAction::Search, Cancel, Back],
                keys,
                width,
            )
        }
        Activity::Idle if is_typing && state.composer.draft().is_set_aside() => {
            let key = usual_key(KeyAction::Prompt(PromptAction::Recall(-1))) + " ";
            Styled::new(&key, theme::KEY).say("your draft from last time", theme::DIM)
        }
        _ => {
            let mut actions =
                vec![Cancel, Back, Debug(DebugAction::Pause), KeyAction::CONTINUE, KeyAction::STEP];
            actions.extend((!state.jobs.all().is_empty()).then_some(Jobs));
            hints(&actions, keys)
        }
    }
}

/// The hints for as many of `actions` as fit in `width`.
pub fn fitting(actions: &[KeyAction], keys: KeyContext, width: usize) -> Styled {
    let mut rows = (0..=actions.len()).rev().map(|count| hints(&actions[..count], keys));
    rows.find(|row| row.width() <= width).unwrap_or_default()
}

/// A row such as `y accept  n reject`.
fn hints(actions: &[KeyAction], keys: KeyContext) -> Styled {
    let mut row = Styled::default();
    for (key, label) in actions.iter().filter_map(|&action| keys.hint(action)) {
        let gap = if row.text().is_empty() { "" } else { "  " };
        row = row
            .and(gap, theme::TEXT)
            .and(&key, theme::KEY)
            .and(" ", theme::TEXT)
            .say(label, theme::TEXT);
    }
    row
}

//! The rows of key hints, with the most needed key first. The keymap says what the keys are.

use crossterm::event::KeyCode;

use super::app::App;
use super::keymap::KeyAction::{self, Back, Cancel, Debug, FocusReview, Jobs, LineBreak, Review};
use super::keymap::{self, DebugAction, Flag, Pane, PromptAction, ReviewAction};
use super::panes::diff::Keys;
use super::state::Focus;
use super::state::approvals::Gate;
use super::text::Styled;
use super::theme;
use super::transcript::Activity;
use crate::locale::{self, t};
use crate::plain;

/// A notice of this width fits in the diff pane of any but a very small window.
const SHORT_NOTICE: usize = 52;

/// What the held key is about to do. It is shown in place of the hints.
pub fn of_held(app: &App) -> Option<Styled> {
    let (character, _) = app.burst().held()?;
    let binding = app.bindings().binding(KeyCode::Char(character).into())?;
    Some(Styled::new(&format!("▸ {}…", locale::text(binding.message)), theme::ATTENTION))
}

/// The notice, if it stands in place of a review's hints, where the user is looking.
pub fn notice_in_review(app: &App) -> Option<Styled> {
    let notice = Styled::new(app.notice()?, theme::ATTENTION);
    (app.focus() == Some(Focus::Review) && notice.width() <= SHORT_NOTICE).then_some(notice)
}

/// The two rows of hints under a review.
pub fn of_review(app: &App, width: usize) -> Keys {
    use ReviewAction::*;
    let keys = app.bindings();
    if app.focus() != Some(Focus::Review) {
        return Keys { main: keys.hints(&[FocusReview], usize::MAX), ..Keys::default() };
    }
    let entry = [Review(SubmitEntry), Review(SaveComment), Review(CancelEntry), LineBreak];
    let first = [TakeOffer, Decide(true), Decide(false), DecideRest(true), SendErrors].map(Review);
    let others = [Comment, Edit, DecideRest(false), Allow, Close].map(Review);
    let main = [&entry[..], &first, &others, &[Cancel]];
    let mut more = [NextHunk(1), NextHunk(-1), NextFile(1), Split].map(Review).to_vec();
    more.extend([KeyAction::SideBySide, KeyAction::MoreContext(1)]);
    more.extend(keys.has(Flag::HasEditor).then_some(Review(EditInPlace)));
    let main =
        of_held(app).or(notice_in_review(app)).unwrap_or_else(|| keys.hints(&main.concat(), width));
    let server = keys.hints(&[Review(UseServer)], width);
    Keys { main, server, more: keys.hints(&more, width.saturating_sub(9)) }
}

/// The prompt's title: what the user most needs to know right now.
pub fn of_prompt(app: &App, width: usize) -> Styled {
    let (state, keys, focus) = (app.state(), app.bindings(), app.focus());
    let status = state.with_status(keys);
    let (prompt, gate) = (state.composer.prompt(), state.approvals.gate());
    let is_typing = focus == Some(Focus::Prompt);
    let attention = |text: String| Styled::new(&text, theme::ATTENTION);
    let hints = |actions: &[KeyAction]| keys.hints(actions, usize::MAX);
    if let Some(held) = of_held(app).filter(|_| focus.is_some_and(|focus| focus != Focus::Review)) {
        return held;
    } else if let Some(notice) = app.notice().filter(|_| notice_in_review(app).is_none()) {
        return attention(notice.into());
    }
    match state.activity() {
        // While the review is about to take the keyboard by itself, this would only flash.
        _ if status.has(Flag::ReviewWaits) && !matches!(gate, Gate::Fresh | Gate::OpensAt(_)) => {
            hints(&[FocusReview])
        }
        _ if status.has(Flag::JobWaits) => attention(t!("hint-input") + " ").then(hints(&[Jobs])),
        Activity::Asking => {
            attention(t!("hint-answer") + "  ").then(hints(&[KeyAction::Send, Cancel]))
        }
        Activity::Paused(next) if state.stop().is_none() => {
            attention(t!("hint-before", next) + " ")
                .then(hints(&[KeyAction::STEP, KeyAction::CONTINUE]))
        }
        Activity::Paused(_) if is_typing && prompt.is_empty() => attention(t!("hint-paused")),
        Activity::Paused(_) if is_typing => hints(&[KeyAction::Send]),
        _ if focus == Some(Focus::Stop) => Styled::default(),
        _ if is_typing && prompt.is_command() => attention(t!("hint-shell")),
        _ if !state.composer.queued().is_empty() => {
            let queued = plain::one_line(&state.composer.queued().join(" · "), 300);
            attention(t!("hint-queued") + " ").and(&queued, theme::TEXT)
        }
        _ if matches!(focus, None | Some(Focus::Review)) => Styled::default(),
        _ if focus == Some(Focus::Pane(Pane::Trace)) => {
            let [inspect, rewind] = [DebugAction::Inspect, DebugAction::Rewind].map(Debug);
            let (open, error) = (KeyAction::Expand, KeyAction::NextError(1));
            keys.hints(
                &[
                    KeyAction::LeaveSubagent,
                    KeyAction::NextSubagent,
                    open,
                    error,
                    inspect,
                    rewind,
                    Debug(DebugAction::Blame),
                    Debug(DebugAction::Profile),
                    Debug(DebugAction::Resample),
                    KeyAction::Search,
                    Cancel,
                    Back,
                ],
                width,
            )
        }
        Activity::Idle if is_typing && state.composer.draft().is_set_aside() => {
            let key = keymap::usual_key(KeyAction::Prompt(PromptAction::Recall(-1))) + " ";
            Styled::new(&key, theme::KEY).and(&t!("hint-draft"), theme::DIM)
        }
        _ => {
            let mut actions = vec![Cancel, Back, Debug(DebugAction::Pause)];
            actions.extend([KeyAction::CONTINUE, KeyAction::STEP]);
            if state.has_external_agent() {
                actions = vec![Cancel, Back, KeyAction::CONTINUE];
            }
            actions.extend((!state.jobs.all().is_empty()).then_some(Jobs));
            hints(&actions)
        }
    }
}

//! Which keys each place names, the most needed first. The keymap says what they are just now.

use crossterm::event::KeyCode;

use super::app::App;
use super::gate::Gate;
use super::keymap::{
    self, Act, BrowseAct, DebugAct, InspectAct, JobAct, ListAct, ReviewAct, Situation, View,
};
use super::panes::diff::Keys;
use super::text::{Motion, Styled};
use super::theme;
use super::transcript::Activity;
use crate::plain;

const GO: [Act; 2] =
    [Act::Debug(DebugAct::Go { stepping: true }), Act::Debug(DebugAct::Go { stepping: false })];

/// What the key that is held is about to do. It stands in the place of the keys.
pub fn of_held(app: &App) -> Option<Styled> {
    let (character, _) = app.pacing.burst.held()?;
    let meaning = keymap::meaning(KeyCode::Char(character), &app.situation())?;
    let style = theme::ATTENTION.patch(theme::STRONG);
    Some(Styled::new("▸ ", style).say(meaning, style).and("…", style))
}

/// As many of each kind as fit in `width`.
pub fn of_review(situation: &Situation, width: usize) -> Keys {
    use ReviewAct::*;
    let fitting = |acts: &[Act], width| fitting(acts, situation, width);
    let deciding = [
        Submit,
        Abandon,
        NewLine,
        Decide(true),
        Decide(false),
        DecideRest(true),
        DecideRest(false),
        Edit,
        Comment,
        Allow,
        Close,
    ];
    let moving = [Hunk(1), Hunk(-1), File(1), Split].map(Act::InReview);
    let in_place = situation.has_editor.then_some(Act::InReview(EditInPlace));
    let more =
        Vec::from_iter(moving.into_iter().chain([Act::SwitchSides, Act::Widen(1)]).chain(in_place));
    match situation.deciding {
        Some(_) => Keys {
            main: fitting(&[&deciding.map(Act::InReview)[..], &[Act::Cancel]].concat(), width),
            more: fitting(&more, width.saturating_sub(9)),
        },
        None => Keys { main: hints(&[Act::Review], situation), more: Styled::default() },
    }
}

pub fn of_stop(situation: &Situation, width: usize) -> [Styled; 2] {
    use DebugAct::*;
    let going =
        [&GO[..], &[Focus, Inspect, Rewind].map(Act::Debug), &[Act::Back, Act::Cancel]].concat();
    let changing = [EditCall, EditObservation, Skip, Again, Note, Model].map(Act::Debug);
    [fitting(&changing, situation, width), fitting(&going, situation, width)]
}

pub fn of_view(situation: &Situation, width: usize) -> Styled {
    fitting(&view_acts(situation), situation, width)
}

pub fn of_jobs(situation: &Situation) -> Styled {
    use JobAct::*;
    hints(
        &[&[Detach, Open, Attach, Stop, Stay].map(Act::OnJobs)[..], &[Act::Back]].concat(),
        situation,
    )
}

/// The prompt's title: what the user most needs to know just now.
pub fn of_prompt(app: &App, width: usize) -> Styled {
    let situation = app.situation();
    if let Some(held) = of_held(app).filter(|_| situation.deciding.is_none() && !situation.overlay)
    {
        return held;
    }
    match &app.live.transcript.activity {
        _ if app.notice.is_some() => {
            Styled::said(app.notice.as_deref().unwrap_or(""), theme::ATTENTION)
        }
        // While it is about to take the keyboard by itself, this would only flash.
        _ if situation.review_waits && app.gate.deadline().is_none() && app.gate != Gate::Fresh => {
            hints(&[Act::Review], &situation)
        }
        _ if situation.job_waits => Styled::said("A command waits for input: ", theme::ATTENTION)
            .then(hints(&[Act::OnJobs(JobAct::Open)], &situation)),
        Activity::Asking => Styled::said("Your answer", theme::ATTENTION)
            .and("  ", theme::TEXT)
            .then(hints(&[Act::Send, Act::Cancel], &situation)),
        Activity::Paused(_) if situation.stop.is_some() && situation.typing => {
            match situation.prompt_empty {
                true => {
                    Styled::said("Paused. What you type is a note for the model.", theme::ATTENTION)
                }
                false => hints(&[Act::Send], &situation),
            }
        }
        Activity::Paused(_) if situation.in_stop => Styled::default(),
        Activity::Paused(next) if situation.stop.is_none() => {
            Styled::said(&format!("Before {next}: "), theme::ATTENTION).then(hints(&GO, &situation))
        }
        _ if situation.typing && app.prompt.is_command() => {
            Styled::said("This runs in your shell, unasked", theme::ATTENTION)
        }
        _ if !app.queued.is_empty() => {
            let queued = plain::one_line(&app.queued.join(" · "), 300);
            Styled::said("Next: ", theme::ATTENTION).and(&queued, theme::TEXT)
        }
        _ if situation.deciding.is_some() => Styled::default(),
        _ if situation.in_trace => {
            let acts = [
                Act::Debug(DebugAct::Inspect),
                Act::Debug(DebugAct::Rewind),
                Act::Expand,
                Act::Search,
                Act::Cancel,
                Act::Back,
            ];
            fitting(&acts, &situation, width)
        }
        _ if situation.overlay => Styled::default(),
        _ if situation.typing && !situation.busy && app.draft.is_set_aside() => {
            let key = format!("{} ", keymap::usual_key(Act::Recall(-1)));
            Styled::new(&key, theme::KEY)
                .then(Styled::said("your draft from last time", theme::DIM))
        }
        _ => {
            let jobs = (!app.jobs.all.is_empty()).then_some(Act::OnJobs(JobAct::Open));
            let acts = [Act::Cancel, Act::Back, Act::Debug(DebugAct::Pause), GO[1], GO[0]];
            hints(&Vec::from_iter(acts.into_iter().chain(jobs)), &situation)
        }
    }
}

/// Those of every view, the most needed first.
fn view_acts(situation: &Situation) -> Vec<Act> {
    use BrowseAct::*;
    if situation.view == Some(View::Setup) {
        return vec![
            Act::SettingUp(ListAct::Take),
            Act::Move(Motion::Rows(1)),
            Act::SettingUp(ListAct::Leave),
            Act::Quit,
        ];
    }
    let inspecting = [
        InspectAct::Step(-1),
        InspectAct::Step(1),
        InspectAct::Block(1),
        InspectAct::Copy { whole: false },
    ];
    [
        &[Act::Debug(DebugAct::Submit), Act::Back][..],
        &inspecting.map(Act::Inspecting),
        &[Act::Debug(DebugAct::Rewind)],
        &GO,
        &[Act::Search],
        &[Confirm, Spare, Open, Resume, Filter, Compare, Scope, Copy, Delete].map(Act::Browsing),
    ]
    .concat()
}

/// The hints for as many of `acts` as fit in `width`.
pub fn fitting(acts: &[Act], situation: &Situation, width: usize) -> Styled {
    let mut rows = (0..=acts.len()).rev().map(|count| hints(&acts[..count], situation));
    rows.find(|row| row.width() <= width).unwrap_or_default()
}

/// `y accept  n reject`
fn hints(acts: &[Act], situation: &Situation) -> Styled {
    let mut styled = Styled::default();
    for (key, meaning) in acts.iter().filter_map(|&act| keymap::hint(act, situation)) {
        let gap = if styled.text().is_empty() { "" } else { "  " };
        styled = styled
            .and(gap, theme::TEXT)
            .and(&key, theme::KEY)
            .and(" ", theme::TEXT)
            .say(meaning, theme::TEXT);
    }
    styled
}

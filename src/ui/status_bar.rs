//! The status bar, which is the bottom row of the screen.

use std::time::Instant;

use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::keymap::{KeyAction, KeyContext};
use super::panes::{draw_rows, pad};
use super::state::State;
use super::text::{Row, Styled, fitted};
use super::theme;
use super::transcript::{Activity, Transcript};
use crate::bus::{AgentStatus, Approve, DebuggerState, ModelInfo, Preparation, Stage, Think};
use crate::locale::t;
use crate::plain;
use crate::timeline::ContextUse;

/// Below this width the bar has no room for the mode, and the prompt's border shows it.
pub const WIDTH_FOR_MODE: u16 = 120;

/// The columns that the model's name keeps, however many figures there are.
const NAME_WIDTH: usize = 12;
/// After so many seconds, the time that a step has taken is one of the first things to show.
const LONG_WAIT: u64 = 5;
/// With fewer steps than this left to the turn, the bar says how many.
const FEW_STEPS: u32 = 6;

/// The label of the approval mode, or of a mode that overrides it.
pub fn mode(state: &State) -> Styled {
    let AgentStatus { approve, plan_mode, .. } = state.agent.status();
    match approve {
        _ if plan_mode => Styled::new(&t!("status-plan-mode"), theme::KEY),
        _ if state.approvals.is_dry_run() => Styled::new(&t!("status-dry-run"), theme::ATTENTION),
        Approve::None => Styled::new(&t!("status-asks"), theme::DIM),
        _ => Styled::new(&t!("status-approves", mode = approve.name()), theme::ATTENTION),
    }
}

/// What the engine is doing and how long that will take, in at most `width` columns if that can be.
pub fn preparation(preparation: Preparation, width: usize) -> Styled {
    let (activity, now) = (preparation.activity(), Instant::now());
    let words = activity.width() + preparation.progress(now, 0).width() + 4;
    let progress = preparation.progress(now, width.saturating_sub(words).min(20));
    Styled::new(&format!("{activity} {progress}"), theme::ACCENT)
}

/// The word at the left end, which says what is going on.
fn badge(state: &State) -> Span<'static> {
    let (label, style) = match *state.activity() {
        _ if state.shows_past() => (t!("status-past"), theme::HEADING),
        _ if state.approvals.current().is_some() => (t!("status-review"), theme::ATTENTION),
        Activity::Idle => (t!("status-idle"), theme::DIM),
        Activity::Retrying(due) if due > Instant::now() => {
            (t!("status-retry", seconds = (due - Instant::now()).as_secs() + 1), theme::ATTENTION)
        }
        Activity::Waiting | Activity::Retrying(_) | Activity::Summarising
            if let Some(Preparation { stage, .. }) = state.agent.preparation =>
        {
            let is_reading = matches!(stage, Stage::Reading(_));
            (if is_reading { t!("status-reading") } else { t!("status-loading") }, theme::ACCENT)
        }
        Activity::Waiting | Activity::Retrying(_) => (t!("status-waiting"), theme::ACCENT),
        Activity::Loading => (t!("status-loading"), theme::ACCENT),
        Activity::Summarising => (t!("status-summarising"), theme::THOUGHT),
        Activity::Connecting => (t!("status-starting-mcp"), theme::ACCENT),
        Activity::StartingAgent => (t!("status-starting-agent"), theme::ACCENT),
        Activity::Unlocking => (t!("status-getting-key"), theme::ACCENT),
        Activity::Asking => (t!("status-question"), theme::ATTENTION),
        Activity::RunningHooks(ref names) => (t!("status-hooks", names), theme::ACCENT),
        Activity::Checkpointing => (t!("status-checkpoint"), theme::ACCENT),
        Activity::Thinking => (t!("status-thinking"), theme::THOUGHT),
        Activity::Running if state.jobs.waiting().is_some() => {
            (t!("status-input"), theme::ATTENTION)
        }
        Activity::Running => (t!("status-running"), theme::ACTION),
        Activity::Review => (t!("status-review"), theme::ATTENTION),
        Activity::Paused(_) => (t!("status-paused"), theme::ATTENTION),
    };
    Span::styled(format!(" {label} "), theme::badge(style))
}

pub fn draw(buffer: &mut Buffer, area: Rect, state: &State, keys: KeyContext) {
    let width = usize::from(area.width);
    let mut row = Row::from(badge(state)).style(theme::STATUS);
    if area.width >= WIDTH_FOR_MODE {
        let mode = Styled::new(" ", theme::TEXT).then(mode(state)).and("  ", theme::TEXT);
        row.extend(mode.row(width).spans);
    }
    let mut help = Styled::new(" ", theme::KEY);
    if let Some((key, _)) = keys.key_for(KeyAction::Help) {
        help = help.and(&key, theme::KEY).and(&format!(" {} ", t!("status-help")), theme::TEXT);
    }
    let room = width.saturating_sub(help.width());

    let (name, figures) = match &state.shown().transcript.model {
        None => (t!("status-no-model"), String::new()),
        Some(model) => {
            let is_roomy = width >= 100;
            let quantization = model.quantization.as_ref().filter(|_| is_roomy);
            // A router puts the vendor first, where it would push the model out.
            let name = model
                .name
                .rsplit_once('/')
                .filter(|_| !is_roomy)
                .map_or(&*model.name, |(_, own)| own);
            let name = format!("{name} {}", quantization.map_or("", String::as_str));
            let gap = if is_roomy { "   " } else { "  " };
            let room =
                room.saturating_sub(row.width() + 1 + name.trim_end().width().min(NAME_WIDTH));
            (name, fitting(figures(state, model, is_roomy), gap, room))
        }
    };
    let name_room = room.saturating_sub(row.width() + 1 + figures.width()).max(NAME_WIDTH);
    row.push_span(Span::styled(format!(" {}", fitted(name.trim_end(), name_room)), theme::STRONG));
    row.push_span(figures);
    pad(&mut row, room, theme::TEXT);
    row.extend(help.row(width).spans);
    draw_rows(buffer, area, &[row]);
}

/// One of the texts after the model's name.
struct Figure {
    text: String,
    /// Where there is no room for all, those with the lowest rank go first.
    rank: u8,
}

/// Joins those of `figures` that fit in `room`.
fn fitting(mut figures: Vec<Figure>, gap: &str, room: usize) -> String {
    loop {
        let joined = format!(" · {}", figures.iter().map(|figure| &figure.text).join(gap));
        match figures.iter().position_min_by_key(|figure| figure.rank) {
            Some(least) if joined.width() > room => drop(figures.remove(least)),
            _ => return joined,
        }
    }
}

fn figures(state: &State, model: &ModelInfo, is_roomy: bool) -> Vec<Figure> {
    let is_working = !state.shows_past() && state.is_working();
    let transcript @ Transcript { meter, .. } = &state.shown().transcript;
    let used =
        transcript.context().unwrap_or(ContextUse { window: model.window, ..<_>::default() });
    let is_context_known = model.agent.is_none() || used.tokens > 0;
    let used = match (used.percent(), used.tokens) {
        (Some(percent), _) => format!("{percent}%"),
        (_, tokens @ ..1000) => format!("{tokens} tok"),
        (_, tokens) => format!("{:.1}k tok", f64::from(tokens) / 1000.0),
    };
    let is_near_limit = state.is_busy() && !state.shows_past() && meter.steps_left < FEW_STEPS;
    let step = transcript.steps.last().map(|step| match is_near_limit {
        true => t!("status-step-of-few", step = step.number, left = meter.steps_left),
        false => t!("status-step", step = step.number),
    });
    let context = if is_roomy { t!("status-context", used) } else { t!("status-ctx", used) };
    let DebuggerState { step_mode, stepping, breakpoints, watch } = state.agent.debugger();
    let will_pause = *stepping && (is_working || state.approvals.current().is_some());
    let pausing = if *step_mode {
        Some(t!("status-step-mode"))
    } else {
        will_pause.then(|| t!("status-will-pause"))
    };
    let (breaks, jobs) = (breakpoints.len(), state.jobs.running());
    let seconds = meter.since.map_or(0, |since| since.elapsed().as_secs());
    let figures = [
        (2, Some(fitted(&model.protocol, 10))),
        (
            if model.think == Some(Think::Auto) { 4 } else { 7 },
            model.think.map(|think| t!("status-think", level = think.name())),
        ),
        (if is_near_limit { 8 } else { 3 }, step),
        (8, is_context_known.then_some(context)),
        (5, meter.cached_percent.map(|percent| t!("status-cached", percent))),
        (6, meter.cost.map(plain::dollars)),
        (9, pausing),
        (9, (breaks > 0).then(|| t!("status-breaks", breaks))),
        (7, watch.as_ref().map(|_| t!("status-watching"))),
        (9, (jobs > 0).then(|| t!("status-jobs", jobs))),
        (1, meter.tokens_per_second().map(|rate| format!("{rate:.0} tok/s"))),
        (
            if seconds < LONG_WAIT { 0 } else { 6 },
            (is_working && seconds > 0).then(|| format!("{seconds} s")),
        ),
    ];
    figures.into_iter().filter_map(|(rank, text)| Some(Figure { text: text?, rank })).collect()
}

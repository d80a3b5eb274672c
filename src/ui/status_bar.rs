//! The status bar, which is the bottom row of the screen.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::keymap::{KeyAction, KeyContext};
use super::panes::{draw_rows, pad};
use super::state::State;
use super::text::{Row, Styled, fitted};
use super::theme;
use super::transcript::Activity;
use crate::bus::{AgentStatus, Approve, DebuggerState};
use crate::locale::t;

/// Below this width the bar has no room for the mode, and the prompt's border shows it.
pub const WIDTH_FOR_MODE: u16 = 120;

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

/// The word at the left end, which says what is going on.
fn badge(state: &State) -> Span<'static> {
    let (label, style) = match *state.activity() {
        _ if state.shows_past() => (t!("status-past"), theme::HEADING),
        _ if state.approvals.current().is_some() => (t!("status-review"), theme::ATTENTION),
        Activity::Idle => (t!("status-idle"), theme::DIM),
        Activity::Retrying(due) if due > Instant::now() => {
            (t!("status-retry", seconds = (due - Instant::now()).as_secs() + 1), theme::ATTENTION)
        }
        Activity::Loading | Activity::Retrying(_) => (t!("status-loading"), theme::ACCENT),
        Activity::Summarising => (t!("status-summarising"), theme::THOUGHT),
        Activity::Connecting => (t!("status-starting-mcp"), theme::ACCENT),
        Activity::Unlocking => (t!("status-getting-key"), theme::ACCENT),
        Activity::Asking => (t!("status-question"), theme::ATTENTION),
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
            let name = format!("{} {}", model.name, quantization.map_or("", String::as_str));
            let gap = if is_roomy { "   " } else { "  " };
            let figures = figures(state, model.window, is_roomy).join(gap);
            (name, format!(" · {}{gap}{figures}", fitted(&model.protocol, 10)))
        }
    };
    let name_room = room.saturating_sub(row.width() + 1 + figures.width()).max(12);
    row.push_span(Span::styled(format!(" {}", fitted(name.trim_end(), name_room)), theme::STRONG));
    row.push_span(figures);
    pad(&mut row, room, theme::TEXT);
    row.extend(help.row(width).spans);
    draw_rows(buffer, area, &[row]);
}

/// The figures after the model's name. `window` is the size of its context window.
fn figures(state: &State, window: Option<u32>, is_roomy: bool) -> Vec<String> {
    let is_working = !state.shows_past() && state.is_working();
    let meter = &state.shown().transcript.meter;
    let used = match (meter.context_tokens(), window) {
        (tokens, Some(window @ 1..)) => format!("{}%", (tokens * 100).div_ceil(window as usize)),
        (tokens @ ..1000, _) => format!("{tokens} tok"),
        (tokens, _) => format!("{:.1}k tok", tokens as f64 / 1000.0),
    };
    let context = if is_roomy { t!("status-context", used) } else { t!("status-ctx", used) };
    let mut figures = vec![t!("status-step", nth = meter.nth, limit = meter.limit), context];
    let DebuggerState { step_mode, stepping, breakpoints } = state.agent.debugger();
    if *step_mode {
        figures.push(t!("status-step-mode"));
    } else if *stepping && (is_working || state.approvals.current().is_some()) {
        figures.push(t!("status-will-pause"));
    }
    let (breaks, jobs) = (breakpoints.len(), state.jobs.running());
    figures.extend((breaks > 0).then(|| t!("status-breaks", breaks)));
    figures.extend((jobs > 0).then(|| t!("status-jobs", jobs)));
    let rate = meter.tokens_per_second().filter(|_| is_roomy || figures.len() < 3);
    figures.extend(rate.map(|rate| format!("{rate:.0} tok/s")));
    let seconds = meter.since.map_or(0, |since| since.elapsed().as_secs());
    figures.extend((is_roomy && is_working && seconds > 0).then(|| format!("{seconds} s")));
    figures
}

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
use crate::bus::{Approve, DebuggerState};
use crate::locale::tr;

/// Below this width the bar has no room for the mode, and the prompt's border shows it.
pub const WIDTH_FOR_MODE: u16 = 120;

/// The label of the approval mode, or of a mode that overrides it.
pub fn mode(state: &State) -> Styled {
    match state.agent.status.approve {
        _ if state.agent.status.plan_mode => {
            Styled::said("plan mode (reads only)", theme::ACCENT.patch(theme::STRONG))
        }
        _ if state.approvals.is_dry_run() => Styled::said("dry run", theme::ATTENTION),
        Approve::None => Styled::said("approve: none (asks)", theme::DIM),
        mode => Styled::said(&format!("approve: {} (auto)", mode.name()), theme::ATTENTION),
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, state: &State, keys: KeyContext) {
    let width = usize::from(area.width);
    let countdown;
    let (label, style) = match *state.activity() {
        _ if state.past.is_some() => ("PAST", theme::HEADING),
        _ if state.approvals.current().is_some() => ("REVIEW", theme::ATTENTION),
        Activity::Idle => ("IDLE", theme::DIM),
        Activity::Retrying(due) if due > Instant::now() => {
            countdown = format!("RETRY {} s", (due - Instant::now()).as_secs() + 1);
            (countdown.as_str(), theme::ATTENTION)
        }
        Activity::Loading | Activity::Retrying(_) => ("LOADING", theme::ACCENT),
        Activity::Summarising => ("SUMMARISING", theme::THOUGHT),
        Activity::Connecting => ("STARTING MCP", theme::ACCENT),
        Activity::Unlocking => ("GETTING KEY", theme::ACCENT),
        Activity::Asking => ("QUESTION", theme::ATTENTION),
        Activity::Checkpointing => ("CHECKPOINT", theme::ACCENT),
        Activity::Thinking => ("THINKING", theme::THOUGHT),
        Activity::Running if state.jobs.waiting().is_some() => ("INPUT", theme::ATTENTION),
        Activity::Running => ("RUNNING", theme::ACTION),
        Activity::Review => ("REVIEW", theme::ATTENTION),
        Activity::Paused(_) => ("PAUSED", theme::ATTENTION),
    };
    let mut row = Row::from(Span::styled(format!(" {} ", tr(label)), theme::badge(style)))
        .style(theme::STATUS);
    if area.width >= WIDTH_FOR_MODE {
        row.push_span(" ");
        row.extend(mode(state).row(width).spans);
        row.push_span("  ");
    }
    let help_key = keys.hint(KeyAction::Help).map(|(key, _)| key).unwrap_or_default();
    let help = [
        Span::styled(format!(" {help_key}"), theme::KEY),
        Span::raw(tr(if help_key.is_empty() { "" } else { " help " })),
    ];
    let room = width.saturating_sub(help.iter().map(Span::width).sum());

    let (name, figures) = match &state.shown().transcript.model {
        None => (tr("no model").into(), String::new()),
        Some(model) => {
            let roomy = width >= 100;
            let quantization = model.quantization.iter().filter(|_| roomy);
            let name: Vec<&str> =
                [&model.name].into_iter().chain(quantization).map(String::as_str).collect();
            let gap = if roomy { "   " } else { "  " };
            let figures = figures(state, model.window, roomy);
            let figures = Vec::from_iter(figures.iter().map(|text| tr(text))).join(gap);
            (name.join(" "), format!(" · {}{gap}{figures}", fitted(&model.protocol, 10)))
        }
    };
    let name_room = room.saturating_sub(row.width() + 1 + figures.width()).max(12);
    row.push_span(Span::styled(format!(" {}", fitted(&name, name_room)), theme::STRONG));
    row.push_span(figures);
    pad(&mut row, room, theme::TEXT);
    row.extend(help);
    draw_rows(buffer, area, &[row]);
}

fn figures(state: &State, window: Option<u32>, roomy: bool) -> Vec<String> {
    let is_working = state.past.is_none() && state.is_working();
    let meter = &state.shown().transcript.meter;
    let label = if roomy { "context" } else { "ctx" };
    let used = match (meter.context_tokens(), window) {
        (tokens, Some(window @ 1..)) => {
            format!("{}%", (tokens * 100).div_ceil(window as usize))
        }
        (tokens @ ..1000, _) => format!("{tokens} tok"),
        (tokens, _) => format!("{:.1}k tok", tokens as f64 / 1000.0),
    };
    let mut figures =
        vec![format!("step {}/{}", meter.nth, meter.limit), format!("{label} {used}")];
    let jobs = Some(state.jobs.running()).filter(|&count| count > 0);
    let DebuggerState { step_mode, stepping, breakpoints } = &state.agent.debugger;
    let is_coming = *stepping && (is_working || state.approvals.current().is_some());
    figures.extend(
        (*step_mode || is_coming)
            .then(|| if *step_mode { "step mode" } else { "will pause" }.into()),
    );
    figures.extend((!breakpoints.is_empty()).then(|| format!("breaks {}", breakpoints.len())));
    figures.extend(jobs.map(|count| format!("jobs {count}")));
    figures.extend(
        meter
            .tokens_per_second()
            .filter(|_| roomy || figures.len() < 3)
            .map(|rate| format!("{rate:.0} tok/s")),
    );
    let waited = meter.since.filter(|_| roomy && is_working);
    let seconds = waited.map(|since| since.elapsed().as_secs()).filter(|&seconds| seconds > 0);
    figures.extend(seconds.map(|seconds| format!("{seconds} s")));
    figures
}

//! The bottom row.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use unicode_width::UnicodeWidthStr;

use super::{draw_rows, pad};
use crate::bus::DebuggerState;
use crate::locale::tr;
use crate::ui::jobs::Jobs;
use crate::ui::text::{Row, Styled, fitted};
use crate::ui::theme;
use crate::ui::transcript::{Activity, Transcript};

pub struct Status<'a> {
    pub transcript: &'a Transcript,
    pub activity: &'a Activity,
    /// The model or a tool is at work.
    pub is_working: bool,
    pub is_past: bool,
    pub in_review: bool,
    pub jobs: &'a Jobs,
    pub debugger: &'a DebuggerState,
    /// The approval mode, unless it is shown elsewhere for lack of room.
    pub mode: Option<Styled>,
    /// The key that opens the help just now.
    pub help_key: &'a str,
}

impl Status<'_> {
    pub fn draw(&self, buffer: &mut Buffer, area: Rect) {
        let width = usize::from(area.width);
        let countdown;
        let (state, style) = match *self.activity {
            _ if self.is_past => ("PAST", theme::HEADING),
            _ if self.in_review => ("REVIEW", theme::ATTENTION),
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
            Activity::Running if self.jobs.waiting().is_some() => ("INPUT", theme::ATTENTION),
            Activity::Running => ("RUNNING", theme::ACTION),
            Activity::Review => ("REVIEW", theme::ATTENTION),
            Activity::Paused(_) => ("PAUSED", theme::ATTENTION),
        };
        let mut row = Row::from(Span::styled(format!(" {} ", tr(state)), theme::badge(style)))
            .style(theme::STATUS);
        if let Some(mode) = &self.mode {
            row.extend(
                [Span::raw(" ")].into_iter().chain(mode.row(width).spans).chain([Span::raw("  ")]),
            );
        }
        let help = [
            Span::styled(format!(" {}", self.help_key), theme::KEY),
            Span::raw(tr(if self.help_key.is_empty() { "" } else { " help " })),
        ];
        let room = width.saturating_sub(help.iter().map(Span::width).sum());

        let (name, figures) = match &self.transcript.model {
            None => (tr("no model").into(), String::new()),
            Some(model) => {
                let roomy = width >= 100;
                let quantization = model.quantization.iter().filter(|_| roomy);
                let name: Vec<&str> =
                    [&model.name].into_iter().chain(quantization).map(String::as_str).collect();
                let gap = if roomy { "   " } else { "  " };
                let figures =
                    Vec::from_iter(self.figures(model.window, roomy).iter().map(|it| tr(it)))
                        .join(gap);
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

    fn figures(&self, window: Option<u32>, roomy: bool) -> Vec<String> {
        let meter = &self.transcript.meter;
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
        let jobs = Some(self.jobs.running()).filter(|&count| count > 0);
        let DebuggerState { step_mode, stepping, breakpoints } = self.debugger;
        let is_coming = *stepping && (self.is_working || self.in_review);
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
        let waited = meter.since.filter(|_| roomy && self.is_working);
        let seconds = waited.map(|since| since.elapsed().as_secs()).filter(|&seconds| seconds > 0);
        figures.extend(seconds.map(|seconds| format!("{seconds} s")));
        figures
    }
}

//! Places the panes, and draws one frame.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use super::app::{App, Overlay, PANES};
use super::gate::Gate;
use super::keymap::{self, Act, Pane, Situation};
use super::panes::status::Status;
use super::panes::{self, Canvas, Panel, chat, draw_rows, help};
use super::text::{Budget, Row, Styled, Window, Wrap};
use super::theme;
use super::transcript::{Activity, Kind};
use crate::plain;

/// Below this the panes become tabs.
const SIDE_BY_SIDE: (u16, u16) = (100, 20);
/// Below this a proposal could not be read, so nothing is drawn but a request for room.
const SMALLEST: (u16, u16) = (24, 9);
const PROMPT_ROWS: u16 = 8;

/// Whether another frame would show more, though nothing has changed.
pub fn draw(frame: &mut Frame, app: &mut App) -> bool {
    // ratatui 0.29 counts a buffer's cells in 16 bits.
    let full = frame.area();
    let area = Rect { height: full.height.min(u16::MAX / full.width.max(1)), ..full };
    let mut canvas = Canvas { buffer: frame.buffer_mut(), budget: Budget::default() };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let rows =
            Styled::new("Window too small", theme::ATTENTION).rows(area.width.into(), Wrap::Words);
        draw_rows(canvas.buffer, area, &rows);
        if app.gate != Gate::Shut {
            app.gate = Gate::Unseen;
        }
        return false;
    }
    let (body, status) = split_bottom(area, 1);
    let tabbed = app.zoomed || area.width < SIDE_BY_SIDE.0 || area.height < SIDE_BY_SIDE.1;
    let caret = if tabbed { tabs(&mut canvas, body, app) } else { columns(&mut canvas, body, app) };

    let situation = app.situation();
    let help_key = keymap::hint(Act::Help, &situation).map(|(key, _)| key).unwrap_or_default();
    let (is_past, mode) = (app.past.is_some(), app.mode);
    Status { transcript: &app.board().transcript, is_past, mode, help_key: &help_key }
        .draw(canvas.buffer, status);
    let below = app.situation_below(true);
    match &mut app.overlay {
        Some(Overlay::Help(scroll)) => {
            help::draw(canvas.buffer, body, &keymap::active(&below), scroll)
        }
        Some(Overlay::Picker(picker)) => picker.draw(canvas.buffer, body),
        None => {}
    }
    let seen = !situation.overlay && !is_past && (!tabbed || app.front == Pane::Diff);
    app.gate.drawn(seen, situation.prompt_empty, Instant::now());
    let unfinished = canvas.budget.ran_out;
    if let Some(caret) = caret.filter(|_| situation.typing) {
        frame.set_cursor_position(caret);
    }
    unfinished
}

fn columns(canvas: &mut Canvas, area: Rect, app: &mut App) -> Option<Position> {
    let left = Rect { width: (u32::from(area.width) * 43 / 100) as u16, ..area };
    let right = Rect { x: left.right(), width: area.width - left.width, ..area };
    let transcript = &app.board().transcript;
    let leads = transcript.review().is_some() || transcript.draft.is_some();
    let share = if leads { 70 } else { 40 };
    let (trace, diff) = split_bottom(right, (u32::from(area.height) * share / 100) as u16);
    let (chat, caret) = prompt(canvas, left, app);
    for (which, place) in PANES.into_iter().zip([chat, trace, diff]) {
        pane(canvas, place, which, app);
    }
    caret
}

fn tabs(canvas: &mut Canvas, area: Rect, app: &mut App) -> Option<Position> {
    let (bar, rest) = split_bottom(area, area.height - 1);
    let mut row = Row::default();
    for which in PANES {
        let waits = which == Pane::Diff && app.gate != Gate::Shut;
        let name = format!("{which:?}{}", if waits { " !" } else { "" });
        row.push_span(match which == app.front {
            true => Span::styled(format!("[{name}]"), theme::SELECTED.patch(theme::STRONG)),
            false => {
                Span::styled(format!(" {name} "), if waits { theme::ATTENTION } else { theme::DIM })
            }
        });
    }
    // The trace is out of sight, so its latest line stands here.
    let transcript = &app.board().transcript;
    let sections = transcript.steps.last().filter(|_| transcript.activity != Activity::Idle);
    let latest = sections.and_then(|step| {
        step.sections
            .iter()
            .rev()
            .find(|it| matches!(it.kind, Kind::Action | Kind::Thought | Kind::Retry))
    });
    if let Some(section) = latest {
        let style = if section.kind == Kind::Action { theme::ACTION } else { theme::THOUGHT };
        let line = Styled::new("  ", theme::TEXT)
            .and(&plain::gist(&section.lines.get(0).text, 600), style);
        row.extend(line.row(usize::from(bar.width).saturating_sub(row.width())).spans);
    }
    draw_rows(canvas.buffer, bar, &[row]);
    let (place, caret) = prompt(canvas, rest, app);
    pane(canvas, place, app.front, app);
    caret
}

fn pane(canvas: &mut Canvas, area: Rect, which: Pane, app: &mut App) {
    let situation = app.situation();
    let mut panel = Panel::new(area, app.focus == which && !situation.typing && !situation.overlay);
    if which == Pane::Chat && app.shows_welcome() {
        return chat::draw(canvas, &panel, &mut app.welcome.0, &mut app.welcome.1);
    }
    let board = app.board();
    match which {
        Pane::Chat => chat::draw(canvas, &panel, &mut board.transcript.chat, &mut board.chat),
        Pane::Trace => board.trace.draw(canvas, &panel, &board.transcript.steps),
        Pane::Diff => {
            let footer = match board.transcript.review() {
                Some(_) if situation.deciding => {
                    panel.border = theme::ATTENTION;
                    let decisions = [
                        Act::Decide(true),
                        Act::Decide(false),
                        Act::DecideAll(true),
                        Act::DecideAll(false),
                        Act::Cancel,
                    ];
                    Some(hints(&decisions, &situation))
                }
                Some(_) => Some(hints(&[Act::Review], &situation)),
                None => None,
            };
            board.diff.draw(canvas, &panel, &mut board.transcript, board.trace.selected, footer);
        }
    }
}

/// Draws the prompt at the bottom of `area`. Gives the rest of `area`, and the caret.
fn prompt(canvas: &mut Canvas, area: Rect, app: &mut App) -> (Rect, Option<Position>) {
    let situation = app.situation();
    let title = match &app.live.transcript.activity {
        _ if app.notice.is_some() => {
            Styled::new(app.notice.as_deref().unwrap_or(""), theme::ATTENTION)
        }
        // While it is about to take the keyboard by itself, this would only flash.
        _ if situation.review_waits && app.gate.deadline().is_none() && app.gate != Gate::Fresh => {
            hints(&[Act::Review], &situation)
        }
        Activity::Paused(next) => Styled::new(&format!("Before {next}: "), theme::ATTENTION)
            .and(hints(&[Act::Continue], &situation).text(), theme::KEY),
        _ if !app.queued.is_empty() => {
            let queued = plain::gist(&app.queued.join(" · "), 300);
            Styled::new("Next: ", theme::ATTENTION).and(&queued, theme::TEXT)
        }
        _ if situation.deciding => Styled::default(),
        _ if situation.in_trace => hints(&[Act::Expand, Act::Cancel, Act::Back], &situation),
        _ if situation.overlay => Styled::default(),
        _ => hints(&[Act::Cancel, Act::Back], &situation),
    };
    if let Some(past) = &app.past {
        let (rest, place) = split_bottom(area, 3);
        let id = past.transcript.id.as_deref().unwrap_or("");
        let panel = Panel::new(place, false);
        let line = Styled::new(&format!("Past session {id}, read only"), theme::HEADING);
        panel.draw(
            canvas.buffer,
            &title,
            &Window { rows: vec![line.row(panel.size().0)], ..Window::default() },
        );
        return (rest, None);
    }
    let layout = app.prompt.lay_out(area.width, (area.height / 4).clamp(1, PROMPT_ROWS).into());
    let (rest, place) = split_bottom(area, layout.rows.len() as u16 + 2);
    (rest, Some(layout.draw(canvas, &Panel::new(place, situation.typing), &title)))
}

fn hints(acts: &[Act], situation: &Situation) -> Styled {
    let found: Vec<_> = acts.iter().filter_map(|&act| keymap::hint(act, situation)).collect();
    panes::hints(found.iter().map(|(key, meaning)| (key.as_str(), *meaning)))
}

fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    let top = Rect { height: area.height - height, ..area };
    (top, Rect { y: top.bottom(), height, ..area })
}

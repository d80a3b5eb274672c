//! Places the panes, and draws one frame.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::app::{App, PANES};
use super::gate::Gate;
use super::hints::{self, fitting};
use super::keymap::{self, Act, ListAct, Pane, View};
use super::panes::status::Status;
use super::panes::{Canvas, Panel, Scene, chat, draw_rows, jobs};
use super::text::{Budget, Row, Styled, Window, Wrap};
use super::theme;
use super::transcript::{Activity, Kind};
use crate::bus::Approve;
use crate::locale::tr;
use crate::plain;

/// Below this the panes become tabs.
const SIDE_BY_SIDE: (u16, u16) = (100, 20);
/// Below this a proposal could not be read, so nothing is drawn but a request for room.
const SMALLEST: (u16, u16) = (24, 9);
/// Below this width the status bar has no room for the mode, and the prompt's border shows it.
const MODE_IN_STATUS: u16 = 120;
const PROMPT_ROWS: u16 = 8;

#[derive(Default)]
pub struct Drawn {
    pub caret: Option<Position>,
    /// Another frame would show more, though nothing has changed.
    pub is_unfinished: bool,
}

pub fn draw(buffer: &mut Buffer, app: &mut App) -> Drawn {
    let drawn = draw_in_dark(buffer, app);
    super::palette::apply(buffer, app.look);
    drawn
}

fn draw_in_dark(buffer: &mut Buffer, app: &mut App) -> Drawn {
    let area = buffer.area;
    let mut canvas = Canvas { buffer, budget: Budget::default() };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let rows =
            Styled::said("Window too small", theme::ATTENTION).rows(area.width.into(), Wrap::Words);
        draw_rows(canvas.buffer, area, &rows);
        if app.gate != Gate::Shut {
            app.gate = Gate::Unseen;
        }
        return Drawn::default();
    }
    let (body, status) = split_bottom(area, 1);
    let body = guide(&mut canvas, body, app);
    app.areas.clear();
    let tabbed = app.zoomed || area.width < SIDE_BY_SIDE.0 || area.height < SIDE_BY_SIDE.1;

    let situation = app.situation();
    let mut caret = match situation.view {
        Some(view) if view != View::Setup => None,
        _ if tabbed => tabs(&mut canvas, body, app),
        _ => columns(&mut canvas, body, app),
    };

    let help_key = keymap::hint(Act::Help, &situation).map(|(key, _)| key).unwrap_or_default();
    let (is_past, in_review) = (app.past.is_some(), app.review.is_some());
    let mode = (area.width >= MODE_IN_STATUS).then(|| mode(app));
    let bar = Status {
        transcript: &app.past.as_ref().unwrap_or(&app.live).transcript,
        jobs: &app.jobs,
        watching: &app.watching,
        is_past,
        in_review,
        mode,
        help_key: &help_key,
    };
    if app.search.is_none() {
        bar.draw(canvas.buffer, status);
    }
    if app.overlay.is_some() {
        let place = match situation.view {
            // It takes the place of the chat and the prompt.
            Some(View::Setup) if tabbed => split_bottom(body, body.height - 1).1,
            Some(View::Setup) => chat_column(body, true),
            _ => body,
        };
        caret = overlay(&mut canvas, place, app);
    }

    let front = app.front;
    let mut drawn = PANES.into_iter().filter(move |&pane| !tabbed || pane == front);
    let is_seeking = drawn.any(|pane| app.scroll(pane).is_some_and(|it| it.is_seeking()));
    let is_found = is_seeking || app.scroll(app.focus).is_some_and(|it| it.found.is_some());
    if let Some(search) = &app.search {
        let pane = app.areas.iter().rfind(|(pane, _)| *pane == app.focus && !situation.overlay);
        search.mark(canvas.buffer, pane.map_or(body, |it| it.1).inner(Margin::new(1, 1)));
        let keys = |width| {
            fitting(
                &[Act::CloseSearch, Act::Seek(1), Act::Seek(-1), Act::SettleSearch],
                &situation,
                width,
            )
        };
        caret = Some(search.draw(canvas.buffer, status, is_found, &keys))
            .filter(|_| !search.is_settled);
    }
    let seen = !situation.overlay && !is_past && (!tabbed || app.front == Pane::Diff);
    app.gate.drawn(seen, situation.prompt_empty, Instant::now());
    Drawn {
        caret: caret.filter(|_| situation.takes_text() || situation.attached),
        is_unfinished: canvas.budget.ran_out || is_seeking,
    }
}

/// Gives the caret.
fn overlay(canvas: &mut Canvas, area: Rect, app: &mut App) -> Option<Position> {
    let (situation, held) = (app.situation(), hints::of_held(app));
    let Some(pane) = app.overlay.as_mut()?.pane() else {
        let panel = jobs::panel(canvas.buffer, area);
        app.fit_terminal(panel.inner().height, panel.inner().width);
        let keys = held.unwrap_or_else(|| hints::of_jobs(&situation));
        return jobs::draw(canvas.buffer, &panel, &app.jobs, &keys);
    };
    let notice = held.or(app.notice.as_ref().map(|notice| Styled::said(notice, theme::ATTENTION)));
    let keys = |width| notice.clone().unwrap_or_else(|| hints::of_view(&situation, width));
    let shown = &app.past.as_ref().unwrap_or(&app.live).transcript;
    pane.draw(canvas, &Scene { area, live: &app.live.transcript, shown, keys: &keys })
}

/// Draws the tour's guidance, if it is the tour. Gives the rest of `area`.
fn guide(canvas: &mut Canvas, area: Rect, app: &mut App) -> Rect {
    let Some((stage, words)) = app.guidance().filter(|_| area.height >= 16) else {
        return area;
    };
    let lead = [
        Span::styled(format!(" {} {stage}/5 ", tr("TOUR")), theme::badge(theme::HEADING)),
        Span::raw(" "),
    ];
    let mut rows =
        Styled::said(&words, theme::STRONG).hanging(&lead, area.width.into(), Wrap::Words);
    rows.resize(2, Row::default());
    let (top, rest) = split_bottom(area, area.height - 2);
    draw_rows(
        canvas.buffer,
        top,
        &Vec::from_iter(rows.into_iter().map(|row| row.style(theme::STATUS))),
    );
    rest
}

/// Above the prompt, at the bottom of `area`.
fn completion(canvas: &mut Canvas, area: Rect, app: &App) {
    let situation = app.situation();
    let keys = |width| {
        fitting(
            &[ListAct::Take, ListAct::TokenBreakdown, ListAct::Leave].map(Act::Completing),
            &situation,
            width,
        )
    };
    app.typing
        .completion
        .iter()
        .filter(|_| situation.completing)
        .for_each(|list| list.draw(canvas.buffer, area, &keys));
}

fn chat_column(area: Rect, is_wide: bool) -> Rect {
    Rect { width: (u32::from(area.width) * if is_wide { 70 } else { 43 } / 100) as u16, ..area }
}

fn columns(canvas: &mut Canvas, area: Rect, app: &mut App) -> Option<Position> {
    let left = chat_column(area, app.situation().view.is_some());
    let right = Rect { x: left.right(), width: area.width - left.width, ..area };
    let leads =
        (app.review.is_some() && app.past.is_none()) || app.board().transcript.preview.is_some();
    let share = if leads {
        70
    } else if app.situation().stop.is_some() {
        50
    } else {
        40
    };
    let (trace, diff) = split_bottom(right, (u32::from(area.height) * share / 100) as u16);
    let (chat, mut caret) = prompt(canvas, left, app);
    for (which, place) in PANES.into_iter().zip([chat, trace, diff]) {
        caret = pane(canvas, place, which, app).or(caret);
    }
    completion(canvas, Rect { width: chat.width.max(80), ..chat }, app);
    caret
}

fn tabs(canvas: &mut Canvas, area: Rect, app: &mut App) -> Option<Position> {
    let (bar, rest) = split_bottom(area, area.height - 1);
    let mut row = Row::default();
    for which in PANES {
        let is_stop = which == Pane::Diff && app.situation().stop.is_some();
        let waits = is_stop || which == Pane::Diff && app.gate != Gate::Shut;
        let name = format!(
            "{}{}",
            tr(&if is_stop { "Stop".into() } else { format!("{which:?}") }),
            if waits { " !" } else { "" }
        );
        let x = row.width() as u16;
        row.push_span(match which == app.front {
            true => Span::styled(format!("[{name}]"), theme::SELECTED.patch(theme::STRONG)),
            false => {
                Span::styled(format!(" {name} "), if waits { theme::ATTENTION } else { theme::DIM })
            }
        });
        app.areas.push((which, Rect { x, width: row.width() as u16 - x, ..bar }));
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
            .and(&plain::one_line(&section.lines().get(0).text, 600), style);
        row.extend(line.row(usize::from(bar.width).saturating_sub(row.width())).spans);
    }
    draw_rows(canvas.buffer, bar, &[row]);
    let (place, caret) = prompt(canvas, rest, app);
    let caret = pane(canvas, place, app.front, app).or(caret);
    completion(canvas, place, app);
    caret
}

/// Gives the caret, if the user is typing in the pane.
fn pane(canvas: &mut Canvas, area: Rect, which: Pane, app: &mut App) -> Option<Position> {
    let (situation, held) = (app.situation(), hints::of_held(app));
    app.areas.push((which, area));
    let mut panel = Panel::new(area, app.focus == which && !situation.typing && !situation.overlay);
    if let Some(review) = app.review.as_mut().filter(|_| which == Pane::Diff && !situation.past) {
        let mut keys = hints::of_review(&situation, panel.size().0);
        if situation.deciding.is_some() {
            panel.border = theme::ATTENTION;
            keys.main = held.unwrap_or(keys.main);
        }
        let thought = app.live.transcript.thought();
        return app.live.diff.draw_review(canvas, &panel, review, &thought, &keys);
    }
    let unsent = &app.live.transcript.unsent();
    if let Some(stop) = unsent.stop.filter(|_| which == Pane::Diff && !situation.past) {
        app.stop.draw(canvas, &panel, stop, unsent, hints::of_stop(&situation, panel.size().0));
        return None;
    }
    let shows_welcome = app.shows_welcome();
    let board = app.past.as_mut().unwrap_or(&mut app.live);
    match which {
        Pane::Chat if shows_welcome => {
            chat::draw(canvas, &panel, &mut app.welcome.0, &mut app.welcome.1)
        }
        Pane::Chat => chat::draw(canvas, &panel, &mut board.transcript.chat, &mut board.chat),
        Pane::Trace => {
            board.trace.draw(canvas, &panel, &board.transcript.steps, &board.transcript.plan)
        }
        Pane::Diff => board.diff.draw(canvas, &panel, &mut board.transcript, board.trace.selected),
    }
    None
}

fn mode(app: &App) -> Styled {
    match app.approve {
        _ if app.plan_mode => {
            Styled::said("plan mode (reads only)", theme::ACCENT.patch(theme::STRONG))
        }
        _ if app.dry_run => Styled::said("dry run", theme::ATTENTION),
        Approve::None => Styled::said("approve: none (asks)", theme::DIM),
        mode => Styled::said(&format!("approve: {} (unasked)", mode.name()), theme::ATTENTION),
    }
}

/// Draws the prompt at the bottom of `area`. Gives the rest of `area`, and the caret.
fn prompt(canvas: &mut Canvas, area: Rect, app: &mut App) -> (Rect, Option<Position>) {
    let situation = app.situation();
    let title = hints::of_prompt(app, usize::from(area.width).saturating_sub(4));
    if let Some(past) = &app.past {
        let (rest, place) = split_bottom(area, 3);
        let id = past.transcript.id.as_deref().unwrap_or("");
        let panel = Panel::new(place, false);
        let line = Styled::said(&format!("Past session {id}, read only"), theme::HEADING);
        panel.draw(
            canvas.buffer,
            &title,
            &Window { rows: vec![line.row(panel.size().0)], ..Window::default() },
        );
        return (rest, None);
    }
    let layout = app.prompt.lay_out(area.width, (area.height / 4).clamp(1, PROMPT_ROWS).into());
    let (rest, place) = split_bottom(area, layout.rows.len() as u16 + 2);
    let panel = Panel::new(place, situation.typing);
    app.areas.insert(0, (Pane::Chat, place));
    let caret = layout.draw(canvas, &panel, &title, "> ");
    if canvas.buffer.area.width < MODE_IN_STATUS {
        panel.footnote(canvas.buffer, &mode(app), 0);
    }
    (rest, Some(caret))
}

fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    let top = Rect { height: area.height - height, ..area };
    (top, Rect { y: top.bottom(), height, ..area })
}

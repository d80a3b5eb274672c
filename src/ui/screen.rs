//! Places the panes, and draws one frame. Drawing only reads the app.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::app::App;
use super::hints::{self, fitting};
use super::keymap::{CompletionAction, KeyAction, Pane};
use super::layer::{Layer, Placement, Scene};
use super::layers::search::Search;
use super::panes::{Canvas, Panel, Seen, draw_rows, split_bottom, split_left};
use super::state::Focus;
use super::state::composer::completer;
use super::text::{Budget, Row, Styled, Wrap};
use super::transcript::{Activity, Kind};
use super::{palette, status_bar, theme};
use crate::locale::tr;
use crate::plain;

/// Below this the panes become tabs.
const SIDE_BY_SIDE: (u16, u16) = (100, 20);
/// Below this a proposal could not be read, so nothing is drawn but a request for room.
const SMALLEST: (u16, u16) = (24, 9);
/// The percentage of the width that a layer in the chat's place takes.
const WIDE_CHAT: u32 = 70;
const PROMPT_ROWS: u16 = 8;

/// Draws a frame, and returns what it showed.
pub fn draw(buffer: &mut Buffer, app: &App) -> Seen {
    let area = buffer.area;
    let mut canvas = Canvas { buffer, budget: Budget::default(), seen: Seen::default() };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let request = Styled::said("Window too small", theme::ATTENTION);
        draw_rows(canvas.buffer, area, &request.rows(area.width.into(), Wrap::Words));
        canvas.seen.is_too_small = true;
    } else {
        canvas.seen.caret = frame(&mut canvas, area, app).filter(|_| app.takes_text());
    }
    palette::apply(canvas.buffer, app.state().look);
    canvas.seen.is_unfinished |= canvas.budget.ran_out;
    canvas.seen
}

// Each function below that returns a position returns that of the caret.

fn frame(canvas: &mut Canvas, area: Rect, app: &App) -> Option<Position> {
    let state = app.state();
    let (body, bottom) = split_bottom(area, 1);
    let body = guide(canvas, body, app);
    let is_tabbed =
        state.layout.is_zoomed() || area.width < SIDE_BY_SIDE.0 || area.height < SIDE_BY_SIDE.1;
    let is_drawn = |pane| !is_tabbed || pane == state.layout.front();
    let placement = app.layers().top().map(Layer::placement);
    let is_chat_wide = placement == Some(Placement::ChatColumn);
    let mut caret = match placement {
        Some(Placement::FullScreen) => None,
        _ if is_tabbed => tabs(canvas, body, app),
        _ => columns(canvas, body, is_chat_wide, app),
    };
    if let Some(top) = app.layers().top() {
        let area = match is_chat_wide {
            true if is_tabbed => split_bottom(body, body.height - 1).1,
            true => split_left(body, WIDE_CHAT).0,
            false => body,
        };
        caret = layer(canvas, area, top, app);
    }
    canvas.seen.shows_diff = placement.is_none() && state.past.is_none() && is_drawn(Pane::Diff);
    let mut drawn = Pane::ALL.into_iter().filter(|&pane| is_drawn(pane));
    let is_seeking = drawn.any(|pane| app.scroll(pane).is_some_and(|scroll| scroll.is_seeking()));
    canvas.seen.is_unfinished = is_seeking;
    match app.search() {
        Some(search) => return search_line(canvas, body, bottom, search, app),
        None => status_bar::draw(canvas.buffer, bottom, app.state(), app.bindings()),
    }
    caret
}

/// Draws the search in `line`, and highlights its matches in the part of `body` that is searched.
fn search_line(
    canvas: &mut Canvas,
    body: Rect,
    line: Rect,
    search: &Search,
    app: &App,
) -> Option<Position> {
    use KeyAction::{CloseSearch, ConfirmSearch, NextMatch};
    let focus = app.state().layout.focus();
    let pane = canvas.seen.areas.iter().rfind(|(pane, _)| *pane == focus && app.focus().is_some());
    search.highlight(canvas.buffer, pane.map_or(body, |(_, area)| *area).inner(Margin::new(1, 1)));
    // A search that is still running may yet find something.
    let is_found =
        canvas.seen.is_unfinished || app.scroll(focus).is_some_and(|scroll| scroll.found.is_some());
    let actions = [CloseSearch, NextMatch(1), NextMatch(-1), ConfirmSearch];
    search.draw(canvas.buffer, line, is_found, &|width| fitting(&actions, app.bindings(), width))
}

fn layer(canvas: &mut Canvas, area: Rect, layer: &dyn Layer, app: &App) -> Option<Position> {
    let notice = app.notice().map(|notice| Styled::said(notice, theme::ATTENTION));
    let (message, keys) = (hints::of_held(app).or(notice), app.bindings());
    let hints = |actions: &[KeyAction], width| {
        message.clone().unwrap_or_else(|| fitting(actions, keys, width))
    };
    layer.draw(canvas, &Scene { area, context: app.state().context(), hints: &hints })
}

/// Draws the tour's guidance, if it is the tour. Returns the rest of `area`.
fn guide(canvas: &mut Canvas, area: Rect, app: &App) -> Rect {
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

/// Draws the completion list at the bottom of `area`.
fn completion(canvas: &mut Canvas, area: Rect, app: &App) {
    use CompletionAction::{Choose, Close, Complete};
    if let Some(list) =
        app.state().composer.completion().filter(|_| app.focus() == Some(Focus::Prompt))
    {
        let actions = [Choose, Complete, Close].map(completer::action);
        list.draw(canvas.buffer, area, &|width| fitting(&actions, app.bindings(), width));
    }
}

fn columns(canvas: &mut Canvas, area: Rect, is_chat_wide: bool, app: &App) -> Option<Position> {
    let state = app.state();
    let (left, right) = split_left(area, if is_chat_wide { WIDE_CHAT } else { 43 });
    let shows_review = state.approvals.current().is_some() && state.past.is_none();
    let share = match state.stop() {
        _ if shows_review || state.shown().transcript.preview.is_some() => 70,
        Some(_) => 50,
        None => 40,
    };
    let (trace, diff) = split_bottom(right, (u32::from(area.height) * share / 100) as u16);
    let (chat, mut caret) = prompt(canvas, left, app);
    for (which, place) in Pane::ALL.into_iter().zip([chat, trace, diff]) {
        caret = pane(canvas, place, which, app).or(caret);
    }
    completion(canvas, Rect { width: chat.width.max(80), ..chat }, app);
    caret
}

fn tabs(canvas: &mut Canvas, area: Rect, app: &App) -> Option<Position> {
    let state = app.state();
    let (bar, rest) = split_bottom(area, area.height - 1);
    let mut row = Row::default();
    for which in Pane::ALL {
        let is_stop = which == Pane::Diff && state.stop().is_some();
        let waits = is_stop || which == Pane::Diff && state.approvals.current().is_some();
        let name = format!(
            "{}{}",
            tr(&if is_stop { "Stop".into() } else { format!("{which:?}") }),
            if waits { " !" } else { "" }
        );
        let x = row.width() as u16;
        row.push_span(match which == state.layout.front() {
            true => Span::styled(format!("[{name}]"), theme::SELECTED.patch(theme::STRONG)),
            false => {
                Span::styled(format!(" {name} "), if waits { theme::ATTENTION } else { theme::DIM })
            }
        });
        canvas.seen.areas.push((which, Rect { x, width: row.width() as u16 - x, ..bar }));
    }
    // The trace is out of sight, so its latest line stands here.
    let transcript = &state.shown().transcript;
    let sections = transcript.steps.last().filter(|_| transcript.activity != Activity::Idle);
    let latest = sections.and_then(|step| {
        step.sections
            .iter()
            .rev()
            .find(|section| matches!(section.kind, Kind::Action | Kind::Thought | Kind::Retry))
    });
    if let Some(section) = latest {
        let style = if section.kind == Kind::Action { theme::ACTION } else { theme::THOUGHT };
        let line = Styled::new("  ", theme::TEXT)
            .and(&plain::one_line(&section.lines().get(0).text, 600), style);
        row.extend(line.row(usize::from(bar.width).saturating_sub(row.width())).spans);
    }
    draw_rows(canvas.buffer, bar, &[row]);
    let (place, caret) = prompt(canvas, rest, app);
    let caret = pane(canvas, place, state.layout.front(), app).or(caret);
    completion(canvas, place, app);
    caret
}

fn pane(canvas: &mut Canvas, area: Rect, which: Pane, app: &App) -> Option<Position> {
    let (state, focus) = (app.state(), app.focus());
    canvas.seen.areas.push((which, area));
    let has_keyboard =
        state.layout.focus() == which && !matches!(focus, None | Some(Focus::Prompt));
    let mut panel = Panel::new(area, has_keyboard);
    let review = state.approvals.current().filter(|_| state.past.is_none());
    match (which, review, state.stop()) {
        (Pane::Diff, Some(review), _) => {
            if focus == Some(Focus::Review) {
                panel.border = theme::ATTENTION;
            }
            let (keys, thought) =
                (hints::of_review(app, panel.size().0), state.live.transcript.thought());
            return state.live.diff().draw_review(canvas, &panel, review, &thought, &keys);
        }
        (Pane::Diff, None, Some(stop)) => {
            let keys = hints::of_stop(app.bindings(), panel.size().0);
            let unsent = &state.live.transcript.unsent();
            state.stop_pane.borrow_mut().draw(canvas, &panel, stop, unsent, keys);
        }
        (Pane::Chat, ..) if state.shows_welcome() => state.welcome.draw(canvas, &panel),
        _ => state.shown().draw(canvas, &panel, which),
    }
    None
}

/// Draws the prompt at the bottom of `area`. Returns the rest of `area`, and the caret.
fn prompt(canvas: &mut Canvas, area: Rect, app: &App) -> (Rect, Option<Position>) {
    let state = app.state();
    let title = hints::of_prompt(app, usize::from(area.width).saturating_sub(4));
    if let Some(past) = &state.past {
        let (rest, place) = split_bottom(area, 3);
        let id = past.transcript.id.as_deref().unwrap_or("");
        let panel = Panel::new(place, false);
        let line = Styled::said(&format!("Past session {id}, read only"), theme::HEADING);
        panel.draw_all(canvas.buffer, &title, vec![line.row(panel.size().0)]);
        return (rest, None);
    }
    let layout =
        state.composer.prompt().lay_out(area.width, (area.height / 4).clamp(1, PROMPT_ROWS).into());
    let (rest, place) = split_bottom(area, layout.rows.len() as u16 + 2);
    let panel = Panel::new(place, app.focus() == Some(Focus::Prompt));
    canvas.seen.areas.push((Pane::Chat, place));
    let caret = layout.draw(canvas, &panel, &title, "> ");
    if canvas.buffer.area.width < status_bar::WIDTH_FOR_MODE {
        panel.footnote(canvas.buffer, &status_bar::mode(state), 0);
    }
    (rest, Some(caret))
}

//! Places the panes, and draws one frame. Drawing only reads the app.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::app::App;
use super::keymap::{CompletionAction, KeyAction, Pane};
use super::layer::{Layer, Placement, Scene};
use super::panes::{Canvas, Panel, Seen, diff, draw_rows, split_bottom, split_left};
use super::room::{self, Room};
use super::state::approvals::Gate;
use super::state::{Focus, State};
use super::text::{Budget, Row, Styled, Wrap};
use super::transcript::{Activity, Kind};
use super::{hints, palette, status_bar, theme};
use crate::locale::t;
use crate::plain;

/// Below this the panes become tabs.
const SIDE_BY_SIDE: (u16, u16) = (100, 20);
/// Below this a proposal could not be read, so nothing is drawn but a request for room.
const SMALLEST: (u16, u16) = (24, 9);
/// The percentage of the width that a layer in the chat's place takes.
const WIDE_CHAT: u32 = 70;
const PROMPT_ROWS: u16 = 8;
/// The height of the prompt while it has one row.
const EMPTY_PROMPT_ROWS: u16 = 3;

/// Draws a frame, and returns what it showed.
pub fn draw(buffer: &mut Buffer, app: &App) -> Seen {
    let area = buffer.area;
    let mut canvas = Canvas { buffer, budget: Budget::default(), seen: Seen::default() };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let request = Styled::new(&t!("screen-too-small"), theme::ATTENTION);
        draw_rows(canvas.buffer, area, &request.rows(area.width.into(), Wrap::Words));
        canvas.seen.is_too_small = true;
    } else {
        canvas.seen.caret = frame(&mut canvas, area, app).filter(|_| app.takes_text());
    }
    palette::apply(canvas.buffer, app.state().look());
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
        let notice = app.notice().map(|notice| Styled::new(notice, theme::ATTENTION));
        let message = hints::of_held(app).or(notice);
        let hints = |actions: &[KeyAction], width| {
            message.clone().unwrap_or_else(|| app.bindings().hints(actions, width))
        };
        caret = top.draw(canvas, &Scene { area, context: state.context(), hints: &hints });
    }
    canvas.seen.shows_diff = placement.is_none() && !state.shows_past() && is_drawn(Pane::Diff);
    let mut drawn = Pane::ALL.into_iter().filter(|&pane| is_drawn(pane));
    let is_seeking = drawn.any(|pane| app.scroll(pane).is_some_and(|scroll| scroll.is_seeking()));
    canvas.seen.is_unfinished = is_seeking;
    let Some(search) = app.search() else {
        status_bar::draw(canvas.buffer, bottom, state, app.bindings());
        return caret;
    };
    let focus = state.layout.focus();
    let pane = canvas.seen.areas.iter().rfind(|(pane, _)| *pane == focus && placement.is_none());
    search.highlight(canvas.buffer, pane.map_or(body, |(_, area)| *area).inner(Margin::new(1, 1)));
    // A search that is still running may yet find something.
    let is_found = is_seeking || app.scroll(focus).is_some_and(|scroll| scroll.found.is_some());
    search.draw(canvas.buffer, bottom, is_found)
}

/// Draws the tour's guidance, if it is the tour. Returns the rest of `area`.
fn guide(canvas: &mut Canvas, area: Rect, app: &App) -> Rect {
    let Some((stage, words)) = app.guidance().filter(|_| area.height >= 16) else { return area };
    let badge =
        Span::styled(format!(" {} ", t!("guide-stage", stage)), theme::badge(theme::HEADING));
    let words = Styled::new(&words, theme::STRONG);
    let (top, rest) = split_bottom(area, area.height - 2);
    canvas.buffer.set_style(top, theme::STATUS);
    let rows = words.hanging(&[badge, Span::raw(" ")], area.width.into(), Wrap::Words);
    draw_rows(canvas.buffer, top, &rows);
    rest
}

/// Draws the completion list at the bottom of `area`.
fn completion(canvas: &mut Canvas, area: Rect, app: &App) {
    use CompletionAction::{Choose, Close, Complete};
    let list = app.state().composer.completion();
    if let Some(list) = list.filter(|_| app.focus() == Some(Focus::Prompt)) {
        let actions = [Choose, Complete, Close].map(KeyAction::Completion);
        list.draw(canvas.buffer, area, &|width| app.bindings().hints(&actions, width));
    }
}

/// Draws the chat and the prompt on the left, and the diff on the right. The trace is above the
/// diff, or under the chat if the diff needs the whole height.
fn columns(canvas: &mut Canvas, area: Rect, is_chat_wide: bool, app: &App) -> Option<Position> {
    let (mut left, mut right) = split_left(area, if is_chat_wide { WIDE_CHAT } else { 43 });
    let (mut room, is_held) = room::in_columns(app.state(), area, right);
    canvas.seen.held = is_held.then_some(room);
    match room {
        Room::Beside(_) if is_chat_wide => room = Room::Below(area.height / 2),
        Room::Beside(width) => {
            left.width = area.width - width;
            right = Rect { x: left.right(), width, ..area };
        }
        Room::Below(_) => {}
    }
    let (above, mut caret) = prompt(canvas, left, app);
    let places = match room {
        Room::Below(rows) => {
            let (trace, diff) = split_bottom(right, rows);
            [above, trace, diff]
        }
        Room::Beside(_) => {
            let (chat, trace) = split_bottom(above, above.height / 2);
            [chat, trace, right]
        }
    };
    for (which, place) in Pane::ALL.into_iter().zip(places) {
        caret = pane(canvas, place, which, app).or(caret);
    }
    completion(canvas, Rect { width: above.width.max(80), ..above }, app);
    caret
}

/// Draws a row of tabs, the pane that is in front, and the prompt.
fn tabs(canvas: &mut Canvas, area: Rect, app: &App) -> Option<Position> {
    let state = app.state();
    let (front, focus) = (state.layout.front(), state.layout.focus());
    let (bar, rest) = split_bottom(area, area.height - 1);
    tab_bar(canvas, bar, state);
    let rows = room::in_tabs(state, split_bottom(rest, EMPTY_PROMPT_ROWS).0);
    let (place, mut caret) = match rows.is_none() && can_spare_prompt(app) {
        true => (rest, None),
        false => prompt(canvas, rest, app),
    };
    let (above, below) = split_bottom(place, rows.unwrap_or(place.height));
    if !above.is_empty() {
        pane(canvas, above, if focus == front { Pane::Chat } else { focus }, app);
    }
    caret = pane(canvas, below, front, app).or(caret);
    completion(canvas, place, app);
    caret
}

/// Whether a review is in front, and the prompt has nothing to show that is worth its rows.
fn can_spare_prompt(app: &App) -> bool {
    let state = app.state();
    let is_unused = state.composer.prompt().is_empty() && state.composer.queued().is_empty();
    let is_coming = matches!(state.approvals.gate(), Gate::Fresh | Gate::OpensAt(_)) && is_unused;
    state.review().is_some()
        && state.layout.front() == Pane::Diff
        && (app.notice().is_none() || hints::notice_in_review(app).is_some())
        && (is_coming || state.focus() == Focus::Review)
}

fn tab_name(state: &State, which: Pane) -> String {
    match (which, state.review()) {
        (Pane::Chat, _) => t!("chat-title"),
        (Pane::Trace, _) => t!("trace-title"),
        (Pane::Diff, Some(review)) => diff::name(review.proposal()),
        (Pane::Diff, None) if state.stop().is_some() => t!("screen-tab-stop"),
        (Pane::Diff, None) => t!("diff-title"),
    }
}

fn tab_bar(canvas: &mut Canvas, bar: Rect, state: &State) {
    let mut row = Row::default();
    for which in Pane::ALL {
        let is_asking = state.stop().is_some() || state.approvals.current().is_some();
        let waits = which == Pane::Diff && is_asking;
        let name = tab_name(state, which) + if waits { " !" } else { "" };
        let x = row.width() as u16;
        let quiet = if waits { theme::ATTENTION } else { theme::DIM };
        row.push_span(match which == state.layout.front() {
            true => Span::styled(format!("[{name}]"), theme::SELECTED.patch(theme::STRONG)),
            false => Span::styled(format!(" {name} "), quiet),
        });
        canvas.seen.areas.push((which, Rect { x, width: row.width() as u16 - x, ..bar }));
    }
    // The trace is out of sight, so its latest line stands here.
    let transcript = state.shown().current();
    let step = transcript.steps.last().filter(|_| transcript.activity != Activity::Idle);
    let step = step.filter(|_| state.review().is_none() || state.layout.front() != Pane::Diff);
    let mut sections = step.into_iter().flat_map(|step| &step.sections);
    let is_shown = |kind| matches!(kind, Kind::Action | Kind::Thought | Kind::Retry);
    if let Some(section) = sections.rfind(|section| is_shown(section.kind)) {
        let style = if section.kind == Kind::Action { theme::ACTION } else { theme::THOUGHT };
        let line = plain::one_line(&section.lines().get(0).text, 600);
        let line = Styled::new("  ", theme::TEXT).and(&line, style);
        row.extend(line.row(usize::from(bar.width).saturating_sub(row.width())).spans);
    }
    draw_rows(canvas.buffer, bar, &[row]);
}

fn pane(canvas: &mut Canvas, area: Rect, which: Pane, app: &App) -> Option<Position> {
    let (state, focus) = (app.state(), app.focus());
    canvas.seen.areas.push((which, area));
    let is_in_pane = !matches!(focus, None | Some(Focus::Prompt));
    let mut panel = Panel::new(area, is_in_pane && state.layout.focus() == which);
    let Some(review) = state.review().filter(|_| which == Pane::Diff) else {
        state.draw_pane(canvas, &panel, which, app.bindings());
        return None;
    };
    if focus == Some(Focus::Review) {
        panel.border = theme::ATTENTION;
    }
    let keys = hints::of_review(app, panel.size().0);
    state.live.diff().draw_review(canvas, &panel, review, &state.live.transcript.thought(), &keys)
}

/// Draws the prompt at the bottom of `area`. Returns the rest of `area`, and the caret.
fn prompt(canvas: &mut Canvas, area: Rect, app: &App) -> (Rect, Option<Position>) {
    let state = app.state();
    let width = usize::from(area.width).saturating_sub(4);
    let mut title = hints::of_prompt(app, width);
    if state.shows_past() {
        let (rest, place) = split_bottom(area, 3);
        let id = state.shown().transcript.id.as_deref().unwrap_or("");
        let panel = Panel::new(place, false);
        let line = Styled::new(&t!("screen-past", id), theme::HEADING);
        panel.draw_all(canvas.buffer, &title, vec![line.row(panel.size().0)]);
        return (rest, None);
    }
    let layout =
        state.composer.prompt().lay_out(area.width, (area.height / 4).clamp(1, PROMPT_ROWS).into());
    let (mut rest, place) = split_bottom(area, layout.height());
    // A notice that is too long for the border gets rows of its own above it.
    if app.notice().is_some() && title.width() > width {
        let rows = std::mem::take(&mut title).rows(width, Wrap::Words);
        let above;
        (rest, above) = split_bottom(rest, rows.len().min((rest.height / 2).into()) as u16);
        draw_rows(canvas.buffer, above.inner(Margin::new(2, 0)), &rows);
    }
    let panel = Panel::new(place, app.focus() == Some(Focus::Prompt));
    canvas.seen.areas.push((Pane::Chat, place));
    let caret = layout.draw(canvas, &panel, &title, "> ");
    if let Some(preparation) = state.agent.preparation {
        panel.footnote(canvas.buffer, &status_bar::preparation(preparation, width), 0);
    } else if canvas.buffer.area.width < status_bar::WIDTH_FOR_MODE {
        panel.footnote(canvas.buffer, &status_bar::mode(state), 0);
    }
    (rest, Some(caret))
}

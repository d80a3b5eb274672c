//! Places the panes, and draws one frame.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::app::{App, Overlay, PANES};
use super::gate::Gate;
use super::keymap::{
    self, Act, BrowseAct, DebugAct, InspectAct, JobAct, ListAct, Pane, ReviewAct, Situation, View,
};
use super::panes::diff::Keys;
use super::panes::status::Status;
use super::panes::{self, Canvas, Panel, chat, comparison, draw_rows, help, jobs};
use super::text::{Budget, Motion, Row, Styled, Window, Wrap};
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

/// Whether another frame would show more, though nothing has changed.
pub fn draw(frame: &mut Frame, app: &mut App) -> bool {
    let unfinished = draw_in_dark(frame, app);
    super::palette::apply(frame.buffer_mut(), app.look);
    unfinished
}

fn draw_in_dark(frame: &mut Frame, app: &mut App) -> bool {
    // ratatui 0.29 counts a buffer's cells in 16 bits.
    let full = frame.area();
    let area = Rect { height: full.height.min(u16::MAX / full.width.max(1)), ..full };
    let mut canvas = Canvas { buffer: frame.buffer_mut(), budget: Budget::default() };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let rows =
            Styled::said("Window too small", theme::ATTENTION).rows(area.width.into(), Wrap::Words);
        draw_rows(canvas.buffer, area, &rows);
        if app.gate != Gate::Shut {
            app.gate = Gate::Unseen;
        }
        return false;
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
    let notice = app.notice.as_ref().map(|notice| Styled::said(notice, theme::ATTENTION));
    let keys = |width| {
        notice.clone().unwrap_or_else(|| fitting(&view_acts(&situation), &situation, width))
    };
    let last_step = app.board().transcript.steps.last().map_or(0, |step| step.number);
    match &mut app.overlay {
        Some(Overlay::Inspector(inspector)) => inspector.draw(&mut canvas, body, last_step, &keys),
        Some(Overlay::Browser(browser)) => {
            caret = Some(browser.draw(&mut canvas, body, app.live.transcript.id.as_deref(), &keys))
        }
        Some(Overlay::Comparison(both, scroll, _)) => {
            comparison::draw(&mut canvas, body, both, scroll, &keys)
        }
        Some(Overlay::Rewriting(rewriting)) => {
            caret = Some(rewriting.draw(&mut canvas, body, &keys))
        }
        Some(Overlay::Help(scroll, below, _)) => {
            let signs =
                [("/", "the commands"), ("@", "attach a file"), ("!", "run a command of your own")];
            let signs = signs
                .into_iter()
                .filter(|_| below.typing)
                .map(|(sign, meaning)| (sign.into(), meaning));
            help::draw(
                canvas.buffer,
                body,
                &Vec::from_iter(signs.chain(keymap::active(below))),
                scroll,
            )
        }
        // It takes the place of the chat and the prompt.
        Some(Overlay::Setup(setup)) => {
            let place = if tabbed {
                split_bottom(body, body.height - 1).1
            } else {
                chat_column(body, true)
            };
            caret = Some(setup.draw(&mut canvas, place, app.live.transcript.model.is_some(), &keys))
        }
        Some(Overlay::Jobs) => {
            let panel = jobs::panel(canvas.buffer, body);
            app.fit_terminal(panel.inner().height, panel.inner().width);
            let acts = [JobAct::Detach, JobAct::Open, JobAct::Attach, JobAct::Stop, JobAct::Stay]
                .map(Act::OnJobs);
            caret = jobs::draw(
                canvas.buffer,
                &panel,
                &app.jobs,
                &hints(&[&acts[..], &[Act::Back]].concat(), &situation),
            );
        }
        Some(Overlay::Menu(menu)) => menu.draw(canvas.buffer, body),
        None => {}
    }
    let is_found = app.scroll(app.focus).is_some_and(|scroll| scroll.found.is_some());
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
    let unfinished = canvas.budget.ran_out;
    if let Some(caret) = caret.filter(|_| {
        situation.typing
            || situation.entering.is_some()
            || situation.attached
            || situation.search.is_some()
            || matches!(situation.view, Some(View::Browser | View::Rewriting | View::Setup))
    }) {
        frame.set_cursor_position(caret);
    }
    unfinished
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
            &[ListAct::Take, ListAct::Fill, ListAct::Leave].map(Act::Completing),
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
        (app.review.is_some() && app.past.is_none()) || app.board().transcript.draft.is_some();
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
            .and(&plain::gist(&section.lines.get(0).text, 600), style);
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
    let situation = app.situation();
    app.areas.push((which, area));
    let mut panel = Panel::new(area, app.focus == which && !situation.typing && !situation.overlay);
    if let Some(review) = app.review.as_mut().filter(|_| which == Pane::Diff && !situation.past) {
        if situation.deciding.is_some() {
            panel.border = theme::ATTENTION;
        }
        let thought = app.live.transcript.thought();
        return app.live.diff.draw_review(
            canvas,
            &panel,
            review,
            &thought,
            &review_keys(&situation, panel.size().0),
        );
    }
    let stop = &app.live.transcript.stop;
    if let Some(halt) = stop.halt.as_ref().filter(|_| which == Pane::Diff && !situation.past) {
        app.stop.draw(canvas, &panel, halt, stop, stop_keys(&situation, panel.size().0));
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

/// As many of each kind as fit in `width`.
fn review_keys(situation: &Situation, width: usize) -> Keys {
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

const GO: [Act; 2] =
    [Act::Debug(DebugAct::Go { stepping: true }), Act::Debug(DebugAct::Go { stepping: false })];

fn stop_keys(situation: &Situation, width: usize) -> [Styled; 2] {
    use DebugAct::*;
    let going =
        [&GO[..], &[Focus, Inspect, Rewind].map(Act::Debug), &[Act::Back, Act::Cancel]].concat();
    let changing = [EditCall, EditObservation, Skip, Again, Note, Model].map(Act::Debug);
    [fitting(&changing, situation, width), fitting(&going, situation, width)]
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
fn fitting(acts: &[Act], situation: &Situation, width: usize) -> Styled {
    let mut rows = (0..=acts.len()).rev().map(|count| hints(&acts[..count], situation));
    rows.find(|row| row.width() <= width).unwrap_or_default()
}

fn mode(app: &App) -> Styled {
    match app.approve {
        _ if app.only_reads => {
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
    let title = match &app.live.transcript.activity {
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
            let queued = plain::gist(&app.queued.join(" · "), 300);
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
            fitting(&acts, &situation, usize::from(area.width).saturating_sub(4))
        }
        _ if situation.overlay => Styled::default(),
        _ => {
            let jobs = (!app.jobs.all.is_empty()).then_some(Act::OnJobs(JobAct::Open));
            let acts = [Act::Cancel, Act::Back, Act::Debug(DebugAct::Pause), GO[1], GO[0]];
            hints(&Vec::from_iter(acts.into_iter().chain(jobs)), &situation)
        }
    };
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

fn hints(acts: &[Act], situation: &Situation) -> Styled {
    let found: Vec<_> = acts.iter().filter_map(|&act| keymap::hint(act, situation)).collect();
    panes::hints(found.iter().map(|(key, meaning)| (key.as_str(), *meaning)))
}

fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    let top = Rect { height: area.height - height, ..area };
    (top, Rect { y: top.bottom(), height, ..area })
}

//! Past sessions: a list that is searched as one types, and a preview of the one that is selected.

use std::cell::RefCell;

use clap::ValueEnum;
use crossterm::event::KeyCode;
use itertools::Itertools;
use ratatui::layout::Position;
use ratatui::style::Style;

use super::{comparison, moved, titled};
use crate::bus::{Digest, Ending, Fate, Filter, Query, QueryResult, Search, SessionSummary};
use crate::locale::{padded, t};
use crate::page::{Block, Body};
use crate::plain;
use crate::ui::keymap::BrowserAction::{self, CancelDelete, Compare, Delete, Resume, Scope};
use crate::ui::keymap::KeyAction::{self, Back, Browser as Own, Confirm};
use crate::ui::keymap::shared::{ENTER, ESC, LIST, TAB};
use crate::ui::keymap::{KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{Canvas, Panel, document, selection, split_bottom, split_left, view};
use crate::ui::text::{Budget, Motion, Row, Scroll, Styled, Window, Wrap, fitted};
use crate::ui::theme;

pub static KEYMAP: Keymap = LIST.extend(&[&[
    bind(&[ENTER], Confirm, "key-open-session"),
    bind(&[control('r')], Own(Resume), "key-resume"),
    bind(&[TAB], Own(BrowserAction::Filter), "key-filter"),
    bind(&[control('p')], Own(Scope), "key-scope"),
    bind(&[control('k')], Own(Compare), "key-compare"),
    bind(&[control('y')], Own(BrowserAction::Copy), "key-copy-id"),
    bind(&[key(KeyCode::Delete), control('x')], Own(Delete), "key-delete-session"),
    bind(&[ESC, control('c'), control('o')], Back, "key-close"),
]]);

#[rustfmt::skip]
pub static DELETING: Keymap = Keymap::new(Letters::Commands, &[&[
    bind(&[letter('y')], Confirm, "key-delete"),
    bind(&[letter('n'), ESC, control('c')], Own(CancelDelete), "key-keep"),
]]);

#[rustfmt::skip]
const HINTS: &[KeyAction] = &[
    Back, Confirm, Own(CancelDelete), Own(Resume), Own(BrowserAction::Filter), Own(Compare),
    Own(Scope), Own(BrowserAction::Copy), Own(Delete),
];

/// The width from which the preview is beside the list and not under it.
const SIDE_BY_SIDE: u16 = 120;
const OUTCOME_WIDTH: usize = 14;

#[derive(Default)]
pub struct Browser {
    field: Prompt,
    everywhere: bool,
    only: Option<Filter>,
    sessions: Vec<SessionSummary>,
    /// The search that `sessions` answers. At first they are a bare listing.
    answered: Option<Search>,
    /// The first listing has been asked for.
    has_asked: bool,
    is_asking: bool,
    selected: usize,
    scroll: RefCell<Scroll>,
    /// The first of two sessions to compare.
    marked: Option<String>,
    /// The session that the user is being asked whether to delete.
    deleting: Option<String>,
}

impl Browser {
    fn search(&self) -> Search {
        let words = plain::one_line(&self.field.text(), 400);
        Search { words, everywhere: self.everywhere, only: self.only }
    }

    fn chosen(&self) -> Option<&SessionSummary> {
        self.sessions.get(self.selected)
    }

    /// Shows the results of `search`, or without one the first listing.
    fn list(&mut self, search: Option<Search>, sessions: Vec<SessionSummary>) {
        // The first search only adds to the listing, in which the user may have moved by now.
        let is_first = self.answered.is_none() && search == Some(Search::default());
        let selected = match self.chosen().filter(|_| is_first) {
            _ if search.is_none() => sessions.iter().position_max_by_key(|session| session.updated),
            kept => kept.and_then(|kept| sessions.iter().position(|session| session.id == kept.id)),
        };
        self.selected = selected.unwrap_or(0);
        self.sessions = sessions;
        self.answered = search;
        self.is_asking = false;
        self.select(Motion::Rows(0));
    }

    fn select(&mut self, motion: Motion) {
        self.selected = moved(self.selected, motion, self.sessions.len());
        self.scroll.get_mut().reveal(self.selected..self.selected + 1);
    }

    /// Marks the session `id`, or compares it with the one that is marked or with its parent.
    fn compare(&mut self, id: String) -> Option<Effect> {
        let parent = self.chosen()?.fork.as_ref().map(|fork| fork.from.clone());
        let Some(marked) = self.marked.take() else {
            self.marked = Some(id);
            let notice =
                if parent.is_some() { t!("browser-mark-fork") } else { t!("browser-mark") };
            return Some(Effect::Notice(notice));
        };
        let other = if marked == id { parent? } else { marked };
        Some(Effect::Ask(Query::Compare(other, id)))
    }

    /// Leads to where the search has found the selected session, if anything was searched for.
    fn select_hit(&self) -> Option<Effect> {
        let words = self.answered.as_ref().map(|search| search.words.trim())?;
        let each = words.split_whitespace().map(String::from);
        // After a fuzzy match the excerpt is the prompt or the path that matched.
        let texts = [words.into()].into_iter().chain(each).chain(self.chosen()?.excerpt.clone());
        (!words.is_empty()).then(|| Effect::SelectHit(texts.collect()))
    }

    fn act(&mut self, action: KeyAction) -> Option<Effect> {
        let id = self.chosen().map(|session| session.id.clone());
        match action {
            Own(BrowserAction::Filter) => {
                let next = self.only.map_or(0, |filter| filter as usize + 1);
                self.only = Filter::value_variants().get(next).copied();
            }
            KeyAction::Move(motion) => self.select(motion),
            Own(Scope) => self.everywhere ^= true,
            Own(Resume) if let Some(imported) = &self.chosen()?.imported => {
                return Some(Effect::Notice(imported.refusal(&id?)));
            }
            Own(Delete) if self.chosen()?.imported.is_some() && self.chosen()?.digest.is_none() => {
                return Some(Effect::Notice(t!("browser-not-imported")));
            }
            Own(Delete) => self.deleting = id,
            Own(CancelDelete) => self.deleting = None,
            Confirm if self.deleting.is_some() => {
                return self.deleting.take().map(Query::Delete).map(Effect::Ask);
            }
            Confirm => return Some(Effect::Ask(Query::Trace(id?))),
            Own(Resume) => return Some(Effect::Resume(id?)),
            Own(BrowserAction::Copy) => return Some(Effect::copy(t!("copy-session-id"), id?)),
            Own(Compare) => return self.compare(id?),
            other => return Some(Effect::Key(other)),
        }
        None
    }

    /// The rows of the session with this index in the list.
    fn entry(&self, index: usize, live: Option<&String>, width: usize) -> Vec<Row> {
        let session @ SessionSummary { id, .. } = &self.sessions[index];
        let (mark, style) = selection(index == self.selected);
        let time = session.local_time();
        let time = &time[if width < 110 { time.len().saturating_sub(11) } else { 0 }..];
        let mut line = Styled::new(mark, theme::KEY);
        let id_column = if width < 80 { String::new() } else { format!("{id}  ") };
        line.push(&format!("{id_column}{time}  "), theme::DIM);
        let (outcome, outcome_style) = outcome(session);
        line.push(&padded(&outcome, OUTCOME_WIDTH), outcome_style);
        let project = session.home.project.rsplit('/').next().unwrap_or("");
        line.push(&(fitted(project, 16) + "  "), theme::ACCENT);
        line.push(&session.branch(), theme::DIM);
        if live == Some(id) {
            line.push(&(t!("browser-open") + " "), theme::GOOD);
        }
        if self.marked.as_ref() == Some(id) {
            line.push(&(t!("browser-marked") + " "), theme::ATTENTION);
        }
        if let Some(imported) = &session.imported {
            line.push(&format!("[{}] ", imported.agent), theme::THOUGHT);
        }
        if let Some(fork) = &session.fork {
            line.push(&(t!("browser-forked", place = fork.place()) + " "), theme::ACCENT);
        }
        let excerpt = |text| Styled::new(&format!("    {text}"), theme::INLINE_CODE);
        let lines = [line.and(&session.task, theme::TEXT)].into_iter();
        let lines = lines.chain(session.excerpt.as_ref().map(excerpt));
        lines.map(|line| line.row(width).style(style)).collect()
    }

    fn draw_list(&self, canvas: &mut Canvas, panel: &Panel, live: Option<&String>) {
        let (width, height) = panel.size();
        let count = self.sessions.len();
        let entry = |index| self.entry(index, live, width);
        let mut window = self.scroll.borrow_mut().window(count, height, entry);
        if count == 0 {
            let words = match &self.answered {
                _ if self.is_asking => t!("layer-looking"),
                Some(search) if *search != Search::default() => t!("browser-no-match"),
                _ => t!("browser-empty"),
            };
            window.rows = Styled::new(&words, theme::DIM).rows(width, Wrap::Words);
        }
        let scope = if self.everywhere { "all" } else { "project" };
        let only = self.only.map(|filter| t!("browser-filter", filter = format!("{filter:?}")));
        let title = Styled::new(&t!("browser-count", count, scope), theme::STRONG)
            .and(&only.unwrap_or_default(), theme::ATTENTION);
        panel.draw(canvas.buffer, &title, &Window { more_below: false, ..window });
    }

    /// The rows of the preview: the selected session's task and facts, and the end of its outline.
    fn preview(&self, (width, height): (usize, usize), budget: &mut Budget) -> Option<Vec<Row>> {
        let session = self.chosen()?;
        let project = self.everywhere.then(|| session.home.project.clone());
        let mut facts = vec![(t!("browser-session"), session.id.clone())];
        facts.extend(project.map(|project| (t!("browser-project"), project)));
        facts.extend(session.fork.iter().map(|fork| (t!("browser-fork"), fork.describe())));
        facts.extend(session.imported.iter().map(|it| (t!("browser-log"), it.file.clone())));
        if let Some(Digest { steps, repairs, errors, changed, .. }) = session.digest.as_deref() {
            facts.push((t!("browser-in-all"), t!("browser-totals", steps, repairs, errors)));
            if !changed.is_empty() {
                facts.push((t!("browser-changed"), plain::join_truncated(changed, 4)));
            }
        }
        let head = Block::new(plain::clip(&session.task, 2 * width), Body::Facts(facts));
        let mut rows = document::rows(&[head], width, budget);
        rows.extend((height > 12).then(Row::default));
        let outline = session.digest.as_ref().map_or(&[][..], |digest| &digest.outline);
        for (step, text) in outline.iter().tail(height.saturating_sub(rows.len())) {
            let line = match step {
                0 => Styled::new(text, theme::ACCENT),
                _ => Styled::new(&format!("{step:3} "), theme::DIM).and(text, theme::TEXT),
            };
            rows.push(line.row(width));
        }
        Some(rows)
    }
}

/// Says in a word or two how `session` came out. That is not known until its whole log is read.
fn outcome(session: &SessionSummary) -> (String, Style) {
    let Some(digest) = &session.digest else { return (String::new(), theme::DIM) };
    let (sign, words, style) = match (digest.ending, digest.changed.len()) {
        _ if let Some(words) = session.fate.and_then(Fate::describe) => {
            ('↶', words, theme::INLINE_CODE)
        }
        (None, _) => ('…', t!("browser-outcome.unfinished"), theme::INLINE_CODE),
        (Some(Ending::Failed), _) => ('✗', t!("browser-outcome.failed"), theme::BAD),
        (Some(Ending::Stopped), _) => ('■', t!("browser-outcome.stopped"), theme::INLINE_CODE),
        (Some(Ending::Cancelled), _) => ('–', t!("browser-outcome.cancelled"), theme::DIM),
        _ if digest.tests.is_some_and(|tests| tests.failed > 0) => {
            ('✗', t!("browser-outcome.tests-fail"), theme::BAD)
        }
        (_, 0) => ('✓', t!("browser-outcome.answered"), theme::GOOD),
        (_, count) => ('✓', t!("count-of-files", count), theme::GOOD),
    };
    (format!("{sign} {words} "), style)
}

impl Layer for Browser {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let area = scene.area;
        let (field, rest) = split_bottom(view(canvas.buffer, area).area, area.height - 3);
        let (list, preview) = match area.width >= SIDE_BY_SIDE {
            true => split_left(rest, 66),
            false => split_bottom(rest, rest.height / 2),
        };
        self.draw_list(canvas, &Panel::new(list, false), scene.context.live.id.as_ref());
        let preview = Panel::new(preview, false);
        let rows = self.preview(preview.size(), &mut canvas.budget).unwrap_or_default();
        preview.draw_all(canvas.buffer, &Styled::new(&t!("browser-preview"), theme::STRONG), rows);
        let question = self.deleting.as_ref().map(|id| t!("browser-delete", id) + " ");
        let question = Styled::new(&question.unwrap_or_default(), theme::ATTENTION);
        let whole = Panel::new(rest, false);
        whole.footnote(canvas.buffer, &question.then((scene.hints)(HINTS, whole.size().0)), 0);
        let title = titled(t!("browser-title"), t!("browser-title.note"));
        Some(self.field.lay_out(area.width, 1).draw(canvas, &Panel::new(field, true), &title, "/ "))
    }

    fn bindings(&self, _: Context) -> KeyContext {
        if self.deleting.is_some() { DELETING.context() } else { KEYMAP.context() }
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        let is_live =
            self.chosen().is_some_and(|chosen| context.live.id.as_ref() == Some(&chosen.id));
        if action == Confirm && is_live && self.deleting.is_none() {
            return [Effect::ReturnToPrompt].into_iter().chain(self.select_hit()).collect();
        }
        self.act(action).into_iter().collect()
    }

    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        // Pasted text is no answer to whether a session is to be deleted.
        self.deleting.take_if(|_| matches!(typed, Typed::Paste(_)));
        if self.deleting.is_none() {
            self.field.type_in(typed);
        }
        Some(Vec::new())
    }

    fn poll(&mut self) -> Option<Effect> {
        let search = self.search();
        if self.is_asking || self.answered.as_ref() == Some(&search) {
            return None;
        }
        self.is_asking = true;
        Some(Effect::Ask(match std::mem::replace(&mut self.has_asked, true) {
            true => Query::Search(search),
            false => Query::Sessions { everywhere: self.everywhere },
        }))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let Response::Query(result) = response else { return Vec::new() };
        match result {
            Ok(QueryResult::Sessions(sessions)) => self.list(None, sessions),
            Ok(QueryResult::Hits(search, sessions)) => self.list(Some(search), sessions),
            Ok(QueryResult::Deleted(id)) => {
                self.sessions.retain(|session| session.id != id);
                self.select(Motion::Rows(0));
                return vec![Effect::Notice(t!("browser-deleted", id))];
            }
            Ok(QueryResult::Trace(events)) => {
                return [Effect::ShowPast(events)].into_iter().chain(self.select_hit()).collect();
            }
            Ok(QueryResult::Comparison(both)) => return vec![comparison::open(both)],
            Ok(_) => {}
            Err(error) => {
                self.answered = Some(self.search());
                self.is_asking = false;
                return vec![Effect::error(&error)];
            }
        }
        Vec::new()
    }
}

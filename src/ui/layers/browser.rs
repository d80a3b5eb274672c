//! Past sessions: a list that is searched as one types, and a preview of the one that is selected.

use std::cell::RefCell;

use crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect};

use super::comparison;
use crate::bus::{Filter, Query, QueryResult, Search, SessionSummary};
use crate::page::{Block, Body};
use crate::plain;
use crate::ui::keymap::BrowserAction::{
    self, CancelDelete, Compare, ConfirmDelete, Delete, Open, Resume, Scope,
};
use crate::ui::keymap::KeyAction::{self, Back, Browser as Own};
use crate::ui::keymap::shared::{ENTER, ESC, LIST, TAB};
use crate::ui::keymap::{KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{Canvas, Panel, document, selection, split_bottom, split_left, view};
use crate::ui::text::{Motion, Row, Scroll, Styled, Window, Wrap};
use crate::ui::theme;

#[rustfmt::skip]
pub static KEYMAP: Keymap = LIST.extend(&[&[
    bind(&[ENTER], Own(Open), "open the session, read only").hint("open"),
    bind(&[control('r')], Own(Resume), "resume the session").hint("resume"),
    bind(&[TAB], Own(BrowserAction::Filter), "filter by errors, repairs or changes").hint("filter"),
    bind(&[control('p')], Own(Scope), "switch between this project and all projects").hint("projects"),
    bind(&[control('k')], Own(Compare), "compare two sessions side by side").hint("compare"),
    bind(&[control('y')], Own(BrowserAction::Copy), "copy the session's id").hint("copy id"),
    bind(&[key(KeyCode::Delete), control('x')], Own(Delete), "delete the session (asks first)").hint("delete"),
    bind(&[ESC, control('c'), control('o')], Back, "close"),
]]);

#[rustfmt::skip]
pub static DELETING: Keymap = Keymap::new(Letters::Commands, &[&[
    bind(&[letter('y')], Own(ConfirmDelete), "delete"),
    bind(&[letter('n'), ESC, control('c')], Own(CancelDelete), "keep"),
]]);

#[rustfmt::skip]
const HINTS: &[KeyAction] = &[
    Back, Own(ConfirmDelete), Own(CancelDelete), Own(Open), Own(Resume), Own(BrowserAction::Filter),
    Own(Compare), Own(Scope), Own(BrowserAction::Copy), Own(Delete),
];

const PAGE: isize = 10;
/// From this width on the preview is beside the list, and below it under it.
const SIDE_BY_SIDE: u16 = 120;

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
        Search {
            words: plain::one_line(&self.field.text(), 400),
            everywhere: self.everywhere,
            only: self.only,
        }
    }

    fn list(&mut self, search: Option<Search>, sessions: Vec<SessionSummary>) {
        // The first search only adds to the listing, in which the user may have moved by now.
        let kept =
            self.chosen().filter(|_| self.answered.is_none() && search == Some(Search::default()));
        let latest = sessions
            .iter()
            .enumerate()
            .max_by_key(|(_, session)| session.updated)
            .filter(|_| search.is_none());
        self.selected = kept
            .and_then(|kept| sessions.iter().position(|session| session.id == kept.id))
            .or(latest.map(|(at, _)| at))
            .unwrap_or(0);
        self.sessions = sessions;
        self.answered = search;
        self.is_asking = false;
        self.select(0);
    }

    fn select(&mut self, by: isize) {
        let last = self.sessions.len().saturating_sub(1);
        self.selected = self.selected.saturating_add_signed(by).min(last);
        self.scroll.get_mut().reveal(self.selected..self.selected + 1);
    }

    /// Marks the selected session, or compares it with the one that is marked or with its source.
    fn compare(&mut self) -> Option<Effect> {
        let session = self.sessions.get(self.selected)?;
        let source = session.fork.as_ref().map(|fork| fork.from.clone());
        let Some(marked) = self.marked.take() else {
            self.marked = Some(session.id.clone());
            let again = source.map_or("", |_| ", or here to compare with its parent");
            return Some(Effect::Notice(format!("Now press Ctrl+K on the other session{again}.")));
        };
        let other = Some(marked).filter(|marked| *marked != session.id).or(source)?;
        Some(Effect::Ask(Query::Compare(other, session.id.clone())))
    }

    fn act(&mut self, action: BrowserAction, live: Option<&String>) -> Option<Effect> {
        let id = self.chosen().map(|session| session.id.clone());
        match action {
            BrowserAction::Filter => self.next_filter(),
            Scope => self.everywhere ^= true,
            Delete => self.deleting = id,
            CancelDelete => self.deleting = None,
            ConfirmDelete => return Some(Effect::Ask(Query::Delete(self.deleting.take()?))),
            Open if id.is_some() && id.as_ref() == live => return Some(Effect::ReturnToPrompt),
            Open => return Some(Effect::Ask(Query::Trace(id?))),
            Resume => return Some(Effect::Resume(id?)),
            BrowserAction::Copy => return Some(Effect::copy("the session's id", id?)),
            Compare => return self.compare(),
        }
        None
    }

    fn next_filter(&mut self) {
        self.only = match self.only {
            None => Some(Filter::Errors),
            Some(Filter::Errors) => Some(Filter::Repairs),
            Some(Filter::Repairs) => Some(Filter::Changes),
            Some(Filter::Changes) => None,
        };
    }

    fn chosen(&self) -> Option<&SessionSummary> {
        self.sessions.get(self.selected)
    }

    fn draw_list(&self, canvas: &mut Canvas, panel: &Panel, live: Option<&str>) {
        let (width, height) = panel.size();
        let mut window = self.scroll.borrow_mut().window(self.sessions.len(), height, |index| {
            let session = &self.sessions[index];
            let (mark, style) = selection(index == self.selected);
            let time = session.local_time();
            let time = &time[if width < 90 { time.len().saturating_sub(11) } else { 0 }..];
            let is_marked = self.marked.as_ref() == Some(&session.id);
            let source = session.fork.as_ref().map(|fork| format!("from {}: ", fork.place()));
            let line = Styled::new(mark, theme::KEY)
                .and(&format!("{}  {time}  {}", session.id, session.branch()), theme::DIM)
                .say(if live == Some(&session.id) { "(open) " } else { "" }, theme::GOOD)
                .say(if is_marked { "(to compare) " } else { "" }, theme::ATTENTION)
                .say(&source.unwrap_or_default(), theme::ACCENT)
                .and(&session.task, theme::TEXT);
            let excerpt = session.excerpt.iter().map(|excerpt| {
                Styled::new(&format!("    {excerpt}"), theme::INLINE_CODE).row(width)
            });
            [line.row(width)].into_iter().chain(excerpt).map(|row| row.style(style)).collect()
        });
        if self.sessions.is_empty() {
            let words = match &self.answered {
                _ if self.is_asking => "Looking…",
                Some(search) if *search != Search::default() => "No session matches.",
                _ => "No sessions in this project yet.",
            };
            window.rows = Styled::said(words, theme::DIM).rows(width, Wrap::Words);
        }
        let scope = if self.everywhere { "all projects" } else { "this project" };
        let only =
            self.only.map(|filter| format!(", with {filter:?}").to_lowercase()).unwrap_or_default();
        let title = Styled::said(&format!("{} in {scope}", self.sessions.len()), theme::STRONG)
            .say(&only, theme::ATTENTION);
        panel.draw(canvas.buffer, &title, &Window { more_below: false, ..window });
    }

    fn draw_preview(&self, canvas: &mut Canvas, panel: &Panel) {
        let (width, height) = panel.size();
        let mut rows = Vec::new();
        if let Some(session) = self.chosen() {
            let mut facts =
                Vec::from_iter(self.everywhere.then(|| ("Project", session.home.project.clone())));
            facts.extend(session.fork.iter().map(|fork| ("Fork", fork.describe())));
            if let Some(digest) = &session.digest {
                let counts =
                    [(digest.steps, "step"), (digest.repairs, "repair"), (digest.errors, "error")];
                facts.push((
                    "In all",
                    counts.map(|(count, noun)| plain::counted(count as usize, noun)).join(", "),
                ));
                facts.extend(
                    (!digest.changed.is_empty())
                        .then(|| ("Changed", plain::join_truncated(&digest.changed, 4))),
                );
            }
            let facts =
                Body::Facts(facts.into_iter().map(|(name, value)| (name.into(), value)).collect());
            rows = document::rows(
                &[Block::new(plain::clip(&session.task, 2 * width), facts)],
                width,
                &mut canvas.budget,
            );
            rows.extend((height > 12).then(Row::default));
            let outline = session.digest.as_ref().map_or(&[][..], |digest| &digest.outline);
            for (step, line) in
                &outline[outline.len().saturating_sub(height.saturating_sub(rows.len()))..]
            {
                rows.push(match step {
                    0 => Styled::new(line, theme::ACCENT).row(width),
                    _ => Styled::new(&format!("{step:3} "), theme::DIM)
                        .and(line, theme::TEXT)
                        .row(width),
                });
            }
        }
        panel.draw_all(canvas.buffer, &Styled::said("Preview", theme::STRONG), rows);
    }
}

impl Layer for Browser {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (area, live) = (scene.area, scene.context.live.id.as_deref());
        let field = view(canvas.buffer, Rect { height: 3, ..area });
        let rest = Rect { y: area.y + 3, height: area.height - 3, ..area };
        view(canvas.buffer, rest);
        let (list, preview) = match area.width >= SIDE_BY_SIDE {
            true => split_left(rest, 60),
            false => split_bottom(rest, rest.height / 2),
        };
        self.draw_list(canvas, &Panel::new(list, false), live);
        self.draw_preview(canvas, &Panel::new(preview, false));
        let (whole, room) = (Panel::new(rest, false), usize::from(rest.width).saturating_sub(4));
        let question = self
            .deleting
            .as_ref()
            .map(|id| Styled::said(&format!("Delete session {id}? "), theme::ATTENTION));
        whole.footnote(
            canvas.buffer,
            &question.unwrap_or_default().then((scene.hints)(HINTS, room)),
            0,
        );
        let title = Styled::said("Sessions", theme::STRONG)
            .say("  type to search tasks, files and traces", theme::DIM);
        Some(self.field.lay_out(area.width, 1).draw(canvas, &field, &title, "/ "))
    }

    fn bindings(&self, _: Context) -> KeyContext {
        if self.deleting.is_some() { DELETING.context() } else { KEYMAP.context() }
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        match action {
            Own(action) => self.act(action, context.live.id.as_ref()).into_iter().collect(),
            other => vec![Effect::Key(other)],
        }
    }

    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        // Pasted text is no answer to whether a session is to be deleted.
        self.deleting.take_if(|_| matches!(typed, Typed::Paste(_)));
        if self.deleting.is_none() {
            self.field.type_in(typed);
        }
        Some(Vec::new())
    }

    fn shift(&mut self, motion: Motion, _: Context) {
        self.select(match motion {
            Motion::Rows(rows) => rows,
            Motion::Pages(pages) => pages * PAGE,
            Motion::Top => isize::MIN,
            Motion::Bottom => isize::MAX,
        });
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
        let Response::Query(result) = response else {
            return Vec::new();
        };
        match result {
            Ok(QueryResult::Sessions(sessions)) => self.list(None, sessions),
            Ok(QueryResult::Hits(search, sessions)) => self.list(Some(search), sessions),
            Ok(QueryResult::Deleted(id)) => {
                self.sessions.retain(|session| session.id != id);
                self.select(0);
                return vec![Effect::Notice(format!("Deleted session {id}."))];
            }
            Ok(QueryResult::Trace(events)) => return vec![Effect::ShowPast(events)],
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

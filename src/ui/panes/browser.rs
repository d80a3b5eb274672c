//! Past sessions: a list that is searched as one types, and a preview of the one that is selected.

use ratatui::layout::{Position, Rect};

use super::prompt::Prompt;
use super::{Canvas, Overlaid, Panel, Scene, document, view};
use crate::bus::{Block, Body, Filter, Query, Search, SessionSummary};
use crate::plain;
use crate::ui::text::{Motion, Row, Scroll, Styled, Window, Wrap};
use crate::ui::theme;

const PAGE: isize = 10;
/// From this width on the preview is beside the list, and below it under it.
const SIDE_BY_SIDE: u16 = 120;

pub struct Browser {
    pub field: Prompt,
    everywhere: bool,
    only: Option<Filter>,
    sessions: Vec<SessionSummary>,
    /// The search that `sessions` answers. At first they are a bare listing.
    answered: Option<Search>,
    is_asking: bool,
    selected: usize,
    scroll: Scroll,
    /// The first of two to compare.
    pub marked: Option<String>,
    /// The user is being asked whether to delete this one.
    pub doomed: Option<String>,
}

impl Browser {
    /// With the query that fills it.
    pub fn open() -> (Self, Query) {
        let (field, everywhere, only, sessions, answered, selected, marked, doomed) =
            Default::default();
        let browser = Self {
            field,
            everywhere,
            only,
            sessions,
            answered,
            is_asking: true,
            selected,
            scroll: Scroll::from_top(),
            marked,
            doomed,
        };
        (browser, Query::Sessions { everywhere })
    }

    fn search(&self) -> Search {
        Search {
            words: plain::one_line(&self.field.text(), 400),
            everywhere: self.everywhere,
            only: self.only,
        }
    }

    /// What to ask for now, if anything.
    pub fn want(&mut self) -> Option<Query> {
        let search = Some(self.search())
            .filter(|it| !self.is_asking && self.answered.as_ref() != Some(it))?;
        self.is_asking = true;
        Some(Query::Search(search))
    }

    pub fn list(&mut self, search: Option<Search>, sessions: Vec<SessionSummary>) {
        // The first search only adds to the listing, in which the user may have moved by now.
        let kept =
            self.chosen().filter(|_| self.answered.is_none() && search == Some(Search::default()));
        let latest = sessions
            .iter()
            .enumerate()
            .max_by_key(|(_, it)| it.updated)
            .filter(|_| search.is_none());
        self.selected = kept
            .and_then(|kept| sessions.iter().position(|it| it.id == kept.id))
            .or(latest.map(|(at, _)| at))
            .unwrap_or(0);
        (self.sessions, self.answered, self.is_asking) = (sessions, search, false);
        self.shift(Motion::Rows(0));
    }

    pub fn fail(&mut self) {
        (self.answered, self.is_asking) = (Some(self.search()), false);
    }

    pub fn remove(&mut self, id: &str) {
        self.sessions.retain(|session| session.id != id);
        self.shift(Motion::Rows(0));
    }

    pub fn next_filter(&mut self) {
        self.only = match self.only {
            None => Some(Filter::Errors),
            Some(Filter::Errors) => Some(Filter::Repairs),
            Some(Filter::Repairs) => Some(Filter::Changes),
            Some(Filter::Changes) => None,
        };
    }

    pub fn switch_scope(&mut self) {
        self.everywhere ^= true;
    }

    pub fn chosen(&self) -> Option<&SessionSummary> {
        self.sessions.get(self.selected)
    }

    fn draw_list(&mut self, canvas: &mut Canvas, panel: &Panel, live: Option<&str>) {
        let (width, height) = panel.size();
        let mut window = self.scroll.window(self.sessions.len(), height, |index| {
            let session = &self.sessions[index];
            let (mark, style) = if index == self.selected {
                ("▸ ", theme::SELECTED)
            } else {
                ("  ", theme::TEXT)
            };
            let time = session.local_time();
            let line = Styled::new(mark, theme::KEY)
                .and(
                    &format!(
                        "{}  {}  {}",
                        session.id,
                        &time[if width < 90 { time.len().saturating_sub(11) } else { 0 }..],
                        session.branch()
                    ),
                    theme::DIM,
                )
                .say(if live == Some(&session.id) { "(open) " } else { "" }, theme::GOOD)
                .say(
                    if self.marked.as_ref() == Some(&session.id) { "(to compare) " } else { "" },
                    theme::ATTENTION,
                )
                .say(
                    &session
                        .fork
                        .as_ref()
                        .map(|fork| format!("from {}: ", fork.place()))
                        .unwrap_or_default(),
                    theme::ACCENT,
                )
                .and(&session.task, theme::TEXT);
            let excerpt = session
                .excerpt
                .iter()
                .map(|it| Styled::new(&format!("    {it}"), theme::INLINE_CODE).row(width));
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
        let only = self.only.map(|it| format!(", with {it:?}").to_lowercase()).unwrap_or_default();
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
            let facts = Body::Capabilities(
                facts.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            );
            rows = document::rows(
                &[Block::new(plain::clip(&session.task, 2 * width), facts)],
                width,
                &mut canvas.budget,
            );
            rows.extend((height > 12).then(Row::default));
            let outline = session.digest.as_ref().map_or(&[][..], |it| &it.outline);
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
        panel.draw(
            canvas.buffer,
            &Styled::said("Preview", theme::STRONG),
            &Window { rows, ..Window::default() },
        );
    }
}

impl Overlaid for Browser {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let &Scene { area, keys, .. } = scene;
        let live = scene.live.id.as_deref();
        let field = view(canvas.buffer, Rect { height: 3, ..area });
        let rest = Rect { y: area.y + 3, height: area.height - 3, ..area };
        view(canvas.buffer, rest);
        let (list, preview) = match area.width >= SIDE_BY_SIDE {
            true => {
                let width = (u32::from(rest.width) * 3 / 5) as u16;
                (
                    Rect { width, ..rest },
                    Rect { x: rest.x + width, width: rest.width - width, ..rest },
                )
            }
            false => {
                let height = rest.height.div_ceil(2);
                (
                    Rect { height, ..rest },
                    Rect { y: rest.y + height, height: rest.height - height, ..rest },
                )
            }
        };
        self.draw_list(canvas, &Panel::new(list, false), live);
        self.draw_preview(canvas, &Panel::new(preview, false));
        let (whole, room) = (Panel::new(rest, false), usize::from(rest.width).saturating_sub(4));
        let question = self
            .doomed
            .as_ref()
            .map(|id| Styled::said(&format!("Delete session {id}? "), theme::ATTENTION));
        whole.footnote(canvas.buffer, &question.unwrap_or_default().then(keys(room)), 0);
        let title = Styled::said("Sessions", theme::STRONG)
            .say("  type to search tasks, files and traces", theme::DIM);
        Some(self.field.lay_out(area.width, 1).draw(canvas, &field, &title, "/ "))
    }

    fn shift(&mut self, motion: Motion) {
        let by = match motion {
            Motion::Rows(rows) => rows,
            Motion::Pages(pages) => pages * PAGE,
            Motion::Top => isize::MIN,
            Motion::Bottom => isize::MAX,
        };
        self.selected =
            self.selected.saturating_add_signed(by).min(self.sessions.len().saturating_sub(1));
        self.scroll.reveal(self.selected..self.selected + 1);
    }

    fn field(&mut self) -> Option<&mut Prompt> {
        self.doomed.is_none().then_some(&mut self.field)
    }
}

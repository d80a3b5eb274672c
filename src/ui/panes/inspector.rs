//! One step in depth, a page at a time. What it shows is read from the log.

use ratatui::layout::Position;

use super::document::Document;
use super::{Canvas, Overlaid, Scene, view};
use crate::bus::{Block, Delta, Page, Place};
use crate::ui::text::{Row, Scroll, Styled};
use crate::ui::theme;

pub struct Inspector {
    pub place: Place,
    pub document: Document,
    /// Whose blocks `document` has.
    shown: Option<Place>,
    /// A query is out. No other is sent until that is answered.
    is_asking: bool,
    /// The log has grown since the latest query.
    is_stale: bool,
}

impl Inspector {
    pub fn new(place: Place) -> Self {
        Self {
            place,
            document: Document::default(),
            shown: None,
            is_asking: false,
            is_stale: false,
        }
    }

    pub fn turn_page(&mut self, by: isize) {
        let index = (self.place.page as isize + by).rem_euclid(Page::ALL.len() as isize);
        self.place.page = Page::ALL[index as usize];
    }

    pub fn outdate(&mut self) {
        self.is_stale = true;
    }

    /// What to ask for now, if anything.
    pub fn want(&mut self) -> Option<Place> {
        let wants = !self.is_asking && (self.is_stale || self.shown.as_ref() != Some(&self.place));
        if wants {
            (self.is_asking, self.is_stale) = (true, false);
        }
        wants.then(|| self.place.clone())
    }

    pub fn show(&mut self, place: Place, blocks: Vec<Block>) {
        if self.shown.replace(place.clone()) != Some(place) {
            self.document = Document::default();
        }
        self.document.fill(blocks);
        self.is_asking = false;
    }

    /// The reply to this step as it arrives, which the log does not have yet.
    pub fn stream(&mut self, delta: &Delta) {
        match (delta, self.place.page) {
            (Delta::Thought(text), Page::Step | Page::Reply) => {
                self.document.stream("Thinking, so far", text)
            }
            (Delta::Text(text) | Delta::PreviewText(_, text), Page::Step | Page::Reply) => {
                self.document.stream("Reply, so far", text)
            }
            _ => {}
        }
    }
}

impl Overlaid for Inspector {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let &Scene { area, keys, .. } = scene;
        let last = scene.shown.steps.last().map_or(0, |step| step.number);
        let panel = view(canvas.buffer, area);
        let (width, height) = panel.size();
        let mut tabs = Styled::default();
        for (number, page) in (1..).zip(Page::ALL) {
            let gap = if width >= 90 { "  " } else { "" };
            tabs = match page == self.place.page {
                true => tabs.and(
                    &format!("[{number} {}]", crate::locale::tr(&format!("{page:?}"))),
                    theme::SELECTED.patch(theme::STRONG),
                ),
                false if width < 74 => tabs.and(&format!(" {number} "), theme::KEY),
                false => tabs
                    .and(&format!(" {number}"), theme::KEY)
                    .say(&format!(" {page:?}"), theme::DIM)
                    .and(
                        if page as usize + 1 == self.place.page as usize || !gap.is_empty() {
                            " "
                        } else {
                            ""
                        },
                        theme::TEXT,
                    ),
            }
            .and(gap, theme::TEXT);
        }
        let mut window =
            self.document.window((width, height.saturating_sub(2)), true, &mut canvas.budget);
        window.rows.splice(..0, [tabs.row(width), Row::default()]);
        let title = Styled::said(&format!("Step {} of {last}", self.place.step), theme::STRONG)
            .say(&format!("  session {}", self.place.session), theme::DIM);
        panel.draw(canvas.buffer, &title, &window);
        panel.footnote(canvas.buffer, &keys(width.saturating_sub(9)), 9);
        None
    }

    fn scroll(&mut self) -> Option<&mut Scroll> {
        Some(&mut self.document.scroll)
    }
}

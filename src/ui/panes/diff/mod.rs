//! The diff pane. It shows the change or command that waits for a decision, the change that is being
//! written, or an earlier one.

mod errors;
mod files;
mod header;
mod marks;
mod need;
mod rows;

pub use header::name;
pub use need::Need;

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use super::prompt::Layout;
use super::{Canvas, Panel, draw_rows, split_bottom};
use crate::bus::{CONTEXT, Fate, FileChange};
use crate::locale::{self, Language, t};
use crate::timeline::Proposed;
use crate::ui::review::{Entry, Purpose, Review};
use crate::ui::text::{Scroll, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{DiffLayout, Transcript, View};

/// The numbers of context lines that the user can choose from.
const CONTEXTS: [usize; 6] = [0, CONTEXT, 10, 30, 100, usize::MAX];

/// What the pane shows. The layout is built again when this changes.
#[derive(PartialEq)]
enum Source {
    Preview,
    /// The proposals of a step: the id and the state of each, and how many changes followed it.
    Step(Vec<(u64, String, usize)>),
    Review {
        revision: usize,
        page: usize,
    },
}

#[derive(Default)]
pub struct DiffPane {
    view: View,
    /// What `layout` was built from, and in which language.
    source: Option<(Source, Language)>,
    layout: DiffLayout,
    pub scroll: Scroll,
    /// The part of the review that was last brought into view, and whether text was being typed.
    shown_part: Option<(usize, bool)>,
    /// A width, and the rows that `layout` takes at it.
    measured: Option<(usize, usize)>,
    /// The rows of `layout` that the latest frame showed.
    in_view: std::ops::Range<usize>,
}

/// The hints for the keys of a review: those that decide, and the others.
#[derive(Default)]
pub struct Keys {
    pub main: Styled,
    pub more: Styled,
    /// The key that turns on the language server that is on offer.
    pub server: Styled,
}

impl DiffPane {
    /// Drops the cached layout and the scroll position, and keeps the user's view settings.
    pub fn reset(&mut self) {
        *self = Self { view: self.view, ..Self::default() };
    }

    pub fn view(&self) -> View {
        self.view
    }

    pub fn set_view(&mut self, view: View) {
        if self.view != view {
            *self = Self { view, ..Self::default() };
        }
    }

    pub fn switch_sides(&mut self) {
        self.set_view(View { side_by_side: !self.view.side_by_side, ..self.view });
    }

    /// Shows more lines of context, or fewer if `by` is negative.
    pub fn widen(&mut self, by: isize) {
        let now = CONTEXTS.partition_point(|&context| context < self.view.context);
        self.view.context = CONTEXTS[now.saturating_add_signed(by).min(CONTEXTS.len() - 1)];
        self.reset();
    }

    /// The file and the number of the first changed line in view, and whether that counts in the new version.
    /// In a review it is of the part that is being decided.
    pub fn line_in_view(&self, is_review: bool) -> Option<(FileChange, usize, bool)> {
        let part =
            self.shown_part.filter(|_| is_review).and_then(|(part, _)| self.layout.rows_of(part));
        let first = part.map_or(self.in_view.start, |rows| rows.start.max(self.in_view.start));
        self.layout.changed_line(first, !is_review)
    }

    /// Notes what the pane shows. Returns whether the layout has to be built again.
    fn switch_source(&mut self, source: Source) -> bool {
        let source = Some((source, locale::language()));
        let is_new = self.source != source;
        if is_new {
            *self = Self { view: self.view, source, ..Self::default() };
        }
        is_new
    }

    /// Builds the layout of a step's proposals, if they have changed.
    fn show_step(&mut self, shown: &[&Proposed]) {
        let states = shown.iter().map(|one| (one.id, one.state(), one.side_effects().count()));
        if self.switch_source(Source::Step(states.collect())) {
            self.layout = DiffLayout::of_step(shown, self.view);
        }
    }

    /// Draws the preview, or else the proposals of `entry`, which is the one selected in the trace.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        transcript: &Transcript,
        entry: Option<usize>,
    ) {
        let (width, height) = panel.size();
        let mut title = panel.title(&t!("diff-title"));
        let (layout, placeholder) = if let Some(preview) = &transcript.preview {
            if self.switch_source(Source::Preview) {
                self.scroll = Scroll::following();
            }
            title = title
                .beside(&preview.path, theme::STRONG)
                .beside(&format!("+{}", preview.added), theme::GOOD)
                .beside(&t!("diff-writing"), theme::THOUGHT);
            (&preview.layout, String::new())
        } else {
            let shown = transcript.proposals(entry);
            self.show_step(&shown);
            let is_undone = |proposed: &&Proposed| proposed.fate == Some(Fate::Undone);
            if let [only] = shown[..] {
                let subject = header::subject(&only.proposal, ("", false), width);
                title = panel.title(&name(&only.proposal)).then(subject);
                let style = if is_undone(&only) { theme::ATTENTION } else { theme::ACCENT };
                title = title.beside(&only.state(), style);
            } else if shown.iter().any(is_undone) {
                title = title.beside(
                    &Fate::of(shown.iter().filter_map(|one| one.fate))
                        .and_then(Fate::describe)
                        .unwrap_or_default(),
                    theme::ATTENTION,
                );
            }
            (&self.layout, if entry.is_some() { t!("diff-no-change") } else { t!("diff-empty") })
        };
        let mut window = self.scroll.window(layout.rows.len(), height, |index| {
            rows::lay_out(layout, index, None, width, &mut canvas.budget)
        });
        self.in_view = window.items.clone();
        if layout.rows.is_empty() {
            window.rows = Styled::new(&placeholder, theme::DIM).rows(width, Wrap::Words);
        }
        panel.draw(canvas.buffer, &title, &window);
    }

    /// Builds the layout of `review` if it has changed, and scrolls to a part that has become current.
    fn follow(&mut self, review: &Review) {
        let mut files = review.change().into_iter().flat_map(|change| change.shown());
        let position = files.position(|(file, _)| file == review.part().file);
        let page = position.unwrap_or(0) / DiffLayout::FILES_PER_PAGE;
        if self.switch_source(Source::Review { revision: review.revision(), page }) {
            self.layout = DiffLayout::of_review(review.proposal(), page, self.view);
        }
        let now = (review.current(), review.entry().is_some());
        if self.shown_part.replace(now) != Some(now)
            && let Some(rows) = self.layout.rows_of(review.current())
        {
            self.scroll.reveal(rows);
        }
    }

    /// Draws a review. Returns the caret, if the user is typing in it.
    pub fn draw_review(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        review: &Review,
        thought: &str,
        keys: &Keys,
    ) -> Option<Position> {
        self.follow(review);
        let (inner, (width, height)) = (panel.inner(), panel.size());
        let most_typed = (height.saturating_sub(3) * 3 / 5).max(1);
        let entry = review.entry();
        let typed = entry.map(|entry| entry.field.lay_out(inner.width + 2, most_typed));
        let height = height.saturating_sub(typed.as_ref().map_or(0, Layout::height).into());
        let header =
            header::rows(review, thought, &keys.server, self.layout.rows.len(), (width, height));
        let room = height.saturating_sub(header.len() + 1);
        let mut window = self.scroll.window(self.layout.rows.len(), room, |index| {
            rows::lay_out(&self.layout, index, Some(review), width, &mut canvas.budget)
        });
        self.in_view = window.items.clone();

        // A key must decide only what is in view, so a part that is scrolled away stops being current.
        let nearest = self.layout.nearest_part(window.items.clone(), review.current());
        if nearest != review.current() && entry.is_none() {
            self.shown_part = Some((nearest, false));
            canvas.seen.nearest_part = Some(nearest);
            canvas.budget.ran_out = true;
        }
        window.rows.splice(..0, header);
        panel.draw(canvas.buffer, &header::review_title(panel, review), &window);
        panel.footnote(canvas.buffer, &keys.more, if window.more_below { 9 } else { 0 });

        let footer = inner.rows().next_back()?;
        let footer = Rect { x: footer.x - 1, width: footer.width + 2, ..footer };
        let mut hints = keys.main.row(width).style(theme::SELECTED);
        hints.spans.insert(0, Span::raw(" "));
        draw_rows(canvas.buffer, footer, &[hints]);
        let above = Rect { y: panel.area.y, height: footer.y - panel.area.y, ..footer };
        Some(draw_entry(canvas, above, entry?, typed?))
    }
}

/// Draws the box in which the user types about a part, at the bottom of `area`. Returns the caret.
fn draw_entry(canvas: &mut Canvas, area: Rect, entry: &Entry, typed: Layout) -> Position {
    let (purpose, lead) = match entry.purpose {
        Purpose::Comment => (t!("diff-entry-comment"), "> "),
        Purpose::Hunk => (t!("diff-entry-hunk"), "  "),
        Purpose::Command => (t!("diff-entry-command"), "> "),
        Purpose::Address => (t!("diff-entry-address"), "> "),
        Purpose::Message => (t!("diff-entry-message"), "> "),
        Purpose::Prefix => (t!("diff-entry-prefix"), "> "),
    };
    let error = entry.error.as_ref().map(|error| Styled::new(error, theme::BAD));
    let title = error.unwrap_or(Styled::new(&purpose, theme::STRONG));
    let (_, place) = split_bottom(area, typed.height());
    typed.draw(canvas, &Panel::new(place, true), &title, lead)
}

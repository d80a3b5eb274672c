//! The change or command that waits for a decision, the one being written, or an earlier one.

mod head;
mod marks;
mod rows;

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use super::{Canvas, Panel, draw_rows};
use crate::bus::{CONTEXT, Cause, Change, Proposal, Verdict};
use crate::timeline::{Effect, Proposed};
use crate::ui::review::{Entry, Purpose, Review};
use crate::ui::text::{Row, Scroll, Styled, Window, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Sheet, SheetRow, Transcript, View};

/// A sheet holds this many files. A review turns to the next as it gets there.
const PAGE: usize = 40;
const CONTEXTS: [usize; 6] = [0, CONTEXT, 10, 30, 100, usize::MAX];

#[derive(Default, PartialEq)]
enum Source {
    #[default]
    Nothing,
    Preview,
    /// Proposals, by id and state.
    Step(Vec<(u64, String, usize)>),
    Review {
        revision: usize,
        page: usize,
    },
}

pub struct DiffPane {
    view: View,
    /// What `sheet` was made from.
    source: Source,
    sheet: Sheet,
    pub scroll: Scroll,
    /// The part of the review that was last brought into view, and whether text was being typed.
    shown_part: Option<(usize, bool)>,
}

/// The keys of a review: those that decide, and the others.
pub struct Keys {
    pub main: Styled,
    pub more: Styled,
}

impl Default for DiffPane {
    fn default() -> Self {
        Self {
            view: View::default(),
            source: Source::Nothing,
            sheet: Sheet::default(),
            scroll: Scroll::from_top(),
            shown_part: None,
        }
    }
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
        if std::mem::replace(&mut self.view, view) != view {
            self.reset();
        }
    }

    pub fn switch_sides(&mut self) {
        self.view.side_by_side ^= true;
        self.reset();
    }

    pub fn widen(&mut self, by: isize) {
        let now = CONTEXTS.iter().position(|&context| context == self.view.context).unwrap_or(0);
        self.view.context = CONTEXTS[now.saturating_add_signed(by).min(CONTEXTS.len() - 1)];
        self.reset();
    }

    /// Notes what the pane shows. Returns whether the layout has to be built again.
    fn switch_source(&mut self, source: Source) -> bool {
        let is_new = self.source != source;
        if is_new {
            self.reset();
            self.source = source;
        }
        is_new
    }

    /// Draws the preview, or else the proposals of `step`, which is the one selected in the trace.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        transcript: &Transcript,
        step: Option<usize>,
    ) {
        let (width, height) = panel.size();
        let (title, sheet) = match &transcript.preview {
            Some(preview) => {
                if self.switch_source(Source::Preview) {
                    self.scroll = Scroll::following();
                }
                let title =
                    panel.title("Diff").and(&format!("  {}  ", preview.path), theme::STRONG);
                (
                    title
                        .and(&format!("+{}", preview.added), theme::GOOD)
                        .say("  writing…", theme::THOUGHT),
                    &preview.sheet,
                )
            }
            None => {
                let shown = transcript.proposals(step);
                if self.switch_source(Source::Step(
                    shown
                        .iter()
                        .map(|proposed| (proposed.id, proposed.state(), proposed.effects().count()))
                        .collect(),
                )) {
                    for proposed in &shown {
                        self.add(proposed, shown.len() > 1);
                    }
                }
                let title = match shown[..] {
                    [only] => head::title(panel, "Diff", &only.proposal, "")
                        .say(&format!("  {}", only.state()), theme::ACCENT),
                    _ => panel.title("Diff"),
                };
                (title, &self.sheet)
            }
        };
        let empty = match step {
            _ if self.source == Source::Preview => "",
            Some(_) => "This step changed nothing.",
            None => "Changes and commands appear here before they happen.",
        };
        let mut window = self.scroll.window(sheet.rows.len(), height, |index| {
            rows::lay_out(sheet, index, None, width, &mut canvas.budget)
        });
        if sheet.rows.is_empty() {
            window.rows = Styled::said(empty, theme::DIM).rows(width, Wrap::Words);
        }
        panel.draw(canvas.buffer, &title, &window);
    }

    fn add(&mut self, proposed: &Proposed, is_one_of_several: bool) {
        let (sheet, view) = (&mut self.sheet, self.view);
        if let Some((saved, Proposal::Change(change))) =
            proposed.conflict.as_ref().zip(Some(&proposed.proposal))
        {
            for file in saved.files.iter().take(PAGE) {
                let words = format!(
                    "Conflict, so nothing was written. You saved this meanwhile in {}:",
                    file.path
                );
                let theirs =
                    change.files.iter().filter(|other| other.path == file.path).cloned().collect();
                for (words, files) in
                    [(words, vec![file.clone()]), ("It touches what was proposed:".into(), theirs)]
                {
                    sheet.rows.push(SheetRow::Warning(words));
                    sheet.add_change(&Change { files }, 0..1, view, &|_| None);
                }
            }
            return;
        } else if is_one_of_several {
            sheet.rows.push(SheetRow::Heading(format!(
                "{}  {}",
                proposed.proposal.summary(),
                proposed.state()
            )));
        }
        let decision = proposed.decision.as_ref().filter(|decision| {
            decision.verdict != Verdict::Cancelled && !decision.choices.is_empty()
        });
        sheet.add(&proposed.proposal, 0..PAGE, view, &|part| {
            decision.map(|decision| decision.choice(part))
        });
        for Effect { description: words, change, .. } in proposed.effects() {
            sheet.rows.push(SheetRow::Heading(format!("Then {words}")));
            sheet.add_change(change, 0..PAGE, view, &|_| None);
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
        let listed = review
            .change()
            .and_then(|change| change.listed().position(|(file, _)| file == review.part().file));
        let page = listed.unwrap_or(0) / PAGE;
        if self.switch_source(Source::Review { revision: review.revision(), page }) {
            self.sheet.add(review.proposal(), page * PAGE..(page + 1) * PAGE, self.view, &|_| None);
        }
        let now = (review.current(), review.entry().is_some());
        if self.shown_part.replace(now) != Some(now)
            && let Some(rows) = self.sheet.rows_of(review.current())
        {
            self.scroll.reveal(rows);
        }
        let (inner, (width, height)) = (panel.inner(), panel.size());
        let most_typed = height.saturating_sub(3) * 3 / 5;
        let typed =
            review.entry().map(|entry| entry.field.lay_out(inner.width + 2, most_typed.max(1)));
        let taken = typed.as_ref().map_or(0, |layout| layout.rows.len() + 2) + 1;
        let mut rows = head::rows(review, thought, width, height.saturating_sub(taken - 1));
        let (sheet, budget) = (&self.sheet, &mut canvas.budget);
        let room = height.saturating_sub(taken + rows.len());
        let mut window = self.scroll.window(sheet.rows.len(), room, |index| {
            rows::lay_out(sheet, index, Some(review), width, budget)
        });

        // What a key would decide is always in view: scrolled away, it hands over to what is.
        let visible = sheet.parts_in(window.items.clone());
        if let Some((&first, &last)) =
            visible.first().zip(visible.last()).filter(|_| typed.is_none())
            && !(first..=last).contains(&review.current())
        {
            let nearest = review.current().clamp(first, last);
            self.shown_part = Some((nearest, false));
            canvas.seen.nearest_part = Some(nearest);
            canvas.budget.ran_out = true;
        }
        rows.append(&mut window.rows);
        let name = match review.plan().map(|plan| plan.cause) {
            Some(Cause::Undo) => "Undo",
            Some(Cause::Redo) => "Redo",
            Some(Cause::Finish) => "Finish",
            Some(Cause::Rewind) => "Rewind",
            _ => "Diff",
        };
        let place = (review.parts().len() > 1)
            .then(|| format!("  hunk {}/{}", review.current() + 1, review.parts().len()));
        let title = head::title(panel, name, review.proposal(), &place.unwrap_or_default());
        panel.draw(canvas.buffer, &title, &Window { rows, ..window });
        panel.footnote(canvas.buffer, &keys.more, if window.more_below { 9 } else { 0 });

        let footer = inner.rows().next_back().map(|row| Rect {
            x: row.x - 1,
            width: row.width + 2,
            ..row
        })?;
        let mut row: Row = keys.main.row(width).style(theme::SELECTED);
        row.spans.insert(0, Span::raw(" "));
        draw_rows(canvas.buffer, footer, &[row]);
        let (typed, entry) = typed.zip(review.entry())?;
        let box_height = (typed.rows.len() as u16 + 2).min(footer.y - panel.area.y);
        let area = Rect { y: footer.y - box_height, height: box_height, ..footer };
        let lead = if entry.purpose == Purpose::Hunk { "  " } else { "> " };
        Some(typed.draw(canvas, &Panel::new(area, true), &entry_title(entry), lead))
    }
}

fn entry_title(entry: &Entry) -> Styled {
    let purpose = match entry.purpose {
        Purpose::Comment => "Tell the model why you reject this",
        Purpose::Hunk => "Edit these lines",
        Purpose::Command => "The command to run",
        Purpose::Prefix => "Allow commands that start with (one rule for each part of a chain)",
    };
    entry
        .error
        .as_ref()
        .map_or(Styled::said(purpose, theme::STRONG), |error| Styled::said(error, theme::BAD))
}

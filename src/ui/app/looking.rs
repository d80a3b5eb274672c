//! Moving about in a pane: by key, by search and by mouse; and copying what it shows.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{App, Effect, Overlay};
use crate::bus::Proposal;
use crate::ui::keymap::Pane;
use crate::ui::text::{Motion, Scroll};

impl App {
    /// That of what is on top, or else of `pane`.
    pub fn scroll(&mut self, pane: Pane) -> Option<&mut Scroll> {
        let (welcome, is_stopped) = (self.shows_welcome(), self.situation().stop.is_some());
        let board = self.past.as_mut().unwrap_or(&mut self.live);
        Some(match (&mut self.overlay, pane) {
            (Some(overlay), _) => overlay.pane()?.scroll()?,
            (None, Pane::Chat) if welcome => &mut self.welcome.1,
            (None, Pane::Chat) => &mut board.chat,
            (None, Pane::Trace) => board.trace.scroll(),
            (None, Pane::Diff) if is_stopped => &mut self.stop.document.scroll,
            (None, Pane::Diff) => &mut board.diff.scroll,
        })
    }

    pub(super) fn shift(&mut self, motion: Motion) {
        let steps = self.board().transcript.steps.len();
        match (&mut self.overlay, self.focus) {
            (Some(Overlay::Jobs), _) => {
                let by = if let Motion::Rows(by) = motion { by } else { 0 };
                self.jobs.selected = self
                    .jobs
                    .selected
                    .saturating_add_signed(by)
                    .min(self.jobs.all.len().saturating_sub(1));
            }
            (Some(overlay), _) => overlay.pane().into_iter().for_each(|pane| pane.shift(motion)),
            (None, Pane::Trace) => self.board().trace.shift(motion, steps),
            (None, pane) => self.scroll(pane).into_iter().for_each(|scroll| scroll.shift(motion)),
        }
    }

    /// With `by` 0, only if what is typed has changed.
    pub(super) fn seek(&mut self, by: isize) {
        let Some(search) = self.search.as_mut().filter(|it| by != 0 || it.text != it.field.text())
        else {
            return;
        };
        search.text = search.field.text();
        match (search.text.clone(), self.focus) {
            (text, _) if text.is_empty() => {}
            (text, Pane::Trace) if self.overlay.is_none() => {
                let board = self.board();
                board.trace.seek(&text, by, &board.transcript.steps);
            }
            (text, pane) => self.scroll(pane).into_iter().for_each(|scroll| scroll.seek(&text, by)),
        }
    }

    pub(super) fn copy(&mut self) {
        let (focus, board) = (self.focus, self.board());
        let (steps, selected) = (&board.transcript.steps, board.trace.selected);
        let spelled = |proposal: &Proposal| match proposal {
            Proposal::Change(change) => change.patch(),
            Proposal::Command(run) => run.command.clone(),
            Proposal::Read { path, .. } => path.clone(),
        };
        let (name, text) = match focus {
            Pane::Trace => (
                "the step",
                selected
                    .and_then(|it| steps.get(it))
                    .or(steps.last())
                    .map(|it| it.text())
                    .unwrap_or_default(),
            ),
            _ => (
                "the change",
                board
                    .transcript
                    .proposals(selected)
                    .iter()
                    .map(|it| spelled(&it.proposal))
                    .collect(),
            ),
        };
        match text.is_empty() {
            true => self.notice = Some("There is nothing to copy.".into()),
            false => self.effects.push(Effect::Copy { name: name.into(), text }),
        }
    }

    /// A click moves the focus as Tab would, and decides nothing.
    pub(super) fn point(&mut self, mouse: MouseEvent) {
        let under = self
            .areas
            .iter()
            .find(|(_, area)| area.contains(Position::new(mouse.column, mouse.row)))
            .map(|it| it.0);
        let rows = match mouse.kind {
            MouseEventKind::ScrollUp => -3,
            MouseEventKind::ScrollDown => 3,
            MouseEventKind::Down(MouseButton::Left) if self.overlay.is_none() => {
                self.search = None;
                return match under {
                    Some(Pane::Diff) if self.review.is_some() && self.past.is_none() => {
                        self.open_review()
                    }
                    under => under.into_iter().for_each(|pane| self.focus_on(pane)),
                };
            }
            _ => return,
        };
        match self.scroll(under.unwrap_or(self.focus)) {
            Some(scroll) => scroll.shift(Motion::Rows(rows)),
            None => self.shift(Motion::Rows(rows.signum())),
        }
    }
}

//! A choice among a few things. One that grants something opens on the line that changes nothing, so no one key does.

use ratatui::layout::Position;
use ratatui::text::Span;

use super::{Canvas, Overlaid, Scene, overlay};
use crate::bus::{Approve, Rewind};
use crate::shell::Prefix;
use crate::timeline::ToolCall;
use crate::ui::text::{Motion, Row, Styled, Window, Wrap};
use crate::ui::theme;

const WIDTH: u16 = 72;

pub enum Pick {
    Nothing,
    Approve(Approve),
    Allow {
        prefix: Prefix,
        for_good: bool,
    },
    Rewind(Rewind),
    /// To edit that of this action.
    Observation(String),
}

pub struct Menu {
    /// It is about the proposal that waits, and goes when that does.
    pub is_of_review: bool,
    title: &'static str,
    preface: String,
    items: Vec<(String, Pick)>,
    selected: usize,
}

impl Menu {
    pub fn of_modes(current: Approve) -> Self {
        let item = |mode: Approve| {
            (
                format!("{:6} {}", format!("{}:", mode.name()), crate::locale::tr(mode.meaning())),
                Pick::Approve(mode),
            )
        };
        Self {
            is_of_review: false,
            title: "What goes ahead unasked",
            preface: "In every mode, a write to .git or to stepglass's settings asks, and so does reading a likely secret or outside the project.".into(),
            items: Approve::ALL.map(item).into(),
            selected: Approve::ALL.iter().position(|&mode| mode == current).unwrap_or(0),
        }
    }

    pub fn of_prefix(prefix: &Prefix) -> Self {
        let allow = |for_good| Pick::Allow { prefix: prefix.clone(), for_good };
        Self {
            is_of_review: true,
            title: "Allow it?",
            preface: format!(
                "Every command that starts with `{}` would run unasked, unless its further arguments write a file, run another program or lead out of the project.",
                crate::plain::clip(&prefix.text, 200)
            ),
            items: vec![
                ("No, go back".into(), Pick::Nothing),
                ("Run this one, and allow them for this session".into(), allow(false)),
                ("Run this one, and allow them for good, in every project".into(), allow(true)),
            ],
            selected: 0,
        }
    }

    pub fn of_rewind(session: String, step: u32) -> Self {
        let item = |(label, files, conversation): (&str, bool, bool)| {
            (
                label.into(),
                Pick::Rewind(Rewind {
                    session: session.clone(),
                    step: Some(step),
                    files,
                    conversation,
                }),
            )
        };
        Self {
            is_of_review: false,
            title: "Rewind",
            preface: format!(
                "Back to just before step {step}, in a new session. Session {session} stays as it is. You see what would be written first."
            ),
            items: [
                ("Files and conversation", true, true),
                ("Only the files", true, false),
                ("Only the conversation", false, true),
            ]
            .map(item)
            .into(),
            selected: 0,
        }
    }

    pub fn of_observations(calls: &[&ToolCall]) -> Self {
        let item = |call: &&ToolCall| {
            (
                crate::plain::one_line(
                    &format!("{} {}", call.action.tool, call.action.target()),
                    60,
                ),
                Pick::Observation(call.action.id.clone()),
            )
        };
        Self {
            is_of_review: false,
            title: "Edit which?",
            preface: "The model has not had any of these yet.".into(),
            items: calls.iter().map(item).collect(),
            selected: 0,
        }
    }

    pub fn chosen(mut self) -> Pick {
        self.items.swap_remove(self.selected).1
    }
}

impl Overlaid for Menu {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (buffer, area) = (&mut *canvas.buffer, scene.area);
        let width = usize::from(WIDTH.min(area.width).saturating_sub(4));
        let mut rows = Styled::said(&self.preface, theme::TEXT).rows(width, Wrap::Words);
        rows.push(Row::default());
        for (index, (label, _)) in self.items.iter().enumerate() {
            let (mark, style) = if index == self.selected {
                ("▸ ", theme::SELECTED)
            } else {
                ("  ", theme::TEXT)
            };
            let item = Styled::said(label, theme::TEXT).hanging(
                &[Span::styled(mark, theme::KEY)],
                width,
                Wrap::Words,
            );
            rows.extend(item.into_iter().map(|row| row.style(style)));
        }
        let panel = overlay(buffer, area, WIDTH, rows.len() as u16 + 2);
        rows.drain(..rows.len().saturating_sub(panel.size().1));
        let title =
            Styled::said(self.title, theme::STRONG).say("  ↑↓ then Enter, or Esc", theme::DIM);
        panel.draw(buffer, &title, &Window { rows, ..Window::default() });
        None
    }

    fn shift(&mut self, motion: Motion) {
        if let Motion::Rows(by) = motion {
            self.selected = self.selected.saturating_add_signed(by).min(self.items.len() - 1);
        }
    }
}

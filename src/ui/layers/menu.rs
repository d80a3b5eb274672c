//! A choice among a few things. A menu that grants something opens on the line that changes
//! nothing, so that no single key grants it.

use ratatui::layout::Position;
use ratatui::text::Span;

use crate::bus::{Approve, Command, Event, Query, Rewind};
use crate::locale::tr;
use crate::plain;
use crate::shell::Prefix;
use crate::ui::keymap::shared::{ENTER, POPUP};
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, ReviewAction, bind};
use crate::ui::layer::{Context, Effect, Layer, Placement, Scene};
use crate::ui::panes::{Canvas, popup, selection};
use crate::ui::text::{Motion, Row, Styled, Wrap};
use crate::ui::theme;

const WIDTH: u16 = 72;

pub static KEYMAP: Keymap = POPUP.extend(&[&[bind(&[ENTER], KeyAction::Confirm, "choose")]]);

/// A label, and what choosing it does.
type Item = (String, Vec<Effect>);

pub struct Menu {
    title: &'static str,
    preface: String,
    items: Vec<Item>,
    selected: usize,
    /// The menu is about the proposal that is waiting, and closes when that goes.
    is_of_review: bool,
}

impl Menu {
    pub fn new(title: &'static str, preface: impl Into<String>, items: Vec<Item>) -> Self {
        Self { title, preface: preface.into(), items, selected: 0, is_of_review: false }
    }
}

pub fn set_approval_mode(mode: Approve) -> Vec<Effect> {
    let notice = format!("From now on {}.", mode.meaning());
    vec![Effect::Send(Command::Approve(mode)), Effect::Notice(notice)]
}

/// Opens the menu of approval modes.
pub fn approval_modes(current: Approve) -> Effect {
    let item = |mode: Approve| {
        let label = format!("{:6} {}", format!("{}:", mode.name()), tr(mode.meaning()));
        (label, set_approval_mode(mode))
    };
    let preface = "Every mode asks before writing to .git or to stepglass's settings, and before reading a likely secret or a file outside the project.";
    let menu = Menu::new("Approval mode", preface, Approve::ALL.map(item).into());
    let selected = Approve::ALL.iter().position(|&mode| mode == current).unwrap_or(0);
    Effect::open(Menu { selected, ..menu })
}

/// Asks whether to allow the commands that start with `prefix`.
pub fn allow(prefix: &Prefix) -> Effect {
    let allow = |for_good| {
        let command = Command::Allow { prefix: prefix.clone(), for_good };
        vec![Effect::Send(command), Effect::Key(KeyAction::Review(ReviewAction::Decide(true)))]
    };
    let preface = format!(
        "Every command that starts with `{}` will run without approval, unless its other arguments write a file, run another program or lead out of the project.",
        plain::clip(&prefix.text, 200)
    );
    let items = vec![
        ("No, go back".into(), Vec::new()),
        ("Run this one, and allow them for this session".into(), allow(false)),
        ("Run this one, and always allow them in every project".into(), allow(true)),
    ];
    Effect::open(Menu { is_of_review: true, ..Menu::new("Allow it?", preface, items) })
}

/// Asks what to rewind to just before `step`.
pub fn rewind(session: &str, step: u32, context: Context) -> Effect {
    if context.is_busy && context.live.unsent().stop.is_none() {
        return Effect::notice("A turn is running. Pause it or cancel it first.");
    }
    let item = |label: &str, files, conversation| {
        let rewind = Rewind { session: session.into(), step: Some(step), files, conversation };
        (label.into(), vec![Effect::Ask(Query::PlanRewind(rewind))])
    };
    let preface = format!(
        "Rewind to just before step {step}, in a new session. Session {session} is kept. You can review the changes before they are written."
    );
    let items = vec![
        item("Files and conversation", true, true),
        item("Only the files", true, false),
        item("Only the conversation", false, true),
    ];
    Effect::open(Menu::new("Rewind", preface, items))
}

impl Layer for Menu {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (buffer, area) = (&mut *canvas.buffer, scene.area);
        let width = usize::from(WIDTH.min(area.width).saturating_sub(4));
        let mut rows = Styled::said(&self.preface, theme::TEXT).rows(width, Wrap::Words);
        rows.push(Row::default());
        for (index, (label, _)) in self.items.iter().enumerate() {
            let (mark, style) = selection(index == self.selected);
            let item = Styled::said(label, theme::TEXT).hanging(
                &[Span::styled(mark, theme::KEY)],
                width,
                Wrap::Words,
            );
            rows.extend(item.into_iter().map(|row| row.style(style)));
        }
        let panel = popup(buffer, area, WIDTH, rows.len() as u16 + 2);
        rows.drain(..rows.len().saturating_sub(panel.size().1));
        let title =
            Styled::said(self.title, theme::STRONG).say("  ↑↓ then Enter, or Esc", theme::DIM);
        panel.draw_all(buffer, &title, rows);
        None
    }

    fn placement(&self) -> Placement {
        Placement::Popup
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, _: Context) -> Vec<Effect> {
        match (action, self.items.get_mut(self.selected)) {
            (KeyAction::Confirm, Some((_, effects))) => {
                [Effect::Close].into_iter().chain(effects.drain(..)).collect()
            }
            _ => vec![Effect::Key(action)],
        }
    }

    fn shift(&mut self, motion: Motion, _: Context) {
        if let Motion::Rows(by) = motion {
            let last = self.items.len().saturating_sub(1);
            self.selected = self.selected.saturating_add_signed(by).min(last);
        }
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        let ends_review =
            matches!(event, Event::Decision(_) | Event::End { .. } | Event::Continued);
        (self.is_of_review && ends_review).then_some(Effect::Close)
    }
}

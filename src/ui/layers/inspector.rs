//! One step in depth, a page at a time. What it shows is read from the log.

use std::cell::RefMut;

use crossterm::event::KeyCode::{BackTab, Left, Right};
use ratatui::layout::Position;

use super::menu;
use crate::bus::{Delta, Event, Place, Query, QueryResult};
use crate::locale::tr;
use crate::page::{Block, Page};
use crate::ui::keymap::InspectorAction::{self as Action, NextBlock, NextPage, NextStep};
use crate::ui::keymap::KeyAction::{self, Inspector as Own};
use crate::ui::keymap::shared::{AGENT, READER, TAB};
use crate::ui::keymap::{DebugAction, KeyContext, Keymap, bind, key, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::{Row, Scroll, Styled};
use crate::ui::theme;

const REWIND: KeyAction = KeyAction::Debug(DebugAction::Rewind);

#[rustfmt::skip]
pub static KEYMAP: Keymap = READER.extend(&[&[
    bind(&[key(Left), letter('h')], Own(NextStep(-1)), "previous step"),
    bind(&[key(Right), letter('l')], Own(NextStep(1)), "next step").hint("next"),
    bind(&[TAB], Own(NextPage(1)), "next page"),
    bind(&[key(BackTab)], Own(NextPage(-1)), "previous page"),
    bind(&[letter('n')], Own(NextBlock(1)), "next part").hint("part"),
    bind(&[letter('p'), letter('N')], Own(NextBlock(-1)), "previous part"),
    bind(&[letter('y')], Own(Action::Copy { whole: false }), "copy the marked part").hint("copy"),
    bind(&[letter('Y')], Own(Action::Copy { whole: true }), "copy the page"),
    bind(&[letter('r')], REWIND, "rewind to before this step").hint("rewind"),
    bind(&[letter('1')], Own(Action::Page(0)), "show the whole step"),
    bind(&[letter('2')], Own(Action::Page(1)), "show the request"),
    bind(&[letter('3')], Own(Action::Page(2)), "show the request's exact bytes"),
    bind(&[letter('4')], Own(Action::Page(3)), "compare with the previous request"),
    bind(&[letter('5')], Own(Action::Page(4)), "show the raw reply"),
    bind(&[letter('6')], Own(Action::Page(5)), "show the diff"),
    bind(&[letter('7')], Own(Action::Page(6)), "show what fills the context window"),
    bind(&[letter('8')], Own(Action::Page(7)), "show time and token use"),
], AGENT]);

#[rustfmt::skip]
const HINTS: &[KeyAction] = &[
    KeyAction::Back, Own(NextStep(-1)), Own(NextStep(1)), Own(NextBlock(1)), Own(Action::Copy { whole: false }),
    REWIND, KeyAction::STEP, KeyAction::CONTINUE, KeyAction::Search,
];

pub struct Inspector {
    place: Place,
    document: Document,
    /// The place whose blocks are in `document`.
    shown: Option<Place>,
    /// A query is running. No other is sent until it is answered.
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

    fn show(&mut self, place: Place, blocks: Vec<Block>) {
        if self.shown.replace(place.clone()) != Some(place) {
            self.document = Document::default();
        }
        self.document.fill(blocks);
        self.is_asking = false;
    }

    /// Adds a piece of the reply that is still arriving, which the log does not have yet.
    fn stream(&mut self, delta: &Delta) {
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

impl Layer for Inspector {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let last = scene.context.shown().steps.last().map_or(0, |step| step.number);
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let mut tabs = Styled::default();
        for (number, page) in (1..).zip(Page::ALL) {
            let name = tr(&format!("{page:?}")).into_owned();
            if page == self.place.page {
                tabs.push(&format!("[{number} {name}]"), theme::SELECTED.patch(theme::STRONG));
            } else if width < 74 {
                tabs.push(&format!(" {number} "), theme::KEY);
            } else {
                let is_spaced = width >= 90 || page as usize + 1 == self.place.page as usize;
                tabs.push(&format!(" {number}"), theme::KEY);
                tabs.push(&format!(" {name}{}", if is_spaced { " " } else { "" }), theme::DIM);
            }
            tabs.push(if width >= 90 { "  " } else { "" }, theme::TEXT);
        }
        let mut window =
            self.document.window((width, height.saturating_sub(2)), true, &mut canvas.budget);
        window.rows.splice(..0, [tabs.row(width), Row::default()]);
        let title = Styled::said(&format!("Step {} of {last}", self.place.step), theme::STRONG)
            .say(&format!("  session {}", self.place.session), theme::DIM);
        panel.draw(canvas.buffer, &title, &window);
        panel.footnote(canvas.buffer, &(scene.hints)(HINTS, width.saturating_sub(9)), 9);
        None
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        let Place { session, step, page } = &mut self.place;
        match action {
            Own(Action::Page(index)) => *page = Page::ALL[index],
            Own(NextPage(by)) => {
                *page =
                    Page::ALL[(*page as isize + by).rem_euclid(Page::ALL.len() as isize) as usize]
            }
            Own(NextBlock(by)) => self.document.select(by),
            Own(Action::Copy { whole }) => {
                let text = self.document.text(whole);
                return text.into_iter().map(|(name, text)| Effect::copy(&name, text)).collect();
            }
            Own(NextStep(by)) => {
                let steps = &context.shown().steps;
                let index = steps.partition_point(|other| other.number < *step);
                let index = index.saturating_add_signed(by).min(steps.len().saturating_sub(1));
                *step = steps.get(index).map_or(*step, |step| step.number);
                return vec![Effect::SelectStep(index)];
            }
            REWIND => return vec![menu::rewind(session, *step, context)],
            other => return vec![Effect::Key(other)],
        }
        Vec::new()
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.document.scroll())
    }

    /// An inspector that is at the latest step stays at the latest.
    fn update(&mut self, event: &Event, context: Context) -> Option<Effect> {
        let latest = context.live.steps.last().map_or(0, |step| step.number);
        match event {
            _ if context.past.is_some() || self.place.step + 1 < latest => {}
            Event::Live(delta) if self.place.step == latest => self.stream(delta),
            Event::Live(_) => {}
            Event::Request { step, .. } if self.place.step == latest => self.place.step = *step,
            _ => self.is_stale = true,
        }
        None
    }

    fn poll(&mut self) -> Option<Effect> {
        if self.is_asking || !self.is_stale && self.shown.as_ref() == Some(&self.place) {
            return None;
        }
        self.is_asking = true;
        self.is_stale = false;
        Some(Effect::Ask(Query::Inspect(self.place.clone())))
    }

    fn receive(&mut self, response: Response, context: Context) -> Vec<Effect> {
        match response {
            Response::Query(Ok(QueryResult::Page(place, blocks))) => {
                let latest = context.live.steps.last().filter(|_| context.past.is_none());
                let streaming = latest.filter(|step| step.number == place.step);
                self.show(place, blocks);
                for delta in streaming.iter().flat_map(|step| step.so_far()) {
                    self.stream(&delta);
                }
            }
            Response::Query(Err(error)) => {
                let block = Block::text("This page cannot be shown", format!("{error:#}"));
                self.show(self.place.clone(), vec![block]);
            }
            _ => {}
        }
        Vec::new()
    }
}

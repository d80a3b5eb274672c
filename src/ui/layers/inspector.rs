//! One step in depth, a page at a time. What it shows is read from the log.

use std::cell::RefMut;

use crossterm::event::KeyCode::BackTab;
use itertools::Itertools;
use ratatui::layout::Position;
use strum::VariantArray;

use super::profiler::Profiler;
use super::samples::Samples;
use super::{menu, titled};
use crate::bus::{Delta, Event, Place, Query, QueryResult, Sampling};
use crate::locale::t;
use crate::page::{Block, BlockKind, Page};
use crate::ui::keymap::InspectorAction::{self as Action, NextBlock, NextPage};
use crate::ui::keymap::KeyAction::{self, Inspector as Own, NextStep};
use crate::ui::keymap::shared::{AGENT, READER, STEPS, TAB};
use crate::ui::keymap::{DebugAction, KeyContext, Keymap, bind, key, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::{Row, Scroll, Styled};
use crate::ui::theme;

const PAGES: isize = Page::VARIANTS.len() as isize;
const REWIND: KeyAction = KeyAction::Debug(DebugAction::Rewind);
const PROFILE: KeyAction = KeyAction::Debug(DebugAction::Profile);
const RESAMPLE: KeyAction = KeyAction::Debug(DebugAction::Resample);

#[rustfmt::skip]
pub static KEYMAP: Keymap = READER.extend(&[STEPS, &[
    bind(&[TAB], Own(NextPage(1)), "key-next-page"),
    bind(&[key(BackTab)], Own(NextPage(-1)), "key-previous-page"),
    bind(&[letter('n')], Own(NextBlock(1)), "key-next-part"),
    bind(&[letter('p'), letter('N')], Own(NextBlock(-1)), "key-previous-part"),
    bind(&[letter('y')], Own(Action::Copy { whole: false }), "key-copy-part"),
    bind(&[letter('Y')], Own(Action::Copy { whole: true }), "key-copy-page"),
    bind(&[letter('r')], REWIND, "key-rewind-here"),
    bind(&[letter('P')], PROFILE, "key-profile").yielding(),
    bind(&[letter('S')], RESAMPLE, "key-resample").yielding(),
    bind(&[letter('1')], Own(Action::Page(0)), "key-show-step"),
    bind(&[letter('2')], Own(Action::Page(1)), "key-show-request"),
    bind(&[letter('3')], Own(Action::Page(2)), "key-show-bytes"),
    bind(&[letter('4')], Own(Action::Page(3)), "key-show-changes"),
    bind(&[letter('5')], Own(Action::Page(4)), "key-show-reply"),
    bind(&[letter('6')], Own(Action::Page(5)), "key-show-diff"),
    bind(&[letter('7')], Own(Action::Page(6)), "key-show-context"),
    bind(&[letter('8')], Own(Action::Page(7)), "key-show-time"),
], AGENT]);

#[rustfmt::skip]
const HINTS: &[KeyAction] = &[
    KeyAction::Back, NextStep(-1), NextStep(1), Own(NextBlock(1)), Own(Action::Copy { whole: false }),
    REWIND, KeyAction::STEP, KeyAction::CONTINUE, KeyAction::Search,
];

pub struct Inspector {
    place: Place,
    /// The call that it was opened on, unless that is the step's first.
    call: Option<u32>,
    document: Document,
    /// The place whose blocks are in `document`. It is `None` until the first have come.
    shown: Option<Place>,
    /// A query is running. No other is sent until it is answered.
    is_asking: bool,
    /// The log has grown since the latest query.
    is_stale: bool,
}

impl Inspector {
    pub fn new(place: Place, call: Option<u32>) -> Self {
        let document = Document::default();
        Self { place, call, document, shown: None, is_asking: false, is_stale: false }
    }

    fn show(&mut self, place: Place, blocks: Vec<Block>) {
        let is_call = |block: &Block| block.kind == BlockKind::Action && place.page == Page::Step;
        let call =
            self.call.and_then(|call| blocks.iter().positions(is_call).nth(call as usize - 1));
        let is_new = self.shown.replace(place.clone()) != Some(place);
        if is_new {
            self.document = Document::default();
        }
        self.document.fill(blocks);
        if let Some(block) = call.filter(|_| is_new) {
            self.document.select(block as isize);
        }
        self.is_asking = false;
    }

    /// Adds a piece of the reply that is still arriving, which the log does not have yet.
    fn stream(&mut self, delta: &Delta) {
        match delta {
            _ if !matches!(self.place.page, Page::Step | Page::Reply) => {}
            Delta::Thought(text) => self.document.stream(&t!("inspector-thinking"), text),
            Delta::Text(text) | Delta::PreviewText(_, text) => {
                self.document.stream(&t!("inspector-reply"), text)
            }
            _ => {}
        }
    }
}

impl Layer for Inspector {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let last = scene.context.shown.steps.last().map_or(0, |step| step.number);
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let mut tabs = Styled::default();
        for (number, &page) in (1..).zip(Page::VARIANTS) {
            let name = t!("inspector-page", page = format!("{page:?}"));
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
        let size = (width, height.saturating_sub(2));
        let mut window = self.document.window(size, true, &mut canvas.budget);
        window.rows.splice(..0, [tabs.row(width), Row::default()]);
        let Place { session, step, .. } = &self.place;
        let title = titled(t!("inspector-title", step, last), t!("inspector-session", session));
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
            Own(Action::Page(index)) => *page = Page::VARIANTS[index],
            Own(NextPage(by)) => {
                *page = Page::VARIANTS[(*page as isize + by).rem_euclid(PAGES) as usize]
            }
            Own(NextBlock(by)) => self.document.select(by),
            Own(Action::Copy { whole }) => {
                let text = self.document.text(whole);
                return text.into_iter().map(|(name, text)| Effect::copy(name, text)).collect();
            }
            NextStep(by) => {
                self.call = None;
                let steps = &context.shown.steps;
                let index = steps.partition_point(|other| other.number < *step);
                let index = index.saturating_add_signed(by).min(steps.len().saturating_sub(1));
                *step = steps.get(index).map_or(*step, |step| step.number);
                return vec![Effect::SelectStep(index)];
            }
            REWIND => return vec![menu::rewind(session, *step, self.call, context)],
            PROFILE => {
                return vec![Effect::Push(Box::new(Profiler::new(session.clone(), Some(*step))))];
            }
            RESAMPLE => {
                let sampling =
                    Sampling { session: session.clone(), step: *step, ..Sampling::default() };
                return vec![Effect::Push(Box::new(Samples::new(sampling)))];
            }
            other => return vec![Effect::Key(other)],
        }
        Vec::new()
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.document.scroll())
    }

    /// An inspector that is at the latest step stays at the latest.
    fn update(&mut self, event: &Event, context: Context) -> Option<Effect> {
        let latest = context.shown.steps.last().map_or(0, |step| step.number);
        let is_shown = |number: &u32| context.subagent == Some(*number);
        let own = Context { subagent: None, ..context };
        match event {
            _ if context.shows_past || self.place.step + 1 < latest => {}
            Event::Subagent { number, event, .. } if is_shown(number) => {
                return self.update(event, own);
            }
            Event::Live(Delta::Subagent(number, delta))
                if is_shown(number) && self.place.step == latest =>
            {
                self.stream(delta)
            }
            _ if context.subagent.is_some() => {}
            Event::Live(delta) if self.place.step == latest => self.stream(delta),
            Event::Live(_) | Event::Opened(_) => {}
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
                let latest = context.shown.steps.last().filter(|_| !context.shows_past);
                let streaming = latest.filter(|step| step.number == place.step);
                self.show(place, blocks);
                for delta in streaming.iter().flat_map(|step| step.so_far()) {
                    self.stream(&delta);
                }
            }
            Response::Query(Err(error)) => {
                let block = Block::text(t!("inspector-failed"), format!("{error:#}"));
                self.show(self.place.clone(), vec![block]);
            }
            _ => {}
        }
        Vec::new()
    }
}

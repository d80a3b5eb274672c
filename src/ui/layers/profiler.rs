//! What fills the window, ranked. Items are marked here to be dropped or pinned, and then tried or applied.

use std::collections::BTreeMap;

use itertools::Itertools;
use ratatui::layout::Position;

use super::{samples, titled};
use crate::bus::{
    Command, Intervention, Item, Order, Profile, Query, QueryResult, Rewind, Sampling, Share,
};
use crate::locale::{padded, t};
use crate::page::{Block, Body};
use crate::plain;
use crate::ui::keymap::KeyAction::{self, Picker as Own};
use crate::ui::keymap::shared::{ENTER, TAB};
use crate::ui::keymap::{KeyContext, Keymap, PickerAction as Action, bind, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::Canvas;
use crate::ui::panes::picker::{self, Listing, Picker};
use crate::ui::text::{Styled, fitted};
use crate::ui::theme;

const BAR_CELLS: u64 = 10;
const MOST_BREAKS: usize = 50;

#[rustfmt::skip]
pub static KEYMAP: Keymap = picker::KEYMAP.extend(&[&[
    bind(&[TAB], Own(Action::Order), "key-order"),
    bind(&[letter('d')], Own(Action::Drop), "key-drop").yielding(),
    bind(&[letter('p')], Own(Action::Pin), "key-pin").yielding(),
    bind(&[ENTER], KeyAction::Confirm, "key-apply-marks"),
    bind(&[letter('a')], Own(Action::AskAgain), "key-ask-with-marks").yielding(),
    bind(&[letter('s')], Own(Action::Sample), "key-sample").yielding(),
    bind(&[letter('w')], Own(Action::Rank), "key-rank").yielding(),
]]);

#[rustfmt::skip]
const HINTS: &[KeyAction] = &[
    KeyAction::Back, Own(Action::Drop), Own(Action::Pin), Own(Action::Sample), Own(Action::Rank), Own(Action::Order),
];

pub struct Profiler {
    session: String,
    /// The step whose request is shown, or `None` for the next request.
    step: Option<u32>,
    has_asked: bool,
    profile: Profile,
    order: Order,
    /// The shares in that order. One more row follows them, for the cache.
    rows: Vec<Share>,
    marks: BTreeMap<Item, Intervention>,
    picker: Picker,
}

impl Profiler {
    pub fn new(session: String, step: Option<u32>) -> Self {
        let (profile, order, rows, marks, picker) = Default::default();
        Self { session, step, has_asked: false, profile, order, rows, marks, picker }
    }

    fn rank(&mut self) {
        self.rows = self.profile.ranked(self.order).into_iter().cloned().collect();
        self.picker.jump_to(0);
        self.show_selected();
    }

    fn show_selected(&mut self) {
        let Some(share) = self.rows.get(self.picker.selected) else {
            return self.picker.show(vec![self.profile.breaks(MOST_BREAKS)]);
        };
        let dollars = share.dollars.map_or(String::new(), |it| format!(", {}", plain::dollars(it)));
        let mut facts = vec![
            (t!("profile-now"), t!("profile-tokens", tokens = share.tokens)),
            (
                t!("profile-so-far"),
                t!("profile-in-requests", tokens = share.summed, count = share.requests) + &dollars,
            ),
        ];
        facts.extend(
            Some(share.marks())
                .filter(|it| !it.is_empty())
                .map(|marks| (t!("profile-marks"), marks)),
        );
        let text = Some(Block::text(t!("profile-start"), &share.excerpt)).filter(Block::has_body);
        self.picker.show(
            [Block::new(share.title(), Body::Facts(facts))].into_iter().chain(text).collect(),
        );
    }

    /// Marks the selected item, or takes that mark off again.
    fn mark(&mut self, action: Action) -> Option<Effect> {
        let share = self.rows.get(self.picker.selected)?;
        let mark = match (
            share.item.clone().filter(|_| share.tokens > 0 && !share.is_dropped || share.is_pinned),
            action,
        ) {
            (Some(item), Action::Drop) => Intervention::Drop { item },
            (Some(item @ Item::Result { .. }), _) => {
                Intervention::Pin { item, on: !share.is_pinned }
            }
            (_, Action::Drop) => return Some(Effect::Notice(t!("profile-cannot-drop"))),
            _ => return Some(Effect::Notice(t!("profile-cannot-pin"))),
        };
        let item = share.item.clone()?;
        if self.marks.remove(&item).as_ref() != Some(&mark) {
            self.marks.insert(item, mark);
        }
        None
    }

    fn row(&self, index: usize, width: usize) -> Styled {
        let Some(share) = self.rows.get(index) else {
            return Styled::new(
                &t!("profile-breaks", count = self.profile.cache_breaks.len()),
                theme::HEADING,
            );
        };
        let (tokens, total) = (share.measure(self.order), self.profile.total(self.order).max(1));
        let largest = self.rows.first().map_or(1, |first| first.measure(self.order).max(1));
        let bar = "█".repeat((tokens * BAR_CELLS).div_ceil(largest) as usize);
        let (note, style) = match share.item.as_ref().and_then(|item| self.marks.get(item)) {
            Some(Intervention::Drop { .. }) => {
                (t!("profile-to-drop"), theme::BAD.patch(theme::STRONG))
            }
            Some(Intervention::Pin { on: true, .. }) => (t!("profile-to-pin"), theme::KEY),
            Some(_) => (t!("profile-to-unpin"), theme::KEY),
            None => (share.marks(), theme::INLINE_CODE),
        };
        let figures = Styled::new(
            &format!("{tokens:7} {:3}% ", (100 * tokens + total / 2) / total),
            theme::TEXT,
        )
        .and(
            &padded(&bar, BAR_CELLS as usize + 1),
            if share.is_wasted() { theme::INLINE_CODE } else { theme::ACCENT },
        );
        let note = Styled::default().beside(&note, style);
        let room = width.saturating_sub(figures.width() + note.width()).max(12);
        figures
            .and(
                &fitted(&share.title(), room),
                if share.item.is_some() { theme::TEXT } else { theme::DIM },
            )
            .then(note)
    }
}

impl Layer for Profiler {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let width = Picker::hints_width(scene.area);
        let mut header = vec![Styled::new(&self.profile.heading(self.order), theme::STRONG)];
        let uses = [KeyAction::Confirm, Own(Action::AskAgain), Own(Action::Sample)];
        header.push(match self.marks.len() {
            0 => Styled::default(),
            count => Styled::new(&t!("profile-marked", count), theme::ATTENTION)
                .and("  ", theme::TEXT)
                .then((scene.hints)(&uses, width)),
        });
        self.picker.draw(
            canvas,
            scene.area,
            Listing {
                title: titled(
                    t!("profile-title"),
                    t!("inspector-session", session = &self.session),
                ),
                header,
                count: self.rows.len() + 1,
                item: &|index, width, _| self.row(index, width),
                page_title: t!("profile-page"),
                hints: (scene.hints)(HINTS, width),
            },
        );
        None
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        let (marks, step) =
            (self.marks.values().cloned().collect_vec(), self.step.or(context.shown.latest_asked));
        match (action, step) {
            (Own(Action::Order), _) => {
                self.order = if self.order == Order::Size { Order::Cost } else { Order::Size };
                self.rank();
            }
            (Own(action @ (Action::Drop | Action::Pin)), _) => {
                return Vec::from_iter(self.mark(action));
            }
            (KeyAction::Confirm | Own(Action::AskAgain), _) if marks.is_empty() => {
                return vec![Effect::Notice(t!("profile-no-marks"))];
            }
            (KeyAction::Confirm, _) if context.live.id.as_ref() != Some(&self.session) => {
                return vec![Effect::Notice(t!("profile-not-live"))];
            }
            (KeyAction::Confirm, _) => {
                let sent = marks.into_iter().map(|mark| Effect::Send(Command::Intervene(mark)));
                return sent
                    .chain([Effect::Close, Effect::Notice(t!("profile-applied"))])
                    .collect();
            }
            (Own(Action::AskAgain), Some(step)) => {
                let rewind = Rewind {
                    session: self.session.clone(),
                    step: Some(step),
                    then: marks,
                    ..Rewind::default()
                };
                return samples::fork(rewind, context);
            }
            (Own(action @ (Action::Sample | Action::Rank)), Some(step)) => {
                let dropped =
                    self.marks.iter().filter(|(_, mark)| matches!(mark, Intervention::Drop { .. }));
                let (session, without) =
                    (self.session.clone(), dropped.map(|(item, _)| item.clone()).collect());
                let sampling = Sampling {
                    session,
                    step,
                    without,
                    ranks: action == Action::Rank,
                    ..Sampling::default()
                };
                return vec![Effect::Push(Box::new(samples::Samples::new(sampling)))];
            }
            _ => {
                let before = self.picker.selected;
                if !self.picker.handle(action, self.rows.len() + 1) {
                    return vec![Effect::Key(action)];
                } else if self.picker.selected != before {
                    self.show_selected();
                }
            }
        }
        Vec::new()
    }

    fn poll(&mut self) -> Option<Effect> {
        let query =
            || Effect::Ask(Query::Profile { session: self.session.clone(), step: self.step });
        (!std::mem::replace(&mut self.has_asked, true)).then(query)
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        match response {
            Response::Query(Ok(QueryResult::Profile(profile))) => {
                self.profile = profile;
                self.rank();
            }
            Response::Query(Err(error)) => return vec![Effect::Close, Effect::error(&error)],
            _ => {}
        }
        Vec::new()
    }
}

//! The keys of the session browser, and the answers to queries about past work.

use super::{App, Board, Effect, Overlay};
use crate::bus::{Block, Cause, Command, Event, Query, QueryResult};
use crate::ui::keymap::{BrowseAct, Pane};
use crate::ui::panes::browser::Browser;
use crate::ui::panes::comparison::ComparisonPane;
use crate::ui::review::Review;
use crate::ui::transcript::{Tone, Transcript};

impl App {
    pub(super) fn browse(&mut self) {
        self.gauge().into_iter().for_each(|gauge| gauge.cancelled.cancel());
        let (browser, query) = Browser::open();
        self.overlay = Some(Overlay::Browser(Box::new(browser)));
        self.effects.push(Effect::Ask(query));
    }

    pub(super) fn act_in_browser(&mut self, act: BrowseAct) {
        let Some(Overlay::Browser(browser)) = &mut self.overlay else {
            return;
        };
        let chosen = browser
            .chosen()
            .map(|it| (it.id.clone(), it.fork.as_ref().map(|fork| fork.from.clone())));
        match (act, chosen) {
            (BrowseAct::Filter, _) => browser.next_filter(),
            (BrowseAct::Scope, _) => browser.switch_scope(),
            (BrowseAct::Spare, _) => browser.doomed = None,
            (BrowseAct::Confirm, _) => {
                self.effects.extend(browser.doomed.take().map(|id| Effect::Ask(Query::Delete(id))))
            }
            (_, None) => {}
            (BrowseAct::Open, Some((id, _))) if self.live.transcript.id.as_ref() == Some(&id) => {
                self.return_to_prompt()
            }
            (BrowseAct::Open, Some((id, _))) => self.effects.push(Effect::Ask(Query::Trace(id))),
            (BrowseAct::Resume, Some((id, _))) => self.resume(id),
            (BrowseAct::Delete, Some((id, _))) => browser.doomed = Some(id),
            (BrowseAct::Copy, Some((text, _))) => {
                self.effects.push(Effect::Copy { name: "its id".into(), text })
            }
            (BrowseAct::Compare, Some((id, parent))) => match browser.marked.take() {
                None => {
                    let again = if parent.is_some() {
                        ", or here for the one that it is a fork of"
                    } else {
                        ""
                    };
                    self.notice = Some(format!("Now press Ctrl+K on the other session{again}."));
                    browser.marked = Some(id);
                }
                Some(marked) => {
                    let other = Some(marked).filter(|marked| *marked != id).or(parent);
                    self.effects.extend(other.map(|other| Effect::Ask(Query::Compare(other, id))));
                }
            },
        }
    }

    pub(super) fn resume(&mut self, id: String) {
        match self.live.transcript.id.as_ref() == Some(&id) {
            true => self.return_to_prompt(),
            false if !self.has_model() => {
                self.notice = Some("No model is set up to go on with it.".into())
            }
            false if self.situation().busy => self.notice = Some("Not while a turn runs.".into()),
            false => self.tell(Command::Open(Some(id))),
        }
    }

    /// The agent has turned to the session that holds `events`.
    pub(super) fn adopt(&mut self, events: Vec<Event>) {
        self.plan_mode |= crate::bus::ends_in_plan_mode(&events);
        let old =
            std::mem::replace(&mut self.live, Board::new(Transcript::resumed(events))).transcript;
        (self.live.transcript.model, self.live.transcript.meter.limit) =
            (old.model, old.meter.limit);
        self.remarks.clear();
        self.greet();
        self.rewound
            .take()
            .iter()
            .for_each(|said| self.live.transcript.chat.note(Tone::Good, said));
        self.end_review();
        self.return_to_prompt();
    }

    /// Sends the query that the open view is waiting to send.
    pub(super) fn refresh(&mut self) {
        let query = match &mut self.overlay {
            Some(Overlay::Browser(browser)) => browser.want(),
            Some(Overlay::Inspector(inspector)) => inspector.want().map(Query::Inspect),
            _ => None,
        };
        self.effects.extend(query.map(Effect::Ask));
    }

    pub fn found(&mut self, found: anyhow::Result<QueryResult>) {
        let (is_busy, is_stopped) =
            (self.situation().busy, self.live.transcript.unsent().stop.is_some());
        let has_model = self.has_model();
        let chat = &mut self.live.transcript.chat;
        match (found, &mut self.overlay) {
            (Ok(QueryResult::Paths(word, paths)), _) => self.offer_paths(&word, paths),
            (Ok(QueryResult::Setup(gauge, outcome)), _) => self.set_up_with(&gauge, outcome),
            (Ok(QueryResult::Sessions(sessions)), Some(Overlay::Browser(browser))) => {
                browser.list(None, sessions)
            }
            (Ok(QueryResult::Hits(search, sessions)), Some(Overlay::Browser(browser))) => {
                browser.list(Some(search), sessions)
            }
            (Ok(QueryResult::Deleted(id)), Some(Overlay::Browser(browser))) => {
                browser.remove(&id);
                self.notice = Some(format!("Deleted session {id}."));
            }
            (Ok(QueryResult::Trace(events)), Some(Overlay::Browser(_))) => {
                (self.past, self.overlay) = (Some(Board::new(Transcript::of(events))), None);
                self.focus_on(Pane::Trace);
            }
            (Ok(QueryResult::Page(place, blocks)), Some(Overlay::Inspector(inspector))) => {
                let step = self
                    .live
                    .transcript
                    .steps
                    .last()
                    .filter(|it| it.number == place.step && self.past.is_none());
                inspector.show(place, blocks);
                step.iter()
                    .flat_map(|step| step.so_far())
                    .for_each(|delta| inspector.stream(&delta));
            }
            (Ok(QueryResult::Comparison(comparison)), None | Some(Overlay::Browser(_))) => {
                self.show(ComparisonPane::new(comparison))
            }
            (Ok(QueryResult::Plan(plan)), _)
                if plan.cause == Cause::TakeBack && plan.change.files.is_empty() =>
            {
                chat.note(Tone::Quiet, &format!("{}: none is still in place.", plan.title()));
            }
            (Ok(QueryResult::Plan(plan)), _)
                if plan.change.files.is_empty() && plan.obstacle().is_some() =>
            {
                chat.note(
                    Tone::Warning,
                    &format!("Nothing can be written. {}", plan.caveats().join(". ")),
                );
            }
            (Ok(QueryResult::Plan(plan)), _) if !is_busy => {
                self.begin_review(Review::of_plan(plan))
            }
            (Ok(QueryResult::RewindPlan(wish, plan)), _) if !is_busy || is_stopped => {
                self.return_to_prompt();
                let mut review = Review::of_plan(plan);
                review.rewind = Some(wish);
                self.begin_review(review);
            }
            (Ok(QueryResult::Rewound(id, said)), _) if has_model && !is_busy => {
                self.rewound = Some(said);
                self.resume(id);
            }
            (Ok(QueryResult::Said(text) | QueryResult::Rewound(_, text)), _) => {
                chat.note(Tone::Good, &text)
            }
            (Ok(_), _) => {}
            (Err(error), Some(Overlay::Browser(browser))) => {
                browser.fail();
                self.notice = Some(format!("{error:#}"));
            }
            (Err(error), Some(Overlay::Inspector(inspector))) => inspector.show(
                inspector.place.clone(),
                vec![Block::text("It cannot be shown", format!("{error:#}"))],
            ),
            (Err(error), _) if self.past.is_some() => self.notice = Some(format!("{error:#}")),
            (Err(error), _) => chat.note(Tone::Warning, &format!("{error:#}")),
        }
        self.refresh();
    }
}

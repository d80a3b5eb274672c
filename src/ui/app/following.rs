//! What the agent's events do to the screen, beyond what the transcript makes of them.

use super::{App, Effect, ModelState, slash};
use crate::bus::{Delta, Ending, Event, Intervention, JobState, JobView};
use crate::ui::gate::Gate;
use crate::ui::jobs;
use crate::ui::keymap::Pane;
use crate::ui::review::Review;
use crate::ui::text::Motion;

impl App {
    pub fn apply(&mut self, event: Event) {
        self.watch(&event);
        match event {
            Event::Live(Delta::Opened(events)) => self.adopt(events),
            Event::Live(Delta::CommandRejected(objection)) => {
                self.notice = Some(objection);
                if self.model == ModelState::Awaited {
                    self.end_turn(Ending::Cancelled);
                }
            }
            event @ Event::Live(Delta::Model(_)) if self.model != ModelState::Ready => {
                self.model = ModelState::Ready;
                self.take_in(event);
                self.greet();
                // What was sent meanwhile has waited for this.
                self.end_turn(Ending::Answered);
            }
            Event::Live(Delta::DebuggerState(watching)) => {
                if watching.breakpoints != self.watching.breakpoints {
                    self.notice = Some(slash::breakpoints(&watching));
                }
                self.watching = watching;
            }
            Event::Live(Delta::Job(view)) => self.update_job(view),
            event => self.take_in(event),
        }
        self.refresh();
    }

    fn take_in(&mut self, event: Event) {
        let ending = match &event {
            Event::End { ending, .. } => Some(*ending),
            _ => None,
        };
        self.draft.is_stale |= !matches!(event, Event::Live(_));
        match &event {
            Event::Proposal { waits: true, .. } => self.ring("A review waits"),
            Event::Question { .. } => self.ring("The model has a question"),
            Event::Paused(_) | Event::End { .. } if self.is_watched == Some(false) => {
                self.ring("The turn has stopped")
            }
            _ => {}
        }
        match &event {
            &Event::Proposal { waits: true, id, guarded, ref proposal } => {
                let mut review = Review::of_proposal(id, proposal.clone());
                review.guarded = guarded;
                self.begin_review(review);
            }
            Event::Decision(_) | Event::End { .. } => self.end_review(),
            Event::Continued if self.review.is_some() => self.end_review(),
            Event::Action(_) | Event::Answer { .. } => self.unanswered = None,
            // It reads otherwise if it had a key in it.
            Event::Message { text } | Event::Intervened(Intervention::Note { text })
                if !self.queued.is_empty() =>
            {
                drop(self.queued.remove(self.queued.iter().position(|it| it == text).unwrap_or(0)))
            }
            Event::Question { .. } => {
                self.has_replied = false;
                self.live.chat.shift(Motion::Bottom);
            }
            _ => {}
        }
        let comes_forward = matches!(event, Event::Live(Delta::Preview { .. }))
            || matches!(event, Event::Paused(_)) && self.focus == Pane::Chat;
        self.live.transcript.apply(event);
        if comes_forward && self.past.is_none() {
            self.front = Pane::Diff;
        } else if self.gate == Gate::Shut
            && self.live.transcript.preview.is_none()
            && self.live.transcript.unsent().stop.is_none()
        {
            self.front = self.focus;
        }
        if let Some(ending) = ending {
            self.end_turn(ending);
        }
    }

    /// What the user wrote and the model never acted on goes back into the prompt.
    fn end_turn(&mut self, ending: Ending) {
        match self.model {
            // Only the key has been fetched so far.
            ModelState::Awaited if ending == Ending::Answered => return,
            ModelState::Awaited => self.model = ModelState::Missing,
            ModelState::Missing | ModelState::Ready => {}
        }
        self.effects.extend(self.after_turn.take().map(Effect::Ask));
        if self.focus == Pane::Diff && std::mem::take(&mut self.has_stepped_in) {
            self.focus_on(Pane::Chat);
        }
        let unanswered = self.unanswered.take().filter(|_| ending == Ending::Failed);
        let waiting: Vec<_> = unanswered.into_iter().chain(self.queued.drain(..)).collect();
        match ending {
            _ if waiting.is_empty() => {}
            Ending::Answered => self.send(waiting.join("\n\n")),
            _ => self.prompt.restore(&waiting.join("\n")),
        }
    }

    /// Unless the user is known to be looking.
    fn ring(&mut self, words: &'static str) {
        self.effects.extend((self.is_watched != Some(true)).then_some(Effect::Ring(words)));
    }

    fn update_job(&mut self, view: JobView) {
        if view.is_awaited && !jobs::has_ended(&view) {
            self.live.transcript.apply(Event::Live(Delta::Output(view.tail.clone())));
            // Where only one pane fits, the output comes forward.
            if !view.tail.is_empty() && self.focus == Pane::Chat && self.review.is_none() {
                self.front = Pane::Trace;
            }
        } else if let (Some(id), JobState::Ended(how), false) =
            (view.id, &view.state, view.is_awaited)
        {
            self.notice = Some(format!("Job {id} has ended: {how}. Ctrl+T shows it."));
        }
        let was_waiting = self.jobs.waiting().is_some();
        self.jobs.update(view);
        if !was_waiting && self.jobs.waiting().is_some() && self.jobs.attached.is_none() {
            self.ring("A command waits for input");
        }
    }
}

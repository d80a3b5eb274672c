//! What the agent's events, the results of queries and the user's editor do to the screen.

use super::App;
use crate::bus::{Cause, CommandId, Delta, Ending, Event, JobState, JobView, QueryResult};
use crate::ui::jobs::has_ended;
use crate::ui::keymap::Pane;
use crate::ui::layer::{Effect, Io, Owner, Response};
use crate::ui::layers::comparison;
use crate::ui::layers::jobs::JobTerminal;
use crate::ui::review::Review;
use crate::ui::slash;
use crate::ui::state::agent::Awaited;
use crate::ui::state::session::SessionView;
use crate::ui::text::Motion;
use crate::ui::transcript::{Tone, Transcript};

impl App {
    /// Takes an event from the agent.
    pub fn apply(&mut self, event: Event) {
        let context = self.state.context();
        let layers = self.layers.iter_mut();
        let effects: Vec<_> = layers
            .filter_map(|(owner, layer)| Some((owner, layer.update(&event, context)?)))
            .collect();
        for (owner, effect) in effects {
            self.perform_one(owner, effect);
        }
        match event {
            Event::Live(Delta::Opened(events)) => self.open_session(events),
            Event::Live(Delta::Answered { id, result }) => self.answered(id, result),
            Event::Live(Delta::Status(status)) => {
                self.state.agent.status = status;
                if self.state.shows_welcome() {
                    self.state.refresh_welcome();
                }
            }
            Event::Live(Delta::DebuggerState(debugger)) => {
                if debugger.breakpoints != self.state.agent.debugger.breakpoints {
                    self.perform_one(Owner::App, slash::describe_breakpoints(&debugger));
                }
                self.state.agent.debugger = debugger;
            }
            Event::Live(Delta::Job(job)) => self.update_job(job),
            event => self.record(event),
        }
        self.settle();
    }

    /// Takes an event that belongs in the transcript.
    fn record(&mut self, event: Event) {
        self.state.composer.update(&event);
        let mut ending = None;
        match &event {
            &Event::Proposal { waits: true, id, guarded, ref proposal } => {
                self.ring("A proposal is waiting for review");
                self.begin_review(Review::of_proposal(id, proposal.clone(), guarded));
            }
            Event::Decision(decision) => {
                let ended = self.state.approvals.remove(decision.id);
                self.perform(Owner::Approvals, ended);
            }
            Event::Continued if self.state.approvals.current().is_some() => self.end_reviews(),
            Event::Question { .. } => {
                self.ring("The model has a question");
                self.state.live.scroll(Pane::Chat).shift(Motion::Bottom);
            }
            Event::End { ending: how, .. } => {
                ending = Some(*how);
                self.end_reviews();
            }
            _ => {}
        }
        let is_pause = matches!(event, Event::Paused(_));
        if (is_pause || ending.is_some()) && self.keyboard.is_watched == Some(false) {
            self.ring("The turn has stopped");
        }
        let state = &mut self.state;
        let wants_diff = matches!(event, Event::Live(Delta::Preview { .. }))
            || is_pause && state.layout.focus() == Pane::Chat;
        let transcript = &mut state.live.transcript;
        transcript.apply(event);
        let is_diff_needed = transcript.preview.is_some() || transcript.unsent().stop.is_some();
        if wants_diff && state.past.is_none() {
            state.layout.bring_forward(Pane::Diff);
        } else if !is_diff_needed && state.approvals.current().is_none() {
            state.layout.show_focused();
        }
        if let Some(ending) = ending {
            self.end_turn(ending);
        }
    }

    fn end_turn(&mut self, ending: Ending) {
        // Fetching the first model's key ends like a turn, but what is queued still has to wait.
        if !self.state.agent.awaits(Awaited::FirstModel) {
            self.state.layout.end_turn();
            let rewind = self.rewinding.query.take().map(Effect::Ask);
            let next_turn = self.state.composer.end_turn(ending);
            self.perform(Owner::App, rewind.into_iter().chain(next_turn));
        }
    }

    /// Takes the agent's answer to a command. A refusal also goes to the layer that sent it.
    fn answered(&mut self, id: CommandId, result: Result<(), String>) {
        let Some((owner, awaited)) = self.state.agent.answered(id) else {
            return;
        };
        match (awaited, &result) {
            (Awaited::FirstModel, Ok(())) => self.end_turn(Ending::Answered),
            (Awaited::FirstModel | Awaited::Turn, Err(_)) => self.end_turn(Ending::Failed),
            (Awaited::Turn | Awaited::Nothing, _) => {}
        }
        if let Err(reason) = result {
            self.respond(owner, Response::Rejected(reason.clone()));
            self.notice = Some(reason);
        }
    }

    fn begin_review(&mut self, review: Review) {
        if self.state.approvals.push(review) {
            self.show_review();
        }
    }

    /// Notifies the user, unless they are known to be looking.
    fn ring(&mut self, words: &'static str) {
        if self.keyboard.is_watched != Some(true) {
            self.outbox.push_back(Io::Ring(words));
        }
    }

    /// Shows the session that the agent has switched to.
    fn open_session(&mut self, events: Vec<Event>) {
        let state = &mut self.state;
        let mut transcript = Transcript::resumed(events);
        transcript.model = state.live.transcript.model.take();
        transcript.meter.limit = state.live.transcript.meter.limit;
        if let Some(report) = self.rewinding.report.take() {
            transcript.chat.note(Tone::Good, &report);
        }
        state.live = SessionView::new(transcript);
        state.stop_pane.take();
        state.welcome.remarks.clear();
        state.refresh_welcome();
        self.end_reviews();
        self.show_live(Pane::Chat);
    }

    fn update_job(&mut self, job: JobView) {
        let state = &mut self.state;
        if job.is_awaited && !has_ended(&job) {
            state.live.transcript.apply(Event::Live(Delta::Output(job.tail.clone())));
            let is_free = state.layout.focus() == Pane::Chat && state.approvals.current().is_none();
            if is_free && !job.tail.is_empty() {
                state.layout.bring_forward(Pane::Trace);
            }
        } else if let (Some(id), JobState::Ended(how), false) = (job.id, &job.state, job.is_awaited)
        {
            self.notice = Some(format!("Job {id} has ended: {how}. Ctrl+T shows it."));
        }
        let was_waiting = state.jobs.waiting().is_some();
        state.jobs.update(job);
        let is_attached = self.layers.top_as::<JobTerminal>().is_some();
        if !was_waiting && state.jobs.waiting().is_some() && !is_attached {
            self.ring("A command waits for input");
        }
    }

    /// Takes the text that came back from the editor that `owner` opened.
    pub fn edited(&mut self, owner: Owner, outcome: anyhow::Result<String>) {
        let effects = match owner {
            Owner::Composer => self.state.composer.edited(outcome).into_iter().collect(),
            Owner::Approvals => self.state.approvals.edited(outcome),
            Owner::App | Owner::Layer(_) => return self.respond(owner, Response::Editor(outcome)),
        };
        self.perform(owner, effects);
    }

    /// Takes the result of a query that `owner` started. The main screen inherits that of a closed layer.
    pub fn found(&mut self, owner: Owner, result: anyhow::Result<QueryResult>) {
        match result {
            _ if self.layers.get_mut(owner).is_some() => {
                self.respond(owner, Response::Query(result))
            }
            Ok(result) => {
                let effect = self.take_result(result);
                self.perform(owner, effect);
            }
            Err(error) if self.state.past.is_some() || !self.is_on_main_screen() => {
                self.perform_one(owner, Effect::error(&error))
            }
            Err(error) => {
                self.perform_one(owner, Effect::Note(Tone::Warning, format!("{error:#}")))
            }
        }
        self.settle();
    }

    fn take_result(&mut self, result: QueryResult) -> Option<Effect> {
        let is_idle = !self.state.is_busy();
        let is_stopped = self.state.live.transcript.unsent().stop.is_some();
        match result {
            QueryResult::Paths(word, paths) => {
                self.state.composer.set_paths(&word, paths);
                self.complete();
            }
            QueryResult::Comparison(both) if self.layers.top().is_none() => {
                return Some(comparison::open(both));
            }
            QueryResult::Plan(plan)
                if plan.change.files.is_empty() && plan.cause == Cause::TakeBack =>
            {
                let text = format!("{}: none of them is still on disk.", plan.title());
                return Some(Effect::Note(Tone::Quiet, text));
            }
            QueryResult::Plan(plan) if plan.change.files.is_empty() && !plan.in_use.is_empty() => {
                let text = format!("Nothing can be written. {}", plan.caveats().join(". "));
                return Some(Effect::Note(Tone::Warning, text));
            }
            QueryResult::Plan(mut plan) if is_idle => {
                if plan.change.files.is_empty() {
                    plan.notes.push("No file would change. Accept to skip this turn.".into());
                }
                self.begin_review(Review::of_plan(plan, None))
            }
            QueryResult::RewindPlan(rewind, plan) if is_idle || is_stopped => {
                self.show_live(Pane::Chat);
                self.begin_review(Review::of_plan(plan, Some(rewind)));
            }
            QueryResult::Rewound(id, report) if is_idle && self.state.agent.status.has_model => {
                self.rewinding.report = Some(report);
                return Some(Effect::Resume(id));
            }
            QueryResult::Said(text) | QueryResult::Rewound(_, text) => {
                return Some(Effect::Note(Tone::Good, text));
            }
            _ => {}
        }
        None
    }
}

//! What the agent's events, the results of queries and the user's editor do to the screen.

use super::App;
use crate::bus::{
    Cause, Command, CommandId, Delta, Ending, Event, JobState, JobView, LspUpdate, Proposal,
    QueryResult,
};
use crate::locale::t;
use crate::ui::alert::Alert;
use crate::ui::jobs::has_ended;
use crate::ui::keymap::Pane;
use crate::ui::layer::{Effect, Io, Owner, Response};
use crate::ui::layers::jobs::JobTerminal;
use crate::ui::layers::trust::Trust;
use crate::ui::layers::{comparison, menu};
use crate::ui::review::{Review, Subject};
use crate::ui::slash;
use crate::ui::state::agent::Awaited;
use crate::ui::text::Motion;
use crate::ui::transcript::Tone;

impl App {
    /// Takes an event from the agent.
    pub fn apply(&mut self, event: Event) {
        for (owner, effect) in self.layers.update(&event, self.state.context()) {
            self.perform_one(owner, effect);
        }
        match event {
            Event::Opened(events) => self.open_session(events),
            Event::Live(Delta::Answered { id, result }) => self.answered(id, result),
            Event::Live(Delta::Status(status)) => {
                self.state.agent.set_status(status);
                if self.state.shows_welcome() {
                    self.state.refresh_welcome();
                }
            }
            Event::Live(Delta::DebuggerState(debugger)) => {
                let breakpoints = slash::describe_breakpoints(&debugger.breakpoints);
                if self.state.agent.set_debugger(debugger) {
                    self.notice = Some(breakpoints);
                }
            }
            Event::Live(Delta::Engine(preparation)) => self.state.agent.preparation = preparation,
            Event::Live(Delta::Server(status)) => {
                self.state
                    .composer
                    .commands
                    .set_server(status.name.clone(), status.prompts.clone());
                self.state.agent.servers.retain(|earlier| earlier.name != status.name);
                self.state.agent.servers.push(status);
            }
            Event::Live(Delta::Job(job)) => self.update_job(job),
            Event::Live(Delta::Lsp(update)) => self.update_lsp(update),
            event => self.record(event),
        }
        self.poll_layers();
    }

    /// Takes an event that belongs in the transcript.
    fn record(&mut self, event: Event) {
        self.state.composer.update(&event);
        let subagent = if let Event::Subagent { number, .. } = event { Some(number) } else { None };
        match event.unwrapped() {
            &Event::Proposal { waits: true, id, guarded, ref proposal, .. } => {
                self.ring(t!("ring-proposal"));
                self.begin_review(Review::new(
                    Subject::Proposal { id, guarded, is_joint: false },
                    proposal.clone(),
                ));
            }
            &Event::Review { waits: true, id, guarded, ref change, ref failed, .. } => {
                self.ring(t!("ring-proposal"));
                let subject = Subject::Proposal { id, guarded, is_joint: true };
                let mut review = Review::new(subject, Proposal::Change(change.clone()));
                review.failed.clone_from(failed);
                self.begin_review(review);
            }
            Event::Decision(decision) | Event::Reviewed(decision) => {
                let ended = self.state.approvals.remove(decision.id);
                self.perform(Owner::Approvals, ended);
            }
            Event::Continued if self.state.approvals.current().is_some() => self.end_reviews(),
            Event::Question { .. } => {
                self.ring(t!("ring-question"));
                self.state.live.scroll(Pane::Chat).shift(Motion::Bottom);
            }
            Event::End { .. } if subagent.is_none() => self.end_reviews(),
            _ => {}
        }
        let ending = if let Event::End { ending, .. } = event { Some(ending) } else { None };
        let is_pause = matches!(event.unwrapped(), Event::Paused(_));
        if (is_pause || ending.is_some()) && self.keyboard.is_watched == Some(false) {
            self.ring(t!("ring-stopped"));
        }
        let state = &mut self.state;
        let wants_diff = matches!(event, Event::Live(Delta::Preview { .. }))
            || is_pause && state.layout.focus() == Pane::Chat;
        // The panes follow the debugger into a subagent, and out of it.
        let is_over =
            matches!(event.unwrapped(), Event::End { .. }) && subagent == state.live.subagent();
        if is_pause || is_over && state.layout.focus() != Pane::Trace && self.layers.top().is_none()
        {
            state.live.enter(subagent.filter(|_| is_pause));
        }
        let transcript = &mut state.live.transcript;
        transcript.apply(event);
        let is_diff_needed = transcript.preview.is_some() || transcript.pending().stop.is_some();
        if wants_diff && !state.shows_past() {
            state.layout.bring_forward(Pane::Diff);
        } else if !is_diff_needed && state.approvals.current().is_none() {
            // While subagents work, all that happens is in the trace.
            match subagent.is_some() && state.layout.focus() == Pane::Chat && !state.shows_past() {
                true => state.layout.bring_forward(Pane::Trace),
                false => state.layout.show_focused(),
            }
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
        let Some((owner, awaited)) = self.state.agent.answered(id) else { return };
        match (awaited, &result) {
            (Awaited::FirstModel, Ok(())) => self.end_turn(Ending::Answered),
            (Awaited::FirstModel | Awaited::Turn, Err(_)) => self.end_turn(Ending::Failed),
            (Awaited::Turn | Awaited::Nothing, _) => {}
        }
        if let Err(reason) = result {
            self.receive(owner, Response::Rejected(reason.clone()));
            self.notice = Some(reason);
        }
    }

    fn begin_review(&mut self, review: Review) {
        if self.state.approvals.push(review) {
            self.show_review();
        }
    }

    /// Notifies the user, unless they are known to be looking.
    fn ring(&mut self, words: String) {
        if self.keyboard.is_watched != Some(true) {
            let is_away = self.keyboard.is_watched == Some(false);
            self.outbox.push_back((Owner::App, Io::Ring(Alert { words, is_away })));
        }
    }

    /// Shows the session that the agent has switched to.
    fn open_session(&mut self, events: Vec<Event>) {
        self.state.open_session(events);
        let report = self.rewinding.report.take();
        let goes_on = std::mem::take(&mut self.rewinding.goes_on) && report.is_some();
        self.perform(Owner::App, report.map(|report| Effect::Note(Tone::Good, report)));
        self.end_reviews();
        self.show_live(Pane::Chat);
        self.perform(Owner::App, goes_on.then_some(Effect::Send(Command::Proceed)));
    }

    fn update_lsp(&mut self, update: LspUpdate) {
        let effect = match (update, self.state.approvals.current_mut()) {
            (LspUpdate::Check { serial, server, state }, Some(review)) => {
                return review.checked(serial, server, state);
            }
            (LspUpdate::Check { .. }, None) => return,
            (LspUpdate::Offered(server), review) => {
                if let Some(review) = review {
                    review.checks.offer.get_or_insert(server.name.clone());
                }
                Effect::Note(Tone::Quiet, t!("lsp-offered", name = server.name))
            }
            (LspUpdate::Failed(line), _) => Effect::Note(Tone::Warning, line),
            (LspUpdate::Listed(servers), _) => menu::language_servers(&servers),
        };
        self.perform_one(Owner::App, effect);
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
            self.notice = Some(t!("jobs-ended", id, how));
        }
        let was_waiting = state.jobs.waiting().is_some();
        state.jobs.update(job);
        let is_attached = self.layers.top_as::<JobTerminal>().is_some();
        if !was_waiting && state.jobs.waiting().is_some() && !is_attached {
            self.ring(t!("ring-input"));
        }
    }

    /// Takes what has come back for `owner`. The main screen inherits the query of a closed layer.
    pub fn receive(&mut self, owner: Owner, response: Response) {
        let shows_chat = !self.state.shows_past() && self.is_on_main_screen();
        let effects = match (self.layers.get_mut(owner), response) {
            (Some(layer), response) => layer.receive(response, self.state.context()),
            (None, Response::Query(Ok(result))) => Vec::from_iter(self.take_result(result)),
            (None, Response::Query(Err(error))) if shows_chat => {
                vec![Effect::Note(Tone::Warning, format!("{error:#}"))]
            }
            (None, Response::Query(Err(error)) | Response::Editor(Err(error))) => {
                vec![Effect::error(&error)]
            }
            (None, Response::Editor(Ok(text))) if owner == Owner::Composer => {
                return self.state.composer.edited(&text);
            }
            (None, Response::Editor(Ok(text))) if owner == Owner::Approvals => {
                self.state.approvals.update(|review| review.edited(&text))
            }
            (None, _) => return,
        };
        self.perform(owner, effects);
        self.poll_layers();
    }

    /// Takes the result of a query that the main screen has to show.
    fn take_result(&mut self, result: QueryResult) -> Option<Effect> {
        let is_idle = !self.state.is_busy();
        let is_stopped = self.state.live.transcript.pending().stop.is_some();
        match result {
            QueryResult::Paths(word, paths) => {
                self.state.composer.set_paths(&word, paths);
                self.complete();
            }
            QueryResult::Comparison(both) if self.layers.top().is_none() => {
                return Some(comparison::open(both));
            }
            QueryResult::Plan(mut plan) => {
                let is_empty = plan.change.files.is_empty();
                if is_empty && plan.cause == Cause::TakeBack {
                    let text = t!("decide-gone", title = plan.title());
                    return Some(Effect::Note(Tone::Quiet, text));
                } else if is_empty && !plan.in_use.is_empty() {
                    let text = t!("decide-unwritable", caveats = plan.caveats().join(". "));
                    return Some(Effect::Note(Tone::Warning, text));
                } else if is_idle {
                    plan.notes.extend(is_empty.then(|| t!("decide-skip-turn")));
                    self.begin_review(Review::of_plan(plan, None));
                }
            }
            QueryResult::RewindPlan(rewind, plan) if is_idle || is_stopped => {
                self.show_live(Pane::Chat);
                self.begin_review(Review::of_plan(plan, Some(rewind)));
            }
            QueryResult::Rewound(id, report) if is_idle && self.state.agent.status().has_model => {
                self.rewinding.report = Some(report);
                return Some(Effect::Resume(id));
            }
            QueryResult::Undone(id, undone) => {
                self.state.live.transcript.mark(&id, &undone);
                if self.state.shows_past() {
                    self.state.shown_mut().transcript.mark(&id, &undone);
                }
            }
            QueryResult::Untrusted(None) => return Some(Effect::Io(Io::Run("trust"))),
            QueryResult::Untrusted(Some(none)) if none.is_empty() => {
                return Some(Effect::Notice(t!("trust-nothing")));
            }
            QueryResult::Untrusted(Some(questions)) => {
                return Some(Effect::open(Trust::new(questions)));
            }
            QueryResult::Said(text) | QueryResult::Rewound(_, text) => {
                self.state.live.transcript.may_be_undone = true;
                return Some(Effect::Note(Tone::Good, text));
            }
            _ => {}
        }
        None
    }
}

//! The loop: ask the model, act on its reply, and go round until it answers.

use std::sync::Arc;

use super::debugger::Trouble;
use super::guard::{Finding, Guard};
use super::reading::Intent;
use super::snapshot::Snapshot;
use super::{Abort, Agent, attach, named, outcome};
use crate::bus::{Ending, Event, Finish, Outcome};

#[derive(PartialEq)]
enum Next {
    Answered,
    Step,
    /// A step that the user has just asked for.
    Again,
}

impl Agent {
    async fn work(&mut self, prompt: Option<String>, guard: &mut Guard) -> Result<(), Abort> {
        self.mentions = prompt.as_deref().map(attach::mentions).unwrap_or_default();
        self.journal.record(prompt.map_or(Event::Resumed, |text| Event::Prompt { text }))?;
        self.adopt_permissions()?;
        let mut again = false;
        if let Some(unfinished) = self.unfinished.take() {
            let intents = self.finish(unfinished).await?;
            again = self.follow(intents, Finish::Complete, guard).await? == Next::Again;
        }
        for nth in 1..=self.settings.max_steps {
            let (intents, finish) = self.ask(nth, again).await?;
            guard.steps += 1;
            match self.follow(intents, finish, guard).await? {
                Next::Answered => return Ok(()),
                next => again = next == Next::Again,
            }
        }
        Err(Abort::Guard("there was no answer within the step limit (--max-steps)".into()))
    }

    /// Does what a reply asks for, and has the guard judge that.
    async fn follow(
        &mut self,
        intents: Vec<Intent>,
        finish: Finish,
        guard: &mut Guard,
    ) -> Result<Next, Abort> {
        let (mut acted, calls) = (intents.is_empty(), intents.len());
        for intent in intents {
            match intent {
                Intent::Answer(text) => {
                    return self.answer(text, finish, guard).map(|()| Next::Answered);
                }
                Intent::Fault(text, call) => {
                    self.inbox.debugger.notice(Trouble::Error, &text);
                    self.journal.record(Event::Correction { text, call })?
                }
                Intent::Write(path, objection) => self
                    .content_request(path, objection)
                    .into_iter()
                    .try_for_each(|event| self.journal.record(event))?,
                Intent::Call(id, call) => match self.act(id, call, calls).await {
                    Err(Abort::Again) => return self.ask_again().map(|()| Next::Again),
                    other => acted = other.map(|()| true)?,
                },
            }
        }
        self.inbox.check()?;
        let finding =
            self.journal.conversation().turn().next().map(|step| guard.after(step, acted));
        match finding {
            Some(Finding::Abort(cause)) => return Err(Abort::Guard(cause)),
            Some(Finding::Warn(text)) => {
                self.journal.record(Event::Correction { text, call: None })?
            }
            Some(Finding::Fine) | None => {}
        }
        Ok(Next::Step)
    }

    fn answer(&mut self, text: String, finish: Finish, guard: &Guard) -> Result<(), Abort> {
        self.journal.record(Event::Answer { text })?;
        if guard.only_failed_to_write() {
            self.journal.record(Event::Warning {
                text: "The model's edits failed, and no file was changed.".into(),
            })?;
        }
        match finish {
            Finish::Length => Err(Abort::Guard(
                "the answer was cut off at the length limit (--context, max_output)".into(),
            )),
            _ => Ok(()),
        }
    }

    /// Says nothing of a question that changed no file, or of a prompt that got no reply.
    async fn state_outcome(&mut self, has_replied: bool) {
        let conversation = self.journal.conversation();
        let changes = &conversation.current.changes;
        let mut stated =
            Outcome { changed: changes.paths(), more: changes.unlisted, unchanged: Vec::new() };
        let prose = named::prose(conversation.prompt().map_or("", |prompt| &prompt.text));
        let is_question = stated.changed.is_empty() && named::is_question(&prose);
        let wants_change = has_replied && !self.policy.plan_mode && !is_question;
        // Where not all that changed is listed, no file is known to be unchanged.
        if wants_change && stated.more == 0 {
            let (workspace, changed) = (Arc::clone(&self.workspace), stated.changed.clone());
            let finding = async {
                tokio::task::spawn_blocking(move || {
                    outcome::unchanged(&workspace, &prose, &changed)
                })
                .await
            };
            if let Ok(Ok(unchanged)) = self.inbox.unless_cancelled(finding).await {
                stated.unchanged = unchanged;
            }
        }
        if stated != Outcome::default() {
            self.journal.close(Event::Outcome(stated));
        }
    }

    /// With no prompt, the latest turn goes on.
    pub(super) async fn turn(&mut self, prompt: Option<String>) {
        if prompt.is_none() && !self.journal.conversation().state.is_open() {
            let message = "There is no unanswered turn to go on with. Send a prompt.".into();
            return self.journal.send(Event::End { ending: Ending::Stopped, message });
        }
        self.inbox.begin_turn();
        (self.in_turn, self.snapshot) = (true, Snapshot::Wanted);
        let mut guard = Guard::default();
        let outcome = self.work(prompt, &mut guard).await;
        if !matches!(outcome, Err(Abort::Left)) {
            self.settle_snapshot().await;
            self.state_outcome(guard.steps > 0).await;
        }
        self.in_turn = false;
        self.inbox.debugger.end_turn();
        self.end_turn(outcome, &guard);
    }

    /// The user's own command, or else a summary.
    pub(super) async fn interlude(&mut self, command: Option<String>) {
        self.inbox.begin_turn();
        let outcome = match command {
            Some(command) => self.run_typed(command).await,
            None => self.compact().await,
        };
        self.end_turn(outcome, &Guard::default());
    }

    pub(super) fn end_turn(&mut self, outcome: Result<(), Abort>, guard: &Guard) {
        let (ending, message) = match outcome {
            Ok(()) => (Ending::Answered, String::new()),
            Err(Abort::Left) => return,
            Err(Abort::Cancelled | Abort::Again) => (Ending::Cancelled, String::new()),
            Err(Abort::Guard(cause)) => (Ending::Stopped, guard.report(&cause)),
            Err(Abort::GaveUp(reason)) => (
                Ending::Failed,
                guard.surrender(&reason, self.journal.conversation().turn().next()),
            ),
            Err(Abort::Failed(message)) => (Ending::Failed, message),
        };
        self.journal.close(Event::End { ending, message });
        crate::memory::give_back();
    }
}

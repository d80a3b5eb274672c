//! One session that an editor has open: its agent, its turn, and the permissions that it waits for.

use std::thread::JoinHandle;

use serde_json::{Value, json};

use super::Client;
use super::modes::Mode;
use super::prompt::Prompt;
use super::updates::{Updates, chunk};
use crate::acp::Error;
use crate::bus::{
    AgentStatus, Approve, Command, CommandSender, Decider, Decision, Delta, Ending, Event,
    Proposal, StopReason, Verdict,
};
use crate::extensions::Commands;
use crate::host::WarmUp;
use crate::json::Lenient;

/// The way to a session's agent.
pub struct Link {
    pub commands: CommandSender,
    pub agent: JoinHandle<Vec<String>>,
    /// The task that passes its events on.
    pub forwarding: tokio::task::JoinHandle<()>,
    pub _warm_up: WarmUp,
}

/// A request for permission that the editor has not answered.
struct Question {
    request: Value,
    proposal: u64,
    /// What the option to allow the like from now on does.
    always: Vec<Command>,
}

pub struct Session {
    id: String,
    link: Link,
    updates: Updates,
    saved_prompts: Commands,
    /// The mode as the editor knows it, and as the agent has last told it.
    mode: Mode,
    agents_mode: Mode,
    /// What the user is to be told at the first prompt.
    notices: Vec<String>,
    has_greeted: bool,
    /// The id of the prompt that has no response yet, and whether the editor has cancelled it.
    turn: Option<(Value, bool)>,
    /// Whether the model has asked something, so that the next prompt is the answer.
    awaits_answer: bool,
    questions: Vec<Question>,
}

impl Session {
    pub fn new(
        id: String,
        link: Link,
        updates: Updates,
        saved_prompts: Commands,
        mode: Mode,
        notices: Vec<String>,
    ) -> Self {
        Self {
            id,
            link,
            updates,
            saved_prompts,
            mode,
            agents_mode: mode,
            notices,
            has_greeted: false,
            turn: None,
            awaits_answer: false,
            questions: Vec::new(),
        }
    }

    /// Lists the saved prompts and the skills as commands, once.
    pub fn greet(&mut self, client: &mut Client) {
        if !std::mem::replace(&mut self.has_greeted, true) {
            let commands = self.saved_prompts.templates().map(|it| json!({"name": it.name, "description": it.description, "input": {"hint": it.hint}}));
            client.update(&self.id, json!({"sessionUpdate": "available_commands_update", "availableCommands": Vec::from_iter(commands)}));
        }
    }

    pub fn prompt(&mut self, id: Value, blocks: &Value, client: &mut Client) -> Result<(), Error> {
        if self.turn.is_some() {
            return Err(Error::new(
                Error::NOT_A_MESSAGE,
                "That session is at work. Wait for the end of its turn, or cancel that.",
            ));
        } else if self.link.agent.is_finished() {
            return Err(Error::new(
                Error::FAILED,
                "The agent of that session has ended. Load the session again.",
            ));
        }
        let Prompt { text, pictures } = Prompt::of(blocks)?;
        let command = match std::mem::take(&mut self.awaits_answer) {
            true => Command::Reply(text),
            false => {
                self.saved_prompts.resolve(&text)?.map_or(Command::Prompt(text), Command::Expand)
            }
        };
        self.notices.drain(..).for_each(|notice| {
            client
                .update(&self.id, chunk("agent_thought_chunk", &format!("stepglass: {notice}\n\n")))
        });
        pictures
            .into_iter()
            .chain([command])
            .for_each(|command| _ = self.link.commands.send(command));
        self.turn = Some((id, false));
        Ok(())
    }

    pub fn cancel(&mut self) {
        if let Some((_, is_cancelled)) = &mut self.turn {
            *is_cancelled = true;
            self.link.commands.send(Command::Cancel);
        }
    }

    pub fn set_mode(&mut self, id: &str) -> Result<(), Error> {
        self.mode = Mode::named(id).ok_or_else(|| {
            Error::new(Error::BAD_PARAMS, "The modes are ask, edits, all and plan.")
        })?;
        // In this order no proposal meets a mode that is wider than the old and the new.
        let commands = match self.mode.approve {
            Some(approve) => vec![Command::Approve(approve), Command::SetPlanMode(false)],
            None => vec![Command::SetPlanMode(true)],
        };
        commands.into_iter().for_each(|command| _ = self.link.commands.send(command));
        Ok(())
    }

    /// Takes an event of the agent.
    pub fn show(&mut self, event: &Event, client: &mut Client) {
        self.updates.of(event).into_iter().for_each(|update| client.update(&self.id, update));
        match (event, event.unwrapped()) {
            (_, Event::Proposal { waits: true, id, guarded, proposal, .. }) => {
                self.ask(*id, *guarded, proposal, client)
            }
            (_, Event::Review { waits: true, id, guarded, change, .. }) => {
                self.ask(*id, *guarded, &Proposal::Change(change.clone()), client)
            }
            (Event::Live(Delta::Server(status)), _) => {
                self.saved_prompts.set_server(status.name.clone(), status.prompts.clone())
            }
            (Event::Live(Delta::Status(AgentStatus { approve, plan_mode, is_busy, .. })), _) => {
                let mode = Mode::of(*approve, *plan_mode);
                let is_new = std::mem::replace(&mut self.agents_mode, mode) != mode;
                if is_new && *is_busy && std::mem::replace(&mut self.mode, mode) != mode {
                    let update =
                        json!({"sessionUpdate": "current_mode_update", "currentModeId": mode.id});
                    client.update(&self.id, update);
                }
            }
            (Event::Question { .. }, _)
                if self.turn.as_ref().is_some_and(|(_, is_cancelled)| !is_cancelled) =>
            {
                self.awaits_answer = true;
                self.end_turn(Ok("end_turn"), client)
            }
            (Event::End { ending, message, reason }, _) => {
                (self.awaits_answer, self.questions) = Default::default();
                let outcome = match (ending, reason) {
                    (Ending::Failed, _) => Err(Error::new(Error::FAILED, message)),
                    (Ending::Cancelled, _) => Ok("cancelled"),
                    (_, Some(StopReason::StepLimit)) => Ok("max_turn_requests"),
                    (_, Some(StopReason::AnswerCutOff)) => Ok("max_tokens"),
                    (_, Some(StopReason::ContentFilter { .. })) => Ok("refusal"),
                    _ => Ok("end_turn"),
                };
                self.end_turn(outcome, client)
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, outcome: Result<&str, Error>, client: &mut Client) {
        if let Some((id, is_cancelled)) = self.turn.take() {
            let outcome = if is_cancelled { Ok("cancelled") } else { outcome };
            client.respond(id, outcome.map(|reason| json!({"stopReason": reason})));
        }
    }

    pub fn fail_turn(&mut self, client: &mut Client) {
        self.end_turn(
            Err(Error::new(
                Error::FAILED,
                "The agent of that session has ended. Load the session again.",
            )),
            client,
        );
    }

    fn ask(&mut self, id: u64, is_guarded: bool, proposal: &Proposal, client: &mut Client) {
        let (label, always) = match proposal {
            Proposal::Change(_) if !is_guarded && self.mode.approve == Some(Approve::None) => {
                ("Accept this and all later edits".into(), vec![Command::Approve(Approve::Edits)])
            }
            Proposal::Command(run) => {
                let names =
                    Vec::from_iter(run.offer.iter().map(|prefix| prefix.text.as_str())).join(", ");
                let allow = |prefix: &crate::shell::Prefix| Command::Allow {
                    prefix: prefix.clone(),
                    for_good: false,
                };
                (format!("Allow {names} for this session"), run.offer.iter().map(allow).collect())
            }
            _ => (String::new(), Vec::new()),
        };
        let option = |kind: &str, name: &str| json!({"optionId": kind, "kind": kind, "name": name});
        let mut options = vec![option("allow_once", "Accept"), option("reject_once", "Reject")];
        options.extend((!always.is_empty()).then(|| option("allow_always", &label)));
        let params =
            json!({"sessionId": self.id, "toolCall": self.updates.proposed(), "options": options});
        self.questions.push(Question {
            request: client.request("session/request_permission", params),
            proposal: id,
            always,
        });
    }

    /// Takes the editor's response to `request`, if that is this session's. Anything but a clear yes is a no.
    pub fn decide(&mut self, request: &Value, result: &Value) {
        let Some(index) = self.questions.iter().position(|question| question.request == *request)
        else {
            return;
        };
        let (Question { proposal, always, .. }, outcome) =
            (self.questions.remove(index), &result["outcome"]);
        let verdict = match (outcome["outcome"].text(), outcome["optionId"].text()) {
            ("cancelled", _) => return self.cancel(),
            ("selected", "allow_once") => Verdict::Accepted,
            ("selected", "allow_always") if !always.is_empty() => {
                always.into_iter().for_each(|command| _ = self.link.commands.send(command));
                Verdict::Accepted
            }
            _ => Verdict::Rejected,
        };
        self.link.commands.send(Command::Decide(Decision::whole(proposal, verdict, Decider::User)));
    }

    /// Ends its turn and its agent, after which its log is free for the screen.
    pub fn close(mut self, client: &mut Client) {
        self.link.commands.send(Command::Cancel);
        self.end_turn(Ok("cancelled"), client);
        let Link { commands, agent, forwarding, .. } = self.link;
        forwarding.abort();
        drop(commands);
        let _ = agent.join();
    }
}
